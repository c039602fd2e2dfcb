//! Ports and addresses that a provider's load balancer cannot reach.

use crate::capi::{Item, Role};
use crate::distro::Machines;
use crate::neighbours::{KubeVip, Listener, LoadBalancer, MisplacedAddress, Provider};
use crate::net::Endpoint;
use crate::rules::{Check, Facts, Field, Harm, Report, Rule, Severity};
use crate::text::list;

pub(super) const LOAD_BALANCER_PORT: Rule = Rule {
    name: "load-balancer-port",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The provider's load balancer does not forward the endpoint to the API server's port, or lacks a port that nodes need, such as RKE2's 9345.",
    why: "The control plane never becomes reachable, or no second machine joins. It is right only if a listener is added outside Cluster API.",
    example: "localAPIEndpoint: {bindPort: 443}  # on AWS, which forwards to 6443",
    fix: "Make the load balancer forward the port that the message names.",
    checks: &[Check::Neighbours(check_ports)],
};

fn check_ports(facts: &Facts, report: &mut Report) {
    let topology = &facts.topology;
    let (Some(load_balancer), Some(infrastructure), Some(control_plane)) = (
        LoadBalancer::from_topology(topology),
        topology.item(Role::Infrastructure),
        topology
            .item(Role::ControlPlane)
            .filter(|item| !item.is_stand_in()),
    ) else {
        return;
    };
    // A virtual IP takes the load balancer's place.
    let kube_vip =
        Machines::of(&control_plane.object).and_then(|machines| KubeVip::among(machines.files()));
    if kube_vip.is_some() || facts.desired.pool_endpoint().is_some() {
        return;
    }
    let (api_server_port, additional_ports) = match (facts.control_plane(), &facts.view) {
        (Some(template), _) => (template.spec.bind_port().get(), &[][..]),
        (None, Some(view)) if view.table.has_machines => {
            let ports = &view.layout.ports;
            (
                ports.api_server.unwrap_or(Endpoint::USUAL_PORT.get()),
                &ports.additional[..],
            )
        }
        _ => return,
    };
    if !is_reported_as_port_mismatch(facts, &load_balancer) {
        check_api_server_port(
            facts,
            &load_balancer,
            api_server_port,
            infrastructure,
            report,
        );
    }
    for &(port, service) in additional_ports {
        if !load_balancer.listeners.contains(&Listener {
            port,
            target_port: port,
        }) {
            let message = format!(
                "{}'s load balancer ({}) does not forward port {port}, at which nodes connect to {service}",
                load_balancer.provider_name,
                infrastructure.title()
            );
            let fix = match load_balancer.listener_setting {
                Some(setting) => format!("Add port {port} to {setting}."),
                None => "The provider adds no listeners. Configure the control plane to connect to machines' own addresses.".into(),
            };
            let field = Field::template(infrastructure, "spec.template.spec");
            report.add(field, message).about(port).fix(fix);
        }
    }
}

/// `port-mismatch` compares kubeadm's port with an `apiServerPort` that is set, and on Azure with its default too.
fn is_reported_as_port_mismatch(facts: &Facts, load_balancer: &LoadBalancer) -> bool {
    let is_set = facts
        .topology
        .cluster
        .network
        .api_server_port
        .is_some_and(|port| port != 0);
    let is_compared = is_set
        || Provider::of(&facts.topology).is_some_and(|provider| provider.follows_api_server_port);
    facts.control_plane().is_some() && load_balancer.targets_api_server_port && is_compared
}

fn check_api_server_port(
    facts: &Facts,
    load_balancer: &LoadBalancer,
    api_server_port: u16,
    infrastructure: &Item,
    report: &mut Report,
) {
    let stated_port = facts
        .own_endpoint
        .as_ref()
        .and_then(|own| own.value.parsed()?.port);
    let port = stated_port.map_or(load_balancer.endpoint_port, |port| port.get());
    let listener = load_balancer
        .listeners
        .iter()
        .find(|listener| listener.port == port);
    let (problem, fix) = match listener.map(|listener| listener.target_port) {
        Some(target_port) if target_port == api_server_port => return,
        Some(target_port) => (
            format!(
                "forwards to port {target_port}, but the API server listens on {api_server_port}"
            ),
            match load_balancer.target_setting {
                Some(setting) => format!(
                    "Set {setting} to {api_server_port}, or make the API server listen on {target_port}."
                ),
                None => format!("Make the API server listen on {target_port}."),
            },
        ),
        None => {
            let ports = list(load_balancer.listeners.iter().map(|listener| listener.port));
            (
                format!("listens on {ports}, but the endpoint has port {port}"),
                format!(
                    "Give the endpoint and spec.clusterNetwork.apiServerPort port {}.",
                    load_balancer.listeners[0].port
                ),
            )
        }
    };
    let message = format!(
        "{}'s load balancer ({}) {problem}",
        load_balancer.provider_name,
        infrastructure.title()
    );
    let field = Field::template(infrastructure, "spec.template.spec");
    report
        .add(field, message)
        .about(port)
        .about(api_server_port)
        .fix(fix);
}

pub(super) const LOAD_BALANCER_ADDRESS: Rule = Rule {
    name: "load-balancer-address",
    severity: Severity::Error,
    harm: Harm::Creation,
    what: "The private address of Azure's load balancer for the API server, by default 10.0.0.100, is outside the control plane's subnet.",
    why: "The provider rejects the AzureCluster, so the Cluster is never provisioned.",
    example: "apiServerLB: {type: Internal}  # the control plane's subnet is 10.70.0.0/24",
    fix: "Give networkSpec.apiServerLB.frontendIPs one item with a name and a privateIP in that subnet. In a class, that takes a patch.",
    checks: &[Check::Neighbours(check_private_address)],
};

fn check_private_address(facts: &Facts, report: &mut Report) {
    if let Some(item) = facts.topology.item(Role::Infrastructure)
        && let Some(misplaced) = MisplacedAddress::find_in(item)
    {
        let message = format!(
            "the load balancer's {} {} ({}) is outside the control plane's subnet, {}",
            if misplaced.is_default {
                "default address"
            } else {
                "address"
            },
            misplaced.address,
            item.title(),
            list(&misplaced.subnets)
        );
        let field = Field::template(item, "spec.template.spec.networkSpec.apiServerLB");
        report
            .add(field, message)
            .about(misplaced.address)
            .about(list(&misplaced.subnets));
    }
}
