//! The addresses of other hosts in a template: nameservers, gateways, proxies, registries and other servers.

use std::net::{IpAddr, SocketAddr};

use serde_json::Value;

use crate::capi::file_content;

/// An address that the machines of a Cluster must be able to reach.
#[derive(Clone, Debug)]
pub struct NamedAddress {
    pub address: IpAddr,
    pub role: AddressRole,
    /// The object or the setting that names it.
    pub owner: String,
}

/// What an address is used for. The roles that are known to be outside the cluster come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum AddressRole {
    Proxy,
    Nameserver,
    Gateway,
    #[strum(to_string = "time server")]
    TimeServer,
    Server,
    /// Any other address, which may be that of a Service.
    #[strum(to_string = "address")]
    Unknown,
    #[strum(to_string = "certificate name")]
    CertificateName,
}

impl AddressRole {
    /// Whether machines need the address before any pod runs, so that it cannot be a pod's or a Service's.
    pub fn is_external(self) -> bool {
        self < Self::Unknown
    }

    /// The role of the values of a field, a flag or an environment variable.
    fn from_key(key: &str) -> Option<Self> {
        Some(match key {
            "http_proxy" | "https_proxy" | "HTTP_PROXY" | "HTTPS_PROXY" | "httpProxy"
            | "httpsProxy" => Self::Proxy,
            "nameserver" | "nameservers" | "dnsServers" | "dnsNameservers" | "DNS" | "dns" => {
                Self::Nameserver
            }
            "gateway" | "gateway4" | "gateway6" | "Gateway" | "via" => Self::Gateway,
            "ntp" | "ntpServers" | "NTP" | "time" => Self::TimeServer,
            "server" | "endpoints" | "imageRepository" | "systemDefaultRegistry" => Self::Server,
            "certSANs" | "serverCertSANs" | "peerCertSANs" | "tlsSan" | "tls-san" | "sans" => {
                Self::CertificateName
            }
            _ => return None,
        })
    }
}

/// The fields and flags that hold the cluster's own addresses, which other rules validate.
const OWN_ADDRESS_KEYS: [&str; 22] = [
    "controlPlaneEndpoint",
    "apiServerEndpoint",
    "advertiseAddress",
    "advertise-address",
    "clusterDNS",
    "cluster-dns",
    "dnsServiceIP",
    "dnsServiceIPs",
    "ipAddrs",
    "addresses",
    "excludedAddresses",
    "allocationPools",
    "preAllocations",
    "start",
    "end",
    "netmask",
    "noProxy",
    "no_proxy",
    "NO_PROXY",
    "externalAddress",
    "registrationAddress",
    "serviceAddress",
];

/// Appends the addresses in `spec` to `found`. `get_owner` names the object.
pub(super) fn collect_addresses(
    spec: &Value,
    get_owner: &dyn Fn() -> String,
    found: &mut Vec<NamedAddress>,
) {
    visit_value(spec, AddressRole::Unknown, &mut |address, role| {
        let owner = get_owner();
        found.push(NamedAddress {
            address,
            role,
            owner,
        });
    });
}

/// Calls `add` for each address in `value`. The nearest key with a role gives `role`.
fn visit_value(value: &Value, role: AddressRole, add: &mut dyn FnMut(IpAddr, AddressRole)) {
    match value {
        Value::String(text) => visit_text(text, role, add),
        Value::Array(items) => items.iter().for_each(|item| visit_value(item, role, add)),
        Value::Object(fields) => {
            for (key, field) in fields {
                // A flag or an environment variable is a pair of name and value.
                let name = fields
                    .get("name")
                    .and_then(Value::as_str)
                    .filter(|_| key == "value");
                let key = name.unwrap_or(key);
                if key == "content" {
                    visit_text(
                        &file_content(value).unwrap_or_default(),
                        AddressRole::Unknown,
                        add,
                    );
                } else if !OWN_ADDRESS_KEYS.contains(&key) {
                    visit_value(field, AddressRole::from_key(key).unwrap_or(role), add);
                }
            }
        }
        _ => {}
    }
}

