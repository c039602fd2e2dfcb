//! Edits that could stall Clusters: refused where they would, and harmless where they get in.

use reqwest::Method;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::running::wait_version;
use crate::story::{RECORD, Story};
use crate::support::{assert_has, ensure, eventually, items};

on_each_capi!(
    a_misspelt_shared_setting_is_refused_and_once_waived_stalls_nothing,
    an_upgrade_that_adds_a_phase_of_the_new_version_runs,
    a_class_edit_that_would_stall_is_refused_and_one_that_rolls_is_warned,
    a_cluster_waits_until_before_create_is_discovered,
);

/// The paths of the ExtensionConfigs, in each version that this Cluster API serves.
fn extension_configs(lab: &Lab) -> Vec<String> {
    let group = "/apis/runtime.cluster.x-k8s.io";
    let served = lab.request(Method::GET, group, &Value::Null).unwrap();
    let mut paths = Vec::new();
    for version in items(&served["versions"]) {
        let version = version["version"].as_str().unwrap();
        paths.push(format!("{group}/{version}/extensionconfigs"));
    }
    assert!(!paths.is_empty());
    paths
}

/// Tries to create a copy of classnet's ExtensionConfig with a misspelt setting, and stores nothing.
fn try_create_misspelt(lab: &Lab, path: &str, metadata: Value) -> Result<Value, String> {
    let mut config = lab.request(Method::GET, &format!("{path}/classnet"), &Value::Null)?;
    config["metadata"] = metadata;
    config["spec"]["settings"] = json!({"reserverd": "vpn=10.8.0.0/16"});
    lab.request(Method::POST, &format!("{path}?dryRun=All"), &config)
}

fn a_misspelt_shared_setting_is_refused_and_once_waived_stalls_nothing(capi: &'static str) {
    let lab = Lab::with_classnet("misspelt", capi);
    let story = Story::new(&lab, "default");
    let setup = story.setup("settings: {certSANs: own.example}");
    story.create(&setup);
    story.create(&story.setup("name: witness, className: witness"));
    let before = story.fingerprint("blue");

    let settings = json!({"reserverd": "vpn=10.8.0.0/16", "certSANs": "shared.example"});
    let mut edit = json!({"spec": {"settings": settings}});
    let paths = extension_configs(&lab);
    for path in &paths {
        let refusal = lab.request(Method::PATCH, &format!("{path}/classnet"), &edit);
        assert_has(&refusal.unwrap_err(), &["[invalid-setting]", "reserverd"]);

        let refusal = try_create_misspelt(&lab, path, json!({"name": "classnet"}));
        assert_has(&refusal.unwrap_err(), &["[invalid-setting]"]);
        try_create_misspelt(&lab, path, json!({"name": "other"})).unwrap();
        // Helm's copy gets past admission, and fails here only because the original is still there.
        let hook = json!({"name": "classnet", "annotations": {"helm.sh/hook": "pre-delete"}});
        let outcome = try_create_misspelt(&lab, path, hook);
        assert_has(&outcome.unwrap_err(), &["AlreadyExists"]);
    }

    edit["metadata"] = json!({"annotations": {"classnet.dev/waive": "invalid-setting"}});
    lab.request(Method::PATCH, &format!("{}/classnet", paths[0]), &edit)
        .unwrap();
    // The SAN shows that Cluster API sends the new settings, and that both hooks let them pass.
    eventually(|| {
        story.touch("witness");
        let control_plane = story.control_plane("witness").to_string();
        ensure(control_plane.contains("shared.example"), &control_plane)
    });
    story.assert_untouched("blue", &before);

    let new = story.try_apply(&[setup.with("name: green").cluster()]);
    assert_has(&new.refused(), &["[invalid-setting]"]);
}

