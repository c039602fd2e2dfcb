//! Talos: reading its configuration in both forms, and the patch that classnet appends.

use serde_json::{Value, json};

use super::classless::check;
use super::{rendered, rules};
use crate::support::cli::{Output, classnet};
use crate::support::fixtures::setup;
use crate::support::{assert_has, documents, items, text, yaml};

const PODS: &str = "pods: {cidrBlocks: [10.64.0.0/16]}";

/// Checks a Cluster without a class under a provider that serves v1alpha3.
fn check_talos(network: &str, config: Value, more: &[Value]) -> Output {
    let spec = json!({"controlPlaneConfig": {"controlplane": config}});
    check(
        "controlplane.cluster.x-k8s.io/v1alpha3",
        "TalosControlPlane",
        network,
        spec,
        more,
    )
}

fn build_workers(spec: &Value) -> [Value; 2] {
    let group = yaml(
        "{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, metadata: {name: md}, spec: {clusterName: blue,
          template: {spec: {bootstrap: {configRef: {kind: TalosConfigTemplate, name: md}}}}}}",
    );
    let template = json!({
        "apiVersion": "bootstrap.cluster.x-k8s.io/v1alpha3", "kind": "TalosConfigTemplate",
        "metadata": {"name": "md"}, "spec": {"template": {"spec": spec}},
    });
    [group, template]
}

#[test]
fn each_kind_of_patch_is_read() {
    let overwritten = "control-plane-doubt? pod-service-overlap";
    for (config, expected) in [
        (
            json!({"strategicPatches": ["machine: {}\n---\ncluster:\n  network:\n    podSubnets: [10.100.0.0/16]"]}),
            overwritten,
        ),
        (
            json!({"strategicPatches": ["{apiVersion: v1alpha1, kind: KubeNetworkConfig, podSubnets: [10.100.0.0/16]}"]}),
            overwritten,
        ),
        (
            json!({"strategicPatches": ["[{op: replace, path: /cluster/network/podSubnets, value: [10.100.0.0/16]}]"]}),
            overwritten,
        ),
        (
            json!({"configPatches": [
                {"op": "add", "path": "/machine/install/disk", "value": "/dev/sda"},
                {"op": "replace", "path": "/cluster/network/podSubnets/0", "value": "10.100.0.0/16"},
            ]}),
            overwritten,
        ),
        (
            json!({"generateType": "none", "data": "cluster: {network: {podSubnets: [10.100.0.0/16]}}"}),
            "pod-service-overlap",
        ),
    ] {
        let output = check_talos("", config, &[]);
        assert_eq!(
            output.cluster()["network"]["pods"],
            json!(["10.100.0.0/16"])
        );
        assert_eq!(rules(&output), expected);
        assert_eq!(
            output.findings()[0]["field"],
            "spec.controlPlaneConfig.controlplane"
        );
    }
    for (patch, expected) in [
        ("cluster: {network: {cni: {name: none}}}", ""),
        (
            "cluster: {network: {podSubnets: [10.65.0.0/16]}}",
            "control-plane-doubt? value-not-delivered",
        ),
        (
            "cluster: {controllerManager: {extraArgs: {node-cidr-mask-size: 12}}}",
            "node-mask-fit node-mask-unusual?",
        ),
        ("cluster: [", "control-plane-doubt?"),
    ] {
        let output = check_talos(PODS, json!({"strategicPatches": [patch]}), &[]);
        assert_eq!(rules(&output), expected, "{patch}");
    }
}

#[test]
fn worker_with_other_ranges_or_another_domain_is_reported() {
    for (worker, expected) in [
        (json!({}), ""),
        (
            json!({"strategicPatches": ["cluster: {network: {podSubnets: [10.64.0.0/16]}}"]}),
            "",
        ),
        (
            json!({"strategicPatches": ["cluster: {network: {podSubnets: [10.65.0.0/16]}}"]}),
            "10.65.0.0/16",
        ),
        (
            json!({"strategicPatches": ["{kind: KubeNetworkConfig, serviceSubnets: [10.48.0.0/16]}"]}),
            "10.48.0.0/16",
        ),
        (
            json!({"generateType": "none", "data": "cluster: {network: {podSubnets: [10.64.0.0/16], dnsDomain: own.example}}"}),
            "own.example",
        ),
    ] {
        let output = check_talos(PODS, json!({}), &build_workers(&worker));
        let findings = output.findings();
        assert_eq!(
            findings.len(),
            usize::from(!expected.is_empty()),
            "{worker}: {}",
            output.out
        );
        for finding in findings {
            assert_has(text(&finding["message"]), &[expected, "template md"]);
        }
    }
    let patch = json!({"strategicPatches": ["cluster: {network: {dnsDomain: own.example}}"]});
    let check_with = |worker| rules(&check_talos("", patch.clone(), &build_workers(worker)));
    assert_eq!(check_with(&patch), "");
    assert_eq!(check_with(&json!({})), "control-plane-doubt?");
}

#[test]
fn kube_proxy_that_a_document_disables_is_seen_by_the_addon_rules() {
    for (is_enabled, expected) in [(false, "addon-kube-proxy?"), (true, "")] {
        let patch =
            format!("{{apiVersion: v1alpha1, kind: KubeProxyConfig, enabled: {is_enabled}}}");
        let setup = setup(&format!(
            "plane: talos, charts: {{cilium: 'ipam: {{mode: kubernetes}}'}},
             planeSpec: {{controlPlaneConfig: {{controlplane: {{strategicPatches: ['{patch}']}}}}}}"
        ));
        assert_eq!(rules(&classnet("check", &setup.all())), expected);
    }
}

#[test]
fn patch_has_the_form_of_each_configurations_version() {
    let setup = setup(
        "plane: talos, settings: {certSANs: 'own.example, api.example', skipPhases.init: addon/kube-proxy},
         planeSpec: {controlPlaneConfig: {
           init: {generateType: init, talosVersion: v1.14},
           controlplane: {talosVersion: v1.13, strategicPatches: ['cluster: {apiServer: {certSANs: [own.example]}}']}}}",
    );
    let config = rendered(&setup, "controlPlane")["controlPlaneConfig"].take();
    let read_last_patch = |role: &str| {
        documents(text(
            items(&config[role]["strategicPatches"]).last().unwrap(),
        ))
    };
    assert_eq!(
        read_last_patch("controlplane"),
        [yaml(
            "cluster: {apiServer: {certSANs: [api.example]}, proxy: {disabled: true}}"
        )]
    );
    assert_eq!(
        read_last_patch("init"),
        [
            yaml("{apiVersion: v1alpha1, kind: KubeAPIServerConfig, certExtraSANs: [api.example]}"),
            yaml("{apiVersion: v1alpha1, kind: KubeProxyConfig, enabled: false}"),
        ]
    );
}
