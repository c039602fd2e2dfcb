//! The flags by which a component gets another range than the cluster's.

use std::fmt;

use super::manager::mask::allocates;
use super::{Cited, Facts, Field};
use crate::distro::kubeadm::Spec;
use crate::net::{Malformed, Range};
use crate::network::{Input, Source};

/// One such flag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RangeFlag {
    /// The controller manager cuts the nodes' blocks from it.
    Pods,
    /// The API server takes Services' addresses from it.
    Services,
    /// The controller manager deals no block that overlaps it.
    ManagerServices,
}

impl RangeFlag {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pods => "cluster-cidr",
            Self::Services | Self::ManagerServices => "service-cluster-ip-range",
        }
    }

    /// Where kubeadm's settings have it.
    pub fn args(self) -> &'static [&'static str] {
        match self {
            Self::Services => Spec::API_SERVER_ARGS,
            Self::Pods | Self::ManagerServices => Spec::MANAGER_ARGS,
        }
    }

    fn input(self) -> Input {
        match self {
            Self::Pods => Input::Pods,
            Self::Services | Self::ManagerServices => Input::Services,
        }
    }

    pub fn field(self, facts: &Facts) -> Option<Field> {
        match self {
            Self::Services => Some(facts.control_plane()?.flag_field(self.args(), self.name())),
            Self::Pods | Self::ManagerServices => Some(facts.manager()?.flag_field(self.name())),
        }
    }

    /// Nothing if it is not set, or has no effect.
    fn text(self, facts: &Facts) -> Option<&str> {
        if self == Self::Services {
            return facts.control_plane()?.spec.arg(self.args(), self.name());
        }
        let manager = facts.manager()?;
        let text = manager.flag(self.name())?;
        // A standalone server fails a Cluster for any error, and running ones have come past it with these.
        let may_run = facts.context.standalone && !facts.context.is_command;
        let is_spared = may_run && (facts.runs.pods.is_empty() || !manager.is_kubeadms());
        (allocates(facts, manager) && !is_spared).then_some(text)
    }
}

impl fmt::Display for RangeFlag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

pub(super) fn parse_ranges(text: &str) -> Result<Vec<Range>, Malformed> {
    text.split(',').map(str::parse).collect()
}

/// The flags of one Cluster that name other ranges than its own.
#[derive(Clone, Debug, Default)]
pub struct RangeFlags(Vec<(RangeFlag, Vec<Range>)>);

impl RangeFlags {
    /// Reads them, once the other facts are known.
    pub fn of(facts: &Facts) -> Self {
        let mut flags = Vec::new();
        for flag in [
            RangeFlag::Pods,
            RangeFlag::Services,
            RangeFlag::ManagerServices,
        ] {
            if let Some(Ok(ranges)) = flag.text(facts).map(parse_ranges)
                && ranges != facts.runs.ranges(flag.input())
            {
                flags.push((flag, ranges));
            }
        }
        Self(flags)
    }
}

impl Facts {
    fn flag_ranges(&self, flag: RangeFlag) -> Option<Vec<Cited<'_, Range>>> {
        let (_, ranges) = self.range_flags.0.iter().find(|(it, _)| *it == flag)?;
        let origin = self.origin(flag.input(), Source::Template).set_by(flag);
        Some(ranges.iter().map(|it| origin.cite(*it)).collect())
    }

    /// The ranges that the component with this flag really gets.
    pub(super) fn given_ranges(&self, flag: RangeFlag) -> Vec<Cited<'_, Range>> {
        let own = || self.ranges(flag.input()).collect();
        self.flag_ranges(flag).unwrap_or_else(own)
    }

    /// The ranges of a flag that reach beyond the cluster's own.
    pub(super) fn ranges_added_by(&self, flag: RangeFlag) -> Vec<Cited<'_, Range>> {
        let mut added = self.flag_ranges(flag).unwrap_or_default();
        let own = self.ranges(flag.input());
        added.retain(|it| {
            !own.clone()
                .any(|own| own.value.span().contains(it.value.span()))
        });
        added
    }

    /// Every range in which pods or Services may get an address.
    pub(super) fn used_ranges(&self, input: Input) -> impl Iterator<Item = Cited<'_, Range>> {
        let flag = match input {
            Input::Pods => RangeFlag::Pods,
            _ => RangeFlag::Services,
        };
        let mut superseded = self.superseded_ranges();
        superseded.retain(|range| range.origin.input == input);
        self.ranges(input)
            .chain(self.ranges_added_by(flag))
            .chain(superseded)
    }

    /// Those of pods, then those of Services.
    pub(super) fn all_used_ranges(&self) -> impl Iterator<Item = Cited<'_, Range>> {
        let pods = self.used_ranges(Input::Pods);
        pods.chain(self.used_ranges(Input::Services))
    }
}
