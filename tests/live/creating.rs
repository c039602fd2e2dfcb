//! `before-create`: what it writes to a new Cluster, and what it leaves to the user.

use serde_json::json;

use crate::api::{CAUSE, Verb, owners};
use crate::site::Site;
use crate::support::assert_has;
use crate::support::fixtures::{Setup, setup};

fn first_defaults() -> Setup {
    setup("settings: {pods: 10.32.0.0/16, services: 10.96.0.0/16, dnsDomain: first.example}")
}

/// A site whose Cluster has been given the first defaults, and is not provisioned.
fn defaulted(cluster: &str) -> Site {
    let site = Site::with(&first_defaults());
    site.apply_cluster(&setup(cluster)).admitted();
    site.settle("blue").unwrap();
    site
}

/// Changes every default, starts the Cluster, and returns its pods, services and domain.
fn network_after_new_defaults(site: &Site) -> String {
    let class =
        setup("settings: {pods: 10.33.0.0/16, services: 10.97.0.0/16, dnsDomain: second.example}");
    site.apply_class(&class).admitted();
    site.start("blue");
    let services = site.ranges("blue", "services").join(", ");
    let domain = &site.cluster("blue")["spec"]["clusterNetwork"]["serviceDomain"];
    format!(
        "{} {services} {}",
        site.pods("blue"),
        domain.as_str().unwrap()
    )
}

#[test]
fn it_writes_the_network_and_the_record_at_once_and_lets_go_when_cluster_api_has_them() {
    let site = Site::with(&first_defaults());
    site.apply_cluster(&setup("")).admitted();
    let stale = site.cluster("blue");
    assert!(site.before_create(&stale).is_err());
    assert_eq!(site.pods("blue"), "10.32.0.0/16");
    assert_has(
        &site.record("blue").unwrap(),
        &["10.32.0.0/16", "first.example"],
    );

    assert!(site.before_create(&stale).is_err());
    assert_eq!(site.before_create(&site.cluster("blue")), Ok(()));
    assert_eq!(site.api.count(Verb::Patch, "clusters"), 1);
}

#[test]
fn it_leaves_alone_a_cluster_whose_class_does_not_name_classnet() {
    let site = Site::with(&setup("settings: null"));
    site.force_config("colour: green");
    site.run(&setup(""));
    assert_eq!(site.api.count(Verb::Patch, "clusters"), 0);
}

#[test]
fn a_cluster_with_an_error_is_refused_and_if_it_gets_in_is_held_until_it_is_fixed() {
    let site = Site::with(&first_defaults());
    let overlapping = setup("pods: [10.96.0.0/14]");
    site.apply_cluster(&overlapping)
        .refused("pod-service-overlap");
    site.force_cluster(&overlapping);
    site.held("blue", "pod-service-overlap");
    assert_eq!(site.record("blue"), None);
    site.apply_cluster(&setup("pods: [10.64.0.0/14]"))
        .admitted();
    site.start("blue");
}

#[test]
fn it_waits_and_names_the_cause_while_the_cluster_cannot_be_written() {
    let site = Site::with(&first_defaults());
    site.apply_cluster(&setup("")).admitted();
    site.api.fail(Verb::Patch, "clusters");
    assert_has(
        &site.before_create(&site.cluster("blue")).unwrap_err(),
        &[CAUSE],
    );
    site.api.recover();
    site.start("blue");
}

#[test]
fn a_running_cluster_keeps_the_defaults_that_it_was_given() {
    let site = defaulted("");
    site.provision("blue");
    let network = network_after_new_defaults(&site);
    assert_eq!(network, "10.32.0.0/16 10.96.0.0/16 first.example");
}

#[test]
fn until_it_is_provisioned_a_cluster_follows_the_defaults() {
    // Its author owns a field of clusterNetwork, but none of these.
    let site = defaulted("cluster: {spec: {clusterNetwork: {apiServerPort: 6443}}}");
    let network = network_after_new_defaults(&site);
    assert_eq!(network, "10.33.0.0/16 10.97.0.0/16 second.example");
}

#[test]
fn a_default_that_the_user_replaces_stays_replaced() {
    let site = defaulted("");
    site.apply_cluster(&setup("pods: [10.64.0.0/16]"))
        .admitted();
    let network = network_after_new_defaults(&site);
    assert_eq!(network, "10.64.0.0/16 10.97.0.0/16 second.example");
}

#[test]
fn a_default_that_the_user_applies_too_is_the_users() {
    let outcomes = [
        ("pods", "10.32.0.0/16 10.97.0.0/16 second.example"),
        ("services", "10.33.0.0/16 10.96.0.0/16 second.example"),
        ("serviceDomain", "10.33.0.0/16 10.97.0.0/16 first.example"),
    ];
    for (field, expected) in outcomes {
        let site = defaulted("");
        let mut cluster = site.cluster("blue");
        owners::share(&mut cluster, "kustomize-controller", field);
        site.write(cluster).admitted();
        assert_eq!(network_after_new_defaults(&site), expected);
    }
}

#[test]
fn a_default_in_kubectls_last_applied_configuration_is_the_users() {
    let site = defaulted("");
    let file = setup("pods: [10.32.0.0/16]").cluster();
    let mut cluster = site.cluster("blue");
    cluster["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        json!(file.to_string());
    site.write(cluster).admitted();
    let network = network_after_new_defaults(&site);
    assert_eq!(network, "10.32.0.0/16 10.97.0.0/16 second.example");
}

#[test]
fn a_held_cluster_gives_back_the_defaults_but_not_what_is_the_users_too() {
    let site = defaulted("");
    let mut cluster = site.cluster("blue");
    owners::share(&mut cluster, "kustomize-controller", "pods");
    site.write(cluster).admitted();
    site.force_config("kubernetesVersions: '>=1.35'");
    site.held("blue", "kubernetes-version");
    let network = &site.cluster("blue")["spec"]["clusterNetwork"];
    assert_eq!(*network, json!({"pods": {"cidrBlocks": ["10.32.0.0/16"]}}));
}
