//! A class's inline patches.

mod checks;
mod selector;
mod steps;
mod targets;

use std::sync::Arc;

use json_patch::jsonptr::Pointer;
use json_patch::{AddOperation, PatchOperation};
use serde_json::Value;

pub use self::checks::check_patches;
use self::selector::{Usage, cost_of_matching, matches};
use self::steps::Steps;
pub use self::targets::drop_lost_fields;
use self::targets::{Presence, presence};
use super::Trouble;
use super::TroubleKind::{FailedPatch, MissingTarget, SurelyMissingTarget};
use super::budget::{self, STEP};
use super::gotemplate::{GoTemplate, MAP, Reads, cost_in_a_document};
use super::items::Place;
use super::scope::{Given, Scope};
use crate::capi::yaml::MAX_DEPTH;
use crate::capi::{
    Capi, Class, ClassPatch, GroupKind, InlineOperation, Item, Role, Selector, TemplateRef,
};

/// One entry of `spec.patches`, with its Go templates parsed.
pub struct InlinePatch {
    name: String,
    capi: Capi,
    /// Whether the twin sees all that runs before it, and stands in for Cluster API's own checks.
    is_sure: bool,
    enabled_if: Option<GoTemplate>,
    definitions: Vec<(Selector, Vec<Operation>)>,
    /// Whether it may write something that `drop_lost_fields` takes back.
    pub reaches_beyond_the_spec: bool,
    /// What its condition and its operations may read.
    pub reads: Reads,
    /// Nothing if no step of it can be recalled.
    steps: Option<Steps>,
}

/// What a patch is to do to one template. The result depends on nothing else.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub operations: &'a [&'a Operation],
    pub role: Role,
    pub group: Option<GroupKind>,
    pub given: Given<'a>,
}

/// One entry of `jsonPatches`.
pub struct Operation {
    written: InlineOperation,
    template: Option<GoTemplate>,
    /// Its place in the class.
    field: String,
    /// The indices of its definition, and of itself in that.
    position: [usize; 2],
}

impl InlinePatch {
    pub fn new(patch: &ClassPatch, class: &Class, capi: Capi, validates: bool) -> Self {
        let name = &patch.name;
        let parse = |text: &str| (!text.is_empty()).then(|| GoTemplate::parse(text));
        let mut definitions = Vec::new();
        for (number, definition) in patch.definitions.iter().enumerate() {
            let field = format!("spec.patches[{name}].definitions[{number}]");
            let mut operations = Vec::new();
            for (index, written) in definition.json_patches.iter().enumerate() {
                operations.push(Operation {
                    written: written.clone(),
                    template: parse(&written.value_from.template),
                    field: format!("{field}.jsonPatches[{index}]"),
                    position: [number, index],
                });
            }
            definitions.push((definition.selector.clone(), operations));
        }
        let mut earlier = class.spec.patches.iter().take_while(|it| it.name != *name);
        let follows_another_extension =
            earlier.any(|it| it.external.is_some() && it.classnet().is_none());
        let mut operations = patch.definitions.iter().flat_map(|it| &it.json_patches);
        let reaches_beyond_the_spec =
            operations.any(|it| !it.path.starts_with("/spec/template/spec/"));
        let mut parsed = Self {
            reaches_beyond_the_spec,
            name: name.clone(),
            capi,
            is_sure: validates && !follows_another_extension,
            enabled_if: parse(&patch.enabled_if),
            definitions,
            reads: Reads::default(),
            steps: None,
        };
        parsed.reads = parsed.all_reads();
        if parsed.templates().all(GoTemplate::is_repeatable) {
            parsed.steps = Steps::new(parsed.reads.clone(), class.spec.patches.len());
        }
        parsed
    }

    fn templates(&self) -> impl Iterator<Item = &GoTemplate> {
        let templates = self.operations().flat_map(|it| &it.template);
        templates.chain(&self.enabled_if)
    }

    fn all_reads(&self) -> Reads {
        let variables = self.operations().map(|it| &it.written.value_from.variable);
        let variables = variables.map(|path| Reads::of_variable(path));
        let templates = self.templates().map(|it| it.reads.clone());
        templates.chain(variables).collect()
    }

    fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.definitions
            .iter()
            .flat_map(|(_, operations)| operations)
    }

    /// Whether an operation is on this path, above it or below it, in any template.
    pub fn may_write(&self, path: &str) -> bool {
        let mut paths = self.operations().map(|it| &it.written.path);
        paths.any(|written| written.starts_with(path) || path.starts_with(written))
    }

    /// The operations whose selector picks the item.
    pub fn operations_for(
        &self,
        item: &Item,
        place: Place<'_>,
    ) -> Result<Vec<&Operation>, Box<Trouble>> {
        let usage = usage(item, place);
        let mut selected = Vec::new();
        let mut cost = 0;
        for (selector, operations) in &self.definitions {
            cost += cost_of_matching(selector);
            if matches(selector, place.template, usage) {
                selected.extend(operations);
            }
        }
        budget::spend(cost + selected.len())
            .map_err(|why| self.failure(&format!("spec.patches[{}]", self.name), place, &why))?;
        Ok(selected)
    }

    fn failure(&self, field: &str, place: Place<'_>, why: &str) -> Box<Trouble> {
        let TemplateRef { kind, name, .. } = place.template;
        let message = format!("patch {} fails on {kind} {name}: {why}", self.name);
        Box::new(FailedPatch.in_class(field, message))
    }

    /// Patches one template, unless `enabledIf` says no. `scope` is asked for only if the step is not recalled.
    pub fn apply<'a>(
        &self,
        task: Task<'_>,
        template: &mut Arc<Value>,
        place: Place<'_>,
        scope: impl FnOnce() -> &'a Scope,
        troubles: &mut Vec<Trouble>,
    ) -> Result<(), Box<Trouble>> {
        // A template that is this Cluster's alone by now cannot come again.
        let is_shared = Arc::strong_count(template) > 1;
        let Some(steps) = self.steps.as_ref().filter(|_| is_shared) else {
            return self.run(task, template, place, scope(), troubles);
        };
        if let Some(result) = steps.recall(task, template) {
            *template = result;
            return Ok(());
        }
        let (before, left, known_troubles) = (template.clone(), budget::left(), troubles.len());
        self.run(task, template, place, scope(), troubles)?;
        if troubles.len() == known_troubles {
            steps.remember(task, &before, template, left - budget::left());
        }
        Ok(())
    }

    fn run(
        &self,
        task: Task<'_>,
        template: &mut Arc<Value>,
        place: Place<'_>,
        scope: &Scope,
        troubles: &mut Vec<Trouble>,
    ) -> Result<(), Box<Trouble>> {
        let patch = &self.name;
        let (kind, name) = (&place.template.kind, place.template.display_name());
        let failed = |field: &str, why: String| self.failure(field, place, &why);
        if let Some(condition) = &self.enabled_if {
            match scope.render(condition) {
                Ok(Value::Bool(true)) => {}
                Ok(_) => return Ok(()),
                Err(why) => return Err(failed(&format!("spec.patches[{patch}].enabledIf"), why)),
            }
        }
        let template = Arc::make_mut(template);
        for operation in task.operations {
            let target = presence(&operation.written, template, task, self.capi);
            let applied = operation.apply(template, scope);
            applied.map_err(|why| failed(&operation.field, why))?;
            let trouble = match target {
                Presence::There => continue,
                Presence::Missing if self.is_sure => SurelyMissingTarget,
                Presence::Missing | Presence::MayBeDefaulted => MissingTarget,
            };
            let InlineOperation { op, path, .. } = &operation.written;
            let message =
                format!("patch {patch} cannot {op} {path} in {kind} {name} as it is written");
            // Each step of the path may have been made.
            budget::spend(path.matches('/').count() * MAP + message.len())
                .map_err(|why| failed(&operation.field, why))?;
            troubles.push(trouble.in_class(format!("{}.path", operation.field), message));
        }
        Ok(())
    }
}

impl Operation {
    fn value(&self, scope: &Scope) -> Result<Value, String> {
        if let Some(template) = &self.template {
            return scope.render(template);
        }
        let path = &self.written.value_from.variable;
        let value = if path.is_empty() {
            self.written.value.clone()
        } else {
            let value = scope.variable(path);
            value.ok_or_else(|| format!("the variable {path} is not set"))?
        };
        budget::spend(path.len() + cost_in_a_document(&value))?;
        Ok(value)
    }

    /// A target that is missing is made, because a provider's defaulting may do the same.
    fn apply(&self, object: &mut Value, scope: &Scope) -> Result<(), String> {
        let path = Pointer::parse(&self.written.path)
            .map_err(|error| format!("the path is not valid: {error}"))?;
        let steps = path.count();
        if steps > MAX_DEPTH {
            return Err(format!(
                "the path is past classnet's limit of {MAX_DEPTH} levels"
            ));
        }
        let parent = path.parent().and_then(|parent| parent.resolve(object).ok());
        // In a map, adding is the same as replacing.
        let inserts = parent.is_some_and(|parent| !parent.is_null() && !parent.is_object());
        // The later items of a list have to move.
        let siblings = parent.and_then(Value::as_array).map_or(0, Vec::len);
        budget::spend(steps * STEP + self.written.path.len() + siblings)?;
        match self.written.op.as_str() {
            "remove" => {
                path.delete(object);
                Ok(())
            }
            "add" if inserts => {
                let (path, value) = (path.to_buf(), self.value(scope)?);
                let add = PatchOperation::Add(AddOperation { path, value });
                json_patch::patch_unsafe(object, &[add]).map_err(|error| error.to_string())
            }
            "add" | "replace" => match path.assign(object, self.value(scope)?) {
                Ok(_) => Ok(()),
                Err(error) => Err(error.to_string()),
            },
            other => Err(format!("{other:?} is not add, replace or remove")),
        }
    }
}

fn usage<'a>(item: &Item, place: Place<'a>) -> Usage<'a> {
    if let Some(group) = &item.group
        && let Some(worker) = place.worker_class
    {
        Usage::Workers {
            kind: group.kind,
            class: &worker.class,
        }
    } else if item.role == Role::Infrastructure {
        Usage::Infrastructure
    } else {
        Usage::ControlPlane
    }
}
