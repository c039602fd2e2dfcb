//! The settings that only judge. `network::Defaults` has those that values come from.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::sync::Arc;

use strum::{EnumString, VariantNames};

use super::{Field, Finding, Harm, Rule, Severity, find, names};
use crate::capi::support::{CONTAINER_RUNTIMES, Entry, OPERATING_SYSTEMS};
use crate::capi::{Constraint, EXTENSION_NAME};
use crate::neighbours::NodesFrom;
use crate::net::{Addresses, Malformed, Range, RangeMap, Span};
use crate::network::Proxy;
use crate::network::settings::{
    BadSetting, RESERVED, RULE_PREFIX, Settings, Use, choice, each, items, use_of,
};
use crate::text::{did_you_mean, list};

/// Rules that nothing softens, because classnet cannot go on after them.
const FIXED: [&str; 5] = [
    "invalid-setting",
    "record-unreadable",
    "record-missing",
    "pool-exhausted",
    "endpoint-pending",
];
/// Limits that the platform team sets, which a Cluster's author cannot waive.
const NEVER_WAIVED: [&str; 2] = ["reserved-overlap", "pool-collision"];

/// A class's limits.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub nodes: Vec<Addresses>,
    pub nodes_from: Vec<NodesFrom>,
    pub reserved: Vec<Reserved>,
    /// Their addresses, for all Clusters of the class to share.
    pub reserved_spans: Arc<[Span]>,
    /// Indices of `reserved`.
    reserved_by_range: RangeMap<usize>,
    pub kubernetes_versions: Option<Constraint>,
    pub os: Option<&'static Entry>,
    pub container_runtime: Option<&'static Entry>,
    levels: BTreeMap<&'static str, Level>,
    /// The name of classnet's entry in the class, where it is known.
    pub entry: Option<String>,
    /// They are the ExtensionConfig's alone, for Clusters whose class is not at hand.
    pub is_shared: bool,
    /// Settings that could not be read and so are missing above.
    pub errors: Vec<BadSetting>,
}

/// What a class makes of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Off,
}

/// A range that no cluster may use.
#[derive(Clone, Debug)]
pub struct Reserved {
    pub label: String,
    pub range: Range,
    /// It is the ExtensionConfig's, and the class does not repeat it.
    is_inherited: bool,
}

impl Policy {
    /// Reads every limit that it can and lists the others in `errors`.
    pub fn parse(settings: &Settings) -> Self {
        let mut policy = Self::default();
        for (key, text) in settings {
            if use_of(key) != Some(Use::Checks) {
                continue;
            }
            if let Err(why) = policy.set(key, text.trim()) {
                policy.errors.push(BadSetting {
                    key: key.clone(),
                    why,
                    meant_for: Use::Checks,
                });
            }
        }
        let ranges = policy.reserved.iter().map(|reserved| reserved.range);
        policy.reserved_spans = ranges.clone().map(Range::span).collect();
        policy.reserved_by_range = ranges.zip(0..).collect();
        policy
    }

    /// Whether the class says where its machines are, with `nodes` or `nodesFrom`.
    pub fn names_nodes(&self) -> bool {
        !self.nodes.is_empty() || !self.nodes_from.is_empty()
    }

    /// Marks the reserved ranges that are not among `class_settings`.
    pub fn mark_inherited_ranges(&mut self, class_settings: &Settings) {
        let own = class_settings.get(RESERVED).map_or_default(String::as_str);
        let own = items(own).filter_map(|item| item.parse::<Reserved>().ok());
        let own: BTreeSet<_> = own.map(|own| (own.label, own.range.span())).collect();
        for reserved in &mut self.reserved {
            reserved.is_inherited = !own.contains(&(reserved.label.clone(), reserved.range.span()));
        }
    }

    /// The reserved ranges that overlap a span.
    pub fn reserved_in(&self, span: Span) -> impl Iterator<Item = &Reserved> {
        let indices = self.reserved_by_range.overlapping(span);
        indices.map(|index| &self.reserved[*index])
    }

    /// How a message names a reserved range, with the setting that it comes from.
    pub(super) fn reserved_title(&self, reserved: &Reserved) -> String {
        let setting = match reserved.is_inherited {
            true => format!("ExtensionConfig setting {RESERVED}"),
            false => self.setting_name(RESERVED),
        };
        format!(
            "reserved range {}={} ({setting})",
            reserved.label, reserved.range
        )
    }

    /// The setting that has a reserved range.
    pub(super) fn reserved_field(&self, reserved: &Reserved) -> Field {
        match reserved.is_inherited {
            true => Field::shared_setting(RESERVED),
            false => self.setting_field(RESERVED),
        }
    }

