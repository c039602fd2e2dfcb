//! The placeholders of a document that were not substituted.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Cause;
use crate::files::placeholder::{Gap, GapCause};
use crate::json;

/// Returns the offset and the cause of the first placeholder that cannot be parsed.
pub fn find_malformed(gaps: &[Gap]) -> Option<(usize, Cause)> {
    gaps.iter().find_map(|gap| match gap.cause {
        GapCause::Malformed(why) => Some((gap.at, Cause::Unreadable(why.into()))),
        _ => None,
    })
}

/// Returns the offset of the first placeholder without a value, and all names without one.
pub fn find_missing(gaps: &[Gap]) -> Option<(usize, BTreeSet<String>)> {
    let mut found = None;
    for gap in gaps {
        if let GapCause::Missing(names) = &gap.cause {
            found
                .get_or_insert((gap.at, BTreeSet::new()))
                .1
                .extend(names.iter().cloned());
        }
    }
    found
}

/// Returns the placeholder of `gap` if its value is sensitive.
pub fn get_masked_placeholder(gap: &Gap) -> Option<&str> {
    match &gap.cause {
        GapCause::Masked(placeholder) => Some(placeholder),
        _ => None,
    }
}

/// Returns the path of the name or namespace of `object` if it is masked, with the placeholder.
pub fn find_masked_name<'a>(object: &Value, gaps: &'a [Gap]) -> Option<(String, &'a str)> {
    ["name", "namespace"].iter().find_map(|key| {
        let name = Some(json::text(&object["metadata"][key])).filter(|name| name.contains("${"))?;
        let placeholder = gaps
            .iter()
            .filter_map(get_masked_placeholder)
            .find(|placeholder| name.contains(placeholder))?;
        Some((format!("metadata.{key}"), placeholder))
    })
}
