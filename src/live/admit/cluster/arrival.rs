//! Validation of a Cluster at the moment when it gains `controlPlaneRef` or `infrastructureRef`.

use std::sync::Arc;

use super::{Side, compile, work_out};
use crate::capi::{Cluster, RECORD_ANNOTATION};
use crate::live::admit::origin::UnverifiedOrigin;
use crate::live::neighbours::Charts;
use crate::live::provision::{Written, matches_record};
use crate::live::{Api, Dealer, Lookup, off_thread};
use crate::network::Record;
use crate::rules::{Field, Finding, Occasion, RECORD_MISSING, Severity};

/// Validates `cluster` as a new one, and also as it will really run, since classnet will not write its network.
///
/// No later hook repeats this, so it fails if anything that it needs cannot be read.
pub async fn validate_as_new(
    api: &Api,
    dealer: &Dealer,
    cluster: Cluster,
    reason: UnverifiedOrigin,
) -> anyhow::Result<Vec<Finding>> {
    let lookup = Lookup::new(api).await?;
    let class = lookup.class_of(&cluster).await?;
    if class
        .as_ref()
        .is_some_and(|class| class.classnet().is_none())
    {
        return Ok(Vec::new());
    }
    let mut findings = Vec::new();
    let Some(class) = compile(lookup, class, &cluster, &mut findings).await? else {
        // Whoever may write the class needs no bypass, and the class may be one that does not name classnet.
        anyhow::ensure!(
            matches!(reason, UnverifiedOrigin::NoEvidence),
            "the Cluster has controlPlaneRef or infrastructureRef, its ClusterClass is missing, and {reason}"
        );
        return Ok(Vec::new());
    };
    let (charts, synchronized) = tokio::join!(
        Charts::read(lookup, &cluster),
        dealer.synchronize_cache(lookup)
    );
    synchronized?;
    let mut lacks_network = false;
    let written = Written::of(&cluster);
    for cluster in [remove_references(cluster.clone()), cluster] {
        let side = Side {
            cluster: Arc::new(cluster),
            class: Some(class.clone()),
        };
        let (mut want, mut plan) = work_out(lookup, dealer, &charts, &side).await?;
        if !want.is_running {
            lacks_network = written.lacks_allocation_of(&Written::wanted(&plan), &want);
        }
        want.is_running = false;
        want.standing.clear();
        let settings = class.options.settings.clone();
        plan.add_objections(
            &dealer
                .check(want, Some(&class), settings, &side.cluster)
                .await?,
        );
        for finding in plan.judged(Occasion::Create) {
            let is_reported = |other: &Finding| {
                other.identity() == finding.identity() && other.severity <= finding.severity
            };
            if !findings.iter().any(is_reported) {
                findings.push(finding);
            }
        }
    }
    findings.push(report_unverified_origin(&reason, lacks_network));
    findings.sort();
    Ok(findings)
}

fn report_unverified_origin(reason: &UnverifiedOrigin, lacks_network: bool) -> Finding {
    let consequence = match lacks_network {
        true => "it would be built without the range or the endpoint that its class gives it",
        false => "classnet does not write its network",
    };
    let message = format!(
        "the Cluster has controlPlaneRef or infrastructureRef, so {consequence}. It is validated as new, because {reason}"
    );
    let mut finding = RECORD_MISSING.finding(Field::cluster("spec"), message);
    finding.fix(
        "Remove both references; Cluster API sets them. To move or restore a Cluster, create it paused, \
         as a user who may update its ClusterClass.",
    );
    if !lacks_network {
        finding.severity = Severity::Warning;
    }
    finding
}

/// An error if `cluster` was edited after `validate-v1` passed it, and before Cluster API set its references.
pub async fn find_stale_record(api: &Api, cluster: &Cluster) -> anyhow::Result<Option<Finding>> {
    let record = Record::read(cluster.record());
    let Some(recorded) = record.made_for(&cluster.metadata.uid) else {
        return Ok(None);
    };
    let host = cluster.endpoint().map(|endpoint| endpoint.host);
    let pool_endpoint = recorded.pool_endpoint.as_ref();
    if matches_record(&cluster.spec.cluster_network, recorded)
        && pool_endpoint.is_none_or(|endpoint| Some(&endpoint.value.host) == host.as_ref())
    {
        return Ok(None);
    }
    // Deny only what `before-create` will rewrite, so that the Cluster cannot be denied for ever.
    let lookup = Lookup::new(api).await?;
    let class = lookup.class_of(cluster).await?;
    let Some(class) = class.filter(|class| class.classnet().is_some()) else {
        return Ok(None);
    };
    let (class, cluster) = (
        lookup.compile(class).await??,
        remove_references(cluster.clone()),
    );
    let is_stale =
        off_thread(move || Written::wanted(&class.plan_alone(&cluster)) != Written::of(&cluster));
    Ok(is_stale.await?.then(|| {
        let message =
            "the Cluster was edited after its network record was written, and the two disagree";
        let mut finding =
            RECORD_MISSING.finding(Field::annotation(RECORD_ANNOTATION), message.into());
        finding.fix("Wait. classnet updates the record, and Cluster API retries.");
        finding
    }))
}

fn remove_references(mut cluster: Cluster) -> Cluster {
    cluster.spec.infrastructure_ref = None;
    cluster.spec.control_plane_ref = None;
    cluster
}
