//! Builds a minimal RFC 6902 patch for one kubeadm template.

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, Patch, PatchOperation};
use serde_json::{Value, json};

use crate::capi::ApiVersion;
use crate::distro::ItemPatch;
use crate::distro::kubeadm::Spec;
use crate::json::put;
use crate::network::Input;

/// Collects operations against a template that it never changes. Paths start at the kubeadm
/// settings.
pub(super) struct Editor<'a> {
    template: &'a Value,
    spec: Spec<'a>,
    operations: Vec<AddOperation>,
    delivers: Vec<Input>,
    error: Option<String>,
}

impl<'a> Editor<'a> {
    pub fn new(template: &'a Value, spec: Spec<'a>) -> Self {
        Self {
            template,
            spec,
            operations: Vec::new(),
            delivers: Vec::new(),
            error: None,
        }
    }

    /// Sets a text, unless it is so already.
    pub fn set(&mut self, input: Option<Input>, path: &[&str], text: &str) {
        if self.spec.get(path) != text {
            self.deliver(input);
            self.add(&self.absolute(path, &[]), text.into());
        }
    }

    /// Appends the texts that a list lacks.
    pub fn extend<'t>(
        &mut self,
        input: Option<Input>,
        path: &[&str],
        texts: impl Iterator<Item = &'t str>,
    ) {
        let mut missing: Vec<Value> = Vec::new();
        for text in texts {
            let is_present = self.spec.texts(path).any(|present| present == text);
            if !is_present && !missing.iter().any(|added| added == text) {
                missing.push(text.into());
            }
        }
        if !missing.is_empty() {
            self.deliver(input);
            self.append(path, missing);
        }
    }

    /// Sets flags, in the shape that the template has them or else in that of its API version.
    pub fn set_flags(&mut self, path: &[&str], flags: Vec<(Input, &'static str, String)>) {
        let spec = self.spec;
        let args = spec.get(path);
        let is_map = args.is_object() || (args.is_null() && spec.api == ApiVersion::V1Beta1);
        let mut appended = Vec::new();
        for (input, name, value) in flags {
            if spec.arg(path, name) == Some(&value) {
                continue;
            }
            self.delivers.push(input);
            if is_map {
                self.add(&self.absolute(path, &[name]), value.into());
            } else if let Some(index) = last_named(args, name) {
                let index = index.to_string();
                self.push(&self.absolute(path, &[&index, "value"]), value.into());
            } else {
                appended.push(json!({"name": name, "value": value}));
            }
        }
        if !appended.is_empty() {
            self.append(path, appended);
        }
    }

    /// Gives the control plane an annotation whose presence alone counts.
    pub fn annotate(&mut self, name: &str) {
        let annotations = &self.template["spec"]["template"]["metadata"]["annotations"];
        if annotations.get(name).is_none() {
            let path = ["spec", "template", "metadata", "annotations", name];
            self.add(&path, "true".into());
        }
    }

    /// The patch for the item at that index, or where its template has a shape that cannot be
    /// patched.
    pub fn finish(self, item: usize) -> Result<ItemPatch, String> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let operations = self.operations.into_iter().map(PatchOperation::Add);
        Ok(ItemPatch {
            item,
            patch: Patch(operations.collect()),
            delivers: self.delivers,
        })
    }

    fn deliver(&mut self, input: Option<Input>) {
        if let Some(input) = input {
            self.delivers.push(input);
        }
    }

    fn absolute<'p>(&self, path: &[&'p str], more: &[&'p str]) -> Vec<&'p str> {
        [self.spec.kind.path(), path, more].concat()
    }

    fn append(&mut self, path: &[&str], items: Vec<Value>) {
        match self.spec.get(path) {
            Value::Null => self.add(&self.absolute(path, &[]), items.into()),
            Value::Array(_) => {
                for item in items {
                    self.push(&self.absolute(path, &["-"]), item);
                }
            }
            _ => self.fail(&self.absolute(path, &[]), "a list"),
        }
    }

    /// The operation `add` needs its parents, so this adds the first missing one with everything
    /// below it.
    fn add(&mut self, path: &[&str], value: Value) {
        let mut parent = self.template;
        for (depth, key) in path.iter().enumerate() {
            if !parent.is_object() {
                self.fail(&path[..depth], "an object");
                return;
            }
            parent = &parent[key];
            let (walked, below) = path.split_at(depth + 1);
            if parent.is_null() || below.is_empty() {
                self.add_below(walked, below, value);
                return;
            }
        }
    }

    /// All values below one path share an operation, since a second would overwrite the first.
    fn add_below(&mut self, path: &[&str], below: &[&str], value: Value) {
        let path = pointer(path);
        for operation in &mut self.operations {
            if operation.path == path {
                put(&mut operation.value, below, value);
                return;
            }
        }
        let mut nested = Value::Null;
        put(&mut nested, below, value);
        self.operations.push(AddOperation {
            path,
            value: nested,
        });
    }

    fn fail(&mut self, path: &[&str], expected: &str) {
        self.error = Some(format!("{} is not {expected}", path.join(".")));
    }

    fn push(&mut self, path: &[&str], value: Value) {
        self.operations.push(AddOperation {
            path: pointer(path),
            value,
        });
    }
}

fn pointer(path: &[&str]) -> PointerBuf {
    PointerBuf::from_tokens(path.iter().copied())
}

/// The index of the last flag of that name in a list of flags.
fn last_named(args: &Value, name: &str) -> Option<usize> {
    args.as_array()?.iter().rposition(|arg| arg["name"] == name)
}
