//! Join phases in the middle of an upgrade, while workers are a version behind.

use serde_json::{Value, json};

use crate::support::server::{Server, VALIDATE};
use crate::support::{assert_has, text};
use crate::{patched, recorded, variable};

const OLD: &str = "v1.30.3";
const NEW: &str = "v1.31.4";
const SINCE_1_31: &str = "kubelet-wait-bootstrap";
const UNTIL_1_30: &str = "control-plane-join/update-status";

struct Versions {
    topology: &'static str,
    control_plane: &'static str,
    workers: &'static str,
}

const BEFORE: Versions = Versions {
    topology: OLD,
    control_plane: OLD,
    workers: OLD,
};
const ALL_LAG: Versions = Versions {
    topology: NEW,
    ..BEFORE
};
const WORKERS_LAG: Versions = Versions {
    control_plane: NEW,
    ..ALL_LAG
};
const AFTER: Versions = Versions {
    workers: NEW,
    ..WORKERS_LAG
};

/// What `validate-v1` says when every machine skips this phase.
fn verdict(server: &Server, versions: &Versions, phase: &str) -> Value {
    let mut request = recorded();
    variable(&mut request, "skipPhases")["join"] = json!([phase]);
    variable(&mut request, "builtin")["cluster"]["topology"]["version"] = versions.topology.into();
    for item in request["items"].as_array_mut().unwrap() {
        for (group, version) in [
            ("controlPlane", versions.control_plane),
            ("machineDeployment", versions.workers),
        ] {
            if let Some(field) = item.pointer_mut(&format!("/variables/0/value/{group}/version")) {
                *field = version.into();
            }
        }
    }
    server.call(VALIDATE, &patched(server, request))
}

#[test]
fn a_phase_of_the_new_version_passes_at_every_step() {
    let server = Server::standalone(&[]);
    for versions in [ALL_LAG, WORKERS_LAG, AFTER] {
        let verdict = verdict(&server, &versions, SINCE_1_31);
        assert_eq!(verdict["status"], "Success", "{verdict}");
    }
}

#[test]
fn a_phase_that_the_upgrade_will_not_put_right_fails() {
    let server = Server::standalone(&[]);
    for (versions, phase) in [
        (BEFORE, SINCE_1_31),
        (ALL_LAG, "prefligth"),
        (WORKERS_LAG, "prefligth"),
        (WORKERS_LAG, UNTIL_1_30),
        (AFTER, UNTIL_1_30),
    ] {
        let verdict = verdict(&server, &versions, phase);
        assert_eq!(verdict["status"], "Failure", "{phase}");
        assert_has(text(&verdict["message"]), &["[unknown-phase]", phase]);
    }
}

#[test]
fn a_phase_of_the_old_version_passes_until_a_group_leaves_it() {
    let server = Server::standalone(&[]);
    for versions in [BEFORE, ALL_LAG] {
        let verdict = verdict(&server, &versions, UNTIL_1_30);
        assert_eq!(verdict["status"], "Success", "{verdict}");
    }
}
