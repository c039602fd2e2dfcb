//! What an edit of its own objects does to the machines of a Cluster without a class.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde_json::{Value, json};

use super::{Change, machines, template_changes};
use crate::capi::{Group, GroupKind, Reference, Role};
use crate::distro::Effect;
use crate::files::ClasslessCluster;
use crate::json::{Difference, differences, is_within};
use crate::plan::{Objects, Plan};
use crate::rules::Field;

/// A Cluster on one side, with its plan.
type Side<'a> = (ClasslessCluster<'a>, &'a Plan);

/// The fields of a MachineDeployment's or a MachinePool's `spec` that no machine has, beside those that a topology has too.
const NOT_FOR_MACHINES: [&str; 5] = [
    "machineNaming",
    "machineNamingStrategy",
    "paused",
    "progressDeadlineSeconds",
    "revisionHistoryLimit",
];

/// Every change, with the field of the new side that makes it.
pub fn changes((before, old): Side<'_>, (after, new): Side<'_>) -> Vec<(Change, Field)> {
    let mut changes = own_changes(before, after);
    for mut change in template_changes(old, new) {
        let Some(item) = change.role.and_then(|role| new.facts.topology.item(role)) else {
            continue;
        };
        if change.group.is_some() {
            continue;
        }
        let path = &change.difference.field;
        if path.contains(".infrastructureRef") && !path.ends_with(".apiVersion") {
            change.effect = Effect::Replaces;
        } else if path == "spec.replicas" {
            change.effect = Effect::InPlace;
            change.difference.field = "replicas".into();
        }
        let path = &change.difference.field;
        let path = match path.starts_with("spec.") {
            true => format!("spec.template.{path}"),
            false => format!("spec.template.spec.kubeadmConfigSpec.{path}"),
        };
        changes.push((change, Field::template(item, path)));
    }
    let [old_objects, new_objects] = [before.objects(), after.objects()];
    let pairs = groups(&old_objects)
        .into_iter()
        .merge_join_by(groups(&new_objects), |a, b| a.0.cmp(&b.0));
    for pair in pairs {
        let (group, _) = pair.clone().into_left();
        let found = match pair.map_any(|it| it.1, |it| it.1) {
            EitherOrBoth::Left(old) => vec![(size(old, &Value::Null), Effect::Deletes)],
            EitherOrBoth::Right(new) => vec![(size(&Value::Null, new), Effect::InPlace)],
            EitherOrBoth::Both(old, new) => group_changes((old, &old_objects), (new, &new_objects)),
        };
        changes.extend(
            found
                .into_iter()
                .map(|(difference, effect)| of_group(&group, difference, effect)),
        );
    }
    changes
}

/// Whether a change is a new worker group.
pub fn adds_group(change: &Change) -> bool {
    change.group.is_some() && change.difference.field == "size" && change.difference.old.is_null()
}

/// Another control plane or infrastructure cluster is not what the machines were made for.
fn own_changes(before: ClasslessCluster<'_>, after: ClasslessCluster<'_>) -> Vec<(Change, Field)> {
    let [old, new] = [before, after].map(|side| side.entry.value());
    let mut changes = Vec::new();
    for difference in differences("spec", &old["spec"], &new["spec"]) {
        let path = difference.field.clone();
        let is_other_object =
            path.ends_with("Ref") || path.ends_with("Ref.name") || path.ends_with("Ref.kind");
        let change = Change {
            role: is_other_object.then_some(Role::ControlPlane),
            group: None,
            difference,
            effect: if is_other_object {
                Effect::Replaces
            } else {
                Effect::InPlace
            },
        };
        changes.push((change, Field::cluster(path)));
    }
    changes
}

fn groups<'a>(objects: &Objects<'a>) -> BTreeMap<Group, &'a Value> {
    objects
        .groups
        .iter()
        .map(|it| (Group::of(it), *it))
        .collect()
}

/// For a group that only one side has.
fn size(old: &Value, new: &Value) -> Difference {
    let size = |group: &Value| {
        json!(
            group
                .get("spec")
                .map(|spec| spec["replicas"].as_u64().unwrap_or(1))
        )
    };
    Difference {
        field: "size".into(),
        old: size(old),
        new: size(new),
    }
}

fn of_group(group: &Group, difference: Difference, effect: Effect) -> (Change, Field) {
    let mut field = Field::part(&group.kind.to_string(), &group.name, &difference.field);
    if effect == Effect::Deletes {
        field = Field::cluster("metadata.name");
    }
    let change = Change {
        role: Some(Role::Bootstrap),
        group: Some(group.name.clone()),
        difference,
        effect,
    };
    (change, field)
}

fn group_changes(
    (old, old_objects): (&Value, &Objects<'_>),
    (new, new_objects): (&Value, &Objects<'_>),
) -> Vec<(Difference, Effect)> {
    let mut changes = Vec::new();
    for mut difference in differences("spec", &old["spec"], &new["spec"]) {
        let effect = group_effect(&difference);
        if difference.field == "spec.replicas" {
            difference.field = "replicas".into();
        }
        changes.push((difference, effect));
    }
    // A deployment's machines keep the template that they were made from, and a pool's provider follows its objects.
    let effect = match Group::of(new).kind {
        GroupKind::MachineDeployment => Effect::InPlace,
        GroupKind::MachinePool => Effect::Replaces,
    };
    for (name, pointer) in [
        ("bootstrap", "/bootstrap/configRef"),
        ("infrastructure", "/infrastructureRef"),
    ] {
        let spec = |group: &Value, objects: &Objects<'_>| {
            let reference = group["spec"]["template"]["spec"].pointer(pointer)?;
            let reference: Reference = serde_json::from_value(reference.clone()).ok()?;
            Some((objects.find)(&reference)?["spec"].clone())
        };
        if let (Some(before), Some(after)) = (spec(old, old_objects), spec(new, new_objects)) {
            changes.extend(
                differences(name, &before, &after)
                    .into_iter()
                    .map(|it| (it, effect)),
            );
        }
    }
    changes
}

fn group_effect(difference: &Difference) -> Effect {
    let path = &difference.field;
    let roots = ["spec.template.spec.", "spec.template.", "spec."];
    let own = roots
        .iter()
        .find_map(|root| path.strip_prefix(root))
        .unwrap_or(path);
    if NOT_FOR_MACHINES.iter().any(|field| is_within(own, field)) {
        return Effect::InPlace;
    }
    machines::effect(&Difference {
        field: own.into(),
        ..difference.clone()
    })
}
