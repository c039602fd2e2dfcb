//! The main job: a Cluster gets a complete, checked network before any machine exists.

use serde_json::json;

use crate::lab::Lab;
use crate::story::{RECORD, Story, document, example};
use crate::support::cli::{run, stream};
use crate::support::{assert_has, documents, ensure, eventually, items, project, text, yaml};
use crate::tools;

on_each_capi!(
    a_minimal_cluster_gets_the_classs_network_in_cloud_config,
    a_minimal_cluster_gets_the_classs_network_in_ignition,
    what_the_user_wrote_wins,
    an_overlap_holds_the_cluster_until_it_is_fixed,
    overrides_reach_their_own_machines,
    a_cluster_applied_before_its_class_gets_its_defaults,
    a_cluster_of_another_class_is_untouched,
    every_example_class_reconciles,
);

pub const FORMATS: [&str; 2] = ["cloud-config", "ignition"];
const DEFAULTS: &str = r#"settings: {
    pods: "10.32.0.0/14, fd00:32::/56", services: "10.96.0.0/16, fd00:96::/112", dnsDomain: "{cluster}.corp.example",
    controlPlaneEndpoint: "{cluster}.internal.example:6443", certSANs: 127.0.0.1,
    skipPhases.init: addon/kube-proxy, skipPhases.join: preflight}"#;

fn assert_kubeadm_accepts(file: &str) {
    // Without these, kubeadm would take an address from this machine's routes.
    let mut documents = documents(file);
    for init in documents
        .iter_mut()
        .filter(|document| document["kind"] == "InitConfiguration")
    {
        init["localAPIEndpoint"]["advertiseAddress"] = "192.0.2.1".into();
    }
    let mut kubeadm = std::process::Command::new(tools::kubeadm("1.33"));
    run(
        kubeadm.args(["config", "validate", "--config", "/dev/stdin"]),
        stream(&documents).trim_start_matches("---\n").as_bytes(),
    )
    .ok();
}

fn a_minimal_cluster_gets_the_classs_network_in(format: &str, capi: &'static str) {
    let story = Story::shared(capi);
    story.create(&story.setup(DEFAULTS).with(&format!(
        "controlPlane: {{format: {format}}}, worker: {{format: {format}}}"
    )));

    let cluster = story.get("Cluster", "blue");
    let network = "{pods: {cidrBlocks: [10.32.0.0/14]}, services: {cidrBlocks: [10.96.0.0/16]}, serviceDomain: blue.corp.example}";
    assert_eq!(cluster["spec"]["clusterNetwork"], yaml(network));
    assert_has(
        text(&cluster["metadata"]["annotations"][RECORD]),
        &[text(&cluster["metadata"]["uid"])],
    );

    let (init, join) = (story.init_file("blue"), story.join_file("blue"));
    let configuration = document(&init, "ClusterConfiguration");
    assert_eq!(
        configuration["networking"],
        yaml(
            "{podSubnet: 10.32.0.0/14, serviceSubnet: 10.96.0.0/16, dnsDomain: blue.corp.example}"
        )
    );
    assert_eq!(
        configuration["controlPlaneEndpoint"],
        "blue.internal.example:6443"
    );
    assert_eq!(
        document(&init, "InitConfiguration")["skipPhases"],
        json!(["addon/kube-proxy"])
    );
    let worker = document(&join, "JoinConfiguration");
    assert_eq!(
        worker["discovery"]["bootstrapToken"]["apiServerEndpoint"],
        "blue.internal.example:6443"
    );
    assert_eq!(worker["skipPhases"], json!(["preflight"]));
    assert_kubeadm_accepts(&init);
    assert_kubeadm_accepts(&join);

    let annotations = &story.of("blue", "KubeadmControlPlane")[0]["metadata"]["annotations"];
    assert_eq!(
        annotations
            .get("controlplane.cluster.x-k8s.io/skip-kube-proxy")
            .is_some(),
        capi != "1.10"
    );
}

fn a_minimal_cluster_gets_the_classs_network_in_cloud_config(capi: &'static str) {
    a_minimal_cluster_gets_the_classs_network_in(FORMATS[0], capi);
}

fn a_minimal_cluster_gets_the_classs_network_in_ignition(capi: &'static str) {
    a_minimal_cluster_gets_the_classs_network_in(FORMATS[1], capi);
}

