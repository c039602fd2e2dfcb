//! One layer of a cluster's create-only values.

use std::collections::BTreeSet;
use std::fmt;

use super::{Command, Input, Phase, Source, Sourced};
use crate::net::{Domain, Endpoint, Family, IpFamily, PerFamily, Range};
use crate::text::list;

/// The values that cannot change once a Cluster is provisioned, each with its origin.
///
/// A Cluster's spec, its variables, a template and the record each give one such layer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Network {
    /// Empty if unset.
    pub pods: Vec<Sourced<Range>>,
    /// Empty if unset.
    pub services: Vec<Sourced<Range>>,
    pub dns_domain: Option<Sourced<Domain>>,
    pub node_mask_size: PerFamily<Sourced<u8>>,
    pub endpoint: Option<Sourced<Endpoint>>,
    pub init_phases: Option<Sourced<Vec<Phase>>>,
}

/// Any one value of a network. Two spellings of the same value are equal.
#[derive(Clone, Debug, PartialEq)]
pub enum NetworkValue {
    Ranges(Vec<Range>),
    Domain(Domain),
    Mask(u8),
    Endpoint(Endpoint),
    Phases(BTreeSet<Phase>),
}

impl fmt::Display for NetworkValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ranges(ranges) => f.write_str(&list(ranges.iter().map(|range| range.network()))),
            Self::Domain(domain) => domain.fmt(f),
            Self::Mask(mask) => mask.fmt(f),
            Self::Endpoint(endpoint) => endpoint.fmt(f),
            Self::Phases(phases) => f.write_str(&list(phases)),
        }
    }
}

impl Network {
    /// The values that are lists of ranges.
    pub const RANGES: [Input; 2] = [Input::Pods, Input::Services];
    /// The values that `spec.clusterNetwork` carries.
    pub const IN_SPEC: [Input; 3] = [Input::Pods, Input::Services, Input::DnsDomain];
    /// All of them.
    pub const INPUTS: [Input; 7] = [
        Input::Pods,
        Input::Services,
        Input::DnsDomain,
        Input::NodeMask(Family::V4),
        Input::NodeMask(Family::V6),
        Input::Endpoint,
        Input::Phases(Command::Init),
    ];

    /// These values, with each gap filled from `lower`.
    pub fn or(mut self, mut lower: Self) -> Self {
        if self.pods.is_empty() {
            self.pods = lower.pods;
        }
        if self.services.is_empty() {
            self.services = lower.services;
        }
        for family in Family::ALL {
            if self.node_mask_size[family].is_none() {
                self.node_mask_size[family] = lower.node_mask_size[family].take();
            }
        }
        self.dns_domain = self.dns_domain.or(lower.dns_domain);
        self.endpoint = self.endpoint.or(lower.endpoint);
        self.init_phases = self.init_phases.or(lower.init_phases);
        self
    }

    /// The pod or the service ranges, with their origins.
    pub fn sourced_ranges(&self, input: Input) -> &[Sourced<Range>] {
        match input {
            Input::Pods => &self.pods,
            _ => &self.services,
        }
    }

    /// The pod or the service ranges.
    pub fn ranges(&self, input: Input) -> Vec<Range> {
        let ranges = self.sourced_ranges(input);
        ranges.iter().map(|range| range.value).collect()
    }

    /// The families of the pod or the service ranges; nothing if they are unset.
    pub fn family(&self, input: Input) -> Option<IpFamily> {
        IpFamily::of(&self.ranges(input))
    }

    /// One value. The origin of a list of ranges is the one nearest to the Cluster's author.
    pub fn get(&self, input: Input) -> Option<Sourced<NetworkValue>> {
        match input {
            Input::Pods | Input::Services => {
                let origins = self.sourced_ranges(input).iter().map(|range| range.origin);
                let origin = origins.min()?;
                Some(origin.gives(NetworkValue::Ranges(self.ranges(input))))
            }
            Input::DnsDomain => Some(self.dns_domain.clone()?.map(NetworkValue::Domain)),
            Input::NodeMask(family) => Some(self.node_mask_size[family]?.map(NetworkValue::Mask)),
            Input::Endpoint => Some(self.endpoint.clone()?.map(NetworkValue::Endpoint)),
            Input::Phases(Command::Init) => {
                let phases = self.init_phases.clone()?;
                Some(phases.map(|phases| NetworkValue::Phases(phases.into_iter().collect())))
            }
            _ => None,
        }
    }

    /// One value without its origin, for comparing. An empty list of phases is no value.
    pub fn value(&self, input: Input) -> Option<NetworkValue> {
        match self.get(input)?.value {
            NetworkValue::Phases(phases) if phases.is_empty() => None,
            value => Some(value),
        }
    }

    /// Who supplied one value, if it is set.
    pub fn origin(&self, input: Input) -> Option<Source> {
        self.get(input).map(|value| value.origin)
    }

    /// Unsets one value.
    pub fn clear(&mut self, input: Input) {
        match input {
            Input::Pods => self.pods.clear(),
            Input::Services => self.services.clear(),
            Input::DnsDomain => self.dns_domain = None,
            Input::NodeMask(family) => self.node_mask_size[family] = None,
            Input::Endpoint => self.endpoint = None,
            Input::Phases(Command::Init) => self.init_phases = None,
            _ => {}
        }
    }

    /// Gives each value that `other` also has the origin that it has there.
    pub fn attribute_to(&mut self, other: &Self) {
        attribute(&mut self.pods, &other.pods);
        attribute(&mut self.services, &other.services);
        attribute(self.dns_domain.as_mut_slice(), other.dns_domain.as_slice());
        attribute(self.endpoint.as_mut_slice(), other.endpoint.as_slice());
        for family in Family::ALL {
            let mask = self.node_mask_size[family].as_mut_slice();
            attribute(mask, other.node_mask_size[family].as_slice());
        }
    }
}

fn attribute<T: PartialEq>(ours: &mut [Sourced<T>], theirs: &[Sourced<T>]) {
    let their_values = theirs.iter().map(|their| &their.value);
    if !ours.iter().map(|our| &our.value).eq(their_values) {
        return;
    }
    for (our, their) in ours.iter_mut().zip(theirs) {
        // What the control plane falls back on was not delivered, even if someone asked for the same.
        if our.origin != Source::Fallback {
            our.origin = their.origin;
        }
    }
}
