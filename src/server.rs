//! `classnet serve`: the hooks, the webhooks, gRPC and the admin endpoints.

mod admin;
mod admission;
mod body;
#[cfg(test)]
mod chart;
mod config;
mod grpc;
mod hooks;
mod lifecycle;
mod listener;
mod metrics;
mod routes;
mod tls;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::config::Config;
use self::listener::Listener;
use self::metrics::Metrics;
use self::tls::Tls;
use crate::live::{Api, Dealer, Events, LoopMonitor, keep_config_owned, maintain_upgrade_blocks};

/// What all handlers share.
struct Shared {
    /// Nothing in standalone mode.
    live: Option<Live>,
    metrics: Metrics,
    bodies: body::Budget,
    /// Cancelled by SIGTERM.
    draining: CancellationToken,
}

impl Shared {
    fn new(live: Option<Live>) -> Self {
        Self {
            live,
            metrics: Metrics::new(),
            bodies: body::Budget::default(),
            draining: CancellationToken::new(),
        }
    }
}

/// What needs the API server.
struct Live {
    api: Api,
    dealer: Dealer,
    events: Events,
    /// For the lifecycle hooks.
    turns: Semaphore,
    /// For edits of classes and of the ExtensionConfig.
    class_edit_permits: Semaphore,
    upgrade_block_monitor: LoopMonitor,
}

impl Live {
    fn new(api: Api, claims_namespace: &str) -> Self {
        Self {
            dealer: Dealer::new(api.clone(), claims_namespace.into()),
            events: Events::new(api.clone()),
            api,
            turns: Semaphore::new(lifecycle::TURNS),
            class_edit_permits: Semaphore::new(admission::MAX_CONCURRENT_CLASS_EDITS),
            upgrade_block_monitor: LoopMonitor::default(),
        }
    }

    /// Each background loop, by name.
    fn loop_monitors(&self) -> impl Iterator<Item = (&'static str, &LoopMonitor)> {
        let own = ("upgrade_blocks", &self.upgrade_block_monitor);
        self.dealer.loop_monitors().into_iter().chain([own])
    }
}

/// Serves until SIGTERM or SIGINT, then drains.
pub fn serve(config: &Config) -> anyhow::Result<()> {
    start_logging(config);
    // Each thread may hold a parsed request, so their number must not follow a large node's.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    if !config.standalone {
        // These threads evaluate the Clusters of a class edit.
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build_global()?;
    }
    let mut runtime = if threads == 1 {
        Builder::new_current_thread()
    } else {
        Builder::new_multi_thread()
    };
    let runtime = runtime
        .worker_threads(threads)
        .max_blocking_threads(8)
        .enable_all()
        .build()?;
    let result = runtime.block_on(run(config));
    runtime.shutdown_background();
    result
}

fn start_logging(config: &Config) {
    use tracing_subscriber::prelude::*;
    // Libraries log bodies that they cannot parse, and those can hold secrets.
    let only_ours = tracing_subscriber::filter::Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), config.log_level);
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_ansi(false);
    let layer = if config.log_format == "json" {
        layer.json().flatten_event(true).boxed()
    } else {
        layer.boxed()
    };
    tracing_subscriber::registry()
        .with(layer)
        .with(only_ours)
        .init();
}

