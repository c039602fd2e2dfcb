//! The place that a finding points at.

use std::fmt;

use serde::Serialize;

use crate::capi::Item;

/// The object that a finding points into.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Cluster,
    Class,
    ExtensionConfig,
    /// Also any other object of a Cluster without a class.
    Template {
        kind: String,
        name: String,
    },
    /// An object beside the Cluster that installs an add-on, or holds its manifests.
    Neighbour {
        kind: String,
        name: String,
    },
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster => f.write_str("Cluster"),
            Self::Class => f.write_str("ClusterClass"),
            Self::ExtensionConfig => f.write_str("ExtensionConfig"),
            Self::Template { kind, name } | Self::Neighbour { kind, name } => {
                write!(f, "{kind}/{name}")
            }
        }
    }
}

impl Serialize for Object {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The field that the user would edit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Field {
    pub object: Object,
    /// Keys joined by dots. Brackets select a list item by index or by name.
    #[serde(rename = "field")]
    pub path: String,
}

impl Field {
    /// A field of the Cluster.
    pub fn cluster(path: impl Into<String>) -> Self {
        Self {
            object: Object::Cluster,
            path: path.into(),
        }
    }

    /// A field of its class.
    pub fn class(path: impl Into<String>) -> Self {
        Self {
            object: Object::Class,
            path: path.into(),
        }
    }

    /// A field of a template, or the same field of the plain object that stands for one.
    pub fn template(item: &Item, path: impl Into<String>) -> Self {
        let mut path = path.into();
        if item.is_plain
            && let Some(rest) = path.strip_prefix("spec.template.")
        {
            path = rest.into();
        }
        Self::part(item.written_kind(), item.name(), path)
    }

    /// A field of a template, or of another object that a Cluster is made of, by that one's kind and name.
    pub fn part(kind: &str, name: &str, path: impl Into<String>) -> Self {
        Self {
            object: Object::Template {
                kind: kind.into(),
                name: name.into(),
            },
            path: path.into(),
        }
    }

    /// One of the ExtensionConfig's settings.
    pub fn shared_setting(key: &str) -> Self {
        Self {
            object: Object::ExtensionConfig,
            path: format!("spec.settings[{key}]"),
        }
    }

    /// An annotation of the Cluster.
    pub fn annotation(name: &str) -> Self {
        Self::cluster(format!("metadata.annotations[{name}]"))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.object {
            Object::Cluster => f.write_str(&self.path),
            object => write!(f, "{object} {}", self.path),
        }
    }
}
