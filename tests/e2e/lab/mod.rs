//! A management cluster on loopback: etcd, kube-apiserver, the three Cluster API managers, and classnet.

mod access;
mod capi;
mod classnet;
mod planes;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{
    Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
};

use reqwest::Method;
use reqwest::blocking::Client;
use serde_json::Value;

use crate::support::eventually;
use crate::support::pki::Pki;
use crate::support::process::{Process, free_port};
use crate::support::server::Server;
use crate::tools;

/// The versions of Cluster API that every story runs on.
pub const TESTED: [&str; 2] = ["1.10", "1.14"];
const TOKEN: &str = "admin-token";

static MACHINE: RwLock<()> = RwLock::new(());

thread_local! {
    /// Held until the test's thread ends.
    static SHARE: RefCell<Option<RwLockReadGuard<'static, ()>>> = const { RefCell::new(None) };
}

fn take_a_share() {
    SHARE.with_borrow_mut(|share| {
        _ = share.get_or_insert_with(|| MACHINE.read().unwrap_or_else(PoisonError::into_inner))
    });
}

/// Keeps the stories that use `Lab::shared` or `Lab::with_classnet` waiting, for one that needs every core.
pub fn take_the_machine() -> RwLockWriteGuard<'static, ()> {
    SHARE.set(None);
    MACHINE.write().unwrap_or_else(PoisonError::into_inner)
}

pub struct Lab {
    pub folder: PathBuf,
    pub pki: Pki,
    pub api_port: u16,
    /// Where the ExtensionConfig and the webhooks point.
    pub classnet_port: u16,
    client: Client,
    state: Mutex<State>,
}

/// In the order in which they stop.
#[derive(Default)]
pub struct State {
    pub classnet: Option<Server>,
    managers: Vec<Process>,
    pub api_server: Option<Process>,
    etcd: Option<(Process, u16)>,
    capi: &'static str,
}

impl Lab {
    /// The lab that stories share if they need only a namespace.
    pub fn shared(capi: &'static str) -> Arc<Self> {
        static LABS: [OnceLock<Arc<Lab>>; 3] = [const { OnceLock::new() }; 3];
        take_a_share();
        let index = TESTED.iter().position(|tested| *tested == capi);
        LABS[index.unwrap_or(TESTED.len())]
            .get_or_init(|| Self::with_classnet("shared", capi))
            .clone()
    }

    pub fn with_classnet(name: &str, capi: &'static str) -> Arc<Self> {
        take_a_share();
        let lab = Self::new(name, capi);
        lab.install_classnet(false);
        lab
    }

    /// A lab for many Clusters that change all the time. The controllers that only report on them take one object
    /// at a time, and so merge many reconciles into one.
    pub fn for_many_edits(name: &str, capi: &'static str) -> Arc<Self> {
        take_a_share();
        let lab = Self::without_capi(name, capi);
        let core = "--cluster-concurrency=1 --machine-concurrency=1 --machineset-concurrency=1 --machinepool-concurrency=1 \
                    --machinehealthcheck-concurrency=1 --machinedeployment-concurrency=2 --clustertopology-concurrency=4";
        let control_plane = "--kubeadmcontrolplane-concurrency=3";
        let mut flags = [core, "--kubeadmconfig-concurrency=1", control_plane].map(String::from);
        // Without this gate no edit of a taint reaches a controller. From v1.15 it is on by default.
        if capi == "1.14" {
            flags = flags.map(|flags| flags + " --feature-gates=MachineTaintPropagation=true");
        }
        lab.install_capi_with(capi, flags);
        lab.install_classnet(false);
        Arc::new(lab)
    }

    /// Cluster API alone. The logs stay in the target folder.
    pub fn new(name: &str, capi: &'static str) -> Arc<Self> {
        let lab = Self::without_capi(name, capi);
        lab.install_capi(capi);
        Arc::new(lab)
    }

    fn without_capi(name: &str, capi: &'static str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("e2e/{name}-{capi}"));
        std::fs::remove_dir_all(&folder).ok();
        let pki = Pki::new();
        pki.write(&folder.join("tls"));
        let client = pki
            .client()
            .timeout(std::time::Duration::from_mins(2))
            .build()
            .unwrap();
        let lab = Self {
            folder,
            pki,
            api_port: free_port(),
            classnet_port: free_port(),
            client,
            state: Mutex::default(),
        };
        std::fs::write(
            lab.folder.join("tokens.csv"),
            format!("{TOKEN},admin,admin,system:masters\n"),
        )
        .unwrap();
        std::fs::write(lab.kubeconfig(), lab.kubeconfig_text(TOKEN)).unwrap();
        let (port, peers) = (
            free_port(),
            format!("--listen-peer-urls=http://127.0.0.1:{}", free_port()),
        );
        let url = format!("http://127.0.0.1:{port}");
        let etcd = lab.start(
            "etcd",
            tools::kubernetes("etcd"),
            &[
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                "--listen-client-urls",
                &url,
                "--advertise-client-urls",
                &url,
                &peers,
            ],
        );
        lab.state().etcd = Some((etcd, port));
        lab.start_api_server();
        lab
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The version of Cluster API's own objects.
    pub fn api(&self) -> &'static str {
        if self.state().capi == "1.10" {
            "v1beta1"
        } else {
            "v1beta2"
        }
    }

    fn start(&self, name: &str, program: PathBuf, arguments: &[&str]) -> Process {
        Process::start(
            Command::new(program)
                .env("GOGC", "300")
                .current_dir(&self.folder)
                .args(arguments),
            &self.folder.join(format!("{name}.log")),
        )
    }

    /// The real one, which most stories do without.
    pub fn start_garbage_collector(&self) -> Process {
        let manager = tools::conda("kubernetes-server=1.34.3", "kube-controller-manager");
        let flags = [
            "--kubeconfig=kubeconfig",
            "--controllers=garbagecollector",
            "--secure-port=0",
            "--leader-elect=false",
        ];
        self.start("garbage-collector", manager, &flags)
    }

    pub fn start_api_server(&self) {
        let etcd = format!(
            "--etcd-servers=http://127.0.0.1:{}",
            self.state().etcd.as_ref().unwrap().1
        );
        // With aggregator routing a webhook's Service resolves to its endpoints, of which the lab
        // has none. Without it, the API server would dial the ClusterIP, which is not on loopback.
        let flags = format!(
            "{etcd} --enable-aggregator-routing=true --secure-port={} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
             --tls-cert-file=tls/tls.crt --tls-private-key-file=tls/tls.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
             --service-account-issuer=https://localhost --service-account-key-file=tls/tls.crt \
             --service-account-signing-key-file=tls/tls.key --service-cluster-ip-range=10.0.0.0/24 --enable-priority-and-fairness=false",
            self.api_port
        );
        let process = self.start(
            "apiserver",
            tools::kubernetes("kube-apiserver"),
            &flags.split(' ').collect::<Vec<_>>(),
        );
        self.state().api_server = Some(process);
        eventually(|| self.request(Method::GET, "/readyz", &Value::Null));
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        drop(std::mem::take(&mut *self.state()));
        std::fs::remove_dir_all(self.folder.join("etcd")).ok();
    }
}
