//! The shell around `alloc`: it feeds it the watched fleet, and stores the ledger.

pub mod cache;
mod sweep;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::timeout;

use super::api::{Api, RequestTimeout};
use super::health::LoopMonitor;
use super::ledger::{ClaimsFull, Stored};
use super::mirror::Mirror;
use super::watched::{Classes, WatchedClass, WatchedCluster};
use crate::alloc::{self, Grant, Ledger, Operation, Want};
use crate::capi::{Cluster, Key};
use crate::network::settings::Settings;
use crate::network::{Pool, Usage};
use crate::plan::CompiledClass;

const MAX_WAITING: usize = 256;
/// Long enough to list a large fleet first.
const SWAP_TIME: Duration = Duration::from_mins(1);

/// One replica's view of all pools.
pub struct Dealer {
    api: Api,
    namespace: String,
    clusters: Mirror<WatchedCluster>,
    classes: Mirror<WatchedClass>,
    sweep_monitor: LoopMonitor,
    queue: mpsc::Sender<(Job, Reply)>,
    waiting: Mutex<mpsc::Receiver<(Job, Reply)>>,
}

/// Operations that wait for a swap.
#[derive(Default)]
struct Job {
    operations: Vec<Operation>,
    /// The ExtensionConfig's settings, as they were just read.
    settings: Settings,
    /// A class that was just read. It counts as it was read, whatever the mirror shows.
    class: Option<Arc<CompiledClass>>,
    /// The resource version that the watch of Clusters must have reached.
    version: u64,
}

type Reply = oneshot::Sender<anyhow::Result<Vec<Grant>>>;

impl Job {
    fn new(operation: Operation, class: &Arc<CompiledClass>, cluster: &Cluster) -> Self {
        Self {
            operations: vec![operation],
            settings: class.options.settings.clone(),
            class: Some(class.clone()),
            version: cluster.metadata.resource_version.parse().unwrap_or(0),
        }
    }

    /// The UIDs of the Clusters that it allocates for.
    fn allocating_uids(&self) -> impl Iterator<Item = &String> {
        self.operations
            .iter()
            .filter_map(|operation| match operation {
                Operation::Deal(want) => Some(&want.uid),
                _ => None,
            })
    }
}

impl Dealer {
    /// `namespace` is the ledger's. Nothing works until `run` runs.
    pub fn new(api: Api, namespace: String) -> Self {
        let (queue, waiting) = mpsc::channel(MAX_WAITING);
        Self {
            api,
            namespace,
            clusters: Mirror::new(),
            classes: Mirror::new(),
            sweep_monitor: LoopMonitor::default(),
            queue,
            waiting: Mutex::new(waiting),
        }
    }

    /// Watches and tidies for ever, and tells `report` how full each pool is.
    pub async fn run(&self, report: impl Fn(Vec<(Pool, Usage)>)) {
        tokio::join!(
            self.clusters.run(&self.api),
            self.classes.run(&self.api),
            self.commit(),
            self.keep_tidy(report)
        );
    }

    /// Deals a new Cluster its blocks and its endpoint, and claims its ranges. Fails with [`ClaimsFull`] if the claim does not fit.
    pub(super) async fn deal(
        &self,
        want: Want,
        class: &Arc<CompiledClass>,
        cluster: &Cluster,
    ) -> anyhow::Result<Grant> {
        let mut grants = self
            .submit(Job::new(Operation::Deal(want), class, cluster))
            .await?;
        Ok(redact_other_clusters(
            grants.pop().unwrap_or_default(),
            cluster,
        ))
    }

    /// Drops the claim of a Cluster that is not provisioned.
    pub(super) async fn give_back(
        &self,
        class: &Arc<CompiledClass>,
        cluster: &Cluster,
    ) -> anyhow::Result<()> {
        let uid = &cluster.metadata.uid;
        if Stored::read(&self.api, &self.namespace)
            .await?
            .ledger
            .entries
            .contains_key(uid)
        {
            self.submit(Job::new(Operation::GiveBack(uid.clone()), class, cluster))
                .await?;
        }
        Ok(())
    }

    /// Looks for collisions, and writes nothing.
    pub(super) async fn check(
        &self,
        want: Want,
        class: Option<&Arc<CompiledClass>>,
        settings: Settings,
        cluster: &Cluster,
    ) -> anyhow::Result<Grant> {
        let job = Job {
            operations: vec![Operation::Check(want)],
            settings,
            class: class.cloned(),
            version: cluster.metadata.resource_version.parse().unwrap_or(0),
        };
        let mut stored = Stored::read(&self.api, &self.namespace).await?;
        self.catch_up(Some(stored.watermark.unwrap_or(0)), &[&job])
            .await?;
        // The claim of a Cluster that is gone would refuse its successor until the next sweep.
        stored
            .ledger
            .entries
            .retain(|uid, entry| !entry.is_pending() || self.has_seen(&entry.cluster, uid));
        let (mut grants, _) = self.apply(&mut stored.ledger, &[&job]);
        Ok(redact_other_clusters(
            grants.pop().unwrap_or_default(),
            cluster,
        ))
    }

    fn has_seen(&self, key: &Key, uid: &str) -> bool {
        let copy = self.clusters.snapshot.borrow();
        copy.objects
            .get(key)
            .is_some_and(|cluster| cluster.uid == uid)
    }

