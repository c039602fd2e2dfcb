//! What Cluster API refuses in a ClusterClass.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::machines::{Holder, defines_health_check, health_check_field};
use super::{Checked, METADATA_FIX, metadata_faults};
use crate::capi::names::is_object_name;
use crate::capi::{ApiVersion, Capi, Class, GroupKind, Metadata, TemplateRef, Version};
use crate::twin::gotemplate::{GoTemplate, from_json};
use crate::twin::{Trouble, TroubleKind};

/// The words that a Go template knows without Sprig, which the templates for names do not get.
const GO_WORDS: &str = "and or not call html js urlquery index slice len print printf println \
    eq ne lt le gt ge if else end range with break continue define template block nil true false";

/// Adds what is wrong with a class, and with the metadata that its templates pass on.
pub fn check_class(
    class: &Class,
    templates: &BTreeMap<TemplateRef, Value>,
    capi: Capi,
    troubles: &mut Vec<Trouble>,
) {
    let mut checked = Checked {
        is_class: true,
        is_stored: !class.metadata.resource_version.is_empty(),
        namespace: &class.metadata.namespace,
        api: ApiVersion::of(&class.api_version),
        capi,
        troubles,
    };
    if capi.0 > Capi::NEWEST.0 {
        let message = format!(
            "Cluster API {} is newer than this classnet, so it was checked as {}",
            capi.0,
            Capi::NEWEST.0
        );
        checked.add(
            TroubleKind::Skipped,
            "apiVersion",
            message,
            "Upgrade classnet.".into(),
        );
    }
    checked.check_slots(class, templates);
    for key in ["infrastructure", "controlPlane", "workers"] {
        checked.check_references(&format!("spec.{key}"), &class.written["spec"][key]);
    }
    checked.check_naming(
        "spec.infrastructure.naming",
        None,
        &class.spec.infrastructure.naming,
    );
    let strategy = &class.spec.others["infrastructureNamingStrategy"];
    checked.check_naming("spec.infrastructureNamingStrategy", None, strategy);
    checked.check_control_plane(class);
    for kind in GroupKind::ALL {
        checked.check_workers(class, kind);
    }
    checked.check_versions(class);
    if class.written.is_object() {
        checked.validate_class_schema(&class.written);
    }
}

