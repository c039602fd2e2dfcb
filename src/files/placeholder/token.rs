//! Tokens, which represent unsubstituted placeholders while a document is parsed.
//!
//! `[${NAME}]` is not valid YAML, but a token is valid wherever a plain scalar is.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use serde_json::Value;

const PREFIX: &str = "__placeholder_";
const SUFFIX: &str = "__";

/// Returns the token for `placeholder`, which is the text as it was written.
pub fn encode(placeholder: &str) -> String {
    let mut token = PREFIX.to_owned();
    for byte in placeholder.bytes() {
        write!(token, "{byte:02x}").ok();
    }
    token + SUFFIX
}

/// Whether `text` may contain a token.
pub fn is_in(text: &str) -> bool {
    text.contains(PREFIX)
}

/// Returns the byte range and the placeholder of each token in `text`.
pub fn find_all(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    text.match_indices(PREFIX).filter_map(|(start, _)| {
        let rest = &text[start + PREFIX.len()..];
        let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_hexdigit())?);
        let bytes = (0..digits.len())
            .step_by(2)
            .map(|index| u8::from_str_radix(digits.get(index..index + 2)?, 16).ok());
        let placeholder = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
        let end = text.len() - after.strip_prefix(SUFFIX)?.len();
        Some((start..end, placeholder))
    })
}

/// Replaces each token in `text` with its placeholder.
pub fn decode_text(text: &str) -> Cow<'_, str> {
    if !is_in(text) {
        return text.into();
    }
    let mut decoded = String::new();
    let mut offset = 0;
    for (bytes, placeholder) in find_all(text) {
        if let Some(before) = text.get(offset..bytes.start) {
            decoded.extend([before, &placeholder]);
            offset = bytes.end;
        }
    }
    (decoded + &text[offset..]).into()
}

/// Replaces each token in the keys and strings of `value` with its placeholder.
pub fn decode_value(value: Value) -> Value {
    match value {
        Value::String(text) => decode_text(&text).into(),
        Value::Array(items) => items.into_iter().map(decode_value).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, field)| (decode_text(&key).into_owned(), decode_value(field)))
            .collect(),
        scalar => scalar,
    }
}
