//! Edits of a class or of the ExtensionConfig are evaluated on the watch cache.

use crate::api::Verb;
use crate::site::Site;
use crate::support::assert_has;
use crate::support::fixtures::setup;

/// Kubernetes 1.30 lacks this phase.
const NEW_PHASE: &str = "skipPhases.join: kubelet-wait-bootstrap";

fn create_fleet(class_changes: &str) -> Site {
    let mut site = Site::without_replicas();
    site.server_flags.push("--log-level=debug");
    site.add_replica();
    site.apply_class(&setup(class_changes)).admitted();
    for name in ["a", "b", "c"] {
        site.run(&setup(&format!("name: {name}")));
    }
    site.run(&setup("name: d, pods: [10.64.0.0/16]"));
    site
}

#[test]
fn edit_lists_no_clusters_and_evaluates_equal_ones_once() {
    let site = create_fleet("");
    let list_count = site.api.count(Verb::List, "clusters");
    for admission in [
        site.apply_config("skipPhases.join: preflight"),
        site.apply_class(&setup("settings: {certSANs: api.example}")),
    ] {
        assert_has(&admission.warned("reaches-clusters"), &["4 Clusters"]);
    }
    assert_eq!(site.api.count(Verb::List, "clusters"), list_count);
    assert_eq!(
        site.replica()
            .log()
            .matches("cluster_count=4 evaluation_count=2")
            .count(),
        2
    );
}

#[test]
fn clusters_are_evaluated_separately_if_the_class_reads_their_names() {
    let site = create_fleet("settings: {certSANs: b.example}");
    let admission = site.apply_class(&setup("settings: {certSANs: '{cluster}.example'}"));
    assert_has(&admission.warned("reaches-clusters"), &["3 Clusters"]);

    let create_class = |template: &str| {
        setup(&format!(
            "patches: [{{'on': worker, path: /preKubeadmCommands/-, template: '{template}'}}]"
        ))
    };
    for template in [
        "{{ .builtin.cluster.name }}",
        r#"{{ index .builtin.cluster.metadata.labels "cluster.x-k8s.io/cluster-name" }}"#,
        "{{ substr 0 1 .builtin.machineDeployment.name }}",
    ] {
        site.force_class(&create_class("a"));
        assert_has(
            &site
                .apply_class(&create_class(template))
                .warned("reaches-clusters"),
            &["3 Clusters"],
        );
    }
}

#[test]
fn cluster_that_a_stalled_watch_missed_denies_the_edit() {
    let site = create_fleet("");
    site.api.stall_open_watches();
    site.force_cluster(&setup("name: a, version: v1.30.4"));
    site.apply_class(&setup(&format!("settings: {{{NEW_PHASE}}}")))
        .refused("unknown-phase");
}

#[test]
fn cluster_from_a_gap_of_the_watch_denies_the_edit() {
    let site = create_fleet("");
    site.api.delay_watches();
    site.force_cluster(&setup("name: a, version: v1.30.4"));
    site.api.expire_watches();
    site.apply_config(NEW_PHASE).refused("unknown-phase");
}

#[test]
fn stricter_policy_warns_with_the_count_of_running_clusters() {
    let site = create_fleet("");
    let warning = site
        .apply_config("reserved: vpn=10.244.0.0/16")
        .warned("reserved-overlap");
    assert_has(&warning, &["3 Clusters"]);
    for (setting, rule, count) in [
        (
            "reserved: office=10.64.0.0/16",
            "reserved-overlap",
            "1 Cluster",
        ),
        ("nodes: 10.96.0.0/24", "service-node-overlap", "4 Clusters"),
        (
            "kubernetesVersions: '>=1.35'",
            "kubernetes-version",
            "4 Clusters",
        ),
    ] {
        let class = setup(&format!("settings: {{{setting}}}"));
        assert_has(&site.apply_class(&class).warned(rule), &[count]);
        let repeated = site.apply_class(&class.with("settings: {dnsDomain: corp.example}"));
        assert!(
            !repeated.warnings.concat().contains("already running"),
            "{repeated:?}"
        );
    }
}

#[test]
fn response_has_no_name_or_value_of_a_cluster() {
    let site = Site::with(&setup(
        "settings: {controlPlaneEndpoint: '{cluster}.example', certSANs: 127.0.0.1}",
    ));
    site.run(&setup(
        "name: marker-name, pods: [10.77.0.0/16], values: {networking: {certSANs: [marker-san.example]}},
         cluster: {metadata: {namespace: marker-team}, spec: {topology: {classRef: {namespace: default}}}}",
    ));
    for settings in [
        "null",
        "{}",
        "{reserved: vpn=10.0.0.0/8}",
        "{variablePrefix: net}",
    ] {
        let response = format!(
            "{:?}",
            site.apply_class(&setup(&format!("settings: {settings}")))
        );
        assert_has(&response, &["1 Cluster"]);
        assert!(
            !response.contains("marker") && !response.contains("10.77."),
            "{response}"
        );
    }
    assert_has(&site.replica().log(), &["marker-team/marker-name"]);
}
