//! Edits of a user's file that change only the lines that they must.
//!
//! An edit is worked out on the text that was parsed, and then traced back through the
//! placeholders and the line endings to the file's own bytes.

mod block;
mod encoding;
mod flow;
mod splices;
mod style;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use self::encoding::Decoded;
use super::reading::document_values;
use super::source::Place;
use super::{Entry, Limits, SensitiveValues, Source};
use crate::json::merge_patch;

/// An object of a file, and what it is to become.
pub struct Revision {
    place: Place,
    old: Value,
    new: Value,
}

/// Text to put in the place of some bytes.
#[derive(Debug)]
struct Splice {
    bytes: Range<usize>,
    text: String,
}

/// Why the text at an offset cannot be edited.
#[derive(Debug)]
struct Refusal {
    at: usize,
    why: String,
}

impl Revision {
    /// Nothing if the object stays as it is, or came from no file.
    pub fn new<T>(entry: &Entry<T>, new: Value) -> Option<Self> {
        let place = entry.place.clone()?;
        let old = entry.value();
        (old != new).then_some(Self { place, old, new })
    }

    /// The index of its file among the inventory's sources.
    pub fn source(&self) -> usize {
        self.place.source
    }
}

impl Refusal {
    fn new(at: usize, why: impl Into<String>) -> Self {
        let why = why.into();
        Self { at, why }
    }

    fn in_placeholder(at: usize) -> Self {
        Self::new(at, "what has to change comes from a placeholder")
    }
}

/// The file's new content. `bytes` are those that `source` was read from, and `values` those that
/// filled its placeholders.
pub fn rewrite(
    source: &Source,
    bytes: &[u8],
    values: Option<&BTreeMap<String, String>>,
    revisions: &[Revision],
) -> Result<Vec<u8>, String> {
    let about_file = |why: &str| format!("{}: {why}", source.name);
    if Source::new(String::new(), bytes).original != source.original {
        return Err(about_file("it has changed since it was read"));
    }
    let decoded = Decoded::new(bytes).ok_or_else(|| about_file("it is not UTF-8 or UTF-16"))?;
    let splices = splices_in_original(source, revisions)
        .map_err(|refusal| source.error_at(refusal.at, &refusal.why))?;
    let sensitive_values = SensitiveValues::from_sources(std::slice::from_ref(source));
    if splices
        .iter()
        .any(|splice| sensitive_values.occur_only_in(&splice.text, &source.original))
    {
        return Err(about_file(&format!(
            "the edit would write the value of {sensitive_values} into it; make this edit by hand"
        )));
    }
    let rewritten = decoded.with(&splices);
    if read_back(source.with_content(&rewritten), values) != Some(intended(source, revisions)?) {
        return Err(about_file(
            "the edited text would not read as intended, because of how this part is laid out",
        ));
    }
    Ok(rewritten)
}

/// In the order of the text.
fn splices_in_original(source: &Source, revisions: &[Revision]) -> Result<Vec<Splice>, Refusal> {
    let mut by_document: BTreeMap<usize, Vec<&Revision>> = BTreeMap::new();
    for revision in revisions {
        let start = revision.place.bytes.start;
        by_document.entry(start).or_default().push(revision);
    }
    let mut splices = Vec::new();
    for revisions in by_document.values() {
        splices.append(&mut splices::of_document(source, revisions)?);
    }
    // Stable, so that what a child gains stays before what its parent gains in the same place.
    splices.sort_by_key(|splice| (splice.bytes.start, splice.bytes.end));
    if let Some(expanded) = &source.expanded {
        for splice in &mut splices {
            let trace = |at| {
                let traced = expanded.offset_in_original(at);
                traced.ok_or_else(|| Refusal::in_placeholder(at))
            };
            splice.bytes = trace(splice.bytes.start)?..trace(splice.bytes.end)?;
            if !expanded.is_literal_at(splice.bytes.start.saturating_sub(1)) {
                splice.text = splice.text.replace('$', "$$");
            }
        }
    }
    Ok(splices)
}

/// Every document of the file, with the revisions made.
fn intended(source: &Source, revisions: &[Revision]) -> Result<Vec<Value>, String> {
    let mut documents = document_values(source)?;
    for Revision { place, old, new } in revisions {
        let root = documents.get_mut(&place.bytes.start);
        if let Some(object) = root.and_then(|root| object_in(root, place.item)) {
            json_patch::merge(object, &merge_patch(old, new));
        }
    }
    Ok(documents.into_values().collect())
}

fn object_in(root: &mut Value, item: Option<usize>) -> Option<&mut Value> {
    match item {
        None => Some(root),
        Some(index) if root.is_array() => root.get_mut(index),
        Some(index) => root.get_mut("items")?.get_mut(index),
    }
}

/// Every document of the new content, as the next command will read it.
fn read_back(mut source: Source, values: Option<&BTreeMap<String, String>>) -> Option<Vec<Value>> {
    if let Some(values) = values {
        source.fill(values, Limits::FILES).ok()?;
    }
    Some(document_values(&source).ok()?.into_values().collect())
}
