//! Upgrades: `before-upgrade`, and groups of machines that lag behind the topology.

use crate::api::CAUSE;
use crate::site::{Behind, Site, wait_until};
use crate::support::assert_has;
use crate::support::fixtures::{Setup, setup};

/// It exists from 1.31.
const NEW_PHASE: &str = "kubelet-wait-bootstrap";
/// It exists up to 1.30.
const OLD_PHASE: &str = "control-plane-join/update-status";

fn skipping(phase: &str, version: &str) -> Setup {
    setup(&format!(
        "version: {version}, values: {{skipPhases: {{join: [{phase}]}}}}"
    ))
}

fn running(cluster: &Setup) -> Site {
    let site = Site::with(&setup(""));
    site.run(cluster);
    site
}

#[track_caller]
fn assert_upgrade_runs(site: &Site, from: &str) {
    assert_eq!(site.before_upgrade("blue", from, &[]), Ok(()));
    for behind in [Behind::Everyone, Behind::Workers, Behind::Nobody] {
        let outcome = site.reconcile(&site.cluster("blue"), behind);
        assert!(outcome.is_ok(), "{behind:?} behind: {outcome:?}");
    }
}

#[test]
fn one_edit_can_upgrade_and_skip_a_phase_of_the_new_version() {
    let site = running(&setup("version: v1.30.4"));
    site.apply_cluster(&skipping(NEW_PHASE, "v1.30.4"))
        .refused("unknown-phase");
    site.apply_cluster(&skipping(NEW_PHASE, "v1.31.4"))
        .admitted();
    assert_upgrade_runs(&site, "v1.30.4");
}

#[test]
fn a_class_can_gain_a_phase_of_the_new_version_while_workers_lag() {
    let site = running(&setup("version: v1.30.4"));
    site.apply_cluster(&setup("version: v1.31.4")).admitted();
    site.apply_class(&setup(&format!(
        "settings: {{skipPhases.join: {NEW_PHASE}}}"
    )))
    .admitted();
    assert_upgrade_runs(&site, "v1.30.4");
}

#[test]
fn one_edit_can_upgrade_and_drop_a_phase_of_the_old_version() {
    let site = running(&skipping(OLD_PHASE, "v1.30.4"));
    site.apply_cluster(&skipping(OLD_PHASE, "v1.31.4"))
        .refused("unknown-phase");
    site.apply_cluster(&setup("version: v1.31.4")).admitted();
    assert_upgrade_runs(&site, "v1.30.4");
}

#[test]
fn an_upgrade_past_a_skipped_phase_is_held_until_the_phase_goes() {
    let site = running(&skipping(OLD_PHASE, "v1.30.4"));
    site.force_cluster(&skipping(OLD_PHASE, "v1.32.4"));
    let message = site
        .before_upgrade("blue", "v1.30.4", &["v1.31.4"])
        .unwrap_err();
    assert_has(&message, &["[unknown-phase]", OLD_PHASE]);

    site.apply_cluster(&setup("version: v1.32.4")).admitted();
    assert_eq!(site.before_upgrade("blue", "v1.30.4", &["v1.31.4"]), Ok(()));
}

#[test]
fn lagging_workers_stall_for_a_phase_that_is_wrong_in_both_versions() {
    let site = running(&setup(""));
    site.force_cluster(&setup("overrides: {skipPhases: {join: [prefligt]}}"));
    let stall = site
        .reconcile(&site.cluster("blue"), Behind::Workers)
        .unwrap_err();
    assert_has(&stall.message, &["[unknown-phase]"]);
}

#[test]
fn neither_a_raised_warning_nor_a_stricter_policy_holds_an_upgrade() {
    let phase = "control-plane-prepare/all";
    let site = running(&skipping(phase, "v1.33.4"));
    site.force_config("rules.phase-skips-nothing: error, reserved: vpn=10.244.0.0/16");
    site.apply_cluster(&skipping(phase, "v1.34.3")).admitted();
    assert_upgrade_runs(&site, "v1.33.4");
}

#[test]
fn an_upgrade_out_of_the_classs_versions_is_refused() {
    let class = setup("settings: {kubernetesVersions: '<1.34'}");
    let site = Site::with(&class);
    site.run(&setup("version: v1.33.4"));
    site.apply_cluster(&setup("version: v1.34.3"))
        .refused("kubernetes-version");
    site.apply_cluster(&setup("version: v1.33.5")).admitted();
}

#[test]
fn an_upgrade_waits_while_the_api_is_down_and_says_why() {
    let site = running(&setup(""));
    site.api.fail_everything();
    let message = site.before_upgrade("blue", "v1.33.4", &[]).unwrap_err();
    assert_has(&message, &[CAUSE]);
}

fn get_block_annotation(site: &Site) -> Option<String> {
    let cluster = site.cluster("blue");
    let annotation = &cluster["metadata"]["annotations"]["before-upgrade.hook.cluster.cluster.x-k8s.io/classnet"];
    annotation.as_str().map(Into::into)
}

#[test]
fn blocked_upgrade_is_annotated_until_its_error_is_fixed() {
    let mut site = running(&skipping(OLD_PHASE, "v1.30.4"));
    for fix in [
        skipping("preflight", "v1.31.4"),
        skipping(OLD_PHASE, "v1.30.4"),
    ] {
        site.force_cluster(&skipping(OLD_PHASE, "v1.31.4"));
        site.before_upgrade("blue", "v1.30.4", &[]).unwrap_err();
        assert_has(&get_block_annotation(&site).unwrap(), &["[unknown-phase]"]);
        site.crash();
        site.force_cluster(&fix);
        wait_until("the annotation is removed", || {
            get_block_annotation(&site).is_none()
        });
    }
}

#[test]
fn caller_cannot_annotate_a_cluster_with_versions_of_its_own() {
    let site = running(&skipping(OLD_PHASE, "v1.30.4"));
    site.before_upgrade("blue", "v1.29.4", &["v1.31.4"])
        .unwrap_err();
    assert_eq!(get_block_annotation(&site), None);
}
