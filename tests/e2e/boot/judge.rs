//! classnet's verdict on each configuration, against what a boot shows.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::configurations::{Configuration, VERSIONS, of_version};
use super::lab::{Bootstrap, add_authorities, boot};
use crate::lab::take_the_machine;
use crate::support::cli::{classnet, command, run};
use crate::support::{items, text};

/// A boot mostly waits.
const AT_ONCE: usize = 4;

/// What CI boots, and whether each runs. That shows a broken lab, in which every refusal would look right.
const SAMPLE: [(&str, bool); 12] = [
    ("1.22.4 own values", true),
    ("1.22.4 init without upload-certs", true),
    ("1.22.4 mask 25", false),
    ("1.31.4 cluster-cidr smaller than a block", false),
    ("1.31.4 no local mode, without etcd-join", true),
    ("1.31.4 IPv6 on Dual advertising - and -", false),
    ("1.34.3 init without upload-certs", false),
    ("1.34.3 IPv6 on Ipv6 advertising - and -", true),
    (
        "1.34.3 DualStackIPv6First on Dual advertising :: and -",
        false,
    ),
    ("1.34.3 service flag keeps the first address", true),
    ("1.34.3 services inside the pods", true),
    ("1.34.3 kubelet patch names another resolver", false),
];

/// Why classnet refuses a configuration that runs: a part of its name, the rule, and words of that rule's text.
const REASONS: [(&str, &str, &str); 3] = [
    (
        "mask 32",
        "node-mask-fit",
        "the control plane runs, but no pod can get an address",
    ),
    (
        "pods lack the family",
        "family-mismatch",
        "The control plane runs, but",
    ),
    (
        "services inside the pods",
        "pod-service-overlap",
        "the control plane runs, but a network plugin",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Silent,
    Warned,
    Refused,
}

struct Trial {
    configuration: Configuration,
    findings: Vec<Value>,
    machines: Vec<Bootstrap>,
}

impl Trial {
    fn new(configuration: Configuration) -> Self {
        let rendered = classnet("render --kubeadm", &configuration.setup.all()).cluster();
        let mut machines = Vec::new();
        for file in items(&rendered["kubeadm"]) {
            let mut machine = Bootstrap {
                kubeadm: items(&file["documents"]).to_vec(),
                files: Vec::new(),
            };
            let template = if machine.is_control_plane() {
                "controlPlane"
            } else {
                "worker"
            };
            for file in items(&configuration.setup.0[template]["files"]) {
                let (path, content) = (text(&file["path"]), text(&file["content"]));
                machine.files.push((path.into(), content.into()));
            }
            machines.push(machine);
        }
        assert_eq!(machines.len(), 3, "{}: {rendered}", configuration.name);
        if !configuration.joins_control_plane {
            machines.remove(1);
        }
        add_authorities(&mut machines);
        Self {
            configuration,
            findings: items(&rendered["findings"]).to_vec(),
            machines,
        }
    }

    fn rules(&self, severity: &str) -> Vec<&str> {
        let findings = self.findings.iter();
        let findings = findings.filter(|finding| finding["severity"] == severity);
        findings.map(|it| text(&it["rule"])).dedup().collect()
    }

    fn verdict(&self) -> Verdict {
        if !self.rules("error").is_empty() {
            Verdict::Refused
        } else if self.findings.is_empty() {
            Verdict::Silent
        } else {
            Verdict::Warned
        }
    }

    /// Another test has the real binaries judge these, without a boot.
    fn names_no_phase(&self) -> bool {
        let errors = self.rules("error");
        errors.contains(&"unknown-phase") || errors.contains(&"init-phase-in-join")
    }

    fn boot(&self) -> Result<(), String> {
        let Configuration { name, machines, .. } = &self.configuration;
        let outcome = boot(name, &self.machines, *machines).and_then(|it| it.inspect());
        let rules = [self.rules("error"), self.rules("warning")].concat();
        let shown = outcome.as_ref().err().map_or("it runs", String::as_str);
        println!("{name} | {:?} {rules:?} | {shown}", self.verdict());
        outcome
    }

    /// What is wrong with classnet's verdict, if anything.
    fn fault(&self, outcome: &Result<(), String>) -> Option<String> {
        let name = self.configuration.name.as_str();
        if SAMPLE.contains(&(name, outcome.is_err())) {
            return Some(format!("{name} no longer ends as it did: {outcome:?}"));
        }
        match (self.verdict(), outcome) {
            (Verdict::Silent, Err(why)) => Some(format!("{name} has no finding, but {why}")),
            (Verdict::Refused, Ok(())) => {
                let rules = self.rules("error");
                let rule = rules.iter().find(|rule| !gives_reason(name, rule))?;
                Some(format!(
                    "{name} runs, and {rule} does not say why it refuses"
                ))
            }
            _ => None,
        }
    }
}

fn gives_reason(name: &str, rule: &str) -> bool {
    let explained = run(&mut command(&format!("explain {rule} -o json")), b"").out;
    let mut reasons = REASONS.iter();
    reasons.any(|(part, of, words)| name.contains(part) && *of == rule && explained.contains(words))
}

/// `CLASSNET_BOOTS` is `all`, or parts of names with `|` between them.
fn is_chosen(name: &str) -> bool {
    match std::env::var("CLASSNET_BOOTS") {
        Ok(choice) => choice == "all" || choice.split('|').any(|part| name.contains(part)),
        Err(_) => SAMPLE.iter().any(|(sampled, _)| *sampled == name),
    }
}

#[test]
#[cfg_attr(not(has_namespaces), ignore = "CLASSNET_NAMESPACES is not set")]
fn what_classnet_accepts_boots_and_what_it_refuses_has_a_reason() {
    let configurations = VERSIONS.into_iter().flat_map(of_version);
    let chosen = configurations.filter(|it| is_chosen(&it.name));
    let trials = chosen.map(Trial::new).filter(|it| !it.names_no_phase());
    let trials: Vec<_> = trials.collect();
    if std::env::var_os("CLASSNET_BOOTS").is_none() {
        assert_eq!(trials.len(), SAMPLE.len());
    }
    assert!(!trials.is_empty());

    let _machine = take_the_machine();
    let threads = rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE);
    let outcomes: Vec<_> = threads.build().unwrap().install(|| {
        let in_order = trials.iter().par_bridge();
        in_order.map(|trial| (trial, trial.boot())).collect()
    });

    let mut counts = BTreeMap::new();
    let mut faults = Vec::new();
    for (trial, mut outcome) in outcomes {
        // A starved component fails too, so a failure counts against classnet only if it also happens on its own.
        if outcome.is_err() && trial.fault(&outcome).is_some() {
            outcome = trial.boot();
        }
        let shown = if outcome.is_ok() { "run" } else { "fail" };
        *counts.entry((trial.verdict(), shown)).or_insert(0) += 1;
        faults.extend(trial.fault(&outcome));
    }
    println!("{} configurations: {counts:?}", trials.len());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
