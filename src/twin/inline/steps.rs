//! Remembers what a patch made of a template, since most Clusters of a class give it the same values.
//!
//! A step that is recalled costs as much of the budget, so the order of the Clusters changes nothing.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::Task;
use crate::capi::{GroupKind, Role};
use crate::twin::budget;
use crate::twin::gotemplate::{Reads, cost_in_a_document};

/// Enough for a few templates in a few versions.
const STEPS_PER_PATCH: usize = 16;
/// The most that all patches of a class keep.
const MAX_KEPT: usize = 16 << 20;
/// Comparing inputs is not paid for, so it must stay cheap.
const MAX_INPUT_SIZE: usize = 8 << 10;

/// The first steps of one patch.
pub struct Steps {
    reads: Reads,
    /// The most that one step keeps of templates.
    max_size: usize,
    /// A step that is too large uses up its slot, so that only a few are ever measured.
    slots: [OnceLock<Option<Step>>; STEPS_PER_PATCH],
}

/// A patch on one template, which went without any trouble.
struct Step {
    /// Only its address is compared.
    template: Arc<Value>,
    role: Role,
    group: Option<GroupKind>,
    operations: Vec<[usize; 2]>,
    inputs: Vec<Option<Value>>,
    result: Arc<Value>,
    cost: usize,
}

impl Steps {
    /// For one of a class's so many patches. Nothing if it reads what no two Clusters share.
    pub fn new(reads: Reads, patches: usize) -> Option<Self> {
        let is_read = |field| reads.includes(&["builtin", "cluster", field]);
        (!is_read("name") && !is_read("uid")).then(|| Self {
            reads,
            max_size: MAX_KEPT / STEPS_PER_PATCH / patches.max(1),
            slots: Default::default(),
        })
    }

    /// The result of an earlier step, if the budget can pay for it.
    pub fn recall(&self, task: Task<'_>, template: &Arc<Value>) -> Option<Arc<Value>> {
        let step = self.find(task, template)?;
        (step.cost <= budget::left()).then(|| {
            budget::charge(step.cost);
            step.result.clone()
        })
    }

    /// Keeps a step if there is room. If another thread was first, `result` becomes that one's, so that the next patch knows it.
    pub fn remember(
        &self,
        task: Task<'_>,
        template: &Arc<Value>,
        result: &mut Arc<Value>,
        cost: usize,
    ) {
        let Some(slot) = self.slots.iter().find(|slot| slot.get().is_none()) else {
            return;
        };
        let new = || {
            self.is_small(task, template, result).then(|| Step {
                template: template.clone(),
                role: task.role,
                group: task.group,
                operations: task.operations.iter().map(|it| it.position).collect(),
                inputs: self.inputs(task).map(Option::<&Value>::cloned).collect(),
                result: result.clone(),
                cost,
            })
        };
        if self.find(task, template).is_none() {
            slot.get_or_init(new);
        }
        if let Some(step) = self.find(task, template) {
            *result = step.result.clone();
        }
    }

    fn find(&self, task: Task<'_>, template: &Arc<Value>) -> Option<&Step> {
        let mut steps = self.slots.iter().map_while(OnceLock::get).flatten();
        steps.find(|step| {
            let positions = task.operations.iter().map(|it| &it.position);
            Arc::ptr_eq(&step.template, template)
                && (step.role, step.group) == (task.role, task.group)
                && positions.eq(&step.operations)
                && self.inputs(task).eq(step.inputs.iter().map(Option::as_ref))
        })
    }

    fn is_small(&self, task: Task<'_>, template: &Value, result: &Value) -> bool {
        let inputs = self.inputs(task).map(|it| it.unwrap_or(&Value::Null));
        inputs.map(cost_in_a_document).sum::<usize>() <= MAX_INPUT_SIZE
            && cost_in_a_document(template) + cost_in_a_document(result) <= self.max_size
    }

    fn inputs<'a>(&self, task: Task<'a>) -> impl Iterator<Item = Option<&'a Value>> {
        self.reads.paths().map(move |path| task.given.around(path))
    }
}