impl Checked<'_> {
    fn check_slots(&mut self, class: &Class, templates: &BTreeMap<TemplateRef, Value>) {
        for slot in class.slots() {
            let TemplateRef {
                api_version,
                kind,
                name,
            } = slot.template;
            if kind.strip_suffix("Template").is_none_or(str::is_empty) {
                let message = format!("{kind:?} is not a kind of template");
                self.refuse(&slot.field, message, "Name a kind that ends in Template.");
            }
            if !api_version.contains('/') {
                let message = format!("the reference to {kind} {name} has no group and version");
                self.refuse(&slot.field, message, "Give it the template's apiVersion.");
            }
            let Some(template) = templates.get(slot.template) else {
                continue;
            };
            let passed_on = &template["spec"]["template"]["metadata"];
            let Metadata {
                labels,
                annotations,
                ..
            } = Metadata::deserialize(passed_on).unwrap_or_default();
            for (_, fault) in metadata_faults(&labels, &annotations) {
                let message = format!("in spec.template.metadata of {kind} {name}, {fault}");
                self.refuse(&slot.field, message, METADATA_FIX);
            }
        }
    }

    fn check_references(&mut self, path: &str, value: &Value) {
        self.check_reference(&format!("{path}.ref"), &value["ref"]);
        for (key, field) in value.as_object().into_iter().flatten() {
            self.check_references(&format!("{path}.{key}"), field);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            self.check_references(&format!("{path}[{index}]"), item);
        }
    }

    fn check_control_plane(&mut self, class: &Class) {
        let control_plane = &class.spec.control_plane;
        let path = "spec.controlPlane";
        self.check_group(path, None, &control_plane.passed_on);
        let Metadata {
            labels,
            annotations,
            ..
        } = &control_plane.metadata;
        self.check_metadata(&format!("{path}.metadata"), labels, annotations);
        let has_machines = control_plane.machine_infrastructure.is_some();
        if !has_machines && defines_health_check(&control_plane.passed_on) {
            let path = format!("{path}.{}", health_check_field(self.api));
            let message =
                "a control plane without machineInfrastructure cannot have a health check";
            self.refuse(&path, message.into(), "Remove the health check.");
        }
    }

    fn check_workers(&mut self, class: &Class, kind: GroupKind) {
        let mut seen = BTreeSet::new();
        for worker in class.workers(kind) {
            let path = worker.field(kind);
            if worker.class.is_empty() {
                self.refuse(&path, format!("a {kind} class has no name"), "Add class.");
            } else if !seen.insert(&worker.class) {
                let message = format!("there is more than one {kind} class {}", worker.class);
                self.refuse(&path, message, "Give each a name of its own.");
            }
            self.check_group(&path, Some(kind), &worker.passed_on);
            let Metadata {
                labels,
                annotations,
                ..
            } = &worker.templates().metadata;
            let path = format!("{}.metadata", worker.templates_field(kind));
            self.check_metadata(&path, labels, annotations);
        }
    }

    fn check_group(&mut self, path: &str, holder: Holder, fields: &Value) {
        self.check_fields(path, holder, fields);
        for key in ["naming", "namingStrategy"] {
            self.check_naming(&format!("{path}.{key}"), holder, &fields[key]);
        }
    }

    fn check_naming(&mut self, path: &str, holder: Holder, naming: &Value) {
        let Some(template) = naming["template"].as_str() else {
            return;
        };
        let mut known = json!({"cluster": {"name": "cluster"}, "random": "xxxxx"});
        let mut usable = ".cluster.name".to_owned();
        if let Some(kind) = holder {
            known[kind.builtin()] = json!({"topologyName": "workers"});
            usable += &format!(", .{}.topologyName", kind.builtin());
        }
        let message = match (
            sprig_function(template),
            GoTemplate::parse(template).render(&from_json(&known)),
        ) {
            (Some(function), _) => format!("a template for names cannot call {function}"),
            (None, Err(why)) => format!("the template for names fails: {why}"),
            (None, Ok(Value::String(name))) if !is_object_name(&name) => {
                format!("the template gives names such as {name:?}, which no object can have")
            }
            (None, Ok(_)) => return,
        };
        let fix = format!("Build the name from lower-case text, {usable} and .random.");
        self.refuse(&format!("{path}.template"), message, fix);
    }

    fn check_versions(&mut self, class: &Class) {
        let listed = &class.spec.kubernetes_versions;
        let fix = "List versions from old to new, with at least one of each minor.";
        let mut previous: Option<Version> = None;
        for (index, text) in listed.iter().enumerate() {
            let path = format!("spec.kubernetesVersions[{index}]");
            let version: Version = match text.parse() {
                Ok(version) => version,
                Err(why) => {
                    self.refuse(&path, why.to_string(), fix);
                    continue;
                }
            };
            if let Some(previous) = previous {
                let is_later = version.order(&previous).is_none_or(Ordering::is_gt);
                if !is_later || version.skips_a_minor_from(&previous) {
                    self.refuse(&path, format!("{version} cannot follow {previous}"), fix);
                }
            }
            previous = Some(version);
        }
    }
}

/// The first function in a template that Go itself does not have.
fn sprig_function(template: &str) -> Option<&str> {
    /// Text outside actions, strings, fields and variables are matched only to be passed over.
    static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let passed_over =
            r#"(?s:(?:^|\}\}).*?(?:\{\{|$))|"(?:[^"\\]|\\.)*"|`[^`]*`|/\*.*?\*/|[.$0-9]\w*"#;
        Regex::new(&format!(r"{passed_over}|(?<word>\w+)")).ok()
    });
    let matches = WORD.as_ref()?.captures_iter(template);
    let mut words = matches.filter_map(|found| Some(found.name("word")?.as_str()));
    words.find(|word| GO_WORDS.split(' ').all(|known| known != *word))
}
