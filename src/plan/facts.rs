//! From a Cluster's final templates to the facts that the rules judge.

use crate::capi::{ApiEndpoint, Role, Topology};
use crate::distro;
use crate::neighbours::NodeNetwork;
use crate::network::{Desired, Input, Network, Preset, Problem, Record, Source, Sourced, resolve};
use crate::rules::{Context, Facts, RangeFlags};

/// Works out what the cluster runs with these templates, and who asked for each value.
pub fn gather(topology: Topology, record: Record, context: Context) -> Facts {
    let desired = distro::desired(&topology, &context.defaults, record);
    let mut problems = desired.stated.problems.clone();
    let mut spec = desired.stated.spec.clone();
    spec.attribute_to(&desired.network);
    let view = distro::view(&topology, &spec);
    let distro = distro::of(topology.control_plane());
    let mut runs = match (&view, distro.table()) {
        (Some(view), _) => view.runs(&spec, &mut problems),
        // The template is not at hand, and may well say the same.
        (None, Some(_)) => spec.clone().or(distro.fallback()),
        (None, None) => distro.runs(
            topology.control_plane(),
            &spec,
            topology.capi,
            &mut problems,
        ),
    };
    if let (Some(view), Some(asked)) = (&view, &desired.network.endpoint) {
        view.recognise(asked, &mut runs);
    }
    attribute(&mut runs, &desired, &topology, &context);
    // Judging a stand-in for a malformed value would only add noise.
    for problem in &problems {
        if Network::IN_SPEC.contains(&problem.input) {
            runs.clear(problem.input);
        }
    }
    let mut nodes_from = Vec::new();
    for from in &context.policy.nodes_from {
        let found = from.read(&topology);
        if let Err(why) = &found {
            problems.push(Problem::new(
                Input::Nodes,
                Source::Class,
                format!("at {from}"),
                &why.0,
            ));
        }
        nodes_from.push(found.unwrap_or_default());
    }
    let node_network = match context.is_reconcile {
        true => NodeNetwork::default(),
        false => NodeNetwork::of(&topology, &context.pools),
    };
    let mut facts = Facts {
        range_flags: RangeFlags::default(),
        node_network,
        fixed_addon_ranges: Vec::new(),
        own_endpoint: own_endpoint(&topology, &context, &desired.record),
        topology,
        context,
        desired,
        spec,
        runs,
        view,
        problems,
        nodes_from,
    };
    facts.range_flags = RangeFlags::of(&facts);
    facts
}

/// What classnet has patched in looks like the template's own, so it gets its real origin back.
fn attribute(runs: &mut Network, desired: &Desired, topology: &Topology, context: &Context) {
    if desired.takes_defaults && desired.record.known().is_none() {
        let unpatched = Preset::default();
        let defaulted = resolve(
            &desired.stated,
            &unpatched,
            &context.defaults,
            &topology.cluster,
            &[],
        );
        runs.attribute_to(&defaulted.network);
    }
    runs.attribute_to(&desired.network);
    if let (Some(skipped), Some(asked)) = (&mut runs.init_phases, &desired.network.init_phases)
        && !asked.value.is_empty()
    {
        skipped.origin = asked.origin;
    }
}

fn own_endpoint(
    topology: &Topology,
    context: &Context,
    record: &Record,
) -> Option<Sourced<ApiEndpoint>> {
    if let Some(pooled) = record.known().and_then(|it| it.pool_endpoint.as_ref()) {
        let endpoint = ApiEndpoint::from(&pooled.value);
        if context.own_endpoint.host.is_empty() || context.own_endpoint == endpoint {
            return Some(pooled.origin.gives(endpoint));
        }
    }
    if !context.own_endpoint.host.is_empty() {
        return Some(Source::Cluster.gives(context.own_endpoint.clone()));
    }
    let infrastructure = topology.item(Role::Infrastructure);
    let in_template = infrastructure
        .map(|item| ApiEndpoint::of_template(&item.object))
        .unwrap_or_default();
    // The record names the Cluster's host if it has one, which `ValidateTopology` cannot see otherwise.
    if let Some(host) = record
        .known()
        .and_then(|delivered| delivered.cluster_host.as_ref())
    {
        let host = host.to_string();
        if !host.eq_ignore_ascii_case(&in_template.host) {
            return Some(Source::Cluster.gives(ApiEndpoint { host, port: 0 }));
        }
    }
    (!in_template.host.is_empty()).then(|| Source::Template.gives(in_template))
}
