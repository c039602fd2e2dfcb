//! A class, compiled once for all of its Clusters.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::capi::{
    ApiVersion, Capi, Class, ClassPatch, Cluster, External, Item, Role, TemplateRef, classnet_entry,
};
use crate::distro::{self, kubeadm};
use crate::neighbours::Pools;
use crate::network::Defaults;
use crate::network::settings::{Settings, overlay};
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{self, ClassFacts, Field, Finding, Object, Policy};
use crate::twin::{ExternalVariables, Twin};

/// Who asks, which decides what a gap in the twin means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A command. It stands in for Cluster API's own checks, and a patch that fails is an error.
    Offline,
    /// The server. Cluster API does its own checks, and a gap here must not block anyone.
    Server,
}

/// What the management cluster is like.
#[derive(Clone, Debug)]
pub struct Options {
    pub purpose: Purpose,
    pub capi: Capi,
    /// The ExtensionConfig's.
    pub settings: Settings,
    /// Treat a class that does not name classnet as if it did.
    pub attach: bool,
    /// The server writes no record.
    pub standalone: bool,
    /// The IPAM pools that are at hand.
    pub pools: Pools,
}

/// Why a class cannot be compiled.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unusable {
    #[error("a template reference is missing; {api_version} has it as {field}")]
    NoReference {
        api_version: String,
        field: &'static str,
    },
    #[error("{} {} is missing", .0.kind, .0.name)]
    MissingTemplate(TemplateRef),
}

/// A class with its settings read and its twin ready.
pub struct CompiledClass {
    pub defaults: Arc<Defaults>,
    pub policy: Arc<Policy>,
    pub options: Options,
    /// What is wrong with the class itself.
    pub(super) findings: Vec<Finding>,
    pub(super) twin: Twin,
    pub(super) accepted: rules::Accepted,
}

impl CompiledClass {
    /// Compiles a class. Only the templates that classnet patches must be found.
    pub fn new(
        mut class: Class,
        find: impl Fn(&TemplateRef) -> Option<Value>,
        mut options: Options,
    ) -> Result<Self, Unusable> {
        options.capi = options.capi.serving(ApiVersion::of(&class.api_version));
        if options.attach && class.classnet().is_none() {
            let entry = serde_json::from_value::<ClassPatch>(classnet_entry(&class.api_version));
            class.spec.patches.extend(entry);
        }
        let mut findings = Vec::new();
        for stray in &class.strays {
            findings.push(rules::stray_field(Object::Class, stray));
        }
        let templates = served_templates(&class, find, &options, &mut findings)?;
        let mut defaults = Defaults::none();
        let mut policy = Policy::default();
        let mut external = ExternalVariables {
            names: Vec::new(),
            is_open: false,
        };
        if let Some((patch, entry)) = class.classnet() {
            let settings = overlay(&options.settings, &entry.settings);
            defaults = Defaults::parse(&settings);
            policy = Policy::parse(&settings);
            policy.entry = Some(patch.name.clone());
            policy.mark_inherited_ranges(&entry.settings);
            external.names = defaults.variable_names().into();
            let facts = ClassFacts {
                class: &class,
                entry,
                defaults: &defaults,
                policy: &policy,
            };
            findings.append(&mut rules::check_class(&facts));
        } else if options.purpose == Purpose::Offline {
            policy = Policy::parse(&options.settings);
            policy.is_shared = true;
            findings.append(&mut rules::check_shared_settings(&options.settings));
        }
        for (name, entry) in other_extensions(&class) {
            external.is_open |= !entry.discover_variables_extension.is_empty();
            let message = format!("patch {name} belongs to another extension, so it was skipped");
            findings.push(
                NOT_EVALUATED.finding(Field::class(format!("spec.patches[{name}]")), message),
            );
        }
        let mut troubles = Vec::new();
        let validates = options.purpose == Purpose::Offline;
        let twin = Twin::new(
            class,
            templates,
            options.capi,
            external,
            validates,
            &mut troubles,
        );
        findings.extend(troubles.iter().map(rules::twin::finding));
        Ok(Self {
            defaults: Arc::new(defaults),
            policy: Arc::new(policy),
            options,
            findings,
            twin,
            accepted: rules::Accepted::default(),
        })
    }

