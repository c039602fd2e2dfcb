//! What the rules judge: what the user wrote, what is desired, and what will really run.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use super::origin::{Cited, Origin};
use super::{Policy, RangeFlags};
use crate::capi::{ApiEndpoint, Minor, Topology};
use crate::distro::table::View;
use crate::distro::{self, Distro};
use crate::neighbours::{Found, NodeNetwork, NodesFrom, Pools};
use crate::net::{Addresses, Domain, Endpoint, Host, Range, Runs, Span};
use crate::network::{
    Defaults, Desired, EndpointPool, Input, Network, NetworkValue, Problem, Source, Sourced,
};

/// How far a Cluster has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    New,
    /// It has references without evidence that it runs. It is validated as new, and `before-create` never writes it.
    Unverified,
    /// Provisioned: its create-only values have taken effect.
    Running,
}

/// What a Cluster's facts come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// Its class, with the patched templates.
    Class,
    /// Only its own spec, since its class is not at hand.
    Spec,
    /// The objects that it refers to, since it has no class.
    Objects,
}

/// What is known of a Cluster beyond its templates and variables.
#[derive(Clone, Debug)]
pub struct Context {
    pub defaults: Arc<Defaults>,
    pub policy: Arc<Policy>,
    pub stage: Stage,
    pub basis: Basis,
    /// `spec.controlPlaneEndpoint`.
    pub own_endpoint: ApiEndpoint,
    /// `ValidateTopology` asks. That gets only the variables of the class's last patch, and reads no files.
    pub is_reconcile: bool,
    /// The IPAM pools that are at hand.
    pub pools: Pools,
    /// The server cannot write Clusters.
    pub standalone: bool,
    /// A command asks, so no Cluster API is at hand to make its own checks.
    pub is_command: bool,
}

/// A Cluster to be judged. `plan` gathers these.
#[derive(Clone, Debug)]
pub struct Facts {
    /// With every patch applied.
    pub topology: Topology,
    pub context: Context,
    pub desired: Desired,
    /// `spec.clusterNetwork`, with the origins that the record gives.
    pub spec: Network,
    /// What the cluster really runs, or will.
    pub runs: Network,
    /// Where a flag gives one component another range than that.
    pub range_flags: RangeFlags,
    /// The control plane's template, if a table describes it and it is at hand.
    pub view: Option<View>,
    /// The address that Cluster API dials, if it is known yet.
    pub own_endpoint: Option<Sourced<ApiEndpoint>>,
    /// Everything that cannot be read.
    pub problems: Vec<Problem>,
    /// What each entry of `nodesFrom` yields.
    pub nodes_from: Vec<Vec<Addresses>>,
    /// What its provider's templates show.
    pub node_network: NodeNetwork,
    /// The ranges that its add-ons have whatever the Cluster says.
    pub fixed_addon_ranges: Vec<Range>,
}

impl Facts {
    /// Its class's defaults.
    pub fn defaults(&self) -> &Defaults {
        &self.context.defaults
    }

    /// Its class's limits.
    pub fn policy(&self) -> &Policy {
        &self.context.policy
    }

