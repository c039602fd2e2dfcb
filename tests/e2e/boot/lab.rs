//! Runs the real control plane that kubeadm files describe, without machines or containers.
//!
//! kubeadm runs `init` and `join` whole, and etcd and the three components run as processes. No pod runs, so neither
//! CoreDNS, kube-proxy nor a network plugin is judged.

mod bootstrap;
mod client;
mod inspect;
mod kubelet;
mod machine;
mod sandbox;

use std::collections::BTreeSet;
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

pub use self::bootstrap::{Bootstrap, add_authorities};
pub use self::client::Client;
use self::kubelet::Kubelet;
use self::machine::Machine;
use self::sandbox::{Network, Sandbox};
use crate::support::{ensure, text};

/// Some faults only make kubeadm wait.
const PATIENCE: Duration = Duration::from_mins(2);
/// For what the components do at once, if they do it at all.
const SHORT_PATIENCE: Duration = Duration::from_secs(40);

/// The address families that the machines have.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Families {
    Ipv4,
    Ipv6,
    #[default]
    Dual,
}

impl Families {
    /// The machines' subnets, as the setting `nodes` takes them.
    pub fn subnets(self) -> &'static str {
        match self {
            Self::Ipv4 => "203.0.113.0/24",
            Self::Ipv6 => "2001:db8:1ab::/64",
            Self::Dual => "203.0.113.0/24, 2001:db8:1ab::/64",
        }
    }

    fn addresses(self, host: u8) -> Vec<IpAddr> {
        let ipv4 = Ipv4Addr::new(203, 0, 113, host).into();
        let ipv6 = Ipv6Addr::new(0x2001, 0xdb8, 0x1ab, 0, 0, 0, 0, host.into()).into();
        match self {
            Self::Ipv4 => vec![ipv4],
            Self::Ipv6 => vec![ipv6],
            Self::Dual => vec![ipv4, ipv6],
        }
    }

    /// The load balancer's address.
    pub fn balancer(self) -> IpAddr {
        self.addresses(2)[0]
    }
}

/// A cluster that has come up. All of it ends when this is dropped.
pub struct Booted {
    /// In the order of the machines.
    kubelets: Vec<Kubelet>,
    machines: Vec<Arc<Machine>>,
    /// The ClusterConfiguration.
    configuration: Value,
    /// The endpoints' hosts and ports.
    endpoints: BTreeSet<(String, u16)>,
    /// The first API server.
    backend: SocketAddr,
    router: Network,
}

/// Boots the machines one after another, or says what went wrong first. The first one runs `kubeadm init`.
///
/// The programs' logs stay in the target folder, under `name`.
pub fn boot(name: &str, bootstraps: &[Bootstrap], families: Families) -> Result<Booted, String> {
    let logs = Path::new(env!("CARGO_TARGET_TMPDIR")).join("boots");
    let logs = logs.join(name.replace(['/', ' ', ':', ','], "_"));
    std::fs::remove_dir_all(&logs).ok();
    std::fs::create_dir_all(&logs).unwrap();
    #[allow(deprecated, reason = "the same provider as the server's")]
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();

    let sandbox = Arc::new(Sandbox::new());
    let configuration = bootstraps[0].kubeadm[0].clone();
    let version = text(&configuration["kubernetesVersion"]).trim_start_matches('v');
    let mut machines = Vec::new();
    for (number, bootstrap) in (0..).zip(bootstraps) {
        let machine = Machine::new(&sandbox, number, bootstrap, families, version, &logs);
        machines.push(Arc::new(machine));
    }
    let bind_port = bootstraps[0].own()["localAPIEndpoint"]["bindPort"].as_u64();
    let bind_port = bind_port.map_or(6443, |port| port as u16);
    let mut booted = Booted {
        kubelets: Vec::new(),
        backend: SocketAddr::new(machines[0].addresses[0], bind_port),
        machines,
        endpoints: endpoints(bootstraps, bind_port),
        configuration,
        router: sandbox.router(),
    };
    booted.balance(&sandbox, families.balancer());
    for (number, bootstrap) in bootstraps.iter().enumerate() {
        if number > 0 {
            booted.add_token(bootstrap)?;
        }
        booted.run_kubeadm(number, bootstrap)?;
    }
    Ok(booted)
}

