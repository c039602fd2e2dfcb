//! The claims that the Clusters cannot show themselves: of those that are not provisioned yet, and of
//! those that have moved away or may be about to. Any other Cluster is its own claim.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::claim::{Held, Kind};
use super::{Claim, Claimant, Fleet, State};
use crate::capi::Key;
use crate::net::Range;
use crate::network::Input;

/// Claims by Cluster UID.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub entries: BTreeMap<String, Entry>,
}

/// One claim as format 1 stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub cluster: Key,
    #[serde(default)]
    pub pools: Vec<Range>,
    /// Its blocks, and what it has in their place.
    #[serde(default)]
    pub unique: Vec<Range>,
    #[serde(default)]
    pub shared: Vec<Range>,
    /// Those of its endpoints.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<IpAddr>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub moved: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub paused: bool,
}

impl Entry {
    pub(super) fn new(cluster: &Key, claim: &Claim, state: State) -> Self {
        let ranges = |is_unique| {
            let chosen = claim
                .ranges
                .iter()
                .filter(|held| held.kind.is_unique() == is_unique);
            chosen.map(|held| held.range).collect()
        };
        Self {
            cluster: cluster.clone(),
            pools: claim.pools.to_vec(),
            unique: ranges(true),
            shared: ranges(false),
            addresses: claim.addresses.to_vec(),
            moved: state == State::Moved,
            paused: state == State::Paused,
        }
    }

    /// Whether its Cluster was not provisioned when it was last seen.
    pub fn is_pending(&self) -> bool {
        !self.moved && !self.paused
    }

    /// The ranges for whose sake it is kept.
    pub fn main_ranges(&self) -> &[Range] {
        if self.unique.is_empty() {
            &self.shared
        } else {
            &self.unique
        }
    }

    pub(super) fn claimant<'a>(&'a self, uid: &'a str) -> Claimant<'a> {
        let mut claim = Claim {
            pools: self.pools.iter().copied().collect(),
            addresses: self.addresses.iter().copied().collect(),
            ..Claim::default()
        };
        // Only the asking Cluster's own ranges need their input, to be named in a finding.
        let mut hold = |range, kind| {
            claim.ranges.push(Held {
                input: Input::Pods,
                range,
                kind,
            })
        };
        for &range in &self.unique {
            let is_in_pool = self
                .pools
                .iter()
                .any(|pool| pool.span().contains(range.span()));
            hold(
                range,
                if is_in_pool {
                    Kind::Block
                } else {
                    Kind::OwnBlock
                },
            );
        }
        for &range in &self.shared {
            hold(range, Kind::Default);
        }
        let state = if self.moved {
            State::Moved
        } else {
            State::Claimed
        };
        Claimant {
            key: &self.cluster,
            uid,
            claim,
            state,
        }
    }

    /// Whether a provisioned Cluster now shows what this holds: its own, or the same one moved back.
    fn is_superseded_by(&self, uid: &str, cluster: &Claimant<'_>) -> bool {
        if !matches!(cluster.state, State::Running | State::Paused) {
            return false;
        }
        if !self.moved {
            return cluster.uid == uid;
        }
        let held = cluster.claim.all_ranges();
        cluster.uid != uid
            && self.main_ranges().iter().all(|range| held.contains(range))
            && self
                .addresses
                .iter()
                .all(|it| cluster.claim.addresses.contains(it))
    }
}

impl Ledger {
    /// Notes the Clusters that have moved or are paused, and drops the entries that are no longer needed.
    pub(super) fn tidy(&mut self, fleet: &Fleet<'_>) {
        for (uid, entry) in &mut self.entries {
            let is_present = fleet
                .find(&entry.cluster)
                .is_some_and(|cluster| cluster.uid == uid);
            if entry.paused && !is_present {
                entry.paused = false;
                entry.moved = true;
            }
        }
        for cluster in &fleet.departed {
            if cluster.state == State::Deleted {
                self.entries.remove(cluster.uid);
            } else if fleet.is_affected_by(&cluster.claim) {
                self.note(cluster);
            }
        }
        self.entries.retain(|uid, entry| {
            let cluster = fleet.find(&entry.cluster);
            !cluster.is_some_and(|cluster| entry.is_superseded_by(uid, cluster))
        });
        let paused = fleet
            .present
            .iter()
            .filter(|cluster| cluster.state == State::Paused);
        for cluster in paused.filter(|it| fleet.is_affected_by(&it.claim)) {
            self.note(cluster);
        }
    }

    fn note(&mut self, cluster: &Claimant<'_>) {
        let entry = Entry::new(cluster.key, &cluster.claim, cluster.state);
        self.entries.insert(cluster.uid.into(), entry);
    }

    /// Takes out the entry of a Cluster that is not provisioned.
    pub(super) fn give_back(&mut self, uid: &str) -> Option<Entry> {
        if !self.entries.get(uid)?.is_pending() {
            return None;
        }
        self.entries.remove(uid)
    }

    /// The entries of the Clusters that moved away.
    pub fn moved(&self) -> impl Iterator<Item = &Entry> {
        self.entries.values().filter(|entry| entry.moved)
    }

    /// Drops the entries of these Clusters that moved away.
    pub fn release(&mut self, clusters: &[Key]) {
        let clusters = BTreeSet::from_iter(clusters);
        self.entries
            .retain(|_, entry| !(entry.moved && clusters.contains(&entry.cluster)));
    }
}
