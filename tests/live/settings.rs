//! Settings that cannot be read: the webhooks keep them out, and one that gets in harms only who reads it.

use serde_json::Value;

use crate::api::Place;
use crate::site::{Site, Stage, fields};
use crate::support::fixtures::setup;
use crate::support::server::{PATCHES, Server};
use crate::support::{assert_has, project, read};

/// Unknown keys, and policy keys that are bad or misspelt. No patch reads any of them.
const BAD_POLICY: [&str; 12] = [
    "colour: green",
    "reserverd: vpn=10.8.0.0/16",
    "reserved: 10.8.0.0/16",
    "nodes: everywhere",
    "nodesFrom: somewhere",
    "nodeFrom: 'variable:nodes'",
    "rules.no-such-rule: error",
    "rules.public-range: loud",
    "kubernetesVersions: newest",
    "kubernetesVersion: '>=1.30'",
    "os: plan9",
    "containerRuntime: chroot",
];

/// Defaults that a record freezes, so that only a Cluster without one can read them.
const BAD_FROZEN_DEFAULTS: [&str; 7] = [
    "ipFamily: IPv5",
    "pods: 10.32.0.0",
    "service: 10.96.0.0/16",
    "dnsDomian: corp.example",
    "nodeMaskSize.ipv4: large",
    "controlPlaneEndpont: api.example",
    "skipPhases.int: addon/kube-proxy",
];

/// Defaults that the patches of a Cluster with a record read on every reconcile.
const BAD_FOLLOWED_DEFAULTS: [&str; 4] = [
    "certSANs: under_score!",
    "certSAN: api.example",
    "certsans: api.example",
    "skipPhase.join: preflight",
];

fn all_bad() -> Vec<&'static str> {
    let defaults = [&BAD_FROZEN_DEFAULTS[..], &BAD_FOLLOWED_DEFAULTS].concat();
    [&BAD_POLICY[..], &defaults].concat()
}

/// A site whose Cluster `blue` ran before its class named classnet.
fn site_without_record() -> Site {
    let site = Site::with(&setup("settings: null"));
    site.run(&setup(""));
    site.apply_class(&setup("")).admitted();
    assert_eq!(site.record("blue"), None);
    site
}

#[test]
fn a_class_with_a_bad_setting_is_refused() {
    let site = Site::with(&setup(""));
    for bad in all_bad() {
        let class = setup(&format!("settings: {{{bad}}}"));
        site.apply_class(&class).refused("invalid-setting");
        let new_class = class.with("className: other");
        site.apply_class(&new_class).refused("invalid-setting");
    }
}

#[test]
fn an_extension_config_with_a_bad_setting_is_refused_even_without_classes() {
    let site = Site::new();
    for bad in all_bad() {
        site.apply_config(bad).refused("invalid-setting");
    }
    site.apply_config("reserved: vpn=10.8.0.0/16").admitted();
}

#[test]
fn another_extensions_config_is_none_of_classnets_business() {
    let mut config = Site::config("colour: green");
    config["metadata"]["name"] = "other".into();
    let site = Site::new();
    site.api.fail_everything();
    site.write(config).admitted();
}

#[test]
fn a_new_extension_config_is_judged_by_its_own_settings_alone() {
    let site = Site::with(&setup(""));
    site.run(&setup("version: v1.30.4"));
    site.api.delete(&Place::of(&Site::config("")));
    site.api.fail_everything();
    site.apply_config("colour: green")
        .refused("invalid-setting");
    site.apply_config("skipPhases.join: etcd-join").admitted();
}

#[test]
fn a_bad_setting_that_is_there_already_blocks_no_other_edit() {
    let site = Site::new();
    let class = setup("settings: {colour: green}");
    site.force_class(&class);
    site.apply_class(&class.with("settings: {os: ubuntu}"))
        .admitted();
    site.apply_class(&class.with("settings: {shape: round}"))
        .refused("invalid-setting");
    site.apply_class(&setup("")).not_warned("invalid-setting");

    site.force_config("colour: green");
    site.apply_class(&setup("settings: {os: ubuntu}"))
        .admitted();
    site.apply_config("colour: green, os: ubuntu").admitted();
    site.apply_config("colour: green, shape: round")
        .refused("invalid-setting");
    site.apply_config("").not_warned("invalid-setting");
}

