//! `--write`: the edits of a procedure, made in the user's files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde::Serialize;

use super::Selection;
use super::print::remarks;
use super::redaction::redact_copies;
use super::staging::{Replacement, replace_files};
use crate::capi::{ApiVersion, Capi, Cluster};
use crate::change::{Procedure, Repository};
use crate::cli::FoundErrors;
use crate::cli::inputs::{Connection, Reading};
use crate::cli::output::{Format, Page, warn};
use crate::cli::repository::{Gathered, STDIN};
use crate::files::{self, Home, Inventory, Revision, SensitiveValues, Skipped, Source, Workspace};
use crate::live::Extent;

/// The user's files, and what runs from them.
pub struct Checkout {
    /// With their sensitive values.
    pub files: Inventory,
    sensitive_values: SensitiveValues,
    pub running: Workspace,
    placeholders: Option<BTreeMap<String, String>>,
}

/// The JSON output.
#[derive(Serialize)]
struct Outcome<'a> {
    #[serde(flatten)]
    procedure: &'a Procedure,
    /// The files that changed.
    written: &'a [String],
}

impl Checkout {
    /// What runs comes from the exports among the paths, or else from the management cluster.
    pub fn open(
        paths: &[PathBuf],
        reading: &Reading,
        connection: &Connection,
    ) -> anyhow::Result<Self> {
        let Gathered { sources, skipped } = reading.plain_files(paths)?;
        let (exports, sources): (Vec<_>, Vec<_>) = sources.into_iter().partition(Source::is_export);
        let mut files = reading.parse(Gathered { sources, skipped })?;
        Skipped::ensure_none_stops(&files.skipped).map_err(|why| anyhow!(why))?;
        files.unset.ensure_none().map_err(|why| anyhow!(why))?;
        let sensitive_values = std::mem::take(&mut files.sensitive_values);
        let files = files.unmasked.take().map_or(files, |unmasked| *unmasked);
        anyhow::ensure!(
            !files.clusters.is_empty() || !files.classes.is_empty(),
            "there is no Cluster or ClusterClass to edit. A file with a resourceVersion is an \
             export, which is never written: give the files that it was applied from too"
        );
        let export = reading.parse(Gathered {
            sources: exports,
            skipped: Vec::new(),
        })?;
        Skipped::ensure_none_stops(&export.skipped).map_err(|why| anyhow!(why))?;
        let has_export = !export.clusters.is_empty() || !export.classes.is_empty();
        let running = if has_export && !connection.is_named() {
            workspace_of_export(export, &files, reading)
        } else {
            if has_export {
                warn("the export is passed over, since a management cluster was named");
            }
            let session = connection.connect().context(
                "files do not show what runs. Give an export beside them, \
                 or access to the management cluster",
            )?;
            session.workspace(reading, Extent::ControlPlanes)?
        };
        Ok(Self {
            files,
            sensitive_values,
            running,
            placeholders: reading.placeholder_values(),
        })
    }

    /// For a procedure that edits only the selected Clusters.
    pub fn write_clusters(
        &self,
        selection: &Selection,
        make: impl Fn(&Repository<'_>) -> Procedure,
        format: Format,
        page: &mut Page,
    ) -> anyhow::Result<FoundErrors> {
        selection.check(&self.running)?;
        let is_chosen = |cluster: &Cluster| selection.has(&cluster.metadata.key());
        let repository = Repository::new(&self.files, &self.running, is_chosen, |_| false);
        for entry in &self.running.inventory.clusters {
            let key = entry.object.metadata.key();
            let is_missing = selection.names(&key) && repository.cluster(&entry.object).is_none();
            anyhow::ensure!(!is_missing, "Cluster {key} is not in these files");
        }
        let mut procedure = make(&repository);
        repository.leave_unknown(&mut procedure, is_chosen);
        self.write(&repository, procedure, format, page)
    }

    /// Makes all edits of the procedure or none, and says what to do next.
    pub fn write(
        &self,
        repository: &Repository<'_>,
        mut procedure: Procedure,
        format: Format,
        page: &mut Page,
    ) -> anyhow::Result<FoundErrors> {
        let replacements = self
            .edit_files(repository, &mut procedure)
            .context("nothing was written")?;
        replace_files(&replacements)?;
        let written: Vec<_> = replacements
            .into_iter()
            .map(|replacement| replacement.name)
            .collect();
        redact_copies(&mut procedure, &self.sensitive_values);
        match format {
            Format::Text => print(page, &procedure, &written),
            Format::Json => page.json(&Outcome {
                procedure: &procedure,
                written: &written,
            })?,
        }
        Ok(!procedure.left_alone.is_empty())
    }

    fn edit_files(
        &self,
        repository: &Repository<'_>,
        procedure: &mut Procedure,
    ) -> anyhow::Result<Vec<Replacement>> {
        let mut by_source: BTreeMap<usize, Vec<Revision>> = BTreeMap::new();
        for revision in repository.revisions(procedure).map_err(|why| {
            match self.sensitive_values.occur_in(&why) {
                true => anyhow!(
                    self.sensitive_values
                        .describe_omission("a file disagrees with its running object")
                ),
                false => anyhow!(why),
            }
        })? {
            by_source
                .entry(revision.source())
                .or_default()
                .push(revision);
        }
        let edit_file = |(index, revisions): (usize, Vec<_>)| {
            self.edit_file(&self.files.sources[index], &revisions)
        };
        by_source.into_iter().map(edit_file).collect()
    }

    fn edit_file(&self, source: &Source, revisions: &[Revision]) -> anyhow::Result<Replacement> {
        let name = source.name.clone();
        anyhow::ensure!(
            name != STDIN && Path::new(&name).is_file(),
            "{name} is not a file, so it cannot be edited"
        );
        // A link stays a link.
        let path = fs::canonicalize(&name).with_context(|| format!("cannot find {name}"))?;
        let old = fs::read(&path).with_context(|| format!("cannot read {name}"))?;
        let new = files::rewrite(source, &old, self.placeholders.as_ref(), revisions);
        let content = new.map_err(|why| anyhow!(why))?;
        Ok(Replacement {
            name,
            path,
            content,
        })
    }
}

/// The files supply the classes and templates that the export lacks.
fn workspace_of_export(mut export: Inventory, files: &Inventory, reading: &Reading) -> Workspace {
    export.fill_from(files);
    if export.config(&Home::default()).is_none() {
        warn("the export has no ExtensionConfig, so only the classes' own settings count");
    }
    // kubectl exports v1beta1 only where nothing newer is served.
    let mut versions = export.clusters.iter().map(|it| &it.object.api_version);
    let capi = if versions.any(|version| ApiVersion::of(version) == ApiVersion::V1Beta1) {
        Capi::OLDEST
    } else {
        Capi::NEWEST
    };
    Workspace::new(export, reading.options(capi))
}

fn print(page: &mut Page, procedure: &Procedure, written: &[String]) {
    for step in &procedure.steps {
        page.comment(format!("{}.\n{}", step.title, step.why));
    }
    for name in written {
        page.line(format!("wrote {name}"));
    }
    let then = match procedure.later_steps {
        0 => "",
        _ => " Once it has been applied, run this command again for the next step.",
    };
    if !written.is_empty() {
        page.comment(format!("Commit this by itself.{then}"));
    } else if !procedure.steps.is_empty() && procedure.left_alone.is_empty() {
        page.comment(format!(
            "The files have this step, and the management cluster does not yet. Commit it.{then}\n\
             If the sync is done, then the export is older, or an overlay or another manager holds \
             these fields. Without files, this command prints what is missing."
        ));
    }
    remarks(page, procedure);
}
