//! What a Cluster says, in `spec.clusterNetwork` and in classnet's variables.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::str::FromStr;

use serde_json::Value;
use strum::VariantNames;

use super::{
    Command, Defaults, Input, Network, Phase, Problem, Proxy, ProxyUrl, Reader, Source, Sourced,
};
use crate::capi::{Role, Topology};
use crate::net::{Endpoint, Family, Host, IpFamily, Malformed, Range, San};
use crate::text::{did_you_mean, list};

const NETWORKING_FIELDS: [&str; 9] = [
    "ipFamily",
    "pods",
    "services",
    "nodes",
    "dnsDomain",
    "nodeMaskSize",
    "controlPlaneEndpoint",
    "certSANs",
    "proxy",
];

/// The `skipPhases` variable, cluster-wide or as an override.
#[derive(Clone, Debug, Default)]
pub struct PhaseLists {
    pub init: Option<Vec<Phase>>,
    pub join: Option<Vec<Phase>>,
}

/// Everything that a Cluster says to classnet, parsed.
#[derive(Clone, Debug, Default)]
pub struct Stated {
    /// From `spec.clusterNetwork`.
    pub spec: Network,
    /// The create-only values of the variables.
    pub variable: Network,
    pub family: Option<IpFamily>,
    pub nodes: Option<Vec<Range>>,
    pub cert_sans: Option<Vec<San>>,
    pub proxy: Option<Proxy>,
    pub join: Option<Vec<Phase>>,
    /// By the index of the item.
    pub overrides: BTreeMap<usize, PhaseLists>,
    pub problems: Vec<Problem>,
}

impl Stated {
    /// Reads every value that it can and lists the others in `problems`.
    pub fn read(topology: &Topology, defaults: &Defaults) -> Self {
        let mut stated = Self::default();
        stated.spec = Network::of_spec(&topology.cluster.network, &mut stated.problems);
        let name = defaults.variable_name("networking");
        if let Some(networking) = topology.variables.get(&name) {
            stated.read_networking(networking);
        }
        stated.read_skip_phases(topology, &defaults.variable_name("skipPhases"));
        stated
    }

    /// The join phases that the variable or its override gives an item.
    pub fn join_phases(&self, item: usize) -> Option<&[Phase]> {
        self.overrides
            .get(&item)
            .and_then(|lists| lists.join.as_deref())
            .or(self.join.as_deref())
    }

    fn read_networking(&mut self, networking: &Value) {
        let mut fields = Fields::new(&mut self.problems);
        fields.object(Input::Networking, "", networking, &NETWORKING_FIELDS);
        self.family = fields.family(&networking["ipFamily"]);
        self.variable.pods = fields.ranges(Input::Pods, &networking["pods"]);
        self.variable.services = fields.ranges(Input::Services, &networking["services"]);
        self.nodes = fields.list(Input::Nodes, &networking["nodes"]);
        self.cert_sans = fields.list(Input::CertSans, &networking["certSANs"]);
        if let Some(text) = fields.text(Input::DnsDomain, &networking["dnsDomain"]) {
            self.variable.dns_domain = fields.reader.one(Input::DnsDomain, text);
        }
        self.variable.endpoint = fields.endpoint(&networking["controlPlaneEndpoint"]);
        self.proxy = fields.proxy(&networking["proxy"]);
        let masks = &networking["nodeMaskSize"];
        let known = ["ipv4", "ipv6"];
        fields.object(Input::NodeMask(Family::V4), "nodeMaskSize.", masks, &known);
        for family in Family::ALL {
            let written = &masks[family.pick("ipv4", "ipv6")];
            let mask = fields.number(Input::NodeMask(family), written, family.bits());
            self.variable.node_mask_size[family] = mask.map(|mask| Source::Variable.gives(mask));
        }
    }

    fn read_skip_phases(&mut self, topology: &Topology, name: &str) {
        let mut init = None;
        if let Some(value) = topology.variables.get(name) {
            let lists = phase_lists(value, &mut self.problems);
            init = lists.init;
            self.join = lists.join;
        }
        for (index, item) in topology.items.iter().enumerate() {
            let Some(value) = item.overrides.get(name) else {
                continue;
            };
            if !item.role.configures_machines() {
                continue;
            }
            let mut problems = Vec::new();
            let lists = phase_lists(value, &mut problems);
            for mut problem in problems {
                problem.item = Some(index);
                self.problems.push(problem);
            }
            if item.role == Role::ControlPlane && lists.init.is_some() {
                init.clone_from(&lists.init);
            }
            self.overrides.insert(index, lists);
        }
        self.variable.init_phases = init.map(|phases| Source::Variable.gives(phases));
    }
}

fn phase_lists(value: &Value, problems: &mut Vec<Problem>) -> PhaseLists {
    let mut fields = Fields::new(problems);
    fields.object(Input::SkipPhases, "", value, &["init", "join"]);
    PhaseLists {
        init: fields.list(Input::Phases(Command::Init), &value["init"]),
        join: fields.list(Input::Phases(Command::Join), &value["join"]),
    }
}

