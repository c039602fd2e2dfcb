//! One Cluster worked out.
//!
//! `CompiledClass::draft` says what it wants from the pools, and `finish` takes the grant and gives a
//! [`Plan`]. The hooks of every reconcile get their templates from Cluster API, and use `Plan::of_request`.

mod addons;
mod class;
mod classless;
mod cluster;
mod creating;
mod endpoint;
mod facts;
mod kubeadm_files;
mod patching;
mod probe;
mod publish;
mod unchecked;
mod upgrade;
mod workload;

use std::sync::Arc;

pub use addons::Installer;
pub use class::{CompiledClass, Options, Purpose, Unusable};
pub use classless::{Objects, Shared};
pub use kubeadm_files::Machines;
pub use probe::probe_cluster;
pub use publish::{direct_list, published};
pub use unchecked::{Aspect, Unchecked};
pub use workload::Running;

use crate::alloc::{Claim, Grant, Want};
use crate::capi::{ApiEndpoint, Capi, Cluster, Key, Topology, TopologyRequest};
use crate::distro::ItemPatch;
use crate::neighbours::Pools;
use crate::net::Endpoint;
use crate::network::{Defaults, Record, Source};
use crate::rules::{
    self, Basis, Comparison, Context, Facts, Finding, Harm, Occasion, Policy, Stage, fleet,
    neighbours,
};

/// What becomes of one Cluster.
#[derive(Clone, Debug)]
pub struct Plan {
    /// For a new Cluster, `clusterNetwork` and the record in them are those that classnet would write.
    pub facts: Facts,
    /// classnet's own patches.
    pub patches: Vec<ItemPatch>,
    /// With the severity that the class and the Cluster give each. `judged` says which are fatal.
    pub findings: Vec<Finding>,
    /// Why the templates are not those that Cluster API would make.
    pub failure: Option<Finding>,
    pub is_attached: bool,
    /// False if a template was not read, or a patch did not run.
    pub is_exact: bool,
    /// What of its class or its objects could not be worked out.
    gaps: Vec<Unchecked>,
}

impl Plan {
    fn of(facts: Facts) -> Self {
        let mut plan = Self::unjudged(facts);
        plan.add(rules::check(&plan.facts));
        plan
    }

    fn unjudged(facts: Facts) -> Self {
        Self {
            patches: Vec::new(),
            findings: Vec::new(),
            failure: None,
            is_attached: true,
            is_exact: true,
            gaps: Vec::new(),
            facts,
        }
    }

    /// For a `ValidateTopology` request. That does not show whether the Cluster runs, so it counts as new.
    pub fn of_request(request: TopologyRequest, standalone: bool) -> Self {
        let context = Context {
            defaults: Arc::new(Defaults::parse(&request.settings)),
            policy: Arc::new(Policy::parse(&request.settings)),
            stage: Stage::New,
            basis: Basis::Class,
            own_endpoint: ApiEndpoint::default(),
            is_reconcile: true,
            pools: Pools::default(),
            standalone,
            is_command: false,
        };
        let record = Record::read(request.topology.cluster.record.as_deref());
        Self::of(facts::gather(request.topology, record, context))
    }

    /// The same request again, with what only the Cluster object shows.
    pub fn knowing(self, cluster: &Cluster) -> Self {
        let Facts {
            mut topology,
            mut context,
            desired,
            ..
        } = self.facts;
        topology.cluster.uid.clone_from(&cluster.metadata.uid);
        context.stage = stage_of(cluster);
        context.own_endpoint = cluster.spec.control_plane_endpoint.clone();
        Self::of(facts::gather(topology, desired.record, context))
    }

    /// For a running Cluster whose class cannot be read: what its own spec and record show.
    pub fn without_class(cluster: &Cluster, capi: Capi) -> Self {
        let context = Context {
            defaults: Arc::new(Defaults::none()),
            policy: Arc::default(),
            stage: stage_of(cluster),
            basis: Basis::Spec,
            own_endpoint: cluster.spec.control_plane_endpoint.clone(),
            is_reconcile: false,
            pools: Pools::default(),
            standalone: false,
            is_command: false,
        };
        let topology = Topology::bare(cluster, capi);
        let facts = facts::gather(topology, Record::read(cluster.record()), context);
        Self {
            is_exact: false,
            ..Self::of(facts)
        }
    }

    /// Adds findings from outside, under the same settings and waivers.
    pub fn add(&mut self, mut findings: Vec<Finding>) {
        findings.append(&mut self.findings);
        if self.facts.is_running() {
            rules::apply_running_fixes(&mut findings);
        }
        self.findings = self
            .facts
            .policy()
            .settle(findings, &self.facts.topology.cluster.waived);
    }

