//! One document as an object of a kind that matters.

mod untyped;

use serde::de::DeserializeOwned;
use serde_json::Value;

use self::untyped::read_with_placeholders;
use super::Home;
use super::source::Place;
use super::unreadable::Unreadable;
use crate::capi::shape::{self, Shape, Stray, StrayKind};
use crate::capi::{
    self, Class, Cluster, EXTENSION_NAME, ExtensionConfig, Keepers, LAST_APPLIED_ANNOTATION,
};
use crate::json::{take, text};
use crate::neighbours;

/// The ends of the kinds that a Cluster without a class, or one of its worker groups, refers to.
const PART_KINDS: [&str; 4] = ["Cluster", "ControlPlane", "MachinePool", "Config"];
const PROVIDER_GROUPS: [&str; 3] = [
    "bootstrap.cluster.x-k8s.io",
    "controlplane.cluster.x-k8s.io",
    "infrastructure.cluster.x-k8s.io",
];
/// The annotations that say nothing of what an object is meant to be.
const BOOKKEEPING: [&str; 3] = [
    "cluster.x-k8s.io/conversion-data",
    "config.kubernetes.io/origin",
    "alpha.config.kubernetes.io/transformations",
];

/// What `${...}` means in a field of a Cluster or class.
#[derive(Clone, Copy, PartialEq)]
pub enum PlaceholderMeaning {
    /// It should have been substituted, so the object is rejected if the field is essential.
    Unexpected,
    /// It is applied as it is, and validated as any other string.
    Literal,
    /// It stands for a value of any type.
    Unknown,
}

/// An object in its type, with all its fields kept for the commands that edit it.
#[derive(Clone, Debug)]
pub struct Entry<T> {
    /// Boxed, because a fleet's entries are moved and sorted on one core.
    pub object: Box<T>,
    pub keepers: Keepers,
    pub home: Home,
    /// Text, because a tree of ten thousand Clusters takes ten times the memory.
    pub(super) json: String,
    pub(super) place: Option<Place>,
}

impl<T: DeserializeOwned> Entry<T> {
    fn read(
        value: Value,
        keepers: Keepers,
        shape: Shape,
        meaning: PlaceholderMeaning,
        strays_of: fn(&mut T) -> &mut Vec<Stray>,
    ) -> Result<Self, Unreadable> {
        let json = serde_json::to_string(&value).unwrap_or_default();
        let strays = shape::strays(shape, &value);
        let hides_topology = |stray: &&Stray| {
            let is_near = matches!(
                stray.kind,
                StrayKind::Misspelt("spec" | "topology") | StrayKind::Misplaced
            );
            is_near && value["kind"] == "Cluster" && value["spec"]["topology"].is_null()
        };
        let is_unreadable =
            |stray: &&Stray| matches!(stray.kind, StrayKind::List | StrayKind::Conflict);
        if let Some(stray) = strays
            .iter()
            .find(|it| is_unreadable(it) || hides_topology(it))
        {
            return Err(Unreadable::stray(&value, stray));
        }
        if let Some(why) = Unreadable::unfinished(&value, meaning != PlaceholderMeaning::Unexpected)
        {
            return Err(why);
        }
        let mut object: Box<T> = match meaning == PlaceholderMeaning::Unknown {
            true => read_with_placeholders(value)?,
            false => capi::read(value).map_err(|why| {
                Unreadable::mistyped(&serde_json::from_str(&json).unwrap_or_default(), &why)
            })?,
        };
        *strays_of(&mut object) = strays;
        Ok(Self {
            object,
            keepers,
            home: Home::default(),
            json,
            place: None,
        })
    }
}

impl<T> Entry<T> {
    pub(super) fn at(self, home: &Home, place: Option<Place>) -> Self {
        Self {
            home: home.clone(),
            place,
            ..self
        }
    }

    /// Whether another has the same content.
    pub fn equals(&self, other: &Self) -> bool {
        self.json == other.json
    }

    /// The same object for another inventory, which lacks its file.
    pub fn without_place(self) -> Self {
        Self {
            place: None,
            ..self
        }
    }

