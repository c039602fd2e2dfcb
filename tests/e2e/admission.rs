//! What `kubectl apply` says.

use reqwest::Method;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::story::{RECORD, Story};
use crate::support::cli::stream;
use crate::support::{assert_has, ensure, eventually, items, text};

on_each_capi!(
    a_bad_cluster_gets_every_finding_with_its_fix,
    each_create_only_change_is_refused,
    a_bad_class_is_refused,
    references_skip_validation_only_for_an_authorized_restore,
    each_write_is_judged_once,
    a_hold_and_a_write_are_events,
    a_class_that_cannot_be_evaluated_blocks_nobody,
);

fn a_bad_cluster_gets_every_finding_with_its_fix(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: {reserved: vpn=10.8.0.0/16}, pods: [10.0.0.0/9], services: [10.96.0.0/24], values: {skipPhases: {init: [addon/kubeproxy]}}");
    story.apply_class(&setup.class());

    let refusal = story.try_apply(&[setup.cluster()]).refused();
    assert_has(
        &refusal,
        &[
            "3 errors",
            "[pod-service-overlap]",
            "[reserved-overlap]",
            "vpn=10.8.0.0/16",
            "Did you mean addon/kube-proxy?",
        ],
    );
    assert_has(&refusal, &["Warning: [service-range-small]"]);
    assert_eq!(refusal.matches("Fix: ").count(), 4, "{refusal}");

    let dry_run = |setup: &crate::support::fixtures::Setup| {
        story.lab.kubectl(
            &[
                "apply",
                "--dry-run=server",
                "--namespace",
                &story.namespace,
                "-f",
                "-",
            ],
            &setup.cluster().to_string(),
        )
    };
    assert_has(&dry_run(&setup).refused(), &["3 errors"]);
    dry_run(&setup.with("pods: null, values: null")).ok();
    assert!(story.try_get("Cluster", "blue").is_err());
}

