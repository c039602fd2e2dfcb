//! What the guesses about other Clusters leave open for a Cluster that takes a range.

use std::collections::BTreeSet;

use super::guess::{GIVE_AN_EXPORT, make_unsure};
use super::{Before, Sides};
use crate::alloc::{Claim, Exhausted, endpoint_pools_of};
use crate::capi::Cluster;
use crate::files::ReadyCluster;
use crate::net::{Range, Span};
use crate::network::{Pool, Source};
use crate::plan::Plan;
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{Finding, fleet};

/// The pools in which Clusters have blocks that the files do not show.
pub struct UnknownBlocks {
    pools: Vec<Pool>,
    /// The endpoint pools in which Clusters have addresses that the files do not show.
    endpoint_pools: BTreeSet<Span>,
}

impl UnknownBlocks {
    pub fn of<'a>(all: impl Iterator<Item = &'a Before<'a>> + Clone) -> Self {
        let with_address = all.clone().filter(|before| {
            before.ready.compiled.defaults.endpoint_pool.is_some()
                && before
                    .guesses
                    .find_guessed_address(&before.running)
                    .is_some()
        });
        let defaults = with_address.map(|before| &*before.ready.compiled.defaults);
        let endpoint_pools = endpoint_pools_of(defaults).into_iter().collect();
        let mut pools = Vec::new();
        for block in all.flat_map(|before| &before.guesses.blocks) {
            if !pools.contains(&block.pool) {
                pools.push(block.pool);
            }
        }
        Self {
            pools,
            endpoint_pools,
        }
    }

    fn overlapping(&self, range: Range) -> impl Iterator<Item = &Pool> {
        let overlaps = move |pool: &&Pool| pool.range.span().overlaps(range.span());
        self.pools.iter().filter(overlaps)
    }

    /// Blocks take up the same room wherever they are, unless some may lie outside the pool.
    fn may_leave_room(&self, Exhausted { pool, .. }: Exhausted) -> bool {
        let mut earlier = self.overlapping(pool.range);
        earlier.any(|earlier| !pool.range.span().contains(earlier.range.span()))
    }
}

impl Sides<'_> {
    /// Makes a warning of a full pool that may have room, and adds one for each new
    /// range that may be another's block. `running` is the Cluster before the edit, if it ran.
    pub(super) fn doubt_other_clusters(
        &self,
        findings: &mut Vec<Finding>,
        plan: &Plan,
        after: ReadyCluster<'_>,
        running: Option<&Cluster>,
    ) {
        let facts = &plan.facts;
        if let Some(exhausted) = after.grant.and_then(|grant| grant.exhausted)
            && self.unknown_blocks.may_leave_room(exhausted)
        {
            let doubtful = fleet::exhausted(facts, exhausted);
            for finding in findings.iter_mut() {
                if finding.identity() == doubtful.identity() {
                    make_unsure(finding, "which blocks the running Clusters have");
                }
            }
        }
        for range in facts.all_ranges() {
            let is_held = |it| {
                Claim::of_cluster(it)
                    .all_ranges()
                    .contains(&range.value.network())
            };
            if facts.defaults().has_pools()
                && range.origin.source != Source::Pool
                && !running.is_some_and(is_held)
                && let Some(pool) = self.unknown_blocks.overlapping(range.value).next()
            {
                let message = format!(
                    "{range} is refused if it overlaps a block of the pool {pool} that a running Cluster has, \
                     and the files do not show those"
                );
                let finding = findings.push_mut(NOT_EVALUATED.finding(range.field(), message));
                finding.fix(GIVE_AN_EXPORT);
            }
        }
        if let Some(host) = facts
            .own_host()
            .filter(|host| running.is_none() && host.origin.source != Source::Pool)
            && let Some(address) = host.value.ip()
            && self
                .unknown_blocks
                .endpoint_pools
                .iter()
                .any(|pool| pool.contains(address.into()))
        {
            let message = format!(
                "the {host} is denied if a running Cluster has that address from the endpoint pool, and the files do not show those"
            );
            let finding = findings.push_mut(NOT_EVALUATED.finding(host.field(), message));
            finding.fix(GIVE_AN_EXPORT);
        }
        findings.sort();
    }
}
