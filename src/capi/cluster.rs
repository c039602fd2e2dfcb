//! The Cluster object.

use std::collections::BTreeMap;
use std::num::NonZeroU16;

use serde::Deserialize;
use serde_json::{Value, json};

use super::shape::Stray;
use super::{
    ApiEndpoint, Group, GroupKind, Key, MOVE_ANNOTATION, Metadata, PAUSED_ANNOTATION, Published,
    RECORD_ANNOTATION, Version, WorkerClass,
};
use crate::net::Endpoint;

/// The parts of a Cluster that classnet reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cluster {
    pub api_version: String,
    pub metadata: Metadata,
    pub spec: ClusterSpec,
    /// Only a file can have these, since an API server drops them.
    #[serde(skip)]
    pub strays: Vec<Stray>,
    /// The caller knows that it runs, whatever its metadata shows.
    #[serde(skip)]
    pub is_known_to_run: bool,
}

/// `spec`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterSpec {
    pub paused: Option<bool>,
    pub cluster_network: ClusterNetwork,
    pub control_plane_endpoint: ApiEndpoint,
    pub infrastructure_ref: Option<Reference>,
    pub control_plane_ref: Option<Reference>,
    pub topology: ClusterTopology,
    /// All its other fields.
    #[serde(flatten)]
    pub others: Value,
}

/// A reference to another object of the Cluster, which is in its namespace.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    /// Up to v1beta1.
    pub api_version: String,
    /// From v1beta2.
    pub api_group: String,
    pub kind: String,
    pub name: String,
}

impl Reference {
    /// That of a control plane or a worker group to the template of its machines.
    pub fn to_machine_template(owner: &Value) -> Option<Self> {
        let places = [
            "/spec/template/spec",
            "/spec/machineTemplate/spec",
            "/spec/machineTemplate",
        ];
        let mut references = places
            .iter()
            .filter_map(|it| owner.pointer(it)?.get("infrastructureRef"));
        Self::deserialize(references.next()?).ok()
    }

    /// That of a worker group to its bootstrap settings.
    pub fn to_bootstrap(group: &Value) -> Option<Self> {
        Self::deserialize(&group["spec"]["template"]["spec"]["bootstrap"]["configRef"]).ok()
    }

    /// The API group of what it refers to.
    pub fn group(&self) -> &str {
        let of_version = self.api_version.split_once('/').map(|(group, _)| group);
        of_version.unwrap_or(&self.api_group)
    }
}

/// `spec.clusterNetwork`, as text.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterNetwork {
    pub pods: CidrBlocks,
    pub services: CidrBlocks,
    pub service_domain: String,
    pub api_server_port: Option<i64>,
    /// Those of a newer Cluster API, which a write must not remove.
    #[serde(flatten)]
    pub unknown: BTreeMap<String, Value>,
}

/// A list of ranges in `spec.clusterNetwork`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(
    default,
    rename_all = "camelCase",
    expecting = "an object with the list cidrBlocks"
)]
pub struct CidrBlocks {
    pub cidr_blocks: Vec<String>,
}

impl ClusterNetwork {
    /// `apiServerPort`, or else the usual one.
    pub fn port(&self) -> NonZeroU16 {
        let written = self.api_server_port.and_then(|port| port.try_into().ok());
        written
            .and_then(NonZeroU16::new)
            .unwrap_or(Endpoint::USUAL_PORT)
    }

    /// The ranges and the domain, with `null` for each that is unset, as a merge patch needs it.
    pub fn to_merge_patch(&self) -> Value {
        let blocks = |blocks: &CidrBlocks| {
            (!blocks.cidr_blocks.is_empty()).then(|| json!({"cidrBlocks": blocks.cidr_blocks}))
        };
        let domain = Some(&self.service_domain).filter(|domain| !domain.is_empty());
        json!({"pods": blocks(&self.pods), "services": blocks(&self.services), "serviceDomain": domain})
    }
}

/// `spec.topology`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterTopology {
    pub class: String,
    pub class_namespace: String,
    pub class_ref: ClassRef,
    pub version: String,
    pub variables: Vec<Variable>,
    pub control_plane: MachineGroup,
    pub workers: Workers,
    /// All its other fields.
    #[serde(flatten)]
    pub others: Value,
}

/// `spec.topology.classRef` of v1beta2.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ClassRef {
    pub name: String,
    pub namespace: String,
}

/// `spec.topology.workers`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Workers {
    pub machine_deployments: Vec<MachineGroup>,
    pub machine_pools: Vec<MachineGroup>,
}

/// The control plane, a MachineDeployment or a MachinePool in a topology.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MachineGroup {
    pub class: String,
    pub name: String,
    pub replicas: Option<u64>,
    pub metadata: Metadata,
    pub variables: Overrides,
    /// Its other fields, which Cluster API passes on to the group, as this API version spells them.
    #[serde(flatten)]
    pub passed_on: Value,
}

impl MachineGroup {
    /// A worker group's place in its Cluster.
    pub fn field(&self, kind: GroupKind) -> String {
        let name = self.name.clone();
        Group { kind, name }.field()
    }

    /// A worker group's own `version` as written, from Cluster API v1.15.
    pub fn own_version_text(&self) -> Option<&str> {
        self.passed_on["version"]
            .as_str()
            .filter(|text| !text.is_empty())
    }

