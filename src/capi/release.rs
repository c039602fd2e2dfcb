//! The management cluster's version of Cluster API.

use super::schema::TABLES;
use super::{ApiVersion, Minor, Version};

/// The minor whose behaviour is modelled, and the oldest minor that the management cluster may have instead.
///
/// The two are equal if the version is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capi(pub Minor, Minor);

impl Capi {
    /// The oldest that classnet serves, and the last whose own objects are v1beta1.
    pub const OLDEST: Self = Self::exact(Minor(TABLES[0].0));
    /// An unknown version. It is modelled as the newest with a schema table, and may be any supported one.
    pub const NEWEST: Self = Self(Minor(TABLES[TABLES.len() - 1].0), Self::OLDEST.0);

    /// A version that is known to be `minor`.
    pub const fn exact(minor: Minor) -> Self {
        Self(minor, minor)
    }

    /// Whether the version is not known.
    pub fn is_assumed(self) -> bool {
        self.0 != self.1
    }

    /// Narrows an unknown version to the minors that serve `api`.
    pub fn serving(self, api: ApiVersion) -> Self {
        match api {
            ApiVersion::V1Beta2 if self.is_assumed() => Self(self.0, self.1.max(Minor(11))),
            _ => self,
        }
    }

    /// The newest of the other possible minors for which `accepts` returns `true`. `None` if the version is known.
    pub fn find_accepting_minor(self, accepts: impl Fn(Self) -> bool) -> Option<Minor> {
        let mut minors = (self.1.0..self.0.0).rev().map(Minor);
        minors.find(|minor| accepts(Self::exact(*minor)))
    }

    /// Whether it is v1.`minor` or later.
    pub fn is_from(self, minor: u64) -> bool {
        self.0 >= Minor(minor)
    }

    /// Whether kubeadm still gets a template's `networking` block.
    pub fn reads_template_networking(self) -> bool {
        self <= Self::OLDEST
    }

    /// Whether a patch can set annotations on the control plane.
    pub fn keeps_patched_metadata(self) -> bool {
        self.is_from(14)
    }

    /// Whether the feature gate `MachineTaintPropagation` is on by default.
    pub fn enables_machine_taints(self) -> bool {
        self.is_from(15)
    }

    /// The oldest Kubernetes for which the kubeadm bootstrap provider of some possible minor writes a configuration.
    pub fn oldest_kubernetes(self) -> Minor {
        if self.1 >= Minor(15) {
            Minor(31)
        } else {
            Minor::OLDEST
        }
    }
}

impl std::str::FromStr for Capi {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (oldest, newest) = (Self::OLDEST.0, Self::NEWEST.0);
        match text.parse::<Version>() {
            Ok(version) if version.0.major == 1 && version.minor() >= oldest => {
                Ok(Self::exact(version.minor()))
            }
            _ => Err(format!(
                "{text:?} is not a Cluster API version from {oldest} on, such as {newest}"
            )),
        }
    }
}
