//! The objects that Clusters without a class are made of.

use std::collections::BTreeSet;

use super::named::PLACE;
use crate::capi::names::is_object_name;
use crate::capi::{GroupKind, Reference};
use crate::files::{Inventory, Skipped};
use crate::live::Lookup;
use crate::live::api::{capi_resource, has_status};
use crate::neighbours::reads_machine_template;

/// Lists each kind that they refer to. One that the user may not list is skipped.
pub async fn add_all(
    lookup: Lookup<'_>,
    inventory: &mut Inventory,
    read: &impl Fn(usize),
) -> anyhow::Result<()> {
    if inventory.classless.is_empty() {
        return Ok(());
    }
    for kind in GroupKind::ALL.map(|kind| kind.to_string()) {
        let listed =
            super::add_all(lookup, &capi_resource(lookup.capi, &kind), inventory, read).await;
        tolerate(listed, &kind, inventory)?;
    }
    for (group, kind) in kinds(inventory) {
        let listed = async {
            match lookup.api.discover(&group, &kind).await? {
                Some(resource) => super::add_all(lookup, &resource, inventory, read).await,
                None => Ok(()),
            }
        };
        tolerate(listed.await, &kind, inventory)?;
    }
    Ok(())
}

/// Each as its group and its name.
fn kinds(inventory: &Inventory) -> BTreeSet<(String, String)> {
    let mut references = Vec::new();
    for (entry, groups) in inventory.classless.iter().zip(inventory.worker_groups()) {
        let spec = &entry.object.spec;
        references.extend(
            spec.control_plane_ref
                .iter()
                .chain(&spec.infrastructure_ref)
                .cloned(),
        );
        for group in groups.iter().filter_map(|it| inventory.part(entry, it)) {
            let machines = Reference::to_machine_template(group);
            references.extend(machines.filter(|it| reads_machine_template(&it.kind)));
            references.extend(Reference::to_bootstrap(group));
        }
    }
    references.retain(|it| it.group().ends_with(".cluster.x-k8s.io") && is_object_name(it.group()));
    references
        .iter()
        .map(|it| (it.group().into(), it.kind.clone()))
        .collect()
}

fn tolerate(
    listed: anyhow::Result<()>,
    kind: &str,
    inventory: &mut Inventory,
) -> anyhow::Result<()> {
    match listed {
        Err(error) if has_status(&error, &[403]) => {
            let reason = format!("you may not list {kind} objects");
            inventory.skipped.push(Skipped::new(PLACE, reason));
            Ok(())
        }
        Err(error) if has_status(&error, &[404]) => Ok(()),
        other => other,
    }
}
