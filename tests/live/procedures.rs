//! The edits of `adopt` and `eject`, made through the webhooks.

use serde_json::Value;

use crate::api::Place;
use crate::site::{Site, record_patch};
use crate::support::fixtures::{Setup, setup};
use crate::support::{assert_has, items, text};

fn class_with_override() -> Setup {
    setup("settings: {controlPlaneEndpoint: '{cluster}.example', certSANs: 127.0.0.1}")
}

/// Makes every edit that a command printed. None may be refused.
#[track_caller]
fn follow(site: &Site, procedure: &Value) {
    let steps = items(&procedure["steps"]);
    assert!(!steps.is_empty(), "{procedure}");
    for step in steps {
        for edit in items(&step["edits"]) {
            let kind = text(&edit["kind"]);
            let place = Place::new(kind, text(&edit["namespace"]), text(&edit["name"]));
            let mut object = site.api.get(&place).unwrap();
            json_patch::merge(&mut object, &edit["patch"]);
            let admission = site.write(object);
            assert!(
                admission.is_allowed,
                "{}: {}",
                step["title"], admission.message
            );
        }
    }
}

#[test]
fn every_step_of_eject_passes_without_a_waiver() {
    for settings in [
        "",
        "skipPhases.join: preflight, nodeMaskSize.ipv4: '25'",
        "defaults: always",
    ] {
        let class = class_with_override().with(&format!("settings: {{{settings}}}"));
        let site = Site::with(&class);
        site.run(&setup("name: plain"));
        site.run(&setup(
            "name: own, overrides: {skipPhases: {join: []}},
             values: {networking: {certSANs: [own.example]}, skipPhases: {init: [addon/kube-proxy]}}",
        ));
        let procedure = site.command("eject").ok().json();
        assert!(!procedure.to_string().contains("classnet.dev/waive"));
        follow(&site, &procedure);
        let class = site
            .api
            .get(&Place::new("ClusterClass", "default", "small"));
        assert!(!class.unwrap().to_string().contains("patches-v1.classnet"));
    }
}

#[test]
fn adopt_gives_a_cluster_that_predates_classnet_a_record_that_changes_nothing() {
    let class = setup(
        "controlPlane: {clusterConfiguration: {apiServer: {certSANs: [api.example]}}, joinConfiguration: {skipPhases: [preflight]}}",
    );
    let site = Site::with(&class.with("settings: null"));
    site.run(&setup("pods: [10.64.0.0/16]"));
    let before = site.reconciled("blue");
    site.apply_class(&class).admitted();
    follow(&site, &site.command("adopt").ok().json());
    assert_has(&site.record("blue").unwrap(), &["10.64.0.0/16"]);
    assert_eq!(site.reconciled("blue"), before);
}

#[test]
fn adopt_repairs_a_damaged_record_from_the_running_control_plane() {
    let site = Site::with(&class_with_override());
    site.run(&setup(""));
    let before = site.reconciled("blue");
    let later = class_with_override().with("settings: {controlPlaneEndpoint: later.example}");
    site.apply_class(&later).admitted();
    site.force_edit("blue", &record_patch(Some("{")));
    follow(&site, &site.command("adopt").ok().json());
    assert_eq!(site.reconciled("blue"), before);
}

#[test]
fn adopt_leaves_alone_a_record_of_an_unknown_format() {
    let site = Site::with(&setup(""));
    site.run(&setup(""));
    site.force_edit("blue", &record_patch(Some(r#"{"version":99}"#)));
    let output = site.command("adopt --allow-rollout");
    assert_eq!(output.code, 1, "{output:?}");
    assert!(items(&output.json()["steps"]).is_empty(), "{output:?}");
}
