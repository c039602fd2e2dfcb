//! Processes that end with the test, even if it is killed.

use std::fs::File;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, Signal, kill_process};

pub struct Process {
    pub child: Child,
    /// Kills `child` when its input closes, which also covers a process in a `static`.
    guard: Child,
}

impl Process {
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn();
        let child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut guard = Command::new("sh");
        guard.args(["-c", "read _; kill -9 $0", &child.id().to_string()]);
        Self {
            guard: guard
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
            child,
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn peak_memory(&self) -> f64 {
        peak_memory(self.child.id())
    }
}

/// The most memory that a process has held, in MiB.
pub fn peak_memory(id: u32) -> f64 {
    let status = super::read(format!("/proc/{id}/status"));
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
}

impl Drop for Process {
    fn drop(&mut self) {
        for process in [&mut self.guard, &mut self.child] {
            process.kill().ok();
            process.wait().ok();
        }
    }
}

/// A port below those that the system gives to outgoing connections, so that it is still free when it is used.
pub fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let candidates = std::iter::repeat_with(|| {
        12_000 + (std::process::id() % 40 * 500 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000
    });
    candidates
        .map(|port| port as u16)
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}
