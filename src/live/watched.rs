//! What the watch cache keeps of every Cluster and class.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::cached_cluster::CachedCluster;
use super::mirror::{Snapshot, Watched};
use crate::alloc::{Claim, Claimant, Fleet, State, endpoint_pools_of, pools_of};
use crate::capi::{
    ApiEndpoint, ClassRef, Cluster, ClusterNetwork, External, Key, MOVE_ANNOTATION, Reference,
};
use crate::net::Endpoint;
use crate::network::Defaults;
use crate::network::settings::{Settings, overlay};

/// While a Cluster has this annotation, Cluster API starts no upgrade of it.
pub const UPGRADE_BLOCK_ANNOTATION: &str = "before-upgrade.hook.cluster.cluster.x-k8s.io/classnet";

/// A Cluster in the watch cache.
pub struct WatchedCluster {
    pub uid: String,
    pub state: State,
    /// With its port.
    pub endpoint: Option<Endpoint>,
    pub class: Option<Key>,
    /// `None` unless it is provisioned and has a class.
    pub cached: Option<Arc<CachedCluster>>,
    /// It has classnet's annotation that blocks an upgrade.
    pub has_upgrade_block: bool,
    labels: BTreeMap<String, String>,
    /// Before its class's pools are applied, since those may change.
    claim: Claim,
    has_move_mark: bool,
}

