//! A Cluster changes after its network record is written, and `before-create` is not called again.

use crate::api::{CAUSE, Verb};
use crate::site::{Behind, Site, pooled, wait_until};
use crate::support::assert_has;
use crate::support::fixtures::setup;

const REMOVE_NETWORK: &str = "spec: {clusterNetwork: null}";

/// `a` runs with 10.128.0.0/16, and `blue` has a record with 10.129.0.0/16.
fn create_site() -> Site {
    let site = Site::with(&pooled());
    site.deal("a");
    site.apply_cluster(&setup("")).admitted();
    site.settle("blue").unwrap();
    site
}

#[test]
fn cluster_waits_until_its_removed_network_is_written_again() {
    let site = create_site();
    site.edit("blue", REMOVE_NETWORK).admitted();
    let stale_copy = site.cluster("blue");
    site.stalled("blue", "record-missing");
    assert_eq!(site.pods("blue"), "10.129.0.0/16");
    assert!(site.reconcile(&stale_copy, Behind::Nobody).is_err());
    site.reconciled("blue");
}

#[test]
fn cluster_waits_if_its_spec_and_record_have_another_clusters_block() {
    let site = create_site();
    let forged = site
        .cluster("blue")
        .to_string()
        .replace("10.129.", "10.128.");
    site.force(forged.parse().unwrap());
    site.stalled("blue", "pool-collision");
}

#[test]
fn cluster_waits_while_its_claim_cannot_be_verified() {
    let site = create_site();
    for plural in ["configmaps", "clusters"] {
        site.api.fail(Verb::Get, plural);
        assert_has(&site.stall("blue").message, &[CAUSE]);
        site.api.recover();
    }
    site.api.fail_everything();
    wait_until("the running Cluster is reconciled", || {
        site.reconcile(&site.cluster("a"), Behind::Nobody).is_ok()
    });
}

#[test]
fn edited_cluster_without_a_pool_waits_while_the_api_is_down() {
    let site = Site::with(&setup(""));
    site.apply_cluster(&setup("")).admitted();
    site.settle("blue").unwrap();
    site.edit("blue", REMOVE_NETWORK).admitted();
    site.api.fail_everything();
    assert_has(&site.stall("blue").message, &[CAUSE]);
}

#[test]
fn references_are_denied_after_an_edit_that_validate_did_not_see() {
    let site = create_site();
    let references = "spec: {infrastructureRef: {kind: LabCluster, name: blue}}";
    site.reconciled("blue");
    site.edit("blue", REMOVE_NETWORK).admitted();
    site.edit("blue", references).refused("record-missing");
    site.settle("blue").unwrap();
    site.edit("blue", references).admitted();
}

#[test]
fn cluster_of_a_class_without_a_pool_takes_no_allocated_endpoint() {
    let site = Site::with(&setup("settings: {endpointPool: 192.0.2.10-192.0.2.20}"));
    site.deal("a");
    let cluster = setup(
        "className: other, cluster: {spec: {controlPlaneEndpoint: {host: 192.0.2.10, port: 8443}}}",
    );
    site.force_class(&cluster);
    site.apply_cluster(&cluster).refused("endpoint-shared");
    site.force_cluster(&cluster);
    site.held("blue", "endpoint-shared");
}
