//! Values by CIDR range.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use super::{Range, Span};

/// Finds the ranges that overlap some addresses, without looking at the others.
#[derive(Clone, Debug)]
pub struct RangeMap<T> {
    values: BTreeMap<Span, SmallVec<T, 1>>,
    prefixes: BTreeSet<u8>,
}

impl<T> RangeMap<T> {
    /// Adds a value after those that the range has.
    pub fn insert(&mut self, range: Range, value: T) {
        self.values.entry(range.span()).or_default().push(value);
        self.prefixes.insert(range.prefix());
    }

    /// The values of exactly this range.
    pub fn get(&self, range: Range) -> &[T] {
        self.values.get(&range.span()).map_or(&[], |values| values)
    }

    /// The values of the ranges that overlap a span: first those around its start, then by address.
    pub fn overlapping(&self, span: Span) -> impl Iterator<Item = &T> {
        let around_start = self.prefixes.iter().filter_map(move |prefix| {
            let around = Range::around(span.start(), *prefix)?.span();
            (!span.contains(around)).then_some(around)
        });
        let around = around_start.filter_map(|around| self.values.get(&around));
        let lowest = Span {
            last: span.first,
            ..span
        };
        let highest = Span {
            first: span.last,
            last: u128::MAX,
            ..span
        };
        let starting_inside = self.values.range(lowest..=highest);
        let others = starting_inside
            .filter(move |(other, _)| other.first > span.first || span.contains(**other));
        around.chain(others.map(|(_, values)| values)).flatten()
    }
}

impl<T> Default for RangeMap<T> {
    fn default() -> Self {
        Self {
            values: BTreeMap::new(),
            prefixes: BTreeSet::new(),
        }
    }
}

impl<T> FromIterator<(Range, T)> for RangeMap<T> {
    fn from_iter<I: IntoIterator<Item = (Range, T)>>(entries: I) -> Self {
        let mut map = Self::default();
        for (range, value) in entries {
            map.insert(range, value);
        }
        map
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::net::Addresses;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_trying_every_range(
            written in vec((0..32u8, 26..=32u8), 0..20),
            first in 0..32u8,
            length in 0..16u8,
        ) {
            let mut ranges = vec![Range::v6([0, 0, 0], 0)];
            ranges.extend(written.iter().map(|&(host, prefix)| Range::v4([10, 0, 0, host], prefix)));
            let span = Addresses::Run([10, 0, 0, first].into(), [10, 0, 0, first + length].into()).span();
            let map: RangeMap<usize> = ranges.iter().copied().zip(0..).collect();
            let found = map.overlapping(span).copied().sorted().collect_vec();
            let expected = ranges.iter().positions(|range| range.span().overlaps(span)).collect_vec();
            prop_assert_eq!(found, expected);
        }
    }
}
