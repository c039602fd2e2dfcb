//! One module for each control plane, and the questions that each answers.

mod aks;
mod aso;
mod eks;
mod gke;
mod k0s;
mod k0smotron;
mod k3s;
mod kamaji;
pub mod kubeadm;
mod machines;
mod neighbours;
mod other;
pub mod reach;
mod request;
mod rke2;
pub mod table;
pub mod talos;

use json_patch::Patch;
use serde_json::Value;

pub use self::machines::{Boot, Machines, is_drop_in};
pub use self::request::{ForChecks, ForPatches, generate};
use self::table::{Table, View};
use crate::capi::{Capi, Keep, Role, Topology};
use crate::json::Difference;
use crate::network::{Defaults, Desired, Input, Network, Preset, Problem, Record};

/// The control planes that classnet knows.
const DISTROS: &[&dyn Distro] = &[
    &kubeadm::Kubeadm,
    &rke2::RKE2,
    &k3s::K3S,
    &k0s::K0S,
    &k0smotron::K0SMOTRON,
    &kamaji::KAMAJI,
    &eks::EKS,
    &aks::AKS,
    &aso::ASO,
    &gke::GKE,
    &talos::TALOS,
];

/// A kind of control plane, with its bootstrap provider.
pub trait Distro: Sync {
    /// What messages call it.
    fn name(&self) -> &'static str;

    /// Its table, if one describes it.
    fn table(&self) -> Option<&Table> {
        None
    }

    /// The kinds of template that are its own.
    fn templates(&self) -> &'static [TemplateKind];

    /// Those of its templates, and of its workers', that boot machines.
    fn boots(&self) -> &'static [Boot] {
        &[]
    }

    /// What does a control-plane template set?
    fn preset(&self, template: &Value, capi: Capi, problems: &mut Vec<Problem>) -> Preset;

    /// What runs if nothing is set?
    fn fallback(&self) -> Network;

    /// What a cluster really runs, given its control plane and its `spec.clusterNetwork`.
    fn runs(
        &self,
        template: &Value,
        spec: &Network,
        capi: Capi,
        problems: &mut Vec<Problem>,
    ) -> Network {
        let mut found = Vec::new();
        let mut preset = self.preset(template, capi, &mut found);
        if !preset.beats_spec {
            for input in Network::IN_SPEC {
                preset.network.clear(input);
            }
            found.retain(|problem| !Network::IN_SPEC.contains(&problem.input));
        }
        problems.append(&mut found);
        preset.network.or(spec.clone()).or(self.fallback())
    }

    /// How is a value delivered? These patches bring its own templates in line, and those in line get none.
    fn deliver(&self, topology: &Topology, desired: &Desired) -> Result<Vec<ItemPatch>, String>;

    /// What does a change of one of its templates do?
    fn changes(&self, old: &Value, new: &Value, capi: Capi) -> Vec<(Difference, Effect)>;

    /// The same for the template of a machine pool, whose one config is updated in place.
    fn changes_for_pool(&self, old: &Value, new: &Value, capi: Capi) -> Vec<(Difference, Effect)> {
        self.changes(old, new, capi)
    }
}

/// One kind of template of a control plane.
pub struct TemplateKind {
    pub group: &'static str,
    pub kind: &'static str,
    pub role: Role,
    /// What `GeneratePatches` needs of its `spec`. The rest of a request is not parsed.
    pub for_patches: Keep,
    /// What `ValidateTopology` needs.
    pub for_checks: Keep,
}

impl TemplateKind {
    /// A control plane's template, all of which matters.
    const fn control_plane(kind: &'static str) -> Self {
        Self {
            group: "controlplane.cluster.x-k8s.io",
            kind,
            role: Role::ControlPlane,
            for_patches: Keep::All,
            for_checks: Keep::All,
        }
    }

    /// The same for a managed service, which an infrastructure provider offers.
    const fn managed(kind: &'static str) -> Self {
        Self {
            group: "infrastructure.cluster.x-k8s.io",
            ..Self::control_plane(kind)
        }
    }
}

