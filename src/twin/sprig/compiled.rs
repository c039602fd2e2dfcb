//! Regular expressions that pay for being compiled and for each search.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use regex::{Error, Match, Regex, RegexBuilder};

use super::Outcome;
use crate::capi::schema::go_regex;
use crate::twin::budget::{self, STEP, within_limit};

const MAX_CACHED: usize = 16;
/// The crate does not tell a compiled size, so the first of these that suffices stands for it.
const SIZES: [usize; 5] = [1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10];
/// The most that a search may keep of what it learns about a pattern.
const SEARCH_MEMORY: usize = 64 << 10;
/// Ignoring case in a wide class, such as `\pL`, goes through every character in it.
const WIDE_CLASS: usize = 4 << 20;

thread_local! {
    /// The latest few, since each Cluster of a class needs the same.
    static CACHE: RefCell<BTreeMap<String, Rc<Compiled>>> = const { RefCell::new(BTreeMap::new()) };
}

pub struct Compiled {
    pub regex: Regex,
    /// Of searching one byte, at worst.
    byte_cost: usize,
    /// How far a search may read past the match that it finds.
    lookahead: usize,
    cost: usize,
    /// The round of the budget that has paid `cost`. Each pays once, cached or not.
    paid_in: Cell<u64>,
}

impl Compiled {
    pub fn of(pattern: &str) -> Outcome<Rc<Self>> {
        let round = budget::round();
        if let Some(known) = CACHE.with_borrow(|cache| cache.get(pattern).cloned()) {
            if known.paid_in.replace(round) != round {
                budget::spend(known.cost)?;
            }
            return Ok(known);
        }
        let compiled = Rc::new(Self::new(pattern)?);
        CACHE.with_borrow_mut(|cache| {
            if cache.len() >= MAX_CACHED {
                cache.retain(|_, known| known.paid_in.get() == round);
            }
            cache.insert(pattern.into(), compiled.clone());
        });
        Ok(compiled)
    }

    fn new(pattern: &str) -> Outcome<Self> {
        let left = budget::left();
        let (regex, size) = build(pattern)?;
        // Each state of a search holds a place for each group.
        let groups = regex.captures_len();
        budget::spend(SEARCH_MEMORY + groups * size)?;
        Ok(Self {
            regex,
            byte_cost: size / 128 * groups.div_ceil(8),
            lookahead: lookahead(pattern),
            cost: left - budget::left(),
            paid_in: Cell::new(budget::round()),
        })
    }

    /// The first matches. Each starts a new search, which may read the rest of the text again.
    pub fn matches<'a>(&self, text: &'a str, most: usize) -> Outcome<Vec<Match<'a>>> {
        budget::spend_each(text.len(), self.byte_cost)?;
        let mut matches = Vec::new();
        for found in self.regex.find_iter(text).take(most) {
            let read_again = self.lookahead.min(text.len() - found.end());
            budget::spend(4 * STEP + read_again * self.byte_cost)?;
            matches.push(found);
            within_limit(matches.len(), STEP)?;
        }
        Ok(matches)
    }
}

/// The regular expression, and the most that its size can be.
fn build(pattern: &str) -> Outcome<(Regex, usize)> {
    let reading = (pattern.len() + STEP) * STEP * STEP;
    let reading = reading.saturating_add(wide_classes(pattern).saturating_mul(WIDE_CLASS));
    for size in SIZES {
        budget::spend(reading.saturating_add(4 * size))?;
        let mut builder = RegexBuilder::new(&go_regex(pattern));
        match builder
            .size_limit(size)
            .dfa_size_limit(SEARCH_MEMORY)
            .build()
        {
            Ok(regex) => return Ok((regex, size)),
            Err(Error::CompiledTooBig(_)) => {}
            Err(why) => return Err(why.to_string()),
        }
    }
    let most = SIZES[SIZES.len() - 1] >> 10;
    Err(format!(
        "the compiled pattern is over classnet's limit of {most} KiB"
    ))
}

/// How many classes may reach beyond ASCII, if the pattern ignores case.
fn wide_classes(pattern: &str) -> usize {
    let has_the_flag = |group: &str| {
        let mut flags = group.chars().take_while(|it| "imsUuxR-".contains(*it));
        flags.any(|flag| flag == 'i')
    };
    if !pattern.split("(?").skip(1).any(has_the_flag) {
        return 0;
    }
    let escapes = pattern.split('\\').skip(1);
    let wide = escapes.filter(|rest| rest.starts_with(['p', 'P', 'x', 'u', 'U', 'D', 'S', 'W']));
    let wide_ends = pattern.chars().filter(|it| *it > '\u{ff}');
    wide.count() + wide_ends.count() + pattern.matches("[:^").count()
}

/// One character that repeats at the very end only makes the match longer. Any other repetition may
/// read on, and then give up.
fn lookahead(pattern: &str) -> usize {
    let stem = pattern.strip_suffix(['*', '+']);
    let stem = stem.filter(|stem| !stem.ends_with(')')).unwrap_or(pattern);
    if stem.contains(['*', '+', '{']) {
        usize::MAX
    } else {
        pattern.len()
    }
}
