//! Clusters without a class, and those whose class is elsewhere.

use serde_json::{Value, json};

use crate::support::cli::{Output, classnet, diff};
use crate::support::fixtures::setup;
use crate::support::repository::{CLUSTER, CONTROL_PLANE, RESERVED};
use crate::support::{assert_has, documents, items, text, yaml};

const OTHERS: &str = "
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: LabCluster
metadata: {name: blue}
spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: workers}
spec:
  clusterName: blue
  replicas: 2
  template:
    spec:
      version: v1.34.3
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: workers}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: workers}
spec: {template: {spec: {preKubeadmCommands: [date]}}}
";

/// A Cluster and its parts, with a merge patch for the `spec` of some kinds.
fn objects(changes: &str) -> Vec<Value> {
    let infrastructure = "  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: LabCluster, name: blue}";
    let mut objects = documents(&format!(
        "{CLUSTER}{infrastructure}\n---\n{CONTROL_PLANE}---{OTHERS}"
    ));
    let changes = yaml(&format!("{{{changes}}}"));
    for object in &mut objects {
        if let Some(change) = changes.get(text(&object["kind"])) {
            json_patch::merge(&mut object["spec"], change);
        }
    }
    objects
}

fn pods(range: &str) -> String {
    format!("Cluster: {{clusterNetwork: {{pods: {{cidrBlocks: [{range}]}}}}}}")
}

fn unchecked(output: &Output) -> Vec<String> {
    let cluster = output.cluster();
    items(&cluster["unchecked"])
        .iter()
        .map(|it| text(&it["what"]).into())
        .collect()
}

#[test]
fn each_of_its_objects_gives_facts_to_the_rules() {
    for (changes, rule, object) in [
        (&*pods("10.96.0.0/16"), "pod-service-overlap", "Cluster"),
        (&pods("10.8.0.0/16"), "reserved-overlap", "Cluster"),
        (&pods("192.0.0.0/16"), "endpoint-overlap", "Cluster"),
        (
            "MachineDeployment: {replicas: 300}",
            "node-capacity",
            "Cluster",
        ),
        (
            "KubeadmControlPlane: {kubeadmConfigSpec: {initConfiguration: {skipPhases: [addon/kube-prox]}}}",
            "unknown-phase",
            "KubeadmControlPlane/blue",
        ),
        (
            "KubeadmConfigTemplate: {template: {spec: {joinConfiguration: {skipPhases: [preflite]}}}}",
            "unknown-phase",
            "KubeadmConfigTemplate/workers",
        ),
    ] {
        for command in ["check", "plan", "audit"] {
            let output = classnet(&format!("{command} {RESERVED}"), &objects(changes));
            assert_eq!(output.rules("error"), [rule], "{command} {changes}");
            assert_eq!(
                (output.code, text(&output.findings()[0]["object"])),
                (1, object)
            );
        }
    }
}

#[test]
fn it_gets_policy_and_no_defaults() {
    let flags = "plan --attach --setting services=172.20.0.0/16 --setting nodes=172.18.0.0/16";
    let output = classnet(flags, &objects("")).ok();
    let cluster = output.cluster();
    assert_eq!(cluster["class"], Value::Null);
    assert_eq!(cluster["network"]["services"], json!(["10.96.0.0/12"]));
    assert_eq!(cluster["network"]["clusterEndpoint"], "192.0.2.10:6443");
    assert_eq!(
        [
            &cluster["patches"],
            &cluster["unchecked"],
            &cluster["findings"]
        ],
        [&json!([]); 3]
    );
    let over_nodes = classnet(flags, &objects(&pods("172.18.0.0/16")));
    assert_eq!(over_nodes.rules("error"), ["pod-node-overlap"]);
}

#[test]
fn what_is_not_at_hand_or_not_known_is_said() {
    assert_eq!(unchecked(&classnet("check", &objects("")).ok()), ["nodes"]);
    let alone = classnet("check", &documents(CLUSTER)).ok();
    assert_eq!(unchecked(&alone), ["controlPlane", "nodes"]);
    let other = CLUSTER
        .replace("Kubeadm", "Novel")
        .replace("10.32.", "10.96.");
    let other = classnet("check", &documents(&other)).ok();
    assert_eq!(other.cluster()["network"]["services"], json!([]));
    assert_has(&other.out, &["does not know NovelControlPlane"]);
    let ancient = "KubeadmControlPlane: {version: v1.20.10}, MachineDeployment: {template: {spec: {version: v1.20.10}}}";
    let ancient = classnet("check", &objects(ancient)).ok();
    assert_has(&ancient.out, &["nothing of Kubernetes before 1.22"]);
}

