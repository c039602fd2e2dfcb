//! A Cluster beside what its workload cluster really runs. Only `audit --running` has that.

mod addresses;
mod blocks;
mod names;

pub(super) use self::addresses::{nodes_in_pod_range, nodes_in_service_range, reserved_in_use};
pub use self::blocks::{NodeBlocks, node_blocks};
pub(super) use self::blocks::{blocks_run_low, nodes_lack_blocks};
use super::addons::lacks_kube_proxy;
use super::{Check, Facts, Harm, Report, Rule, Severity};
use crate::neighbours::Workload;
use crate::network::{Command, Input, Source};

pub(super) const RULES: &[Rule] = &[
    addresses::RUNNING_SERVICES,
    addresses::RUNNING_PODS,
    addresses::RUNNING_NODES,
    names::RUNNING_DOMAIN,
    names::RUNNING_CERTIFICATE,
    RUNNING_KUBE_PROXY,
];

const RUNNING_KUBE_PROXY: Rule = Rule {
    name: "running-kube-proxy",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "kube-proxy runs although the Cluster leaves it out, or kubeadm installed it and it is gone.",
    why: "Beside a network plugin that replaces it, two programs handle Services. A Cluster that is created again from the same file gets what the file says.",
    example: "skipPhases: {init: [addon/kube-proxy]}  # and kube-system has the DaemonSet",
    fix: "Remove kube-proxy or install it again, or waive this rule if the difference is meant.",
    checks: &[Check::Workload(kube_proxy_differs)],
};

fn kube_proxy_differs(facts: &Facts, workload: &Workload, report: &mut Report) {
    let message = match (lacks_kube_proxy(facts), workload.has_kube_proxy) {
        (true, true) => "kube-proxy is left out, but the workload cluster has it",
        // Other control planes may run it inside their own program, where it does not show.
        (false, false) if facts.control_plane().is_some() => {
            "kube-proxy is not left out, but the workload cluster has none"
        }
        _ => return,
    };
    let phases = facts.runs.init_phases.as_ref();
    let source = phases.map_or(Source::Variable, |it| it.origin);
    let field = facts.origin(Input::Phases(Command::Init), source).field();
    report.add(field, message.into());
}
