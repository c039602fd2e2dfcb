//! Kubernetes Events on a Cluster: one when its network is written, and one for each reason that holds it.
//!
//! An Event's name follows from what it says, so the API server refuses the copy of another replica or of a restart.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use data_encoding::HEXLOWER;
use kube::api::DynamicObject;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::api::{Api, resource};
use super::in_time;
use crate::capi::{Cluster, ClusterNetwork, EXTENSION_NAME, Key};
use crate::net::Endpoint;
use crate::text::list;

/// What the API server allows for the note of an Event.
const MAX_MESSAGE: usize = 1024;
const MAX_NAME_STEM: usize = 200;
const MAX_CLUSTERS: usize = 2000;
const MAX_HISTORY: usize = 32;

/// What has happened to a Cluster.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
pub enum Reason {
    NetworkWritten,
    CreationHeld,
    UpgradeHeld,
}

/// Digests of what each Cluster was told, the latest last, by UID.
type Histories = BTreeMap<String, Vec<String>>;

/// Posts in the background, so that no hook waits for an Event or fails with one.
#[derive(Clone)]
pub struct Events {
    api: Api,
    histories: Arc<Mutex<Histories>>,
}

impl Events {
    /// One for each server.
    pub fn new(api: Api) -> Self {
        Self {
            api,
            histories: Arc::default(),
        }
    }

    /// A write that changes only the record says nothing new, and gets no second Event.
    pub(super) fn written(
        &self,
        cluster: &Cluster,
        network: &ClusterNetwork,
        endpoint: Option<&Endpoint>,
    ) {
        let mut parts = Vec::new();
        for (name, ranges) in [("pods", &network.pods), ("services", &network.services)] {
            if !ranges.cidr_blocks.is_empty() {
                parts.push(format!("{name} {}", list(&ranges.cidr_blocks)));
            }
        }
        if !network.service_domain.is_empty() {
            parts.push(format!("DNS domain {}", network.service_domain));
        }
        parts.extend(endpoint.map(|endpoint| format!("endpoint {endpoint}")));
        let mut message = "classnet has written the Cluster's network".to_owned();
        if !parts.is_empty() {
            message += &format!(": {}", parts.join("; "));
        }
        self.post(cluster, Reason::NetworkWritten, &message);
    }

    /// Does nothing if that is what the Cluster was told last.
    pub(super) fn post(&self, cluster: &Cluster, reason: Reason, message: &str) {
        let change = digest(&[reason.into(), message]);
        let uid = cluster.metadata.uid.clone();
        let Some(repeats) = self.note(&uid, &change) else {
            return;
        };
        let key = cluster.metadata.key();
        let stem = &key.name[..key.name.floor_char_boundary(MAX_NAME_STEM)];
        let suffix = digest(&[&uid, &change, &repeats.to_string()]);
        let name = format!("{}.{suffix}", stem.trim_end_matches(['.', '-']));
        let event = event(&name, cluster, reason, message);
        let this = self.clone();
        tokio::spawn(async move {
            let (events, place) = (resource("v1", "Event"), Key::new(&key.namespace, &name));
            if let Err(why) = in_time(this.api.write(&events, &place, &event)).await {
                tracing::warn!(cluster = %key, error = why, "cannot post an Event");
                this.forget(&uid, &change);
            }
        });
    }

    /// How often the Cluster has had this change before; nothing if it is the latest, and so only a retry.
    fn note(&self, uid: &str, change: &str) -> Option<usize> {
        let mut histories = self.histories();
        if histories.len() >= MAX_CLUSTERS && !histories.contains_key(uid) {
            histories.clear();
        }
        let history = histories.entry(uid.into()).or_default();
        if history.last().is_some_and(|latest| latest == change) {
            return None;
        }
        if history.len() >= MAX_HISTORY {
            history.remove(0);
        }
        let repeats = history.iter().filter(|earlier| *earlier == change).count();
        history.push(change.into());
        Some(repeats)
    }

    /// So that the hook's next call tries again.
    fn forget(&self, uid: &str, change: &str) {
        if let Some(history) = self.histories().get_mut(uid) {
            history.pop_if(|latest| latest == change);
        }
    }

    fn histories(&self) -> MutexGuard<'_, Histories> {
        self.histories
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

fn event(name: &str, cluster: &Cluster, reason: Reason, message: &str) -> DynamicObject {
    let mut message = message.to_owned();
    if message.len() > MAX_MESSAGE {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE - 3));
        message += "...";
    }
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let key = cluster.metadata.key();
    let kind = match reason {
        Reason::NetworkWritten => "Normal",
        Reason::CreationHeld | Reason::UpgradeHeld => "Warning",
    };
    DynamicObject::new(name, &resource("v1", "Event")).data(json!({
        "involvedObject": {
            "apiVersion": cluster.api_version,
            "kind": "Cluster",
            "namespace": key.namespace,
            "name": key.name,
            "uid": cluster.metadata.uid,
        },
        "type": kind,
        "reason": <&str>::from(reason),
        "message": message,
        "source": {"component": EXTENSION_NAME},
        "reportingComponent": EXTENSION_NAME,
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }))
}

fn digest(parts: &[&str]) -> String {
    let mut hex = HEXLOWER.encode(&Sha256::digest(parts.join("\n")));
    hex.truncate(16);
    hex
}
