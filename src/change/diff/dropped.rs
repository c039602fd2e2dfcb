//! Objects that a change takes away from a Cluster without a class, which still refers to them.

use serde_json::Value;

use crate::capi::{Cluster, Group, Reference, Role};
use crate::change::Change;
use crate::distro::Effect;
use crate::files::ClasslessCluster;
use crate::json::{Difference, text};
use crate::plan::Objects;
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{Field, Finding};

/// One such object.
pub struct Dropped {
    role: Role,
    group: Option<String>,
    reference: Reference,
    /// Where the reference to it is.
    field: Field,
}

/// Those that the old side has, and the new one lacks.
pub fn find(before: ClasslessCluster<'_>, after: ClasslessCluster<'_>) -> Vec<Dropped> {
    let [old, new] = [before.objects(), after.objects()];
    let mut all = referred_to(&after.entry.object, &new);
    all.retain(|it| (old.find)(&it.reference).is_some() && (new.find)(&it.reference).is_none());
    all
}

fn referred_to(cluster: &Cluster, objects: &Objects<'_>) -> Vec<Dropped> {
    let mut all = Vec::new();
    let mut add = |role, group: Option<&Value>, reference: Option<Reference>, field| {
        all.extend(reference.map(|reference| Dropped {
            role,
            group: group.map(|it| Group::of(it).name),
            reference,
            field,
        }));
    };
    let spec = &cluster.spec;
    for (role, reference, path) in [
        (
            Role::Infrastructure,
            &spec.infrastructure_ref,
            "spec.infrastructureRef",
        ),
        (
            Role::ControlPlane,
            &spec.control_plane_ref,
            "spec.controlPlaneRef",
        ),
    ] {
        add(role, None, reference.clone(), Field::cluster(path));
    }
    if let Some(control_plane) = spec.control_plane_ref.as_ref().and_then(&objects.find) {
        let reference = Reference::to_machine_template(control_plane);
        let field = field_of(control_plane, "spec.machineTemplate");
        add(Role::ControlPlaneMachine, None, reference, field);
    }
    for &group in &objects.groups {
        let field = field_of(group, "spec.template.spec.bootstrap.configRef");
        add(
            Role::Bootstrap,
            Some(group),
            Reference::to_bootstrap(group),
            field,
        );
        let field = field_of(group, "spec.template.spec.infrastructureRef");
        add(
            Role::Machine,
            Some(group),
            Reference::to_machine_template(group),
            field,
        );
    }
    all
}

fn field_of(owner: &Value, path: &str) -> Field {
    Field::part(text(&owner["kind"]), text(&owner["metadata"]["name"]), path)
}

impl Dropped {
    /// Whether it is the control plane or the infrastructure cluster.
    pub fn is_vital(&self) -> bool {
        matches!(self.role, Role::ControlPlane | Role::Infrastructure)
    }

    /// A machine outlasts the template that it was made from.
    fn takes_machines_along(&self) -> bool {
        self.is_vital()
            || (self.role == Role::Machine && !self.reference.kind.ends_with("Template"))
    }

    /// The change, with the field that still refers to the object.
    pub fn change(&self) -> (Change, Field) {
        let change = Change {
            role: Some(self.role),
            group: self.group.clone(),
            difference: Difference {
                field: self.reference.kind.clone(),
                old: self.reference.name.as_str().into(),
                new: Value::Null,
            },
            effect: match self.takes_machines_along() {
                true => Effect::Deletes,
                false => Effect::InPlace,
            },
        };
        (change, self.field.clone())
    }

    /// Why it should stay.
    pub fn finding(&self) -> Finding {
        let Reference { kind, name, .. } = &self.reference;
        let harm = match self.takes_machines_along() {
            true => "deleting it takes down what runs on it",
            false => "without it no new machine can be made",
        };
        let message = format!("{kind} {name} is no longer among the objects, and {harm}");
        let mut finding = NOT_EVALUATED.finding(self.field.clone(), message);
        finding
            .fix("Keep it while anything refers to it. If it has only moved, give its file too.");
        finding
    }
}
