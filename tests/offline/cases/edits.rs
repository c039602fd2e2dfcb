//! Those that are about an edit of a running Cluster or its class.

use serde_json::json;

use super::{kubeadm, only_error, small};
use crate::support::cli::{classnet, diff};
use crate::support::{assert_has, items, text};

#[test]
fn a_reserved_range_refuses_new_clusters_and_only_warns_running_ones() {
    let nested = small("settings: {reserved: host-services=203.0.113.0/24}");
    assert_has(
        text(&only_error(&nested)["message"]),
        &["host-services=203.0.113.0/24"],
    );
    let scaled = diff(
        "-o json",
        &small("").all(),
        &nested.with("replicas: 2").all(),
    )
    .ok();
    assert!(scaled.rules("warning").contains(&"reserved-overlap".into()));
}

#[test]
fn create_only_changes_are_refused_unless_waived() {
    let running = small("pods: [198.51.100.0/24], settings: {certSANs: a.example}");
    let with_endpoint =
        running.with("values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10}}}");
    let dual = "pods: [198.51.100.0/24, '2001:db8:1::/56']";
    for (old, change, why) in [
        (&running, dual, "would not reach"),
        (
            &running,
            "values: {skipPhases: {init: [addon/kube-proxy]}}",
            "kubeadm init does not run again",
        ),
        (
            &running,
            "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10}}}",
            "refuses a new endpoint",
        ),
        (
            &with_endpoint,
            "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.11}}}",
            "refuses a new endpoint",
        ),
    ] {
        let output = diff("-o json", &old.all(), &old.with(change).all());
        assert_eq!(
            (output.code, output.rules("error")),
            (1, vec!["create-only-changed".into()]),
            "{change}"
        );
        assert_has(&output.out, &[why]);
    }
    let waived = running
        .with(dual)
        .with("cluster: {metadata: {annotations: {classnet.dev/waive: create-only-changed}}}");
    diff("", &running.all(), &waived.all()).ok();
}

#[test]
fn kube_proxy_stays_absent_through_an_upgrade() {
    let setup = small("values: {skipPhases: {init: [addon/kube-proxy], join: [preflight]}}");
    let [_, init, control_plane, worker] = kubeadm("", &setup);
    assert_eq!(
        [
            &init["skipPhases"],
            &control_plane["skipPhases"],
            &worker["skipPhases"]
        ],
        [
            &json!(["addon/kube-proxy"]),
            &json!(["preflight"]),
            &json!(["preflight"])
        ]
    );
    assert_has(
        &classnet("render", &setup.all()).out,
        &["controlplane.cluster.x-k8s.io/skip-kube-proxy"],
    );
    let upgrade = diff(
        "-o json",
        &setup.all(),
        &setup.with("version: v1.35.0").all(),
    )
    .ok()
    .cluster();
    assert!(
        items(&upgrade["changes"])
            .iter()
            .all(|change| change["field"] == "version"),
        "{upgrade}"
    );
    assert_eq!(
        only_error(&small("values: {skipPhases: {init: [addon/kubeproxy]}}"))["fix"],
        "Did you mean addon/kube-proxy?"
    );
}

#[test]
fn one_more_san_rolls_the_control_plane_and_not_the_workers() {
    let (old, new) = (
        small("").all(),
        small("settings: {certSANs: a.example}").all(),
    );
    let output = diff("", &old, &new).ok();
    assert_has(
        &output.out,
        &[
            "the control plane is replaced, workers are not",
            "apiServer.certSANs",
            "+ - a.example",
        ],
    );
    assert_eq!(diff("--fail-on rollout", &old, &new).code, 1);
    assert_eq!(diff("--fail-on rollout", &old, &old).code, 0);
    let class_only = diff(
        "-o json",
        &old,
        &small("settings: {certSANs: a.example}").class(),
    );
    assert_eq!(
        class_only.cluster()["replaces"],
        json!({"controlPlane": true, "workers": []})
    );
}
