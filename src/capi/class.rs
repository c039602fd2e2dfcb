//! The ClusterClass object.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::object::group_kind;
use super::shape::Stray;
use super::{
    ClassPatch, External, GroupKind, InlineOperation, Metadata, Role, STAND_IN_ANNOTATION,
};

const INLINE_NAME: &str = "(inline)";

/// How messages and findings name `template`.
pub fn template_name(template: &Value) -> &str {
    let fallback = if template["kind"].is_null() {
        ""
    } else {
        INLINE_NAME
    };
    template["metadata"]["name"].as_str().unwrap_or(fallback)
}

/// The parts of a ClusterClass that classnet reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Class {
    pub api_version: String,
    pub metadata: Metadata,
    pub spec: ClassSpec,
    /// Only a file can have these, since an API server drops them.
    #[serde(skip)]
    pub strays: Vec<Stray>,
    /// The whole object, if it is from a file and so has yet to pass Cluster API's checks.
    #[serde(skip)]
    pub written: Value,
}

/// `spec`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassSpec {
    pub infrastructure: Slot,
    pub control_plane: ControlPlaneClass,
    pub workers: WorkerClasses,
    pub variables: Vec<VariableDefinition>,
    pub patches: Vec<ClassPatch>,
    /// The versions that an upgrade may pass through, from Cluster API v1.12.
    pub kubernetes_versions: Vec<String>,
    pub upgrade: Value,
    /// All its other fields.
    #[serde(flatten)]
    pub others: Value,
}

/// A place for one template.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Slot {
    #[serde(rename = "templateRef", alias = "ref", alias = "template")]
    pub template: TemplateRef,
    /// Only the infrastructure cluster's has this, in v1beta2.
    pub naming: Value,
}

/// A reference to a template in the class's namespace, or an inline template, which has no `name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateRef {
    pub api_version: String,
    pub kind: String,
    pub name: String,
}

impl TemplateRef {
    /// Its kind with its API group, such as `DockerClusterTemplate.infrastructure.cluster.x-k8s.io`.
    pub fn group_kind(&self) -> String {
        group_kind(&self.api_version, &self.kind)
    }

    /// Whether it is a class's `template` field, from Cluster API v1.15. Patches supply all of its content.
    pub fn is_inline(&self) -> bool {
        self.name.is_empty() && !self.kind.is_empty()
    }

    /// `name`, or `(inline)`.
    pub fn display_name(&self) -> &str {
        if self.is_inline() {
            INLINE_NAME
        } else {
            &self.name
        }
    }

    /// What takes the place of this template where it was not read.
    pub fn stand_in(&self) -> Value {
        let metadata = json!({"name": self.name, "annotations": {STAND_IN_ANNOTATION: "the template was not read"}});
        json!({"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata})
    }
}

/// `spec.controlPlane`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ControlPlaneClass {
    #[serde(rename = "templateRef", alias = "ref", alias = "template")]
    pub template: TemplateRef,
    pub machine_infrastructure: Option<Slot>,
    pub metadata: Metadata,
    /// Its other fields, most of which a Cluster can set too.
    #[serde(flatten)]
    pub passed_on: Value,
}

/// `spec.workers`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkerClasses {
    pub machine_deployments: Vec<WorkerClass>,
    pub machine_pools: Vec<WorkerClass>,
}

/// A class of MachineDeployment or MachinePool.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkerClass {
    pub class: String,
    /// v1beta1 nests what v1beta2 has inline.
    template: Option<WorkerTemplates>,
    #[serde(flatten)]
    inline: WorkerTemplates,
    /// Its other fields, most of which a Cluster can set too.
    #[serde(flatten)]
    pub passed_on: Value,
}

/// What a worker class is made of.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct WorkerTemplates {
    pub metadata: Metadata,
    pub bootstrap: Slot,
    pub infrastructure: Slot,
}

