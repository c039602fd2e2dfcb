//! The address map of one Cluster.
//!
//! Each edge of a range gets a step of its own, so that order and overlap are exact however small
//! a range is.

use crate::cli::output::{BOLD, DIM, GREEN, PLAIN, Page, RED};
use crate::files::report::{Area, ClusterReport, NetworkReport};

const MAP_WIDTH: usize = 32;
const MAX_COLUMN_WIDTH: usize = 64;

/// At the same address, a start comes before an end.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    address: u128,
    is_end: bool,
}

impl Edge {
    fn start(area: &Area) -> Self {
        Self {
            address: area.span.first,
            is_end: false,
        }
    }

    fn end(area: &Area) -> Self {
        Self {
            address: area.span.last,
            is_end: true,
        }
    }
}

pub fn draw(page: &mut Page, cluster: &ClusterReport) {
    for areas in cluster
        .areas
        .chunk_by(|a, b| a.span.family == b.span.family)
    {
        draw_family(page, areas, &cluster.network);
    }
}

/// `areas` is not empty.
fn draw_family(page: &mut Page, areas: &[Area], network: &NetworkReport) {
    let edges = edges(areas);
    let position = |edge: Edge| edges.partition_point(|other| *other < edge);
    let step = (MAP_WIDTH / edges.len()).max(1);
    let purpose_width = column_width(areas.iter().map(|area| &area.purpose));
    let text_width = column_width(areas.iter().map(|area| &area.text));
    page.raw("\n");
    page.styled(BOLD, format!("  {} addresses", areas[0].span.family));
    page.styled(DIM, "  in order, not to scale").raw("\n");
    for area in areas {
        let first = position(Edge::start(area));
        let last = position(Edge::end(area));
        let clashes = areas.iter().any(|other| clash(area, other, network));
        let style = if clashes { RED } else { GREEN };
        let remark = if clashes { " overlap" } else { "" };
        let Area { purpose, text, .. } = area;
        let label = format!("    {purpose:purpose_width$}  {text:text_width$}  ");
        page.styled(PLAIN, label);
        page.styled(DIM, "·".repeat(first * step));
        page.styled(style, "█".repeat((last + 1 - first) * step));
        page.styled(DIM, "·".repeat((edges.len() - last - 1) * step));
        page.styled(style, remark).raw("\n");
    }
}

fn edges(areas: &[Area]) -> Vec<Edge> {
    let mut edges = Vec::new();
    for area in areas {
        edges.push(Edge::start(area));
        edges.push(Edge::end(area));
    }
    edges.sort();
    edges.dedup();
    edges
}

fn column_width<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    let widest = texts.map(|text| text.chars().count()).max();
    widest.unwrap_or(0).min(MAX_COLUMN_WIDTH)
}

/// Only pods and Services need their addresses to themselves.
fn clash(area: &Area, other: &Area, network: &NetworkReport) -> bool {
    if area == other || !area.span.overlaps(other.span) {
        return false;
    }
    let mut ranges = network.pods.iter().chain(&network.services);
    ranges.any(|range| range.span() == area.span || range.span() == other.span)
}
