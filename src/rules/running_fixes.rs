//! Fixes for a running Cluster, whose ranges, node masks, domain and endpoint cannot change.

use super::Finding;

/// Each fix, with the rules whose usual fix changes a create-only value.
const FIXES: [(&str, &[&str]); 7] = [
    (
        "A running Cluster's pod and service ranges cannot change. Keep its workloads from depending on the reserved network, \
         and replace it with a new Cluster outside that range. If the reserved range or the node subnet is wrong, correct that.",
        &["reserved-overlap"],
    ),
    (
        "Keep the range that the Cluster was created with. If that is this one, \
         do not route between the two Clusters, or create one of them again.",
        &["pool-collision"],
    ),
    (
        "A running Cluster's pod and service ranges cannot change. Move the other hosts out of them, \
         or replace it with a new Cluster that has other ranges.",
        &[
            "pod-node-overlap",
            "service-node-overlap",
            "provider-overlap",
            "address-overlap",
        ],
    ),
    (
        "A running Cluster's endpoint cannot change. Keep other hosts and Clusters from using the address, \
         or replace it with a new Cluster that has another endpoint.",
        &["endpoint-shared", "endpoint-among-machines"],
    ),
    (
        "A running Cluster's pod range and node mask cannot change. Use fewer machines, \
         or replace it with a new Cluster that has a larger pod range.",
        &["node-capacity", "node-headroom"],
    ),
    (
        "A running Cluster's node mask cannot change. Lower kubelet's max-pods, which replaces machines.",
        &["max-pods"],
    ),
    (
        "The value cannot change on a running Cluster. Waive this rule if the cluster works, \
         or replace it with a new Cluster that has another value.",
        &[
            "pod-service-overlap",
            "endpoint-overlap",
            "endpoint-unusable",
            "family-mismatch",
            "family-order",
            "range-count",
            "special-range",
            "public-range",
            "host-bits",
            "pod-range-size",
            "service-range-size",
            "service-range-small",
            "node-mask-fit",
            "node-mask-unusual",
        ],
    ),
];

/// Replaces each fix that `create-only-changed` would deny.
pub fn apply_running_fixes(findings: &mut [Finding]) {
    for finding in findings {
        if let Some((fix, _)) = FIXES
            .iter()
            .find(|(_, rules)| rules.contains(&finding.rule))
        {
            finding.fix(*fix);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fix_is_for_existing_rules() {
        for rule in FIXES.iter().flat_map(|(_, rules)| *rules) {
            assert!(crate::rules::find(rule).is_some(), "{rule}");
        }
    }
}