    /// The same, if it parses.
    pub fn own_version(&self) -> Option<Version> {
        self.own_version_text()?.parse().ok()
    }

    /// An annotation that it has, or gets from its worker class.
    pub fn annotation<'a>(&'a self, class: Option<&'a WorkerClass>, key: &str) -> Option<&'a str> {
        let inherited = || class?.templates().metadata.annotations.get(key);
        let annotation = self.metadata.annotations.get(key).or_else(inherited);
        annotation.map(String::as_str)
    }
}

/// `variables` of a group of machines.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Overrides {
    pub overrides: Vec<Variable>,
}

/// A variable's name and value.
#[derive(Clone, Debug, PartialEq, Deserialize, serde::Serialize)]
pub struct Variable {
    pub name: String,
    #[serde(default)]
    pub value: Value,
    /// Cluster API has given this field up.
    #[serde(default, rename = "definitionFrom", skip_serializing)]
    pub definition_from: String,
}

impl Variable {
    /// A variable with that value.
    pub fn new(name: String, value: Value) -> Self {
        Self {
            name,
            value,
            definition_from: String::new(),
        }
    }
}

impl Cluster {
    /// Where its class is; nothing for a Cluster without a topology.
    pub fn class(&self) -> Option<Key> {
        let topology = &self.spec.topology;
        let (name, namespace) = match topology.class_ref.name.as_str() {
            "" => (&topology.class, &topology.class_namespace),
            _ => (&topology.class_ref.name, &topology.class_ref.namespace),
        };
        let namespace = if namespace.is_empty() {
            &self.metadata.namespace
        } else {
            namespace
        };
        (!name.is_empty()).then(|| Key::new(namespace, name))
    }

    /// Whether Cluster API has made its objects. From then on `BeforeClusterCreate` never runs again.
    pub fn is_provisioned(&self) -> bool {
        [&self.spec.infrastructure_ref, &self.spec.control_plane_ref]
            .into_iter()
            .flatten()
            .any(|to| !to.name.is_empty())
    }

    /// Whether it has a UID, a resource version or a network record, which only a management cluster gives it.
    pub fn was_stored(&self) -> bool {
        let metadata = &self.metadata;
        !metadata.uid.is_empty() || !metadata.resource_version.is_empty() || self.record().is_some()
    }

    /// Whether it is provisioned, with more evidence for that than its references, which any author can write.
    pub fn is_running(&self) -> bool {
        self.is_provisioned() && (self.is_known_to_run || self.was_stored())
    }

    /// Whether Cluster API leaves it alone. It does not even delete such a Cluster, so one that goes has moved.
    pub fn is_paused(&self) -> bool {
        let annotations = &self.metadata.annotations;
        self.spec.paused == Some(true)
            || annotations.contains_key(PAUSED_ANNOTATION)
            || annotations.contains_key(MOVE_ANNOTATION)
    }

    /// Whether it sets the variable, cluster-wide or for a group of machines.
    pub fn sets_variable(&self, name: &str) -> bool {
        let topology = &self.spec.topology;
        let has_it =
            |variables: &[Variable]| variables.iter().any(|variable| variable.name == name);
        has_it(&topology.variables)
            || has_it(&topology.control_plane.variables.overrides)
            || self
                .workers()
                .any(|(_, group)| has_it(&group.variables.overrides))
    }

    /// Whether `clusterctl move` is about to delete it here. It says so by replacing all annotations with one.
    pub fn is_leaving(&self) -> bool {
        self.spec.paused == Some(true)
            && self.record().is_none()
            && self.metadata.annotations.contains_key(MOVE_ANNOTATION)
    }

    /// The text of its record.
    pub fn record(&self) -> Option<&str> {
        self.metadata
            .annotations
            .get(RECORD_ANNOTATION)
            .map(String::as_str)
    }

    /// Its labels as a selector sees them, with those that Cluster API adds.
    ///
    /// A Cluster without a class gets the name label from v1.13.9 and v1.14.3 at the latest.
    pub fn selected_labels(&self) -> BTreeMap<String, String> {
        let mut labels = self.metadata.labels.clone();
        labels.insert(
            "cluster.x-k8s.io/cluster-name".into(),
            self.metadata.name.clone(),
        );
        if self.class().is_some() {
            labels.insert("topology.cluster.x-k8s.io/owned".into(), String::new());
        }
        labels
    }

    /// The endpoint in its spec, with its port.
    pub fn endpoint(&self) -> Option<Endpoint> {
        let endpoint = self.spec.control_plane_endpoint.parsed()?;
        Some(endpoint.or_port(self.spec.cluster_network.port()))
    }

    /// What classnet has published on it.
    pub fn published(&self) -> Published {
        Published::of(&self.metadata.annotations)
    }

    /// Its MachineDeployments, then its MachinePools.
    pub fn workers(&self) -> impl Iterator<Item = (GroupKind, &MachineGroup)> {
        let workers = &self.spec.topology.workers;
        let deployments = workers
            .machine_deployments
            .iter()
            .map(|group| (GroupKind::MachineDeployment, group));
        deployments.chain(
            workers
                .machine_pools
                .iter()
                .map(|group| (GroupKind::MachinePool, group)),
        )
    }
}
