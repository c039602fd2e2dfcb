//! What the commands say of running Clusters: their ranges after a waived edit, and fixes that they can follow.

use serde_json::{Value, json};

use crate::support::cli::{classnet, command, diff, run, stream};
use crate::support::fixtures::{Setup, setup};
use crate::support::{assert_has, text};

const PROXY: &str = "http://proxy.example:3128";

/// A running Cluster of a class that has the proxy both in its settings and in a file of its workers.
fn build_setup_with_own_proxy() -> Setup {
    setup(&format!(
        "running: true, settings: {{proxy.https: '{PROXY}'}}, pods: [10.244.0.0/16], services: [10.96.0.0/12],
         controlPlane: {{clusterConfiguration: {{clusterName: a}}}},
         worker: {{files: [{{path: /etc/systemd/system/containerd.service.d/http-proxy.conf, content: 'Environment=HTTPS_PROXY={PROXY} NO_PROXY=*'}}]}}"
    ))
}

fn with_record(setup: &Setup, record: Value) -> Setup {
    setup.with(&format!(
        "cluster: {{metadata: {{annotations: {{classnet.dev/record: '{record}'}}}}}}"
    ))
}

#[test]
fn adopt_says_that_it_leaves_the_proxy_out() {
    let objects = stream(&build_setup_with_own_proxy().all());
    let output = run(&mut command("adopt - --allow-rollout"), objects.as_bytes()).ok();
    assert_has(
        &(output.out + &output.err),
        &["leave out the proxy", "networking.proxy"],
    );
}

#[test]
fn an_adopted_cluster_keeps_its_proxy_at_each_step() {
    let adopted = with_record(
        &build_setup_with_own_proxy(),
        json!({"version": 1, "uid": "running"}),
    );
    let without_file = |setup: &Setup| setup.with("worker: {files: null}");
    let compare = |old: &Setup, new: &Setup| diff("-o json", &old.all(), &new.all());
    assert_eq!(
        compare(&adopted, &without_file(&adopted)).rules("error"),
        ["proxy-removed"]
    );

    let with_variable = adopted.with(&format!(
        "values: {{networking: {{proxy: {{https: '{PROXY}'}}}}}}"
    ));
    assert!(
        !compare(&adopted, &with_variable)
            .rules("error")
            .contains(&"value-not-delivered".into())
    );
    assert!(
        !compare(&with_variable, &without_file(&with_variable))
            .out
            .contains("proxy-removed")
    );
    let plan = classnet("plan", &without_file(&with_variable).all());
    assert_has(
        &plan.cluster()["patches"].to_string(),
        &["containerd.service.d/http-proxy.conf"],
    );
}

#[test]
fn diff_warns_if_the_files_do_not_show_whether_the_record_has_the_proxy() {
    let old = build_setup_with_own_proxy().with("running: false");
    let output = diff(
        "-o json",
        &old.all(),
        &old.with("worker: {files: null}").all(),
    );
    assert_eq!(output.rules("warning"), ["proxy-removed"]);
}

#[test]
fn a_running_cluster_is_not_told_to_change_its_range() {
    for changes in [
        "settings: {reserved: vpn=10.244.0.0/16}",
        "settings: {nodes: 10.244.0.0/24}",
        "services: [10.244.0.0/20]",
    ] {
        let new = setup("pods: [10.244.0.0/16]").with(changes);
        let get_fix =
            |setup: &Setup| text(&classnet("audit", &setup.all()).findings()[0]["fix"]).to_owned();
        assert!(!get_fix(&new).contains("cannot change"), "{changes}");
        assert_has(
            &get_fix(&new.with("running: true")),
            &["cannot change", "a new Cluster"],
        );
    }
}

#[test]
fn both_ranges_belong_to_a_cluster_after_a_waived_change() {
    let record = json!({
        "version": 1,
        "uid": "running",
        "pods": {"origin": "pool", "value": ["10.128.0.0/16"]},
        "services": {"origin": "builtIn", "value": ["10.96.0.0/12"]},
        "dnsDomain": {"origin": "builtIn", "value": "cluster.local"},
    });
    let changed = with_record(
        &setup("running: true, settings: {podPool: '10.128.0.0/9:16'}"),
        record,
    )
    .with(
        "pods: [10.200.0.0/16], services: [10.96.0.0/12], domain: cluster.local,
         cluster: {metadata: {annotations: {classnet.dev/waive: create-only-changed}}}",
    );
    let output = classnet("audit", &changed.all()).ok();
    assert_eq!(
        output.cluster()["network"]["pods"],
        json!(["10.200.0.0/16", "10.128.0.0/16"])
    );
    assert_eq!(output.rules("warning"), [""; 0]);
    let reserved = changed.with("settings: {reserved: vpn=10.128.0.0/24}");
    assert_has(
        &classnet("audit", &reserved.all()).out,
        &["10.128.0.0/16 (network record) overlaps reserved"],
    );
}
