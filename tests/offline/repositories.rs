//! Folders as people keep them, read without kustomize or Helm. Builds are tested end to end.

use crate::support::repository::{CLUSTER, CONTROL_PLANE, RESERVED, Repository};
use crate::support::{assert_has, items};

const BLUE: &str = "blue 10.32.0.0/16";

fn cluster(name: &str, pods: &str) -> String {
    CLUSTER.replace("blue", name).replace("10.32.0.0/16", pods)
}

#[test]
fn files_without_cluster_api_objects_stop_nothing() {
    let repository = Repository::new(&[
        ("cluster.yaml", CLUSTER),
        ("web/Chart.yaml", "name: web"),
        (
            "web/templates/role.yaml",
            "{{- if .Values.rbac }}\nkind: ClusterRole\n{{- end }}",
        ),
        (
            "loose/service.yaml",
            "kind: Service\nspec:\n  type: {{ .Values.type }} # ClusterIP",
        ),
        (
            "rules.yaml",
            "kind: ConfigMap\ndata: {cluster: '${1}', other: '${a.b'}",
        ),
        ("broken.yaml", "cluster: ["),
        (
            "scaffold.yaml",
            "apiVersion: scaffolder.example/v1\nkind: Template\nspec: {a: '${{ b }}', c: '${D}', c: e}",
        ),
        (
            "database.yaml",
            "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nmetadata: {name: '${NAME}'}",
        ),
        (
            "app/kustomization.yaml",
            "namespace: app\nresources: [absent.yaml]",
        ),
        (
            "owned.yaml",
            "apiVersion: v1\nkind: Secret\nmetadata:\n  labels: {topology.cluster.x-k8s.io/owned: ''}\n  \
             ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: blue}]",
        ),
    ]);
    repository.write("binary.json", b"\xff\x00cluster");
    std::os::unix::fs::symlink("nowhere", repository.path().join("dangling")).unwrap();
    std::os::unix::fs::symlink(".", repository.path().join("circle")).unwrap();
    let output = repository.run("check . -o json").ok();
    assert_eq!(
        (output.pods(), output.skipped()),
        (vec![BLUE.into()], vec![])
    );
}

#[test]
fn what_holds_a_cluster_and_cannot_be_read_is_listed_by_audit_and_stops_the_gates() {
    let red = cluster("red", "10.8.0.0/16");
    let wide: Vec<u8> = red.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, reason) in [
        (
            format!("{red}${{NAME}}\n").into_bytes(),
            "have no value: NAME",
        ),
        (
            cluster("{{ .Values.name }}", "10.8.0.0/16").into(),
            "unrendered Helm template",
        ),
        (
            format!("{red}  clusterNetwork: {{}}\n").into(),
            "the key clusterNetwork is given twice",
        ),
        (
            format!("{red}{CONTROL_PLANE}").into(),
            "the key apiVersion is given twice",
        ),
        (
            red.replace("apiVersion", "apiversion").into(),
            "Did you mean apiVersion?",
        ),
        (
            red.replacen("x-k8s", "k8s", 1).into(),
            "Did you mean cluster.x-k8s.io/v1beta2?",
        ),
        (
            red.replace("kind: Cluster\n", "kind: Ｃｌｕｓｔｅｒ\n")
                .into(),
            "Did you mean Cluster?",
        ),
        (
            red.replace("kind: Cluster\n", "kind: WorkloadCluster\n")
                .into(),
            "Did you mean Cluster?",
        ),
        (
            "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Class, spec: {controlPlane: {}}}".into(),
            "Did you mean ClusterClass?",
        ),
        (red.replace("\n  ", "\n\t").into(), "not valid YAML"),
        (red.replace("\n  ", "\n\u{a0}\u{a0}").into(), ""),
        (wide, "UTF-16 without a byte-order mark"),
    ] {
        let repository = Repository::new(&[("blue.yaml", CLUSTER)]);
        repository.write("red.yaml", content);
        let audit = repository.run("audit . -o json");
        assert!(
            audit.code < 2 && items(&audit.json()["clusters"])[0]["name"] == "blue",
            "{audit:?}"
        );
        assert_has(&audit.skipped().join("\n"), &["red.yaml: ", reason]);
        for gate in ["check .", "diff --old blue.yaml --new ."] {
            let output = repository.run(gate);
            assert_eq!(output.code, 2, "{gate}: {reason}");
            assert_has(&output.err, &["red.yaml:", reason]);
        }
        repository.run("check . --exclude red.*").ok();
    }
}

#[test]
fn a_cluster_in_another_format_or_inside_another_object_is_listed() {
    let embedded = format!(
        "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: |\n    {}",
        CLUSTER.replace('\n', "\n    ")
    );
    let repository = Repository::new(&[
        ("a.yaml", CLUSTER),
        ("b.yaml", &embedded),
        ("c.yaml.j2", CLUSTER),
    ]);
    let skipped = repository.run("check . -o json").ok().skipped();
    assert_has(&skipped[0], &["b.yaml", "ConfigMap has a Cluster inside"]);
    assert_has(&skipped[1], &["c.yaml.j2"]);
}

#[test]
fn files_are_left_out_by_flag_and_by_file() {
    let red = cluster("red", "10.8.0.0/16");
    let repository = Repository::new(&[("blue.yaml", CLUSTER), ("old/deep/red.yaml", &red)]);
    assert_eq!(repository.audit("").code, 1);
    for pattern in ["old", "old/**", "red.yaml", "./old/deep", "**/deep/*.yaml"] {
        assert_eq!(
            repository.audit(&format!("--exclude {pattern}")).pods(),
            [BLUE],
            "{pattern}"
        );
    }
    repository.write(".classnetignore", "# gone\r\nold/\r\n");
    assert_eq!(repository.audit("").ok().pods(), [BLUE]);
}

