//! The phases of `kubeadm init` and `kubeadm join`, per Kubernetes minor.

use super::{Section, Spec};
use crate::capi::Minor;
use crate::network::Command;

/// The phases that every covered minor has, hidden ones and the `all` entries included.
const INIT: &str = "preflight certs certs/all certs/ca certs/apiserver certs/apiserver-kubelet-client \
    certs/front-proxy-ca certs/front-proxy-client certs/etcd-ca certs/etcd-server certs/etcd-peer \
    certs/etcd-healthcheck-client certs/apiserver-etcd-client certs/sa kubeconfig kubeconfig/all kubeconfig/admin \
    kubeconfig/kubelet kubeconfig/controller-manager kubeconfig/scheduler etcd etcd/local control-plane \
    control-plane/all control-plane/apiserver control-plane/controller-manager control-plane/scheduler \
    kubelet-start wait-control-plane upload-config upload-config/all upload-config/kubeadm upload-config/kubelet \
    upload-certs mark-control-plane bootstrap-token kubelet-finalize kubelet-finalize/all addon addon/coredns \
    addon/kube-proxy addon/all";
const JOIN: &str = "preflight control-plane-prepare control-plane-prepare/all control-plane-prepare/download-certs \
    control-plane-prepare/certs control-plane-prepare/kubeconfig control-plane-prepare/control-plane check-etcd \
    kubelet-start control-plane-join control-plane-join/all control-plane-join/mark-control-plane";

/// Phases that came or went, with the first and the last minor that has them.
const VARYING: [(Command, &str, u64, u64); 9] = [
    (Command::Init, "show-join-command", 26, u64::MAX),
    (Command::Init, "kubeconfig/super-admin", 29, u64::MAX),
    (
        Command::Init,
        "kubelet-finalize/experimental-cert-rotation",
        0,
        31,
    ),
    (
        Command::Init,
        "kubelet-finalize/enable-client-cert-rotation",
        31,
        u64::MAX,
    ),
    (Command::Join, "control-plane-join/update-status", 0, 30),
    (Command::Join, "control-plane-join/etcd", 0, 35),
    (Command::Join, "wait-control-plane", 30, u64::MAX),
    (Command::Join, "etcd-join", 31, u64::MAX),
    (Command::Join, "kubelet-wait-bootstrap", 31, u64::MAX),
];

/// Every name that a command accepts in `skipPhases`. A minor past the table gets the newest list.
pub fn phases(command: Command, minor: Minor) -> impl Iterator<Item = &'static str> {
    let constant = match command {
        Command::Init => INIT,
        Command::Join => JOIN,
    };
    let varying = VARYING
        .iter()
        .filter(move |(of, _, first, last)| *of == command && (*first..=*last).contains(&minor.0));
    constant
        .split(' ')
        .chain(varying.map(|(_, name, ..)| *name))
}

/// Whether a command accepts the name in that minor.
pub fn has_phase(command: Command, name: &str, minor: Minor) -> bool {
    phases(command, minor).any(|known| known == name)
}

/// Each phase that kubeadm refuses to run without another, and that other.
const DEPENDENCIES: [(Command, &str, &str); 2] = [
    (Command::Init, "show-join-command", "bootstrap-token"),
    (Command::Init, "show-join-command", "upload-certs"),
];

/// The phases that must be skipped too if this one is.
pub fn dependants(command: Command, name: &str, minor: Minor) -> impl Iterator<Item = &str> {
    let found = DEPENDENCIES.iter().filter(move |(of, dependant, needed)| {
        *of == command && *needed == name && has_phase(command, dependant, minor)
    });
    found.map(|(_, dependant, _)| *dependant)
}

/// The phase in which a joining control-plane machine adds its etcd member.
///
/// From 1.31 Cluster API turns on the gate that moves this to `etcd-join`, unless the template turns it off. From
/// 1.35 it is always on.
pub fn etcd_phase(spec: Spec<'_>, minor: Minor) -> &'static str {
    let gate = [
        Section::CLUSTER,
        "featureGates",
        "ControlPlaneKubeletLocalMode",
    ];
    let is_off = spec.get(&gate).as_bool() == Some(false);
    if minor < Minor(31) || (is_off && minor < Minor(35)) {
        "control-plane-join/etcd"
    } else {
        "etcd-join"
    }
}

/// An add-on that kubeadm installs and the control-plane controller then keeps up to date.
#[derive(Clone, Copy, Debug)]
pub struct Addon {
    /// The init phase that installs it.
    pub phase: &'static str,
    /// The annotation that stops the controller from updating it.
    pub annotation: &'static str,
}

impl Addon {
    /// kube-proxy.
    pub const KUBE_PROXY: Self = Self {
        phase: "addon/kube-proxy",
        annotation: "controlplane.cluster.x-k8s.io/skip-kube-proxy",
    };
    /// CoreDNS.
    pub const COREDNS: Self = Self {
        phase: "addon/coredns",
        annotation: "controlplane.cluster.x-k8s.io/skip-coredns",
    };
    /// Both.
    pub const ALL: [Self; 2] = [Self::KUBE_PROXY, Self::COREDNS];

    /// Whether these init phases keep it from being installed.
    pub fn is_skipped_by<'a>(self, mut phases: impl Iterator<Item = &'a str>) -> bool {
        phases.any(|phase| phase == self.phase || phase == "addon")
    }
}
