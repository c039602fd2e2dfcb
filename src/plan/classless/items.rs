//! The objects of a Cluster without a class, in the shape of the templates that the rules read.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Objects;
use crate::capi::{
    Capi, Cluster, Group, Item, MachineGroup, Metadata, Reference, Role, Scale, TemplateRef,
    Version,
};
use crate::distro::kubeadm;
use crate::neighbours;
use crate::rules::{self, Finding};
use crate::twin;

/// Its infrastructure cluster, its control plane, and the bootstrap settings of each worker group.
///
/// `findings` gets what only the objects as they are written show.
pub fn items(
    cluster: &Cluster,
    objects: &Objects<'_>,
    capi: Capi,
    findings: &mut Vec<Finding>,
) -> Vec<Item> {
    let mut items = Vec::new();
    if let Some(reference) = &cluster.spec.infrastructure_ref {
        items.push(item(Role::Infrastructure, reference, objects));
    }
    if let Some(reference) = &cluster.spec.control_plane_ref {
        let mut item = item(Role::ControlPlane, reference, objects);
        let object = &item.object["spec"]["template"];
        item.version = version(&object["spec"]);
        item.scale = scale(object);
        if !capi.reads_template_networking() {
            findings.extend(rules::dropped_networking(&item));
        }
        items.push(item);
    }
    for group in &objects.groups {
        let machine = &group["spec"]["template"]["spec"];
        let reference = Reference::to_bootstrap(group);
        let mut item = item(Role::Bootstrap, &reference.unwrap_or_default(), objects);
        item.group = Some(Group::of(group));
        item.version = version(machine);
        item.scale = scale(group);
        items.push(item);
    }
    for (role, reference) in machine_templates(&items, objects) {
        items.push(item(role, &reference, objects));
    }
    for item in &mut items {
        let api_version = item.api_version().to_owned();
        let keeps_v1beta1 = capi.reads_template_networking();
        let object = Arc::make_mut(&mut item.object);
        *object = kubeadm::as_served(object.take(), &api_version, keeps_v1beta1);
    }
    items
}

/// Those that may show the node network, and any other that is at hand, since it may name addresses.
fn machine_templates(items: &[Item], objects: &Objects<'_>) -> Vec<(Role, Reference)> {
    let control_plane = items.iter().find(|item| item.role == Role::ControlPlane);
    let control_plane =
        control_plane.map(|it| (Role::ControlPlaneMachine, &it.object["spec"]["template"]));
    let groups = objects.groups.iter().map(|group| (Role::Machine, *group));
    let owners = control_plane.into_iter().chain(groups);
    let references =
        owners.filter_map(|(role, owner)| Some((role, Reference::to_machine_template(owner)?)));
    references
        .filter(|(_, it)| {
            neighbours::reads_machine_template(&it.kind) || (objects.find)(it).is_some()
        })
        .collect()
}

fn item(role: Role, reference: &Reference, objects: &Objects<'_>) -> Item {
    let is_plain = !reference.kind.ends_with("Template");
    let kind = format!("{}Template", reference.kind.trim_end_matches("Template"));
    let object = match (objects.find)(reference) {
        Some(template) if !is_plain => template.clone(),
        Some(object) => json!({
            "apiVersion": object["apiVersion"],
            "kind": kind,
            "metadata": {"name": reference.name},
            "spec": {"template": {"metadata": own_metadata(object), "spec": object["spec"]}},
        }),
        // A group may bring its bootstrap data in a Secret, and then lacks nothing.
        None if reference.kind.is_empty() => json!({}),
        None => TemplateRef {
            api_version: format!("{}/v1beta2", reference.group()),
            kind,
            name: reference.name.clone(),
        }
        .stand_in(),
    };
    Item {
        is_plain,
        ..Item::new(role, object)
    }
}

fn own_metadata(object: &Value) -> Value {
    let metadata = &object["metadata"];
    json!({"labels": metadata["labels"], "annotations": metadata["annotations"]})
}

fn version(spec: &Value) -> Option<Version> {
    spec["version"].as_str()?.parse().ok()
}

fn scale(object: &Value) -> Scale {
    let spec = &object["spec"];
    let annotations = Deserialize::deserialize(&object["metadata"]["annotations"]);
    let machines = MachineGroup {
        replicas: spec["replicas"].as_u64(),
        metadata: Metadata {
            annotations: annotations.unwrap_or_default(),
            ..Metadata::default()
        },
        passed_on: json!({"rollout": spec["rollout"], "strategy": spec["strategy"]}),
        ..MachineGroup::default()
    };
    twin::scale(&machines, None)
}
