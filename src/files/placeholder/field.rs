//! The type of the field that contains a placeholder. It determines whether a file is a template,
//! and whether a sensitive value may be printed.

use std::net::IpAddr;

use serde_json::Value;

use super::token;
use crate::capi::names::is_object_name;
use crate::capi::{Version, yaml};
use crate::json::text;
use crate::net::{Addresses, Endpoint, IpFamily, San};
use crate::network::Pool;

/// The maximum size in bytes of a value that is parsed to test it against a field type.
const MAX_VALUE_SIZE: usize = 16 << 10;

/// Suffixes of the lowercase keys whose values are commands or file contents.
const SCRIPT_SUFFIXES: [&str; 8] = [
    "additionalconfig",
    "cloudinit",
    "command",
    "commandoverride",
    "commands",
    "content",
    "script",
    "userdata",
];
const CREDENTIAL_WORDS: [&str; 5] = ["credential", "key", "pass", "secret", "token"];
const DOMAIN_SUFFIXES: [&str; 6] = ["domain", "endpoint", "host", "hostname", "noproxy", "sans"];
const NUMBER_SUFFIXES: [&str; 12] = [
    "cores", "count", "cpus", "gib", "ipv4", "ipv6", "mib", "port", "prefix", "replicas",
    "seconds", "size",
];

/// What a field takes, according to its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    /// A command or the content of a file.
    Script,
    /// Any string, none of which is printed.
    Credential,
    /// An API group, an API version or a kind.
    TypeName,
    ObjectName,
    Domain,
    Version,
    Number,
    /// A field of a provider or a variable, which may take addresses or CIDRs.
    Other,
}

impl FieldType {
    fn from_key(key: &str) -> Self {
        let key = key.to_lowercase();
        let has_suffix = |suffixes: &[&str]| suffixes.iter().any(|suffix| key.ends_with(suffix));
        match key.as_str() {
            "apigroup" | "apiversion" | "kind" => Self::TypeName,
            "class" | "classnamespace" | "clustername" | "name" | "namespace" | "nameprefix"
            | "namesuffix" | "targetnamespace" => Self::ObjectName,
            _ if has_suffix(&SCRIPT_SUFFIXES) => Self::Script,
            _ if CREDENTIAL_WORDS.iter().any(|word| key.contains(word)) => Self::Credential,
            _ if has_suffix(&["cluster-name"]) => Self::ObjectName,
            _ if has_suffix(&DOMAIN_SUFFIXES) => Self::Domain,
            _ if has_suffix(&["version"]) => Self::Version,
            _ if has_suffix(&NUMBER_SUFFIXES) => Self::Number,
            _ => Self::Other,
        }
    }

    /// Whether `value`, which is a YAML scalar or a list of scalars, parses as this type.
    pub fn accepts(self, value: &str) -> bool {
        let accepts_scalar = |scalar: &Value| match scalar {
            Value::String(list) => list.split(',').all(|item| self.accepts_item(item.trim())),
            Value::Number(_) => matches!(self, Self::Number | Self::ObjectName | Self::Version),
            _ => false,
        };
        if value.contains('#') {
            return false;
        }
        match yaml::parse_value(value, MAX_VALUE_SIZE, MAX_VALUE_SIZE) {
            Ok(Value::Array(items)) => items.iter().all(accepts_scalar),
            Ok(scalar) => accepts_scalar(&scalar),
            Err(_) => false,
        }
    }

    fn accepts_item(self, item: &str) -> bool {
        let is_name_character = |c: char| c.is_ascii_lowercase() || "0123456789.-".contains(c);
        match self {
            Self::Script | Self::Credential => false,
            Self::TypeName => item
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "./-".contains(c)),
            // It may be a part of a name, so it may start or end with a hyphen.
            Self::ObjectName => item.len() <= 253 && item.chars().all(is_name_character),
            Self::Domain => item.parse::<San>().is_ok() || item.parse::<Endpoint>().is_ok(),
            Self::Version => item.parse::<Version>().is_ok(),
            Self::Number => item.parse::<i64>().is_ok() || is_address(item),
            Self::Other => is_address(item) || item.parse::<IpFamily>().is_ok(),
        }
    }
}

