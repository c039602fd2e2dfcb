//! The features of Cluster API v1.15, on prebuilt managers.

use serde_json::{Value, json};

use crate::story::{Story, document};
use crate::support::cli::{classnet, diff};
use crate::support::fixtures::inline::TEMPLATE_SLOTS;
use crate::support::{assert_has, items, text};
use crate::tools::PREBUILT_CAPI;

#[test]
#[cfg_attr(not(has_managers), ignore = "needs CLASSNET_MANAGERS")]
fn class_with_only_inline_templates_gets_the_network() {
    let story = Story::shared(PREBUILT_CAPI);
    let setup = story.setup(
        "settings: {pods: 10.32.0.0/14, certSANs: api.example, skipPhases.join: preflight},
         cluster: {spec: {topology: {workers: {machinePools: [{class: worker, name: mp-0}]}}}}",
    );
    let class = setup
        .class_with_inline_templates(&TEMPLATE_SLOTS)
        .pop()
        .unwrap();
    let files = [class, setup.cluster()];
    story.apply_class(&files[..1]);

    let overlapping = setup.with("services: [10.32.0.0/16]").cluster();
    assert_has(
        &story.try_apply(&[overlapping]).err,
        &["pod-service-overlap"],
    );
    story.try_apply(&files[1..]).ok();
    story.wait_reconciled("blue");

    let rendered = classnet("render --capi 1.15", &files).ok().cluster();
    let get_rendered_spec = |role: &str| {
        let template = items(&rendered["templates"])
            .iter()
            .find(|template| template["role"] == role);
        template.unwrap()["object"]["spec"]["template"]["spec"].clone()
    };
    assert_eq!(
        get_rendered_spec("controlPlane")["kubeadmConfigSpec"],
        story.control_plane("blue")
    );
    assert_eq!(get_rendered_spec("bootstrap"), story.workers("blue"));
    let configuration = document(&story.init_file("blue"), "ClusterConfiguration");
    assert_eq!(configuration["networking"]["podSubnet"], "10.32.0.0/14");
    assert_eq!(
        configuration["apiServer"]["certSANs"],
        json!(["kubernetes", "api.example"])
    );
    let join = document(&story.join_file("blue"), "JoinConfiguration");
    assert_eq!(join["skipPhases"], json!(["preflight"]));
}

#[test]
#[cfg_attr(not(has_managers), ignore = "needs CLASSNET_MANAGERS")]
fn inline_patch_of_an_inline_template_needs_its_parent() {
    let story = Story::shared(PREBUILT_CAPI);
    let setup = story.setup("patches: [{on: infrastructure, path: /region, value: a}]");
    let mut files = setup.class_with_inline_templates(&["/infrastructure"]);
    story.apply_class(&files);
    files.push(setup.cluster());
    assert_eq!(
        classnet("check", &files).rules("error"),
        ["patch-target-missing"]
    );
    story.try_apply(&[setup.cluster()]).ok();
    story.wait_message("blue", "missing path");
}

/// If this fails on a later release, the topology controller applies the field, and `worker-version-ignored` must go.
#[test]
#[cfg_attr(not(has_managers), ignore = "needs CLASSNET_MANAGERS")]
fn worker_version_is_validated_and_not_applied() {
    let story = Story::shared(PREBUILT_CAPI);
    let base = story.setup("settings: {kubernetesVersions: '>=1.32'}");
    let with_version = |version: &str| {
        let group = json!({"class": "worker", "name": "md-0", "replicas": 1, "version": version});
        base.with(&format!(
            "cluster: {{spec: {{topology: {{workers: {{machineDeployments: [{group}]}}}}}}}}"
        ))
    };
    let running = with_version("v1.32.3");
    story.apply_class(&running.class());
    let outside_range = story.try_apply(&[with_version("v1.31.4").cluster()]);
    assert_has(
        &outside_range.err,
        &["kubernetes-version", "machineDeployments[md-0].version"],
    );
    assert_has(
        &story.try_apply(&[running.cluster()]).ok().err,
        &["worker-version-ignored"],
    );
    story.wait_reconciled("blue");
    let deployment: Value = story.of("blue", "MachineDeployment").remove(0);
    assert_eq!(
        text(&deployment["spec"]["template"]["spec"]["version"]),
        "v1.33.4"
    );

    story.wait_upgradable("blue");
    let upgraded = running.with("version: v1.34.3");
    for edited in [
        with_version("v1.32.4"),
        with_version("v1.34.3"),
        with_version("1.32.4"),
        upgraded,
        base.clone(),
    ] {
        assert_eq!(diff("--capi 1.15", &running.all(), &edited.all()).code, 1);
        assert_has(
            &story.try_apply(&[edited.cluster()]).err,
            &["The Cluster \"blue\" is invalid"],
        );
    }
    let annotation = "unsafe.topology.cluster.x-k8s.io/disable-update-version-check";
    let repaired = base.with(&format!(
        "cluster: {{metadata: {{annotations: {{{annotation}: ''}}}}}}"
    ));
    diff("--capi 1.15", &running.all(), &repaired.all()).ok();
    story.try_apply(&[repaired.cluster()]).ok();
}
