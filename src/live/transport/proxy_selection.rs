//! `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, with the semantics of Go's HTTP client.

use std::net::IpAddr;

use anyhow::Context;
use axum::http::Uri;
use axum::http::uri::Authority;
use ipnet::IpNet;

/// The proxy for `server`, or `None` for a direct connection. `read_variable` reads the environment.
pub fn select_proxy(
    server: &Uri,
    read_variable: impl Fn(&str) -> Option<String>,
) -> anyhow::Result<Option<Uri>> {
    let read_either_case = |name: &str| {
        let values = [read_variable(name), read_variable(&name.to_lowercase())];
        values.into_iter().flatten().find(|value| !value.is_empty())
    };
    let (variable, default_port) = match server.scheme_str() {
        Some("http") => ("HTTP_PROXY", 80),
        _ => ("HTTPS_PROXY", 443),
    };
    let host = strip_brackets(server.host().unwrap_or_default()).to_lowercase();
    let port = server.port_u16().unwrap_or(default_port);
    let is_loopback = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let no_proxy = read_either_case("NO_PROXY")
        .unwrap_or_default()
        .to_lowercase();
    let is_direct = is_loopback
        || no_proxy
            .split(',')
            .any(|entry| matches_entry(entry.trim(), &host, port));
    let Some(proxy) = read_either_case(variable).filter(|_| !is_direct) else {
        return Ok(None);
    };
    let url = match proxy.parse::<Uri>() {
        Ok(url) if url.scheme().is_some() => Ok(url),
        _ => format!("http://{proxy}").parse(),
    };
    // The value may contain a password, so the error does not quote it.
    url.map(Some)
        .with_context(|| format!("{variable} is not a valid URL"))
}

fn matches_entry(entry: &str, host: &str, port: u16) -> bool {
    let address = host.parse::<IpAddr>().ok();
    if entry == "*" {
        return true;
    }
    if let Ok(range) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| range.contains(&address));
    }
    if let Ok(entry_address) = entry.parse::<IpAddr>() {
        return address == Some(entry_address);
    }
    let Ok(entry) = entry.parse::<Authority>() else {
        return false;
    };
    let entry_host = strip_brackets(entry.host());
    let is_same_host = match (address, entry_host.trim_prefix('*').strip_prefix('.')) {
        (Some(address), _) => entry_host.parse() == Ok(address),
        (None, Some(domain)) => is_subdomain(host, domain),
        (None, None) => host == entry_host || is_subdomain(host, entry_host),
    };
    is_same_host && entry.port_u16().is_none_or(|entry_port| entry_port == port)
}

fn is_subdomain(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|labels| labels.ends_with('.'))
}

fn strip_brackets(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select_with(server: &str, environment: &[(&str, &str)]) -> Option<String> {
        let read_variable = |name: &str| {
            let variable = environment.iter().find(|(key, _)| *key == name);
            variable.map(|(_, value)| value.to_string())
        };
        let proxy = select_proxy(&server.parse().unwrap(), read_variable).unwrap();
        proxy.map(|url| url.to_string())
    }

    #[test]
    fn no_proxy_matches_as_in_go() {
        for (server, no_proxy, is_direct) in [
            ("api.corp.example", "", false),
            ("api.corp.example", "*", true),
            ("api.corp.example", "other.example, CORP.example,", true),
            ("api.corp.example", ".corp.example", true),
            ("api.corp.example", "*.corp.example", true),
            ("corp.example", ".corp.example", false),
            ("api.corp.example", "orp.example", false),
            ("api.corp.example:6443", "corp.example:6443", true),
            ("api.corp.example", "corp.example:6443", false),
            ("192.0.2.1:6443", "not a host,192.0.2.0/24", true),
            ("192.0.2.1:6443", "192.0.2.1:6443", true),
            ("192.0.2.1:6443", "2.1,198.51.100.0/24", false),
            ("[2001:db8::1]:6443", "2001:db8::/32", true),
            ("[2001:db8::1]:6443", "2001:db8:0::1", true),
            ("[2001:db8::1]:6443", "[2001:db8::1]:443", false),
            ("localhost:6443", "", true),
            ("127.0.0.2:6443", "", true),
            ("[::1]:6443", "", true),
        ] {
            let environment = [("HTTPS_PROXY", "proxy.example"), ("no_proxy", no_proxy)];
            let proxy = select_with(&format!("https://{server}"), &environment);
            assert_eq!(proxy.is_none(), is_direct, "{server} with {no_proxy}");
        }
    }

    #[test]
    fn server_scheme_selects_the_variable() {
        let environment = [
            ("HTTPS_PROXY", ""),
            ("https_proxy", "proxy.example:3128"),
            ("HTTP_PROXY", "socks5://socks.example"),
        ];
        for (server, expected) in [
            ("https://api.example", "http://proxy.example:3128/"),
            ("http://api.example", "socks5://socks.example/"),
        ] {
            assert_eq!(select_with(server, &environment).unwrap(), expected);
        }
    }
}
