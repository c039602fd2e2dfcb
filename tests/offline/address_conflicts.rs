//! Limits that no author can bypass, and the addresses that pools avoid.

use serde_json::{Value, json};

use crate::pull_requests::with_extension_config;
use crate::support::cli::{Output, classnet, diff};
use crate::support::fixtures::{Setup, setup};
use crate::support::{assert_has, items, text};

const RESERVED_PODS: &str = "settings: {reserved: vpn=10.8.0.0/16}, pods: [10.8.0.0/16]";
const ENDPOINT_POOL: &str = "settings: {endpointPool: 192.0.2.10-192.0.2.20}";

fn check(changes: &str) -> Output {
    classnet("check", &setup(changes).all())
}

fn with_endpoint(base: &Setup, name: &str, host: &str, port: u16) -> Setup {
    base.with(&format!(
        "name: {name}, cluster: {{spec: {{controlPlaneEndpoint: {{host: {host}, port: {port}}}}}}}"
    ))
}

/// The objects of `first`, and the Cluster of `second`.
fn combine(first: &Setup, second: &Setup) -> Vec<Value> {
    [first.all(), vec![second.cluster()]].concat()
}

#[test]
fn a_reference_without_evidence_does_not_bypass_reserved() {
    for reference in ["controlPlaneRef", "infrastructureRef"] {
        let forged = setup(RESERVED_PODS).with(&format!(
            "cluster: {{spec: {{paused: true, {reference}: {{name: blue}}}}}}"
        ));
        let output = classnet("check", &forged.all());
        assert_eq!(output.rules("error"), ["reserved-overlap"]);
        assert_eq!(output.rules("warning"), ["record-missing"]);
        assert_eq!(
            diff("-o json", &forged.class(), &forged.all()).rules("error"),
            ["reserved-overlap"]
        );
        for evidence in ["uid: a", "resourceVersion: '7'"] {
            let exported = forged.with(&format!("cluster: {{metadata: {{{evidence}}}}}"));
            assert_eq!(
                classnet("check", &exported.all()).ok().rules("warning"),
                ["reserved-overlap"]
            );
        }
    }
}

#[test]
fn reserved_adds_up_over_the_extension_config_and_the_class() {
    let shared = json!({"reserved": "datacenter=10.200.0.0/16"});
    let check_with_config = |changes: &str| {
        classnet(
            "check",
            &with_extension_config(&setup(changes), shared.clone()),
        )
    };
    let inherited =
        check_with_config("settings: {reserved: vpn=10.8.0.0/16}, pods: [10.200.0.0/16]");
    assert_eq!(inherited.rules("error"), ["reserved-overlap"]);
    assert_has(
        &inherited.out,
        &["datacenter=10.200.0.0/16 (ExtensionConfig setting reserved)"],
    );
    assert_has(
        &check_with_config(RESERVED_PODS).out,
        &["vpn=10.8.0.0/16 (class setting reserved)"],
    );
    check_with_config("settings: {reserved: ''}, pods: [10.200.0.0/16]").ok();
}

#[test]
fn a_class_without_the_entry_is_validated_like_no_class() {
    let output = check("settings: null, pods: [10.96.0.0/16], services: [10.96.0.0/16]");
    assert_eq!(output.rules("error"), ["pod-service-overlap"]);
    let reserved = with_extension_config(
        &setup("settings: null, pods: [10.8.0.0/16]"),
        json!({"reserved": "vpn=10.8.0.0/16"}),
    );
    assert_eq!(
        classnet("check", &reserved).rules("error"),
        ["reserved-overlap"]
    );
    let valid = check("settings: null, pods: [10.244.0.0/16]").ok();
    assert_eq!(valid.rules("warning"), ["not-attached"]);
}

#[test]
fn a_block_avoids_each_address_that_the_class_names() {
    let pool = setup("settings: {podPool: '10.128.0.0/9:16', services: 172.20.0.0/16}");
    for changes in [
        "settings: {proxy.http: 'http://10.128.0.80:3128'}",
        "values: {networking: {proxy: {https: 'http://10.128.0.80'}}}",
        "machine: {dnsServers: [10.128.0.53]}",
        "infrastructure: {server: 10.128.0.7}",
        "controlPlane: {clusterConfiguration: {imageRepository: '10.128.0.5:5000/k8s'}}",
        "worker: {files: [{path: /etc/hosts.toml, content: 'server = \"https://10.128.0.5\"'}]}",
    ] {
        let output = classnet("check", &pool.with(changes).all()).ok();
        assert_eq!(
            output.cluster()["network"]["pods"],
            json!(["10.129.0.0/16"]),
            "{changes}"
        );
        let covering = classnet(
            "check",
            &pool.with(changes).with("pods: [10.128.0.0/16]").all(),
        );
        assert_eq!(
            covering.findings()[0]["rule"],
            "address-overlap",
            "{changes}"
        );
    }
}

