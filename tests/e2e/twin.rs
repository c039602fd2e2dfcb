//! The offline twin beside the real controllers.

mod edits;
mod schema_tables;
mod v1_15;

use serde_json::{Value, json};

use crate::lab::TESTED;
use crate::story::{Story, kubeadm_file};
use crate::support::cli::classnet;
use crate::support::{documents, items, project, read, text};

/// The Kubernetes minors whose kubeadm files are compared.
pub const KUBERNETES: [&str; 2] = ["1.30", "1.34"];

fn without_secrets(mut documents: Vec<Value>) -> Vec<Value> {
    for token in documents
        .iter_mut()
        .filter_map(|document| document.pointer_mut("/discovery/bootstrapToken"))
    {
        (token["token"], token["caCertHashes"]) = (
            text(&token["token"]).len().into(),
            items(&token["caCertHashes"]).len().into(),
        );
    }
    documents
}

#[test]
fn render_kubeadm_equals_the_bootstrap_secrets() {
    let rich = r#"settings: {ipFamily: DualStack, nodeMaskSize.ipv4: "23", controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1,
          skipPhases.init: addon/kube-proxy, skipPhases.join: preflight},
        controlPlane: {
          clusterConfiguration: {imageRepository: images.example, etcd: {local: {extraArgs: [{name: a, value: b}]}}, dns: {imageTag: v1.11.3},
            apiServer: {extraArgs: [{name: v, value: "2"}], extraVolumes: [{name: a, hostPath: /a, mountPath: /a, readOnly: true}]}},
          initConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 600}, localAPIEndpoint: {bindPort: 6443}, patches: {directory: /p},
            nodeRegistration: {name: "{{ local_hostname }}", taints: [], kubeletExtraArgs: [{name: cloud-provider, value: external}]}},
          joinConfiguration: {timeouts: {controlPlaneComponentHealthCheckSeconds: 600, tlsBootstrapSeconds: 90}}},
        worker: {joinConfiguration: {nodeRegistration: {criSocket: "unix:///c.sock", taints: [{key: a, effect: NoSchedule}]}}}"#;
    let old_shape = r#"templateApi: v1beta1, controlPlane: {clusterConfiguration: {apiServer: {timeoutForControlPlane: 20m, extraArgs: {v: "2"}}}}"#;
    std::thread::scope(|scope| {
        for (minor, changes) in KUBERNETES
            .into_iter()
            .flat_map(|minor| ["", rich, old_shape].map(|changes| (minor, changes)))
        {
            scope.spawn(move || {
                let (story, version) = (Story::shared(TESTED[1]), format!("v{minor}.3"));
                let endpoint = format!(
                    "version: {version}, cluster: {{spec: {{controlPlaneEndpoint: {{host: 127.0.0.1, port: {}}}}}}}",
                    story.lab.api_port
                );
                let setup = story.setup(changes).with(&endpoint);
                story.create(&setup);
                let (init, worker) = (story.init_file("blue"), story.join_file("blue"));
                let real = [init, kubeadm_file(&story.joining_control_plane_files("blue")), worker];
                let rendered = classnet("render --kubeadm", &setup.all()).ok().cluster();
                assert_eq!(items(&rendered["kubeadm"]).len(), 3);
                for (real, file) in real.iter().zip(items(&rendered["kubeadm"])) {
                    let [ours, theirs] = [items(&file["documents"]).to_vec(), documents(real)]
                        .map(|all| json!(without_secrets(all)).to_string());
                    assert_eq!(ours, theirs, "{} on {minor}", file["role"]);
                }
            });
        }
    });
}

#[test]
fn template_functions_give_what_the_real_ones_give() {
    let story = Story::shared(TESTED[1]);
    let cases = read(project("tests/e2e/sprig.tmpl"));
    let template: String = cases
        .lines()
        .map(|line| format!("- {{{{ list ({line}) | toJson | toJson }}}}\n"))
        .collect();
    let mut setup = story.setup("variables: {data: {type: object, x-kubernetes-preserve-unknown-fields: true}},
        values: {data: {port: 6443, big: 12345678, ratio: 0.5, text: ' a,B ', none: '', list: [b, a, b], map: {a: 1, deep: {x: 1}}}}");
    setup.0["patches"] =
        json!([{"on": "worker", "path": "/preKubeadmCommands", "template": template}]);
    story.create(&setup);

    let rendered = classnet("render --no-placeholders", &setup.all())
        .ok()
        .cluster();
    let worker = items(&rendered["templates"])
        .iter()
        .find(|template| template["role"] == "bootstrap")
        .unwrap();
    let (ours, real) = (
        items(&worker["object"]["spec"]["template"]["spec"]["preKubeadmCommands"]),
        story.workers("blue"),
    );
    assert_eq!(ours.len(), cases.lines().count());
    let compared = cases
        .lines()
        .zip(ours)
        .zip(items(&real["preKubeadmCommands"]));
    let different: Vec<_> = compared
        .filter(|((_, ours), real)| ours != real)
        .map(|((case, ours), real)| format!("{case}: {ours}, not {real}"))
        .collect();
    assert!(different.is_empty(), "{}", different.join("\n"));
}

#[test]
fn the_first_tier_of_the_support_matrix_is_what_this_suite_runs() {
    let matrix =
        crate::support::cli::run(&mut crate::support::cli::command("support -o json"), b"")
            .ok()
            .json();
    for axis in items(&matrix["axes"]) {
        let tested: Vec<_> = items(&axis["entries"])
            .iter()
            .filter(|entry| entry["tier"] == "tested")
            .map(|entry| text(&entry["name"]))
            .collect();
        let run: &[&str] = match text(&axis["axis"]) {
            "capi" => &TESTED,
            "templateApi" => crate::running::template_apis(TESTED[1]),
            "kubernetes" => &KUBERNETES,
            "bootstrapFormat" => &crate::creating::FORMATS,
            _ => &[],
        };
        assert_eq!(tested, run);
    }
}
