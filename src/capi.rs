//! Cluster API's objects and wire formats, read leniently in v1beta1 and v1beta2.

mod class;
mod cluster;
mod endpoint;
mod extension;
mod file;
mod labels;
mod managers;
pub mod names;
mod object;
mod patches;
mod published;
mod release;
mod request;
pub mod schema;
pub mod shape;
pub mod support;
mod topology;
mod version;
pub mod yaml;

pub use class::{Class, FilledSlot, TemplateRef, VariableDefinition, WorkerClass, template_name};
pub use cluster::{ClassRef, Cluster, ClusterNetwork, MachineGroup, Reference, Variable};
pub use endpoint::ApiEndpoint;
pub use extension::ExtensionConfig;
pub use file::file_content;
pub use labels::LabelSelector;
pub use managers::{GitOps, Keepers};
pub use object::{Key, Metadata, read};
pub use patches::{ClassPatch, External, InlineOperation, Selector, classnet_entry};
pub use published::Published;
pub use release::Capi;
pub use request::{Detail, HOOKS_API_VERSION, Keep, Sieve, TopologyRequest, parse_small};
pub use topology::{ClusterBuiltin, Group, GroupKind, Item, Role, Scale, Topology};

pub use version::{ApiVersion, Constraint, Minor, Version};

/// The name of the ExtensionConfig, and so the suffix of each handler's name in a class.
pub const EXTENSION_NAME: &str = "classnet";
/// The Cluster annotation that holds the record.
pub const RECORD_ANNOTATION: &str = "classnet.dev/record";
/// The Cluster annotation that lists waived rules.
pub const WAIVE_ANNOTATION: &str = "classnet.dev/waive";
/// Where `kubectl apply` keeps the file that it applied.
pub const LAST_APPLIED_ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
/// What `clusterctl move` replaces all annotations of an object with, just before it deletes it.
pub const MOVE_ANNOTATION: &str = "clusterctl.cluster.x-k8s.io/delete-for-move";
/// It pauses an object, as `spec.paused` does a Cluster.
pub const PAUSED_ANNOTATION: &str = "cluster.x-k8s.io/paused";

/// It keeps a worker group on its version while the Cluster is upgraded.
pub const DEFER_UPGRADE_ANNOTATION: &str = "topology.cluster.x-k8s.io/defer-upgrade";
/// The same for that group and all groups after it.
pub const HOLD_UPGRADE_ANNOTATION: &str = "topology.cluster.x-k8s.io/hold-upgrade-sequence";

/// The annotations with which the autoscaler is given a worker group's least and greatest size.
pub const AUTOSCALER_ANNOTATIONS: [&str; 2] = [
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size",
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size",
];

const STAND_IN_ANNOTATION: &str = "classnet.dev/stand-in";

/// The names under which classnet's handlers are registered.
pub mod handler {
    /// For `DiscoverVariables`.
    pub const VARIABLES: &str = "variables-v1";
    /// For `GeneratePatches`.
    pub const PATCHES: &str = "patches-v1";
    /// For `ValidateTopology`.
    pub const VALIDATE: &str = "validate-v1";
    /// For `BeforeClusterCreate`.
    pub const BEFORE_CREATE: &str = "before-create";
    /// For `BeforeClusterUpgrade`.
    pub const BEFORE_UPGRADE: &str = "before-upgrade";
}
