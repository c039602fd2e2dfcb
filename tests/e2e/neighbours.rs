//! Endpoints from a pool, proxies and add-ons, on the real controllers.

mod endpoints;
mod ipam;
mod proxy;

use serde_json::{Value, json};

use crate::lab::{Lab, TESTED};
use crate::story::Story;
use crate::support::{assert_has, eventually, items};

const NEIGHBOURS: &str = "settings: {endpointPool: 127.0.2.1-127.0.2.9, proxy.https: 'http://proxy.example:3128', proxy.noProxy: .corp.example}";

#[test]
fn new_settings_change_no_running_cluster_and_eject_keeps_them() {
    for capi in TESTED {
        let lab = Lab::with_classnet("neighbours", capi);
        let story = Story::new(&lab, "default");
        let reader = r#"patches: [{on: worker, path: /preKubeadmCommands/-, template:
            'echo {{ index .builtin.cluster.metadata.annotations "classnet.dev/dns-address" }}'}]"#;
        let plain = story.setup(reader).with("name: older");
        let state = |name: &str| {
            let infrastructure = story.of(name, "LabCluster").remove(0)["spec"].take();
            let endpoint = story.get("Cluster", name)["spec"]["controlPlaneEndpoint"].take();
            json!([
                story.fingerprint(name),
                story.workers(name),
                infrastructure,
                endpoint
            ])
        };
        let assert_untouched = |name: &str, before: &Value| {
            story.touch(name);
            story.wait_reconciled(name);
            assert_eq!(state(name), *before);
        };
        story.create(&plain);
        let older = state("older");

        let setup = plain.with(NEIGHBOURS).with("name: newer");
        story.create(&setup);
        assert_untouched("older", &older);
        let newer = state("newer");
        assert_has(
            &newer.to_string(),
            &["127.0.2.1", "proxy.example", "echo 10.96.0.10"],
        );
        assert!(!older.to_string().contains("proxy.example"));

        let edited = "settings: {endpointPool: 127.0.3.0/28, proxy.https: 'http://other.example', nodes: 192.0.2.0/24}";
        story.apply_class(&setup.with(edited).class());
        assert_untouched("newer", &newer);

        lab.shell("classnet eject --apply").ok();
        lab.shell(
            "kubectl delete extensionconfig/classnet validatingwebhookconfiguration/classnet",
        )
        .ok();
        lab.state().classnet = None;
        assert_untouched("older", &older);
        assert_untouched("newer", &newer);
    }
}

#[test]
fn the_server_reads_charts_and_pools_and_only_the_commands_read_manifests() {
    let story = Story::shared(TESTED[1]);
    let lab = &story.lab;
    lab.add_kinds(&["VSphereCluster", "VSphereMachine", "VSphereMachinePool"]);
    lab.add_kind(
        "addons.cluster.x-k8s.io",
        "HelmChartProxy",
        "v1alpha1",
        None,
    );
    lab.add_kind("ipam.cluster.x-k8s.io", "InClusterIPPool", "v1alpha2", None);
    let setup = story.setup(
        "provider: VSphere, machine: {network: {devices: [{addressesFromPools: [{kind: InClusterIPPool, name: machines}]}]}},
        beside: [{apiVersion: ipam.cluster.x-k8s.io/v1alpha2, kind: InClusterIPPool, metadata: {name: machines},
          spec: {addresses: [10.244.7.10-10.244.7.20], prefix: 24}}],
        charts: {flannel: ''},
        manifests: [{apiVersion: metallb.io/v1beta1, kind: IPAddressPool, spec: {addresses: [10.244.8.0/24]}}]",
    );
    eventually(|| {
        let output = story.try_apply(&setup.neighbours());
        (output.code == 0).ok_or(output.err)
    });
    story.apply_class(&setup.class());
    let refusal = story
        .try_apply(&[setup.with("pods: [10.64.0.0/16]").cluster()])
        .refused();
    assert_has(
        &refusal,
        &["[addon-refuses-range]", "HelmChartProxy flannel"],
    );

    let denial = story.try_apply(&[setup.cluster()]).refused();
    assert_has(&denial, &["[provider-overlap]", "10.244.7.0/24"]);
    let waived =
        setup.with("cluster: {metadata: {annotations: {classnet.dev/waive: provider-overlap}}}");
    let warnings = story.try_apply(&[waived.cluster()]).ok().err;
    assert!(!warnings.contains("addon-overlap"), "{warnings}");
    story.wait_reconciled("blue");
    let audit = lab.shell(&format!(
        "classnet audit -o json --namespace {}",
        story.namespace
    ));
    assert_eq!(audit.rules("warning"), ["addon-overlap"]);
    assert_eq!(items(&audit.cluster()["unchecked"]), [Value::Null; 0]);

    for verb in ["get", "list", "watch"] {
        let account = "system:serviceaccount:classnet-system:classnet";
        for namespace in [&story.namespace, "classnet-system"] {
            let answer = lab.shell(&format!(
                "kubectl auth can-i {verb} secrets --namespace {namespace} --as {account}"
            ));
            assert_eq!(answer.out.trim(), "no");
        }
    }
}
