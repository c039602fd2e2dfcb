//! Skipped phases. kubeadm reads their names only on a booted machine.

use super::skip_annotation::SKIP_ANNOTATION;
use crate::capi::Minor;
use crate::distro::kubeadm::{SpecKind, dependants, etcd_phase, has_phase, phases};
use crate::network::{Command, Input, Source};
use crate::rules::kubeadm::Template;
use crate::rules::{Check, Cited, Facts, Finding, Harm, Report, Rule, Severity};
use crate::text::suggestion;

pub(in crate::rules) const RULES: &[Rule] = &[
    UNKNOWN_PHASE,
    INIT_PHASE_IN_JOIN,
    ESSENTIAL_PHASE,
    PHASE_DEPENDENCY,
    PHASE_SKIPS_NOTHING,
    SKIP_ANNOTATION,
];

/// An entry of a template's `skipPhases`.
struct Skip<'a> {
    command: Command,
    phase: Cited<'a, &'a str>,
}

impl Skip<'_> {
    fn exists(&self, minor: Minor) -> bool {
        has_phase(self.command, self.phase.value, minor)
    }

    fn belongs_to_init(&self, minor: Minor) -> bool {
        self.command == Command::Join
            && has_phase(Command::Init, self.phase.value, minor)
            && !Minor::known().any(|known| self.exists(known))
    }

    fn is_unknown(&self, minor: Minor) -> bool {
        !self.exists(minor) && !self.belongs_to_init(minor)
    }

    fn report<'r>(&self, report: &'r mut Report, why: &str) -> &'r mut Finding {
        let phase = &self.phase;
        let finding = report.add(phase.field(), format!("{phase} {why}"));
        if self.command == Command::Init {
            finding.only(Harm::Creation);
        }
        finding.cites(phase)
    }
}

/// Every phase in the template's lists that kubeadm is still going to read.
fn skips<'a>(facts: &'a Facts, template: Template<'a>) -> Vec<Skip<'a>> {
    let mut skips = Vec::new();
    for &command in template.spec.commands() {
        if command == Command::Init && facts.is_running() {
            continue;
        }
        let asked = facts.desired.phases(command, template.index);
        for name in template.spec.skipped(command) {
            let is_asked = asked.value.iter().any(|phase| phase.as_str() == name);
            let source = if is_asked {
                asked.origin
            } else {
                Source::Template
            };
            let origin = facts.origin(Input::Phases(command), source);
            let phase = origin.for_item(Some(template.index)).cite(name);
            skips.push(Skip { command, phase });
        }
    }
    skips
}

/// The minor that the template's machines are going to have.
///
/// A phase is an error only if it is one here too: Cluster API makes no machine from a lagging
/// group's new template until the group has the new version.
fn target_minor(facts: &Facts, template: Template<'_>) -> Minor {
    facts.target_minor().unwrap_or(template.minor())
}

const UNKNOWN_PHASE: Rule = Rule {
    name: "unknown-phase",
    severity: Severity::Error,
    harm: Harm::Machines,
    what: "A skipped phase does not exist in the Kubernetes version of the machines concerned.",
    why: "`kubeadm config validate` passes it, and `kubeadm init` or `join` then aborts on the booted machine.",
    example: "skipPhases: {init: [addon/kubeproxy]}",
    fix: "Use the exact name that `kubeadm init --help` or `kubeadm join --help` lists for that version.",
    checks: &[Check::KubeadmTemplate(skips_unknown_phase)],
};

fn skips_unknown_phase(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let minor = template.minor();
    let target = target_minor(facts, template);
    for skip in skips(facts, template) {
        if skip.is_unknown(minor) && !skip.exists(target) {
            let command = skip.command;
            let why = format!("is not a phase of kubeadm {command} in Kubernetes {minor}");
            skip.report(report, &why)
                .fix(unknown_phase_fix(&skip, minor));
        }
    }
}

