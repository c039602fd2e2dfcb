//! One Cluster through its class: resolved, patched and checked.

use super::patching::Patched;
use super::{CompiledClass, Plan, Purpose, Unchecked, facts, stage_of, want_of};
use crate::alloc::{Grant, Want};
use crate::capi::shape::StrayKind;
use crate::capi::{Cluster, ClusterBuiltin, Item, Topology};
use crate::distro::{self, ItemPatch};
use crate::net::Span;
use crate::network::{Block, Input, Network, Pool, Record, Source};
use crate::rules::twin::{NOT_ATTACHED, NOT_EVALUATED};
use crate::rules::{
    self, API_SHAPE, Basis, Context, Facts, Field, Finding, Harm, Object, Severity,
    TEMPLATE_REFUSED,
};

/// A Cluster that has been patched, and not checked yet.
pub(super) struct Draft {
    pub facts: Facts,
    /// The pools that it takes a block of.
    pools: Vec<(Input, Pool)>,
    patches: Vec<ItemPatch>,
    findings: Vec<Finding>,
    failure: Option<Finding>,
}

impl CompiledClass {
    /// What the Cluster asks of the pools, and what it holds besides.
    pub fn draft(&self, cluster: &Cluster) -> Want {
        let Draft { facts, pools, .. } = self.work_out(cluster, None);
        let mut want = want_of(&facts);
        self.add_endpoint_need(&mut want, cluster, &facts);
        if pools.is_empty() {
            return want;
        }
        want.pools = pools;
        for stand_in in dealt_ranges(&facts.desired.record) {
            want.claim
                .ranges
                .retain(|held| held.input != stand_in.input || held.range != stand_in.range);
        }
        let earlier = Record::read(cluster.record());
        if earlier.made_for(&cluster.metadata.uid).is_some() {
            want.kept = dealt_ranges(&earlier)
                .iter()
                .map(|block| block.range)
                .collect();
        }
        let hosts = facts.hosts().filter_map(|host| host.value.ip());
        want.avoid.extend(hosts.map(Span::from));
        let named = facts.named_addresses().into_iter();
        want.avoid
            .extend(named.map(|named| Span::from(named.address)));
        want.avoid
            .extend(want.claim.ranges.iter().map(|held| held.range.span()));
        want.avoid
            .extend(facts.all_nodes().iter().map(|nodes| nodes.span()));
        want.avoid.extend(
            self.policy
                .reserved
                .iter()
                .map(|reserved| reserved.range.span()),
        );
        want
    }

    /// Works a Cluster out with what the pools gave it. A running one needs nothing from them.
    pub fn finish(&self, cluster: &Cluster, grant: &Grant) -> Plan {
        let Draft {
            facts,
            patches,
            mut findings,
            failure,
            ..
        } = self.work_out(cluster, Some(grant));
        findings.extend(self.findings.iter().cloned());
        for stray in &cluster.strays {
            let finding = findings.push_mut(rules::stray_field(Object::Cluster, stray));
            // Another extension may bring a webhook that drops empty fields before the API server judges them.
            if stray.kind == StrayKind::Empty && self.skipped_patches().next().is_some() {
                finding.severity = Severity::Warning;
            }
        }
        if let Some(failure) = &failure {
            findings.push(self.report_failure(failure));
        }
        if self.is_attached() {
            findings.append(&mut rules::check(&facts));
        } else {
            let name = &self.class().metadata.name;
            let message = format!(
                "class {name} does not name classnet, so its Clusters get no defaults and no validation at admission"
            );
            findings.push(NOT_ATTACHED.finding(Field::class("spec.patches"), message));
            if self.options.purpose == Purpose::Offline {
                findings.append(&mut validate_unattached(&facts));
            }
        }
        let is_unread =
            |item: &Item| item.is_stand_in() && distro::knows(item.api_version(), item.kind());
        let is_exact = failure.is_none()
            && self.skipped_patches().next().is_none()
            && !facts.topology.items.iter().any(is_unread);
        for finding in &mut findings {
            // What is missing may replace what the template says. `ValidateTopology` sees whether it does.
            let may_be_replaced = !matches!(finding.harm, Harm::Apply | Harm::Patches);
            finding.is_unsure =
                !is_exact && may_be_replaced && finding.sources.contains(&Source::Template);
        }
        if self.options.purpose == Purpose::Offline {
            let refusals = self.accepted.refused_after_patches(&facts.topology);
            add_refusals(&mut findings, refusals, is_exact);
        }
        let is_attached = self.is_attached();
        let mut plan = Plan {
            gaps: findings.iter().filter_map(Unchecked::of).collect(),
            facts,
            patches,
            findings,
            failure,
            is_attached,
            is_exact,
        };
        plan.add_objections(grant);
        plan
    }

    /// Works a Cluster out as if it were the only one.
    pub fn plan_alone(&self, cluster: &Cluster) -> Plan {
        self.want_and_plan(cluster).1
    }

    /// The same, with what it asks of the pools. Only a Cluster that may need something of them is drafted first.
    pub fn want_and_plan(&self, cluster: &Cluster) -> (Want, Plan) {
        if cluster.is_provisioned() || !self.defaults.has_pools() {
            let plan = self.finish(cluster, &Grant::default());
            return (plan.want(), plan);
        }
        let want = self.draft(cluster);
        let plan = self.finish(cluster, &want.provisional_grant());
        (want, plan)
    }

