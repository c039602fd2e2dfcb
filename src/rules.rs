//! The rule catalogue: `Facts` in, findings out. Each rule keeps its check beside its explanation.
//!
//! An error cannot work; a warning may not be meant. Whether an error stops anything is for the `gate` to say.

mod addons;
mod address_overlap;
mod class;
mod classless;
mod create_only;
mod delivery;
mod endpoint;
mod facts;
mod family;
mod field;
mod finding;
pub mod fleet;
mod gate;
mod kubeadm;
mod manager;
pub mod neighbours;
mod origin;
mod overlap;
mod policy;
mod proxy_removal;
mod range;
mod range_flag;
mod running_fixes;
mod standalone;
mod support;
mod syntax;
mod table;
pub mod twin;
mod undelivered;
mod update;
mod workload;

pub use class::{ClassFacts, INVALID_SETTING, REACHES_CLUSTERS, check_shared_settings};
pub use classless::reword_for_objects;
pub use facts::{Basis, Context, Facts, Stage};
pub use field::{Field, Object};
pub use finding::{Evidence, Finding, Harm, Severity, summary};
pub use gate::{Occasion, gate, judge, mark_known};
pub use kubeadm::refusal::{Accepted, TEMPLATE_REFUSED, refused_as_written};
pub use kubeadm::template::{API_SHAPE, dropped_networking, stray_field};
pub use origin::Cited;
pub use policy::{Policy, waivers};
pub use range_flag::RangeFlags;
pub use running_fixes::apply_running_fixes;
pub use update::{Comparison, RECORD_CHANGED, RECORD_MISSING, UPDATE_REFUSED, Update};
pub use workload::{NodeBlocks, node_blocks};

use self::finding::Report;
use self::kubeadm::Template;
use self::manager::Manager;
use crate::capi::Role;
use crate::distro::table::View;
use crate::neighbours::Workload;
use crate::neighbours::addons::Addon;
use crate::network::Source;

/// One kind of mistake.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub severity: Severity,
    /// The worst that one of its findings does to a running Cluster.
    pub harm: Harm,
    pub what: &'static str,
    pub why: &'static str,
    pub example: &'static str,
    /// The fix in general. A finding may have a more exact one.
    pub fix: &'static str,
    checks: &'static [Check],
}

