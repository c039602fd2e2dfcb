//! The proxy's drop-ins.

use serde_json::Value;

use super::{PROXY, rendered, rules};
use crate::support::cli::{classnet, diff};
use crate::support::fixtures::setup;
use crate::support::{assert_has, items, text};

/// The services that get a drop-in.
fn services(files: &Value) -> Vec<&str> {
    let paths = items(files).iter().map(|file| text(&file["path"]));
    let in_folder = paths.filter_map(|path| path.strip_prefix("/etc/systemd/system/"));
    in_folder
        .filter_map(|it| it.strip_suffix(".service.d/http-proxy.conf"))
        .collect()
}

#[test]
fn each_control_plane_and_its_workers_get_their_own_services() {
    for (plane, pointer, servers, workers) in [
        (
            "null",
            "/kubeadmConfigSpec/files",
            "containerd kubelet",
            "containerd kubelet",
        ),
        (
            "rke2, version: v1.34.3+rke2r1",
            "/files",
            "rke2-server",
            "rke2-agent",
        ),
        ("k3s", "/kthreesConfigSpec/files", "k3s", "k3s-agent"),
        ("k0s", "/k0sConfigSpec/files", "k0scontroller", "k0sworker"),
        ("k0smotron", "/files", "", "k0sworker"),
        ("kamaji", "/files", "", "containerd kubelet"),
    ] {
        let objects = setup(PROXY).with(&format!("plane: {plane}")).all();
        let control_plane = rendered(&objects, "controlPlane");
        let files = control_plane.pointer(pointer).unwrap_or(&Value::Null);
        assert_eq!(services(files).join(" "), servers, "{plane}");
        assert_eq!(
            services(&rendered(&objects, "bootstrap")["files"]).join(" "),
            workers,
            "{plane}"
        );
    }
}

#[test]
fn only_cloud_config_restarts_the_runtime() {
    let worker = |changes: &str| rendered(&setup(PROXY).with(changes).all(), "bootstrap");
    let crio = worker(
        "worker: {joinConfiguration: {nodeRegistration: {criSocket: 'unix:///var/run/crio/crio.sock'}}}",
    );
    assert_eq!(services(&crio["files"]), ["crio", "kubelet"]);
    assert_eq!(
        crio["preKubeadmCommands"][1],
        "systemctl daemon-reload && systemctl try-restart crio"
    );
    assert_eq!(
        items(&worker("worker: {format: ignition}")["preKubeadmCommands"]).len(),
        1
    );
}

#[test]
fn a_clusters_proxy_lies_over_its_classs() {
    let content = |proxy: &str| {
        let setup = setup(PROXY).with(&format!("values: {{networking: {{proxy: {proxy}}}}}"));
        rendered(&setup.all(), "bootstrap")["files"][0]["content"].clone()
    };
    assert_has(
        text(&content(
            "{https: 'http://own.example', noProxy: ['fe80::1%eth0']}",
        )),
        &[
            "Environment=\"HTTP_PROXY=http://proxy.example:3128\"\n",
            "Environment=\"https_proxy=http://own.example\"\n",
            ",.svc.cluster.local.,fe80::1%%eth0\"\n",
        ],
    );
    assert_eq!(content("{http: '', https: ''}"), Value::Null);
}

#[test]
fn a_change_of_the_variable_replaces_all_machines() {
    for old in [setup(""), setup(PROXY)] {
        let new = old.with("values: {networking: {proxy: {https: 'http://own.example'}}}");
        let output = diff("--fail-on rollout", &old.all(), &new.all());
        assert_eq!(output.code, 1);
        assert_has(
            &output.out,
            &["the control plane and workers md-0 are replaced"],
        );
        assert!(!output.out.contains("error["), "{}", output.out);
    }
}

#[test]
fn credentials_are_refused_and_never_repeated() {
    for case in [
        "settings: {proxy.https: 'http://user:hunter2@proxy.example'}",
        "values: {networking: {proxy: {https: 'http://user:hunter2@proxy.example'}}}",
        "values: {networking: {proxy: 'http://user:hunter2@proxy.example'}}",
    ] {
        let output = classnet("check", &setup(case).all());
        assert_eq!(output.code, 1);
        assert_has(&output.out, &["contentFrom.secret"]);
        assert!(!output.out.contains("hunter2"), "{}", output.out);
    }
}

