//! A machine: a network namespace with its own `/etc/kubernetes` and `/var/lib`.

use std::fs::File;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use super::client::Client;
use super::sandbox::{Network, Sandbox};
use super::{Bootstrap, Families};
use crate::support::cli::stream;
use crate::support::{read, yaml};
use crate::tools;

const ETC: &str = "/etc/kubernetes/";
/// With nothing on its `PATH`, kubeadm finds no systemctl and no kubelet. The settings for Go save time.
const ENTER: &str = r#"mount --bind "$0/etc" /etc/kubernetes && mount --bind "$0/lib" /var/lib && exec env -i PATH=/none GOGC=250 GOMAXPROCS=1 "$@""#;

pub struct Machine {
    pub name: String,
    pub is_control_plane: bool,
    pub addresses: Vec<IpAddr>,
    pub network: Network,
    /// Where the endpoint's name leads.
    balancer: IpAddr,
    version: String,
    logs: PathBuf,
    sandbox: Arc<Sandbox>,
}

/// A program that was started on a machine.
pub struct Program {
    log: PathBuf,
    succeeded: Arc<OnceLock<bool>>,
}

impl Machine {
    pub fn new(
        sandbox: &Arc<Sandbox>,
        number: u8,
        bootstrap: &Bootstrap,
        families: Families,
        version: &str,
        logs: &Path,
    ) -> Self {
        let is_control_plane = bootstrap.is_control_plane();
        let role = if is_control_plane {
            "control-plane"
        } else {
            "worker"
        };
        let name = format!("{role}-{number}");
        let addresses = families.addresses(10 + number);
        connect(sandbox, &name, number, &addresses);
        let machine = Self {
            network: sandbox.network(&name),
            name,
            is_control_plane,
            addresses,
            balancer: families.balancer(),
            version: version.into(),
            logs: logs.into(),
            sandbox: sandbox.clone(),
        };
        for folder in ["etc", "lib/kubelet"] {
            std::fs::create_dir_all(machine.path(folder)).unwrap();
        }
        for (path, content) in &bootstrap.files {
            if let Some(rest) = path.strip_prefix(ETC) {
                let file = machine.path("etc").join(rest);
                std::fs::create_dir_all(file.parent().unwrap()).unwrap();
                std::fs::write(file, content).unwrap();
            }
        }
        machine
    }

    fn home(&self) -> String {
        format!("/run/lab/{}", self.name)
    }

    /// `etc` is its `/etc/kubernetes`, and `lib` its `/var/lib`.
    pub fn path(&self, path: &str) -> PathBuf {
        self.sandbox.path(&self.home()).join(path)
    }

    /// Nothing until the file is there, and whole.
    pub fn yaml(&self, path: &str) -> Option<Value> {
        let text = std::fs::read_to_string(self.path(path)).ok()?;
        Some(yaml(&text)).filter(Value::is_object)
    }

    pub fn client(&self, kubeconfig: &Value) -> Client {
        Client::new(kubeconfig, &self.network, self.balancer)
    }

    /// Starts etcd or a program of its Kubernetes version.
    pub fn start(&self, program: &str, arguments: &[&str]) -> Program {
        let log = self.logs.join(format!("{}.{program}.log", self.name));
        let output = File::create(&log).unwrap();
        let mut child = self
            .sandbox
            .command()
            .args(["ip", "netns", "exec", &self.name])
            .args(["sh", "-c", ENTER, &self.home()])
            .arg(tools::of_release(&self.version, program))
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        let succeeded = Arc::new(OnceLock::new());
        let outcome = succeeded.clone();
        std::thread::spawn(move || outcome.set(child.wait().unwrap().success()));
        Program { log, succeeded }
    }

    /// The whole of `kubeadm init` or `join`, less the preflight checks, which need a container runtime.
    pub fn start_kubeadm(&self, bootstrap: &Bootstrap) -> Program {
        let mut documents = bootstrap.kubeadm.clone();
        let own = documents.last_mut().unwrap();
        let command = if own["kind"] == "InitConfiguration" {
            "init"
        } else {
            "join"
        };
        let mut skipped = own["skipPhases"].as_array().cloned().unwrap_or_default();
        skipped.push("preflight".into());
        let changes = json!({"skipPhases": skipped, "nodeRegistration": {"name": self.name}});
        json_patch::merge(own, &changes);
        let file = stream(&documents);
        std::fs::write(self.path("kubeadm.yaml"), &file["---\n".len()..]).unwrap();
        let config = format!("--config={}/kubeadm.yaml", self.home());
        self.start("kubeadm", &[command, &config])
    }
}

/// Makes the machine's namespace, with a link to the router.
fn connect(sandbox: &Sandbox, name: &str, number: u8, addresses: &[IpAddr]) {
    let link = format!("veth{number}");
    let mut outside = format!(
        "netns add {name}
         link add name {link} up type veth peer name eth0 netns {name}
         address add fe80::1/64 dev {link}\n"
    );
    let mut inside = "link set lo up\nlink set eth0 up\n".to_owned();
    for address in addresses {
        let (gateway, at_once) = match address {
            IpAddr::V4(_) => ("203.0.113.1", ""),
            IpAddr::V6(_) => ("fe80::1", "nodad"),
        };
        outside += &format!("route add {address} dev {link}\n");
        inside += &format!("address add {address} dev eth0 {at_once}\n");
        inside += &format!("route add default via {gateway} dev eth0 onlink\n");
    }
    sandbox.ip(&[], &outside);
    // A batch would keep the family of its first route.
    for line in inside.lines() {
        sandbox.ip(&["-netns", name], line);
    }
}

impl Program {
    /// Nothing while it runs.
    pub fn succeeded(&self) -> Option<bool> {
        self.succeeded.get().copied()
    }

    /// The line of its log that most likely says why it ended.
    pub fn last_words(&self) -> String {
        let log = read(&self.log);
        let is_error = regex::Regex::new(r"^([EF]\d{4} |[Ee]rror\b|panic)").unwrap();
        let mut lines = log.lines().filter(|line| !line.contains("stack trace"));
        let error = lines.clone().rfind(|line| is_error.is_match(line));
        let line = error.or(lines.rfind(|line| !line.trim().is_empty()));
        line.unwrap_or_default().chars().take(300).collect()
    }
}