/// Reads the fields of a variable. `null` counts as unset.
struct Fields<'a> {
    reader: Reader<'a>,
}

impl<'a> Fields<'a> {
    fn new(problems: &'a mut Vec<Problem>) -> Self {
        Self {
            reader: Reader::new(Source::Variable, problems),
        }
    }

    fn wrong(&mut self, input: Input, value: &Value, expected: &str) {
        if value.is_null() {
            return;
        }
        let why = format!("it must be {expected}");
        let problem = Problem::new(input, Source::Variable, value.to_string(), why);
        self.reader.problems.push(problem);
    }

    /// Checks that it is an object without unknown fields.
    fn object(&mut self, input: Input, parent: &str, value: &Value, known: &[&str]) {
        let Some(fields) = value.as_object() else {
            let expected = format!("an object with the fields {}", list(known));
            self.wrong(input, value, &expected);
            return;
        };
        let variable = if input == Input::SkipPhases {
            input
        } else {
            Input::Networking
        };
        for name in fields.keys().filter(|name| !known.contains(&name.as_str())) {
            let why = did_you_mean(name, known.iter().copied());
            let mut problem = Problem::new(variable, Source::Variable, format!("{name:?}"), why);
            problem.unknown_field = Some(format!("{parent}{name}"));
            self.reader.problems.push(problem);
        }
    }

    fn family(&mut self, value: &Value) -> Option<IpFamily> {
        let family = self.text(Input::IpFamily, value)?.parse().ok();
        if family.is_none() {
            let expected = format!("one of {}", list(IpFamily::VARIANTS));
            self.wrong(Input::IpFamily, value, &expected);
        }
        family
    }

    fn text<'v>(&mut self, input: Input, value: &'v Value) -> Option<&'v str> {
        if !value.is_string() {
            self.wrong(input, value, "text");
        }
        value.as_str()
    }

    fn number<T: TryFrom<u64> + Into<u64>>(
        &mut self,
        input: Input,
        value: &Value,
        most: T,
    ) -> Option<T> {
        let most = most.into();
        let number = value.as_u64().filter(|number| (1..=most).contains(number));
        if number.is_none() {
            self.wrong(input, value, &format!("a number from 1 to {most}"));
        }
        number?.try_into().ok()
    }

    fn list<T: FromStr<Err = Malformed>>(&mut self, input: Input, value: &Value) -> Option<Vec<T>> {
        let Some(texts) = texts(value) else {
            self.wrong(input, value, "a list of texts, in brackets");
            return None;
        };
        Some(self.reader.all(input, texts)?.value)
    }

    fn ranges(&mut self, input: Input, value: &Value) -> Vec<Sourced<Range>> {
        if value.as_array().is_some_and(Vec::is_empty) {
            self.wrong(input, value, "a list of at least one range, or left out");
        }
        let ranges = self.list(input, value).unwrap_or_default();
        Source::Variable.gives(ranges).each()
    }

    fn proxy(&mut self, value: &Value) -> Option<Proxy> {
        if !value.is_object() {
            let expected = "an object with the fields http, https, noProxy";
            self.wrong(Input::Proxy, &mask_credentials(value), expected);
            return None;
        }
        self.object(Input::Proxy, "proxy.", value, &["http", "https", "noProxy"]);
        Some(Proxy {
            http: self.proxy_url(&value["http"]),
            https: self.proxy_url(&value["https"]),
            no_proxy: self
                .list(Input::Proxy, &mask_credentials(&value["noProxy"]))
                .unwrap_or_default(),
        })
    }

    fn proxy_url(&mut self, value: &Value) -> Option<ProxyUrl> {
        let masked = ProxyUrl::masked(self.text(Input::Proxy, value)?);
        Some(self.reader.one(Input::Proxy, &masked)?.value)
    }

    fn endpoint(&mut self, value: &Value) -> Option<Sourced<Endpoint>> {
        let known = ["host", "port"];
        self.object(Input::Endpoint, "controlPlaneEndpoint.", value, &known);
        if value.is_object() && value["host"].is_null() {
            self.wrong(Input::Endpoint, value, "an object with a host");
        }
        let port = self
            .number(Input::Endpoint, &value["port"], u16::MAX)
            .and_then(NonZeroU16::new);
        let host = self.text(Input::Endpoint, &value["host"])?;
        let host = self.reader.one::<Host>(Input::Endpoint, host)?.value;
        Some(Source::Variable.gives(Endpoint { host, port }))
    }
}

/// Nothing unless it is a list of texts only.
fn texts(value: &Value) -> Option<Vec<&str>> {
    value.as_array()?.iter().map(Value::as_str).collect()
}

/// `value` without the credentials of any URL in it, so that a message can quote it.
fn mask_credentials(value: &Value) -> Value {
    match value {
        Value::String(text) => ProxyUrl::masked(text).into(),
        Value::Array(items) => items.iter().map(mask_credentials).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key, mask_credentials(field)))
            .collect(),
        other => other.clone(),
    }
}
