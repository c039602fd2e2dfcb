//! Ranges and virtual IPs that cover the addresses of other hosts.

use itertools::Itertools;

use super::{Check, Cited, Facts, Harm, Report, Rule, Severity};
use crate::capi::Role;
use crate::distro::Machines;
use crate::neighbours::{AddressRole, KubeVip, NamedAddress, parse_host_address};
use crate::net::{Host, RangeMap, Span};
use crate::network::{EndpointPool, Input};

pub(super) const ADDRESS_OVERLAP: Rule = Rule {
    name: "address-overlap",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The pod or service range, or a virtual IP, covers a nameserver, gateway, proxy, time server, registry or other server that the class or its templates name. It is a warning for an address whose use is not known, and for an endpoint in a reserved range that may be a load balancer's.",
    why: "Once the network plugin or kube-proxy starts, traffic for that address stays inside the cluster.",
    example: "proxy.https: http://10.128.0.80:3128  # class\npods: [10.128.0.0/16]",
    fix: "Choose a range that does not cover the address.",
    checks: &[
        Check::Neighbours(check_ranges_against_addresses),
        Check::Neighbours(check_endpoint_against_addresses),
    ],
};

impl Facts {
    /// The addresses of other hosts that its proxy and its templates name, each once with its most certain role.
    pub fn named_addresses(&self) -> Vec<NamedAddress> {
        let mut named = Vec::new();
        if let Some(proxy) = &self.desired.proxy {
            for (key, url) in [
                ("proxy.http", &proxy.value.http),
                ("proxy.https", &proxy.value.https),
            ] {
                let address = url
                    .as_ref()
                    .and_then(|url| parse_host_address(&url.to_string()));
                named.extend(address.map(|address| NamedAddress {
                    address,
                    role: AddressRole::Proxy,
                    owner: match proxy.origin.is_user() {
                        true => self.origin(Input::Proxy, proxy.origin).to_string(),
                        false => self.policy().setting_name(key),
                    },
                }));
            }
        }
        if self.node_network.named.is_empty() && named.is_empty() {
            return named;
        }
        // Templates rightly name the cluster's own endpoint, its DNS Service and the Service of its API server.
        let mut own: Vec<Span> = self
            .hosts()
            .filter_map(|host| Some(host.value.ip()?.into()))
            .collect();
        own.extend(self.dns_address().map(Span::from));
        for range in self.ranges(Input::Services).map(|range| range.value) {
            let first = range.span().first.saturating_add(1);
            own.push(Span {
                first,
                last: first,
                ..range.span()
            });
            own.extend(range.dns_address().map(Span::from));
        }
        let is_of_other_host = |named: &&NamedAddress| {
            named.role.is_external() || !own.contains(&named.address.into())
        };
        named.extend(
            self.node_network
                .named
                .iter()
                .filter(is_of_other_host)
                .cloned(),
        );
        named.sort_by_key(|named| (named.address, named.role));
        named.dedup_by_key(|named| named.address);
        named
    }

    /// The host of the Cluster's endpoint, if that is an IP address of a control plane with machines.
    fn get_endpoint_address(&self) -> Option<(Cited<'_, Host>, Span)> {
        self.topology.item(Role::ControlPlaneMachine)?;
        let host = self.own_host()?;
        let address = host
            .value
            .ip()
            .filter(|address| !EndpointPool::is_stand_in(*address))?;
        Some((host, address.into()))
    }

    /// Whether the machines announce the endpoint's address themselves.
    fn has_virtual_ip(&self) -> bool {
        let has_kube_vip = || {
            Machines::of(self.topology.control_plane())
                .is_some_and(|machines| KubeVip::among(machines.files()).is_some())
        };
        self.desired.pool_endpoint().is_some() || has_kube_vip()
    }
}

fn check_ranges_against_addresses(facts: &Facts, report: &mut Report) {
    let named_addresses = facts.named_addresses();
    if named_addresses.is_empty() {
        return;
    }
    let ranges: RangeMap<_> = facts
        .all_used_ranges()
        .map(|range| (range.value, range))
        .collect();
    let nodes = facts.all_nodes();
    let covered = named_addresses.iter().filter_map(|named| {
        let range = ranges.overlapping(named.address.into()).next()?;
        Some((named, range))
    });
    // The rules about node subnets report a range that covers an address in one.
    let covered = covered.filter(|(named, _)| {
        !nodes
            .iter()
            .any(|nodes| nodes.span().contains(named.address.into()))
    });
    for (named, range) in
        covered.k_smallest_by_key(MAX_REPORTED, |(named, _)| (named.role, named.address))
    {
        let NamedAddress {
            address,
            role,
            owner,
        } = named;
        let message = format!("{range} covers the {role} {address} ({owner})");
        let finding = report
            .add(range.field(), message)
            .cites(range)
            .about(address);
        finding.between(range.value.span(), (*address).into());
        // A machine may use the cluster's own DNS Service beside another nameserver.
        if !role.is_external() || facts.dns_address() == Some(*address) {
            finding.severity = Severity::Warning;
        }
    }
}

/// The most covered addresses that are reported for one Cluster.
const MAX_REPORTED: usize = 10;

fn check_endpoint_against_addresses(facts: &Facts, report: &mut Report) {
    let Some((host, span)) = facts.get_endpoint_address() else {
        return;
    };
    let is_same = |named: &NamedAddress| {
        Span::from(named.address) == span && named.role < AddressRole::Server
    };
    let policy = facts.policy();
    if let Some(named) = facts.named_addresses().into_iter().find(is_same)
        && facts.has_virtual_ip()
    {
        let message = format!(
            "the {host} is the address of the {} ({})",
            named.role, named.owner
        );
        report
            .add(host.field(), message)
            .cites(&host)
            .fix("Choose an address that no other host has.");
    } else if let Some(reserved) = policy.reserved_in(span).next()
        && !facts.has_virtual_ip()
    {
        let message = format!("the {host} lies in {}", policy.reserved_title(reserved));
        let finding = report
            .add(host.field(), message)
            .cites(&host)
            .about(reserved.range);
        finding.fix("Choose an address outside the reserved range, or waive this rule if a load balancer in that network has the address.");
        finding.severity = Severity::Warning;
    }
}

/// A check of `reserved-overlap`.
pub(super) fn check_virtual_ip_against_reserved(facts: &Facts, report: &mut Report) {
    let policy = facts.policy();
    if let Some((host, span)) = facts.get_endpoint_address()
        && let Some(reserved) = policy.reserved_in(span).next()
        && facts.has_virtual_ip()
    {
        let message = format!("the {host} lies in {}", policy.reserved_title(reserved));
        let finding = report
            .add(host.field(), message)
            .cites(&host)
            .about(reserved.range);
        finding.between(span, reserved.range.span());
        finding.fix("Choose an address outside the reserved ranges.");
    }
}
