//! Whether Cluster API can still call classnet for all that names it. These checks are about the installation, and no
//! class's rules apply to them. Each gives the reason for a refusal, if there is one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use futures_util::{StreamExt, TryStreamExt, stream};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Selector, SelectorExt};
use serde::Deserialize;
use serde_json::Value;

use crate::capi::{Class, Cluster, EXTENSION_NAME, Key};
use crate::live::api::{capi_resource, resource, unless};
use crate::live::mirror::Watched;
use crate::live::watched::WatchedClass;
use crate::live::{Api, Dealer, Lookup, cluster_wide};
use crate::text::{count, list};

/// On the ExtensionConfig, it lets Clusters be left without classnet.
const FORCE_ANNOTATION: &str = "classnet.dev/force";
const MAX_NAMED: usize = 5;
const MAX_CONCURRENT_READS: usize = 32;

/// The namespaces for whose objects Cluster API calls classnet.
struct Served<'a> {
    api: &'a Api,
    selector: Selector,
}

impl<'a> Served<'a> {
    fn new(api: &'a Api, config: &Value) -> anyhow::Result<Self> {
        Ok(Self {
            api,
            selector: selector_of(config)?,
        })
    }

    async fn as_stored(lookup: Lookup<'a>) -> anyhow::Result<Self> {
        let configs = capi_resource(lookup.capi, "ExtensionConfig");
        let config = lookup
            .api
            .get(&configs, &cluster_wide(EXTENSION_NAME))
            .await?;
        Self::new(lookup.api, &config.unwrap_or_default())
    }

    async fn has(&self, namespace: &str) -> anyhow::Result<bool> {
        Ok(self.selector.selects_all()
            || self.selector.matches(&self.read_labels(namespace).await?))
    }

    async fn read_labels(&self, name: &str) -> anyhow::Result<BTreeMap<String, String>> {
        let namespaces = resource("v1", "Namespace");
        let namespace = self.api.get(&namespaces, &cluster_wide(name)).await?;
        let labels = Deserialize::deserialize(&namespace.unwrap_or_default()["metadata"]["labels"]);
        Ok(labels.unwrap_or_default())
    }
}

fn selector_of(config: &Value) -> anyhow::Result<Selector> {
    const UNREADABLE: &str = "the ExtensionConfig's namespaceSelector cannot be read";
    let given = Option::<LabelSelector>::deserialize(&config["spec"]["namespaceSelector"]);
    Selector::try_from(given.context(UNREADABLE)?.unwrap_or_default()).context(UNREADABLE)
}

/// A class comes to name classnet. Cluster API asks for its variables only if its own namespace is selected.
pub async fn class_namespace(api: &Api, class: &Class) -> anyhow::Result<Option<String>> {
    if class.classnet().is_none() {
        return Ok(None);
    }
    let key = class.metadata.key();
    let served = Served::as_stored(Lookup::new(api).await?).await?;
    let is_served = served.has(&key.namespace).await?;
    Ok((!is_served).then(|| not_served(&key, &key.namespace)))
}

/// A Cluster takes a class.
pub async fn cluster_namespace(api: &Api, cluster: &Cluster) -> anyhow::Result<Option<String>> {
    let lookup = Lookup::new(api).await?;
    let served = Served::as_stored(lookup).await?;
    if served.selector.selects_all() {
        return Ok(None);
    }
    let class = lookup.class_of(cluster).await?;
    let Some(class) = class.filter(|class| class.classnet().is_some()) else {
        return Ok(None);
    };
    let key = class.metadata.key();
    for namespace in [&cluster.metadata.key().namespace, &key.namespace] {
        if !served.has(namespace).await? {
            return Ok(Some(not_served(&key, namespace)));
        }
    }
    Ok(None)
}

fn not_served(class: &Key, namespace: &str) -> String {
    format!(
        "ClusterClass {class} names classnet, but the namespaceSelector of ExtensionConfig {EXTENSION_NAME} leaves out \
         the namespace {namespace}, so Cluster API would stall there. Fix: Label the namespace so that it is selected, \
         or widen the selector."
    )
}

/// The ExtensionConfig is created or edited. `old` is null for a create.
pub async fn selector(
    api: &Api,
    dealer: &Dealer,
    new: &Value,
    old: &Value,
) -> anyhow::Result<Option<String>> {
    let served = Served::new(api, new)?;
    let before = selector_of(old).unwrap_or_default();
    if served.selector.selects_all() || served.selector == before || is_forced(new) {
        return Ok(None);
    }
    let lookup = Lookup::new(api).await?;
    let (classes, ()) = tokio::try_join!(classes_in_use(lookup), dealer.synchronize_cache(lookup))?;
    let mut namespaces = dealer.get_cluster_namespaces(&classes);
    namespaces.extend(classes.into_iter().map(|key| key.namespace));
    let reads = namespaces.into_iter().map(|namespace| async {
        let labels = served.read_labels(&namespace).await?;
        anyhow::Ok(
            (before.matches(&labels) && !served.selector.matches(&labels)).then_some(namespace),
        )
    });
    let reads = stream::iter(reads).buffered(MAX_CONCURRENT_READS).boxed();
    let left_out: Vec<_> = reads
        .try_collect::<Vec<_>>()
        .await?
        .into_iter()
        .flatten()
        .collect();
    if left_out.is_empty() {
        return Ok(None);
    }
    tracing::info!(
        namespaces = list(&left_out),
        "a namespaceSelector would exclude namespaces that use classnet"
    );
    Ok(Some(format!(
        "the namespaceSelector leaves out {} with a class that names classnet, or with Clusters of one. \
         Those Clusters would stall. Fix: Select the namespaces of the classes as well as those of their Clusters. \
         `kubectl get clusterclasses,clusters --all-namespaces` lists them.\n\
         To go ahead anyway, annotate this object with {FORCE_ANNOTATION}=true",
        count(left_out.len(), "namespace")
    )))
}

/// The ExtensionConfig is deleted.
pub async fn removal(api: &Api, config: &Value) -> anyhow::Result<Option<String>> {
    if is_forced(config) {
        return Ok(None);
    }
    let classes = async { classes_in_use(Lookup::new(api).await?).await };
    // If its roles are gone the server is going too, and the ExtensionConfig must not outlive it.
    let classes = unless(&[401, 403], classes.await)?.unwrap_or_default();
    if classes.is_empty() {
        return Ok(None);
    }
    let names: Vec<_> = classes.iter().map(Key::to_string).collect();
    Ok(Some(format!(
        "classes still name classnet, and their Clusters would stall without it: {}. Fix: Run `classnet eject` first.\n\
         To go ahead anyway, give `helm uninstall` --no-hooks, or run: \
         kubectl annotate extensionconfig {EXTENSION_NAME} {FORCE_ANNOTATION}=true",
        some_of(&names)
    )))
}

fn is_forced(config: &Value) -> bool {
    config["metadata"]["annotations"][FORCE_ANNOTATION] == "true"
}

fn some_of(names: &[String]) -> String {
    let named = list(names.iter().take(MAX_NAMED));
    match names.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

async fn classes_in_use(lookup: Lookup<'_>) -> anyhow::Result<BTreeSet<Key>> {
    let mut classes = BTreeSet::new();
    let mut pages = lookup.api.list(&capi_resource(lookup.capi, "ClusterClass"));
    while let Some(page) = pages.next().await.context("cannot list the classes")? {
        for (key, _, class) in page.into_iter().map(WatchedClass::keep) {
            if class.settings.is_some() {
                classes.insert(key);
            }
        }
    }
    Ok(classes)
}
