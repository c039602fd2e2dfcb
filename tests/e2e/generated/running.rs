//! A running Cluster, and what the controllers do when its files change.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use super::files::{JUST_NOW, NAMESPACE, Shape};
use super::verdict::Verdict;
use crate::lab::Lab;
use crate::story::Story;
use crate::support::{items, text};

pub const CLUSTER: &str = "blue";
static NEXT: AtomicU32 = AtomicU32::new(0);

pub struct Running {
    pub story: Story,
    pub shape: Shape,
    /// What was last applied, by namespace, kind and name.
    pub applied: BTreeMap<String, Value>,
    /// Whether the topology controller has carried all of that out.
    pub is_settled: bool,
}

/// Why files do not run.
#[derive(Debug)]
pub enum Stop {
    Refused(String),
    Stalled(String),
    /// The lab gave no answer. It is never a verdict.
    Unsettled(String),
}

impl Running {
    pub fn start(lab: &Arc<Lab>, shape: Shape, files: &[Value]) -> Result<Self, Stop> {
        let namespace = format!("story-edit-{}", NEXT.fetch_add(1, Ordering::Relaxed));
        let mut running = Self {
            story: Story::new(lab, &namespace),
            shape,
            applied: BTreeMap::new(),
            is_settled: false,
        };
        running.apply(files)?;
        running.wait_for_creation()?;
        running.provision();
        if shape.control_plane {
            running.make_control_plane()?;
        }
        // A group that the first reconcile did not make waits for the control plane's Machines.
        if running.wait_for_topology()? && !shape.control_plane {
            running.shape.control_plane = true;
            running.provision();
            running.make_control_plane()?;
        }
        if !running.is_settled && running.wait_for_topology()? {
            return Err(Stop::Unsettled("a group is still not made".into()));
        }
        Ok(running)
    }

    /// Turns this into a Cluster that runs other files, which costs less than a new one.
    pub fn move_to(&mut self, files: &[Value]) -> Result<(), Stop> {
        self.apply(files)?;
        if !self.is_settled && self.wait_for_topology()? {
            return Err(Stop::Unsettled("it is upgrading".into()));
        }
        if self.shape.control_plane {
            self.replace_control_plane()?;
        }
        // A group that an earlier edit deleted may linger, and keep its namesake from being made.
        let workers = files
            .iter()
            .filter_map(|it| it["spec"]["topology"]["workers"].as_object());
        let wanted: usize = workers
            .flatten()
            .map(|(_, groups)| items(groups).len())
            .sum();
        if self.groups()?.len() != wanted {
            return Err(Stop::Unsettled("it lacks a group".into()));
        }
        Ok(())
    }

    pub fn judge(&mut self, files: &[Value]) -> Result<Verdict, String> {
        match self.follow(files) {
            Ok(verdict) => Ok(verdict),
            Err(Stop::Refused(why)) => Ok(Verdict::refused(why)),
            Err(Stop::Stalled(why)) => Ok(Verdict::stalled(why)),
            Err(Stop::Unsettled(why)) => Err(why),
        }
    }

    fn follow(&mut self, files: &[Value]) -> Result<Verdict, Stop> {
        let before = self.groups()?;
        let generation = self.control_plane_generation()?;
        self.apply(files)?;
        let mut verdict = Verdict::default();
        // Workers are upgraded only after the control plane, and there may be several steps.
        for _ in 0..50 {
            let is_upgrading = self.wait_for_topology()?;
            if self.shape.control_plane {
                if let Some(why) = self.control_plane_rollout()? {
                    verdict.replace("control plane", &why);
                }
            } else if is_upgrading || self.control_plane_generation()? != generation {
                return Err(Stop::Unsettled("it needs control-plane Machines".into()));
            }
            verdict.compare(&before, &self.groups()?);
            if !is_upgrading {
                return Ok(verdict);
            }
            self.replace_control_plane()?;
            self.delete_old_machine_sets()?;
        }
        Err(Stop::Unsettled("the upgrade does not end".into()))
    }

    /// The object in this Cluster's namespace.
    pub fn placed(&self, object: &Value) -> Value {
        let text = object.to_string().replace(NAMESPACE, &self.story.namespace);
        serde_json::from_str(&text).unwrap()
    }

    pub fn patch(&self, kind: &str, name: &Value, patch: Value) -> Result<Value, String> {
        self.story.try_patch(kind, text(name), patch)
    }
}

/// The files with a time that is later than all that exists, and already past. Such times count whole seconds.
pub fn with_the_time(files: &[Value]) -> Vec<Value> {
    let text = json!(files).to_string();
    if !text.contains(JUST_NOW) {
        return files.to_vec();
    }
    sleep(Duration::from_secs(2));
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    sleep(Duration::from_secs(2));
    serde_json::from_str(&text.replace(JUST_NOW, &now)).unwrap()
}

/// Like `eventually`, but it asks less often, and one edit that never settles does not end the others.
pub fn wait<T>(mut attempt: impl FnMut() -> Result<T, String>) -> Result<T, Stop> {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return Ok(value),
            Err(why) if start.elapsed() > Duration::from_mins(5) => {
                return Err(Stop::Unsettled(why));
            }
            Err(_) => sleep(Duration::from_millis(400) + start.elapsed() / 6),
        }
    }
}

/// Whether an error comes from a busy machine, and so says nothing about the files.
pub fn is_passing(error: &str) -> bool {
    [
        "failed calling webhook",
        "deadline exceeded",
        "Timeout exceeded",
        "request timed out",
        "the object has been modified",
        "TooManyRequests",
        "reqwest::Error",
        "connection to the workload cluster",
    ]
    .iter()
    .any(|part| error.contains(part))
}
