//! Health and metrics.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;

use super::{Live, Shared};
use crate::live::LoopStatus;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/healthz", get(check_health))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(shared)
}

/// Fails while a background loop is stuck, and names it.
///
/// With `?exclude=api`, requests that time out do not count. That is for a liveness probe: a restart does not cure
/// the API server, and interrupts the patches.
async fn check_health(
    State(shared): State<Arc<Shared>>,
    RawQuery(query): RawQuery,
) -> (StatusCode, String) {
    let excludes_api = query.as_deref() == Some("exclude=api");
    let mut report = String::new();
    for (name, monitor) in shared.live.iter().flat_map(Live::loop_monitors) {
        match monitor.status_at(Instant::now()) {
            LoopStatus::Running => {}
            LoopStatus::TimingOut if excludes_api => {}
            status => report += &format!("{name} is {status}\n"),
        }
    }
    match report.is_empty() {
        true => (StatusCode::OK, "ok\n".into()),
        false => (StatusCode::SERVICE_UNAVAILABLE, report),
    }
}

/// Ignores the API server: patches need none, and without a ready replica Cluster API cannot start.
async fn ready(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    if shared.draining.is_cancelled() {
        (StatusCode::SERVICE_UNAVAILABLE, "draining\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    for (name, monitor) in shared.live.iter().flat_map(Live::loop_monitors) {
        shared.metrics.set_loop_progress(name, monitor);
    }
    let headers = [(header::CONTENT_TYPE, OPEN_METRICS)];
    (headers, shared.metrics.encode())
}