#[test]
fn a_cluster_whose_class_is_elsewhere_is_judged_by_its_spec_and_passes_no_gate() {
    let overlapping = [setup("pods: [10.96.0.0/16], services: [10.96.0.0/12]").cluster()];
    let audit = classnet("audit", &overlapping);
    assert_eq!(
        (audit.code, audit.rules("error")),
        (1, vec!["pod-service-overlap".into()])
    );
    assert_eq!(unchecked(&audit), ["class", "nodes"]);
    let check = classnet("check", &[setup("").cluster()]);
    assert_eq!((check.code, unchecked(&check)[0].as_str()), (2, "class"));
    assert_has(&check.err, &["ClusterClass default/small is missing"]);
    let without_templates = classnet("check", &setup("").all()[4..]);
    assert_eq!(without_templates.code, 2);
    assert_has(
        &without_templates.err,
        &["KubeadmControlPlaneTemplate small-"],
    );
}

#[test]
fn diff_compares_its_objects() {
    let old = objects("");
    for (changes, control_plane, workers) in [
        (
            "KubeadmControlPlane: {kubeadmConfigSpec: {preKubeadmCommands: [date]}}",
            true,
            json!([]),
        ),
        ("KubeadmControlPlane: {version: v1.34.4}", true, json!([])),
        ("KubeadmControlPlane: {replicas: 3}", false, json!([])),
        (
            "MachineDeployment: {template: {spec: {failureDomain: a}}}",
            false,
            json!(["workers"]),
        ),
        ("MachineDeployment: {replicas: 3}", false, json!([])),
    ] {
        let output = diff("-o json --fail-on rollout", &old, &objects(changes));
        let cluster = output.cluster();
        assert_eq!(cluster["status"], "changed", "{changes}");
        assert_eq!(
            cluster["replaces"],
            json!({"controlPlane": control_plane, "workers": workers}),
            "{changes}"
        );
        assert_eq!(
            output.code == 1,
            control_plane || workers != json!([]),
            "{changes}"
        );
    }
    assert_has(&diff("", &old, &old).ok().out, &["1 unchanged"]);
    let moved = diff(
        &format!("-o json {RESERVED}"),
        &old,
        &objects(&pods("10.8.0.0/16")),
    );
    assert!(
        moved.rules("error").contains(&"reserved-overlap".into()),
        "{moved:?}"
    );
}

fn without(mut objects: Vec<Value>, kind: &str) -> Vec<Value> {
    objects.retain(|it| it["kind"] != kind);
    objects
}

#[test]
fn deleting_an_object_that_a_cluster_runs_on_is_a_removal() {
    let old = objects("");
    for kind in ["KubeadmControlPlane", "LabCluster"] {
        let new = without(old.clone(), kind);
        let output = diff("--fail-on removal", &old, &new);
        assert_eq!(output.code, 1, "{output:?}");
        let verdict = format!("goes down, since it loses its {kind}");
        assert_has(&output.out, &[&verdict, "1 removed"]);
        let output = diff("-o json --fail-on removal --allow default/blue", &old, &new).ok();
        assert_eq!(output.cluster()["removes"]["cluster"], true);
        assert_eq!(output.rules("warning"), ["not-evaluated"]);
        assert_has(
            &diff("--fail-on removal", &new, &new).ok().out,
            &["1 unchanged"],
        );
    }
}

#[test]
fn deleting_what_new_machines_are_made_from_is_named() {
    let reference = "infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: LabMachineTemplate, name: small}";
    let template = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: LabMachineTemplate, metadata: {name: small}}";
    for (changes, kind) in [
        (String::new(), "KubeadmConfigTemplate"),
        (
            format!("MachineDeployment: {{template: {{spec: {{{reference}}}}}}}"),
            "LabMachineTemplate",
        ),
        (
            format!("KubeadmControlPlane: {{machineTemplate: {{spec: {{{reference}}}}}}}"),
            "LabMachineTemplate",
        ),
    ] {
        let mut old = objects(&changes);
        old.push(yaml(template));
        let output = diff("--fail-on removal", &old, &without(old.clone(), kind)).ok();
        assert_has(&output.out, &[kind, "no new machine can be made"]);
    }
}

