//! Refuses a request that is small as text and would be huge once parsed.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::wire::WireItem;
use super::{Sieve, from_json};
use crate::json::weight;

/// The most memory for the parsed parts of one request. Real ones of 20 MiB need less, since most is skipped.
const MAX_WEIGHT: usize = 48 << 20;
const MAX_PART: usize = 8 << 20;
const MAX_COMMAS: usize = 1 << 20;
const TOO_HEAVY: &str = "the request has more values than classnet's limit allows";

#[derive(Deserialize)]
struct Parts<'a> {
    #[serde(borrow)]
    settings: Option<&'a RawValue>,
    #[serde(borrow)]
    variables: Option<&'a RawValue>,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

/// For a topology request. Only one that looks heavy as a whole is read an extra time.
pub fn topology<S: Sieve>(text: &str) -> Result<(), String> {
    if text.len() < 256 << 10 || weight(text.as_bytes()) <= MAX_WEIGHT {
        return Ok(());
    }
    at_most(
        MAX_COMMAS,
        memchr::memchr_iter(b',', text.as_bytes()).count(),
    )?;
    let parts: Parts<'_> = from_json(text)?;
    let raw_weight = |part: Option<&RawValue>| part.map_or(0, |part| weight(part.get().as_bytes()));
    let mut total = raw_weight(parts.settings) + raw_weight(parts.variables);
    for item in parts.items.into_iter().flatten() {
        at_most(MAX_WEIGHT, total)?;
        at_most(MAX_PART, raw_weight(Some(item)))?;
        let item: WireItem<'_, S> = from_json(item.get())?;
        total += weight(item.object.kept.to_string().as_bytes());
        for variable in item.variables.iter().flatten() {
            if variable.name != "builtin" {
                total += raw_weight(variable.value);
            }
        }
    }
    at_most(MAX_WEIGHT, total)
}

fn at_most(limit: usize, actual: usize) -> Result<(), String> {
    if actual > limit {
        return Err(TOO_HEAVY.into());
    }
    Ok(())
}

/// Reads a request that holds at most two Kubernetes objects. The error names the place and the cause.
pub fn parse_small<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, String> {
    at_most(MAX_WEIGHT, weight(body))?;
    from_json(super::utf8(body)?).map_err(|error| format!("the request cannot be read: {error}"))
}
