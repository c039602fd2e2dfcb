//! The fields that an inline patch aims at: whether they are there, and whether Cluster API keeps them.

use json_patch::jsonptr::Pointer;
use serde_json::Value;

use super::Task;
use crate::capi::{Capi, InlineOperation};
use crate::json::{put, take};
use crate::twin::items::becomes_single_object;

/// What the webhooks for kubeadm's v1beta1 templates may fill in. For v1beta2 they fill in nothing.
const V1BETA1_DEFAULTS: &str = "spec metadata kubeadmConfigSpec format machineTemplate \
    clusterConfiguration initConfiguration joinConfiguration \
    apiServer controllerManager scheduler dns etcd networking \
    localAPIEndpoint nodeRegistration imagePullPolicy discovery \
    rolloutStrategy type rollingUpdate maxSurge";

/// Whether a template has the field that an operation needs.
pub enum Presence {
    There,
    /// The file lacks it, and the API server may not.
    MayBeDefaulted,
    Missing,
}

pub fn presence(
    operation: &InlineOperation,
    template: &Value,
    task: Task<'_>,
    capi: Capi,
) -> Presence {
    let Ok(path) = Pointer::parse(&operation.path) else {
        return Presence::There;
    };
    let adds = operation.op == "add";
    let needed = path.parent().filter(|_| adds).unwrap_or(path);
    let found = needed.resolve(template);
    if found.is_ok_and(|value| !adds || !value.is_null()) || is_prepared(needed, task, capi) {
        return Presence::There;
    }
    // An inline template has no metadata, and never passes a defaulting webhook.
    if template.get("metadata").is_none() {
        return Presence::Missing;
    }
    let kind = template["kind"].as_str().unwrap_or_default();
    if !["KubeadmControlPlaneTemplate", "KubeadmConfigTemplate"].contains(&kind) {
        return Presence::MayBeDefaulted;
    }
    let api_version = template["apiVersion"].as_str().unwrap_or_default();
    let name = needed.last().map(|token| token.to_string());
    let has_default = V1BETA1_DEFAULTS
        .split(' ')
        .any(|it| Some(it) == name.as_deref());
    if api_version.ends_with("/v1beta1") && has_default {
        Presence::MayBeDefaulted
    } else {
        Presence::Missing
    }
}

/// From v1.14, a template that becomes a single object comes with that object's labels and annotations.
fn is_prepared(needed: &Pointer, task: Task<'_>, capi: Capi) -> bool {
    let is_single = becomes_single_object(task.role, task.group);
    let below = needed.as_str().strip_prefix("/spec/template/metadata");
    capi.keeps_patched_metadata()
        && is_single
        && matches!(below, Some("" | "/labels" | "/annotations"))
}

/// Takes back what Cluster API does not copy from a patched template into the Cluster's objects.
pub fn drop_lost_fields(patched: &mut Value, mut unpatched: Value, capi: Capi) {
    let mut kept: Vec<&[&str]> = vec![&["spec", "template", "spec"]];
    if capi.keeps_patched_metadata() {
        kept.push(&["spec", "template", "metadata", "labels"]);
        kept.push(&["spec", "template", "metadata", "annotations"]);
    }
    for path in kept {
        if let Some(value) = take(patched, path) {
            put(&mut unpatched, path, value);
        }
    }
    *patched = unpatched;
}
