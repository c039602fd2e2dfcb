//! `audit --running` against a control plane that was booted from a Cluster's real bootstrap Secrets.

use std::collections::BTreeSet;
use std::net::TcpListener;

use serde_json::{Value, json};

use super::classes::bootstraps;
use super::lab::{Booted, Families, boot};
use crate::lab::TESTED;
use crate::story::Story;
use crate::support::cli::{Output, command, run, stream};
use crate::support::{assert_has, documents, ensure, eventually, items, text};

/// The one rule that is off would warn of the lab's endpoint, which is on loopback.
const SETUP: &str = "version: v1.34.3, pods: [10.244.0.0/20], settings: {
    services: 10.96.0.0/16, dnsDomain: blue.example, certSANs: '127.0.0.1, api.blue.example',
    nodes: '203.0.113.0/24', reserved: vpn=10.8.0.0/16, rules.endpoint-doubtful: 'off'}";

/// Makes the Cluster's kubeconfig Secret lead to the booted cluster. The controllers leave a paused Cluster alone.
fn connect(story: &Story, booted: &Booted) {
    story.patch("Cluster", "blue", json!({"spec": {"paused": true}}));
    let kubeconfig = booted.publish(TcpListener::bind("127.0.0.1:0").unwrap());
    let data = json!({"stringData": {"value": kubeconfig.to_string()}});
    story.patch("Secret", "blue-kubeconfig", data);
}

fn audit(story: &Story, format: &str) -> Output {
    let arguments = format!(
        "audit --running --timeout 5m -n {} -o {format}",
        story.namespace
    );
    let mut audit = command(&arguments);
    run(audit.arg("--kubeconfig").arg(story.lab.kubeconfig()), b"")
}

/// The findings as lines of rule and message.
fn findings(story: &Story) -> String {
    let cluster = audit(story, "json").cluster();
    assert_eq!(cluster["unchecked"], json!([]));
    let line = |it: &Value| format!("{}: {}\n", text(&it["rule"]), text(&it["message"]));
    items(&cluster["findings"]).iter().map(line).collect()
}

fn rules(findings: &str) -> BTreeSet<&str> {
    let lines = findings.lines();
    lines.map(|line| line.split_once(':').unwrap().0).collect()
}

#[test]
#[cfg_attr(not(has_namespaces), ignore = "CLASSNET_NAMESPACES is not set")]
fn audit_running_is_clean_on_a_true_cluster_and_finds_what_is_planted() {
    let story = Story::shared(TESTED[1]);
    story.create(&story.setup(SETUP));
    let [first, _, worker] = bootstraps(&story, "blue");

    let booted = boot("audit true", &[first.clone(), worker], Families::Dual).unwrap();
    booted.inspect().unwrap();
    connect(&story, &booted);
    assert_eq!(findings(&story), "");
    assert_eq!(
        audit(&story, "json").ok().cluster()["running"],
        json!({"nodes": 2, "kubeProxy": true, "nodeBlocks": [{"range": "10.244.0.0/20", "used": 2, "free": 14}]})
    );
    for format in ["text", "html"] {
        assert_has(&audit(&story, format).out, &["14 of 16 in 10.244.0.0/20"]);
    }
    finds_what_came_after_the_boot(&story, &booted);
    drop(booted);
    let unreachable = audit(&story, "json").ok().cluster();
    assert_has(
        text(&unreachable["unchecked"][0]["reason"]),
        &["the workload cluster was not read: cannot reach https://127.0.0.1:"],
    );

    // As a command in a template might have changed the file.
    let mut changed = first;
    let file = stream(&changed.kubeadm)
        .replace("api.blue.example", "old.example")
        .replace("blue.example", "other.example")
        .replace("10.96.0.0/16", "10.96.0.0/20")
        .replace("10.244.0.0/20", "10.245.0.0/20");
    changed.kubeadm = documents(&file);
    let booted = boot("audit changed", &[changed], Families::Dual).unwrap();
    booted.inspect().unwrap();
    connect(&story, &booted);
    let found = findings(&story);
    assert_has(
        &found,
        &[
            "running-certificate: the API server's certificate lacks api.blue.example\n",
            "running-domain: the DNS domain blue.example (class setting dnsDomain) is not what runs: the workload cluster has other.example\n",
            "running-services: the service range 10.96.0.0/16 (class setting services) is not what runs: the API server has 10.96.0.0/20\n",
            "running-pods: Node control-plane-0 has 10.245.0.0/24 for its pods, outside the pod range 10.244.0.0/20",
        ],
    );
    assert_eq!(found.lines().count(), 4, "{found}");
}

/// A network plugin with a range of its own, Nodes elsewhere and too many of them, and no kube-proxy.
fn finds_what_came_after_the_boot(story: &Story, booted: &Booted) {
    let admin = booted.admin().unwrap();
    let pods = "/api/v1/namespaces/default/pods";
    let pod = json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    eventually(|| admin.create(pods, &pod));
    let status = json!({"status": {"podIP": "10.8.0.5", "podIPs": [{"ip": "10.8.0.5"}]}});
    admin.patch(&format!("{pods}/web/status"), &status).unwrap();
    admin
        .delete("/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy")
        .unwrap();
    let add_nodes = |numbers: std::ops::Range<usize>, network: &str, with_blocks: usize| {
        for number in numbers {
            let addresses =
                json!([{"type": "InternalIP", "address": format!("{network}.{number}")}]);
            let node = json!({"metadata": {"name": format!("node-{number}")}, "status": {"addresses": addresses}});
            admin.create("/api/v1/nodes", &node).unwrap();
        }
        eventually(|| {
            let nodes = admin.list("/api/v1/nodes")?;
            let served = nodes.iter().filter(|it| it["spec"]["podCIDR"].is_string());
            ensure(served.count() == with_blocks, "the Nodes lack blocks")
        });
    };

    add_nodes(10..24, "10.96.7", 16);
    let found = findings(story);
    assert_has(
        &found,
        &[
            "running-pods: pod default/web has 10.8.0.5, outside the pod range 10.244.0.0/20",
            "reserved-overlap: pod default/web has 10.8.0.5, inside reserved range vpn=10.8.0.0/16",
            "running-nodes: Node node-10 has 10.96.7.10 (the first of 14), outside the node ranges 203.0.113.0/24",
            "service-node-overlap: Node node-10 has 10.96.7.10",
            "running-kube-proxy: ",
            "node-headroom: pod range 10.244.0.0/20 (spec.clusterNetwork) has 0 node blocks left",
        ],
    );
    assert_eq!(rules(&found).len(), 6, "{found}");

    add_nodes(24..25, "10.244.0", 16);
    let found = findings(story);
    assert_has(
        &found,
        &["pod-node-overlap: Node node-24", "no block for 1 Node"],
    );
    assert_eq!(audit(story, "text").code, 1);
}
