//! The pools of IPAM providers.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::nodes::addresses;
use super::path::select;
use crate::json::{items, text};
use crate::net::{Addresses, Range, Span};
use crate::network::PoolRef;

/// A kind of pool, or of object that leads to pools.
pub struct PoolKind {
    pub group: &'static str,
    pub kind: &'static str,
}

const METAL3_POOL: &str = "IPPool";
pub(super) const METAL3_DATA: &str = "Metal3DataTemplate";

/// Those that classnet reads.
pub const POOL_KINDS: [PoolKind; 4] = [
    PoolKind {
        group: PoolRef::GROUP,
        kind: "InClusterIPPool",
    },
    PoolKind {
        group: PoolRef::GROUP,
        kind: "GlobalInClusterIPPool",
    },
    PoolKind {
        group: "ipam.metal3.io",
        kind: METAL3_POOL,
    },
    PoolKind {
        group: "infrastructure.cluster.x-k8s.io",
        kind: METAL3_DATA,
    },
];

/// By kind and name, and then by namespace.
type Objects = BTreeMap<(String, String), BTreeMap<String, Value>>;

/// The objects of those kinds that are at hand. An earlier set hides a later one's.
#[derive(Clone, Debug, Default)]
pub struct Pools(Vec<Arc<Objects>>);

/// What one pool has.
#[derive(Default)]
pub struct IpamPool {
    /// Those that its addresses are in.
    pub subnets: Vec<Addresses>,
    pub dealt: Vec<Span>,
    pub gateways: Vec<Span>,
}

impl Pools {
    /// These objects, and then those of `self`.
    pub fn after<'a>(&self, objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut own = Objects::new();
        for object in objects {
            let metadata = &object["metadata"];
            let key = (text(&object["kind"]).into(), text(&metadata["name"]).into());
            let namespace = text(&metadata["namespace"]).into();
            own.entry(key)
                .or_default()
                .insert(namespace, object.clone());
        }
        Self([Arc::new(own)].into_iter().chain(self.0.clone()).collect())
    }

    /// The pool that an object in this namespace refers to.
    pub fn read(&self, kind: &str, name: &str, namespace: &str) -> Option<IpamPool> {
        let spec = &self.find(kind, name, namespace)?["spec"];
        if kind != METAL3_POOL {
            return Some(IpamPool::of(spec));
        }
        let mut pool = IpamPool::default();
        for part in items(&spec["pools"]) {
            let prefix = part.get("prefix").unwrap_or(&spec["prefix"]).as_u64();
            // Metal3's `subnet` bounds what is dealt, and the machines' subnet is that of `prefix`.
            let bounds = text(&part["subnet"]).parse::<Range>().ok();
            let mut dealt = dealt(part);
            if dealt.is_empty() {
                dealt.extend(bounds.map(|it| Addresses::Range(it).hosts()));
            }
            let around = |span: &Span| Range::around(span.start(), prefix?.try_into().ok()?);
            let subnet = dealt.first().and_then(around).or(bounds);
            pool.subnets.extend(subnet.map(Addresses::Range));
            pool.dealt.extend(dealt);
            pool.gateways
                .extend([gateway(spec), gateway(part)].concat());
        }
        Some(pool)
    }

    /// The kind and the name of each pool that a machine template's reference leads to. Metal3's has no kind,
    /// and names a template for the machine's network data.
    pub(super) fn follow<'a>(
        &'a self,
        reference: &'a Value,
        namespace: &str,
    ) -> Vec<(&'a str, &'a str)> {
        let name = text(&reference["name"]);
        if let Some(kind) = reference["kind"]
            .as_str()
            .filter(|kind| *kind != METAL3_DATA)
        {
            return vec![(kind, name)];
        }
        let Some(data) = self.find(METAL3_DATA, name, namespace) else {
            return vec![(METAL3_DATA, name)];
        };
        let mut pools = Vec::new();
        for (_, network) in select(data, "spec.networkData.networks.ipv*.*") {
            let reference = &network["fromPoolRef"];
            let name = reference["name"]
                .as_str()
                .or(network["ipAddressFromIPPool"].as_str());
            let kind = reference["kind"].as_str().filter(|kind| !kind.is_empty());
            pools.extend(name.map(|name| (kind.unwrap_or(METAL3_POOL), name)));
        }
        pools
    }

    /// A file may leave the namespace to kubectl, and a global pool has none.
    pub(super) fn find(&self, kind: &str, name: &str, namespace: &str) -> Option<&Value> {
        let key = (kind.to_owned(), name.to_owned());
        let mut namesakes = self.0.iter().filter_map(|objects| objects.get(&key));
        namesakes.find_map(|it| it.get(namespace).or(it.get("")))
    }
}

impl IpamPool {
    /// One in the form of the in-cluster provider, which Proxmox has too.
    fn of(spec: &Value) -> Self {
        Self {
            subnets: addresses(spec).unwrap_or_default(),
            dealt: dealt(spec),
            gateways: gateway(spec),
        }
    }
}

/// What a pool deals, whether it lists `addresses` or has a `start` and an `end`.
pub(super) fn dealt(pool: &Value) -> Vec<Span> {
    let read = |value: &Value| addresses(value).unwrap_or_default();
    if pool["start"].is_string() {
        let run = format!("{}-{}", text(&pool["start"]), text(&pool["end"]));
        return run.parse().into_iter().map(Addresses::span).collect();
    }
    let spans = |value: &Value| read(value).into_iter().map(Addresses::span);
    let mut excluded = gateway(pool);
    excluded.extend(spans(&pool["excludedAddresses"]));
    if pool["allocateReservedIPAddresses"] != true {
        excluded.extend(read(pool).into_iter().flat_map(Addresses::ends));
    }
    spans(&pool["addresses"])
        .flat_map(|span| span.without(&excluded))
        .collect()
}

/// That of a pool, if it names one.
pub(super) fn gateway(pool: &Value) -> Vec<Span> {
    let gateway = addresses(&pool["gateway"]).unwrap_or_default();
    gateway.into_iter().map(Addresses::span).collect()
}
