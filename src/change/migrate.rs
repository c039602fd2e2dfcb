//! `migrate`: from kubeadm's `networking` block, which Cluster API v1.11 drops, to
//! `spec.clusterNetwork`.

mod class;
mod guard;
mod settings;

use serde_json::{Value, json};

use self::class::{guard_networking, remove_networking};
use self::settings::{add_settings, old_defaults};
use super::procedure::{Edit, Procedure, add_edit, clusters_of, plan_running, prove, runs, typed};
use crate::capi::{Capi, Class, ClusterNetwork, Key, TemplateRef};
use crate::distro::Distro;
use crate::distro::kubeadm::{Kubeadm, without_empties};
use crate::files::{Entry, Home, Inventory, ReadyCluster, Workspace};
use crate::network::Network;
use crate::plan::{CompiledClass, Options};
use crate::text::list;

/// Step one for each Cluster, and step two for each class all of whose Clusters can take it.
pub fn migrate(
    workspace: &Workspace,
    is_chosen: impl Fn(ReadyCluster<'_>) -> bool,
    allow_rollout: bool,
) -> Procedure {
    let mut migration = Migration {
        inventory: &workspace.inventory,
        is_chosen: &is_chosen,
        allow_rollout,
        procedure: Procedure::default(),
        step_one: Vec::new(),
        step_two: Vec::new(),
    };
    let all_clusters = workspace.ready_clusters();
    for (class, compiled) in workspace.classes() {
        let mut clusters = clusters_of(class, &all_clusters);
        clusters.retain(|ready| runs(ready.cluster()));
        if let Err(why) = migration.add_class(class, compiled, &clusters) {
            let key = class.object.metadata.key();
            migration.procedure.leave("ClusterClass", key, why);
        }
    }
    let mut procedure = migration.procedure;
    procedure.step(
        "Before the Cluster API upgrade: write what kubeadm really got to spec.clusterNetwork",
        "From v1.11 kubeadm gets only spec.clusterNetwork. Upgrading first gives the next \
         control-plane machine other ranges than its cluster has. The old patch also gets a \
         condition that ends it with the upgrade, since Cluster API would otherwise stall its \
         Clusters until step two.",
        migration.step_one,
    );
    let step_two = procedure.step(
        "Only after the upgrade: remove the old patch, and give its defaults to classnet",
        "On v1.10 a control plane refuses to lose its networking block, so doing this early stalls \
         every Cluster of the class. Keep this output: the upgrade erases the defaults that a \
         template holds.",
        migration.step_two,
    );
    if let Some(step) = step_two {
        step.waits_for = step_two_waits_for(workspace);
    }
    procedure
}

fn step_two_waits_for(workspace: &Workspace) -> Option<&'static str> {
    if !workspace.classes().any(|(_, class)| is_upgraded(class)) {
        Some("the upgrade to Cluster API v1.11 or later, and classnet's installation")
    } else if workspace.inventory.config(&Home::default()).is_none() {
        Some("classnet's installation")
    } else {
        None
    }
}

fn is_upgraded(compiled: &CompiledClass) -> bool {
    !compiled.options.capi.reads_template_networking()
}

struct Migration<'a> {
    inventory: &'a Inventory,
    is_chosen: &'a dyn Fn(ReadyCluster<'_>) -> bool,
    allow_rollout: bool,
    /// Collects the notes and what is left alone.
    procedure: Procedure,
    step_one: Vec<Edit>,
    step_two: Vec<Edit>,
}

/// The Clusters of a class after step one.
#[derive(Default)]
struct Progress {
    migrated: Vec<Value>,
    waiting: Vec<Key>,
}

