//! Ranges of versions.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::{Partial, Version};
use crate::net::Malformed;

/// A range of versions in the notation of Helm and Sprig, such as `>=1.30 <1.35 || 1.36.x`.
///
/// The `semver` crate's own ranges follow Cargo, which reads a bare version and pre-releases
/// differently.
#[derive(Clone, Debug)]
pub struct Constraint {
    text: String,
    alternatives: Vec<Vec<Comparison>>,
}

#[derive(Clone, Debug)]
struct Comparison {
    operator: Operator,
    bound: semver::Version,
    /// How many of the bound's three numbers were given.
    given: usize,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    AtLeast,
    AtMost,
    Above,
    Below,
    Equal,
    NotEqual,
    /// At least the bound, in its minor release.
    Tilde,
    /// At least the bound, with the same first number that is not 0.
    Caret,
}

/// The longer spellings come first, so that `>=` is not read as `>`.
const OPERATORS: [(&str, Operator); 11] = [
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("!=", Operator::NotEqual),
    ("~>", Operator::Tilde),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    ("=", Operator::Equal),
];

impl Constraint {
    /// Whether the version is in the range. A pre-release is only in a range that names one.
    pub fn allows(&self, Version(version): &Version) -> bool {
        self.alternatives
            .iter()
            .any(|comparisons| all_hold(comparisons, version))
    }
}

fn all_hold(comparisons: &[Comparison], version: &semver::Version) -> bool {
    let names_a_pre_release = comparisons.iter().any(|one| !one.bound.pre.is_empty());
    if !version.pre.is_empty() && !names_a_pre_release {
        return false;
    }
    comparisons.iter().all(|one| one.holds(version))
}

impl Comparison {
    fn holds(&self, version: &semver::Version) -> bool {
        let exact = version.cmp_precedence(&self.bound);
        // By the given numbers alone, for which 1.30.5 equals 1.30.
        let loose = if self.given == 3 {
            exact
        } else {
            self.compare_first(3, version)
        };
        match self.operator {
            Operator::AtLeast => exact.is_ge(),
            Operator::AtMost => loose.is_le(),
            Operator::Above => loose.is_gt(),
            Operator::Below => exact.is_lt(),
            Operator::Equal => exact.is_ge() && loose.is_eq(),
            Operator::NotEqual => loose.is_ne(),
            Operator::Tilde => exact.is_ge() && self.compare_first(2, version).is_eq(),
            Operator::Caret => {
                let zeros = numbers(&self.bound)
                    .into_iter()
                    .take_while(|number| *number == 0);
                exact.is_ge() && self.compare_first(zeros.count() + 1, version).is_eq()
            }
        }
    }

    /// Compares a version to the bound by their first numbers, as far as those were given.
    fn compare_first(&self, count: usize, version: &semver::Version) -> Ordering {
        let count = count.min(self.given);
        numbers(version)[..count].cmp(&numbers(&self.bound)[..count])
    }
}

fn numbers(version: &semver::Version) -> [u64; 3] {
    [version.major, version.minor, version.patch]
}

fn parse_comparisons(text: &str) -> Option<Vec<Comparison>> {
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let mut comparisons: Vec<Comparison> = Vec::new();
    let mut rest = text.trim();
    if rest.is_empty() {
        return None;
    }
    while !rest.is_empty() {
        let operator = if let Some(after) = rest.strip_prefix("- ") {
            // `1.30 - 1.32` stands for `>=1.30 <=1.32`.
            comparisons.last_mut()?.operator = Operator::AtLeast;
            rest = after;
            Operator::AtMost
        } else {
            take_operator(&mut rest)
        };
        rest = rest.trim_start();
        let (version, after) = rest.split_once(is_separator).unwrap_or((rest, ""));
        let partial = Partial::parse(version)?;
        comparisons.push(Comparison {
            operator,
            bound: partial.version,
            given: partial.given,
        });
        rest = after.trim_start_matches(is_separator);
    }
    Some(comparisons)
}

fn take_operator(rest: &mut &str) -> Operator {
    for (spelling, operator) in OPERATORS {
        if let Some(after) = rest.strip_prefix(spelling) {
            *rest = after;
            return operator;
        }
    }
    Operator::Equal
}

impl FromStr for Constraint {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match text.split("||").map(parse_comparisons).collect() {
            Some(alternatives) => Ok(Self {
                text: text.into(),
                alternatives,
            }),
            None => Malformed::because(format!(
                "{text:?} is not a version range such as \">=1.31 <1.35\""
            )),
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_read_as_in_helm() {
        for (range, inside, outside) in [
            (">=1.30 <1.35", "v1.34.9", "v1.35.0"),
            (">= v1.30, <= 1.34", "v1.34.9", "v1.35.0"),
            ("1.30 - 1.32", "v1.32.4", "v1.29.9"),
            ("1.31.x || 1.33", "v1.33.2", "v1.32.0"),
            (">1.30", "v1.31.0", "v1.30.5"),
            ("~1.30.2", "v1.30.9", "v1.31.0"),
            ("^1.30", "v1.99.0", "v2.0.0"),
            ("^0.2.3", "v0.2.9", "v0.3.0"),
            ("!=1.30.1", "v1.30.2", "v1.30.1+build"),
            (">=1.30", "v1.30.0+build", "v1.31.0-rc.1"),
            (">=1.30.0-0", "v1.31.0-rc.1", "v1.29.0"),
        ] {
            let constraint: Constraint = range.parse().unwrap();
            assert!(
                constraint.allows(&inside.parse().unwrap()),
                "{inside} in {range}"
            );
            assert!(
                !constraint.allows(&outside.parse().unwrap()),
                "{outside} in {range}"
            );
        }
        for junk in ["", "latest", ">=", "1.2.3.4", "- 1.2"] {
            assert!(junk.parse::<Constraint>().is_err(), "{junk}");
        }
    }
}
