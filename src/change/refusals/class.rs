//! What Cluster API refuses when a class is edited, or a Cluster moves from one class to another.

use std::collections::BTreeMap;

use crate::capi::{Class, FilledSlot, Role, TemplateRef};
use crate::distro::{self, Effect};
use crate::plan::CompiledClass;
use crate::rules::twin::{CLASS_INVALID, TEMPLATE_EDITED};
use crate::rules::{Field, Finding, Object, Severity, UPDATE_REFUSED};

/// The findings that hold whichever Clusters the class has.
pub fn class_refusals(old: &CompiledClass, new: &CompiledClass) -> Vec<Finding> {
    let mut findings = other_kinds(old.class(), new.class());
    if findings.is_empty() {
        findings = lost_templates(old, new);
    }
    if old.class().metadata.key().namespace == new.class().metadata.key().namespace {
        for slot in new.class().slots() {
            findings.extend(edited_template(old, new, slot.template, slot.role));
        }
    }
    findings.sort();
    findings.dedup();
    findings
}

/// Only a bootstrap template may become one of another kind, even in a worker class that nothing uses.
fn other_kinds(old: &Class, new: &Class) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut refuse = |field: &str, message| {
        let finding = findings.push_mut(UPDATE_REFUSED.finding(Field::class(field), message));
        finding.fix("Keep the kind of template. Another needs a new class and new Clusters, or a new worker class.");
    };
    for (before, slot) in same_places(old, new) {
        let (from, to) = (before.template.group_kind(), slot.template.group_kind());
        if from != to && slot.role != Role::Bootstrap {
            refuse(
                &slot.field,
                format!("the template cannot change from a {from} to a {to}"),
            );
        }
    }
    let has_machines = |class: &Class| class.spec.control_plane.machine_infrastructure.is_some();
    if has_machines(old) != has_machines(new) {
        let message =
            "machineInfrastructure cannot be added to a control plane, or removed from it";
        refuse("spec.controlPlane.machineInfrastructure", message.into());
    }
    findings
}

/// Where the old files had the template, the new ones are taken to have all that there is.
fn lost_templates(old: &CompiledClass, new: &CompiledClass) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (before, slot) in same_places(old.class(), new.class()) {
        let earlier = old.template(before.template);
        let was_in_a_file = earlier.is_some_and(|it| it["metadata"]["resourceVersion"].is_null());
        if was_in_a_file && !slot.template.is_inline() && new.template(slot.template).is_none() {
            let TemplateRef { kind, name, .. } = slot.template;
            let message = format!(
                "the new files have no {kind} {name}, and Clusters stall on a missing template"
            );
            let finding =
                findings.push_mut(CLASS_INVALID.finding(Field::class(&slot.field), message));
            finding
                .about(kind)
                .about(name)
                .fix("Correct the reference, or give the template's file too.");
        }
    }
    findings
}

/// The slots that both classes have, with the old one first.
fn same_places<'a>(old: &'a Class, new: &'a Class) -> Vec<(FilledSlot<'a>, FilledSlot<'a>)> {
    // v1beta1 has a worker class's templates one level deeper.
    let place = |slot: &FilledSlot<'_>| slot.field.replace("].template.", "].");
    let mut earlier: BTreeMap<_, _> = old
        .slots()
        .into_iter()
        .map(|slot| (place(&slot), slot))
        .collect();
    let slots = new.slots().into_iter();
    slots
        .filter_map(|slot| Some((earlier.remove(&place(&slot))?, slot)))
        .collect()
}

fn edited_template(
    old: &CompiledClass,
    new: &CompiledClass,
    reference: &TemplateRef,
    role: Role,
) -> Option<Finding> {
    let is_namesake = |it: &&TemplateRef| it.name == reference.name && it.kind == reference.kind;
    let was = old.template(old.class().templates().into_iter().find(is_namesake)?)?;
    let is = new.template(reference)?;
    let distro = distro::of(is);
    let mut changes = distro.changes(was, is, new.options.capi);
    // The templates of most other control planes may be edited.
    changes.retain(|(_, effect)| {
        distro
            .table()
            .is_none_or(|table| table.is_template_immutable)
            || *effect == Effect::Refused
    });
    if role == Role::Bootstrap || changes.is_empty() {
        return None;
    }
    let kind = reference.kind.clone();
    let name = reference.name.clone();
    let mut message = format!("{kind} {name} has another spec under the same name");
    let is_certain = distro::knows(&reference.api_version, &kind);
    if !is_certain {
        message += ", which most providers refuse";
    }
    let field = Field {
        object: Object::Template { kind, name },
        path: "metadata.name".into(),
    };
    let mut finding = TEMPLATE_EDITED.finding(field, message);
    if !is_certain {
        finding.severity = Severity::Warning;
        finding.nature = Severity::Warning;
    }
    Some(finding)
}
