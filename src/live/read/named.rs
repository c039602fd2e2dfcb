//! What some files name and lack. A tenant may read only a part of the management cluster, so each object is asked for by name.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{AT_ONCE, add_all, parse, references, templates};
use crate::capi::Key;
use crate::capi::names::is_object_name;
use crate::files::{Home, Inventory, Object, Skipped};
use crate::live::Lookup;
use crate::live::api::{capi_resource, unless};

/// How a report names the management cluster.
pub(super) const PLACE: &str = "management cluster";

/// The running Clusters, the classes that the files name with their templates, the add-ons, and the ExtensionConfig.
pub async fn inventory_for(lookup: Lookup<'_>, files: &[&Inventory]) -> anyhow::Result<Inventory> {
    let mut live = Inventory::default();
    let clusters = || {
        files
            .iter()
            .flat_map(|it| it.all_clusters())
            .map(|it| &it.object)
    };
    let classes = || {
        files
            .iter()
            .flat_map(|it| &it.classes)
            .map(|it| &*it.object)
    };

    let all = add_all(
        lookup,
        &capi_resource(lookup.capi, "Cluster"),
        &mut live,
        &|_| {},
    )
    .await;
    if unless(&[403], all)?.is_none() {
        let reason =
            "you may not list all Clusters, so the others' ranges and blocks are not known";
        live.skipped.push(Skipped::new(PLACE, reason));
        let keys = clusters().map(|it| it.metadata.key()).collect();
        add_named(lookup, "Cluster", keys, &mut live).await?;
    }

    let mut keys: BTreeSet<_> = clusters().filter_map(|it| it.class()).collect();
    keys.extend(classes().map(|it| it.metadata.key()));
    // A Cluster that the files move to another class still runs with its old one.
    let named: BTreeSet<_> = clusters().map(|it| it.metadata.key()).collect();
    let running = live.clusters.iter().map(|it| &it.object);
    keys.extend(
        running
            .filter(|it| named.contains(&it.metadata.key()))
            .filter_map(|it| it.class()),
    );
    add_named(lookup, "ClusterClass", keys, &mut live).await?;

    let all_classes = classes().chain(live.classes.iter().map(|it| &*it.object));
    let mut wanted: Vec<_> = all_classes.flat_map(references).collect();
    let mut seen = BTreeSet::new();
    wanted.retain(|(class, it)| {
        let is_valid = is_object_name(&it.name);
        is_valid && seen.insert((class.metadata.key().namespace, &it.kind, &it.name))
    });
    for template in templates(lookup, wanted).await? {
        live.add(Object::Part(template), &Home::default(), None);
    }

    let namespaces = named.into_iter().map(|key| key.namespace).collect();
    super::addons::add_all(lookup, namespaces, &mut live).await?;

    match unless(&[403], lookup.config().await)? {
        Some(Some(config)) => live.add(Object::Config(config.into()), &Home::default(), None),
        Some(None) => {}
        None => live.skipped.push(Skipped {
            fix: Some("Give its settings with --setting."),
            ..Skipped::new(
                PLACE,
                "you may not read the ExtensionConfig, so its settings are not known",
            )
        }),
    }
    Ok(live)
}

async fn add_named(
    lookup: Lookup<'_>,
    kind: &str,
    keys: BTreeSet<Key>,
    live: &mut Inventory,
) -> anyhow::Result<()> {
    let resource = &capi_resource(lookup.capi, kind);
    let is_valid = |key: &&Key| {
        [&key.namespace, &key.name]
            .iter()
            .all(|it| is_object_name(it))
    };
    let mut reads = Vec::new();
    for key in keys.iter().filter(is_valid) {
        reads.push(async move {
            anyhow::Ok((key, unless(&[403], lookup.api.get(resource, key).await)?))
        });
    }
    let found: Vec<_> = stream::iter(reads).buffered(AT_ONCE).try_collect().await?;
    for (key, answer) in found {
        let Some(value) = answer else {
            live.skipped.push(Skipped::new(
                PLACE,
                format!("you may not read {kind} {key}"),
            ));
            continue;
        };
        if let Some(object) = value.map(parse).transpose()?.flatten() {
            live.add(object, &Home::default(), None);
        }
    }
    Ok(())
}
