//! `adopt`: a record for a running Cluster that has none or a damaged one, and the published values.

mod in_files;
mod repair;
mod table;

use serde_json::Value;

pub use self::in_files::adopt_in_files;
use self::repair::repair;
use super::procedure::{Edit, Procedure, plan_running, prove, runs};
use crate::capi::{RECORD_ANNOTATION, WAIVE_ANNOTATION};
use crate::distro;
use crate::files::{ReadyCluster, Workspace};
use crate::json::put;
use crate::network::{Delivered, Direct, Network, Proxy, Record, Source, Unreadable};
use crate::plan::{Plan, published};
use crate::rules::{Facts, RECORD_CHANGED};

const RECORD: [&str; 3] = ["metadata", "annotations", RECORD_ANNOTATION];
const WAIVER: [&str; 3] = ["metadata", "annotations", WAIVE_ANNOTATION];

/// A Cluster with its new record.
struct Adoption {
    cluster: Value,
    /// The same with the waiver that the webhook asks for, if it does.
    waived: Option<Value>,
    /// What the record does to the templates, in words.
    changes: Option<String>,
}

/// Gives each running Cluster without a readable record one. Where that changes templates, it needs `allow_rollout`.
pub fn adopt(
    workspace: &Workspace,
    is_chosen: impl Fn(ReadyCluster<'_>) -> bool,
    allow_rollout: bool,
) -> Procedure {
    let mut procedure = Procedure::default();
    let mut records = Vec::new();
    let mut waivers = Vec::new();
    for ready in workspace.ready_clusters() {
        let key = ready.cluster().metadata.key();
        let record = Record::read(ready.cluster().record());
        let has_table = table::describes(ready);
        let is_settled = record
            .known()
            .is_some_and(|it| !has_table || it.control_plane.is_some());
        let is_published = ready.cluster().published().no_proxy.is_some();
        if !is_chosen(ready) || !runs(ready.cluster()) || (is_settled && is_published) {
            continue;
        }
        add_notes(ready, &mut procedure.notes);
        if !ready.compiled.is_attached() {
            continue;
        }
        let running = workspace.inventory.control_plane(ready.entry);
        let running = running.as_ref();
        let adoption = match record {
            _ if is_settled => publish_only(ready),
            Record::Unreadable(Unreadable::Damaged(_)) if has_table => Err(table::NO_REPAIR.into()),
            Record::Unreadable(Unreadable::Damaged(_)) => repair(ready, running),
            Record::Unreadable(why) => Err(format!(
                "its record is not overwritten, because {why}. Upgrade classnet."
            )),
            _ if has_table => table::record(ready, allow_rollout, &mut procedure.notes),
            _ => first_record(ready, running),
        };
        let adoption = match adoption {
            Ok(adoption) => adoption,
            Err(why) => {
                procedure.leave("Cluster", key, why);
                continue;
            }
        };
        if let Some(changes) = &adoption.changes {
            if !allow_rollout {
                let why = format!("a record would {changes}. Pass --allow-rollout to accept that.");
                procedure.leave("Cluster", key, why);
                continue;
            }
            procedure
                .notes
                .push(format!("Cluster {key}: the record will {changes}."));
        }
        procedure
            .notes
            .extend(describe_omitted_proxy(ready, &adoption.cluster));
        let first = adoption.waived.as_ref().unwrap_or(&adoption.cluster);
        records.extend(Edit::between(&ready.entry.value(), first));
        waivers.extend(Edit::between(first, &adoption.cluster));
    }
    procedure.step(
        "Give each Cluster a record of what it runs with, and its published values",
        "From then on the create-only values come from the record, so the templates need no longer hold them.",
        records,
    );
    procedure.step(
        "Take the waiver away again",
        "It let the webhook admit a record that changes templates.",
        waivers,
    );
    procedure.notes.sort();
    procedure.notes.dedup();
    procedure
}

fn add_notes(ready: ReadyCluster<'_>, notes: &mut Vec<String>) {
    if !ready.compiled.is_attached() {
        let class = ready.class.object.metadata.key();
        notes.push(format!("ClusterClass {class} does not name classnet. To adopt its Clusters, add the entry first."));
        return;
    }
    for patch in ready.compiled.skipped_patches() {
        notes.push(format!(
            "Patch {patch} belongs to another extension, so the proof leaves it out."
        ));
    }
    if !ready.cluster().is_provisioned() {
        let note = "A file without spec.controlPlaneRef cannot show whether its Cluster has a record, which these edits \
            would overwrite. Use the management cluster, or an export of it.";
        notes.push(note.into());
    }
}

/// The note for a Cluster whose class has a proxy that the record in `adopted` lacks.
fn describe_omitted_proxy(ready: ReadyCluster<'_>, adopted: &Value) -> Option<String> {
    if !ready.compiled.defaults.proxy.is_set() {
        return None;
    }
    let desired = plan_running(ready.compiled, adopted).ok()?.facts.desired;
    (desired.proxy.is_none() && desired.stated.proxy.is_none()).then(|| {
        format!(
            "The records leave out the proxy of ClusterClass {}, because adding it would replace all machines. \
             Keep the proxy in its templates until each adopted Cluster has the variable networking.proxy with the class's URLs.",
            ready.class.object.metadata.key()
        )
    })
}

/// The Cluster has been patched without a record so far, so the twin knows what it runs.
fn first_record(ready: ReadyCluster<'_>, running: Option<&Value>) -> Result<Adoption, String> {
    let written = ready.entry.value();
    let before = plan_running(ready.compiled, &written)?;
    let control_plane = running.unwrap_or(before.facts.topology.control_plane());
    let cluster = with_record(&written, &delivered(&before.facts, control_plane));
    admitted(ready, &before, cluster)
}

/// For a Cluster that got its record before classnet published anything.
fn publish_only(ready: ReadyCluster<'_>) -> Result<Adoption, String> {
    let written = ready.entry.value();
    admitted(ready, &plan_running(ready.compiled, &written)?, written)
}

/// Adds the published values, and proves the edit, with a waiver if the webhook would ask for one.
fn admitted(
    ready: ReadyCluster<'_>,
    before: &Plan,
    mut cluster: Value,
) -> Result<Adoption, String> {
    published(&before.facts).fill_object(&mut cluster);
    if let Ok(changes) = prove(before, &plan_running(ready.compiled, &cluster)?) {
        return Ok(Adoption {
            cluster,
            waived: None,
            changes,
        });
    }
    let mut waived = cluster.clone();
    let waivers = format!(
        "{},{}",
        ready.cluster().metadata.waived(),
        RECORD_CHANGED.name
    );
    put(&mut waived, &WAIVER, waivers.trim_start_matches(',').into());
    let changes = prove(before, &plan_running(ready.compiled, &waived)?)?;
    Ok(Adoption {
        cluster,
        waived: Some(waived),
        changes,
    })
}

fn with_record(cluster: &Value, delivered: &Delivered) -> Value {
    let mut cluster = cluster.clone();
    put(&mut cluster, &RECORD, delivered.to_annotation().into());
    cluster
}

/// The record of a Cluster with this control plane. What nobody set stays out of it.
fn delivered(facts: &Facts, control_plane: &Value) -> Delivered {
    let stated = &facts.desired.stated;
    let mut network = distro::of(control_plane).runs(
        control_plane,
        &stated.spec,
        facts.topology.capi,
        &mut Vec::new(),
    );
    for input in Network::INPUTS {
        if network.origin(input) == Some(Source::Fallback) {
            network.clear(input);
        }
    }
    // The variable must go on agreeing with the record, and the template still adds its own phases.
    if stated.variable.init_phases.is_some() {
        network.init_phases.clone_from(&stated.variable.init_phases);
    }
    network.attribute_to(&facts.desired.network);
    Delivered {
        uid: facts.topology.cluster.uid.clone(),
        network,
        cluster_host: facts.own_host().map(|host| host.value),
        control_plane: None,
        pool_endpoint: facts.desired.pool_endpoint().cloned(),
        proxy: frozen_proxy(facts),
    }
}

/// The proxy that the Cluster has from its class, with the list that it runs with but for its variable's entries.
fn frozen_proxy(facts: &Facts) -> Option<Proxy> {
    let desired = &facts.desired;
    if let Some(delivered) = desired.record.known() {
        return delivered.proxy.clone();
    }
    desired.proxy.as_ref()?;
    let base = Proxy {
        no_proxy: Direct::basics(&desired.network, None),
        ..Proxy::default()
    };
    Some(match desired.takes_defaults {
        true => facts.defaults().proxy.over(base),
        false => base,
    })
}
