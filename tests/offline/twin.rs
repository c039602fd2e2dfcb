//! Variables and inline patches, as Cluster API treats them.

mod capi_versions;
mod inline_templates;
mod worker_versions;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::cli::classnet;
use crate::support::fixtures::setup;
use crate::support::{assert_has, items, text};

/// The commands of the control plane and of `md-0`.
fn commands(changes: &str) -> [Value; 2] {
    let cluster = classnet("render", &setup(changes).all()).ok().cluster();
    let spec = |role: &str| {
        &items(&cluster["templates"])
            .iter()
            .find(|template| template["role"] == role)
            .unwrap()["object"]["spec"]["template"]["spec"]
    };
    [
        spec("controlPlane")["kubeadmConfigSpec"]["preKubeadmCommands"].clone(),
        spec("bootstrap")["preKubeadmCommands"].clone(),
    ]
}

#[test]
fn an_override_replaces_the_whole_variable_and_gets_its_own_defaults() {
    let patches = "variables: {v: {type: object, default: {}, properties: {a: {type: string, default: x}, b: {type: string}}}}, patches: [
        {on: controlPlane, path: /preKubeadmCommands/0, template: '{{ .v.a }}-{{ .v.b }}'}, {on: worker, path: /preKubeadmCommands/0, variable: v.a}]";
    assert_eq!(
        commands(patches),
        [json!(["x-<no value>", "date"]), json!(["x", "date"])]
    );
    let overridden =
        format!("{patches}, values: {{v: {{a: q, b: z}}}}, overrides: {{v: {{b: w}}}}");
    assert_eq!(
        commands(&overridden),
        [json!(["q-z", "date"]), json!(["x", "date"])]
    );
}

#[test]
fn enabled_if_is_judged_for_each_item() {
    let patches = "variables: {loud: {type: boolean, default: false}}, overrides: {loud: true}, patches: [
        {on: controlPlane, if: '{{ .loud }}', path: /preKubeadmCommands, op: replace, value: [a]},
        {on: worker, if: ' {{ .loud }} ', path: /preKubeadmCommands/-, variable: builtin.machineDeployment.name}]";
    assert_eq!(
        commands(patches),
        [json!(["date"]), json!(["date", "blue-md-0-xxxxx"])]
    );
}

#[test]
fn inline_patches_see_the_defaulted_network_but_not_classnets_variables() {
    let patches = "values: {networking: {dnsDomain: a.example}}, patches: [
        {on: controlPlane, path: /preKubeadmCommands/-, template: '{{ index .builtin.cluster.network.pods 0 }}'},
        {on: worker, path: /preKubeadmCommands/-, template: '{{ .builtin.cluster.network.serviceDomain }} {{ .networking }}'}]";
    assert_eq!(
        commands(patches),
        [
            json!(["date", "10.244.0.0/16"]),
            json!(["date", "a.example <no value>"])
        ]
    );
}

#[test]
fn a_missing_function_gives_an_error_and_no_text() {
    let output = classnet(
        "render",
        &setup("patches: [{on: worker, path: /format, template: '{{ camelcase \"a\" }}'}]").all(),
    );
    assert_eq!(
        (output.code, &output.cluster()["templates"]),
        (1, &json!([]))
    );
    assert_has(
        &output.out,
        &["classnet does not have the template function camelcase"],
    );
}

#[test]
fn one_input_gives_the_kubeadm_api_of_each_minor() {
    let first = |version: &str| {
        let setup = setup(&format!(
            "version: {version}, values: {{networking: {{nodeMaskSize: {{ipv4: 23}}}}}}"
        ));
        classnet("render --kubeadm", &setup.all()).ok().cluster()["kubeadm"][0]["documents"][0]
            .take()
    };
    let (old, new) = (first("v1.30.0"), first("v1.31.0"));
    assert_eq!(
        (&old["apiVersion"], &old["controllerManager"]["extraArgs"]),
        (
            &json!("kubeadm.k8s.io/v1beta3"),
            &json!({"node-cidr-mask-size-ipv4": "23"})
        )
    );
    assert_eq!(
        (
            &new["apiVersion"],
            &new["controllerManager"]["extraArgs"][0]["value"]
        ),
        (&json!("kubeadm.k8s.io/v1beta4"), &json!("23"))
    );
}

#[test]
fn a_cluster_in_a_fleet_gets_the_templates_and_findings_that_it_gets_alone() {
    let class = setup(
        "variables: {v: {type: object, default: {}, properties: {a: {type: string, default: x}}}, loud: {type: boolean, default: false}}, patches: [
        {on: controlPlane, if: '{{ .loud }}', path: /preKubeadmCommands/-, value: loud},
        {on: controlPlane, path: /preKubeadmCommands/-, template: '{{ .v.a }} {{ .builtin.controlPlane.replicas }}'},
        {on: controlPlane, path: /preKubeadmCommands/-, template: '{{ index .builtin.cluster.network.pods 0 }}'},
        {on: controlPlane, path: /preKubeadmCommands/-, template: '{{ with $.builtin }}{{ .cluster.name }}{{ end }}'},
        {on: worker, path: /preKubeadmCommands/-, variable: v.a},
        {on: worker, path: /preKubeadmCommands/-, variable: builtin.machineDeployment.version},
        {on: worker, path: /preKubeadmCommands/-, template: '{{ .builtin.machineDeployment.replicas }} workers'},
        {on: worker, if: '{{ .loud }}', path: /ntp/enabled, value: true}]",
    );
    let variants = [
        "",
        "values: {v: {a: y1}}",
        "overrides: {v: {a: y2}}",
        "values: {loud: true}",
        "overrides: {loud: true}",
        "version: v1.33.1",
        "replicas: 3",
        "pods: [10.32.0.0/14]",
    ];
    let mut fleet = class.class();
    let mut alone = Vec::new();
    for (index, variant) in variants.iter().chain(&variants).enumerate() {
        let one = class.with(variant).with(&format!("name: c{index:02}"));
        alone.push(classnet("render", &one.all()).cluster());
        fleet.push(one.cluster());
    }
    let together = classnet("render", &fleet).json();
    assert_eq!(items(&together["clusters"]), alone);
    let unnamed = |it: &Value| it["templates"].to_string().replace(text(&it["name"]), "");
    let different: BTreeSet<_> = alone.iter().map(unnamed).collect();
    assert_eq!(different.len(), variants.len());
}
