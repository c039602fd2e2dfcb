//! Add-ons that kubeadm and the control-plane controller do not both leave alone.

use crate::distro::kubeadm::Addon;
use crate::network::{Command, Input, Source};
use crate::rules::kubeadm::Template;
use crate::rules::{Check, Facts, Field, Harm, Report, Rule, Severity};

pub(super) const SKIP_ANNOTATION: Rule = Rule {
    name: "skip-annotation",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The control plane has a `skip-kube-proxy` or `skip-coredns` annotation without the phase, or skips CoreDNS without the annotation.",
    why: "The phase stops the installation and the annotation stops updates. Without the annotation, Cluster API takes over a replacement that is also named `coredns`. A patch can set it only from Cluster API v1.14.",
    example: "annotations: {controlplane.cluster.x-k8s.io/skip-coredns: \"\"}  # and no skipPhases",
    fix: "Set both, unless you mean to install the add-on once and update it yourself.",
    checks: &[
        Check::KubeadmControlPlane(annotation_without_phase),
        Check::KubeadmControlPlane(phase_without_annotation),
    ],
};

fn annotation_without_phase(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for addon in Addon::ALL {
        if !has_annotation(template, addon) || skips_phase(template, addon) {
            continue;
        }
        let Addon { phase, annotation } = addon;
        let origin = facts.origin(Input::Phases(Command::Init), Source::Variable);
        let message = format!(
            "the control plane has the annotation {annotation}, but kubeadm still runs {phase}"
        );
        let fix = format!(
            "Add {phase} to skipPhases.init, \
             unless you mean to install it once and update it yourself."
        );
        report
            .add(origin.field(), message)
            .about(annotation)
            .fix(fix);
    }
}

fn phase_without_annotation(_: &Facts, template: Template<'_>, report: &mut Report) {
    let addon = Addon::COREDNS;
    if has_annotation(template, addon) || !skips_phase(template, addon) {
        return;
    }
    let Addon { phase, annotation } = addon;
    let field = Field::template(template.item, "spec.template.metadata.annotations");
    let message =
        format!("kubeadm skips {phase}, but the control plane lacks the annotation {annotation}");
    report
        .add(field, message)
        .about(phase)
        .fix("Add the annotation to the class's controlPlane.metadata or the Cluster's.");
}

fn has_annotation(template: Template<'_>, addon: Addon) -> bool {
    let annotations = &template.item.object["spec"]["template"]["metadata"]["annotations"];
    annotations.get(addon.annotation).is_some()
}

fn skips_phase(template: Template<'_>, addon: Addon) -> bool {
    addon.is_skipped_by(template.spec.skipped(Command::Init))
}
