//! API versions, Kubernetes versions and ranges of them.

mod constraint;

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

pub use self::constraint::Constraint;
use crate::net::Malformed;

/// The shape of one of Cluster API's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ApiVersion {
    V1Beta1,
    V1Beta2,
}

impl ApiVersion {
    /// The shape that an `apiVersion` stands for. Later versions count as v1beta2.
    pub fn of(api_version: &str) -> Self {
        // The versions before v1beta1 have its shape, as far as classnet reads them.
        let older = ["/v1beta1", "/v1alpha4", "/v1alpha3"];
        if older.iter().any(|version| api_version.ends_with(version)) {
            Self::V1Beta1
        } else {
            Self::V1Beta2
        }
    }
}

/// A minor release of Kubernetes 1, or of Cluster API 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Minor(pub u64);

impl Minor {
    /// The oldest Kubernetes that the phase table covers.
    pub const OLDEST: Self = Self(22);
    /// The newest Kubernetes that the phase table covers.
    pub const NEWEST: Self = Self(38);

    /// Every Kubernetes minor that the phase table covers.
    pub fn known() -> impl DoubleEndedIterator<Item = Self> {
        (Self::OLDEST.0..=Self::NEWEST.0).map(Self)
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

/// A semantic version. The `v`, the minor and the patch number are optional.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(pub semver::Version);

impl Version {
    /// Its minor release.
    pub fn minor(&self) -> Minor {
        Minor(self.0.minor)
    }

    /// How Cluster API orders it against another. Two builds with different words in one place have no order.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let precedence = self.0.cmp_precedence(&other.0);
        if precedence.is_ne() {
            return Some(precedence);
        }
        let ours = self.0.build.split_terminator('.').collect_vec();
        let theirs = other.0.build.split_terminator('.').collect_vec();
        for (our, their) in ours.iter().zip(&theirs) {
            let order = match (our.parse::<u64>(), their.parse::<u64>()) {
                (Ok(our), Ok(their)) => our.cmp(&their),
                (Ok(_), Err(_)) => Ordering::Less,
                (Err(_), Ok(_)) => Ordering::Greater,
                (Err(_), Err(_)) if our == their => Ordering::Equal,
                (Err(_), Err(_)) => return None,
            };
            if order.is_ne() {
                return Some(order);
            }
        }
        Some(ours.len().cmp(&theirs.len()))
    }

    /// Whether a whole minor release lies between an earlier version and this one.
    pub fn skips_a_minor_from(&self, earlier: &Self) -> bool {
        self.0.major > earlier.0.major || self.0.minor > earlier.0.minor.saturating_add(1)
    }

    /// Whether a kubelet of this version may run with a control plane of the version `control_plane`.
    pub fn is_within_kubelet_skew_of(&self, control_plane: &Self) -> bool {
        let lag = control_plane.0.minor.checked_sub(self.0.minor);
        self.0.major == control_plane.0.major && lag.is_some_and(|minor_count| minor_count <= 3)
    }

    /// The version without its pre-release and build parts.
    pub fn release(&self) -> Self {
        Self(semver::Version::new(
            self.0.major,
            self.0.minor,
            self.0.patch,
        ))
    }
}

impl From<Minor> for Version {
    fn from(minor: Minor) -> Self {
        Self(semver::Version::new(1, minor.0, 0))
    }
}

impl FromStr for Version {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match Partial::parse(text) {
            Some(partial) if !partial.has_wildcard => Ok(Self(partial.version)),
            _ => Malformed::because(format!("{text:?} is not a version such as v1.34.3")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

/// A version whose last numbers may be missing or wildcards, such as `1.30` or `1.x`.
struct Partial {
    /// With 0 for each number that was not given.
    version: semver::Version,
    /// How many of its three numbers were given.
    given: usize,
    has_wildcard: bool,
}

impl Partial {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_prefix('v');
        let suffix_start = text.find(['-', '+']).unwrap_or(text.len());
        let (dotted, suffix) = text.split_at(suffix_start);
        let mut numbers = [0; 3];
        let mut given = 0;
        let mut has_wildcard = false;
        for (index, part) in dotted.split('.').enumerate() {
            let number = numbers.get_mut(index)?;
            if matches!(part, "x" | "X" | "*") {
                has_wildcard = true;
            }
            if !has_wildcard {
                *number = part.parse().ok()?;
                given += 1;
            }
        }
        let [major, minor, patch] = numbers;
        let version = match suffix {
            "" => semver::Version::new(major, minor, patch),
            _ => format!("{major}.{minor}.{patch}{suffix}").parse().ok()?,
        };
        Some(Self {
            version,
            given,
            has_wildcard,
        })
    }
}