#[test]
fn without_the_program_only_a_kustomization_that_lists_is_read() {
    let repository = Repository::new(&[
        ("base/cluster.yaml", &cluster("blue", "10.8.0.0/16")),
        ("base/kustomization.yaml", "resources: [cluster.yaml]"),
    ]);
    assert_eq!(
        repository.audit("").places(),
        ["reserved-overlap base/cluster.yaml:8"]
    );

    repository.write(
        "prod/kustomization.yaml",
        "resources: [../base]\nnamespace: prod",
    );
    let audit = repository.audit("").ok();
    assert!(audit.pods().is_empty());
    assert_has(
        &audit.skipped()[0],
        &["prod: ", "takes kustomize or kubectl"],
    );
    assert_eq!(repository.run("check .").code, 2);
    assert_eq!(repository.audit("--no-build").pods(), ["blue 10.8.0.0/16"]);
}

#[test]
fn what_names_a_remote_is_not_built() {
    let chart = "name: fleet\ndependencies: [{name: common, repository: 'https://charts.example'}]";
    for files in [
        [
            (
                "a/kustomization.yaml",
                "resources: [cluster.yaml, 'https://me:secret@git.example/base']",
            ),
            ("a/cluster.yaml", CLUSTER),
        ],
        [
            (
                "a/kustomization.yaml",
                "resources: [cluster.yaml]\ncomponents: ['git@git.example:a/b']",
            ),
            ("a/cluster.yaml", CLUSTER),
        ],
        [
            ("a/Chart.yaml", &chart.replace("fleet", "capi-infra")),
            ("a/values.yaml", ""),
        ],
        [
            ("a/Chart.yaml", chart),
            ("a/templates/cluster.yaml", CLUSTER),
        ],
    ] {
        let audit = Repository::new(&files).audit("").ok();
        assert_has(
            &audit.skipped()[0],
            &["a: ", "names the remote", ".example"],
        );
        assert!(!audit.out.contains("secret"));
    }
}

#[test]
fn namesakes_in_plain_files_are_each_judged_with_their_own_objects() {
    let broken = CONTROL_PLANE.replace("{}", "{initConfiguration: {skipPhases: [preflite]}}");
    let repository = Repository::new(&[
        ("one.yaml", &format!("{CLUSTER}---\n{broken}")),
        ("two.yaml", &format!("{CLUSTER}---\n{CONTROL_PLANE}")),
    ]);
    let audit = repository.audit("");
    assert_eq!(audit.places(), ["unknown-phase one.yaml:17"]);
    assert_eq!(items(&audit.json()["clusters"]).len(), 2);
    let text = repository.run(&format!("audit . {RESERVED}")).out;
    assert_has(
        &text,
        &["default/blue in one.yaml", "default/blue in two.yaml"],
    );
}

#[test]
fn diff_compares_each_of_two_namesakes() {
    for changed in ["one.yaml", "two.yaml"] {
        let file = format!("{CLUSTER}---\n{CONTROL_PLANE}");
        let repository = Repository::new(&[]);
        for name in [
            "old/one.yaml",
            "old/two.yaml",
            "new/one.yaml",
            "new/two.yaml",
        ] {
            repository.write(name, &file);
        }
        repository.write(
            &format!("new/{changed}"),
            file.replace("v1.34.3", "v1.34.4"),
        );
        let output = repository.run("diff --old old --new new --fail-on rollout");
        assert_eq!(output.code, 1);
        assert_has(&output.out, &["1 unchanged, 1 with machines replaced"]);
    }
}

#[test]
fn a_release_that_changes_a_folder_with_clusters_is_listed() {
    let argo = "apiVersion: argoproj.io/v1alpha1\nmetadata: {name: prod}";
    let flux = "apiVersion: helm.toolkit.fluxcd.io/v2\nmetadata: {name: prod}";
    for (head, kind, spec, is_listed) in [
        (flux, "HelmRelease", "chart: {spec: {chart: ./fleet}}", true),
        (flux, "HelmRelease", "chart: {spec: {chart: ./web}}", false),
        (
            argo,
            "Application",
            "source: {path: fleet, helm: {valueFiles: [a]}}",
            true,
        ),
        (
            argo,
            "Application",
            "sources: [{path: plain, kustomize: {namePrefix: a}}]",
            true,
        ),
        (
            flux,
            "HelmRelease",
            "chart: {spec: {chart: plain, sourceRef: {kind: HelmRepository}}}",
            false,
        ),
        (
            argo,
            "Application",
            "source: {path: fleet, helm: {valueFiles: [values.yaml]}}",
            false,
        ),
        (argo, "Application", "source: {path: plain}", false),
        (argo, "Application", "source: {path: ., helm: {}}", false),
        (
            argo,
            "ApplicationSet",
            "template: {spec: {source: {path: fleet, helm: {}}}}",
            true,
        ),
    ] {
        let repository = Repository::new(&[
            (
                "apps/prod.yaml",
                &format!("{head}\nkind: {kind}\nspec: {{{spec}}}"),
            ),
            ("fleet/Chart.yaml", "name: fleet"),
            ("fleet/templates/cluster.yaml", CLUSTER),
            ("plain/cluster.yaml", CLUSTER),
            ("web/Chart.yaml", "name: web"),
        ]);
        let skipped = repository.audit("").skipped().join("\n");
        let entry = format!("apps/prod.yaml: {kind} prod applies ");
        assert_eq!(skipped.contains(&entry), is_listed, "{spec}: {skipped}");
    }
}
