//! The `classnet.v1.Planner` service. It sees the request and nothing else.

mod convert;
mod limits;
mod planner;

#[allow(clippy::all, missing_docs, reason = "generated code")]
mod proto {
    tonic::include_proto!("classnet.v1");
    pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request as HttpRequest;
use axum::middleware::{self, Next};
use axum::response::Response as HttpResponse;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::service::Routes;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use self::planner::Service;
use self::proto::planner_server::PlannerServer;
use super::Shared;
use super::listener::Trusted;

const MAX_MESSAGE: usize = 4 << 20;
/// Calls that run or wait. With `MAX_MESSAGE`, this bounds their memory.
const MAX_CALLS: usize = 8;
const MAX_TIME: Duration = Duration::from_secs(30);

pub async fn router(shared: Arc<Shared>) -> anyhow::Result<Router> {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<PlannerServer<Service>>().await;
    tokio::spawn(report_draining(reporter, shared.draining.clone()));
    let planner = PlannerServer::new(Service::new(shared)?).max_decoding_message_size(MAX_MESSAGE);
    let routes = Routes::new(planner)
        .add_service(health)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    let calls = Arc::new(Semaphore::new(MAX_CALLS));
    let admission = middleware::from_fn(move |request, next| admit(calls.clone(), request, next));
    Ok(routes.into_axum_router().layer(admission))
}

async fn report_draining(reporter: HealthReporter, draining: CancellationToken) {
    const WHOLE_SERVER: &str = "";
    draining.cancelled().await;
    reporter.set_not_serving::<PlannerServer<Service>>().await;
    reporter
        .set_service_status(WHOLE_SERVER, ServingStatus::NotServing)
        .await;
}

fn reflection() -> tonic_reflection::server::Builder<'static> {
    tonic_reflection::server::Builder::configure()
        .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
}

/// Checks the client, the queue and the deadline before a message is read.
async fn admit(calls: Arc<Semaphore>, request: HttpRequest, next: Next) -> HttpResponse {
    if !matches!(request.extensions().get(), Some(Trusted(true))) {
        return Status::unauthenticated("classnet's gRPC API needs a client certificate")
            .into_http();
    }
    // Health checks and reflection need no slot.
    let mut _slot = None;
    if request.uri().path().starts_with("/classnet.") {
        let Ok(slot) = calls.try_acquire() else {
            let why = format!("{MAX_CALLS} calls are under way; try again");
            return Status::resource_exhausted(why).into_http();
        };
        _slot = Some(slot);
    }
    let time = asked_timeout(&request).unwrap_or(MAX_TIME).min(MAX_TIME);
    match tokio::time::timeout(time, next.run(request)).await {
        Ok(response) => response,
        Err(_) => Status::deadline_exceeded("the deadline passed").into_http(),
    }
}

fn asked_timeout(request: &HttpRequest) -> Option<Duration> {
    let text = request.headers().get("grpc-timeout")?.to_str().ok()?;
    let (number, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_hours(1),
        "M" => Duration::from_mins(1),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(number.parse().ok()?)
}
