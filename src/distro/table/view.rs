//! What one template sets, and what a cluster runs with it.

use std::fmt;

use serde_json::Value;

use super::{Blocks, Layout, Override, Switch, Table, at, texts};
use crate::distro::kubeadm::{Addon, Spec, is_filled_on_node, mask_flag};
use crate::net::{Domain, Endpoint, Family, Host, PerFamily, Range};
use crate::network::{Input, Intake, Network, Phase, Preset, Problem, Reader, Source, Sourced};

/// A control-plane template, read by its table.
#[derive(Clone)]
pub struct View {
    pub table: Table,
    /// Its `spec.template.spec`, or what the table expands that to.
    pub settings: Value,
    pub layout: Layout,
    /// That of its API, such as `v1beta1`.
    pub version: String,
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.table.name, self.settings)
    }
}

impl View {
    pub fn new(table: &Table, template: &Value, spec: &Network) -> Self {
        let written = &template["spec"]["template"]["spec"];
        let api_version = template["apiVersion"].as_str().unwrap_or_default();
        let version = api_version.rsplit('/').next().unwrap_or_default();
        let settings = match table.expansion {
            Some(expansion) => (expansion.expand)(written, version, spec),
            None => written.clone(),
        };
        Self {
            layout: (table.layout)(&settings, version),
            table: *table,
            settings,
            version: version.into(),
        }
    }

    /// After an edit, since one field may decide where another counts.
    pub(super) fn lay_out_again(&mut self) {
        self.layout = (self.table.layout)(&self.settings, &self.version);
    }

    pub fn at(&self, place: &str) -> &Value {
        at(&self.settings, place)
    }

    /// The texts at a place, unless a machine fills them in.
    pub fn texts(&self, place: Option<&str>) -> Vec<&str> {
        let mut found = place.map(|place| texts(self.at(place))).unwrap_or_default();
        found.retain(|text| !is_filled_on_node(text));
        found
    }

    /// One of the controller manager's flags. Of repeated ones the last counts.
    pub fn manager_flag(&self, name: &str) -> Option<&str> {
        match self.at(self.layout.manager_flags.as_ref()?.place()) {
            Value::Array(items) => {
                let mut flags = items.iter().filter_map(Value::as_str).rev();
                flags.find_map(|flag| flag_value(flag, name))
            }
            flags => flags[name].as_str(),
        }
    }

    /// Each add-on that has a switch.
    pub fn switches(&self) -> Vec<(Addon, Switch)> {
        let layout = &self.layout;
        let all = [
            (Addon::KUBE_PROXY, &layout.kube_proxy),
            (Addon::COREDNS, &layout.coredns),
        ];
        all.into_iter()
            .filter_map(|(addon, switch)| Some((addon, switch.clone()?)))
            .collect()
    }

    /// What it sets, and what it can be given.
    pub fn preset(&self, problems: &mut Vec<Problem>) -> Preset {
        let mut network = self.runs(&Network::default(), problems);
        for input in Network::INPUTS {
            if network.origin(input) == Some(Source::Fallback) {
                network.clear(input);
            }
        }
        let mut refused = Network::INPUTS.to_vec();
        refused.retain(|input| !self.layout.takes(*input) && !matches!(input, Input::Phases(_)));
        Preset {
            network,
            beats_spec: true,
            takes_masks: self.layout.manager_flags.is_some(),
            intake: Intake {
                refused,
                is_ipv4_only: self.layout.is_ipv4_only,
                phases: Some(
                    self.switches()
                        .iter()
                        .map(|(addon, _)| addon.phase)
                        .collect(),
                ),
                built_in: self.table.built_in,
            },
        }
    }

    /// What a cluster runs with this template and this `spec.clusterNetwork`.
    pub fn runs(&self, spec: &Network, problems: &mut Vec<Problem>) -> Network {
        let mut reader = Reader::new(Source::Template, problems);
        let given = Network::RANGES.map(|input| self.given_ranges(input, spec, &mut reader));
        // Its own ranges follow the nodes' family, and so does a range that it was given.
        let family = given
            .iter()
            .flatten()
            .next()
            .map_or(Family::V4, |it| it.value.family());
        let [pods, services] = given;
        Network {
            pods: self.all_ranges(Input::Pods, pods, family, &mut reader),
            services: self.all_ranges(Input::Services, services, family, &mut reader),
            dns_domain: self.domain(spec, &mut reader),
            node_mask_size: PerFamily::from_fn(|family| self.mask(family)),
            endpoint: self.endpoint(&mut reader),
            init_phases: self.skipped_addons(),
        }
    }

