//! `--write` on files whose placeholders have sensitive values.

use super::checkout::{CLUSTER, Checkout, PROVISIONED};
use crate::support::assert_has;
use crate::support::cli::{Output, command, run};
use crate::support::read;

const MARKER: &str = "Marker_7q2z";

/// Runs `arguments` with `--write`, against an export in which `${TOKEN}` has been substituted.
fn write_with_secret(checkout: &Checkout, arguments: &str) -> Output {
    checkout.sync();
    checkout.put(
        "export.yaml",
        &read(checkout.path("export.yaml")).replace("${TOKEN}", MARKER),
    );
    let mut classnet = command(&format!("{arguments} --write git export.yaml"));
    let output = run(
        classnet.current_dir(checkout.path("")).env("TOKEN", MARKER),
        b"",
    );
    let written = [
        checkout.files().concat(),
        output.out.clone(),
        output.err.clone(),
    ]
    .concat();
    assert!(!written.contains(MARKER), "{arguments}: {written}");
    output
}

#[test]
fn write_keeps_the_placeholder_and_prints_no_sensitive_value() {
    for format in ["text", "json"] {
        let patch = "patches: [{'on': infrastructure, path: /token, value: '${TOKEN}'}]";
        let checkout = Checkout::new(patch, PROVISIONED);
        let commands = ["adopt", "plan --pin"].into_iter().chain(["eject"; 6]);
        for name in commands {
            write_with_secret(&checkout, &format!("{name} -o {format}")).ok();
        }
        let [class, _] = checkout.files();
        assert!(
            class.contains("${TOKEN}") && !class.contains("classnet"),
            "{class}"
        );
    }
}

#[test]
fn disagreement_with_the_running_object_prints_no_sensitive_value() {
    let checkout = Checkout::new("settings: {podPool: null}", PROVISIONED);
    checkout.put(
        "git/blue.yaml",
        &CLUSTER.replace(
            "spec:",
            "spec:\n    clusterNetwork: {serviceDomain: '${TOKEN}'}",
        ),
    );
    assert_has(
        &write_with_secret(&checkout, "plan --pin").refused(),
        &["disagrees", "${TOKEN}"],
    );
}