    /// Its kind of control plane.
    pub fn distro(&self) -> &'static dyn Distro {
        distro::of(self.topology.control_plane())
    }

    /// Whether a name that was asked for gets into the certificate.
    pub fn delivers_san(&self, name: &str) -> bool {
        match (&self.view, self.control_plane()) {
            (Some(view), _) => view.cert_sans().contains(&name),
            (None, template) => template.is_some(),
        }
    }

    /// Whether any of its machines join with kubeadm.
    pub fn has_kubeadm(&self) -> bool {
        self.templates().next().is_some()
    }

    /// Whether the Cluster is provisioned.
    pub fn is_running(&self) -> bool {
        self.context.stage == Stage::Running
    }

    /// The minor that all its machines have, or are being upgraded to.
    pub fn target_minor(&self) -> Option<Minor> {
        Some(self.topology.cluster.version.as_ref()?.minor())
    }

    /// Whether something that was written for this value cannot be read.
    pub fn has_problem(&self, input: Input) -> bool {
        self.problems.iter().any(|problem| problem.input == input)
    }

    /// Whether `patches-v1` fails on this problem.
    pub fn stops_patches(&self, problem: &Problem) -> bool {
        self.desired.needs_value(problem, self.topology.capi)
    }

    /// The pod or the service ranges that the cluster runs.
    pub fn ranges(&self, input: Input) -> impl Iterator<Item = Cited<'_, Range>> + Clone {
        let ranges = self.runs.sourced_ranges(input).iter();
        ranges.map(move |range| self.origin(input, range.origin).cite(range.value))
    }

    /// The pod ranges, then the service ranges.
    pub fn all_ranges(&self) -> impl Iterator<Item = Cited<'_, Range>> + Clone {
        self.ranges(Input::Pods).chain(self.ranges(Input::Services))
    }

    /// The ranges that the Cluster's author wrote and its control plane is not known to run. A network plugin
    /// or a newer provider may.
    pub fn ranges_beyond_the_control_plane(&self) -> Vec<Cited<'_, Range>> {
        let mut beyond = Vec::new();
        for input in Network::RANGES.into_iter().filter(|_| self.view.is_some()) {
            for range in self.spec.sourced_ranges(input) {
                if range.origin.is_user() && !self.runs.ranges(input).contains(&range.value) {
                    beyond.push(self.origin(input, range.origin).cite(range.value));
                }
            }
        }
        beyond
    }

    /// The node subnets: the variable's, those that `nodesFrom` finds, and the class's.
    ///
    /// `ValidateTopology` adds the class's only if there are no others. The webhook and `before-create` have validated all of
    /// them, and a standalone server would stall a running Cluster for an overlap.
    pub fn nodes(&self) -> Vec<Cited<'_, Addresses>> {
        let written = &self.desired.stated.nodes;
        let mut nodes = Vec::new();
        for range in written.iter().flatten() {
            let origin = self.origin(Input::Nodes, Source::Variable);
            nodes.push(origin.cite(Addresses::Range(*range)));
        }
        for (from, found) in self.policy().nodes_from.iter().zip(&self.nodes_from) {
            let source = match from {
                NodesFrom::Variable(_) => Source::Variable,
                NodesFrom::Template(_) => Source::Template,
            };
            let origin = self.origin(Input::Nodes, source).found_by(from);
            nodes.extend(found.iter().map(|addresses| origin.cite(*addresses)));
        }
        if !self.context.is_reconcile
            || (nodes.is_empty() && written.is_none() && self.has_no_hidden_nodes())
        {
            let origin = self.origin(Input::Nodes, Source::Class);
            let stated: BTreeSet<Span> = nodes.iter().map(|nodes| nodes.value.span()).collect();
            let of_class = self.policy().nodes.iter();
            let added = of_class.filter(|addresses| !stated.contains(&addresses.span()));
            nodes.extend(added.map(|addresses| origin.cite(*addresses)));
        }
        nodes
    }

    /// The node subnets in its provider's templates that `nodes` does not cover. The provider's defaults count only if
    /// nobody has named a subnet.
    pub fn provider_nodes(&self) -> Vec<&Found<Addresses>> {
        let network = &self.node_network;
        let is_named = self.desired.stated.nodes.is_some() || self.policy().names_nodes();
        if network.subnets.is_empty() || (network.is_provider_default && is_named) {
            return Vec::new();
        }
        let mut named = [Runs::default(), Runs::default()];
        for span in self.nodes().iter().map(|nodes| nodes.value.span()) {
            named[span.family.pick(0, 1)].insert(span.first..=span.last);
        }
        let is_covered = |span: Span| {
            named[span.family.pick(0, 1)]
                .end_of(span.first)
                .is_some_and(|last| last >= span.last)
        };
        let subnets = network.subnets.iter();
        subnets
            .filter(|subnet| !is_covered(subnet.value.span()))
            .collect()
    }

    /// The node subnets, wherever they come from.
    pub fn all_nodes(&self) -> Vec<Addresses> {
        let named = self.nodes().into_iter().map(|nodes| nodes.value);
        named
            .chain(self.provider_nodes().iter().map(|nodes| nodes.value))
            .collect()
    }

    /// Whether a `ValidateTopology` request without a record shows every variable that can name node subnets.
    fn has_no_hidden_nodes(&self) -> bool {
        let is_variable = |from: &NodesFrom| matches!(from, NodesFrom::Variable(_));
        if self.desired.record.known().is_some() || self.policy().nodes_from.iter().any(is_variable)
        {
            return false;
        }
        let ours = self.defaults().variable_names();
        self.topology
            .variables
            .keys()
            .all(|name| ours.contains(name))
    }

    /// The ranges in a running Cluster's network record that a waived edit has replaced. Its older machines,
    /// pods and Services still have them.
    pub fn superseded_ranges(&self) -> Vec<Cited<'_, Range>> {
        let mut superseded = Vec::new();
        let Some(delivered) = self.desired.record.known().filter(|_| self.is_running()) else {
            return superseded;
        };
        for input in Network::RANGES {
            let current = [self.runs.ranges(input), self.spec.ranges(input)].concat();
            for range in delivered.network.sourced_ranges(input) {
                let was_delivered = self.view.is_none() || delivered.control_plane.is_some();
                if was_delivered && !current.contains(&range.value) {
                    superseded.push(
                        self.origin(input, range.origin)
                            .recorded()
                            .cite(range.value),
                    );
                }
            }
        }
        superseded
    }

    /// The endpoint that nodes dial, where that is not the Cluster's own.
    pub fn endpoint(&self) -> Option<Cited<'_, &Endpoint>> {
        let endpoint = self.runs.endpoint.as_ref()?;
        Some(
            self.origin(Input::Endpoint, endpoint.origin)
                .cite(&endpoint.value),
        )
    }

    /// The host that Cluster API dials.
    pub fn own_host(&self) -> Option<Cited<'_, Host>> {
        let own = self.own_endpoint.as_ref()?;
        let host = own.value.parsed()?.host;
        Some(self.origin(Input::OwnEndpoint, own.origin).cite(host))
    }

    /// The Cluster's endpoint with its port, unless a stand-in has its place.
    pub fn known_endpoint(&self) -> Option<Endpoint> {
        let endpoint = self.own_endpoint.as_ref()?.value.parsed()?;
        let is_known = !endpoint.host.ip().is_some_and(EndpointPool::is_stand_in);
        is_known.then(|| endpoint.or_port(self.topology.cluster.network.port()))
    }

    /// Both endpoints with their ports. Nodes dial the first.
    pub fn endpoints(&self) -> Vec<Endpoint> {
        let port = self.topology.cluster.network.port();
        let bind_port = self.control_plane().map_or(port, |it| it.spec.bind_port());
        let dialled = self
            .runs
            .endpoint
            .iter()
            .map(|it| it.value.or_port(bind_port));
        let own = self.own_endpoint.as_ref().and_then(|it| it.value.parsed());
        dialled.chain(own.map(|it| it.or_port(port))).collect()
    }

    /// The address of the cluster's DNS Service.
    pub fn dns_address(&self) -> Option<IpAddr> {
        let written = self.view.as_ref().and_then(|view| {
            let texts = view.texts(Some(&view.layout.dns.as_ref()?.place));
            texts.first()?.parse().ok()
        });
        written.or_else(|| self.runs.services.first()?.value.dns_address())
    }

    /// The hosts of both endpoints.
    pub fn hosts(&self) -> impl Iterator<Item = Cited<'_, Host>> {
        let endpoint = self.endpoint();
        let host = endpoint.map(|endpoint| endpoint.origin.cite(endpoint.value.host.clone()));
        host.into_iter().chain(self.own_host())
    }

    /// The DNS domain that the cluster runs.
    pub fn domain(&self) -> Option<Cited<'_, &Domain>> {
        let domain = self.runs.dns_domain.as_ref()?;
        Some(
            self.origin(Input::DnsDomain, domain.origin)
                .cite(&domain.value),
        )
    }

    /// One value of a layer.
    pub fn cite(&self, network: &Network, input: Input) -> Option<Cited<'_, NetworkValue>> {
        let value = network.get(input)?;
        Some(self.origin(input, value.origin).cite(value.value))
    }

    /// The place of a cluster-wide value.
    pub fn origin(&self, input: Input, source: Source) -> Origin<'_> {
        Origin::new(self, input, source)
    }
}
