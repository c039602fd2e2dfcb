//! Edits of a running Cluster and its class, from `tests/edits.yaml`, with what Cluster API does about each.

use serde::Deserialize;
use serde_json::{Value, json};

use super::fixtures::Setup;
use super::{project, read, text};

/// `old` and `new` give, for each place that `part` knows, a merge patch. `new` applies over `old`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The one version of Cluster API that it is for. Most hold on v1.14 and later.
    #[serde(default = "newest")]
    pub capi: String,
    /// For the fixture of both sides.
    #[serde(default)]
    setup: String,
    #[serde(default)]
    old: Value,
    pub new: Value,
    /// `nothing`, the rule that refuses it, or the groups that are replaced or deleted.
    pub does: String,
    /// Why the lab cannot show that.
    pub unjudged: Option<String>,
}

fn newest() -> String {
    "1.14".into()
}

pub fn edits() -> Vec<Edit> {
    serde_saphyr::from_str(&read(project("tests/edits.yaml"))).unwrap()
}

impl Edit {
    /// The version of Cluster API's own objects.
    pub fn api(&self) -> &'static str {
        if self.capi == "1.10" {
            "v1beta1"
        } else {
            "v1beta2"
        }
    }

    /// The objects before and after, each with the Cluster last.
    pub fn sides(&self, base: &Setup) -> [Vec<Value>; 2] {
        let mut old = base.with(&self.setup).all();
        apply(&mut old, &self.old);
        let mut new = old.clone();
        apply(&mut new, &self.new);
        [old, new]
    }
}

fn apply(objects: &mut [Value], patches: &Value) {
    for (place, patch) in patches.as_object().into_iter().flatten() {
        json_patch::merge(part(objects, place), patch);
    }
}

fn part<'a>(objects: &'a mut [Value], place: &str) -> &'a mut Value {
    let (kind, pointer) = match place {
        "cluster" => ("Cluster", ""),
        "topology" => ("Cluster", "/spec/topology"),
        "cp" => ("Cluster", "/spec/topology/controlPlane"),
        "md" => ("Cluster", "/spec/topology/workers/machineDeployments/0"),
        "mp" => ("Cluster", "/spec/topology/workers/machinePools/0"),
        "class" => ("ClusterClass", "/spec"),
        "class.variable" => ("ClusterClass", "/spec/variables/0/schema/openAPIV3Schema"),
        "class.operation" => (
            "ClusterClass",
            "/spec/patches/0/definitions/0/jsonPatches/0",
        ),
        "class.entry" => ("ClusterClass", "/spec/patches/0"),
        "class.cp" => ("ClusterClass", "/spec/controlPlane"),
        "class.md" => ("ClusterClass", "/spec/workers/machineDeployments/0"),
        "class.mp" => ("ClusterClass", "/spec/workers/machinePools/0"),
        kind => (kind, "/spec"),
    };
    let object = objects
        .iter_mut()
        .find(|object| text(&object["kind"]) == kind);
    let object = object.unwrap_or_else(|| panic!("there is no {place}"));
    let topology = &mut object["spec"];
    if place == "cp" && topology["topology"]["controlPlane"].is_null() {
        topology["topology"]["controlPlane"] = json!({});
    }
    if place == "mp" && topology["topology"]["workers"]["machinePools"].is_null() {
        topology["topology"]["workers"]["machinePools"] =
            json!([{"class": "worker", "name": "mp-0"}]);
    }
    object.pointer_mut(pointer).unwrap()
}
