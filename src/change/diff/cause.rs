//! From a change of the patched templates back to the edit in the user's files that causes it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::update::Update;
use crate::capi::{Item, Role};
use crate::change::Change;
use crate::distro::Effect;
use crate::files::{Entry, Home, Inventory, Label, Location, Locator, ReadyCluster};
use crate::plan::Plan;
use crate::rules::{Field, Object};

/// What may stand before a change's field in its template.
const TEMPLATE_ROOTS: [&str; 3] = [
    "spec.template.spec.kubeadmConfigSpec.",
    "spec.template.spec.",
    "spec.template.",
];

/// One value that differs between the files of both sides.
struct Edit {
    field: Field,
    /// The words that only one side of it has.
    words: BTreeSet<String>,
}

/// The edits that many Clusters have in common.
pub struct SharedEdits {
    classes: BTreeMap<Label, Vec<Edit>>,
    config: Vec<Edit>,
}

impl SharedEdits {
    pub fn between(old: &Inventory, new: &Inventory) -> Self {
        let mut classes = BTreeMap::new();
        for entry in &new.classes {
            if let Some(index) = old.same_class(entry) {
                let [before, after] = [&old.classes[index], entry].map(Entry::value);
                let found = edits(Field::class("spec"), &before["spec"], &after["spec"]);
                classes.insert(entry.home.label(entry.object.metadata.key()), found);
            }
        }
        let settings =
            |side: &Inventory| json!(side.config(&Home::default()).map(|it| &it.spec.settings));
        let field = Field {
            object: Object::ExtensionConfig,
            path: "spec.settings".into(),
        };
        let config = edits(field, &settings(old), &settings(new));
        Self { classes, config }
    }
}

/// Finds the causes of one Cluster's changes.
pub struct Causes<'a> {
    shared: &'a SharedEdits,
    before: ReadyCluster<'a>,
    after: ReadyCluster<'a>,
    old: &'a Plan,
    new: &'a Plan,
    /// The edits of the Cluster itself, once they are needed.
    own: Option<Vec<Edit>>,
}

impl<'a> Causes<'a> {
    pub fn new(
        shared: &'a SharedEdits,
        before: ReadyCluster<'a>,
        after: ReadyCluster<'a>,
        update: &'a Update,
    ) -> Self {
        Self {
            shared,
            before,
            after,
            old: &update.old,
            new: &update.new,
            own: None,
        }
    }

    /// The line that causes a change, else the Cluster, else its class. Nothing for a change in place.
    pub fn locate(&mut self, change: &Change, locator: &mut Locator<'_>) -> Option<Location> {
        if change.effect == Effect::InPlace {
            return None;
        }
        let fallbacks = [
            Field::cluster("metadata.name"),
            Field::class("metadata.name"),
        ];
        let mut fields = self.field(change).into_iter().chain(fallbacks);
        fields
            .find_map(|field| locator.find(&field, Some(self.after.class), Some(self.after.entry)))
    }

    fn field(&mut self, change: &Change) -> Option<Field> {
        let path = &change.difference.field;
        if change.role.is_none() {
            return Some(Field::cluster(path));
        }
        if change.effect == Effect::Deletes {
            return Some(Field::cluster("spec.topology.workers"));
        }
        if path == "version" {
            return Some(Field::cluster("spec.topology.version"));
        }
        let item = item_of(self.new, change)?;
        if path == "ownVersion" {
            return Some(Field::cluster(format!("{}.version", item.machines_field())));
        }
        self.in_template(change, item)
            .or_else(|| self.among_edits(change, item))
    }

    /// The edit of the same field in the unpatched template, whether or not that got another name.
    fn in_template(&self, change: &Change, item: &Item) -> Option<Field> {
        let old = unpatched(self.before, item_of(self.old, change)?)?;
        let new = unpatched(self.after, item)?;
        for edit in edits(Field::template(item, "spec"), &old["spec"], &new["spec"]) {
            let edited = edit.field.path.replace('[', ".").replace(']', "") + ".";
            for root in TEMPLATE_ROOTS {
                let changed = format!("{root}{}.", change.difference.field);
                if edited.starts_with(&changed) || changed.starts_with(&edited) {
                    return Some(edit.field);
                }
            }
        }
        None
    }

