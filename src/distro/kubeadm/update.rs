//! What Cluster API makes of a change to a kubeadm template. It replaces machines, unless it is known not to.

use serde_json::{Value, json};

use super::emptied::emptied;
use super::stored::{as_stored, remove, without_defaults};
use super::{Section, Spec, SpecKind, coredns, machines};
use crate::capi::schema::{Crd, CrdKind, Segment};
use crate::capi::{ApiVersion, Capi, Minor};
use crate::distro::Effect;
use crate::json::{Difference, differences, is_within, take};

/// What an update may touch in each section. The rest of a section is fixed, and all outside them is free.
const MUTABLE: [(&str, &str); 3] = [
    (
        Section::CLUSTER,
        "apiServer certificateValidityPeriodDays controllerManager dns encryptionAlgorithm etcd \
         featureGates imageRepository scheduler",
    ),
    (
        Section::INIT,
        "bootstrapTokens localAPIEndpoint nodeRegistration patches skipPhases timeouts",
    ),
    (
        Section::JOIN,
        "caCertPath controlPlane discovery nodeRegistration patches skipPhases timeouts",
    ),
];

/// The fields of the control plane's settings that its machines may differ in.
const IGNORED: [&str; 4] = [
    "clusterConfiguration.dns",
    "initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
    "joinConfiguration.discovery",
    "joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
];

/// The fields beside those settings that take effect without new machines, in both API versions.
const IN_PLACE: &str = "machineNaming machineNamingStrategy machineTemplate remediation \
    remediationStrategy replicas rollout rolloutAfter rolloutBefore rolloutStrategy";

const LOCAL_ETCD: &str = "clusterConfiguration.etcd.local";

/// Whether Cluster API fills in its defaults before it compares.
#[derive(Clone, Copy)]
pub enum Defaults {
    Filled,
    Unfilled,
}

/// Each field that differs between two templates of one kind, with what that does.
pub fn changes(
    old: &Value,
    new: &Value,
    capi: Capi,
    defaults: Defaults,
) -> Vec<(Difference, Effect)> {
    let (Some(before), Some(after)) = (Spec::of(old), Spec::of(new)) else {
        return Vec::new();
    };
    if old["spec"] == new["spec"] && before.api == after.api {
        return Vec::new();
    }
    let stored = Pair {
        old: as_stored(before, capi),
        new: as_stored(after, capi),
    };
    let meant = stored.map(|settings| match defaults {
        Defaults::Filled => without_defaults(settings, capi),
        Defaults::Unfilled => settings,
    });
    let mut refused = emptied(before, after, capi);
    let outdating = match after.kind {
        SpecKind::ControlPlane => {
            let forbidden = refused_by_webhook(&stored, new, capi);
            refused.retain(|it| !forbidden.iter().any(|by| overlap(&it.field, &by.field)));
            refused.extend(forbidden);
            outdating(&meant, capi)
        }
        SpecKind::Worker => meant.differences(),
    };
    let mut changes = Vec::new();
    for change in meant.differences() {
        let touches = |other: &Difference| overlap(&change.field, &other.field);
        if refused.iter().any(touches) {
            continue;
        }
        let effect = replaces_if(outdating.iter().any(touches));
        changes.push((change, effect));
    }
    changes.extend(refused.into_iter().map(|change| (change, Effect::Refused)));
    changes.sort_by(|a, b| a.0.field.cmp(&b.0.field));
    if after.kind == SpecKind::ControlPlane {
        changes.extend(changes_beside_settings(old, new, after.api, capi));
    }
    changes
}

/// One form of the settings, before and after.
struct Pair {
    old: Value,
    new: Value,
}

impl Pair {
    fn map(&self, change: impl Fn(Value) -> Value) -> Self {
        Self {
            old: change(self.old.clone()),
            new: change(self.new.clone()),
        }
    }

    fn differences(&self) -> Vec<Difference> {
        differences("", &self.old, &self.new)
    }
}

/// The parts of an update that the control plane's webhook refuses.
fn refused_by_webhook(stored: &Pair, template: &Value, capi: Capi) -> Vec<Difference> {
    let annotations = &template["spec"]["template"]["metadata"]["annotations"];
    let manages_coredns = annotations[coredns::SKIP_ANNOTATION].is_null();
    let mut refused = stored.differences();
    refused.retain(|change| {
        is_forbidden(change, stored, capi)
            || (manages_coredns && coredns::obstacle(change, capi).is_some())
    });
    refused
}

