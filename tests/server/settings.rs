//! What a standalone server does with settings that it cannot read.

use serde_json::{Value, json};

use crate::recorded;
use crate::support::server::{PATCHES, Server, VALIDATE, apply_patches};
use crate::support::{assert_has, text};

fn with_setting(key: &str, value: &str) -> Value {
    let mut request = recorded();
    request["settings"] = json!({"certSANs": "a.example"});
    request["settings"][key] = value.into();
    request
}

#[test]
fn a_bad_policy_key_changes_no_answer() {
    let server = Server::standalone(&[]);
    let usual = server.call(PATCHES, &with_setting("os", ""));
    for (key, value) in [
        ("reserved", "10.8.0.0/16"),
        ("reserverd", "vpn=10.8.0.0/16"),
        ("nodes", "everywhere"),
        ("nodesFrom", "nowhere"),
        ("nodesForm", "variable:subnet"),
        ("rules.host-bits", "loud"),
        ("rules.host-bit", "error"),
        ("rule.host-bits", "error"),
        ("kubernetesVersions", "new ones"),
        ("kubernetesVersion", ">=1.31"),
        ("os", "plan9"),
        ("containerRuntime", "rkt"),
    ] {
        let request = with_setting(key, value);
        let response = server.call(PATCHES, &request);
        assert_eq!(response, usual, "{key}");
        let verdict = server.call(VALIDATE, &apply_patches(request, &response));
        assert_eq!(verdict["status"], "Success", "{key}: {verdict}");
    }
}

#[test]
fn a_key_that_resembles_none_changes_no_patch() {
    let server = Server::standalone(&[]);
    assert_eq!(
        server.call(PATCHES, &with_setting("maintainer", "platform team")),
        server.call(PATCHES, &with_setting("os", ""))
    );
}

/// Patches made without such a key would replace machines.
#[test]
fn a_bad_or_misspelt_default_fails_the_patches() {
    let server = Server::standalone(&[]);
    for (key, value) in [
        ("certSANs", "a_b:c"),
        ("certSAN", "b.example"),
        ("certsans", "b.example"),
        ("skipPhases.join", &"a".repeat(257)),
        ("skipPhase.join", "preflight"),
        ("variablePrefix", "a.b"),
        ("variablePrefx", "net-"),
        ("defaults", "sometimes"),
        ("default", "always"),
        ("pods", "10.32.0.0"),
        ("ipFamily", "IPv5"),
        ("dnsDomain", "{name}.example"),
        ("nodeMaskSize.ipv4", "big"),
        ("controlPlaneEndpont", "192.0.2.10"),
    ] {
        let response = server.call(PATCHES, &with_setting(key, value));
        assert_eq!(response["status"], "Failure", "{key}");
        assert_eq!(response["items"], Value::Null, "{key}");
        assert_has(text(&response["message"]), &[key]);
    }
}
