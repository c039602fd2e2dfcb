//! `audit`: every rule over a whole fleet, and what only a fleet shows.

use itertools::Itertools;
use serde::Serialize;

use crate::alloc::{self, Claimant, Fleet, Ledger, State};
use crate::files::Workspace;
use crate::files::report::{Area, ClusterReport, Report};
use crate::neighbours::Workloads;
use crate::net::{Range, Span};
use crate::network::{Pool, Usage};
use crate::plan::{CompiledClass, Plan, Running};
use crate::rules::fleet::history;
use crate::rules::{Basis, Occasion};

/// The findings of a fleet, and how full its pools are.
#[derive(Debug, Serialize)]
pub struct Audit {
    #[serde(flatten)]
    pub report: Report,
    pub pools: Vec<PoolReport>,
    /// The reserved ranges of all classes and settings.
    #[serde(skip)]
    pub reserved: Vec<Area>,
}

/// One pool.
#[derive(Debug, Serialize)]
pub struct PoolReport {
    pub pool: String,
    /// The classes that draw on it.
    pub classes: Vec<String>,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(skip)]
    pub range: Range,
}

/// Errors keep their severity here, although classnet stalls no running Cluster for them.
///
/// `ledger` has the claims of the Clusters that moved away. Given `workloads`, each Cluster is compared with its own.
pub fn audit(
    workspace: &Workspace,
    ledger: &Ledger,
    workloads: Option<&Workloads>,
    go_on: &(dyn Fn() -> bool + Sync),
) -> Audit {
    let classes = workspace.classes().map(|(_, class)| class).collect_vec();
    let pools = alloc::pools_of(classes.iter().map(|class| &*class.defaults));
    let judge = |mut plan: Plan| {
        let claim = plan.claim();
        if plan.is_attached && plan.facts.context.basis == Basis::Class {
            plan.add(history(&plan.facts));
        }
        let running = workloads.and_then(|all| compare(&mut plan, all));
        ClusterReport {
            claim,
            running,
            ..ClusterReport::new(&plan, plan.judged(Occasion::Audit))
        }
    };
    let report = Report::of(workspace, &judge, go_on);
    let pools = pool_reports(&pools, &classes, &report, ledger);
    let policies = classes.iter().map(|class| &*class.policy);
    let reserved = policies
        .chain(workspace.shared_policies())
        .flat_map(|it| &it.reserved);
    let reserved = reserved.map(|it| Area::new(&it.label, it.range.span(), it.range));
    Audit {
        report,
        pools,
        reserved: reserved.sorted().dedup().collect(),
    }
}

fn compare(plan: &mut Plan, workloads: &Workloads) -> Option<Running> {
    match workloads.get(&plan.facts.topology.cluster.key()) {
        Some(Ok(workload)) => return Some(plan.add_workload(workload)),
        Some(Err(why)) => plan.add_unread_workload(why),
        None => plan.add_unread_workload("the Cluster is not provisioned"),
    }
    None
}

fn pool_reports(
    pools: &[Pool],
    classes: &[&CompiledClass],
    report: &Report,
    ledger: &Ledger,
) -> Vec<PoolReport> {
    let mut fleet = Fleet::default();
    for cluster in &report.clusters {
        // A new Cluster that an error holds gets no block.
        let has_errors = cluster
            .findings
            .iter()
            .any(|located| located.finding.is_error());
        if !(cluster.network.provisional && has_errors) {
            let claim = cluster.claim.clone();
            fleet.present.push(Claimant {
                key: &cluster.label.key,
                uid: "",
                claim,
                state: State::Running,
            });
        }
    }
    let classes_of = |pool: Pool| {
        let has_it =
            move |class: &&&CompiledClass| class.defaults.pools().any(|(_, other)| other == pool);
        classes.iter().filter(has_it)
    };
    let reserved_in = |pool| -> Vec<Span> {
        let reserved = classes_of(pool).flat_map(|class| &class.policy.reserved);
        reserved.map(|reserved| reserved.range.span()).collect()
    };
    let usage = alloc::usage(ledger, &fleet, pools, reserved_in);
    let report = |(pool, usage): (Pool, Usage)| PoolReport {
        pool: pool.to_string(),
        classes: classes_of(pool)
            .map(|class| class.class().metadata.key().to_string())
            .collect(),
        usage,
        range: pool.range,
    };
    usage.into_iter().map(report).collect()
}
