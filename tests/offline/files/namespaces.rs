//! Documents without a namespace beside an export.

use serde_json::{Value, json};

use crate::support::cli::{classnet, diff};
use crate::support::fixtures::setup;
use crate::support::{assert_has, items};

const NEW_SAN: &str = "settings: {certSANs: api.corp.example}";

/// Returns the fixture's objects as an API server has them in each of `namespaces`.
fn create_export(namespaces: &[&str]) -> Vec<Value> {
    let mut export = Vec::new();
    for namespace in namespaces {
        for mut object in setup("running: true, settings: {defaults: always}").all() {
            json_patch::merge(
                &mut object,
                &json!({"metadata": {"namespace": namespace, "resourceVersion": "1"}}),
            );
            export.push(object);
        }
    }
    export
}

#[test]
fn class_without_namespace_replaces_that_of_every_namespace() {
    let export = create_export(&["default", "team"]);
    let class = setup("settings: {defaults: always}").with(NEW_SAN).class();
    let report = diff("-o json", &export, &class).json();
    let is_replaced = items(&report["clusters"])
        .iter()
        .map(|cluster| &cluster["replaces"]["controlPlane"]);
    assert_eq!(Vec::from_iter(is_replaced), [true, true]);

    let plan = classnet("plan", &[class, export].concat());
    assert_has(&plan.cluster().to_string(), &["api.corp.example"]);
}

#[test]
fn cluster_without_namespace_is_the_only_running_one_of_its_name() {
    let files = setup("settings: {defaults: always}").all();
    let output = diff(
        "-o json --fail-on removal",
        &create_export(&["team"]),
        &files,
    )
    .ok();
    assert_eq!(items(&output.json()["clusters"]).len(), 1);
    assert_eq!(output.cluster()["namespace"], "team");

    let ambiguous = diff("", &create_export(&["red", "green"]), &files);
    assert_eq!(ambiguous.code, 2);
    assert_has(&ambiguous.err, &["namespaces green, red"]);
}
