//! What a class and a topology give each group of machines beside its templates, and what a change of that does.

use itertools::EitherOrBoth;
use serde_json::{Value, json};

use super::{Change, State, pairs};
use crate::capi::{
    AUTOSCALER_ANNOTATIONS, DEFER_UPGRADE_ANNOTATION, HOLD_UPGRADE_ANNOTATION, Item, MachineGroup,
    Metadata, Version, WorkerClass,
};
use crate::distro::Effect;
use crate::json::{Difference, differences, is_within, put};
use crate::twin::admission::defines_health_check;

/// The fields that Cluster API changes on running machines, or uses only for later ones, in any API version.
const IN_PLACE: [&str; 15] = [
    "deletion",
    "healthCheck",
    "machineHealthCheck",
    "metadata",
    "minReadySeconds",
    "nodeDeletionTimeout",
    "nodeDrainTimeout",
    "nodeVolumeDetachTimeout",
    "readinessGates",
    "replicas",
    "rollout.strategy",
    "strategy",
    "taints",
    "naming",
    "namingStrategy",
];

/// The fields of a Cluster's or a class's `spec` that are known to reach no group.
const NOT_FOR_MACHINES: [&str; 3] = [
    "availabilityGates",
    "infrastructureNamingStrategy",
    "rolloutAfter",
];

/// With this annotation a health check replaces a machine, however healthy it is.
const REMEDIATE: &str = "cluster.x-k8s.io/remediate-machine";
/// The start of each annotation that holds back the upgrade of a whole Cluster.
const BEFORE_UPGRADE: &str = "before-upgrade.hook.cluster.cluster.x-k8s.io";
const HELD_BY: &str = "upgradeHeldBy";

/// The changes to the groups themselves, those that come or go included.
pub fn changes(old: State<'_>, new: State<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for pair in pairs(old.plan, new.plan) {
        let item = pair.into_left();
        if !item.role.configures_machines() {
            continue;
        }
        let size = |old: Option<u64>, new: Option<u64>| Difference {
            field: "replicas".into(),
            old: json!(old),
            new: json!(new),
        };
        let replicas = Some(item.scale.replicas);
        match pair {
            EitherOrBoth::Left(_) => {
                changes.push(Change::of(item, size(replicas, None), Effect::Deletes))
            }
            EitherOrBoth::Right(_) => {
                changes.push(Change::of(item, size(None, replicas), Effect::InPlace))
            }
            EitherOrBoth::Both(before, after) => {
                for difference in Layers::of(old, before).differences(&Layers::of(new, after)) {
                    let effect = if is_fixed(new, item, &difference) {
                        Effect::Refused
                    } else {
                        effect(&difference)
                    };
                    changes.push(Change::of(item, difference, effect));
                }
            }
        }
    }
    changes
}

/// The webhook of a KubeadmControlPlane lets its readiness gates change only from v1.11.
fn is_fixed(state: State<'_>, item: &Item, difference: &Difference) -> bool {
    difference.field == "readinessGates"
        && item.kind() == "KubeadmControlPlaneTemplate"
        && !state.plan.facts.topology.capi.is_from(11)
}

/// What a change does to a field that a group of machines has.
pub(super) fn effect(difference: &Difference) -> Effect {
    let Difference { field, new, .. } = difference;
    let is_in_place = IN_PLACE.iter().any(|parent| is_within(field, parent));
    let replaces = match field.as_str() {
        // Files do not show whether the time has come, or whether an upgrade has been waiting.
        "rollout" | "rollout.after" => !new.is_null(),
        HELD_BY => new.is_null(),
        _ => asks_for_remediation(difference) || !is_in_place,
    };
    if replaces {
        Effect::Replaces
    } else {
        Effect::InPlace
    }
}

/// Whether the difference gives machines the annotation that has them replaced.
pub fn asks_for_remediation(difference: &Difference) -> bool {
    difference.old.is_null()
        && difference
            .field
            .ends_with(&format!("annotations.{REMEDIATE}"))
}

