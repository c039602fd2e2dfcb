//! A worker group's own `version`, from Cluster API v1.15.

use serde_json::{Value, json};

use crate::support::cli::{classnet, diff};
use crate::support::fixtures::setup;

const GROUP_LISTS: [&str; 2] = ["machineDeployments", "machinePools"];

/// `versions` is the topology's version, then the group's if it has one.
fn build_objects(list: &str, versions: &str, changes: &str) -> Vec<Value> {
    let (topology_version, own_version) = versions.split_once(' ').unwrap_or((versions, "null"));
    let groups = format!("{list}: [{{class: worker, name: pinned, version: {own_version}}}]");
    let cluster = format!(
        "version: {topology_version}, cluster: {{spec: {{topology: {{workers: {{{groups}}}}}}}}}"
    );
    setup(&cluster).with(changes).all()
}

#[test]
fn check_validates_the_version() {
    let policy = "settings: {kubernetesVersions: '>=1.35'}";
    let listed = "class: {spec: {kubernetesVersions: [v1.35.1, v1.36.3]}}";
    for (versions, changes, flags, expected_error) in [
        ("v1.36.3 v1.36.3", "", "", None),
        ("v1.36.3 v1.33.0", "", "", None),
        ("v1.36.3 v1.32.9", "", "", Some("topology-invalid")),
        ("v1.36.3 v1.36.4", "", "", Some("topology-invalid")),
        ("v1.36.3 v1.35", "", "", Some("topology-invalid")),
        ("v1.36.3 1.35.1", "", "", Some("topology-invalid")),
        ("v1.36.3 v1.35.1", listed, "", None),
        ("v1.36.3 v1.35.2", listed, "", Some("topology-invalid")),
        ("v1.36.3 v1.34.3", policy, "", Some("kubernetes-version")),
        ("v1.36.3 v1.35.1", "api: v1beta1", "--capi 1.15", None),
        ("v1.36.3 v1.35.1", "", "--capi 1.14", Some("api-shape")),
    ] {
        for list in GROUP_LISTS {
            let output = classnet(
                format!("check {flags}").trim(),
                &build_objects(list, versions, changes),
            );
            assert_eq!(
                output.rules("error"),
                Vec::from_iter(expected_error),
                "{list} {versions}"
            );
        }
    }
}

#[test]
fn version_that_the_controller_ignores_is_a_warning() {
    let list_warnings = |versions| {
        classnet("check", &build_objects(GROUP_LISTS[0], versions, ""))
            .ok()
            .rules("warning")
    };
    assert_eq!(list_warnings("v1.36.3 v1.35.1"), ["worker-version-ignored"]);
    assert_eq!(list_warnings("v1.36.3 v1.36.3"), [""; 0]);
}

#[test]
fn diff_reports_rejected_steps_and_rollouts() {
    for (old, new, expected) in [
        ("v1.36.3", "v1.36.3 v1.36.3", "nothing"),
        ("v1.36.3 v1.36.3", "v1.36.3", "nothing"),
        ("v1.36.3 v1.35.1", "v1.36.3 v1.35.2", "rollout"),
        ("v1.36.3 v1.36.3", "v1.37.0 v1.36.3", "rollout"),
        ("v1.36.3", "v1.36.3 v1.35.1", "update-refused"),
        ("v1.36.3 v1.35.2", "v1.36.3 v1.35.1", "update-refused"),
        ("v1.36.3 v1.35.2", "v1.36.3", "update-refused"),
        ("v1.36.3 v1.36.3", "v1.37.0 v1.37.0", "update-refused"),
        ("v1.36.3 v1.33.4", "v1.37.0 v1.34.3", "update-refused"),
    ] {
        for list in GROUP_LISTS {
            let output = diff(
                "-o json",
                &build_objects(list, old, ""),
                &build_objects(list, new, ""),
            );
            let is_replaced = output.cluster()["replaces"]["workers"]
                .as_array()
                .unwrap()
                .contains(&json!("pinned"));
            let effect = if is_replaced { "rollout" } else { "nothing" };
            let actual = output.rules("error").pop().unwrap_or(effect.into());
            assert_eq!(actual, expected, "{list}: {old} to {new}");
        }
    }
}
