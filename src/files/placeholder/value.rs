//! The values of placeholders.

use std::collections::BTreeMap;
use std::fmt;

/// The values that the user passed with `--set`, by name. They are not sensitive.
pub type Values = BTreeMap<String, String>;

/// The values from the environment or from Flux's `postBuild`, by name.
pub type ScopedValues = BTreeMap<String, ScopedValue>;

/// A value with its sensitivity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ScopedValue {
    /// From `substitute` or a ConfigMap.
    Public(String),
    /// From the environment or a Secret.
    Sensitive(Sensitive),
}

/// A string that must not be printed. It implements neither `Display` nor `Serialize`, and only
/// the module `files` can read it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sensitive(String);

impl ScopedValue {
    /// Wraps a value from the environment or from a Secret.
    pub fn new_sensitive(value: String) -> Self {
        Self::Sensitive(Sensitive::new(value))
    }
}

impl Sensitive {
    pub(super) fn new(value: String) -> Self {
        Self(value)
    }

    pub(in crate::files) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Sensitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sensitive(..)")
    }
}