/// All that a group gets from the class and the Cluster. Comparing it is much quicker than making its fields.
#[derive(PartialEq)]
struct Layers<'a> {
    is_worker: bool,
    /// Nothing if Cluster API keeps the size that the group has.
    replicas: Option<u64>,
    /// The class's, and then the Cluster's.
    passed_on: [&'a Value; 2],
    metadata: [&'a Metadata; 2],
    version: Option<&'a Version>,
    /// The group's own version, if it is not `version`. Cluster API v1.15.1 does not apply it, and a later release is to,
    /// so a change of either counts as a rollout.
    own_version: Option<&'a Version>,
    held_by: Option<&'a str>,
    /// The fields that classnet does not know, by their owner.
    others: [(&'static str, &'a Value); 3],
}

impl<'a> Layers<'a> {
    fn of(state: State<'a>, item: &'a Item) -> Self {
        let class = &state.ready.class.object.spec;
        let cluster = &state.cluster.spec;
        let (own, inherited) = (&cluster.topology.control_plane, &class.control_plane);
        let mut layers = Self {
            is_worker: false,
            replicas: Some(item.scale.replicas),
            passed_on: [&inherited.passed_on, &own.passed_on],
            metadata: [&inherited.metadata, &own.metadata],
            version: item.version.as_ref(),
            own_version: item
                .own_version
                .as_ref()
                .filter(|_| item.own_version != item.version),
            held_by: upgrade_holder(state, item),
            others: [
                ("class", &class.others),
                ("cluster", &cluster.others),
                ("topology", &cluster.topology.others),
            ],
        };
        if let Some((own, inherited)) = worker(state, item) {
            layers.is_worker = true;
            layers.passed_on = [&inherited.passed_on, &own.passed_on];
            layers.metadata = [&inherited.templates().metadata, &own.metadata];
            let is_annotated = |key: &&str| own.annotation(Some(inherited), key).is_some();
            if own.replicas.is_none() && AUTOSCALER_ANNOTATIONS.iter().all(is_annotated) {
                layers.replicas = None;
            }
        }
        layers
    }

    fn differences(&self, new: &Self) -> Vec<Difference> {
        if self == new {
            return Vec::new();
        }
        differences("", &self.fields(), &new.fields())
    }

    fn fields(&self) -> Value {
        let mut fields = json!({"replicas": self.replicas});
        for layer in self.passed_on {
            overlay(&mut fields, layer);
        }
        add_metadata(&mut fields, &self.metadata);
        if self.replicas.is_none() {
            fields["replicas"] = "left to the autoscaler".into();
        }
        if !self.is_worker {
            // The control plane's template has them already.
            fields["metadata"]["annotations"].take();
        }
        fields["version"] = json!(self.version.map(ToString::to_string));
        fields["ownVersion"] = json!(self.own_version.map(ToString::to_string));
        fields[HELD_BY] = json!(self.held_by);
        for (owner, others) in self.others {
            for (key, value) in others.as_object().into_iter().flatten() {
                if !NOT_FOR_MACHINES.contains(&key.as_str()) {
                    put(&mut fields, &[owner, key], value.clone());
                }
            }
        }
        fields
    }
}

fn worker<'a>(state: State<'a>, item: &Item) -> Option<(&'a MachineGroup, &'a WorkerClass)> {
    let group = item.group.as_ref()?;
    let mut workers = state.cluster.workers();
    let (kind, own) = workers.find(|(kind, own)| *kind == group.kind && own.name == group.name)?;
    Some((own, state.ready.class.object.worker(kind, &own.class)?))
}

/// A Cluster's field replaces its class's whole, except for the timeouts and a health check's switch.
fn overlay(fields: &mut Value, layer: &Value) {
    for (key, value) in layer.as_object().into_iter().flatten() {
        let is_merged = match key.as_str() {
            "deletion" => true,
            "healthCheck" | "machineHealthCheck" => !defines_health_check(layer),
            _ => false,
        };
        if is_merged {
            json_patch::merge(&mut fields[key], value);
        } else {
            fields[key] = value.clone();
        }
    }
}

fn add_metadata(fields: &mut Value, layers: &[&Metadata]) {
    fields["metadata"] = json!({"labels": {}, "annotations": {}});
    for layer in layers {
        for (part, entries) in [
            ("labels", &layer.labels),
            ("annotations", &layer.annotations),
        ] {
            for (key, value) in entries {
                fields["metadata"][part][key] = value.as_str().into();
            }
        }
    }
}

/// An annotation that keeps the item's group on its old version.
fn upgrade_holder<'a>(state: State<'a>, item: &Item) -> Option<&'a str> {
    let mut annotations = state.cluster.metadata.annotations.keys();
    if let Some(key) = annotations.find(|key| key.starts_with(BEFORE_UPGRADE)) {
        return Some(key);
    }
    let group = item.group.as_ref()?;
    for (_, machines) in state
        .cluster
        .workers()
        .filter(|(kind, _)| *kind == group.kind)
    {
        let annotations = &machines.metadata.annotations;
        if annotations.contains_key(HOLD_UPGRADE_ANNOTATION) {
            return Some(HOLD_UPGRADE_ANNOTATION);
        }
        if machines.name == group.name {
            return annotations
                .contains_key(DEFER_UPGRADE_ANNOTATION)
                .then_some(DEFER_UPGRADE_ANNOTATION);
        }
    }
    None
}
