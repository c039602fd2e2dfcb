//! `eject`'s edits of a class.

use serde_json::{Value, json};

use super::VARIABLE;
use super::patches::Patches;
use crate::capi::Class;
use crate::change::procedure::set_named;
use crate::files::Entry;
use crate::json::put;
use crate::network::{Defaults, Mode};
use crate::plan::CompiledClass;

const PATCHES: [&str; 2] = ["spec", "patches"];

/// A class on its way out. Each state builds on the one before.
pub struct ClassStates {
    pub written: Value,
    pub with_patches: Value,
    pub without_defaults: Value,
    pub without_classnet: Value,
}

impl ClassStates {
    pub fn new(class: &Entry<Class>, compiled: &CompiledClass, patches: Patches) -> Self {
        let written = class.value();
        let entry_name = compiled.policy.entry.as_deref().unwrap_or_default();
        let mut entries = written["spec"]["patches"]
            .as_array()
            .cloned()
            .unwrap_or_default();
        let position = entries.iter().position(|entry| entry["name"] == entry_name);
        let position = position.unwrap_or_default();
        let mut our_entry = entries.get(position).cloned().unwrap_or_default();

        let mut with_patches = written.clone();
        let missing = patches.missing_from(&entries);
        entries.splice(position..position, missing);
        put(&mut with_patches, &PATCHES, entries.into());
        let variables = &class.object.spec.variables;
        if !variables.iter().any(|variable| variable.name == VARIABLE) {
            define_variable(&mut with_patches);
        }

        let mut without_defaults = with_patches.clone();
        switch_off_defaults(&mut our_entry, &compiled.defaults);
        set_named(&mut without_defaults, &PATCHES, entry_name, Some(our_entry));

        let mut without_classnet = without_defaults.clone();
        set_named(&mut without_classnet, &PATCHES, entry_name, None);
        Self {
            written,
            with_patches,
            without_defaults,
            without_classnet,
        }
    }
}

fn define_variable(class: &mut Value) {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let definition = json!({
        "name": VARIABLE,
        "required": false,
        "schema": {"openAPIV3Schema": schema},
    });
    set_named(class, &["spec", "variables"], VARIABLE, Some(definition));
}

/// Those that reach a running Cluster.
fn switch_off_defaults(entry: &mut Value, defaults: &Defaults) {
    let mut set = |key, value: &str| put(entry, &["external", "settings", key], value.into());
    if defaults.join_phases.is_some() {
        set("skipPhases.join", "");
    }
    if defaults.mode == Mode::Always {
        set("defaults", "frozen");
    }
}
