//! What Cluster API's webhooks refuse of a control plane and its template.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{Judge, TEMPLATE_REFUSED};
use crate::capi::names::is_reserved_taint;
use crate::capi::names::{is_label_key, is_label_value, is_object_name};
use crate::capi::{ApiVersion, Capi};
use crate::distro::kubeadm::{Section, coredns, machines};
use crate::rules::{Field, Finding, Severity};

const REPLICAS: &str = "spec.topology.controlPlane.replicas";
const RANDOM: &str = "{{ .random }}";
const DEFAULT_CA_DAYS: i64 = 3650;

impl Judge<'_> {
    pub(super) fn check_control_plane(&mut self) {
        let fields = machines::fields(self.template, ApiVersion::V1Beta2);
        self.check_etcd();
        self.check_images();
        self.check_health_timeouts();
        self.check_certificates(&fields["rollout"]);
        self.check_size(&fields["rollout"]["strategy"]["rollingUpdate"]["maxSurge"]);
        self.check_naming(&fields["machineNaming"]["template"]);
        self.check_metadata(&fields["machineTemplate"]["metadata"]);
        self.check_taints(&fields["machineTemplate"]["spec"]["taints"]);
    }

    /// Refuses a field beside the kubeadm settings, by its path in v1beta2.
    fn refuse_field(&mut self, path: &str, cause: &str, fix: &str) -> &mut Finding {
        self.refuse(&machines::path_in(self.spec.api, path), cause, fix)
    }

    fn has_etcd(&self, kind: &str) -> bool {
        self.has_object(&[Section::CLUSTER, "etcd", kind])
    }

    fn check_etcd(&mut self) {
        // The conversion to v1beta2 drops an empty list, and this one is required.
        let endpoints = [Section::CLUSTER, "etcd", "external", "endpoints"];
        let is_converted = self.spec.api == ApiVersion::V1Beta1 && self.capi > Capi::OLDEST;
        if is_converted
            && self
                .spec
                .get(&endpoints)
                .as_array()
                .is_some_and(Vec::is_empty)
        {
            self.refuse_setting(&endpoints.join("."), "is empty", "List the etcd members.");
        }
        if self.has_etcd("local") && self.has_etcd("external") {
            let path = "clusterConfiguration.etcd";
            self.refuse_setting(path, "is both local and external", "Keep one of them.");
        }
    }

    fn check_images(&mut self) {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        for path in [
            coredns::TAG_FIELD,
            "clusterConfiguration.etcd.local.imageTag",
        ] {
            let keys: Vec<&str> = path.split('.').collect();
            let Some(tag) = self.spec.text(&keys) else {
                continue;
            };
            if !tag.chars().all(is_allowed) {
                let fix = "Use only letters, digits, dashes, dots and underscores.";
                self.refuse_setting(path, "is not an image tag", fix);
            } else if path == coredns::TAG_FIELD && coredns::release(tag, self.capi).is_none() {
                self.refuse_setting(path, "is not a version", "Use a tag such as v1.12.1.");
            }
        }
    }

    fn check_health_timeouts(&mut self) {
        let key = "controlPlaneComponentHealthCheckSeconds";
        let timeout = |section| self.spec.get(&[section, "timeouts", key]);
        if timeout(Section::INIT) != timeout(Section::JOIN) {
            let path = format!("{}.timeouts.{key}", Section::JOIN);
            let cause = "differs from that of initConfiguration";
            self.refuse_setting(&path, cause, "Set both to one value, or neither.");
        }
    }

    fn check_certificates(&mut self, rollout: &Value) {
        const EXPIRY: &str = "rollout.before.certificatesExpiryDays";
        let expiry = rollout["before"]["certificatesExpiryDays"].as_i64();
        if self.capi == Capi::OLDEST && expiry.is_some_and(|days| days < 7) {
            self.refuse_field(EXPIRY, "must be 7 or more", "Raise it.");
        }
        let days = |key| self.spec.get(&[Section::CLUSTER, key]).as_i64();
        let ca_days = days("caCertificateValidityPeriodDays").unwrap_or(DEFAULT_CA_DAYS);
        let Some(validity) = days("certificateValidityPeriodDays") else {
            return;
        };
        // The webhook passes over a template without a strategy. A control plane always has one.
        if self.replicas.is_none() && rollout["strategy"].is_null() {
            return;
        }
        if validity > ca_days {
            let path = "clusterConfiguration.certificateValidityPeriodDays";
            let cause = format!("is more than the {ca_days} days of the certificate authority");
            self.refuse_setting(path, &cause, "Lower it.");
        }
        if expiry.is_some_and(|days| days >= validity) {
            let cause = format!("must be less than the {validity} days that a certificate lasts");
            self.refuse_field(EXPIRY, &cause, "Lower it.");
        }
    }

    fn check_size(&mut self, max_surge: &Value) {
        // Text that is no number, such as a percentage, counts as 0.
        let surge = match max_surge {
            Value::String(text) => text.parse().unwrap_or(0),
            number => number.as_i64().unwrap_or(1),
        };
        if surge != 0 && surge != 1 {
            let path = "rollout.strategy.rollingUpdate.maxSurge";
            self.refuse_field(path, "must be 0 or 1", "Set it to 1.");
        }
        let Some(replicas) = self.replicas else {
            return;
        };
        let (cause, fix) = if replicas == 0 {
            ("it needs a machine", "Ask for 1, 3 or 5.")
        } else if replicas % 2 == 0 && !self.has_etcd("external") {
            ("stacked etcd needs an odd number", "Ask for 1, 3 or 5.")
        } else if replicas < 3 && surge == 0 {
            let fix = "Ask for 3 or more, or set the template's maxSurge to 1.";
            ("a maxSurge of 0 needs at least 3", fix)
        } else {
            return;
        };
        let message =
            format!("Cluster API would refuse a control plane of size {replicas}: {cause}");
        let finding = TEMPLATE_REFUSED.finding(Field::cluster(REPLICAS), message);
        let finding = self.findings.push_mut(finding);
        finding.about(REPLICAS).about(replicas).fix(fix);
    }

    fn check_naming(&mut self, template: &Value) {
        let Some(template) = template.as_str() else {
            return;
        };
        let cause = if !template.contains(RANDOM) {
            format!("lacks {RANDOM}")
        } else if !is_object_name(&sample_name(template)) {
            "does not give a valid name".into()
        } else {
            return;
        };
        let fix = "Use lower-case letters, digits, dashes, {{ .cluster.name }}, \
                   {{ .kubeadmControlPlane.name }} and {{ .random }}.";
        self.refuse_field("machineNaming.template", &cause, fix);
    }

    fn check_metadata(&mut self, metadata: &Value) {
        for map in ["annotations", "labels"] {
            for (key, value) in metadata[map].as_object().into_iter().flatten() {
                let name = match map {
                    "annotations" => key.to_lowercase(),
                    _ => key.clone(),
                };
                let path = format!("machineTemplate.metadata.{map}[{key}]");
                if map == "labels" && value.as_str().is_some_and(|text| !is_label_value(text)) {
                    let fix = "Use at most 63 letters, digits, dashes, dots and underscores.";
                    self.refuse(&path, "is not a label value", fix);
                }
                if !is_label_key(&name) {
                    let fix = "Use a key such as example.com/role.";
                    self.refuse(&path, "has an invalid key", fix);
                }
            }
        }
    }

    fn check_taints(&mut self, taints: &Value) {
        const PATH: &str = "machineTemplate.spec.taints";
        let Some(taints) = taints.as_array() else {
            return;
        };
        for taint in taints {
            let key = taint["key"].as_str().unwrap_or_default();
            if is_reserved_taint(key) {
                let cause = format!("has the reserved key {key}");
                self.refuse_field(PATH, &cause, "Use a key of your own.");
            }
        }
        if self.capi.enables_machine_taints() {
            return;
        }
        // Files do not show the feature gates.
        let cause = "needs the feature gate MachineTaintPropagation, which is off by default";
        let fix = "Turn the gate on, or remove the taints.";
        let finding = self.refuse_field(PATH, cause, fix);
        finding.severity = Severity::Warning;
        finding.nature = Severity::Warning;
    }
}

/// The name with a letter for each action. One that only reads an unknown field stays, and spoils the name.
fn sample_name(template: &str) -> String {
    static ACTION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\{\{(.*?)\}\}").ok());
    let Some(action) = ACTION.as_ref() else {
        return template.into();
    };
    let known = [".cluster.name", ".kubeadmControlPlane.name", ".random"];
    let fill = |found: &Captures<'_>| {
        let inner = found[1].trim();
        if known.contains(&inner) || inner.contains(' ') {
            "x".to_owned()
        } else {
            found[0].to_owned()
        }
    };
    action.replace_all(template, fill).into()
}