fn an_upgrade_that_adds_a_phase_of_the_new_version_runs(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("version: v1.30.3");
    story.create(&setup);
    story.wait_upgradable("blue");

    let upgraded =
        setup.with("version: v1.31.4, values: {skipPhases: {join: [kubelet-wait-bootstrap]}}");
    eventually(|| {
        let applied = story.try_apply(&[upgraded.cluster()]);
        ensure(applied.code == 0, &applied.err)
    });
    wait_version(&story, "v1.31.4");
    assert_eq!(
        story.control_plane("blue")["joinConfiguration"]["skipPhases"],
        json!(["kubelet-wait-bootstrap"])
    );

    // The workers wait for the control plane, and the Cluster goes on reconciling meanwhile.
    story.touch("blue");
    story.wait_topology("blue", |condition| {
        let reason = condition["reason"].as_str().unwrap_or_default();
        reason.contains("Upgrad")
    });
    let workers = story.of("blue", "MachineDeployment").remove(0);
    assert_eq!(workers["spec"]["template"]["spec"]["version"], "v1.30.3");
    assert!(story.workers("blue")["joinConfiguration"]["skipPhases"].is_null());
}

fn a_class_edit_that_would_stall_is_refused_and_one_that_rolls_is_warned(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: {controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1}");
    story.create(&setup.with("version: v1.30.3"));
    story.create(&setup.with("name: green"));
    let before = story.fingerprint("blue");
    // Without the warnings, which count Clusters too.
    let refusal = |edit| {
        let all = story.try_apply(&setup.with(edit).class()).refused();
        all.split_once("denied the request").unwrap().1.to_owned()
    };

    let too_new = refusal("settings: {skipPhases.join: kubelet-wait-bootstrap}");
    assert_has(&too_new, &["[unknown-phase]", "1 Cluster"]);
    assert!(!too_new.contains("blue"), "{too_new}");
    assert_has(
        &refusal("settings: {controlPlaneEndpoint: null, certSANs: null}"),
        &["[endpoint-not-in-certificate]", "2 Clusters"],
    );
    assert_has(
        &refusal("settings: null"),
        &["[update-refused]", "2 Clusters"],
    );
    story.assert_untouched("blue", &before);

    let harmless = setup.with("settings: {pods: 10.48.0.0/14}");
    let warnings = story.try_apply(&harmless.class()).ok().err;
    assert!(!warnings.contains("[reaches-clusters]"), "{warnings}");

    let rolling = setup.with("settings: {certSANs: '127.0.0.1, a.example'}");
    assert_has(
        &story.try_apply(&rolling.class()).ok().err,
        &["Warning: [reaches-clusters]", "2 Clusters"],
    );
    eventually(|| {
        let control_plane = story.control_plane("blue").to_string();
        ensure(control_plane.contains("a.example"), &control_plane)
    });
}

fn a_cluster_waits_until_before_create_is_discovered(capi: &'static str) {
    let lab = Lab::new("undiscovered", capi);
    lab.install_classnet(true);
    let story = Story::new(&lab, "default");
    let setup = story.setup("settings: {pods: 10.32.0.0/14}");
    story.apply_class(&setup.class());

    // Live mode, while Cluster API still has the handlers of standalone mode.
    lab.state().classnet = None;
    let server = lab.start_classnet(lab.classnet_port, &[]);
    story.try_apply(&[setup.cluster()]).ok();
    // Before v1.14 the Cluster's condition does not have a failed hook's message.
    eventually(|| {
        let is_built = !story.of("blue", "KubeadmControlPlane").is_empty();
        assert!(!is_built, "the Cluster is built without its network");
        ensure(server.log().contains("record-missing"), server.log())
    });
    story.wait_topology("blue", |condition| condition["status"] == "False");
    assert!(story.of("blue", "KubeadmControlPlane").is_empty());

    lab.register(false);
    story.touch("blue");
    story.wait_reconciled("blue");
    let cluster = story.get("Cluster", "blue");
    assert!(cluster["metadata"]["annotations"][RECORD].is_string());
    assert_eq!(
        cluster["spec"]["clusterNetwork"]["pods"]["cidrBlocks"],
        json!(["10.32.0.0/14"])
    );
}