fn what_the_user_wrote_wins(capi: &'static str) {
    let story = Story::shared(capi);
    story.create(&story.setup(DEFAULTS).with(
        r#"settings: {certSANs: null}, pods: [10.64.0.0/16, "fd00:64::/56"],
        cluster: {spec: {controlPlaneEndpoint: {host: 127.0.0.1, port: 6443}}},
        values: {skipPhases: {init: []}, networking: {
          dnsDomain: own.example, nodeMaskSize: {ipv4: 23, ipv6: 64}, controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}}}"#,
    ));

    let init = story.init_file("blue");
    let configuration = document(&init, "ClusterConfiguration");
    let networking = r#"{podSubnet: "10.64.0.0/16,fd00:64::/56", serviceSubnet: "10.96.0.0/16,fd00:96::/112", dnsDomain: own.example}"#;
    assert_eq!(configuration["networking"], yaml(networking));
    let masks = r#"[{name: node-cidr-mask-size-ipv4, value: "23"}, {name: node-cidr-mask-size-ipv6, value: "64"}]"#;
    assert_eq!(configuration["controllerManager"]["extraArgs"], yaml(masks));
    assert_eq!(configuration["controlPlaneEndpoint"], "192.0.2.10:6443");
    assert_eq!(
        configuration["apiServer"]["certSANs"],
        json!(["kubernetes", "192.0.2.10", "127.0.0.1"])
    );
    assert!(document(&init, "InitConfiguration")["skipPhases"].is_null());
    assert_kubeadm_accepts(&init);
}

fn an_overlap_holds_the_cluster_until_it_is_fixed(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup(DEFAULTS).with("pods: [10.96.0.0/14]");
    // Before its class, so that no webhook can refuse it.
    story.try_apply(&[setup.cluster()]).ok();
    story.apply_class(&setup.class());

    let message = story.wait_message("blue", "pod-service-overlap");
    assert_has(
        &message,
        &[
            "10.96.0.0/14 (spec.clusterNetwork)",
            "10.96.0.0/16 (class setting services)",
            "Fix: ",
        ],
    );
    assert!(story.of("blue", "KubeadmControlPlane").is_empty());
    assert!(story.get("Cluster", "blue")["metadata"]["annotations"][RECORD].is_null());

    story
        .try_apply(&[setup.with("pods: [10.64.0.0/14]").cluster()])
        .ok();
    story.wait_reconciled("blue");
    assert_eq!(
        document(&story.init_file("blue"), "ClusterConfiguration")["networking"]["podSubnet"],
        "10.64.0.0/14"
    );
}

fn overrides_reach_their_own_machines(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = &story.setup(
        "values: {skipPhases: {init: [addon/kube-proxy], join: [preflight]}},
        controlPlaneOverrides: {skipPhases: {join: [check-etcd]}}, overrides: {skipPhases: {join: []}},
        cluster: {spec: {topology: {workers: {machinePools: [{class: worker, name: mp-0, replicas: 1}]}}}}",
    );
    story.apply_class(&setup.class());
    story.try_apply(&[setup.cluster()]).ok();
    // On v1.10 a Cluster with a pool counts as reconciled only once the workload cluster answers.
    eventually(|| {
        ensure(
            !story.of("blue", "MachinePool").is_empty(),
            "there is no pool",
        )
    });

    let control_plane = story.control_plane("blue");
    assert_eq!(
        control_plane["initConfiguration"]["skipPhases"],
        json!(["addon/kube-proxy"])
    );
    assert_eq!(
        control_plane["joinConfiguration"]["skipPhases"],
        json!(["check-etcd"])
    );
    assert!(story.workers("blue")["joinConfiguration"]["skipPhases"].is_null());
    let pool =
        &story.of("blue", "MachinePool")[0]["spec"]["template"]["spec"]["bootstrap"]["configRef"];
    assert_eq!(
        story.get("KubeadmConfig", text(&pool["name"]))["spec"]["joinConfiguration"]["skipPhases"],
        json!(["preflight"])
    );
}

