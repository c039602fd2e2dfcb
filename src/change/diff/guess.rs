//! What a file does not show of the running Cluster: the blocks that pools dealt it.
//!
//! `diff` needs values to work with, so it guesses them. A guess is never shown as if it were known, and is no
//! grounds for an error. The old class's other defaults are no guess: they are what the old files say.

use std::net::IpAddr;

use super::block::{GuessedBlock, blocks};
use crate::capi::{Cluster, Published, RECORD_ANNOTATION};
use crate::change::Change;
use crate::change::running::mark_provisioned;
use crate::files::ReadyCluster;
use crate::files::report::areas;
use crate::net::{Endpoint, Range};
use crate::network::{Network, Record, Source, Sourced};
use crate::plan::Plan;
use crate::rules::twin::NOT_EVALUATED;
use crate::rules::{self, Field, Finding, RECORD_CHANGED, Severity};

/// The rule that refuses another value than the record's.
const CREATE_ONLY_CHANGED: &str = "create-only-changed";

/// The fix for whatever rests on a guess.
pub const GIVE_AN_EXPORT: &str =
    "To have it checked, put an export in --old: kubectl get clusters -A -o yaml.";

/// The guesses about one Cluster of the old side.
#[derive(Default)]
pub struct Guesses {
    /// The blocks that neither side's file writes.
    pub blocks: Vec<GuessedBlock>,
    /// The blocks that only the new file writes. The Cluster is taken to run with them.
    pins: Network,
    /// The record is what the old class gives a new Cluster, since the old file has none.
    has_own_record: bool,
    /// The new file has a record, and the Cluster is taken to run with that.
    takes_record: bool,
    /// Only the new file writes it, and the Cluster is taken to have been dealt that.
    pinned_endpoint: Option<Endpoint>,
}

impl Guesses {
    /// Those in the record that `running` was given. If the file has a record, `running` gets that one.
    pub fn of(ready: ReadyCluster<'_>, running: &mut Cluster) -> Self {
        let written = ready.cluster();
        if written.is_provisioned() {
            return Self::default();
        }
        if take_record(running, written, written.record()) {
            written
                .published()
                .write_to(&mut running.metadata.annotations);
            return Self::default();
        }
        let Record::Known(delivered) = Record::read(running.record()) else {
            return Self::default();
        };
        Self {
            blocks: blocks(&delivered.network, &ready.compiled.defaults),
            has_own_record: true,
            ..Self::default()
        }
    }

    /// Takes the word of the new file, where it writes what was guessed, and changes `running` to match.
    pub fn settle(&mut self, ready: ReadyCluster<'_>, running: &mut Cluster, new: &Cluster) {
        let written = ready.cluster();
        if written.is_provisioned() || written.record().is_some() {
            return;
        }
        if running.record().is_some() && take_record(running, written, new.record()) {
            *self = Self::default();
            self.takes_record = true;
            // `adopt` leaves this waiver where a Cluster's first record replaces machines.
            if rules::waivers(new.metadata.waived()).any(|name| name == RECORD_CHANGED.name) {
                running.metadata.annotations.remove(RECORD_ANNOTATION);
                Published::default().write_to(&mut running.metadata.annotations);
            } else {
                new.published().write_to(&mut running.metadata.annotations);
            }
            return;
        }
        let Record::Known(mut delivered) = Record::read(running.record()) else {
            return;
        };
        take_published(running, written, new);
        if let Some(dealt) = delivered
            .pool_endpoint
            .as_mut()
            .filter(|it| it.origin == Source::Pool)
            && let Some(pinned) = new.spec.control_plane_endpoint.parsed()
        {
            dealt.value = pinned.or_port(new.spec.cluster_network.port());
            delivered.cluster_host = Some(dealt.value.host.clone());
            self.pinned_endpoint = Some(dealt.value.clone());
            take_record(running, written, Some(&delivered.to_annotation()));
        }
        if self.blocks.is_empty() {
            return;
        }
        let Some(mut stated) = newly_stated(ready, new) else {
            return;
        };
        for input in Network::RANGES {
            let is_block = |range: &Sourced<Range>| {
                let mut guessed = self.blocks.iter().filter(|block| block.input == input);
                guessed.any(|block| block.pool.has_block(range.value))
            };
            if !stated.sourced_ranges(input).iter().any(is_block) {
                stated.clear(input);
            }
        }
        self.pins = Network {
            pods: stated.pods,
            services: stated.services,
            ..Network::default()
        };
        self.blocks
            .retain(|block| self.pins.get(block.input).is_none());
        delivered.network = self.pins.clone().or(delivered.network);
        take_record(running, written, Some(&delivered.to_annotation()));
    }

