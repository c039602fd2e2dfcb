//! One side is down, and the other must not make it worse.

mod failed_hook;
mod server_down;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::lab::{Lab, TESTED};
use crate::story::Story;
use crate::support::server::{BEFORE_CREATE, PATCHES};
use crate::support::{assert_has, ensure, eventually, project, read, text};

#[test]
fn without_the_api_server_patches_go_on_and_new_clusters_wait() {
    let lab = Lab::with_classnet("api-down", TESTED[1]);
    let story = Story::new(&lab, "default");
    let setup = story.setup(r#"settings: {podPool: "10.128.0.0/9:16"}"#);
    story.create(&setup);
    let cluster = story.get("Cluster", "blue");
    let request: Value = serde_json::from_str(&read(project(
        "tests/compat/patches-v1/v1.14-endpoint.request.json",
    )))
    .unwrap();
    let call = |hook, request: &Value| lab.state().classnet.as_ref().unwrap().call(hook, request);
    let assert_holding = |reason| {
        assert!(lab.state().classnet.as_ref().unwrap().is_ready());
        for hook in ["discovery", "discovervariables/variables-v1", PATCHES] {
            assert_eq!(call(hook, &request)["status"], "Success");
        }
        for hook in [BEFORE_CREATE, "beforeclusterupgrade/before-upgrade"] {
            let answer = call(hook, &json!({"cluster": cluster}));
            assert!(answer["retryAfterSeconds"].as_u64() > Some(0), "{answer}");
            assert_has(
                text(&answer["message"]),
                &["classnet cannot check the Cluster yet", reason],
            );
        }
    };

    lab.state()
        .api_server
        .as_ref()
        .unwrap()
        .signal(Signal::STOP);
    assert_holding("did not answer in time");
    lab.state().api_server = None;
    assert_holding("cannot reach the API server");
    // Without `matchConditions` too, the mark of a move needs no check, and the loss of the record does.
    for (annotations, is_allowed) in [
        (
            json!({"clusterctl.cluster.x-k8s.io/delete-for-move": ""}),
            true,
        ),
        (json!({}), false),
    ] {
        let mut new = cluster.clone();
        (new["metadata"]["annotations"], new["spec"]["paused"]) = (annotations, true.into());
        let review = json!({"request": {"object": new, "oldObject": cluster}});
        assert_eq!(
            lab.state()
                .classnet
                .as_ref()
                .unwrap()
                .review_cluster(&review)["response"]["allowed"],
            is_allowed
        );
    }

    lab.start_api_server();
    eventually(|| {
        ensure(
            call(BEFORE_CREATE, &json!({"cluster": cluster}))["retryAfterSeconds"] == 0,
            "it has not recovered",
        )
    });
    story.create(&setup.with("name: green"));
    assert_eq!(
        story.get("Cluster", "green")["spec"]["clusterNetwork"]["pods"]["cidrBlocks"],
        json!(["10.129.0.0/16"])
    );
}
