//! Deserialization of an object in which placeholders stand for numbers, lists or maps.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::capi;
use crate::files::unreadable::{Unreadable, field_at};
use crate::json::text;

/// Each attempt handles all fields with one key, so the schema bounds the number that is needed.
const MAX_ATTEMPTS: usize = 64;
/// If one of these were omitted, classnet would validate a default in place of the unknown value.
const REQUIRED_KEYS: [&str; 6] = [
    "clusterNetwork",
    "pods",
    "services",
    "settings",
    "spec",
    "topology",
];

/// Deserializes `object` without the placeholders whose fields do not take a string.
pub fn read_with_placeholders<T: DeserializeOwned>(mut object: Value) -> Result<T, Unreadable> {
    let mut attempt_count = 0;
    loop {
        let error = match capi::read(object.clone()) {
            Ok(typed) => return Ok(typed),
            Err(error) => error,
        };
        attempt_count += 1;
        let key = error.path().iter().rev().find_map(|segment| match segment {
            Segment::Map { key } => Some(key.as_str()),
            _ => None,
        });
        let field = field_at(&object, error.path()).filter(|field| is_placeholder(field));
        let (Some(key), Some(field)) = (key, field) else {
            return Err(Unreadable::mistyped(&object, &error));
        };
        if REQUIRED_KEYS.contains(&key) || attempt_count == MAX_ATTEMPTS {
            let path = error.path().to_string();
            let cause = format!("{path} is {}; pass its value with --set", text(field));
            return Err(Unreadable::new(&object, &path, &cause));
        }
        omit_placeholders(&mut object, key);
    }
}

fn is_placeholder(value: &Value) -> bool {
    text(value).contains("${")
}

/// Removes the placeholders from each field named `key` in `value`.
fn omit_placeholders(value: &mut Value, key: &str) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| omit_placeholders(item, key)),
        Value::Object(fields) => {
            match fields.get_mut(key) {
                Some(Value::Array(items)) => items.retain(|item| !is_placeholder(item)),
                // A range that does not parse gets no default, whereas an absent one does.
                Some(field) if is_placeholder(field) && key == "cidrBlocks" => {
                    *field = Value::from([field.take()]);
                }
                Some(field) if is_placeholder(field) => _ = fields.remove(key),
                _ => {}
            }
            // The values of variables are untyped.
            let typed_fields = fields.iter_mut().filter(|(name, _)| *name != "value");
            typed_fields.for_each(|(_, field)| omit_placeholders(field, key));
        }
        _ => {}
    }
}
