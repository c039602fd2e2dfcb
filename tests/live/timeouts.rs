//! API requests that never get a response.

use crate::api::Verb;
use crate::site::{Site, pooled, wait_until};
use crate::support::assert_has;
use crate::support::fixtures::setup;

fn create_site() -> Site {
    let mut site = Site::without_replicas();
    site.server_flags.push("--api-timeout=2s");
    site.force_class(&pooled());
    site
}

#[test]
fn loop_whose_requests_time_out_shows_in_healthz_and_the_metrics_until_it_recovers() {
    let mut site = create_site();
    for _ in 0..100 {
        site.api.drop_next_response(Verb::List, "clusterclasses");
    }
    site.add_replica();
    let replica = site.replica();
    wait_until("/healthz fails", || replica.admin("/healthz").is_err());
    wait_until("the metric is set", || {
        replica
            .admin("/metrics")
            .unwrap()
            .contains(r#"classnet_loop_stuck{loop="class_watch"} 1"#)
    });
    replica.admin("/healthz?exclude=api").unwrap();
    assert!(replica.is_ready());

    site.api.recover();
    wait_until("/healthz succeeds", || replica.admin("/healthz").is_ok());
    assert_has(
        &replica.admin("/metrics").unwrap(),
        &[r#"classnet_loop_stuck{loop="class_watch"} 0"#],
    );
}

#[test]
fn move_during_an_unanswered_list_keeps_its_claim() {
    let mut site = create_site();
    site.force_cluster(&setup("name: a, running: true, pods: [10.128.0.0/16]"));
    site.add_replica();
    wait_until("the watch is open", || {
        site.api.count(Verb::Watch, "clusters") > 0
    });
    let cluster = site.cluster("a");
    site.api.drop_next_response(Verb::List, "clusters");
    site.api.stall_open_watches();
    site.force_cluster(&setup("name: b"));
    std::thread::scope(|scope| {
        // The replica finds that its watch lags, and lists again.
        scope.spawn(|| site.before_create(&site.cluster("b")));
        wait_until("the list is requested", || site.api.has_dropped_responses());
        site.force_edit("a", "spec: {paused: true}");
        site.delete("a");
    });
    site.wait_until_moved(&cluster);
    wait_until("b has a block", || {
        site.before_create(&site.cluster("b")).is_ok()
    });
    assert_eq!(site.pods("b"), "10.129.0.0/16");
}
