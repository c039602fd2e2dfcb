//! The items of a request: each template of a class in each place where a Cluster uses it.

use std::collections::BTreeSet;
use std::iter;
use std::sync::Arc;

use serde_json::{Value, json};

use super::TroubleKind::InvalidTopology;
use super::variables::Variables;
use super::{Trouble, Twin};
use crate::capi::{
    AUTOSCALER_ANNOTATIONS, Cluster, Group, GroupKind, Item, MachineGroup, Role, Scale,
    TemplateRef, Version, WorkerClass,
};
use crate::json::put;
use crate::text::did_you_mean;

/// What patches need to know of an item beyond the item itself.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub template: &'a TemplateRef,
    /// Nothing for the infrastructure cluster.
    pub machines: Option<&'a MachineGroup>,
    pub worker_class: Option<&'a WorkerClass>,
}

/// Collects the items of one Cluster.
struct Items<'a> {
    twin: &'a Twin,
    cluster: &'a Cluster,
    version: Option<Version>,
    all: Vec<(Item, Place<'a>)>,
}

/// The unpatched items, in the order of a request.
pub fn items<'a>(
    twin: &'a Twin,
    cluster: &'a Cluster,
    troubles: &mut Vec<Trouble>,
) -> Vec<(Item, Place<'a>)> {
    let version = cluster.spec.topology.version.parse::<Version>();
    if let Err(why) = &version {
        troubles.push(InvalidTopology.in_cluster("spec.topology.version", why.to_string()));
    }
    let mut items = Items {
        twin,
        cluster,
        version: version.ok(),
        all: Vec::new(),
    };
    let place = Place {
        template: &twin.class.spec.infrastructure.template,
        machines: None,
        worker_class: None,
    };
    items.add(Role::Infrastructure, None, place, Variables::new());
    items.add_control_plane(troubles);
    items.add_workers(troubles);
    items.all
}

impl<'a> Items<'a> {
    fn add(
        &mut self,
        role: Role,
        group: Option<&Group>,
        place: Place<'a>,
        overrides: Variables,
    ) -> &mut Item {
        let template = self.twin.templates.get(place.template).cloned();
        let scale = place
            .machines
            .map(|machines| scale(machines, place.worker_class));
        let mut object = template.unwrap_or_else(|| place.template.stand_in().into());
        // Cluster API copies the metadata of the resulting object into the template, which creates its parents.
        if place.template.is_inline() && becomes_single_object(role, group.map(|group| group.kind))
        {
            put(Arc::make_mut(&mut object), &["spec", "template"], json!({}));
        }
        let item = Item {
            group: group.cloned(),
            version: self.version.clone(),
            own_version: group
                .and(place.machines)
                .and_then(MachineGroup::own_version),
            scale: scale.unwrap_or_default(),
            overrides,
            ..Item::new(role, object)
        };
        &mut self.all.push_mut((item, place)).0
    }

    fn add_control_plane(&mut self, troubles: &mut Vec<Trouble>) {
        let class = &self.twin.class.spec.control_plane;
        let machines = &self.cluster.spec.topology.control_plane;
        let field = "spec.topology.controlPlane.variables.overrides";
        let overrides =
            self.twin
                .definitions
                .overrides(&machines.variables.overrides, field, troubles);
        let place = |template| Place {
            template,
            machines: Some(machines),
            worker_class: None,
        };
        let item = self.add(
            Role::ControlPlane,
            None,
            place(&class.template),
            overrides.clone(),
        );
        // The control plane gets these in every version, and rules read them here.
        for (key, value) in class
            .metadata
            .annotations
            .iter()
            .chain(&machines.metadata.annotations)
        {
            let path = ["spec", "template", "metadata", "annotations", key];
            put(
                Arc::make_mut(&mut item.object),
                &path,
                value.as_str().into(),
            );
        }
        if let Some(slot) = &class.machine_infrastructure {
            self.add(
                Role::ControlPlaneMachine,
                None,
                place(&slot.template),
                overrides,
            );
        }
    }

    fn add_workers(&mut self, troubles: &mut Vec<Trouble>) {
        let mut seen = BTreeSet::new();
        for (kind, machines) in self.cluster.workers() {
            let name = &machines.name;
            let group = Group {
                kind,
                name: name.clone(),
            };
            let offered = self.twin.class.workers(kind);
            let Some(worker) = self.twin.class.worker(kind, &machines.class) else {
                let hint = did_you_mean(
                    &machines.class,
                    offered.iter().map(|worker| worker.class.as_str()),
                );
                let message = format!("the class has no {kind} class {:?}; {hint}", machines.class);
                troubles
                    .push(InvalidTopology.in_cluster(format!("{}.class", group.field()), message));
                continue;
            };
            if !seen.insert((kind, name)) {
                let message = format!("there is more than one {kind} named {name}");
                troubles.push(InvalidTopology.in_cluster(group.field(), message));
            }
            let field = format!("{}.variables.overrides", group.field());
            let overrides =
                self.twin
                    .definitions
                    .overrides(&machines.variables.overrides, &field, troubles);
            let place = |template| Place {
                template,
                machines: Some(machines),
                worker_class: Some(worker),
            };
            let bootstrap = place(&worker.templates().bootstrap.template);
            let machine = place(&worker.templates().infrastructure.template);
            self.add(Role::Bootstrap, Some(&group), bootstrap, overrides.clone());
            self.add(Role::Machine, Some(&group), machine, overrides);
        }
    }
}

/// Whether Cluster API makes one object from a template in this role, and not a copy of the template.
pub fn becomes_single_object(role: Role, group: Option<GroupKind>) -> bool {
    match group {
        Some(kind) => kind == GroupKind::MachinePool,
        None => role != Role::ControlPlaneMachine,
    }
}

/// How many machines a group has, and may come to have.
pub fn scale(machines: &MachineGroup, class: Option<&WorkerClass>) -> Scale {
    let [least, greatest] = AUTOSCALER_ANNOTATIONS.map(|key| {
        let text = machines.annotation(class, key)?;
        text.parse::<u64>().ok()
    });
    let replicas = machines.replicas.or(least).unwrap_or(1);
    let most = greatest.unwrap_or(0).max(replicas);
    let mut strategies = Vec::new();
    for fields in iter::once(&machines.passed_on).chain(class.map(|class| &class.passed_on)) {
        strategies.extend([&fields["rollout"]["strategy"], &fields["strategy"]]);
    }
    let strategy = strategies.into_iter().find(|strategy| !strategy.is_null());
    let surge = strategy
        .and_then(|strategy| surge(strategy, most))
        .unwrap_or(1);
    Scale {
        replicas,
        peak: most.saturating_add(surge.min(most)),
    }
}

/// How many machines a rollout adds, if the strategy says.
fn surge(strategy: &Value, replicas: u64) -> Option<u64> {
    if strategy["type"] == "OnDelete" {
        return Some(0);
    }
    match &strategy["rollingUpdate"]["maxSurge"] {
        Value::String(text) => {
            let percent = text.strip_suffix('%')?.parse().ok()?;
            Some(replicas.saturating_mul(percent).div_ceil(100))
        }
        number => number.as_u64(),
    }
}
