//! From a Cluster's file to the object that runs in a management cluster.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::alloc::Grant;
use crate::capi::{self, Cluster, ClusterNetwork, RECORD_ANNOTATION, Reference, Variable};
use crate::files::{Inventory, ReadyCluster};
use crate::network::{Network, Record, Source};

/// The Cluster once it runs: with its references, and with what classnet and Cluster API wrote into it.
pub fn provisioned(ready: ReadyCluster<'_>) -> Cluster {
    let mut cluster = ready.cluster().clone();
    if cluster.is_provisioned() {
        mark_provisioned(&mut cluster);
        return cluster;
    }
    let no_grant = Grant::default();
    let topology = ready
        .compiled
        .as_created(&cluster, ready.grant.unwrap_or(&no_grant));
    cluster.spec.cluster_network = topology.cluster.network;
    topology
        .cluster
        .published
        .write_to(&mut cluster.metadata.annotations);
    if let Some(record) = topology.cluster.record {
        if let Some(endpoint) = Record::read(Some(&record))
            .known()
            .and_then(|it| it.pool_endpoint.as_ref())
        {
            cluster.spec.control_plane_endpoint = (&endpoint.value).into();
        }
        cluster
            .metadata
            .annotations
            .insert(RECORD_ANNOTATION.into(), record);
    }
    let variables = topology.variables.into_iter();
    cluster.spec.topology.variables = variables
        .map(|(name, value)| Variable::new(name, value))
        .collect();
    mark_provisioned(&mut cluster);
    cluster
}

pub fn mark_provisioned(cluster: &mut Cluster) {
    cluster.is_known_to_run = true;
    if !cluster.is_provisioned() {
        cluster.spec.infrastructure_ref = Some(Reference {
            name: cluster.metadata.name.clone(),
            ..Reference::default()
        });
    }
}

/// Makes `new` what the running Cluster becomes when that file is applied: what others wrote into it stays.
pub fn apply_over(new: &mut Cluster, old: ReadyCluster<'_>, running: &Cluster) {
    let written = as_written(old);
    keep_identity(new, running);
    // An export beside another export does show a removal.
    let is_export = !new.metadata.resource_version.is_empty();
    if !is_export {
        keep_what_classnet_wrote(new, running);
        keep_what_no_file_writes(new, &written.spec.cluster_network, running);
    }
    let variables = &mut new.spec.topology.variables;
    for defaulted in &running.spec.topology.variables {
        let has_its_name = |variable: &Variable| variable.name == defaulted.name;
        let before = written
            .spec
            .topology
            .variables
            .iter()
            .find(|it| has_its_name(it));
        match variables.iter_mut().find(|it| has_its_name(it)) {
            Some(variable) if before == Some(variable) => variable.value = defaulted.value.clone(),
            None if before.is_none() || (!is_export && is_stored_default(old, defaulted)) => {
                variables.push(defaulted.clone());
            }
            _ => {}
        }
    }
}

/// The Cluster as its file has it, without what `take_running` added.
fn as_written(ready: ReadyCluster<'_>) -> Cow<'_, Cluster> {
    let cluster = &ready.entry.object;
    let has_gained = cluster.is_provisioned() && cluster.metadata.resource_version.is_empty();
    let written = has_gained.then(|| capi::read(ready.entry.value()).ok());
    written.flatten().map_or(Cow::Borrowed(cluster), Cow::Owned)
}

/// An export does not say who set a variable. One that has its class's default is taken to be Cluster API's.
fn is_stored_default(old: ReadyCluster<'_>, variable: &Variable) -> bool {
    let definitions = &old.class.object.spec.variables;
    old.cluster().is_provisioned()
        && definitions.iter().any(|definition| {
            definition.name == variable.name && definition.default_value() == Some(&variable.value)
        })
}

fn keep_what_classnet_wrote(new: &mut Cluster, running: &Cluster) {
    let Some(text) = running.record() else { return };
    new.metadata
        .annotations
        .entry(RECORD_ANNOTATION.into())
        .or_insert(text.into());
    running.published().fill(&mut new.metadata.annotations);
    let Record::Known(delivered) = Record::read(Some(text)) else {
        return;
    };
    let mut filled = delivered.network;
    for input in Network::IN_SPEC {
        if filled.origin(input) == Some(Source::Cluster) {
            filled.clear(input);
        }
    }
    new.spec.cluster_network = filled.fill(new.spec.cluster_network.clone());
}

/// An apply removes only what an earlier apply wrote.
fn keep_what_no_file_writes(new: &mut Cluster, before: &ClusterNetwork, running: &Cluster) {
    let stored = &running.spec.cluster_network;
    let after = &mut new.spec.cluster_network;
    if before.pods.cidr_blocks.is_empty() && after.pods.cidr_blocks.is_empty() {
        after.pods = stored.pods.clone();
    }
    if before.services.cidr_blocks.is_empty() && after.services.cidr_blocks.is_empty() {
        after.services = stored.services.clone();
    }
    if before.service_domain.is_empty() && after.service_domain.is_empty() {
        after.service_domain.clone_from(&stored.service_domain);
    }
}

/// Makes each Cluster of the files what it is in the management cluster once its file is applied, and takes
/// the classes and templates that the files lack from there. The other running Clusters only hold their ranges.
pub fn take_running(files: &mut Inventory, live: &Inventory) {
    files.fill_from(live);
    files.skipped.extend(live.skipped.iter().cloned());
    let mut running: BTreeMap<_, _> = live
        .all_clusters()
        .map(|it| (it.object.metadata.key(), &*it.object))
        .collect();
    let mut taken = Vec::new();
    for entry in &mut files.clusters {
        let key = entry.object.metadata.key();
        if let Some(stored) = running.get(&key).filter(|it| it.is_provisioned()) {
            keep_stored(&mut entry.object, stored);
        }
        taken.push(key);
    }
    taken.extend(files.classless.iter().map(|it| it.object.metadata.key()));
    for key in taken {
        running.remove(&key);
    }
    files.bystanders = running.into_values().cloned().collect();
}

/// What others wrote into the Cluster, and its file leaves as it is.
fn keep_stored(file: &mut Cluster, stored: &Cluster) {
    keep_identity(file, stored);
    keep_what_classnet_wrote(file, stored);
    keep_what_no_file_writes(file, &ClusterNetwork::default(), stored);
    let variables = &mut file.spec.topology.variables;
    for variable in &stored.spec.topology.variables {
        if variables.iter().all(|it| it.name != variable.name) {
            variables.push(variable.clone());
        }
    }
}

fn keep_identity(new: &mut Cluster, running: &Cluster) {
    new.is_known_to_run = running.is_known_to_run;
    new.metadata.uid.clone_from(&running.metadata.uid);
    new.spec
        .infrastructure_ref
        .clone_from(&running.spec.infrastructure_ref);
    new.spec
        .control_plane_ref
        .clone_from(&running.spec.control_plane_ref);
    if new.spec.control_plane_endpoint.host.is_empty() {
        new.spec.control_plane_endpoint = running.spec.control_plane_endpoint.clone();
    }
}
