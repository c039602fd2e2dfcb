//! The paths of the hooks and the webhooks, and what all their requests go through.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde::Serialize;
use strum::VariantArray;

use super::listener::Trusted;
use super::{Shared, admission, hooks, lifecycle};
use crate::capi::{HOOKS_API_VERSION, Key, handler};
use crate::json::to_bytes;
use crate::live::run_with_shared_deadline;

const NO_HANDLER: (StatusCode, &str) = (
    StatusCode::NOT_FOUND,
    "classnet has no such handler in this mode",
);
const NO_CERTIFICATE: (StatusCode, &str) = (
    StatusCode::FORBIDDEN,
    "classnet's hooks need a client certificate",
);

/// Everything that can be called on the main port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
pub enum Hook {
    Discovery,
    DiscoverVariables,
    GeneratePatches,
    ValidateTopology,
    BeforeClusterCreate,
    BeforeClusterUpgrade,
    ValidateCluster,
    ValidateClusterClass,
    ValidateExtensionConfig,
    ValidateNamespace,
}

impl Hook {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The name under which Discovery offers it.
    pub fn handler(self) -> Option<&'static str> {
        match self {
            Self::DiscoverVariables => Some(handler::VARIABLES),
            Self::GeneratePatches => Some(handler::PATCHES),
            Self::ValidateTopology => Some(handler::VALIDATE),
            Self::BeforeClusterCreate => Some(handler::BEFORE_CREATE),
            Self::BeforeClusterUpgrade => Some(handler::BEFORE_UPGRADE),
            Self::Discovery
            | Self::ValidateCluster
            | Self::ValidateClusterClass
            | Self::ValidateExtensionConfig
            | Self::ValidateNamespace => None,
        }
    }

    /// All that a server offers in that mode.
    pub fn offered(is_live: bool) -> impl Iterator<Item = Self> {
        let all = Self::VARIANTS.iter().copied();
        all.filter(move |hook| is_live || !hook.needs_api())
    }

    fn needs_api(self) -> bool {
        self.is_webhook() || self.is_lifecycle()
    }

    pub fn is_lifecycle(self) -> bool {
        matches!(self, Self::BeforeClusterCreate | Self::BeforeClusterUpgrade)
    }

    fn is_webhook(self) -> bool {
        matches!(
            self,
            Self::ValidateCluster
                | Self::ValidateClusterClass
                | Self::ValidateExtensionConfig
                | Self::ValidateNamespace
        )
    }

    fn path(self) -> String {
        if let Some(handler) = self.handler() {
            let hook = self.name().to_lowercase();
            return format!("/{HOOKS_API_VERSION}/{hook}/{handler}");
        }
        match self {
            Self::ValidateCluster => "/validate-cluster".into(),
            Self::ValidateClusterClass => "/validate-clusterclass".into(),
            Self::ValidateExtensionConfig => "/validate-extensionconfig".into(),
            Self::ValidateNamespace => "/validate-namespace".into(),
            _ => format!("/{HOOKS_API_VERSION}/discovery"),
        }
    }
}

/// How a request ended, for logs and metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Ok,
    /// A lifecycle hook has written, and wants one more call.
    Again,
    /// Findings hold or refuse the object.
    Denied,
    /// The request could not be read, or the API server not be asked.
    Failed,
    /// A limit or the client certificate turned it away.
    Refused,
}

/// A JSON answer, and what to log of it.
pub struct Answer {
    pub body: Vec<u8>,
    pub outcome: Outcome,
    /// The Cluster or class that it is about.
    pub about: Option<Key>,
    /// Never text from the request, which can hold secrets.
    pub reason: String,
}

impl Answer {
    pub fn new(outcome: Outcome, body: &impl Serialize) -> Self {
        Self {
            body: to_bytes(body),
            outcome,
            about: None,
            reason: String::new(),
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            ..self
        }
    }

    pub fn about(self, key: Key) -> Self {
        Self {
            about: Some(key),
            ..self
        }
    }
}

pub fn router(shared: Arc<Shared>) -> Router {
    let mut router = Router::new();
    for hook in Hook::offered(shared.live.is_some()) {
        let handler = post(move |State(shared), request| call(shared, hook, request));
        router = router.route(&hook.path(), handler);
    }
    router.fallback(NO_HANDLER).with_state(shared)
}

async fn call(shared: Arc<Shared>, hook: Hook, request: Request) -> Response {
    let start = Instant::now();
    let is_untrusted = matches!(request.extensions().get(), Some(Trusted(false)));
    let body = if is_untrusted && !hook.is_webhook() {
        Err(NO_CERTIFICATE)
    } else {
        shared.bodies.read(request.into_body()).await
    };
    let answer = match &body {
        Ok(held) => answer(&shared, hook, &held.bytes).await,
        Err((_, why)) => Answer::new(Outcome::Refused, &()).because(*why),
    };
    shared
        .metrics
        .count_request(hook.name(), answer.outcome.into(), start.elapsed());
    log(hook, &answer);
    if let Err(refusal) = body {
        return refusal.into_response();
    }
    let json = HeaderValue::from_static("application/json");
    ([(header::CONTENT_TYPE, json)], answer.body).into_response()
}

fn log(hook: Hook, answer: &Answer) {
    let hook = hook.name();
    let cluster = answer.about.as_ref().map(tracing::field::display);
    let outcome: &str = answer.outcome.into();
    let reason = answer.reason.as_str();
    match answer.outcome {
        Outcome::Ok => tracing::debug!(hook, cluster, outcome),
        Outcome::Again | Outcome::Denied => tracing::info!(hook, cluster, outcome, reason),
        Outcome::Failed | Outcome::Refused => tracing::warn!(hook, cluster, outcome, reason),
    }
}

/// What may wait is boxed, so that it does not make every request's future large.
pub(super) async fn answer(shared: &Shared, hook: Hook, body: &[u8]) -> Answer {
    match (hook, &shared.live) {
        (Hook::GeneratePatches, _) => hooks::generate_patches(body, shared.live.is_none()),
        (Hook::ValidateTopology, _) => Box::pin(hooks::validate_topology(shared, body)).await,
        (Hook::DiscoverVariables, _) => hooks::discover_variables(body),
        (Hook::Discovery, _) | (_, None) => hooks::discovery(shared.live.is_some()),
        (Hook::BeforeClusterCreate | Hook::BeforeClusterUpgrade, Some(live)) => {
            Box::pin(lifecycle::answer(live, &shared.metrics, hook, body)).await
        }
        (
            Hook::ValidateCluster
            | Hook::ValidateClusterClass
            | Hook::ValidateExtensionConfig
            | Hook::ValidateNamespace,
            Some(live),
        ) => {
            Box::pin(run_with_shared_deadline(admission::answer(
                live,
                &shared.metrics,
                hook,
                body,
            )))
            .await
        }
    }
}