    fn report_failure(&self, failure: &Finding) -> Finding {
        if self.options.purpose == Purpose::Offline {
            return failure.clone();
        }
        let message = format!(
            "the templates were checked without inline patches, as {}",
            failure.message
        );
        NOT_EVALUATED.finding(failure.field.clone(), message)
    }

    pub(super) fn work_out(&self, cluster: &Cluster, grant: Option<&Grant>) -> Draft {
        if !self.writes(cluster) {
            let record = Record::read(cluster.record());
            let patched = self.patch(cluster, &record);
            return self.gather(cluster, record, patched);
        }
        let mut unpatched = self.unpatched(cluster);
        let blocks = grant.map(|grant| &grant.blocks[..]);
        let mut created = self.create(cluster, &mut unpatched.request.topology, blocks);
        self.settle_endpoint(&mut created, grant.and_then(|grant| grant.address));
        if self.reads_annotations() {
            created.publish_record();
        }
        let mut patched = self.patch_from(unpatched, &created.cluster, &created.record());
        // A patch may supply the host that Cluster API dials, and the certificate has to cover that.
        let host = self.own_host(&created.cluster, &patched.topology);
        if host != created.delivered.cluster_host {
            created.set_host(host);
            patched = self.patch(&created.cluster, &created.record());
        }
        let mut draft = self.gather(&created.cluster, created.record(), patched);
        // What is published follows from the patched templates, and the patches may read it in turn.
        if created.publish(&draft.facts)
            && (self.reads_annotations() || created.delivered.proxy.is_some())
        {
            let patched = self.patch(&created.cluster, &created.record());
            draft = self.gather(&created.cluster, created.record(), patched);
        }
        draft.facts.topology.cluster.published = created.cluster.published();
        draft.facts.problems.extend(created.problems);
        draft.pools = created.pools;
        draft
    }

    /// The Cluster's variables with their defaults, and the `clusterNetwork`, the record and the published values
    /// that it will have. Where no patch depends on them, those lack what only the patched templates show.
    pub fn as_created(&self, cluster: &Cluster, grant: &Grant) -> Topology {
        let needs_patches = self.twin.may_patch_endpoint() || self.reads_annotations();
        if self.writes(cluster) && !needs_patches {
            let mut topology = self.unpatched(cluster).request.topology;
            let mut created = self.create(cluster, &mut topology, Some(&grant.blocks));
            if created.delivered.proxy.is_none() {
                self.settle_endpoint(&mut created, grant.address);
                created.publish_record();
                topology.cluster = ClusterBuiltin::of(&created.cluster);
                return topology;
            }
        }
        self.work_out(cluster, Some(grant)).facts.topology
    }

    fn gather(&self, cluster: &Cluster, record: Record, patched: Patched) -> Draft {
        let context = Context {
            defaults: self.defaults.clone(),
            policy: self.policy.clone(),
            stage: stage_of(cluster),
            basis: Basis::Class,
            own_endpoint: cluster.spec.control_plane_endpoint.clone(),
            is_reconcile: false,
            pools: self.options.pools.clone(),
            standalone: self.options.standalone,
            is_command: self.options.purpose == Purpose::Offline,
        };
        Draft {
            facts: facts::gather(patched.topology, record, context),
            pools: Vec::new(),
            patches: patched.patches,
            findings: patched.findings,
            failure: patched.failure,
        }
    }
}

/// Runs the rules on a Cluster whose class does not name classnet. A record that is left from earlier has no effect on it.
fn validate_unattached(facts: &Facts) -> Vec<Finding> {
    let mut findings = match facts.desired.record {
        Record::Absent => rules::check(facts),
        _ => rules::check(&facts::gather(
            facts.topology.clone(),
            Record::Absent,
            facts.context.clone(),
        )),
    };
    findings.retain(|finding| finding.rule != rules::RECORD_MISSING.name);
    rules::reword_for_objects(&mut findings);
    findings
}

/// Adds what Cluster API refuses of the patched templates, and has each mistake reported once.
fn add_refusals(findings: &mut Vec<Finding>, refusals: Vec<Finding>, is_exact: bool) {
    for mut refusal in refusals {
        let is_reported =
            |other: &Finding| other.field == refusal.field && other.key == refusal.key;
        if !findings.iter().any(is_reported) {
            // A patch that did not run may put it right.
            refusal.is_unsure |= !is_exact;
            findings.push(refusal);
        }
    }
    let misshapen = findings.iter().filter(|it| it.rule == API_SHAPE.name);
    let misshapen: Vec<Field> = misshapen.map(|it| it.field.clone()).collect();
    findings.retain(|it| it.rule != TEMPLATE_REFUSED.name || !misshapen.contains(&it.field));
}

fn dealt_ranges(record: &Record) -> Vec<Block> {
    let mut blocks = Vec::new();
    let Some(delivered) = record.known() else {
        return blocks;
    };
    for input in Network::RANGES {
        for range in delivered.network.sourced_ranges(input) {
            if range.origin == Source::Pool {
                blocks.push(Block {
                    input,
                    range: range.value,
                });
            }
        }
    }
    blocks
}
