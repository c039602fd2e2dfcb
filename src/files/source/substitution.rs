//! Which placeholders of a source are substituted, and which sensitive values are masked.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde_json::Value;

use super::{Limits, split};
use crate::capi::yaml;
use crate::files::placeholder::field::{FieldType, find_placeholders, is_trivial};
use crate::files::placeholder::{Expanded, Sensitive, encode_placeholders, token};

/// With this label or annotation set to `disabled`, Flux substitutes nothing in an object.
const FLUX_OPT_OUT: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// Whether the documents of a source are templates. In any other document, `${...}` is literal
/// text unless `--set` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Substitution {
    /// They are if the source has a placeholder outside commands and file contents.
    #[default]
    ByContent,
    /// They are, because Flux's `postBuild` applies to them.
    PostBuild,
    /// They are not, because the source is applied as it is.
    Disabled,
}

/// Returns the byte ranges of `original` that are not templates, in order.
pub fn find_literal_ranges(
    original: &str,
    substitution: Substitution,
    limits: Limits,
) -> Vec<Range<usize>> {
    let mut documents = split(original);
    let parse_range =
        |bytes: &Range<usize>| parse(&encode_placeholders(&original[bytes.clone()]), limits);
    let is_template = |bytes: &Range<usize>| {
        // A placeholder that stands for several fields makes the document unparsable.
        original[bytes.clone()].contains("${")
            && parse_range(bytes).is_none_or(|document| {
                let placeholders = find_placeholders(&document);
                placeholders
                    .iter()
                    .any(|(_, field_type)| *field_type != FieldType::Script)
            })
    };
    let has_templates = match substitution {
        Substitution::ByContent => documents.iter().any(is_template),
        Substitution::PostBuild => true,
        Substitution::Disabled => false,
    };
    if has_templates {
        documents.retain(|bytes| {
            original[bytes.clone()].contains(FLUX_OPT_OUT)
                && parse_range(bytes).is_some_and(|document| is_opted_out(&document))
        });
    }
    documents
}

fn is_opted_out(document: &Value) -> bool {
    let has_opt_out = |key: &&str| document["metadata"][key][FLUX_OPT_OUT] == "disabled";
    ["labels", "annotations"].iter().any(has_opt_out)
}

/// Returns the sensitive values of `unmasked` that must not be printed, by placeholder.
///
/// `expand` expands the same text, with tokens for the placeholders that it is given.
pub fn find_masked_values(
    unmasked: &Expanded,
    expand: impl Fn(&BTreeMap<String, Sensitive>) -> Result<Expanded, String>,
    limits: Limits,
) -> Result<BTreeMap<String, Sensitive>, String> {
    let mut masked = unmasked.sensitive_values.clone();
    masked.retain(|_, value| !is_trivial(value.expose()));
    if masked.is_empty() {
        return Ok(masked);
    }
    let text = expand(&masked)?.text;
    let documents = split(&text).into_iter().map(|bytes| &text[bytes]);
    let documents = documents.filter(|document| token::is_in(document));
    // A value that one field discloses is no secret in the other fields either.
    let mut printable = BTreeSet::new();
    for document in documents.filter_map(|document| parse(document, limits)) {
        for (placeholder, field_type) in find_placeholders(&document) {
            if let Some(value) = masked.get(&placeholder)
                && !printable.contains(value)
                && field_type.accepts(value.expose())
            {
                printable.insert(value.clone());
            }
        }
    }
    masked.retain(|_, value| !printable.contains(value));
    Ok(masked)
}

/// Parses `document` without decoding its tokens.
fn parse(document: &str, limits: Limits) -> Option<Value> {
    let has_content = |line: &str| !line.trim_start().starts_with('#') && line.contains(':');
    if !document.lines().any(has_content) {
        return Some(Value::Null);
    }
    yaml::parse_value(
        document,
        limits.values_per_document,
        limits.bytes.min(document.len() + (8 << 20)),
    )
    .ok()
}
