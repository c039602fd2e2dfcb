//! Admission of class edits by a real API server that has many running Clusters.

use reqwest::Method;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::support::fixtures::Setup;
use crate::support::{assert_has, documents, ensure, eventually, items, project, read, text, yaml};
use crate::{
    apply_class, create_pooled_class, create_running_cluster, restart_server, run_in_parallel,
    seconds, start_lab,
};

const DEFAULT_CLUSTER_COUNT: usize = 5000;
const CLASS_COUNT: usize = 40;
const ROUND_COUNT: usize = 5;

pub fn measure_class_edits() {
    let cluster_count = std::env::var("CLASSNET_CLUSTERS")
        .map_or(DEFAULT_CLUSTER_COUNT, |count| count.parse().unwrap());
    let lab = start_lab();
    let classes: Vec<_> = (0..CLASS_COUNT)
        .map(|index| create_pooled_class().with(&format!("className: class-{index}")))
        .collect();
    for class in &classes {
        apply_class(&lab, class);
    }
    // Each Cluster has its own block, so no two are equal and each is evaluated.
    let clusters = lab.collection("Cluster", "default");
    run_in_parallel(0..cluster_count, 8, |index| {
        lab.request(
            Method::POST,
            &clusters,
            &create_running_cluster(&classes[0], index),
        )
        .unwrap();
    });
    let server = restart_server(&lab, cluster_count);
    register_webhooks(&lab);
    let count_warning = format!("replaces machines of {cluster_count} Clusters");
    eventually(|| {
        ensure(
            edit_class(&lab, &classes[0], "first").contains(&count_warning),
            "the webhook is not called yet",
        )
    });
    let (mut edit_times, mut list_times) = (Vec::new(), Vec::new());
    for round in 0..ROUND_COUNT {
        let (time, warnings) = seconds(|| edit_class(&lab, &classes[0], &format!("round-{round}")));
        assert_has(&warnings, &[&count_warning]);
        edit_times.push(time);
        let (time, list) = seconds(|| lab.shell("kubectl get clusters -A -o json").ok());
        assert_eq!(items(&list.json()["items"]).len(), cluster_count);
        list_times.push(time);
    }
    let [edit_time, list_time] = [edit_times, list_times].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUND_COUNT / 2]
    });
    println!(
        "| Clusters | Edits | Time | `kubectl get clusters -A -o json` | Ratio | Server's peak memory |\n|---|---|---|---|---|---|"
    );
    println!(
        "| {cluster_count} | One class | {edit_time:.2} s | {list_time:.2} s | {:.2} | {:.0} MiB |",
        edit_time / list_time,
        server.process.peak_memory()
    );

    drop(server);
    lab.shell("kubectl delete validatingwebhookconfigurations classnet")
        .ok();
    run_in_parallel(0..cluster_count, 8, |index| {
        let patch = json!({"spec": {"topology": {"classRef": {"name": format!("class-{}", index % CLASS_COUNT)}}}});
        eventually(|| {
            lab.request(
                Method::PATCH,
                &format!("{clusters}/cluster-{index}"),
                &patch,
            )
        });
    });
    let server = restart_server(&lab, cluster_count);
    register_webhooks(&lab);
    eventually(|| {
        ensure(
            edit_class(&lab, &classes[0], "second").contains("Clusters"),
            "the webhook is not called yet",
        )
    });
    let (time, ()) = seconds(|| {
        run_in_parallel(0..CLASS_COUNT, CLASS_COUNT, |index| {
            let path = format!(
                "{}/class-{index}",
                lab.collection("ClusterClass", "default")
            );
            lab.request(
                Method::PATCH,
                &path,
                &create_edit(&classes[index], "together"),
            )
            .unwrap();
        });
    });
    let evaluation_count = server
        .log()
        .matches("an edit affects running Clusters")
        .count();
    assert!(evaluation_count > CLASS_COUNT, "{}", server.log());
    let values = yaml(&read(project("deploy/chart/values.yaml")));
    println!(
        "| {cluster_count} | {CLASS_COUNT} classes at once, all admitted | {time:.2} s | | | {:.0} MiB (limit: {}) |",
        server.process.peak_memory(),
        text(&values["resources"]["limits"]["memory"])
    );
}

fn register_webhooks(lab: &Lab) {
    let mut webhooks = documents(&read(project("deploy/webhook.yaml"))).remove(0);
    lab.point_at(&mut webhooks, lab.classnet_port);
    lab.apply_raw(&webhooks);
}

/// A merge patch that gives `class` a SAN under the DNS `label`, which replaces each Cluster's control plane.
fn create_edit(class: &Setup, label: &str) -> Value {
    let mut edited = class
        .with(&format!("settings: {{certSANs: {label}.example}}"))
        .class();
    json!({"spec": edited.pop().unwrap()["spec"]})
}

/// Applies that patch with kubectl, and returns the warnings.
fn edit_class(lab: &Lab, class: &Setup, label: &str) -> String {
    // Each call must change the spec, or the webhook is not called.
    let patch = create_edit(class, &format!("{label}-{}", fastrand::u32(..))).to_string();
    let arguments = [
        "patch",
        "clusterclass",
        text(&class.0["className"]),
        "--type=merge",
        "-p",
        &patch,
    ];
    lab.kubectl(&arguments, "").ok().err
}
