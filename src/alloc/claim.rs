//! The ranges and the addresses that a Cluster holds.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use serde_json::Value;
use smallvec::SmallVec;

use crate::capi::{Capi, Cluster};
use crate::distro;
use crate::net::{Host, Range};
use crate::network::{Block, Defaults, Input, Network, Pool, Record, Source};

/// A Cluster's pod and service ranges, beside the pools that it draws on.
///
/// The lists are inline, since each allocation looks at the claim of every Cluster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    pub ranges: SmallVec<Held, 2>,
    pub pools: SmallVec<Range, 2>,
    /// Those of its endpoint and its override.
    pub addresses: SmallVec<IpAddr, 1>,
    /// The one of `addresses` that is known to belong to an endpoint pool, which may be an IPAM pool.
    pub pool_address: Option<IpAddr>,
    /// Its class's `poolSelector` leaves it out.
    pub is_exempt: bool,
}

/// One range of a claim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Held {
    pub input: Input,
    pub range: Range,
    pub kind: Kind,
}

/// How a Cluster came by a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A pool dealt it.
    Block,
    /// The Cluster has it in place of a block.
    OwnBlock,
    /// Its author wrote it, and there is no pool for it.
    Written,
    /// A default, which other Clusters have too.
    Default,
}

impl Kind {
    /// Whether no other Cluster of the pool may overlap it.
    pub fn is_unique(self) -> bool {
        matches!(self, Self::Block | Self::OwnBlock)
    }
}

impl Claim {
    /// Every range that a Cluster's record, its spec or its control plane gives it.
    pub fn new(record: &Record, spec: &Network, runs: &Network) -> Self {
        let mut claim = Self::default();
        let recorded = record.known().map(|delivered| &delivered.network);
        for network in recorded.into_iter().chain([spec, runs]) {
            for input in Network::RANGES {
                let ranges = network.sourced_ranges(input);
                for range in ranges {
                    let kind = match range.origin {
                        // A record does not say which of two ranges was dealt. `under` tells by the pools.
                        Source::Pool if ranges.len() == 1 => Kind::Block,
                        Source::Cluster | Source::Variable => Kind::Written,
                        _ => Kind::Default,
                    };
                    let range = range.value.network();
                    claim.ranges.push(Held { input, range, kind });
                }
            }
            claim = claim.at(network.endpoint.as_ref().map(|it| &it.value.host));
        }
        let pool_endpoint = record.known().and_then(|it| it.pool_endpoint.as_ref());
        claim.pool_address = pool_endpoint.and_then(|endpoint| endpoint.value.host.ip());
        let host = record.known().and_then(|it| it.cluster_host.as_ref());
        claim.at(host).without_repeats()
    }

    /// The same with the address of one more endpoint.
    pub fn at(mut self, host: Option<&Host>) -> Self {
        let address = host.and_then(Host::ip);
        self.addresses
            .extend(address.filter(|it| !self.addresses.contains(it)));
        self
    }

    /// The same from the Cluster alone, whatever its class. Its record and its control plane count once it runs.
    pub fn of_cluster(cluster: &Cluster) -> Self {
        let spec = Network::of_spec(&cluster.spec.cluster_network, &mut Vec::new());
        let host = cluster
            .spec
            .control_plane_endpoint
            .parsed()
            .map(|it| it.host);
        if !cluster.is_provisioned() {
            return Self::new(&Record::Absent, &spec, &spec).at(host.as_ref());
        }
        let control_plane = cluster.spec.control_plane_ref.as_ref();
        let distro = distro::of_reference(control_plane.map_or("", |reference| &reference.kind));
        let record = Record::read(cluster.record());
        let runs = match record.known().is_some_and(|it| it.control_plane.is_some()) {
            true => spec.clone().or(distro.fallback()),
            false => distro.runs(&Value::Null, &spec, Capi::NEWEST, &mut Vec::new()),
        };
        Self::new(&record, &spec, &runs).at(host.as_ref())
    }

    /// This claim, with what only the other has.
    pub fn and(mut self, other: &Self) -> Self {
        self.ranges.extend(&other.ranges);
        self.pool_address = self.pool_address.or(other.pool_address);
        for &address in &other.addresses {
            self = self.at(Some(&Host::Ip(address)));
        }
        self.without_repeats()
    }

    /// The first mention of a range gives its kind.
    fn without_repeats(mut self) -> Self {
        let mut seen = BTreeSet::new();
        self.ranges
            .retain(|held| seen.insert((held.input == Input::Pods, held.range.span())));
        self.ranges.shrink_to_fit();
        self
    }

    /// The claim of a Cluster with these labels in a class with these defaults.
    pub fn under(mut self, defaults: &Defaults, labels: &BTreeMap<String, String>) -> Self {
        if defaults.pools_select(labels) {
            for (input, pool) in defaults.pools() {
                self.draw_on(input, pool);
            }
        } else {
            self.is_exempt = defaults.pools().next().is_some();
        }
        // A block stays a block when its Cluster or its class leaves the pool.
        for held in &self.ranges {
            if held.kind == Kind::Block && !overlap(&self.pools, &[held.range]) {
                self.pools.push(held.range);
            }
        }
        self
    }

    fn draw_on(&mut self, input: Input, pool: Pool) {
        self.pools.push(pool.range);
        for held in &mut self.ranges {
            if held.input != input || held.range.family() != pool.family() {
                continue;
            }
            held.kind = match held.kind {
                Kind::Block => Kind::Block,
                Kind::Default if pool.has_block(held.range) => Kind::Block,
                _ => Kind::OwnBlock,
            };
        }
    }

    pub(super) fn with_blocks(&self, blocks: &[Block]) -> Self {
        let mut claim = self.clone();
        for &Block { input, range } in blocks {
            let kind = Kind::Block;
            claim.ranges.push(Held { input, range, kind });
        }
        claim.without_repeats()
    }

    /// Its ranges alone.
    pub fn all_ranges(&self) -> Vec<Range> {
        self.ranges.iter().map(|held| held.range).collect()
    }

    /// Whether it draws on a pool that overlaps one of these.
    pub fn is_related(&self, pools: &[Range]) -> bool {
        overlap(&self.pools, pools)
    }

    /// Whether `range`, which is one of its own, covers the whole of a pool that it does not draw on. It then blocks none of `pool`.
    pub(super) fn covers(&self, range: Range, pool: Pool) -> bool {
        range.span().contains(pool.range.span())
            && !pool.has_block(range)
            && !self.is_related(&[pool.range])
    }
}

fn overlap(ours: &[Range], theirs: &[Range]) -> bool {
    let overlaps_theirs = |range: &Range| {
        theirs
            .iter()
            .any(|other| range.span().overlaps(other.span()))
    };
    ours.iter().any(overlaps_theirs)
}

/// Whether a range lies in a pool and is not the whole of it.
pub fn lies_inside(range: Range, pool: Range) -> bool {
    range != pool && pool.span().contains(range.span())
}