/// In a script or a configuration file, only the host of a URL counts, and an address after a key such as `nameserver`.
fn visit_text(text: &str, role: AddressRole, add: &mut dyn FnMut(IpAddr, AddressRole)) {
    if !text.bytes().any(|byte| byte == b'.' || byte == b':') {
        return;
    }
    if let Some(address) = parse_host_address(text) {
        return add(address, role);
    }
    for line in text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'))
    {
        let mut key_role = None;
        let tokens = line.split([' ', '\t', '=', ',', ';', '"', '\'', '(', ')']);
        for token in tokens.filter(|token| !token.is_empty()) {
            match parse_host_address(token) {
                Some(address) if key_role.is_some() || token.contains("://") => {
                    add(address, key_role.unwrap_or(role))
                }
                Some(_) => {}
                // In a kubeconfig, `server` may be the cluster's own API server.
                None => {
                    key_role = AddressRole::from_key(token.trim_suffix(":"))
                        .filter(|role| *role < AddressRole::Server)
                }
            }
        }
    }
}

/// The IP address in `address`, `address:port`, `address/path` or a URL. A CIDR range gives `None`.
pub fn parse_host_address(text: &str) -> Option<IpAddr> {
    let (host, path) = match text.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
            let authority = rest.split(['/', '?']).next()?;
            (authority.rsplit('@').next()?, "")
        }
        _ => text.split_once('/').unwrap_or((text, "")),
    };
    if path.parse::<u8>().is_ok() {
        return None;
    }
    let with_port = || host.parse().ok().as_ref().map(SocketAddr::ip);
    let address: IpAddr = host
        .trim_prefix("[")
        .trim_suffix("]")
        .parse()
        .ok()
        .or_else(with_port)?;
    (!address.is_unspecified()).then(|| address.to_canonical())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn find_addresses(spec: Value) -> Vec<String> {
        let mut found = Vec::new();
        collect_addresses(&spec, &String::new, &mut found);
        found
            .iter()
            .map(|named| format!("{} {}", named.role, named.address))
            .collect()
    }

    #[test]
    fn a_key_gives_the_role_of_its_addresses() {
        for (spec, expected) in [
            (
                json!({"nameservers": ["10.0.0.53"]}),
                "nameserver 10.0.0.53",
            ),
            (
                json!({"ntp": {"servers": ["fd00::7b"]}}),
                "time server fd00::7b",
            ),
            (
                json!({"imageRepository": "10.0.0.5:5000/k8s"}),
                "server 10.0.0.5",
            ),
            (
                json!({"endpoints": ["https://[fd00::1]:2379"]}),
                "server fd00::1",
            ),
            (
                json!([{"name": "HTTPS_PROXY", "value": "http://u:p@10.0.0.8"}]),
                "proxy 10.0.0.8",
            ),
            (
                json!({"oidc-issuer-url": "https://10.0.0.9/a"}),
                "address 10.0.0.9",
            ),
            (
                json!({"content": "search a\nnameserver 10.0.0.53\n"}),
                "nameserver 10.0.0.53",
            ),
            (
                json!({"content": "bmFtZXNlcnZlciAxMC4wLjAuNTMK", "encoding": "base64"}),
                "nameserver 10.0.0.53",
            ),
            (
                json!(["export https_proxy='http://10.0.0.8:3128' NO_PROXY=10.0.0.1"]),
                "proxy 10.0.0.8",
            ),
            (
                json!({"content": "[host.\"https://10.0.0.5\"]"}),
                "address 10.0.0.5",
            ),
        ] {
            assert_eq!(find_addresses(spec), [expected]);
        }
    }

    #[test]
    fn ranges_comments_and_own_addresses_are_ignored() {
        let spec = json!({
            "cidr": "10.0.0.0/8",
            "version": "v1.2.3",
            "bind-address": "0.0.0.0",
            "extraArgs": [{"name": "cluster-dns", "value": "10.96.0.10"}],
            "content": "# nameserver 10.0.0.53\nping 10.0.0.1",
        });
        assert_eq!(find_addresses(spec), [""; 0]);
    }
}
