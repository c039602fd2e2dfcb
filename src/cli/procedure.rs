//! `classnet migrate`, `adopt` and `eject`.

mod print;
mod redaction;
mod staging;
mod write;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::anyhow;

use self::redaction::redact_procedure;
pub use self::write::Checkout;
use super::inputs::{Connection, Reading, Session, object_key};
use super::output::{Format, GREEN, Page, YELLOW, note};
use super::{FoundErrors, cautions};
use crate::capi::{Capi, Class, Cluster, Key};
use crate::change::{self, Edit, Procedure, Repository};
use crate::files::{Inventory, ReadyCluster, Workspace};
use crate::live::{self, Extent};

/// Which Clusters a command is for.
#[derive(clap::Args)]
pub struct Selection {
    /// Only this Cluster, as NAME or NAMESPACE/NAME
    #[arg(long, value_name = "NAME")]
    cluster: Vec<String>,
    /// Only the Clusters of this namespace
    #[arg(short, long)]
    namespace: Option<String>,
}

impl Selection {
    fn named(&self) -> impl Iterator<Item = Key> {
        self.cluster
            .iter()
            .map(|text| object_key(text, self.namespace.as_deref()))
    }

    fn names(&self, cluster: &Key) -> bool {
        self.named().any(|key| key == *cluster)
    }

    pub fn has(&self, cluster: &Key) -> bool {
        if !self.cluster.is_empty() {
            return self.names(cluster);
        }
        match &self.namespace {
            Some(namespace) => *namespace == cluster.namespace,
            None => true,
        }
    }

    /// Fails if a named Cluster is not there, with a class or without.
    pub fn check_names(&self, inventory: &Inventory) -> anyhow::Result<()> {
        for key in self.named() {
            let is_there = inventory
                .all_clusters()
                .any(|it| it.object.metadata.key() == key);
            anyhow::ensure!(is_there, "there is no Cluster {key}");
        }
        if let Some(namespace) = &self.namespace {
            cautions::empty_namespace(inventory, namespace);
        }
        Ok(())
    }

