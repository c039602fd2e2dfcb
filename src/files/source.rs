//! Files as people keep them, cut into documents.

mod list;
mod split;
mod substitution;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(super) use self::split::split;
pub use self::substitution::Substitution;
use self::substitution::{find_literal_ranges, find_masked_values};
use super::locate::Lines;
use super::placeholder::{Expanded, Placeholders, Sensitive, find_names};
use super::{Home, ScopedValues, Trace, Values};

/// How much one reading may take in, counting what placeholders and aliases add.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub bytes: usize,
    pub values_per_document: usize,
    pub values: usize,
}

impl Limits {
    /// Those of a command.
    pub const FILES: Self = Self {
        bytes: 1 << 30,
        values_per_document: 10_000_000,
        values: 100_000_000,
    };
}

/// One file, or the output of one build.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    /// As its author sees it.
    /// Findings quote this, so the value of a placeholder is never printed with them.
    pub original: String,
    pub(super) expanded: Option<Expanded>,
    pub home: Home,
    /// The values of the environment or of Flux. Those of `--set` take precedence.
    pub scoped_values: Arc<ScopedValues>,
    pub substitution: Substitution,
    /// Its sensitive values that must not be printed, by placeholder.
    pub(super) masked_values: BTreeMap<String, Sensitive>,
    /// The files that a program made it from.
    pub trace: Option<Box<Trace>>,
    /// Made when a finding first points into it.
    pub(super) lines: OnceLock<Box<Lines>>,
}

/// Where a document is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub source: usize,
    /// In the expanded text.
    pub bytes: Range<usize>,
    /// Its index in a list.
    pub item: Option<usize>,
}

impl Source {
    /// A file's bytes in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn new(name: String, bytes: &[u8]) -> Self {
        let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
        let mut original = text.into_owned();
        // Joining files leaves a mark at the start of a line.
        for line_end in ["\r\n", "\r", "\n\u{feff}"] {
            if memchr::memmem::find(original.as_bytes(), line_end.as_bytes()).is_some() {
                original = original.replace(line_end, "\n");
            }
        }
        let home = Home {
            build: None,
            path: name.as_str().into(),
        };
        Self {
            name,
            original,
            home,
            ..Self::default()
        }
    }

    /// Substitutes its placeholders. `limits.bytes` is the most that it may grow to.
    ///
    /// Returns a copy in which the sensitive values are masked, or `None` if none has to be.
    pub fn fill(&mut self, values: &Values, limits: Limits) -> Result<Option<Self>, String> {
        if !self.has_placeholders() {
            return Ok(None);
        }
        for file in self.trace.iter_mut().flat_map(|trace| trace.files_mut()) {
            (file.scoped_values, file.substitution) =
                (self.scoped_values.clone(), self.substitution);
            file.fill(values, limits).ok();
        }
        let literal_ranges = find_literal_ranges(&self.original, self.substitution, limits);
        // Without `postBuild`, a source has only the values that a parent Kustomization substituted into its patches.
        let is_named = |name: &str| {
            values.contains_key(name)
                || (self.substitution == Substitution::Disabled
                    && self.scoped_values.contains_key(name))
        };
        let expand = |masked_values: &BTreeMap<_, _>| {
            Placeholders::new(values, &self.scoped_values, limits.bytes)
                .expand(&self.original, &literal_ranges, is_named, masked_values)
                .map_err(|(offset, why)| self.error_at(offset, why))
        };
        let unmasked = expand(&BTreeMap::new())?;
        let masked_values = find_masked_values(&unmasked, expand, limits)?;
        let masked = (!masked_values.is_empty())
            .then(|| expand(&masked_values))
            .transpose()?;
        (self.masked_values, self.lines) = (masked_values, OnceLock::new());
        let copy = masked.map(|masked| Self {
            expanded: Some(masked),
            ..self.clone()
        });
        self.expanded = Some(unmasked);
        Ok(copy)
    }

    /// Returns an unfilled source with the same values and the content `bytes`.
    pub(super) fn with_content(&self, bytes: &[u8]) -> Self {
        Self {
            scoped_values: self.scoped_values.clone(),
            substitution: self.substitution,
            ..Self::new(self.name.clone(), bytes)
        }
    }

    /// Returns the entries of `scoped_values` that its masked placeholders read.
    pub fn get_masked_variables(&self) -> ScopedValues {
        let names = self
            .masked_values
            .keys()
            .flat_map(|placeholder| find_names(placeholder));
        let entries = names.filter_map(|name| self.scoped_values.get_key_value(name));
        entries
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    }

    /// Its text after substitution.
    pub fn text(&self) -> &str {
        match &self.expanded {
            Some(expanded) => &expanded.text,
            None => &self.original,
        }
    }

    /// The line of the original, from 1, that an offset in the expanded text comes from.
    fn line_at(&self, offset: usize) -> usize {
        let (in_expanded, in_original) = self.last_shift_before(offset);
        let before_shift = count_newlines(&self.original, 0..in_original);
        let since_shift = count_newlines(self.text(), in_expanded..offset);
        1 + before_shift + since_shift
    }

    /// The last place before an offset where the lines of both texts fall in step, as an offset in each.
    pub(super) fn last_shift_before(&self, offset: usize) -> (usize, usize) {
        let shifts = self.expanded.as_ref().map_or(&[][..], |it| &it.shifts);
        let before = &shifts[..shifts.partition_point(|(at, _)| *at <= offset)];
        before.last().copied().unwrap_or((0, 0))
    }

    /// A message with the file and the line of an offset in the expanded text.
    pub(super) fn error_at(&self, offset: usize, why: &str) -> String {
        format!("{}:{}: {why}", self.name, self.line_at(offset))
    }

    /// Whether it came out of an API server, which gives each object a `resourceVersion`.
    pub fn is_export(&self) -> bool {
        for after_key in self.original.split("resourceVersion").skip(1) {
            if let Some(value) = after_key.trim_start_matches('"').strip_prefix(':')
                && value
                    .trim_start_matches([' ', '"', '\''])
                    .starts_with(char::is_alphanumeric)
            {
                return true;
            }
        }
        false
    }

    /// An export has none, though its scripts may look as if it had.
    pub fn has_placeholders(&self) -> bool {
        self.original.contains("${") && !self.is_export()
    }
}

fn count_newlines(text: &str, bytes: Range<usize>) -> usize {
    let part = text.as_bytes().get(bytes).unwrap_or_default();
    memchr::memchr_iter(b'\n', part).count()
}
