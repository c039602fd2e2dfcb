//! `validate-v1` with API access. Its request does not show whether the Cluster runs, which decides what is fatal.

use tokio::sync::Semaphore;

use super::provision::matches_record;
use super::{Api, Dealer, Events, Lookup, Verdict, before_create, in_time};
use crate::capi::{Cluster, ClusterBuiltin, RECORD_ANNOTATION};
use crate::plan::Plan;
use crate::rules::{self, Facts, Field, Finding, Occasion, RECORD_MISSING, gate};

/// The judged findings of a request. For a running Cluster it asks the API server only if an error would stall it.
///
/// Cluster API goes past `before-create` when that call fails, so it is this hook that keeps a Cluster from being
/// built without its network. The error says why it cannot rule that out. `lifecycle_permits` bounds that work.
pub async fn judge_reconcile(
    api: &Api,
    dealer: &Dealer,
    events: &Events,
    lifecycle_permits: &Semaphore,
    plan: Plan,
) -> Result<Vec<Finding>, String> {
    let fails = |occasion| plan.findings.iter().any(|finding| gate(finding, occasion));
    let key = plan.facts.topology.cluster.key();
    let is_running = dealer.has_seen_running(&key, &plan.facts.topology.cluster.uid);
    let mut findings = plan.findings.clone();
    findings.retain(|finding| finding.rule != RECORD_MISSING.name);
    if is_running && !fails(Occasion::Reconcile) {
        return Ok(rules::judge(findings, Occasion::Reconcile));
    }
    let read_cluster = async {
        let lookup = Lookup::new(api).await?;
        Ok((lookup, lookup.cluster(&key).await?))
    };
    let (lookup, cluster) = match in_time(read_cluster).await {
        Ok((lookup, Some(cluster))) => (lookup, cluster),
        Ok((_, None)) => return Ok(rules::judge(findings, Occasion::Create)),
        Err(why) if !is_running && !is_safe_without_api(&plan.facts, dealer) => return Err(why),
        Err(why) => {
            // To stall a running Cluster is worse than to pass a new one that `before-create` has written.
            tracing::warn!(cluster = %key, error = why, "cannot tell whether the Cluster runs, so it counts as running");
            return Ok(rules::judge(findings, Occasion::Reconcile));
        }
    };
    let requested = plan.facts.topology.cluster.clone();
    // The Cluster's own endpoint can clear a finding. It adds none, or the answer would depend on who was asked.
    let suspected: Vec<_> = plan.findings.iter().map(|finding| finding.rule).collect();
    let mut findings = plan.knowing(&cluster).findings;
    findings.retain(|finding| suspected.contains(&finding.rule));
    if cluster.is_provisioned() {
        return Ok(rules::judge(findings, Occasion::Reconcile));
    }
    let findings = rules::judge(findings, Occasion::Create);
    if findings.iter().any(Finding::is_error) {
        return Ok(findings);
    }
    // The Cluster, its class or the claims may have changed since `before-create` last ran.
    let verdict = in_time(async {
        let _permit = lifecycle_permits.acquire().await?;
        before_create(lookup, dealer, events, &cluster).await
    });
    Ok(match verdict.await? {
        Verdict::Proceed if has_same_network(&requested, &cluster) => findings,
        Verdict::Stop(errors) => errors,
        Verdict::Proceed | Verdict::Again(_) => {
            let message =
                "the spec, the network record and the claim of this new Cluster did not agree";
            let mut finding =
                RECORD_MISSING.finding(Field::annotation(RECORD_ANNOTATION), message.into());
            finding.fix("Wait. classnet updates them, and Cluster API retries.");
            vec![finding]
        }
    })
}

/// Whether a Cluster that the watch has not seen running may be built on the evidence of the request alone.
///
/// The request does not show a claim. Before the first list, though, no running Cluster has been seen either.
fn is_safe_without_api(facts: &Facts, dealer: &Dealer) -> bool {
    let cluster = &facts.topology.cluster;
    let recorded = facts.desired.record.made_for(&cluster.uid);
    let needs_claim = facts.defaults().has_pools() && dealer.has_listed_clusters();
    !needs_claim && recorded.is_some_and(|recorded| matches_record(&cluster.network, recorded))
}

/// Whether Cluster API made the templates from the `stored` Cluster's network and record.
fn has_same_network(requested: &ClusterBuiltin, stored: &Cluster) -> bool {
    requested.record.as_deref() == stored.record()
        && requested.network.to_merge_patch() == stored.spec.cluster_network.to_merge_patch()
}
