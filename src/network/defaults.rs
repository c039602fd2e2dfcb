//! The settings that values come from. `rules::Policy` has those that only judge.

use std::collections::BTreeMap;
use std::str::FromStr;

use itertools::Itertools;
use strum::{EnumString, VariantNames};

use super::settings::{BadSetting, Settings, Use, choice, each, items, use_of};
use super::{EndpointPool, Input, Network, Phase, Pool, Proxy, ProxyUrl};
use crate::capi::{ClusterBuiltin, LabelSelector};
use crate::net::{Domain, Endpoint, Family, IpFamily, Malformed, PerFamily, Range, San};

/// A class's defaults.
#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub ip_family: Option<IpFamily>,
    pub pods: RangeDefault,
    pub services: RangeDefault,
    pub endpoint_pool: Option<EndpointPool>,
    pub pool_selector: Option<LabelSelector>,
    pub dns_domain: Option<Pattern>,
    pub node_mask_size: PerFamily<u8>,
    pub endpoint: Option<Pattern>,
    pub cert_sans: Vec<Pattern>,
    pub init_phases: Option<Vec<Phase>>,
    pub join_phases: Option<Vec<Phase>>,
    pub proxy: Proxy,
    pub mode: Mode,
    pub variable_prefix: String,
    /// Unknown keys, and the defaults that could not be read and so are missing above.
    pub errors: Vec<BadSetting>,
}

/// Which Clusters take a class's defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Mode {
    /// Those with a record.
    #[default]
    Frozen,
    /// Also those without one, on every call.
    Always,
}

/// The `pods` or `services` setting, and the pool that goes with it.
#[derive(Clone, Debug, Default)]
pub struct RangeDefault {
    /// The setting is `none`.
    pub leave_unset: bool,
    pub ranges: PerFamily<Range>,
    pub pools: PerFamily<Pool>,
}

/// A text in which `{cluster}` and `{namespace}` expand.
#[derive(Clone, Debug)]
pub struct Pattern(String);

impl Defaults {
    /// Reads every default that it can and lists the others in `errors`.
    pub fn parse(settings: &Settings) -> Self {
        let mut defaults = Self::default();
        for (key, text) in settings {
            let Some(meant_for) = use_of(key) else {
                defaults.errors.push(BadSetting::unknown(key));
                continue;
            };
            // Empty text lets a class clear what the ExtensionConfig sets.
            if meant_for == Use::Checks || text.trim().is_empty() {
                continue;
            }
            if let Err(why) = defaults.set(key, text.trim()) {
                defaults.errors.push(BadSetting {
                    key: key.clone(),
                    why,
                    meant_for,
                });
            }
        }
        defaults
    }

    /// For a class that does not name classnet.
    pub fn none() -> Self {
        Self {
            // No variable's name holds a dot, so a variable of the class's own is never read as classnet's.
            variable_prefix: ".".into(),
            ..Self::default()
        }
    }

    /// The default of the pod or the service ranges.
    pub fn of_ranges(&self, input: Input) -> &RangeDefault {
        match input {
            Input::Pods => &self.pods,
            _ => &self.services,
        }
    }

    /// Its pools, each with what it is for.
    pub fn pools(&self) -> impl Iterator<Item = (Input, Pool)> {
        Network::RANGES.into_iter().flat_map(|input| {
            let pools = self.of_ranges(input).pools.iter();
            pools.map(move |(_, pool)| (input, *pool))
        })
    }

    /// Whether it has any pool, of blocks or of endpoints.
    pub fn has_pools(&self) -> bool {
        self.pools().next().is_some() || self.endpoint_pool.is_some()
    }

    /// Whether the pools are for a Cluster with these labels.
    pub fn pools_select(&self, labels: &BTreeMap<String, String>) -> bool {
        let selector = self.pool_selector.as_ref();
        selector.is_none_or(|selector| selector.matches(labels))
    }

    /// The name of the `networking` or `skipPhases` variable in this class.
    pub fn variable_name(&self, name: &str) -> String {
        format!("{}{name}", self.variable_prefix)
    }

    /// The names of both variables.
    pub fn variable_names(&self) -> [String; 2] {
        ["networking", "skipPhases"].map(|name| self.variable_name(name))
    }

