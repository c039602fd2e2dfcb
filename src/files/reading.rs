//! From sources to an inventory. What cannot be read is listed there, and stops nothing here.

mod document;
mod gaps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use serde_json::Value;

use self::document::{Document, Outcome};
use super::source::{Place, split};
use super::{
    Inventory, Limits, Locator, Object, RunningNames, SensitiveValues, Skipped, Source, Values,
    piece_size, signs,
};
use crate::json::text;
use crate::text::list;

/// The most values that aliases may add to all objects together.
const MAX_GROWTH: usize = 500_000;

const UNRENDERED: &str = "this is an unrendered Helm template";
const RENDER_IT: &str = "Give the folder that has its Chart.yaml, or pipe it in: helm template CHART | classnet check -";
const FILL_THEM: &str = "Give each placeholder with --set NAME=VALUE. \
    If ${...} is a shell variable, or the files are rendered already, pass --no-placeholders.";

/// Why a document, or an object in it, is not read as its author meant.
struct Problem {
    place: Place,
    spot: Spot,
    cause: Cause,
}

/// Where in its document a problem is.
enum Spot {
    Field(String),
    /// In the expanded text.
    Offset(usize),
}

enum Cause {
    /// A Cluster API object cannot be judged.
    Unreadable(String),
    /// The same, since these placeholders have no value.
    Unfilled(BTreeSet<String>),
    /// It can be read, and these placeholders in it have no value.
    Unknown(BTreeSet<String>),
    Unrendered,
    /// It can be read, and no Cluster's verdict covers it.
    Unjudged(String),
    /// It cannot be read, and shows no sign of Cluster API.
    Unrelated(String),
}

/// What all documents together have used of the limits.
struct Budget {
    limits: Limits,
    values: AtomicUsize,
    growth: AtomicUsize,
}

impl Budget {
    fn ensure_left(&self) -> Result<(), String> {
        if self.values.load(Relaxed) > self.limits.values {
            let most = self.limits.values;
            return Err(format!("the input is past the limit of {most} values"));
        }
        if self.growth.load(Relaxed) > MAX_GROWTH {
            let why = "the input is past classnet's limits on size and nesting: its YAML aliases repeat too much";
            return Err(why.into());
        }
        Ok(())
    }
}

/// Reads files into an inventory, and fails only if they are past the limits together.
///
/// Placeholders are filled from `values` and from each source's own, or left alone if `values` is `None`.
/// Sensitive values are masked in the result, and are in its `unmasked` copy only.
pub fn read(
    mut sources: Vec<Source>,
    values: Option<&Values>,
    limits: Limits,
) -> Result<Inventory, String> {
    let masked_sources = match values {
        Some(values) => fill_sources(&mut sources, values, limits)?,
        None => Vec::new(),
    };
    if masked_sources.iter().all(Option::is_none) {
        return read_sources(sources, limits);
    }
    let pairs = masked_sources.into_iter().zip(&sources);
    let masked_sources = pairs.map(|(masked, source)| masked.unwrap_or_else(|| source.clone()));
    let mut inventory = read_sources(masked_sources.collect(), limits)?;
    let unmasked = read_sources(sources, limits)?;
    inventory.sensitive_values = SensitiveValues::from_sources(&unmasked.sources);
    let errors = inventory
        .sensitive_values
        .redact_skipped(&unmasked.skipped, &inventory.skipped);
    inventory.skipped.extend(errors);
    inventory.unmasked = Some(unmasked.into());
    Ok(inventory)
}

/// Returns the masked copy of each source that needs one.
fn fill_sources(
    sources: &mut [Source],
    values: &Values,
    limits: Limits,
) -> Result<Vec<Option<Source>>, String> {
    let used_bytes = AtomicUsize::new(0);
    let fill_source = |source: &mut Source| {
        let bytes = limits.bytes.saturating_sub(used_bytes.load(Relaxed));
        let masked = source.fill(values, Limits { bytes, ..limits });
        used_bytes.fetch_add(
            source.expanded.as_ref().map_or(0, |it| it.text.len()),
            Relaxed,
        );
        masked
    };
    // Collected first, so that the error is that of the first source.
    let results: Vec<_> = sources.par_iter_mut().map(fill_source).collect();
    results.into_iter().collect()
}

fn read_sources(sources: Vec<Source>, limits: Limits) -> Result<Inventory, String> {
    let mut inventory = Inventory::default();
    let mut problems = Vec::new();
    let outcomes = read_documents(&sources, limits)?;
    let objects = outcomes.iter().flat_map(|outcome| &outcome.objects);
    let clusters = objects.filter(|(object, _)| matches!(object, Object::Cluster(_)));
    inventory.clusters.reserve(clusters.count());
    for outcome in outcomes {
        for (object, place) in outcome.objects {
            inventory.add(object, &sources[place.source].home, Some(place));
        }
        problems.extend(outcome.problems);
    }
    inventory.sources = sources;
    problems.extend(stray_groups(&inventory));
    let (unknown, problems): (Vec<_>, Vec<_>) = problems
        .into_iter()
        .partition(|problem| matches!(problem.cause, Cause::Unknown(_)));
    for problem in &unknown {
        if let Cause::Unknown(names) = &problem.cause {
            inventory.unset.names.extend(names.iter().cloned());
        }
    }
    inventory.unset.files = explain(unknown, &inventory).0;
    (inventory.skipped, inventory.passed_over) = explain(problems, &inventory);
    inventory.infer_namespaces(&RunningNames::from_exports(&inventory))?;
    Ok(inventory)
}