impl WorkerClass {
    /// Its templates and metadata.
    pub fn templates(&self) -> &WorkerTemplates {
        self.template.as_ref().unwrap_or(&self.inline)
    }

    /// Its place in the class.
    pub fn field(&self, kind: GroupKind) -> String {
        format!("spec.workers.{}s[{}]", kind.builtin(), self.class)
    }

    /// The place of its templates and metadata.
    pub fn templates_field(&self, kind: GroupKind) -> String {
        let nesting = if self.template.is_some() {
            ".template"
        } else {
            ""
        };
        format!("{}{nesting}", self.field(kind))
    }
}

/// An entry of `spec.variables`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct VariableDefinition {
    pub name: String,
    pub required: bool,
    pub schema: Value,
}

impl VariableDefinition {
    /// What a Cluster gets that does not set the variable.
    pub fn default_value(&self) -> Option<&Value> {
        self.schema["openAPIV3Schema"].get("default")
    }
}

impl Class {
    /// The entry that names classnet.
    pub fn classnet(&self) -> Option<(&ClassPatch, &External)> {
        self.spec
            .patches
            .iter()
            .find_map(|patch| Some((patch, patch.classnet()?)))
    }

    /// Its worker classes of one kind.
    pub fn workers(&self, kind: GroupKind) -> &[WorkerClass] {
        match kind {
            GroupKind::MachineDeployment => &self.spec.workers.machine_deployments,
            GroupKind::MachinePool => &self.spec.workers.machine_pools,
        }
    }

    /// The worker class of that kind and name.
    pub fn worker(&self, kind: GroupKind, name: &str) -> Option<&WorkerClass> {
        self.workers(kind).iter().find(|it| it.class == name)
    }

    /// The same class without the inline operations that `is_dropped` picks.
    pub fn without_operations(
        &self,
        is_dropped: impl Fn(&ClassPatch, &InlineOperation) -> bool,
    ) -> Self {
        let mut class = self.clone();
        for (patch, original) in class.spec.patches.iter_mut().zip(&self.spec.patches) {
            for definition in &mut patch.definitions {
                definition
                    .json_patches
                    .retain(|operation| !is_dropped(original, operation));
            }
        }
        class
    }

    /// Every template object that it refers to, once. That excludes inline templates.
    pub fn templates(&self) -> BTreeSet<&TemplateRef> {
        let templates = self.slots().into_iter().map(|slot| slot.template);
        templates.filter(|template| !template.is_inline()).collect()
    }

    /// Every place where it refers to a template.
    pub fn slots(&self) -> Vec<FilledSlot<'_>> {
        let control_plane = &self.spec.control_plane;
        let mut slots = Vec::new();
        let mut add = |field: String, role, template| {
            slots.push(FilledSlot {
                field,
                role,
                template,
            });
        };
        let infrastructure = &self.spec.infrastructure.template;
        add(
            "spec.infrastructure".into(),
            Role::Infrastructure,
            infrastructure,
        );
        add(
            "spec.controlPlane".into(),
            Role::ControlPlane,
            &control_plane.template,
        );
        if let Some(slot) = &control_plane.machine_infrastructure {
            let field = "spec.controlPlane.machineInfrastructure";
            add(field.into(), Role::ControlPlaneMachine, &slot.template);
        }
        for kind in GroupKind::ALL {
            for worker in self.workers(kind) {
                let field = worker.templates_field(kind);
                let WorkerTemplates {
                    bootstrap,
                    infrastructure,
                    ..
                } = worker.templates();
                add(
                    format!("{field}.bootstrap"),
                    Role::Bootstrap,
                    &bootstrap.template,
                );
                add(
                    format!("{field}.infrastructure"),
                    Role::Machine,
                    &infrastructure.template,
                );
            }
        }
        slots
    }
}

/// A class's reference to a template, and where it is.
pub struct FilledSlot<'a> {
    pub field: String,
    pub role: Role,
    pub template: &'a TemplateRef,
}