fn is_forbidden(change: &Difference, stored: &Pair, capi: Capi) -> bool {
    // From v1.11 settings that are all empty are left out, and the webhook does not let them go.
    if capi > Capi::OLDEST && stored.new == json!({}) {
        return true;
    }
    // The webhook looks at the leaves of a merge patch, and a new empty object has none.
    if change.old.is_null() && change.new == json!({}) && !is_within(&change.field, LOCAL_ETCD) {
        return false;
    }
    if is_within(&change.field, "clusterConfiguration.etcd") {
        return is_forbidden_for_etcd(change, stored, capi);
    }
    let mut keys = change.field.split('.');
    let section = keys.next();
    let Some((section, mutable)) = MUTABLE.iter().find(|(name, _)| Some(*name) == section) else {
        return false;
    };
    !keys
        .next()
        .is_some_and(|key| has_word(mutable, key) || may_be_newer(section, key, capi))
}

/// Whether `key` of `section` can only be from a Cluster API newer than the tables, whose webhook may let it change.
fn may_be_newer(section: &str, key: &str, capi: Capi) -> bool {
    let path = ["spec", "kubeadmConfigSpec", section, key].map(Segment::Field);
    let lacks_field = |api| {
        Crd::new(CrdKind::KubeadmControlPlane, api, capi.0)
            .find_schema(&path)
            .is_none()
    };
    capi.0 >= Capi::NEWEST.0 && lacks_field(ApiVersion::V1Beta1) && lacks_field(ApiVersion::V1Beta2)
}

fn is_forbidden_for_etcd(change: &Difference, stored: &Pair, capi: Capi) -> bool {
    let has = |settings: &Value, kind| !settings[Section::CLUSTER]["etcd"][kind].is_null();
    let was_external = has(&stored.old, "external");
    let is_external = has(&stored.new, "external");
    if capi > Capi::OLDEST {
        return was_external != is_external;
    }
    let was_local = has(&stored.old, "local");
    let is_local = has(&stored.new, "local");
    (was_local && (is_external || !is_local))
        || (was_external && (is_local || !is_external))
        || is_within(&change.field, "clusterConfiguration.etcd.local.extraEnvs")
}

/// The differences for which the control plane calls a machine outdated.
fn outdating(meant: &Pair, capi: Capi) -> Vec<Difference> {
    let compared = meant.map(|mut settings| {
        for field in IGNORED {
            remove(&mut settings, field, capi);
        }
        // Every machine that joins gets this one.
        if settings[Section::JOIN]["controlPlane"] == json!({}) {
            remove(&mut settings, "joinConfiguration.controlPlane", capi);
        }
        if settings[Section::CLUSTER] == json!({}) {
            take(&mut settings, &[Section::CLUSTER]);
        }
        settings
    });
    let mut found = compared.differences();
    if capi.0 >= Minor(12) && first_machine_passes_as_joined(&compared) {
        found.retain(|change| !is_within(&change.field, Section::INIT));
    }
    found
}

/// From v1.12 the first machine is up to date if it was made as a new one would join.
fn first_machine_passes_as_joined(compared: &Pair) -> bool {
    let init = &compared.old[Section::INIT];
    let join = &compared.new[Section::JOIN];
    let shared = ["nodeRegistration", "patches", "skipPhases", "timeouts"];
    shared.iter().all(|key| init[key] == join[key])
        && init["localAPIEndpoint"] == join["controlPlane"]["localAPIEndpoint"]
}

/// The changes to the rest of a control plane's spec, such as its rollout strategy.
fn changes_beside_settings(
    old: &Value,
    new: &Value,
    api: ApiVersion,
    capi: Capi,
) -> Vec<(Difference, Effect)> {
    let path = |path| format!("spec.{}", machines::path_in(api, path));
    let before = machines::fields(old, api);
    let after = machines::fields(new, api);
    let mut changes = Vec::new();
    for change in differences("spec", &before, &after) {
        let key = change.field.split('.').nth(1).unwrap_or_default();
        let effect = if change.field == path("rollout.after") {
            replaces_if(!change.new.is_null())
        } else if change.field == path("rollout.before.certificatesExpiryDays") {
            // Files do not show how soon the certificates expire.
            replaces_if(change.new.as_u64() > change.old.as_u64())
        } else if change.field == path("machineTemplate.spec.readinessGates")
            && capi == Capi::OLDEST
        {
            Effect::Refused
        } else {
            replaces_if(!has_word(IN_PLACE, key))
        };
        changes.push((change, effect));
    }
    changes
}

fn replaces_if(outdates_machines: bool) -> Effect {
    if outdates_machines {
        Effect::Replaces
    } else {
        Effect::InPlace
    }
}

fn has_word(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word == wanted)
}

fn overlap(one: &str, other: &str) -> bool {
    is_within(one, other) || is_within(other, one)
}
