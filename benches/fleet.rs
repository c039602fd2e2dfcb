//! Allocation, class edits, memory and `audit` with many Clusters in a real API server. `docs/performance.md` has the method.
#![allow(dead_code, reason = "it uses a part of the end-to-end lab")]

#[path = "../tests/e2e/lab/mod.rs"]
mod lab;
#[path = "../tests/support/mod.rs"]
mod support;
#[path = "../tests/e2e/tools.rs"]
mod tools;

#[path = "fleet/class_edits.rs"]
mod class_edits;

use std::time::Instant;

use lab::Lab;
use reqwest::Method;
use serde_json::{Value, json};
use support::fixtures::{Setup, setup};
use support::server::{BEFORE_CREATE, Server};
use support::{assert_has, ensure, eventually, items};

const SAMPLES: usize = 1000;

fn seconds<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// Arguments select benchmarks by name. Without any, all run.
fn main() {
    let names: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    for (name, benchmark) in [
        ("allocation", measure_allocation as fn()),
        ("class-edits", class_edits::measure_class_edits),
    ] {
        if names.is_empty() || names.iter().any(|selected| selected == name) {
            benchmark();
        }
    }
}

/// A management cluster without managers and webhooks. The managers would spend both cores on reconciling.
fn start_lab() -> std::sync::Arc<Lab> {
    let lab = Lab::with_classnet("bench", lab::TESTED[1]);
    lab.stop_managers();
    lab.shell("kubectl delete validatingwebhookconfigurations,mutatingwebhookconfigurations --all")
        .ok();
    lab
}

/// Calls `action` with each index, on `thread_count` threads.
fn run_in_parallel(
    indices: std::ops::Range<usize>,
    thread_count: usize,
    action: impl Fn(usize) + Sync,
) {
    std::thread::scope(|scope| {
        for offset in 0..thread_count {
            let (indices, action) = (indices.clone(), &action);
            scope.spawn(move || indices.skip(offset).step_by(thread_count).for_each(action));
        }
    });
}

fn create_pooled_class() -> Setup {
    setup(
        r#"settings: {podPool: "10.128.0.0/9:23", nodeMaskSize.ipv4: "27", rules.max-pods: "off"}"#,
    )
}

fn create_reference() -> Value {
    json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "LabCluster", "name": "a"})
}

/// A running Cluster of `class` with the block of that `index`.
fn create_running_cluster(class: &Setup, index: usize) -> Value {
    let block = format!("10.{}.{}.0/23", 128 + index / 128, index % 128 * 2);
    let values = json!({"version": 1, "uid": "", "pods": {"value": [block], "origin": "pool"}, "services": {"value": ["10.96.0.0/12"], "origin": "builtIn"},
        "dnsDomain": {"value": "cluster.local", "origin": "builtIn"}, "nodeMaskSize": {"ipv4": {"value": 27, "origin": "class"}}});
    let network = json!({"pods": {"cidrBlocks": [block]}, "services": {"cidrBlocks": ["10.96.0.0/12"]}, "serviceDomain": "cluster.local"});
    let metadata = json!({"name": format!("cluster-{index}"), "annotations": {"classnet.dev/record": values.to_string()}});
    let mut cluster = class.cluster();
    json_patch::merge(
        &mut cluster,
        &json!({"metadata": metadata, "spec": {"clusterNetwork": network, "infrastructureRef": create_reference()}}),
    );
    cluster
}

/// Restarts the server, so that its peak memory is of this fleet, and waits until it has listed `cluster_count` Clusters.
fn restart_server(lab: &Lab, cluster_count: usize) -> Server {
    lab.state().classnet = None;
    let server = lab.start_classnet(lab.classnet_port, &[]);
    eventually(|| {
        let metrics = server.admin("/metrics").unwrap();
        ensure(
            metrics.contains(&format!("}} {cluster_count}.0")),
            "it has not listed them",
        )
    });
    server
}

fn apply_class(lab: &Lab, class: &Setup) {
    for mut object in class.class() {
        object["metadata"]["namespace"] = "default".into();
        lab.apply_raw(&object);
    }
}

/// Calls `before-create` in place of the managers.
fn measure_allocation() {
    let lab = start_lab();
    let pooled = create_pooled_class();
    let plain = pooled.with("className: plain, settings: {podPool: null}");
    apply_class(&lab, &pooled);
    apply_class(&lab, &plain);
    let (clusters, references) = (lab.collection("Cluster", "default"), create_reference());
    let create = |cluster: &Value| lab.request(Method::POST, &clusters, cluster).unwrap();

    println!(
        "| Clusters | Allocation, p50 / p99 | Without a pool | Server's peak memory | `audit` | `kubectl get clusters -o json` |\n|---|---|---|---|---|---|"
    );
    let mut existing = 0;
    for count in [1000, 10_000] {
        run_in_parallel(existing..count, 8, |index| {
            drop(create(&create_running_cluster(&pooled, index)))
        });
        let server = restart_server(&lab, count);
        let (audit, report) = seconds(|| lab.shell("classnet audit -o json").ok());
        assert_eq!(report.json()["pools"][0]["used"], count);
        let (kubectl, listed) = seconds(|| lab.shell("kubectl get clusters -o json").ok());
        assert_eq!(items(&listed.json()["items"]).len(), count);

        let [without_pool, with_pool] = [&plain, &pooled].map(|class| {
            let edit = |method, number, body| {
                lab.request(method, &format!("{clusters}/new-{number}"), &body)
                    .unwrap()
            };
            let allocate = |number| {
                let cluster = create(&class.with(&format!("name: new-{number}")).cluster());
                let (took, answer) =
                    seconds(|| server.call(BEFORE_CREATE, &json!({"cluster": cluster})));
                assert_has(&answer.to_string(), &["has written"]);
                edit(
                    Method::PATCH,
                    number,
                    json!({"spec": {"infrastructureRef": references}}),
                );
                // The one before goes, so that the fleet keeps its size.
                if number > 0 {
                    edit(Method::DELETE, number - 1, Value::Null);
                }
                took * 1e3
            };
            let mut times: Vec<_> = (0..SAMPLES).map(allocate).collect();
            edit(Method::DELETE, SAMPLES - 1, Value::Null);
            times.sort_by(f64::total_cmp);
            format!(
                "{:.0} / {:.0} ms",
                times[SAMPLES / 2],
                times[SAMPLES * 99 / 100 - 1]
            )
        });
        existing = count;
        println!(
            "| {count} | {with_pool} | {without_pool} | {:.0} MiB | {audit:.1} s | {kubectl:.1} s |",
            server.process.peak_memory()
        );
    }
}
