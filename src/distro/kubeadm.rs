//! kubeadm: Cluster API's own control plane and bootstrap provider.

mod convert;
pub mod coredns;
mod emptied;
mod file;
mod kubelet;
pub mod machines;
mod patch;
mod patch_file;
mod phase;
mod spec;
mod stored;
mod templates;
mod update;

pub use convert::{as_served, to_v1beta2, without_empties};
pub use emptied::is_emptied;
pub use file::{File, Joiner, Surroundings};
pub use kubelet::{Kubelet, KubeletKey};
pub use patch::{INERT_SAN, is_patched_field};
pub use phase::{Addon, dependants, etcd_phase, has_phase, phases};
use serde_json::Value;
pub use spec::{Section, Spec, SpecKind, is_filled_on_node, mask_flag};
pub use templates::running_as_template;

use self::update::Defaults;
use super::{Boot, Distro, Effect, ItemPatch, TemplateKind};
use crate::capi::{Capi, Topology};
use crate::json::Difference;
use crate::net::{Domain, Range};
use crate::network::{Desired, Network, Preset, Problem, Source};

pub struct Kubeadm;

impl Distro for Kubeadm {
    fn name(&self) -> &'static str {
        "kubeadm"
    }

    fn templates(&self) -> &'static [TemplateKind] {
        &templates::KINDS
    }

    fn boots(&self) -> &'static [Boot] {
        &templates::BOOTS
    }

    fn preset(&self, template: &Value, capi: Capi, problems: &mut Vec<Problem>) -> Preset {
        let Some(spec) = Spec::of(template) else {
            return Preset::default();
        };
        Preset {
            network: templates::network(spec, problems),
            beats_spec: capi.reads_template_networking(),
            // The controller manager exits on two spellings of one mask.
            takes_masks: spec
                .arg(Spec::MANAGER_ARGS, Spec::PLAIN_MASK_FLAG)
                .is_none(),
            ..Preset::default()
        }
    }

    fn fallback(&self) -> Network {
        Network {
            services: vec![Source::Fallback.gives(Range::v4([10, 96, 0, 0], 12))],
            dns_domain: Some(Source::Fallback.gives(Domain::cluster_local())),
            ..Network::default()
        }
    }

    fn deliver(&self, topology: &Topology, desired: &Desired) -> Result<Vec<ItemPatch>, String> {
        patch::deliver(topology, desired)
    }

    fn changes(&self, old: &Value, new: &Value, capi: Capi) -> Vec<(Difference, Effect)> {
        update::changes(old, new, capi, Defaults::Filled)
    }

    fn changes_for_pool(&self, old: &Value, new: &Value, capi: Capi) -> Vec<(Difference, Effect)> {
        // From v1.11 a KubeadmConfig has no defaults, so spelling one out changes it.
        match capi > Capi::OLDEST {
            true => update::changes(old, new, capi, Defaults::Unfilled),
            false => self.changes(old, new, capi),
        }
    }
}
