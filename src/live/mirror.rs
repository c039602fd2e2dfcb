//! A watched copy of all objects of one kind.
//!
//! This is written by hand, because a pool needs three things that kube's `watcher` does not give: the resource
//! version that the copy has reached, a new list on demand, and the last state of each object that a list no longer has.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use anyhow::bail;
use futures_util::TryStreamExt;
use kube::api::{ApiResource, WatchEvent};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::api::{Api, RequestTimeout, capi_resource, unless};
use super::health::LoopMonitor;
use crate::capi::{Capi, Key};

const WATCH_SECONDS: u32 = 240;
/// How long a watch may lag before a new list is quicker.
const PATIENCE: Duration = Duration::from_secs(3);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A new watch gets its backlog of events at once and without an end marker, so this gap marks the end.
const BACKLOG_IDLE_TIMEOUT: Duration = Duration::from_millis(50);
/// Ends the backlog where objects change too often to leave that gap.
const MAX_BACKLOG_TIME: Duration = Duration::from_secs(1);
const GONE: u16 = 410;

/// What is kept of an object.
pub trait Watched: Sized + Send + Sync + 'static {
    const KIND: &str;
    /// The fields that are read.
    type Wire: DeserializeOwned + Clone + Send;

    /// Its place, its resource version, and what is kept.
    fn keep(wire: Self::Wire) -> (Key, u64, Self);

    fn uid(&self) -> &str;

    /// Whether someone should look at once when it comes to be so, or stops.
    fn is_urgent(&self) -> bool {
        false
    }

    /// Takes over what only its earlier state can tell.
    fn follow(&mut self, _earlier: &Self) {}

    /// Shares equal data with the `cached` object of the same key, so that a relist does not double the memory.
    fn share_memory(&mut self, _cached: &Self) {}
}

/// The objects as of one resource version.
pub struct Snapshot<T> {
    pub objects: BTreeMap<Key, T>,
    /// Objects that have gone, until someone takes them.
    pub departed: Vec<Departed<T>>,
    /// The version of the latest change to any of these objects, which every other watch will see too.
    pub newest: u64,
    /// It grows with each urgent change, and with each list.
    pub urgent_changes: u64,
    /// How many have been taken from `departed`.
    forgotten: usize,
    /// The version that it has caught up with; nothing while the watch is down.
    version: Option<u64>,
    /// Why the watch is down.
    failure: Option<String>,
    /// How many demands for a new list it has met.
    lists: u64,
}

impl<T> Snapshot<T> {
    /// How many objects have ever departed.
    pub fn departed_so_far(&self) -> usize {
        self.forgotten + self.departed.len()
    }

    /// Drops those that had departed when `departed_so_far` gave that number.
    pub fn forget_departed(&mut self, so_far: usize) {
        let count = so_far
            .saturating_sub(self.forgotten)
            .min(self.departed.len());
        self.departed.drain(..count);
        self.forgotten += count;
    }
}

/// An object that has gone.
pub struct Departed<T> {
    pub key: Key,
    pub object: T,
    /// False if it went in a gap of the watch, so that it may have changed before.
    pub is_last_state: bool,
}

/// One kind, kept up to date by `run`.
pub struct Mirror<T> {
    pub snapshot: watch::Sender<Snapshot<T>>,
    pub monitor: LoopMonitor,
    demanded_lists: watch::Sender<u64>,
}

impl<T: Watched> Mirror<T> {
    pub fn new() -> Self {
        let snapshot = Snapshot {
            objects: BTreeMap::new(),
            departed: Vec::new(),
            newest: 0,
            urgent_changes: 0,
            forgotten: 0,
            version: None,
            failure: None,
            lists: 0,
        };
        Self {
            snapshot: watch::Sender::new(snapshot),
            monitor: LoopMonitor::default(),
            demanded_lists: watch::Sender::new(0),
        }
    }

