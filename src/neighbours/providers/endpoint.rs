//! What is known of a Cluster's endpoint before its provider has created that.

use serde_json::Value;

use crate::capi::{Role, Topology};
use crate::distro;
use crate::distro::table::at;
use crate::json::{items, text};
use crate::net::{Endpoint, Host};

/// The endpoint that a provider will report.
pub struct ExpectedEndpoint {
    /// The host, with a placeholder for each label that the provider generates.
    pub sample_host: Host,
    /// The entry of `NO_PROXY` that covers it.
    pub no_proxy_entry: String,
}

impl ExpectedEndpoint {
    /// `None` if the templates do not show it, as for an address that the cloud assigns.
    pub fn from_topology(topology: &Topology) -> Option<Self> {
        let control_plane = topology.control_plane();
        if let Some(table) = distro::of(control_plane)
            .table()
            .filter(|table| !table.has_machines)
        {
            let settings = &control_plane["spec"]["template"]["spec"];
            let mut hosts = table
                .host_fields
                .iter()
                .map(|pointer| text(at(settings, pointer)));
            return Self::from_host(hosts.find(|host| !host.is_empty())?);
        }
        let item = topology.item(Role::Infrastructure)?;
        let settings = &item.object["spec"]["template"]["spec"];
        match item.kind() {
            "AWSClusterTemplate" => Self::for_aws(settings),
            "AzureClusterTemplate" => Self::for_azure(settings, &topology.cluster.name),
            "IBMVPCClusterTemplate" => Self::from_suffix("", ".lb.appdomain.cloud"),
            "OpenStackClusterTemplate" => {
                let pointers = [
                    "/apiServer/floatingIP",
                    "/apiServerFloatingIP",
                    "/apiServer/fixedIP",
                    "/apiServerFixedIP",
                ];
                Self::from_host(
                    pointers
                        .iter()
                        .find_map(|pointer| at(settings, pointer).as_str())?,
                )
            }
            _ => None,
        }
    }

    fn from_host(endpoint: &str) -> Option<Self> {
        let host = endpoint.parse::<Endpoint>().ok()?.host;
        Some(Self {
            no_proxy_entry: host.to_string(),
            sample_host: host,
        })
    }

    /// `labels` are those between the generated one and `suffix`, with a leading dot.
    fn from_suffix(labels: &str, suffix: &str) -> Option<Self> {
        Some(Self {
            sample_host: format!("api{labels}{suffix}").parse().ok()?,
            no_proxy_entry: suffix.into(),
        })
    }

    fn for_aws(settings: &Value) -> Option<Self> {
        let region = settings["region"].as_str()?;
        let domain = match region.split('-').collect::<Vec<_>>()[..] {
            ["cn", ..] => "amazonaws.com.cn",
            [_, _, _] | ["us", "gov", ..] if !region.starts_with("eusc-") => "amazonaws.com",
            // The isolated and sovereign partitions have domains of their own.
            _ => return None,
        };
        match text(at(settings, "/controlPlaneLoadBalancer/loadBalancerType")) {
            "disabled" => None,
            "nlb" => Self::from_suffix("", &format!(".elb.{region}.{domain}")),
            _ => Self::from_suffix(&format!(".{region}"), &format!(".elb.{domain}")),
        }
    }

    fn for_azure(settings: &Value, cluster_name: &str) -> Option<Self> {
        let network = &settings["networkSpec"];
        if network["apiServerLB"]["type"] == "Internal" {
            return Self::from_host(&match text(&network["privateDNSZoneName"]) {
                "" => format!("apiserver.{cluster_name}.capz.io"),
                zone => format!("apiserver.{zone}"),
            });
        }
        let frontends = items(&network["apiServerLB"]["frontendIPs"]).iter();
        let mut names = frontends.map(|frontend| text(&frontend["publicIP"]["dnsName"]));
        if let Some(name) = names.find(|name| !name.is_empty()) {
            return Self::from_host(name);
        }
        let domain = match text(&settings["azureEnvironment"]) {
            "" | "AzurePublicCloud" => "azure.com",
            "AzureChinaCloud" => "chinacloudapi.cn",
            "AzureGermanCloud" => "microsoftazure.de",
            "AzureUSGovernmentCloud" => "usgovcloudapi.net",
            _ => return None,
        };
        let location = settings["location"].as_str()?.to_ascii_lowercase();
        Self::from_suffix("", &format!(".{location}.cloudapp.{domain}"))
    }
}