/// What a check looks at.
#[derive(Debug)]
enum Check {
    /// Any Cluster.
    Cluster(fn(&Facts, &mut Report)),
    /// A Cluster with a control plane, and in a command any whose class is not at hand.
    Network(fn(&Facts, &mut Report)),
    /// A Cluster whose controller manager is the user's to set, and the template that does.
    Manager(fn(&Facts, Manager<'_>, &mut Report)),
    /// A Cluster whose control plane a table describes, and that template.
    Table(fn(&Facts, &View, &mut Report)),
    /// A Cluster with a kubeadm control plane, and that template.
    KubeadmControlPlane(fn(&Facts, Template<'_>, &mut Report)),
    /// Each kubeadm template of a Cluster.
    KubeadmTemplate(fn(&Facts, Template<'_>, &mut Report)),
    /// Any Cluster, but not in the hooks of every reconcile, which read neither files nor machine templates.
    Neighbours(fn(&Facts, &mut Report)),
    /// The add-ons that select a Cluster.
    Addons(fn(&Facts, &[Addon], &mut Report)),
    /// What a Cluster's workload cluster really runs.
    Workload(fn(&Facts, &Workload, &mut Report)),
    /// A change to a provisioned Cluster.
    Update(fn(&Update<'_>, &mut Report)),
    Class(fn(&ClassFacts<'_>, &mut Report)),
}

/// Every rule, by topic.
pub const CATALOGUE: [(&str, &[Rule]); 20] = [
    ("Malformed values", syntax::RULES),
    ("Overlaps", overlap::RULES),
    ("Ranges", range::RULES),
    ("Address families", family::RULES),
    ("Node masks", manager::mask::RULES),
    ("Capacity", manager::capacity::RULES),
    ("Endpoints and names", endpoint::RULES),
    ("Component flags", kubeadm::flags::RULES),
    ("Phases", kubeadm::phase::RULES),
    ("Other control planes", table::RULES),
    ("Node networks, virtual IPs and proxies", neighbours::RULES),
    ("Add-ons", addons::RULES),
    ("Values that do not arrive", delivery::RULES),
    ("Templates", kubeadm::template::RULES),
    ("Versions and images", support::RULES),
    ("Running Clusters", update::RULES),
    ("Classes", class::RULES),
    ("Inline patches and variables", twin::RULES),
    ("Pools and fleets", fleet::RULES),
    ("Workload clusters, in audit --running", workload::RULES),
];

/// Every rule.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    CATALOGUE.iter().flat_map(|(_, rules)| *rules)
}

/// The name of every rule.
pub fn names() -> impl Iterator<Item = &'static str> {
    all().map(|rule| rule.name)
}

/// The rule of that name.
pub fn find(name: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.name == name)
}

/// Runs the rules about one Cluster. Pass the result through `Policy::settle`.
pub fn check(facts: &Facts) -> Vec<Finding> {
    let templates: Vec<_> = facts.templates().collect();
    let control_plane = facts.control_plane();
    let manager = facts.manager();
    let lacks_class = facts.context.is_command && facts.context.basis != Basis::Class;
    let has_network = lacks_class || facts.topology.item(Role::ControlPlane).is_some();
    let mut findings = run(
        |check, report| match (check, manager, &facts.view, control_plane) {
            (Check::Cluster(check), ..) => check(facts, report),
            (Check::Neighbours(check), ..) if !facts.context.is_reconcile => check(facts, report),
            (Check::Network(check), ..) if has_network => check(facts, report),
            (Check::Manager(check), Some(manager), ..) => check(facts, manager, report),
            (Check::Table(check), _, Some(view), _) => check(facts, view, report),
            (Check::KubeadmControlPlane(check), .., Some(template)) => {
                check(facts, template, report)
            }
            (Check::KubeadmTemplate(check), ..) => {
                for template in &templates {
                    check(facts, *template, report);
                }
            }
            _ => {}
        },
    );
    if facts.context.standalone && !facts.context.is_command && control_plane.is_none() {
        findings.iter_mut().for_each(spare_if_it_may_run);
    }
    findings
}

/// A standalone server fails a Cluster for any error, since it cannot tell whether that runs. Under other control
/// planes than kubeadm's, running Clusters have come past it with all but these.
fn spare_if_it_may_run(finding: &mut Finding) {
    const ALWAYS_JUDGED: [&str; 4] = [
        "malformed-",
        "-overlap",
        "kubernetes-version",
        "cluster-variable-conflict",
    ];
    let sources = &finding.sources;
    let is_about_variable =
        sources.contains(&Source::Variable) && finding.rule == "value-not-delivered";
    let was_judged =
        !finding.rests_on_templates() && ALWAYS_JUDGED.iter().any(|it| finding.rule.contains(it));
    finding.is_unsure |= finding.harm == Harm::Creation && !was_judged && !is_about_variable;
}

/// Runs the rules about the add-ons of a Cluster.
pub fn check_addons(facts: &Facts, addons: &[Addon]) -> Vec<Finding> {
    run(|check, report| {
        if let Check::Addons(check) = check {
            check(facts, addons, report);
        }
    })
}

/// Runs the rules that compare a Cluster with its workload cluster.
pub fn check_workload(facts: &Facts, workload: &Workload) -> Vec<Finding> {
    run(|check, report| {
        if let Check::Workload(check) = check {
            check(facts, workload, report);
        }
    })
}

/// Runs the rules about a change to a provisioned Cluster.
pub fn check_update(update: &Update<'_>) -> Vec<Finding> {
    run(|check, report| {
        if let Check::Update(check) = check {
            check(update, report);
        }
    })
}

/// Runs the rules about a class that names classnet.
pub fn check_class(class: &ClassFacts<'_>) -> Vec<Finding> {
    run(|check, report| {
        if let Check::Class(check) = check {
            check(class, report);
        }
    })
}

fn run(mut apply: impl FnMut(&Check, &mut Report)) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in all() {
        let mut report = Report { rule, findings };
        for check in rule.checks {
            apply(check, &mut report);
        }
        findings = report.findings;
    }
    findings
}
