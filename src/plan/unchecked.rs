//! What a verdict does not cover.

use serde::Serialize;

use super::Plan;
use crate::capi::Role;
use crate::distro;
use crate::distro::kubeadm::{Kubelet, Spec};
use crate::rules::Finding;
use crate::rules::twin::{NOT_EVALUATED, PATCH_FAILED};
use crate::text::list;

/// Something that could not be looked at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unchecked {
    pub what: Aspect,
    pub reason: String,
}

/// The parts of a Cluster that can go unchecked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Aspect {
    Class,
    Patches,
    ControlPlane,
    Nodes,
    Addons,
    /// The fields whose placeholders have no value.
    Values,
}

impl Aspect {
    /// It is unchecked for this reason.
    pub fn unchecked(self, reason: impl Into<String>) -> Unchecked {
        Unchecked {
            what: self,
            reason: reason.into(),
        }
    }
}

impl Unchecked {
    /// What a finding says was not worked out, if it is such a one.
    pub fn of(finding: &Finding) -> Option<Self> {
        let is_about_patch = finding.field.path.starts_with("spec.patches[");
        let what = match finding.rule {
            rule if rule == PATCH_FAILED.name => Aspect::Patches,
            rule if rule == NOT_EVALUATED.name && is_about_patch => Aspect::Patches,
            rule if rule == NOT_EVALUATED.name => Aspect::Class,
            _ => return None,
        };
        Some(what.unchecked(&finding.message))
    }
}

impl Plan {
    /// That a stand-in has the place of its endpoint, in words.
    pub fn stand_in_endpoint(&self) -> Option<String> {
        let facts = &self.facts;
        let pool = facts.defaults().endpoint_pool.as_ref()?;
        let host = &facts.desired.pool_endpoint()?.value.host;
        let reason =
            format!("its endpoint is not known, so {host} stands in for an address of {pool}");
        facts.known_endpoint().is_none().then_some(reason)
    }

    /// Adds a part that its findings do not cover.
    pub fn add_unchecked(&mut self, unchecked: Unchecked) {
        self.gaps.push(unchecked);
    }

    /// What could not be read of its add-ons.
    pub fn unchecked_addons(&self) -> impl Iterator<Item = &Unchecked> {
        self.gaps.iter().filter(|gap| gap.what == Aspect::Addons)
    }

    /// All that its findings say nothing about. No waiver or setting hides these.
    pub fn unchecked(&self) -> Vec<Unchecked> {
        let mut unchecked = self.gaps.clone();
        if let Some(item) = self.facts.topology.item(Role::ControlPlane)
            && !distro::knows(item.api_version(), item.kind())
        {
            let kind = item.kind().trim_end_matches("Template");
            unchecked.push(Aspect::ControlPlane.unchecked(format!(
                "classnet does not know {kind}, and takes it to run what spec.clusterNetwork says"
            )));
        }
        for path in self.facts.kubelets().flat_map(Kubelet::unread_files) {
            unchecked.push(Aspect::Patches.unchecked(format!(
                "kubelet's patch file {path} cannot be read, so its domain, resolver and maxPods were not compared"
            )));
        }
        let control_plane = self.facts.topology.item(Role::ControlPlane);
        let spec = control_plane.and_then(|item| Spec::of(&item.object));
        for path in spec.into_iter().flat_map(Spec::network_patch_files) {
            unchecked.push(Aspect::Patches.unchecked(format!(
                "the patch file {path} may set network flags, and only those in extraArgs were judged"
            )));
        }
        let missing = &self.facts.node_network.missing;
        if !missing.is_empty() && self.facts.nodes().is_empty() {
            let reason = format!(
                "the machines take addresses from {}, which is not among the objects",
                list(missing)
            );
            unchecked.push(Aspect::Nodes.unchecked(reason));
        }
        unchecked.extend(
            self.stand_in_endpoint()
                .map(|why| Aspect::ControlPlane.unchecked(why)),
        );
        if self.is_validated() && self.facts.all_nodes().is_empty() && missing.is_empty() {
            unchecked.push(Aspect::Nodes.unchecked(
                "the node network is not known, so no range was compared with it; \
                 the settings nodes and nodesFrom give it",
            ));
        }
        unchecked.sort();
        unchecked.dedup();
        unchecked
    }
}
