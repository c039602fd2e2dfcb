//! A procedure without sensitive values.

use std::collections::BTreeSet;

use anyhow::bail;

use crate::change::Procedure;
use crate::files::{SensitiveValues, visit_strings};

/// Returns `procedure` with the text that `masked` has too.
///
/// Fails if an edit contains a sensitive value: the user runs the printed edits, so they cannot be redacted.
pub fn redact_procedure(
    mut procedure: Procedure,
    masked: &Procedure,
    values: &SensitiveValues,
) -> anyhow::Result<Procedure> {
    let masked_edits = masked.steps.iter().flat_map(|step| &step.edits);
    let masked_patches: BTreeSet<_> = masked_edits.map(|edit| edit.patch.to_string()).collect();
    for edit in procedure.steps.iter().flat_map(|step| &step.edits) {
        let patch = edit.patch.to_string();
        if !masked_patches.contains(&patch) && values.occur_in(&patch) {
            bail!(
                "the patch for {} {} contains the sensitive value of {values}; \
                 pass it with --set to print the patch, or use --write or --apply",
                edit.kind,
                edit.key
            );
        }
    }
    let masked_reasons = masked.left_alone.iter().map(|left| &left.why);
    let masked_texts: BTreeSet<_> = masked_reasons.chain(&masked.notes).collect();
    redact_remarks(&mut procedure, values, |text| !masked_texts.contains(text));
    Ok(procedure)
}

/// Redacts what `procedure`, whose edits have been written, copied from the running objects and the files.
pub fn redact_copies(procedure: &mut Procedure, values: &SensitiveValues) {
    for edit in procedure.steps.iter_mut().flat_map(|step| &mut step.edits) {
        visit_strings(&mut edit.patch, &mut |text| values.redact_name(text));
    }
    redact_remarks(procedure, values, |text| values.occur_in(text));
}

fn redact_remarks(
    procedure: &mut Procedure,
    values: &SensitiveValues,
    is_sensitive: impl Fn(&String) -> bool,
) {
    let reasons = procedure.left_alone.iter_mut().map(|left| &mut left.why);
    for text in reasons
        .chain(&mut procedure.notes)
        .filter(|text| is_sensitive(text))
    {
        *text = values.describe_omission("the explanation is omitted");
    }
}
