//! The warning that an edit of a class or of the ExtensionConfig changes the templates of running Clusters.

use crate::site::Site;
use crate::support::assert_has;
use crate::support::fixtures::setup;

const RULE: &str = "reaches-clusters";

/// Two Clusters that follow the class, one that predates classnet, and one that is not provisioned.
fn fleet() -> Site {
    let site = Site::with(&setup("settings: null"));
    site.run(&setup("name: early"));
    site.apply_class(&setup("")).not_warned(RULE);
    site.run(&setup("name: a"));
    site.run(&setup("name: b"));
    site.apply_cluster(&setup("name: waiting")).admitted();
    site.settle("waiting").unwrap();
    site
}

#[test]
fn new_sans_in_a_class_are_warned_of_with_the_number_of_clusters() {
    let site = fleet();
    let before = site.reconciled("a");
    let warning = site
        .apply_class(&setup("settings: {certSANs: api.example}"))
        .warned(RULE);
    assert_has(&warning, &["2 Clusters"]);
    assert_ne!(site.reconciled("a"), before);
    insta::assert_snapshot!("reaches-clusters", warning);
}

#[test]
fn so_are_join_phases_but_not_for_a_cluster_with_a_list_of_its_own() {
    let site = fleet();
    site.run(&setup("name: own, values: {skipPhases: {join: []}}"));
    let admission = site.apply_class(&setup("settings: {skipPhases.join: preflight}"));
    assert_has(&admission.warned(RULE), &["2 Clusters"]);
    assert_has(&site.apply_class(&setup("")).warned(RULE), &["2 Clusters"]);
}

#[test]
fn a_new_template_reaches_clusters_without_a_record_too() {
    let admission = fleet().apply_class(&setup("worker: {preKubeadmCommands: [uptime]}"));
    assert_has(&admission.warned(RULE), &["3 Clusters"]);
}

#[test]
fn the_extension_config_reaches_the_classes_that_do_not_set_the_key() {
    let site = fleet();
    let own =
        setup("name: c, className: own, settings: {certSANs: own.example, skipPhases.join: ''}");
    site.apply_class(&own).admitted();
    site.run(&own);
    for settings in ["certSANs: api.example", "skipPhases.join: preflight", ""] {
        let warning = site.apply_config(settings).warned(RULE);
        assert_has(&warning, &["2 Clusters"]);
    }
}

#[test]
fn frozen_defaults_and_policy_reach_nobody() {
    let site = fleet();
    let before = site.reconciled("a");
    for settings in [
        "pods: 10.32.0.0/14, dnsDomain: corp.example",
        "nodeMaskSize.ipv4: '25', skipPhases.init: addon/kube-proxy",
        "podPool: '10.128.0.0/9:16'",
        "reserved: vpn=10.8.0.0/16, rules.max-pods: error",
    ] {
        site.apply_config(settings).not_warned(RULE);
        site.apply_config("").not_warned(RULE);
        site.apply_class(&setup(&format!("settings: {{{settings}}}")))
            .not_warned(RULE);
        assert_eq!(site.reconciled("a"), before, "{settings}");
    }
}
