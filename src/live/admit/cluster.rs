//! A Cluster is created or edited.

mod arrival;

use std::sync::Arc;

use super::origin::{UnverifiedOrigin, UserInfo, authorize_class_update, verify_origin};
use crate::alloc::{Grant, Want};
use crate::capi::{Class, Cluster};
use crate::change::{add_upgrade_obstacles, review_edit};
use crate::live::neighbours::Charts;
use crate::live::{Api, Dealer, Lookup, in_time, off_thread};
use crate::plan::{CompiledClass, Plan};
use crate::rules::twin::{NOT_ATTACHED, NOT_EVALUATED};
use crate::rules::{Field, Finding, Occasion};

/// One state of the Cluster, with its class if that can be used.
#[derive(Clone)]
struct Side {
    cluster: Arc<Cluster>,
    class: Option<Arc<CompiledClass>>,
}

/// `old` is nothing for a create. The error says why the Cluster could not be checked.
pub async fn cluster(
    api: &Api,
    dealer: &Dealer,
    user: &UserInfo,
    new: Cluster,
    old: Option<Cluster>,
) -> Result<Vec<Finding>, String> {
    if new.class().is_none() {
        return Ok(Vec::new());
    }
    let is_bystander = old.iter().chain([&new]).all(|it| dealer.is_bystander(it));
    let gains_references =
        new.is_provisioned() && old.as_ref().is_none_or(|old| !old.is_provisioned());
    let origin = match gains_references {
        true => verify_origin(api, user, &new).await,
        false => Ok(()),
    };
    let is_restore = gains_references && origin.is_ok() && old.is_none();
    let validation = async {
        if gains_references && let Some(error) = arrival::find_stale_record(api, &new).await? {
            return Ok(vec![error]);
        }
        match (origin, &old) {
            (Err(reason), _) => arrival::validate_as_new(api, dealer, new, reason).await,
            (Ok(()), Some(old)) if is_exempt_update(api, user, old, &new).await => Ok(Vec::new()),
            (Ok(()), _) => check(api, dealer, new, old).await,
        }
    };
    match in_time(validation).await {
        Err(_) if is_bystander => Ok(Vec::new()),
        // Nothing that could have been found would refuse it.
        Err(why) if is_restore => {
            let message = format!("the Cluster was not checked: {why}");
            let mut finding = NOT_EVALUATED.finding(Field::cluster("spec"), message);
            finding.fix("Run `classnet audit` once that is over.");
            Ok(vec![finding])
        }
        outcome => outcome,
    }
}

async fn check(
    api: &Api,
    dealer: &Dealer,
    mut new: Cluster,
    mut old: Option<Cluster>,
) -> anyhow::Result<Vec<Finding>> {
    if let Some(old) = &mut old {
        // Whether the Cluster runs is the old object's to say, and an endpoint that is filled in is no edit.
        new.spec
            .infrastructure_ref
            .clone_from(&old.spec.infrastructure_ref);
        new.spec
            .control_plane_ref
            .clone_from(&old.spec.control_plane_ref);
        if !old.spec.control_plane_endpoint.is_complete() {
            old.spec.control_plane_endpoint = new.spec.control_plane_endpoint.clone();
        }
    }
    let lookup = Lookup::new(api).await?;
    let class = lookup.class_of(&new).await?;
    let former_class = match &old {
        Some(old) if old.class() != new.class() => lookup.class_of(old).await?,
        _ => None,
    };
    let names_classnet = [&class, &former_class]
        .into_iter()
        .flatten()
        .any(|class| class.classnet().is_some());
    let has_record = old.as_ref().unwrap_or(&new).record().is_some();
    let may_be_ours = class.is_none() && new.is_provisioned() && has_record;
    if !names_classnet && !may_be_ours {
        return Ok(Vec::new());
    }

    let mut notes = Vec::new();
    let class = compile(lookup, class, &new, &mut notes).await?;
    if class.is_none() && !new.is_provisioned() {
        return Ok(notes);
    }
    // Both sides need a class, or neither, to be compared.
    let mut old_class = class.clone();
    if former_class.is_some() && class.is_some() {
        old_class = compile(lookup, former_class, &new, &mut Vec::new())
            .await?
            .or(old_class);
    }
    let old = old.map(|old| Side {
        cluster: Arc::new(old),
        class: old_class,
    });
    let new = Side {
        cluster: Arc::new(new),
        class,
    };
    let mut findings = judge(lookup, dealer, old, new).await?;
    findings.retain(|finding| finding.rule != NOT_ATTACHED.name);
    findings.append(&mut notes);
    Ok(findings)
}