    /// The class, with classnet's entry if `attach` added one.
    pub fn class(&self) -> &Class {
        &self.twin.class
    }

    /// Whether the class names classnet.
    pub fn is_attached(&self) -> bool {
        self.class().classnet().is_some()
    }

    /// The names of the patches that belong to other extensions.
    pub fn skipped_patches(&self) -> impl Iterator<Item = &str> {
        other_extensions(self.class()).map(|(name, _)| name)
    }

    /// Whether an inline patch may read what classnet publishes.
    pub fn reads_annotations(&self) -> bool {
        self.twin.reads_annotations()
    }

    /// Whether an inline patch may read the variable at `path`, or a part of it.
    pub fn reads_path(&self, path: &[&str]) -> bool {
        self.twin.reads_path(path)
    }

    /// An unpatched template.
    pub fn template(&self, reference: &TemplateRef) -> Option<&Value> {
        self.twin.template(reference)
    }

    /// What the class's rules for its variables refuse of the update from `old` to `new`.
    pub fn variable_transitions(&self, old: &Cluster, new: &Cluster) -> Vec<Finding> {
        let troubles = self.twin.variable_transitions(old, new);
        troubles.iter().map(rules::twin::finding).collect()
    }

    /// Whether another has the same class, templates and settings.
    pub fn equals(&self, other: &Self) -> bool {
        let mut references = self.class().templates().into_iter();
        self.class().written == other.class().written
            && self.options.settings == other.options.settings
            && references.all(|it| self.template(it) == other.template(it))
    }

    /// The same templates under an edited class.
    pub fn with(&self, class: Class) -> Result<Self, Unusable> {
        Self::new(
            class,
            |reference| self.template(reference).cloned(),
            self.options.clone(),
        )
    }
}

fn other_extensions(class: &Class) -> impl Iterator<Item = (&str, &External)> {
    class.spec.patches.iter().filter_map(|patch| {
        let entry = patch
            .external
            .as_ref()
            .filter(|entry| !entry.is_classnet())?;
        Some((patch.name.as_str(), entry))
    })
}

/// The class's templates as the API server would hand them to Cluster API.
fn served_templates(
    class: &Class,
    find: impl Fn(&TemplateRef) -> Option<Value>,
    options: &Options,
    findings: &mut Vec<Finding>,
) -> Result<BTreeMap<TemplateRef, Value>, Unusable> {
    let keeps_v1beta1 = options.capi.reads_template_networking();
    let mut templates = BTreeMap::new();
    let references: BTreeSet<_> = class
        .slots()
        .into_iter()
        .map(|slot| slot.template)
        .collect();
    for reference in references {
        let TemplateRef {
            api_version,
            kind,
            name,
        } = reference;
        if reference.is_inline() && ApiVersion::of(&class.api_version) == ApiVersion::V1Beta2 {
            templates.insert(
                reference.clone(),
                json!({"apiVersion": api_version, "kind": kind}),
            );
            continue;
        }
        if name.is_empty() {
            let field = match ApiVersion::of(&class.api_version) {
                ApiVersion::V1Beta1 => "ref",
                ApiVersion::V1Beta2 => "templateRef",
            };
            return Err(Unusable::NoReference {
                api_version: class.api_version.clone(),
                field,
            });
        }
        if let Some(template) = find(reference) {
            if !keeps_v1beta1 && class.classnet().is_some() {
                let item = Item::new(Role::ControlPlane, template.clone());
                findings.extend(rules::dropped_networking(&item));
            }
            if options.purpose == Purpose::Offline {
                findings.append(&mut rules::refused_as_written(&template, options.capi));
            }
            templates.insert(
                reference.clone(),
                kubeadm::as_served(template, api_version, keeps_v1beta1),
            );
        } else if distro::knows(api_version, kind) {
            return Err(Unusable::MissingTemplate(reference.clone()));
        } else if options.purpose == Purpose::Offline
            || *reference == class.spec.infrastructure.template
        {
            // Of the others, the server needs only the one that a rule can look at.
            let message = format!("{kind} {name} could not be read");
            let finding = findings.push_mut(NOT_EVALUATED.finding(Field::class("spec"), message));
            if options.purpose == Purpose::Offline {
                finding.fix("Check the reference to it, and give its file too.");
            }
        }
    }
    Ok(templates)
}
