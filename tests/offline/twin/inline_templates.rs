//! A class's `template` fields, from Cluster API v1.15.

use serde_json::{Value, json};

use crate::support::cli::{classnet, diff};
use crate::support::fixtures::inline::TEMPLATE_SLOTS;
use crate::support::fixtures::setup;
use crate::support::planes::PLANES;
use crate::support::{assert_has, items, text};

fn build_objects(changes: &str, slots: &[&str]) -> Vec<Value> {
    let setup = setup(
        "cluster: {spec: {topology: {workers: {machinePools: [{class: worker, name: mp-0}]}}}}",
    )
    .with(changes);
    [
        setup.class_with_inline_templates(slots),
        vec![setup.cluster()],
    ]
    .concat()
}

#[test]
fn each_slot_takes_an_inline_template_from_v1_15() {
    for slot in TEMPLATE_SLOTS {
        let objects = build_objects("", &[slot]);
        for arguments in ["check", "check --capi 1.15"] {
            assert_eq!(
                classnet(arguments, &objects).ok().findings(),
                [Value::Null; 0],
                "{slot}"
            );
        }
        let output = classnet("check --capi 1.14", &objects);
        assert!(
            output.rules("error").contains(&"api-shape".into()),
            "{slot}"
        );
        assert_has(&output.out, &["It needs Cluster API 1.15"]);
    }
}

#[test]
fn classnet_patches_create_every_parent() {
    let objects = build_objects(
        "settings: {certSANs: api.example, skipPhases.join: preflight}",
        &TEMPLATE_SLOTS,
    );
    let rendered = classnet("render", &objects[objects.len() - 2..])
        .ok()
        .cluster();
    let mut bootstrap_count = 0;
    for template in items(&rendered["templates"]) {
        let spec = &template["object"]["spec"]["template"]["spec"];
        let settings = match text(&template["role"]) {
            "controlPlane" => &spec["kubeadmConfigSpec"],
            "bootstrap" => spec,
            _ => continue,
        };
        assert_eq!(
            settings["joinConfiguration"]["skipPhases"],
            json!(["preflight"])
        );
        bootstrap_count += 1;
    }
    assert_eq!(bootstrap_count, 3);
}

#[test]
fn every_control_plane_can_be_inline() {
    for name in PLANES.keys() {
        let objects = build_objects(&format!("plane: {name}"), &["/controlPlane"]);
        let output = classnet("check", &objects);
        assert!(
            output.code < 2 && !output.out.contains("patch-failed"),
            "{name}: {output:?}"
        );
    }
}

#[test]
fn inline_patch_must_create_its_parents() {
    let objects = build_objects(
        "patches: [{on: infrastructure, path: /region, value: a}]",
        &["/infrastructure"],
    );
    let output = classnet("check", &objects);
    assert_eq!(output.rules("error"), ["patch-target-missing"]);
    assert_has(&output.out, &["LabClusterTemplate (inline)"]);
    let objects = build_objects(
        "patches: [{on: infrastructure, path: '', value: {region: a}}]",
        &["/infrastructure"],
    );
    assert_eq!(
        classnet("check", &objects).ok().findings(),
        [Value::Null; 0]
    );
}

#[test]
fn diff_compares_the_content_of_an_inline_and_a_referenced_template() {
    let slots = ["/workers/machineDeployments/0/bootstrap"];
    let referenced = build_objects("", &[]);
    let list_replaced = |new: &[Value]| {
        diff("-o json", &referenced, new).ok().cluster()["replaces"]["workers"].take()
    };
    assert_eq!(list_replaced(&build_objects("", &slots)), json!(["md-0"]));

    let mut equivalent = build_objects("patches: [{on: worker, path: '', value: {}}]", &slots);
    let class = equivalent
        .iter_mut()
        .find(|object| object["kind"] == "ClusterClass")
        .unwrap();
    class["spec"]["patches"][0]["definitions"][0]["jsonPatches"] = json!([{"op": "add", "path": "/spec", "value": {"template": {"spec": {"preKubeadmCommands": ["date"]}}}}]);
    assert_eq!(list_replaced(&equivalent), json!([]));
}
