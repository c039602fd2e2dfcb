//! Writing to the terminal.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use serde::Serialize;

use crate::capi::yaml;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// A longer cell sticks out, rather than widening its whole column.
const MAX_COLUMN_WIDTH: usize = 64;
/// Half of what a pipe holds, so that a write need not wait for the reader.
const WRITE_SIZE: usize = 32 << 10;

/// The formats that every command has.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The formats of a command that also prints a page of the docs.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DocFormat {
    Text,
    Json,
    Markdown,
}

/// Standard output, collected so that a command which fails prints no half result.
#[derive(Default)]
pub struct Page {
    pub bytes: Vec<u8>,
    /// JSON has no colours to take out.
    is_json: bool,
}

/// Prints JSON at once, and as it is made, which spares a large report the time and the memory of a page.
pub fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(WRITE_SIZE, std::io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut out, value).map_err(std::io::Error::from);
    unless_closed(
        written
            .and_then(|()| writeln!(out))
            .and_then(|()| out.flush()),
    )
}

/// A reader that has stopped, such as `head`, is no error.
fn unless_closed(written: std::io::Result<()>) -> anyhow::Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Text from a file must not steer the terminal, nor start a line, which CI systems take for a
/// command.
pub fn harmless(text: impl Display) -> String {
    text.to_string().replace(char::is_control, "\u{fffd}")
}

/// The first of several, with the number of the others.
pub fn and_more(first: impl Display, others: usize) -> String {
    match others {
        0 => first.to_string(),
        _ => format!("{first} and {others} more"),
    }
}

impl Page {
    pub fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.raw(format!("{style}{}{style:#}", harmless(text)))
    }

    pub fn line(&mut self, text: impl Display) -> &mut Self {
        for line in text.to_string().split('\n') {
            self.raw(harmless(line)).raw("\n");
        }
        self
    }

    /// For text that its own format has escaped.
    pub fn raw(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.bytes.extend_from_slice(text.as_ref().as_bytes());
        self
    }

    /// Each line behind a `#`, which both YAML and shells skip.
    pub fn comment(&mut self, text: impl Display) -> &mut Self {
        for line in text.to_string().split(['\n', '\u{2028}', '\u{2029}']) {
            self.styled(DIM, format!("# {line}").trim_end()).raw("\n");
        }
        self
    }

    /// Rows with their columns aligned. The last column is dimmed.
    pub fn table<const N: usize>(&mut self, indent: &str, rows: &[[String; N]]) {
        let widths = column_widths(rows);
        for row in rows {
            let Some((last, others)) = row.split_last() else {
                continue;
            };
            let mut cells = String::new();
            for (cell, width) in others.iter().zip(widths) {
                cells += &format!("{cell:width$}  ");
            }
            let cells = if last.is_empty() {
                cells.trim_end()
            } else {
                &cells
            };
            self.raw(indent).styled(PLAIN, cells);
            self.styled(DIM, last).raw("\n");
        }
    }

    /// A whole page of JSON.
    pub fn json(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        self.is_json = true;
        serde_json::to_writer_pretty(&mut self.bytes, value)?;
        self.raw("\n");
        Ok(())
    }

    pub fn yaml(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        self.raw(yaml::print(value)?);
        Ok(())
    }

    /// Colours go unless this is a terminal.
    pub fn flush(&mut self) -> anyhow::Result<()> {
        let Self { mut bytes, is_json } = std::mem::take(self);
        if !is_json {
            let colours = anstream::AutoStream::choice(&std::io::stdout());
            let mut out = anstream::AutoStream::new(Vec::new(), colours);
            out.write_all(&bytes)?;
            bytes = out.into_inner();
        }
        unless_closed(std::io::stdout().write_all(&bytes))
    }
}

fn column_widths<const N: usize>(rows: &[[String; N]]) -> [usize; N] {
    let mut widths = [0; N];
    for row in rows {
        for (column, cell) in row.iter().enumerate() {
            let width = cell.chars().count().min(MAX_COLUMN_WIDTH);
            widths[column] = widths[column].max(width);
        }
    }
    widths
}

/// A warning on standard error. Both sides of a change may give cause for it, and it is printed once.
pub fn warn(text: impl Display) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    if printed.insert(text.to_string()) {
        note("warning", YELLOW, text);
    }
}

/// One message on standard error.
pub fn note(label: &str, style: Style, text: impl Display) {
    let lines = text.to_string().split('\n').map(harmless).join("\n  | ");
    writeln!(anstream::stderr(), "{style}{label}:{style:#} {lines}").ok();
}

/// Shows on a terminal only, and only for a long run. Without a total, it counts.
pub fn progress(doing: &'static str, total: Option<usize>) -> ProgressBar {
    match total {
        Some(..1000) => ProgressBar::hidden(),
        Some(total) => slow_progress(doing, total),
        None => start(ProgressBar::new_spinner(), "{spinner} {msg} {pos}", doing),
    }
}

/// The same for steps of which even a few take long.
pub fn slow_progress(doing: &'static str, total: usize) -> ProgressBar {
    let bar = ProgressBar::new(total as u64);
    start(bar, "{msg} {wide_bar} {pos}/{len}", doing)
}

/// For work that asks before each step whether to go on.
pub fn counting(bar: &ProgressBar) -> impl Fn() -> bool + Sync {
    || {
        bar.inc(1);
        true
    }
}

fn start(bar: ProgressBar, layout: &str, doing: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(layout).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = bar
        .with_style(style)
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