    /// Waits until it shows every change up to `version`, or else everything that happened before this call.
    pub async fn catch_up(&self, version: Option<u64>) -> anyhow::Result<()> {
        let mut snapshot = self.snapshot.subscribe();
        if let Some(version) = version {
            let has_an_end =
                |copy: &Snapshot<T>| copy.version >= Some(version) || copy.failure.is_some();
            timeout(PATIENCE, snapshot.wait_for(has_an_end)).await.ok();
            if self.has_reached(version) {
                return Ok(());
            }
        }
        self.demanded_lists.send_modify(|lists| *lists += 1);
        let demanded = *self.demanded_lists.borrow();
        // A large fleet takes long to list, so only a failure ends the wait.
        while timeout(PATIENCE, snapshot.wait_for(|copy| copy.lists >= demanded))
            .await
            .is_err()
        {
            if let Some(why) = &self.snapshot.borrow().failure {
                bail!("cannot watch {} objects: {why}", T::KIND);
            }
        }
        Ok(())
    }

    /// Waits until it shows every change that the API server had published before this call.
    ///
    /// A lagging or half-open watch looks like an idle one, so a second watch asks for the events after the cached version.
    pub async fn synchronize(&self, api: &Api, capi: Capi) -> anyhow::Result<()> {
        #[derive(Clone, Deserialize)]
        struct Versioned {
            metadata: kube::core::ListMeta,
        }
        self.catch_up(Some(0)).await?;
        let Some(mut version) = self.snapshot.borrow().version else {
            return self.catch_up(None).await;
        };
        let resource = capi_resource(capi, T::KIND);
        let backlog = read_backlog(api, &resource, version, |object: Versioned, _| {
            version = object
                .metadata
                .resource_version
                .unwrap_or_default()
                .parse()?;
            Ok(())
        });
        let is_complete = unless(&[GONE], backlog.await)?.is_some();
        self.catch_up(is_complete.then_some(version)).await
    }

    /// Whether a list has ever succeeded.
    pub fn has_listed(&self) -> bool {
        self.snapshot.borrow().urgent_changes > 0
    }

    /// Whether it shows every change up to that version.
    pub fn has_reached(&self, version: u64) -> bool {
        self.snapshot.borrow().version >= Some(version)
    }