/// Whether `item` is an address, a range or a pool, with an optional label as in `reserved`.
fn is_address(item: &str) -> bool {
    let item = item.split_once('=').map_or(
        item,
        |(label, range)| {
            if is_object_name(label) { range } else { item }
        },
    );
    item.parse::<IpAddr>().is_ok()
        || item.parse::<Addresses>().is_ok()
        || item.parse::<Pool>().is_ok()
}

/// Whether `value` is too trivial to be a secret in any field.
pub fn is_trivial(value: &str) -> bool {
    matches!(
        value.trim().trim_matches(['"', '\'']),
        "" | "true" | "false" | "null" | "[]" | "{}"
    )
}

/// Returns the placeholder of each token in `document`, with the type of its field.
pub fn find_placeholders(document: &Value) -> Vec<(String, FieldType)> {
    let mut found = Vec::new();
    collect_placeholders(document, FieldType::Other, &mut found);
    found
}

fn collect_placeholders(
    value: &Value,
    field_type: FieldType,
    found: &mut Vec<(String, FieldType)>,
) {
    match value {
        Value::String(string) => collect_from_string(string, field_type, found),
        Value::Array(items) => {
            for item in items {
                collect_placeholders(item, field_type, found);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                collect_from_string(key, FieldType::Credential, found);
                let child_type = get_child_type(value, field_type, key);
                match (text(&value["kind"]), key.as_str(), field) {
                    ("ConfigMap" | "Secret", "data" | "stringData", Value::Object(entries)) => {
                        for (key, entry) in entries {
                            let entry_type = match text(entry).contains('\n') {
                                true => FieldType::Script,
                                false => FieldType::Credential,
                            };
                            collect_from_string(key, FieldType::Credential, found);
                            collect_placeholders(entry, entry_type, found);
                        }
                    }
                    _ => collect_placeholders(field, child_type, found),
                }
            }
        }
        _ => {}
    }
}

fn collect_from_string(string: &str, field_type: FieldType, found: &mut Vec<(String, FieldType)>) {
    found.extend(token::find_all(string).map(|(_, placeholder)| (placeholder, field_type)));
}

/// Returns the type of the field `key` of `parent`, whose own type is `parent_type`.
fn get_child_type(parent: &Value, parent_type: FieldType, key: &str) -> FieldType {
    if parent_type == FieldType::Script {
        return parent_type;
    }
    match key {
        "value" | "valueFrom" if parent["op"].is_string() => get_patch_type(parent, key),
        // A variable or a flag has its key in `name`.
        "value" | "schema" if parent["name"].is_string() => {
            FieldType::from_key(text(&parent["name"]))
        }
        "default" | "openAPIV3Schema" | "template" if !parent[key]["spec"].is_object() => {
            parent_type
        }
        _ => FieldType::from_key(key),
    }
}

/// Returns the type of the field that the JSON patch `operation` writes with `key`.
fn get_patch_type(operation: &Value, key: &str) -> FieldType {
    let is_index = |segment: &&str| *segment == "-" || segment.parse::<usize>().is_ok();
    let target = text(&operation["path"])
        .rsplit('/')
        .find(|segment| !is_index(segment));
    // A Go template is not YAML yet, so only the keys at the starts of its lines are known.
    let lines = text(&operation[key]["template"]).lines();
    let mut keys = lines.filter_map(|line| Some(line.split_once(':')?.0));
    match keys.any(|key| FieldType::from_key(key) == FieldType::Script) {
        true => FieldType::Script,
        false => FieldType::from_key(target.unwrap_or_default()),
    }
}
