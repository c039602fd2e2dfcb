//! What all Kubernetes objects share.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::WAIVE_ANNOTATION;
use super::managers::ManagedFields;

/// An object's `metadata`, or the labels and annotations that a topology passes on.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub managed_fields: Vec<ManagedFields>,
}

impl Metadata {
    /// Where the object is.
    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    /// The text of its waiver annotation.
    pub fn waived(&self) -> &str {
        self.annotations
            .get(WAIVE_ANNOTATION)
            .map_or_default(String::as_str)
    }
}

/// A namespace and a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, Deserialize)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    /// An empty namespace means `default`, as it does for kubectl.
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: if namespace.is_empty() {
                "default"
            } else {
                namespace
            }
            .into(),
            name: name.into(),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// A kind with its API group, as kubectl takes it.
pub(super) fn group_kind(api_version: &str, kind: &str) -> String {
    let group = api_version.split('/').next().unwrap_or_default();
    format!("{kind}.{group}")
}

/// Reads an object into its type. The error names the field.
pub fn read<T: DeserializeOwned>(
    mut object: Value,
) -> Result<T, serde_path_to_error::Error<serde_json::Error>> {
    drop_nulls(&mut object);
    // Tracking the path is slow, so only an object that has failed is read again for it.
    T::deserialize(&object).or_else(|_| serde_path_to_error::deserialize(object))
}

/// Drops `null` fields as the API server does, which leaves free-form values alone.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|key, field| {
            if key != "value" {
                drop_nulls(field);
            }
            key == "value" || !field.is_null()
        }),
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
