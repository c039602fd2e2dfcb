//! The kubeadm templates that Cluster API refuses, whatever came before. Only commands look for
//! them, since a management cluster does that itself.

mod control_plane;
mod fields;
mod settings;

use std::sync::OnceLock;

use serde_json::Value;

use crate::capi::{ApiVersion, Capi, Item, Role, Topology, template_name};
use crate::distro::kubeadm::{Spec, SpecKind, machines};
use crate::json::{below, text};
use crate::rules::twin::mark_version_dependent;
use crate::rules::{Field, Finding, Harm, Rule, Severity};

pub const TEMPLATE_REFUSED: Rule = Rule {
    name: "template-refused",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "Cluster API would refuse a kubeadm template, as it is written or after its patches, or the size of the control plane. Only commands check this.",
    why: "A template that is refused as written cannot be applied. One that is refused after its patches stalls the whole Cluster. A list that a patch leaves empty, and taints before Cluster API 1.15, are warnings unless an edit brings them to a running Cluster. A field that a newer Cluster API might have is a warning too, and so is what only some versions refuse if `--capi` names none.",
    example: "extraArgs: [{name: v, value: '2'}, {name: v, value: '4'}]",
    fix: "Correct the field, or the patch that sets it.",
    checks: &[],
};

/// What Cluster API refuses of a template as it is written.
pub fn refused_as_written(template: &Value, capi: Capi) -> Vec<Finding> {
    judge(template, capi, None)
}

/// The patched templates of a class's first Cluster in which nothing is refused. Most of its Clusters have the same.
#[derive(Default)]
pub struct Accepted(OnceLock<Vec<Item>>);

impl Accepted {
    /// What Cluster API refuses of the objects that it makes from a Cluster's patched templates.
    pub fn refused_after_patches(&self, topology: &Topology) -> Vec<Finding> {
        let known = self.0.get();
        let mut accepted = Vec::new();
        let mut findings = Vec::new();
        for item in topology
            .items
            .iter()
            .filter(|item| item.role.configures_machines())
        {
            let is_same = |other: &Item| {
                let size_matters = item.role == Role::ControlPlane;
                item.object == other.object
                    && (!size_matters || item.scale.replicas == other.scale.replicas)
            };
            if item.is_stand_in() || known.into_iter().flatten().any(is_same) {
                continue;
            }
            let mut refused = judge(&item.object, topology.capi, Some(item.scale.replicas));
            if refused.is_empty() && known.is_none() && !accepted.iter().any(is_same) {
                accepted.push(item.clone());
            }
            findings.append(&mut refused);
        }
        self.0.get_or_init(|| accepted);
        findings
    }
}

/// If `capi` is assumed and another possible version accepts the template, its findings are warnings.
fn judge(template: &Value, capi: Capi, replicas: Option<u64>) -> Vec<Finding> {
    let capi = capi.serving(ApiVersion::of(text(&template["apiVersion"])));
    let mut findings = validate_on_version(template, capi, replicas);
    let accepts = |older| {
        !validate_on_version(template, older, replicas)
            .iter()
            .any(Finding::is_error)
    };
    if findings.iter().any(Finding::is_error)
        && let Some(minor) = capi.find_accepting_minor(accepts)
    {
        for finding in findings.iter_mut().filter(|finding| finding.is_error()) {
            mark_version_dependent(finding, minor);
        }
    }
    findings
}

fn validate_on_version(template: &Value, capi: Capi, replicas: Option<u64>) -> Vec<Finding> {
    let Some(spec) = Spec::of(template) else {
        return Vec::new();
    };
    let mut judge = Judge {
        template,
        spec,
        capi,
        replicas,
        findings: Vec::new(),
    };
    judge.check_fields();
    judge.check_settings();
    if spec.kind == SpecKind::ControlPlane {
        judge.check_control_plane();
    }
    judge.findings
}

/// Collects what is wrong with one template.
struct Judge<'a> {
    template: &'a Value,
    spec: Spec<'a>,
    capi: Capi,
    /// The number of its machines. A template as it is written has none.
    replicas: Option<u64>,
    findings: Vec<Finding>,
}

impl Judge<'_> {
    /// Whether Cluster API sees an object in the settings. Up to v1.10 an empty one counts.
    fn has_object(&self, path: &[&str]) -> bool {
        if self.capi == Capi::OLDEST {
            self.spec.get(path).is_object()
        } else {
            !self.spec.lacks(path)
        }
    }

    /// Refuses a field, by its path from the kubeadm settings.
    fn refuse_setting(&mut self, path: &str, cause: &str, fix: &str) {
        match self.spec.kind {
            SpecKind::ControlPlane => self.refuse(&below(machines::SETTINGS, path), cause, fix),
            SpecKind::Worker => self.refuse(path, cause, fix),
        };
    }

    /// Refuses a field, by its path from `spec.template.spec`. The cause quotes no value that may be secret.
    fn refuse(&mut self, path: &str, cause: &str, fix: &str) -> &mut Finding {
        let kind = self.template["kind"].as_str().unwrap_or_default();
        let name = template_name(self.template);
        let mut field = Field::part(kind, name, "spec.template.spec");
        let mut shown = field.path.clone();
        if !path.is_empty() {
            field.path = below(&field.path, path);
            shown = path.trim_prefix("kubeadmConfigSpec.").into();
        }
        let when = self.replicas.map_or("", |_| " after its patches");
        let message = format!("Cluster API would refuse template {name}{when}: {shown} {cause}");
        let finding = TEMPLATE_REFUSED.finding(field, message);
        let finding = self.findings.push_mut(finding);
        finding.about(kind).about(path).about(cause).fix(fix)
    }
}

/// Whether a field has a value. Empty text is none.
fn is_set(value: &Value) -> bool {
    !value.is_null() && value != ""
}