    /// Adds what the pools had against the Cluster.
    pub fn add_objections(&mut self, grant: &Grant) {
        let mut findings = Vec::new();
        for collision in &grant.collisions {
            findings.extend(fleet::collision(&self.facts, collision));
        }
        if let Some(exhausted) = grant.exhausted {
            findings.push(fleet::exhausted(&self.facts, exhausted));
        }
        findings.extend(
            grant
                .shortage
                .as_ref()
                .map(|it| neighbours::shortage(&self.facts, it)),
        );
        let coverages = grant.coverages.iter();
        findings
            .extend(coverages.filter_map(|coverage| fleet::report_coverage(&self.facts, coverage)));
        let shared = grant.shared_address.as_ref();
        if let Some(finding) =
            shared.and_then(|shared| neighbours::report_shared_address(&self.facts, shared))
        {
            self.findings.retain(|other| other.rule != finding.rule);
            findings.push(finding);
        }
        self.add(findings);
    }

    /// Adds that another Cluster has its endpoint, if `find` knows one. That gives no key for one that the reader may not know of.
    pub fn add_shared_endpoint(&mut self, find: impl FnOnce(&Endpoint) -> Option<Option<Key>>) {
        let is_dealt = self
            .facts
            .own_endpoint
            .as_ref()
            .is_some_and(|it| it.origin == Source::Pool);
        let is_provisional = is_dealt && !self.facts.is_running();
        if let Some(endpoint) = self.facts.known_endpoint()
            && self.is_validated()
            && !is_provisional
            && self
                .findings
                .iter()
                .all(|finding| finding.rule != neighbours::ENDPOINT_SHARED.name)
            && !endpoint.host.is_loopback()
            && let Some(other) = find(&endpoint)
        {
            self.add(Vec::from_iter(neighbours::shared_endpoint(
                &self.facts,
                &endpoint,
                other.as_ref(),
            )));
        }
    }

    /// Whether the rules ran. The server ignores a Cluster whose class does not name classnet, and the commands do not.
    pub fn is_validated(&self) -> bool {
        self.is_attached || self.facts.context.is_command
    }

    /// Its findings, of which only those that are fatal on this occasion are errors.
    pub fn judged(&self, occasion: Occasion) -> Vec<Finding> {
        rules::judge(self.findings.clone(), occasion)
    }

    /// The same for a Cluster that a command looks at on its own.
    pub fn checked(&self) -> Vec<Finding> {
        self.judged(match self.facts.context.stage {
            Stage::New | Stage::Unverified => Occasion::Create,
            Stage::Running => Occasion::CheckRunning,
        })
    }

    /// What is wrong already, to tell it from what an edit introduces. That includes what nobody has looked for.
    pub fn known_findings(&self) -> Vec<Finding> {
        let mut known = self.findings.clone();
        if !self.is_attached {
            for mut finding in rules::check(&self.facts) {
                finding.only(Harm::Creation);
                known.push(finding);
            }
        }
        known
    }

    /// How far its templates can be compared with another plan's.
    pub fn comparison(&self) -> Comparison {
        if self
            .findings
            .iter()
            .any(|finding| finding.harm == Harm::Patches)
        {
            Comparison::Impossible
        } else if self.is_exact {
            Comparison::Exact
        } else {
            Comparison::Partial
        }
    }

    /// The ranges that it holds.
    pub fn claim(&self) -> Claim {
        claim_of(&self.facts)
    }

    /// What it asks of the pools if it needs no block: only to keep what it holds.
    pub fn want(&self) -> Want {
        want_of(&self.facts)
    }
}

fn want_of(facts: &Facts) -> Want {
    let claim = claim_of(facts);
    Want {
        cluster: facts.topology.cluster.key(),
        uid: facts.topology.cluster.uid.clone(),
        is_running: facts.is_running(),
        standing: if facts.is_running() {
            claim.all_ranges()
        } else {
            Vec::new()
        },
        claim,
        minds_collisions: facts.policy().is_error(&fleet::POOL_COLLISION),
        requires_unique_address: facts.policy().is_error(&neighbours::ENDPOINT_SHARED),
        ..Want::default()
    }
}

fn claim_of(facts: &Facts) -> Claim {
    let claim = Claim::new(&facts.desired.record, &facts.spec, &facts.runs);
    let claim = claim.at(facts.known_endpoint().map(|it| it.host).as_ref());
    claim.under(facts.defaults(), &facts.topology.cluster.labels)
}

fn stage_of(cluster: &Cluster) -> Stage {
    if cluster.is_running() {
        Stage::Running
    } else if cluster.is_provisioned() {
        Stage::Unverified
    } else {
        Stage::New
    }
}
