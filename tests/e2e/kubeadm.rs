//! classnet beside real kubeadm binaries.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::cli::{classnet, run, stream};
use crate::support::fixtures::{network_in_template, setup};
use crate::support::{assert_has, items, text};
use crate::tools;

fn generate(random: &mut fastrand::Rng) -> Value {
    // Mostly right, so that one mistake at a time decides.
    fn pick(random: &mut fastrand::Rng, right: &[&str], odd: &[&str]) -> String {
        let choices = if random.u8(..100) < 12 { odd } else { right };
        choices[random.usize(..choices.len())].into()
    }
    let is_dual = random.u8(..4) == 0;
    let mut ranges = |ipv4: &str, ipv6: &str, usual: [u8; 2]| {
        let [short, long] = usual.map(|usual| {
            if random.u8(..8) == 0 {
                random.u8(..usual.saturating_mul(2).min(131))
            } else {
                usual
            }
        });
        let (ipv4, ipv6) = (format!("{ipv4}/{short}"), format!("{ipv6}/{long}"));
        let both = format!("{ipv4},{ipv6}");
        let odd = [
            "10.1.0.0",
            "10.1.0.0/33",
            "010.1.0.0/16",
            "10.1.0.0/16, fd01::/56",
            "10.1.0.0/16,10.2.0.0/16",
            "::ffff:10.1.0.0/112",
            "x",
            ",",
            &ipv6,
        ];
        pick(random, &[if is_dual { &both } else { &ipv4 }], &odd)
    };
    let (pods, services) = (
        ranges("10.32.0.0", "fd00:32::", [16, 56]),
        ranges("10.96.0.0", "fd00:96::", [16, 112]),
    );
    let endpoints = [
        "a:b",
        "a.example:0",
        "a.example:65536",
        "A.example",
        "https://a",
        "[::1",
        "[2001:db8::1]",
        "2001:db8::1",
        "a_b:1",
        ":6443",
        "a.example:",
        "a.example.:1",
        "192.0.2.1:+1",
    ];
    let mut flags = json!({});
    for (flag, usual) in [
        ("node-cidr-mask-size-ipv4", "24"),
        ("node-cidr-mask-size-ipv6", "64"),
        ("node-cidr-mask-size", "24"),
    ] {
        if random.u8(..6) == 0 {
            let any = random.u8(..130).to_string();
            flags[flag] = pick(
                random,
                &[usual, &any],
                &["", "x", "024", "-1", "0x18", "24.0"],
            )
            .into();
        }
    }
    if random.u8(..12) == 0 {
        flags["allocate-node-cidrs"] =
            pick(random, &["false", "true"], &["False", "0", "no"]).into();
    }
    json!({
        "podSubnet": pods,
        "serviceSubnet": services,
        "dnsDomain": pick(random, &["cluster.local", "a-1.example"], &["A.example", "a..b", "-a", "a_b", "a.", "*.a", "1", &"a".repeat(254), &"a".repeat(64)]),
        "controlPlaneEndpoint": pick(random, &["", "a.example:6443", "192.0.2.1", "[2001:db8::1]:443"], &endpoints),
        "certSANs": [pick(random, &["a.example", "*.a.example", "192.0.2.7", "::1"], &["a:1", "a_b", "A.example", "*", "a.*.b", "10.0.0.0/8", "a.", " a"])],
        "controllerManagerArgs": flags,
    })
}

