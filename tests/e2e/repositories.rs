//! Repositories that the real kustomize, kubectl and Helm build.

mod namespaces;

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::support::assert_has;
use crate::support::cli::run;
use crate::support::repository::{CLUSTER, RESERVED, Repository};
use crate::tools;

const PATCH: &str = "apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: blue}
spec:
  clusterNetwork:
    pods: {cidrBlocks: [10.8.0.0/16]}
";

const CHART: &str = "apiVersion: v2\nname: fleet\nversion: 1.0.0\n";

fn with(program: &Path, files: &[(&str, &str)]) -> Repository {
    let mut repository = Repository::new(files);
    repository.programs = program.parent().unwrap().into();
    repository
}

fn overlays(program: &Path) -> Repository {
    with(
        program,
        &[
            ("base/cluster.yaml", CLUSTER),
            ("base/kustomization.yaml", "resources: [cluster.yaml]"),
            (
                "dev/kustomization.yaml",
                "resources: [../base]\nlabels: [{pairs: {a: b}}]",
            ),
            (
                "prod/kustomization.yaml",
                "resources: [../base]\npatches: [{path: pods.yaml}]\nbuildMetadata: [originAnnotations]",
            ),
            ("prod/pods.yaml", PATCH),
        ],
    )
}

fn chart() -> Repository {
    let template = CLUSTER
        .replace("blue", "{{ .Release.Name }}")
        .replace("10.32.0.0/16", "{{ .Values.pods }}");
    with(
        &tools::helm(),
        &[
            ("fleet/Chart.yaml", CHART),
            ("fleet/values.yaml", "# The range.\npods: 10.8.0.0/16\n"),
            ("fleet/templates/cluster.yaml", &template),
        ],
    )
}

#[test]
fn each_overlay_is_judged_apart_and_a_finding_is_on_its_patch() {
    for program in [
        tools::kustomize(),
        tools::conda("kubernetes-client=1.34.3", "kubectl"),
    ] {
        let repository = overlays(&program);
        let audit = repository.audit("");
        assert_eq!(audit.pods(), ["blue 10.32.0.0/16", "blue 10.8.0.0/16"]);
        assert_eq!(audit.places(), ["reserved-overlap prod/pods.yaml:6"]);
        repository.run(&format!("check dev {RESERVED}")).ok();

        let operation =
            "- op: replace\n  path: /spec/clusterNetwork/pods/cidrBlocks/0\n  value: 10.8.0.0/16\n";
        repository.write("prod/pods.yaml", operation);
        repository.write(
            "prod/kustomization.yaml",
            "resources: [../base]\npatches: [{path: pods.yaml, target: {kind: Cluster}}]",
        );
        assert_eq!(
            repository.audit("").places(),
            ["reserved-overlap prod/pods.yaml:3"]
        );
    }
}

#[test]
fn diff_pairs_the_overlays_of_two_checkouts() {
    let [old, new] = [(); 2].map(|()| overlays(&tools::kustomize()));
    old.write("prod/pods.yaml", PATCH.replace("10.8.", "10.9."));
    let output = new.run(&format!(
        "diff --old {} --new . -o json {RESERVED}",
        old.path().display()
    ));
    let clusters = &output.json()["clusters"];
    assert_eq!(
        [&clusters[0]["status"], &clusters[1]["status"]],
        ["unchanged", "changed"]
    );
    assert!(
        output
            .places()
            .contains(&"reserved-overlap prod/pods.yaml:6".into()),
        "{output:?}"
    );
}

#[test]
fn a_chart_is_rendered_with_its_own_values() {
    let repository = chart();
    let audit = repository.audit("");
    assert_eq!(audit.pods(), ["fleet 10.8.0.0/16"]);
    assert_eq!(audit.places(), ["reserved-overlap fleet/values.yaml:2"]);

    repository.write(
        "fleet/templates/guard.yaml",
        "{{ required \"give a region\" .Values.region }}",
    );
    assert_has(
        &repository.audit("").ok().skipped()[0],
        &["fleet: helm fails", "give a region"],
    );
    assert_eq!(repository.run("check .").code, 2);
}

#[test]
fn piped_output_is_traced_to_its_files() {
    for (repository, program, arguments, place) in [
        (
            overlays(&tools::kustomize()),
            tools::kustomize(),
            "build prod",
            "prod/pods.yaml:6",
        ),
        (
            chart(),
            tools::helm(),
            "template blue fleet",
            "fleet/templates/cluster.yaml:8",
        ),
    ] {
        let mut build = Command::new(program);
        let built = run(
            build
                .args(arguments.split(' '))
                .current_dir(repository.path()),
            b"",
        )
        .ok();
        let output = repository.pipe(&format!("check - -o json {RESERVED}"), &built.out);
        assert_eq!(output.places(), [format!("reserved-overlap {place}")]);
    }
}

#[test]
fn flux_adds_its_patches_and_values_to_a_build() {
    let flux = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: prod}
spec:
  path: ./base
  targetNamespace: team
  postBuild: {substitute: {PODS: 10.8.0.0/16}}
  patches:
  - target: {kind: Cluster}
    patch: |
      - {op: replace, path: /spec/clusterNetwork/pods/cidrBlocks/0, value: '${PODS}'}
";
    let audit = with(
        &tools::kustomize(),
        &[("base/cluster.yaml", CLUSTER), ("flux.yaml", flux)],
    )
    .audit("");
    assert_eq!(audit.pods(), ["blue 10.8.0.0/16"]);
    assert_eq!(audit.cluster()["namespace"], "team");
    assert_eq!(audit.places(), ["reserved-overlap flux.yaml:7"]);
}