#[test]
fn a_proxy_that_cannot_reach_a_machine_is_said_not_to() {
    for case in [
        "worker: {joinConfiguration: {nodeRegistration: {criSocket: 'npipe:////./pipe/containerd-containerd'}}}",
        "worker: {files: [{path: /etc/systemd/system/containerd.service.d/http-proxy.conf, content: '[Service]'}]}",
    ] {
        let of_class = setup(PROXY)
            .with("settings: {proxy.noProxy: 198.51.100.0/24}")
            .with(case);
        assert_eq!(
            classnet("check", &of_class.all()).rules("warning"),
            ["value-not-delivered"]
        );
        let own = of_class.with("values: {networking: {proxy: {http: 'http://own.example'}}}");
        assert_eq!(
            classnet("check", &own.all()).rules("error"),
            ["value-not-delivered"]
        );
    }
}

#[test]
fn no_proxy_covers_the_endpoint_that_the_provider_will_create() {
    let internal = "apiServerLB: {type: Internal}";
    for (case, expected) in [
        (format!("provider: Azure, infrastructure: {{networkSpec: {{{internal}}}}}"), "apiserver.blue.capz.io"),
        (
            format!("provider: Azure, infrastructure: {{networkSpec: {{{internal}, privateDNSZoneName: corp.example}}}}"),
            "apiserver.corp.example",
        ),
        (
            "provider: Azure, infrastructure: {location: chinanorth, azureEnvironment: AzureChinaCloud}".into(),
            ".chinanorth.cloudapp.chinacloudapi.cn",
        ),
        (
            "provider: Azure, infrastructure: {location: usgovtexas, azureEnvironment: AzureUSGovernmentCloud}".into(),
            ".usgovtexas.cloudapp.usgovcloudapi.net",
        ),
        ("provider: AWS, infrastructure: {region: cn-north-1}".into(), ".elb.amazonaws.com.cn"),
        (
            "provider: AWS, infrastructure: {region: cn-north-1, controlPlaneLoadBalancer: {loadBalancerType: nlb}}".into(),
            ".elb.cn-north-1.amazonaws.com.cn",
        ),
        ("provider: OpenStack, infrastructure: {apiServer: {floatingIP: 192.0.2.7}}".into(), "192.0.2.7"),
        ("plane: kamaji, planeSpec: {network: {ingress: {hostname: 'api.example:443'}}}".into(), "api.example"),
        ("plane: k0smotron, planeSpec: {externalAddress: 192.0.2.8}".into(), "192.0.2.8"),
    ] {
        let objects = setup(PROXY).with(&case).all();
        let files = rendered(&objects, "bootstrap")["files"].take();
        let mut entries = text(&files[0]["content"]).split([',', '"']);
        assert!(entries.any(|entry| entry == expected), "{case}: {files}");
        assert_eq!(rules(&objects), [""; 0], "{case}");
    }
}

#[test]
fn endpoint_that_the_provider_assigns_is_reported_until_a_range_is_listed() {
    for case in [
        "provider: GCP",
        "provider: Hetzner",
        "provider: AWS, infrastructure: {region: us-iso-east-1}",
        "plane: kamaji",
    ] {
        let setup = setup(PROXY).with(case);
        assert_eq!(rules(&setup.all()), ["no-proxy-incomplete"], "{case}");
        let covered = setup.with("settings: {proxy.noProxy: 198.51.100.0/24}");
        assert_eq!(rules(&covered.all()), [""; 0], "{case}");
    }
}

#[test]
fn proxy_does_not_reach_a_managed_node_pool() {
    let pool = "workers: {machineDeployments: null, machinePools: [{class: worker, name: pool}]}";
    let objects = setup(PROXY)
        .with(&format!("plane: aks, provider: AzureManaged, replicas: null, cluster: {{spec: {{topology: {{{pool}}}}}}}"))
        .all();
    assert_has(
        &classnet("check", &objects).out,
        &["the cloud boots them without that template"],
    );
}
