//! Where a booted cluster contradicts its kubeadm file, or itself.

use std::net::{IpAddr, TcpStream};
use std::sync::Arc;

use ipnet::IpNet;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use serde_json::{Value, json};

use super::kubelet::COMPONENTS;
use super::machine::Machine;
use super::{Booted, Client, SHORT_PATIENCE};
use crate::support::{ensure, items, read, text};

const SYSTEM: &str = "/api/v1/namespaces/kube-system";

impl Booted {
    /// The first thing that is wrong, if any.
    pub fn inspect(&self) -> Result<(), String> {
        let admin = self.admin()?;
        let address = self.inspect_services(&admin)?;
        self.inspect_pod_blocks(&admin)?;
        for machine in &self.machines {
            inspect_resolver(machine, &admin)?;
            if machine.is_control_plane {
                inspect_control_plane(machine, &admin)?;
                self.inspect_certificate(machine, &address)?;
            }
        }
        // A component may have exited meanwhile.
        self.wait(SHORT_PATIENCE, || Ok(()))
    }

    fn networking(&self, key: &str) -> Option<&str> {
        self.configuration["networking"][key].as_str()
    }

    /// Gives the address of the Service `kubernetes`.
    fn inspect_services(&self, admin: &Client) -> Result<String, String> {
        let services = "/api/v1/namespaces/default/services";
        let own = self.wait(SHORT_PATIENCE, || {
            admin.get(&format!("{services}/kubernetes"))
        })?;
        let new = json!({"metadata": {"name": "new"}, "spec": {"ipFamilyPolicy": "PreferDualStack", "ports": [{"port": 80}]}});
        admin.create(services, &new)?;
        let address = text(&own["spec"]["clusterIP"]);
        ensure_inside(address, self.networking("serviceSubnet"))?;
        Ok(address.into())
    }

    fn inspect_pod_blocks(&self, admin: &Client) -> Result<(), String> {
        if flag(
            &self.machines[0],
            "kube-controller-manager",
            "allocate-node-cidrs",
        )
        .is_none_or(|value| value != "true")
        {
            return Ok(());
        }
        let nodes = self.wait(SHORT_PATIENCE, || {
            let nodes = admin.list("/api/v1/nodes")?;
            let have_blocks = nodes.iter().all(|it| it["spec"]["podCIDR"].is_string());
            ensure(have_blocks, "a Node gets no pod block").map(|()| nodes)
        })?;
        for block in nodes.iter().flat_map(|it| items(&it["spec"]["podCIDRs"])) {
            let (first, _) = text(block).split_once('/').unwrap();
            ensure_inside(first, self.networking("podSubnet"))?;
        }
        Ok(())
    }

    fn inspect_certificate(&self, machine: &Machine, service_address: &str) -> Result<(), String> {
        let domain = self.networking("dnsDomain").unwrap_or("cluster.local");
        let mut names = vec![
            service_address.to_owned(),
            format!("kubernetes.default.svc.{domain}"),
        ];
        names.extend(self.endpoints.iter().map(|(host, _)| host.clone()));
        for name in items(&self.configuration["apiServer"]["certSANs"]) {
            names.push(text(name).replace('*', "any"));
        }
        for name in names {
            // Without `wait-control-plane`, kubeadm ends before the API server is up.
            self.wait(SHORT_PATIENCE, || shake_hands(machine, &name))?;
        }
        Ok(())
    }
}

fn ensure_inside(address: &str, ranges: Option<&str>) -> Result<(), String> {
    let Some(ranges) = ranges else {
        return Ok(());
    };
    let parsed: IpAddr = address.parse().unwrap();
    let contains = |range: &str| range.parse::<IpNet>().unwrap().contains(&parsed);
    let is_inside = ranges.split(',').any(contains);
    ensure(is_inside, format!("{address} is outside {ranges}"))
}

/// Of repeated flags the last counts.
fn flag(machine: &Machine, component: &str, name: &str) -> Option<String> {
    let pod = machine.yaml(&format!("etc/manifests/{component}.yaml"))?;
    let mut words = items(&pod["spec"]["containers"][0]["command"]).iter().rev();
    let value = words.find_map(|word| text(word).strip_prefix(&format!("--{name}=")));
    value.map(Into::into)
}

fn inspect_control_plane(machine: &Machine, admin: &Client) -> Result<(), String> {
    let name = &machine.name;
    for component in COMPONENTS {
        let manifest = machine.path(&format!("etc/manifests/{component}.yaml"));
        ensure(manifest.exists(), format!("{name} has no {component}"))?;
    }
    let node = admin.get(&format!("/api/v1/nodes/{name}"))?;
    let label = &node["metadata"]["labels"]["node-role.kubernetes.io/control-plane"];
    ensure(label.is_string(), format!("{name} lacks its role's label"))
}

/// Compares what kubelet would tell its pods with CoreDNS, if that is installed.
fn inspect_resolver(machine: &Machine, admin: &Client) -> Result<(), String> {
    let Ok(service) = admin.get(&format!("{SYSTEM}/services/kube-dns")) else {
        return Ok(());
    };
    let config = machine.yaml("lib/kubelet/config.yaml").unwrap();
    let flags = read(machine.path("lib/kubelet/kubeadm-flags.env"));
    let flag = |name: &str| {
        let mut words = flags.split([' ', '"', '\n']);
        words.find_map(|word| word.strip_prefix(&format!("--{name}=")))
    };

    let resolvers: Vec<_> = match flag("cluster-dns") {
        Some(addresses) => addresses.split(',').collect(),
        None => items(&config["clusterDNS"]).iter().map(text).collect(),
    };
    ensure(
        resolvers.contains(&text(&service["spec"]["clusterIP"])),
        format!("{}: no resolver is at {resolvers:?}", machine.name),
    )?;

    let domain = flag("cluster-domain").unwrap_or(text(&config["clusterDomain"]));
    let coredns: Value = admin.get(&format!("{SYSTEM}/configmaps/coredns"))?;
    ensure(
        text(&coredns["data"]["Corefile"]).contains(&format!("kubernetes {domain} ")),
        format!("{}: CoreDNS does not serve {domain}", machine.name),
    )
}

/// Has the machine's own API server prove that it is `name`.
fn shake_hands(machine: &Machine, name: &str) -> Result<(), String> {
    let mut trusted = rustls::RootCertStore::empty();
    let authority = CertificateDer::from_pem_file(machine.path("etc/pki/ca.crt"));
    trusted.add(authority.unwrap()).unwrap();
    #[allow(deprecated, reason = "boot has installed a provider")]
    let config = rustls::ClientConfig::builder()
        .with_root_certificates(trusted)
        .with_no_client_auth();
    let server = ServerName::try_from(name.to_owned()).unwrap();
    let mut connection = rustls::ClientConnection::new(Arc::new(config), server).unwrap();
    let port = flag(machine, "kube-apiserver", "secure-port").unwrap();
    let outcome = machine.network.within(|| {
        let mut socket = TcpStream::connect(format!("127.0.0.1:{port}"))?;
        connection.complete_io(&mut socket)
    });
    match outcome {
        Ok(_) => Ok(()),
        Err(error) => Err(format!("{} as {name}: {error}", machine.name)),
    }
}