/// The patch for one template.
#[derive(Clone, Debug)]
pub struct ItemPatch {
    /// The template's index in the topology.
    pub item: usize,
    pub patch: Patch,
    /// The values that it delivers. Inert fields and annotations are not among them.
    pub delivers: Vec<Input>,
}

/// What an update does to machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    InPlace,
    Replaces,
    /// The machines go, and none take their place.
    Deletes,
    Refused,
}

/// Most of a request's templates are a provider's, and are told at once by the end of their kind.
fn find(kind: &str) -> Option<(&'static dyn Distro, &'static TemplateKind)> {
    if !kind.ends_with("ConfigTemplate") && !kind.ends_with("ControlPlaneTemplate") {
        return None;
    }
    DISTROS.iter().find_map(|distro| {
        let template = distro.templates().iter().find(|it| it.kind == kind)?;
        Some((*distro, template))
    })
}

fn owner(api_version: &str, kind: &str) -> Option<(&'static dyn Distro, &'static TemplateKind)> {
    let (group, _) = api_version.split_once('/')?;
    find(kind).filter(|(_, template)| template.group == group)
}

fn owner_of(template: &Value) -> Option<(&'static dyn Distro, &'static TemplateKind)> {
    owner(template["apiVersion"].as_str()?, template["kind"].as_str()?)
}

/// Whether classnet patches and checks templates of this kind.
pub fn knows(api_version: &str, kind: &str) -> bool {
    owner(api_version, kind).is_some()
}

/// The control plane that a template belongs to.
pub fn of(template: &Value) -> &'static dyn Distro {
    owner_of(template).map_or(&other::Other, |(distro, _)| distro)
}

/// The control plane that a Cluster refers to by this kind. Cluster API's own stands in for none.
pub fn of_reference(kind: &str) -> &'static dyn Distro {
    if kind.is_empty() {
        return &kubeadm::Kubeadm;
    }
    let is_it = |template: &TemplateKind| template.kind.strip_suffix("Template") == Some(kind);
    let found = DISTROS
        .iter()
        .find(|distro| distro.templates().iter().any(is_it));
    found.copied().unwrap_or(&other::Other)
}

/// What a topology's control-plane template sets. The rules judge a malformed one, after all patches.
pub fn preset(topology: &Topology) -> Preset {
    let template = topology.control_plane();
    of(template).preset(template, topology.capi, &mut Vec::new())
}

/// The control plane's template as its table reads it, if it has one and the template is at hand.
pub fn view(topology: &Topology, spec: &Network) -> Option<View> {
    let item = topology.item(Role::ControlPlane)?;
    let table = of(&item.object).table().filter(|_| !item.is_stand_in())?;
    Some(View::new(table, &item.object, spec))
}

/// The kind that a record must name for these values to be delivered. Format 1 does for kubeadm, and where
/// `spec.clusterNetwork` carries all.
pub fn kind_to_record(template: &Value, network: &Network) -> Option<String> {
    let is_patched = of(template).table()?.patches(template, network);
    let kind = template["kind"].as_str()?.strip_suffix("Template")?;
    is_patched.then(|| kind.into())
}

/// What classnet must deliver to a topology.
pub fn desired(topology: &Topology, defaults: &Defaults, record: Record) -> Desired {
    // Without a record only kubeadm's templates are patched, and what they get must not depend on a table.
    let preset = || match of(topology.control_plane()).table() {
        Some(_) => Preset::default(),
        None => preset(topology),
    };
    Desired::new(topology, defaults, record, preset)
}

/// The patches of the control plane, and those of kubeadm's workers, which may run under a hosted one.
pub fn deliver(topology: &Topology, desired: &Desired) -> Result<Vec<ItemPatch>, String> {
    let mut patches = Vec::new();
    if let Some(table) = of(topology.control_plane()).table() {
        patches = table.deliver(topology, desired)?;
    }
    patches.append(&mut kubeadm::Kubeadm.deliver(topology, desired)?);
    if neighbours::are_due(desired) {
        neighbours::add(topology, desired, &mut patches)?;
    }
    Ok(patches)
}