async fn run(config: &Config) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let tls = Arc::new(Tls::load(
        &config.tls_cert,
        &config.tls_key,
        config.client_ca.as_deref(),
    )?);
    let live = if config.standalone {
        None
    } else {
        Some(connect(config).await?)
    };
    let shared = Arc::new(Shared::new(live));
    let expiry = shared.metrics.certificate_expiry.clone();
    tokio::spawn(tls.clone().reload(expiry));
    tokio::spawn(run_background_loops(shared.clone()));
    if let (Some(live), Some(role)) = (&shared.live, &config.owner_role) {
        tokio::spawn(keep_config_owned(live.api.clone(), role.clone()));
    }

    let closing = CancellationToken::new();
    let tasks = TaskTracker::new();
    let listener = |tls| Listener {
        tls,
        draining: shared.draining.clone(),
        closing: closing.clone(),
        tasks: tasks.clone(),
    };
    let socket = bind("hooks", &config.listen).await?;
    let router = routes::router(shared.clone());
    tasks.spawn(listener(Some(tls.clone())).run(socket, router));
    if let Some(address) = &config.grpc_listen {
        let socket = bind("grpc", address).await?;
        let router = grpc::router(shared.clone()).await?;
        tasks.spawn(listener(Some(tls)).run(socket, router));
    }
    // Last, so that the first answer of /readyz means that everything listens.
    if let Some(address) = &config.admin_listen {
        let socket = bind("admin", address).await?;
        let router = admin::router(shared.clone());
        tasks.spawn(listener(None).run(socket, router));
    }

    let delay = tokio::select! {
        _ = terminate.recv() => config.shutdown_delay,
        _ = interrupt.recv() => Duration::ZERO,
    };
    tracing::info!("draining");
    shared.draining.cancel();
    tokio::time::sleep(delay).await;
    closing.cancel();
    tasks.close();
    tasks.wait().await;
    Ok(())
}

async fn run_background_loops(shared: Arc<Shared>) {
    if let Some(live) = &shared.live {
        tokio::join!(
            live.dealer.run(|usage| shared.metrics.set_pools(&usage)),
            maintain_upgrade_blocks(
                &live.api,
                &live.dealer,
                &live.events,
                &live.upgrade_block_monitor
            ),
        );
    }
}

/// Missing credentials are fatal. An API server that is down is not, because patches must go on
/// without it.
async fn connect(config: &Config) -> anyhow::Result<Live> {
    const HINT: &str =
        "no API access; give --kubeconfig and the roles in deploy/, or run with --standalone";
    let api = Api::connect(config.kubeconfig.as_deref(), None)
        .await
        .context(HINT)?
        .with_request_timeout(config.api_timeout);
    if let Ok(answer) = tokio::time::timeout(Duration::from_secs(2), api.check_access()).await {
        answer.context(HINT)?;
    }
    Ok(Live::new(api, &config.claims_namespace))
}

async fn bind(purpose: &str, address: &str) -> anyhow::Result<TcpListener> {
    let socket = match address.strip_prefix(':').and_then(|port| port.parse().ok()) {
        Some(port) => bind_everywhere(port).await,
        None => TcpListener::bind(address).await,
    };
    let socket = socket.with_context(|| format!("cannot listen on {address}"))?;
    tracing::info!(purpose, address = %socket.local_addr()?, "listening");
    Ok(socket)
}

async fn bind_everywhere(port: u16) -> std::io::Result<TcpListener> {
    let both_families = SocketAddr::from((Ipv6Addr::UNSPECIFIED, port));
    let without_ipv6 = SocketAddr::from((Ipv4Addr::UNSPECIFIED, port));
    TcpListener::bind([both_families, without_ipv6].as_slice()).await
}

/// Answers one request, in standalone mode or with an API server that is down.
#[cfg(fuzzing)]
pub fn fuzz_hooks(input: &[u8]) {
    const STANDALONE_BIT: u8 = 0b1_0000;
    const HOOK_BITS: u8 = 0b0_1111;
    thread_local! {
        static RUNTIME: tokio::runtime::Runtime =
            Builder::new_current_thread().enable_time().build().unwrap();
    }
    let Some((choice, body)) = input.split_first() else {
        return;
    };
    let is_live = choice & STANDALONE_BIT == 0;
    let Some(hook) = routes::Hook::offered(is_live).nth(usize::from(choice & HOOK_BITS)) else {
        return;
    };
    let answering = async {
        let live = is_live.then(|| Live::new(Api::down(), "a"));
        routes::answer(&Shared::new(live), hook, body).await
    };
    let answer = RUNTIME.with(|runtime| runtime.block_on(answering));
    serde_json::from_slice::<serde_json::Value>(&answer.body).unwrap();
}
