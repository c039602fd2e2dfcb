//! Findings: what is wrong, where, and how to fix it.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::{Field, Object, Rule};
use crate::net::Span;
use crate::network::Source;

/// How bad a finding is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// It cannot work.
    Error,
    /// It may not be meant.
    Warning,
}

/// What a mistake still harms once its Cluster runs, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// Nothing: the Cluster already runs with it.
    Creation,
    /// Applying the object, which would be refused or have no effect.
    Apply,
    /// An upgrade to that version.
    Upgrade,
    /// Every new machine.
    Machines,
    /// The patches, which cannot be made at all.
    Patches,
}

/// Whether a finding was there before an edit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum History {
    New,
    Known,
    /// It was there, and already stalled the Cluster.
    Stalled,
}

/// One violation of one rule.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub rule: &'static str,
    #[serde(flatten)]
    pub field: Field,
    /// For people only. Code reads the fields below.
    pub message: String,
    pub fix: String,
    /// The values that it is about. They stay the same when an origin, a count or a template's name changes.
    #[serde(skip)]
    pub key: Vec<String>,
    /// Who supplied those values.
    #[serde(skip)]
    pub sources: BTreeSet<Source>,
    /// The addresses that it finds in conflict.
    #[serde(skip)]
    pub spans: Vec<Span>,
    #[serde(skip)]
    pub harm: Harm,
    /// The rule's own severity, which `severity` differs from if a class has changed it.
    #[serde(skip)]
    pub nature: Severity,
    /// It rests on something that classnet could not work out.
    #[serde(skip)]
    pub is_unsure: bool,
    /// If `false`, it is about a limit of the platform team, and the Cluster's waiver of its rule has no effect.
    #[serde(skip)]
    pub is_waivable: bool,
    #[serde(skip)]
    pub history: History,
}

/// What is equal for one mistake before and after an edit.
pub type Identity<'a> = (&'static str, &'a [String]);

/// Something that a finding's message quotes.
pub trait Evidence {
    /// What it adds to the finding's key.
    fn key(&self) -> Option<String>;

    /// Who supplied it.
    fn source(&self) -> Source;
}

impl Rule {
    /// A finding of this rule, with its general fix and its worst harm.
    pub fn finding(&self, field: Field, message: String) -> Finding {
        let mut sources = BTreeSet::new();
        if matches!(field.object, Object::Template { .. }) {
            sources.insert(Source::Template);
        }
        Finding {
            severity: self.severity,
            rule: self.name,
            field,
            message,
            fix: self.fix.into(),
            key: Vec::new(),
            sources,
            spans: Vec::new(),
            harm: self.harm,
            nature: self.severity,
            is_unsure: false,
            is_waivable: true,
            history: History::New,
        }
    }
}

impl Finding {
    /// Replaces the rule's general fix.
    pub fn fix(&mut self, fix: impl Into<String>) -> &mut Self {
        self.fix = fix.into();
        self
    }

    /// Adds a value with its origin to the key and the sources.
    pub fn cites(&mut self, evidence: &impl Evidence) -> &mut Self {
        self.key.extend(evidence.key());
        self.sources.insert(evidence.source());
        self
    }

    /// Adds a plain value to the key.
    pub fn about(&mut self, value: impl fmt::Display) -> &mut Self {
        self.key.push(value.to_string());
        self
    }

    /// Names the two runs of addresses that overlap.
    pub fn between(&mut self, one: Span, other: Span) -> &mut Self {
        self.spans.extend([one, other]);
        self
    }

    /// Says that this one harms less than the worst of its rule.
    pub fn only(&mut self, harm: Harm) -> &mut Self {
        self.harm = self.harm.min(harm);
        self
    }

    /// Whether it is about a value that a template sets, or leaves to the control plane.
    pub fn rests_on_templates(&self) -> bool {
        self.sources.contains(&Source::Fallback) || self.sources.contains(&Source::Template)
    }

    /// Whether it is an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Its rule and its key. A finding without a key is told apart by its field.
    pub fn identity(&self) -> Identity<'_> {
        if self.key.is_empty() {
            return (self.rule, std::slice::from_ref(&self.field.path));
        }
        (self.rule, &self.key)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "[{}] {}: {}. Fix: {}",
            self.rule, self.field, self.message, self.fix
        )
    }
}

/// The errors among the findings as one message, or nothing if there are none.
pub fn summary(findings: &[Finding], separator: &str) -> Option<String> {
    // A condition's message holds 10,240 characters, Cluster API's prefixes included.
    const ROOM: usize = 8000;
    let errors: Vec<_> = findings
        .iter()
        .filter(|finding| finding.is_error())
        .collect();
    let mut shown = Vec::new();
    let mut length = 0;
    for error in &errors {
        let mut text = error.to_string();
        length += text.len();
        if length > ROOM && !shown.is_empty() {
            let more = errors.len() - shown.len();
            shown.push(format!("{more} more; `classnet check` lists them all."));
            break;
        }
        text.truncate(text.floor_char_boundary(ROOM));
        shown.push(text);
    }
    (!shown.is_empty()).then(|| shown.join(separator))
}

/// Where the checks of one rule put their findings.
pub(super) struct Report {
    pub rule: &'static Rule,
    pub findings: Vec<Finding>,
}

impl Report {
    pub fn add(&mut self, field: Field, message: String) -> &mut Finding {
        self.findings.push_mut(self.rule.finding(field, message))
    }
}
