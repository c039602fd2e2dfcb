//! The request of the two hooks of every reconcile, built as Cluster API builds it.

use serde_json::{Value, json};

use super::{Behind, Site};
use crate::api::Place;
use crate::support::{items, text};

/// One template's place in a topology.
struct Slot<'a> {
    /// Of the class.
    template: &'a Value,
    holder: &'a str,
    field_path: &'a str,
    variables: Vec<Value>,
}

impl Site {
    pub(super) fn shared_settings(&self) -> Value {
        let config = self.api.get(&Place::new("ExtensionConfig", "", "classnet"));
        config.map_or_else(|| json!({}), |config| config["spec"]["settings"].clone())
    }

    pub(super) fn class_of(&self, cluster: &Value) -> Value {
        let reference = &cluster["spec"]["topology"]["classRef"];
        let own_namespace = text(&cluster["metadata"]["namespace"]);
        let namespace = reference["namespace"].as_str().unwrap_or(own_namespace);
        let place = Place::new("ClusterClass", namespace, text(&reference["name"]));
        self.api.get(&place).expect("the class is missing")
    }

    /// Those of the class's entry over the ExtensionConfig's. Nothing if the class does not name classnet.
    pub(super) fn settings_of(&self, class: &Value) -> Option<Value> {
        let patches = items(&class["spec"]["patches"]);
        let entry = patches.iter().find(|patch| patch["name"] == "classnet")?;
        let mut settings = self.shared_settings();
        if let Some(own) = entry["external"].get("settings") {
            json_patch::merge(&mut settings, own);
        }
        Some(settings)
    }

    /// It has no inline patches applied, and of the provider's templates only the cluster's.
    pub(super) fn topology_request(&self, cluster: &Value, behind: Behind) -> Value {
        let class = self.class_of(cluster);
        let namespace = text(&class["metadata"]["namespace"]);
        let mut request_items = Vec::new();
        for (index, slot) in slots(&class, cluster, behind).into_iter().enumerate() {
            let reference = &slot.template["templateRef"];
            let kind = text(&reference["kind"]);
            let place = Place::new(kind, namespace, text(&reference["name"]));
            request_items.push(json!({
                "uid": format!("item-{index}"),
                "holderReference": {
                    "apiVersion": "cluster.x-k8s.io/v1beta2",
                    "kind": slot.holder,
                    "namespace": cluster["metadata"]["namespace"],
                    "name": cluster["metadata"]["name"],
                    "fieldPath": slot.field_path,
                },
                "object": self.api.get(&place).expect("a template is missing"),
                "variables": slot.variables,
            }));
        }
        let variables = &cluster["spec"]["topology"]["variables"];
        json!({
            "apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1",
            "kind": "GeneratePatchesRequest",
            "settings": self.settings_of(&class),
            "variables": with_builtin(variables, json!({"cluster": builtin(&class, cluster)})),
            "items": request_items,
        })
    }
}

fn slots<'a>(class: &'a Value, cluster: &Value, behind: Behind) -> Vec<Slot<'a>> {
    let topology = &cluster["spec"]["topology"];
    let version = |is_behind| {
        let mut version = semver::Version::parse(&text(&topology["version"])[1..]).unwrap();
        if is_behind {
            version.minor -= 1;
        }
        format!("v{version}")
    };
    let control_plane = json!({"version": version(behind == Behind::Everyone)});
    let mut slots = vec![
        Slot {
            template: &class["spec"]["infrastructure"],
            holder: "Cluster",
            field_path: "spec.infrastructureRef",
            variables: Vec::new(),
        },
        Slot {
            template: &class["spec"]["controlPlane"],
            holder: "Cluster",
            field_path: "spec.controlPlaneRef",
            variables: with_builtin(
                &topology["controlPlane"]["variables"]["overrides"],
                json!({"controlPlane": control_plane}),
            ),
        },
    ];
    for group in items(&topology["workers"]["machineDeployments"]) {
        let mut classes = items(&class["spec"]["workers"]["machineDeployments"]).iter();
        let worker = classes.find(|it| it["class"] == group["class"]).unwrap();
        let builtin = json!({"machineDeployment": {
            "version": version(behind != Behind::Nobody),
            "class": group["class"],
            "topologyName": group["name"],
            "replicas": group["replicas"],
        }});
        slots.push(Slot {
            template: &worker["bootstrap"],
            holder: "MachineDeployment",
            field_path: "spec.template.spec.bootstrap.configRef",
            variables: with_builtin(&group["variables"]["overrides"], builtin),
        });
    }
    slots
}

fn with_builtin(variables: &Value, builtin: Value) -> Vec<Value> {
    let mut variables = items(variables).to_vec();
    variables.push(json!({"name": "builtin", "value": builtin}));
    variables
}

/// `builtin.cluster`.
fn builtin(class: &Value, cluster: &Value) -> Value {
    let metadata = &cluster["metadata"];
    let network = &cluster["spec"]["clusterNetwork"];
    let with_nulls = json!({
        "name": metadata["name"],
        "namespace": metadata["namespace"],
        "uid": metadata["uid"],
        "metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]},
        "topology": {
            "version": cluster["spec"]["topology"]["version"],
            "classRef": {"name": class["metadata"]["name"], "namespace": class["metadata"]["namespace"]},
        },
        "network": {
            "pods": network["pods"]["cidrBlocks"],
            "services": network["services"]["cidrBlocks"],
            "serviceDomain": network["serviceDomain"],
        },
    });
    let mut builtin = json!({});
    json_patch::merge(&mut builtin, &with_nulls);
    builtin
}
