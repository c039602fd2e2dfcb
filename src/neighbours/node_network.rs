//! The node network that a provider's templates show by themselves.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::named_addresses::{NamedAddress, collect_addresses};
use super::nodes::addresses;
use super::path::select;
use super::{Pools, Provider, ipam};
use crate::capi::{Item, Role, Topology};
use crate::json::text;
use crate::net::{Addresses, Range, Span};

/// What is known of a Cluster's machines without any setting.
#[derive(Clone, Debug, Default)]
pub struct NodeNetwork {
    pub subnets: Vec<Found<Addresses>>,
    /// No template states `subnets`: they are those that the provider makes by default.
    pub is_provider_default: bool,
    /// The addresses of other hosts that the templates and their pools name.
    pub named: Vec<NamedAddress>,
    /// The addresses that machines are given.
    pub dealt: Vec<Found<Span>>,
    pub gateways: Vec<Span>,
    /// The pools that are named and not at hand, each as its kind and name.
    pub missing: Vec<String>,
}

/// A value, and where it was read.
#[derive(Clone, Debug)]
pub struct Found<T> {
    pub value: T,
    /// In words. For an IPAM pool, its kind and its name.
    pub owner: String,
}

impl NodeNetwork {
    /// Reads the patched templates. What cannot be read is left to the provider's own webhook.
    pub fn of(topology: &Topology, pools: &Pools) -> Self {
        let mut network = Self::default();
        // Groups of machines mostly share their templates.
        for item in topology
            .items
            .iter()
            .unique_by(|item| Arc::as_ptr(&item.object))
        {
            collect_addresses(&item.object["spec"], &|| item.title(), &mut network.named);
        }
        let Some(provider) = Provider::of(topology) else {
            return network;
        };
        for item in topology.items.iter().filter(|item| !item.is_stand_in()) {
            match item.role {
                Role::Infrastructure => network.read_cluster(provider, item),
                Role::Machine | Role::ControlPlaneMachine => {
                    network.read_machines(provider, item, pools, &topology.cluster.namespace)
                }
                Role::ControlPlane | Role::Bootstrap => {}
            }
        }
        network
    }

    fn read_cluster(&mut self, provider: &Provider, item: &Item) {
        let is_on = |path| values(item, &[path]).contains(&&Value::Bool(true));
        if !provider.switch.is_none_or(is_on) {
            return;
        }
        for pool in values(item, provider.own_pools) {
            add(&mut self.dealt, ipam::dealt(pool), &item.title());
            self.gateways.extend(ipam::gateway(pool));
        }
        for paths in [provider.subnets, provider.networks] {
            for subnet in values(item, paths)
                .into_iter()
                .filter(|it| !is_for_pods(it))
            {
                // The network then counts as unknown, and not as the default one.
                let Ok(subnet) = addresses(subnet) else {
                    return self.subnets.clear();
                };
                add(&mut self.subnets, subnet, &item.title());
            }
            if !self.subnets.is_empty() {
                return;
            }
        }
        if values(item, provider.existing).is_empty() {
            self.is_provider_default = !provider.defaults.is_empty();
            let defaults = provider.defaults.iter().copied().map(Addresses::Range);
            add(
                &mut self.subnets,
                defaults,
                &format!("{}'s default", provider.name),
            );
        }
    }

    fn read_machines(&mut self, provider: &Provider, item: &Item, pools: &Pools, namespace: &str) {
        for address in values(item, provider.fixed_addresses).into_iter().map(text) {
            let subnet = address
                .parse()
                .map(|it: Range| Addresses::Range(it.network()));
            add(&mut self.subnets, subnet, &item.title());
            let (host, _) = address.split_once('/').unwrap_or((address, ""));
            add(
                &mut self.dealt,
                host.parse().map(Addresses::span),
                &item.title(),
            );
        }
        for reference in values(item, provider.pool_references) {
            let followed = pools.follow(reference, namespace);
            let data_template = (ipam::METAL3_DATA, text(&reference["name"]));
            for &(kind, name) in followed.iter().chain([&data_template]) {
                if let Some(object) = pools.find(kind, name, namespace) {
                    collect_addresses(
                        &object["spec"],
                        &|| format!("{kind} {name}"),
                        &mut self.named,
                    );
                }
            }
            for (kind, name) in followed {
                let owner = format!("{kind} {name}");
                if let Some(pool) = pools.read(kind, name, namespace) {
                    add(&mut self.subnets, pool.subnets, &owner);
                    add(&mut self.dealt, pool.dealt, &owner);
                    self.gateways.extend(pool.gateways);
                } else if !self.missing.contains(&owner) {
                    self.missing.push(owner);
                }
            }
        }
    }
}

fn values<'a>(item: &'a Item, paths: &[&str]) -> Vec<&'a Value> {
    let settings = &item.object["spec"]["template"]["spec"];
    let found = paths.iter().flat_map(|path| select(settings, path));
    found
        .map(|(_, value)| value)
        .filter(|value| *value != "")
        .collect()
}

/// OCI and AWS list the subnets that pods take their addresses from among the others.
fn is_for_pods(subnet: &Value) -> bool {
    let association = &subnet["tags"]["sigs.k8s.io/cluster-api-provider-aws/association"];
    subnet["role"] == "pod" || association == "secondary"
}

fn add<T: PartialEq>(found: &mut Vec<Found<T>>, values: impl IntoIterator<Item = T>, owner: &str) {
    // Each group of machines names the same pool again.
    let known = found.len();
    for value in values {
        if found[..known].iter().all(|other| other.value != value) {
            let owner = owner.into();
            found.push(Found { value, owner });
        }
    }
}
