//! The values that Flux gives a folder. Its patches need kustomize, and are tested end to end.

use crate::support::cli::{command, run};
use crate::support::repository::{CLUSTER, Repository};
use crate::support::{assert_has, items, text};

const BLUE: &str = "blue 10.32.0.0/16";
const FROM_RANGES: &str = "substituteFrom: [{kind: ConfigMap, name: ranges}]";

fn template() -> String {
    CLUSTER.replace("10.32.0.0/16", "'${PODS:=10.32.0.0/16}'")
}

fn kustomization(name: &str, path: &str, post_build: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}}}\n\
         spec: {{path: {path}, postBuild: {{{post_build}}}}}\n"
    )
}

fn ranges(pods: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: ranges}}\ndata: {{PODS: {pods}}}")
}

/// Two management clusters that apply one folder, each with a ConfigMap of the same name.
fn dev_and_prod() -> Repository {
    let flux = kustomization("fleet", "./template", FROM_RANGES);
    Repository::new(&[
        ("template/cluster.yaml", &template()),
        ("dev/flux.yaml", &flux),
        ("dev/ranges.yaml", &ranges("10.50.0.0/16")),
        ("prod/flux.yaml", &flux),
        ("prod/ranges.yaml", &ranges("10.8.0.0/16")),
    ])
}

#[test]
fn flux_fills_placeholders_for_each_of_its_kustomizations() {
    let blue = kustomization("blue", "./template", "substitute: {NAME: blue}");
    let red = format!("substitute: {{NAME: red}}, {FROM_RANGES}");
    let red = kustomization("red", "./template", &red);
    let template = template().replace("  name: blue", "  name: ${NAME}");
    let repository = Repository::new(&[
        ("template/cluster.yaml", &template),
        ("flux.yaml", &(blue + &red)),
        ("ranges.yaml", &ranges("10.8.0.0/16")),
    ]);
    let audit = repository.audit("");
    assert_eq!(audit.pods(), [BLUE, "red 10.8.0.0/16"]);
    assert_eq!(audit.places(), ["reserved-overlap template/cluster.yaml:8"]);

    repository.write("ranges.yaml", "");
    assert_has(
        &repository.audit("").skipped()[0],
        &["ConfigMap ranges, which the files do not show"],
    );
}

#[test]
fn each_management_cluster_has_its_own_values_and_its_own_label() {
    for (listed, prod) in [
        (None, "prod/flux.yaml"),
        (Some("resources: [flux.yaml, ranges.yaml]"), "prod"),
    ] {
        let repository = dev_and_prod();
        if let Some(listed) = listed {
            repository.write("dev/kustomization.yaml", listed);
            repository.write("prod/kustomization.yaml", listed);
        }
        let audit = repository.audit("");
        assert_eq!(audit.pods(), ["blue 10.50.0.0/16", "blue 10.8.0.0/16"]);
        assert_eq!(
            text(&items(&audit.json()["clusters"])[1]["build"]),
            format!("template as fleet from {prod}")
        );
    }
}

#[test]
fn another_management_clusters_values_do_not_stand_in_for_missing_ones() {
    let repository = dev_and_prod();
    repository.write("prod/ranges.yaml", "");
    let audit = repository.audit("");
    assert_eq!(audit.pods(), ["blue 10.50.0.0/16", BLUE]);
    assert_has(&audit.skipped()[0], &["ConfigMap ranges"]);
}

#[test]
fn the_environment_stands_in_only_for_values_that_are_missing() {
    for (post_build, pods) in [
        ("substitute: {OTHER: a}", BLUE),
        (FROM_RANGES, "blue 10.60.0.0/16"),
    ] {
        let repository = Repository::new(&[
            ("template/cluster.yaml", &template()),
            ("flux.yaml", &kustomization("a", "./template", post_build)),
        ]);
        let mut audit = command("audit . -o json");
        audit.current_dir(repository.path());
        assert_eq!(run(audit.env("PODS", "10.60.0.0/16"), b"").pods(), [pods]);
        let flagged = repository.audit("--set PODS=10.70.0.0/16");
        assert_eq!(flagged.pods(), ["blue 10.70.0.0/16"]);
    }
}

#[test]
fn without_git_a_path_may_start_above_the_given_folder() {
    let flux = kustomization("a", "./infra/template", "substitute: {PODS: 10.8.0.0/16}");
    let repository = Repository::new(&[
        ("infra/template/cluster.yaml", &template()),
        ("infra/flux.yaml", &flux),
    ]);
    let audit = repository.run("audit infra -o json");
    assert_eq!(audit.pods(), ["blue 10.8.0.0/16"]);
}

#[test]
fn overlays_of_one_kustomization_each_give_it_their_own_secret() {
    let flux = kustomization("fleet", "./template", FROM_RANGES);
    let secret = |pods| {
        ranges(pods)
            .replace("ConfigMap", "Secret")
            .replace("\ndata:", "\nstringData:")
    };
    let overlay = "resources: [../base, ranges.yaml]";
    let repository = Repository::new(&[
        ("template/cluster.yaml", &template()),
        ("base/flux.yaml", &flux.replace("ConfigMap", "Secret")),
        ("base/kustomization.yaml", "resources: [flux.yaml]"),
        ("dev/kustomization.yaml", overlay),
        ("dev/ranges.yaml", &secret("10.50.0.0/16")),
        ("prod/kustomization.yaml", overlay),
        ("prod/ranges.yaml", &secret("10.8.0.0/16")),
    ]);
    let audit = repository.audit("");
    assert_eq!(audit.pods(), ["blue 10.50.0.0/16", "blue 10.8.0.0/16"]);
}
