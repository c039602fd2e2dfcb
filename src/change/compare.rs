//! The differences between two states of a running Cluster, and what Cluster API does about each.
//!
//! A difference replaces machines unless it is known not to.

mod machines;
pub mod objects;
mod templates;
mod unseen;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;
use serde_json::{Value, json};
pub use templates::template_changes;

use crate::capi::{Cluster, ClusterNetwork, Item, Role};
use crate::distro::Effect;
use crate::files::ReadyCluster;
use crate::json::{Difference, differences};
use crate::net::Endpoint;
use crate::plan::Plan;

/// One changed field.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// Nothing for a field of the Cluster itself.
    pub role: Option<Role>,
    pub group: Option<String>,
    #[serde(flatten)]
    pub difference: Difference,
    pub effect: Effect,
}

impl Change {
    pub(super) fn of(item: &Item, difference: Difference, effect: Effect) -> Self {
        Self {
            role: Some(item.role),
            group: item.group.as_ref().map(|group| group.name.clone()),
            difference,
            effect,
        }
    }

    /// What it happens to, in words.
    pub fn target(&self) -> String {
        match (&self.group, self.role) {
            (Some(group), _) => format!("workers {group}"),
            (None, Some(Role::Infrastructure)) => "the infrastructure cluster".into(),
            (None, Some(_)) => "the control plane".into(),
            (None, None) => "the Cluster".into(),
        }
    }
}

/// A Cluster before or after a change.
#[derive(Clone, Copy)]
pub struct State<'a> {
    /// As the management cluster has it.
    pub cluster: &'a Cluster,
    /// Its file and its class.
    pub ready: ReadyCluster<'a>,
    pub plan: &'a Plan,
}

/// Every change to the Cluster, to its groups of machines and to their templates.
pub fn all_changes(old: State<'_>, new: State<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for difference in OwnFields::of(old).differences(&OwnFields::of(new)) {
        changes.push(Change {
            role: None,
            group: None,
            difference,
            effect: Effect::InPlace,
        });
    }
    let table = new.plan.facts.distro().table();
    let is_hosted = table.is_some_and(|table| !table.has_machines);
    for mut change in machines::changes(old, new) {
        if is_hosted && change.group.is_none() && change.effect == Effect::Replaces {
            change.effect = Effect::InPlace;
        }
        changes.push(change);
    }
    changes.append(&mut template_changes(old.plan, new.plan));
    changes.append(&mut unseen::changes(old, new));
    changes.sort_by(|a, b| (&a.group, a.role).cmp(&(&b.group, b.role)));
    changes
}

/// The fields of the Cluster that reach no running machine.
#[derive(PartialEq)]
struct OwnFields<'a> {
    gates: Option<&'a Value>,
    network: &'a ClusterNetwork,
    endpoint: Option<Endpoint>,
    is_paused: bool,
    rollout_after: &'a Value,
}

impl<'a> OwnFields<'a> {
    fn of(state: State<'a>) -> Self {
        let spec = &state.cluster.spec;
        let class = &state.ready.class.object.spec;
        let gates = [&spec.others, &class.others].map(|fields| &fields["availabilityGates"]);
        Self {
            gates: gates.into_iter().find(|gates| !gates.is_null()),
            network: &state.plan.facts.topology.cluster.network,
            endpoint: spec.control_plane_endpoint.parsed(),
            is_paused: spec.paused.unwrap_or(false),
            rollout_after: &spec.topology.others["rolloutAfter"],
        }
    }

    fn differences(&self, new: &Self) -> Vec<Difference> {
        if self == new {
            return Vec::new();
        }
        differences("spec", &self.to_json(), &new.to_json())
    }

    fn to_json(&self) -> Value {
        let mut fields = json!({
            "availabilityGates": self.gates,
            "controlPlaneEndpoint": self.endpoint.as_ref().map(ToString::to_string),
            "paused": self.is_paused,
            "topology": {"rolloutAfter": self.rollout_after},
        });
        fields["clusterNetwork"] = self.network.to_merge_patch();
        fields["clusterNetwork"]["apiServerPort"] = json!(self.network.api_server_port);
        fields
    }
}

/// The items of both plans, with those in the same place side by side.
fn pairs<'a>(old: &'a Plan, new: &'a Plan) -> impl Iterator<Item = EitherOrBoth<&'a Item>> {
    let place = |item: &&'a Item| (item.group.as_ref(), item.role);
    let old = old.facts.topology.items.iter().sorted_by_key(place);
    let new = new.facts.topology.items.iter().sorted_by_key(place);
    old.merge_join_by(new, move |old, new| place(old).cmp(&place(new)))
}
