//! classnet against real etcd, kube-apiserver, Cluster API managers, kubeadm, clusterctl and Helm, all on loopback.
//!
//! `cargo test --test e2e` runs it. `docs/development.md` says what it needs.

#[path = "../support/mod.rs"]
mod support;

mod balancer;
mod lab;
mod story;
mod tools;

/// Runs each story on every version of Cluster API in the support matrix's first tier, and on prebuilt managers.
macro_rules! on_each_capi {
    ($($story:ident),+ $(,)?) => {
        mod v1_15 {
            $(
                #[test]
                #[cfg_attr(not(has_managers), ignore = "needs CLASSNET_MANAGERS")]
                fn $story() { super::$story(crate::tools::PREBUILT_CAPI) }
            )+
        }
        mod v1_14 { $(#[test] fn $story() { super::$story(crate::lab::TESTED[1]) })+ }
        mod v1_10 { $(#[test] fn $story() { super::$story(crate::lab::TESTED[0]) })+ }
    };
}

mod admission;
mod audit_page;
#[cfg(target_os = "linux")]
mod boot;
mod control_planes;
mod creating;
mod fleets;
mod generated;
mod gitops;
mod grpc;
mod install;
mod kubeadm;
mod neighbours;
mod outages;
mod ranges;
mod repositories;
mod running;
mod stalls;
mod tenants;
mod twin;
mod upgrading;
mod ways;
