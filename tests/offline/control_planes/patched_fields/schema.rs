//! Validation against the structural schemas of the CRDs in `CLASSNET_SHARED`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{documents, items, read, shared, text};

/// Returns the schemas by `GROUP/VERSION/KIND`.
pub fn read_schemas() -> BTreeMap<String, Value> {
    let mut schemas = BTreeMap::new();
    for file in std::fs::read_dir(shared().join("distributions/crds")).unwrap() {
        for definition in documents(&read(file.unwrap().path())) {
            let spec = &definition["spec"];
            for version in items(&spec["versions"]) {
                let key = [&spec["group"], &version["name"], &spec["names"]["kind"]].map(text);
                schemas.insert(key.join("/"), version["schema"]["openAPIV3Schema"].clone());
            }
        }
    }
    schemas
}

/// Checks types, enums, patterns, sizes, and required and unknown fields. CEL rules are not evaluated.
pub fn list_violations(schema: &Value, value: &Value, path: &str) -> Vec<String> {
    let mut violations = Vec::new();
    let mut require = |is_valid: bool, keyword: &str| {
        if !is_valid {
            violations.push(format!("{path}: {keyword}"));
        }
    };
    let (value_type, size_suffix, size) = match value {
        Value::Array(items) => ("array", "Items", items.len()),
        Value::Object(fields) => ("object", "Properties", fields.len()),
        Value::String(text) => ("string", "Length", text.chars().count()),
        Value::Number(_) => ("integer", "", 0),
        Value::Bool(_) => ("boolean", "", 0),
        Value::Null => ("null", "", 0),
    };
    require(
        schema["type"].is_null() || schema["type"] == value_type,
        "type",
    );
    require(
        schema["enum"].is_null() || items(&schema["enum"]).contains(value),
        "enum",
    );
    let [minimum, maximum] =
        ["min", "max"].map(|bound| schema[format!("{bound}{size_suffix}")].as_u64());
    require(
        (minimum.unwrap_or(0)..=maximum.unwrap_or(u64::MAX)).contains(&(size as u64)),
        "size",
    );
    if let (Some(pattern), Some(text)) = (schema["pattern"].as_str(), value.as_str()) {
        require(
            regex::Regex::new(pattern).unwrap().is_match(text),
            "pattern",
        );
    }
    for key in items(&schema["required"]).iter().map(text) {
        require(value.get(key).is_some(), &format!("required {key}"));
    }
    for item in items(value) {
        violations.extend(list_violations(
            &schema["items"],
            item,
            &format!("{path}[]"),
        ));
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        match schema["properties"]
            .get(key)
            .or(schema.get("additionalProperties"))
        {
            Some(schema) => {
                violations.extend(list_violations(schema, field, &format!("{path}.{key}")))
            }
            None if schema["x-kubernetes-preserve-unknown-fields"] == true => {}
            None => violations.push(format!("{path}.{key}: unknown field")),
        }
    }
    violations
}
