//! Each kubeadm class in `clusterclass/`, from the real controllers' bootstrap Secrets to a running control plane.

use rayon::prelude::*;
use serde_json::json;

use super::lab::{Bootstrap, Families, boot};
use crate::lab::{TESTED, take_the_machine};
use crate::story::{Story, example, kubeadm_file};
use crate::support::{documents, items, project, text};

/// The first control-plane machine, one that joins it, and a worker.
pub fn bootstraps(story: &Story, cluster: &str) -> [Bootstrap; 3] {
    story.provision(cluster);
    add_provider_secrets(story, cluster);
    story.join_file(cluster);
    let first = story.bootstrap_files(cluster, "cluster.x-k8s.io/control-plane");
    let worker = story.bootstrap_files(cluster, "cluster.x-k8s.io/deployment-name");
    let joining = story.joining_control_plane_files(cluster);

    // The controllers need an endpoint on loopback, which would lead each machine to itself.
    let own = story.get("Cluster", cluster)["spec"]["controlPlaneEndpoint"].take();
    let on_loopback = format!("{}:{}", text(&own["host"]), own["port"]);
    let balanced = format!("{}:{}", Families::Dual.balancer(), own["port"]);
    [first, joining, worker].map(|files| Bootstrap {
        kubeadm: documents(&kubeadm_file(&files).replace(&on_loopback, &balanced)),
        files,
    })
}

/// As the provider: the Secrets that the machines' files come from.
fn add_provider_secrets(story: &Story, cluster: &str) {
    for settings in [story.control_plane(cluster), story.workers(cluster)] {
        for file in items(&settings["files"]) {
            if let Some(source) = file.pointer("/contentFrom/secret") {
                let secret = json!({
                    "apiVersion": "v1", "kind": "Secret", "metadata": {"name": source["name"]},
                    "stringData": {text(&source["key"]): "{}"},
                });
                story.try_apply(&[secret]).ok();
            }
        }
    }
}

#[test]
#[cfg_attr(not(has_namespaces), ignore = "CLASSNET_NAMESPACES is not set")]
fn each_kubeadm_class_boots_from_its_real_secrets() {
    let story = Story::shared(TESTED[1]);
    story.lab.add_cloud_kinds();
    let mut clusters = Vec::new();
    for entry in std::fs::read_dir(project("clusterclass")).unwrap() {
        let (class, cluster) = example(&entry.unwrap().path());
        if class
            .iter()
            .any(|it| it["kind"] == "KubeadmControlPlaneTemplate")
        {
            let name = text(&cluster["metadata"]["name"]).to_owned();
            story.apply_class(&class);
            story.try_apply(&[cluster]).ok();
            story.wait_reconciled(&name);
            clusters.push((bootstraps(&story, &name), name));
        }
    }
    drop(story);

    assert_eq!(clusters.len(), 8);
    let _machine = take_the_machine();
    clusters.par_iter().for_each(|(machines, name)| {
        let outcome = boot(name, machines, Families::Dual).and_then(|it| it.inspect());
        assert_eq!(outcome, Ok(()), "Cluster {name}");
    });
}
