//! What a running workload cluster shows of its network.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;
use serde_json::Value;

use crate::capi::Key;
use crate::json::{items, text};
use crate::net::{Range, San};

const SYSTEM: &str = "kube-system";

/// Each Cluster's, or why it could not be read.
pub type Workloads = BTreeMap<Key, Result<Workload, String>>;

/// All that was read of one.
#[derive(Debug, Default)]
pub struct Workload {
    /// The API server's service ranges. None if it shows them neither as objects nor in its pod.
    pub service_ranges: Vec<Range>,
    /// That of the Service `kubernetes`.
    pub api_address: Option<IpAddr>,
    /// Those of the Services that are labelled as the cluster's DNS.
    pub dns_addresses: Vec<IpAddr>,
    pub services: Vec<Held<IpAddr>>,
    /// Without the pods that have their Node's address.
    pub pods: Vec<Held<IpAddr>>,
    pub node_count: usize,
    pub node_addresses: Vec<Held<IpAddr>>,
    pub node_blocks: Vec<Held<Range>>,
    /// The zones that CoreDNS answers from the cluster's Services.
    pub zones: Vec<String>,
    /// The names and addresses in the API server's certificate.
    pub certificate: Vec<San>,
    pub has_kube_proxy: bool,
}

/// An address or a block, and the name of the object that has it.
#[derive(Debug)]
pub struct Held<T> {
    pub value: T,
    pub holder: String,
}

/// What is read of a Service, a Node, a pod, a ConfigMap, a DaemonSet or a ServiceCIDR.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listed {
    metadata: Metadata,
    spec: Value,
    status: Value,
    data: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    namespace: String,
    name: String,
    labels: BTreeMap<String, String>,
}

impl Listed {
    /// Whether a label says that it is this part of Kubernetes.
    fn is_component(&self, name: &str) -> bool {
        let has_label = |key| self.metadata.labels.get(key).is_some_and(|it| it == name);
        self.metadata.namespace == SYSTEM && (has_label("k8s-app") || has_label("component"))
    }

    /// Leaves out what does not parse, such as a headless Service's `None`.
    fn holds<'a, T: std::str::FromStr>(
        &self,
        texts: impl IntoIterator<Item = &'a Value>,
    ) -> Vec<Held<T>> {
        let holder = match &self.metadata {
            Metadata {
                namespace, name, ..
            } if namespace.is_empty() => name.clone(),
            Metadata {
                namespace, name, ..
            } => format!("{namespace}/{name}"),
        };
        let values = texts.into_iter().filter_map(|it| text(it).parse().ok());
        let hold = |value| Held {
            value,
            holder: holder.clone(),
        };
        values.map(hold).collect()
    }
}

impl Workload {
    /// Takes in a Service.
    pub fn add_service(&mut self, service: &Listed) {
        let mut held = service.holds(items(&service.spec["clusterIPs"]));
        if let Some(first) = held.first() {
            if first.holder == "default/kubernetes" {
                self.api_address = Some(first.value);
            }
            if service.is_component("kube-dns") {
                self.dns_addresses.push(first.value);
            }
        }
        self.services.append(&mut held);
    }

    /// Takes in a Node.
    pub fn add_node(&mut self, node: &Listed) {
        self.node_count += 1;
        let addresses = items(&node.status["addresses"]).iter();
        let internal = addresses.filter(|it| it["type"] == "InternalIP");
        self.node_addresses
            .append(&mut node.holds(internal.map(|it| &it["address"])));
        self.node_blocks
            .append(&mut node.holds(items(&node.spec["podCIDRs"])));
    }

    /// Takes in a ServiceCIDR. These come before the pods.
    pub fn add_service_range(&mut self, object: &Listed) {
        let held = object.holds::<Range>(items(&object.spec["cidrs"]));
        self.service_ranges.extend(held.iter().map(|it| it.value));
    }

    /// Takes in a pod.
    pub fn add_pod(&mut self, pod: &Listed) {
        if matches!(text(&pod.status["phase"]), "Succeeded" | "Failed") {
            return;
        }
        self.has_kube_proxy |= pod.is_component("kube-proxy");
        if self.service_ranges.is_empty() && pod.is_component("kube-apiserver") {
            self.service_ranges = service_flag(&pod.spec["containers"][0]).unwrap_or_default();
        }
        if pod.spec["hostNetwork"] != true {
            let addresses = items(&pod.status["podIPs"]).iter().map(|it| &it["ip"]);
            self.pods.append(&mut pod.holds(addresses));
        }
    }

    /// Takes in a DaemonSet of `kube-system`.
    pub fn add_daemon_set(&mut self, set: &Listed) {
        self.has_kube_proxy |= set.metadata.name == "kube-proxy";
    }

    /// Takes in a ConfigMap of `kube-system`.
    pub fn add_config_map(&mut self, map: &Listed) {
        for line in text(&map.data["Corefile"]).lines() {
            let mut words = line.split_whitespace();
            if words.next() == Some("kubernetes") {
                let zones = words.take_while(|word| !word.starts_with(['{', '#']));
                let zones = zones.map(|zone| zone.trim_end_matches('.').to_lowercase());
                let is_forward = |zone: &String| !zone.ends_with(".arpa") && !zone.contains('/');
                self.zones.extend(zones.filter(is_forward));
            }
        }
    }

    /// The DNS domains that it has: CoreDNS's, or else those that its certificate was made for.
    pub fn domains(&self) -> Vec<&str> {
        if !self.zones.is_empty() {
            return self.zones.iter().map(String::as_str).collect();
        }
        let names = self.certificate.iter().map(San::as_str);
        names
            .filter_map(|name| name.strip_prefix("kubernetes.default.svc."))
            .collect()
    }
}

/// Of repeated flags the last counts.
fn service_flag(container: &Value) -> Option<Vec<Range>> {
    let words = items(&container["command"]).iter();
    let mut words = words.chain(items(&container["args"])).rev();
    let flag = words.find_map(|it| text(it).strip_prefix("--service-cluster-ip-range="))?;
    flag.split(',').map(|range| range.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listed(object: Value) -> Listed {
        serde_json::from_value(object).unwrap()
    }

    #[test]
    fn an_api_server_without_service_cidrs_shows_its_range_in_its_pod() {
        let mut workload = Workload::default();
        workload.add_pod(&listed(json!({
            "metadata": {"namespace": "kube-system", "name": "a", "labels": {"component": "kube-apiserver"}},
            "spec": {"hostNetwork": true, "containers": [{"args": ["--service-cluster-ip-range=10.43.0.0/16"]}]},
            "status": {"podIPs": [{"ip": "192.0.2.1"}]},
        })));
        assert_eq!(workload.service_ranges, ["10.43.0.0/16".parse().unwrap()]);
        assert!(workload.pods.is_empty());
    }

    #[test]
    fn reverse_zones_are_no_domains() {
        let mut workload = Workload::default();
        let corefile =
            ".:53 {\n  kubernetes Blue.Example. in-addr.arpa 10.0.0.0/8 {\n pods insecure }\n}";
        workload.add_config_map(&listed(json!({"data": {"Corefile": corefile}})));
        assert_eq!(workload.domains(), ["blue.example"]);
    }
}
