//! A management cluster in small: the fake API, replicas of classnet, and what Cluster API does with them.
//!
//! A Cluster is named `NAME` or `NAMESPACE/NAME`.

mod admission;
mod ledger;
mod lifecycle;
mod reconcile;
mod request;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::reconcile::{Behind, Stage};
use crate::api::{Api, Place};
use crate::support::cli::{self, Output};
use crate::support::fixtures::{Setup, setup};
use crate::support::pki::Pki;
use crate::support::process::free_port;
use crate::support::server::Server;
use crate::support::{items, text, yaml};

pub const RECORD: &str = "classnet.dev/record";

pub struct Site {
    replicas: Vec<Server>,
    /// The replica that gets the calls.
    pub chosen: usize,
    pub api: Api,
    /// The user in admission requests.
    pub user: &'static str,
    /// More flags for the replicas that start from now on.
    pub server_flags: Vec<&'static str>,
    pki: Pki,
    folder: TempDir,
}

impl Site {
    /// With one replica, and an ExtensionConfig without settings.
    pub fn new() -> Self {
        let mut site = Self::without_replicas();
        site.add_replica();
        site
    }

    /// The same with a class.
    #[track_caller]
    pub fn with(class: &Setup) -> Self {
        let site = Self::new();
        site.apply_class(class).admitted();
        site
    }

    pub fn without_replicas() -> Self {
        let site = Self {
            replicas: Vec::new(),
            chosen: 0,
            api: Api::start(),
            user: "alice",
            server_flags: Vec::new(),
            pki: Pki::new(),
            folder: tempfile::tempdir().unwrap(),
        };
        site.pki.write(&site.folder.path().join("tls"));
        let kubeconfig = site.api.kubeconfig().to_string();
        std::fs::write(site.folder.path().join("kubeconfig"), kubeconfig).unwrap();
        site.force_config("");
        site
    }

    pub fn add_replica(&mut self) {
        self.replicas.push(self.start_replica());
    }

    /// Kills the chosen replica, and starts another in its place.
    pub fn crash(&mut self) {
        drop(self.replicas.remove(self.chosen));
        self.replicas.insert(self.chosen, self.start_replica());
    }

    fn start_replica(&self) -> Server {
        let flags = [&["--kubeconfig=kubeconfig"], &self.server_flags[..]].concat();
        let folder = self.folder.path();
        Server::start(cli::command(""), folder, &self.pki, free_port(), &flags)
    }

    pub fn replica(&self) -> &Server {
        &self.replicas[self.chosen]
    }

    /// Runs a command against the fake API, with JSON output.
    pub fn command(&self, arguments: &str) -> Output {
        let mut command = cli::command(&format!("{arguments} -o json --kubeconfig"));
        cli::run(command.arg(self.folder.path().join("kubeconfig")), b"")
    }

    #[track_caller]
    pub fn cluster(&self, name: &str) -> Value {
        let cluster = self.api.get(&cluster_place(name));
        cluster.unwrap_or_else(|| panic!("there is no Cluster {name}"))
    }

    pub fn delete(&self, name: &str) {
        self.api.delete(&cluster_place(name));
    }

    /// The `pods` or the `services` of `spec.clusterNetwork`.
    pub fn ranges(&self, name: &str, field: &str) -> Vec<String> {
        let cluster = self.cluster(name);
        let blocks = &cluster["spec"]["clusterNetwork"][field]["cidrBlocks"];
        items(blocks).iter().map(|it| text(it).into()).collect()
    }

    pub fn pods(&self, name: &str) -> String {
        self.ranges(name, "pods").join(", ")
    }

    pub fn record(&self, name: &str) -> Option<String> {
        let cluster = self.cluster(name);
        let record = cluster["metadata"]["annotations"][RECORD].as_str();
        record.map(Into::into)
    }
}

fn cluster_place(name: &str) -> Place {
    let (namespace, name) = name.split_once('/').unwrap_or(("default", name));
    Place::new("Cluster", namespace, name)
}

fn name_of(cluster: &Value) -> String {
    let place = Place::of(cluster);
    format!("{}/{}", place.namespace, place.name)
}

/// An object from YAML without its outer braces.
pub fn fields(text: &str) -> Value {
    yaml(&format!("{{{text}}}"))
}

/// The Cluster of a setup as one that has no class.
pub fn without_class(setup: &Setup) -> Setup {
    let mut setup = setup.clone();
    setup.0["cluster"]["spec"]["topology"] = Value::Null;
    setup
}

/// A patch for `Site::edit` that sets or removes the record.
pub fn record_patch(record: Option<&str>) -> String {
    format!("metadata: {{annotations: {{{RECORD}: {}}}}}", json!(record))
}

/// Waits for what a replica does in the background. The limit only ends a test that has failed.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        let is_in_time = start.elapsed() < Duration::from_mins(1);
        assert!(is_in_time, "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A class whose first blocks are 10.128.0.0/16, 10.129.0.0/16 and so on.
pub fn pooled() -> Setup {
    setup("settings: {podPool: '10.128.0.0/9:16'}")
}
