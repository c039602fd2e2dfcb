//! `classnet check`.

use std::path::PathBuf;

use anyhow::Context;

use super::coverage::close_gate;
use super::inputs::{Connection, Reading};
use super::kubeadm::Kubeadm;
use super::output::{Page, print_json, progress, warn};
use super::{FoundErrors, findings, sarif};
use crate::files::report::{ClusterReport, Report};
use crate::files::{Workspace, free_in_background};
use crate::plan::Plan;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    /// Report only the findings that these files do not have already
    #[arg(long, num_args = 1.., value_name = "FILES")]
    baseline: Vec<PathBuf>,
    /// Also have this kubeadm validate each Cluster's kubeadm files
    #[arg(long, value_name = "PATH")]
    kubeadm_bin: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

impl Args {
    /// It need not be complete: a Cluster that cannot be judged there has no known findings.
    fn baseline(&self) -> anyhow::Result<Option<Workspace>> {
        if self.baseline.is_empty() {
            return Ok(None);
        }
        let baseline = self
            .reading
            .workspace_beside(&self.baseline, &self.connection)?;
        for why in baseline.unusable() {
            warn(format!("--baseline cannot be judged in full: {why}"));
        }
        Ok(Some(baseline))
    }
}

/// Fails if both lists name standard input, as the second would find it empty.
pub fn ensure_stdin_once(first: &[PathBuf], second: &[PathBuf]) -> anyhow::Result<()> {
    let has_stdin = |paths: &[PathBuf]| paths.iter().any(|path| path.as_os_str() == "-");
    anyhow::ensure!(
        !has_stdin(first) || !has_stdin(second),
        "standard input can be only one of the two sides; give the other as a file"
    );
    Ok(())
}

pub fn run(args: &Args, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let kubeadm = args.kubeadm_bin.as_deref().map(Kubeadm::new).transpose()?;
    ensure_stdin_once(&args.files, &args.baseline)?;
    let workspace = args
        .reading
        .workspace_beside(&args.files, &args.connection)?;
    let baseline = args.baseline().context("--baseline")?;
    let both = baseline.iter().chain([&workspace]);
    let total = both.map(|side| side.inventory.all_clusters().count()).sum();
    let bar = progress("Checking", Some(total));
    let judge = |mut plan: Plan| {
        if let Some(kubeadm) = &kubeadm {
            plan.add(kubeadm.objections(&plan));
        }
        bar.inc(1);
        ClusterReport::checked(plan)
    };
    let mut report = Report::of(&workspace, &judge, &|| true);
    if let Some(baseline) = &baseline {
        report.leave_out(baseline, &judge);
    }
    bar.finish_and_clear();
    match args.output {
        Format::Text => findings::text(page, &report),
        // Whatever the gate says, a report with Clusters is printed.
        Format::Json if !report.clusters.is_empty() => print_json(&report)?,
        Format::Json => page.json(&report)?,
        Format::Github => findings::github(page, &report),
        Format::Sarif => page.json(&sarif::log(&report, workspace.ensure_complete().is_ok()))?,
    }
    let found_errors = close_gate(page, &workspace, &report, args.output == Format::Text);
    free_in_background((workspace, report));
    found_errors
}
