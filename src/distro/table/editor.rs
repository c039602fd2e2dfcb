//! Edits a copy of a template's settings, and gives the patch that does the same.

use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation};
use serde_json::{Value, json};

use super::{View, at};
use crate::json::put;
use crate::network::Input;

/// A template on its way to the desired values.
pub struct Editor {
    pub view: View,
    /// The view's settings before any edit.
    original_settings: Value,
    /// The values for which something has changed.
    pub delivers: Vec<Input>,
    /// Where the template has a shape that cannot be patched.
    error: Option<String>,
}

impl Editor {
    pub fn new(view: View) -> Self {
        Self {
            original_settings: view.settings.clone(),
            view,
            delivers: Vec::new(),
            error: None,
        }
    }

    /// Makes the edits for one value.
    pub fn deliver(&mut self, input: Input, edit: impl FnOnce(&mut Self)) {
        let before = self.view.settings.clone();
        edit(self);
        if self.view.settings != before {
            self.delivers.push(input);
            self.view.lay_out_again();
        }
    }

    /// Makes the parents that are missing.
    pub fn set(&mut self, place: &str, value: Value) {
        let parents = place.match_indices('/').map(|(end, _)| &place[..end]);
        for parent in parents {
            if !matches!(
                self.view.at(parent),
                Value::Null | Value::Object(_) | Value::Array(_)
            ) {
                return self.fail(parent, "an object");
            }
        }
        let assigned = Pointer::parse(place).map(|it| it.assign(&mut self.view.settings, value));
        if !matches!(assigned, Ok(Ok(_))) {
            self.fail(place, "in an object");
        }
    }

    pub fn append(&mut self, place: &str, item: Value) {
        match self.view.at(place) {
            Value::Null => self.set(place, json!([item])),
            Value::Array(_) => self.set(&format!("{place}/-"), item),
            _ => self.fail(place, "a list"),
        }
    }

    pub fn remove(&mut self, place: &str) {
        if let Some((parent, key)) = place.rsplit_once('/')
            && let Some(Value::Object(fields)) = self.view.settings.pointer_mut(parent)
        {
            fields.remove(key);
        }
    }

    /// Whether an edit has changed the value at `pointer`.
    pub fn has_changed(&self, pointer: &str) -> bool {
        self.view.at(pointer) != at(&self.original_settings, pointer)
    }

    /// Whether every edit could be made.
    pub fn is_sound(&self) -> bool {
        self.error.is_none()
    }

    /// The patch from the template that it started with.
    pub fn finish(self, template: &Value) -> Result<Patch, String> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut settings = self.view.settings;
        if let Some(expansion) = self.view.table.expansion {
            let mut written = template["spec"]["template"]["spec"].clone();
            (expansion.apply_edits)(&mut written, &self.original_settings, &settings);
            settings = written;
        }
        let mut edited = template.clone();
        put(&mut edited, &["spec", "template", "spec"], settings);
        Ok(patch_between(template, &edited))
    }

    fn fail(&mut self, place: &str, expected: &str) {
        let field = place.replace('/', ".");
        self.error
            .get_or_insert(format!("spec.template.spec{field} is not {expected}"));
    }
}

/// The patch from one template to another.
pub fn patch_between(old: &Value, new: &Value) -> Patch {
    let mut operations = Vec::new();
    compare(PointerBuf::new(), old, new, &mut operations);
    Patch(operations)
}

/// A list is appended to or set whole, because `eject` cannot put an index into an inline patch.
fn compare(path: PointerBuf, old: &Value, new: &Value, operations: &mut Vec<PatchOperation>) {
    let add = |path, value: &Value| {
        PatchOperation::Add(AddOperation {
            path,
            value: value.clone(),
        })
    };
    let below = |key: &str| path.with_trailing_token(key);
    match (old, new) {
        _ if old == new => {}
        (Value::Object(before), Value::Object(after)) => {
            for key in before.keys().filter(|key| !after.contains_key(*key)) {
                operations.push(PatchOperation::Remove(RemoveOperation { path: below(key) }));
            }
            for (key, field) in after {
                compare(below(key), &old[key], field, operations);
            }
        }
        (Value::Array(before), Value::Array(after)) if after.starts_with(before) => {
            operations.extend(
                after[before.len()..]
                    .iter()
                    .map(|item| add(below("-"), item)),
            );
        }
        _ => operations.push(add(path, new)),
    }
}