#[test]
fn a_cluster_with_a_record_runs_on_unchanged_past_a_key_that_its_patches_do_not_read() {
    let class = setup("settings: {certSANs: 127.0.0.1, skipPhases.join: preflight}");
    let site = Site::with(&class);
    site.run(&class);
    let before = site.reconciled("blue");
    for bad in BAD_POLICY.into_iter().chain(BAD_FROZEN_DEFAULTS) {
        site.force_config(bad);
        assert_eq!(site.reconciled("blue"), before, "{bad}");
        site.force_config("");
        site.force_class(&class.with(&format!("settings: {{{bad}}}")));
        assert_eq!(site.reconciled("blue"), before, "{bad}");
        site.force_class(&class);
    }
}

#[test]
fn a_running_cluster_can_be_scaled_and_upgraded_past_a_bad_policy_key() {
    let site = Site::with(&setup(""));
    site.run(&setup("version: v1.33.4"));
    site.force_config("reserverd: vpn=10.8.0.0/16");
    site.apply_cluster(&setup("replicas: 3, version: v1.34.3"))
        .admitted();
    assert_eq!(site.before_upgrade("blue", "v1.33.4", &[]), Ok(()));
}

#[test]
fn a_new_cluster_is_refused_and_held_for_any_bad_setting() {
    let site = Site::with(&setup(""));
    site.apply_cluster(&setup("name: early")).admitted();
    for bad in all_bad() {
        site.force_config(bad);
        site.apply_cluster(&setup("name: late"))
            .refused("invalid-setting");
        site.held("early", "invalid-setting");
        assert_eq!(site.record("early"), None, "{bad}");
    }
    site.force_config("");
    site.start("early");
}

#[test]
fn a_bad_key_that_patches_read_stalls_instead_of_replacing_machines() {
    let site = Site::with(&setup(""));
    site.run(&setup(""));
    for bad in BAD_FOLLOWED_DEFAULTS {
        site.force_config(bad);
        let stall = site.stall("blue");
        assert_eq!(stall.stage, Stage::Patches, "{bad}");
        assert_has(&stall.message, &[bad.split(':').next().unwrap()]);
    }
}

#[test]
fn a_bad_variable_prefix_stalls_with_a_record_and_without() {
    let site = site_without_record();
    site.run(&setup("name: green"));
    for bad in ["variablePrefix: a.b", "variablePrefx: net"] {
        site.force_config(bad);
        for name in ["blue", "green"] {
            assert_has(&site.stall(name).message, &["variablePref"]);
        }
    }
}

#[test]
fn a_cluster_without_a_record_reads_no_default() {
    let site = site_without_record();
    let before = site.reconciled("blue");
    for bad in all_bad() {
        site.force_config(bad);
        assert_eq!(site.reconciled("blue"), before, "{bad}");
    }
}

#[test]
fn only_a_cluster_without_a_record_stalls_for_a_bad_defaults_key() {
    let site = site_without_record();
    site.run(&setup("name: green"));
    let before = site.reconciled("green");
    for bad in ["defaults: allways", "default: always"] {
        site.force_config(bad);
        assert_eq!(site.stall("blue").stage, Stage::Patches, "{bad}");
        assert_eq!(site.reconciled("green"), before, "{bad}");
    }
}

#[test]
fn under_defaults_always_a_cluster_without_a_record_reads_every_default_and_no_policy() {
    let site = site_without_record();
    site.force_config("defaults: always");
    let before = site.reconciled("blue");
    for bad in BAD_FROZEN_DEFAULTS.into_iter().chain(BAD_FOLLOWED_DEFAULTS) {
        site.force_config(&format!("defaults: always, {bad}"));
        assert_eq!(site.stall("blue").stage, Stage::Patches, "{bad}");
    }
    for bad in BAD_POLICY {
        site.force_config(&format!("defaults: always, {bad}"));
        assert_eq!(site.reconciled("blue"), before, "{bad}");
    }
}

#[test]
fn a_standalone_server_patches_past_a_bad_policy_key_and_no_bad_default() {
    let server = Server::standalone(&[]);
    let recorded = read(project(
        "tests/compat/patches-v1/v1.14-no-record.request.json",
    ));
    let patches_with = |settings: &str| {
        let mut request: Value = serde_json::from_str(&recorded).unwrap();
        request["settings"] = fields(settings);
        server.call(PATCHES, &request)
    };
    let before = patches_with("");
    assert_eq!(before["status"], "Success");
    for bad in BAD_POLICY {
        assert_eq!(patches_with(bad), before, "{bad}");
    }
    for bad in BAD_FROZEN_DEFAULTS.into_iter().chain(BAD_FOLLOWED_DEFAULTS) {
        assert_eq!(patches_with(bad)["status"], "Failure", "{bad}");
    }
}
