//! Defaults and checks for the variables that a class defines itself.

mod cel;
mod cel_checks;
mod cel_library;
mod cel_types;
mod cel_values;
mod checks;
mod defaults;
mod mismatch;

use std::collections::BTreeMap;

use serde_json::Value;

use self::cel::{Failure, Rules};
pub use self::cel_types::find_cel_syntax_error;
pub use self::checks::check_variables;
use self::defaults::with_defaults;
use self::mismatch::{Mismatch, mismatches};
use super::Trouble;
use super::TroubleKind::{InvalidVariable, Skipped};
use super::trouble::check_possible_versions;
use crate::capi::schema::Schema;
use crate::capi::{self, Capi, Class, Cluster, Variable, VariableDefinition};
use crate::text::misspelling_of;

const CLUSTER_WIDE: &str = "spec.topology.variables";
const UNDEFINED_FIX: &str = "Define it in the class, or remove it from the Cluster. \
    If Cluster API stored it there as a default, first take only the default out of the class, \
    and then remove the variable with kubectl edit.";

/// Variables by name.
pub type Variables = BTreeMap<String, Value>;

struct Definition {
    is_required: bool,
    schema: Value,
    /// Nothing if values are not checked, or if the schema cannot be read.
    checks: Option<Checks>,
}

struct Checks {
    capi: Capi,
    shape: Schema,
    rules: Rules,
}

/// The variables that a class's extensions define, and check themselves.
pub struct ExternalVariables {
    pub names: Vec<String>,
    /// There may be others, of any name.
    pub is_open: bool,
}

/// The variables of one class.
pub struct Definitions {
    inline: BTreeMap<String, Definition>,
    external: ExternalVariables,
    validates: bool,
    /// Whether any rule may read the value that a variable had.
    has_transitions: bool,
}

impl Definitions {
    pub fn new(class: &Class, capi: Capi, external: ExternalVariables, validates: bool) -> Self {
        let mut inline = BTreeMap::new();
        for variable in &class.spec.variables {
            let definition = Definition::new(variable, capi, validates);
            inline.insert(variable.name.clone(), definition);
        }
        let reads_old = |it: &Definition| it.schema.to_string().contains("oldSelf");
        Self {
            has_transitions: inline.values().any(reads_old),
            inline,
            external,
            validates,
        }
    }

    /// Whether inline patches see the variable.
    pub fn is_inline(&self, name: &str) -> bool {
        self.inline.contains_key(name)
    }

    /// The cluster-wide variables, with those that the class gives a default.
    pub fn cluster_wide(&self, written: &[Variable], troubles: &mut Vec<Trouble>) -> Variables {
        let mut variables = self.overrides(written, CLUSTER_WIDE, troubles);
        for (name, definition) in &self.inline {
            if variables.contains_key(name) {
                continue;
            }
            if let Some(default) = definition.schema.get("default") {
                let value = with_defaults(&definition.schema, default.clone());
                // The defaults of its fields may make a valid default invalid.
                if value != *default
                    && let Some(checks) = &definition.checks
                {
                    checks.check(name, &value, &format!("{CLUSTER_WIDE}[{name}]"), troubles);
                }
                variables.insert(name.clone(), value);
            } else if definition.is_required && self.validates {
                let message = format!("the class requires the variable {name}");
                troubles.push(invalid(CLUSTER_WIDE, name, message));
            }
        }
        variables
    }

    /// The variables in the list at `list`, with the defaults of their fields.
    pub fn overrides(
        &self,
        written: &[Variable],
        list: &str,
        troubles: &mut Vec<Trouble>,
    ) -> Variables {
        let mut variables = Variables::new();
        for Variable { name, value, .. } in written {
            let value = match self.inline.get(name) {
                Some(definition) => with_defaults(&definition.schema, value.clone()),
                None => value.clone(),
            };
            if self.validates {
                let field = format!("{list}[{name}]");
                if variables.contains_key(name) {
                    troubles.push(invalid(&field, "twice", format!("{name} is set twice")));
                } else {
                    self.check(name, &value, &field, troubles);
                }
            }
            variables.insert(name.clone(), value);
        }
        variables
    }

    fn check(&self, name: &String, value: &Value, field: &str, troubles: &mut Vec<Trouble>) {
        if let Some(definition) = self.inline.get(name) {
            if let Some(checks) = &definition.checks {
                checks.check(name, value, field, troubles);
            }
        } else if !self.external.is_open && !self.external.names.contains(name) {
            let known = self.inline.keys().chain(&self.external.names);
            let mut message = format!("the class does not define the variable {name}");
            if let Some(meant) = misspelling_of(name, known.map(String::as_str)) {
                message += &format!("; did you mean {meant}?");
            }
            let trouble = troubles.push_mut(invalid(field, name, message));
            trouble.fix = Some(UNDEFINED_FIX.into());
        }
    }