impl Migration<'_> {
    /// Adds the edits of a class and its Clusters. Those of the Clusters stay even if it fails.
    fn add_class(
        &mut self,
        class: &Entry<Class>,
        compiled: &CompiledClass,
        clusters: &[ReadyCluster<'_>],
    ) -> Result<(), String> {
        let old = self.compile(compiled, class, Class::clone(&class.object), Capi::OLDEST)?;
        let progress = self.add_clusters(clusters, &old);

        let written = class.value();
        let mut guarded = written.clone();
        if !is_upgraded(compiled) {
            guard_networking(&mut guarded)?;
        }
        let mut finished = guarded.clone();
        remove_networking(&mut finished, &class.object, &mut self.procedure.notes);
        let defaults = old_defaults(&old);
        if finished == guarded && defaults.is_empty() {
            return Ok(());
        }
        if !progress.waiting.is_empty() {
            let waiting = list(progress.waiting);
            return Err(format!("step two has to wait for step one on {waiting}"));
        }
        add_settings(&mut finished, &class.object, defaults);

        let prove_on = |capi: Capi, before: &Value, after: &Value| {
            let before = self.compile(compiled, class, typed(before)?, capi)?;
            let after = self.compile(compiled, class, typed(after)?, capi)?;
            prove_class_edit(&before, &after, &progress.migrated)
        };
        prove_on(Capi::OLDEST, &written, &guarded)?;
        prove_on(Capi::exact(Capi::NEWEST.0), &guarded, &finished)?;
        add_edit(&mut self.step_one, &written, &guarded);
        add_edit(&mut self.step_two, &guarded, &finished);
        Ok(())
    }

    /// Compiles one state of a class for that version of Cluster API.
    fn compile(
        &self,
        compiled: &CompiledClass,
        class: &Entry<Class>,
        state: Class,
        capi: Capi,
    ) -> Result<CompiledClass, String> {
        // The upgrade erases a template's `networking`, but files have it until step two is done.
        let is_done = class.object.classnet().is_some();
        let template = |reference: &TemplateRef| {
            if is_done {
                compiled.template(reference).cloned()
            } else {
                self.inventory.template(class, reference).cloned()
            }
        };
        let options = Options {
            capi,
            attach: false,
            ..compiled.options.clone()
        };
        CompiledClass::new(state, template, options).map_err(|why| why.to_string())
    }

    fn add_clusters(&mut self, clusters: &[ReadyCluster<'_>], old: &CompiledClass) -> Progress {
        let mut progress = Progress::default();
        for &ready in clusters {
            let key = ready.cluster().metadata.key();
            let is_chosen = (self.is_chosen)(ready);
            let written = ready.entry.value();
            match self.with_built_network(ready, old, &written) {
                Ok(cluster) if is_chosen || cluster == written => {
                    add_edit(&mut self.step_one, &written, &cluster);
                    progress.migrated.push(cluster);
                }
                Err(why) if is_chosen => {
                    self.procedure.leave("Cluster", key.clone(), why);
                    progress.waiting.push(key);
                }
                _ => progress.waiting.push(key),
            }
        }
        progress
    }

    /// The Cluster with the values that its control plane was built with.
    fn with_built_network(
        &mut self,
        ready: ReadyCluster<'_>,
        old: &CompiledClass,
        written: &Value,
    ) -> Result<Value, String> {
        let before = plan_running(old, written)?;
        let running = self.inventory.control_plane(ready.entry);
        let control_plane = match &running {
            Some(running) if !is_upgraded(ready.compiled) => running,
            _ => before.facts.topology.control_plane(),
        };
        let built = built_network(control_plane)?;
        let Some(network) = network_to_write(&built, &before.facts.spec) else {
            return Ok(written.clone());
        };
        if is_upgraded(ready.compiled) {
            return Err(format!(
                "the class gave {network}, but Cluster API is upgraded already, so its control \
                 plane no longer shows what it was built with. Set spec.clusterNetwork from the \
                 ConfigMap kube-system/kubeadm-config of that cluster."
            ));
        }
        let mut cluster = written.clone();
        json_patch::merge(&mut cluster, &json!({"spec": {"clusterNetwork": network}}));
        if let Some(changes) = prove(&before, &plan_running(old, &cluster)?)? {
            let why = format!(
                "an inline patch reads builtin.cluster.network, \
                 so writing {network} would {changes}"
            );
            if !self.allow_rollout {
                return Err(format!("{why}. Pass --allow-rollout to accept that."));
            }
            let key = ready.cluster().metadata.key();
            self.procedure.notes.push(format!("Cluster {key}: {why}."));
        }
        Ok(cluster)
    }
}

/// What a control plane's own settings give kubeadm before the upgrade.
fn built_network(control_plane: &Value) -> Result<Network, String> {
    let mut problems = Vec::new();
    let preset = Kubeadm.preset(control_plane, Capi::OLDEST, &mut problems);
    for problem in problems {
        if Network::IN_SPEC.contains(&problem.input) {
            return Err(format!(
                "its control plane's {} {} is not valid: {}",
                problem.input.noun(),
                problem.text,
                problem.why
            ));
        }
    }
    Ok(preset.network)
}

/// A merge patch for `spec.clusterNetwork`, unless that has all the built values already.
fn network_to_write(built: &Network, spec: &Network) -> Option<Value> {
    let differs = |input| {
        let value = built.value(input);
        value.is_some() && value != spec.value(input)
    };
    if !Network::IN_SPEC.into_iter().any(differs) {
        return None;
    }
    without_empties(built.fill(ClusterNetwork::default()).to_merge_patch())
}

/// Fails if the edit of a class changes a template of one of these Clusters.
fn prove_class_edit(
    before: &CompiledClass,
    after: &CompiledClass,
    clusters: &[Value],
) -> Result<(), String> {
    for cluster in clusters {
        let old_plan = plan_running(before, cluster)?;
        let new_plan = plan_running(after, cluster)?;
        if let Some(changes) = prove(&old_plan, &new_plan)? {
            let name = &cluster["metadata"]["name"];
            return Err(format!(
                "on Cluster {name}, editing the class would {changes}"
            ));
        }
    }
    Ok(())
}
