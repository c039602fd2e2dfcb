//! Upgrading classnet itself, and rolling it back, as `docs/install.md` describes.

use std::io::Write;

use serde_json::{Value, json};

use crate::lab::{Lab, TESTED};
use crate::story::{RECORD, Story};
use crate::support::cli::CLASSNET;
use crate::support::fixtures::Setup;
use crate::support::{assert_has, ensure, eventually, project, text};
use crate::tools;

/// What must stay the same of a running Cluster.
struct Running {
    name: &'static str,
    fingerprint: [Value; 2],
    record: Value,
}

fn create(story: &Story, setup: &Setup, name: &'static str, block: &str) -> Running {
    story.create(&setup.with(&format!("name: {name}")));
    let cluster = story.get("Cluster", name);
    assert_eq!(
        cluster["spec"]["clusterNetwork"]["pods"]["cidrBlocks"],
        json!([block])
    );
    Running {
        name,
        fingerprint: story.fingerprint(name),
        record: cluster["metadata"]["annotations"][RECORD].clone(),
    }
}

#[track_caller]
fn assert_go_on(story: &Story, clusters: &[Running]) {
    for cluster in clusters {
        story.assert_untouched(cluster.name, &cluster.fingerprint);
        let metadata = story.get("Cluster", cluster.name)["metadata"].take();
        assert_eq!(metadata["annotations"][RECORD], cluster.record);
        let removal = json!({"metadata": {"annotations": {RECORD: null}}});
        assert_has(
            &story
                .try_patch("Cluster", cluster.name, removal)
                .unwrap_err(),
            &["[record-changed]"],
        );
    }
}

fn machines(story: &Story) -> Vec<String> {
    let machines = story.of("blue", "Machine");
    machines
        .iter()
        .map(|machine| text(&machine["metadata"]["uid"]).into())
        .collect()
}

/// The last step of both procedures. `policy` is what the server says of `before-create`.
fn discover_again(lab: &Lab, policy: &str) {
    lab.shell(&format!(
        "kubectl annotate --overwrite extensionconfig classnet classnet.dev/discover={policy}"
    ))
    .ok();
    lab.wait_handlers(|handlers| {
        let is_it = |handler: &Value| {
            handler["name"] == "before-create.classnet" && handler["failurePolicy"] == policy
        };
        handlers.iter().any(is_it)
    });
}

fn wait_claims(story: &Story, has_paused_entry: bool) {
    eventually(|| {
        let claims = story.lab.shell(
            "kubectl get configmap classnet-claims --namespace classnet-system -o jsonpath={.data}",
        );
        ensure(
            claims.code == 0 && claims.out.contains("paused") == has_paused_entry,
            &claims.out,
        )
    });
}

#[test]
fn the_released_server_is_upgraded_and_rolled_back_under_running_clusters() {
    let Some(released) = tools::released() else {
        // Past the capture of a passing test's output.
        let commit = tools::RELEASED;
        writeln!(
            std::io::stderr(),
            "SKIPPED the upgrade from {commit}: this checkout has no such commit"
        )
        .unwrap();
        return;
    };
    let lab = Lab::new("upgrade", TESTED[1]);
    lab.add_chart(&released.join("deploy/chart"), "released");
    lab.add_chart(&project("deploy/chart"), "chart");
    lab.add_certificate("own");
    lab.helm(
        "install classnet ./released --set tls.existingSecret=own,settings.podPool=10.128.0.0/9:16",
    )
    .ok();
    lab.run_pod(released.join("classnet"));
    discover_again(&lab, "Fail");

    let story = Story::new(&lab, "default");
    let setup = story.setup(
        "settings: {controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1, nodeMaskSize.ipv4: '25', skipPhases.join: preflight},
         values: {skipPhases: {init: [addon/kube-proxy]}}",
    );
    let mut clusters = vec![create(&story, &setup, "blue", "10.128.0.0/16")];
    story.boot("blue");
    let booted = machines(&story);

    // The old pods answer until the new ones are ready.
    lab.helm("upgrade classnet ./chart --reset-then-reuse-values --set settings.reserved=vpn=10.8.0.0/16")
        .ok();
    assert_go_on(&story, &clusters);
    lab.run_pod(CLASSNET);
    discover_again(&lab, "Ignore");
    clusters.push(create(&story, &setup, "green", "10.129.0.0/16"));
    assert_go_on(&story, &clusters);

    // The released server knows no entry for a paused Cluster.
    story.patch("Cluster", "green", json!({"spec": {"paused": true}}));
    wait_claims(&story, true);
    lab.helm("rollback classnet").ok();
    assert_go_on(&story, &clusters[..1]);
    lab.run_pod(released.join("classnet"));
    discover_again(&lab, "Fail");
    clusters.push(create(&story, &setup, "red", "10.130.0.0/16"));
    wait_claims(&story, false);
    story.patch("Cluster", "green", json!({"spec": {"paused": false}}));
    assert_go_on(&story, &clusters);
    assert_eq!(machines(&story), booted);
    story.scale("green", 2);
}
