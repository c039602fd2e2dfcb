//! Control planes other than kubeadm's: what each gets, and what each refuses.

mod classless;
mod edits;
mod load_balancers;
mod patched_fields;
mod running;
mod talos;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::cli::{Output, classnet, command, run, stream};
use crate::support::fixtures::{Setup, setup};
use crate::support::planes::{EVERYTHING, PLANES};
use crate::support::{assert_has, items, read, shared, text, yaml};

/// The rules of all findings, with a question mark after each that is a warning.
fn rules(output: &Output) -> String {
    let mark = |finding: &Value| {
        if finding["severity"] == "error" {
            ""
        } else {
            "?"
        }
    };
    let findings = output.findings();
    let all: BTreeSet<_> = findings
        .iter()
        .map(|it| format!("{}{}", text(&it["rule"]), mark(it)))
        .collect();
    Vec::from_iter(all).join(" ")
}

/// The `spec` of a patched template.
fn rendered(setup: &Setup, role: &str) -> Value {
    let cluster = classnet("render", &setup.all()).cluster();
    let template = items(&cluster["templates"])
        .iter()
        .find(|it| it["role"] == role)
        .unwrap();
    template["object"]["spec"]["template"]["spec"].clone()
}

#[test]
fn each_gets_every_value_that_it_takes_in_each_version() {
    for (name, plane) in PLANES.iter() {
        for version in &plane.versions {
            let setup = setup(&format!(
                "plane: {name}, templateApi: {version}, {EVERYTHING}"
            ));
            let spec = rendered(&setup, "controlPlane");
            plane.assert_holds_everything(version, &spec);
            assert_eq!(
                classnet("check", &setup.all()).rules("error"),
                [""; 0],
                "{name}"
            );

            let mut again = setup.all();
            let template = again
                .iter_mut()
                .find(|it| text(&it["kind"]).starts_with(&plane.kind));
            template.unwrap()["spec"]["template"]["spec"] = spec;
            let patches = classnet("plan", &again).cluster()["patches"].take();
            assert!(
                items(&patches)
                    .iter()
                    .all(|it| it["role"] != "controlPlane"),
                "{name}: {patches}"
            );
        }
    }
}

#[test]
fn each_case_draws_its_findings_and_no_others() {
    let table: BTreeMap<String, BTreeMap<String, String>> =
        serde_json::from_value(yaml(include_str!("control_planes.yaml"))).unwrap();
    let cases = table
        .par_iter()
        .flat_map(|(plane, cases)| cases.par_iter().map(move |case| (plane, case)));
    let fault = |(plane, (case, expected)): (&String, (&String, &String))| {
        let output = classnet("check", &setup(&format!("plane: {plane}")).with(case).all());
        let findings = Value::from(output.findings());
        (rules(&output) != *expected).then(|| format!("{plane}, {case:?}: {findings}"))
    };
    let faults: Vec<_> = cases.filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_built_in_range_stays_where_it_arrived_and_is_otherwise_the_control_planes_own() {
    for (plane, pods, services) in [
        ("rke2", "10.244.0.0/16", "10.96.0.0/12"),
        ("kamaji", "10.244.0.0/16", "10.96.0.0/12"),
        ("k3s", "10.42.0.0/16", "10.43.0.0/16"),
        ("eks", "", "10.96.0.0/12"),
        ("aks", "", "10.0.0.0/16"),
        ("gke", "", ""),
    ] {
        let network = classnet("plan", &setup(&format!("plane: {plane}")).all())
            .ok()
            .cluster()["network"]
            .take();
        let [ours, theirs] = ["pods", "services"]
            .map(|key| items(&network[key]).iter().map(text).collect::<String>());
        assert_eq!(
            (ours.as_str(), theirs.as_str()),
            (pods, services),
            "{plane}"
        );
    }
}

#[test]
fn plan_shows_no_value_that_does_not_arrive() {
    let output = classnet(
        "plan",
        &setup(&format!("plane: eks, {EVERYTHING}"))
            .with("settings: {skipPhases.join: preflight}")
            .all(),
    );
    let cluster = output.cluster();
    let values: Vec<_> = items(&cluster["values"])
        .iter()
        .map(|it| [text(&it["name"]), text(&it["value"])])
        .collect();
    let expected = [
        ["services", "10.48.0.0/16"],
        ["dnsDomain", "cluster.local"],
        ["skipPhases.init", "addon/kube-proxy"],
    ];
    assert_eq!(values, expected);
    // The family, pods, domain, two masks, override, CoreDNS, names and join phases.
    assert_eq!(
        output.rules("warning"),
        ["value-not-delivered"; 9],
        "{}",
        output.out
    );
}

#[test]
fn plan_shows_an_add_on_that_is_taken_out() {
    let objects = setup("plane: kamaji, values: {skipPhases: {init: [addon/kube-proxy]}}").all();
    let output = run(&mut command("plan -"), stream(&objects).as_bytes()).ok();
    assert_has(&output.out, &["- addons/kubeProxy"]);
}

#[test]
fn kamajis_workers_dial_a_name_that_its_certificate_has() {
    let setup = setup("plane: kamaji, settings: {controlPlaneEndpoint: api.example}");
    assert_eq!(
        rendered(&setup, "controlPlane")["network"]["certSANs"],
        json!(["api.example"])
    );
    let join = &rendered(&setup, "bootstrap")["joinConfiguration"];
    assert_eq!(
        join["discovery"]["bootstrapToken"]["apiServerEndpoint"],
        "api.example:6443"
    );
}

#[test]
fn a_users_mask_replaces_the_templates_flag_in_its_spelling() {
    let flags = "planeSpec: {serverConfig: {kubeControllerManager: {extraArgs: [--node-cidr-mask-size=24, v=2]}}}";
    let setup = setup(&format!(
        "plane: rke2, {flags}, values: {{networking: {{nodeMaskSize: {{ipv4: 23}}}}}}"
    ));
    let spec = rendered(&setup, "controlPlane");
    assert_eq!(
        spec["serverConfig"]["kubeControllerManager"]["extraArgs"],
        json!(["node-cidr-mask-size=23", "v=2"])
    );
}

#[test]
#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]
fn the_providers_own_classes_get_no_error() {
    let placeholder = regex::Regex::new(r"\$\{(\w+)").unwrap();
    let folders: Vec<_> = std::fs::read_dir(shared().join("distributions/classes"))
        .unwrap()
        .collect();
    assert_eq!(folders.len(), 5);
    for folder in folders.into_iter().map(|entry| entry.unwrap().path()) {
        let mut check = command("check --attach -o json");
        for file in std::fs::read_dir(&folder).unwrap() {
            for groups in placeholder.captures_iter(&read(file.unwrap().path())) {
                let name = &groups[1];
                let is_number = name.ends_with("COUNT") || name.ends_with("SIZE");
                let other = if name.ends_with("VERSION") {
                    "v1.34.3"
                } else {
                    "default"
                };
                check.env(name, if is_number { "3" } else { other });
            }
        }
        check.env("CLASS_NAME", "rke2-class");
        let output = run(check.arg(&folder), b"").ok();
        let report = output.json();
        assert_eq!(
            items(&report["clusters"]).len() + items(&report["classes"]).len(),
            1,
            "{folder:?}"
        );
    }
}
