//! Other control planes in Clusters without a class.

use serde_json::{Value, json};

use super::rules;
use crate::support::cli::{Output, classnet};
use crate::support::{assert_has, text, yaml};

const API_VERSION: &str = "controlplane.cluster.x-k8s.io/v1beta1";

/// A Cluster with this `clusterNetwork`, a control plane with this `spec`, and more objects.
pub fn check(api_version: &str, kind: &str, network: &str, spec: Value, more: &[Value]) -> Output {
    let cluster = yaml(&format!(
        "{{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {{name: blue}}, spec: {{clusterNetwork: {{{network}}},
          controlPlaneRef: {{apiVersion: {api_version}, kind: {kind}, name: blue}}}}}}"
    ));
    let control_plane = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "blue"}, "spec": spec});
    classnet("check", &[&[cluster, control_plane], more].concat())
}

#[test]
fn k3s_runs_its_own_ranges_whatever_the_cluster_says() {
    let output = check(
        API_VERSION,
        "KThreesControlPlane",
        "pods: {cidrBlocks: [10.64.0.0/16]}",
        json!({}),
        &[],
    );
    assert_eq!(output.cluster()["network"]["pods"], json!(["10.42.0.0/16"]));
    assert_eq!(rules(&output), "value-not-delivered");
}

#[test]
fn k0s_reads_the_cluster_only_with_a_configuration_and_then_one_block() {
    let dual = "pods: {cidrBlocks: [10.64.0.0/16, 'fd00::/108']}, services: {cidrBlocks: [10.96.0.0/16, 'fd01::/108']}";
    assert_eq!(
        rules(&check(
            API_VERSION,
            "K0sControlPlane",
            dual,
            json!({"k0sConfigSpec": {}}),
            &[]
        )),
        "value-not-delivered"
    );
    assert_eq!(
        rules(&check(
            API_VERSION,
            "K0sControlPlane",
            dual,
            json!({"k0sConfigSpec": {"k0s": {}}}),
            &[]
        )),
        "control-plane-limit"
    );
}

#[test]
fn unused_gke_pod_range_is_a_warning_whose_fix_adds_the_field() {
    let output = check(
        "infrastructure.cluster.x-k8s.io/v1beta1",
        "GCPManagedControlPlane",
        "pods: {cidrBlocks: [192.168.0.0/16]}",
        json!({}),
        &[],
    );
    assert_eq!(rules(&output), "value-not-delivered?");
    assert_has(
        text(&output.findings()[0]["fix"]),
        &["Remove it from the Cluster", "add it as"],
    );
}
