//! What a user does and sees in one namespace of a lab.

mod bootstrap;
mod examples;
mod fleet;
mod provider;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use reqwest::Method;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::support::cli::{Output, stream};
use crate::support::fixtures::{Setup, setup};
use crate::support::{ensure, eventually, items, text};

pub use bootstrap::{document, kubeadm_file};
pub use examples::example;
pub use fleet::create_at_once;

pub const RECORD: &str = "classnet.dev/record";
static NEXT: AtomicU32 = AtomicU32::new(0);

pub struct Story {
    pub lab: Arc<Lab>,
    pub namespace: String,
}

impl Story {
    pub fn shared(capi: &'static str) -> Self {
        Self::new(
            &Lab::shared(capi),
            &format!("story-{}", NEXT.fetch_add(1, Ordering::Relaxed)),
        )
    }

    pub fn new(lab: &Arc<Lab>, namespace: &str) -> Self {
        lab.apply_raw(
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
        );
        Self {
            lab: lab.clone(),
            namespace: namespace.into(),
        }
    }

    /// The fixtures in this lab's API version, with a Kubernetes that every Cluster API here supports.
    pub fn setup(&self, changes: &str) -> Setup {
        setup(&format!("api: {}, version: v1.33.4", self.lab.api())).with(changes)
    }

    pub fn try_apply(&self, objects: &[Value]) -> Output {
        // Loading the OpenAPI documents would take kubectl longer than all else in a story.
        let arguments = [
            "apply",
            "--validate=false",
            "--openapi-patch=false",
            "--namespace",
            &self.namespace,
            "-f",
            "-",
        ];
        self.lab.kubectl(&arguments, &stream(objects))
    }

    /// Applies a class with its templates, and waits until Cluster API has its variables.
    #[track_caller]
    pub fn apply_class(&self, objects: &[Value]) {
        self.try_apply(objects).ok();
        for class in objects
            .iter()
            .filter(|object| object["kind"] == "ClusterClass")
        {
            eventually(|| {
                let class = self.try_get("ClusterClass", text(&class["metadata"]["name"]))?;
                current(&class, "VariablesReady")
                    .and_then(|condition| ensure(condition["status"] == "True", condition))
            });
        }
    }

    /// Applies a class and its Cluster, and waits until Cluster API has made the Cluster's objects.
    #[track_caller]
    pub fn create(&self, setup: &Setup) {
        self.apply_class(&setup.class());
        self.try_apply(&[setup.cluster()]).ok();
        self.wait_reconciled(text(&setup.0["name"]));
    }

    fn path(&self, kind: &str, name: &str) -> String {
        format!(
            "{}/{name}",
            self.lab
                .collection(kind, if kind == "Node" { "" } else { &self.namespace })
        )
    }

