//! The comparison of Clusters whose placeholders have no value.

use std::collections::BTreeMap;

use super::identity::{Id, Identities};
use super::{ClusterDiff, Sides};
use crate::plan::Aspect;
use crate::rules::twin::PATCH_FAILED;

/// Removes the findings that depend on an unknown value from `clusters`, which correspond to `ids`,
/// and lists the placeholders as unchecked.
pub fn exclude_unknown(
    clusters: &mut [ClusterDiff],
    ids: &[&Id],
    sides: &Sides<'_>,
    identities: &Identities,
) {
    let inventory = &sides.new.inventory;
    if inventory.unset.names.is_empty() {
        return;
    }
    let new_clusters = BTreeMap::from_iter(identities.ready_in(sides.new));
    for (diff, id) in clusters.iter_mut().zip(ids) {
        let (Some(before), Some(&after)) = (sides.before.get(id), new_clusters.get(id)) else {
            continue;
        };
        let unchecked = after.plan().unchecked().into_iter();
        diff.unchecked
            .extend(unchecked.filter(|unchecked| unchecked.what == Aspect::Values));
        let is_same_input =
            before.ready.entry.equals(after.entry) && sides.keeps_class(before.ready, after);
        diff.findings.retain(|located| {
            // After a failed patch nothing was compared, so an edit must not pass.
            (located.finding.rule == PATCH_FAILED.name && !is_same_input)
                || !inventory.is_about_unknown(
                    &located.finding,
                    Some(after.entry),
                    Some(after.class),
                )
        });
    }
}
