//! The result of a substitution.

use std::collections::BTreeMap;
use std::ops::Range;

use super::value::Sensitive;

/// A text with its placeholders filled.
#[derive(Clone, Debug, Default)]
pub struct Expanded {
    pub text: String,
    /// Where a value changed the number of lines: an offset in `text`, and the same place in the
    /// original.
    pub shifts: Vec<(usize, usize)>,
    /// In the order of the text.
    pub gaps: Vec<Gap>,
    /// The results that depend on sensitive values, by placeholder as it was written.
    pub sensitive_values: BTreeMap<String, Sensitive>,
    /// The byte ranges of the original that are not templates, in order.
    pub(super) literal_ranges: Vec<Range<usize>>,
    pub(super) fillings: Vec<Filling>,
}

/// A placeholder outside a comment that stays as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    /// In the expanded text.
    pub at: usize,
    pub cause: GapCause,
}

/// Why a placeholder was not filled.
#[derive(Clone, Debug, PartialEq)]
pub enum GapCause {
    /// These names have no value.
    Missing(Vec<String>),
    Malformed(&'static str),
    /// The value of this placeholder is sensitive.
    Masked(String),
}

/// One placeholder, and its value in the expanded text.
#[derive(Clone, Debug)]
pub(super) struct Filling {
    pub placeholder: Range<usize>,
    pub value: Range<usize>,
}

impl Expanded {
    /// Whether `offset` of the original is outside templates, where `$$` is no escape sequence.
    pub fn is_literal_at(&self, offset: usize) -> bool {
        let index = self
            .literal_ranges
            .partition_point(|bytes| bytes.end <= offset);
        self.literal_ranges
            .get(index)
            .is_some_and(|bytes| bytes.start <= offset)
    }

    /// Whether any of these bytes of the text come from a placeholder.
    pub fn fills_part_of(&self, bytes: &Range<usize>) -> bool {
        let mut values = self.fillings.iter().map(|filling| &filling.value);
        values.any(|value| value.start < bytes.end && bytes.start < value.end)
    }

    /// Where an offset in the text is in the original. Nothing inside a placeholder's value.
    pub fn offset_in_original(&self, offset: usize) -> Option<usize> {
        // An empty value belongs to the line that it is on.
        let starts_line = self.text.get(..offset)?.ends_with('\n');
        let is_before = |filling: &&Filling| {
            filling.value.start < offset || (filling.value == (offset..offset) && !starts_line)
        };
        match self.fillings.iter().rfind(is_before) {
            Some(last) => Some(last.placeholder.end + offset.checked_sub(last.value.end)?),
            None => Some(offset),
        }
    }
}
