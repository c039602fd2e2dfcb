//! All claims by address, so that an operation costs no more as the fleet grows.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::addresses::AddressBook;
use super::claim::{Held, Kind, lies_inside};
use super::holders::Holders;
use super::{Claimant, Collision, Coverage, CoverageHolder, Fleet, Ledger, Want};
use crate::capi::Key;
use crate::net::{Range, RangeMap, Runs, Span};
use crate::network::Pool;

/// More than a Cluster that can work has ranges.
const MAX_COLLISIONS: usize = 20;

#[derive(Default)]
pub struct Index<'a> {
    claimants: Vec<Claimant<'a>>,
    unique: Holders<'a>,
    /// Apart, because a whole fleet has the same one, and such ranges never collide with each other.
    shared: Holders<'a>,
    taken: Vec<Taken>,
    /// Indices of `taken`.
    taken_by_pool: RangeMap<usize>,
    /// For the shared ranges that were asked about. One may cover every block of another pool.
    crossings: RangeMap<Crossing>,
    /// Made when the first endpoint is asked for.
    addresses: Option<AddressBook<'a>>,
    /// The pools of all classes.
    pools: RangeMap<Pool>,
    /// For each pool that a range covers, the first Cluster with such a range.
    covering: BTreeMap<(Span, u8), &'a Key>,
}

/// Whether a Cluster that is related to these pools has a block that overlaps some range.
struct Crossing {
    pools: Vec<Range>,
    exists: Cell<bool>,
}

/// What cannot be dealt of one pool to the Clusters with these `pools` and reserved ranges.
struct Taken {
    pool: Pool,
    pools: Vec<Range>,
    reserved: Arc<[Span]>,
    blocks: Runs,
}

impl<'a> Index<'a> {
    pub fn new(ledger: &'a Ledger, fleet: &Fleet<'a>) -> Self {
        let mut index = Self {
            pools: fleet.pools.iter().map(|pool| (pool.range, *pool)).collect(),
            ..Self::default()
        };
        for claimant in &fleet.present {
            index.add(claimant.clone());
        }
        for (uid, entry) in &ledger.entries {
            // A paused Cluster is in the fleet as well.
            if !entry.paused {
                index.add(entry.claimant(uid));
            }
        }
        index
    }

    pub fn add(&mut self, claimant: Claimant<'a>) {
        for &held in &claimant.claim.ranges {
            let map = if held.kind.is_unique() {
                &mut self.unique
            } else {
                &mut self.shared
            };
            map.insert(self.claimants.len(), &claimant, held);
            for &index in self.taken_by_pool.overlapping(held.range.span()) {
                let taken = &mut self.taken[index];
                if blocks(&claimant, held.range, taken.pool, &taken.pools) {
                    let span = held.range.span();
                    taken.pool.add_blocks_of(span, &mut taken.blocks);
                }
            }
            for pool in self.pools.overlapping(held.range.span()) {
                if claimant.claim.covers(held.range, *pool) {
                    let key = (pool.range.span(), pool.block_prefix);
                    self.covering.entry(key).or_insert(claimant.key);
                }
            }
            if held.kind == Kind::Block {
                for crossing in self.crossings.overlapping(held.range.span()) {
                    let is_related = claimant.claim.is_related(&crossing.pools);
                    crossing.exists.update(|exists| exists || is_related);
                }
            }
        }
        if let Some(addresses) = &mut self.addresses {
            addresses.add(&claimant);
        }
        self.claimants.push(claimant);
    }