    /// What the CEL rules that read `oldSelf` refuse of an update.
    pub fn transitions(&self, old: &Cluster, new: &Cluster) -> Vec<Trouble> {
        let mut troubles = Vec::new();
        if !self.has_transitions {
            return troubles;
        }
        let mut old_lists = lists(old);
        for (list, written) in lists(new) {
            let before = old_lists.remove(&list).unwrap_or_default();
            for (name, definition) in &self.inline {
                let Some(checks) = &definition.checks else {
                    continue;
                };
                let is_cluster_wide = list == CLUSTER_WIDE;
                if let Some(was) = definition.value(name, before, is_cluster_wide)
                    && let Some(is) = definition.value(name, written, is_cluster_wide)
                {
                    let field = format!("{list}[{name}]");
                    checks.check_step(name, &was, &is, &field, &mut troubles);
                }
            }
        }
        troubles
    }
}

/// A Cluster's lists of variables, by their field.
fn lists(cluster: &Cluster) -> BTreeMap<String, &[Variable]> {
    let topology = &cluster.spec.topology;
    let mut lists = BTreeMap::from([(CLUSTER_WIDE.to_owned(), topology.variables.as_slice())]);
    let field = "spec.topology.controlPlane.variables.overrides";
    lists.insert(field.into(), &topology.control_plane.variables.overrides);
    for (kind, machines) in cluster.workers() {
        let field = format!("{}.variables.overrides", machines.field(kind));
        lists.insert(field, &machines.variables.overrides);
    }
    lists
}

impl Definition {
    fn new(variable: &VariableDefinition, capi: Capi, validates: bool) -> Self {
        let schema = variable.schema["openAPIV3Schema"].clone();
        let mut checks = None;
        if validates && let Ok(shape) = capi::read(schema.clone()) {
            let rules = Rules::new(&schema);
            checks = Some(Checks { capi, shape, rules });
        }
        Self {
            is_required: variable.required,
            schema,
            checks,
        }
    }

    /// Its value in a list, with defaults. Only the cluster-wide list gains variables that way.
    fn value(&self, name: &str, list: &[Variable], is_cluster_wide: bool) -> Option<Value> {
        let value = match list.iter().find(|variable| variable.name == name) {
            Some(variable) => &variable.value,
            None if is_cluster_wide => self.schema.get("default")?,
            None => return None,
        };
        Some(with_defaults(&self.schema, value.clone()))
    }
}

impl Checks {
    fn check(&self, name: &str, value: &Value, field: &str, troubles: &mut Vec<Trouble>) {
        if value.is_null() {
            let message = format!("variable {name} has no value");
            return troubles.push(invalid(field, value, message));
        }
        let previous_count = troubles.len();
        check_possible_versions(self.capi, troubles, |capi, troubles| {
            for Mismatch { path, cause, .. } in mismatches(&self.shape, value, capi) {
                let message = format!("variable {name}{path}: {cause}");
                troubles.push(invalid(&format!("{field}.value{path}"), cause, message));
            }
        });
        // Cluster API runs CEL only on a value of the right shape.
        if troubles[previous_count..]
            .iter()
            .all(|trouble| trouble.accepted_by.is_some())
        {
            for failure in self.rules.failures(value, None) {
                troubles.push(failed_rule(name, field, &failure));
            }
        }
    }

    /// Only what `check` cannot know.
    fn check_step(
        &self,
        name: &str,
        old: &Value,
        new: &Value,
        field: &str,
        troubles: &mut Vec<Trouble>,
    ) {
        for failure in self.rules.failures(new, Some(old)) {
            if failure.rule.contains("oldSelf") {
                let trouble = troubles.push_mut(failed_rule(name, field, &failure));
                if failure.is_certain {
                    trouble.fix = Some(format!(
                        "Keep its value, {old}, or make a change that the rule allows."
                    ));
                }
            }
        }
    }
}

fn failed_rule(name: &str, field: &str, failure: &Failure) -> Trouble {
    let Failure {
        path,
        rule,
        message,
        ..
    } = failure;
    let field = format!("{field}.value{path}");
    if failure.is_certain {
        invalid(&field, rule, format!("variable {name}{path}: {message}"))
    } else {
        let message = format!("the CEL rule {rule:?} of {name} was skipped: {message}");
        Skipped.in_cluster(&field, message)
    }
}

fn invalid(field: &str, value: impl ToString, message: String) -> Trouble {
    Trouble {
        value: Some(value.to_string()),
        ..InvalidVariable.in_cluster(field, message)
    }
}