fn each_create_only_change_is_refused(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup(
        "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.10}, certSANs: [127.0.0.1]}}",
    );
    story.create(&setup);
    story.apply_class(&setup.with("className: plain, settings: null").class());
    let before = story.fingerprint("blue");

    for change in [
        "pods: [10.64.0.0/16]",
        r#"pods: [10.244.0.0/16, "fd00:64::/56"]"#,
        "services: [10.100.0.0/16]",
        "domain: other.example",
        "values: {networking: {dnsDomain: other.example}}",
        "values: {networking: {nodeMaskSize: {ipv4: 23}}}",
        "values: {networking: {controlPlaneEndpoint: {host: 192.0.2.11}}}",
        "values: {skipPhases: {init: [addon/kube-proxy]}}",
    ] {
        assert_has(
            &story.try_apply(&[setup.with(change).cluster()]).refused(),
            &["[create-only-changed]"],
        );
    }
    for (patch, rule) in [
        (
            json!({"spec": {"clusterNetwork": {"services": null}}}),
            "[create-only-changed]",
        ),
        (
            json!({"spec": {"clusterNetwork": null}}),
            "[create-only-changed]",
        ),
        (
            json!({"metadata": {"annotations": {RECORD: null}}}),
            "[record-changed]",
        ),
        (
            json!({"metadata": {"annotations": {RECORD: null}}, "spec": {"paused": true}}),
            "[record-changed]",
        ),
        (
            json!({"metadata": {"annotations": {RECORD: null, "clusterctl.cluster.x-k8s.io/delete-for-move": ""}}}),
            "[record-changed]",
        ),
        (
            json!({"metadata": {"annotations": {RECORD: r#"{"version":1,"uid":""}"#}}}),
            "[record-changed]",
        ),
    ] {
        assert_has(
            &story.try_patch("Cluster", "blue", patch).unwrap_err(),
            &[rule],
        );
    }
    assert_has(
        &story
            .try_apply(&[setup.with("className: plain, values: null").cluster()])
            .refused(),
        &["[update-refused]", "controlPlaneEndpoint"],
    );
    story.assert_untouched("blue", &before);

    let waived = "services: [10.100.0.0/16], cluster: {metadata: {annotations: {classnet.dev/waive: create-only-changed}}}";
    story.try_apply(&[setup.with(waived).cluster()]).ok();
    story.assert_untouched("blue", &before);
}

fn references_skip_validation_only_for_an_authorized_restore(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: {reserved: vpn=10.8.0.0/16}, pods: [10.8.0.0/16]");
    story.apply_class(&setup.class());
    let namespace = format!("--namespace={}", story.namespace);
    let grant_access = format!(
        "kubectl create role tenant --verb=create,get,patch --resource=clusters.cluster.x-k8s.io {namespace}
         kubectl create rolebinding tenant --role=tenant --user=tenant {namespace}"
    );
    story.lab.shell(&grant_access).ok();
    let mut reference = json!({"kind": "KubeadmControlPlane", "name": "blue"});
    match story.lab.api() {
        "v1beta1" => reference["apiVersion"] = "controlplane.cluster.x-k8s.io/v1beta1".into(),
        _ => reference["apiGroup"] = "controlplane.cluster.x-k8s.io".into(),
    }
    let create_cluster = |user_flags: &[&str], is_paused: bool| {
        let mut cluster = setup.cluster();
        cluster["spec"]["controlPlaneRef"] = reference.clone();
        cluster["spec"]["paused"] = is_paused.into();
        let arguments = [
            "create",
            "--validate=false",
            "--dry-run=server",
            &namespace,
            "-f",
            "-",
        ];
        story
            .lab
            .kubectl(&[&arguments, user_flags].concat(), &cluster.to_string())
    };
    assert_has(
        &create_cluster(&[], false).refused(),
        &["[reserved-overlap]", "not paused"],
    );
    assert_has(
        &create_cluster(&[], true).ok().err,
        &["Warning: [reserved-overlap]"],
    );
    let denial = create_cluster(&["--as=tenant"], true).refused();
    assert_has(
        &denial,
        &[
            "reference.cluster.classnet.dev",
            "[reserved-overlap]",
            "may not update ClusterClass",
        ],
    );

    // The webhook cannot validate a Cluster that comes before its class.
    let early = setup.with("className: late, cluster: {spec: {paused: true}}");
    story.try_apply(&[early.cluster()]).ok();
    story.apply_class(&early.class());
    let patch = json!({"spec": {"controlPlaneRef": reference}}).to_string();
    let arguments = [
        "patch",
        "cluster",
        "blue",
        "--as=tenant",
        &namespace,
        "--type=merge",
        "-p",
        &patch,
    ];
    assert_has(
        &story.lab.kubectl(&arguments, "").refused(),
        &["[reserved-overlap]"],
    );
}

fn a_bad_class_is_refused(capi: &'static str) {
    let story = Story::shared(capi);
    for (mistake, message) in [
        ("settings: {pod: 10.32.0.0/14}", "did you mean pods?"),
        (
            "variables: {networking: {type: string}}",
            "[variable-clash]",
        ),
        (
            "settings: {skipPhases.init: addon/kubeproxy}",
            "Did you mean addon/kube-proxy?",
        ),
        (
            "class: {spec: {patches: [{name: half, external: {discoverVariablesExtension: variables-v1.classnet}}]}}",
            "xtension",
        ),
    ] {
        assert_has(
            &story.try_apply(&story.setup(mistake).class()).refused(),
            &[message],
        );
        assert!(story.try_get("ClusterClass", "small").is_err());
    }
    let not_last =
        story.setup("laterPatches: [{on: worker, path: /preKubeadmCommands/-, value: date}]");
    assert_has(
        &story.try_apply(&not_last.class()).ok().err,
        &["Warning: [not-last]"],
    );
}

fn a_class_that_cannot_be_evaluated_blocks_nobody(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story
        .setup(r#"patches: [{on: worker, path: /preKubeadmCommands/-, template: '{{ adler32sum "x" | quote }}'}]"#);
    story.apply_class(&setup.class());

    assert_has(
        &story.try_apply(&[setup.cluster()]).ok().err,
        &["Warning: [not-evaluated]", "adler32sum"],
    );
    story.wait_reconciled("blue");
    assert_eq!(
        story.get("Cluster", "blue")["spec"]["clusterNetwork"]["pods"]["cidrBlocks"],
        json!(["10.244.0.0/16"])
    );
}

/// The API server shows equal warnings once, so this counts the calls.
fn each_write_is_judged_once(capi: &'static str) {
    let lab = Lab::with_classnet("judged-once", capi);
    let story = Story::new(&lab, "default");
    let calls = |hook: &str| {
        let metrics = lab
            .state()
            .classnet
            .as_ref()
            .unwrap()
            .admin("/metrics")
            .unwrap();
        let start = format!("classnet_request_duration_seconds_count{{hook=\"{hook}\"}} ");
        let count = metrics.lines().find_map(|line| line.strip_prefix(&start));
        count.map_or(0, |count| count.parse().unwrap())
    };
    // A real write is judged again if it meets another, and a dry run never is.
    let assert_judged_once = |hook: &str, objects: &[Value]| {
        let before = calls(hook);
        let dry_run = [
            "apply",
            "--validate=false",
            "--openapi-patch=false",
            "--dry-run=server",
            "-f",
            "-",
        ];
        lab.kubectl(&dry_run, &stream(objects)).ok();
        assert_eq!(calls(hook), before + 1, "{}", objects.last().unwrap());
    };
    for (name, api) in [("old", "v1beta1"), ("new", lab.api())] {
        // Paused, so that it gets no record, and opts in only with its variable.
        let setup = story.setup(&format!(
            "api: {api}, name: {name}, className: {name}, cluster: {{spec: {{paused: true}}}}"
        ));
        let opted_in = setup.with("values: {networking: {certSANs: [a.example]}}");
        assert_judged_once("ValidateClusterClass", &setup.class());
        story.apply_class(&setup.class());
        assert_judged_once(
            "ValidateClusterClass",
            &setup.with("settings: {certSANs: b.example}").class(),
        );
        assert_judged_once("ValidateCluster", &[setup.cluster()]);
        assert_judged_once("ValidateCluster", &[opted_in.cluster()]);
        story.try_apply(&[setup.cluster()]).ok();
        eventually(|| {
            ensure(
                story.get("Cluster", name)["status"].is_object(),
                "it has no status",
            )
        });
        assert_judged_once("ValidateCluster", &[setup.with("replicas: 2").cluster()]);
        assert_judged_once("ValidateCluster", &[opted_in.cluster()]);
    }
}

fn a_hold_and_a_write_are_events(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: {reserved: vpn=10.244.0.0/16}");
    // The webhook cannot judge a Cluster that comes before its class.
    story
        .try_apply(&[setup.with("pods: [10.244.0.0/16]").cluster()])
        .ok();
    story.apply_class(&setup.with("settings: {pods: 10.32.0.0/14}").class());
    story.wait_message("blue", "[reserved-overlap]");
    story.patch("Cluster", "blue", json!({"spec": {"clusterNetwork": null}}));
    story.wait_reconciled("blue");

    let path = format!("/api/v1/namespaces/{}/events", story.namespace);
    let events = eventually(|| {
        let mut events =
            items(&story.lab.request(Method::GET, &path, &Value::Null)?["items"]).to_vec();
        events.retain(|event| event["source"]["component"] == "classnet");
        ensure(
            events
                .iter()
                .any(|event| event["reason"] == "NetworkWritten"),
            json!(events),
        )?;
        Ok(events)
    });
    let mut reasons: Vec<_> = events.iter().map(|event| text(&event["reason"])).collect();
    reasons.sort();
    assert_eq!(reasons, ["CreationHeld", "NetworkWritten"], "{events:#?}");
}