#[test]
fn an_endpoint_pool_avoids_reserved_and_named_addresses() {
    let pool = setup(ENDPOINT_POOL);
    for (changes, expected) in [
        ("settings: {reserved: lab=192.0.2.8/29}", "192.0.2.16:6443"),
        ("machine: {nameservers: [192.0.2.10]}", "192.0.2.11:6443"),
        (
            "settings: {proxy.http: 'http://192.0.2.10:3128'}",
            "192.0.2.11:6443",
        ),
        ("settings: {certSANs: 192.0.2.10}", "192.0.2.10:6443"),
    ] {
        let output = classnet("check", &pool.with(changes).all()).ok();
        assert_eq!(
            output.cluster()["network"]["clusterEndpoint"],
            expected,
            "{changes}"
        );
    }
    let reserved = pool.with("settings: {reserved: lab=192.0.2.0/24}");
    let exhausted = classnet("check", &reserved.all());
    assert_eq!(exhausted.rules("error"), ["pool-exhausted"]);
    assert_has(&exhausted.out, &["lab=192.0.2.0/24"]);
    let written = with_endpoint(&reserved, "blue", "192.0.2.12", 6443);
    assert_eq!(
        classnet("check", &written.all()).rules("error"),
        ["reserved-overlap"]
    );
}

#[test]
fn an_address_of_a_pool_is_unique_with_any_port_and_any_waiver() {
    let pool = setup(ENDPOINT_POOL)
        .with("cluster: {metadata: {annotations: {classnet.dev/waive: endpoint-shared}}}");
    let first = with_endpoint(&pool, "a", "192.0.2.10", 6443);
    for port in [6443, 8443] {
        for changes in ["", "classless: true"] {
            let second = with_endpoint(&pool.with(changes), "b", "192.0.2.10", port);
            let output = classnet("check", &combine(&first, &second));
            assert_eq!(
                output.rules("error"),
                ["endpoint-shared"; 2],
                "{port} {changes}"
            );
        }
    }
    let outside = [("a", 6443), ("b", 8443)]
        .map(|(name, port)| with_endpoint(&pool, name, "192.0.2.99", port));
    classnet("check", &combine(&outside[0], &outside[1])).ok();
}

#[test]
fn diff_does_not_deny_an_address_for_an_assumed_one() {
    let running = setup(ENDPOINT_POOL);
    let added = with_endpoint(&running, "green", "192.0.2.10", 6443);
    let output = diff("-o json", &running.all(), &combine(&running, &added)).ok();
    let green = &output.json()["clusters"][1];
    let rules: Vec<_> = items(&green["findings"])
        .iter()
        .map(|finding| &finding["rule"])
        .collect();
    assert_eq!(rules, ["not-evaluated"]);
}

#[test]
fn an_overlap_with_stated_machine_addresses_is_an_error() {
    let machines = "provider: VSphere, machine: {network: {devices: [{ipAddrs: [10.244.1.5/24]}]}}";
    let subnet = "provider: OpenStack, infrastructure: {managedSubnets: [{cidr: 10.244.1.0/24}]}";
    for (changes, more, severity) in [
        (machines, "", "error"),
        (machines, "settings: {nodes: 192.0.2.0/24}", "error"),
        (
            subnet,
            "values: {networking: {nodes: [192.0.2.0/24]}}",
            "error",
        ),
        (subnet, "settings: {nodes: 192.0.2.0/24}", "warning"),
        (subnet, "running: true, pods: [10.244.0.0/16]", "warning"),
        ("provider: AWS, pods: [10.0.0.0/16]", "", "warning"),
    ] {
        let output = classnet("check", &setup(changes).with(more).all());
        assert_eq!(
            output.rules(severity),
            ["provider-overlap"],
            "{changes}, {more}"
        );
    }
    let waived = setup(subnet).with(
        "pods: [172.20.0.0/16], settings: {reserved: vpn=10.244.0.0/16}, cluster: {metadata: {annotations: {classnet.dev/waive: provider-overlap}}}",
    );
    assert_eq!(
        classnet("check", &waived.all()).rules("error"),
        ["provider-overlap"]
    );
}

#[test]
fn a_cluster_without_a_class_that_covers_a_pool_gets_one_warning() {
    let pool = setup("settings: {podPool: '10.128.0.0/9:16'}");
    let legacy = pool.with("name: legacy, classless: true, pods: [10.128.0.0/9]");
    for objects in [combine(&pool, &legacy), legacy.all()] {
        let output = classnet("check", &objects).ok();
        assert_eq!(output.rules("warning"), ["pool-covered"]);
        let report = output.json();
        let last = items(&report["clusters"]).last().unwrap();
        assert_has(text(&last["findings"][0]["message"]), &["10.128.0.0/9:16"]);
    }
}

#[test]
fn credentials_in_no_proxy_are_not_quoted() {
    for changes in [
        "settings: {proxy.noProxy: 'a.example, http://user:hunter2@proxy.example'}",
        "values: {networking: {proxy: {noProxy: ['user:hunter2@proxy.example']}}}",
        "values: {networking: {proxy: ['http://user:hunter2@proxy.example']}}",
    ] {
        let output = check(changes);
        assert_eq!(output.code, 1, "{changes}");
        assert!(!output.out.contains("hunter2"), "{}", output.out);
    }
}
