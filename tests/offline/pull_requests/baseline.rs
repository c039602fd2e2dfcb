//! `check --baseline`.

use serde_json::Value;

use super::fleet;
use crate::support::assert_has;
use crate::support::cli::{Output, command, run, save, stream};
use crate::support::fixtures::setup;
use crate::support::repository::{CLUSTER, RESERVED, Repository};

const OVERLAP: &str = "pods: [10.96.0.0/16], settings: {nodes: 192.0.2.0/24}";

fn check(format: &str, baseline: &[Value], objects: &[Value]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    save(file.path(), baseline);
    let mut check = command(&format!("check - -o {format} --baseline"));
    run(check.arg(file.path()), stream(objects).as_bytes())
}

#[test]
fn finding_of_a_namesake_in_another_build_is_not_in_the_baseline() {
    let overlapping = CLUSTER.replace("10.32.", "10.8.");
    let repository = Repository::new(&[
        ("old/dev/cluster.yaml", &overlapping),
        ("old/prod/cluster.yaml", CLUSTER),
        ("new/dev/cluster.yaml", &overlapping),
        ("new/prod/cluster.yaml", &overlapping),
    ]);
    let output = repository.run(&format!("check new --baseline old -o json {RESERVED}"));
    assert_eq!(
        output.places(),
        ["reserved-overlap new/prod/cluster.yaml:8"]
    );
}

#[test]
fn every_format_leaves_out_what_the_baseline_has_and_says_so() {
    let old = setup(OVERLAP);
    let moved = old.with("pods: null, values: {networking: {pods: [10.96.0.0/16]}}");
    for (format, said) in [
        ("text", "0 errors, 0 warnings; 1 finding left out"),
        ("github", "1 finding left out"),
        ("json", "\"inBaseline\": 1"),
        ("sarif", "\"inBaseline\": 1"),
    ] {
        let output = check(format, &old.all(), &moved.all()).ok();
        assert_has(&output.out, &[said]);
        assert!(!output.out.contains("10.96.0.0/16 (variable"), "{format}");
    }
}

#[test]
fn another_cluster_another_value_or_a_higher_severity_is_reported() {
    let old = setup(OVERLAP);
    let lenient = old.with("settings: {rules.pod-service-overlap: warning}");
    for (baseline, new) in [
        (&old, old.with("name: green")),
        (&old, old.with("pods: [10.97.0.0/16]")),
        (&lenient, old.clone()),
    ] {
        let output = check("json", &baseline.all(), &new.all());
        assert_eq!(output.rules("error"), ["pod-service-overlap"]);
        assert_eq!(output.code, 1);
    }
    assert!(
        check("json", &old.all(), &lenient.all())
            .findings()
            .is_empty()
    );
}

#[test]
fn a_baseline_may_be_empty_or_lack_clusters_or_classes() {
    let new = setup(OVERLAP);
    for baseline in [Vec::new(), new.class(), vec![new.cluster()]] {
        let output = check("json", &baseline, &new.all());
        assert_eq!(output.rules("error"), ["pod-service-overlap"]);
        let lacks_class = baseline == [new.cluster()];
        assert_eq!(output.err.contains("small is missing"), lacks_class);
    }
}

#[test]
fn a_class_keeps_its_known_findings_when_it_loses_its_clusters() {
    let broken = setup("settings: {pod: 10.32.0.0/16}");
    assert_eq!(check("text", &[], &broken.class()).code, 1);
    check("text", &broken.all(), &broken.class()).ok();
    assert_eq!(check("text", &broken.class(), &broken.all()).code, 1);
}

#[test]
fn a_provisional_block_that_shifts_makes_no_finding_new() {
    let blue = setup("settings: {podPool: '172.32.0.0/12:16', nodes: 192.0.2.0/24}");
    let amber = blue.with("name: amber");
    let output = check("json", &blue.all(), &fleet(&[&amber, &blue])).json();
    assert_eq!(output["clusters"][1]["network"]["pods"][0], "172.33.0.0/16");
    assert_eq!(output["clusters"][1]["findings"], serde_json::json!([]));
    assert_eq!(output["inBaseline"], 1);
}

#[test]
fn standard_input_cannot_be_both_sides() {
    for arguments in ["check - --baseline -", "diff --old - --new -"] {
        let output = run(&mut command(arguments), b"");
        assert_has(&output.refused(), &["only one of the two sides"]);
    }
}