#[test]
fn secret_stays_masked_through_flux_patches_and_kustomize() {
    let parent = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: parent}
spec: {path: ./children, postBuild: {substituteFrom: [{kind: Secret, name: values}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: values}
stringData: {PODS: 10.8.0.0/16, TOKEN: Marker_7q2z}
";
    let child = "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: child}
spec:
  path: ./base
  patches:
  - target: {kind: Cluster}
    patch: |
      - {op: add, path: /spec/clusterNetwork/serviceDomain, value: '${TOKEN}'}
      - {op: replace, path: /spec/clusterNetwork/pods/cidrBlocks/0, value: '${PODS}'}
";
    let files = [
        ("base/cluster.yaml", CLUSTER),
        ("children/flux.yaml", child),
        ("flux.yaml", parent),
    ];
    let output = with(&tools::kustomize(), &files).run(&format!("check . {RESERVED}"));
    assert_has(
        &output.out,
        &["pod range 10.8.0.0/16", "\"${TOKEN}\"", "2 errors"],
    );
    assert!(!(output.out + &output.err).contains("7q2z"));
}

#[test]
fn error_of_kustomize_does_not_quote_a_malformed_secret() {
    for value in ["*marker", "!!int marker", "{{marker}}"] {
        let secret = format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData: {{A: {value}}}"
        );
        let kustomization = "namespace: a\nresources: [cluster.yaml, secret.yaml]";
        let files = [
            ("cluster.yaml", CLUSTER),
            ("secret.yaml", &secret),
            ("kustomization.yaml", kustomization),
        ];
        let error = with(&tools::kustomize(), &files).run("check .").refused();
        assert!(
            error.contains("secret.yaml is not valid YAML") && !error.contains("marker"),
            "{error}"
        );
    }
}

#[test]
fn no_plugin_runs() {
    let repository = overlays(&tools::kustomize());
    let (script, mark) = (
        repository.path().join("dev/plugin"),
        repository.path().join("ran"),
    );
    repository.write("dev/plugin", format!("#!/bin/sh\n: > {}\n", mark.display()));
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    repository.write(
        "dev/function.yaml",
        "apiVersion: example.com/v1\nkind: Plugin\nmetadata:\n  name: a\n  annotations:\n    config.kubernetes.io/function: 'exec: {path: ./plugin}'\n",
    );
    repository.write(
        "dev/kustomization.yaml",
        "resources: [../base]\ntransformers: [function.yaml]",
    );
    assert_has(
        &repository.audit("--remote").skipped()[0],
        &["dev: kustomize fails"],
    );
    assert!(!mark.exists());
}

#[test]
fn only_remote_lets_a_build_fetch() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (sender, calls) = std::sync::mpsc::channel();
    // The call is noted before it is dropped, and so before the build ends.
    std::thread::spawn(move || listener.incoming().try_for_each(|_call| sender.send(())));

    let overlay = overlays(&tools::kustomize());
    overlay.write(
        "dev/kustomization.yaml",
        format!("resources: [../base, '{address}/a.yaml']"),
    );
    let with_schema = chart();
    with_schema.write(
        "fleet/values.schema.json",
        format!(r#"{{"$ref": "{address}/a.json"}}"#),
    );
    for repository in [overlay, with_schema] {
        assert_has(
            &repository.audit("").skipped()[0],
            &["names the remote", &address],
        );
        assert_eq!(calls.try_iter().count(), 0);
        repository.audit("--remote");
        assert_ne!(calls.try_iter().count(), 0);
    }
}

#[test]
fn a_base_that_may_be_applied_too_is_listed_or_judged() {
    let repository = with(
        &tools::kustomize(),
        &[
            ("prod/cluster.yaml", CLUSTER),
            ("prod/kustomization.yaml", "resources: [cluster.yaml]"),
            (
                "staging/kustomization.yaml",
                "resources: [../prod]\nnamePrefix: staging-",
            ),
        ],
    );
    let both = ["blue 10.32.0.0/16", "staging-blue 10.32.0.0/16"];
    let audit = repository.audit("");
    assert_eq!(audit.pods(), both[1..]);
    assert_has(&audit.skipped()[0], &["prod: it is taken for a base"]);
    for paths in ["prod staging", ". prod"] {
        let audit = repository.run(&format!("audit {paths} -o json"));
        assert_eq!(audit.pods(), both);
        assert!(audit.skipped().is_empty());
    }
    let application =
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {source: {path: prod}}";
    repository.write("application.yaml", application);
    assert_eq!(repository.audit("").pods(), both);

    let audit = overlays(&tools::kustomize()).run("audit base dev prod -o json");
    assert_eq!((audit.pods().len(), audit.skipped().len()), (2, 0));
}

#[test]
fn other_values_beside_a_chart_are_listed() {
    let repository = chart();
    repository.write("fleet/values-prod.yaml", "pods: 10.9.0.0/16");
    assert_eq!(
        repository.audit("").skipped(),
        ["./fleet/values-prod.yaml: its chart was rendered without these values"]
    );
    let audit = repository.audit("--exclude values-*");
    assert!(audit.skipped().is_empty());
}

#[test]
fn a_cluster_in_a_packed_subchart_is_judged() {
    let repository = chart();
    repository.write("umbrella/Chart.yaml", CHART.replace("fleet", "umbrella"));
    let mut package = Command::new(tools::helm());
    package.args(["package", "fleet", "--destination", "umbrella/charts"]);
    run(package.current_dir(repository.path()), b"").ok();
    let audit = repository.audit("--exclude /fleet");
    assert_eq!(audit.pods(), ["umbrella 10.8.0.0/16"]);
}
