//! Random classes and Clusters, rendered with and without classnet's entry.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::cli::classnet;
use crate::support::fixtures::{Setup, setup};
use crate::support::planes::PLANES;
use crate::support::{items, text, yaml};

const CASE_COUNT: usize = 24;

/// Fixture changes by control plane. Those under `all` apply to each.
static VARIATIONS: LazyLock<BTreeMap<String, Vec<Value>>> =
    LazyLock::new(|| serde_json::from_value(yaml(include_str!("variations.yaml"))).unwrap());

/// One template before and after classnet's patch.
pub struct PatchedTemplate {
    /// The fixture, for a failure's message.
    pub case: Value,
    pub old: Value,
    pub new: Value,
}

pub fn list_control_planes() -> Vec<&'static str> {
    PLANES
        .keys()
        .map(String::as_str)
        .chain(["kubeadm", "unknown"])
        .collect()
}

/// Returns the templates of `CASE_COUNT` Clusters with that control plane.
pub fn generate_templates(control_plane: &str, seed: u64) -> Vec<PatchedTemplate> {
    let mut random = fastrand::Rng::with_seed(seed);
    let setups: Vec<_> = (0..CASE_COUNT)
        .map(|index| generate_setup(control_plane, index, &mut random))
        .collect();
    let unpatched: Vec<_> = setups
        .iter()
        .map(|setup| setup.with("settings: null, values: null"))
        .collect();
    let [old, new] = [&unpatched, &setups].map(|setups| render_clusters(control_plane, setups));
    let mut templates = Vec::new();
    for ((setup, old), new) in setups.iter().zip(old).zip(new) {
        assert!(
            !old.is_empty() && old.len() == new.len(),
            "{} was not rendered",
            setup.0
        );
        templates.extend(old.into_iter().zip(new).map(|(old, new)| PatchedTemplate {
            case: setup.0.clone(),
            old,
            new,
        }));
    }
    templates
}

fn generate_setup(control_plane: &str, index: usize, random: &mut fastrand::Rng) -> Setup {
    let mut setup = setup(&format!(
        "name: c{index:02}, className: c{index:02}, templateName: c{index:02}"
    ));
    if let Some(plane) = PLANES.get(control_plane) {
        let version = random.choice(&plane.versions).unwrap();
        setup = setup.with(&format!("plane: {control_plane}, templateApi: {version}"));
    } else if control_plane == "unknown" {
        setup = setup.with("plane: rke2");
    }
    for variation in ["all", control_plane]
        .iter()
        .flat_map(|name| &VARIATIONS[*name])
    {
        if random.u8(..5) < 2 {
            json_patch::merge(&mut setup.0, variation);
        }
    }
    setup
}

/// Returns each Cluster's templates, in the order of `setups`.
fn render_clusters(control_plane: &str, setups: &[Setup]) -> Vec<Vec<Value>> {
    let mut objects = json!(Vec::from_iter(setups.iter().flat_map(Setup::all)));
    if control_plane == "unknown" {
        objects = serde_json::from_str(&objects.to_string().replace("RKE2", "Unknown")).unwrap();
    }
    let output = classnet("render", items(&objects));
    let report = output.json();
    let read_templates = |setup: &Setup| {
        let mut clusters = items(&report["clusters"]).iter();
        let cluster = clusters.find(|cluster| text(&cluster["name"]) == setup.0["name"]);
        let cluster = cluster.unwrap_or_else(|| panic!("{}: {}", setup.0, output.err));
        items(&cluster["templates"])
            .iter()
            .map(|template| template["object"].clone())
            .collect()
    };
    setups.iter().map(read_templates).collect()
}
