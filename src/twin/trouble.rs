//! What Cluster API would object to, and what the twin cannot follow.

use crate::capi::{Capi, Minor};

/// One thing that the twin ran into.
#[derive(Clone, Debug)]
pub struct Trouble {
    pub kind: TroubleKind,
    /// Otherwise it is in the Cluster.
    pub is_in_class: bool,
    /// The field, as keys joined by dots.
    pub path: String,
    pub message: String,
    pub fix: Option<String>,
    /// The value at fault, where one field can be wrong in several ways.
    pub value: Option<String>,
    /// If the version of Cluster API is not known, a supported minor that does not have the violated constraint.
    pub accepted_by: Option<Minor>,
}

/// What sort of trouble it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TroubleKind {
    /// A field belongs to another API version.
    WrongApiVersion,
    InvalidClass,
    InvalidTopology,
    InvalidVariable,
    FailedPatch,
    /// A patch needs a field that the template lacks.
    MissingTarget,
    /// The same, where nothing else can have made the field.
    SurelyMissingTarget,
    UnmatchedSelector,
    /// The twin left out a check that Cluster API makes.
    Skipped,
}

impl TroubleKind {
    pub(super) fn in_cluster(self, path: impl Into<String>, message: String) -> Trouble {
        Trouble {
            kind: self,
            is_in_class: false,
            path: path.into(),
            message,
            fix: None,
            value: None,
            accepted_by: None,
        }
    }

    pub(super) fn in_class(self, path: impl Into<String>, message: String) -> Trouble {
        Trouble {
            is_in_class: true,
            ..self.in_cluster(path, message)
        }
    }
}

/// Cluster API refuses the class for this field.
pub(super) fn refused_class(field: &str, cause: &str, fix: &str) -> Trouble {
    Trouble {
        fix: Some(fix.into()),
        value: Some(cause.into()),
        ..TroubleKind::InvalidClass.in_class(field, format!("{field}: {cause}"))
    }
}

/// Appends what `check` reports for `capi`. If that version is assumed and another possible one accepts the whole input,
/// sets `accepted_by`.
pub(super) fn check_possible_versions(
    capi: Capi,
    troubles: &mut Vec<Trouble>,
    check: impl Fn(Capi, &mut Vec<Trouble>),
) {
    let run_check = |capi| {
        let mut found = Vec::new();
        check(capi, &mut found);
        found
    };
    let is_rejection =
        |trouble: &Trouble| trouble.kind != TroubleKind::Skipped && trouble.accepted_by.is_none();
    let mut found = run_check(capi);
    if found.iter().any(is_rejection) {
        let accepted_by =
            capi.find_accepting_minor(|older| !run_check(older).iter().any(is_rejection));
        for trouble in found.iter_mut().filter(|trouble| is_rejection(trouble)) {
            trouble.accepted_by = accepted_by;
        }
    }
    troubles.append(&mut found);
}
