//! YAML as Kubernetes reads and writes it.

mod simple;

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::granit_parser::{self, ErrorKind, Event, Parser, ScanError, Span};
use serde_saphyr::{
    DefaultMessageFormatter, DuplicateKeyPolicy, Error, ExternalMessageSource, Localizer, Location,
    Options,
};

/// The deepest nesting in one document.
pub const MAX_DEPTH: usize = 100;
/// The most values that aliases may repeat in one document.
const MAX_REPEATED: usize = 200_000;

fn options(values: usize, bytes: usize, duplicate_keys: DuplicateKeyPolicy) -> Options {
    serde_saphyr::options! {
        legacy_octal_numbers: true,
        duplicate_keys: duplicate_keys,
        emit_comments: false,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_REPEATED },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: values,
            max_events: values.saturating_mul(2),
            max_total_scalar_bytes: bytes,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// Reads one document of at most that many values and bytes, counting what aliases repeat.
pub fn parse_within<T: DeserializeOwned>(
    text: &str,
    values: usize,
    bytes: usize,
) -> Result<T, Error> {
    // kubectl also lets the last of two equal keys win.
    let options = options(values, bytes, DuplicateKeyPolicy::LastWins);
    serde_saphyr::from_str_with_options(text, options)
}

/// The same as Kubernetes reads it into JSON.
pub fn parse_value(text: &str, values: usize, bytes: usize) -> Result<Value, Error> {
    match parse_if_simple(text, values, bytes) {
        Some(value) => Ok(value),
        None => parse_within(text, values, bytes).map(whole_numbers),
    }
}

fn parse_if_simple(text: &str, values: usize, bytes: usize) -> Option<Value> {
    // Without aliases a document has no more values than bytes.
    (text.len() < values.min(bytes)).then(|| simple::parse(text))?
}

/// Reads each document of a text, within the same limits.
pub fn parse_all_within(text: &str, values: usize, bytes: usize) -> Result<Vec<Value>, Error> {
    let options = options(values, bytes, DuplicateKeyPolicy::LastWins);
    serde_saphyr::from_multiple_with_options(text, options)
}

/// The parts of a text in order, each with its place.
pub fn events(text: &str) -> impl Iterator<Item = Result<(Event<'_>, Span), ScanError>> {
    let mut options = granit_parser::Options::default();
    options.set_emit_comments(false);
    Parser::new_from_str_with_options(text, options)
}

/// A key that a map has twice.
pub struct RepeatedKey {
    pub key: String,
    /// Of the second, from 1.
    pub line: usize,
}

/// As `parse_value`, with a repeated key if the document loses anything through one.
pub fn parse_noting_repeats(
    text: &str,
    values: usize,
    bytes: usize,
) -> Result<(Value, Option<RepeatedKey>), Error> {
    if let Some(value) = parse_if_simple(text, values, bytes) {
        return Ok((value, None));
    }
    let parse = |policy| serde_saphyr::from_str_with_options(text, options(values, bytes, policy));
    let error = match parse(DuplicateKeyPolicy::Error) {
        Ok(value) => return Ok((whole_numbers(value), None)),
        Err(error) => error,
    };
    let Error::DuplicateMappingKey { key, location } = error.original_error() else {
        return Err(error);
    };
    let repeated = RepeatedKey {
        key: key.clone().unwrap_or_default(),
        line: location.line() as usize,
    };
    let last: Value = parse(DuplicateKeyPolicy::LastWins)?;
    let loses = parse(DuplicateKeyPolicy::FirstWins)? != last;
    Ok((whole_numbers(last), loses.then_some(repeated)))
}

/// Writes one document in kubectl's layout.
pub fn print(value: &impl Serialize) -> Result<String, serde_saphyr::SerializeError> {
    let options =
        serde_saphyr::ser_options! { compact_list_indent: true, folded_wrap_chars: 100_000 };
    serde_saphyr::to_string_with_options(value, options)
}

/// Writes `1e3` as `1000`, as Kubernetes does on the way from YAML to JSON.
pub fn whole_numbers(mut value: Value) -> Value {
    round_off(&mut value);
    value
}

fn round_off(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(round_off),
        Value::Array(items) => items.iter_mut().for_each(round_off),
        Value::Number(number) if number.is_f64() => {
            if let Some(float) = number.as_f64()
                && float.fract() == 0.0
                && float.abs() < 9e18
            {
                *value = Value::from(float as i64);
            }
        }
        _ => {}
    }
}

/// Why a document cannot be read, without the parser's line number, which counts from the
/// document's start.
pub fn cause(error: &Error) -> String {
    let error = error.original_error();
    let cause = error.render_with_formatter(&DefaultMessageFormatter.with_localizer(&NoLocation));
    if is_limit(error) {
        format!("this is past classnet's limits on size and nesting: {cause}")
    } else {
        format!("this is not valid YAML: {cause}")
    }
}

fn is_limit(error: &Error) -> bool {
    match error {
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasExpansionLimitExceeded { .. } => true,
        Error::ExternalMessage { source, .. } => is_parser_limit(source),
        _ => false,
    }
}

fn is_parser_limit(source: &ExternalMessageSource) -> bool {
    let ExternalMessageSource::Parser(error) = source else {
        return false;
    };
    matches!(
        error.kind(),
        ErrorKind::RecursionLimitExceeded
            | ErrorKind::AnchorCountOverflow
            | ErrorKind::InputByteLimitExceeded { .. }
            | ErrorKind::DirectiveByteLimitExceeded { .. }
            | ErrorKind::TooManyReservedDirectiveParams { .. }
    )
}

/// Leaves the line and column out of the parser's messages.
struct NoLocation;

impl Localizer for NoLocation {
    fn attach_location<'a>(&self, message: Cow<'a, str>, _: Location) -> Cow<'a, str> {
        message
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause_of(text: &str) -> String {
        cause(&parse_within::<Value>(text, 10_000_000, 1 << 30).unwrap_err())
    }

    #[test]
    fn a_cause_has_no_line_number() {
        assert_eq!(
            cause_of("a: 1\nb: *limit"),
            "this is not valid YAML: alias references unknown anchor"
        );
    }

    #[test]
    fn limits_are_told_from_mistakes() {
        let many_aliases = format!("a: &a [{}]\nb: [{}]", "1,".repeat(500), "*a,".repeat(500));
        for text in ["[".repeat(5000), "- ".repeat(200), many_aliases] {
            let cause = cause_of(&text);
            assert!(
                cause.starts_with("this is past classnet's limits"),
                "{cause}"
            );
        }
    }
}
