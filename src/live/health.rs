//! The progress of the server's background loops, for `/healthz` and the metrics.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::api::RequestTimeout;

/// Longer than an idle watch lasts, which is the longest iteration of any loop.
const MAX_ITERATION_TIME: Duration = Duration::from_mins(6);
const MAX_CONSECUTIVE_TIMEOUTS: u32 = 3;

/// Whether a loop makes progress.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum LoopStatus {
    /// It iterates, and its requests get responses, which may be errors.
    #[strum(to_string = "ok")]
    Running,
    #[strum(to_string = "stuck: its API requests time out")]
    TimingOut,
    #[strum(to_string = "stuck: it has stopped iterating")]
    Hung,
}

/// The outcomes of one loop's iterations.
pub struct LoopMonitor(Mutex<Progress>);

struct Progress {
    last_iteration: Instant,
    consecutive_timeouts: u32,
    failure_count: u64,
}

impl Default for LoopMonitor {
    fn default() -> Self {
        Self(Mutex::new(Progress {
            last_iteration: Instant::now(),
            consecutive_timeouts: 0,
            failure_count: 0,
        }))
    }
}

impl LoopMonitor {
    /// Records an iteration that failed with `error`, or succeeded if that is `None`.
    pub(super) fn record_iteration(&self, error: Option<&anyhow::Error>) {
        let mut progress = self.lock_progress();
        progress.last_iteration = Instant::now();
        progress.failure_count += u64::from(error.is_some());
        progress.consecutive_timeouts = match error {
            Some(error) if error.is::<RequestTimeout>() => progress.consecutive_timeouts + 1,
            _ => 0,
        };
    }

    /// The loop's status at the time `now`.
    pub fn status_at(&self, now: Instant) -> LoopStatus {
        let progress = self.lock_progress();
        if now.duration_since(progress.last_iteration) > MAX_ITERATION_TIME {
            LoopStatus::Hung
        } else if progress.consecutive_timeouts >= MAX_CONSECUTIVE_TIMEOUTS {
            LoopStatus::TimingOut
        } else {
            LoopStatus::Running
        }
    }

    /// How many iterations have failed, for any reason.
    pub fn failure_count(&self) -> u64 {
        self.lock_progress().failure_count
    }

    fn lock_progress(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loop_without_iterations_is_reported_as_hung() {
        let monitor = LoopMonitor::default();
        monitor.record_iteration(None);
        let now = Instant::now();
        assert_eq!(monitor.status_at(now), LoopStatus::Running);
        assert_eq!(
            monitor.status_at(now + 2 * MAX_ITERATION_TIME),
            LoopStatus::Hung
        );
    }
}
