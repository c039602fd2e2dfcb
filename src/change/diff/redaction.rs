//! A diff of the unmasked evaluation, with the text of the masked one.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{ClusterDiff, Diff};
use crate::capi::Role;
use crate::change::Change;
use crate::files::report::pair_by_label;
use crate::files::{REDACTED, SensitiveValues, mask_url_passwords, redact_value, visit_strings};
use crate::json::Difference;

/// The sensitive values of both sides.
pub struct Redaction {
    values: SensitiveValues,
    /// The placeholders whose values differ between the sides, as text.
    changed_placeholders: String,
}

impl Redaction {
    pub fn new(old: &SensitiveValues, new: &SensitiveValues) -> Self {
        let values = old.union(new);
        let changed = new.difference(old).to_string();
        Self {
            changed_placeholders: if changed.is_empty() {
                values.to_string()
            } else {
                changed
            },
            values,
        }
    }

    /// Fails if `unmasked` is `None`, which means that its sides could not be compared.
    pub fn redact_diff(&self, unmasked: Option<Diff>, masked: Diff) -> Result<Diff, String> {
        let mut diff = unmasked.ok_or_else(|| {
            self.values
                .describe_omission("the sides cannot be compared")
        })?;
        pair_by_label(
            &mut diff.clusters,
            masked.clusters,
            |cluster| &cluster.label,
            |cluster, masked| {
                self.redact_cluster(cluster, &masked);
            },
        );
        self.values
            .redact_classes(&mut diff.classes, masked.classes);
        for default in &mut diff.new_defaults {
            let mut counterparts = masked.new_defaults.iter();
            match counterparts
                .find(|other| (&other.class, &other.setting) == (&default.class, &default.setting))
            {
                Some(other) => (default.from, default.to) = (other.from.clone(), other.to.clone()),
                None => {
                    self.values.redact_name(&mut default.setting);
                    default
                        .from
                        .iter_mut()
                        .chain(&mut default.to)
                        .for_each(|value| *value = REDACTED.into());
                }
            }
        }
        Ok(Diff {
            skipped: masked.skipped,
            ..diff
        })
    }

    fn redact_cluster(&self, cluster: &mut ClusterDiff, masked: &ClusterDiff) {
        self.values
            .redact_located(&mut cluster.findings, &masked.findings);
        self.values
            .redact_unchecked(&mut cluster.unchecked, &masked.unchecked);
        let counterparts: BTreeMap<_, _> = masked
            .changes
            .iter()
            .map(|located| (get_change_key(&located.change), &located.change.difference))
            .collect();
        for located in &mut cluster.changes {
            let counterpart = counterparts.get(&get_change_key(&located.change));
            self.redact_difference(&mut located.change.difference, counterpart.copied());
        }
        let masked_groups: BTreeSet<_> = masked
            .changes
            .iter()
            .filter_map(|located| located.change.group.as_ref())
            .collect();
        let groups = cluster
            .changes
            .iter_mut()
            .filter_map(|located| located.change.group.as_mut());
        for group in groups
            .chain(&mut cluster.replaces.workers)
            .chain(&mut cluster.removes.workers)
        {
            if !masked_groups.contains(group) {
                self.values.redact_name(group);
            }
        }
    }

    fn redact_difference(&self, difference: &mut Difference, masked: Option<&Difference>) {
        let Some(masked) = masked else {
            self.values.redact_name(&mut difference.field);
            for (value, side) in [(&mut difference.old, "old"), (&mut difference.new, "new")] {
                if !value.is_null() {
                    *value = format!(
                        "<{side} value, which depends on {}>",
                        self.changed_placeholders
                    )
                    .into();
                }
            }
            return;
        };
        let mut old = redact_value(&difference.old, &masked.old);
        let mut new = redact_value(&difference.new, &masked.new);
        // An export or a running object has the value itself where the other side has its placeholder.
        match (old == difference.old, new == difference.new) {
            (true, false) => redact_unshared(&mut old, &collect_scalars(&new)),
            (false, true) => redact_unshared(&mut new, &collect_scalars(&old)),
            _ => {}
        }
        (difference.old, difference.new) = (old, new);
    }
}

/// Masks the passwords of URLs in the values of `diff`, which may come from the management cluster.
pub fn mask_passwords(diff: &mut Diff) {
    let mut mask_string = |text: &mut String| {
        if let Cow::Owned(masked) = mask_url_passwords(text) {
            *text = masked;
        }
    };
    for located in diff
        .clusters
        .iter_mut()
        .flat_map(|cluster| &mut cluster.changes)
    {
        let Difference { old, new, .. } = &mut located.change.difference;
        visit_strings(old, &mut mask_string);
        visit_strings(new, &mut mask_string);
    }
    for default in &mut diff.new_defaults {
        default
            .from
            .iter_mut()
            .chain(&mut default.to)
            .for_each(&mut mask_string);
    }
}

fn get_change_key(change: &Change) -> (Option<Role>, Option<String>, String) {
    (
        change.role,
        change.group.clone(),
        change.difference.field.clone(),
    )
}

/// Returns each scalar in `value` as JSON.
fn collect_scalars(value: &Value) -> BTreeSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(collect_scalars).collect(),
        Value::Object(fields) => fields.values().flat_map(collect_scalars).collect(),
        scalar => [scalar.to_string()].into(),
    }
}

/// Redacts each string or number in `value` that is not among `shared_scalars`.
fn redact_unshared(value: &mut Value, shared_scalars: &BTreeSet<String>) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| redact_unshared(item, shared_scalars)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| redact_unshared(field, shared_scalars)),
        Value::String(_) | Value::Number(_) if !shared_scalars.contains(&value.to_string()) => {
            *value = REDACTED.into()
        }
        _ => {}
    }
}
