//! Every form of output says what was not looked at.

use crate::support::assert_has;
use crate::support::repository::{CLUSTER, Repository};

#[test]
fn each_form_names_what_was_skipped_and_what_is_unchecked() {
    let repository = Repository::new(&[("blue.yaml", CLUSTER), ("red.yaml.j2", CLUSTER)]);
    for (command, forms) in [
        ("check .", "text json github sarif"),
        ("plan .", "text json"),
        ("audit .", "text json html"),
        ("diff --old blue.yaml --new .", "text json github markdown"),
    ] {
        for form in forms.split(' ') {
            let output = repository.run(&format!("{command} -o {form}")).ok();
            let reasons = [
                "red.yaml.j2",
                "is no .yaml",
                "its KubeadmControlPlane is not among the objects",
            ];
            assert_has(&output.out, &reasons);
        }
    }
    assert_has(
        &repository.run("audit . -o csv").out,
        &["controlPlane nodes", "red.yaml.j2"],
    );
    let summary = "1 Cluster: 0 errors, 0 warnings; 1 input skipped, 1 Cluster partly unchecked\n";
    assert!(repository.run("check .").out.ends_with(summary));
}

#[test]
fn a_script_with_a_cluster_is_listed_with_or_without_an_ending() {
    let script = format!("#!/bin/sh\nkubectl apply -f - <<EOF\n{CLUSTER}EOF\n");
    for name in ["create.sh", "create"] {
        let repository = Repository::new(&[("blue.yaml", CLUSTER), (name, &script)]);
        let reason = format!("{name}: it has a Cluster or a class");
        assert_has(&repository.run("audit .").ok().out, &[&reason]);
    }
}

#[test]
fn a_gate_that_cannot_pass_still_shows_the_errors_that_it_found() {
    let repository = Repository::new(&[
        (
            "blue.yaml",
            &CLUSTER.replace("10.32.", "10.96.").replace(
                "    pods:",
                "    services: {cidrBlocks: [10.96.0.0/12]}\n    pods:",
            ),
        ),
        ("red.yaml", &CLUSTER.replace("blue", "{{ .Values.name }}")),
    ]);
    let output = repository.run("check .");
    assert_eq!(output.code, 2);
    assert_has(&output.out, &["pod-service-overlap"]);
    let sarif = repository.run("check . -o sarif").json();
    assert_eq!(
        sarif["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
}
