//! Placeholders without a value. A finding that depends on one is not reported, and its Cluster
//! lists the placeholder as unchecked.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Entry, Inventory, Skipped, Substitution};
use crate::capi::{Class, Cluster};
use crate::network::{Network, Source};
use crate::plan::{Aspect, Plan, Unchecked};
use crate::rules::twin::{PATCH_FAILED, VARIABLE_INVALID};
use crate::rules::{Finding, Object};
use crate::text::list;

fn describe_names(names: BTreeSet<&String>) -> Option<String> {
    (!names.is_empty()).then(|| {
        format!(
            "the rules that depend on these placeholders did not run, since they have no value: {}",
            list(names)
        )
    })
}

impl Inventory {
    /// Removes the findings of `plan` that depend on an unknown value, and lists the placeholders as unchecked.
    pub(super) fn exclude_unknown(
        &self,
        plan: &mut Plan,
        cluster: &Entry<Cluster>,
        class: Option<&Entry<Class>>,
    ) {
        let Some(unchecked) = self.find_unchecked(plan, cluster, class) else {
            return;
        };
        self.clear_unknown_defaults(plan, cluster, class);
        let topology = &plan.facts.topology;
        plan.findings.retain(|finding| {
            // A patch may have copied the value into the template.
            let mut templates = topology.items.iter().filter(|item| {
                matches!(&finding.field.object, Object::Template { name, .. } if name == item.name())
            });
            let is_patched = finding.spans.is_empty()
                && templates.any(|item| self.unset.contain_field(&item.object, &finding.field.path, false));
            !is_patched && !self.is_about_unknown(finding, Some(cluster), class)
        });
        plan.add_unchecked(unchecked);
    }

    /// Removes from `plan` each built-in default that took the place of an unknown setting, with its findings.
    fn clear_unknown_defaults(
        &self,
        plan: &mut Plan,
        cluster: &Entry<Cluster>,
        class: Option<&Entry<Class>>,
    ) {
        let of_class = class
            .and_then(|class| class.object.classnet())
            .map(|(_, external)| &external.settings);
        let config = self.config(class.map_or(&cluster.home, |class| &class.home));
        let of_config = config.map(|config| &config.spec.settings);
        let is_unknown = |key: &str| {
            let value = of_class
                .iter()
                .chain(&of_config)
                .find_map(|settings| settings.get(key));
            value.is_some_and(|value| self.unset.occur_in(value))
        };
        for input in Network::IN_SPEC {
            let is_built_in = matches!(
                plan.facts.runs.origin(input),
                Some(Source::BuiltIn | Source::Fallback)
            );
            let has_unknown_pool = Network::RANGES.contains(&input) && is_unknown(input.pool_key());
            if is_built_in && (is_unknown(input.key()) || has_unknown_pool) {
                plan.facts.runs.clear(input);
                plan.findings.retain(|finding| {
                    !finding
                        .key
                        .iter()
                        .any(|value| value.starts_with(input.noun()))
                });
            }
        }
    }

    /// Returns the entry for the unknown values in the objects of `plan`, or `None` if it has none.
    fn find_unchecked(
        &self,
        plan: &Plan,
        cluster: &Entry<Cluster>,
        class: Option<&Entry<Class>>,
    ) -> Option<Unchecked> {
        if self.unset.names.is_empty() {
            return None;
        }
        let mut texts: Vec<_> = plan
            .facts
            .topology
            .items
            .iter()
            .map(|item| item.object.to_string())
            .collect();
        let config = self.config(class.map_or(&cluster.home, |class| &class.home));
        texts.extend(
            config
                .iter()
                .flat_map(|config| config.spec.settings.values().cloned()),
        );
        let texts = texts
            .iter()
            .chain([&cluster.json])
            .chain(class.map(|class| &class.json));
        let names = texts.flat_map(|text| self.unset.find_in(text)).collect();
        Some(Aspect::Values.unchecked(describe_names(names)?))
    }