/// Whether an update leaves alone all that classnet reads, or is the mark of `clusterctl move`, which removes the record.
/// The webhook's `matchConditions` say the same.
async fn is_exempt_update(api: &Api, user: &UserInfo, old: &Cluster, new: &Cluster) -> bool {
    let endpoint = &old.spec.control_plane_endpoint;
    let has_same_spec = old.spec.topology == new.spec.topology
        && old.spec.cluster_network == new.spec.cluster_network
        && (!endpoint.is_complete() || *endpoint == new.spec.control_plane_endpoint);
    let has_same_annotations = old.record() == new.record()
        && old.published() == new.published()
        && old.metadata.waived() == new.metadata.waived();
    if !has_same_spec || has_same_annotations || !new.is_leaving() {
        return has_same_spec && has_same_annotations;
    }
    // A move that has reached this step must be able to finish, so a failed review does not deny it.
    let authorization = authorize_class_update(api, user, new).await;
    !matches!(authorization, Err(UnverifiedOrigin::Unauthorized(_)))
}

/// A new Cluster can wait for a missing template. A running one is guarded with what there is.
async fn compile(
    lookup: Lookup<'_>,
    class: Option<Class>,
    cluster: &Cluster,
    notes: &mut Vec<Finding>,
) -> anyhow::Result<Option<Arc<CompiledClass>>> {
    let mut note = |why: String| {
        let (what, fix) = if cluster.is_provisioned() {
            (
                "was checked only in part",
                "Apply it. Until then Cluster API cannot reconcile the Cluster.",
            )
        } else {
            (
                "was not checked",
                "Apply it. No Cluster is provisioned before it has been checked.",
            )
        };
        let message = format!("the network {what}, because {why}");
        notes
            .push_mut(NOT_EVALUATED.finding(Field::class("spec"), message))
            .fix(fix);
    };
    let Some(class) = class else {
        note("the class is missing".into());
        return Ok(None);
    };
    match lookup.compile(class.clone()).await? {
        Ok(compiled) => return Ok(Some(Arc::new(compiled))),
        Err(why) => note(why.to_string()),
    }
    if !cluster.is_provisioned() {
        return Ok(None);
    }
    Ok(lookup.compile_anyway(class).await?.ok().map(Arc::new))
}

async fn judge(
    lookup: Lookup<'_>,
    dealer: &Dealer,
    old: Option<Side>,
    new: Side,
) -> anyhow::Result<Vec<Finding>> {
    let charts = Charts::read(lookup, &new.cluster).await;
    let (mut want, mut plan) = work_out(lookup, dealer, &charts, &new).await?;
    let Some(old) = old else {
        // A create that has references is a verified move or restore, so all its ranges are new here.
        want.standing.clear();
        plan.add_objections(&look_for_collisions(lookup, dealer, want, &new).await?);
        let occasion = if plan.facts.is_running() {
            Occasion::Restore
        } else {
            Occasion::Create
        };
        return Ok(plan.judged(occasion));
    };
    let (old_want, mut old_plan) = work_out(lookup, dealer, &charts, &old).await?;
    let held_before = old_want.claim.all_ranges();
    if want
        .claim
        .all_ranges()
        .iter()
        .any(|range| !held_before.contains(range))
        || want.claim.addresses != old_want.claim.addresses
    {
        want.standing = old_want.standing;
        let grant = look_for_collisions(lookup, dealer, want, &new).await?;
        // So a collision of a range that it had before counts as known.
        old_plan.add_objections(&grant);
        plan.add_objections(&grant);
    }
    off_thread(move || {
        let mut findings = review_edit(&old_plan, &plan);
        if let Some(class) = &new.class {
            add_upgrade_obstacles(&mut findings, &old.cluster, &new.cluster, class);
        }
        findings
    })
    .await
}

async fn work_out(
    lookup: Lookup<'_>,
    dealer: &Dealer,
    charts: &Charts,
    side: &Side,
) -> anyhow::Result<(Want, Plan)> {
    let capi = lookup.capi;
    let Side { cluster, class } = side.clone();
    let (want, mut plan) = off_thread(move || match class {
        Some(class) => class.want_and_plan(&cluster),
        None => {
            let plan = Plan::without_class(&cluster, capi);
            (plan.want(), plan)
        }
    })
    .await?;
    plan.add_shared_endpoint(|endpoint| dealer.other_at(endpoint, &want.cluster));
    Ok((want, charts.add_to(plan, &side.cluster).await?))
}

async fn look_for_collisions(
    lookup: Lookup<'_>,
    dealer: &Dealer,
    want: Want,
    side: &Side,
) -> anyhow::Result<Grant> {
    let settings = match &side.class {
        Some(class) => class.options.settings.clone(),
        None => lookup.settings().await?,
    };
    let is_running = want.is_running;
    let check = async {
        if !want.is_pooled() && !dealer.has_any_pool(&settings).await? {
            return Ok(Grant::default());
        }
        dealer
            .check(want, side.class.as_ref(), settings, &side.cluster)
            .await
    };
    match check.await {
        // `before-create` looks again, and says why it cannot.
        Err(_) if !is_running => Ok(Grant::default()),
        checked => checked,
    }
}