    async fn submit(&self, job: Job) -> anyhow::Result<Vec<Grant>> {
        let (reply, outcome) = oneshot::channel();
        self.queue
            .send((job, reply))
            .await
            .ok()
            .context("the server is stopping")?;
        outcome.await?
    }

    /// Does all waiting jobs in one swap. One swap each would starve them all when the API server is slow: every
    /// caller would reach the head of the queue just as its time ran out.
    async fn commit(&self) {
        let mut waiting = self.waiting.lock().await;
        let mut batch = Vec::new();
        let mut last_seen = Ledger::default();
        while waiting.recv_many(&mut batch, MAX_WAITING).await > 0 {
            let jobs: Vec<_> = batch.iter().map(|(job, _)| job).collect();
            let swapped = timeout(SWAP_TIME, self.swap(&jobs, &mut last_seen)).await;
            let mut outcome = swapped.unwrap_or_else(|_| Err(RequestTimeout(SWAP_TIME).into()));
            for (job, reply) in batch.drain(..) {
                let grants = match &mut outcome {
                    Ok(Swapped {
                        grants,
                        rejected_uids,
                    }) => {
                        let grants = grants.drain(..job.operations.len()).collect();
                        match job.allocating_uids().any(|uid| rejected_uids.contains(uid)) {
                            true => Err(ClaimsFull::new(&self.namespace).into()),
                            false => Ok(grants),
                        }
                    }
                    Err(error) => Err(match error.downcast_ref::<RequestTimeout>() {
                        Some(&timeout) => timeout.into(),
                        None => anyhow!(super::describe(error)),
                    }),
                };
                reply.send(grants).ok();
            }
        }
    }

    /// Reads, edits and writes the ledger until no other replica gets in between.
    async fn swap(&self, jobs: &[&Job], last_seen: &mut Ledger) -> anyhow::Result<Swapped> {
        loop {
            let read = Stored::read(&self.api, &self.namespace).await?;
            let mut stored = read.clone();
            if read.resource_version.is_none() {
                // It was deleted. The Clusters show the rest.
                stored.ledger.clone_from(last_seen);
            }
            self.catch_up(read.watermark, jobs).await?;
            let uids = jobs.iter().flat_map(|job| job.allocating_uids());
            let mut new_uids: BTreeSet<_> = uids.cloned().collect();
            new_uids.retain(|uid| !stored.ledger.entries.contains_key(uid));
            let (grants, seen) = self.apply(&mut stored.ledger, jobs);
            let rejected_uids = stored.reject_excess_claims(new_uids);
            // After a restore of etcd, no watch may ever reach the old watermark.
            let is_sound = read
                .watermark
                .is_some_and(|version| self.clusters.has_reached(version));
            if stored != read || !is_sound {
                stored.watermark = Some(seen.newest);
            }
            if stored == read || stored.write(&self.api, &self.namespace).await? {
                *last_seen = stored.ledger;
                self.forget_departed(seen.departed);
                return Ok(Swapped {
                    grants,
                    rejected_uids,
                });
            }
        }
    }

    async fn catch_up(&self, watermark: Option<u64>, jobs: &[&Job]) -> anyhow::Result<()> {
        let asked = jobs.iter().map(|job| job.version).max().unwrap_or(0);
        let version = watermark.map(|watermark| watermark.max(asked));
        tokio::try_join!(
            self.clusters.catch_up(version),
            self.classes.catch_up(Some(0))
        )?;
        Ok(())
    }

    /// A grant for each operation of each job.
    fn apply(&self, ledger: &mut Ledger, jobs: &[&Job]) -> (Vec<Grant>, Seen) {
        let settings = jobs
            .last()
            .map(|job| job.settings.clone())
            .unwrap_or_default();
        let mut classes = Classes::new(&self.classes.snapshot.borrow(), &settings);
        let mut operations = Vec::new();
        for job in jobs {
            operations.extend(job.operations.iter().cloned());
            if let Some(class) = &job.class {
                classes
                    .present
                    .insert(class.class().metadata.key(), (*class.defaults).clone());
            }
        }
        let copy = self.clusters.snapshot.borrow();
        let grants = alloc::apply(ledger, &classes.fleet(&copy), &operations);
        (
            grants,
            Seen {
                newest: copy.newest,
                departed: copy.departed_so_far(),
            },
        )
    }

    fn forget_departed(&self, so_far: usize) {
        self.clusters.snapshot.send_if_modified(|copy| {
            copy.forget_departed(so_far);
            false
        });
    }
}

/// Moves the names of other Clusters from `grant` to the log, since the server cannot authenticate its caller.
fn redact_other_clusters(mut grant: Grant, cluster: &Cluster) -> Grant {
    for other in grant.anonymize() {
        tracing::info!(cluster = %cluster.metadata.key(), %other, "a range or an endpoint conflicts with another Cluster's");
    }
    grant
}

/// The result of one update of the ledger.
struct Swapped {
    /// One for each operation of each job.
    grants: Vec<Grant>,
    /// The Clusters whose new claims did not fit.
    rejected_uids: BTreeSet<String>,
}

/// How far the watch had come when the ledger was edited.
struct Seen {
    newest: u64,
    departed: usize,
}