    /// The address of the endpoint of `running`, if that only stands in for the one that its pool allocated.
    pub fn find_guessed_address(&self, running: &Cluster) -> Option<IpAddr> {
        let is_guessed = self.has_own_record && self.pinned_endpoint.is_none();
        let record = Record::read(running.record().filter(|_| is_guessed));
        let endpoint = record.known()?.pool_endpoint.as_ref()?;
        endpoint
            .value
            .host
            .ip()
            .filter(|_| endpoint.origin == Source::Pool)
    }

    /// Whether the new file writes anything that was guessed.
    pub fn has_pins(&self) -> bool {
        self.pins != Network::default()
    }

    /// Whether only the new file says that the Cluster has this range.
    pub fn is_pinned(&self, range: Range) -> bool {
        let mut pins = self.pins.pods.iter().chain(&self.pins.services);
        pins.any(|pin| pin.value.network() == range.network())
    }

    /// Makes a warning of each finding that rests on a guess, and adds what the guesses kept from being checked.
    pub fn doubt(&self, findings: &mut Vec<Finding>, old: &Plan, new: &Plan) {
        for finding in findings.iter_mut() {
            self.qualify(finding, old);
        }
        let mut gaps = self.overlaps_with_pools(old, new);
        gaps.extend(
            self.blocks
                .iter()
                .filter_map(|block| block.fit_of_addons(&old.facts, &new.facts)),
        );
        for input in Network::RANGES {
            if let Some(pin) = new.facts.cite(&self.pins, input) {
                let message = format!(
                    "{pin} is refused unless the Cluster was created with it, which the files do not show"
                );
                gaps.push((pin.field(), message));
            }
        }
        if let Some(endpoint) = &self.pinned_endpoint {
            let message = format!(
                "the endpoint {endpoint} is refused unless the Cluster was dealt it, which the files do not show"
            );
            gaps.push((Field::cluster("spec.controlPlaneEndpoint"), message));
        }
        if self.takes_record {
            let message =
                "the old files have no record, so this one was not compared with the Cluster's";
            gaps.push((Field::annotation(RECORD_ANNOTATION), message.into()));
        }
        for (field, message) in gaps {
            let finding = findings.push_mut(NOT_EVALUATED.finding(field, message));
            finding.fix(GIVE_AN_EXPORT);
        }
    }

    fn qualify(&self, finding: &mut Finding, old: &Plan) {
        let changed = Network::INPUTS.into_iter().find(|input| {
            finding.rule == CREATE_ONLY_CHANGED
                && finding.key.first().is_some_and(|it| it == input.noun())
        });
        for block in &self.blocks {
            let noun = block.input.noun();
            let is_cited = finding.sources.contains(&Source::Pool)
                && finding.key.contains(&format!("{noun} {}", block.range));
            if is_cited || changed == Some(block.input) {
                block.hide_in(finding);
            }
            if is_cited {
                make_unsure(finding, &format!("the {noun} that it has"));
            }
        }
        let dealt = old
            .facts
            .desired
            .pool_endpoint()
            .filter(|it| it.origin == Source::Pool);
        let is_guessed = self.has_own_record && self.pinned_endpoint.is_none();
        if is_guessed
            && dealt.is_some_and(|it| {
                finding
                    .key
                    .iter()
                    .any(|part| part.contains(&it.value.host.to_string()))
            })
        {
            make_unsure(finding, "the endpoint that it has");
        }
        let origin = changed.and_then(|input| old.facts.runs.origin(input));
        if self.has_own_record && origin.is_some_and(|origin| origin > Source::Template) {
            finding.fix += " If the class had other defaults when the Cluster was created, put an export in --old.";
        }
    }

