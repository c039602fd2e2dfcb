//! Cluster API does not call `before-create`, as when that call fails, and the other hooks respond.

use serde_json::json;

use crate::lab::Lab;
use crate::story::{Story, current};
use crate::support::server::BEFORE_CREATE;
use crate::support::{assert_has, ensure, eventually};

on_each_capi!(cluster_edited_after_its_record_is_not_built_with_the_edit);

fn cluster_edited_after_its_record_is_not_built_with_the_edit(capi: &'static str) {
    // Cluster API discovers a standalone server, so it knows no lifecycle hook, and no webhook is registered.
    let lab = Lab::new("failed-hook", capi);
    lab.install_classnet(true);
    // While the ExtensionConfig is paused, Cluster API does not discover the next server's handlers.
    lab.shell("kubectl annotate extensionconfig classnet cluster.x-k8s.io/paused=true")
        .ok();
    eventually(|| {
        let config = lab
            .shell("kubectl get extensionconfig classnet -o json")
            .json();
        let condition = current(&config, "Paused")?;
        ensure(condition["status"] == "True", condition)
    });
    lab.state().classnet = None;
    let server = lab.start_classnet(lab.classnet_port, &[]);
    let story = Story::new(&lab, "default");
    let setup =
        story.setup("settings: {podPool: '10.128.0.0/9:16'}, cluster: {spec: {paused: true}}");
    story.apply_class(&setup.class());
    let edit_after_record = |name: &str, network| {
        story
            .try_apply(&[setup.with(&format!("name: {name}")).cluster()])
            .ok();
        eventually(|| {
            let response = server.call(
                BEFORE_CREATE,
                &json!({"cluster": story.get("Cluster", name)}),
            );
            ensure(response["retryAfterSeconds"] == 0, &response)
        });
        story.patch(
            "Cluster",
            name,
            json!({"spec": {"clusterNetwork": network, "paused": false}}),
        );
    };

    edit_after_record("blue", json!(null));
    story.wait_reconciled("blue");
    let network = story.get("Cluster", "blue")["spec"]["clusterNetwork"].take();
    assert_eq!(network["pods"]["cidrBlocks"], json!(["10.128.0.0/16"]));

    edit_after_record("green", network);
    story.wait_message("green", "validate-v1.classnet");
    eventually(|| ensure(server.log().contains("pool-collision"), server.log()));
    assert!(story.of("green", "KubeadmControlPlane").is_empty());
    assert_has(&server.log(), &["default/blue"]);
}