    fn set(&mut self, key: &str, text: &str) -> Result<(), String> {
        if let Some(name) = key.strip_prefix(RULE_PREFIX) {
            let Some(rule) = find(name) else {
                return Err(format!(
                    "there is no such rule; {}",
                    did_you_mean(name, names())
                ));
            };
            if !text.is_empty() {
                self.levels.insert(rule.name, choice(text)?);
            }
            return Ok(());
        }
        // Empty text lets a class clear what the ExtensionConfig sets.
        if text.is_empty() {
            return Ok(());
        }
        match key {
            "nodes" => self.nodes = each(text)?,
            "nodesFrom" => self.nodes_from = each(text)?,
            RESERVED => self.reserved = each(text)?,
            "kubernetesVersions" => {
                self.kubernetes_versions = Some(text.parse().map_err(|Malformed(why)| why)?)
            }
            "os" => self.os = Some(supported(text, OPERATING_SYSTEMS)?),
            "containerRuntime" => {
                self.container_runtime = Some(supported(text, CONTAINER_RUNTIMES)?)
            }
            _ => return Err("it is not one of the limits".into()),
        }
        Ok(())
    }

    /// Applies the class's `rules.*` settings and the Cluster's waivers, and puts the findings in a stable order.
    pub fn settle(&self, findings: Vec<Finding>, waived: &str) -> Vec<Finding> {
        let waived: BTreeSet<&str> = waivers(waived).collect();
        let mut settled = Vec::new();
        for mut finding in findings {
            if finding.harm != Harm::Patches && !FIXED.contains(&finding.rule) {
                if waived.contains(finding.rule)
                    && finding.is_waivable
                    && self.can_waive(finding.rule)
                {
                    continue;
                }
                match self.levels.get(finding.rule) {
                    Some(Level::Off) => continue,
                    Some(Level::Error) => finding.severity = Severity::Error,
                    Some(Level::Warning) => finding.severity = Severity::Warning,
                    None => {}
                }
            }
            settled.push(finding);
        }
        settled.sort();
        settled.dedup();
        settled
    }

    /// Whether the class leaves or makes the rule an error.
    pub fn is_error(&self, rule: &Rule) -> bool {
        match self.levels.get(rule.name) {
            Some(level) => *level == Level::Error,
            None => rule.severity == Severity::Error,
        }
    }

    /// The rules whose level the class lowers in vain.
    pub(super) fn lowered_in_vain(&self) -> impl Iterator<Item = &'static str> {
        let is_lowered = |rule: &&str| {
            self.levels
                .get(rule)
                .is_some_and(|level| *level != Level::Error)
        };
        FIXED.into_iter().filter(is_lowered)
    }

    /// Whether a Cluster may waive the rule.
    pub fn can_waive(&self, rule: &str) -> bool {
        let is_insisted_on = self.levels.get(rule) == Some(&Level::Error);
        !is_insisted_on && !FIXED.contains(&rule) && !NEVER_WAIVED.contains(&rule)
    }

    /// The place of classnet's entry in the class.
    pub fn entry_field(&self) -> String {
        format!(
            "spec.patches[{}]",
            self.entry.as_deref().unwrap_or(EXTENSION_NAME)
        )
    }

    /// How a message names a setting.
    pub fn setting_name(&self, key: &str) -> String {
        let owner = if self.is_shared { "" } else { "class " };
        format!("{owner}setting {key}")
    }

    /// The place of a setting.
    pub fn setting_field(&self, key: &str) -> Field {
        if self.is_shared {
            return Field::shared_setting(key);
        }
        Field::class(format!("{}.external.settings[{key}]", self.entry_field()))
    }

    /// The setting that names this proxy.
    pub fn proxy_field(&self, proxy: &Proxy) -> Field {
        match proxy.https {
            Some(_) => self.setting_field("proxy.https"),
            None => self.setting_field("proxy.http"),
        }
    }
}

/// The names in a waiver annotation.
pub fn waivers(annotation: &str) -> impl Iterator<Item = &str> {
    items(annotation)
}

impl FromStr for Reserved {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match text.split_once('=') {
            Some((label, range)) if !label.is_empty() => Ok(Self {
                label: label.into(),
                range: range.parse()?,
                is_inherited: false,
            }),
            _ => Malformed::because("write label=cidr without spaces, as in vpn=10.8.0.0/16"),
        }
    }
}

fn supported(text: &str, entries: &'static [Entry]) -> Result<&'static Entry, String> {
    let entry = entries
        .iter()
        .find(|entry| entry.name.eq_ignore_ascii_case(text));
    entry.ok_or_else(|| {
        let names = list(entries.iter().map(|entry| entry.name));
        format!("{text:?} is not one of {names}; for others leave it unset")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lists_name_real_rules() {
        for name in FIXED.iter().chain(&NEVER_WAIVED) {
            assert!(find(name).is_some(), "{name}");
        }
    }
}
