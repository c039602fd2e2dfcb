//! A class and a Cluster, which each test changes with a few lines of YAML.

mod class;
mod cluster;
pub mod inline;
mod keys;
mod neighbours;
mod patch;

use serde_json::{Value, json};

use super::yaml;
use keys::Keys;

const BASE: &str = "
api: v1beta2
name: blue
className: small
version: v1.34.3
replicas: 1
settings: {}
controlPlane: {preKubeadmCommands: [date]}
worker: {preKubeadmCommands: [date]}
infrastructure: {region: lab}
machine: {size: small}
";

/// A class named `small` and a Cluster named `blue`. [`Keys`] lists what describes them.
#[derive(Clone)]
pub struct Setup(pub Value);

#[track_caller]
pub fn setup(changes: &str) -> Setup {
    Setup(yaml(BASE)).with(changes)
}

impl Setup {
    /// The same with a merge patch applied. The outer braces are left out.
    #[track_caller]
    pub fn with(&self, changes: &str) -> Self {
        let changes = yaml(&format!("{{{}}}", changes.replace('\n', "\n ")));
        // Before the merge, which would drop a misspelt key that is set to null.
        Keys::read(&changes);
        let mut merged = self.0.clone();
        json_patch::merge(&mut merged, &changes);
        Self(merged)
    }

    /// The templates, then the class.
    #[track_caller]
    pub fn class(&self) -> Vec<Value> {
        class::objects(&Keys::read(&self.0))
    }

    #[track_caller]
    pub fn cluster(&self) -> Value {
        cluster::object(&Keys::read(&self.0))
    }

    /// Its add-ons and other objects.
    #[track_caller]
    pub fn neighbours(&self) -> Vec<Value> {
        neighbours::objects(&Keys::read(&self.0))
    }

    #[track_caller]
    pub fn all(&self) -> Vec<Value> {
        let mut objects = self.class();
        objects.extend(self.neighbours());
        objects.push(self.cluster());
        objects
    }
}

/// A Cluster that on v1.10 gets exactly these kubeadm values, since its template has them all.
pub fn network_in_template(name: &str, case: &Value) -> Vec<Value> {
    let mut setup = setup(&format!(
        "api: v1beta1, name: {name}, className: {name}, settings: {{pods: none, services: none}}"
    ));
    setup.0["controlPlane"] = without_nulls(json!({
        "preKubeadmCommands": [name],
        "clusterConfiguration": {
            "networking": {
                "podSubnet": case["podSubnet"],
                "serviceSubnet": case["serviceSubnet"],
                "dnsDomain": case["dnsDomain"],
            },
            "controlPlaneEndpoint": case["controlPlaneEndpoint"],
            "apiServer": {"certSANs": case["certSANs"]},
            "controllerManager": {"extraArgs": case["controllerManagerArgs"]},
        },
    }));
    setup.all()
}

/// The object without its null fields, at any depth outside lists.
fn without_nulls(object: Value) -> Value {
    let mut result = json!({});
    json_patch::merge(&mut result, &object);
    result
}

/// One of Cluster API's own objects, with the test's merge patch applied.
fn capi_object(keys: &Keys, kind: &str, name: &Value, spec: Value, edit: &Value) -> Value {
    let mut object = json!({
        "apiVersion": format!("cluster.x-k8s.io/{}", keys.api()),
        "kind": kind,
        "metadata": {"name": name},
        "spec": spec,
    });
    if !edit.is_null() {
        json_patch::merge(&mut object, edit);
    }
    object
}
