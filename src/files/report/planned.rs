//! What `plan` shows of a Cluster beyond its findings: values, patches and the address map.

use itertools::Itertools;
use serde::Serialize;

use crate::capi::Role;
use crate::net::Span;
use crate::network::{Command, Direct, Input, Network, Source};
use crate::plan::Plan;
use crate::rules::Facts;
use crate::text::list;

/// A value and where it came from.
#[derive(Debug, Serialize)]
pub struct PlannedValue {
    pub name: &'static str,
    pub value: String,
    pub origin: String,
    /// A pool gave it.
    #[serde(skip)]
    pub is_dealt: bool,
}

/// classnet's patch for one template.
#[derive(Debug, Serialize)]
pub struct PlannedPatch {
    pub role: Role,
    pub group: Option<String>,
    pub kind: String,
    pub template: String,
    pub patch: json_patch::Patch,
}

/// A run of addresses and what it is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Area {
    pub span: Span,
    pub purpose: String,
    pub text: String,
}

impl Area {
    pub fn new(purpose: impl Into<String>, span: Span, text: impl ToString) -> Self {
        Self {
            span,
            purpose: purpose.into(),
            text: text.to_string(),
        }
    }
}

pub fn values(facts: &Facts) -> Vec<PlannedValue> {
    let mut values = Vec::new();
    let mut add = |input: Input, value: String, source: Source| {
        values.push(PlannedValue {
            name: input.key(),
            value,
            origin: facts.origin(input, source).to_string(),
            is_dealt: source == Source::Pool,
        });
    };
    for input in Network::INPUTS {
        if let Some(value) = facts.runs.get(input) {
            add(input, value.value.to_string(), value.origin);
        }
    }
    let items = &facts.topology.items;
    if let Some(index) = items
        .iter()
        .position(|item| item.role == Role::ControlPlane)
    {
        let join = facts.desired.phases(Command::Join, index);
        if !join.value.is_empty() && facts.has_kubeadm() {
            add(Input::Phases(Command::Join), list(join.value), join.origin);
        }
    }
    let sans = facts
        .desired
        .cert_sans
        .iter()
        .filter(|san| facts.delivers_san(san.value.as_str()));
    for (source, sans) in &sans.chunk_by(|san| san.origin) {
        add(Input::CertSans, list(sans.map(|san| &san.value)), source);
    }
    for (origin, nodes) in &facts
        .nodes()
        .iter()
        .chunk_by(|nodes| nodes.origin.to_string())
    {
        values.push(PlannedValue {
            name: Input::Nodes.key(),
            value: list(nodes.map(|nodes| nodes.value)),
            origin,
            is_dealt: false,
        });
    }
    values.extend(facts.superseded_ranges().iter().map(|range| PlannedValue {
        name: range.origin.input.key(),
        value: range.value.to_string(),
        origin: range.origin.to_string(),
        is_dealt: false,
    }));
    values.append(&mut neighbours(facts));
    values
}

/// The provider's node subnets, an endpoint from a pool, and the proxy.
fn neighbours(facts: &Facts) -> Vec<PlannedValue> {
    let mut values = Vec::new();
    let mut add = |name, value: String, origin: String, is_dealt| {
        values.push(PlannedValue {
            name,
            value,
            origin,
            is_dealt,
        })
    };
    for (owner, nodes) in &facts.provider_nodes().into_iter().chunk_by(|it| &it.owner) {
        add(
            Input::Nodes.key(),
            list(nodes.map(|it| it.value)),
            owner.clone(),
            false,
        );
    }
    if let Some(endpoint) = facts.desired.pool_endpoint() {
        let mut origin = facts
            .origin(Input::OwnEndpoint, endpoint.origin)
            .to_string();
        if facts.known_endpoint().is_none() {
            origin = format!("a stand-in for an address of {origin}");
        }
        add(
            "clusterEndpoint",
            endpoint.value.to_string(),
            origin,
            endpoint.origin == Source::Pool,
        );
    }
    if let Some(proxy) = &facts.desired.proxy {
        let own = facts.desired.stated.proxy.clone().unwrap_or_default();
        for (name, url, own) in [
            ("proxy.http", &proxy.value.http, own.http),
            ("proxy.https", &proxy.value.https, own.https),
        ] {
            let origin = match own {
                Some(_) => facts.origin(Input::Proxy, Source::Variable).to_string(),
                None => facts.policy().setting_name(name),
            };
            if let Some(url) = url {
                add(name, url.to_string(), origin, false);
            }
        }
        add(
            "proxy.noProxy",
            Direct::join(&proxy.value.no_proxy),
            "computed".into(),
            false,
        );
    }
    values
}

pub fn patches(plan: &Plan) -> Vec<PlannedPatch> {
    let mut patches = Vec::new();
    for patch in &plan.patches {
        let Some(item) = plan.facts.topology.items.get(patch.item) else {
            continue;
        };
        patches.push(PlannedPatch {
            role: item.role,
            group: item.group.as_ref().map(|group| group.name.clone()),
            kind: item.kind().into(),
            template: item.name().into(),
            patch: patch.patch.clone(),
        });
    }
    patches
}

/// Everything that has a place in the address space, in order.
pub fn areas(facts: &Facts) -> Vec<Area> {
    let mut areas = Vec::new();
    for range in facts.all_ranges().chain(facts.superseded_ranges()) {
        areas.push(Area::new(
            range.origin.input.key(),
            range.value.span(),
            range.value,
        ));
    }
    for nodes in facts.all_nodes() {
        areas.push(Area::new("nodes", nodes.span(), nodes));
    }
    for host in facts.hosts() {
        if let Some(address) = host.value.ip() {
            areas.push(Area::new("endpoint", address.into(), host.value));
        }
    }
    let families = areas.iter().map(|area| area.span.family).collect_vec();
    for reserved in &facts.policy().reserved {
        if families.contains(&reserved.range.family()) {
            let purpose = format!("reserved {}", reserved.label);
            areas.push(Area::new(purpose, reserved.range.span(), reserved.range));
        }
    }
    areas.sort();
    areas.dedup();
    areas
}
