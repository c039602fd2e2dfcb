//! Clusters that have no class, or whose class is not at hand. They get no defaults and no patches.

mod items;

use std::sync::Arc;

use serde_json::Value;

use super::creating::write_record;
use super::{Aspect, Options, Plan, facts, stage_of};
use crate::capi::{Capi, Cluster, Item, Minor, Reference, Role, Topology, Version};
use crate::neighbours::Pools;
use crate::network::{Defaults, Delivered, Record, Source, Stated};
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{self, Basis, Context, Field, Finding, Object, Policy, Stage};

/// The ExtensionConfig's settings, which are all that judges such Clusters.
pub struct Shared {
    pub policy: Arc<Policy>,
    /// Only for the names of the variables.
    defaults: Arc<Defaults>,
    capi: Capi,
    pools: Pools,
    /// What is wrong with the settings.
    findings: Vec<Finding>,
}

/// The objects of a Cluster without a class, as far as they are at hand.
pub struct Objects<'a> {
    /// Its MachineDeployments and MachinePools.
    pub groups: Vec<&'a Value>,
    pub find: Box<Find<'a>>,
}

/// Gives the object that a reference names.
type Find<'a> = dyn Fn(&Reference) -> Option<&'a Value> + 'a;

impl Shared {
    /// Reads the settings once for all such Clusters.
    pub fn new(options: &Options) -> Self {
        let mut policy = Policy::parse(&options.settings);
        policy.is_shared = true;
        let defaults = Defaults {
            variable_prefix: Defaults::parse(&options.settings).variable_prefix,
            ..Defaults::default()
        };
        Self {
            policy: Arc::new(policy),
            defaults: Arc::new(defaults),
            capi: options.capi,
            pools: options.pools.clone(),
            findings: rules::check_shared_settings(&options.settings),
        }
    }

    /// A Cluster without a class.
    pub fn plan_objects(&self, cluster: &Cluster, objects: &Objects<'_>, stage: Stage) -> Plan {
        let mut topology = Topology::bare(cluster, self.capi);
        topology.cluster.record = None;
        let mut findings = Vec::new();
        topology.items = items::items(cluster, objects, self.capi, &mut findings);
        let context = self.context(cluster, Basis::Objects, stage);
        let facts = facts::gather(topology, Record::Absent, context);
        findings.append(&mut rules::check(&facts));
        rules::reword_for_objects(&mut findings);
        let mut plan = self.plan(cluster, facts, findings);
        match plan.facts.topology.item(Role::ControlPlane) {
            Some(item) if item.is_stand_in() => plan.lacks_control_plane(),
            Some(_) => {}
            None => {
                let reason = "the Cluster refers to no control plane";
                plan.gaps.push(Aspect::ControlPlane.unchecked(reason));
            }
        }
        let oldest = Version::from(Minor::OLDEST);
        let mut versions = plan.facts.topology.items.iter().flat_map(|it| &it.version);
        if versions.any(|version| version.0 < oldest.0) {
            let reason = format!(
                "classnet knows nothing of Kubernetes before {}",
                Minor::OLDEST
            );
            plan.gaps.push(Aspect::ControlPlane.unchecked(reason));
        }
        for item in &plan.facts.topology.items {
            let matters = match item.role {
                Role::Infrastructure => plan.facts.own_endpoint.is_none(),
                role => role == Role::Bootstrap,
            };
            if item.is_stand_in() && matters {
                plan.gaps
                    .push(Aspect::ControlPlane.unchecked(absence(item)));
            }
        }
        plan
    }

    /// A Cluster whose class cannot be used, for that reason: what its own spec shows.
    pub fn plan_spec(&self, cluster: &Cluster, why: &str) -> Plan {
        let mut cluster = cluster.clone();
        let mut topology = self.with_our_variables(&cluster);
        let mut record = Record::read(cluster.record());
        if !cluster.is_provisioned() {
            // The values of the variable are those that `before-create` would write.
            let stated = Stated::read(&topology, &self.defaults);
            let delivered = Delivered {
                uid: cluster.metadata.uid.clone(),
                network: stated.spec.or(stated.variable),
                ..Delivered::default()
            };
            topology.cluster.network = delivered.network.fill(topology.cluster.network);
            write_record(&mut cluster, &delivered);
            record = Record::Known(Box::new(delivered));
        }
        let context = self.context(&cluster, Basis::Spec, stage_of(&cluster));
        let facts = facts::gather(topology, record, context);
        let mut findings = rules::check(&facts);
        let missing = NOT_EVALUATED.finding(Field::cluster("spec.topology"), why.into());
        findings.push_mut(missing).fix(
            "Give the files of the class and its templates too, \
             or name the management cluster with --kubeconfig or --context.",
        );
        let mut plan = self.plan(&cluster, facts, findings);
        plan.is_exact = false;
        plan.gaps.push(Aspect::Class.unchecked(why));
        plan
    }

    /// A class may have a variable of the same name, so one counts as classnet's only if it has that shape.
    fn with_our_variables(&self, cluster: &Cluster) -> Topology {
        let mut topology = Topology::bare(cluster, self.capi);
        let name = self.defaults.variable_name("networking");
        for variable in &cluster.spec.topology.variables {
            if variable.name == name {
                topology
                    .variables
                    .insert(name.clone(), variable.value.clone());
            }
        }
        let problems = Stated::read(&topology, &self.defaults).problems;
        if problems.iter().any(|it| it.source == Source::Variable) {
            topology.variables.clear();
        }
        topology
    }

    fn context(&self, cluster: &Cluster, basis: Basis, stage: Stage) -> Context {
        Context {
            defaults: self.defaults.clone(),
            policy: self.policy.clone(),
            stage,
            basis,
            own_endpoint: cluster.spec.control_plane_endpoint.clone(),
            is_reconcile: false,
            pools: self.pools.clone(),
            standalone: false,
            is_command: true,
        }
    }

    fn plan(&self, cluster: &Cluster, facts: rules::Facts, mut findings: Vec<Finding>) -> Plan {
        findings.extend(self.findings.iter().cloned());
        for stray in &cluster.strays {
            findings.push(rules::stray_field(Object::Cluster, stray));
        }
        let mut plan = Plan::unjudged(facts);
        plan.add(findings);
        plan
    }
}

impl Plan {
    /// The control plane may set another value than the one that it would run by itself.
    fn lacks_control_plane(&mut self) {
        self.is_exact = false;
        for finding in &mut self.findings {
            finding.is_unsure = finding.rests_on_templates();
        }
        let missing = self.facts.topology.item(Role::ControlPlane).map(absence);
        self.gaps
            .extend(missing.map(|reason| Aspect::ControlPlane.unchecked(reason)));
    }
}

fn absence(item: &Item) -> String {
    format!("its {} is not among the objects", item.written_kind())
}
