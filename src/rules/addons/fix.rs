//! The text that makes an add-on's value follow the Cluster.

use itertools::Itertools;

use super::{Said, families};
use crate::neighbours::addons::{CHART_PROXY, Form, Meaning, Setting};
use crate::network::Input;
use crate::rules::Facts;

const NETWORK: &str = ".Cluster.spec.clusterNetwork";

/// The fix that gives some settings of an add-on these values.
pub(super) fn sentence(said: Said<'_>, changes: &[(&Setting, String)]) -> String {
    let change = |(setting, value): &(&Setting, String)| {
        let path = &setting.key.path;
        let path = path.trim_suffix(".*.cidr");
        format!("{path} to {value}")
    };
    let mut fix = format!("set {}", changes.iter().map(change).join(", and "));
    let key = said.setting.key;
    if let Some(other) = &key.also {
        fix += &format!(", with a {other} in it");
    }
    if let Some(other) = &key.instead {
        fix += &format!(". Or use {other}, which takes each node's block from the Cluster's range");
    }
    match follows_cluster(said) {
        true => format!("In valuesTemplate, {fix}."),
        false => format!(
            "In the manifest, {fix}. Only a HelmChartProxy can give each Cluster its own value."
        ),
    }
}

fn follows_cluster(said: Said<'_>) -> bool {
    said.addon.place.kind == CHART_PROXY
}

/// Template text where the add-on can take that and the Cluster holds the value, else the value itself.
pub(super) fn value(facts: &Facts, said: Said<'_>) -> Option<String> {
    let key = said.setting.key;
    let cluster = &facts.topology.cluster;
    let choose = |is_held: bool, template: &str, plain: Option<String>| match follows_cluster(said)
        && is_held
    {
        true => Some(format!("{{{{ {template} }}}}")),
        false => plain,
    };
    let annotation = |name| format!("index .Cluster.metadata.annotations \"classnet.dev/{name}\"");
    let dialled = facts.endpoints().into_iter().next();
    let endpoint_part = |part| match &facts.runs.endpoint {
        Some(_) if cluster.published.endpoint_host.is_some() => {
            annotation(format!("endpoint-{part}"))
        }
        _ => format!(".Cluster.spec.controlPlaneEndpoint.{part}"),
    };
    let value = match key.means {
        Meaning::PodPool | Meaning::PodCover => return ranges(facts, said, Input::Pods),
        Meaning::Services => return ranges(facts, said, Input::Services),
        Meaning::OwnRange | Meaning::LoadBalancers => return None,
        Meaning::Family if key.values.is_empty() => {
            return Some(families(facts).contains(&key.family?).to_string());
        }
        Meaning::Family => {
            return Some(format!(
                "the value for {}",
                families(facts).iter().join(" and ")
            ));
        }
        Meaning::ReplacesProxy => return Some(key.values.first()?.to_string()),
        Meaning::Domain => {
            let plain = facts.domain().map(|it| it.value.to_string());
            choose(
                facts.spec.dns_domain.is_some(),
                &format!("{NETWORK}.serviceDomain"),
                plain,
            )?
        }
        Meaning::DnsAddress => {
            let plain = facts.dns_address().map(|it| it.to_string());
            choose(
                cluster.published.dns_address.is_some(),
                &annotation("dns-address".into()),
                plain,
            )?
        }
        Meaning::ApiHost => {
            let plain = dialled
                .as_ref()
                .map_or("the endpoint's host".into(), |it| it.host.to_string());
            choose(true, &endpoint_part("host"), Some(plain))?
        }
        Meaning::ApiPort => {
            let plain = dialled
                .as_ref()
                .and_then(|it| it.port)
                .unwrap_or(cluster.network.port());
            choose(true, &endpoint_part("port"), Some(plain.to_string()))?
        }
    };
    Some(match key.form {
        Form::List => format!("[\"{value}\"]"),
        Form::Url => {
            let port = choose(
                true,
                &endpoint_part("port"),
                Some(cluster.network.port().to_string()),
            )?;
            format!("\"https://{value}:{port}\"")
        }
        _ => format!("\"{value}\""),
    })
}

fn ranges(facts: &Facts, said: Said<'_>, input: Input) -> Option<String> {
    let key = said.setting.key;
    let mut ranges = facts.runs.ranges(input);
    let is_held = follows_cluster(said) && facts.spec.ranges(input) == ranges;
    let blocks = format!("{NETWORK}.{}.cidrBlocks", input.key());
    let index = ranges
        .iter()
        .position(|range| Some(range.family()) == key.family);
    ranges.retain(|range| key.family.is_none_or(|family| range.family() == family));
    if ranges.is_empty() {
        return None;
    }
    let plain = |form: fn(&_) -> String, separator| ranges.iter().map(form).join(separator);
    Some(match (key.form, index.filter(|_| is_held), is_held) {
        (Form::Pools, _, true) => {
            format!(r#"[{{{{ range {blocks} }}}}{{cidr: "{{{{ . }}}}"}}, {{{{ end }}}}]"#)
        }
        (Form::Pools, ..) => format!("[{}]", plain(|it| format!("{{cidr: \"{it}\"}}"), ", ")),
        (Form::List, Some(index), _) => format!(r#"["{{{{ index {blocks} {index} }}}}"]"#),
        (Form::List, _, true) => format!("{{{{ {blocks} | toJson }}}}"),
        (Form::List, ..) => format!("[{}]", plain(|it| format!("\"{it}\""), ", ")),
        (_, Some(index), _) => format!(r#""{{{{ index {blocks} {index} }}}}""#),
        (_, _, true) => format!(r#""{{{{ {blocks} | join "," }}}}""#),
        _ => format!("\"{}\"", plain(ToString::to_string, ",")),
    })
}
