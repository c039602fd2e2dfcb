//! The ConfigMap in which all replicas keep the ledger, by compare-and-swap.
//!
//! Once a Cluster is provisioned it is its own claim, and its entry goes. So that no replica misses it, the ConfigMap
//! also names the resource version that a replica must have seen before it deals a block.
//!
//! Format 1 has one key for each claim. New claims are rejected once that is full. The claims of paused and moved Clusters
//! cannot be rejected, so format 2 stores all claims compressed for as long as they do not fit.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Write};

use anyhow::Context;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use super::api::{Api, has_status, resource};
use crate::alloc::{Entry, Ledger};
use crate::capi::Key;
use crate::json::to_bytes;

/// Where the ledger is unless told otherwise.
pub const DEFAULT_NAMESPACE: &str = "classnet-system";
const NAME: &str = "classnet-claims";
const FORMAT: &str = "1";
const COMPRESSED_FORMAT: &str = "2";
const COMPRESSED_KEY: &str = "claims.json.gz";
/// The API server's limit for a ConfigMap, less the format and the watermark.
const MAX_CLAIM_BYTES: usize = (1 << 20) - 64;

/// The ConfigMap has no capacity for another claim.
#[derive(Debug, thiserror::Error)]
#[error("ConfigMap {0} is full: its claims have reached the limit of 1 MiB")]
pub struct ClaimsFull(Key);

impl ClaimsFull {
    pub fn new(namespace: &str) -> Self {
        Self(Key::new(namespace, NAME))
    }
}

/// The ConfigMap as it was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    pub ledger: Ledger,
    /// A replica that has seen this resource version knows every Cluster that the ledger has known.
    pub watermark: Option<u64>,
    /// The ConfigMap's own; nothing if it does not exist.
    pub resource_version: Option<String>,
}

impl Stored {
    pub async fn read(api: &Api, namespace: &str) -> anyhow::Result<Self> {
        let key = Key::new(namespace, NAME);
        let object = api.get(&resource("v1", "ConfigMap"), &key).await;
        match object.with_context(|| format!("cannot read ConfigMap {key}"))? {
            Some(object) => {
                Self::parse(&object).with_context(|| format!("ConfigMap {key} is damaged"))
            }
            None => Ok(Self::default()),
        }
    }

    fn parse(object: &Value) -> anyhow::Result<Self> {
        let mut stored = Self {
            resource_version: object["metadata"]["resourceVersion"]
                .as_str()
                .map(Into::into),
            ..Self::default()
        };
        for (key, text) in object["data"].as_object().into_iter().flatten() {
            let text = text.as_str().unwrap_or_default();
            match key.as_str() {
                "format" if [FORMAT, COMPRESSED_FORMAT].contains(&text) => {}
                "format" => {
                    anyhow::bail!(
                        "it has format {text}, and this classnet knows none after {COMPRESSED_FORMAT}"
                    )
                }
                "watermark" => stored.watermark = text.parse().ok(),
                uid => {
                    let entry =
                        serde_json::from_str(text).with_context(|| format!("entry {uid}"))?;
                    stored.ledger.entries.insert(uid.into(), entry);
                }
            }
        }
        if let Some(encoded) = object["binaryData"][COMPRESSED_KEY].as_str() {
            let compressed = BASE64_STANDARD.decode(encoded)?;
            let reader = BufReader::new(GzDecoder::new(&compressed[..]));
            let mut entries = serde_json::from_reader(reader).context(COMPRESSED_KEY)?;
            stored.ledger.entries.append(&mut entries);
        }
        Ok(stored)
    }

    /// If the claims exceed the limit, removes the entries of `new_uids` and returns those that had one.
    ///
    /// The claims of paused Clusters do not count, so that a paused fleet blocks no allocation.
    pub fn reject_excess_claims(&mut self, mut new_uids: BTreeSet<String>) -> BTreeSet<String> {
        let entries = &mut self.ledger.entries;
        let counted = entries.iter().filter(|(_, entry)| !entry.paused);
        if new_uids.is_empty() || fits_format_1(counted) {
            return BTreeSet::new();
        }
        new_uids.retain(|uid| entries.remove(uid).is_some());
        new_uids
    }

