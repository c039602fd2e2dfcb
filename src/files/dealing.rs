//! Pools without a management cluster: blocks are dealt among the Clusters given, in order.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use rayon::prelude::*;

use super::{Entry, Home, ReadyCluster, Workspace};
use crate::alloc::{
    self, Claim, Claimant, CoverageHolder, Fleet, Grant, Ledger, Operation, State, Want,
};
use crate::capi::{Cluster, Key};
use crate::net::Range;
use crate::network::Defaults;

/// What a Cluster held before an edit.
pub struct Earlier {
    pub ranges: Vec<Range>,
    /// Those that only stand in for blocks which the files do not show.
    pub guessed_blocks: Vec<Range>,
    /// The same for the address of its endpoint.
    pub guessed_address: Option<IpAddr>,
}

/// What each Cluster held before an edit; nothing for one that did not run.
pub type Standing<'a> = &'a (dyn Fn(&Entry<Cluster>) -> Option<Earlier> + Sync);

/// What the pools give the Clusters of an inventory, and what they have against them.
#[derive(Default)]
pub struct Grants {
    /// For each Cluster with a class, by its index. Empty if no class has a pool.
    pub with_class: Vec<Grant>,
    /// For the Clusters that have no usable class, where the pools have something against them.
    pub without_class: BTreeMap<Key, Grant>,
}

/// A build that brings its own classes may be for another management cluster, so its Clusters are dealt apart.
pub fn deal(workspace: &Workspace, standing: Standing<'_>) -> Grants {
    let mut grants = Grants::default();
    if !workspace
        .classes()
        .any(|(_, class)| class.defaults.has_pools())
    {
        return grants;
    }
    let inventory = &workspace.inventory;
    let mut fleets: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut others: Vec<_> = inventory.classless.iter().collect();
    for (index, entry) in inventory.clusters.iter().enumerate() {
        match workspace.ready(index) {
            Ok(ready) => fleets
                .entry(ready.class.home.build_id())
                .or_default()
                .push(index),
            Err(_) => others.push(entry),
        }
    }
    if fleets.is_empty() {
        fleets.insert("", Vec::new());
    }
    grants.with_class = vec![Grant::default(); inventory.clusters.len()];
    let bystanders: BTreeSet<Key> = inventory
        .bystanders
        .iter()
        .map(|cluster| cluster.metadata.key())
        .collect();
    for (build, members) in &fleets {
        let is_beside =
            |home: &Home| home.build_id() == *build || !fleets.contains_key(home.build_id());
        let beside = others.iter().filter(|entry| is_beside(&entry.home));
        let beside: Vec<Want> = beside
            .map(|entry| build_want_without_class(&entry.object))
            .collect();
        let classes = workspace
            .classes()
            .filter(|(entry, _)| is_beside(&entry.home));
        let defaults: Vec<&Defaults> = classes.map(|(_, class)| &*class.defaults).collect();
        let mut results = deal_among(workspace, members, &beside, &defaults, standing).into_iter();
        for (index, mut grant) in members.iter().zip(&mut results) {
            // A Cluster among the inputs gets the warning for its own range.
            grant.coverages.retain(|coverage| match &coverage.holder {
                CoverageHolder::Other {
                    cluster: Some(key), ..
                } => bystanders.contains(key),
                _ => true,
            });
            grants.with_class[*index] = grant;
        }
        for (want, grant) in beside.into_iter().zip(results) {
            if grant.shared_address.is_some() || !grant.coverages.is_empty() {
                grants.without_class.insert(want.cluster, grant);
            }
        }
    }
    grants
}

/// A grant for each of `members`, which are indices of Clusters whose class can be used, and then for each of `beside`.
fn deal_among(
    workspace: &Workspace,
    members: &[usize],
    beside: &[Want],
    defaults: &[&Defaults],
    standing: Standing<'_>,
) -> Vec<Grant> {
    let mut wants: Vec<Want> = members
        .par_iter()
        .map(|index| want(workspace, *index))
        .collect();
    let mut guessed = Vec::new();
    for (want, index) in wants.iter_mut().zip(members) {
        if let Some(earlier) = standing(&workspace.inventory.clusters[*index]) {
            guessed.push((want.cluster.clone(), take_guesses(want, &earlier)));
            want.standing = earlier.ranges;
        }
    }
    let bystanders = workspace.inventory.bystanders.iter();
    let bystanders: Vec<Want> = bystanders.map(build_want_without_class).collect();

    // Files have no order of arrival, so each Cluster holds its own ranges firmly from the start.
    let mut fleet = Fleet {
        pools: alloc::pools_of(defaults.iter().copied()),
        endpoint_pools: alloc::endpoint_pools_of(defaults.iter().copied()),
        ..Fleet::default()
    };
    let mut hold = |key, claim, state| {
        fleet.present.push(Claimant {
            key,
            uid: "",
            claim,
            state,
        })
    };
    for want in wants.iter().chain(beside).chain(&bystanders) {
        hold(&want.cluster, want.claim.clone(), State::Claimed);
    }
    // A guessed block takes up room in its pool, and collides with nothing.
    for (key, claim) in &guessed {
        hold(key, claim.clone(), State::Waiting);
    }
    let operation = |want: &Want| match want.asks_for_anything() {
        true => Operation::Deal(want.clone()),
        false => Operation::Check(want.clone()),
    };
    let operations: Vec<_> = wants.iter().chain(beside).map(operation).collect();
    alloc::apply(&mut Ledger::default(), &fleet, &operations)
}

/// Moves the guessed blocks and the guessed address out of what a Cluster holds, into a claim of their own.
fn take_guesses(want: &mut Want, earlier: &Earlier) -> Claim {
    let mut taken = want.claim.clone();
    let blocks = &earlier.guessed_blocks;
    taken.ranges.retain(|held| blocks.contains(&held.range));
    let kept = &mut want.claim;
    kept.ranges.retain(|held| !blocks.contains(&held.range));
    kept.addresses
        .retain(|address| Some(*address) != earlier.guessed_address);
    taken
}

fn build_want_without_class(cluster: &Cluster) -> Want {
    Want {
        cluster: cluster.metadata.key(),
        claim: Claim::of_cluster(cluster),
        ..Want::default()
    }
}

fn want(workspace: &Workspace, index: usize) -> Want {
    let draft = |ready: ReadyCluster<'_>| ready.compiled.draft(ready.cluster());
    let mut want = workspace.ready(index).map(draft).unwrap_or_default();
    // A file has no UID.
    want.uid = index.to_string();
    // The plan shows a block beside the collision, and no other Cluster should show the same.
    want.minds_collisions = false;
    want.requires_unique_address = false;
    want
}
