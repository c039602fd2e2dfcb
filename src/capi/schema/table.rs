//! The generated tables of Cluster API's CRDs. A table is parsed when it is first used.
//!
//! Each line is one schema: a field name, then its keywords as JSON. Children are indented by one more space, with `[]`
//! for `items` and `*` for `additionalProperties`. `name = PATH` reuses the schema of an earlier line.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Lines;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::node::Schema;
use super::tables::TABLES;
use super::validator::validate_resource;
use super::violation::{Segment, Violation};
use crate::capi::{ApiVersion, Capi, Minor};

/// The string fields that Cluster API decodes as Go durations, which their CRDs do not state.
const DURATION_FIELDS: [&str; 9] = [
    "minHealthyPeriod",
    "nodeDeletionTimeout",
    "nodeDrainTimeout",
    "nodeStartupTimeout",
    "nodeVolumeDetachTimeout",
    "retryPeriod",
    "timeout",
    "timeoutForControlPlane",
    "ttl",
];

/// The kinds that the tables cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
pub enum CrdKind {
    Cluster,
    ClusterClass,
    KubeadmConfigTemplate,
    KubeadmControlPlane,
    KubeadmControlPlaneTemplate,
}

/// One API version of one kind, in one Cluster API minor.
#[derive(Clone, Copy)]
pub struct Crd {
    pub kind: CrdKind,
    pub api: ApiVersion,
    pub minor: Minor,
    pub root: &'static Schema,
}

impl Crd {
    /// The CRD of `minor`. If that has no table or does not serve `api`, the CRD of the nearest minor that does.
    pub fn new(kind: CrdKind, api: ApiVersion, minor: Minor) -> Self {
        let mut indices: [usize; TABLES.len()] = std::array::from_fn(|index| index);
        indices.sort_by_key(|index| TABLES[*index].0.abs_diff(minor.0));
        let mut candidates = indices
            .into_iter()
            .filter_map(|index| Self::from_table(index, kind, api));
        candidates
            .next()
            .expect("the tables cover each kind in both API versions")
    }

    /// The CRD of each minor that serves `api`, in ascending order.
    pub(super) fn in_all_minors(kind: CrdKind, api: ApiVersion) -> impl Iterator<Item = Self> {
        (0..TABLES.len()).filter_map(move |index| Self::from_table(index, kind, api))
    }

    /// All CRDs of the newest minor.
    pub(super) fn all_newest() -> impl Iterator<Item = Self> {
        load_table(TABLES.len() - 1)
            .iter()
            .map(|(kind, api, root)| Self {
                kind: *kind,
                api: *api,
                minor: Minor(TABLES[TABLES.len() - 1].0),
                root,
            })
    }

    fn from_table(index: usize, kind: CrdKind, api: ApiVersion) -> Option<Self> {
        let mut roots = load_table(index).iter();
        let (.., root) = roots.find(|root| (root.0, root.1) == (kind, api))?;
        let minor = Minor(TABLES[index].0);
        Some(Self {
            kind,
            api,
            minor,
            root,
        })
    }

    /// The schema of the value at `path`.
    pub fn find_schema(self, path: &[Segment<'_>]) -> Option<&'static Schema> {
        path.iter()
            .try_fold(self.root, |schema, segment| match segment {
                Segment::Field(name) | Segment::Key(name) => schema.field(name),
                Segment::Index(..) => schema.items.as_deref(),
            })
    }

    /// If `capi` is assumed, a possible minor that does not have the field at `path`, and so does not constrain it.
    pub fn find_minor_without_field(self, capi: Capi, path: &[Segment<'_>]) -> Option<Minor> {
        capi.find_accepting_minor(|older| {
            Self::new(self.kind, self.api, older.0)
                .find_schema(path)
                .is_none()
        })
    }

    /// Validates `value`, which is at `path` in its object. The paths of the violations include `path`.
    pub fn validate<'a>(self, path: &[Segment<'a>], value: &'a Value) -> Vec<Violation<'a>> {
        self.find_schema(path)
            .map_or_default(|schema| validate_resource(schema, path, value))
    }
}

type Table = Vec<(CrdKind, ApiVersion, Arc<Schema>)>;

fn load_table(index: usize) -> &'static Table {
    static PARSED: [OnceLock<Table>; TABLES.len()] = [const { OnceLock::new() }; TABLES.len()];
    PARSED[index]
        .get_or_init(|| parse_table(TABLES[index].1).expect("a generated table is well-formed"))
}

fn parse_table(text: &str) -> Option<Table> {
    let mut parser = TableParser {
        lines: text.lines().peekable(),
        by_path: BTreeMap::new(),
    };
    let mut table = Table::new();
    while parser.lines.peek().is_some() {
        let (name, root) = parser.parse_node("", 0)?;
        let (kind, _) = name.split_once('/')?;
        table.push((kind.parse().ok()?, ApiVersion::of(name), root));
    }
    Some(table)
}

/// The keywords of one line. The two that replace CEL rules are not available to a variable's schema.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Keywords {
    #[serde(default)]
    unique_keys: Vec<String>,
    #[serde(default)]
    exactly_one_of: Vec<String>,
    #[serde(flatten)]
    schema: Schema,
}

struct TableParser<'a> {
    lines: Peekable<Lines<'a>>,
    /// The schemas with children, which later lines may refer to.
    by_path: BTreeMap<String, Arc<Schema>>,
}

impl<'a> TableParser<'a> {
    /// Parses the next line, which is indented by `depth`, and its children.
    fn parse_node(&mut self, parent_path: &str, depth: usize) -> Option<(&'a str, Arc<Schema>)> {
        let (name, definition) = self.lines.next()?.trim_start().split_once(' ')?;
        if let Some(path) = definition.strip_prefix("= ") {
            return Some((name, self.by_path.get(path)?.clone()));
        }
        let keywords: Keywords = serde_json::from_str(definition).ok()?;
        let mut schema = keywords.schema;
        schema.unique_keys = keywords.unique_keys;
        schema.exactly_one_of = keywords.exactly_one_of;
        schema.is_duration = schema.kind == "string" && DURATION_FIELDS.contains(&name);
        if !self.has_child(depth) {
            return Some((name, schema.into()));
        }
        let path = crate::json::below(parent_path, name);
        while self.has_child(depth) {
            match self.parse_node(&path, depth + 1)? {
                ("[]", child) => schema.items = Some(child),
                ("*", child) => schema.additional_properties = Some(child),
                (field, child) => _ = schema.properties.insert(field.into(), child),
            }
        }
        let schema = Arc::new(schema);
        self.by_path.insert(path, schema.clone());
        Some((name, schema))
    }

    fn has_child(&mut self, depth: usize) -> bool {
        let indentation = |line: &&str| line.len() - line.trim_start().len();
        self.lines.peek().map(indentation) > Some(depth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_patterns_compile(schema: &Schema) {
        if let Some(pattern) = &schema.pattern {
            assert!(pattern.compile().is_ok(), "{}", pattern.text);
        }
        let children = schema.properties.values().chain(&schema.items);
        children.for_each(|child| assert_patterns_compile(child));
    }

    #[test]
    fn tables_are_consecutive_and_parse_with_valid_patterns() {
        for (index, (minor, _)) in TABLES.iter().enumerate() {
            assert_eq!(*minor, TABLES[0].0 + index as u64);
            let table = load_table(index);
            assert_eq!(table.len(), if *minor == 10 { 5 } else { 10 }, "1.{minor}");
            table
                .iter()
                .for_each(|(.., root)| assert_patterns_compile(root));
        }
    }
}
