//! The HTTP side of the fake API.

use std::convert::Infallible;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::store::{Next, Place, Store};
use super::{CAUSE, Call, Shared, TENANT, Verb, owners};

/// A server may give fewer than were asked for. This few makes a small fleet take several pages.
const PAGE: usize = 4;
const MAX_CONFIG_MAP_BYTES: usize = 1 << 20;

pub fn router(state: Shared) -> Router {
    Router::new().fallback(answer).with_state(state)
}

async fn answer(
    extract::State(shared): extract::State<Shared>,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> Response {
    let mut is_dropped = false;
    let response = handle_request(&shared, method, uri, body, &mut is_dropped);
    if is_dropped {
        std::future::pending::<()>().await;
    }
    response
}

fn handle_request(
    shared: &Shared,
    method: Method,
    uri: Uri,
    body: Bytes,
    is_dropped: &mut bool,
) -> Response {
    let mut state = shared.lock().unwrap();
    if state.is_down {
        return failure(500, CAUSE);
    }
    if uri.path() == "/apis/cluster.x-k8s.io" {
        let versions = json!([{"version": "v1beta2"}, {"version": "v1beta1"}]);
        return success(&json!({"name": "cluster.x-k8s.io", "versions": versions}));
    }
    let Some(place) = place_of(uri.path()) else {
        return failure(404, "there is no such path");
    };
    if parameter(&uri, "labelSelector").is_some() || parameter(&uri, "fieldSelector").is_some() {
        return failure(400, "the fake API has no selectors");
    }
    let verb = match method {
        Method::GET if !place.name.is_empty() => Verb::Get,
        Method::GET if parameter(&uri, "watch").is_some() => Verb::Watch,
        Method::GET => Verb::List,
        Method::PATCH => Verb::Patch,
        Method::POST => Verb::Create,
        Method::PUT => Verb::Replace,
        _ => return failure(405, "the fake API has no such method"),
    };
    let call = Call::new(verb, &place.plural);
    let fails = state.failing.contains(&call);
    if let Some(index) = state.unanswered.iter().position(|other| *other == call) {
        state.unanswered.remove(index);
        *is_dropped = true;
    }
    if parameter(&uri, "continue").is_none() {
        state.calls.push(call);
    }
    if fails {
        return failure(500, CAUSE);
    }
    let generation = state.watch_generation;
    let store = &mut state.store;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    if measure_config_map(&body) > MAX_CONFIG_MAP_BYTES {
        return failure(422, "Too long: may not be more than 1048576 bytes");
    }
    match verb {
        Verb::Get => store.get(&place).map_or_else(not_found, success),
        Verb::List => list(store, &place, &uri),
        Verb::Watch => watch(shared.clone(), place, &uri, generation),
        Verb::Patch => patch(store, &place, &uri, &body),
        Verb::Create if place.plural == "subjectaccessreviews" => review_access(body),
        Verb::Create => create(store, &place, body),
        Verb::Replace => replace(store, &place, body),
    }
}

fn measure_config_map(object: &Value) -> usize {
    let maps = ["data", "binaryData"].map(|key| object[key].as_object());
    let values = maps.into_iter().flatten().flat_map(|map| map.values());
    values.filter_map(Value::as_str).map(str::len).sum()
}

fn review_access(mut review: Value) -> Response {
    let (user, attributes) = (
        &review["spec"]["user"],
        &review["spec"]["resourceAttributes"],
    );
    let is_allowed = user != TENANT
        && attributes["verb"] == "update"
        && attributes["resource"] == "clusterclasses";
    review["status"] = json!({"allowed": is_allowed});
    success(&review)
}

/// A collection has no name.
fn place_of(path: &str) -> Option<Place> {
    let segments: Vec<_> = path.trim_matches('/').split('/').collect();
    let (["api", _, rest @ ..] | ["apis", _, _, rest @ ..]) = &segments[..] else {
        return None;
    };
    let (namespace, plural, name) = match *rest {
        [plural] => ("", plural, ""),
        [plural, name] => ("", plural, name),
        ["namespaces", namespace, plural] => (namespace, plural, ""),
        ["namespaces", namespace, plural, name] => (namespace, plural, name),
        _ => return None,
    };
    Some(Place {
        plural: plural.into(),
        namespace: namespace.into(),
        name: name.into(),
    })
}

fn parameter<'a>(uri: &'a Uri, name: &str) -> Option<&'a str> {
    let mut pairs = uri.query()?.split('&');
    pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