fn endpoints(bootstraps: &[Bootstrap], bind_port: u16) -> BTreeSet<(String, u16)> {
    let mut endpoints = BTreeSet::new();
    for document in bootstraps.iter().flat_map(|it| &it.kubeadm) {
        let for_joining = &document["discovery"]["bootstrapToken"]["apiServerEndpoint"];
        let written = document["controlPlaneEndpoint"].as_str();
        if let Some(endpoint) = written.or(for_joining.as_str()) {
            let url = reqwest::Url::parse(&format!("tcp://{endpoint}")).unwrap();
            let host = url.host_str().unwrap().trim_matches(['[', ']']);
            endpoints.insert((host.to_owned(), url.port().unwrap_or(bind_port)));
        }
    }
    endpoints
}

impl Booted {
    /// Makes each endpoint lead to the first API server.
    fn balance(&self, sandbox: &Sandbox, balancer: IpAddr) {
        let mut sockets = BTreeSet::new();
        for (host, port) in &self.endpoints {
            let address = host.parse().unwrap_or_else(|_| {
                let hosts = std::fs::File::options()
                    .append(true)
                    .open(sandbox.path("/etc/hosts"));
                writeln!(hosts.unwrap(), "{balancer} {host}").unwrap();
                balancer
            });
            sockets.insert(SocketAddr::new(address, *port));
        }
        for socket in sockets {
            let at_once = if socket.is_ipv6() { "nodad" } else { "" };
            let line = format!("address replace {} dev lo {at_once}", socket.ip());
            sandbox.ip(&[], &line);
            self.router
                .forward(self.router.listen(socket), self.backend);
        }
    }

    /// Tries until `attempt` succeeds, a component exits or the time is up.
    fn wait<T>(
        &self,
        patience: Duration,
        mut attempt: impl FnMut() -> Result<T, String>,
    ) -> Result<T, String> {
        let start = Instant::now();
        loop {
            if let Some(exit) = self.kubelets.iter().find_map(Kubelet::exit) {
                return Err(exit.clone());
            }
            match attempt() {
                Err(_) if start.elapsed() < patience => {}
                result => return result,
            }
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    fn run_kubeadm(&mut self, number: usize, bootstrap: &Bootstrap) -> Result<(), String> {
        let machine = self.machines[number].clone();
        let name = &machine.name;
        self.kubelets.push(Kubelet::start(&machine));
        let kubeadm = machine.start_kubeadm(bootstrap);
        let has_ended = || kubeadm.succeeded().ok_or(format!("{name}: kubeadm hangs"));
        if !self.wait(PATIENCE, has_ended)? {
            return Err(format!("{name}: kubeadm failed: {}", kubeadm.last_words()));
        }
        self.wait(SHORT_PATIENCE, || {
            let is_registered = self.kubelets[number].is_registered();
            ensure(is_registered, format!("{name} has not come up as a Node"))
        })
    }

    /// Cluster API stores the token of each joining machine itself.
    fn add_token(&self, bootstrap: &Bootstrap) -> Result<(), String> {
        let token = text(&bootstrap.own()["discovery"]["bootstrapToken"]["token"]);
        let (id, secret) = token.split_once('.').unwrap();
        let stored = json!({
            "metadata": {"name": format!("bootstrap-token-{id}")},
            "type": "bootstrap.kubernetes.io/token",
            "stringData": {
                "token-id": id,
                "token-secret": secret,
                "usage-bootstrap-signing": "true",
                "usage-bootstrap-authentication": "true",
                "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
            },
        });
        let admin = self.admin()?;
        self.wait(SHORT_PATIENCE, || {
            // It may be there already. The signature tells.
            admin
                .create("/api/v1/namespaces/kube-system/secrets", &stored)
                .ok();
            let info = admin.get("/api/v1/namespaces/kube-public/configmaps/cluster-info")?;
            let is_signed = info["data"][format!("jws-kubeconfig-{id}")].is_string();
            ensure(is_signed, "the join token is never signed")
        })
    }

    fn admin_kubeconfig(&self) -> Result<Value, String> {
        let kubeconfig = self.machines[0].yaml("etc/admin.conf");
        kubeconfig.ok_or("there is no admin.conf".into())
    }

    /// A client with every right.
    pub fn admin(&self) -> Result<Client, String> {
        Ok(self.machines[0].client(&self.admin_kubeconfig()?))
    }

    /// Passes a port of the test's own loopback to the first API server, and gives a kubeconfig for that.
    pub fn publish(&self, listener: TcpListener) -> Value {
        let mut kubeconfig = self.admin_kubeconfig().unwrap();
        let server = format!("https://{}", listener.local_addr().unwrap());
        kubeconfig["clusters"][0]["cluster"]["server"] = server.into();
        self.router.forward(listener, self.backend);
        kubeconfig
    }
}
