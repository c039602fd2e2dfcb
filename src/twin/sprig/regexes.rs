//! Sprig's regular expressions. The first argument of each is the pattern, and the second the text.

use gotmpl::Value as Go;
use regex::NoExpand;

use super::compiled::Compiled;
use super::{Args, Exactly, Function, Outcome, list, nil_list, within_limit};
use crate::twin::budget;

pub const FUNCTIONS: &[Function] = &[
    ("regexMatch mustRegexMatch", Exactly(2), is_match),
    ("regexFind mustRegexFind", Exactly(2), find),
    ("regexFindAll mustRegexFindAll", Exactly(3), find_all),
    ("regexSplit mustRegexSplit", Exactly(3), split),
    ("regexReplaceAll mustRegexReplaceAll", Exactly(3), replace),
    (
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        Exactly(3),
        replace_literally,
    ),
    ("regexQuoteMeta", Exactly(1), quote_meta),
];

fn is_match(a: Args<'_>) -> Outcome {
    let found = Compiled::of(a.text(0)?)?.matches(a.text(1)?, 1)?;
    Ok(Go::Bool(!found.is_empty()))
}

fn find(a: Args<'_>) -> Outcome {
    let found = Compiled::of(a.text(0)?)?.matches(a.text(1)?, 1)?;
    Ok(found.first().map_or_default(|found| found.as_str()).into())
}

fn find_all(a: Args<'_>) -> Outcome {
    let found = Compiled::of(a.text(0)?)?.matches(a.text(1)?, a.at_most(2)?)?;
    if found.is_empty() {
        nil_list()
    } else {
        list(found.iter().map(|found| found.as_str()))
    }
}

fn split(a: Args<'_>) -> Outcome {
    let compiled = Compiled::of(a.text(0)?)?;
    let text = a.text(1)?;
    let most = a.at_most(2)?;
    if most == 0 {
        return nil_list();
    }
    let found = compiled.matches(text, most)?.into_iter();
    // Go ignores an empty match at either end.
    let cuts = found.filter(|found| found.end() > 0 && found.start() < text.len());
    let mut parts = Vec::new();
    let mut start = 0;
    for cut in cuts.take(most - 1) {
        parts.push(&text[start..cut.start()]);
        start = cut.end();
    }
    parts.push(&text[start..]);
    list(parts)
}

fn replace(a: Args<'_>) -> Outcome {
    let compiled = Compiled::of(a.text(0)?)?;
    let text = a.text(1)?;
    let replacement = a.text(2)?;
    let references = replacement.matches('$').count();
    // Each `$1` may repeat the whole text.
    within_limit(text.len(), references)?;
    let matches = compiled.matches(text, usize::MAX)?.len();
    within_limit(matches, replacement.len())?;
    // Each `${` may look for its end in the whole replacement, for each match.
    budget::spend_each(matches * replacement.len(), references)?;
    let replaced = compiled.regex.replace_all(text, replacement);
    Ok(replaced.into_owned().into())
}

fn replace_literally(a: Args<'_>) -> Outcome {
    let compiled = Compiled::of(a.text(0)?)?;
    let text = a.text(1)?;
    let replacement = a.text(2)?;
    within_limit(compiled.matches(text, usize::MAX)?.len(), replacement.len())?;
    let replaced = compiled.regex.replace_all(text, NoExpand(replacement));
    Ok(replaced.into_owned().into())
}

fn quote_meta(a: Args<'_>) -> Outcome {
    let mut quoted = String::new();
    for character in a.text(0)?.chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            quoted.push('\\');
        }
        quoted.push(character);
    }
    Ok(quoted.into())
}
