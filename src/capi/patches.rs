//! The patches of a ClusterClass.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ApiVersion, EXTENSION_NAME, handler};

/// An entry of `spec.patches`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassPatch {
    pub name: String,
    pub enabled_if: String,
    pub definitions: Vec<Definition>,
    pub external: Option<External>,
}

/// Operations and the templates that they are for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Definition {
    pub selector: Selector,
    pub json_patches: Vec<InlineOperation>,
}

/// Which templates an inline patch is for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    pub api_version: String,
    pub kind: String,
    pub match_resources: MatchResources,
}

/// Where in the topology those templates are.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MatchResources {
    pub control_plane: bool,
    pub infrastructure_cluster: bool,
    pub machine_deployment_class: Names,
    pub machine_pool_class: Names,
}

/// Names of worker classes, each of which may start or end with `*`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Names {
    pub names: Vec<String>,
}

/// One operation of an inline patch.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InlineOperation {
    pub op: String,
    pub path: String,
    pub value: Value,
    pub value_from: ValueFrom,
}

/// Where an operation's value comes from, if it is no constant.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ValueFrom {
    pub variable: String,
    pub template: String,
}

/// The handlers of an external patch, under the field names of both API versions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct External {
    pub discover_variables_extension: String,
    pub generate_patches_extension: String,
    pub validate_topology_extension: String,
    pub generate_extension: String,
    pub validate_extension: String,
    pub settings: BTreeMap<String, String>,
}

impl External {
    /// Whether any of its handlers is classnet's.
    pub fn is_classnet(&self) -> bool {
        [
            &self.discover_variables_extension,
            &self.generate_patches_extension,
            &self.validate_topology_extension,
            &self.generate_extension,
            &self.validate_extension,
        ]
        .iter()
        .any(|handler| {
            handler
                .split_once('.')
                .is_some_and(|(_, extension)| extension == EXTENSION_NAME)
        })
    }
}

/// classnet's entry for a class of that API version.
pub fn classnet_entry(api_version: &str) -> Value {
    let [generate, validate] = match ApiVersion::of(api_version) {
        ApiVersion::V1Beta1 => ["generateExtension", "validateExtension"],
        ApiVersion::V1Beta2 => ["generatePatchesExtension", "validateTopologyExtension"],
    };
    let name = |handler| format!("{handler}.{EXTENSION_NAME}");
    json!({"name": EXTENSION_NAME, "external": {
        "discoverVariablesExtension": name(handler::VARIABLES),
        generate: name(handler::PATCHES),
        validate: name(handler::VALIDATE),
    }})
}

impl ClassPatch {
    /// Its handlers and settings, if this entry names classnet.
    pub fn classnet(&self) -> Option<&External> {
        self.external
            .as_ref()
            .filter(|external| external.is_classnet())
    }

    /// Each inline operation, with a copy of this entry that holds nothing else.
    pub fn operations_alone(&self) -> impl Iterator<Item = (&InlineOperation, Self)> {
        self.definitions.iter().flat_map(
            move |Definition {
                      selector,
                      json_patches,
                  }| {
                json_patches.iter().map(move |operation| {
                    let definitions = vec![Definition {
                        selector: selector.clone(),
                        json_patches: vec![operation.clone()],
                    }];
                    (
                        operation,
                        Self {
                            definitions,
                            ..self.clone()
                        },
                    )
                })
            },
        )
    }
}
