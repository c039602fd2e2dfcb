//! Keeps the ledger in line with the fleet while no Cluster asks for anything.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{Dealer, Job};
use crate::alloc::{self, Ledger, Operation, pools_of};
use crate::live::ledger::Stored;
use crate::live::watched::Classes;
use crate::live::{Lookup, describe};
use crate::network::settings::{Settings, overlay};
use crate::network::{Pool, Usage};
use crate::rules::Policy;

const SWEEP_EVERY: Duration = Duration::from_secs(5);
/// A move pauses many Clusters at once, and one sweep can note them all.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const MAX_DELETED_CLASSES: usize = 100;

impl Dealer {
    pub(super) async fn keep_tidy(&self, report: impl Fn(Vec<(Pool, Usage)>)) {
        let mut clusters = self.clusters.snapshot.subscribe();
        loop {
            let seen = clusters.borrow().urgent_changes;
            let outcome = self.sweep().await;
            self.sweep_monitor.record_iteration(outcome.as_ref().err());
            match outcome {
                Ok(usage) => report(usage),
                Err(error) => {
                    tracing::warn!(error = describe(&error), "cannot tidy the pool claims");
                }
            }
            sleep(SHORTEST_PAUSE).await;
            timeout(
                SWEEP_EVERY,
                clusters.wait_for(|copy| copy.urgent_changes != seen),
            )
            .await
            .ok();
        }
    }

    /// Notes the Clusters that are paused or have moved, and drops the claims of those that are gone or provisioned.
    async fn sweep(&self) -> anyhow::Result<Vec<(Pool, Usage)>> {
        let lookup = Lookup::new(&self.api).await?;
        let settings = lookup.settings().await?;
        self.classes.catch_up(Some(0)).await?;
        self.classes.snapshot.send_modify(|copy| {
            copy.departed.retain(|gone| gone.object.settings.is_some());
            copy.departed
                .drain(..copy.departed.len().saturating_sub(MAX_DELETED_CLASSES));
        });
        let classes = Classes::new(&self.classes.snapshot.borrow(), &settings);
        let departed = self.clusters.snapshot.borrow().departed_so_far();
        if !self.needs_ledger(&classes) {
            self.forget_departed(departed);
            return Ok(Vec::new());
        }
        let mut ledger = Stored::read(&self.api, &self.namespace).await?.ledger;
        let mut job = Job {
            settings,
            ..Job::default()
        };
        for (uid, entry) in &ledger.entries {
            if entry.is_pending() && !self.has_seen(&entry.cluster, uid) {
                let cluster = lookup.cluster(&entry.cluster).await?;
                if cluster.is_none_or(|cluster| cluster.metadata.uid != *uid) {
                    job.operations.push(Operation::GiveBack(uid.clone()));
                }
            }
        }
        self.apply(&mut ledger, &[&job]);
        let usage = self.usage(&ledger, &classes, &job.settings);
        self.submit(job).await?;
        Ok(usage)
    }

    /// Without pools and blocks, classnet makes no ConfigMap.
    fn needs_ledger(&self, classes: &Classes) -> bool {
        let copy = self.clusters.snapshot.borrow();
        let fleet = classes.fleet(&copy);
        let mut all = fleet.present.iter().chain(&fleet.departed);
        !fleet.pools.is_empty()
            || !fleet.endpoint_pools.is_empty()
            || all.any(|cluster| !cluster.claim.pools.is_empty())
    }

    fn usage(&self, ledger: &Ledger, classes: &Classes, settings: &Settings) -> Vec<(Pool, Usage)> {
        let reserved_in = |pool: Pool| {
            let mut reserved = Vec::new();
            for (key, class) in &self.classes.snapshot.borrow().objects {
                let has_pool = classes
                    .present
                    .get(key)
                    .is_some_and(|it| it.pools().any(|(_, other)| other == pool));
                if let Some(own) = class.settings.as_ref().filter(|_| has_pool) {
                    let policy = Policy::parse(&overlay(settings, own));
                    reserved.extend(policy.reserved.iter().map(|reserved| reserved.range.span()));
                }
            }
            reserved
        };
        let copy = self.clusters.snapshot.borrow();
        alloc::usage(
            ledger,
            &classes.fleet(&copy),
            &pools_of(classes.present.values()),
            reserved_in,
        )
    }
}
