//! What the chart renders, with no cluster.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::cli::{Output, run};
use crate::support::{assert_has, documents, items, project, read, text, yaml};
use crate::tools;

fn template(chart: &Path, arguments: &str, values: &str) -> Output {
    let mut helm = Command::new(tools::helm());
    helm.env("KUBECONFIG", "/nonexistent")
        .args([
            "template",
            "classnet",
            "--namespace=classnet-system",
            "--values=-",
        ])
        .arg(chart)
        .args(arguments.split_whitespace());
    run(&mut helm, values.as_bytes())
}

#[track_caller]
pub fn render(arguments: &str) -> Vec<Value> {
    documents(&template(&project("deploy/chart"), arguments, "").ok().out)
}

fn with_values(values: &str) -> Output {
    template(&project("deploy/chart"), "", values)
}

/// The one object of that kind.
#[track_caller]
fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects
        .iter()
        .filter(|object| object["kind"] == kind)
        .collect();
    assert_eq!(found.len(), 1, "{kind}");
    found[0]
}

fn copy_chart(folder: &Path) {
    std::fs::create_dir_all(folder.join("charts")).unwrap();
    let mut copy = Command::new("cp");
    copy.arg("-r")
        .arg(project("deploy/chart"))
        .arg(folder.join("charts/classnet"));
    run(&mut copy, b"").ok();
}

#[test]
fn argo_cd_finds_no_hook_and_registers_after_the_server() {
    let objects = render("--include-crds --api-versions runtime.cluster.x-k8s.io/v1beta2");
    for object in &objects {
        assert!(
            object["metadata"]["annotations"]["helm.sh/hook"].is_null(),
            "{object}"
        );
    }
    let config = only(&objects, "ExtensionConfig");
    assert_eq!(config["apiVersion"], "runtime.cluster.x-k8s.io/v1beta2");
    assert_eq!(
        config["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"],
        "1"
    );
}

#[test]
fn kustomize_builds_the_chart() {
    let folder = tempfile::tempdir().unwrap();
    copy_chart(folder.path());
    let chart = yaml(
        "{name: classnet, releaseName: classnet, namespace: classnet-system,
          valuesInline: {settings: {nodeMaskSize.ipv4: 25, rules.public-range: 'off'}}}",
    );
    let kustomization = json!({"helmCharts": [chart]}).to_string();
    std::fs::write(folder.path().join("kustomization.yaml"), kustomization).unwrap();
    let mut kustomize = Command::new(tools::kustomize());
    kustomize
        .env("KUBECONFIG", "/nonexistent")
        .args(["build", "--enable-helm", "--helm-command"])
        .args([&tools::helm(), folder.path()]);
    let objects = documents(&run(&mut kustomize, b"").ok().out);
    assert_eq!(objects.len(), render("").len());
    assert_eq!(
        only(&objects, "ExtensionConfig")["spec"]["settings"],
        json!({"nodeMaskSize.ipv4": "25", "rules.public-range": "off"})
    );
}

#[test]
fn it_works_as_a_subchart() {
    let folder = tempfile::tempdir().unwrap();
    copy_chart(folder.path());
    let parent = "{apiVersion: v2, name: platform, version: 1.0.0}";
    std::fs::write(folder.path().join("Chart.yaml"), parent).unwrap();
    let values = "{global: {region: north}, classnet: {replicas: 3}}";
    let objects = documents(&template(folder.path(), "", values).ok().out);
    assert_eq!(only(&objects, "Deployment")["spec"]["replicas"], 3);
    let webhooks = only(&objects, "ValidatingWebhookConfiguration").to_string();
    assert_has(&webhooks, &["skipPhases"]);
}

#[test]
fn a_mistake_in_the_values_is_refused() {
    for (values, culprit) in [
        ("replica: 3", "replica"),
        ("settings: {reserverd: vpn=10.8.0.0/16}", "reserverd"),
        (
            "settings: {rules.public-ranges: error}",
            "rules.public-ranges",
        ),
        (
            "settings: {rules.public-range: fatal}",
            "rules.public-range",
        ),
        ("settings: {rules: {public-range: error}}", "rules"),
        ("settings: {ipFamily: ipv6}", "ipFamily"),
        ("webhooks: {failurePolicy: fail}", "failurePolicy"),
        ("namespaceSelector: {team: a}", "team"),
        ("image: {digest: latest}", "digest"),
        ("podLabels: {app.kubernetes.io/name: other}", "podLabels"),
        ("tls: {existingSecret: own}", "tls.caBundle"),
    ] {
        assert_has(&with_values(values).refused(), &[culprit]);
    }
    let chart = project("deploy/chart");
    assert_has(
        &template(&chart, "--kube-version 1.28.9", "").refused(),
        &["1.29"],
    );
}