    pub fn try_get(&self, kind: &str, name: &str) -> Result<Value, String> {
        self.lab
            .request(Method::GET, &self.path(kind, name), &Value::Null)
    }

    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.try_get(kind, name).unwrap()
    }

    pub fn try_patch(&self, kind: &str, name: &str, patch: Value) -> Result<Value, String> {
        self.lab
            .request(Method::PATCH, &self.path(kind, name), &patch)
    }

    #[track_caller]
    pub fn patch(&self, kind: &str, name: &str, patch: Value) {
        self.try_patch(kind, name, patch).unwrap();
    }

    /// Writes back an object that was read and changed.
    pub fn try_replace(&self, object: &Value) -> Result<Value, String> {
        let path = self.path(text(&object["kind"]), text(&object["metadata"]["name"]));
        self.lab.request(Method::PUT, &path, object)
    }

    /// Deletes an object and waits until it is gone.
    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        self.lab
            .request(Method::DELETE, &self.path(kind, name), &Value::Null)
            .unwrap();
        eventually(|| {
            ensure(
                self.try_get(kind, name)
                    .is_err_and(|why| why.contains("NotFound")),
                format!("{kind} {name} is still there"),
            )
        });
    }

    /// The objects of a kind that belong to a Cluster.
    pub fn of(&self, cluster: &str, kind: &str) -> Vec<Value> {
        let path = format!(
            "{}?labelSelector=cluster.x-k8s.io/cluster-name={cluster}",
            self.lab.collection(kind, &self.namespace)
        );
        items(&eventually(|| self.lab.request(Method::GET, &path, &Value::Null))["items"]).to_vec()
    }

    /// The running control plane's kubeadm settings.
    pub fn control_plane(&self, cluster: &str) -> Value {
        self.of(cluster, "KubeadmControlPlane")[0]["spec"]["kubeadmConfigSpec"].clone()
    }

    /// The kubeadm settings of the first MachineDeployment.
    pub fn workers(&self, cluster: &str) -> Value {
        let reference = &self.of(cluster, "MachineDeployment")[0]["spec"]["template"]["spec"]["bootstrap"]
            ["configRef"];
        self.get("KubeadmConfigTemplate", text(&reference["name"]))["spec"]["template"]["spec"]
            .take()
    }

    /// All that, if it changes, replaces control-plane machines, and the same for workers.
    pub fn fingerprint(&self, cluster: &str) -> [Value; 2] {
        let spec = self.of(cluster, "KubeadmControlPlane")[0]["spec"].clone();
        let machines = spec["machineTemplate"]
            .get("spec")
            .unwrap_or(&spec["machineTemplate"]);
        let workers = self
            .of(cluster, "MachineDeployment")
            .into_iter()
            .map(|group| {
                let spec = &group["spec"]["template"]["spec"];
                json!([
                    spec["bootstrap"]["configRef"]["name"],
                    spec["infrastructureRef"]["name"],
                    spec["version"]
                ])
            });
        [
            json!([
                spec["kubeadmConfigSpec"],
                machines["infrastructureRef"]["name"],
                spec["version"]
            ]),
            workers.collect(),
        ]
    }

    /// The condition `TopologyReconciled`, once it is about the Cluster as it now is and `wanted` holds.
    #[track_caller]
    pub fn wait_topology(&self, cluster: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| {
            let condition = current(&self.try_get("Cluster", cluster)?, "TopologyReconciled")?;
            ensure(wanted(&condition), &condition).map(|()| condition)
        })
    }

    #[track_caller]
    pub fn wait_reconciled(&self, cluster: &str) {
        self.wait_topology(cluster, |condition| condition["status"] == "True");
    }

    /// The message of that condition, once it has this part.
    #[track_caller]
    pub fn wait_message(&self, cluster: &str, part: &str) -> String {
        text(
            &self.wait_topology(cluster, |condition| {
                condition["message"]
                    .as_str()
                    .is_some_and(|all| all.contains(part))
            })["message"],
        )
        .into()
    }

    /// A harmless edit, whose reconcile shows what Cluster API makes of everything before it.
    #[track_caller]
    pub fn touch(&self, cluster: &str) {
        let labels = json!({"test/touched": NEXT.fetch_add(1, Ordering::Relaxed).to_string()});
        self.patch(
            "Cluster",
            cluster,
            json!({"spec": {"topology": {"controlPlane": {"metadata": {"labels": labels}}}}}),
        );
    }

    /// Shows that the Cluster still reconciles, and that nothing of it was replaced.
    #[track_caller]
    pub fn assert_untouched(&self, cluster: &str, before: &[Value; 2]) {
        self.touch(cluster);
        self.wait_reconciled(cluster);
        assert_eq!(self.fingerprint(cluster), *before);
    }

    /// Sets the replicas of the first MachineDeployment, and waits until it has them.
    #[track_caller]
    pub fn scale(&self, cluster: &str, replicas: u64) {
        let patch =
            json!([{"op": "add", "path": "/spec/topology/workers/machineDeployments/0/replicas", "value": replicas}])
                .to_string();
        self.lab
            .kubectl(
                &[
                    "patch",
                    "cluster",
                    cluster,
                    "--namespace",
                    &self.namespace,
                    "--type=json",
                    "-p",
                    &patch,
                ],
                "",
            )
            .ok();
        eventually(|| {
            ensure(
                self.of(cluster, "MachineDeployment")[0]["spec"]["replicas"] == replicas,
                "it has not scaled",
            )
        });
    }
}

/// Pauses the story's Clusters, on which the controllers would otherwise spend the time of later stories.
impl Drop for Story {
    fn drop(&mut self) {
        let clusters = self.lab.request(
            Method::GET,
            &self.lab.collection("Cluster", &self.namespace),
            &Value::Null,
        );
        for cluster in items(&clusters.unwrap_or_default()["items"])
            .iter()
            .filter(|_| self.namespace.starts_with("story-"))
        {
            self.try_patch(
                "Cluster",
                text(&cluster["metadata"]["name"]),
                json!({"spec": {"paused": true}}),
            )
            .ok();
        }
    }
}

/// A condition that was set for the object's present generation.
pub fn current(object: &Value, kind: &str) -> Result<Value, String> {
    let conditions = object["status"].get("v1beta2").unwrap_or(&object["status"]);
    let condition = items(&conditions["conditions"])
        .iter()
        .find(|condition| condition["type"] == kind);
    let current = condition
        .filter(|condition| condition["observedGeneration"] == object["metadata"]["generation"]);
    current
        .cloned()
        .ok_or_else(|| format!("{kind} is not current: {condition:?}"))
}
