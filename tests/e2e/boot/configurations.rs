//! The configurations that are booted: every phase alone, families against machines, and the table in `configurations.yaml`.

use std::collections::{BTreeMap, BTreeSet};

use itertools::iproduct;
use serde::Deserialize;
use serde_json::{Value, json};

use super::lab::Families;
use crate::kubeadm::{HIDDEN, listed};
use crate::support::fixtures::{Setup, setup};
use crate::support::yaml;
use crate::tools;

/// The newest that can be installed, the first with kubeadm's v1beta4 file, and the oldest that classnet serves.
pub const VERSIONS: [&str; 3] = ["1.34.3", "1.31.4", "1.22.4"];

pub struct Configuration {
    /// It starts with the Kubernetes version.
    pub name: String,
    pub setup: Setup,
    pub machines: Families,
    /// A worker always joins. A second control-plane machine doubles the cost of a boot.
    pub joins_control_plane: bool,
}

/// A row of the table.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Row {
    /// As for `Setup::with`.
    #[serde(default)]
    setup: String,
    #[serde(default)]
    joins_control_plane: bool,
    /// Flags by name, for the API server and the controller manager.
    #[serde(default)]
    api_server: BTreeMap<String, String>,
    #[serde(default)]
    controller_manager: BTreeMap<String, String>,
}

impl Configuration {
    fn new(version: &str, name: &str, machines: Families, changes: &str) -> Self {
        let nodes = machines.subnets();
        let base = format!("version: v{version}, settings: {{nodes: '{nodes}'}}");
        Self {
            name: format!("{version} {name}"),
            setup: setup(&base).with(changes),
            machines,
            joins_control_plane: true,
        }
    }

    fn with_control_plane(mut self, changes: Value) -> Self {
        json_patch::merge(&mut self.setup.0["controlPlane"], &changes);
        self
    }
}

/// Those of one version. Some skip a phase that the version lacks.
pub fn of_version(version: &str) -> Vec<Configuration> {
    let mut all = table(version);
    all.append(&mut families(version));
    all.append(&mut phases(version));
    all
}

fn phases(version: &str) -> Vec<Configuration> {
    let mut all = Vec::new();
    for command in ["init", "join"] {
        let mut names = BTreeSet::from_iter(HIDDEN.split(' ').map(String::from));
        names.extend(listed(&tools::of_release(version, "kubeadm"), command));
        for phase in names {
            let name = format!("{command} without {phase}");
            let changes = format!("values: {{skipPhases: {{{command}: [{phase}]}}}}");
            all.push(Configuration {
                joins_control_plane: command == "join" || version == VERSIONS[0],
                ..Configuration::new(version, &name, Families::Dual, &changes)
            });
        }
    }
    all
}

fn families(version: &str) -> Vec<Configuration> {
    let networks = ["IPv4", "IPv6", "DualStack", "DualStackIPv6First"];
    // The machines, and what the first and the joining ones advertise.
    let surroundings = [
        (Families::Ipv4, None, None),
        (Families::Ipv6, None, None),
        (Families::Dual, None, None),
        (Families::Dual, Some("::"), None),
        (Families::Dual, Some("::"), Some("::")),
        (Families::Dual, Some("0.0.0.0"), Some("0.0.0.0")),
    ];
    let mut all = Vec::new();
    for (network, (machines, init, join)) in iproduct!(networks, surroundings) {
        let [first, joining] = [init, join].map(|it| it.unwrap_or("-"));
        let name = format!("{network} on {machines:?} advertising {first} and {joining}");
        let changes = format!("settings: {{ipFamily: {network}}}");
        let mut configuration = Configuration::new(version, &name, machines, &changes);
        let endpoint = |address| json!({"localAPIEndpoint": {"advertiseAddress": address}});
        if let Some(address) = init {
            let changes = json!({"initConfiguration": endpoint(address)});
            configuration = configuration.with_control_plane(changes);
        }
        if let Some(address) = join {
            let changes = json!({"joinConfiguration": {"controlPlane": endpoint(address)}});
            configuration = configuration.with_control_plane(changes);
        }
        all.push(configuration);
    }
    all
}

fn table(version: &str) -> Vec<Configuration> {
    let rows: BTreeMap<String, Row> =
        serde_json::from_value(yaml(include_str!("configurations.yaml"))).unwrap();
    let mut all = Vec::new();
    for (name, row) in rows {
        let mut configuration = Configuration::new(version, &name, Families::Dual, &row.setup);
        configuration.joins_control_plane = row.joins_control_plane;
        for (component, flags) in [
            ("apiServer", row.api_server),
            ("controllerManager", row.controller_manager),
        ] {
            let flags = flags.iter();
            let flags: Vec<_> = flags
                .map(|(name, value)| json!({"name": name, "value": value}))
                .collect();
            if !flags.is_empty() {
                let changes = json!({"clusterConfiguration": {component: {"extraArgs": flags}}});
                configuration = configuration.with_control_plane(changes);
            }
        }
        all.push(configuration);
    }
    all
}