fn list(store: &mut Store, collection: &Place, uri: &Uri) -> Response {
    let token = match parameter(uri, "continue") {
        Some(token) => token.parse().unwrap(),
        None => store.start_list(collection),
    };
    let size = match parameter(uri, "limit") {
        Some(limit) => PAGE.min(limit.parse().unwrap()),
        None => usize::MAX,
    };
    success(&store.next_page(token, size))
}

fn watch(shared: Shared, collection: Place, uri: &Uri, generation: u64) -> Response {
    let from = parameter(uri, "resourceVersion").and_then(|text| text.parse().ok());
    let Some(from) = from else {
        return failure(400, "the fake API watches only from a resource version");
    };
    let lines = futures_util::stream::unfold(Some(from), move |position| {
        let (shared, collection) = (shared.clone(), collection.clone());
        async move {
            let (event, position) = next_event(&shared, &collection, position?).await;
            if shared.lock().unwrap().watch_generation != generation {
                std::future::pending::<()>().await;
            }
            Some((Ok::<_, Infallible>(format!("{event}\n")), position))
        }
    });
    Body::from_stream(lines).into_response()
}

/// The event, and the version to go on from unless the watch ends with it.
async fn next_event(shared: &Shared, collection: &Place, after: u64) -> (Value, Option<u64>) {
    let mut changes = shared.lock().unwrap().store.subscribe();
    loop {
        let next = shared.lock().unwrap().store.next_event(collection, after);
        match next {
            Next::Event { version, body } => return (body, Some(version)),
            Next::Expired => {
                let gone = status(410, "too old resource version");
                return (json!({"type": "ERROR", "object": gone}), None);
            }
            Next::Nothing => changes.changed().await.unwrap(),
        }
    }
}

fn patch(store: &mut Store, place: &Place, uri: &Uri, patch: &Value) -> Response {
    let Some(old) = store.get(place) else {
        return not_found();
    };
    let mut new = old.clone();
    json_patch::merge(&mut new, patch);
    let manager = parameter(uri, "fieldManager").unwrap_or("unknown");
    owners::note_update(old, &mut new, manager);
    replace(store, place, new)
}

fn create(store: &mut Store, collection: &Place, mut object: Value) -> Response {
    object["metadata"]["namespace"] = collection.namespace.as_str().into();
    if store.get(&Place::of(&object)).is_some() {
        return failure(409, "it already exists");
    }
    success(&store.put(object))
}

fn replace(store: &mut Store, place: &Place, mut object: Value) -> Response {
    let Some(old) = store.get(place) else {
        return not_found();
    };
    if old["metadata"]["resourceVersion"] != object["metadata"]["resourceVersion"] {
        return failure(409, "the object has been modified");
    }
    object["metadata"]["namespace"] = place.namespace.as_str().into();
    success(&store.put(object))
}

fn success(body: &Value) -> Response {
    body.to_string().into_response()
}

fn not_found() -> Response {
    failure(404, "not found")
}

fn failure(code: u16, message: &str) -> Response {
    let body = status(code, message).to_string();
    (StatusCode::from_u16(code).unwrap(), body).into_response()
}

fn status(code: u16, message: &str) -> Value {
    let reason = match code {
        404 => "NotFound",
        409 => "Conflict",
        410 => "Expired",
        500 => "InternalError",
        _ => "BadRequest",
    };
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
}