fn kubeadm_accepts(case: &Value) -> bool {
    let flags = case["controllerManagerArgs"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| json!({"name": name, "value": value}));
    let file = stream(&[
        json!({"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "InitConfiguration", "localAPIEndpoint": {"advertiseAddress": "192.0.2.1"}}),
        json!({
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "ClusterConfiguration",
            "kubernetesVersion": "v1.34.3",
            "networking": {"podSubnet": case["podSubnet"], "serviceSubnet": case["serviceSubnet"], "dnsDomain": case["dnsDomain"]},
            "controlPlaneEndpoint": case["controlPlaneEndpoint"],
            "apiServer": {"certSANs": case["certSANs"]},
            "controllerManager": {"extraArgs": flags.collect::<Value>()},
        }),
    ]);
    run(
        Command::new(tools::kubeadm("1.34")).args(["config", "validate", "--config", "/dev/stdin"]),
        &file.as_bytes()[4..],
    )
    .code
        == 0
}

#[test]
fn classnet_passes_nothing_that_kubeadm_refuses() {
    let mut random = fastrand::Rng::with_seed(20_261_225);
    let cases: Vec<_> = std::iter::repeat_with(|| generate(&mut random))
        .take(600)
        .collect();
    let objects: Vec<_> = cases
        .iter()
        .enumerate()
        .flat_map(|(index, case)| network_in_template(&format!("case-{index:03}"), case))
        .collect();
    let report = classnet("check --capi 1.10", &objects).json();
    let passes = items(&report["clusters"]).iter().map(|cluster| {
        items(&cluster["findings"])
            .iter()
            .all(|finding| finding["severity"] != "error")
    });
    let verdicts: Vec<_> = cases
        .par_iter()
        .map(kubeadm_accepts)
        .collect::<Vec<_>>()
        .into_iter()
        .zip(passes)
        .collect();

    let missed: Vec<_> = cases
        .iter()
        .zip(&verdicts)
        .filter(|(_, verdict)| **verdict == (false, true))
        .map(|(case, _)| case.to_string())
        .collect();
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    let count = |verdict| verdicts.iter().filter(|other| **other == verdict).count();
    println!(
        "both refuse {}, both accept {}, only classnet refuses {}",
        count((false, false)),
        count((true, true)),
        count((true, false))
    );
    assert!(verdicts.len() == 600 && count((false, false)) > 150 && count((true, true)) > 100);
}

/// kubeadm reads the names before it runs any phase, and stops at the first that it does not know. So a last, unknown
/// name keeps it from doing anything at all.
fn first_unknown(minor: &str, command: &str, names: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut kubeadm = Command::new(tools::kubeadm(minor));
    kubeadm
        .env("KUBEADM_INIT_DRYRUN_DIR", folder.path())
        .env("KUBEADM_JOIN_DRYRUN_DIR", folder.path());
    kubeadm.args([
        command,
        "--dry-run",
        "--cri-socket=unix:///none",
        "--node-name=node",
        "--skip-phases",
        &[names, &["the-end"]].concat().join(","),
    ]);
    match command {
        "init" => kubeadm.args([
            "--apiserver-advertise-address=192.0.2.1",
            &format!("--kubernetes-version=v{minor}.0"),
        ]),
        _ => kubeadm.args([
            "127.0.0.1:1",
            "--token=abcdef.0123456789abcdef",
            "--discovery-token-unsafe-skip-ca-verification",
        ]),
    };
    let error = run(&mut kubeadm, b"").refused();
    error
        .split_once("invalid phase name: ")
        .unwrap_or_else(|| panic!("{error}"))
        .1
        .split_whitespace()
        .next()
        .unwrap()
        .into()
}

/// Phases that some versions have and `--help` does not list, and one that none has.
pub const HIDDEN: &str = "wait-control-plane check-etcd etcd-join kubelet-wait-bootstrap control-plane-join/update-status control-plane-join/etcd etcd/all";

/// The phases that `--help` lists.
pub fn listed(kubeadm: &Path, command: &str) -> Vec<String> {
    let help = run(Command::new(kubeadm).args([command, "--help"]), b"");
    let help = help.ok().out;
    let mut parent = "";
    let names = help
        .split("```")
        .nth(1)
        .unwrap()
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let names = names.flat_map(|name| match name.starts_with('/') {
        true => vec![format!("{parent}{name}"), format!("{parent}/all")],
        false => vec![std::mem::replace(&mut parent, name).into(), name.into()],
    });
    names.filter(|name| !name.is_empty()).collect()
}

#[test]
fn the_phase_table_is_that_of_the_real_binaries() {
    let mut names: BTreeSet<String> = HIDDEN.split(' ').map(Into::into).collect();
    names.extend(
        tools::kubeadm_minors()
            .flat_map(|minor| {
                ["init", "join"].map(|command| listed(&tools::kubeadm(minor), command))
            })
            .flatten(),
    );
    assert!(names.len() > 55, "{names:?}");
    let pairs: Vec<_> = tools::kubeadm_minors()
        .flat_map(|minor| ["init", "join"].map(|command| (minor, command)))
        .collect();
    pairs.into_par_iter().for_each(|(minor, command)| {
        let mut setup = setup(&format!("version: v{minor}.0"));
        setup.0["values"] = json!({"skipPhases": {command: names}});
        let findings = classnet("check", &setup.all()).findings();
        let refusals = findings.iter().filter(|finding| {
            ["unknown-phase", "init-phase-in-join"].contains(&text(&finding["rule"]))
        });
        let is_refused = |name: &&str| {
            refusals
                .clone()
                .any(|finding| text(&finding["message"]).contains(&format!(" phase {name} (")))
        };
        let (refused, known): (Vec<_>, Vec<_>) =
            names.iter().map(String::as_str).partition(is_refused);
        assert_eq!(
            first_unknown(minor, command, &known),
            "the-end",
            "kubeadm {command} {minor}"
        );
        for name in refused {
            assert_eq!(
                first_unknown(minor, command, &[name]),
                name,
                "kubeadm {command} {minor}"
            );
        }
    });
}

#[test]
fn check_reports_what_a_real_kubeadm_objects_to() {
    let check = |changes: &str| {
        classnet(
            &format!("check --kubeadm-bin {}", tools::kubeadm("1.34").display()),
            &setup(changes).all(),
        )
    };
    let refused = check("controlPlane: {clusterConfiguration: {featureGates: {NoSuchGate: true}}}");
    assert_eq!(refused.rules("error"), ["kubeadm-refuses"]);
    assert_has(&refused.out, &["NoSuchGate"]);

    let filled_on_node = r#"settings: {ipFamily: IPv6}, controlPlane: {initConfiguration: {nodeRegistration: {name: "{{ ds.meta_data.hostname }}"}}}"#;
    assert_eq!(check(filled_on_node).ok().findings(), [] as [Value; 0]);
    assert_eq!(
        check("version: v1.30.3").ok().rules("warning"),
        ["not-evaluated"]
    );
}
