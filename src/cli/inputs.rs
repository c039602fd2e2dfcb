//! Where a command's objects come from: files, or a management cluster.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};

use super::cautions;
use super::output::{progress, warn};
use super::repository::{Gathered, Scope, gather};
use crate::capi::{Capi, Key};
use crate::change;
use crate::files::{
    self, Inventory, Limits, RunningNames, ScopedValue, ScopedValues, Values, Workspace,
};
use crate::live::{self, Api, Extent, Lookup};
use crate::network::settings::Settings;
use crate::plan::{Options, Purpose};

/// More than this takes long enough to read for a spinner.
const MANY_BYTES: usize = 1 << 20;
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// The flags of every command that reads files.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Reading {
    /// A value for a ${NAME} placeholder. It overrides the environment and Flux, and may be printed
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// Leave ${...} as it is, for files that are rendered already
    #[arg(long, conflicts_with = "set")]
    no_placeholders: bool,
    /// One of the ExtensionConfig's settings. The same setting in a class overrides it. The ranges of several `reserved` add up
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    setting: Vec<(String, String)>,
    /// Treat a class that does not name classnet as if it did
    #[arg(long)]
    pub attach: bool,
    /// The management cluster's version of Cluster API, such as 1.10. Without it, an input is an error only if every supported version rejects it
    #[arg(long, value_name = "VERSION")]
    capi: Option<Capi>,
    /// Judge as a server that runs with --standalone, which writes no record
    #[arg(long)]
    standalone: bool,
    #[command(flatten)]
    scope: Scope,
}

/// The flags of every command that can read a management cluster.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Management cluster")]
pub struct Connection {
    /// Its kubeconfig [default: as kubectl finds it]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The context of the kubeconfig to use
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Another flag asks for it, wherever kubectl would find it.
    #[arg(skip)]
    is_needed: bool,
}

/// A connected management cluster.
pub struct Session {
    pub api: Api,
    runtime: tokio::runtime::Runtime,
}

/// What a management cluster has of the objects that some files name.
pub struct Running {
    pub inventory: Inventory,
    pub capi: Capi,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
        _ => Err("write it as NAME=VALUE"),
    }
}

/// Returns the environment variables, all of which are sensitive.
fn read_environment() -> ScopedValues {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        Some((
            name.into_string().ok()?,
            ScopedValue::new_sensitive(value.into_string().ok()?),
        ))
    });
    variables.collect()
}

/// `NAME` or `NAMESPACE/NAME`, where the namespace is `default` unless given.
pub fn object_key(text: &str, namespace: Option<&str>) -> Key {
    match text.split_once('/') {
        Some((namespace, name)) => Key::new(namespace, name),
        None => Key::new(namespace.unwrap_or_default(), text),
    }
}

/// For a command whose output has no place for what was skipped.
pub fn ensure_complete(workspace: &Workspace) -> anyhow::Result<()> {
    workspace.ensure_complete().map_err(|why| anyhow!(why))?;
    for skipped in &workspace.inventory.skipped {
        warn(format!("skipped {skipped}"));
    }
    Ok(())
}

impl Reading {
    /// `assumed` is the version of Cluster API unless `--capi` names one.
    pub fn options(&self, assumed: Capi) -> Options {
        Options {
            purpose: Purpose::Offline,
            capi: self.capi.unwrap_or(assumed),
            settings: self.settings(),
            attach: self.attach,
            standalone: self.standalone,
            pools: Default::default(),
        }
    }

    /// Of two flags for one key the later counts, but no reserved range is lost.
    fn settings(&self) -> Settings {
        let mut settings = Settings::new();
        for (key, value) in &self.setting {
            let known = settings.entry(key.clone()).or_default();
            if key == "reserved" && !known.is_empty() && !value.is_empty() {
                *known = format!("{known},{value}");
                continue;
            }
            if !known.is_empty() && known != value {
                warn(format!(
                    "--setting {key} is given twice, and only the later one counts; \
                     write a list in one flag, with commas"
                ));
            }
            known.clone_from(value);
        }
        settings
    }

    pub fn inventory(&self, paths: &[PathBuf]) -> anyhow::Result<Inventory> {
        self.parse(self.gather(paths, &self.scope)?)
    }

    /// Those of two sides. Read at once, each uses the cores that the other leaves idle.
    pub fn inventories(&self, [old, new]: [&[PathBuf]; 2]) -> anyhow::Result<[Inventory; 2]> {
        // Standard input may be a terminal.
        let mut paths = old.iter().chain(new);
        let spinner = paths
            .all(|it| it.exists())
            .then(|| progress("Reading", None));
        let read = |paths| self.parse_quietly(self.gather_quietly(paths, &self.scope)?);
        let (old, new) = rayon::join(|| read(old), || read(new));
        drop(spinner);
        let both = [old?, new?];
        both.iter().for_each(|side| self.caution(side));
        Ok(both)
    }

    /// The files as they are, whatever builds they are part of.
    pub fn plain_files(&self, paths: &[PathBuf]) -> anyhow::Result<Gathered> {
        let mut scope = self.scope.clone();
        scope.no_build = true;
        self.gather(paths, &scope)
    }

    fn gather(&self, paths: &[PathBuf], scope: &Scope) -> anyhow::Result<Gathered> {
        let has_folder = paths.iter().any(|path| path.is_dir());
        let _spinner = has_folder.then(|| progress("Reading", None));
        self.gather_quietly(paths, scope)
    }