/// The fields of a Cluster that are read from a list. A fault in any other must not stop the list of all.
#[derive(Clone, Deserialize)]
#[serde(try_from = "UntypedCluster")]
pub struct ClusterWire {
    cluster: Cluster,
    cached: Option<Arc<CachedCluster>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct UntypedCluster {
    #[serde(default)]
    api_version: String,
    metadata: MetadataWire,
    #[serde(default)]
    spec: serde_json::Map<String, Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MetadataWire {
    name: String,
    namespace: String,
    uid: String,
    resource_version: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SpecWire {
    paused: Option<bool>,
    cluster_network: ClusterNetwork,
    control_plane_endpoint: ApiEndpoint,
    infrastructure_ref: Option<Reference>,
    control_plane_ref: Option<Reference>,
    topology: TopologyWire,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TopologyWire {
    class: String,
    class_namespace: String,
    class_ref: ClassRef,
}

impl TryFrom<UntypedCluster> for ClusterWire {
    type Error = serde_json::Error;

    fn try_from(untyped: UntypedCluster) -> serde_json::Result<Self> {
        let (metadata, spec) = (untyped.metadata, SpecWire::deserialize(&untyped.spec)?);
        let mut cluster = Cluster {
            api_version: untyped.api_version,
            ..Cluster::default()
        };
        cluster.metadata.name = metadata.name;
        cluster.metadata.namespace = metadata.namespace;
        cluster.metadata.uid = metadata.uid;
        cluster.metadata.resource_version = metadata.resource_version;
        cluster.metadata.labels = metadata.labels;
        cluster.metadata.annotations = metadata.annotations;
        cluster.spec.paused = spec.paused;
        cluster.spec.cluster_network = spec.cluster_network;
        cluster.spec.control_plane_endpoint = spec.control_plane_endpoint;
        cluster.spec.infrastructure_ref = spec.infrastructure_ref;
        cluster.spec.control_plane_ref = spec.control_plane_ref;
        cluster.spec.topology.class = spec.topology.class;
        cluster.spec.topology.class_namespace = spec.topology.class_namespace;
        cluster.spec.topology.class_ref = spec.topology.class_ref;
        let is_cached = cluster.is_provisioned() && cluster.class().is_some();
        let cached = is_cached.then(|| CachedCluster::new(&cluster, untyped.spec.into()).into());
        Ok(Self { cluster, cached })
    }
}

impl Watched for WatchedCluster {
    const KIND: &str = "Cluster";
    type Wire = ClusterWire;

    fn keep(ClusterWire { cluster, cached }: ClusterWire) -> (Key, u64, Self) {
        let key = cluster.metadata.key();
        let version = cluster.metadata.resource_version.parse().unwrap_or(0);
        let state = match (cluster.is_provisioned(), cluster.is_paused()) {
            (false, _) => State::Waiting,
            (true, false) => State::Running,
            (true, true) => State::Paused,
        };
        let kept = Self {
            state,
            endpoint: cluster.endpoint(),
            class: cluster.class(),
            cached,
            has_upgrade_block: cluster
                .metadata
                .annotations
                .contains_key(UPGRADE_BLOCK_ANNOTATION),
            claim: Claim::of_cluster(&cluster),
            has_move_mark: cluster.metadata.annotations.contains_key(MOVE_ANNOTATION),
            uid: cluster.metadata.uid,
            labels: cluster.metadata.labels,
        };
        (key, version, kept)
    }

    fn uid(&self) -> &str {
        &self.uid
    }

    /// No later list would show that a Cluster was paused when it went.
    fn is_urgent(&self) -> bool {
        self.state == State::Paused
    }

    /// clusterctl's mark replaces all annotations, so the record and the ranges that only it told of are gone.
    fn follow(&mut self, earlier: &Self) {
        if self.has_move_mark {
            self.claim = earlier.claim.clone().and(&self.claim);
        }
    }

    fn share_memory(&mut self, cached: &Self) {
        if self.cached == cached.cached {
            self.cached.clone_from(&cached.cached);
        }
    }
}

/// A class, as far as its pools go.
pub struct WatchedClass {
    uid: String,
    /// Those of classnet's entry, if it has one.
    pub settings: Option<Settings>,
}

#[derive(Clone, Deserialize)]
pub struct ClassWire {
    metadata: MetadataWire,
    #[serde(default)]
    spec: ClassSpecWire,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct ClassSpecWire {
    patches: Vec<PatchWire>,
}

#[derive(Clone, Deserialize)]
struct PatchWire {
    external: Option<External>,
}

impl Watched for WatchedClass {
    const KIND: &str = "ClusterClass";
    type Wire = ClassWire;

    fn keep(ClassWire { metadata, spec }: ClassWire) -> (Key, u64, Self) {
        let mut entries = spec.patches.into_iter().filter_map(|patch| patch.external);
        let settings = entries
            .find(External::is_classnet)
            .map(|entry| entry.settings);
        let key = Key::new(&metadata.namespace, &metadata.name);
        let version = metadata.resource_version.parse().unwrap_or(0);
        (
            key,
            version,
            Self {
                uid: metadata.uid,
                settings,
            },
        )
    }

    fn uid(&self) -> &str {
        &self.uid
    }
}

/// The defaults of each class that names classnet.
#[derive(Default)]
pub struct Classes {
    pub present: BTreeMap<Key, Defaults>,
    /// A move deletes a class just after its Clusters, whose claims need its pools.
    deleted: BTreeMap<Key, Defaults>,
}

impl Classes {
    /// `shared` are the ExtensionConfig's settings.
    pub fn new(copy: &Snapshot<WatchedClass>, shared: &Settings) -> Self {
        let parse = |class: &WatchedClass| {
            Some(Defaults::parse(&overlay(shared, class.settings.as_ref()?)))
        };
        let mut classes = Self::default();
        for (key, class) in &copy.objects {
            if let Some(defaults) = parse(class) {
                classes.present.insert(key.clone(), defaults);
            }
        }
        for gone in copy
            .departed
            .iter()
            .filter(|gone| !copy.objects.contains_key(&gone.key))
        {
            if let Some(defaults) = parse(&gone.object) {
                classes.deleted.insert(gone.key.clone(), defaults);
            }
        }
        classes
    }

    /// The mirrored Clusters with their claims under these classes.
    pub fn fleet<'a>(&self, copy: &'a Snapshot<WatchedCluster>) -> Fleet<'a> {
        let no_class = Defaults::none();
        let claimant = |key: &'a Key, cluster: &'a WatchedCluster, state| {
            let class = cluster.class.as_ref();
            let defaults =
                class.and_then(|class| self.present.get(class).or(self.deleted.get(class)));
            let claim = cluster
                .claim
                .clone()
                .under(defaults.unwrap_or(&no_class), &cluster.labels);
            Claimant {
                key,
                uid: &cluster.uid,
                claim,
                state,
            }
        };
        let mut fleet = Fleet {
            pools: pools_of(self.present.values().chain(self.deleted.values())),
            endpoint_pools: endpoint_pools_of(self.present.values().chain(self.deleted.values())),
            ..Fleet::default()
        };
        for (key, cluster) in &copy.objects {
            fleet.present.push(claimant(key, cluster, cluster.state));
        }
        for gone in &copy.departed {
            if gone.object.state == State::Paused {
                fleet
                    .departed
                    .push(claimant(&gone.key, &gone.object, State::Moved));
            } else if gone.is_last_state {
                fleet
                    .departed
                    .push(claimant(&gone.key, &gone.object, State::Deleted));
            }
        }
        fleet
    }
}