    pub fn addresses(&mut self) -> &AddressBook<'a> {
        self.addresses.get_or_insert_with(|| {
            let mut addresses = AddressBook::default();
            for claimant in &self.claimants {
                addresses.add(claimant);
            }
            addresses
        })
    }

    /// The addresses that keep blocks of a pool from a Cluster which draws on `pools`.
    pub fn blocking(&self, pool: Pool, pools: &[Range]) -> impl Iterator<Item = Span> {
        self.overlapping(pool.range)
            .filter(move |(claimant, held)| blocks(claimant, held.range, pool, pools))
            .map(|(_, held)| held.range.span())
    }

    /// The lowest block that is not held, not reserved, and not among the Cluster's `own`.
    pub fn lowest_free(&mut self, want: &Want, pool: Pool, own: &Runs) -> Option<Range> {
        let mut known = self.taken_by_pool.get(pool.range).iter().copied();
        let index = match known.find(|index| self.taken[*index].is_for(want, pool)) {
            Some(index) => index,
            None => self.add_taken(want, pool),
        };
        pool.lowest_outside(&[own, &self.taken[index].blocks])
    }

    fn add_taken(&mut self, want: &Want, pool: Pool) -> usize {
        let held = self.blocking(pool, &want.claim.pools);
        let blocks = pool.blocks_of(held.chain(want.reserved.iter().copied()));
        let index = self.taken.len();
        self.taken.push(Taken {
            pool,
            pools: want.claim.pools.to_vec(),
            reserved: want.reserved.clone(),
            blocks,
        });
        self.taken_by_pool.insert(pool.range, index);
        index
    }

    /// The pools that a Cluster's ranges cover, and those that it takes a block of and another Cluster's range covers.
    pub fn find_coverages(&self, want: &Want) -> Vec<Coverage> {
        let own = want.claim.ranges.iter().flat_map(|&Held { range, .. }| {
            let pools = self.pools.overlapping(range.span());
            let covered = pools.filter(move |pool| want.claim.covers(range, **pool));
            covered.map(move |&pool| Coverage {
                pool,
                holder: CoverageHolder::Own(range),
            })
        });
        let others = want.pools.iter().filter_map(|&(input, pool)| {
            let other = self.covering.get(&(pool.range.span(), pool.block_prefix))?;
            let cluster = Some((*other).clone());
            let holder = CoverageHolder::Other { input, cluster };
            Some(Coverage { pool, holder })
        });
        own.chain(others).take(MAX_COLLISIONS).collect()
    }

    /// Whether a Cluster may keep a block that it was dealt before.
    pub fn is_free_for(&self, want: &Want, block: Range) -> bool {
        let Some(&(_, pool)) = want.pools.iter().find(|(_, pool)| pool.has_block(block)) else {
            return false;
        };
        !self.overlapping(block).any(|(other, held)| {
            want.is_rival(other.key, other.state)
                && blocks(other, held.range, pool, &want.claim.pools)
        })
    }

    /// For each of a Cluster's ranges that has to give way, one range that it overlaps.
    pub fn collisions(&mut self, want: &Want) -> Vec<Collision> {
        if want.claim.pools.is_empty() {
            return Vec::new();
        }
        let standing: BTreeSet<Span> = want.standing.iter().map(|range| range.span()).collect();
        let collision =
            |ours: &Held| self.collision(want, *ours, !standing.contains(&ours.range.span()));
        let collisions = want.claim.ranges.iter().filter_map(collision);
        collisions.take(MAX_COLLISIONS).collect()
    }

    fn collision(&mut self, want: &Want, ours: Held, is_new: bool) -> Option<Collision> {
        if want.claim.is_exempt && ours.kind != Kind::Block {
            return None;
        }
        // A range that a fleet shares gives way only while it is new, and only to a block.
        if !self.is_its_own(ours) && (!is_new || !self.crosses_a_block(want, ours.range)) {
            return None;
        }
        let shared = ours
            .kind
            .is_unique()
            .then(|| self.shared.overlapping(ours.range));
        let unique = self.unique.overlapping(ours.range);
        for &(index, theirs) in unique.chain(shared.into_iter().flatten()) {
            let other = &self.claimants[index];
            let is_exempt = other.claim.is_exempt && theirs.kind != Kind::Block;
            if want.is_rival(other.key, other.state)
                && !is_exempt
                && self.must_give_way(want, ours, is_new, other, theirs)
            {
                return Some(Collision {
                    ours: ours.range,
                    theirs: theirs.range,
                    other: Some(other.key.clone()),
                });
            }
        }
        None
    }

    fn crosses_a_block(&mut self, want: &Want, range: Range) -> bool {
        let pools = &want.claim.pools[..];
        let mut known = self.crossings.get(range).iter();
        if let Some(crossing) = known.find(|crossing| crossing.pools == pools) {
            return crossing.exists.get();
        }
        let exists = self.unique.overlapping(range).any(|(index, held)| {
            held.kind == Kind::Block && self.claimants[*index].claim.is_related(pools)
        });
        let crossing = Crossing {
            pools: pools.to_vec(),
            exists: Cell::new(exists),
        };
        self.crossings.insert(range, crossing);
        exists
    }

    /// Of two ranges that overlap, whether ours is at fault. Both may be.
    fn must_give_way(
        &self,
        want: &Want,
        ours: Held,
        is_new: bool,
        other: &Claimant<'_>,
        theirs: Held,
    ) -> bool {
        // One wide range that was written over many others is one mistake.
        if !is_new && lies_inside(ours.range, theirs.range) && self.is_chosen(theirs) {
            return false;
        }
        if !other.claim.is_related(&want.claim.pools) {
            let is_in_pool = want
                .claim
                .pools
                .iter()
                .any(|pool| lies_inside(theirs.range, *pool));
            return ours.kind.is_unique() && is_in_pool;
        }
        self.is_its_own(ours) || theirs.kind == Kind::Block
    }

    /// Whether the range is meant for this Cluster alone.
    fn is_its_own(&self, held: Held) -> bool {
        held.kind.is_unique() || self.is_chosen(held)
    }

    /// Whether someone picked the range for this one Cluster.
    fn is_chosen(&self, held: Held) -> bool {
        match held.kind {
            Kind::OwnBlock => true,
            Kind::Block | Kind::Default => false,
            Kind::Written => {
                let holders = self.shared.of(held.range).iter();
                let mut keys = holders.map(|(index, _)| self.claimants[*index].key);
                let first = keys.next();
                keys.all(|key| Some(key) == first)
            }
        }
    }

    fn overlapping(&self, range: Range) -> impl Iterator<Item = (&Claimant<'a>, Held)> {
        let found = self
            .unique
            .overlapping(range)
            .chain(self.shared.overlapping(range));
        found.map(|&(index, held)| (&self.claimants[index], held))
    }
}

impl Taken {
    fn is_for(&self, want: &Want, pool: Pool) -> bool {
        let has_same_reserved =
            Arc::ptr_eq(&self.reserved, &want.reserved) || self.reserved == want.reserved;
        self.pool == pool && self.pools == *want.claim.pools && has_same_reserved
    }
}

/// Whether a claimant's range keeps blocks of a pool from a Cluster that draws on `pools`.
///
/// An unrelated range that covers the whole pool does not, or no block could ever be dealt.
fn blocks(claimant: &Claimant<'_>, range: Range, pool: Pool, pools: &[Range]) -> bool {
    let is_in_pool = lies_inside(range, pool.range) || pool.has_block(range);
    is_in_pool || (range.span().overlaps(pool.range.span()) && claimant.claim.is_related(pools))
}