fn unknown_phase_fix(skip: &Skip<'_>, minor: Minor) -> String {
    let mut minors_with_phase = Minor::known().filter(|known| skip.exists(*known));
    let Some(first) = minors_with_phase.next() else {
        let known: Vec<_> = phases(skip.command, minor).collect();
        return match suggestion(skip.phase.value, &known) {
            Some(name) => format!("Did you mean {name}?"),
            None => UNKNOWN_PHASE.fix.into(),
        };
    };
    if first > minor {
        return format!("Remove it: it exists only from Kubernetes {first}.");
    }
    let last = minors_with_phase.next_back().unwrap_or(first);
    format!("Remove it: it exists only up to Kubernetes {last}.")
}

const INIT_PHASE_IN_JOIN: Rule = Rule {
    name: "init-phase-in-join",
    severity: Severity::Error,
    harm: Harm::Machines,
    what: "A join list holds a phase that only `kubeadm init` has.",
    why: "Every join aborts. Add-ons are installed once, by init.",
    example: "skipPhases: {join: [addon/kube-proxy]}",
    fix: "Move it to the init list.",
    checks: &[Check::KubeadmTemplate(join_skips_init_phase)],
};

fn join_skips_init_phase(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let target = target_minor(facts, template);
    for skip in skips(facts, template) {
        if skip.belongs_to_init(template.minor()) && skip.belongs_to_init(target) {
            skip.report(report, "is a phase of kubeadm init only");
        }
    }
}

const ESSENTIAL_PHASE: Rule = Rule {
    name: "essential-phase",
    severity: Severity::Error,
    harm: Harm::Machines,
    what: "A skipped phase is one without which Cluster API cannot finish the machine.",
    why: "Cluster API supplies only the certificate authorities. It needs kubeadm for the other certificates, the kubeconfigs, the static pods, kubelet, the uploaded configuration, the join RBAC and the control-plane label.",
    example: "skipPhases: {init: [certs]}",
    fix: "Do not skip it. If a command in the template does its work, waive this rule.",
    checks: &[Check::KubeadmTemplate(skips_essential_phase)],
};

fn skips_essential_phase(facts: &Facts, template: Template<'_>, report: &mut Report) {
    let target = target_minor(facts, template);
    for skip in skips(facts, template) {
        if let Some(loss) = loss(&skip, template, template.minor())
            && is_essential(&skip, template, target)
        {
            skip.report(report, &format!("is needed: without it {loss}"));
        }
    }
}

fn is_essential(skip: &Skip<'_>, template: Template<'_>, minor: Minor) -> bool {
    loss(skip, template, minor).is_some()
}

const NO_CERTIFICATES: &str = "the API server has no certificates";
const NO_KUBECONFIG: &str = "a component has no kubeconfig";
const NO_POD: &str = "a control-plane pod never runs";
const NO_ETCD: &str = "the machine runs no etcd member";
const NO_LABEL: &str = "the node lacks the label by which Cluster API finds it";

/// What is missing without this phase, if Cluster API cannot finish without it.
fn loss(skip: &Skip<'_>, template: Template<'_>, minor: Minor) -> Option<&'static str> {
    let name = skip.phase.value;
    if !skip.exists(minor) || name.ends_with("/all") {
        return None;
    }
    if name == "kubelet-start" {
        return Some("kubelet never starts");
    }
    if template.spec.kind == SpecKind::Worker {
        return None;
    }
    let has_local_etcd = template.spec.has_local_etcd();
    match skip.command {
        Command::Init => init_loss(name, has_local_etcd),
        Command::Join if name == etcd_phase(template.spec, minor) => {
            has_local_etcd.then_some(NO_ETCD)
        }
        Command::Join => join_loss(name),
    }
}