    /// Fails if a named Cluster is not there, or if the class of a chosen one cannot be used.
    pub fn check(&self, workspace: &Workspace) -> anyhow::Result<()> {
        let clusters = workspace.inventory.clusters.iter();
        let keys: Vec<Key> = clusters.map(|entry| entry.object.metadata.key()).collect();
        if let Some(missing) = self.named().find(|key| !keys.contains(key)) {
            anyhow::bail!("there is no Cluster {missing} with a class");
        }
        self.check_names(&workspace.inventory)?;
        for (index, key) in keys.iter().enumerate() {
            if self.names(key) {
                workspace.ready(index).map_err(|why| anyhow!(why))?;
            }
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct Common {
    /// Files, folders, or - for standard input [default: the management cluster]
    files: Vec<PathBuf>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    /// Make the edits in the management cluster, in order
    #[arg(long, conflicts_with_all = ["files", "attach", "capi", "setting"])]
    apply: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    connection: Connection,
}

/// The flag of the commands that can edit files.
#[derive(clap::Args)]
pub struct Writing {
    /// Make the next step's edits in the given files, in place. What runs is read from an export
    /// among them, or else from the management cluster
    #[arg(long, requires = "files", conflicts_with_all = ["apply", "attach"])]
    write: bool,
}

#[derive(clap::Args)]
pub struct AdoptArgs {
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    clusters: ClusterArgs,
}

#[derive(clap::Args)]
pub struct ClusterArgs {
    /// Go ahead even where that changes templates, and so may replace machines
    #[arg(long)]
    allow_rollout: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct ClassArgs {
    /// Only this ClusterClass, as NAME or NAMESPACE/NAME
    #[arg(long, value_name = "NAME")]
    class: Vec<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    common: Common,
}

impl ClusterArgs {
    fn chooses(&self) -> impl Fn(ReadyCluster<'_>) -> bool {
        |ready| self.selection.has(&ready.cluster().metadata.key())
    }
}

impl Common {
    fn checkout(&self) -> anyhow::Result<Checkout> {
        Checkout::open(&self.files, &self.reading, &self.connection)
    }
}

pub fn migrate(args: &ClusterArgs, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let way = "make the printed edits in your files";
    run(&args.common, Capi::OLDEST, way, page, |workspace| {
        args.selection.check(workspace)?;
        Ok(change::migrate(
            workspace,
            args.chooses(),
            args.allow_rollout,
        ))
    })
}

pub fn adopt(args: &AdoptArgs, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let AdoptArgs { writing, clusters } = args;
    let common = &clusters.common;
    if writing.write {
        let make = |files: &Repository<'_>| change::adopt_in_files(files, clusters.allow_rollout);
        let checkout = common.checkout()?;
        return checkout.write_clusters(&clusters.selection, make, common.output, page);
    }
    let way = "run `classnet adopt --write FILES`";
    run(common, Capi::NEWEST, way, page, |workspace| {
        clusters.selection.check(workspace)?;
        let is_chosen = clusters.chooses();
        Ok(change::adopt(workspace, is_chosen, clusters.allow_rollout))
    })
}

pub fn eject(args: &ClassArgs, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let named = args.class.iter().map(|text| object_key(text, None));
    let named: Vec<Key> = named.collect();
    let is_named = |key: &Key| named.is_empty() || named.contains(key);
    let is_chosen = |class: &Class| is_named(&class.metadata.key());
    if args.writing.write {
        let checkout = args.common.checkout()?;
        ensure_classes(&checkout.running, &named)?;
        let is_of_chosen = |cluster: &Cluster| cluster.class().is_some_and(|key| is_named(&key));
        let repository =
            Repository::new(&checkout.files, &checkout.running, is_of_chosen, is_chosen);
        let procedure = change::eject_in_files(&repository, is_chosen);
        return checkout.write(&repository, procedure, args.common.output, page);
    }
    let way = "run `classnet eject --write FILES`";
    run(&args.common, Capi::NEWEST, way, page, |workspace| {
        ensure_classes(workspace, &named)?;
        Ok(change::eject(workspace, is_chosen))
    })
}

fn ensure_classes(workspace: &Workspace, named: &[Key]) -> anyhow::Result<()> {
    let classes = &workspace.inventory.classes;
    for key in named {
        let is_there = classes
            .iter()
            .any(|class| class.object.metadata.key() == *key);
        anyhow::ensure!(is_there, "there is no ClusterClass {key}");
    }
    Ok(())
}

/// `way` says how to make the edits in Git.
fn run(
    args: &Common,
    assumed: Capi,
    way: &str,
    page: &mut Page,
    make: impl Fn(&Workspace) -> anyhow::Result<Procedure>,
) -> anyhow::Result<FoundErrors> {
    let session = if args.files.is_empty() {
        Some(args.connection.open()?)
    } else {
        None
    };
    let workspace = match &session {
        Some(session) => session.workspace(&args.reading, Extent::ControlPlanes)?,
        None => args.reading.workspace(&args.files, assumed)?,
    };
    workspace
        .inventory
        .unset
        .ensure_none()
        .map_err(|why| anyhow!(why))?;
    let mut procedure = make(&workspace)?;
    if let Some(unmasked) = &workspace.unmasked {
        procedure = redact_procedure(
            make(unmasked)?,
            &procedure,
            &workspace.inventory.sensitive_values,
        )?;
    }
    for why in workspace.unusable() {
        procedure.notes.push(format!("Left out: {why}."));
    }
    match args.output {
        Format::Text => print::script(page, &procedure)?,
        Format::Json => page.json(&procedure)?,
    }
    page.flush()?;
    let mut edited = BTreeSet::new();
    for edit in procedure.steps.iter().flat_map(|step| &step.edits) {
        edited.insert((edit.kind.as_str(), edit.key.clone()));
    }
    cautions::managed_from_git(&workspace.inventory, &edited, way);
    if args.apply
        && let Some(session) = &session
    {
        apply(session, &procedure)?;
    }
    Ok(!procedure.left_alone.is_empty())
}

/// Takes the steps up to the first that has to wait.
fn apply(session: &Session, procedure: &Procedure) -> anyhow::Result<()> {
    let report = |edit: &Edit| note("patched", GREEN, format!("{} {}", edit.kind, edit.key));
    for step in &procedure.steps {
        if let Some(condition) = step.waits_for {
            let why = format!("the next step waits for {condition}. Run this command again then.");
            note("stopped", YELLOW, why);
            break;
        }
        session.wait(live::apply(&session.api, step, report))?;
    }
    Ok(())
}
