//! A read-only view of the kubeadm settings in a template, the same for v1beta1 and v1beta2.

use std::num::NonZeroU16;

use itertools::Itertools;
use serde_json::Value;

use super::templates::KINDS;
use crate::capi::{ApiVersion, Role};
use crate::net::{Endpoint, Family};
use crate::network::{Command, Input, NetworkValue};

/// The two kinds of template that hold kubeadm settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecKind {
    ControlPlane,
    Worker,
}

impl SpecKind {
    /// The keys that lead from the template to its kubeadm settings.
    pub fn path(self) -> &'static [&'static str] {
        match self {
            Self::ControlPlane => &["spec", "template", "spec", "kubeadmConfigSpec"],
            Self::Worker => &["spec", "template", "spec"],
        }
    }
}

/// The keys of kubeadm's three sections of configuration.
pub struct Section;

impl Section {
    /// Settings of the whole cluster.
    pub const CLUSTER: &str = "clusterConfiguration";
    /// Settings of the first control-plane machine.
    pub const INIT: &str = "initConfiguration";
    /// Settings of every other machine.
    pub const JOIN: &str = "joinConfiguration";

    /// The section that a command reads.
    pub fn of(command: Command) -> &'static str {
        if command == Command::Init {
            Self::INIT
        } else {
            Self::JOIN
        }
    }
}

/// The kubeadm settings of one template.
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a> {
    pub kind: SpecKind,
    pub api: ApiVersion,
    /// `null` where the template has none.
    pub root: &'a Value,
}

impl<'a> Spec<'a> {
    /// The path of the endpoint override.
    pub const ENDPOINT: &'static [&'static str] = &[Section::CLUSTER, "controlPlaneEndpoint"];
    /// The path of the address that joining nodes dial.
    pub const JOIN_ENDPOINT: &'static [&'static str] = &[
        Section::JOIN,
        "discovery",
        "bootstrapToken",
        "apiServerEndpoint",
    ];
    /// The path of the API server's extra names.
    pub const CERT_SANS: &'static [&'static str] = &[Section::CLUSTER, "apiServer", "certSANs"];
    /// The path of the API server's flags.
    pub const API_SERVER_ARGS: &'static [&'static str] =
        &[Section::CLUSTER, "apiServer", "extraArgs"];
    /// The path of the controller manager's flags.
    pub const MANAGER_ARGS: &'static [&'static str] =
        &[Section::CLUSTER, "controllerManager", "extraArgs"];
    /// The controller manager's mask flag that names no family.
    pub const PLAIN_MASK_FLAG: &'static str = "node-cidr-mask-size";

    /// The view of a template, unless it is of another kind.
    pub fn of(template: &'a Value) -> Option<Self> {
        let kind = template["kind"].as_str()?;
        let known = KINDS.iter().find(|known| known.kind == kind)?;
        let api_version = template["apiVersion"].as_str()?;
        api_version.strip_prefix(known.group)?.strip_prefix('/')?;
        let kind = match known.role {
            Role::ControlPlane => SpecKind::ControlPlane,
            _ => SpecKind::Worker,
        };
        let root = kind.path().iter().fold(template, |value, key| &value[key]);
        Some(Self {
            kind,
            api: ApiVersion::of(api_version),
            root,
        })
    }

    /// The path of a value in the `networking` section, if that has a place for it.
    pub fn networking_path(input: Input) -> Option<[&'static str; 3]> {
        let key = match input {
            Input::Pods => "podSubnet",
            Input::Services => "serviceSubnet",
            Input::DnsDomain => "dnsDomain",
            _ => return None,
        };
        Some([Section::CLUSTER, "networking", key])
    }

    /// A value as that section has it.
    pub fn networking_text(value: &NetworkValue) -> String {
        match value {
            NetworkValue::Ranges(ranges) => ranges.iter().join(","),
            other => other.to_string(),
        }
    }

    /// The value at a path; `null` if there is none.
    pub fn get(self, path: &[&str]) -> &'a Value {
        path.iter().fold(self.root, |value, key| &value[key])
    }

    /// The text at a path. Empty text counts as unset, as it does for Cluster API.
    pub fn text(self, path: &[&str]) -> Option<&'a str> {
        self.get(path).as_str().filter(|text| !text.is_empty())
    }

    /// The texts in the list at a path.
    pub fn texts(self, path: &[&str]) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.get(path)
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    }

    /// The phases that a command skips.
    pub fn skipped(self, command: Command) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.texts(&[Section::of(command), "skipPhases"])
    }

    /// A flag in the map or list at a path. Of repeated flags the last counts.
    pub fn arg(self, path: &[&str], name: &str) -> Option<&'a str> {
        match self.get(path) {
            Value::Array(args) => args
                .iter()
                .rfind(|arg| arg["name"] == name)
                .map(|arg| arg["value"].as_str().unwrap_or("")),
            args => args[name].as_str(),
        }
    }

    /// The port that the first API server listens on.
    pub fn bind_port(self) -> NonZeroU16 {
        let port = self
            .get(&[Section::INIT, "localAPIEndpoint", "bindPort"])
            .as_u64();
        port.and_then(|port| NonZeroU16::new(port.try_into().ok()?))
            .unwrap_or(Endpoint::USUAL_PORT)
    }

    /// Whether the value at a path is missing or holds only empty objects, which Cluster API drops.
    pub fn lacks(self, path: &[&str]) -> bool {
        fn is_hollow(value: &Value) -> bool {
            value.is_null()
                || value
                    .as_object()
                    .is_some_and(|fields| fields.values().all(is_hollow))
        }
        is_hollow(self.get(path))
    }

    /// Whether each control-plane machine runs an etcd member.
    pub fn has_local_etcd(self) -> bool {
        self.lacks(&[Section::CLUSTER, "etcd", "external"])
    }

    /// The commands that machines of this template run.
    pub fn commands(self) -> &'static [Command] {
        match self.kind {
            SpecKind::ControlPlane => &[Command::Init, Command::Join],
            SpecKind::Worker => &[Command::Join],
        }
    }
}

/// The controller manager's flag for the node mask of a family.
pub fn mask_flag(family: Family) -> &'static str {
    family.pick("node-cidr-mask-size-ipv4", "node-cidr-mask-size-ipv6")
}

/// Whether cloud-init or a shell fills the value in on the machine, so that it cannot be judged here.
pub fn is_filled_on_node(text: &str) -> bool {
    text.contains("{{") || text.contains('$')
}
