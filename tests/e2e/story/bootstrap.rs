//! The kubeadm files that machines would boot with.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Story;
use crate::support::{documents, eventually, items, text};

impl Story {
    /// The kubeadm file in the bootstrap Secret of the first control-plane machine.
    #[track_caller]
    pub fn init_file(&self, cluster: &str) -> String {
        self.provision(cluster);
        self.bootstrap_file(cluster, "cluster.x-k8s.io/control-plane")
    }

    /// That of a worker, which gets one once `kubeadm init` seems to have run.
    #[track_caller]
    pub fn join_file(&self, cluster: &str) -> String {
        self.init_file(cluster);
        let name = format!(
            "{}/status",
            text(&self.of(cluster, "KubeadmControlPlane")[0]["metadata"]["name"])
        );
        let status = if self.lab.api() == "v1beta1" {
            json!({"initialized": true})
        } else {
            json!({"initialization": {"controlPlaneInitialized": true}})
        };
        self.patch("KubeadmControlPlane", &name, json!({"status": status}));
        self.bootstrap_file(cluster, "cluster.x-k8s.io/deployment-name")
    }

    /// The kubeadm file of a machine with this label.
    #[track_caller]
    pub fn bootstrap_file(&self, cluster: &str, label: &str) -> String {
        kubeadm_file(&self.bootstrap_files(cluster, label))
    }

    /// The files of a joining control-plane machine. The control-plane manager adds one only to a healthy etcd, so the
    /// test asks for it.
    pub fn joining_control_plane_files(&self, cluster: &str) -> Vec<(String, String)> {
        let control_plane = self.of(cluster, "KubeadmControlPlane").remove(0);
        let paused = json!({"metadata": {"annotations": {"cluster.x-k8s.io/paused": ""}}});
        let name = text(&control_plane["metadata"]["name"]);
        self.patch("KubeadmControlPlane", name, paused);

        let name = format!("{cluster}-second");
        let labels = json!({"cluster.x-k8s.io/cluster-name": cluster, "cluster.x-k8s.io/control-plane": "", "test/second": ""});
        let metadata = json!({"name": name, "labels": labels});
        let reference = |group: &str, kind| json!({"apiGroup": format!("{group}.cluster.x-k8s.io"), "kind": kind, "name": name});
        let object = |group: &str, kind, spec| json!({"apiVersion": format!("{group}cluster.x-k8s.io/v1beta2"), "kind": kind, "metadata": metadata, "spec": spec});
        let machine = json!({
            "clusterName": cluster,
            "version": control_plane["spec"]["version"],
            "bootstrap": {"configRef": reference("bootstrap", "KubeadmConfig")},
            "infrastructureRef": reference("infrastructure", "LabMachine"),
        });
        let mut config = control_plane["spec"]["kubeadmConfigSpec"].clone();
        // What that manager changes in the configuration of each machine that joins.
        let changes = json!({"initConfiguration": null, "joinConfiguration": {"controlPlane": {}}});
        json_patch::merge(&mut config, &changes);
        self.try_apply(&[
            object("bootstrap.", "KubeadmConfig", config),
            object("infrastructure.", "LabMachine", json!({})),
            object("", "Machine", machine),
        ])
        .ok();
        self.bootstrap_files(cluster, "test/second")
    }

    /// All its files, each with its path.
    #[track_caller]
    pub fn bootstrap_files(&self, cluster: &str, label: &str) -> Vec<(String, String)> {
        let machine = eventually(|| {
            let mut machines = self.of(cluster, "Machine").into_iter();
            let machine = machines.find(|it| it["metadata"]["labels"].get(label).is_some());
            machine.ok_or("there is no machine".into())
        });
        let name = text(&machine["spec"]["bootstrap"]["configRef"]["name"]);
        let secret = eventually(|| self.try_get("Secret", name));
        let user_data = BASE64_STANDARD.decode(text(&secret["data"]["value"]));
        files(&String::from_utf8(user_data.unwrap()).unwrap())
    }
}

/// That among a machine's files.
pub fn kubeadm_file(files: &[(String, String)]) -> String {
    let is_kubeadms = |path: &str| path.contains("kubeadm") && path.ends_with("ml");
    let (_, file) = files.iter().find(|(path, _)| is_kubeadms(path)).unwrap();
    file.clone()
}

/// Out of cloud-config or Ignition.
fn files(user_data: &str) -> Vec<(String, String)> {
    let mut files = Vec::new();
    if user_data.starts_with('{') {
        let ignition: Value = serde_json::from_str(user_data).unwrap();
        for file in items(&ignition["storage"]["files"]) {
            let encoded = text(&file["contents"]["source"])
                .strip_prefix("data:,")
                .unwrap();
            let content = percent_encoding::percent_decode_str(encoded).decode_utf8();
            files.push((text(&file["path"]).into(), content.unwrap().into()));
        }
    } else {
        for file in items(&documents(user_data)[0]["write_files"]) {
            files.push((text(&file["path"]).into(), text(&file["content"]).into()));
        }
    }
    files
}

/// One document of a kubeadm file.
#[track_caller]
pub fn document(file: &str, kind: &str) -> Value {
    documents(file)
        .into_iter()
        .find(|document| document["kind"] == kind)
        .unwrap_or_else(|| panic!("no {kind} in {file}"))
}
