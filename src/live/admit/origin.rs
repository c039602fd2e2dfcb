//! Whether a Cluster that gains `controlPlaneRef` or `infrastructureRef` was moved, restored or built by Cluster API.
//!
//! Cluster API calls no `before-create` for such a Cluster, and anyone who may write a Cluster can set those fields.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::capi::{Cluster, Key};
use crate::live::{Api, in_time};

/// The labels that Velero puts on what it restores. `deploy/chart/templates/_conditions.tpl` has the same list.
const RESTORE_LABELS: [&str; 2] = ["velero.io/restore-name", "velero.io/backup-name"];

/// The `userInfo` of an admission request.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UserInfo {
    username: String,
    uid: String,
    groups: Option<Vec<String>>,
    extra: Option<BTreeMap<String, Vec<String>>>,
}

/// Why a Cluster with references is validated as a new one.
#[derive(Debug, thiserror::Error)]
pub enum UnverifiedOrigin {
    #[error("it is not paused, and has neither a network record nor a restore tool's label")]
    NoEvidence,
    #[error("the requesting user may not update ClusterClass {0}")]
    Unauthorized(Key),
    #[error("the SubjectAccessReview of the requesting user failed: {0}")]
    ReviewFailed(String),
}

/// Succeeds if `user` may update the class of `cluster`, and `cluster` has evidence of an earlier life.
pub async fn verify_origin(
    api: &Api,
    user: &UserInfo,
    cluster: &Cluster,
) -> Result<(), UnverifiedOrigin> {
    authorize_class_update(api, user, cluster).await?;
    let labels = &cluster.metadata.labels;
    let has_evidence = cluster.is_paused()
        || cluster.record().is_some()
        || RESTORE_LABELS
            .iter()
            .any(|label| labels.contains_key(*label));
    has_evidence.ok_or(UnverifiedOrigin::NoEvidence)
}

/// Succeeds if `user` may update the class of `cluster`.
pub async fn authorize_class_update(
    api: &Api,
    user: &UserInfo,
    cluster: &Cluster,
) -> Result<(), UnverifiedOrigin> {
    let class = cluster.class().unwrap_or_default();
    let spec = json!({
        "user": user.username,
        "uid": user.uid,
        "groups": user.groups,
        "extra": user.extra,
        "resourceAttributes": {
            "verb": "update",
            "group": "cluster.x-k8s.io",
            "resource": "clusterclasses",
            "namespace": class.namespace,
            "name": class.name,
        },
    });
    let is_allowed = in_time(api.review_access(spec)).await;
    is_allowed
        .map_err(UnverifiedOrigin::ReviewFailed)?
        .ok_or(UnverifiedOrigin::Unauthorized(class))
}
