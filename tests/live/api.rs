//! A Kubernetes API on loopback, with the calls that classnet makes and the faults that it must survive.

pub mod owners;
mod routes;
mod store;

use std::sync::{Arc, Mutex, MutexGuard};

use axum::serve::ListenerExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub use self::store::Place;
use self::store::Store;

/// The message of every request that is made to fail.
pub const CAUSE: &str = "the storage is out of order";

/// A SubjectAccessReview allows every user but this one to update a class.
pub const TENANT: &str = "tenant";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Get,
    List,
    Watch,
    Patch,
    Create,
    Replace,
}

/// A verb on a resource, such as a list of `clusters`.
#[derive(PartialEq)]
struct Call {
    verb: Verb,
    plural: String,
}

impl Call {
    fn new(verb: Verb, plural: &str) -> Self {
        let plural = plural.into();
        Self { verb, plural }
    }
}

#[derive(Default)]
struct State {
    store: Store,
    calls: Vec<Call>,
    failing: Vec<Call>,
    is_down: bool,
    /// The next request that matches each of these gets no response.
    unanswered: Vec<Call>,
    /// A watch that was opened at an earlier value gets no event.
    watch_generation: u64,
}

type Shared = Arc<Mutex<State>>;

pub struct Api {
    state: Shared,
    port: u16,
    _runtime: Runtime,
}

impl Api {
    pub fn start() -> Self {
        let mut builder = Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let port = listener.local_addr().unwrap().port();
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let state = Shared::default();
        runtime.spawn(axum::serve(listener, routes::router(state.clone())).into_future());
        Self {
            state,
            port,
            _runtime: runtime,
        }
    }

    pub fn kubeconfig(&self) -> Value {
        let server = format!("http://127.0.0.1:{}", self.port);
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "fake",
            "clusters": [{"name": "fake", "cluster": {"server": server}}],
            "users": [{"name": "fake", "user": {}}],
            "contexts": [{"name": "fake", "context": {"cluster": "fake", "user": "fake"}}],
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn get(&self, place: &Place) -> Option<Value> {
        self.state().store.get(place).cloned()
    }

    /// The objects of a kind.
    pub fn all(&self, kind: &str) -> Vec<Value> {
        self.state().store.all(&Place::new(kind, "", ""))
    }

    /// Stores an object, past the webhooks, and returns it as stored.
    pub fn put(&self, object: Value) -> Value {
        self.state().store.put(object)
    }

    pub fn delete(&self, place: &Place) {
        self.state().store.delete(place);
    }

    pub fn new_uid(&self) -> String {
        self.state().store.new_uid()
    }

    /// Watches get no later event until `resume_watches` or `expire_watches`. Reads stay current.
    pub fn delay_watches(&self) {
        self.state().store.delay_watches();
    }

    /// Delivers what was delayed.
    pub fn resume_watches(&self) {
        self.state().store.resume_watches();
    }

    /// Ends every watch with 410 Gone. What was delayed is never delivered.
    pub fn expire_watches(&self) {
        self.state().store.expire_watches();
    }

    /// Answers these calls with 500, which the client library does not retry.
    pub fn fail(&self, verb: Verb, plural: &str) {
        self.state().failing.push(Call::new(verb, plural));
    }

    /// The next such request never gets a response. A write takes effect all the same.
    pub fn drop_next_response(&self, verb: Verb, plural: &str) {
        self.state().unanswered.push(Call::new(verb, plural));
    }

    /// Whether every `drop_next_response` has met its request.
    pub fn has_dropped_responses(&self) -> bool {
        self.state().unanswered.is_empty()
    }

    /// The open watches get no more events and stay open, as on a half-open connection. New watches work.
    pub fn stall_open_watches(&self) {
        self.state().watch_generation += 1;
    }

    pub fn fail_everything(&self) {
        self.state().is_down = true;
    }

    pub fn recover(&self) {
        let mut state = self.state();
        state.failing.clear();
        state.unanswered.clear();
        state.is_down = false;
    }

    /// How many of these calls have come. A list counts once, however many pages it has.
    pub fn count(&self, verb: Verb, plural: &str) -> usize {
        let wanted = Call::new(verb, plural);
        let state = self.state();
        state.calls.iter().filter(|call| **call == wanted).count()
    }
}
