//! A Cluster that moves to another management cluster runs on, so its block stays claimed.

use crate::site::{Site, pooled, without_class};
use crate::support::fixtures::setup;

/// `a` has 10.128.0.0/16.
fn site_with_a() -> Site {
    let site = Site::with(&pooled());
    site.deal("a");
    site
}

#[test]
fn a_moved_clusters_block_is_held_until_it_is_released() {
    let mut site = site_with_a();
    let cluster = site.cluster("a");
    site.mark_for_move("a");
    site.delete("a");
    site.wait_until_moved(&cluster);
    site.crash();
    assert_eq!(site.deal("b"), "10.129.0.0/16");
    site.apply_cluster(&setup("pods: [10.128.0.0/16]"))
        .refused("pool-collision");
    assert_eq!(site.moved(), ["a"]);

    site.command("release default/a").ok();
    assert_eq!(site.deal("c"), "10.128.0.0/16");
}

#[test]
fn a_paused_cluster_that_goes_counts_as_moved() {
    for pause in [
        "spec: {paused: true}",
        "metadata: {annotations: {cluster.x-k8s.io/paused: ''}}",
    ] {
        let site = site_with_a();
        let cluster = site.cluster("a");
        site.edit("a", pause).admitted();
        site.deal("b");
        site.delete("a");
        assert_eq!(site.deal("c"), "10.130.0.0/16");
        site.wait_until_moved(&cluster);
    }
}

#[test]
fn so_does_one_that_goes_in_a_gap_of_the_watch() {
    let site = site_with_a();
    let cluster = site.cluster("a");
    site.edit("a", "spec: {paused: true}").admitted();
    // To deal, the replica must have seen the pause.
    site.deal("b");
    site.api.delay_watches();
    site.mark_for_move("a");
    site.delete("a");
    site.api.expire_watches();
    assert_eq!(site.deal("c"), "10.130.0.0/16");
    site.wait_until_moved(&cluster);
}

#[test]
fn so_does_one_that_goes_while_no_replica_watches() {
    let mut site = site_with_a();
    let cluster = site.cluster("a");
    site.pause("a");
    assert_eq!(
        site.api.get(&Site::ledger_place()).unwrap()["data"]["format"],
        "1"
    );
    assert!(site.moved().is_empty());
    site.api.delay_watches();
    site.delete("a");
    site.crash();
    site.api.resume_watches();
    assert_eq!(site.deal("b"), "10.129.0.0/16");
    site.wait_until_moved(&cluster);
}

#[test]
fn so_does_one_whose_name_a_new_cluster_takes_in_the_gap() {
    let site = site_with_a();
    site.edit("a", "spec: {paused: true}").admitted();
    site.deal("b");
    site.api.delay_watches();
    site.delete("a");
    site.force_cluster(&setup("name: a"));
    site.api.expire_watches();
    site.start("a");
    assert_eq!(site.pods("a"), "10.130.0.0/16");
}

#[test]
fn so_does_one_without_a_class() {
    let site = Site::with(&pooled());
    site.run(&without_class(&setup("name: a, pods: [10.128.0.0/16]")));
    site.deal("b");
    site.mark_for_move("a");
    site.delete("a");
    assert_eq!(site.deal("c"), "10.130.0.0/16");
}

#[test]
fn the_mark_does_not_free_a_block_that_only_the_record_told_of() {
    let site = site_with_a();
    site.force_cluster(&setup("name: a, pods: [10.64.0.0/16]"));
    site.mark_for_move("a");
    assert_eq!(site.deal("b"), "10.129.0.0/16");
    site.delete("a");
    assert_eq!(site.deal("c"), "10.130.0.0/16");
}

#[test]
fn a_cluster_that_is_resumed_and_then_deleted_frees_its_block() {
    let site = site_with_a();
    let cluster = site.cluster("a");
    site.pause("a");
    site.edit("a", "spec: {paused: false}").admitted();
    site.wait_until_unclaimed(&cluster);
    site.delete("a");
    assert_eq!(site.deal("b"), "10.128.0.0/16");
    assert!(site.moved().is_empty());
}

#[test]
fn a_paused_cluster_that_was_never_provisioned_has_not_moved() {
    let site = Site::with(&pooled());
    site.apply_cluster(&setup("name: a")).admitted();
    site.settle("a").unwrap();
    let cluster = site.cluster("a");
    site.edit("a", "spec: {paused: true}").admitted();
    site.delete("a");
    site.wait_until_unclaimed(&cluster);
    assert_eq!(site.deal("b"), "10.128.0.0/16");
}

#[test]
fn a_cluster_that_moves_back_takes_its_claim_over() {
    let site = site_with_a();
    let backup = site.cluster("a");
    site.mark_for_move("a");
    site.delete("a");
    site.wait_until_moved(&backup);
    site.restore(&backup).not_warned("pool-collision");
    assert_eq!(site.deal("b"), "10.129.0.0/16");
    site.wait_until_unclaimed(&backup);
}
