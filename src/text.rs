//! Small things about text that every layer shares.

use std::fmt::Display;

use itertools::Itertools;

/// The items, separated by commas, or `none`.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let joined = items.into_iter().join(", ");
    if joined.is_empty() {
        "none".into()
    } else {
        joined
    }
}

/// The candidate that `typed` most likely stands for, however far off it is.
fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .min_by_key(|name| distance(&typed, &name.to_lowercase()))
}

fn distance(typed: &str, name: &str) -> usize {
    // A name that only lacks its parent, such as `kube-proxy`, beats any respelling.
    if name.rsplit(['/', '.']).next() == Some(typed) {
        return 0;
    }
    strsim::damerau_levenshtein(typed, name)
}

/// The candidate that `typed` misses only by its case, by a letter, or by two if it is long.
pub fn misspelling_of<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = nearest(typed, candidates)?;
    let edits = strsim::damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase());
    (edits <= (name.len() / 3).clamp(1, 2)).then_some(name)
}

/// The candidate that is near enough to `typed` to be suggested: a few letters off, or sharing its stem.
pub fn suggestion<'a>(typed: &str, candidates: &[&'a str]) -> Option<&'a str> {
    const SHORTEST_STEM: usize = 3;
    let typed = typed.to_lowercase();
    let is_near = |name: &&str| {
        let name = name.to_lowercase();
        let stem = name.trim_suffix('s');
        let has_stem = stem.len().min(typed.len()) >= SHORTEST_STEM
            && (typed.contains(stem) || name.contains(&typed));
        has_stem || distance(&typed, &name) <= (typed.len().min(name.len()) / 3).max(1)
    };
    nearest(&typed, candidates.iter().copied().filter(is_near))
}

/// `did you mean X?` if a candidate is near. Otherwise it lists them, if they are few.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const FEW: usize = 25;
    let candidates = candidates.into_iter().collect_vec();
    match (suggestion(typed, &candidates), candidates.len()) {
        (Some(name), _) => format!("did you mean {name}?"),
        (None, 0) => "there is none to choose from".into(),
        (None, 1..=FEW) => format!("choose from {}", list(candidates)),
        (None, _) => "none has a similar name".into(),
    }
}

/// `1 error`, `2 errors`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        format!("1 {noun}")
    } else if noun.ends_with('s') {
        format!("{number} {noun}es")
    } else {
        format!("{number} {noun}s")
    }
}

/// An integer as Go reads it: `024` is octal.
pub fn go_integer(text: &str) -> Option<i64> {
    let unsigned = text.trim_prefix(['+', '-']);
    let unsigned = unsigned.to_ascii_lowercase();
    let (radix, digits) = split_radix(&unsigned);
    // Rust would take a second sign here.
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let number = i64::from_str_radix(digits, radix).ok()?;
    if text.starts_with('-') {
        Some(-number)
    } else {
        Some(number)
    }
}

/// The radix that a number's prefix stands for, and the digits after the prefix.
fn split_radix(number: &str) -> (u32, &str) {
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)] {
        if let Some(digits) = number.strip_prefix(prefix)
            && !digits.is_empty()
        {
            return (radix, digits);
        }
    }
    (10, number)
}
