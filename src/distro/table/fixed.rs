//! Fields of a control plane that cannot change once it runs.

use serde_json::Value;

use super::View;
use crate::json::text;

/// A value that takes effect only at creation, although the provider accepts an edit of it.
pub struct CreateOnlyValue {
    /// The noun for messages. Values with the same name are compared.
    pub name: &'static str,
    /// The JSON pointer of the field that sets it.
    pub pointer: String,
    /// `None` if it is assigned at run time, so that files do not show it.
    pub value: Option<String>,
    /// Whether it is a part of the API server's endpoint.
    pub is_endpoint: bool,
}

impl CreateOnlyValue {
    /// Reads the scalar at `pointer`, or takes `default` if that field is unset.
    pub fn read(view: &View, name: &'static str, pointer: &str, default: Option<&str>) -> Self {
        let value = match view.at(pointer) {
            value if is_zero(value) => default.map(String::from),
            Value::String(text) => Some(text.clone()),
            value => Some(value.to_string()),
        };
        Self {
            name,
            pointer: pointer.into(),
            value,
            is_endpoint: false,
        }
    }

    /// Marks the value as a part of the API server's endpoint.
    pub fn in_endpoint(self) -> Self {
        Self {
            is_endpoint: true,
            ..self
        }
    }
}

/// Returns the dotted paths of `fields` whose values differ between the settings `old` and `new`.
///
/// Each path has the string that the provider fills in if the field is unset. `None` stands for a default that
/// is generated per cluster, and such a field differs only if both sides set it.
pub fn find_changed_fields(
    old: &Value,
    new: &Value,
    fields: &[(&'static str, Option<&str>)],
) -> Vec<&'static str> {
    let is_changed = |(path, default): &&(&str, Option<&str>)| {
        let [old, new] =
            [old, new].map(|root| path.split('.').fold(root, |value, key| &value[key]));
        let set_value = match (is_zero(old), is_zero(new)) {
            (true, true) => return false,
            (false, false) => return old != new,
            (true, false) => new,
            (false, true) => old,
        };
        default.is_some_and(|default| default.is_empty() || text(set_value) != default)
    };
    let changed = fields.iter().filter(is_changed);
    changed.map(|(path, _)| *path).collect()
}

/// Whether Go decodes `value` like an absent field.
fn is_zero(value: &Value) -> bool {
    value.is_null() || value == false || value == ""
}
