//! How a finding depends on the version of Cluster API, and on whether `--capi` names it.

use serde_json::Value;

use crate::support::cli::{Output, classnet, diff};
use crate::support::fixtures::setup;

const TAINTS: &str = "taints: [{key: a, effect: NoSchedule, propagation: Always}]";

/// The fixture's changes that give its MachineDeployment `fields`.
fn with_group_fields(fields: &str) -> String {
    format!(
        "cluster: {{spec: {{topology: {{workers: {{machineDeployments: [{{class: worker, name: md-0, {fields}}}]}}}}}}}}"
    )
}

fn get_highest_severity(output: &Output) -> &'static str {
    let mut severities = ["error", "warning"].into_iter();
    severities
        .find(|severity| !output.rules(severity).is_empty())
        .unwrap_or("clean")
}

/// `expected` has pairs such as `1.14=error`, where `none` stands for no `--capi`.
#[track_caller]
fn assert_severities(expected: &str, case: &str, run: impl Fn(&str) -> Output) {
    for pair in expected.split(' ') {
        let (capi, severity) = pair.split_once('=').unwrap();
        let output = run(&if capi == "none" {
            String::new()
        } else {
            format!(" --capi {capi}")
        });
        assert_eq!(
            get_highest_severity(&output),
            severity,
            "{capi}: {case}: {}",
            output.out
        );
    }
}

#[test]
fn input_is_an_error_only_if_every_possible_version_rejects_it() {
    let expression = |text: &str| {
        with_group_fields(&format!(
            "healthCheck: {{checks: {{unhealthyExpressions: [{{expression: '{text}', message: a}}]}}}}"
        ))
    };
    let on_delete =
        with_group_fields("rollout: {strategy: {type: OnDelete, rollingUpdate: {maxSurge: 1}}}");
    let no_surge = format!(
        "api: v1beta1, {}",
        with_group_fields("strategy: {rollingUpdate: {maxSurge: 0}}")
    );
    let ip_family = "api: v1beta1, patches: [{on: worker, path: /preKubeadmCommands/-, variable: builtin.cluster.network.ipFamily}]";
    for (changes, expected) in [
        (
            "worker: {files: [{path: /a, defer: true}]}",
            "none=clean 1.15=clean 1.14=error",
        ),
        (
            "api: v1beta1, controlPlane: {files: [{path: /a, defer: true}]}",
            "none=clean 1.10=error",
        ),
        (
            "worker: {files: [{path: /a, defer: 1}]}",
            "none=warning 1.15=error",
        ),
        (
            &with_group_fields(
                "healthCheck: {checks: {unhealthyExpressions: [{expression: 'true'}]}}",
            ),
            "none=warning 1.15=error",
        ),
        (&expression("true"), "none=clean 1.15=clean 1.14=error"),
        (&expression("true &&"), "none=error"),
        (&on_delete, "none=warning 1.15=error 1.14=clean"),
        (&no_surge, "none=warning 1.11=error 1.10=clean"),
        (ip_family, "none=warning 1.11=error 1.10=clean"),
        (
            "api: v1beta1, worker: {files: [{path: /a, owner: ''}]}",
            "none=warning 1.11=error 1.10=clean",
        ),
        (
            "templateApi: v1beta1, worker: {files: [{path: /a, owner: ''}]}",
            "none=error",
        ),
        (
            "variables: {v: {type: string, format: k8s-short-name}}, values: {v: A}",
            "none=warning 1.13=error",
        ),
        (
            &with_group_fields(TAINTS),
            "none=clean 1.15=clean 1.14=warning 1.12=error",
        ),
        ("version: v1.30.3", "none=clean 1.14=clean 1.15=error"),
        ("version: v1.38.0", "none=clean"),
        ("version: v1.39.0", "none=warning"),
        ("", "1.15=clean 1.16=warning"),
    ] {
        assert_severities(expected, changes, |flag| {
            classnet(&format!("check{flag}"), &setup(changes).all())
        });
    }
}

#[test]
fn unknown_field_is_a_warning_unless_it_is_a_near_miss() {
    for (changes, expected) in [
        (
            "controlPlane: {clusterConfiguration: {proxy: {disabled: true}}}",
            "none=warning 1.15=warning 1.14=error",
        ),
        (
            "controlPlane: {clusterConfiguration: {dns: {disabled: true}}}",
            "none=warning",
        ),
        (
            "controlPlane: {clusterConfiguration: {dns: {imageTags: v1.12.1}}}",
            "none=error",
        ),
        (
            "controlPlane: {clusterConfiguration: {certSANs: [a]}}",
            "none=error",
        ),
        (
            "class: {spec: {controlPlane: {machineNaming: {template: a}}}}",
            "none=warning 1.14=warning",
        ),
        (
            &with_group_fields("machineNaming: {template: a}"),
            "none=warning",
        ),
        (
            &with_group_fields("deletion: {somethingNew: 1}"),
            "none=warning",
        ),
        (&with_group_fields("deletion: {oder: Oldest}"), "none=error"),
        (&with_group_fields("nodeDrainTimeout: 1m"), "none=error"),
    ] {
        assert_severities(expected, changes, |flag| {
            classnet(&format!("check{flag}"), &setup(changes).all())
        });
    }
}

#[test]
fn diff_rejects_only_what_every_possible_version_rejects() {
    let coredns =
        |tag: &str| format!("controlPlane: {{clusterConfiguration: {{dns: {{imageTag: {tag}}}}}}}");
    let class_taints = format!("class: {{spec: {{controlPlane: {{{TAINTS}}}}}}}");
    let unknown_field = "controlPlane: {clusterConfiguration: {proxy: {disabled: true}}}";
    for (old, new, expected) in [
        (
            coredns("v1.14.6"),
            coredns("v1.15.0"),
            "none=clean 1.13=clean 1.14=clean 1.15=clean 1.12=error",
        ),
        (
            coredns("v1.14.6"),
            coredns("v1.16.0"),
            "none=warning 1.16=warning 1.15=error",
        ),
        (coredns("v1.14.4"), coredns("v1.14.5"), "none=error"),
        (coredns("v1.16.0"), coredns("v1.15.0"), "none=error"),
        (
            String::new(),
            with_group_fields(TAINTS),
            "none=clean 1.15=clean 1.14=error",
        ),
        (String::new(), class_taints, "none=clean 1.14=error"),
        (coredns("v1.14.6"), unknown_field.into(), "none=warning"),
    ] {
        assert_severities(expected, &new, |flag| {
            diff(
                &format!("-o json{flag}"),
                &setup(&old).all(),
                &setup(&new).all(),
            )
        });
    }
}

#[test]
fn addon_selects_a_cluster_without_a_class_by_its_name_label() {
    let objects: Vec<Value> =
        crate::support::documents(include_str!("addon-selects-name-label.yaml"));
    assert_severities("none=error 1.13=error", "name label", |flag| {
        classnet(&format!("check{flag}"), &objects)
    });
}
