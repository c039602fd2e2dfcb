//! What a control plane refuses or cannot run, beyond what holds for all.

use super::View;
use crate::capi::{Role, Topology};
use crate::net::Range;
use crate::network::{Input, Network, Sourced};

/// A Cluster as a table's limits see it, and what they have found.
pub struct Limits<'a> {
    pub view: &'a View,
    pub topology: &'a Topology,
    /// `spec.clusterNetwork`.
    pub spec: &'a Network,
    pub runs: &'a Network,
    pub breaches: Vec<Breach>,
}

/// One limit that is broken.
pub struct Breach {
    pub about: About,
    /// The rest of a sentence that starts with what it is about.
    pub why: String,
    pub fix: String,
    /// False if the cluster may work all the same.
    pub is_sure: bool,
}

/// What breaks a limit.
pub enum About {
    Range(Input, Sourced<Range>),
    /// A value of `spec.clusterNetwork`.
    Spec(Input),
    /// A value that the cluster runs.
    Value(Input),
    /// A place in the template.
    Field(String),
}

impl Limits<'_> {
    /// The pod or the service ranges that the cluster runs.
    pub fn ranges(&self, input: Input) -> Vec<(Range, About)> {
        let ranges = self.runs.sourced_ranges(input).iter();
        ranges
            .map(|range| (range.value, About::Range(input, *range)))
            .collect()
    }

    /// The range at a place in the template, if that holds one.
    pub fn range_at(&self, place: &str) -> Option<Range> {
        self.view.at(place).as_str()?.parse().ok()
    }

    /// The cluster cannot work.
    pub fn refuse(&mut self, about: About, why: impl Into<String>, fix: impl Into<String>) {
        self.breaches.push(Breach {
            about,
            why: why.into(),
            fix: fix.into(),
            is_sure: true,
        });
    }

    /// The cluster may not do what was meant.
    pub fn doubt(&mut self, about: About, why: impl Into<String>, fix: impl Into<String>) {
        self.breaches.push(Breach {
            about,
            why: why.into(),
            fix: fix.into(),
            is_sure: false,
        });
    }

    /// The minor and the patch number of the control plane's Kubernetes version, if that is known.
    pub fn kubernetes_version(&self) -> Option<(u64, u64)> {
        let version = self.topology.item(Role::ControlPlane)?.version.as_ref()?;
        Some((version.0.minor, version.0.patch))
    }

    /// Reports a limit that only some versions have. `has_limit` is `None` if it is not known whether the
    /// version in use has it, which gives a warning.
    pub fn report_versioned(
        &mut self,
        has_limit: Option<bool>,
        about: About,
        reason: impl Into<String>,
        fix: impl Into<String>,
    ) {
        match has_limit {
            Some(true) => self.refuse(about, reason, fix),
            Some(false) => {}
            None => self.doubt(about, reason, fix),
        }
    }

    /// Refuses each of these ranges that overlaps a network of the service.
    pub fn keep_apart(&mut self, inputs: &[Input], name: &str, network: Range) {
        for &input in inputs {
            for (range, about) in self.ranges(input) {
                if range.span().overlaps(network.span()) {
                    let fix = format!("Choose a range outside {network}.");
                    self.refuse(about, format!("overlaps {name}, {network}"), fix);
                }
            }
        }
    }
}

impl About {
    pub fn field(place: impl Into<String>) -> Self {
        Self::Field(place.into())
    }
}
