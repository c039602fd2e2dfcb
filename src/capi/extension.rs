//! The ExtensionConfig object.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Metadata;

/// The parts of an ExtensionConfig that classnet reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ExtensionConfig {
    pub metadata: Metadata,
    pub spec: ExtensionSpec,
}

/// `spec`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ExtensionSpec {
    pub settings: BTreeMap<String, String>,
}
