//! `classnet audit`.

pub mod running;
mod table;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;

pub use self::table::{HEADINGS, cells};

use super::inputs::{Connection, Reading, Session};
use super::output::{BOLD, Page, counting, print_json, progress, warn};
use super::{FoundErrors, cautions, findings, html};
use crate::alloc::Ledger;
use crate::change::{self, Audit};
use crate::files::{Workspace, free_in_background};
use crate::live::{self, Extent};
use crate::text::list;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input [default: the management cluster]
    files: Vec<PathBuf>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    /// Report only the Clusters of this namespace. Collisions and pools still count them all
    #[arg(short, long)]
    namespace: Option<String>,
    /// The namespace that the server keeps its claims in
    #[arg(long, env = "CLASSNET_CLAIMS_NAMESPACE", value_name = "NAME")]
    #[arg(default_value = live::DEFAULT_NAMESPACE)]
    claims_namespace: String,
    /// Also compare each Cluster with what its workload cluster runs, read with its kubeconfig Secret
    #[arg(long)]
    running: bool,
    /// How long one workload cluster may take before it is listed as unchecked
    #[arg(
        long,
        value_name = "DURATION",
        default_value = "30s",
        requires = "running"
    )]
    #[arg(value_parser = humantime::parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Html,
}

pub fn run(args: &Args, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let mut moved = Ledger::default();
    let session;
    let workspace;
    if args.files.is_empty() {
        let opened = args.connection.open()?;
        workspace = opened.workspace(&args.reading, Extent::Everything)?;
        moved = moved_claims(&opened, &workspace, &args.claims_namespace);
        session = Some(opened);
    } else {
        let connection = args.connection.clone().needed(args.running);
        workspace = args.reading.workspace_beside(&args.files, &connection)?;
        if workspace.inventory.skipped.is_empty() {
            workspace.ensure_not_empty().map_err(|why| anyhow!(why))?;
        }
        session = args.running.then(|| connection.connect()).transpose()?;
    }
    let workloads = session
        .filter(|_| args.running)
        .map(|it| running::read(&it, &workspace, args.namespace.as_ref(), args.timeout));
    let bar = progress("Checking", Some(workspace.inventory.all_clusters().count()));
    let mut audit = change::audit(&workspace, &moved, workloads.as_ref(), &counting(&bar));
    bar.finish_and_clear();
    if let Some(namespace) = &args.namespace {
        cautions::empty_namespace(&workspace.inventory, namespace);
        let report = &mut audit.report;
        report
            .clusters
            .retain(|cluster| cluster.label.key.namespace == *namespace);
        report
            .classes
            .retain(|class| class.label.key.namespace == *namespace);
    }
    free_in_background(workspace);
    match args.output {
        Format::Json => print_json(&audit)?,
        Format::Html => page.bytes = html::page(&audit).into(),
        Format::Csv => table::csv(page, &audit.report)?,
        Format::Text => {
            table::draw(page, &audit.report);
            running::draw(page, &audit.report);
            draw_pools(page, &audit);
            findings::text(page, &audit.report);
        }
    }
    let has_errors = audit.report.has_errors();
    free_in_background(audit);
    Ok(has_errors)
}

/// The claims of Clusters that moved away, whose blocks are still in use.
fn moved_claims(session: &Session, workspace: &Workspace, namespace: &str) -> Ledger {
    let has_pools = workspace
        .classes()
        .any(|(_, class)| class.defaults.has_pools());
    if !has_pools {
        return Ledger::default();
    }
    match session.wait(live::moved_claims(&session.api, namespace)) {
        Ok(ledger) => ledger,
        Err(error) => {
            let why = live::describe(&error);
            warn(format!("pool usage leaves out moved Clusters: {why}"));
            Ledger::default()
        }
    }
}

fn draw_pools(page: &mut Page, audit: &Audit) {
    if audit.pools.is_empty() {
        return;
    }
    let mut rows = Vec::new();
    for pool in &audit.pools {
        rows.push([
            pool.pool.clone(),
            format!("{} used", pool.usage.used),
            format!("{} free", pool.usage.free),
            list(&pool.classes),
        ]);
    }
    page.styled(BOLD, "Pools").raw("\n");
    page.table("  ", &rows);
    page.raw("\n");
}
