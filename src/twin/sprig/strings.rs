//! Sprig's functions on strings.

use gotmpl::Value as Go;
use itertools::Itertools;

use super::printf::with_verb;
use super::{Args, AtLeast, Exactly, Function, Map, Outcome, STEP, list, show, within_limit};
use crate::twin::budget;

pub const FUNCTIONS: &[Function] = &[
    ("toString", Exactly(1), |a| Ok(show(a.any(0)).into())),
    ("toStrings", Exactly(1), |a| list(texts(a.any(0)))),
    ("trim", Exactly(1), |a| Ok(a.text(0)?.trim().into())),
    ("trimAll", Exactly(2), trim_all),
    ("trimPrefix", Exactly(2), trim_prefix),
    ("trimSuffix", Exactly(2), trim_suffix),
    ("upper", Exactly(1), |a| {
        Ok(a.text(0)?.to_uppercase().into())
    }),
    ("lower", Exactly(1), |a| {
        Ok(a.text(0)?.to_lowercase().into())
    }),
    ("title", Exactly(1), title),
    ("nospace", Exactly(1), |a| {
        Ok(a.text(0)?.replace(char::is_whitespace, "").into())
    }),
    ("contains", Exactly(2), |a| {
        Ok(Go::Bool(a.text(1)?.contains(a.text(0)?)))
    }),
    ("hasPrefix", Exactly(2), |a| {
        Ok(Go::Bool(a.text(1)?.starts_with(a.text(0)?)))
    }),
    ("hasSuffix", Exactly(2), |a| {
        Ok(Go::Bool(a.text(1)?.ends_with(a.text(0)?)))
    }),
    ("repeat", Exactly(2), repeat),
    ("replace", Exactly(3), replace),
    ("substr", Exactly(3), substring),
    ("trunc", Exactly(2), truncate),
    ("quote", AtLeast(0), quote),
    ("squote", AtLeast(0), single_quote),
    ("cat", AtLeast(0), |a| Ok(present(a.0).join(" ").into())),
    ("indent", Exactly(2), |a| Ok(indent(a)?.into())),
    ("nindent", Exactly(2), |a| {
        Ok(format!("\n{}", indent(a)?).into())
    }),
    ("plural", Exactly(3), plural),
    ("join", Exactly(2), join),
    ("sortAlpha", Exactly(1), |a| {
        list(texts(a.any(0)).into_iter().sorted())
    }),
    ("splitList", Exactly(2), |a| {
        list(split(a.text(1)?, a.text(0)?, usize::MAX)?)
    }),
    ("split", Exactly(2), |a| {
        numbered(split(a.text(1)?, a.text(0)?, usize::MAX)?)
    }),
    ("splitn", Exactly(3), |a| {
        numbered(split(a.text(2)?, a.text(0)?, a.at_most(1)?)?)
    }),
];

fn trim_all(a: Args<'_>) -> Outcome {
    let text = a.text(1)?;
    budget::spend_each(text.len(), a.text(0)?.len())?;
    let unwanted: Vec<char> = a.text(0)?.chars().collect();
    Ok(text.trim_matches(unwanted.as_slice()).into())
}

fn trim_prefix(a: Args<'_>) -> Outcome {
    let text = a.text(1)?;
    Ok(text.trim_prefix(a.text(0)?).into())
}

fn trim_suffix(a: Args<'_>) -> Outcome {
    let text = a.text(1)?;
    Ok(text.trim_suffix(a.text(0)?).into())
}

fn title(a: Args<'_>) -> Outcome {
    let mut titled = String::new();
    let mut starts_a_word = true;
    for character in a.text(0)?.chars() {
        if starts_a_word {
            titled.extend(character.to_uppercase());
        } else {
            titled.push(character);
        }
        starts_a_word = !character.is_alphanumeric() && character != '_';
    }
    Ok(titled.into())
}