    /// False if someone else wrote first.
    pub async fn write(&self, api: &Api, namespace: &str) -> anyhow::Result<bool> {
        let mut data = BTreeMap::from([("format", FORMAT.to_owned())]);
        if let Some(version) = self.watermark {
            data.insert("watermark", version.to_string());
        }
        let mut binary_data = BTreeMap::new();
        if fits_format_1(&self.ledger.entries) {
            for (uid, entry) in &self.ledger.entries {
                data.insert(uid, json!(entry).to_string());
            }
        } else {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(&to_bytes(&self.ledger.entries))?;
            binary_data.insert(COMPRESSED_KEY, BASE64_STANDARD.encode(encoder.finish()?));
            data.insert("format", COMPRESSED_FORMAT.to_owned());
        }
        let config_maps = resource("v1", "ConfigMap");
        let content = json!({"data": data, "binaryData": binary_data});
        let mut object = DynamicObject::new(NAME, &config_maps).data(content);
        object
            .metadata
            .resource_version
            .clone_from(&self.resource_version);
        let key = Key::new(namespace, NAME);
        let written = match api.write(&config_maps, &key, &object).await {
            Err(error) if has_status(&error, &[404]) => {
                create_namespace(api, namespace).await.map(|()| false)
            }
            written => written,
        };
        written.with_context(|| format!("cannot write ConfigMap {key}"))
    }
}

fn fits_format_1<'a>(entries: impl IntoIterator<Item = (&'a String, &'a Entry)>) -> bool {
    let sizes = entries
        .into_iter()
        .map(|(uid, entry)| uid.len() + to_bytes(entry).len());
    sizes.sum::<usize>() <= MAX_CLAIM_BYTES
}

/// A server that runs outside the cluster has had no chart make its namespace.
async fn create_namespace(api: &Api, name: &str) -> anyhow::Result<()> {
    let namespaces = resource("v1", "Namespace");
    let key = super::cluster_wide(name);
    api.write(&namespaces, &key, &DynamicObject::new(name, &namespaces))
        .await?;
    Ok(())
}

/// The part of the ledger about Clusters that moved away.
pub async fn moved_claims(api: &Api, namespace: &str) -> anyhow::Result<Ledger> {
    let mut ledger = Stored::read(api, namespace).await?.ledger;
    ledger.entries.retain(|_, entry| entry.moved);
    Ok(ledger)
}

/// Releases the claims of these moved Clusters. Returns the entries of all moved ones, those included.
pub async fn release(api: &Api, namespace: &str, clusters: &[Key]) -> anyhow::Result<Vec<Entry>> {
    loop {
        let mut stored = Stored::read(api, namespace).await?;
        let mut moved: Vec<Entry> = stored.ledger.moved().cloned().collect();
        moved.sort_by(|a, b| a.cluster.cmp(&b.cluster));
        for key in clusters {
            anyhow::ensure!(
                moved.iter().any(|entry| entry.cluster == *key),
                "no moved Cluster {key} has a claim; `classnet release` lists those that have"
            );
        }
        stored.ledger.release(clusters);
        if clusters.is_empty() || stored.write(api, namespace).await? {
            return Ok(moved);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_2_has_the_same_claims_as_format_1() {
        let parse = |text| Stored::parse(&serde_json::from_str(text).unwrap()).unwrap();
        assert_eq!(
            parse(include_str!("../../tests/compat/claims-v2.json")),
            parse(include_str!("../../tests/compat/claims-v1.json"))
        );
    }

    #[test]
    fn a_stored_ledger_of_format_1_opens_whole() {
        let object =
            serde_json::from_str(include_str!("../../tests/compat/claims-v1.json")).unwrap();
        let stored = Stored::parse(&object).unwrap();
        assert_eq!(stored.watermark, Some(4711));
        let ranges = |text: &str| vec![text.parse().unwrap()];
        let entry = Entry {
            cluster: Key::new("team-a", "blue"),
            pools: ranges("10.64.0.0/10"),
            unique: ranges("10.65.0.0/16"),
            shared: ranges("10.32.0.0/16"),
            addresses: Vec::new(),
            moved: true,
            paused: false,
        };
        let uid = "5d0c2f1e-7a41-4c8e-9b55-0e6f3a2d9c10";
        assert_eq!(stored.ledger.entries, [(uid.into(), entry)].into());
    }
}
