//! `classnet render`.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::FoundErrors;
use super::inputs::Reading;
use super::output::{Format, Page, RED, YELLOW, note, progress, warn};
use crate::capi::{Capi, Item, Key, Role};
use crate::distro::kubeadm::File;
use crate::files::report::pair_by_label;
use crate::files::{Label, ReadyCluster, SensitiveValues, Workspace, redact_value};
use crate::plan::{Aspect, Machines, Plan};
use crate::rules::twin::NOT_ATTACHED;
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{Field, Finding};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text")]
    output: Format,
    /// Print the kubeadm file of each kind of machine instead
    #[arg(long)]
    kubeadm: bool,
    /// Print the values that come from the environment or from a Secret, in place of ${NAME}
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Output<'a> {
    clusters: &'a [Rendered],
}

#[derive(Serialize)]
struct Rendered {
    #[serde(flatten)]
    key: Key,
    #[serde(skip)]
    label: Label,
    templates: Vec<Template>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kubeadm: Option<Vec<KubeadmFile>>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Template {
    role: Role,
    group: Option<String>,
    object: Value,
}

#[derive(Serialize)]
struct KubeadmFile {
    role: Machines,
    group: Option<String>,
    documents: File,
}

pub fn run(args: &Args, page: &mut Page) -> anyhow::Result<FoundErrors> {
    let workspace = args.reading.workspace(&args.files, Capi::NEWEST)?;
    anyhow::ensure!(
        !workspace.inventory.clusters.is_empty(),
        "there is no Cluster with a class to render; give one beside its class"
    );
    let clusters = match &workspace.unmasked {
        None => render_clusters(&workspace, args.kubeadm),
        Some(unmasked) => {
            let mut clusters = render_clusters(unmasked, args.kubeadm);
            if !args.show_secrets {
                let masked = render_clusters(&workspace, args.kubeadm);
                pair_by_label(
                    &mut clusters,
                    masked,
                    |cluster| &cluster.label,
                    |cluster, masked| {
                        redact_cluster(cluster, &masked, &workspace.inventory.sensitive_values);
                    },
                );
            }
            clusters
        }
    };
    if args.output == Format::Json {
        page.json(&Output {
            clusters: &clusters,
        })?;
    } else {
        for cluster in &clusters {
            note_findings(cluster);
            print(page, cluster)?;
        }
    }
    let mut findings = clusters.iter().flat_map(|cluster| &cluster.findings);
    Ok(findings.any(Finding::is_error))
}

fn render_clusters(workspace: &Workspace, with_kubeadm: bool) -> Vec<Rendered> {
    let bar = progress("Rendering", Some(workspace.inventory.clusters.len()));
    let clusters = workspace.ready_clusters().into_par_iter();
    clusters
        .map(|ready| render(ready, with_kubeadm))
        .inspect(|_| bar.inc(1))
        .collect()
}

/// Redacts the parts of `cluster` that differ from `masked`, which has its items in the same order.
fn redact_cluster(cluster: &mut Rendered, masked: &Rendered, values: &SensitiveValues) {
    values.redact_findings(cluster.findings.iter_mut(), masked.findings.iter());
    if masked.templates.len() != cluster.templates.len() {
        warn(format!(
            "Cluster {}: its patches need the value of {values}, so its templates are redacted; pass --show-secrets to print them",
            cluster.key
        ));
    }
    for (index, template) in cluster.templates.iter_mut().enumerate() {
        let counterpart = masked.templates.get(index);
        template.object = redact_value(
            &template.object,
            counterpart.map_or(&Value::Null, |other| &other.object),
        );
        template.group = counterpart.and_then(|other| other.group.clone());
    }
    for (index, file) in cluster.kubeadm.iter_mut().flatten().enumerate() {
        let counterpart = masked.kubeadm.as_ref().and_then(|files| files.get(index));
        file.group = counterpart.and_then(|other| other.group.clone());
        for (index, document) in file.documents.0.iter_mut().enumerate() {
            let masked_document = counterpart.and_then(|other| other.documents.0.get(index));
            *document = redact_value(document, masked_document.unwrap_or(&Value::Null));
        }
    }
}

/// A Cluster whose patch failed gets no templates, since they would be wrong.
fn render(ready: ReadyCluster<'_>, with_kubeadm: bool) -> Rendered {
    let mut plan = ready.plan();
    let mut findings = plan.checked();
    if let Some(reason) = plan.stand_in_endpoint() {
        let field = Field::cluster("spec.controlPlaneEndpoint");
        let finding = findings.push_mut(NOT_EVALUATED.finding(field, reason));
        finding.fix("Give the IPAM pool among the files, or an export of the Cluster.");
    }
    let unknown = plan
        .unchecked()
        .into_iter()
        .find(|unchecked| unchecked.what == Aspect::Values);
    let has_unknown_values = unknown.is_some();
    if let Some(unchecked) = unknown {
        let finding =
            findings.push_mut(NOT_EVALUATED.finding(Field::cluster("spec"), unchecked.reason));
        finding.fix("Give each placeholder with --set NAME=VALUE.");
    }
    if let Some(failure) = &plan.failure {
        // It is not among the findings if it may be due to an unknown value.
        if findings.iter().all(|finding| finding.rule != failure.rule) && has_unknown_values {
            findings.push(failure.clone());
        }
        plan.facts.topology.items.clear();
    }
    let kubeadm = with_kubeadm.then(|| kubeadm_files(&plan));
    let mut templates = Vec::new();
    for item in plan.facts.topology.items {
        templates.push(Template {
            role: item.role,
            group: group_name(&item),
            object: Arc::unwrap_or_clone(item.object),
        });
    }
    Rendered {
        key: ready.cluster().metadata.key(),
        label: ready.entry.home.label(ready.cluster().metadata.key()),
        templates,
        kubeadm,
        findings,
    }
}

fn kubeadm_files(plan: &Plan) -> Vec<KubeadmFile> {
    let mut files = Vec::new();
    for (role, item, documents) in plan.kubeadm_files(None) {
        files.push(KubeadmFile {
            role,
            group: group_name(item),
            documents,
        });
    }
    files
}

fn group_name(item: &Item) -> Option<String> {
    item.group.as_ref().map(|group| group.name.clone())
}

/// On standard error, so that the output stays YAML.
fn note_findings(cluster: &Rendered) {
    for finding in &cluster.findings {
        if finding.rule == NOT_ATTACHED.name {
            continue;
        }
        let style = if finding.is_error() { RED } else { YELLOW };
        let text = format!("Cluster {}: {finding}", cluster.key);
        note(finding.severity.into(), style, text);
    }
}

fn print(page: &mut Page, cluster: &Rendered) -> anyhow::Result<()> {
    let key = &cluster.key;
    if let Some(files) = &cluster.kubeadm {
        for file in files {
            let title = title(key, file.role, file.group.as_deref());
            for document in &file.documents.0 {
                page.raw("---\n").comment(&title).yaml(document)?;
            }
        }
    } else {
        for template in &cluster.templates {
            let title = title(key, template.role, template.group.as_deref());
            page.raw("---\n").comment(title).yaml(&template.object)?;
        }
    }
    Ok(())
}

fn title(cluster: &Key, role: impl Display, group: Option<&str>) -> String {
    format!("Cluster {cluster}: {role} {}", group.unwrap_or_default())
}
