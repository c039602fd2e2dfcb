//! What a Cluster asks of the pools, and what it gets.

use std::net::IpAddr;
use std::sync::Arc;

use super::addresses::AddressBook;
use super::{Claim, State};
use crate::capi::Key;
use crate::net::{Range, Runs, Span};
use crate::network::{Block, Input, Pool, PoolRef, Usage};

/// What a Cluster asks for.
#[derive(Clone, Debug, Default)]
pub struct Want {
    pub cluster: Key,
    pub uid: String,
    pub is_running: bool,
    /// What it holds besides the blocks that it asks for.
    pub claim: Claim,
    /// The ranges that it runs with already. The others are new.
    pub standing: Vec<Range>,
    /// It takes a block of each.
    pub pools: Vec<(Input, Pool)>,
    /// Blocks that it was dealt before, and would like to keep.
    pub kept: Vec<Range>,
    /// Its other ranges, and its nodes and endpoints.
    pub avoid: Vec<Span>,
    /// The reserved ranges, which all Clusters of a class share.
    pub reserved: Arc<[Span]>,
    /// A collision holds the Cluster, so it then claims nothing.
    pub minds_collisions: bool,
    /// If `true`, a shared pool address blocks creation and no claim is stored.
    pub requires_unique_address: bool,
    pub endpoint: Need,
    /// What its class deals as endpoints, even if it has its own.
    pub addresses: Vec<Span>,
    /// The one that it was dealt before.
    pub kept_address: Option<IpAddr>,
}

/// Where a Cluster's endpoint has to come from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Need {
    /// It has one, or its provider picks one.
    #[default]
    Nothing,
    /// From the `addresses` of its want.
    Address,
    Ipam(PoolRef),
}

/// Why a Cluster has no endpoint yet.
#[derive(Clone, Debug)]
pub enum Shortage {
    Exhausted,
    /// What is known of its IPAddressClaim.
    Waiting(String),
}

/// The answer to a `Want`.
#[derive(Clone, Debug, Default)]
pub struct Grant {
    pub blocks: Vec<Block>,
    pub exhausted: Option<Exhausted>,
    pub collisions: Vec<Collision>,
    /// For its endpoint.
    pub address: Option<IpAddr>,
    pub shortage: Option<Shortage>,
    pub shared_address: Option<SharedAddress>,
    pub coverages: Vec<Coverage>,
}

/// An address of an endpoint pool that another Cluster has too, with any port.
#[derive(Clone, Debug)]
pub struct SharedAddress {
    pub address: IpAddr,
    /// `None` where the reader may not know of it.
    pub other: Option<Key>,
}

/// A pool that lies entirely inside a range of a Cluster that does not draw on it.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub pool: Pool,
    pub holder: CoverageHolder,
}

/// The Cluster whose range covers a pool.
#[derive(Clone, Debug)]
pub enum CoverageHolder {
    /// The Cluster that asks, with this range.
    Own(Range),
    /// Another one. The Cluster that asks takes a block for `input`.
    Other { input: Input, cluster: Option<Key> },
}

/// A pool without a block to give.
#[derive(Clone, Copy, Debug)]
pub struct Exhausted {
    pub input: Input,
    pub pool: Pool,
    pub usage: Usage,
}

/// A range that overlaps one of another Cluster, and is the one that has to give way.
#[derive(Clone, Debug)]
pub struct Collision {
    pub ours: Range,
    pub theirs: Range,
    /// Nothing where the reader may not know of it.
    pub other: Option<Key>,
}

impl Want {
    /// Whether the ledger has to know of the Cluster.
    pub fn is_pooled(&self) -> bool {
        !self.claim.pools.is_empty() || !self.addresses.is_empty() || self.endpoint == Need::Address
    }

    /// Whether it has to be dealt anything.
    pub fn asks_for_anything(&self) -> bool {
        !self.pools.is_empty() || self.endpoint == Need::Address
    }

    /// Whether that is another Cluster, and one that firmly holds its claim.
    pub(super) fn is_rival(&self, key: &Key, state: State) -> bool {
        // Under the same name there can only be this Cluster, one that is gone, or one that moved away.
        let is_same = *key == self.cluster && (state != State::Moved || self.is_running);
        state != State::Waiting && !is_same
    }

    /// A block of each pool: one of `kept` if that still fits, else the lowest that is free.
    ///
    /// `lowest_free` is given the blocks of the Cluster's own addresses, and knows the reserved ones.
    pub(super) fn choose(
        &self,
        kept: &[Range],
        mut lowest_free: impl FnMut(Pool, &Runs) -> Option<Range>,
    ) -> Result<Vec<Block>, Exhausted> {
        let mut avoid = self.avoid.clone();
        let mut blocks = Vec::new();
        for &(input, pool) in &self.pools {
            let still_fits = |block: &Range| {
                let mut in_the_way = avoid.iter().chain(&*self.reserved);
                pool.has_block(*block) && !in_the_way.any(|span| span.overlaps(block.span()))
            };
            let range = match kept.iter().copied().find(still_fits) {
                None => lowest_free(pool, &pool.blocks_of(avoid.iter().copied())),
                kept => kept,
            };
            let Some(range) = range else {
                let usage = pool.usage([pool.range.span()]);
                return Err(Exhausted { input, pool, usage });
            };
            avoid.push(range.span());
            blocks.push(Block { input, range });
        }
        Ok(blocks)
    }

    /// What the Cluster would get if it were alone, which is enough to check it before it claims anything.
    pub fn provisional_grant(&self) -> Grant {
        let lowest_free = |pool: Pool, own: &Runs| {
            pool.lowest_outside(&[own, &pool.blocks_of(self.reserved.iter().copied())])
        };
        let address = match self.endpoint {
            Need::Address => AddressBook::default().choose(self, self.kept_address),
            _ => self.kept_address,
        };
        Grant {
            blocks: self.choose(&self.kept, lowest_free).unwrap_or_default(),
            address,
            ..Grant::default()
        }
    }
}

impl Grant {
    /// Removes the names of all other Clusters, and returns them.
    pub fn anonymize(&mut self) -> Vec<Key> {
        let collisions = self
            .collisions
            .iter_mut()
            .map(|collision| &mut collision.other);
        let address = self
            .shared_address
            .iter_mut()
            .map(|shared| &mut shared.other);
        let coverages =
            self.coverages
                .iter_mut()
                .filter_map(|coverage| match &mut coverage.holder {
                    CoverageHolder::Other { cluster, .. } => Some(cluster),
                    CoverageHolder::Own(_) => None,
                });
        let others = collisions.chain(address).chain(coverages);
        others.filter_map(Option::take).collect()
    }
}
