//! Documents of only maps, lists and unmistakable scalars, as nearly all manifests are.
//!
//! Going from the parser's events straight to a value takes half the time of going through serde.

use serde_json::{Map, Value};
use serde_saphyr::granit_parser::{Event, ScalarStyle};

use super::{MAX_DEPTH, events};

/// The words that are more than text in some version of YAML.
const WORDS: [&str; 12] = [
    "y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity",
];

/// Nothing if the document has an anchor, a tag, a repeated key, a mistake, or anything else that takes a decision.
pub fn parse(text: &str) -> Option<Value> {
    let mut events = events(text).map_while(|it| Some(it.ok()?.0));
    let (Event::StreamStart { .. }, Event::DocumentStart { version: None, .. }) =
        (events.next()?, events.next()?)
    else {
        return None;
    };
    let value = node(events.next()?, &mut events, 1)?;
    let end = (events.next()?, events.next()?);
    matches!(end, (Event::DocumentEnd { .. }, Event::StreamEnd { .. })).then_some(value)
}

fn node<'a>(
    first: Event<'a>,
    rest: &mut impl Iterator<Item = Event<'a>>,
    depth: usize,
) -> Option<Value> {
    match first {
        _ if depth >= MAX_DEPTH => None,
        Event::Scalar {
            value,
            style,
            anchor_id: 0,
            tag: None,
            ..
        } => match style {
            ScalarStyle::Plain { .. } if !is_surely_text(&value) => plain(&value),
            _ => Some(value.into()),
        },
        Event::SequenceStart {
            anchor_id: 0,
            tag: None,
            ..
        } => {
            let mut items = Vec::new();
            loop {
                match rest.next()? {
                    Event::SequenceEnd { .. } => return Some(items.into()),
                    item => items.push(node(item, rest, depth + 1)?),
                }
            }
        }
        Event::MappingStart {
            anchor_id: 0,
            tag: None,
            ..
        } => {
            let mut fields = Map::new();
            loop {
                let key = match rest.next()? {
                    Event::MappingEnd { .. } => return Some(fields.into()),
                    key => node(key, rest, depth + 1)?,
                };
                let Value::String(key) = key else { return None };
                if key == "<<"
                    || fields
                        .insert(key, node(rest.next()?, rest, depth + 1)?)
                        .is_some()
                {
                    return None;
                }
            }
        }
        _ => None,
    }
}

fn plain(text: &str) -> Option<Value> {
    match text {
        "" | "~" | "null" => Some(Value::Null),
        "true" | "false" => Some((text == "true").into()),
        "0" => Some(0.into()),
        _ if text.starts_with(['0', '+']) => None,
        _ => text.parse::<u32>().ok().map(Value::from),
    }
}

fn is_surely_text(text: &str) -> bool {
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    }
    let count = |wanted| text.bytes().filter(|byte| *byte == wanted).count();
    let is_in_no_number = |byte: u8| {
        byte.is_ascii_graphic() && !byte.is_ascii_hexdigit() && !b"xXoO_+-.:".contains(&byte)
    };
    let starts_like_word = text
        .trim_start_matches(['+', '-'])
        .starts_with(['.', '~', 'i', 'I', 'n', 'N']);
    count(b'.') > 1 || count(b'-') > 2 || (!starts_like_word && text.bytes().any(is_in_no_number))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::capi::yaml::parse_within;

    #[test]
    fn a_manifest_is_simple() {
        let text = include_str!("../../../clusterclass/docker/cluster.yaml");
        assert_eq!(parse(text), Some(parse_within(text, 1000, 1000).unwrap()));
    }

    const SCALAR: &str = "[-+0-9a-fxoin._:~/ <]{0,6}|(?i-u:[-+.]{0,2}(y|n|yes|no|on|off|true|false|null|nan|inf|infinity))|'a'|\"1\"|&a b|!!str 1|\\|\n  a";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 20_000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_it_reads_is_what_serde_reads(key in SCALAR, one in SCALAR, other in SCALAR) {
            for text in [one.clone(), format!(" {one}\n"), format!("a: {one}\n{key}: b\n"), format!("- {one}\n"), format!("{{a: [{one}, {other}]}}")] {
                if let Some(value) = parse(&text) {
                    prop_assert_eq!(Some(value), parse_within(&text, 1000, 1000).ok(), "{}", text);
                }
            }
        }
    }
}
