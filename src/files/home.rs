//! Which objects belong together, in a repository that uses one name more than once.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::capi::Key;

/// What is applied as one: a kustomization, a chart, or the folder of a Flux Kustomization.
#[derive(Debug, PartialEq, Eq)]
pub struct Build {
    /// As the user would write it.
    pub name: String,
    /// The same from the folder that holds all inputs, so that it is equal in two checkouts.
    pub id: String,
}

/// Where an object comes from. That of an API server has the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Home {
    /// Nothing for a plain file.
    pub build: Option<Arc<Build>>,
    /// Its file or its build's folder, from the folder that holds all inputs.
    pub path: Arc<str>,
}

impl Home {
    /// Empty for a plain file.
    pub fn build_id(&self) -> &str {
        self.build.as_ref().map_or("", |build| &build.id)
    }

    /// The id of its build, or else its file.
    pub fn origin_id(&self) -> &str {
        self.build.as_ref().map_or(&self.path, |build| &build.id)
    }

    /// Whether both are of one build, or both plain files.
    pub fn shares_build(&self, other: &Self) -> bool {
        self.build_id() == other.build_id()
    }

    /// How many steps of their paths are the same.
    pub fn shared_steps(&self, other: &Self) -> usize {
        let steps = self.path.split('/').zip(other.path.split('/'));
        steps.take_while(|(ours, theirs)| ours == theirs).count()
    }

    /// The name of an object from here.
    pub fn label(&self, key: Key) -> Label {
        Label {
            key,
            build: self.build.as_ref().map(|build| build.name.clone()),
            file: None,
        }
    }
}

/// What tells one Cluster or class of a report from the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Label {
    #[serde(flatten)]
    pub key: Key,
    /// The name of its build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<String>,
    /// Its file, only if a namesake makes that necessary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_deref().or(self.build.as_deref()) {
            None | Some(".") => write!(f, "{}", self.key),
            Some(place) => write!(f, "{} in {place}", self.key),
        }
    }
}
