//! A stand-in for kubelet. It runs the static pods' commands as processes, answers health checks, and registers the Node.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{CertificateParams, DistinguishedName, DnType, KeyPair};
use serde_json::{Value, json};

use super::client::Client;
use super::machine::{Machine, Program};
use crate::support::{items, text};

pub const COMPONENTS: [&str; 4] = [
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
];
const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
/// The last words of a component that only came too early.
const SLOWNESS: [&str; 3] = [
    "failed to wait for apiserver",
    "leaderelection lost",
    "not supported for learner",
];
const PAUSE: Duration = Duration::from_millis(200);

/// Flags that turn off what has nothing to do with networks or joining, which takes much of a boot's time.
fn thrift(component: &str) -> &'static [&'static str] {
    match component {
        "kube-apiserver" => &[
            "--enable-priority-and-fairness=false",
            "--watch-cache=false",
        ],
        // A repeated list adds to kubeadm's.
        "kube-controller-manager" => &[
            "--controllers=-attachdetach,-cronjob,-daemonset,-deployment,-disruption,-ephemeral-volume",
            "--controllers=-garbagecollector,-horizontalpodautoscaling,-job,-namespace,-podgc,-ttl",
            "--controllers=-persistentvolume-binder,-persistentvolume-expander,-pv-protection",
            "--controllers=-pvc-protection,-replicaset,-replicationcontroller,-resourcequota",
            "--controllers=-statefulset,-ttl-after-finished",
        ],
        _ => &[],
    }
}

pub struct Kubelet {
    state: Arc<State>,
    threads: Vec<JoinHandle<Option<()>>>,
}

struct State {
    machine: Arc<Machine>,
    is_stopped: AtomicBool,
    is_registered: AtomicBool,
    /// The first component that ended twice, and why.
    exit: OnceLock<String>,
}

impl Kubelet {
    pub fn start(machine: &Arc<Machine>) -> Self {
        let state = Arc::new(State {
            machine: machine.clone(),
            is_stopped: AtomicBool::new(false),
            is_registered: AtomicBool::new(false),
            exit: OnceLock::new(),
        });
        let threads = [State::run_pods, State::register].map(|work| {
            let state = state.clone();
            std::thread::spawn(move || work(&state))
        });
        Self {
            state,
            threads: threads.into(),
        }
    }

    pub fn is_registered(&self) -> bool {
        self.state.is_registered.load(Ordering::Relaxed)
    }

    pub fn exit(&self) -> Option<&String> {
        self.state.exit.get()
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        self.state.is_stopped.store(true, Ordering::Relaxed);
        for thread in self.threads.drain(..) {
            thread.join().ok();
        }
    }
}

