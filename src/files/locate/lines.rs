//! From bytes of a source's expanded text to a line and a column of its original.

use std::ops::Range;

use super::Location;
use crate::files::{Source, mask_url_passwords, signs};

/// A file of one long line is shown only this many bytes around the start of the mark.
const SHOWN_BEFORE: usize = 200;
const SHOWN_AFTER: usize = 400;
/// The characters are counted ahead in blocks of this many bytes, so that a column in a long line costs little.
const BLOCK: usize = 1024;

/// The tables of one source.
#[derive(Clone, Debug)]
pub struct Lines {
    /// Where each line starts.
    original: Vec<usize>,
    /// The same, if placeholders were filled.
    expanded: Option<Vec<usize>>,
    /// How many characters of the original lie before each block.
    characters: Vec<usize>,
}

impl Source {
    /// The place in the original that these bytes of the expanded text come from.
    pub(super) fn locate(&self, bytes: Range<usize>) -> Option<Location> {
        let lines = self.lines.get_or_init(|| Box::new(Lines::of(self)));
        lines.locate(self, bytes)
    }
}

impl Lines {
    fn of(source: &Source) -> Self {
        let mut characters = vec![0];
        let mut total = 0;
        for block in source.original.as_bytes().chunks(BLOCK) {
            total += count_characters(block);
            characters.push(total);
        }
        Self {
            original: line_starts(&source.original),
            expanded: source.expanded.as_ref().map(|it| line_starts(&it.text)),
            characters,
        }
    }

    fn locate(&self, source: &Source, bytes: Range<usize>) -> Option<Location> {
        let expanded = self.expanded.as_ref().unwrap_or(&self.original);
        let expanded_index = line_index(expanded, bytes.start);
        let (in_expanded, in_original) = source.last_shift_before(bytes.start);
        let since_shift = expanded_index - line_index(expanded, in_expanded);
        let index = line_index(&self.original, in_original) + since_shift;
        let text = line(&source.original, &self.original, index)?;
        let filled = line(source.text(), expanded, expanded_index)?;
        let text_end = text.trim_end().len();
        let start = bytes.start - expanded[expanded_index];
        let mark = if self.expanded.is_none() || filled == text {
            start..text_end.min(start + bytes.len().max(1))
        } else {
            // A placeholder has moved the columns, so the whole line is marked.
            text.len() - text.trim_start().len()..text_end
        };
        let start = text.floor_char_boundary(mark.start);
        let end = text.ceil_char_boundary(mark.end.max(mark.start));
        let shown_start = text.floor_char_boundary(start.saturating_sub(SHOWN_BEFORE));
        let shown_end = text.ceil_char_boundary(start + SHOWN_AFTER);
        // A URL may begin before the part that is shown, or end after it.
        let window_start = text.floor_char_boundary(shown_start.saturating_sub(BLOCK));
        let window_end = text.ceil_char_boundary(shown_end + BLOCK);
        let window = &text[window_start..window_end];
        // In minified JSON, a Secret may be on the same line.
        let is_quotable = !(signs::may_contain_secret(window) && window.contains("apiVersion"));
        let (shown_start, shown_end) = if is_quotable {
            (shown_start, shown_end)
        } else {
            (start, start)
        };
        let before = |offset| self.characters_before(source, self.original[index] + offset);
        Some(Location {
            file: source.name.clone(),
            line: Some(index + 1),
            column: Some(before(start) - before(0) + 1),
            text: mask_url_passwords(window)[shown_start - window_start..shown_end - window_start]
                .into(),
            mark: (start - shown_start, end.min(shown_end) - shown_start),
        })
    }

    fn characters_before(&self, source: &Source, offset: usize) -> usize {
        let block = offset / BLOCK;
        let rest = &source.original.as_bytes()[block * BLOCK..offset];
        self.characters[block] + count_characters(rest)
    }
}

/// Counts the bytes that start a character in UTF-8.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count()
}

fn line_starts(text: &str) -> Vec<usize> {
    let newlines = memchr::memchr_iter(b'\n', text.as_bytes());
    let mut starts = Vec::with_capacity(newlines.clone().count() + 1);
    starts.push(0);
    starts.extend(newlines.map(|newline| newline + 1));
    starts
}

fn line_index(starts: &[usize], offset: usize) -> usize {
    starts.partition_point(|start| *start <= offset) - 1
}

fn line<'a>(text: &'a str, starts: &[usize], index: usize) -> Option<&'a str> {
    let end = starts.get(index + 1).map_or(text.len(), |next| next - 1);
    text.get(*starts.get(index)?..end)
}
