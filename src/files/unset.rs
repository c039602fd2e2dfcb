//! The placeholders that have no value, and the fields that contain them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Skipped;
use super::locate::first_step;
use super::placeholder::find_names;
use crate::json::{items, text};

/// The placeholders of an inventory that have no value.
#[derive(Clone, Debug, Default)]
pub struct UnsetPlaceholders {
    pub names: BTreeSet<String>,
    /// The error for each file that has some.
    pub(super) files: Vec<Skipped>,
}

impl UnsetPlaceholders {
    /// Fails if there is any. A command that edits objects cannot work with unknown values.
    pub fn ensure_none(&self) -> Result<(), String> {
        Skipped::ensure_none_stops(&self.files)
    }

    /// Whether `text` contains one of them.
    pub(super) fn occur_in(&self, text: &str) -> bool {
        !self.names.is_empty() && self.find_in(text).next().is_some()
    }

    pub(super) fn find_in(&self, text: &str) -> impl Iterator<Item = &String> {
        find_names(text).filter_map(|name| self.names.get(name))
    }

    /// Whether the field at `path` of `object` is unknown. With `is_deep`, any nested value counts.
    pub(super) fn contain_field(&self, object: &Value, path: &str, is_deep: bool) -> bool {
        let mut field = object;
        let mut rest = path;
        while let Some((step, after)) = first_step(rest).filter(|_| !rest.is_empty()) {
            let by_index = step.parse().ok().and_then(|index: usize| field.get(index));
            let by_name = || {
                items(field)
                    .iter()
                    .find(|item| item["name"] == step || item["class"] == step)
            };
            match field.get(step).or(by_index).or_else(by_name) {
                Some(child) => field = child,
                None => return self.occur_in(text(field)),
            }
            rest = after.trim_start_matches('.');
        }
        match field {
            _ if is_deep => self.occur_in(&field.to_string()),
            Value::Array(items) => items.iter().any(|item| self.occur_in(text(item))),
            // The name of an item is not what a finding about the item depends on.
            Value::Object(fields) => fields
                .iter()
                .any(|(key, child)| key != "name" && self.occur_in(text(child))),
            _ => self.occur_in(text(field)),
        }
    }
}