fn repeat(a: Args<'_>) -> Outcome {
    let count = a.count(0)?;
    let text = a.text(1)?;
    within_limit(count, text.len())?;
    Ok(text.repeat(count).into())
}

fn replace(a: Args<'_>) -> Outcome {
    let text = a.text(2)?;
    let old = a.text(0)?;
    let new = a.text(1)?;
    let matches = text.matches(old).count();
    within_limit(matches, new.len())?;
    budget::spend_each(matches, STEP / 2)?;
    Ok(text.replace(old, new).into())
}

/// A negative start means the text's start. Otherwise, a negative end means the text's end.
fn substring(a: Args<'_>) -> Outcome {
    let text = a.text(2)?;
    if let Ok(start) = a.count(0) {
        let end = a.count(1).unwrap_or(usize::MAX);
        return bytes(text, start, end.min(text.len()));
    }
    let end = a.count(1)?;
    // The start may be negative, but must be an int.
    a.int(0)?;
    bytes(text, 0, end)
}

/// A negative count keeps the text's end.
fn truncate(a: Args<'_>) -> Outcome {
    let count = a.int(0)?;
    let text = a.text(1)?;
    let wanted = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX);
    let kept = wanted.min(text.len());
    if count < 0 {
        bytes(text, text.len() - kept, text.len())
    } else {
        bytes(text, 0, kept)
    }
}

fn quote(a: Args<'_>) -> Outcome {
    let mut quoted = Vec::new();
    for text in present(a.0) {
        quoted.push(with_verb("", 'q', text.into())?);
    }
    Ok(quoted.join(" ").into())
}

fn single_quote(a: Args<'_>) -> Outcome {
    let mut quoted = present(a.0).map(|text| format!("'{text}'"));
    Ok(quoted.join(" ").into())
}

fn indent(a: Args<'_>) -> Outcome<String> {
    let width = a.count(0)?;
    let lines = a.text(1)?.split('\n');
    within_limit(width, lines.clone().count())?;
    let pad = " ".repeat(width);
    Ok(lines.map(|line| format!("{pad}{line}")).join("\n"))
}

fn plural(a: Args<'_>) -> Outcome {
    let word = if a.int(2)? == 1 {
        a.text(0)?
    } else {
        a.text(1)?
    };
    Ok(word.into())
}

fn join(a: Args<'_>) -> Outcome {
    let separator = a.text(0)?;
    let texts = texts(a.any(1));
    within_limit(texts.len(), separator.len())?;
    Ok(texts.join(separator).into())
}

/// The values that are not nil, as text.
fn present(values: &[Go]) -> impl Iterator<Item = String> {
    values.iter().filter(|value| **value != Go::Nil).map(show)
}

/// Anything but a list counts as a list of one.
fn texts(value: &Go) -> Vec<String> {
    match value {
        Go::List(items) => present(items).collect(),
        single => present(std::slice::from_ref(single)).collect(),
    }
}

fn bytes(text: &str, start: usize, end: usize) -> Outcome {
    match text.get(start..end) {
        Some(part) => Ok(part.into()),
        None => Err(format!("bytes {start} to {end} are not a part of the text")),
    }
}

/// An empty separator gives each character.
fn split<'a>(text: &'a str, separator: &str, most: usize) -> Outcome<Vec<&'a str>> {
    if separator.is_empty() {
        within_limit(text.chars().count(), STEP)?;
        return Ok(text.split_inclusive(|_| true).collect());
    }
    let parts = text.splitn(most, separator);
    within_limit(parts.clone().count(), STEP)?;
    Ok(parts.collect())
}

/// A dict with the keys `_0`, `_1` and so on.
fn numbered(parts: Vec<&str>) -> Outcome {
    let mut map = Map::new();
    for (index, part) in parts.into_iter().enumerate() {
        map.insert(format!("_{index}").into(), part.into());
    }
    Ok(map.into())
}
