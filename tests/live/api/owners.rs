//! `metadata.managedFields`, for the fields of `spec.clusterNetwork` only.

use serde_json::{Value, json};

use crate::support::items;

const FIELDS: [&str; 4] = ["pods", "services", "serviceDomain", "apiServerPort"];

/// An update takes the fields that it changes from their owners. To write the same value again takes nothing.
pub fn note_update(old: &Value, new: &mut Value, manager: &str) {
    for field in FIELDS {
        let value = new["spec"]["clusterNetwork"][field].clone();
        if value == old["spec"]["clusterNetwork"][field] {
            continue;
        }
        let entries = new["metadata"].get_mut("managedFields");
        for entry in entries.and_then(Value::as_array_mut).into_iter().flatten() {
            set(entry, field, Value::Null);
        }
        if !value.is_null() {
            own(new, manager, "Update", field);
        }
    }
}

/// A server-side apply of the value that a field has already makes one more owner.
pub fn share(cluster: &mut Value, manager: &str, field: &str) {
    own(cluster, manager, "Apply", field);
}

fn own(cluster: &mut Value, manager: &str, operation: &str, field: &str) {
    let mut entries = items(&cluster["metadata"]["managedFields"]).to_vec();
    if !entries.iter().any(|entry| entry["manager"] == manager) {
        entries.push(json!({
            "manager": manager,
            "operation": operation,
            "apiVersion": cluster["apiVersion"],
            "fieldsType": "FieldsV1",
        }));
    }
    let owned = match field {
        "pods" | "services" => json!({"f:cidrBlocks": {}}),
        _ => json!({}),
    };
    for entry in &mut entries {
        if entry["manager"] == manager {
            set(entry, field, owned.clone());
        }
    }
    cluster["metadata"]["managedFields"] = entries.into();
}

fn set(entry: &mut Value, field: &str, owned: Value) {
    let fields = json!({"f:spec": {"f:clusterNetwork": {format!("f:{field}"): owned}}});
    json_patch::merge(entry, &json!({"fieldsV1": fields}));
}
