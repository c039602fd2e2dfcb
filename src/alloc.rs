//! Pools: a pure function from a ledger, a fleet and operations, which the commands and the server share.
//!
//! A Cluster holds a [`Claim`]. It asks with a [`Want`], and is answered with a [`Grant`].

mod addresses;
mod claim;
mod fleet;
mod holders;
mod index;
mod ledger;
#[cfg(test)]
mod tests;
mod want;

pub use claim::Claim;
pub use fleet::{Claimant, Fleet, State};
pub use ledger::{Entry, Ledger};
pub use want::{
    Collision, Coverage, CoverageHolder, Exhausted, Grant, Need, SharedAddress, Shortage, Want,
};

use self::index::Index;
use crate::net::Span;
use crate::network::{Defaults, Pool, Usage};

/// One thing to do with the pools.
#[derive(Clone, Debug)]
pub enum Operation {
    /// Deals a new Cluster its blocks and its endpoint, and notes all that it then holds. It keeps those that it has.
    Deal(Want),
    /// Only looks for collisions.
    Check(Want),
    /// Drops the entry of the Cluster with this UID, which is gone or held, unless it was provisioned.
    GiveBack(String),
}

/// Brings the ledger in line with the fleet, and carries out the operations. Each gets a grant.
pub fn apply(ledger: &mut Ledger, fleet: &Fleet<'_>, operations: &[Operation]) -> Vec<Grant> {
    ledger.tidy(fleet);
    for operation in operations {
        if let Operation::GiveBack(uid) = operation {
            ledger.give_back(uid);
        }
    }
    let before = ledger.clone();
    let mut index = None;
    let mut grants = Vec::new();
    for operation in operations {
        let (Operation::Deal(want) | Operation::Check(want)) = operation else {
            grants.push(Grant::default());
            continue;
        };
        let index = index.get_or_insert_with(|| Index::new(&before, fleet));
        let mut grant = Grant {
            collisions: index.collisions(want),
            coverages: index.find_coverages(want),
            ..Grant::default()
        };
        if !want.claim.addresses.is_empty() {
            grant.shared_address = index.addresses().find_shared(want, &fleet.endpoint_pools);
        }
        if matches!(operation, Operation::Deal(_)) {
            deal(want, &mut grant, index, ledger, fleet);
        }
        grants.push(grant);
    }
    grants
}

fn deal<'a>(
    want: &'a Want,
    grant: &mut Grant,
    index: &mut Index<'a>,
    ledger: &mut Ledger,
    fleet: &Fleet<'_>,
) {
    let mut kept = want.kept.clone();
    let mut kept_addresses = Vec::new();
    if let Some(entry) = ledger.give_back(&want.uid) {
        kept.splice(..0, entry.unique);
        kept_addresses = entry.addresses;
    }
    kept.retain(|block| index.is_free_for(want, *block));
    match want.choose(&kept, |pool, own| index.lowest_free(want, pool, own)) {
        Ok(blocks) => grant.blocks = blocks,
        Err(exhausted) => grant.exhausted = Some(exhausted),
    }
    let mut claim = want.claim.with_blocks(&grant.blocks);
    if want.endpoint == Need::Address {
        let kept = kept_addresses.into_iter().chain(want.kept_address);
        grant.address = index.addresses().choose(want, kept);
        grant.shortage = grant.address.is_none().then_some(Shortage::Exhausted);
        claim.addresses.extend(grant.address);
    }
    let is_refused = (want.minds_collisions && !grant.collisions.is_empty())
        || (want.requires_unique_address && grant.shared_address.is_some());
    let needs_entry = want.is_pooled() || fleet.is_affected_by(&claim);
    let is_short = grant.exhausted.is_some() || grant.shortage.is_some();
    if is_refused || is_short || !needs_entry {
        return;
    }
    let entry = Entry::new(&want.cluster, &claim, State::Claimed);
    ledger.entries.insert(want.uid.clone(), entry);
    index.add(Claimant {
        key: &want.cluster,
        uid: &want.uid,
        claim,
        state: State::Claimed,
    });
}

/// The pools of these classes, each once, in the order of their addresses.
pub fn pools_of<'a>(classes: impl Iterator<Item = &'a Defaults>) -> Vec<Pool> {
    let mut pools: Vec<Pool> = classes
        .flat_map(Defaults::pools)
        .map(|(_, pool)| pool)
        .collect();
    pools.sort_by_key(|pool| (pool.range.span(), pool.block_prefix));
    pools.dedup();
    pools
}

/// The addresses that these classes deal as endpoints.
pub fn endpoint_pools_of<'a>(classes: impl Iterator<Item = &'a Defaults>) -> Vec<Span> {
    let pools = classes.filter_map(|class| class.endpoint_pool.as_ref());
    pools
        .flat_map(|pool| pool.addresses())
        .map(|it| it.span())
        .collect()
}

/// How full each pool is. `reserved_in` gives the reserved ranges of a pool's classes.
pub fn usage(
    ledger: &Ledger,
    fleet: &Fleet<'_>,
    pools: &[Pool],
    reserved_in: impl Fn(Pool) -> Vec<Span>,
) -> Vec<(Pool, Usage)> {
    let index = Index::new(ledger, fleet);
    let mut usage = Vec::new();
    for &pool in pools {
        let mut taken = reserved_in(pool);
        taken.extend(index.blocking(pool, &[pool.range]));
        usage.push((pool, pool.usage(taken)));
    }
    usage
}