    /// The addresses that the edit puts into a pool, where the Cluster's real block may be.
    fn overlaps_with_pools(&self, old: &Plan, new: &Plan) -> Vec<(Field, String)> {
        let mut gaps = Vec::new();
        if self.blocks.is_empty() {
            return gaps;
        }
        let before = areas(&old.facts);
        for area in areas(&new.facts) {
            let is_new = before.iter().all(|other| other.span != area.span);
            for block in &self.blocks {
                // An overlap with the guess has a finding of its own.
                if is_new
                    && area.span.overlaps(block.pool.range.span())
                    && !area.span.overlaps(block.range.span())
                {
                    let message = format!(
                        "{} {} lies in the pool {}, and the files do not show which block of it the Cluster has",
                        area.purpose, area.text, block.pool
                    );
                    gaps.push((new.facts.origin(block.input, Source::Pool).field(), message));
                }
            }
        }
        gaps
    }

    /// Hides the guessed blocks in a change.
    pub fn hide_in(&self, change: &mut Change) {
        let difference = &mut change.difference;
        for block in &self.blocks {
            block.hide_in_value(&mut difference.old);
            // In the Cluster's own spec, the new value is what its author wrote.
            if change.role.is_some() {
                block.hide_in_value(&mut difference.new);
            }
        }
    }
}

/// Makes a warning of a finding that holds only if a guess is right.
pub fn make_unsure(finding: &mut Finding, unknown: &str) {
    let outcome = match finding.severity {
        Severity::Error => ", and an error if the guess is right",
        Severity::Warning => "",
    };
    finding.message += &format!(". This is a guess{outcome}: the files do not show {unknown}");
    finding.fix = format!("{GIVE_AN_EXPORT} {}", finding.fix);
    finding.severity = Severity::Warning;
    finding.is_unsure = true;
}

/// Gives the running Cluster this record, and the `spec.clusterNetwork` that goes with it, if it can be read.
fn take_record(running: &mut Cluster, written: &Cluster, text: Option<&str>) -> bool {
    let (Some(text), Record::Known(delivered)) = (text, Record::read(text)) else {
        return false;
    };
    let annotations = &mut running.metadata.annotations;
    annotations.insert(RECORD_ANNOTATION.into(), text.into());
    let spec = written.spec.cluster_network.clone();
    running.spec.cluster_network = delivered.network.fill(spec);
    running.spec.control_plane_endpoint = match &delivered.pool_endpoint {
        Some(endpoint) => (&endpoint.value).into(),
        None => written.spec.control_plane_endpoint.clone(),
    };
    true
}

/// Gives the running Cluster the published values that only the new file has, in place of those that were guessed.
fn take_published(running: &mut Cluster, written: &Cluster, new: &Cluster) {
    for name in Published::NAMES {
        if let Some(value) = written
            .metadata
            .annotations
            .get(name)
            .or(new.metadata.annotations.get(name))
        {
            running
                .metadata
                .annotations
                .insert(name.into(), value.clone());
        }
    }
}

/// The create-only values that the new file writes, if it may have gained any and cannot change them.
fn newly_stated(old: ReadyCluster<'_>, new: &Cluster) -> Option<Network> {
    let written = &old.cluster().spec;
    if written.cluster_network == new.spec.cluster_network
        && written.topology.variables == new.spec.topology.variables
    {
        return None;
    }
    let mut new = new.clone();
    mark_provisioned(&mut new);
    let facts = old.compiled.plan_alone(&new).facts;
    // With the rule waived or lowered, another value does get in, and may replace machines.
    let refusal = rules::find(CREATE_ONLY_CHANGED)?.finding(Field::cluster("spec"), String::new());
    let settled = facts.policy().settle(vec![refusal], new.metadata.waived());
    let stated = facts.desired.stated;
    let is_refused = settled.iter().any(Finding::is_error);
    is_refused.then(|| stated.spec.or(stated.variable))
}
