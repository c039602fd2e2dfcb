//! The text that users read from the commands. `rules.rs` has that of each finding.

use crate::support::cli::{command, diff, run, stream};
use crate::support::fixtures::setup;

#[test]
fn plan() {
    let setup = setup(
        "settings: {podPool: '10.128.0.0/9:16', dnsDomain: '{cluster}.corp.example',
          nodes: 172.18.0.0/16, reserved: vpn=10.8.0.0/16, skipPhases.join: preflight},
        services: [10.96.0.0/16], values: {networking: {nodeMaskSize: {ipv4: 25}}}",
    );
    let output = run(&mut command("plan -"), stream(&setup.all()).as_bytes());
    insta::assert_snapshot!(output.ok().out);
}

#[test]
fn check() {
    let setup = setup(
        "settings: {reserved: vpn=10.8.0.0/16}, pods: [10.8.0.0/14], services: [10.96.0.0/24]",
    );
    let output = run(&mut command("check -"), stream(&setup.all()).as_bytes());
    assert_eq!(output.code, 1);
    insta::assert_snapshot!(output.out);
}

#[test]
fn diff_of_a_rollout_and_a_refusal() {
    let blue = setup("pods: [10.32.0.0/16]");
    let green = blue.with("name: green");
    let mut old = blue.all();
    old.push(green.cluster());
    let mut new = blue.with("settings: {certSANs: a.example}").all();
    new.push(green.with("pods: [10.33.0.0/16]").cluster());

    let output = diff("", &old, &new);
    assert_eq!(output.code, 1);
    insta::assert_snapshot!(output.out);
}

#[test]
fn explain() {
    let output = run(&mut command("explain unknown-phase"), b"");
    insta::assert_snapshot!(output.ok().out);
}
