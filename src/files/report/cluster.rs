//! What a report says of one Cluster.

use serde::Serialize;

use super::{Area, Located, PlannedPatch, PlannedValue, planned};
use crate::alloc::Claim;
use crate::capi::{Class, Cluster, Key, Role};
use crate::files::{Entry, Label};
use crate::net::{Addresses, Range};
use crate::network::{EndpointPool, Input, Source};
use crate::plan::{Plan, Running, Unchecked, direct_list};
use crate::rules::{Facts, Finding};

/// One Cluster.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterReport {
    #[serde(flatten)]
    pub label: Label,
    /// The name of its class, whether or not that is at hand.
    pub class: Option<String>,
    /// The kind of its control plane, if that is known.
    pub control_plane: Option<String>,
    pub provisioned: bool,
    pub network: NetworkReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<PlannedValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patches: Option<Vec<PlannedPatch>>,
    /// In `audit --running`, if its workload cluster was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Running>,
    pub unchecked: Vec<Unchecked>,
    pub findings: Vec<Located>,
    /// Its class, if that was used.
    #[serde(skip)]
    pub class_key: Option<Key>,
    /// The id of its build, or else its file. It is equal in two checkouts.
    #[serde(skip)]
    pub origin_id: String,
    /// Everything that has a place in the address space.
    #[serde(skip)]
    pub areas: Vec<Area>,
    #[serde(skip)]
    pub claim: Claim,
}

/// What the cluster runs, or will.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NetworkReport {
    pub pods: Vec<Range>,
    pub services: Vec<Range>,
    pub dns_domain: Option<String>,
    pub nodes: Vec<Addresses>,
    /// The Cluster's endpoint, if that is known yet.
    pub cluster_endpoint: Option<String>,
    /// The override, which nodes dial in place of the Cluster's endpoint.
    pub control_plane_endpoint: Option<String>,
    /// What machines reach without a proxy, whether or not they have one.
    pub no_proxy: Vec<String>,
    /// A block or an endpoint in it was dealt among the Clusters given, so the management cluster may deal another.
    pub provisional: bool,
}

impl NetworkReport {
    /// That of these facts.
    pub fn of(facts: &Facts) -> Self {
        let runs = &facts.runs;
        let own = facts.own_endpoint.as_ref().and_then(|it| it.value.parsed());
        let is_dealt = facts
            .all_ranges()
            .any(|it| it.origin.source == Source::Pool)
            || facts
                .own_endpoint
                .as_ref()
                .is_some_and(|it| it.origin == Source::Pool);
        let is_real = |entry: &&str| !entry.parse().is_ok_and(EndpointPool::is_stand_in);
        let superseded = facts.superseded_ranges();
        let collect_ranges = |input| {
            let earlier = superseded
                .iter()
                .filter(|range| range.origin.input == input);
            [
                runs.ranges(input),
                earlier.map(|range| range.value).collect(),
            ]
            .concat()
        };
        Self {
            pods: collect_ranges(Input::Pods),
            services: collect_ranges(Input::Services),
            dns_domain: runs.dns_domain.as_ref().map(|it| it.value.to_string()),
            nodes: facts.all_nodes(),
            cluster_endpoint: own
                .filter(|_| facts.known_endpoint().is_some())
                .map(|it| it.to_string()),
            no_proxy: direct_list(facts)
                .split(',')
                .filter(is_real)
                .map(Into::into)
                .collect(),
            control_plane_endpoint: runs.endpoint.as_ref().map(|it| it.value.to_string()),
            provisional: is_dealt && !facts.is_running(),
        }
    }
}

impl ClusterReport {
    /// The plan's network with these findings.
    pub fn new(plan: &Plan, findings: Vec<Finding>) -> Self {
        let facts = &plan.facts;
        let control_plane = facts.topology.item(Role::ControlPlane);
        let unplaced = |finding| Located {
            finding,
            location: None,
        };
        Self {
            control_plane: control_plane.map(|it| it.kind().trim_end_matches("Template").into()),
            provisioned: facts.is_running(),
            network: NetworkReport::of(facts),
            unchecked: plan.unchecked(),
            findings: findings.into_iter().map(unplaced).collect(),

            ..Self::default()
        }
    }

    /// For `check`.
    pub fn checked(plan: Plan) -> Self {
        Self::new(&plan, plan.checked())
    }

    /// For `plan`: with values, patches and areas.
    pub fn planned(plan: Plan) -> Self {
        Self {
            values: Some(planned::values(&plan.facts)),
            patches: Some(planned::patches(&plan)),
            areas: planned::areas(&plan.facts),
            ..Self::new(&plan, plan.checked())
        }
    }

    /// Adds what only the objects say.
    pub(super) fn describe(&mut self, entry: &Entry<Cluster>, class: Option<&Entry<Class>>) {
        let cluster = &entry.object;
        self.label = entry.home.label(cluster.metadata.key());
        self.origin_id = entry.home.origin_id().into();
        self.class = cluster.class().map(|key| key.name);
        self.class_key = class.map(|class| class.object.metadata.key());
        if let (None, Some(reference)) = (&self.control_plane, &cluster.spec.control_plane_ref) {
            self.control_plane = Some(reference.kind.clone());
        }
    }
}