    /// The object as it was written.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// An object of a kind that matters.
#[derive(Debug)]
pub enum Object {
    Cluster(Entry<Cluster>),
    /// A Cluster without a topology.
    Classless(Entry<Cluster>),
    Class(Entry<Class>),
    /// A template, a control plane, or another object that a Cluster without a class is made of.
    Part(Value),
    /// An add-on, the manifests of one, or an IPAM pool.
    Neighbour(Value),
    /// classnet's own.
    Config(Box<ExtensionConfig>),
}

impl Object {
    /// Nothing for an unrelated kind.
    pub fn read(value: Value) -> Result<Option<Self>, Unreadable> {
        Self::read_with(value, PlaceholderMeaning::Unexpected)
    }

    /// The same for a document in which `${...}` has that `meaning`.
    pub(super) fn read_with(
        mut value: Value,
        meaning: PlaceholderMeaning,
    ) -> Result<Option<Self>, Unreadable> {
        let keepers = Keepers::of(&value["metadata"]);
        drop_bookkeeping(&mut value);
        let (group, _) = text(&value["apiVersion"])
            .split_once('/')
            .unwrap_or_default();
        let object = match (group, text(&value["kind"])) {
            ("cluster.x-k8s.io", "Cluster") => {
                let has_topology = !value["spec"]["topology"].is_null();
                let entry =
                    Entry::<Cluster>::read(value, keepers, shape::CLUSTER, meaning, |it| {
                        &mut it.strays
                    })?;
                match has_topology {
                    true => Self::Cluster(entry),
                    false => Self::Classless(entry),
                }
            }
            ("cluster.x-k8s.io", "ClusterClass") => {
                let written = value.clone();
                let mut entry =
                    Entry::<Class>::read(value, keepers, shape::CLASS, meaning, |it| {
                        &mut it.strays
                    })?;
                entry.object.written = written;
                Self::Class(entry)
            }
            ("runtime.cluster.x-k8s.io", "ExtensionConfig")
                if value["metadata"]["name"] == EXTENSION_NAME =>
            {
                let config = capi::read(value.clone());
                Self::Config(config.map_err(|why| Unreadable::mistyped(&value, &why))?)
            }
            (group, kind) if is_part(group, kind, &value["metadata"]) => Self::Part(value),
            _ if neighbours::is_neighbour(&value) => Self::Neighbour(value),
            _ => return Unreadable::disguised(&value).map_or(Ok(None), Err),
        };
        Ok(Some(object))
    }

    /// Whether it holds other objects as its `items`.
    pub fn is_list(value: &Value) -> bool {
        text(&value["kind"]).ends_with("List") && value["items"].is_array()
    }
}

/// What Cluster API makes from a class does not count, except the control plane that runs. Nor does what it makes for one machine.
fn is_part(group: &str, kind: &str, metadata: &Value) -> bool {
    let is_from_class = metadata["labels"]
        .get("topology.cluster.x-k8s.io/owned")
        .is_some();
    let mut owners = metadata["ownerReferences"].as_array().into_iter().flatten();
    if owners.any(|owner| owner["kind"] == "Machine") {
        return false;
    }
    if is_from_class {
        return kind == "KubeadmControlPlane";
    }
    kind.ends_with("Template")
        || (group == "cluster.x-k8s.io" && matches!(kind, "MachineDeployment" | "MachinePool"))
        || (PROVIDER_GROUPS.contains(&group) && PART_KINDS.iter().any(|end| kind.ends_with(end)))
}

/// Drops what is large in an export. Who wrote a field matters only until a Cluster is provisioned.
fn drop_bookkeeping(object: &mut Value) {
    take(object, &["status"]);
    let mut dropped = BOOKKEEPING.to_vec();
    if object["kind"] != "Cluster" || !object["spec"]["controlPlaneRef"].is_null() {
        take(object, &["metadata", "managedFields"]);
        dropped.push(LAST_APPLIED_ANNOTATION);
    }
    for annotation in dropped {
        take(object, &["metadata", "annotations", annotation]);
    }
}
