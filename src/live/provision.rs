//! The work of the lifecycle hooks.

mod written;

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::Context;

pub(super) use self::written::{Written, matches_record};
use super::events::Reason;
use super::ledger::ClaimsFull;
use super::neighbours::Charts;
use super::upgrade_block::update_upgrade_block;
use super::{Dealer, Events, Lookup, describe, ipam, off_thread};
use crate::alloc::{Grant, Need, Shortage, Want};
use crate::capi::{Class, Cluster};
use crate::net::Span;
use crate::network::{EndpointPool, Record};
use crate::plan::{CompiledClass, Plan};
use crate::rules::fleet::POOL_EXHAUSTED;
use crate::rules::{Field, Finding, Occasion, gate, summary};

/// Cluster API edits a new Cluster a few times while the hook runs.
const ATTEMPTS: usize = 10;
const WRITTEN: Verdict = Verdict::Again("classnet has written the Cluster's network");

/// What a lifecycle hook answers.
#[derive(Debug)]
pub enum Verdict {
    Proceed,
    /// Nothing is wrong, but Cluster API has to call again.
    Again(&'static str),
    /// These errors hold the Cluster.
    Stop(Vec<Finding>),
}

/// A Cluster and its class as they are now.
#[derive(Clone)]
struct Current {
    cluster: Arc<Cluster>,
    class: Arc<CompiledClass>,
}

impl Current {
    async fn new(lookup: Lookup<'_>, cluster: &Arc<Cluster>, class: Class) -> anyhow::Result<Self> {
        Ok(Self {
            cluster: cluster.clone(),
            class: Arc::new(lookup.compile(class).await??),
        })
    }
}

/// Resolves and checks a new Cluster, and writes its network and record. `asked` is the copy in the request.
pub async fn before_create(
    lookup: Lookup<'_>,
    dealer: &Dealer,
    events: &Events,
    asked: &Cluster,
) -> anyhow::Result<Verdict> {
    for _ in 0..ATTEMPTS {
        let Some((cluster, class)) = read(lookup, asked).await? else {
            return Ok(Verdict::Proceed);
        };
        let step = async {
            let current = Current::new(lookup, &cluster, class).await?;
            try_to_create(lookup, dealer, events, asked, &current).await
        };
        if let Some(outcome) = step.await.transpose() {
            report_hold(events, &cluster, Reason::CreationHeld, &outcome);
            return outcome;
        }
    }
    Ok(Verdict::Again(
        "the Cluster keeps changing while classnet writes its network",
    ))
}

/// Nothing if the Cluster has changed since it was read.
async fn try_to_create(
    lookup: Lookup<'_>,
    dealer: &Dealer,
    events: &Events,
    asked: &Cluster,
    current: &Current,
) -> anyhow::Result<Option<Verdict>> {
    let cluster = &current.cluster;
    let present = Written::of(cluster);
    if !cluster.is_provisioned() {
        let plan = plan(lookup, current, dealer).await?;
        if is_held(&plan) {
            let is_taken_back = take_back(lookup, dealer, current).await?;
            return Ok(is_taken_back.then(|| Verdict::Stop(plan.judged(Occasion::Create))));
        }
        let wanted = Written::wanted(&plan);
        if wanted != present {
            if !wanted.write(lookup, cluster).await? {
                return Ok(None);
            }
            let dealt = plan.facts.desired.pool_endpoint().map(|it| &it.value);
            events.written(cluster, &wanted.network, dealt);
            return Ok(Some(WRITTEN));
        }
    }
    // Cluster API patches with its own copy, so that copy has to have it all.
    Ok(Some(if present.is_seen_by(asked) {
        Verdict::Proceed
    } else {
        WRITTEN
    }))
}

/// Checks each version that an upgrade passes through. `steps` is empty before Cluster API v1.12.
pub async fn before_upgrade(
    lookup: Lookup<'_>,
    events: &Events,
    asked: &Cluster,
    from: String,
    to: &str,
    mut steps: Vec<String>,
) -> anyhow::Result<Verdict> {
    let Some((cluster, class)) = read(lookup, asked).await? else {
        return Ok(Verdict::Proceed);
    };
    let check = async {
        let Current { cluster, class } = Current::new(lookup, &cluster, class).await?;
        if steps.is_empty() {
            steps = class.upgrade_steps(&from, to);
        }
        let (hook_cluster, hook_class) = (cluster.clone(), class.clone());
        let obstacles =
            off_thread(move || hook_class.upgrade_obstacles(&hook_cluster, &from, &steps)).await?;
        if obstacles.is_empty() {
            return Ok(Verdict::Proceed);
        }
        // The response blocks the upgrade in any case, and the next call tries again.
        if let Err(error) = update_upgrade_block(lookup, &cluster, &class).await {
            tracing::warn!(cluster = %cluster.metadata.key(), error = describe(&error), "cannot annotate a blocked upgrade");
        }
        Ok(Verdict::Stop(obstacles))
    };
    let outcome = check.await;
    // A caller can name any version, and an Event is only about the one that the Cluster has.
    if to == cluster.spec.topology.version {
        report_hold(events, &cluster, Reason::UpgradeHeld, &outcome);
    }
    outcome
}

fn report_hold(
    events: &Events,
    cluster: &Cluster,
    reason: Reason,
    outcome: &anyhow::Result<Verdict>,
) {
    let message = match outcome {
        Ok(Verdict::Proceed | Verdict::Again(_)) => return,
        Ok(Verdict::Stop(findings)) => summary(findings, " ").unwrap_or_default(),
        Err(error) => format!("classnet cannot check the Cluster yet: {}", describe(error)),
    };
    events.post(cluster, reason, &message);
}

/// Nothing if the class does not name classnet.
async fn read(
    lookup: Lookup<'_>,
    asked: &Cluster,
) -> anyhow::Result<Option<(Arc<Cluster>, Class)>> {
    let key = asked.metadata.key();
    let (cluster, mut class) = tokio::try_join!(lookup.cluster(&key), lookup.class_of(asked))?;
    let cluster = cluster.with_context(|| format!("Cluster {key} does not exist"))?;
    let Some(class_key) = cluster.class() else {
        return Ok(None);
    };
    if asked.class() != cluster.class() {
        class = lookup.class_of(&cluster).await?;
    }
    let class = class.with_context(|| format!("ClusterClass {class_key} does not exist"))?;
    if class.classnet().is_none() {
        let is_same_class = asked.class().is_none_or(|asked| asked == class_key);
        anyhow::ensure!(is_same_class, "the Cluster has just changed its class");
        return Ok(None);
    }
    Ok(Some((Arc::new(cluster), class)))
}

fn is_held(plan: &Plan) -> bool {
    plan.findings
        .iter()
        .any(|finding| gate(finding, Occasion::Create))
}

/// Claims only for a Cluster that nothing else holds.
async fn plan(lookup: Lookup<'_>, current: &Current, dealer: &Dealer) -> anyhow::Result<Plan> {
    let Current { cluster, class } = current.clone();
    let (mut want, mut plan) = off_thread(move || class.want_and_plan(&cluster)).await?;
    let charts = Charts::read(lookup, &current.cluster).await;
    plan = charts.add_to(plan, &current.cluster).await?;
    if is_held(&plan) {
        return Ok(plan);
    }
    let from_ipam = address_from_ipam(lookup, current, &want).await?;
    // Its own endpoint may be an address of another class's pool.
    let needs_claim = want.is_pooled()
        || (!want.claim.addresses.is_empty()
            && dealer.has_any_pool(&current.class.options.settings).await?);
    if !needs_claim && from_ipam.is_none() {
        return Ok(plan);
    }
    let Current { cluster, class } = current.clone();
    let grant = match from_ipam.transpose() {
        Err(why) => Grant {
            shortage: Some(Shortage::Waiting(why)),
            ..want.provisional_grant()
        },
        Ok(address) => {
            want.avoid.extend(address.map(Span::from));
            let mut grant = Grant::default();
            if let Some(address) = address {
                // IPAM does not know of an endpoint that another Cluster's author wrote.
                want.claim.pool_address = Some(address);
                want.claim.addresses.push(address);
            }
            if needs_claim || address.is_some() {
                grant = match dealer.deal(want, &class, &cluster).await {
                    Ok(grant) => grant,
                    Err(error) => {
                        plan.add(vec![report_full_claims(&error.downcast()?)]);
                        return Ok(plan);
                    }
                };
            }
            grant.address = grant.address.or(address);
            grant
        }
    };
    let plan = off_thread(move || class.finish(&cluster, &grant)).await?;
    charts.add_to(plan, &current.cluster).await
}

fn report_full_claims(error: &ClaimsFull) -> Finding {
    let message = format!("the Cluster's claim cannot be stored, because {error}");
    let mut finding = POOL_EXHAUSTED.finding(Field::cluster("spec.clusterNetwork"), message);
    finding.fix(
        "List the claims of moved Clusters with `classnet release`, and free those that are obsolete with \
         `classnet release NAMESPACE/NAME`.",
    );
    finding
}

/// Nothing if the Cluster takes none. Otherwise its address, or why it has to wait.
async fn address_from_ipam(
    lookup: Lookup<'_>,
    Current { cluster, class }: &Current,
    want: &Want,
) -> anyhow::Result<Option<Result<IpAddr, String>>> {
    if let Need::Ipam(pool) = &want.endpoint {
        return ipam::claim(lookup, cluster, pool).await.map(Some);
    }
    // Its author may have given it an endpoint while it waited.
    if matches!(class.defaults.endpoint_pool, Some(EndpointPool::Ipam(_))) {
        ipam::release(lookup, cluster).await?;
    }
    Ok(None)
}

/// A Cluster that is held gives back what it was given. False if it has changed since it was read.
async fn take_back(
    lookup: Lookup<'_>,
    dealer: &Dealer,
    Current { cluster, class }: &Current,
) -> anyhow::Result<bool> {
    let record = Record::read(cluster.record());
    let was_written = record.made_for(&cluster.metadata.uid).is_some();
    if was_written
        && !Written::by_author(cluster, &record)
            .write(lookup, cluster)
            .await?
    {
        return Ok(false);
    }
    if was_written || class.defaults.has_pools() {
        dealer.give_back(class, cluster).await?;
    }
    Ok(true)
}
