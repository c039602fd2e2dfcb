//! What `audit --running` does with a kubeconfig Secret that leads to no cluster. `tests/e2e/boot` has real ones.

use std::net::TcpListener;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::api::Verb;
use crate::site::Site;
use crate::support::fixtures::setup;
use crate::support::{assert_has, items, text};

fn store(site: &Site, cluster: &str, kubeconfig: &str) {
    site.api.put(json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"namespace": "default", "name": format!("{cluster}-kubeconfig")},
        "data": {"value": BASE64_STANDARD.encode(kubeconfig)},
    }));
}

/// For a listener that never answers, with these changes.
fn kubeconfig(server: &TcpListener, cluster: Value, user: Value) -> String {
    let address = server.local_addr().unwrap();
    let mut own = json!({"server": format!("https://{address}"), "insecure-skip-tls-verify": true});
    json_patch::merge(&mut own, &cluster);
    let kubeconfig = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": own}],
        "users": [{"name": "a", "user": user}],
    });
    kubeconfig.to_string()
}

/// Why each Cluster's workload cluster was not read.
fn reasons(site: &Site, flags: &str) -> Vec<String> {
    let report = site
        .command(&format!("audit --running {flags}"))
        .ok()
        .json();
    let mut reasons = Vec::new();
    for cluster in items(&report["clusters"]) {
        assert!(cluster["running"].is_null());
        assert_eq!(cluster["unchecked"][0]["what"], "controlPlane");
        reasons.push(text(&cluster["unchecked"][0]["reason"]).to_owned());
    }
    reasons
}

#[test]
fn a_kubeconfig_can_run_no_program_and_read_no_file() {
    let site = Site::with(&setup(""));
    site.run(&setup(""));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("made-by-the-plugin");
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/usr/bin/touch", "args": [file]});
    let provider =
        json!({"name": "gcp", "config": {"cmd-path": "/usr/bin/touch", "cmd-args": file}});
    let plain = format!("http://{}", server.local_addr().unwrap());
    for (cluster, user, reason) in [
        (
            json!({}),
            json!({"exec": exec}),
            "a credential plugin in exec",
        ),
        (
            json!({}),
            json!({"auth-provider": provider}),
            "a credential plugin",
        ),
        (
            json!({}),
            json!({"tokenFile": file}),
            "a local file in tokenFile",
        ),
        (
            json!({}),
            json!({"client-key": file}),
            "a local file in client-key",
        ),
        (
            json!({}),
            json!({"client-certificate": file}),
            "a local file",
        ),
        (
            json!({"certificate-authority": file}),
            json!({}),
            "a local file",
        ),
        (json!({"proxy-url": plain}), json!({}), "a proxy"),
        (json!({"server": plain}), json!({}), "not an https address"),
    ] {
        store(&site, "blue", &kubeconfig(&server, cluster, user));
        assert_has(&reasons(&site, "")[0], &[reason]);
    }
    assert!(!file.exists());
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err(), "it was dialled");
}

#[test]
fn each_cluster_that_cannot_be_read_is_unchecked_with_its_reason() {
    let site = Site::with(&setup(""));
    for name in ["a", "b", "c"] {
        site.run(&setup(&format!("name: {name}")));
    }
    site.apply_cluster(&setup("name: d")).admitted();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    store(&site, "a", &kubeconfig(&server, json!({}), json!({})));
    store(&site, "b", "token: [sesame");

    let reasons = reasons(&site, "--timeout 3s");
    assert_has(&reasons[0], &["it took more than 3s"]);
    assert_has(&reasons[1], &["no usable kubeconfig"]);
    assert!(!reasons[1].contains("sesame"));
    assert_has(&reasons[2], &["there is no Secret default/c-kubeconfig"]);
    assert_has(&reasons[3], &["not provisioned"]);
}

#[test]
fn neither_the_server_nor_a_plain_audit_reads_a_secret() {
    let site = Site::with(&setup(""));
    site.run(&setup(""));
    site.command("audit").ok();
    assert_eq!(site.api.count(Verb::Get, "secrets"), 0);
    reasons(&site, "");
    assert_eq!(site.api.count(Verb::Get, "secrets"), 1);
}
