//! `audit -o html`: one page that needs nothing else.

mod bars;
mod map;

use std::collections::BTreeMap;

use itertools::Itertools;
use maud::{DOCTYPE, Html, html};

use super::audit::{HEADINGS, cells, running};
use super::coverage::Coverage;
use super::findings::Tally;
use super::fold::{Cause, causes};
use crate::change::Audit;
use crate::files::Label;
use crate::files::report::{ClusterReport, Located, Owner, Report};
use crate::text::{count, list};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// More names than this are folded away.
const FEW: usize = 3;

pub fn page(audit: &Audit) -> String {
    let report = &audit.report;
    let mut causes = causes(report);
    causes.sort_by_key(|cause| cause.located.finding.severity);
    let coverage = Coverage::of_report(report);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "classnet audit" }
                style { (Html::from_already_escaped_const(include_str!("html/audit.css"))) }
            }
            body {
                h1 { "classnet audit" }
                p {
                    (count(report.clusters.len(), "Cluster")) ", "
                    (Tally::of(causes.iter().map(|it| &it.located.finding)))
                    @if let Some(summary) = coverage.summary() {
                        "; " a href="#unchecked" { (summary) }
                    }
                }
                h2 { "Address space" }
                (map::draw(audit))
                (filters(&causes))
                h2 { "Clusters " output #clusters-shown {} }
                (inventory(report))
                (workloads(report))
                h2 { "Findings " output #findings-shown {} }
                (findings(report, &causes))
                (unchecked(&coverage))
                script type="module" { (Html::from_already_escaped_const(include_str!("html/audit.js"))) }
            }
        }
    };
    page.into_string()
}

fn filters(causes: &[Cause<'_>]) -> Html {
    let rules = causes.iter().map(|it| it.located.finding.rule).sorted();
    html! {
        form #filters {
            input #search type="search" placeholder="Filter by Cluster, range or text" aria-label="Filter";
            select #severity aria-label="Severity" {
                option value="" { "Any severity" }
                option { "error" }
                option { "warning" }
            }
            select #rule aria-label="Rule" {
                option value="" { "Any rule" }
                @for (number, rule) in rules.dedup_with_count() {
                    option value=(rule) { (rule) " (" (number) ")" }
                }
            }
            button #block type="button" title="Show all Clusters again" hidden {}
        }
    }
}

/// The script knows a Cluster by its index in the report.
fn inventory(report: &Report) -> Html {
    html! {
        div.scroll {
            table #clusters {
                thead { tr {
                    @for heading in HEADINGS { th { button type="button" { (heading) } } }
                } }
                tbody {
                    @for (index, cluster) in report.clusters.iter().enumerate() {
                        (inventory_row(index, cluster))
                    }
                }
            }
        }
    }
}

fn inventory_row(index: usize, cluster: &ClusterReport) -> Html {
    let findings = || cluster.findings.iter().map(|it| &it.finding);
    let severities = findings().map(|it| it.severity).sorted().dedup().join(" ");
    let rules = findings().map(|it| it.rule).unique().join(" ");
    let Tally { errors, warnings } = Tally::of(findings());
    let [others @ .., verdict] = cells(cluster);
    html! {
        tr data-clusters=(index) data-severity=(severities) data-rule=(rules) {
            @for cell in others { td { (cell) } }
            td.error[errors > 0] data-order={ (errors) " " (warnings) " " (cluster.unchecked.len()) } {
                (verdict)
            }
        }
    }
}

fn workloads(report: &Report) -> Html {
    let rows = running::rows(report);
    html! {
        @if !rows.is_empty() {
            h2 { "Workload clusters" }
            table #workloads {
                thead { tr { @for heading in running::HEADINGS { th { (heading) } } } }
                tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
            }
        }
    }
}

fn findings(report: &Report, causes: &[Cause<'_>]) -> Html {
    let mut indices: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, cluster) in report.clusters.iter().enumerate() {
        indices
            .entry(Owner::Cluster(&cluster.label))
            .or_default()
            .push(index);
    }
    html! {
        table #findings {
            thead { tr { th { "Severity" } th { "Clusters" } th { "Rule" } th { "Finding" } } }
            tbody {
                @for cause in causes {
                    @let clusters = cause.owners.iter().filter_map(|it| indices.get(it));
                    (finding_row(cause, &clusters.flatten().join(" ")))
                }
            }
        }
    }
}

fn finding_row(cause: &Cause<'_>, clusters: &str) -> Html {
    let Located { finding, location } = cause.located;
    html! {
        tr data-clusters=(clusters) data-severity=(finding.severity) data-rule=(finding.rule) {
            td class=(finding.severity) { (finding.severity) }
            td {
                @if let [class @ Owner::Class(_)] = cause.owners[..] {
                    (class)
                } @else {
                    (names(&cause.owners.iter().map(|it| it.label()).collect_vec()))
                }
            }
            td { (finding.rule) }
            td {
                (finding.message)
                small { code { (finding.field) } " " (finding.fix) }
                @if let Some(at) = location {
                    small { (at.file) @if let Some(line) = at.line { ":" (line) } }
                }
            }
        }
    }
}

fn names(labels: &[&Label]) -> Html {
    html! {
        @if labels.len() <= FEW {
            (list(labels))
        } @else {
            details { summary { (count(labels.len(), "Cluster")) } (list(labels)) }
        }
    }
}

fn unchecked(coverage: &Coverage<'_>) -> Html {
    html! {
        @if coverage.summary().is_some() {
            h2 #unchecked { "Not looked at" }
            table #coverage {
                thead { tr { th { "What" } th { "Why" } } }
                tbody {
                    @for skipped in coverage.skipped {
                        tr {
                            td { (skipped.path) @if let Some(line) = skipped.line { ":" (line) } }
                            td { "Skipped: " (skipped.reason) small { (skipped.fix.unwrap_or_default()) } }
                        }
                    }
                    @for (reason, labels) in &coverage.unchecked {
                        tr { td { (names(labels)) } td { "Partly unchecked: " (reason) } }
                    }
                }
            }
        }
    }
}
