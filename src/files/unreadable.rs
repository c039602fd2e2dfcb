//! Why an object cannot be read, and where.

use serde_json::Value;
use serde_path_to_error::{Path, Segment};

use super::Object;
use crate::capi::shape::Stray;
use crate::json::text;
use crate::neighbours::addons;
use crate::text::misspelling_of;

const GROUP: &str = "cluster.x-k8s.io";
const KINDS: [&str; 2] = ["Cluster", "ClusterClass"];
/// The fields of a Cluster or class that a verdict cannot do without.
const VITAL: [&str; 7] = [
    "metadata.name",
    "metadata.namespace",
    "spec.clusterNetwork",
    "spec.controlPlaneEndpoint",
    "spec.topology.class",
    "spec.topology.classRef",
    "spec.topology.version",
];

/// An object of a kind that matters, which does not fit its type.
#[derive(Debug)]
pub struct Unreadable {
    /// The field, as a finding names it.
    pub path: String,
    /// It names the object and the field too.
    pub message: String,
    /// It only looks like a piece of a Cluster, which counts if its file has others of Cluster API.
    pub is_guess: bool,
}

impl Unreadable {
    pub(super) fn new(object: &Value, path: &str, cause: &str) -> Self {
        let mut owner = text(&object["kind"]).to_owned();
        if owner.is_empty() {
            owner += "this object";
        }
        if let Some(name) = object["metadata"]["name"].as_str() {
            owner += &format!(" {name:?}");
        }
        Self {
            path: path.into(),
            message: format!("{owner}: {cause}"),
            is_guess: false,
        }
    }

    pub(super) fn stray(object: &Value, stray: &Stray) -> Self {
        let cause = format!("{}. {}", stray.message, stray.fix);
        Self::new(object, &stray.path, &cause)
    }

    /// `error` is from reading the object into its type.
    pub(super) fn mistyped(
        object: &Value,
        error: &serde_path_to_error::Error<serde_json::Error>,
    ) -> Self {
        let mut path = String::new();
        for step in error.path() {
            path += &format!("[{}]", step.to_string().trim_matches(['[', ']']));
        }
        let serde_words = error.inner().to_string();
        let cause = match (
            field_at(object, error.path()),
            serde_words.rsplit_once(", expected "),
        ) {
            (Some(field), Some((_, wanted))) => {
                format!("{} {}", error.path(), mismatch(field, wanted))
            }
            _ => error.to_string(),
        };
        Self::new(object, &path, &cause)
    }

    /// A Cluster or class that a template language has yet to fill in.
    pub(super) fn unfinished(object: &Value, allows_placeholders: bool) -> Option<Self> {
        for path in VITAL {
            let field = path.split('.').fold(object, |parent, key| &parent[key]);
            if contains_text(field, "{{") || (!allows_placeholders && contains_text(field, "${")) {
                let cause = format!("{path} still has a placeholder of a template");
                return Some(Self::new(object, path, &cause));
            }
        }
        let metadata = &object["metadata"];
        let has_name = !metadata["name"].is_null() || !metadata["generateName"].is_null();
        (!has_name).then(|| Self::new(object, "metadata", "it has no metadata.name"))
    }

    /// A Cluster, a class or an add-on that one slip would have passed over as something else.
    pub(super) fn disguised(object: &Value) -> Option<Self> {
        if Object::is_list(object) {
            return guess(Self::new(
                object,
                "kind",
                "a List inside a List is not read",
            ));
        }
        let (kind_key, kind) = near_field(object, "kind");
        let (version_key, api_version) = near_field(object, "apiVersion");
        let meant = misspelling_of(kind, KINDS);
        let group = api_version.split('/').next().unwrap_or_default();
        let is_ours = misspelling_of(group, [GROUP]).is_some();
        let spec = &object["spec"];
        let has_our_spec = ["classRef", "class"]
            .iter()
            .any(|key| spec["topology"].get(key).is_some())
            || spec["controlPlaneRef"].is_object()
            || spec["infrastructureRef"].is_object() && spec["clusterNetwork"].is_object();
        if kind.is_empty() && has_our_spec {
            return guess(Self::new(
                object,
                "spec",
                "it has the spec of a Cluster, but no kind",
            ));
        }
        if let Some(meant) =
            installer_by_spec(spec).filter(|_| misspelling_of(group, [addons::GROUP]).is_some())
        {
            let cause = format!(
                "it has the spec of a {meant} of {}, but another kind or group",
                addons::GROUP
            );
            return guess(Self::new(object, kind_key, &cause));
        }
        let by_spec = kind_by_spec(spec).filter(|_| group == GROUP);
        let meant = meant.filter(|_| is_ours || has_our_spec).or(by_spec)?;
        let (path, cause) = if kind_key != "kind" {
            (
                kind_key,
                format!("it has no field {kind_key}. Did you mean kind?"),
            )
        } else if version_key != "apiVersion" {
            (
                version_key,
                format!("it has no field {version_key}. Did you mean apiVersion?"),
            )
        } else if kind != meant {
            (
                "kind",
                format!("Cluster API has no such kind. Did you mean {meant}?"),
            )
        } else {
            let cause =
                format!("its apiVersion is not Cluster API's. Did you mean {GROUP}/v1beta2?");
            ("apiVersion", cause)
        };
        Some(Self::new(object, path, &cause))
    }
}