    fn gather_quietly(&self, paths: &[PathBuf], scope: &Scope) -> anyhow::Result<Gathered> {
        let environment = Arc::new(read_environment());
        let flags = self.set.iter().cloned().collect();
        gather(paths, scope, &environment, &flags)
    }

    pub fn parse(&self, gathered: Gathered) -> anyhow::Result<Inventory> {
        let bytes: usize = gathered.sources.iter().map(|it| it.original.len()).sum();
        let spinner = (bytes > MANY_BYTES).then(|| progress("Reading", None));
        let inventory = self.parse_quietly(gathered)?;
        drop(spinner);
        self.caution(&inventory);
        Ok(inventory)
    }

    fn parse_quietly(&self, Gathered { sources, skipped }: Gathered) -> anyhow::Result<Inventory> {
        let values = self.placeholder_values();
        let mut inventory =
            files::read(sources, values.as_ref(), Limits::FILES).map_err(|why| anyhow!(why))?;
        inventory.skipped.extend(skipped);
        inventory.skipped.sort();
        inventory.skipped.dedup();
        Ok(inventory)
    }

    fn caution(&self, inventory: &Inventory) {
        cautions::repeated_objects(inventory);
        cautions::overlaid_settings(inventory, &self.setting);
        if let Some(capi) = self.capi {
            cautions::unserved_classes(inventory, capi);
        }
    }

    /// The values of `--set`, or `None` if placeholders are to stay as they are.
    pub fn placeholder_values(&self) -> Option<Values> {
        (!self.no_placeholders).then(|| self.set.iter().cloned().collect())
    }

    /// The files as a workspace in which every Cluster has its class.
    pub fn workspace(&self, paths: &[PathBuf], assumed: Capi) -> anyhow::Result<Workspace> {
        let workspace = Workspace::new(self.inventory(paths)?, self.options(assumed));
        ensure_complete(&workspace)?;
        Ok(workspace)
    }

    /// The files with what they lack from the management cluster, if a flag names that. It may be incomplete.
    pub fn workspace_beside(
        &self,
        paths: &[PathBuf],
        connection: &Connection,
    ) -> anyhow::Result<Workspace> {
        let mut inventory = self.inventory(paths)?;
        let mut capi = Capi::NEWEST;
        if let Some(running) = connection.running(&mut [&mut inventory])? {
            inventory.update_both(|files| change::take_running(files, &running.inventory));
            capi = running.capi;
        }
        Ok(Workspace::new(inventory, self.options(capi)))
    }
}

impl Connection {
    /// The same, which counts as named if `is_needed`.
    pub fn needed(self, is_needed: bool) -> Self {
        Self { is_needed, ..self }
    }

    /// Whether a flag names the management cluster.
    pub fn is_named(&self) -> bool {
        self.is_needed || self.kubeconfig.is_some() || self.context.is_some()
    }

    /// Nothing unless a flag names the management cluster. Objects of `files` without a namespace get that of their running object.
    pub fn running(&self, files: &mut [&mut Inventory]) -> anyhow::Result<Option<Running>> {
        if !self.is_named() {
            return Ok(None);
        }
        let session = self.connect()?;
        let _spinner = progress("Reading the management cluster", None);
        let running = session.wait(async {
            let lookup = session.lookup().await?;
            let read = async |files: &[&mut Inventory]| {
                let files: Vec<&Inventory> = files.iter().map(|side| &**side).collect();
                live::inventory_for(lookup, &files).await
            };
            let mut inventory = read(files).await?;
            let names = RunningNames::from_live(&inventory, session.api.default_namespace());
            let mut has_new_keys = false;
            for side in files.iter_mut() {
                has_new_keys |= side.infer_namespaces(&names).map_err(|why| anyhow!(why))?;
            }
            if has_new_keys {
                inventory = read(files).await?;
            }
            anyhow::Ok(Running {
                inventory,
                capi: lookup.capi,
            })
        });
        running
            .map(Some)
            .context("cannot read the management cluster")
    }

    /// For a command that was given no files.
    pub fn open(&self) -> anyhow::Result<Session> {
        self.connect()
            .context("no files were given, and there is no access to a management cluster")
    }

    pub fn connect(&self) -> anyhow::Result<Session> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let connecting = Api::connect(self.kubeconfig.as_deref(), self.context.clone());
        let api = runtime.block_on(connecting)?;
        Ok(Session { api, runtime })
    }
}

impl Session {
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    async fn lookup(&self) -> anyhow::Result<Lookup<'_>> {
        let lookup = tokio::time::timeout(FIRST_ANSWER_TIMEOUT, Lookup::new(&self.api));
        lookup.await.context("the API server does not answer")?
    }

    pub fn workspace(&self, reading: &Reading, extent: Extent) -> anyhow::Result<Workspace> {
        let bar = progress("Reading objects:", None);
        self.wait(async {
            let lookup = self.lookup().await?;
            let inventory = live::inventory(lookup, extent, |count| bar.inc(count as u64)).await?;
            bar.suspend(|| cautions::overlaid_settings(&inventory, &reading.setting));
            Ok(Workspace::new(inventory, reading.options(lookup.capi)))
        })
    }
}
