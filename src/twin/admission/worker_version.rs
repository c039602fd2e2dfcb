//! What Cluster API's webhook asks of a worker group's own `version`, from v1.15.

use std::cmp::Ordering;

use super::Checked;
use crate::capi::{
    Cluster, DEFER_UPGRADE_ANNOTATION, HOLD_UPGRADE_ANNOTATION, MachineGroup, Version,
};

impl Checked<'_> {
    /// `path` is that of the group `machines` in `cluster`.
    pub(super) fn check_worker_version(
        &mut self,
        path: &str,
        machines: &MachineGroup,
        cluster: &Cluster,
    ) {
        // The CRD of an older minor lacks the field, which is reported already.
        let Some(text) = machines
            .own_version_text()
            .filter(|_| self.capi.is_from(15))
        else {
            return;
        };
        let path = format!("{path}.version");
        let Some(version) = machines
            .own_version()
            .filter(|version| version.to_string() == text)
        else {
            let fix = "Write it with a v and all three numbers, as in v1.34.3.";
            return self.refuse(&path, format!("{text:?} is not a full version"), fix);
        };
        if let Ok(topology_version) = cluster.spec.topology.version.parse::<Version>() {
            if version.order(&topology_version) == Some(Ordering::Greater) {
                let message =
                    format!("{version} is newer than spec.topology.version, {topology_version}");
                self.refuse(&path, message, "Upgrade the control plane first.");
            } else if !version.is_within_kubelet_skew_of(&topology_version) {
                let message = format!(
                    "{version} is more than three minors older than spec.topology.version, {topology_version}"
                );
                self.refuse(&path, message, "Raise the group's version first.");
            }
        }
        for annotation in [DEFER_UPGRADE_ANNOTATION, HOLD_UPGRADE_ANNOTATION] {
            if machines.metadata.annotations.contains_key(annotation) {
                let message =
                    format!("a group with its own version cannot have the annotation {annotation}");
                self.refuse(&path, message, "Remove one of the two.");
            }
        }
    }
}
