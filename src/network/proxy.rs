//! The HTTP proxy of a cluster's machines, and what they reach without it.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Input, Network};
use crate::net::{Addresses, Endpoint, Host, Malformed, serde_as_text};

/// A proxy as a class, a variable or the record has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Proxy {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<ProxyUrl>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub https: Option<ProxyUrl>,
    pub no_proxy: Vec<Direct>,
}

/// The address of a proxy. An empty one lets a Cluster do without its class's.
#[derive(Clone, Debug, PartialEq)]
pub struct ProxyUrl(String);

/// One entry of `NO_PROXY`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Direct(String);

serde_as_text!(ProxyUrl, Direct);

impl Proxy {
    /// Whether it names a proxy.
    pub fn is_set(&self) -> bool {
        self.http.is_some() || self.https.is_some()
    }

    /// These addresses in place of those of `lower`, and these entries after its own.
    pub fn over(&self, lower: Self) -> Self {
        let pick = |own: &Option<ProxyUrl>, lower| own.clone().or(lower);
        let is_set = |url: &ProxyUrl| !url.0.is_empty();
        let mut no_proxy = lower.no_proxy;
        Direct::extend(&mut no_proxy, self.no_proxy.iter().cloned());
        Self {
            http: pick(&self.http, lower.http).filter(is_set),
            https: pick(&self.https, lower.https).filter(is_set),
            no_proxy,
        }
    }
}

impl Direct {
    /// What any machine of a cluster with this network, and with this endpoint, has to reach directly.
    ///
    /// The list is a part of the patches, so for given values it must never change.
    pub fn basics(network: &Network, own_host: Option<&Host>) -> Vec<Self> {
        let mut entries = Vec::from(["localhost", "127.0.0.1", "::1"].map(|it| Self(it.into())));
        for input in Network::RANGES {
            let ranges = network.sourced_ranges(input).iter();
            entries.extend(ranges.map(|range| Self(range.value.network().to_string())));
        }
        let names = ["kubernetes", "kubernetes.default", ".svc"];
        entries.extend(names.map(|it| Self(it.into())));
        if let Some(domain) = network.value(Input::DnsDomain) {
            // For Go, a name with a final dot is another name.
            entries.extend(["", "."].map(|end| Self(format!(".svc.{domain}{end}"))));
        }
        let endpoint = network.endpoint.as_ref().map(|it| &it.value.host);
        let hosts = endpoint.into_iter().chain(own_host);
        Self::extend(&mut entries, hosts.map(|host| Self(host.to_string())));
        entries
    }

    /// The entries that cover these addresses. No program reads `first-last`.
    pub fn of_addresses(addresses: Addresses) -> impl Iterator<Item = Self> {
        let ranges = addresses.ranges().into_iter();
        ranges.map(|range| Self(range.to_string()))
    }

    /// Appends those that a list lacks.
    pub fn extend(list: &mut Vec<Self>, more: impl IntoIterator<Item = Self>) {
        for entry in more {
            if !list.contains(&entry) {
                list.push(entry);
            }
        }
    }

    /// The value of the variable.
    pub fn join(list: &[Self]) -> String {
        list.iter().join(",")
    }

    /// The entries of such a value that can be read.
    pub fn split(text: &str) -> Vec<Self> {
        text.split(',').flat_map(str::parse).collect()
    }
}

impl ProxyUrl {
    /// The text of an address without its credentials, for a message.
    pub fn masked(text: &str) -> String {
        match text.rsplit_once('@') {
            Some((_, host)) => format!("***@{host}"),
            None => text.into(),
        }
    }
}

impl FromStr for ProxyUrl {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        if text.contains('@') {
            return Malformed::because(
                "it holds credentials, which everyone who may read Clusters would see",
            );
        }
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let address = rest.trim_suffix('/').to_ascii_lowercase();
        let bare = address
            .strip_prefix('[')
            .and_then(|it| it.strip_suffix(']'));
        let is_url = ["http", "https", "socks5", "socks5h"].contains(&scheme)
            && bare.unwrap_or(&address).parse::<Endpoint>().is_ok()
            && (address.starts_with('[') || address.matches(':').count() < 2);
        if !is_url && !text.is_empty() {
            return Malformed::because("write a URL such as http://proxy.example.com:3128");
        }
        Ok(Self(text.into()))
    }
}

impl FromStr for Direct {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // Nothing that systemd, a shell or cloud-init's templates would act on, but for the % of a zone.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:/*[]%".contains(c);
        if text.is_empty() || !text.chars().all(is_plain) {
            return Malformed::because(
                "write one name, domain, address or CIDR range in each entry",
            );
        }
        if text.contains("://") {
            return Malformed::because("write the host alone, without a scheme or a path");
        }
        // Go passes over a malformed entry in silence.
        let is_run = text.contains('-') && text.parse::<Addresses>().is_ok();
        if is_run || (text.contains('/') && text.parse::<Addresses>().is_err()) {
            return Malformed::because("write addresses as a CIDR range, such as 192.0.2.0/24");
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Display for ProxyUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Direct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
