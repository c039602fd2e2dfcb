//! Prometheus metrics. No label comes from a request, so their number is bounded.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::live::{LoopMonitor, LoopStatus};
use crate::network::{Pool, Usage};
use crate::rules::Finding;

type Labels<const N: usize> = [(&'static str, &'static str); N];
/// Floats, because an IPv6 pool can have more blocks than an integer holds.
type ByPool = Family<[(&'static str, String); 1], Gauge<f64, AtomicU64>>;

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<2>, Counter>,
    latency: Family<Labels<1>, Histogram, fn() -> Histogram>,
    findings: Family<Labels<2>, Counter>,
    blocks_used: ByPool,
    blocks_free: ByPool,
    loop_stuck: Family<Labels<1>, Gauge>,
    loop_failures: Family<Labels<1>, Counter>,
    pub certificate_expiry: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("classnet"),
            requests: Family::default(),
            latency: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.0001, 4.0, 10))
            }),
            findings: Family::default(),
            blocks_used: Family::default(),
            blocks_free: Family::default(),
            loop_stuck: Family::default(),
            loop_failures: Family::default(),
            certificate_expiry: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register(
            "requests",
            "Requests by hook and outcome",
            metrics.requests.clone(),
        );
        registry.register(
            "request_duration_seconds",
            "Time from a request's head to its answer",
            metrics.latency.clone(),
        );
        registry.register(
            "findings",
            "Findings by rule and severity, counted at each check",
            metrics.findings.clone(),
        );
        registry.register(
            "pool_blocks_used",
            "Blocks of a pool that are taken or reserved",
            metrics.blocks_used.clone(),
        );
        registry.register(
            "pool_blocks_free",
            "Blocks of a pool that can be dealt",
            metrics.blocks_free.clone(),
        );
        registry.register(
            "loop_stuck",
            "1 while a background loop hangs or its API requests keep timing out",
            metrics.loop_stuck.clone(),
        );
        registry.register(
            "loop_failures",
            "Failed iterations of a background loop",
            metrics.loop_failures.clone(),
        );
        registry.register(
            "certificate_expiry_timestamp_seconds",
            "When the certificate in use expires",
            metrics.certificate_expiry.clone(),
        );
        metrics
    }

    pub fn count_request(&self, hook: &'static str, outcome: &'static str, took: Duration) {
        self.requests
            .get_or_create(&[("hook", hook), ("outcome", outcome)])
            .inc();
        self.latency
            .get_or_create(&[("hook", hook)])
            .observe(took.as_secs_f64());
    }

    pub fn count_findings(&self, findings: &[Finding]) {
        for finding in findings {
            let severity = finding.severity.into();
            let labels = [("rule", finding.rule), ("severity", severity)];
            self.findings.get_or_create(&labels).inc();
        }
    }

    pub fn set_pools(&self, pools: &[(Pool, Usage)]) {
        self.blocks_used.clear();
        self.blocks_free.clear();
        for (pool, usage) in pools {
            let labels = [("pool", pool.to_string())];
            self.blocks_used
                .get_or_create(&labels)
                .set(usage.used as f64);
            self.blocks_free
                .get_or_create(&labels)
                .set(usage.free as f64);
        }
    }

    pub fn set_loop_progress(&self, name: &'static str, monitor: &LoopMonitor) {
        let labels = [("loop", name)];
        let is_stuck = monitor.status_at(Instant::now()) != LoopStatus::Running;
        self.loop_stuck.get_or_create(&labels).set(is_stuck.into());
        let failures = self.loop_failures.get_or_create(&labels);
        failures
            .inner()
            .fetch_max(monitor.failure_count(), Ordering::Relaxed);
    }

    /// In the OpenMetrics text format.
    pub fn encode(&self) -> String {
        let mut text = String::new();
        match prometheus_client::encoding::text::encode(&mut text, &self.registry) {
            Ok(()) => text,
            Err(_) => String::new(),
        }
    }
}
