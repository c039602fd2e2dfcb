//! `diff` and `check` on pull requests.

mod baseline;
mod forms;
mod gates;
mod guesses;

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::cli::{Output, diff};
use crate::support::fixtures::{Setup, setup};

const SAN: &str = "settings: {certSANs: a.example}";

#[track_caller]
fn edit(flags: &str, old: &Setup, changes: &str) -> Output {
    diff(flags, &old.all(), &old.with(changes).all())
}

/// The class of the first, and the Cluster of each.
fn fleet(setups: &[&Setup]) -> Vec<Value> {
    let mut objects = setups[0].class();
    objects.extend(setups.iter().map(|setup| setup.cluster()));
    objects
}

/// The change that gives a Cluster worker groups of these names.
fn groups(names: &[&str]) -> String {
    let group = |name| json!({"class": "worker", "name": name, "replicas": 1});
    let groups: Value = names.iter().map(group).collect();
    let workers = json!({"machineDeployments": groups});
    format!(
        "cluster: {}",
        json!({"spec": {"topology": {"workers": workers}}})
    )
}

pub fn with_extension_config(setup: &Setup, settings: Value) -> Vec<Value> {
    let mut objects = setup.all();
    objects.push(json!({
        "apiVersion": "runtime.cluster.x-k8s.io/v1beta2",
        "kind": "ExtensionConfig",
        "metadata": {"name": "classnet"},
        "spec": {"settings": settings},
    }));
    objects
}

#[test]
fn only_the_findings_that_a_change_adds_are_printed() {
    let old = setup("pods: [172.32.0.0/16], settings: {nodes: 192.0.2.0/24}");
    let changes = "replicas: 2, settings: {reserved: vpn=172.32.0.0/24}";
    for format in ["text", "json", "github", "markdown"] {
        let output = edit(&format!("-o {format}"), &old, changes).ok();
        assert_has(&output.out, &["reserved-overlap"]);
        assert!(!output.out.contains("public-range"), "{}", output.out);
    }
    let stricter = edit("-o json", &old, "settings: {rules.public-range: error}").ok();
    assert_eq!(stricter.rules("warning"), ["public-range"]);
}

#[test]
fn a_finding_whose_message_changes_is_not_added() {
    let old = setup("pods: [172.32.0.0/16]");
    let moved = "pods: null, values: {networking: {pods: [172.32.0.0/16]}}";
    assert!(!edit("", &old, moved).out.contains("public-range"));
}

#[test]
fn a_class_without_clusters_has_only_its_added_findings() {
    let old = setup("settings: {pods: 172.32.0.0/16, nodes: 192.0.2.0/24}");
    let new = old.with("settings: {reserved: vpn=172.32.0.0/24}");
    let output = diff("-o json", &old.class(), &new.class()).ok();
    assert_eq!(output.rules("warning"), ["reserved-overlap"]);
}

#[test]
fn what_was_never_evaluated_is_still_said() {
    let old = setup("patches: [{name: images, external: {generatePatchesExtension: patch.other}}]");
    let output = edit("-o json", &old, "replicas: 2").ok();
    assert_eq!(output.cluster()["unchecked"][0]["what"], "patches");
    let text = edit("", &old, "replicas: 2").out;
    assert_has(&text, &["as far as could be checked"]);
    for format in ["text", "github", "markdown"] {
        let output = edit(&format!("-o {format}"), &old, "replicas: 2");
        assert_has(&output.out, &["patch images", "1 not fully checked"]);
    }
}

#[test]
fn a_changed_default_is_said_to_affect_new_clusters_only() {
    for (setting, from, to) in [
        ("pods", "10.32.0.0/16", "10.48.0.0/16"),
        ("podPool", "10.128.0.0/10:16", "10.192.0.0/10:16"),
        ("dnsDomain", "a.example", "b.example"),
        ("nodeMaskSize.ipv4", "25", "26"),
        ("controlPlaneEndpoint", "192.0.2.10", "192.0.2.11"),
        ("skipPhases.init", "addon/kube-proxy", "addon/coredns"),
    ] {
        let in_class = |value| setup(&format!("settings: {{{setting}: '{value}'}}")).all();
        let in_config = |value| with_extension_config(&setup(""), json!({setting: value}));
        let said =
            format!("{setting} changes from {from} to {to}, which affects new Clusters only");
        for (old, new) in [
            (in_class(from), in_class(to)),
            (in_config(from), in_config(to)),
        ] {
            let output = diff("--fail-on rollout", &old, &new).ok();
            assert_has(&output.out, &[&said, "1 unchanged"]);
        }
    }
}

#[test]
fn a_setting_that_reaches_running_clusters_or_stays_the_same_is_not() {
    let always = "running: true, pods: [10.32.0.0/16], settings: {defaults: always}";
    let spaced = "settings: {skipPhases.init: 'addon/kube-proxy, addon/coredns'}";
    for (old, changes) in [
        ("", SAN),
        (always, "settings: {nodeMaskSize.ipv4: '25'}"),
        (spaced, &spaced.replace(", ", ",")),
    ] {
        let output = edit("-o json", &setup(old), changes);
        assert_eq!(output.json()["newDefaults"], json!([]), "{changes}");
    }
}