fn a_cluster_applied_before_its_class_gets_its_defaults(capi: &'static str) {
    let story = Story::shared(capi);
    let no_proxy = r#"patches: [{on: worker, path: /preKubeadmCommands/-, template: "echo {{ index .builtin.cluster.network.pods 0 }}"}]"#;
    let setup = story.setup(DEFAULTS).with(no_proxy);
    story.try_apply(&[setup.cluster()]).ok();
    story.apply_class(&setup.class());
    story.wait_reconciled("blue");

    assert_eq!(
        document(&story.init_file("blue"), "ClusterConfiguration")["networking"]["podSubnet"],
        "10.32.0.0/14"
    );
    assert_eq!(
        story.workers("blue")["preKubeadmCommands"],
        json!(["date", "echo 10.32.0.0/14"])
    );
}

fn a_cluster_of_another_class_is_untouched(capi: &'static str) {
    let story = Story::shared(capi);
    let setup = story.setup("settings: null, pods: [10.96.0.0/14]");
    story.apply_class(&setup.class());
    assert!(
        !story
            .try_apply(&[setup.cluster()])
            .ok()
            .err
            .contains("Fix:")
    );
    story.wait_reconciled("blue");

    let cluster = story.get("Cluster", "blue");
    assert_eq!(
        cluster["spec"]["clusterNetwork"],
        yaml("{pods: {cidrBlocks: [10.96.0.0/14]}}")
    );
    assert!(cluster["metadata"]["annotations"][RECORD].is_null());
}

fn every_example_class_reconciles(capi: &'static str) {
    let story = Story::shared(capi);
    story.lab.add_control_planes();
    story.lab.add_cloud_kinds();
    let mut reconciled = 0;
    for folder in std::fs::read_dir(project("clusterclass"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let (class, cluster) = example(&folder);
        if capi == "1.10" && text(&cluster["apiVersion"]).ends_with("v1beta2") {
            continue;
        }
        story
            .lab
            .kubectl(
                &[
                    "create",
                    "--dry-run=server",
                    "--namespace",
                    &story.namespace,
                    "-f",
                    "-",
                ],
                &stream(&class),
            )
            .ok();
        story.apply_class(&class);
        story.try_apply(std::slice::from_ref(&cluster)).ok();
        let name = text(&cluster["metadata"]["name"]);
        story.wait_reconciled(name);
        let spec = story.get("Cluster", name)["spec"].take();
        // The clouds' files need cloud-init to fill in the node's name, or their provider's Secrets.
        let is_docker = text(&spec["infrastructureRef"]["kind"]).starts_with('D');
        if spec["controlPlaneRef"]["kind"] == "KubeadmControlPlane" && is_docker {
            assert_kubeadm_accepts(&story.init_file(name));
        }
        reconciled += 1;
    }
    assert_eq!(reconciled, if capi == "1.10" { 1 } else { 12 });
    if capi != "1.10" {
        assert_has(
            text(&story.control_plane("coral")["files"][0]["content"]),
            &[r#"{name: address, value: "192.0.2.10"}"#],
        );
    }
}

#[test]
fn a_standalone_server_delivers_the_network_through_the_template_on_v1_10() {
    let lab = Lab::new("standalone", "1.10");
    lab.install_classnet(true);
    let story = Story::new(&lab, "default");
    story.create(&story.setup(DEFAULTS).with("settings: {defaults: always}"));

    let networking = yaml(
        "{podSubnet: 10.32.0.0/14, serviceSubnet: 10.96.0.0/16, dnsDomain: blue.corp.example}",
    );
    assert_eq!(
        story.control_plane("blue")["clusterConfiguration"]["networking"],
        networking
    );
    assert_eq!(
        document(&story.init_file("blue"), "ClusterConfiguration")["networking"],
        networking
    );
    let cluster = story.get("Cluster", "blue");
    assert!(
        cluster["spec"]["clusterNetwork"].is_null()
            && cluster["metadata"]["annotations"][RECORD].is_null()
    );
}

#[test]
fn the_variables_schema_speaks_at_kubectl_apply() {
    for capi in crate::lab::TESTED {
        let story = Story::shared(capi);
        let setup =
            story.setup("values: {networking: {pods: [10.64.0.0/16], services: [10.64.0.0/20]}}");
        story.apply_class(&setup.class());
        assert_has(
            &story.try_apply(&[setup.cluster()]).refused(),
            &["spec.topology.variables[networking]", "overlap"],
        );
        assert_eq!(
            items(&story.get("ClusterClass", "small")["status"]["variables"]).len(),
            2
        );
    }
}
