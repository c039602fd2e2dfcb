//! What Cluster API's CRDs and webhooks refuse in a class or a Cluster, apart from patches and variables.
//!
//! That includes what they let in, but refuse later in the MachineDeployment that is made from it.

mod class;
mod cluster;
mod machines;
mod schema;
mod worker_version;

use std::collections::BTreeMap;

pub use class::check_class;
pub use cluster::{check_cluster, misfits};
pub use machines::defines_health_check;
use serde_json::Value;

use super::{Trouble, TroubleKind};
use crate::capi::names::{is_label_key, is_label_value};
use crate::capi::{ApiVersion, Capi};

/// The class or the Cluster that is being checked, and what has been found in it.
struct Checked<'a> {
    is_class: bool,
    /// Empty if the file leaves it to whoever applies it.
    namespace: &'a str,
    /// Whether the object was read from an API server.
    is_stored: bool,
    api: ApiVersion,
    capi: Capi,
    troubles: &'a mut Vec<Trouble>,
}

impl Checked<'_> {
    fn refuse(&mut self, path: &str, message: String, fix: impl Into<String>) {
        let kind = if self.is_class {
            TroubleKind::InvalidClass
        } else {
            TroubleKind::InvalidTopology
        };
        self.add(kind, path, message, fix.into());
    }

    fn add(&mut self, kind: TroubleKind, path: &str, message: String, fix: String) {
        let mut trouble = kind.in_cluster(path, message.clone());
        trouble.is_in_class = self.is_class;
        trouble.fix = Some(fix);
        trouble.value = Some(message);
        self.troubles.push(trouble);
    }

    /// Up to v1.10 a reference can name a namespace, which must be the object's own.
    fn check_reference(&mut self, path: &str, reference: &Value) {
        let named = reference["namespace"].as_str().unwrap_or_default();
        let own = self.namespace;
        if !self.capi.is_from(11) && !named.is_empty() && !own.is_empty() && named != own {
            let message = format!("a template must be in the namespace {own}, not in {named}");
            self.refuse(
                &format!("{path}.namespace"),
                message,
                "Remove the namespace from the reference.",
            );
        }
    }

    /// Checks the labels and annotations that `path` passes on to other objects.
    fn check_metadata(
        &mut self,
        path: &str,
        labels: &BTreeMap<String, String>,
        annotations: &BTreeMap<String, String>,
    ) {
        for (part, message) in metadata_faults(labels, annotations) {
            self.refuse(&format!("{path}.{part}"), message, METADATA_FIX);
        }
    }
}

const METADATA_FIX: &str = "Use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit \
    at each end. A key may have a DNS name and `/` before that.";

/// Each fault, after whether it is in `labels` or `annotations`.
fn metadata_faults(
    labels: &BTreeMap<String, String>,
    annotations: &BTreeMap<String, String>,
) -> Vec<(&'static str, String)> {
    let mut faults = Vec::new();
    for (key, value) in labels {
        if !is_label_key(key) {
            faults.push(("labels", format!("{key:?} is not a valid label key")));
        }
        if !is_label_value(value) {
            faults.push(("labels", format!("{value:?} is not a valid label value")));
        }
    }
    for key in annotations.keys() {
        if !is_label_key(&key.to_lowercase()) {
            faults.push((
                "annotations",
                format!("{key:?} is not a valid annotation key"),
            ));
        }
    }
    faults
}
