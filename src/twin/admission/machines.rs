//! What Cluster API's webhooks add to the CRDs for the fields that a class or a topology gives a group of machines.

use serde_json::Value;

use super::Checked;
use crate::capi::names::{is_label_key, is_reserved_taint};
use crate::capi::{ApiVersion, GroupKind};
use crate::json::{items, text};
use crate::twin::TroubleKind;
use crate::twin::variables::find_cel_syntax_error;

/// The kind of a worker group. `None` is the control plane.
pub type Holder = Option<GroupKind>;

/// The shortest node startup timeout, other than 0, which disables it.
const MIN_STARTUP_SECONDS: u64 = 30;

/// The fields that take an integer or a percentage, in both API versions.
const PERCENTAGE_FIELDS: [&str; 8] = [
    "healthCheck.remediation.maxInFlight",
    "healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo",
    "machineHealthCheck.maxUnhealthy",
    "rollout.strategy.rollingUpdate.maxSurge",
    "rollout.strategy.rollingUpdate.maxUnavailable",
    "strategy.remediation.maxInFlight",
    "strategy.rollingUpdate.maxSurge",
    "strategy.rollingUpdate.maxUnavailable",
];

impl Checked<'_> {
    /// Checks the fields that the group at `path` passes on.
    pub(super) fn check_fields(&mut self, path: &str, holder: Holder, fields: &Value) {
        if fields.as_object().is_none_or(serde_json::Map::is_empty) {
            return;
        }
        let get_field = |name: &str| name.split('.').fold(fields, |parent, key| &parent[key]);
        let get_path = |name: &str| format!("{path}.{name}");
        for name in PERCENTAGE_FIELDS {
            if let Some(text) = get_field(name).as_str()
                && text
                    .strip_suffix('%')
                    .is_none_or(|number| number.parse::<i64>().is_err())
            {
                let fix = "It must be a whole number, or a percentage such as 25%.";
                self.refuse(&get_path(name), format!("{name} cannot be {text:?}"), fix);
            }
        }
        for name in [
            "healthCheck.checks.nodeStartupTimeoutSeconds",
            "machineHealthCheck.nodeStartupTimeout",
        ] {
            let timeout = get_field(name);
            let parsed = || Some(humantime::parse_duration(timeout.as_str()?).ok()?.as_secs());
            if timeout
                .as_u64()
                .or_else(parsed)
                .is_some_and(|seconds| (1..MIN_STARTUP_SECONDS).contains(&seconds))
            {
                let fix = format!("It must be 0, or at least {MIN_STARTUP_SECONDS} seconds.");
                self.refuse(&get_path(name), format!("{name} cannot be {timeout}"), fix);
            }
        }
        for name in [
            "healthCheck.checks.unhealthyExpressions",
            "machineHealthCheck.unhealthyExpressions",
        ] {
            for (index, entry) in items(get_field(name)).iter().enumerate() {
                if let Some(error) = entry["expression"].as_str().and_then(find_cel_syntax_error) {
                    let path = format!("{path}.{name}[{index}].expression");
                    self.refuse(
                        &path,
                        format!("the expression is not valid CEL: {error}"),
                        "Correct the CEL expression.",
                    );
                }
            }
        }
        let name = "machineHealthCheck.remediationTemplate";
        self.check_reference(&get_path(name), get_field(name));
        for name in ["rollout.strategy", "strategy"] {
            self.check_strategy(&get_path(name), get_field(name));
        }
        if fields["taints"].is_array() {
            self.check_taints(&get_path("taints"), holder, &fields["taints"]);
        }
    }

    fn check_strategy(&mut self, path: &str, strategy: &Value) {
        let rolling_update = &strategy["rollingUpdate"];
        if rolling_update.is_null() {
            return;
        }
        let path = format!("{path}.rollingUpdate");
        self.check_progress(&path, rolling_update);
        // The CRD's rule exempts a strategy that is already stored.
        let has_rule = self.api == ApiVersion::V1Beta2 && self.capi.is_from(15) && !self.is_stored;
        if has_rule && strategy["type"] == "OnDelete" {
            let message = "rollingUpdate needs the type RollingUpdate";
            self.refuse(
                &path,
                message.into(),
                "Remove rollingUpdate, or change the type.",
            );
        }
    }

    /// A MachineDeployment gets `maxUnavailable: 0` if it has none.
    fn check_progress(&mut self, path: &str, rolling_update: &Value) {
        let unavailable = &rolling_update["maxUnavailable"];
        let is_stuck =
            rolling_update["maxSurge"] == 0 && (unavailable.is_null() || unavailable == 0);
        if is_stuck && self.capi.is_from(11) {
            let message = "maxSurge and maxUnavailable are both 0, so no rollout could begin";
            self.refuse(path, message.into(), "Set one of them to 1 or more.");
        }
    }

    fn check_taints(&mut self, path: &str, holder: Holder, taints: &Value) {
        if holder == Some(GroupKind::MachinePool) {
            let message = "Cluster API cannot give taints to a MachinePool yet";
            let fix = "Set them in its bootstrap template, under nodeRegistration.";
            return self.refuse(path, message.into(), fix);
        }
        for (index, taint) in items(taints).iter().enumerate() {
            let key = text(&taint["key"]);
            let is_misplaced = holder.is_some() && key == "node-role.kubernetes.io/control-plane";
            if is_reserved_taint(key) || is_misplaced || !is_label_key(key) {
                let message = format!("these machines cannot have the taint {key}");
                self.refuse(
                    &format!("{path}[{index}].key"),
                    message,
                    "Use a key of your own.",
                );
            }
        }
        if self.capi.enables_machine_taints() {
            return;
        }
        let message = "taints need Cluster API's feature gate MachineTaintPropagation, which files do not show";
        let fix = "Nothing, if the management cluster has that gate on.";
        self.add(TroubleKind::Skipped, path, message.into(), fix.into());
    }
}

/// The name of a group's health check in this API version.
pub fn health_check_field(api: ApiVersion) -> &'static str {
    match api {
        ApiVersion::V1Beta1 => "machineHealthCheck",
        ApiVersion::V1Beta2 => "healthCheck",
    }
}

/// Whether a group's fields define a health check, and do not only turn one on or off.
pub fn defines_health_check(fields: &Value) -> bool {
    let check = [&fields["healthCheck"], &fields["machineHealthCheck"]];
    let mut keys = check.into_iter().filter_map(Value::as_object).flatten();
    keys.any(|(key, _)| !key.starts_with("enable"))
}

/// Whether a group's fields insist on a health check.
pub fn enables_health_check(fields: &Value) -> bool {
    fields["healthCheck"]["enabled"] == true || fields["machineHealthCheck"]["enable"] == true
}