    fn set(&mut self, key: &str, text: &str) -> Result<(), String> {
        let family_of = |range: &Range| range.family();
        match key {
            "ipFamily" => self.ip_family = Some(choice(text)?),
            "pods" if text == "none" => self.pods.leave_unset = true,
            "services" if text == "none" => self.services.leave_unset = true,
            "pods" => self.pods.ranges = per_family(text, family_of)?,
            "services" => self.services.ranges = per_family(text, family_of)?,
            "podPool" => self.pods.pools = per_family(text, Pool::family)?,
            "servicePool" => self.services.pools = per_family(text, Pool::family)?,
            "endpointPool" => {
                self.endpoint_pool = Some(text.parse().map_err(|Malformed(why)| why)?)
            }
            "proxy.http" => self.proxy.http = Some(proxy_url(text)?),
            "proxy.https" => self.proxy.https = Some(proxy_url(text)?),
            "proxy.noProxy" => {
                self.proxy.no_proxy = each(&items(text).map(ProxyUrl::masked).join(","))?
            }
            "poolSelector" => {
                self.pool_selector = Some(text.parse().map_err(|Malformed(why)| why)?)
            }
            "dnsDomain" => self.dns_domain = Some(Pattern::of::<Domain>(text)?),
            "nodeMaskSize.ipv4" => self.node_mask_size[Family::V4] = Some(mask(text, Family::V4)?),
            "nodeMaskSize.ipv6" => self.node_mask_size[Family::V6] = Some(mask(text, Family::V6)?),
            "controlPlaneEndpoint" => self.endpoint = Some(Pattern::of::<Endpoint>(text)?),
            "certSANs" => {
                self.cert_sans = items(text)
                    .map(Pattern::of::<San>)
                    .collect::<Result<_, _>>()?
            }
            "skipPhases.init" => self.init_phases = Some(each(text)?),
            "skipPhases.join" => self.join_phases = Some(each(text)?),
            "defaults" => self.mode = choice(text)?,
            "variablePrefix" => self.variable_prefix = prefix(text)?,
            _ => return Err("it is not one of the defaults".into()),
        }
        Ok(())
    }
}

impl Pattern {
    fn of<T: FromStr<Err = Malformed>>(text: &str) -> Result<Self, String> {
        let pattern = Self(text.into());
        let sample = pattern.fill("cluster", "namespace");
        if sample.contains(['{', '}']) {
            return Err(format!(
                "{text:?} has braces, but only {{cluster}} and {{namespace}} expand"
            ));
        }
        match sample.parse::<T>() {
            Ok(_) => Ok(pattern),
            Err(why) => Err(format!("{text:?} is not valid: {why}")),
        }
    }

    fn fill(&self, cluster: &str, namespace: &str) -> String {
        let text = self.0.replace("{cluster}", cluster);
        text.replace("{namespace}", namespace)
    }

    /// The text for one Cluster.
    pub fn expand(&self, cluster: &ClusterBuiltin) -> String {
        self.fill(&cluster.name, &cluster.namespace)
    }
}

fn per_family<T: FromStr<Err = Malformed>>(
    text: &str,
    family_of: fn(&T) -> Family,
) -> Result<PerFamily<T>, String> {
    let mut values = PerFamily::default();
    for value in each(text)? {
        let family = family_of(&value);
        if values[family].replace(value).is_some() {
            return Err(format!("{text:?} has more than one {family} range"));
        }
    }
    Ok(values)
}

fn mask(text: &str, family: Family) -> Result<u8, String> {
    match text.parse() {
        Ok(mask) if (1..=family.bits()).contains(&mask) => Ok(mask),
        _ => Err(format!(
            "{text:?} is not a number from 1 to {}",
            family.bits()
        )),
    }
}

fn proxy_url(text: &str) -> Result<ProxyUrl, String> {
    text.parse()
        .map_err(|why| format!("{:?} is not valid: {why}", ProxyUrl::masked(text)))
}

fn prefix(text: &str) -> Result<String, String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if text.len() > 200 || !text.chars().all(is_allowed) {
        return Err(format!(
            "{text:?} may hold only letters, digits, - and _, 200 at most"
        ));
    }
    Ok(text.into())
}
