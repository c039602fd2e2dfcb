//! A management cluster as an inventory, for the commands.

mod addons;
mod named;
mod parts;

use anyhow::{Context, anyhow};
use futures_util::{StreamExt, TryStreamExt, stream};
use kube::api::ApiResource;
use rayon::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::named::inventory_for;
use super::Lookup;
use super::api::{capi_resource, unless};
use crate::capi::{Class, TemplateRef};
use crate::files::{Home, Inventory, Object};

/// How many objects are asked for at once.
const AT_ONCE: usize = 16;

/// What is read beside the Clusters, the classes and their templates.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Nothing,
    /// The running KubeadmControlPlanes.
    ControlPlanes,
    /// What the Clusters without a class are made of, and all add-ons.
    Everything,
}

/// All of it. `read` is told the size of each page.
pub async fn inventory(
    lookup: Lookup<'_>,
    extent: Extent,
    read: impl Fn(usize),
) -> anyhow::Result<Inventory> {
    let mut inventory = Inventory::default();
    for kind in ["ClusterClass", "Cluster"] {
        add_all(
            lookup,
            &capi_resource(lookup.capi, kind),
            &mut inventory,
            &read,
        )
        .await?;
    }
    match extent {
        Extent::Nothing => {}
        Extent::ControlPlanes => {
            let kind = capi_resource(lookup.capi, "KubeadmControlPlane");
            unless(&[404], add_all(lookup, &kind, &mut inventory, &read).await)?;
        }
        Extent::Everything => {
            parts::add_all(lookup, &mut inventory, &read).await?;
            addons::add_all(lookup, [String::new()].into(), &mut inventory).await?;
        }
    }
    if extent == Extent::ControlPlanes {
        // `adopt` publishes the node subnets.
        for pool in lookup.pool_objects().await? {
            inventory.add(Object::Neighbour(pool), &Home::default(), None);
        }
    }
    let classes = inventory.classes.iter().map(|entry| &*entry.object);
    for template in templates(lookup, classes.flat_map(references).collect()).await? {
        inventory.add(Object::Part(template), &Home::default(), None);
    }
    if let Some(config) = lookup.config().await? {
        inventory.add(Object::Config(config.into()), &Home::default(), None);
    }
    Ok(inventory)
}

fn references(class: &Class) -> Vec<(&Class, &TemplateRef)> {
    class
        .templates()
        .into_iter()
        .map(|it| (class, it))
        .collect()
}

/// Those that exist and may be read.
async fn templates(
    lookup: Lookup<'_>,
    wanted: Vec<(&Class, &TemplateRef)>,
) -> anyhow::Result<Vec<Value>> {
    let mut reads = Vec::new();
    for (class, reference) in wanted {
        reads.push(async move { unless(&[403], lookup.template(class, reference).await) });
    }
    let found: Vec<_> = stream::iter(reads).buffered(AT_ONCE).try_collect().await?;
    Ok(found.into_iter().flatten().flatten().collect())
}

async fn add_all(
    lookup: Lookup<'_>,
    kind: &ApiResource,
    inventory: &mut Inventory,
    read: &impl Fn(usize),
) -> anyhow::Result<()> {
    let cannot_list = || format!("cannot list {} objects", kind.kind);
    let mut pages = lookup.api.list(kind);
    while let Some(page) = pages
        .next::<Box<RawValue>>()
        .await
        .with_context(cannot_list)?
    {
        read(page.len());
        let objects = page
            .par_iter()
            .map(|raw| parse(serde_json::from_str(raw.get())?));
        let objects: anyhow::Result<Vec<_>> = objects.collect();
        for object in objects.with_context(cannot_list)?.into_iter().flatten() {
            inventory.add(object, &Home::default(), None);
        }
    }
    Ok(())
}

fn parse(value: Value) -> anyhow::Result<Option<Object>> {
    Object::read(value).map_err(|why| anyhow!(why.message))
}
