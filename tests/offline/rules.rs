//! Each rule fires where it should, in words that were reviewed, and not on a near miss.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::support::cli::{Output, classnet, command, diff, run};
use crate::support::fixtures::setup;
use crate::support::{items, text, yaml};

/// No command reports these, so `tests/live` has their cases and snapshots.
const ONLY_IN_THE_SERVER: [&str; 3] = ["record-missing", "reaches-clusters", "endpoint-pending"];
/// The start of the rules that need a running cluster. `tests/e2e/boot/audit.rs` has their cases.
const ONLY_WITH_A_WORKLOAD: &str = "running-";

/// A rule's part of `rules.yaml`. Each setup is written as for `Setup::with`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    fires: Vec<String>,
    misses: Vec<String>,
    /// Lies under every other setup.
    base: String,
    /// A second Cluster.
    other: Option<String>,
    /// Whether each case is an edit of the running base.
    diff: bool,
    /// `check` if it is left out.
    command: Option<String>,
    flags: String,
}

impl Entry {
    fn judge(&self, case: &str) -> Output {
        let base = setup(&self.base);
        let other = self.other.as_ref().map(|other| base.with(other).cluster());
        let mut objects = base.with(case).all();
        objects.extend(other.clone());
        if self.diff {
            let mut old = base.all();
            old.extend(other);
            return diff(&format!("-o json {}", self.flags), &old, &objects);
        }
        let command = self.command.as_deref().unwrap_or("check");
        classnet(&format!("{command} {}", self.flags), &objects)
    }
}

fn parse(table: &str) -> BTreeMap<String, Entry> {
    serde_json::from_value(yaml(table)).unwrap()
}

fn table() -> BTreeMap<String, Entry> {
    parse(include_str!("rules.yaml"))
}

/// What is wrong with the outcome of a case, if anything.
fn fault(rule: &str, output: &Output, should_fire: bool) -> Option<&'static str> {
    let findings = output.findings();
    let fires = findings.iter().any(|finding| finding["rule"] == rule);
    if fires != should_fire {
        return Some(if fires { "it fires" } else { "it is silent" });
    }
    for finding in &findings {
        for part in ["field", "message", "fix"] {
            if text(&finding[part]).is_empty() {
                return Some("a finding is incomplete");
            }
        }
    }
    let has_errors = !output.rules("error").is_empty();
    if output.code != i32::from(has_errors) {
        return Some("the exit status does not follow the findings");
    }
    None
}

fn faults(rule: &str, entry: &Entry) -> Vec<String> {
    let mut faults = Vec::new();
    for (cases, should_fire) in [(&entry.fires, true), (&entry.misses, false)] {
        for case in cases {
            let output = entry.judge(case);
            if let Some(fault) = fault(rule, &output, should_fire) {
                let findings = Value::from(output.findings());
                faults.push(format!("{rule}, {case:?}: {fault}: {findings}"));
            }
        }
    }
    faults
}

#[test]
fn each_rule_fires_and_spares_its_near_miss() {
    let faults: Vec<_> = table()
        .par_iter()
        .flat_map(|(rule, entry)| faults(rule, entry))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// The rules that a command can report.
fn catalogue() -> BTreeSet<String> {
    let explained = run(&mut command("explain -o json"), b"").ok().json();
    let mut rules = BTreeSet::new();
    for rule in items(&explained["rules"]) {
        let name = text(&rule["name"]);
        if !ONLY_IN_THE_SERVER.contains(&name) && !name.starts_with(ONLY_WITH_A_WORKLOAD) {
            rules.insert(name.to_owned());
        }
    }
    rules
}

#[test]
fn the_table_has_both_for_every_rule() {
    let mut complete = table();
    complete.retain(|_, entry| !entry.fires.is_empty() && !entry.misses.is_empty());
    assert_eq!(complete.into_keys().collect::<BTreeSet<_>>(), catalogue());
}

/// The first case that fires the rule, and its finding.
fn first_finding(rule: &str, entry: &Entry) -> String {
    let case = &entry.fires[0];
    let findings = entry.judge(case).findings();
    let Some(finding) = findings.iter().find(|finding| finding["rule"] == rule) else {
        panic!("{rule} is silent on {case:?}");
    };
    let mut shown = format!("{}[{rule}]\n", text(&finding["severity"]));
    for part in ["field", "message", "fix"] {
        writeln!(shown, "  {part:8} {}", text(&finding[part])).unwrap();
    }
    shown
}

/// One file holds them all, so that a change of wording shows beside its neighbours.
#[test]
fn the_finding_of_each_rule() {
    let table = table();
    let findings: Vec<_> = catalogue()
        .par_iter()
        .map(|rule| match table.get(rule) {
            Some(entry) => first_finding(rule, entry),
            None => panic!("rules.yaml lacks {rule}"),
        })
        .collect();
    insta::assert_snapshot!(findings.join("\n"));
}

#[test]
#[should_panic(expected = "unknown field `mises`")]
fn an_unknown_key_in_the_table_fails() {
    parse("host-bits: {fires: [''], mises: ['']}");
}
