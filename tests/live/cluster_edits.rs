//! `/validate-cluster` on a Cluster that runs.

use crate::api::{CAUSE, Place, Verb};
use crate::site::{Site, record_patch};
use crate::support::assert_has;
use crate::support::fixtures::setup;

const SCALE: &str =
    "spec: {topology: {workers: {machineDeployments: [{class: worker, name: md-0, replicas: 3}]}}}";
const FUTURE_RECORD: &str = r#"{"version":99}"#;

fn running() -> Site {
    let site = Site::with(&setup(""));
    site.run(&setup(""));
    site
}

#[track_caller]
fn assert_guarded(site: &Site) {
    let edited = site.record("blue").unwrap().replace("10.244.", "10.245.");
    for record in [None, Some(edited.as_str()), Some("{")] {
        site.edit("blue", &record_patch(record))
            .refused("record-changed");
    }
    for network in [
        "null",
        "{pods: null}",
        "{pods: {cidrBlocks: [10.64.0.0/16]}}",
        "{services: {cidrBlocks: [10.96.0.0/16]}}",
        "{serviceDomain: other.example}",
    ] {
        let patch = format!("spec: {{clusterNetwork: {network}}}");
        site.edit("blue", &patch).refused("create-only-changed");
    }
    let both = format!("{}, spec: {{clusterNetwork: null}}", record_patch(None));
    site.edit("blue", &both).refused("record-changed");
    site.edit("blue", SCALE).admitted();
}

#[test]
fn the_record_and_the_network_are_guarded() {
    assert_guarded(&running());
}

#[test]
fn they_are_guarded_while_a_template_or_the_class_is_missing() {
    for kind in [
        "KubeadmControlPlaneTemplate",
        "KubeadmConfigTemplate",
        "ClusterClass",
    ] {
        let site = running();
        let objects = setup("").class();
        let object = objects.iter().find(|it| it["kind"] == kind).unwrap();
        let name = object["metadata"]["name"].as_str().unwrap();
        site.api.delete(&Place::new(kind, "default", name));
        assert_guarded(&site);
    }
}

#[test]
fn a_rebase_to_a_missing_class_is_no_way_around_the_guard() {
    let site = running();
    let rebase = "spec: {topology: {classRef: {name: missing}}}";
    let patch = format!("{}, {rebase}", record_patch(None));
    site.edit("blue", &patch).refused("record-changed");
}

#[test]
fn a_create_only_variable_cannot_change() {
    let site = running();
    for values in [
        "networking: {nodeMaskSize: {ipv4: 25}}",
        "networking: {controlPlaneEndpoint: {host: api.example}, certSANs: [127.0.0.1]}",
        "skipPhases: {init: [addon/kube-proxy]}",
    ] {
        let cluster = setup(&format!("values: {{{values}}}"));
        site.apply_cluster(&cluster).refused("create-only-changed");
    }
    let cluster =
        setup("values: {networking: {certSANs: [api.example]}, skipPhases: {join: [preflight]}}");
    site.apply_cluster(&cluster).admitted();
}

#[test]
fn only_an_error_that_the_edit_introduces_refuses_it() {
    let site = running();
    site.force_config("reserved: vpn=10.244.0.0/16");
    site.edit("blue", SCALE).warned("reserved-overlap");
    let admission = site.apply_cluster(&setup("values: {skipPhases: {join: [prefligt]}}"));
    assert!(
        !admission
            .refused("unknown-phase")
            .contains("[reserved-overlap]")
    );
}

#[test]
fn a_waiver_that_keeps_the_cluster_running_cannot_be_taken_away() {
    let site = Site::with(&setup(""));
    site.run(&setup(
        "values: {skipPhases: {join: [kubelet-start]}},
         cluster: {metadata: {annotations: {classnet.dev/waive: essential-phase}}}",
    ));
    let patch = "metadata: {annotations: {classnet.dev/waive: null}}";
    site.edit("blue", patch).refused("essential-phase");
}

#[test]
fn a_change_of_the_clusters_endpoint_is_an_edit_and_filling_it_in_is_not() {
    let class = setup("settings: {controlPlaneEndpoint: api.example, certSANs: 127.0.0.1}");
    let site = Site::with(&class);
    site.run(&class);
    let uncovered = "spec: {controlPlaneEndpoint: {host: 127.0.0.2, port: 6443}}";
    site.edit("blue", uncovered)
        .refused("endpoint-not-in-certificate");
    site.force_edit("blue", "spec: {controlPlaneEndpoint: null}");
    site.edit("blue", uncovered).admitted();
}

#[test]
fn a_rebase_cannot_change_a_create_only_value_through_a_template() {
    let mask = |size: u8| {
        let flags = format!("extraArgs: [{{name: node-cidr-mask-size, value: '{size}'}}]");
        setup(&format!(
            "className: mask-{size}, controlPlane: {{clusterConfiguration: {{controllerManager: {{{flags}}}}}}}"
        ))
    };
    let site = Site::with(&mask(24));
    site.apply_class(&mask(25)).admitted();
    site.run(&mask(24));
    site.apply_cluster(&mask(25)).refused("create-only-changed");
}

#[test]
fn a_damaged_record_can_be_replaced_but_not_removed() {
    let site = running();
    let record = site.record("blue");
    let before = site.reconciled("blue");
    site.force_edit("blue", &record_patch(Some(r#"{"version":1,"pods":"#)));
    assert_has(&site.stall("blue").message, &["classnet.dev/record"]);
    site.edit("blue", &record_patch(None))
        .refused("record-changed");
    site.edit("blue", &record_patch(record.as_deref()))
        .warned("record-added");
    assert_eq!(site.reconciled("blue"), before);
}

#[test]
fn a_record_of_an_unknown_format_can_be_neither_replaced_nor_removed() {
    let site = running();
    let record = site.record("blue");
    site.force_edit("blue", &record_patch(Some(FUTURE_RECORD)));
    for record in [None, record.as_deref()] {
        site.edit("blue", &record_patch(record))
            .refused("record-changed");
    }
}

#[test]
fn a_restore_is_only_warned() {
    let site = running();
    let backup = site.cluster("blue");
    site.force_config("reserved: vpn=10.244.0.0/16");
    for absent in ["infrastructureRef", "controlPlaneRef"] {
        site.delete("blue");
        let mut copy = backup.clone();
        copy["spec"].as_object_mut().unwrap().remove(absent);
        site.restore(&copy).warned("reserved-overlap");
    }
}

#[test]
fn while_the_api_is_down_only_edits_of_what_classnet_reads_are_refused() {
    let site = running();
    site.api.fail_everything();
    let admission = site.edit("blue", SCALE);
    assert!(!admission.is_allowed);
    assert_has(&admission.message, &[CAUSE]);
    site.edit("blue", "spec: {paused: true}").admitted();
    site.edit("blue", "metadata: {annotations: {note: hello}}")
        .admitted();
    site.mark_for_move("blue");
}

#[test]
fn verified_restore_is_admitted_even_if_it_cannot_be_checked() {
    let site = running();
    let backup = site.cluster("blue");
    site.delete("blue");
    site.api.fail(Verb::Get, "clusterclasses");
    // The webhook's failure policy covers a call that fails, but not an answer that refuses.
    site.restore(&backup).warned("not-evaluated");
}
