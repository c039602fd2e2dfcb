//! Reads only the fields of a template that classnet looks at, and scans past the rest.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::capi::Role;

/// How much of a request to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Enough to patch: only the fields that patches depend on, and no versions, sizes or names of worker groups.
    Patching,
    Checking,
}

/// Knows the kinds of template that classnet patches.
pub trait Sieve {
    const DETAIL: Detail;

    /// What matters of the `spec` of such a kind; nothing for any other.
    fn spec(kind: &str) -> Option<Keep>;

    /// What such a template is for; nothing for any other.
    fn role(template: &Value) -> Option<Role>;
}

/// Which parts of a value to keep.
#[derive(Clone, Copy)]
pub enum Keep {
    All,
    Fields(&'static [(&'static str, Keep)]),
    /// A whole template. The function says, given its `kind`, how much of its `spec` matters.
    Template(fn(&str) -> Option<Keep>),
}

/// What is left of a template.
pub(super) struct Sifted<S> {
    pub kept: Value,
    /// Told at once, because in a large request the template has left the processor's cache by the next pass.
    pub role: Option<Role>,
    sieve: PhantomData<S>,
}

impl<'de, S: Sieve> Deserialize<'de> for Sifted<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut kept = deserializer.deserialize_map(Keep::Template(spec_of::<S>))?;
        let role = S::role(&kept);
        if role.is_none() && S::DETAIL == Detail::Patching {
            kept = Value::Null;
        }
        Ok(Self {
            kept,
            role,
            sieve: PhantomData,
        })
    }
}

fn spec_of<S: Sieve>(kind: &str) -> Option<Keep> {
    if let Some(keep) = S::spec(kind) {
        return Some(keep);
    }
    let is_machine = kind.ends_with("MachineTemplate") || kind.ends_with("MachinePoolTemplate");
    (S::DETAIL == Detail::Checking && !is_machine).then_some(Keep::All)
}

impl Keep {
    fn field(self, key: &str, so_far: &Map<String, Value>) -> Option<Self> {
        let spec_of = match self {
            Self::All => return Some(Self::All),
            Self::Fields(fields) => {
                let (_, keep) = fields.iter().find(|(name, _)| *name == key)?;
                return Some(*keep);
            }
            Self::Template(spec_of) => spec_of,
        };
        // Go sorts keys, so `kind` comes first. Where it has not, everything is kept.
        let spec = || match so_far.get("kind").and_then(Value::as_str) {
            Some(kind) => spec_of(kind),
            None => Some(Self::All),
        };
        match key {
            "apiVersion" | "kind" => Some(Self::All),
            "metadata" => spec().and(Some(Self::Fields(&[("name", Self::All)]))),
            "spec" => spec(),
            _ => None,
        }
    }
}

impl<'de> DeserializeSeed<'de> for Keep {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self {
            Self::All => Value::deserialize(deserializer),
            _ => deserializer.deserialize_any(self),
        }
    }
}

#[derive(Deserialize)]
struct FieldName<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Keep {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let mut kept = Map::new();
        while let Some(FieldName(key)) = fields.next_key()? {
            if let Some(keep) = self.field(&key, &kept) {
                kept.insert(key.into_owned(), fields.next_value_seed(keep)?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(Value::Object(kept))
    }
}