    /// Lists and watches for ever. After a failure it pauses, whoever waits for a list.
    pub async fn run(&self, api: &Api) {
        let mut pause = SHORTEST_PAUSE;
        let mut last_watched = None;
        loop {
            let Err(error) = self
                .list_and_watch(api, &mut pause, &mut last_watched)
                .await
            else {
                continue;
            };
            self.monitor.record_iteration(Some(&error));
            let why = super::describe(&error);
            let seconds = pause.as_secs();
            tracing::warn!(
                kind = T::KIND,
                error = why,
                "cannot watch; trying again in {seconds} s"
            );
            self.snapshot.send_modify(|copy| {
                copy.version = None;
                copy.failure = Some(why);
            });
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Returns when a new list is demanded. A watch that works resets `pause`, and sets `last_watched` to its version.
    async fn list_and_watch(
        &self,
        api: &Api,
        pause: &mut Duration,
        last_watched: &mut Option<u64>,
    ) -> anyhow::Result<()> {
        let mut demanded_lists = self.demanded_lists.subscribe();
        let lists = *demanded_lists.borrow_and_update();
        let resource = capi_resource(api.capi().await?, T::KIND);
        if let Some(version) = last_watched {
            // Only the missed events show that an object was paused before it was deleted. The list has all else.
            let backlog = read_backlog(api, &resource, *version, |wire, is_deleted| {
                *version = self.store(wire, is_deleted);
                Ok(())
            });
            backlog.await.ok();
        }
        let mut version = self.list(api, &resource, lists).await?;
        // No later replay may take the cache back before this list.
        *last_watched = last_watched.and(Some(version));
        loop {
            let started = Instant::now();
            let before = version;
            let watched = tokio::select! {
                watched = self.watch(api, &resource, &mut version, last_watched) => watched,
                _ = demanded_lists.changed() => return Ok(()),
            };
            if version != before || started.elapsed() > LONGEST_PAUSE {
                *pause = SHORTEST_PAUSE;
            }
            watched?;
            sleep(Duration::from_millis(100)).await;
        }
    }

    /// Returns the list's resource version.
    async fn list(&self, api: &Api, resource: &ApiResource, lists: u64) -> anyhow::Result<u64> {
        let mut objects = BTreeMap::new();
        let mut newest = 0;
        let mut pages = api.list(resource);
        while let Some(page) = pages.next().await? {
            for (key, version, mut object) in page.into_iter().map(T::keep) {
                if let Some(cached) = self.snapshot.borrow().objects.get(&key) {
                    object.share_memory(cached);
                }
                newest = newest.max(version);
                objects.insert(key, object);
            }
        }
        let version = pages.version.parse()?;
        self.snapshot.send_modify(|copy| {
            for (key, earlier) in std::mem::replace(&mut copy.objects, objects) {
                match copy.objects.get_mut(&key) {
                    Some(object) if object.uid() == earlier.uid() => object.follow(&earlier),
                    _ => copy.departed.push(Departed {
                        key,
                        object: earlier,
                        is_last_state: false,
                    }),
                }
            }
            copy.newest = newest;
            copy.version = Some(version);
            copy.failure = None;
            copy.lists = lists;
            copy.urgent_changes += 1;
        });
        Ok(version)
    }

    /// Follows one watch until the API server ends it, and moves `version` along.
    async fn watch(
        &self,
        api: &Api,
        resource: &ApiResource,
        version: &mut u64,
        last_watched: &mut Option<u64>,
    ) -> anyhow::Result<()> {
        let longest = Duration::from_secs(u64::from(WATCH_SECONDS) + 30);
        let mut events = pin!(
            api.watch(resource, &version.to_string(), WATCH_SECONDS)
                .await?
        );
        loop {
            *last_watched = Some(*version);
            self.monitor.record_iteration(None);
            let event = timeout(longest, events.try_next()).await;
            let Some(event) = event.or(Err(RequestTimeout(longest)))?? else {
                return Ok(());
            };
            *version = match event {
                WatchEvent::Added(wire) | WatchEvent::Modified(wire) => self.store(wire, false),
                WatchEvent::Deleted(wire) => self.store(wire, true),
                WatchEvent::Bookmark(bookmark) => {
                    let version = bookmark.metadata.resource_version.parse()?;
                    self.snapshot
                        .send_modify(|copy| copy.version = Some(version));
                    version
                }
                WatchEvent::Error(status) => bail!("the watch ended: {}", status.message),
            };
        }
    }

    /// Returns the event's resource version.
    fn store(&self, wire: T::Wire, is_deleted: bool) -> u64 {
        let (key, version, mut object) = T::keep(wire);
        self.snapshot.send_modify(|copy| {
            let earlier = copy.objects.remove(&key);
            if is_deleted && object.is_urgent()
                || earlier.as_ref().is_some_and(T::is_urgent) != object.is_urgent()
            {
                copy.urgent_changes += 1;
            }
            if let Some(earlier) = earlier
                && earlier.uid() == object.uid()
            {
                object.follow(&earlier);
            }
            if is_deleted {
                copy.departed.push(Departed {
                    key,
                    object,
                    is_last_state: true,
                });
            } else {
                copy.objects.insert(key, object);
            }
            copy.newest = version;
            copy.version = Some(version);
        });
        version
    }
}

/// Calls `handle_event` with the object of each past event after `version`, and with whether it is a deletion.
async fn read_backlog<W: DeserializeOwned + Clone>(
    api: &Api,
    resource: &ApiResource,
    version: u64,
    mut handle_event: impl FnMut(W, bool) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut events = pin!(
        api.watch(resource, &version.to_string(), WATCH_SECONDS)
            .await?
    );
    let start = Instant::now();
    while start.elapsed() < MAX_BACKLOG_TIME
        && let Ok(event) = timeout(BACKLOG_IDLE_TIMEOUT, events.try_next()).await
    {
        match event? {
            Some(WatchEvent::Added(wire) | WatchEvent::Modified(wire)) => {
                handle_event(wire, false)?
            }
            Some(WatchEvent::Deleted(wire)) => handle_event(wire, true)?,
            Some(WatchEvent::Bookmark(_)) => {}
            Some(WatchEvent::Error(status)) => return Err(kube::Error::Api(status).into()),
            None => bail!(
                "the API server closed the watch of {} objects",
                resource.kind
            ),
        }
    }
    Ok(())
}