impl State {
    /// Tries until there is a result. Nothing once the kubelet is stopped.
    fn until<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        while !self.is_stopped.load(Ordering::Relaxed) {
            if let Some(result) = attempt() {
                return Some(result);
            }
            std::thread::sleep(PAUSE);
        }
        None
    }

    /// Like the real one, it does nothing until it has its configuration and a kubeconfig.
    fn wait_for_kubeconfig(&self) -> Option<Value> {
        self.until(|| {
            self.machine.yaml("lib/kubelet/config.yaml")?;
            let own = self.machine.yaml("etc/kubelet.conf");
            own.or_else(|| self.machine.yaml("etc/bootstrap-kubelet.conf"))
        })
    }

    fn run_pods(&self) -> Option<()> {
        self.wait_for_kubeconfig()?;
        let health = "127.0.0.1:10248".parse().unwrap();
        self.machine.network.serve_health(health);
        let (mut pods, mut exited) = (BTreeMap::new(), BTreeSet::new());
        self.until(|| {
            for name in COMPONENTS {
                self.tend(name, &mut pods, &mut exited);
            }
            None
        })
    }

    fn tend(
        &self,
        name: &'static str,
        pods: &mut BTreeMap<&str, Program>,
        exited: &mut BTreeSet<&str>,
    ) {
        let Some(pod) = pods.get(name) else {
            if let Some(manifest) = self.manifest(name) {
                let command = items(&manifest["spec"]["containers"][0]["command"]);
                let mut flags: Vec<_> = command.iter().skip(1).map(text).collect();
                flags.extend(thrift(name));
                pods.insert(name, self.machine.start(name, &flags));
            }
            return;
        };
        if pod.succeeded().is_none() || self.exit.get().is_some() {
            return;
        }
        let why = pod.last_words();
        // The real kubelet tries again for ever. A slow start can end a component, so one exit proves nothing.
        let is_slowness = SLOWNESS.iter().any(|words| why.contains(words));
        if is_slowness || exited.insert(name) {
            pods.remove(name);
        } else {
            let exit = format!("{}: {name} exited: {why}", self.machine.name);
            self.exit.set(exit).ok();
        }
    }

    fn manifest(&self, name: &str) -> Option<Value> {
        self.machine.yaml(&format!("etc/manifests/{name}.yaml"))
    }

    /// Makes the Node, and the mirror pod by which a joining control plane finds etcd.
    fn register(&self) -> Option<()> {
        let name = &self.machine.name;
        let mut kubeconfig = self.wait_for_kubeconfig()?;
        if !self.machine.path("etc/kubelet.conf").exists() {
            kubeconfig = self.earn_certificate(kubeconfig)?;
        }
        let client = self.machine.client(&kubeconfig);
        let addresses = self.machine.addresses.iter();
        let addresses = addresses.map(|it| json!({"type": "InternalIP", "address": it}));
        let node = json!({
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
            "status": {"addresses": Value::from_iter(addresses)},
        });
        let node = self.create(&client, "/api/v1/nodes", &node)?;
        if self.machine.is_control_plane {
            let mut pod = self.until(|| self.manifest("etcd"))?;
            let owner = json!({"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"], "controller": true});
            let metadata = json!({"name": format!("etcd-{name}"), "ownerReferences": [owner], "annotations": {"kubernetes.io/config.mirror": "lab"}});
            let changes = json!({"metadata": metadata, "spec": {"nodeName": name}});
            json_patch::merge(&mut pod, &changes);
            self.create(&client, "/api/v1/namespaces/kube-system/pods", &pod)?;
        }
        self.is_registered.store(true, Ordering::Relaxed);
        Some(())
    }

    /// An earlier attempt may have arrived although its answer did not.
    fn create(&self, client: &Client, collection: &str, object: &Value) -> Option<Value> {
        let path = format!("{collection}/{}", text(&object["metadata"]["name"]));
        self.until(|| match client.create(collection, object) {
            Err(why) if why.contains("already exists") => client.get(&path).ok(),
            result => result.ok(),
        })
    }

    /// Trades the bootstrap token for a client certificate, which the controller manager must approve and sign.
    fn earn_certificate(&self, mut kubeconfig: Value) -> Option<Value> {
        let name = &self.machine.name;
        let key = KeyPair::generate().unwrap();
        let mut subject = DistinguishedName::new();
        subject.push(DnType::OrganizationName, "system:nodes");
        subject.push(DnType::CommonName, format!("system:node:{name}"));
        let mut wanted = CertificateParams::default();
        wanted.distinguished_name = subject;
        let request = wanted.serialize_request(&key).unwrap().pem().unwrap();
        let request = json!({"metadata": {"name": name}, "spec": {
            "request": BASE64_STANDARD.encode(request),
            "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
            "usages": ["digital signature", "key encipherment", "client auth"],
        }});

        let client = self.machine.client(&kubeconfig);
        self.create(&client, REQUESTS, &request)?;
        let certificate = self.until(|| {
            let signed = client.get(&format!("{REQUESTS}/{name}")).ok()?;
            signed["status"].get("certificate").cloned()
        })?;
        kubeconfig["users"][0]["user"] = json!({
            "client-certificate-data": certificate,
            "client-key-data": BASE64_STANDARD.encode(key.serialize_pem()),
        });
        // kubeadm waits for this file, and must not see half of it.
        let draft = self.machine.path("etc/kubelet.draft");
        std::fs::write(&draft, kubeconfig.to_string()).unwrap();
        std::fs::rename(draft, self.machine.path("etc/kubelet.conf")).unwrap();
        Some(kubeconfig)
    }
}
