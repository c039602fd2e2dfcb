//! The Cluster's endpoint as a virtual IP: who else has the address, and who announces it.

use crate::alloc::{SharedAddress, Shortage};
use crate::capi::{Key, Role};
use crate::distro::Machines;
use crate::neighbours::KubeVip;
use crate::net::{Endpoint, Host};
use crate::network::{EndpointPool, Input, Source};
use crate::rules::fleet::{POOL_EXHAUSTED, describe_cluster};
use crate::rules::{Basis, Check, Facts, Field, Finding, Harm, Report, Rule, Severity};
use crate::text::list;

pub(in crate::rules) const ENDPOINT_PENDING: Rule = Rule {
    name: "endpoint-pending",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "In `before-create`: the IPAM pool of `endpointPool` has not given the Cluster an address yet. Nothing softens this rule.",
    why: "The Cluster waits, and goes on by itself when its IPAddressClaim is served.",
    example: "endpointPool: ipam:InClusterIPPool/vips  # and that pool is full, or missing",
    fix: "Check that the pool exists in the Cluster's namespace, has a free address, and that its IPAM provider runs.",
    checks: &[],
};

/// The class's pool has no endpoint for this Cluster.
pub fn shortage(facts: &Facts, shortage: &Shortage) -> Finding {
    let origin = facts.origin(Input::OwnEndpoint, Source::Pool);
    let pool = list(&facts.defaults().endpoint_pool);
    match shortage {
        Shortage::Exhausted => {
            let policy = facts.policy();
            let spans = facts
                .defaults()
                .endpoint_pool
                .iter()
                .flat_map(EndpointPool::addresses);
            let reserved = spans
                .flat_map(|addresses| policy.reserved_in(addresses.span()))
                .next();
            let reserved = reserved.map_or_default(|reserved| {
                format!(", or lies in {}", policy.reserved_title(reserved))
            });
            let message = format!(
                "pool {pool} ({origin}) is exhausted: each address belongs to an endpoint, a machine or a server that the class names{reserved}"
            );
            let mut finding = POOL_EXHAUSTED.finding(origin.field(), message);
            finding.fix("Give the pool more addresses that are not reserved and that no machine gets, delete a Cluster, or release the endpoint of one that moved away with `classnet release`.");
            finding
        }
        Shortage::Waiting(why) => {
            let message = format!("the Cluster waits for an address of {pool} ({origin}): {why}");
            ENDPOINT_PENDING.finding(origin.field(), message)
        }
    }
}

pub const ENDPOINT_SHARED: Rule = Rule {
    name: "endpoint-shared",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "Two Clusters have the same address of an endpoint pool, with any port. A Cluster cannot waive this. Outside the pools, the same host and port are a warning, and a loopback address does not count.",
    why: "Cluster API reaches only one of them there, and the machines of both announce the address. It is right only under different management clusters.",
    example: "controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}  # in a copied manifest",
    fix: "Give each Cluster an endpoint of its own. The setting endpointPool does that.",
    checks: &[],
};

/// Another Cluster has this one's endpoint. `other` is nothing where the reader may not know of it.
pub fn shared_endpoint(facts: &Facts, endpoint: &Endpoint, other: Option<&Key>) -> Option<Finding> {
    let host = facts.own_host()?;
    let other = describe_cluster(other);
    let message = format!(
        "the endpoint {endpoint} ({}) is also that of {other}",
        host.origin
    );
    let mut finding = ENDPOINT_SHARED.finding(host.field(), message);
    finding.about(endpoint).severity = Severity::Warning;
    Some(finding)
}

/// Another Cluster has an address of an endpoint pool too. `None` if the Cluster with these `facts` lacks that address.
pub fn report_shared_address(facts: &Facts, shared: &SharedAddress) -> Option<Finding> {
    let host = facts
        .hosts()
        .find(|host| host.value.ip() == Some(shared.address))?;
    let other = describe_cluster(shared.other.as_ref());
    let message =
        format!("the {host} belongs to an endpoint pool, and is also the address of {other}");
    let mut finding = ENDPOINT_SHARED.finding(host.field(), message);
    finding.cites(&host).is_waivable = false;
    finding.fix(match host.origin.source {
        Source::Pool => "Exclude the address from the IPAM pool, and delete this Cluster's IPAddressClaim, so that it gets another.",
        _ => "Choose an address that no other Cluster has. A Cluster without an endpoint gets a free one from its class's endpointPool.",
    });
    Some(finding)
}