/// Cluster API supplies the certificate authorities and the service-account key itself, so those
/// may be skipped.
fn init_loss(name: &str, has_local_etcd: bool) -> Option<&'static str> {
    let (parent, child) = name.split_once('/').unwrap_or((name, ""));
    match parent {
        "certs" => match child {
            "" | "apiserver" | "apiserver-kubelet-client" | "front-proxy-client" => {
                Some(NO_CERTIFICATES)
            }
            "etcd-server" | "etcd-peer" | "apiserver-etcd-client" if has_local_etcd => {
                Some("etcd has no certificates")
            }
            _ => None,
        },
        "kubeconfig" => Some(NO_KUBECONFIG),
        "control-plane" => Some(NO_POD),
        "etcd" if has_local_etcd => Some(NO_ETCD),
        "upload-config" | "bootstrap-token" => Some("no other machine can join"),
        "mark-control-plane" => Some(NO_LABEL),
        _ => None,
    }
}

fn join_loss(name: &str) -> Option<&'static str> {
    match name {
        "control-plane-prepare" | "control-plane-prepare/certs" => Some(NO_CERTIFICATES),
        "control-plane-prepare/kubeconfig" => Some(NO_KUBECONFIG),
        "control-plane-prepare/control-plane" => Some(NO_POD),
        "control-plane-join" | "control-plane-join/mark-control-plane" => Some(NO_LABEL),
        _ => None,
    }
}

const PHASE_DEPENDENCY: Rule = Rule {
    name: "phase-dependency",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "A skipped phase is one that another phase, which is not skipped, depends on.",
    why: "`kubeadm config validate` passes it, and `kubeadm init` then aborts on the booted machine.",
    example: "skipPhases: {init: [upload-certs]}",
    fix: "Skip both phases, or neither.",
    checks: &[Check::KubeadmControlPlane(skips_dependency)],
};

fn skips_dependency(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for skip in skips(facts, template) {
        for dependant in dependants(skip.command, skip.phase.value, template.minor()) {
            if !template
                .spec
                .skipped(skip.command)
                .any(|it| it == dependant)
            {
                skip.report(report, &format!("is needed by the phase {dependant}"))
                    .fix(format!("Skip {dependant} too, or neither."));
            }
        }
    }
}

const PHASE_SKIPS_NOTHING: Rule = Rule {
    name: "phase-skips-nothing",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A skipped phase is legal, but skipping it changes nothing.",
    why: "`addon/all` is a sibling of the add-ons, not their parent. Some phases are leftovers, and some never run on workers.",
    example: "skipPhases: {init: [addon/all]}",
    fix: "Remove it.",
    checks: &[Check::KubeadmTemplate(skips_idle_phase)],
};

fn skips_idle_phase(facts: &Facts, template: Template<'_>, report: &mut Report) {
    for skip in skips(facts, template) {
        if skip.exists(template.minor())
            && let Some(fix) = idle_phase_fix(facts, template, &skip)
        {
            skip.report(report, "skips nothing").fix(fix);
        }
    }
}

/// Nothing if skipping the phase has an effect.
fn idle_phase_fix(facts: &Facts, template: Template<'_>, skip: &Skip<'_>) -> Option<String> {
    let name = skip.phase.value;
    if let Some(parent) = name.strip_suffix("/all") {
        return Some(format!("Write {parent} to skip all of its phases."));
    }
    if name == "control-plane-join/update-status" {
        return Some("Remove it: the phase does nothing.".into());
    }
    let working = etcd_phase(template.spec, template.minor());
    let is_etcd_phase = matches!(name, "etcd-join" | "control-plane-join/etcd");
    if is_etcd_phase && name != working && template.spec.kind == SpecKind::ControlPlane {
        return Some(format!("Remove it: here {working} does its work."));
    }
    let is_control_plane_phase = name.contains("control-plane") || name.contains("etcd");
    if is_control_plane_phase && is_for_workers_only(facts, template, skip) {
        return Some("Remove it: workers never run it.".into());
    }
    None
}

/// A cluster-wide list also serves the control plane.
fn is_for_workers_only(facts: &Facts, template: Template<'_>, skip: &Skip<'_>) -> bool {
    let overrides = facts.desired.stated.overrides.get(&template.index);
    let is_overridden = overrides.is_some_and(|lists| lists.join.is_some());
    let is_in_template = skip.phase.origin.source == Source::Template;
    template.spec.kind == SpecKind::Worker && (is_in_template || is_overridden)
}
