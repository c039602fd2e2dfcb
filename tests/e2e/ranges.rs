//! Ranges that are somebody else's, which classnet neither overwrites nor deals.

use serde_json::{Value, json};

use crate::story::Story;
use crate::support::fixtures::Setup;
use crate::support::{ensure, eventually};

on_each_capi!(
    a_default_that_the_user_has_applied_too_stays,
    a_cluster_without_a_class_keeps_its_range_from_being_dealt,
);

fn apply_server_side(story: &Story, setup: &Setup) {
    let mut cluster = setup.cluster();
    cluster["metadata"]["namespace"] = story.namespace.as_str().into();
    story.lab.apply_raw(&cluster);
}

fn ranges(story: &Story, field: &str) -> Value {
    story.get("Cluster", "blue")["spec"]["clusterNetwork"][field]["cidrBlocks"].take()
}

fn a_default_that_the_user_has_applied_too_stays(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: {pods: 10.32.0.0/14, services: 10.96.0.0/16}");
    // A patch of an extension that is not there holds the Cluster after classnet has written it.
    let key = if capi == "1.10" {
        "generateExtension"
    } else {
        "generatePatchesExtension"
    };
    let holding = format!("patches: [{{name: hold, external: {{{key}: patch.absent}}}}]");
    story.apply_class(&setup.with(&holding).class());
    apply_server_side(&story, &setup);
    eventually(|| {
        let pods = ranges(&story, "pods");
        ensure(pods == json!(["10.32.0.0/14"]), &pods)
    });

    apply_server_side(&story, &setup.with("pods: [10.32.0.0/14]"));
    let edited = setup.with("settings: {pods: 10.48.0.0/14, services: 10.100.0.0/16}");
    story.apply_class(&edited.class());
    story.touch("blue");
    story.wait_reconciled("blue");
    assert_eq!(ranges(&story, "services"), json!(["10.100.0.0/16"]));
    assert_eq!(ranges(&story, "pods"), json!(["10.32.0.0/14"]));
}

fn a_cluster_without_a_class_keeps_its_range_from_being_dealt(capi: &'static str) {
    let story = Story::shared(capi);
    let neighbour = Story::shared(capi);
    let mut classless = story.setup("classless: true, pods: [100.100.0.0/20]");
    let mut reference = json!({"kind": "LabCluster", "name": "blue"});
    if capi == "1.10" {
        reference["apiVersion"] = "infrastructure.cluster.x-k8s.io/v1beta1".into();
    } else {
        reference["apiGroup"] = "infrastructure.cluster.x-k8s.io".into();
    }
    classless.0["cluster"]["spec"]["infrastructureRef"] = reference;
    neighbour.try_apply(&[classless.cluster()]).ok();

    story.create(&story.setup("settings: {podPool: '100.100.0.0/16:20'}"));
    assert_eq!(ranges(&story, "pods"), json!(["100.100.16.0/20"]));
}
