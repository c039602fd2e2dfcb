//! `classnet plan`.

mod map;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::anyhow;
use json_patch::PatchOperation;
use serde_json::{Value, json};

use super::coverage::close_gate;
use super::inputs::{Connection, Reading, ensure_complete};
use super::output::{BOLD, DIM, Format, GREEN, Page, RED, counting, note, progress};
use super::procedure::{Checkout, Selection};
use super::{FoundErrors, cautions, findings};
use crate::change;
use crate::distro::is_drop_in;
use crate::files::Workspace;
use crate::files::report::{ClusterReport, NetworkReport, PlannedPatch, Report};
use crate::live::Extent;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input. With --pin and no files, the management
    /// cluster is read
    #[arg(required_unless_present = "pin")]
    files: Vec<PathBuf>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    /// Print the clusterNetwork and the variables to commit, so that a Cluster created again gets
    /// the same network
    #[arg(long)]
    pin: bool,
    /// With --pin, write the values into the given files, in place. What runs is read from an
    /// export among them, or else from the management cluster
    #[arg(long, requires_all = ["pin", "files"], conflicts_with = "attach")]
    write: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: &Args, page: &mut Page) -> anyhow::Result<FoundErrors> {
    if args.write {
        let checkout = Checkout::open(&args.files, &args.reading, &args.connection)?;
        return checkout.write_clusters(&args.selection, change::pin_in_files, args.output, page);
    }
    let workspace = if args.files.is_empty() {
        args.connection
            .open()?
            .workspace(&args.reading, Extent::Nothing)?
    } else {
        args.reading
            .workspace_beside(&args.files, &args.connection)?
    };
    if args.pin {
        return pin(args, &workspace, page);
    }
    if let Err(error) = args.selection.check_names(&workspace.inventory) {
        // The Cluster may be in what was skipped.
        workspace.ensure_complete().map_err(|why| anyhow!(why))?;
        return Err(error);
    }
    let bar = progress("Planning", Some(workspace.inventory.all_clusters().count()));
    let mut report = Report::of(&workspace, &ClusterReport::planned, &counting(&bar));
    bar.finish_and_clear();
    report
        .clusters
        .retain(|cluster| args.selection.has(&cluster.label.key));
    match args.output {
        Format::Json => page.json(&report)?,
        Format::Text => draw(page, &report),
    }
    close_gate(page, &workspace, &report, args.output == Format::Text)
}

fn pin(args: &Args, workspace: &Workspace, page: &mut Page) -> anyhow::Result<FoundErrors> {
    if !args.files.is_empty() {
        ensure_complete(workspace)?;
    }
    args.selection.check(workspace)?;
    workspace
        .inventory
        .unset
        .ensure_none()
        .map_err(|why| anyhow!(why))?;
    let sensitive_values = &workspace.inventory.sensitive_values;
    let mut masked_clusters = workspace.ready_clusters().into_iter();
    let mut pinned = Vec::new();
    let mut clusters = BTreeSet::new();
    let mut found_errors = false;
    for ready in workspace
        .unmasked
        .as_deref()
        .unwrap_or(workspace)
        .ready_clusters()
    {
        let masked = masked_clusters
            .next()
            .filter(|_| workspace.unmasked.is_some());
        let key = ready.cluster().metadata.key();
        if !args.selection.has(&key) {
            continue;
        }
        let plan = ready.plan();
        let result = match change::pin(ready, &plan) {
            result if masked.is_none_or(|masked| change::pin(masked, &masked.plan()) == result) => {
                result
            }
            Ok(patch) if !sensitive_values.occur_in(&patch.to_string()) => Ok(patch),
            Ok(_) => Err(sensitive_values.describe_omission("its patch cannot be printed")),
            Err(_) => {
                Err(sensitive_values
                    .describe_omission("it has errors, which `classnet check` lists"))
            }
        };
        let patch = match result {
            Ok(patch) => patch,
            Err(why) => {
                note(
                    "error",
                    RED,
                    format!("Cluster {key} was not pinned:\n{why}"),
                );
                found_errors = true;
                continue;
            }
        };
        clusters.insert(("Cluster", key.clone()));
        let network = NetworkReport::of(&plan.facts);
        if args.output == Format::Text {
            page.raw("---\n");
            page.comment(format!("Merge this into the file of Cluster {key}."));
            if network.provisional {
                page.comment(
                    "What a pool gave it is provisional. Pin the running Cluster to get the real one.",
                );
            }
            page.yaml(&patch)?;
        }
        pinned.push(json!({
            "namespace": key.namespace,
            "name": key.name,
            "network": network,
            "patch": patch,
        }));
    }
    if args.output == Format::Json {
        page.json(&json!({"clusters": pinned}))?;
    }
    let way = "run `classnet plan --pin --write FILES`";
    cautions::managed_from_git(&workspace.inventory, &clusters, way);
    Ok(found_errors)
}

