//! Where a control plane keeps each value. Places are JSON pointers from the template's `spec.template.spec`.

use serde_json::Value;

use super::Switch;
use crate::net::{Family, Range};
use crate::network::{Input, Sourced};

/// The places of one template. A value without a place cannot be delivered.
#[derive(Clone, Default)]
pub struct Layout {
    pub pods: Way,
    pub services: Way,
    pub domain: Way,
    /// Whether it runs no IPv6 range that it is given.
    pub is_ipv4_only: bool,
    pub dual_stack: Option<DualStack>,
    /// If `true`, patches derive the DNS address and the node masks from the first range alone, which every
    /// version of the provider runs.
    pub patches_first_range_only: bool,
    pub ports: Ports,
    pub dns: Option<Dns>,
    /// A list.
    pub cert_sans: Option<String>,
    /// Nothing if the controller manager is not the user's to set.
    pub manager_flags: Option<Flags>,
    pub endpoint: Override,
    pub kube_proxy: Option<Switch>,
    pub coredns: Option<Switch>,
    /// Fields without which the others beside and below them have no effect.
    pub companions: Vec<(String, Value)>,
    /// Where findings point, if the other places are not those of the user's file.
    pub written_at: Option<String>,
}

/// How a range or the domain gets to a control plane. Its own field beats `spec.clusterNetwork`.
#[derive(Clone, Default)]
pub struct Way {
    pub from_spec: Blocks,
    /// The field that it reads: a list, or a text with commas.
    pub read: Option<String>,
    /// The field that classnet writes.
    pub write: Option<String>,
    /// A list that may add a range of the other family.
    pub additional_ranges: Option<String>,
}

/// The ports on the control plane's machines that a load balancer must forward to.
#[derive(Clone, Default)]
pub struct Ports {
    /// The API server's port. `None` stands for 6443.
    pub api_server: Option<u16>,
    /// The other ports that nodes connect to at the Cluster's endpoint, each with the name of its service.
    pub additional: Vec<(u16, &'static str)>,
}

/// What a provider takes of a list in `spec.clusterNetwork`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Blocks {
    #[default]
    None,
    All,
    First,
    FirstIpv4,
}

/// Where the second family goes, if the usual fields hold only one range.
#[derive(Clone)]
pub struct DualStack {
    pub enabled: String,
    pub ipv6_pods: String,
    pub ipv6_services: String,
    /// `IPv4` or `IPv6`.
    pub primary: String,
}

/// The address of the cluster DNS Service.
#[derive(Clone)]
pub struct Dns {
    pub place: String,
    pub form: DnsForm,
    /// Whether it may be that of a resolver outside the cluster.
    pub may_be_elsewhere: bool,
}

/// How classnet writes the DNS addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DnsForm {
    Text,
    List,
    /// It does not, since the provider works them out.
    Derived,
}

/// The controller manager's flags.
#[derive(Clone)]
pub enum Flags {
    /// Items of `name=value`, which classnet writes after this prefix.
    List(String, &'static str),
    /// A map, on top of flags that always include a mask: the plain one, unless the cluster is dual-stack.
    OverMasks(String),
    Map(String),
}

/// How nodes are made to dial another address than the Cluster's endpoint.
#[derive(Clone, Default)]
pub enum Override {
    #[default]
    None,
    Host {
        way: Way,
        /// A field, and the text that it needs for the host to count.
        method: Option<(String, &'static str)>,
        /// Whether the template has chosen another way to find the servers, which a default leaves alone.
        has_other_way: bool,
        /// The ports that nodes dial, which the override cannot change.
        ports: Vec<u16>,
    },
    /// Through the join settings of kubeadm's workers. An IP address also goes to this field.
    Workers(Option<String>),
}

impl Layout {
    /// That of a range or the domain.
    pub fn way(&self, input: Input) -> &Way {
        match input {
            Input::Pods => &self.pods,
            Input::Services => &self.services,
            _ => &self.domain,
        }
    }

    /// Whether a value of this kind can arrive.
    pub fn takes(&self, input: Input) -> bool {
        match input {
            Input::Pods | Input::Services | Input::DnsDomain => self.way(input).is_open(),
            Input::NodeMask(_) => self.manager_flags.is_some(),
            Input::Endpoint => !matches!(self.endpoint, Override::None),
            Input::CertSans => self.cert_sans.is_some(),
            _ => false,
        }
    }

    /// Where a template sets a value, or would.
    pub fn place(&self, input: Input) -> Option<&str> {
        let place = match (input, &self.endpoint) {
            (Input::Pods | Input::Services | Input::DnsDomain, _) => self.way(input).field(),
            (Input::NodeMask(_), _) => self.manager_flags.as_ref().map(Flags::place),
            (Input::Endpoint, Override::Host { way, .. }) => way.field(),
            (Input::CertSans, _) => self.cert_sans.as_deref(),
            _ => None,
        };
        self.written_at.as_deref().or(place)
    }
}

impl Way {
    /// Only through `spec.clusterNetwork`.
    pub fn spec(blocks: Blocks) -> Self {
        Self {
            from_spec: blocks,
            ..Self::default()
        }
    }

    /// The same with a field of its own, which classnet writes.
    pub fn and_field(self, place: impl Into<String>) -> Self {
        let place = place.into();
        Self {
            write: Some(place.clone()),
            ..self.and_reading(place)
        }
    }

    /// The same with a field that classnet only reads.
    pub fn and_reading(self, place: impl Into<String>) -> Self {
        Self {
            read: Some(place.into()),
            ..self
        }
    }

    /// Only through a field of its own.
    pub fn own(place: impl Into<String>) -> Self {
        Self::default().and_field(place)
    }

    fn is_open(&self) -> bool {
        self.from_spec != Blocks::None || self.write.is_some()
    }

    fn field(&self) -> Option<&str> {
        self.read.as_deref().or(self.write.as_deref())
    }
}

impl Blocks {
    pub fn of(self, ranges: &[Sourced<Range>]) -> Vec<Sourced<Range>> {
        let mut all = ranges.iter().copied();
        match self {
            Self::None => Vec::new(),
            Self::All => all.collect(),
            Self::First => all.take(1).collect(),
            Self::FirstIpv4 => Vec::from_iter(all.find(|it| it.value.family() == Family::V4)),
        }
    }
}

impl DualStack {
    pub fn ipv6(&self, input: Input) -> &str {
        match input {
            Input::Pods => &self.ipv6_pods,
            _ => &self.ipv6_services,
        }
    }
}

impl Flags {
    pub fn place(&self) -> &str {
        match self {
            Self::List(place, _) | Self::OverMasks(place) | Self::Map(place) => place,
        }
    }
}
