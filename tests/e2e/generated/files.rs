//! The files that an edit starts from: a class, its templates and a Cluster.

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{text, yaml};

/// Stands for the namespace that the files are applied to. With `-shared` it is a second one.
pub const NAMESPACE: &str = "fleet-namespace";
/// Stands for a moment between the making of the machines and the edit.
pub const JUST_NOW: &str = "@just-now";

pub const VERSION: &str = "v1.33.4";

/// What runs. Each part costs time, so an edit has only those that it can reach.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    /// Whether the control plane has Machines. If not, the edit must leave its `spec` as it is.
    pub control_plane: bool,
    pub deployment: bool,
    pub pool: bool,
    /// Without classnet in the class, every refusal is Cluster API's own.
    pub classnet: bool,
}

#[derive(Clone, PartialEq)]
pub struct Files {
    pub api: &'static str,
    objects: Vec<Value>,
}

const KUBEADM: &str = "
preKubeadmCommands: [date]
joinConfiguration: {nodeRegistration: {criSocket: 'unix:///run/containerd/containerd.sock'}}
";

impl Files {
    pub fn new(api: &'static str, shape: Shape) -> Self {
        let worker = yaml(KUBEADM);
        let mut control_plane = worker.clone();
        control_plane["initConfiguration"] = worker["joinConfiguration"].clone();
        control_plane["clusterConfiguration"]["apiServer"]["certSANs"] = json!(["localhost"]);
        let control_plane = json!({"kubeadmConfigSpec": control_plane});
        let machine = json!({"size": "small", "disks": [{"size": 20}]});

        let mut files = Self {
            api,
            objects: Vec::new(),
        };
        for (kind, name, spec) in [
            ("LabClusterTemplate", "cluster", &json!({"region": "lab"})),
            ("LabMachineTemplate", "control-plane-machine", &machine),
            ("LabMachineTemplate", "worker-machine", &machine),
            ("LabMachinePoolTemplate", "pool", &machine),
            (
                "KubeadmControlPlaneTemplate",
                "control-plane",
                &control_plane,
            ),
            ("KubeadmConfigTemplate", "worker", &worker),
        ] {
            files.add(kind, name, json!({"template": {"spec": spec}}));
        }
        files.add("ClusterClass", "small", files.class_spec(shape));
        files.add("Cluster", "blue", files.cluster_spec(shape));
        files
    }

    fn add(&mut self, kind: &str, name: &str, spec: Value) {
        let group = match kind {
            "Cluster" | "ClusterClass" => "",
            "KubeadmControlPlaneTemplate" => "controlplane.",
            "KubeadmConfigTemplate" => "bootstrap.",
            _ => "infrastructure.",
        };
        self.objects.push(json!({
            "apiVersion": format!("{group}cluster.x-k8s.io/{}", self.api),
            "kind": kind,
            "metadata": {"name": name, "namespace": NAMESPACE},
            "spec": spec,
        }));
    }

    /// The spelling of this API version.
    pub fn either<T>(&self, v1beta1: T, v1beta2: T) -> T {
        if self.api == "v1beta1" {
            v1beta1
        } else {
            v1beta2
        }
    }

    fn reference(&self, name: &str) -> Value {
        let template = self.named(name).unwrap();
        let reference =
            json!({"apiVersion": template["apiVersion"], "kind": template["kind"], "name": name});
        json!({self.either("ref", "templateRef"): reference})
    }

    fn worker_classes(&self, machine: &str) -> Value {
        let parts = json!({"bootstrap": self.reference("worker"), "infrastructure": self.reference(machine)});
        let mut classes = Vec::new();
        for name in ["worker", "other"] {
            let mut class = self.either(json!({"template": parts}), parts.clone());
            class["class"] = name.into();
            classes.push(class);
        }
        classes.into()
    }

    /// A patch that appends the variable `greeting` to a list.
    fn greeting(&self, template: &str, resources: Value, list: &str) -> Value {
        let template = self.named(template).unwrap();
        json!({
            "selector": {"apiVersion": template["apiVersion"], "kind": template["kind"], "matchResources": resources},
            "jsonPatches": [{"op": "add", "path": format!("/spec/template/spec/{list}/-"), "valueFrom": {"variable": "greeting"}}],
        })
    }