fn read_documents(sources: &[Source], limits: Limits) -> Result<Vec<Outcome>, String> {
    let budget = Budget {
        limits,
        values: AtomicUsize::new(0),
        growth: AtomicUsize::new(0),
    };
    let read_source = |(index, source): (usize, &Source)| {
        let holds_capi = OnceLock::new();
        let document = |bytes| Document {
            source,
            index,
            bytes,
            file_holds_capi: &holds_capi,
        };
        if let Some(offset) = signs::first_helm_line(source.text()) {
            return vec![document(0..source.text().len()).unrendered(offset)];
        }
        let documents = split(source.text()).into_par_iter();
        let wanted = documents.filter(|_| budget.ensure_left().is_ok());
        wanted.map(|bytes| document(bytes).read(&budget)).collect()
    };
    let pieces = sources.par_iter().with_max_len(piece_size(sources.len()));
    let outcomes: Vec<Vec<_>> = pieces.enumerate().map(read_source).collect();
    budget.ensure_left()?;
    Ok(outcomes.into_iter().flatten().collect())
}

/// The MachineDeployments and MachinePools that are judged with no Cluster.
fn stray_groups(inventory: &Inventory) -> Vec<Problem> {
    let problem = |(group, place): (&Value, &Place)| {
        let why = match text(&group["spec"]["clusterName"]) {
            "" => "it has no spec.clusterName".into(),
            name => format!("its Cluster {name} has a class or is not among the objects"),
        };
        let kind = text(&group["kind"]);
        Problem {
            place: place.clone(),
            spot: Spot::Field("spec.clusterName".into()),
            cause: Cause::Unjudged(format!("this {kind} was not judged, since {why}")),
        }
    };
    inventory.stray_groups().map(problem).collect()
}

/// What was skipped, and the first of the unreadable documents that have nothing of Cluster API.
fn explain(problems: Vec<Problem>, inventory: &Inventory) -> (Vec<Skipped>, Option<Skipped>) {
    let mut locator = Locator::new(inventory);
    let mut skipped = Vec::new();
    let mut passed_over = None;
    let mut unfilled: BTreeMap<String, (Skipped, BTreeSet<String>)> = BTreeMap::new();
    for Problem { place, spot, cause } in problems {
        let location = match spot {
            Spot::Field(path) => locator.field(&place, &path),
            Spot::Offset(offset) => locator.offset(&place, offset),
        };
        let mut entry = Skipped::new(&inventory.sources[place.source].name, "");
        if let Some(location) = location {
            (entry.path, entry.line) = (location.file, location.line);
        }
        entry.stops_gates = !matches!(cause, Cause::Unjudged(_) | Cause::Unrelated(_));
        match cause {
            Cause::Unreadable(reason) | Cause::Unjudged(reason) => {
                skipped.push(Skipped { reason, ..entry })
            }
            Cause::Unrendered => skipped.push(Skipped {
                reason: UNRENDERED.into(),
                fix: Some(RENDER_IT),
                ..entry
            }),
            Cause::Unrelated(reason) => _ = passed_over.get_or_insert(Skipped { reason, ..entry }),
            Cause::Unfilled(names) | Cause::Unknown(names) => {
                let of_file = unfilled.entry(entry.path.clone());
                of_file.or_insert((entry, BTreeSet::new())).1.extend(names);
            }
        }
    }
    for (entry, names) in unfilled.into_values() {
        skipped.push(Skipped {
            reason: format!("these placeholders have no value: {}", list(names)),
            fix: Some(FILL_THEM),
            ..entry
        });
    }
    (skipped, passed_over)
}

/// Each document of a file, whatever its kind, by its offset.
pub(super) fn document_values(source: &Source) -> Result<BTreeMap<usize, Value>, String> {
    let mut values = BTreeMap::new();
    for bytes in split(source.text()) {
        let start = bytes.start;
        let value = document::value(&source.text()[bytes]);
        values.insert(start, value.map_err(|why| source.error_at(start, &why))?);
    }
    Ok(values)
}

/// Each document of a text, whatever its kind, or why it cannot be read.
pub fn documents(text: &str) -> impl Iterator<Item = Result<Value, String>> {
    split(text)
        .into_iter()
        .map(|bytes| document::value(&text[bytes]))
}

/// Those that can be read.
pub fn readable_documents(text: &str) -> Vec<Value> {
    documents(text).flatten().collect()
}
