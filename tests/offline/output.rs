//! Where findings point, and the forms that they take.

use serde_json::json;

use crate::support::cli::{Output, classnet, command, run, stream};
use crate::support::fixtures::setup;
use crate::support::{assert_has, items};

const CLUSTER: &str = "# é ${SECRET}
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: blue}
spec:
  topology:
    classRef: {name: small}
    version: v1.34.3
    variables:
    - name: skipPhases
      value: {join: [\"${PHASE}\"]}
    - name: networking
      value:
        pods: [10.96.0.0/16]
";

fn check(format: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a,b c.yaml"),
        CLUSTER.replace('\n', "\r\n"),
    )
    .unwrap();
    let mut check = command(&format!("check . - -o {format} --set PHASE=x"));
    let output = run(
        check
            .current_dir(folder.path())
            .env("SECRET", "hunter2\n#\n#"),
        stream(&setup("").class()).as_bytes(),
    );
    assert!(
        output.code == 1 && !output.out.contains("hunter2"),
        "{output:?}"
    );
    output
}

#[test]
fn a_finding_is_drawn_on_the_line_as_it_was_written() {
    let drawn = "  --> ./a,b c.yaml:14:16\n   |\n14 |         pods: [10.96.0.0/16]\n   |                ^^^^^^^^^^^^\n";
    assert_has(
        &check("text").out,
        &[
            "error[pod-service-overlap]",
            drawn,
            "11 |       value: {join: [\"${PHASE}\"]}",
            "1 Cluster: 2 errors, 0 warnings",
        ],
    );
}

#[test]
fn ci_formats_have_the_same_place() {
    assert_has(
        &check("github").out,
        &[
            "::error file=a%2Cb c.yaml,line=14,col=16,title=pod-service-overlap::Cluster default/blue: pod range",
            "%0AFix: ",
        ],
    );
    let sarif = check("sarif").json();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        (&result["ruleId"], &result["level"]),
        (&json!("pod-service-overlap"), &json!("error"))
    );
    let place = json!({"artifactLocation": {"uri": "a%2Cb%20c.yaml"}, "region": {"startLine": 14, "startColumn": 16}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn a_finding_has_its_line_in_any_order_of_the_fields() {
    let head = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\n";
    let metadata = "metadata: {name: blue}\n";
    let topology = "  topology:\n    classRef: {name: small}\n    version: v1.34.3\n";
    let network = "  clusterNetwork:\n    pods: {cidrBlocks: [10.96.0.0/16]}\n";
    let status = "status: {}\n";
    for (parts, line) in [
        ([head, metadata, "spec:\n", network, topology, status], 6),
        ([head, metadata, "spec:\n", topology, network, status], 9),
        ([head, status, "spec:\n", topology, network, metadata], 9),
    ] {
        let files = format!("{}---\n{}", parts.concat(), stream(&setup("").class()));
        let output = run(&mut command("check - -o github"), files.as_bytes());
        assert_has(&output.out, &[&format!("line={line},col=25,")]);
    }
}

#[test]
fn each_copy_of_a_mistake_has_its_own_line() {
    let (mut files, mut lines) = (String::new(), Vec::new());
    for number in 0..300 {
        files += "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\n";
        files += &format!("metadata: {{name: copy-{number:03}}}\nspec:\n  clusterNetwork:\n");
        files += &"    # A comment\n".repeat(number % 2);
        files += "    pods: {cidrBlocks: [10.96.0.0/16]}\n";
        lines.push(json!(files.lines().count()));
        files += "  topology:\n    classRef: {name: small}\n    version: v1.34.3\n---\n";
    }
    files += &stream(&setup("").class());
    let report = run(&mut command("check - -o json"), files.as_bytes()).json();
    let clusters = items(&report["clusters"]).iter();
    let found: Vec<_> = clusters
        .map(|it| it["findings"][0]["line"].clone())
        .collect();
    assert_eq!(found, lines);
}

#[test]
fn text_from_a_file_stays_text() {
    let file = stream(&setup(r#"name: "a\e[2Jb\n::error::c", pods: [10.96.0.0/16]"#).all());
    for format in ["plan -", "check -", "check - -o github"] {
        let output = run(command(format).env("CLICOLOR_FORCE", "1"), file.as_bytes());
        assert!(
            !output.out.contains("\u{1b}[2J") && !output.out.contains("\n::error::c"),
            "{}",
            output.out
        );
    }
}

#[test]
fn a_class_alone_is_judged_by_a_minimal_cluster() {
    let output = classnet(
        "check",
        &setup("settings: {pods: 10.96.0.0/16, skipPhases.join: 'prefligth, etcd-join'}").class(),
    );
    assert_eq!(items(&output.json()["classes"]).len(), 1);
    assert_eq!(
        (output.rules("error"), output.rules("warning")[1..].to_vec()),
        (
            vec!["unknown-phase".into()],
            vec!["pod-service-overlap".into()]
        )
    );
}

#[test]
fn attach_and_setting_try_classnet_on_a_class_that_lacks_it() {
    let files = setup("settings: null").all();
    assert_eq!(
        classnet("plan", &files).ok().cluster()["network"]["pods"],
        json!([])
    );
    assert_eq!(
        classnet("plan --attach --setting pods=10.32.0.0/14", &files)
            .ok()
            .cluster()["network"]["pods"],
        json!(["10.32.0.0/14"])
    );
    let own = setup("settings: {pods: 10.48.0.0/14}").all();
    assert_eq!(
        classnet("plan --setting pods=10.32.0.0/14", &own)
            .ok()
            .cluster()["network"]["pods"],
        json!(["10.48.0.0/14"])
    );
}

#[test]
fn the_small_commands_answer() {
    assert_has(
        &run(&mut command("explain host-bits"), b"").ok().out,
        &["What", "Why", "Example", "Fix"],
    );
    assert_has(
        &run(&mut command("explain hostbits"), b"").refused(),
        &["did you mean host-bits?"],
    );
    assert_has(
        &run(&mut command("completions bash"), b"").ok().out,
        &["--kubeadm-bin"],
    );
    assert_has(
        &run(&mut command("--version"), b"").ok().out,
        &[env!("CARGO_PKG_VERSION")],
    );
    assert_has(
        &run(&mut command("audit"), b"").refused(),
        &["no access to a management cluster"],
    );
    let help = run(&mut command("serve -h"), b"").ok().out;
    assert_eq!(
        help.matches("[env:").count(),
        help.lines()
            .filter(|line| line.starts_with("      --"))
            .count()
    );
}