#[test]
fn network_policy_admits_no_unlisted_source() {
    let policy = "networkPolicy: {enabled: true, from: [{ipBlock: {cidr: 192.0.2.0/24}}]}";
    for (values, expected) in [
        (
            "networkPolicy: {enabled: true}".to_owned(),
            "needs networkPolicy.from",
        ),
        (
            format!("{policy}\nserviceMonitor: {{enabled: true}}"),
            "needs networkPolicy.metricsFrom",
        ),
    ] {
        assert_has(&with_values(&values).refused(), &[expected]);
    }
    let objects = documents(
        &with_values(&format!("{policy}\ngrpc: {{enabled: true}}"))
            .ok()
            .out,
    );
    let rules = items(&only(&objects, "NetworkPolicy")["spec"]["ingress"]);
    assert_eq!(rules.len(), 3);
    for rule in rules {
        assert_eq!(rule["from"], json!([{"ipBlock": {"cidr": "192.0.2.0/24"}}]));
    }
}

#[test]
fn the_values_reach_their_objects() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let values = format!(
        "image: {{digest: '{digest}'}}
podAnnotations: {{prometheus.io/scrape: true}}
podLabels: {{team: network}}
affinity: {{podAntiAffinity: {{}}}}
extraEnv: [{{name: CLASSNET_SHUTDOWN_DELAY, value: 9s}}]
webhooks: {{failurePolicy: Ignore, objectSelector: {{matchLabels: {{checked: 'yes'}}}}}}
settings: {{rules.public-range: off}}
serviceMonitor: {{enabled: true}}"
    );
    let objects = documents(&with_values(&values).ok().out);
    only(&objects, "ServiceMonitor");
    let pod = &only(&objects, "Deployment")["spec"]["template"];
    assert_eq!(
        pod["metadata"]["annotations"],
        json!({"prometheus.io/scrape": "true"})
    );
    assert_eq!(
        pod["metadata"]["labels"],
        json!({"app.kubernetes.io/name": "classnet", "team": "network"})
    );
    assert_eq!(pod["spec"]["affinity"], json!({"podAntiAffinity": {}}));
    let container = &pod["spec"]["containers"][0];
    assert!(text(&container["image"]).ends_with(&format!("@{digest}")));
    assert_eq!(container["env"][1]["value"], "9s");
    assert_eq!(
        only(&objects, "ExtensionConfig")["spec"]["settings"]["rules.public-range"],
        "off"
    );
    for webhook in items(&only(&objects, "ValidatingWebhookConfiguration")["webhooks"]) {
        assert_eq!(webhook["failurePolicy"], "Ignore");
        let unselected = [
            "extensionconfig.classnet.dev",
            "reference.cluster.classnet.dev",
        ];
        let ignores_labels = unselected.contains(&text(&webhook["name"]));
        assert_eq!(webhook["objectSelector"].is_null(), ignores_labels);
    }
}

#[test]
fn a_given_ca_replaces_every_injection() {
    for source in ["existingSecret: own", "issuerRef: {name: acme}"] {
        let rendered = with_values(&format!("tls: {{caBundle: PEM, {source}}}"))
            .ok()
            .out;
        assert!(!rendered.contains("inject-ca"), "{source}");
        let objects = documents(&rendered);
        let mut callers =
            items(&only(&objects, "ValidatingWebhookConfiguration")["webhooks"]).to_vec();
        callers.push(only(&objects, "ExtensionConfig")["spec"].clone());
        for caller in callers {
            assert_eq!(caller["clientConfig"]["caBundle"], "UEVN");
        }
    }
}

#[test]
fn promtool_accepts_the_alerts() {
    let objects = render("--set alerts.enabled=true");
    let rules = &only(&objects, "PrometheusRule")["spec"];
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), rules.to_string()).unwrap();
    let mut promtool = Command::new(tools::promtool());
    let checked = run(promtool.args(["check", "rules"]).arg(file.path()), b"").ok();
    let count = items(&rules["groups"][0]["rules"]).len();
    assert_has(&checked.out, &[&format!("SUCCESS: {count} rules found")]);
}

#[test]
fn the_generated_manifests_are_current() {
    let folder = tempfile::tempdir().unwrap();
    let path = format!(
        "{}:{}",
        tools::helm().parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    run(
        Command::new(project("deploy/generate"))
            .arg(folder.path())
            .env("PATH", path),
        b"",
    )
    .ok();
    for file in [
        "rbac",
        "extension-config",
        "webhook",
        "clusterctl/runtime-extension-components",
        "clusterctl/metadata",
    ] {
        assert_eq!(
            read(folder.path().join(format!("{file}.yaml"))),
            read(project(&format!("deploy/{file}.yaml"))),
            "run deploy/generate"
        );
    }
    assert_has(
        &read(project("deploy/chart/Chart.yaml")),
        &[concat!("appVersion: ", env!("CARGO_PKG_VERSION"))],
    );
}
