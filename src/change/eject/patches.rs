//! From classnet's operations to inline patches, each of which reads one field of the variable.

use std::collections::BTreeMap;

use data_encoding::HEXLOWER;
use json_patch::PatchOperation;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::VARIABLE;
use crate::capi::{Item, Role};
use crate::plan::Plan;

/// Fields of the variable, by name.
pub type Fields = Map<String, Value>;

/// An `add` or a `remove` operation.
pub struct Operation {
    pub path: String,
    /// Nothing for a removal.
    pub value: Option<Value>,
}

/// A template that classnet patches.
pub struct Target<'a> {
    /// Among the plan's items.
    pub index: usize,
    pub item: &'a Item,
    /// Empty unless it is for workers.
    pub worker_class: &'a str,
}

/// Inline patches by the field that they add. Appends to one list are numbered, so their order
/// holds.
#[derive(Default)]
pub struct Patches(BTreeMap<String, Value>);

impl Patches {
    /// Adds a patch that makes the operation, and the field that the patch reads.
    pub fn add(&mut self, target: &Target<'_>, operation: Operation, fields: &mut Fields) {
        let field = field_name(&target.scope(), &operation.path, fields);
        let patch = inline_patch(&field, &operation, target);
        self.0.insert(field.clone(), patch);
        fields.insert(field, operation.value.unwrap_or(true.into()));
    }

    /// Those that a class's `spec.patches` lacks, in order.
    pub fn missing_from(self, entries: &[Value]) -> Vec<Value> {
        let is_missing = |patch: &Value| entries.iter().all(|entry| entry["name"] != patch["name"]);
        self.0.into_values().filter(is_missing).collect()
    }
}

impl Target<'_> {
    /// What the names of its fields start with.
    pub fn scope(&self) -> String {
        match &self.item.group {
            Some(group) => format!("{}_{}", group.kind.builtin(), shortened(self.worker_class)),
            None => self.item.role.to_string(),
        }
    }

    /// classnet's operations on it. Cluster API allows no index in an inline path, so a list that
    /// is edited by index is set whole.
    pub fn operations(&self, plan: &Plan) -> Vec<Operation> {
        let mut operations = Vec::new();
        for patch in plan.patches.iter().filter(|patch| patch.item == self.index) {
            for operation in &patch.patch.0 {
                let value = match operation {
                    PatchOperation::Add(add) => Some(add.value.clone()),
                    _ => None,
                };
                let path = operation.path().to_string();
                operations.push(Operation { path, value });
            }
        }
        for path in indexed_lists(&operations) {
            operations.retain(|operation| !operation.path.starts_with(&path));
            let value = self.item.object.pointer(&path).cloned();
            operations.push(Operation { path, value });
        }
        operations
    }
}

/// A field's name goes into a patch's name and its `enabledIf`, which have at most 256 characters.
fn shortened(worker_class: &str) -> String {
    if worker_class.len() <= 80 {
        return worker_class.into();
    }
    let start: String = worker_class.chars().take(60).collect();
    let digest = HEXLOWER.encode(&Sha256::digest(worker_class));
    format!("{start}-{}", &digest[..8])
}

/// The `<list>` of each path of the form `<list>/<index>/value`.
fn indexed_lists(operations: &[Operation]) -> Vec<String> {
    let mut lists = Vec::new();
    for operation in operations {
        if let Some(item) = operation.path.strip_suffix("/value")
            && let Some((list, _index)) = item.rsplit_once('/')
        {
            lists.push(list.to_owned());
        }
    }
    lists.dedup();
    lists
}

fn field_name(scope: &str, path: &str, taken: &Fields) -> String {
    let short = short_path(path).trim_end_matches("/-");
    let is_forbidden = |c: char| !c.is_ascii_alphanumeric() && c != '-';
    let name = format!("{scope}{short}").replace(is_forbidden, "_");
    if !path.ends_with("/-") {
        return name;
    }
    let mut number = 1;
    loop {
        let numbered = format!("{name}_{number:03}");
        if !taken.contains_key(&numbered) {
            return numbered;
        }
        number += 1;
    }
}

/// The path from the kubeadm settings on, if it leads below them.
fn short_path(path: &str) -> &str {
    let below = path
        .strip_prefix("/spec/template/spec/kubeadmConfigSpec")
        .or(path.strip_prefix("/spec/template/spec"));
    match below {
        None | Some("") => path,
        Some(below) => below,
    }
}

fn inline_patch(field: &str, Operation { path, value }: &Operation, target: &Target<'_>) -> Value {
    let operation = match value {
        Some(_) => {
            json!({"op": "add", "path": path, "valueFrom": {"variable": format!("{VARIABLE}.{field}")}})
        }
        None => json!({"op": "remove", "path": path}),
    };
    let item = target.item;
    let resources = match &item.group {
        Some(group) => {
            let key = format!("{}Class", group.kind.builtin());
            json!({key: {"names": [target.worker_class]}})
        }
        None if item.role == Role::Infrastructure => json!({"infrastructureCluster": true}),
        None => json!({"controlPlane": true}),
    };
    json!({
        "name": format!("{VARIABLE}-{field}"),
        "enabledIf": format!("{{{{ hasKey (default (dict) .{VARIABLE}) \"{field}\" }}}}"),
        "definitions": [{
            "selector": {
                "apiVersion": item.object["apiVersion"],
                "kind": item.kind(),
                "matchResources": resources,
            },
            "jsonPatches": [operation],
        }],
    })
}
