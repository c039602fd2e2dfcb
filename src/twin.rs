//! An offline twin of Cluster API's topology controller: from a class, its templates and a Cluster to
//! the patched templates. External patches are the caller's to run.

pub mod admission;
mod budget;
mod builtin;
mod gotemplate;
mod inline;
mod items;
mod scope;
mod sprig;
mod trouble;
mod variables;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use budget::is_past_limit;
pub use gotemplate::ValuesTemplate;
pub use items::scale;
use json_patch::Patch;
use serde_json::Value;
pub use trouble::{Trouble, TroubleKind};
pub use variables::ExternalVariables;

use self::gotemplate::Reads;
use self::inline::{InlinePatch, Task};
use self::items::Place;
use self::scope::{Given, Scope};
use self::trouble::check_possible_versions;
use self::variables::Definitions;
use crate::capi::{
    ApiVersion, Capi, Class, Cluster, ClusterBuiltin, External, Item, TemplateRef, Topology,
};
use crate::json::{put, take};

/// A class with its templates, schemas and patches ready to use.
pub struct Twin {
    pub class: Class,
    capi: Capi,
    validates: bool,
    templates: BTreeMap<TemplateRef, Arc<Value>>,
    definitions: Definitions,
    /// For each entry of `spec.patches`; nothing for an external one.
    inline: Vec<Option<InlinePatch>>,
    /// What any of them may read. The rest of a scope is not made.
    reads: Reads,
    /// The groups of machines whose builtin is made in full, by its key.
    full_builtins: Vec<&'static str>,
}

/// What Cluster API would send to the first patch.
pub struct Request<'a> {
    pub topology: Topology,
    places: Vec<Place<'a>>,
}

impl Twin {
    /// A template that is not among `templates` gets a stand-in. `validates` makes it stand in for
    /// Cluster API's webhooks too.
    pub fn new(
        class: Class,
        templates: BTreeMap<TemplateRef, Value>,
        capi: Capi,
        external: ExternalVariables,
        validates: bool,
        troubles: &mut Vec<Trouble>,
    ) -> Self {
        if validates {
            check_possible_versions(capi, troubles, |capi, troubles| {
                budget::start(0);
                inline::check_patches(&class, capi, troubles);
                variables::check_variables(&class.written["spec"]["variables"], capi, troubles);
                admission::check_class(&class, &templates, capi, troubles);
            });
        }
        budget::start(0);
        let mut inline = Vec::new();
        for patch in &class.spec.patches {
            let is_inline = patch.external.is_none();
            inline.push(is_inline.then(|| InlinePatch::new(patch, &class, capi, validates)));
        }
        let definitions = Definitions::new(&class, capi, external, validates);
        let reads = inline.iter().flatten().map(|it| it.reads.clone()).collect();
        let shared = |(reference, template)| (reference, Arc::new(template));
        Self {
            full_builtins: builtin::read_in_full(&reads),
            reads,
            class,
            capi,
            validates,
            templates: templates.into_iter().map(shared).collect(),
            definitions,
            inline,
        }
    }

    /// An unpatched template.
    pub fn template(&self, reference: &TemplateRef) -> Option<&Value> {
        self.templates.get(reference).map(Arc::as_ref)
    }

    /// What Cluster API's webhook refuses of a Cluster, beside its variables.
    pub fn check(&self, cluster: &Cluster, troubles: &mut Vec<Trouble>) {
        if self.validates {
            let capi = self.capi.serving(ApiVersion::of(&cluster.api_version));
            check_possible_versions(capi, troubles, |capi, troubles| {
                admission::check_cluster(cluster, &self.class, capi, troubles);
            });
        }
    }

    /// A Cluster's variables with their defaults, and its unpatched templates.
    pub fn request<'a>(&'a self, cluster: &'a Cluster, troubles: &mut Vec<Trouble>) -> Request<'a> {
        budget::start(cluster.workers().count());
        let variables = self
            .definitions
            .cluster_wide(&cluster.spec.topology.variables, troubles);
        let (items, places) = items::items(self, cluster, troubles).into_iter().unzip();
        let topology = Topology {
            capi: self.capi,
            cluster: ClusterBuiltin::of(cluster),
            variables,
            items,
        };
        Request { topology, places }
    }

    /// What the class's rules for its variables refuse of the update from `old` to `new`.
    pub fn variable_transitions(&self, old: &Cluster, new: &Cluster) -> Vec<Trouble> {
        budget::start(new.workers().count());
        self.definitions.transitions(old, new)
    }

