//! What an edit of a running control plane's own fields does.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::rules;
use crate::support::cli::diff;
use crate::support::fixtures::setup;
use crate::support::{items, yaml};

/// The control plane, its old and new settings, the effect of every change, and the expected rules.
#[derive(Debug, Deserialize)]
struct Case(String, Value, Value, String, String);

#[test]
fn each_edit_has_its_effect_and_findings() {
    let cases: Vec<Case> = serde_json::from_value(yaml(include_str!("edits.yaml"))).unwrap();
    cases.par_iter().for_each(|case| {
        let Case(plane, old, new, effect, expected) = case;
        let [old, new] = [old, new]
            .map(|settings| setup(&format!("plane: {plane}, planeSpec: {settings}")).all());
        let output = diff("-o json", &old, &new);
        let changes = output.cluster()["changes"].take();
        let changes: Vec<_> = items(&changes)
            .iter()
            .filter(|change| change["role"] == "controlPlane")
            .collect();
        assert!(!changes.is_empty(), "{case:?}: {}", output.out);
        assert!(
            changes.iter().all(|change| change["effect"] == *effect),
            "{case:?}: {}",
            output.out
        );
        assert_eq!(rules(&output), *expected, "{case:?}: {}", output.out);
    });
}

#[test]
fn upgrade_replaces_only_a_control_plane_that_has_machines() {
    for (plane, expected) in [
        ("kamaji", false),
        ("k0smotron", false),
        ("eks", false),
        ("k3s", true),
    ] {
        let old = setup(&format!("plane: {plane}, version: v1.33.4"));
        let output = diff("-o json", &old.all(), &old.with("version: v1.34.3").all());
        assert_eq!(
            output.cluster()["replaces"]["controlPlane"],
            json!(expected),
            "{}",
            output.out
        );
    }
}