#[test]
fn a_warning_that_both_sides_cause_is_printed_once() {
    let all = setup("").all();
    let output = diff("--capi 1.10", &all, &all);
    assert_eq!(output.err.matches("is v1beta2").count(), 1, "{output:?}");
}

#[test]
fn no_setting_flag_is_lost_in_silence() {
    let flags = format!("check {RESERVED} --setting reserved=office=172.20.0.0/14");
    for range in ["10.8.0.0/16", "172.20.0.0/16"] {
        let output = classnet(&flags, &objects(&pods(range)));
        assert_eq!(output.rules("error"), ["reserved-overlap"]);
        assert_eq!(output.err, "");
    }
    let flags = "check --setting nodes=10.32.0.0/24 --setting nodes=192.0.2.0/24";
    let output = classnet(flags, &objects("")).ok();
    assert_has(&output.err, &["--setting nodes is given twice"]);
}

#[test]
fn a_bad_setting_is_reported_once() {
    for setting in ["reserved=10.8.0.0/16", "pods=nope"] {
        let output = classnet(&format!("check --setting {setting}"), &objects(""));
        assert_eq!(output.rules("error"), ["invalid-setting"]);
    }
}

#[test]
fn machines_that_no_verdict_covers_are_listed() {
    let stray = classnet("check", &objects("MachineDeployment: {clusterName: bleu}")).ok();
    assert_has(
        &stray.skipped()[0],
        &["MachineDeployment was not judged", "bleu"],
    );
    for (kind, owners, listed) in [
        ("Machine", "[]", 1),
        ("MachineSet", "[{kind: Cluster}]", 1),
        ("MachineSet", "[{kind: MachineDeployment}]", 0),
    ] {
        let mut objects = objects("");
        objects.push(yaml(&format!(
            "{{apiVersion: cluster.x-k8s.io/v1beta2, kind: {kind}, metadata: {{name: a, ownerReferences: {owners}}}}}"
        )));
        let skipped = classnet("check", &objects).ok().skipped();
        assert_eq!(skipped.len(), listed, "{kind} {owners}");
    }
}

#[test]
fn a_patch_file_that_may_set_a_network_flag_is_unchecked() {
    let adding = |flag| {
        format!("content: '[{{op: add, path: /spec/containers/0/command/-, value: {flag}}}]'")
    };
    let secret = "contentFrom: {secret: {name: a, key: b}}".to_owned();
    for (name, content, is_unchecked) in [
        (
            "kube-apiserver+json.yaml",
            adding("--service-cluster-ip-range=10.8.0.0/20"),
            true,
        ),
        (
            "kube-controller-manager0+json.json",
            adding("--node-cidr-mask-size-ipv4=25"),
            true,
        ),
        ("kube-apiserver.yaml", secret, true),
        ("kube-apiserver+json.yaml", adding("--v=2"), false),
        ("etcd+json.yaml", adding("--secure-port=1"), false),
    ] {
        let changes = format!(
            "KubeadmControlPlane: {{kubeadmConfigSpec: {{files: [{{path: /etc/patches/{name}, {content}}}], \
             joinConfiguration: {{patches: {{directory: /etc/patches}}}}}}}}"
        );
        let unchecked = unchecked(&classnet("check", &objects(&changes)).ok());
        assert_eq!(
            unchecked.contains(&"patches".into()),
            is_unchecked,
            "{name}"
        );
    }
}

#[test]
fn a_range_over_a_nameserver_in_any_machine_template_is_an_error() {
    let reference =
        "{apiGroup: infrastructure.cluster.x-k8s.io, kind: LabMachineTemplate, name: workers}";
    let mut all = objects(&format!(
        "MachineDeployment: {{template: {{spec: {{infrastructureRef: {reference}}}}}}}"
    ));
    all.push(yaml(
        "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: LabMachineTemplate, metadata: {name: workers},
          spec: {template: {spec: {nameservers: [10.96.0.53]}}}}",
    ));
    assert_eq!(classnet("check", &all).rules("error"), ["address-overlap"]);
}
