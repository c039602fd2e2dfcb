//! The built server over TLS, without a management cluster.

#[path = "../support/mod.rs"]
mod support;

mod compat;
mod hooks;
mod settings;
mod staying_up;
mod upgrades;

use serde_json::Value;

use support::server::{PATCHES, Server, apply_patches};

/// A request that a real Cluster API v1.14 sent.
fn recorded() -> Value {
    serde_json::from_str(&support::read(support::project(
        "tests/compat/patches-v1/v1.14-endpoint.request.json",
    )))
    .unwrap()
}

fn variable<'a>(request: &'a mut Value, name: &str) -> &'a mut Value {
    &mut request["variables"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|variable| variable["name"] == name)
        .unwrap()["value"]
}

/// The request that Cluster API would send next.
fn patched(server: &Server, request: Value) -> Value {
    let response = server.call(PATCHES, &request);
    apply_patches(request, &response)
}
