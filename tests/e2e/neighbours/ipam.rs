//! The tests' part as an IPAM provider.

use reqwest::Method;
use serde_json::{Value, json};

use crate::story::Story;
use crate::support::{items, text};

pub const POOL: &str = "ipam:InClusterIPPool/vips";

impl Story {
    pub fn all(&self, kind: &str) -> Vec<Value> {
        let path = self.lab.collection(kind, &self.namespace);
        items(&self.lab.request(Method::GET, &path, &Value::Null).unwrap()["items"]).to_vec()
    }

    /// Gives each waiting claim the lowest free address of a pool of this size, or says that there is none.
    pub fn serve_claims(&self, size: usize) {
        let addresses = self.all("IPAddress");
        let is_free =
            |address: &String| addresses.iter().all(|it| it["spec"]["address"] != *address);
        let mut free = (1..=size)
            .map(|number| format!("127.0.4.{number}"))
            .filter(is_free);
        for claim in self.all("IPAddressClaim") {
            let name = text(&claim["metadata"]["name"]);
            let mut status = json!({"addressRef": {"name": name}});
            if claim["status"]["addressRef"]["name"] == name {
                continue;
            } else if let Some(address) = free.next() {
                self.lab.apply_raw(&address_for(&claim, &address));
            } else {
                status = json!({"conditions": [{
                    "type": "Ready", "status": "False", "reason": "PoolExhausted", "message": "no address is left",
                    "lastTransitionTime": claim["metadata"]["creationTimestamp"],
                }]});
            }
            self.patch(
                "IPAddressClaim",
                &format!("{name}/status"),
                json!({"status": status}),
            );
        }
    }
}

fn address_for(claim: &Value, address: &str) -> Value {
    let metadata = &claim["metadata"];
    let owner = json!({"apiVersion": claim["apiVersion"], "kind": "IPAddressClaim", "name": metadata["name"], "uid": metadata["uid"]});
    json!({
        "apiVersion": claim["apiVersion"],
        "kind": "IPAddress",
        "metadata": {"name": metadata["name"], "namespace": metadata["namespace"], "ownerReferences": [owner]},
        "spec": {"address": address, "prefix": 24, "claimRef": {"name": metadata["name"]}, "poolRef": claim["spec"]["poolRef"]},
    })
}
