//! The page's map of the address space: cards, each with lanes of bars.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{Html, html};

use super::FEW;
use super::bars::{Bar, Bars, Purpose, size};
use crate::change::{Audit, PoolReport};
use crate::net::Span;
use crate::text::{count, list};

/// A pool or a range that no other contains.
struct Card<'a> {
    span: Span,
    title: String,
    pools: Vec<&'a PoolReport>,
    bars: Vec<&'a Bar>,
}

pub fn draw(audit: &Audit) -> Html {
    let bars = Bars::of(audit);
    html! {
        p.legend {
            @for class in ["pods", "services", "nodes", "reserved"] {
                span { i class=(class) {} (class) }
            }
            span { i.collision {} "an overlap that is a finding" }
            span { "Each card is to its own scale. Click a block to see its Clusters." }
        }
        div.map {
            @for card in cards(audit, &bars) { (draw_card(audit, &card)) }
        }
    }
}

/// Those with a pool come first, then those with a conflict.
fn cards<'a>(audit: &'a Audit, bars: &'a Bars) -> Vec<Card<'a>> {
    let mut outermost = Vec::new();
    outermost.extend(
        audit
            .pools
            .iter()
            .map(|it| (it.range.span(), it.range.to_string())),
    );
    outermost.extend(bars.iter().map(|it| (it.span, it.text.clone())));
    outermost.sort_by_key(|(span, _)| (span.family, span.first, Reverse(span.last)));
    outermost.dedup_by(|(inner, _), (outer, _)| outer.contains(*inner));
    let mut cards = Vec::new();
    for (span, title) in outermost {
        let pools = audit
            .pools
            .iter()
            .filter(|it| span.contains(it.range.span()));
        cards.push(Card {
            span,
            title,
            pools: pools.collect(),
            bars: bars.inside(span),
        });
    }
    cards.sort_by_cached_key(|card| {
        (
            card.pools.is_empty(),
            !card.bars.iter().any(|bar| bar.lane.collides),
        )
    });
    cards
}

fn draw_card(audit: &Audit, card: &Card<'_>) -> Html {
    let whole = card.span;
    html! {
        section.wide[!card.pools.is_empty()] {
            h3 { (card.title) }
            @for pool in &card.pools {
                p {
                    "Pool " (pool.pool) ": " (pool.usage.used) " used, " (pool.usage.free) " free. "
                    "Classes: " (list(&pool.classes))
                }
                @if pool.range.span() != whole {
                    div.lane {
                        span { "pool" }
                        div { b.pool style=(place(whole, pool.range.span())) { (pool.pool) } }
                    }
                }
            }
            div.whole { (draw_lanes(audit, whole, &card.bars)) }
            @if let Some(part) = close_up(card) {
                p { "The part in use, from " (part.start()) }
                (draw_lanes(audit, part, &card.bars))
            }
        }
    }
}

/// The part of a pool that Clusters use, if it is too small to make out on its card.
fn close_up(card: &Card<'_>) -> Option<Span> {
    let used = || {
        card.bars
            .iter()
            .filter(|bar| bar.lane.purpose != Purpose::Reserved)
    };
    let in_use = Span {
        first: used().map(|bar| bar.span.first).min()?,
        last: used().map(|bar| bar.span.last).max()?,
        ..card.span
    };
    let is_small = size(in_use) < size(card.span) / 4;
    (is_small && !card.pools.is_empty()).then_some(in_use)
}

fn draw_lanes(audit: &Audit, whole: Span, bars: &[&Bar]) -> Html {
    let lanes = bars
        .iter()
        .filter(|bar| whole.contains(bar.span))
        .chunk_by(|bar| bar.lane);
    html! {
        @for (lane, bars) in &lanes {
            div.lane {
                span.error[lane.collides] { (lane.purpose) }
                div { @for bar in bars { (draw_bar(audit, whole, bar)) } }
            }
        }
    }
}

fn draw_bar(audit: &Audit, whole: Span, bar: &Bar) -> Html {
    let class = match bar.lane.collides {
        true => "collision".into(),
        false => bar.lane.purpose.to_string(),
    };
    let clusters = bar
        .clusters
        .iter()
        .filter_map(|&index| audit.report.clusters.get(index));
    let owners = match &bar.label {
        Some(label) => label.clone(),
        None if bar.clusters.len() <= FEW => list(clusters.map(|it| &it.label)),
        None => count(bar.clusters.len(), "Cluster"),
    };
    let has_room_for_text = size(bar.span) >= size(whole) / 8;
    html! {
        button type="button" class=(class) style=(place(whole, bar.span)) title={ (bar.text) ": " (owners) }
            data-range=(bar.text) data-clusters=(bar.clusters.iter().join(" ")) disabled[bar.clusters.is_empty()] {
            @if has_room_for_text { (owners) }
        }
    }
}

/// The style that puts a part in its place.
fn place(whole: Span, part: Span) -> String {
    let percent = |addresses: f64| 100.0 * addresses / (size(whole) as f64 + 1.0);
    let left = percent((part.first - whole.first) as f64);
    let width = percent(size(part) as f64 + 1.0);
    format!("left:{left:.3}%;width:{width:.3}%")
}