    /// Gives `runs` the override that was asked for, if that is what nodes dial.
    pub fn recognise(&self, asked: &Sourced<Endpoint>, runs: &mut Network) {
        let Endpoint { host, port } = &asked.value;
        let arrives = match &self.layout.endpoint {
            Override::None => false,
            Override::Host { ports, .. } => {
                runs.endpoint
                    .as_ref()
                    .is_some_and(|it| it.value.host == *host)
                    && port.is_none_or(|port| ports.contains(&port.get()))
            }
            Override::Workers(_) => self.cert_sans().contains(&host.to_string().as_str()),
        };
        if arrives {
            runs.endpoint = Some(asked.clone());
        }
    }

    pub fn cert_sans(&self) -> Vec<&str> {
        self.texts(self.layout.cert_sans.as_deref())
    }

    fn given_ranges(
        &self,
        input: Input,
        spec: &Network,
        reader: &mut Reader<'_>,
    ) -> Vec<Sourced<Range>> {
        let way = self.layout.way(input);
        let own = self.texts(way.read.as_deref());
        let mut ranges = match own.is_empty() {
            true => way.from_spec.of(spec.sourced_ranges(input)),
            false => reader.ranges(input, own),
        };
        for range in reader.ranges(input, self.texts(way.additional_ranges.as_deref())) {
            let family = range.value.family();
            if ranges.iter().all(|other| other.value.family() != family) {
                ranges.push(range);
            }
        }
        ranges
    }

    fn all_ranges(
        &self,
        input: Input,
        mut ranges: Vec<Sourced<Range>>,
        family: Family,
        reader: &mut Reader<'_>,
    ) -> Vec<Sourced<Range>> {
        let way = self.layout.way(input);
        if ranges.is_empty() && (way.read.is_some() || self.layout.takes(input)) {
            let own = |family| self.table.own_range(input, family);
            ranges.extend(
                own(family)
                    .or(own(Family::V4))
                    .map(|it| Source::Fallback.gives(it)),
            );
        }
        if let Some(dual) = &self.layout.dual_stack
            && self.at(&dual.enabled) == true
            && ranges.len() == 1
        {
            ranges.extend(reader.ranges(input, self.texts(Some(dual.ipv6(input)))));
            if self.at(&dual.primary) == "IPv6" {
                ranges.reverse();
            }
        }
        ranges
    }

    fn domain(&self, spec: &Network, reader: &mut Reader<'_>) -> Option<Sourced<Domain>> {
        let way = &self.layout.domain;
        if let Some(text) = self.text(way.read.as_deref()) {
            return reader.one(Input::DnsDomain, text);
        }
        let from_spec = spec
            .dns_domain
            .clone()
            .filter(|_| way.from_spec != Blocks::None);
        from_spec.or(Some(Source::Fallback.gives(Domain::cluster_local())))
    }

    fn text(&self, place: Option<&str>) -> Option<&str> {
        let text = self.at(place?).as_str()?;
        (!text.is_empty() && !is_filled_on_node(text)).then_some(text)
    }

    /// The plain flag names no family, so its size tells which it is for.
    fn mask(&self, family: Family) -> Option<Sourced<u8>> {
        let number = |name| self.manager_flag(name)?.parse::<u8>().ok();
        let plain =
            number(Spec::PLAIN_MASK_FLAG).filter(|mask| (*mask > 32) == (family == Family::V6));
        Some(Source::Template.gives(number(mask_flag(family)).or(plain)?))
    }

    pub(super) fn endpoint(&self, reader: &mut Reader<'_>) -> Option<Sourced<Endpoint>> {
        let Override::Host { way, method, .. } = &self.layout.endpoint else {
            return None;
        };
        if method
            .as_ref()
            .is_some_and(|(place, text)| self.at(place) != text)
        {
            return None;
        }
        let host = reader.one::<Host>(Input::Endpoint, self.text(way.read.as_deref())?)?;
        Some(host.map(|host| Endpoint { host, port: None }))
    }

    fn skipped_addons(&self) -> Option<Sourced<Vec<Phase>>> {
        let mut switches = self.switches();
        switches.retain(|(_, switch)| switch.is_off(&self.settings));
        let phases: Vec<Phase> = switches
            .iter()
            .flat_map(|(addon, _)| addon.phase.parse())
            .collect();
        (!phases.is_empty()).then(|| Source::Template.gives(phases))
    }
}

/// The value of an item such as `--name=value`, whose dashes may be left out.
pub(super) fn flag_value<'a>(item: &'a str, name: &str) -> Option<&'a str> {
    item.trim_start_matches('-')
        .strip_prefix(name)?
        .strip_prefix('=')
}
