//! Which values reach which control plane, for the support matrix.

use serde::Serialize;
use serde_json::Value;

use super::table::{Blocks, Layout, Way};
use super::{DISTROS, Distro};
use crate::capi::support::Tier;
use crate::net::Family;
use crate::network::Input;

/// The values, in the order of a row's cells.
pub const VALUES: [&str; 9] = [
    "Pods",
    "Services",
    "Dual stack",
    "Domain",
    "Node masks",
    "SANs",
    "Override",
    "No kube-proxy",
    "No CoreDNS",
];

/// One control plane.
#[derive(Serialize)]
pub struct Row {
    pub name: &'static str,
    pub tier: Tier,
    pub cells: [Reach; 9],
}

/// What becomes of one value.
#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reach {
    Yes,
    No,
    /// The template decides, as when it picks a network plugin.
    Depends,
}

/// A row for each control plane that classnet knows.
pub fn rows() -> Vec<Row> {
    DISTROS.iter().map(|distro| row(*distro)).collect()
}

fn row(distro: &dyn Distro) -> Row {
    let name = distro.name();
    let Some(table) = distro.table() else {
        return Row {
            name,
            tier: Tier::Tested,
            cells: [Reach::Yes; 9],
        };
    };
    let sample = serde_json::from_str(table.other_settings).unwrap_or(Value::Null);
    let [bare, other] =
        [Value::Null, sample].map(|settings| takes(&(table.layout)(&settings, "v1beta2")));
    let cells = std::array::from_fn(|index| match (bare[index], other[index]) {
        (false, false) => Reach::No,
        (true, true) => Reach::Yes,
        _ => Reach::Depends,
    });
    Row {
        name,
        tier: table.tier,
        cells,
    }
}

fn takes(layout: &Layout) -> [bool; 9] {
    let takes_two = |way: &Way| way.from_spec == Blocks::All || way.write.is_some();
    [
        layout.takes(Input::Pods),
        layout.takes(Input::Services),
        takes_two(&layout.pods) && !layout.is_ipv4_only,
        layout.takes(Input::DnsDomain),
        layout.takes(Input::NodeMask(Family::V4)),
        layout.takes(Input::CertSans),
        layout.takes(Input::Endpoint),
        layout.kube_proxy.is_some(),
        layout.coredns.is_some(),
    ]
}
