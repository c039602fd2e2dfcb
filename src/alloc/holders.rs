//! Who holds which addresses.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::claim::{Held, Kind};
use super::{Claimant, State};
use crate::capi::Key;
use crate::net::{Range, RangeMap, Span};

/// Ranges, each with the index of its claimant.
///
/// A whole fleet may hold one range in the same way. Two such Clusters answer for them all, since
/// at least one is not the Cluster that asks. So a search takes no longer as the fleet grows.
#[derive(Default)]
pub struct Holders<'a> {
    ranges: RangeMap<(usize, Held)>,
    /// The Clusters that were kept, besides the first holder of each range.
    alike: BTreeMap<Way, SmallVec<&'a Key, 2>>,
}

/// All that decides whether a held range is in another Cluster's way.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    span: Span,
    kind: Kind,
    state: State,
    is_exempt: bool,
    pools: SmallVec<Span, 1>,
}

impl<'a> Holders<'a> {
    pub fn insert(&mut self, index: usize, claimant: &Claimant<'a>, held: Held) {
        if !self.ranges.get(held.range).is_empty() {
            let way = Way {
                span: held.range.span(),
                kind: held.kind,
                state: claimant.state,
                is_exempt: claimant.claim.is_exempt,
                pools: claimant.claim.pools.iter().map(|it| it.span()).collect(),
            };
            let kept = self.alike.entry(way).or_default();
            if kept.len() == 2 || kept.contains(&claimant.key) {
                return;
            }
            kept.push(claimant.key);
        }
        self.ranges.insert(held.range, (index, held));
    }

    pub fn of(&self, range: Range) -> &[(usize, Held)] {
        self.ranges.get(range)
    }

    pub fn overlapping(&self, range: Range) -> impl Iterator<Item = &(usize, Held)> {
        self.ranges.overlapping(range.span())
    }
}
