//! A running Cluster is never replaced or stalled by surprise.

use serde_json::json;

use crate::lab::Lab;
use crate::story::{RECORD, Story};
use crate::support::{assert_has, ensure, eventually};

on_each_capi!(
    edited_defaults_and_a_restart_change_nothing,
    adding_classnet_to_a_class_changes_nothing,
    dropping_the_last_join_phase_and_san_does_not_stall,
    an_old_overlap_can_still_be_scaled_and_upgraded,
    blocked_upgrade_outlasts_an_outage_and_resumes_once_it_is_fixed,
);

fn edited_defaults_and_a_restart_change_nothing(capi: &'static str) {
    let lab = Lab::with_classnet("restart", capi);
    let story = Story::new(&lab, "default");
    let setup = story.setup("settings: {pods: 10.32.0.0/14, controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1, skipPhases.init: addon/kube-proxy}");
    story.create(&setup);
    let (before, network) = (
        story.fingerprint("blue"),
        story.get("Cluster", "blue")["spec"]["clusterNetwork"].take(),
    );

    // The new reserved range even covers the running Cluster.
    let edited = setup.with(
        r#"settings: {pods: 10.48.0.0/14, services: 10.100.0.0/16, dnsDomain: new.example, nodeMaskSize.ipv4: "23",
        controlPlaneEndpoint: 192.0.2.11, skipPhases.init: "", reserved: old=10.32.0.0/14}"#,
    );
    story.apply_class(&edited.class());
    story.assert_untouched("blue", &before);
    lab.install_classnet(false);
    story.assert_untouched("blue", &before);
    assert_eq!(
        story.get("Cluster", "blue")["spec"]["clusterNetwork"],
        network
    );

    story.create(&edited.with("name: green"));
    assert_eq!(
        story.get("Cluster", "green")["spec"]["clusterNetwork"]["pods"]["cidrBlocks"],
        json!(["10.48.0.0/14"])
    );
}

fn adding_classnet_to_a_class_changes_nothing(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: null");
    story.create(&setup);
    let before = story.fingerprint("blue");

    let defaults = "settings: {pods: 10.32.0.0/14, controlPlaneEndpoint: 192.0.2.10, certSANs: a.example, skipPhases.join: preflight}";
    story.apply_class(&setup.with(defaults).class());
    story.assert_untouched("blue", &before);
    let cluster = story.get("Cluster", "blue");
    assert!(
        cluster["spec"]["clusterNetwork"].is_null()
            && cluster["metadata"]["annotations"][RECORD].is_null()
    );
}

/// The template versions that a Cluster API serves.
pub fn template_apis(capi: &str) -> &'static [&'static str] {
    if capi == "1.10" {
        &["v1beta1"]
    } else {
        &["v1beta1", "v1beta2"]
    }
}

fn dropping_the_last_join_phase_and_san_does_not_stall(capi: &'static str) {
    for api in template_apis(capi) {
        let story = Story::shared(capi);
        let setup = story.setup(&format!(
            "templateApi: {api}, values: {{networking: {{certSANs: [a.example]}}, skipPhases: {{join: [preflight]}}}}"
        ));
        story.create(&setup);
        assert_eq!(
            story.control_plane("blue")["joinConfiguration"]["skipPhases"],
            json!(["preflight"])
        );

        story
            .try_apply(&[setup.with("values: null").cluster()])
            .ok();
        story.wait_reconciled("blue");
        let control_plane = story.control_plane("blue");
        assert!(control_plane["joinConfiguration"]["skipPhases"].is_null());
        assert_eq!(
            control_plane["clusterConfiguration"]["apiServer"]["certSANs"],
            json!(["kubernetes"])
        );
    }
}

pub fn wait_version(story: &Story, version: &str) {
    eventually(|| {
        ensure(
            story.of("blue", "KubeadmControlPlane")[0]["spec"]["version"] == version,
            "the control plane is not upgraded",
        )
    });
}

fn an_old_overlap_can_still_be_scaled_and_upgraded(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story
        .setup("settings: null, version: v1.32.3, pods: [10.96.0.0/14], services: [10.96.0.0/16]");
    story.create(&setup);
    story.wait_upgradable("blue");
    let setup = setup.with("settings: {}, replicas: 2");
    story.apply_class(&setup.class());

    assert_has(
        &story.try_apply(&[setup.cluster()]).ok().err,
        &["Warning: [pod-service-overlap]"],
    );
    story.wait_reconciled("blue");
    assert_eq!(
        story.of("blue", "MachineDeployment")[0]["spec"]["replicas"],
        2
    );

    story.wait_upgradable("blue");
    let upgraded = eventually(|| {
        Some(story.try_apply(&[setup.with("version: v1.33.4").cluster()]))
            .filter(|it| it.code == 0)
            .ok_or("refused".into())
    });
    assert_has(&upgraded.err, &["Warning: [pod-service-overlap]"]);
    wait_version(&story, "v1.33.4");
}

fn blocked_upgrade_outlasts_an_outage_and_resumes_once_it_is_fixed(capi: &'static str) {
    let lab = Lab::with_classnet("blocked-upgrade", capi);
    let story = Story::new(&lab, "default");
    let setup = story.setup(
        "version: v1.30.3, values: {skipPhases: {join: [control-plane-join/update-status]}}",
    );
    story.create(&setup);
    story.wait_upgradable("blue");

    // The webhook comes first. The hook is for what gets past it: here, a class that turns strict, under a waiver, during a pause.
    let upgraded = setup.with("version: v1.31.4");
    eventually(|| {
        let refusal = story.try_apply(&[upgraded.cluster()]).refused();
        ensure(
            refusal.contains("[unknown-phase]") && refusal.contains("only up to Kubernetes 1.30"),
            refusal,
        )
    });
    story.apply_class(
        &setup
            .with("settings: {rules.unknown-phase: warning}")
            .class(),
    );
    story.patch("Cluster", "blue", json!({"spec": {"paused": true}}));
    story.try_apply(&[upgraded.cluster()]).ok();
    let waiver = "class: {metadata: {annotations: {classnet.dev/waive: unknown-phase}}}";
    story.apply_class(&setup.with(waiver).class());
    story.patch("Cluster", "blue", json!({"spec": {"paused": false}}));

    let annotation = "before-upgrade.hook.cluster.cluster.x-k8s.io/classnet";
    story.wait_message("blue", annotation);
    let reason = story.get("Cluster", "blue")["metadata"]["annotations"][annotation].to_string();
    assert_has(&reason, &["[unknown-phase]", "Fix: Remove it"]);

    // Cluster API decides on the upgrade before it asks for patches, and the hook fails open.
    lab.state().classnet = None;
    story.patch(
        "Cluster",
        "blue",
        json!({"metadata": {"labels": {"outage": "begun"}}}),
    );
    story.wait_message("blue", "patches-v1.classnet");
    let annotations = story.get("Cluster", "blue")["metadata"]["annotations"].to_string();
    assert!(
        !annotations.contains("AfterClusterUpgrade"),
        "{annotations}"
    );
    let server = lab.start_classnet(lab.classnet_port, &[]);
    lab.state().classnet = Some(server);
    story.touch("blue");
    story.wait_message("blue", annotation);
    assert_eq!(
        story.of("blue", "KubeadmControlPlane")[0]["spec"]["version"],
        "v1.30.3"
    );
    story
        .try_apply(&[upgraded.with("values: {skipPhases: {join: []}}").cluster()])
        .ok();
    wait_version(&story, "v1.31.4");
}
