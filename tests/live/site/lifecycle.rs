//! Cluster API's part in a Cluster's creation and upgrade.

use serde_json::{Value, json};

use super::{Site, name_of};
use crate::support::fixtures::Setup;
use crate::support::server::{BEFORE_CREATE, Server};
use crate::support::{assert_has, text};

const BEFORE_UPGRADE: &str = "beforeclusterupgrade/before-upgrade";

/// A lifecycle hook lets go, or blocks with a message.
pub type Verdict = Result<(), String>;

impl Site {
    /// Creates the Cluster, and takes it all the way to running.
    #[track_caller]
    pub fn run(&self, setup: &Setup) {
        let cluster = self.applied(setup);
        self.write(cluster.clone()).admitted();
        self.start(&name_of(&cluster));
    }

    /// Takes a Cluster that exists to running.
    #[track_caller]
    pub fn start(&self, name: &str) {
        if let Err(message) = self.settle(name) {
            panic!("{name} is held: {message}");
        }
        self.provision(name);
    }

    /// The message with which `before-create` holds the Cluster for that rule.
    #[track_caller]
    pub fn held(&self, name: &str, rule: &str) -> String {
        let message = self.settle(name).expect_err("the Cluster is let go");
        assert_has(&message, &[&format!("[{rule}]")]);
        message
    }

    /// Calls `before-create` until it lets go or names a rule.
    pub fn settle(&self, name: &str) -> Verdict {
        self.settle_at(self.chosen, name)
    }

    pub fn settle_at(&self, replica: usize, name: &str) -> Verdict {
        let mut messages = Vec::new();
        for _ in 0..8 {
            match self.before_create_at(replica, &self.cluster(name)) {
                Err(message) if !message.contains('[') => messages.push(message),
                verdict => return verdict,
            }
        }
        panic!("before-create does not settle for {name}: {messages:#?}");
    }

    /// One call, with this copy of the Cluster.
    pub fn before_create(&self, cluster: &Value) -> Verdict {
        self.before_create_at(self.chosen, cluster)
    }

    fn before_create_at(&self, replica: usize, cluster: &Value) -> Verdict {
        // Cluster API calls no hook for a Cluster without a class.
        if cluster["spec"]["topology"].is_null() {
            return Ok(());
        }
        let request = self.lifecycle_request("BeforeClusterCreateRequest", cluster);
        call(&self.replicas[replica], BEFORE_CREATE, &request)
    }

    /// For the way from one version to the topology's, through `steps`.
    pub fn before_upgrade(&self, name: &str, from: &str, steps: &[&str]) -> Verdict {
        let cluster = self.cluster(name);
        let to = text(&cluster["spec"]["topology"]["version"]);
        let mut upgrades = Vec::new();
        for version in steps.iter().chain([&to]) {
            upgrades.push(json!({"version": version}));
        }
        let mut request = self.lifecycle_request("BeforeClusterUpgradeRequest", &cluster);
        request["fromKubernetesVersion"] = from.into();
        request["toKubernetesVersion"] = to.into();
        request["controlPlaneUpgrades"] = upgrades.into();
        call(self.replica(), BEFORE_UPGRADE, &request)
    }

    fn lifecycle_request(&self, kind: &str, cluster: &Value) -> Value {
        // Cluster API strips these from its copy.
        let annotations = json!({"kubectl.kubernetes.io/last-applied-configuration": null});
        let stripped = json!({"metadata": {"managedFields": null, "annotations": annotations}});
        let mut cluster = cluster.clone();
        json_patch::merge(&mut cluster, &stripped);
        json!({
            "apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1",
            "kind": kind,
            "settings": self.shared_settings(),
            "cluster": cluster,
        })
    }

    /// The first reconcile. It makes the control plane and the references, and the provider picks an endpoint.
    #[track_caller]
    pub fn provision(&self, name: &str) {
        let mut cluster = self.cluster(name);
        let own_name = cluster["metadata"]["name"].clone();
        if !cluster["spec"]["topology"].is_null() {
            let templates = self.reconciled(name);
            self.api.put(json!({
                "apiVersion": "controlplane.cluster.x-k8s.io/v1beta2",
                "kind": "KubeadmControlPlane",
                "metadata": {"name": own_name, "namespace": cluster["metadata"]["namespace"]},
                "spec": {
                    "version": cluster["spec"]["topology"]["version"],
                    "kubeadmConfigSpec": templates.control_plane,
                },
            }));
        }
        let spec = &mut cluster["spec"];
        spec["infrastructureRef"] = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "LabCluster", "name": own_name});
        spec["controlPlaneRef"] = json!({"apiGroup": "controlplane.cluster.x-k8s.io", "kind": "KubeadmControlPlane", "name": own_name});
        if spec["controlPlaneEndpoint"].is_null() {
            spec["controlPlaneEndpoint"] = json!({"host": "127.0.0.1", "port": 6443});
        }
        self.api.put(cluster);
    }
}

fn call(replica: &Server, hook: &str, request: &Value) -> Verdict {
    let response = replica.call(hook, request);
    assert_eq!(response["status"], "Success", "{response}");
    if response["retryAfterSeconds"] == 0 {
        Ok(())
    } else {
        Err(text(&response["message"]).into())
    }
}
