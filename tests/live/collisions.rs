//! `pool-collision`: hand-written ranges that overlap another Cluster's.

use crate::site::{Site, pooled, without_class};
use crate::support::fixtures::setup;
use crate::support::{assert_has, items};

const RULE: &str = "pool-collision";

/// `a` has 10.128.0.0/16.
fn site_with_a() -> Site {
    let site = Site::with(&pooled());
    site.deal("a");
    site
}

#[test]
fn a_new_cluster_cannot_take_anothers_block() {
    let site = site_with_a();
    for ranges in [
        "pods: [10.128.0.0/16]",
        "pods: [10.128.0.0/14]",
        "services: [10.128.64.0/20]",
        "values: {networking: {pods: [10.128.128.0/17]}}",
    ] {
        let cluster = setup("name: b").with(ranges);
        site.apply_cluster(&cluster).refused(RULE);
        site.force_cluster(&cluster);
        site.held("b", RULE);
        site.delete("b");
    }
    site.run(&setup("name: b, pods: [10.129.0.0/16]"));
}

#[test]
fn other_cluster_is_named_only_in_the_log() {
    let site = Site::with(&pooled());
    site.deal("secret");
    let cluster = setup("pods: [10.128.0.0/17]");
    let denial = site.apply_cluster(&cluster).refused(RULE).to_owned();
    site.force_cluster(&cluster);
    for message in [denial, site.held("blue", RULE)] {
        assert_has(&message, &["classnet audit"]);
        assert!(
            !message.contains("secret") && !message.contains("10.128.0.0/16"),
            "{message}"
        );
    }
    assert_has(&site.replica().log(), &["default/secret"]);
}

#[test]
fn a_running_cluster_cannot_take_anothers_block_whatever_it_waives() {
    let site = site_with_a();
    assert_eq!(site.deal("b"), "10.129.0.0/16");
    let waiver =
        "metadata: {annotations: {classnet.dev/waive: 'create-only-changed,pool-collision'}}";
    site.edit("b", waiver).admitted();
    for ranges in ["pods: [10.128.0.0/16]", "services: [10.128.0.0/20]"] {
        site.apply_cluster(&setup("name: b").with(ranges))
            .refused(RULE);
    }
    site.apply_cluster(&setup("name: b, pods: [10.130.0.0/16]"))
        .admitted();
    assert_eq!(site.deal("c"), "10.131.0.0/16");
}

#[test]
fn a_running_cluster_without_a_record_cannot_fill_in_anothers_block() {
    let site = Site::with(&setup("settings: null"));
    site.run(&setup("name: early"));
    site.apply_class(&pooled()).admitted();
    site.deal("a");
    site.apply_cluster(&setup("name: early, pods: [10.128.0.0/16]"))
        .refused(RULE);
}

#[test]
fn related_clusters_collide_outside_the_pool_too() {
    let site = Site::with(&pooled());
    let related = setup("className: related, settings: {podPool: '10.192.0.0/10:18'}");
    let unrelated = setup("className: unrelated, settings: {podPool: '10.64.0.0/11:16'}");
    site.apply_class(&related).admitted();
    site.apply_class(&unrelated).admitted();
    let pods = "pods: [192.168.0.0/16]";
    site.run(&setup("name: a").with(pods));
    site.apply_cluster(&related.with(pods)).refused(RULE);
    site.run(&unrelated.with(pods));
}

#[test]
fn an_unrelated_cluster_counts_only_inside_the_pool() {
    let site = Site::with(&pooled());
    site.run(&without_class(&setup(
        "name: inside, pods: [10.200.0.0/16]",
    )));
    site.run(&without_class(&setup(
        "name: outside, pods: [192.168.0.0/16]",
    )));
    site.deal("a");
    site.apply_cluster(&setup("pods: [10.200.0.0/17]"))
        .refused(RULE);
    site.run(&setup("pods: [192.168.0.0/16]"));
}

#[test]
fn a_cluster_that_draws_on_no_pool_is_never_refused() {
    let site = site_with_a();
    let unpooled = setup("className: unpooled, pods: [10.128.0.0/16]");
    site.apply_class(&unpooled).admitted();
    site.run(&unpooled);
    site.apply_cluster(&setup("name: a, replicas: 3"))
        .admitted();
}

#[test]
fn a_restore_onto_a_block_that_was_dealt_meanwhile_is_warned_and_runs() {
    let site = site_with_a();
    let backup = site.cluster("a");
    site.delete("a");
    site.restore(&backup).not_warned(RULE);
    site.delete("a");
    site.wait_until_unclaimed(&backup);
    assert_eq!(site.deal("b"), "10.128.0.0/16");

    assert_has(&site.restore(&backup).warned(RULE), &["10.128.0.0/16"]);
    for name in ["a", "b"] {
        site.reconciled(name);
        site.apply_cluster(&setup(&format!("name: {name}, replicas: 3")))
            .admitted();
    }
}

#[test]
fn a_restore_onto_the_block_of_a_cluster_that_is_not_provisioned_moves_that_one() {
    let site = site_with_a();
    let backup = site.cluster("a");
    site.delete("a");
    site.wait_until_unclaimed(&backup);
    site.apply_cluster(&setup("name: b")).admitted();
    site.settle("b").unwrap();
    assert_eq!(site.pods("b"), "10.128.0.0/16");

    site.restore(&backup).admitted();
    // Only what came before a Cluster's last write is sure to be known.
    site.force_edit("b", "metadata: {finalizers: [cluster.cluster.x-k8s.io]}");
    site.start("b");
    assert_eq!(site.pods("b"), "10.129.0.0/16");
}

#[test]
fn pods_in_the_common_service_range_are_blamed_on_that_cluster_alone() {
    let site = site_with_a();
    site.deal("b");
    let odd = setup("name: odd, pods: [10.100.0.0/16], services: [172.20.0.0/16]");
    site.apply_cluster(&odd).refused(RULE);
    site.force_cluster(&odd.with("running: true"));
    assert_eq!(site.deal("c"), "10.130.0.0/16");

    let report = site.command("audit").json();
    let mut blamed = Vec::new();
    for cluster in items(&report["clusters"]) {
        for finding in items(&cluster["findings"]) {
            if finding["rule"] == RULE {
                blamed.push(cluster["name"].clone());
            }
        }
    }
    assert_eq!(blamed, ["odd"]);
}
