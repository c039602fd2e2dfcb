//! Endpoints from a pool. Each is one address, which no other Cluster may hold.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use smallvec::SmallVec;

use super::{Claimant, SharedAddress, State, Want};
use crate::capi::Key;
use crate::net::{Runs, Span};

/// The addresses of all Clusters' endpoints.
#[derive(Default)]
pub struct AddressBook<'a> {
    /// The IPv4 ones, then the IPv6 ones.
    taken: [Runs; 2],
    holders: BTreeMap<IpAddr, SmallVec<(&'a Key, State), 1>>,
    /// Those that are known to belong to a pool, whether or not a class still names that.
    pool_addresses: BTreeSet<IpAddr>,
}

impl<'a> AddressBook<'a> {
    pub fn add(&mut self, claimant: &Claimant<'a>) {
        self.pool_addresses.extend(claimant.claim.pool_address);
        for &address in &claimant.claim.addresses {
            let span = Span::from(address);
            self.taken[span.family.pick(0, 1)].insert(span.first..=span.last);
            let holders = self.holders.entry(address).or_default();
            holders.push((claimant.key, claimant.state));
        }
    }

    /// The first of `kept` that is still in the pool and no rival's, else the lowest that is free.
    pub fn choose(&self, want: &Want, kept: impl IntoIterator<Item = IpAddr>) -> Option<IpAddr> {
        let still_fits = |address: &IpAddr| {
            let mut holders = self.holders.get(address).into_iter().flatten();
            want.addresses
                .iter()
                .any(|span| span.contains((*address).into()))
                && !holders.any(|&(key, state)| want.is_rival(key, state))
        };
        let lowest_free = || want.addresses.iter().find_map(|span| self.lowest_in(*span));
        kept.into_iter().find(still_fits).or_else(lowest_free)
    }

    /// The first of a Cluster's own addresses that belongs to an endpoint pool and that a rival has too.
    pub fn find_shared(&self, want: &Want, endpoint_pools: &[Span]) -> Option<SharedAddress> {
        want.claim.addresses.iter().find_map(|&address| {
            let mut holders = self.holders.get(&address)?.iter();
            let (other, _) = holders.find(|&&(key, state)| want.is_rival(key, state))?;
            let is_in_pool = want.claim.pool_address == Some(address)
                || self.pool_addresses.contains(&address)
                || endpoint_pools
                    .iter()
                    .any(|pool| pool.contains(address.into()));
            is_in_pool.then(|| SharedAddress {
                address,
                other: Some((*other).clone()),
            })
        })
    }

    fn lowest_in(&self, mut span: Span) -> Option<IpAddr> {
        if let Some(last) = self.taken[span.family.pick(0, 1)].end_of(span.first) {
            span.first = last.checked_add(1)?;
        }
        (span.first <= span.last).then(|| span.start())
    }
}
