//! Edits and comparisons of untyped JSON, which keeps the fields that classnet does not know.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value, json};

/// Removes and returns the value at a path.
pub fn take(root: &mut Value, path: &[&str]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    let mut parent = root;
    for key in parents {
        parent = parent.get_mut(key)?;
    }
    parent.as_object_mut()?.remove(*last)
}

/// Sets the value at a path, making an object of each parent that is none.
pub fn put(root: &mut Value, path: &[&str], value: Value) {
    let mut place = root;
    for key in path {
        if !place.is_object() {
            *place = json!({});
        }
        place = &mut place[key];
    }
    *place = value;
}

/// A value as JSON text. It starts with room for most answers and patches, since growing means copying.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, value).ok();
    bytes
}

/// The items of a list; none for any other value.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A text; empty for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// One field that differs between two values. `null` stands for a missing field.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The keys that lead to it, joined by dots.
    pub field: String,
    pub old: Value,
    pub new: Value,
}

/// The fields that differ, as a merge patch sees them: a list and a removed object each count as
/// one.
pub fn differences(prefix: &str, old: &Value, new: &Value) -> Vec<Difference> {
    if old == new {
        return Vec::new();
    }
    let has_new_fields = new.as_object().is_some_and(|fields| !fields.is_empty());
    let is_added_object = old.is_null() && has_new_fields;
    let is_changed_object = old.is_object() && new.is_object();
    if !is_added_object && !is_changed_object {
        return vec![Difference {
            field: prefix.into(),
            old: old.clone(),
            new: new.clone(),
        }];
    }
    let mut found = Vec::new();
    for key in keys_of_both(old, new) {
        found.extend(differences(&below(prefix, key), &old[key], &new[key]));
    }
    found
}

fn keys_of_both<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<&'a String> {
    let mut keys = BTreeSet::new();
    for value in [old, new] {
        if let Value::Object(fields) = value {
            keys.extend(fields.keys());
        }
    }
    keys
}

/// The dotted path of a field. An empty parent is the top level.
pub fn below(parent: &str, key: &str) -> String {
    if parent.is_empty() {
        key.to_owned()
    } else {
        [parent, ".", key].concat()
    }
}

/// Whether the field at a dotted path is that parent, or lies in it.
pub fn is_within(field: &str, parent: &str) -> bool {
    let rest = field.strip_prefix(parent);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The value at a path such as `name.list[0].key`, whose first name `root` looks up.
pub fn follow<'a>(path: &str, root: impl Fn(&str) -> Option<&'a Value>) -> Option<&'a Value> {
    let mut reached: Option<&Value> = None;
    for segment in path.split('.') {
        let (name, index) = segment.split_once('[').unwrap_or((segment, ""));
        let mut value = match reached {
            Some(parent) => parent.get(name)?,
            None => root(name)?,
        };
        if !index.is_empty() {
            let index: usize = index.strip_suffix(']')?.parse().ok()?;
            value = value.get(index)?;
        }
        reached = Some(value);
    }
    reached
}

/// The RFC 7386 patch that turns `old` into `new`.
pub fn merge_patch(old: &Value, new: &Value) -> Value {
    if !old.is_object() || !new.is_object() {
        return new.clone();
    }
    let mut patch = Map::new();
    for key in keys_of_both(old, new) {
        if old[key] != new[key] {
            patch.insert(key.clone(), merge_patch(&old[key], &new[key]));
        }
    }
    Value::Object(patch)
}

/// Roughly the most memory that a text takes as a `Value`, which is up to a hundred times its
/// length.
pub fn weight(text: &[u8]) -> usize {
    let count = |byte| memchr::memchr_iter(byte, text).count();
    700 * count(b'{') + 130 * count(b'[') + 100 * count(b',')
}

/// How many values it holds, where a hundred bytes of text count as one more.
pub fn size(value: &Value) -> usize {
    1 + match value {
        Value::Object(fields) => fields.values().map(size).sum(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::String(text) => text.len() / 100,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;

    use super::*;

    /// Few keys, so that two values share some. No `null`, which a merge patch cannot set.
    fn any_value() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![(0..3).prop_map(Value::from), "[ab]?".prop_map(Value::from),];
        leaf.prop_recursive(4, 32, 4, |inner| {
            prop_oneof![
                1 => vec(inner.clone(), 0..3).prop_map(Value::from),
                4 => btree_map("[a-c]", inner, 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_merge_patch_gives_the_new_value(old in any_value(), new in any_value()) {
            let mut patched = old.clone();
            json_patch::merge(&mut patched, &merge_patch(&old, &new));
            prop_assert_eq!(patched, new);
        }
    }
}