    /// The edit that has a word of the change, else the only one that there is.
    fn among_edits(&mut self, change: &Change, item: &Item) -> Option<Field> {
        let own = self.own.get_or_insert_with(|| {
            let old = self.before.entry.value();
            let new = self.after.entry.value();
            edits(Field::cluster("spec"), &old["spec"], &new["spec"])
        });
        let class = self.after.class;
        let label = class.home.label(class.object.metadata.key());
        let of_class = self.shared.classes.get(&label);
        let all = own.iter().chain(of_class.into_iter().flatten());
        let mut suspects: Vec<&Edit> = all.chain(&self.shared.config).collect();
        suspects.retain(|edit| may_reach(&edit.field, item));

        let difference = &change.difference;
        let changed = changed_words(&difference.old, &difference.new);
        let in_common = |edit: &Edit| edit.words.intersection(&changed).count();
        // Of equals, the first: the Cluster's own before its class's.
        let best = suspects.iter().rev().max_by_key(|edit| in_common(edit))?;
        (in_common(best) > 0 || suspects.len() == 1).then(|| best.field.clone())
    }
}

fn item_of<'a>(plan: &'a Plan, change: &Change) -> Option<&'a Item> {
    plan.facts.topology.items.iter().find(|item| {
        let group = item.group.as_ref().map(|group| &group.name);
        Some(item.role) == change.role && group == change.group.as_ref()
    })
}

fn unpatched<'a>(side: ReadyCluster<'a>, item: &Item) -> Option<&'a Value> {
    let mut references = side.class.object.templates().into_iter();
    let reference = references.find(|it| it.kind == item.kind() && it.name == item.name())?;
    side.compiled.template(reference)
}

/// What a Cluster says of one group of machines does not reach another.
fn may_reach(field: &Field, item: &Item) -> bool {
    let is_for_machines = ["spec.topology.workers.", "spec.topology.controlPlane."]
        .iter()
        .any(|start| field.path.starts_with(start));
    if field.object != Object::Cluster || !is_for_machines {
        return true;
    }
    item.role != Role::Infrastructure
        && field.path.starts_with(&item.machines_field())
        && !field.path.ends_with("replicas")
}

/// The values below `field` that differ. An item of a list is known by its name, or else by its index.
fn edits(field: Field, old: &Value, new: &Value) -> Vec<Edit> {
    if old == new {
        return Vec::new();
    }
    let old_parts = parts(old);
    let new_parts = parts(new);
    let mut found = Vec::new();
    if !new_parts.is_empty() {
        for step in BTreeSet::from_iter(old_parts.keys().chain(new_parts.keys())) {
            let below = Field {
                object: field.object.clone(),
                path: format!("{}{step}", field.path),
            };
            let old = old_parts.get(step).copied().unwrap_or(&Value::Null);
            let new = new_parts.get(step).copied().unwrap_or(&Value::Null);
            found.append(&mut edits(below, old, new));
        }
    }
    if found.is_empty() {
        let words = changed_words(old, new);
        found.push(Edit { field, words });
    }
    found
}

/// The fields or items of a value, each by the step of a path that leads to it.
fn parts(value: &Value) -> BTreeMap<String, &Value> {
    let mut parts = BTreeMap::new();
    for (key, field) in value.as_object().into_iter().flatten() {
        let step = match key.contains('.') {
            true => format!("[{key}]"),
            false => format!(".{key}"),
        };
        parts.insert(step, field);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        let step = match item["name"].as_str() {
            Some(name) => format!("[{name}]"),
            None => format!("[{index}]"),
        };
        parts.insert(step, item);
    }
    parts
}

fn changed_words(old: &Value, new: &Value) -> BTreeSet<String> {
    &words(old) ^ &words(new)
}

fn words(value: &Value) -> BTreeSet<String> {
    match value {
        Value::Null => BTreeSet::new(),
        Value::Array(items) => items.iter().flat_map(words).collect(),
        Value::Object(fields) => fields.values().flat_map(words).collect(),
        _ => {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            let all = text.split(|c: char| !c.is_alphanumeric());
            all.filter(|it| !it.is_empty()).map(Into::into).collect()
        }
    }
}