fn draw(page: &mut Page, report: &Report) {
    for cluster in &report.clusters {
        draw_cluster(page, cluster);
    }
    for class in &report.classes {
        page.styled(BOLD, format!("ClusterClass {}", class.label));
        page.styled(DIM, "  no Cluster of it was given").raw("\n\n");
        for finding in &class.findings {
            findings::draw(page, finding, None);
        }
    }
    let all = report.findings().map(|(_, located)| &located.finding);
    findings::summary(page, report, all);
}

fn draw_cluster(page: &mut Page, cluster: &ClusterReport) {
    let stage = if cluster.provisioned {
        "provisioned"
    } else {
        "new"
    };
    page.styled(BOLD, format!("Cluster {}", cluster.label));
    let class = match &cluster.class {
        Some(class) => format!("of class {class}"),
        None => "without a class".into(),
    };
    page.styled(DIM, format!("  {stage}, {class}"));
    page.raw("\n\n");
    draw_values(page, cluster);
    map::draw(page, cluster);
    for patch in cluster.patches.iter().flatten() {
        draw_patch(page, patch);
    }
    page.raw("\n");
    for finding in &cluster.findings {
        findings::draw(page, finding, None);
    }
}

fn draw_values(page: &mut Page, cluster: &ClusterReport) {
    let mut rows = Vec::new();
    for value in cluster.values.iter().flatten() {
        let mut origin = value.origin.clone();
        if cluster.network.provisional && value.is_dealt {
            origin += ", provisional";
        }
        let mut lines = wrap(&value.value).into_iter();
        rows.push([value.name.into(), lines.next().unwrap_or_default(), origin]);
        rows.extend(lines.map(|line| [String::new(), line, String::new()]));
    }
    page.table("  ", &rows);
}

/// Breaks a long list after its commas.
fn wrap(list: &str) -> Vec<String> {
    const WIDTH: usize = 60;
    let mut lines: Vec<String> = Vec::new();
    for entry in list.split_inclusive(',') {
        match lines.last_mut() {
            Some(line) if line.len() + entry.len() <= WIDTH => line.push_str(entry),
            _ => lines.push(entry.trim_start().into()),
        }
    }
    lines
}

fn draw_patch(page: &mut Page, planned: &PlannedPatch) {
    let mut title = format!("  Patch of {} {}", planned.kind, planned.template);
    if let Some(group) = &planned.group {
        title += &format!(" for {group}");
    }
    page.raw("\n").styled(BOLD, title).raw("\n");
    for operation in &planned.patch.0 {
        let path = short_path(operation.path().as_str());
        match operation {
            PatchOperation::Add(add) => page
                .styled(GREEN, "    + ")
                .line(format!("{path}: {}", short_value(&add.value))),
            _ => page.styled(RED, "    - ").line(path),
        };
    }
}

/// The path from the kubeadm settings on.
fn short_path(path: &str) -> &str {
    path.strip_prefix("/spec/template/spec/kubeadmConfigSpec/")
        .or(path.strip_prefix("/spec/template/spec/"))
        .unwrap_or(path)
}

/// A proxy's drop-in is shown by its path, since its content is among the values.
fn short_value(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(short_value).collect(),
        Value::Object(file) if is_drop_in(value) => file.get("path").cloned().into(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, it)| (key, short_value(it)))
            .collect(),
        other => other.clone(),
    }
}
