//! The ConfigMap of claims, and the moves that it remembers.

use serde_json::{Value, json};

use super::{Site, wait_until};
use crate::api::Place;
use crate::support::fixtures::setup;
use crate::support::{items, text};

impl Site {
    pub fn ledger_place() -> Place {
        Place::new("ConfigMap", "classnet-system", "classnet-claims")
    }

    /// The ledger's entry for a Cluster's uid, or `null`.
    pub fn claim(&self, cluster: &Value) -> Value {
        let ledger = self.api.get(&Self::ledger_place()).unwrap_or_default();
        let entry = ledger["data"][text(&cluster["metadata"]["uid"])].as_str();
        entry.map_or(Value::Null, |entry| serde_json::from_str(entry).unwrap())
    }

    /// Runs a new Cluster of the class `small`, and returns the pods that it was dealt.
    #[track_caller]
    pub fn deal(&self, name: &str) -> String {
        self.run(&setup(&format!("name: {name}")));
        self.pods(name)
    }

    /// A claim outlasts its use until a replica next tidies the ledger.
    #[track_caller]
    pub fn wait_until_unclaimed(&self, cluster: &Value) {
        wait_until("the claim goes", || self.claim(cluster).is_null());
    }

    /// Pauses a Cluster, and waits until a replica has noted that.
    #[track_caller]
    pub fn pause(&self, name: &str) {
        self.edit(name, "spec: {paused: true}").admitted();
        let cluster = self.cluster(name);
        wait_until("the ledger notes the pause", || {
            self.claim(&cluster)["paused"] == true
        });
    }

    /// Before `clusterctl move` deletes a Cluster, it replaces all annotations with this mark.
    #[track_caller]
    pub fn mark_for_move(&self, name: &str) {
        let mut cluster = self.cluster(name);
        cluster["spec"]["paused"] = true.into();
        cluster["metadata"]["annotations"] =
            json!({"clusterctl.cluster.x-k8s.io/delete-for-move": ""});
        self.write(cluster).admitted();
    }

    /// The names that `classnet release` lists.
    pub fn moved(&self) -> Vec<String> {
        let listed = self.command("release").ok().json();
        let moved = items(&listed["moved"]).iter();
        moved.map(|claim| text(&claim["name"]).into()).collect()
    }

    #[track_caller]
    pub fn wait_until_moved(&self, cluster: &Value) {
        wait_until("the ledger notes the move", || {
            self.claim(cluster)["moved"] == true
        });
    }
}