pub(super) const ENDPOINT_AMONG_MACHINES: Rule = Rule {
    name: "endpoint-among-machines",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "An endpoint is among the addresses that the provider or an IPAM pool deals to machines.",
    why: "Sooner or later a machine gets that address, unless something else has claimed it from the pool.",
    example: "addresses: [192.0.2.10-192.0.2.99]  # the machines' pool\ncontrolPlaneEndpoint: {host: 192.0.2.10}",
    fix: "Choose an address of the subnet that the pool does not deal, or take this one out of the pool.",
    checks: &[Check::Neighbours(endpoint_is_dealt_to_machines)],
};

fn endpoint_is_dealt_to_machines(facts: &Facts, report: &mut Report) {
    for host in facts.hosts() {
        let Some(address) = host.value.ip() else {
            continue;
        };
        // An IPAM pool deals no address that it has given to a claim.
        let has_claim_in = |owner: &str| match &facts.defaults().endpoint_pool {
            _ if host.origin.source != Source::Pool => false,
            Some(pool) => pool.to_string() == owner,
            None => true,
        };
        let mut dealt = facts
            .node_network
            .dealt
            .iter()
            .filter(|it| !has_claim_in(&it.owner));
        // One machine's own address is the usual endpoint of a cluster of one.
        if let Some(pool) =
            dealt.find(|it| it.value.contains(address.into()) && it.value != address.into())
        {
            let message = format!(
                "the {host} is among the addresses that {} deals to machines",
                pool.owner
            );
            report.add(host.field(), message).cites(&host);
        }
    }
}

pub(super) const KUBE_VIP_MISMATCH: Rule = Rule {
    name: "kube-vip-mismatch",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "kube-vip's manifest has another address or port than the Cluster's endpoint and the override.",
    why: "Nobody then answers at the endpoint, and `kubeadm init` times out. It is right only if something forwards the endpoint to that address.",
    example: "env: [{name: address, value: 192.0.2.11}]  # the endpoint is 192.0.2.10",
    fix: "In an inline patch, take address from {{ index .builtin.cluster.metadata.annotations \"classnet.dev/endpoint-host\" }}, and port likewise from classnet.dev/endpoint-port.",
    checks: &[Check::Neighbours(kube_vip_differs)],
};

fn kube_vip_differs(facts: &Facts, report: &mut Report) {
    let Some(item) = facts.topology.item(Role::ControlPlane) else {
        return;
    };
    let Some((machines, vip)) =
        Machines::of(&item.object).and_then(|it| Some((it, KubeVip::among(it.files())?)))
    else {
        return;
    };
    let mut endpoints = facts.endpoints();
    // Nothing else announces an address of a pool, whereas an endpoint of the Cluster's own may be a load balancer's.
    if facts.desired.pool_endpoint().is_some() {
        endpoints = Vec::from_iter(endpoints.pop());
    }
    let is_filled_later = |text: &str| text.contains(['$', '{']);
    if endpoints.is_empty() || is_filled_later(&vip.address) {
        return;
    }
    let host = vip.address.parse::<Host>().ok();
    let has_port = |it: &Endpoint| {
        [Some(&vip.port), vip.forwarded_port.as_ref()].contains(&Some(&list(it.port)))
    };
    // A name may stand for any address.
    let is_name = |host: &Host| host.ip().is_none();
    let may_be_same = host
        .as_ref()
        .is_some_and(|host| is_name(host) || endpoints.iter().any(|it| is_name(&it.host)));
    let (key, value) = match endpoints.iter().find(|it| Some(&it.host) == host.as_ref()) {
        Some(endpoint) if !has_port(endpoint) && !is_filled_later(&vip.port) => ("port", &vip.port),
        None if !may_be_same => ("address", &vip.address),
        _ => return,
    };
    let dialled = match facts.known_endpoint() {
        None if facts.desired.pool_endpoint().is_some() => "an address of its pool".into(),
        _ => endpoints[0].to_string(),
    };
    let message = format!(
        "kube-vip's {key} is {value} ({}), but the endpoint is {dialled}",
        item.title()
    );
    let path = format!("{}[{}]", machines.files_path().join("."), vip.file);
    let finding = report
        .add(Field::template(item, path), message)
        .about(key)
        .about(value);
    if facts.context.basis == Basis::Objects {
        finding.fix("Give kube-vip the endpoint's address and port.");
    }
}
