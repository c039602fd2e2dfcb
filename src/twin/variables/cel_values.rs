//! What a schema tells of a value in a CEL expression: its type, and how large it can be.

use crate::capi::schema::Schema;

/// The most bytes in a request, which bound whatever a schema does not.
const REQUEST_SIZE: u64 = 3 << 20;

/// What is known of an expression's value.
#[derive(Clone, Copy, Default)]
pub struct Known<'a> {
    /// As a schema calls it.
    pub kind: Option<&'a str>,
    pub schema: Option<&'a Schema>,
    /// The most bytes or items.
    pub size: u64,
}

/// How many values of a schema fit into one request.
pub fn most_in_a_request(schema: &Schema) -> u64 {
    (REQUEST_SIZE - 2) / (least_bytes(schema) + 1)
}

fn least_bytes(schema: &Schema) -> u64 {
    let mut bytes = match schema.kind.as_str() {
        "boolean" => 4,
        "string" if is_converted(schema) => 21,
        "string" | "array" | "object" => 2,
        _ => 1,
    };
    for (name, property) in &schema.properties {
        if schema.required.contains(name) && property.default.is_none() {
            bytes += name.len() as u64 + 4 + least_bytes(property);
        }
    }
    bytes
}

/// Whether CEL sees such a string as another type.
fn is_converted(schema: &Schema) -> bool {
    ["byte", "date", "date-time", "duration"].contains(&schema.format.as_str())
}

impl<'a> Known<'a> {
    pub fn plain(kind: &'a str, size: usize) -> Self {
        Self {
            kind: Some(kind),
            schema: None,
            size: size as u64,
        }
    }

    pub fn of(schema: &'a Schema) -> Self {
        if schema.kind.is_empty() || schema.is_int_or_string || is_converted(schema) {
            return Self::default();
        }
        let limit = |limit: Option<i64>| limit.map(|limit| limit.max(0).unsigned_abs());
        let size = if let Some(items) = &schema.items {
            limit(schema.max_items).unwrap_or(most_in_a_request(items))
        } else if let Some(values) = &schema.additional_properties {
            limit(schema.max_properties).unwrap_or((REQUEST_SIZE - 2) / (least_bytes(values) + 6))
        } else if schema.kind == "string" && schema.choices.is_empty() {
            limit(schema.max_length).map_or(REQUEST_SIZE - 2, |most| most.saturating_mul(4))
        } else {
            0
        };
        Self {
            kind: Some(&schema.kind),
            schema: Some(schema),
            size,
        }
    }

    /// An item of a list, or a value of a map.
    pub fn element(self) -> Self {
        let inner = |schema: &'a Schema| {
            let items = schema.items.as_deref();
            items.or(schema.additional_properties.as_deref())
        };
        self.schema
            .and_then(inner)
            .map(Self::of)
            .unwrap_or_default()
    }

    pub fn has_no_size(self) -> bool {
        match self.kind {
            Some("object") => self
                .schema
                .is_some_and(|it| it.additional_properties.is_none()),
            Some("string" | "array") | None => false,
            Some(_) => true,
        }
    }

    /// What it costs to read a whole string.
    pub fn reading(self) -> u64 {
        match self.kind {
            Some("string") => self.size.div_ceil(10),
            _ => 0,
        }
    }
}
