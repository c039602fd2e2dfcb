//! A new Cluster's endpoint: its own, its template's, or one from its class's pool.

use std::net::IpAddr;

use super::creating::Created;
use super::{CompiledClass, Purpose};
use crate::alloc::{Need, Want};
use crate::capi::{ApiEndpoint, Cluster, Role, Topology};
use crate::neighbours::AddressRole;
use crate::net::{Addresses, Endpoint, Family, Host, Span};
use crate::network::{EndpointPool, Network, Record, Source};
use crate::rules::Facts;

impl CompiledClass {
    /// The pool that this Cluster would take an endpoint from. A control plane without machines brings its own.
    pub fn endpoint_pool_for(&self, cluster: &Cluster) -> Option<&EndpointPool> {
        let has_machines = self
            .class()
            .spec
            .control_plane
            .machine_infrastructure
            .is_some();
        let applies = has_machines
            && self.writes(cluster)
            && self.defaults.pools_select(&cluster.metadata.labels);
        self.defaults.endpoint_pool.as_ref().filter(|_| applies)
    }

    /// Gives the Cluster `address`, or a stand-in for it, if it takes an endpoint from the pool.
    pub(super) fn settle_endpoint(&self, created: &mut Created, address: Option<IpAddr>) {
        let pool = self.endpoint_pool_for(&created.cluster);
        let spec = &created.cluster.spec;
        let written = spec.control_plane_endpoint.clone();
        let port = u16::try_from(written.port)
            .ok()
            .and_then(|it| it.try_into().ok());
        let port = port.unwrap_or(spec.cluster_network.port());
        if !written.host.is_empty() {
            // A Cluster that was pinned to its address needs it in the same places as when it was dealt.
            let pool = pool.map_or(&[][..], EndpointPool::addresses);
            let is_in_pool =
                |address: IpAddr| pool.iter().any(|it| it.span().contains(address.into()));
            if let Some(own) = written
                .parsed()
                .filter(|it| it.host.ip().is_some_and(is_in_pool))
            {
                created.set_pool_endpoint(Source::Cluster.gives(own.or_port(port)));
            }
            return;
        }
        let stand_in = Host::Ip(EndpointPool::stand_in(family(&created.delivered.network)));
        // A patch may give the template an endpoint of its own, or copy the published one.
        if self.twin.may_patch_endpoint() && (pool.is_some() || self.reads_annotations()) {
            created.set_host(Some(stand_in.clone()));
            created.publish_record();
            let patched = self.patch(&created.cluster, &created.record());
            let host = self.own_host(&created.cluster, &patched.topology);
            created.set_host(host.filter(|host| *host != stand_in));
        }
        if pool.is_some() && created.delivered.cluster_host.is_none() {
            let host = address.map_or(stand_in, Host::Ip);
            created.set_pool_endpoint(Source::Pool.gives(Endpoint {
                host,
                port: Some(port),
            }));
        }
    }

    /// Adds what a drafted Cluster asks of the pool of endpoints.
    pub(super) fn add_endpoint_need(&self, want: &mut Want, cluster: &Cluster, facts: &Facts) {
        let Some(pool) = self.endpoint_pool_for(cluster) else {
            return;
        };
        want.claim
            .addresses
            .retain(|it| !EndpointPool::is_stand_in(*it));
        want.claim
            .pool_address
            .take_if(|it| EndpointPool::is_stand_in(*it));
        let mut taken: Vec<Span> = want.claim.addresses.iter().map(|it| (*it).into()).collect();
        let (need, mut spans): (_, Vec<Span>) = match pool {
            EndpointPool::Addresses(all) => {
                taken.extend(facts.node_network.dealt.iter().map(|it| it.value));
                taken.extend(&facts.node_network.gateways);
                taken.extend(self.policy.reserved_spans.iter());
                let named = facts.named_addresses().into_iter();
                let of_other_hosts =
                    named.filter(|named| named.role != AddressRole::CertificateName);
                taken.extend(of_other_hosts.map(|named| Span::from(named.address)));
                taken.extend(facts.all_nodes().into_iter().flat_map(Addresses::ends));
                (Need::Address, all.iter().map(|it| it.hosts()).collect())
            }
            // A command deals the addresses of an IPAM pool among its Clusters, as it does blocks.
            EndpointPool::Ipam(named) => {
                match self
                    .options
                    .pools
                    .read(&named.kind, &named.name, &want.cluster.namespace)
                {
                    Some(read) if self.options.purpose == Purpose::Offline => {
                        (Need::Address, read.dealt)
                    }
                    _ => (Need::Ipam(named.clone()), Vec::new()),
                }
            }
        };
        want.avoid.extend(&spans);
        let is_in_pool =
            |address: &IpAddr| spans.iter().any(|span| span.contains((*address).into()));
        let own_address = facts
            .known_endpoint()
            .and_then(|endpoint| endpoint.host.ip());
        want.claim.pool_address = want.claim.pool_address.or(own_address.filter(is_in_pool));
        let family = family(&facts.runs);
        if spans.iter().any(|span| span.family == family) {
            spans.retain(|span| span.family == family);
        }
        want.addresses = spans.iter().flat_map(|span| span.without(&taken)).collect();
        if facts
            .desired
            .pool_endpoint()
            .is_some_and(|it| it.origin == Source::Pool)
        {
            want.endpoint = need;
            let earlier = Record::read(cluster.record());
            let earlier = earlier.made_for(&cluster.metadata.uid);
            want.kept_address = earlier.and_then(|it| it.pool_endpoint.as_ref()?.value.host.ip());
        }
    }

    /// The endpoint that a Cluster's patched template gives it.
    pub fn endpoint_in_template(&self, cluster: &Cluster) -> Option<Endpoint> {
        let port = cluster.spec.cluster_network.port();
        if self.twin.may_patch_endpoint() {
            return self.work_out(cluster, None).facts.known_endpoint();
        }
        let template = self.template(&self.class().spec.infrastructure.template)?;
        Some(ApiEndpoint::of_template(template).parsed()?.or_port(port))
    }

    /// The host that Cluster API will dial, if that is known yet.
    pub(super) fn own_host(&self, cluster: &Cluster, topology: &Topology) -> Option<Host> {
        if let Some(endpoint) = cluster.spec.control_plane_endpoint.parsed() {
            return Some(endpoint.host);
        }
        let in_template = ApiEndpoint::of_template(&topology.item(Role::Infrastructure)?.object);
        // A word such as PLACEHOLDER is there for another extension to replace.
        if self.skipped_patches().next().is_some() && in_template.host.parse::<Host>().is_err() {
            return None;
        }
        Some(in_template.parsed()?.host)
    }
}

/// The API server advertises an address of the first service range's family.
fn family(network: &Network) -> Family {
    network
        .services
        .first()
        .map_or(Family::V4, |range| range.value.family())
}
