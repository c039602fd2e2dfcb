//! Dealing while the watch of Clusters lags, breaks or fails.

use std::time::{Duration, Instant};

use crate::api::{CAUSE, Verb};
use crate::site::{Site, pooled, wait_until, without_class};
use crate::support::assert_has;
use crate::support::fixtures::setup;

#[test]
fn a_working_watch_spares_the_api_further_lists() {
    let site = Site::with(&pooled());
    site.deal("a");
    let lists = site.api.count(Verb::List, "clusters");
    for name in ["b", "c", "d"] {
        site.deal(name);
    }
    assert_eq!(site.api.count(Verb::List, "clusters"), lists);
}

#[test]
fn a_replica_that_starts_reads_every_page() {
    let mut site = Site::without_replicas();
    site.force_class(&pooled());
    for block in 128..138 {
        let cluster = format!("name: c-{block}, running: true, pods: [10.{block}.0.0/16]");
        site.force_cluster(&setup(&cluster));
    }
    site.add_replica();
    assert_eq!(site.deal("next"), "10.138.0.0/16");
}

#[test]
fn a_lagging_replica_learns_of_all_that_came_before_the_new_cluster() {
    let site = Site::with(&pooled());
    site.deal("a");
    site.api.delay_watches();
    site.force_cluster(&setup(
        "name: restored, running: true, pods: [10.129.0.0/16]",
    ));
    assert_eq!(site.deal("b"), "10.130.0.0/16");
}

#[test]
fn a_lagging_replica_catches_up_with_the_ledgers_watermark() {
    let site = Site::with(&pooled());
    site.apply_cluster(&setup("name: early")).admitted();
    site.deal("a");
    site.api.delay_watches();

    // What another replica leaves behind when it has dealt a block, and dropped the claim of the running Cluster.
    site.force_cluster(&setup("name: b, running: true, pods: [10.129.0.0/16]"));
    let mut ledger = site.api.get(&Site::ledger_place()).unwrap();
    ledger["data"]["watermark"] = site.cluster("b")["metadata"]["resourceVersion"].clone();
    site.api.put(ledger);

    site.start("early");
    assert_eq!(site.pods("early"), "10.130.0.0/16");
}

#[test]
fn what_happened_in_a_gap_is_known_after_it() {
    let site = Site::with(&pooled());
    site.deal("a");
    site.deal("b");
    let cluster = site.cluster("a");
    site.wait_until_unclaimed(&cluster);
    site.api.delay_watches();
    site.delete("a");
    site.run(&without_class(&setup("pods: [10.130.0.0/16]")));
    site.api.expire_watches();
    assert_eq!(site.deal("c"), "10.128.0.0/16");
    assert_eq!(site.deal("d"), "10.131.0.0/16");
}

#[test]
fn a_watch_that_keeps_failing_backs_off_and_logs_the_cause() {
    let mut site = Site::without_replicas();
    site.api.fail(Verb::Watch, "clusters");
    let start = Instant::now();
    site.add_replica();
    wait_until("the watch is tried four times", || {
        site.api.count(Verb::Watch, "clusters") >= 4
    });
    // Pauses of 1, 2 and 4 s lie between them. A slow machine can only make this longer.
    assert!(start.elapsed() >= Duration::from_secs(7));
    assert_has(&site.replica().log(), &[CAUSE]);
}

#[test]
fn a_cluster_that_waits_for_a_failing_watch_is_told_the_cause() {
    let mut site = Site::without_replicas();
    site.force_class(&pooled());
    site.force_cluster(&setup(""));
    site.api.fail(Verb::List, "clusters");
    site.add_replica();
    assert_has(
        &site.before_create(&site.cluster("blue")).unwrap_err(),
        &[CAUSE],
    );
    assert_eq!(site.pods("blue"), "");

    site.api.recover();
    wait_until("it is let go", || {
        site.before_create(&site.cluster("blue")).is_ok()
    });
    assert_eq!(site.pods("blue"), "10.128.0.0/16");
}
