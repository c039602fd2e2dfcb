//! A Cluster's templates and variables as the topology hooks see them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::class::template_name;
use super::object::group_kind;
use super::{Capi, Cluster, ClusterNetwork, Key, Published, STAND_IN_ANNOTATION, Version};

/// What one call of `GeneratePatches` or `ValidateTopology` is about.
#[derive(Clone, Debug)]
pub struct Topology {
    pub capi: Capi,
    pub cluster: ClusterBuiltin,
    /// The cluster-wide variables, without `builtin`.
    pub variables: BTreeMap<String, Value>,
    pub items: Vec<Item>,
}

/// What the hooks learn of the Cluster itself.
#[derive(Clone, Debug, Default)]
pub struct ClusterBuiltin {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub labels: BTreeMap<String, String>,
    /// The topology's, which its machines have or are being upgraded to.
    pub version: Option<Version>,
    pub network: ClusterNetwork,
    /// The text of the record annotation.
    pub record: Option<String>,
    /// From a hook request, only the list for proxies.
    pub published: Published,
    /// The text of the waiver annotation.
    pub waived: String,
}

impl ClusterBuiltin {
    /// What the hooks would learn of this Cluster.
    pub fn of(cluster: &Cluster) -> Self {
        let Key { namespace, name } = cluster.metadata.key();
        Self {
            name,
            namespace,
            uid: cluster.metadata.uid.clone(),
            labels: cluster.metadata.labels.clone(),
            version: cluster.spec.topology.version.parse().ok(),
            network: cluster.spec.cluster_network.clone(),
            record: cluster.record().map(Into::into),
            published: cluster.published(),
            waived: cluster.metadata.waived().into(),
        }
    }

    /// Where the Cluster is.
    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }
}

/// What a template is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Role {
    Infrastructure,
    ControlPlane,
    ControlPlaneMachine,
    Bootstrap,
    Machine,
}

impl Role {
    /// Whether it says how machines boot. Each group of machines has one such template.
    pub fn configures_machines(self) -> bool {
        matches!(self, Self::ControlPlane | Self::Bootstrap)
    }
}

/// The two kinds of worker group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum GroupKind {
    MachineDeployment,
    MachinePool,
}

impl GroupKind {
    /// Both.
    pub const ALL: [Self; 2] = [Self::MachineDeployment, Self::MachinePool];

    /// The key of such a group under `builtin`.
    pub fn builtin(self) -> &'static str {
        match self {
            Self::MachineDeployment => "machineDeployment",
            Self::MachinePool => "machinePool",
        }
    }
}

/// A worker group, by its name in the topology.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    pub kind: GroupKind,
    pub name: String,
}

impl Group {
    /// That of a MachineDeployment or a MachinePool object.
    pub fn of(object: &Value) -> Self {
        let kind = match object["kind"] == "MachinePool" {
            true => GroupKind::MachinePool,
            false => GroupKind::MachineDeployment,
        };
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        Self {
            kind,
            name: name.into(),
        }
    }

    /// Its place in a Cluster.
    pub fn field(&self) -> String {
        format!(
            "spec.topology.workers.{}s[{}]",
            self.kind.builtin(),
            self.name
        )
    }
}

/// How many machines a group has and may come to have.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    pub replicas: u64,
    /// The most that the autoscaler may ask for, plus the extra machines of a rollout.
    pub peak: u64,
}

/// One template in one role.
#[derive(Clone, Debug)]
pub struct Item {
    pub uid: String,
    pub role: Role,
    pub group: Option<Group>,
    /// The Kubernetes version of its machines, which lags the topology's during an upgrade.
    pub version: Option<Version>,
    /// Its worker group's `version` in the topology. Cluster API v1.15 validates that, and does not apply it.
    pub own_version: Option<Version>,
    pub scale: Scale,
    /// Each replaces the cluster-wide variable of its name.
    pub overrides: BTreeMap<String, Value>,
    /// From a hook request, only the parts that classnet reads. The Clusters of a class share it while it is the same.
    pub object: Arc<Value>,
    /// It is an object of a Cluster without a class, put into the shape of its template.
    pub is_plain: bool,
}

impl Item {
    /// A template in a role, for no machines yet.
    pub fn new(role: Role, object: impl Into<Arc<Value>>) -> Self {
        Self {
            uid: String::new(),
            role,
            group: None,
            version: None,
            own_version: None,
            scale: Scale::default(),
            overrides: BTreeMap::new(),
            object: object.into(),
            is_plain: false,
        }
    }

    /// Whether the template itself was not read.
    pub fn is_stand_in(&self) -> bool {
        self.object["metadata"]["annotations"]
            .get(STAND_IN_ANNOTATION)
            .is_some()
    }

    /// The template's API version.
    pub fn api_version(&self) -> &str {
        self.object["apiVersion"].as_str().unwrap_or_default()
    }

    /// The template's kind.
    pub fn kind(&self) -> &str {
        self.object["kind"].as_str().unwrap_or_default()
    }

    /// The kind that its file has.
    pub fn written_kind(&self) -> &str {
        let plain = self.kind().strip_suffix("Template");
        plain.filter(|_| self.is_plain).unwrap_or(self.kind())
    }

    /// How a message names it.
    pub fn title(&self) -> String {
        match self.is_plain {
            true => format!("{} {}", self.written_kind(), self.name()),
            false => format!("template {}", self.name()),
        }
    }

    /// The template's kind with its API group.
    pub fn group_kind(&self) -> String {
        group_kind(self.api_version(), self.kind())
    }

    /// The template's name, or `(inline)` for an inline template, which has none.
    pub fn name(&self) -> &str {
        template_name(&self.object)
    }

    /// The place in a Cluster of the machines that it is for.
    pub fn machines_field(&self) -> String {
        self.group
            .as_ref()
            .map_or_else(|| "spec.topology.controlPlane".into(), Group::field)
    }
}

impl Topology {
    /// That of a Cluster alone, without variables and templates.
    pub fn bare(cluster: &Cluster, capi: Capi) -> Self {
        Self {
            capi,
            cluster: ClusterBuiltin::of(cluster),
            variables: BTreeMap::new(),
            items: Vec::new(),
        }
    }

    /// The first item in a role.
    pub fn item(&self, role: Role) -> Option<&Item> {
        self.items.iter().find(|item| item.role == role)
    }

    /// The control plane's template; `null` if there is none.
    pub fn control_plane(&self) -> &Value {
        self.item(Role::ControlPlane)
            .map_or(&Value::Null, |item| &item.object)
    }
}
