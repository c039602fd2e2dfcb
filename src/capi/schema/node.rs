//! An OpenAPI schema, with the keywords that Cluster API knows. It ignores all others.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::go_regex::go_regex;
use crate::capi::Metadata;

/// One level of a schema.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a schema")]
pub struct Schema {
    #[serde(rename = "type")]
    pub kind: String,
    pub format: String,
    pub default: Option<Value>,
    pub example: Option<Value>,
    #[serde(rename = "enum")]
    pub choices: Vec<Value>,
    pub pattern: Option<Pattern>,
    pub min_length: Option<i64>,
    pub max_length: Option<i64>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    pub exclusive_minimum: bool,
    pub exclusive_maximum: bool,
    pub items: Option<Arc<Schema>>,
    pub min_items: Option<i64>,
    pub max_items: Option<i64>,
    pub unique_items: bool,
    pub properties: BTreeMap<String, Arc<Schema>>,
    pub additional_properties: Option<Arc<Schema>>,
    pub required: Vec<String>,
    pub min_properties: Option<i64>,
    pub max_properties: Option<i64>,
    pub all_of: Vec<Schema>,
    pub any_of: Vec<Schema>,
    pub one_of: Vec<Schema>,
    pub not: Option<Box<Schema>>,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub keeps_unknown_fields: bool,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub is_int_or_string: bool,
    #[serde(rename = "x-kubernetes-validations")]
    pub rules: Vec<Rule>,
    #[serde(rename = "x-metadata")]
    pub metadata: Metadata,
    /// Only in a CRD: no two items of the list are equal in all of these fields.
    #[serde(skip)]
    pub unique_keys: Vec<String>,
    /// Only in a CRD: the object has exactly one of these fields.
    #[serde(skip)]
    pub exactly_one_of: Vec<String>,
    /// Only in a CRD: the string is a duration in Go's syntax.
    #[serde(skip)]
    pub is_duration: bool,
}

/// A CEL rule.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Rule {
    pub rule: String,
    pub message: String,
    pub message_expression: String,
    pub reason: String,
    pub field_path: String,
}

/// A regular expression in Go's syntax.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub text: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        let compiled = OnceLock::new();
        Self { text, compiled }
    }
}

impl Pattern {
    /// Compiles it on the first call.
    pub fn compile(&self) -> &Result<Regex, regex::Error> {
        self.compiled
            .get_or_init(|| Regex::new(&go_regex(&self.text)))
    }

    /// Whether it has a repetition that Rust takes and Go does not.
    pub fn repeats_too_much(&self) -> bool {
        // Escapes and classes come first, so that nothing in them is taken for a repetition.
        static PARTS: LazyLock<Option<Regex>> = LazyLock::new(|| {
            let skipped = r"\\[pPx]\{.*?\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]";
            Regex::new(&format!(r"{skipped}|([*+][*+])|\{{(?:\d+,)?(\d+),?\}}")).ok()
        });
        let mut parts = PARTS
            .iter()
            .flat_map(|regex| regex.captures_iter(&self.text));
        parts.any(|part| {
            let count = part
                .get(2)
                .and_then(|count| count.as_str().parse::<u64>().ok());
            part.get(1).is_some() || count > Some(1000)
        })
    }
}

impl Schema {
    /// The schema of an object's field.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let property = self.properties.get(name);
        property
            .or(self.additional_properties.as_ref())
            .map(Arc::as_ref)
    }

    /// The schema of a list's items, or `self` for any other type.
    pub fn element(&self) -> &Self {
        self.items.as_deref().unwrap_or(self)
    }

    /// The schemas in `allOf`, `anyOf`, `oneOf` and `not`, each with its path from here.
    pub fn branches(&self) -> Vec<(String, &Self)> {
        let mut branches = Vec::new();
        for (keyword, schemas) in [
            ("allOf", &self.all_of),
            ("anyOf", &self.any_of),
            ("oneOf", &self.one_of),
        ] {
            for (index, schema) in schemas.iter().enumerate() {
                branches.push((format!("{keyword}[{index}]"), schema));
            }
        }
        if let Some(schema) = &self.not {
            branches.push(("not".into(), schema));
        }
        branches
    }
}
