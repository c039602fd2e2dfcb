//! What turns up while a class's variables and inline patches are evaluated, or a change is worked out.
//!
//! These are by-products of that work, so the twin and `change` find them.

use super::{API_SHAPE, Field, Finding, Harm, Rule, Severity};
use crate::capi::Minor;
use crate::twin::{Trouble, TroubleKind};

pub(super) const RULES: &[Rule] = &[
    NOT_ATTACHED,
    CLASS_INVALID,
    TOPOLOGY_INVALID,
    VARIABLE_INVALID,
    PATCH_FAILED,
    PATCH_TARGET_MISSING,
    SELECTOR_UNMATCHED,
    NOT_EVALUATED,
    TEMPLATE_EDITED,
    KUBEADM_REFUSES,
];

/// The finding for something that the twin ran into.
pub fn finding(trouble: &Trouble) -> Finding {
    let rule = match trouble.kind {
        TroubleKind::WrongApiVersion => &API_SHAPE,
        TroubleKind::InvalidClass => &CLASS_INVALID,
        TroubleKind::InvalidTopology => &TOPOLOGY_INVALID,
        TroubleKind::InvalidVariable => &VARIABLE_INVALID,
        TroubleKind::FailedPatch => &PATCH_FAILED,
        TroubleKind::MissingTarget | TroubleKind::SurelyMissingTarget => &PATCH_TARGET_MISSING,
        TroubleKind::UnmatchedSelector => &SELECTOR_UNMATCHED,
        TroubleKind::Skipped => &NOT_EVALUATED,
    };
    let path = &trouble.path;
    let field = if trouble.is_in_class {
        Field::class(path)
    } else {
        Field::cluster(path)
    };
    let mut finding = rule.finding(field, trouble.message.clone());
    if trouble.kind == TroubleKind::SurelyMissingTarget {
        finding.severity = Severity::Error;
        finding.nature = Severity::Error;
        finding.harm = Harm::Apply;
        finding.fix("Add the field to the template, or let the patch add its parent.");
    }
    if let Some(value) = &trouble.value {
        finding.about(path).about(value);
    }
    if let Some(fix) = &trouble.fix {
        finding.fix(fix);
    }
    if let Some(minor) = trouble.accepted_by {
        mark_version_dependent(&mut finding, minor);
    }
    finding
}

/// Makes `finding` a warning, because the version of Cluster API is not known and `accepting_minor` lacks the constraint.
pub(super) fn mark_version_dependent(finding: &mut Finding, accepting_minor: Minor) {
    finding.severity = Severity::Warning;
    finding.fix = format!(
        "{} Cluster API {accepting_minor} does not have this constraint: name your version with --capi.",
        finding.fix
    );
}

pub const NOT_ATTACHED: Rule = Rule {
    name: "not-attached",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The Cluster's class does not name classnet.",
    why: "The Cluster gets no defaults, and the server does not validate it. The commands validate it like a Cluster without a class.",
    example: "a class without an entry for patches-v1.classnet",
    fix: "Add classnet's entry to the class, or pass --attach to see what that would do.",
    checks: &[],
};

pub const CLASS_INVALID: Rule = Rule {
    name: "class-invalid",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "The class breaks one of Cluster API's own rules, such as those for its patches and for the definitions of its variables.",
    why: "Cluster API refuses the class, or cannot reconcile it. Only the commands report this.",
    example: "{op: replace, path: /spec/template/spec/files/0}  # only add may have an index",
    fix: "Correct the field that the message names.",
    checks: &[],
};

pub const TOPOLOGY_INVALID: Rule = Rule {
    name: "topology-invalid",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "The Cluster's topology breaks one of Cluster API's own rules: it names a worker class that its class lacks, has no full version, or gives a group an invalid name, label, health check, timeout or rollout strategy.",
    why: "Cluster API refuses it, or stalls on the MachineDeployment that it makes from it.",
    example: "machineDeployments: [{class: wroker, name: md-0}]",
    fix: "Correct the Cluster's topology.",
    checks: &[],
};

pub const VARIABLE_INVALID: Rule = Rule {
    name: "variable-invalid",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "A variable is missing, undefined, or fails its schema or a CEL rule. `diff` also runs the rules that read `oldSelf`.",
    why: "Cluster API refuses the Cluster, and stops reconciling a running one whose class has changed under it. The server reports only a class edit that leaves one of classnet's variables without its definition.",
    example: "variables: [{name: region, value: 7}]  # the schema says string",
    fix: "Give the variable a value that its definition in the class allows.",
    checks: &[],
};

pub const PATCH_FAILED: Rule = Rule {
    name: "patch-failed",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "A patch cannot be worked out: a variable is missing, a Go template fails, or it calls a function that classnet lacks.",
    why: "Any result would be wrong text. The rules then judge the templates without the inline patches.",
    example: "valueFrom: {variable: region}  # the Cluster does not set it",
    fix: "Correct the patch, or guard it with enabledIf.",
    checks: &[],
};

pub const PATCH_TARGET_MISSING: Rule = Rule {
    name: "patch-target-missing",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "An inline patch needs a field that the template does not have.",
    why: "Cluster API fails on it, unless the provider's defaulting or another extension creates the field. Files cannot show that, so classnet carries on as if it were there. For a kubeadm template, whose defaults are known, the commands make it an error. So does `diff` when an edit brings it to a running Cluster.",
    example: "{op: add, path: /spec/template/spec/network/name}  # the template has no network",
    fix: "Add the field to the template, unless something else creates it.",
    checks: &[],
};

pub const SELECTOR_UNMATCHED: Rule = Rule {
    name: "selector-unmatched",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "The selector of an inline patch names no place, or a place where the class has no such template.",
    why: "Cluster API refuses the class. The usual cause is an `apiVersion` that was not raised with the template's.",
    example: "selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1}  # the template is v1beta2",
    fix: "Give the selector the apiVersion, kind and place of the template.",
    checks: &[],
};

pub const NOT_EVALUATED: Rule = Rule {
    name: "not-evaluated",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "Part of the class could not be evaluated: another extension's patch, a template that cannot be read, a CEL rule, a feature gate, or a Cluster API that is newer than this classnet. In `diff`, also a pool block that the files do not show, or a Cluster without a class. In the server, also a failing inline patch.",
    why: "The result may differ from Cluster API's. A gap in classnet never blocks a Cluster, and `ValidateTopology` still sees the real templates. Only an edit of a class or the ExtensionConfig is refused, if classnet cannot try it on the running Clusters.",
    example: "patches: [{name: images, external: {generatePatchesExtension: patch.other}}]",
    fix: "Nothing, if that part does not touch the network.",
    checks: &[],
};

pub const TEMPLATE_EDITED: Rule = Rule {
    name: "template-edited",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "A KubeadmControlPlaneTemplate has another `spec` under the same name. For a provider's template this is a warning.",
    why: "The API server refuses such an edit, as most providers do. `diff` also shows what happens once the template is applied under a new name.",
    example: "kind: KubeadmControlPlaneTemplate  # same name, one more SAN",
    fix: "Give the template a new name, and point the class at it.",
    checks: &[],
};

pub const KUBEADM_REFUSES: Rule = Rule {
    name: "kubeadm-refuses",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The kubeadm given with `check --kubeadm-bin` refuses one of the Cluster's kubeadm files.",
    why: "It would do the same on the machine. This covers settings beyond the network.",
    example: "clusterConfiguration: {featureGates: {NoSuchGate: true}}",
    fix: "Correct the setting that kubeadm names. `classnet render --kubeadm` prints the file.",
    checks: &[],
};
