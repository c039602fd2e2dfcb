//! `eject --write`: one step for each commit.
//!
//! Flux tries all objects of a commit against the cluster as it is before it applies any, and then
//! goes by kind. So no step can share a commit with the one that it rests on.

use std::collections::BTreeSet;

use super::{catch_up, eject};
use crate::capi::Class;
use crate::change::procedure::{Edit, Procedure, Repository, clusters_of};
use crate::files::{Entry, ReadyCluster};
use crate::network::Defaults;

/// The next commit for the chosen classes that the files have, or have Clusters of.
pub fn eject_in_files(
    repository: &Repository<'_>,
    is_chosen: impl Fn(&Class) -> bool,
) -> Procedure {
    let all_clusters = repository.running.ready_clusters();
    let mut procedure = Procedure::default();
    let mut going = BTreeSet::new();
    let mut missed = Vec::new();
    for entry in &repository.running.inventory.classes {
        let class = &entry.object;
        let clusters = clusters_of(entry, &all_clusters);
        let has_file = |ready: &ReadyCluster<'_>| repository.cluster(ready.cluster()).is_some();
        let is_in_files = repository.class(class).is_some() || clusters.iter().any(has_file);
        if !is_chosen(class) || !is_in_files {
            continue;
        }
        if catch_up::has_begun(class) {
            missed.append(&mut missed_edits(repository, entry, &clusters));
        }
        if class.classnet().is_none() {
            continue;
        }
        match obstacle(repository, class) {
            Some(why) => procedure.leave("ClusterClass", class.metadata.key(), why),
            None => _ = going.insert(class.metadata.key()),
        }
    }
    procedure.step(
        "Add the steps that were taken without the files",
        "The next sync would undo them.",
        missed,
    );
    let mut next = eject(repository.running, |class| {
        going.contains(&class.metadata.key())
    });
    next.keep_first_step();
    procedure.append(next);
    for why in repository.running.unusable() {
        procedure.notes.push(format!("Left out: {why}."));
    }
    procedure
}

/// What the files lack of the steps that a running class and its Clusters have taken.
fn missed_edits(
    repository: &Repository<'_>,
    running: &Entry<Class>,
    clusters: &[ReadyCluster<'_>],
) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut names = Vec::new();
    if let Some(written) = repository.class(&running.object) {
        let new = catch_up::class(written, running);
        edits.extend(Edit::of_file(
            running.object.metadata.key(),
            &written.value(),
            &new,
        ));
        if let Some((_, external)) = written.object.classnet() {
            names.extend(Defaults::parse(&external.settings).variable_names());
        }
    }
    for &ready in clusters {
        if let Some(written) = repository.cluster(ready.cluster()).map(Entry::value) {
            let new = catch_up::cluster(&written, ready, &names);
            edits.extend(Edit::of_file(
                ready.cluster().metadata.key(),
                &written,
                &new,
            ));
        }
    }
    edits
}

fn obstacle(repository: &Repository<'_>, class: &Class) -> Option<String> {
    if class.metadata.resource_version.is_empty() {
        let why = "the export lacks it, so it cannot show which step has been applied. \
            Export the ClusterClasses too.";
        return Some(why.into());
    }
    let mut usable = repository.running.classes();
    if !usable.any(|(entry, _)| std::ptr::eq(&*entry.object, class)) {
        return Some("it cannot be used, as the note says.".into());
    }
    for stranger in &repository.strangers {
        let named = stranger.cluster.class();
        if named.is_some_and(|key| key.name == class.metadata.name) {
            let key = stranger.cluster.metadata.key();
            return Some(format!("Cluster {key}: {}.", stranger.why));
        }
    }
    None
}