    fn class_spec(&self, shape: Shape) -> Value {
        let workers = json!({"machineDeploymentClass": {"names": ["worker"]}, "machinePoolClass": {"names": ["worker"]}});
        let control_plane = json!({"controlPlane": true});
        let mut patches = vec![json!({"name": "greeting", "definitions": [
            self.greeting("worker", workers, "preKubeadmCommands"),
            self.greeting("control-plane", control_plane, "kubeadmConfigSpec/preKubeadmCommands"),
        ]})];
        if shape.classnet {
            patches.push(json!({"name": "classnet", "external": {
                "discoverVariablesExtension": "variables-v1.classnet",
                self.either("generateExtension", "generatePatchesExtension"): "patches-v1.classnet",
                self.either("validateExtension", "validateTopologyExtension"): "validate-v1.classnet",
            }}));
        }
        let variables = ["greeting", "spare"].map(
            |name| json!({"name": name, "required": false, "schema": {"openAPIV3Schema": {"type": "string"}}}),
        );
        let mut spec = json!({
            "infrastructure": self.reference("cluster"),
            "controlPlane": self.reference("control-plane"),
            "workers": {
                "machineDeployments": self.worker_classes("worker-machine"),
                "machinePools": self.worker_classes("pool"),
            },
            "variables": variables,
            "patches": patches,
        });
        spec["controlPlane"]["machineInfrastructure"] = self.reference("control-plane-machine");
        spec
    }

    fn cluster_spec(&self, shape: Shape) -> Value {
        let mut topology = self.either(
            json!({"class": "small"}),
            json!({"classRef": {"name": "small"}}),
        );
        topology["version"] = VERSION.into();
        topology["controlPlane"]["replicas"] = 3.into();
        topology["variables"] = json!([{"name": "greeting", "value": "hello"}]);
        if shape.deployment {
            topology["workers"]["machineDeployments"] =
                json!([{"class": "worker", "name": "md-0", "replicas": 1}]);
        }
        if shape.pool {
            topology["workers"]["machinePools"] =
                json!([{"class": "worker", "name": "mp-0", "replicas": 1}]);
        }
        json!({"topology": topology})
    }

    fn named(&self, name: &str) -> Option<&Value> {
        self.objects
            .iter()
            .find(|object| object["metadata"]["name"] == name)
    }

    /// No two objects have the same name, whatever their kinds.
    pub fn object(&mut self, name: &str) -> &mut Value {
        self.objects
            .iter_mut()
            .find(|object| object["metadata"]["name"] == name)
            .unwrap_or_else(|| panic!("there is no {name}"))
    }

    /// Gives a template a new name, in the class too.
    pub fn rename(&mut self, name: &str, new_name: &str) {
        let template = self.object(name);
        template["metadata"]["name"] = new_name.into();
        for class in self.objects.iter_mut().filter(|object| is_class(object)) {
            for reference in references(&mut class["spec"]) {
                if reference["name"] == name {
                    reference["name"] = new_name.into();
                }
            }
        }
    }

    /// Adds a copy of an object, whose name ends in `-copy`.
    pub fn copy(&mut self, name: &str) {
        let mut copy = self.object(name).clone();
        copy["metadata"]["name"] = format!("{name}-copy").into();
        self.objects.push(copy);
    }

    /// The objects as a user would commit them: complete, and with a new name for a changed control-plane template.
    pub fn finish(mut self) -> Vec<Value> {
        self.add_what_is_named();
        for name in ["control-plane", "control-plane-copy"] {
            if let Some(template) = self.named(name) {
                let digest = HEXLOWER.encode(&Sha256::digest(template["spec"].to_string()));
                self.rename(name, &format!("{name}-{}", &digest[..8]));
            }
        }
        let topology = self.object("blue")["spec"]["topology"].clone();
        let namespace = self.either(
            &topology["classNamespace"],
            &topology["classRef"]["namespace"],
        );
        if namespace.is_string() {
            for object in &mut self.objects {
                if object["kind"] != "Cluster" {
                    object["metadata"]["namespace"] = namespace.clone();
                }
            }
        }
        self.objects
    }

    /// An edited reference names a copy, or the same template as another provider's kind.
    fn add_what_is_named(&mut self) {
        let has_other_class = self.object("blue").to_string().contains("small-copy");
        if has_other_class && self.named("small-copy").is_none() {
            self.copy("small");
        }
        let mut class = self.object("small").clone();
        for reference in references(&mut class["spec"]) {
            let (name, kind) = (text(&reference["name"]), text(&reference["kind"]));
            if let Some(original) = name.strip_suffix("-copy")
                && self.named(name).is_none()
            {
                self.copy(original);
            }
            if kind.starts_with("Dev") {
                let mut copy = self.object(name).clone();
                copy["kind"] = kind.into();
                self.objects.push(copy);
            }
        }
    }
}

pub fn is_class(object: &Value) -> bool {
    object["kind"] == "ClusterClass"
}

/// Each reference to a template.
pub fn references(value: &mut Value) -> Vec<&mut Value> {
    if value["kind"].is_string() && value["name"].is_string() {
        return vec![value];
    }
    match value {
        Value::Object(fields) => fields.values_mut().flat_map(references).collect(),
        Value::Array(all) => all.iter_mut().flat_map(references).collect(),
        _ => Vec::new(),
    }
}
