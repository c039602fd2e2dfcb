//! Classifies a field that a CRD does not have.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::node::Schema;
use super::table::Crd;
use super::violation::{Segment, format_path};
use crate::capi::{ApiVersion, Minor};
use crate::text::{list, misspelling_of};

/// Why a field is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnknownField {
    /// Another supported minor has it. With the first that does.
    OtherMinor(Minor),
    /// With the field that was probably meant.
    Typo(&'static str),
    /// Only this other API version has it.
    OtherApiVersion(ApiVersion),
    /// The object one level up or down has it. With that object's path.
    Misindented(String),
    /// An object of the same name has it elsewhere, as a Cluster's `rollout` has `after` and a class's does not.
    OtherLocation,
    /// It resembles no known field, so a newer Cluster API may have it.
    Unrecognized,
}

/// Each field of the newest CRDs, after the name of its enclosing object.
static PARENT_FIELD_PAIRS: LazyLock<BTreeSet<(&str, &str)>> = LazyLock::new(|| {
    let mut pairs = BTreeSet::new();
    let mut pending: Vec<(&str, &Schema)> = Crd::all_newest().map(|crd| ("", crd.root)).collect();
    while let Some((parent, schema)) = pending.pop() {
        for (name, property) in &schema.element().properties {
            pairs.insert((parent, name.as_str()));
            pending.push((name, property));
        }
    }
    pairs
});

impl UnknownField {
    /// Classifies the field `name` of the object at `path`.
    pub fn classify(crd: Crd, path: &[Segment<'_>], name: &str) -> Self {
        let has_field = |schema: &Schema| schema.element().properties.contains_key(name);
        let has_field_at = |crd: Crd, path| crd.find_schema(path).is_some_and(has_field);
        if let Some(other) =
            Crd::in_all_minors(crd.kind, crd.api).find(|crd| has_field_at(*crd, path))
        {
            return Self::OtherMinor(other.minor);
        }
        if let Some(meant) = misspelling_of(name, list_fields(crd, path)) {
            return Self::Typo(meant);
        }
        let other_api = match crd.api {
            ApiVersion::V1Beta1 => ApiVersion::V1Beta2,
            ApiVersion::V1Beta2 => ApiVersion::V1Beta1,
        };
        if Crd::in_all_minors(crd.kind, other_api).any(|crd| has_field_at(crd, path)) {
            return Self::OtherApiVersion(other_api);
        }
        let own_field = path
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, segment)| match segment {
                Segment::Field(own_name) => Some((&path[..index], *own_name)),
                _ => None,
            });
        if let Some((parent_path, _)) = own_field {
            if has_field_at(crd, parent_path) {
                return Self::Misindented(format_path(parent_path));
            }
            if has_field_at(Crd::new(crd.kind, other_api, crd.minor), parent_path) {
                return Self::OtherLocation;
            }
        }
        let mut children = crd
            .find_schema(path)
            .into_iter()
            .flat_map(|schema| &schema.properties);
        if let Some((child, _)) = children.find(|(_, schema)| has_field(schema)) {
            return Self::Misindented(crate::json::below(&format_path(path), child));
        }
        match own_field {
            Some((_, own_name)) if PARENT_FIELD_PAIRS.contains(&(own_name, name)) => {
                Self::OtherLocation
            }
            _ => Self::Unrecognized,
        }
    }

    /// The fix for such a field of the object at `path`.
    pub fn describe_fix(&self, crd: Crd, path: &[Segment<'_>]) -> String {
        let fields = || list(list_fields(crd, path));
        match self {
            Self::OtherMinor(minor) => format!("Remove it. It needs Cluster API {minor}."),
            Self::Typo(meant) => format!("Did you mean {meant}?"),
            Self::OtherApiVersion(api) => format!(
                "Only {api} has it. In {}, the fields are: {}.",
                crd.api,
                fields()
            ),
            Self::Misindented(path) if path.is_empty() => {
                "Check its indentation: the top level has such a field.".into()
            }
            Self::Misindented(path) => format!("Check its indentation: {path} has such a field."),
            Self::OtherLocation | Self::Unrecognized => format!("Its fields are: {}.", fields()),
        }
    }
}

fn list_fields(crd: Crd, path: &[Segment<'_>]) -> impl Iterator<Item = &'static str> + use<> {
    let schema = crd.find_schema(path).into_iter();
    schema.flat_map(|schema| schema.properties.keys().map(String::as_str))
}