    /// Runs the class's patches in their order, and hands each external one to `run_external`.
    ///
    /// It stops at an inline patch that fails. Otherwise it returns the lesser troubles.
    pub fn patch(
        &self,
        cluster: &Cluster,
        request: &mut Request<'_>,
        mut run_external: impl FnMut(&External, &mut Topology),
    ) -> Result<Vec<Trouble>, Box<Trouble>> {
        budget::start(cluster.workers().count());
        let mut troubles = Vec::new();
        let builtin = builtin::cluster(self, cluster);
        // Most items match no inline patch, and most steps are recalled, so these are made only when they are needed.
        let machines = vec![OnceCell::new(); request.places.len()];
        let cluster_scope = OnceCell::new();
        let scopes = vec![OnceCell::new(); request.places.len()];
        let items = &request.topology.items;
        let is_stand_in: Vec<bool> = items.iter().map(Item::is_stand_in).collect();
        let mut unpatched = BTreeMap::new();
        for (entry, inline) in self.class.spec.patches.iter().zip(&self.inline) {
            if let Some(external) = &entry.external {
                run_external(external, &mut request.topology);
            }
            let Some(patch) = inline else { continue };
            for (index, item) in request.topology.items.iter_mut().enumerate() {
                let place = request.places[index];
                if is_stand_in[index] {
                    continue;
                }
                let operations = patch.operations_for(item, place)?;
                if operations.is_empty() {
                    continue;
                }
                if patch.reaches_beyond_the_spec {
                    unpatched
                        .entry(index)
                        .or_insert_with(|| item.object.clone());
                }
                let machines =
                    machines[index].get_or_init(|| builtin::machines(self, cluster, item, place));
                let given = Given {
                    cluster_wide: &request.topology.variables,
                    overrides: &item.overrides,
                    cluster: &builtin,
                    machines: machines.as_ref().map(|(key, value)| (*key, value)),
                };
                let scope = || scopes[index].get_or_init(|| self.scope(given, &cluster_scope));
                let task = Task {
                    operations: &operations,
                    role: item.role,
                    group: item.group.as_ref().map(|group| group.kind),
                    given,
                };
                patch.apply(task, &mut item.object, place, scope, &mut troubles)?;
            }
        }
        for (index, before) in unpatched {
            let patched = Arc::make_mut(&mut request.topology.items[index].object);
            inline::drop_lost_fields(patched, Arc::unwrap_or_clone(before), self.capi);
        }
        Ok(troubles)
    }

    /// Whether an inline patch may give the infrastructure cluster an endpoint.
    pub fn may_patch_endpoint(&self) -> bool {
        let mut patches = self.inline.iter().flatten();
        patches.any(|patch| patch.may_write("/spec/template/spec/controlPlaneEndpoint"))
    }

    /// Whether an inline patch may read the Cluster's annotations.
    pub fn reads_annotations(&self) -> bool {
        self.reads
            .includes(&["builtin", "cluster", "metadata", "annotations"])
    }

    /// Whether an inline patch may read the value at `path`, or a part of it.
    pub fn reads_path(&self, path: &[&str]) -> bool {
        self.reads.includes(path)
    }

    fn is_read(&self, variable: &str) -> bool {
        self.definitions.is_inline(variable) && self.reads.includes(&[variable])
    }

    /// That of one item. `shared` keeps the part that all items have.
    fn scope(&self, given: Given<'_>, shared: &OnceCell<Scope>) -> Scope {
        let is_read = |(name, _): &(&String, &Value)| self.is_read(name);
        let variables = given.cluster_wide.iter().filter(is_read);
        let shared = shared.get_or_init(|| Scope::cluster_wide(variables, given.cluster));
        shared.for_item(given.overrides.iter().filter(is_read), given.machines)
    }
}

/// Applies an extension's patch to a template as that version of Cluster API does.
pub fn apply_external(
    template: &mut Value,
    patch: &Patch,
    capi: Capi,
) -> Result<(), json_patch::PatchError> {
    const METADATA: [&str; 3] = ["spec", "template", "metadata"];
    let before = template.pointer("/spec/template/metadata").cloned();
    json_patch::patch_unsafe(template, patch)?;
    if !capi.keeps_patched_metadata() {
        take(template, &METADATA);
        if let Some(before) = before {
            put(template, &METADATA, before);
        }
    }
    Ok(())
}