fn guess(unreadable: Unreadable) -> Option<Unreadable> {
    Some(Unreadable {
        is_guess: true,
        ..unreadable
    })
}

/// The top-level key that is this one or a slip for it, with its text.
fn near_field<'a>(object: &'a Value, key: &'a str) -> (&'a str, &'a str) {
    let keys = object
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys());
    let written = match object.get(key) {
        Some(_) => key,
        None => misspelling_of(key, keys.map(String::as_str)).unwrap_or(key),
    };
    (written, text(&object[written]))
}

fn contains_text(value: &Value, needle: &str) -> bool {
    match value {
        Value::String(text) => text.contains(needle),
        Value::Array(items) => items.iter().any(|item| contains_text(item, needle)),
        Value::Object(fields) => fields.values().any(|field| contains_text(field, needle)),
        _ => false,
    }
}

/// What a field is and must be, in a user's words. It quotes no value, since that may come from a secret.
fn mismatch(field: &Value, wanted_by_serde: &str) -> String {
    const NUMBER: &str = "a whole number";
    const SWITCH: &str = "true or false";
    let wanted = match wanted_by_serde {
        "u64" if field.is_number() => "a whole number from 0 up",
        "u64" | "i64" => NUMBER,
        "a boolean" => SWITCH,
        "a string" => "text",
        "a sequence" => "a list",
        other if other == "a map" || other.starts_with("struct ") => "an object",
        other => other,
    };
    let (actual, fix) = match (field, wanted) {
        (Value::String(text), NUMBER) if text.parse::<i64>().is_ok() => {
            ("text", ". Remove its quotes")
        }
        (Value::String(text), SWITCH) if text.parse::<bool>().is_ok() => {
            ("text", ". Remove its quotes")
        }
        (Value::String(_), _) => ("text", ""),
        (Value::Number(_), "text") => ("a number", ". Put it in quotes"),
        (Value::Bool(_), "text") => (SWITCH, ". Put it in quotes"),
        (Value::Number(_), _) if wanted.starts_with(NUMBER) => ("not", ""),
        (Value::Number(_), _) => ("a number", ""),
        (Value::Bool(_), _) => (SWITCH, ""),
        (Value::Array(_), "text") => ("a list", ". Write one text, with commas between the items"),
        (Value::Array(_), _) => ("a list", ""),
        (Value::Object(_), _) => ("an object", ""),
        (Value::Null, _) => ("empty", ""),
    };
    format!("must be {wanted}, and is {actual}{fix}")
}

pub(super) fn field_at<'a>(root: &'a Value, path: &Path) -> Option<&'a Value> {
    let mut field = root;
    for step in path {
        field = match step {
            Segment::Seq { index } => field.get(index)?,
            Segment::Map { key } => field.get(key)?,
            Segment::Enum { .. } | Segment::Unknown => return None,
        };
    }
    Some(field)
}

/// Within Cluster API's own group, no other kind has any of these fields.
fn kind_by_spec(spec: &Value) -> Option<&'static str> {
    let has = |field: &&str| spec[field].is_object();
    if ["topology", "clusterNetwork", "controlPlaneRef"]
        .iter()
        .any(has)
    {
        return Some("Cluster");
    }
    has(&"controlPlane").then_some("ClusterClass")
}

fn installer_by_spec(spec: &Value) -> Option<&'static str> {
    let marks = [
        ("chartName", addons::CHART_PROXY),
        ("resources", addons::RESOURCE_SET),
    ];
    let (_, kind) = marks
        .into_iter()
        .find(|(field, _)| !spec[field].is_null())?;
    spec["clusterSelector"].is_object().then_some(kind)
}