    /// Whether `finding` of `cluster` or `class` depends on an unknown value.
    pub fn is_about_unknown(
        &self,
        finding: &Finding,
        cluster: Option<&Entry<Cluster>>,
        class: Option<&Entry<Class>>,
    ) -> bool {
        // An overlap of two known ranges holds whatever the other values are.
        if self.unset.names.is_empty() || !finding.spans.is_empty() {
            return false;
        }
        if finding.key.iter().any(|value| self.unset.occur_in(value)) {
            return true;
        }
        if finding.rule == PATCH_FAILED.name
            && cluster.is_some_and(|cluster| self.unset.occur_in(&cluster.json))
        {
            return true;
        }
        let object = match (&finding.field.object, class) {
            (Object::Cluster, _) => cluster.map(Entry::value),
            (Object::Class, _) => class.map(Entry::value),
            (Object::ExtensionConfig, _) => {
                let home = class
                    .map(|class| &class.home)
                    .or(cluster.map(|cluster| &cluster.home));
                let config = home.and_then(|home| self.config(home));
                config.map(|config| serde_json::json!({"spec": {"settings": config.spec.settings}}))
            }
            (Object::Template { kind, name }, Some(class)) => self
                .placed_template(class, kind, name)
                .map(|(template, _)| template.clone()),
            (Object::Template { kind, name } | Object::Neighbour { kind, name }, _) => {
                let part = cluster.and_then(|cluster| self.placed_part(cluster, kind, name));
                part.map(|(part, _)| part.clone())
            }
        };
        let path = &finding.field.path;
        // A CEL rule reads any field below its own.
        let is_deep = finding.rule == VARIABLE_INVALID.name && path.ends_with(".value");
        object.is_some_and(|object| self.unset.contain_field(&object, path, is_deep))
    }

    /// Whether `cluster` is a template that nothing deploys, whose name or class is unknown, and whose class is missing.
    pub(super) fn is_classless_template(&self, cluster: &Entry<Cluster>) -> bool {
        let source = cluster
            .place
            .as_ref()
            .and_then(|place| self.sources.get(place.source));
        let class_name = cluster.object.class().map_or_default(|key| key.name);
        (self.unset.occur_in(&cluster.object.metadata.name) || self.unset.occur_in(&class_name))
            && source.is_some_and(|source| source.substitution == Substitution::ByContent)
            && self.class_of(cluster).is_none()
    }

    /// Lists as skipped the templates with unknown values that no Cluster's `unchecked` accounts for.
    pub(super) fn skip_unevaluated_templates(&mut self) {
        if self.unset.names.is_empty() {
            return;
        }
        let mut skipped = Vec::new();
        for cluster in self
            .clusters
            .iter()
            .filter(|cluster| self.is_classless_template(cluster))
        {
            let reason = format!(
                "the class of the template for Cluster {} is not among the objects",
                cluster.object.metadata.name
            );
            skipped.extend(self.file_of(cluster).map(|file| Skipped::new(file, reason)));
        }
        let used_classes: BTreeSet<_> = self
            .clusters
            .iter()
            .filter_map(|cluster| self.class_of(cluster))
            .collect();
        for (_, class) in self
            .classes
            .iter()
            .enumerate()
            .filter(|(index, _)| !used_classes.contains(index))
        {
            let templates = class
                .object
                .templates()
                .into_iter()
                .filter_map(|reference| self.template(class, reference));
            let texts: Vec<_> = templates
                .map(Value::to_string)
                .chain([class.json.clone()])
                .collect();
            let reason = describe_names(
                texts
                    .iter()
                    .flat_map(|text| self.unset.find_in(text))
                    .collect(),
            );
            skipped.extend(
                self.file_of(class)
                    .zip(reason)
                    .map(|(file, reason)| Skipped::new(file, reason)),
            );
        }
        self.skipped.extend(skipped);
    }
}
