//! A Cluster that gains `controlPlaneRef` or `infrastructureRef` skips validation only as a verified move or restore.

use crate::api::{CAUSE, TENANT, Verb};
use crate::site::{Site, pooled, record_patch};
use crate::support::assert_has;
use crate::support::fixtures::{Setup, setup};

const RESERVED: &str = "settings: {reserved: vpn=10.8.0.0/16}";
const REFERENCES: [&str; 2] = [
    "spec: {controlPlaneRef: {kind: KubeadmControlPlane, name: blue}}",
    "spec: {infrastructureRef: {kind: LabCluster, name: blue}}",
];
const EVIDENCE: [&str; 4] = [
    "spec: {paused: true}",
    "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}",
    "metadata: {labels: {velero.io/restore-name: nightly}}",
    r#"metadata: {annotations: {classnet.dev/record: '{"version":1,"uid":"old","pods":{"value":["10.8.0.0/16"],"origin":"cluster"}}'}}"#,
];

fn patch_cluster(setup: &Setup, patch: &str) -> Setup {
    setup.with(&format!("cluster: {{{patch}}}"))
}

#[test]
fn restore_needs_both_evidence_and_authorization() {
    let mut site = Site::with(&setup(RESERVED));
    for reference in REFERENCES {
        let cluster = patch_cluster(&setup("pods: [10.8.0.0/16]"), reference);
        let admission = site.apply_cluster(&cluster);
        admission.refused("reserved-overlap");
        assert_has(&admission.warnings.concat(), &["not paused"]);
        for evidence in EVIDENCE {
            let cluster = patch_cluster(&cluster, evidence);
            site.user = TENANT;
            let admission = site.apply_cluster(&cluster);
            admission.refused("reserved-overlap");
            assert_has(
                &admission.warnings.concat(),
                &["may not update ClusterClass default/small"],
            );
            site.user = "alice";
            site.apply_cluster(&cluster).warned("reserved-overlap");
            site.delete("blue");
        }
    }
}

#[test]
fn reference_added_by_an_update_is_validated_as_new() {
    let mut site = Site::with(&setup(RESERVED));
    site.user = TENANT;
    site.force_cluster(&patch_cluster(&setup("pods: [10.8.0.0/16]"), EVIDENCE[0]));
    for reference in REFERENCES {
        site.edit("blue", reference).refused("reserved-overlap");
    }
}

#[test]
fn restore_is_validated_as_new_if_the_access_review_fails() {
    let site = Site::with(&setup(RESERVED));
    let cluster = patch_cluster(&setup("running: true, pods: [10.8.0.0/16]"), EVIDENCE[0]);
    site.api.fail(Verb::Create, "subjectaccessreviews");
    site.apply_cluster(&cluster).refused("reserved-overlap");
    site.api.fail_everything();
    assert_has(&site.apply_cluster(&cluster).message, &[CAUSE]);
}

#[test]
fn unverified_cluster_is_denied_while_its_class_is_missing() {
    let mut site = Site::new();
    let cluster = setup("running: true, pods: [10.8.0.0/16]");
    site.user = TENANT;
    assert_has(
        &site.apply_cluster(&cluster).message,
        &["ClusterClass is missing"],
    );
    site.force_class(&setup("settings: null"));
    site.apply_cluster(&cluster).admitted();
}

#[test]
fn unverified_cluster_is_validated_with_the_ranges_that_it_will_run() {
    let site = Site::with(&setup(
        "settings: {services: 172.20.0.0/16, reserved: vpn=10.96.0.0/16}",
    ));
    // Without a record it gets kubeadm's service range, and not the class's.
    let cluster = setup("running: true, pods: [10.64.0.0/16]");
    site.apply_cluster(&cluster).refused("reserved-overlap");
    site.apply_cluster(&setup("running: true, services: [172.21.0.0/16]"))
        .refused("record-missing");
    site.apply_cluster(&cluster.with("services: [172.21.0.0/16]"))
        .warned("record-missing");
}

#[test]
fn unverified_cluster_takes_no_allocated_block_or_endpoint() {
    let mut site = Site::with(&pooled().with("settings: {endpointPool: 192.0.2.10-192.0.2.20}"));
    site.deal("a");
    let backup = site.cluster("a");
    site.user = TENANT;
    let create_cluster = |pods: &str, host: &str| {
        let endpoint = format!("spec: {{controlPlaneEndpoint: {{host: {host}, port: 8443}}}}");
        patch_cluster(&setup(&format!("running: true, pods: [{pods}]")), &endpoint)
    };
    site.apply_cluster(&create_cluster("10.128.0.0/16", "192.0.2.11"))
        .refused("pool-collision");
    site.apply_cluster(&create_cluster("10.129.0.0/16", "192.0.2.10"))
        .refused("endpoint-shared");

    site.pause("a");
    site.delete("a");
    site.wait_until_moved(&backup);
    site.restore(&backup).refused("pool-collision");
    site.api.fail(Verb::Get, "configmaps");
    assert_has(&site.restore(&backup).message, &[CAUSE]);
}

#[test]
fn move_mark_removes_the_record_only_for_an_authorized_user() {
    let mut site = Site::with(&setup(""));
    site.run(&setup(""));
    site.force_edit("blue", "spec: {paused: true}, metadata: {annotations: {clusterctl.cluster.x-k8s.io/delete-for-move: ''}}");
    site.user = TENANT;
    site.edit("blue", &record_patch(None))
        .refused("record-changed");
    site.user = "alice";
    site.edit("blue", &record_patch(None)).admitted();
}
