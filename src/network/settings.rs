//! The settings as text: which keys there are, who reads each, and how their values are written.

use std::collections::BTreeMap;
use std::str::FromStr;

use itertools::Itertools;
use strum::VariantNames;

use crate::net::Malformed;
use crate::text::{did_you_mean, list, misspelling_of};

/// Those of the ExtensionConfig, of a class's entry, or of one over the other.
pub type Settings = BTreeMap<String, String>;

/// What the keys that change a rule's level start with.
pub const RULE_PREFIX: &str = "rules.";

/// The key of the ranges that no Cluster may use.
pub const RESERVED: &str = "reserved";

/// What a setting is read for. That decides which Clusters cannot be patched without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Only the rules read it, from `Policy`. All others are in `Defaults`.
    Checks,
    /// A default that the record freezes.
    Creation,
    CertSans,
    JoinPhases,
    /// Whether a Cluster without a record takes defaults.
    Mode,
    VariableNames,
}

/// Every key but those of rules. The chart's schema is generated from it.
const KEYS: [(&str, Use); 25] = [
    ("ipFamily", Use::Creation),
    ("pods", Use::Creation),
    ("services", Use::Creation),
    ("dnsDomain", Use::Creation),
    ("nodeMaskSize.ipv4", Use::Creation),
    ("nodeMaskSize.ipv6", Use::Creation),
    ("controlPlaneEndpoint", Use::Creation),
    ("certSANs", Use::CertSans),
    ("skipPhases.init", Use::Creation),
    ("skipPhases.join", Use::JoinPhases),
    ("nodes", Use::Checks),
    ("nodesFrom", Use::Checks),
    (RESERVED, Use::Checks),
    ("podPool", Use::Creation),
    ("servicePool", Use::Creation),
    ("endpointPool", Use::Creation),
    ("poolSelector", Use::Creation),
    ("proxy.http", Use::Creation),
    ("proxy.https", Use::Creation),
    ("proxy.noProxy", Use::Creation),
    ("kubernetesVersions", Use::Checks),
    ("os", Use::Checks),
    ("containerRuntime", Use::Checks),
    ("defaults", Use::Mode),
    ("variablePrefix", Use::VariableNames),
];

/// Words that show what a key far from any real one was meant for. The first that it holds counts.
const TELLTALES: [(&str, Use); 17] = [
    ("rule", Use::Checks),
    ("reserv", Use::Checks),
    ("cert", Use::CertSans),
    ("sans", Use::CertSans),
    ("join", Use::JoinPhases),
    ("init", Use::Creation),
    ("skip", Use::JoinPhases),
    ("phase", Use::JoinPhases),
    ("mask", Use::Creation),
    ("endpoint", Use::Creation),
    ("domain", Use::Creation),
    ("family", Use::Creation),
    ("pod", Use::Creation),
    ("service", Use::Creation),
    ("pool", Use::Creation),
    ("prefix", Use::VariableNames),
    ("default", Use::Mode),
];

/// A setting that cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("setting {key}: {why}")]
pub struct BadSetting {
    pub key: String,
    pub why: String,
    /// For an unknown key, the use of the one that it seems to stand for.
    pub meant_for: Use,
}

impl BadSetting {
    /// A key that classnet does not have.
    pub fn unknown(key: &str) -> Self {
        let keys = keys();
        let lower_case = key.to_lowercase();
        let telltale = TELLTALES.iter().find(|(word, _)| lower_case.contains(word));
        let meant_for = misspelling_of(key, keys)
            .and_then(use_of)
            .or(telltale.map(|(_, meant_for)| *meant_for));
        Self {
            key: key.into(),
            why: format!("there is no such setting; {}", did_you_mean(key, keys)),
            meant_for: meant_for.unwrap_or(Use::Checks),
        }
    }
}

/// Every key but those of rules.
pub fn keys() -> [&'static str; KEYS.len()] {
    KEYS.map(|(key, _)| key)
}

/// What a key is read for; nothing if there is no such key.
pub fn use_of(key: &str) -> Option<Use> {
    if key.starts_with(RULE_PREFIX) {
        return Some(Use::Checks);
    }
    let (_, meant_for) = KEYS.iter().find(|(known, _)| *known == key)?;
    Some(*meant_for)
}

/// A class's own settings over the ExtensionConfig's. `reserved` adds up, unless the class's is empty.
pub fn overlay(shared: &Settings, own: &Settings) -> Settings {
    let mut settings = shared.clone();
    settings.extend(own.clone());
    if let (Some(inherited), Some(added)) = (shared.get(RESERVED), own.get(RESERVED))
        && !added.trim().is_empty()
    {
        let ranges = items(inherited).chain(items(added)).unique().join(", ");
        settings.insert(RESERVED.into(), ranges);
    }
    settings
}

/// The items of a list, which commas or white space separate.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c == ',' || c.is_whitespace())
        .filter(|item| !item.is_empty())
}

/// Parses each item of a list.
pub fn each<T: FromStr<Err = Malformed>>(text: &str) -> Result<Vec<T>, String> {
    let parse = |item: &str| {
        item.parse()
            .map_err(|why| format!("{item:?} is not valid: {why}"))
    };
    items(text).map(parse).collect()
}

/// Parses one of a few words.
pub fn choice<T: FromStr + VariantNames>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|_| format!("{text:?} is not one of {}", list(T::VARIANTS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_counts_as_the_one_that_it_stands_for() {
        for (key, meant_for) in [
            ("reserverd", Use::Checks),
            ("node", Use::Checks),
            ("rule.skip-annotation", Use::Checks),
            ("owner", Use::Checks),
            ("pod", Use::Creation),
            ("skipInitPhases", Use::Creation),
            ("certSans", Use::CertSans),
            ("apiServer.extraSANs", Use::CertSans),
            ("skipPhases", Use::JoinPhases),
            ("default", Use::Mode),
            ("prefix", Use::VariableNames),
        ] {
            assert_eq!(BadSetting::unknown(key).meant_for, meant_for, "{key}");
        }
    }
}
