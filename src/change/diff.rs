//! `diff`: two sets of files, of which the old one is running.

mod allow;
mod block;
mod cause;
mod classless;
mod defaults;
mod dropped;
mod guess;
mod identity;
mod outcome;
mod reapplied;
mod redaction;
mod sides;
mod templates;
mod unknown;
mod update;

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

pub use self::allow::Allow;
pub use self::defaults::NewDefault;
use self::guess::Guesses;
use self::identity::{Id, Identities};
pub use self::outcome::{ClusterDiff, Diff, LocatedChange, Status};
use self::redaction::Redaction;
use self::sides::{Locators, Sides};
use super::running::{apply_over, provisioned, take_running};
use crate::alloc::Claim;
use crate::capi::Cluster;
use crate::files::report::ClassReport;
use crate::files::{
    Earlier, Entry, Inventory, Locator, ReadyCluster, RunningNames, Skipped, Workspace, judge_each,
};
use crate::plan::Options;

/// What the author of a change says of it.
pub struct Intent {
    pub allow: Vec<Allow>,
    /// The new side has every Cluster that is to stay, even if it has none.
    pub new_is_complete: bool,
}

/// A Cluster of the old side.
struct Before<'a> {
    ready: ReadyCluster<'a>,
    running: Box<Cluster>,
    guesses: Guesses,
}

/// Compares two sides. If the new one has no Cluster at all, it is a change to classes, and the old Clusters stay,
/// unless `intent` says otherwise.
///
/// `live` is what the management cluster has, if that was read. `go_on` is asked before each Cluster.
///
/// Beside the result it returns what is left of both sides, which takes long to free.
pub fn diff(
    [mut old, mut new]: [Inventory; 2],
    live: Option<&Inventory>,
    options: &Options,
    intent: &Intent,
    go_on: &(dyn Fn() -> bool + Sync),
) -> Result<(Diff, impl Send + use<>), String> {
    let exported = RunningNames::from_exports(&old);
    new.infer_namespaces(&exported)
        .map_err(|why| format!("--new: {why}"))?;
    let redaction = Redaction::new(&old.sensitive_values, &new.sensitive_values);
    let unmasked = match [old.unmasked.take(), new.unmasked.take()] {
        [None, None] => None,
        [unmasked_old, unmasked_new] => Some([
            unmasked_old.map_or_else(|| old.clone(), |side| *side),
            unmasked_new.map_or_else(|| new.clone(), |side| *side),
        ]),
    };
    let (mut diff, sides) = compare_sides([old, new], live, options, intent, go_on)?;
    if let Some(unmasked) = unmasked {
        let compared = compare_sides(unmasked, live, options, intent, go_on);
        diff = redaction.redact_diff(compared.ok().map(|(diff, _)| diff), diff)?;
    }
    redaction::mask_passwords(&mut diff);
    Ok((diff, sides))
}

fn compare_sides(
    [mut old, mut new]: [Inventory; 2],
    live: Option<&Inventory>,
    options: &Options,
    intent: &Intent,
    go_on: &(dyn Fn() -> bool + Sync),
) -> Result<(Diff, impl Send + use<>), String> {
    Skipped::ensure_none_stops(&old.skipped).map_err(|why| format!("--old: {why}"))?;
    Skipped::ensure_none_stops(&new.skipped).map_err(|why| format!("--new: {why}"))?;
    let classes_only = !intent.new_is_complete && new.lacks_clusters() && !old.lacks_clusters();
    if classes_only {
        keep_clusters(&old, &mut new);
    }
    if let Some(live) = live {
        identity::add_running(&mut old, &mut new, live);
        take_running(&mut old, live);
        new.fill_from(live);
        new.bystanders.clone_from(&old.bystanders);
    }
    let identities = Identities::new(&old, &new);
    let old = Workspace::new(old, options.clone());
    if !old.inventory.clusters.is_empty() {
        old.ensure_complete()
            .map_err(|why| format!("--old: {why}"))?;
    }
    let before = apply_all(&old, &mut new.clusters, &identities);
    let standing = |entry: &Entry<Cluster>| Some(before.get(&identities.of(entry))?.held());
    let new = Workspace::after_edit(new, options.clone(), &standing);
    let has_topologies = !new.inventory.clusters.is_empty() || !new.inventory.classes.is_empty();
    if has_topologies || !intent.new_is_complete && new.inventory.classless.is_empty() {
        new.ensure_complete()
            .map_err(|why| format!("--new: {why}"))?;
    }
    let sides = Sides::new(&old, &new, before, &identities, &intent.allow);
    let ids = sides.ids();
    let locators = || Locators {
        old: Locator::new(&old.inventory),
        new: Locator::new(&new.inventory),
    };
    let mut clusters = judge_each(
        &ids,
        locators,
        |id, locators| sides.cluster(id, locators),
        go_on,
    );
    templates::exclude_unknown(&mut clusters, &ids, &sides, &identities);
    let diff = Diff {
        clusters,
        classes: ClassReport::of_unused(&new, |entry, class| sides.class(entry, class)),
        new_defaults: defaults::for_new_clusters(&sides),
        classes_only,
        allowed_in_vain: allow::in_vain(&intent.allow, &ids),
        skipped: old
            .inventory
            .skipped
            .iter()
            .chain(&new.inventory.skipped)
            .cloned()
            .sorted()
            .dedup()
            .collect(),
    };
    let running = sides.into_running();
    Ok((diff, (old, new, running)))
}

fn keep_clusters(old: &Inventory, new: &mut Inventory) {
    new.unset.names.extend(old.unset.names.iter().cloned());
    for entry in &old.clusters {
        if new.class_of(entry).is_some() {
            new.clusters.push(entry.clone().without_place());
        }
    }
    let classless = old.classless.iter().cloned();
    new.classless = classless.map(Entry::without_place).collect();
    new.fill_parts_from(old, |kind| !kind.ends_with("Template"));
}

/// The Clusters of the old side as they run. Each of `new` becomes what applying it to one of those gives.
fn apply_all<'a>(
    old: &'a Workspace,
    new: &mut [Entry<Cluster>],
    identities: &Identities,
) -> BTreeMap<Id, Before<'a>> {
    let running = identities.ready_in(old).into_iter();
    let mut edits = BTreeMap::from_iter(running.map(|(id, ready)| (id, (ready, Vec::new()))));
    for entry in new {
        if let Some((_, edited)) = edits.get_mut(&identities.of(entry)) {
            edited.push(&mut entry.object);
        }
    }
    let before = edits.into_par_iter().map(|(id, (ready, edited))| {
        let mut before = Before::new(ready);
        for cluster in edited {
            before.guesses.settle(ready, &mut before.running, cluster);
            apply_over(cluster, ready, &before.running);
        }
        (id, before)
    });
    // rayon would insert them one by one, which is slower.
    BTreeMap::from_iter(before.collect::<Vec<_>>())
}

impl<'a> Before<'a> {
    fn new(ready: ReadyCluster<'a>) -> Self {
        let mut running = Box::new(provisioned(ready));
        Self {
            guesses: Guesses::of(ready, &mut running),
            ready,
            running,
        }
    }

    fn held(&self) -> Earlier {
        let mut ranges = Claim::of_cluster(&self.running).all_ranges();
        ranges.retain(|range| !self.guesses.is_pinned(*range));
        Earlier {
            ranges,
            guessed_blocks: self.guesses.blocks.iter().map(|it| it.range).collect(),
            guessed_address: self.guesses.find_guessed_address(&self.running),
        }
    }
}
