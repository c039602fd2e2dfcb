//! What the test suites and the benchmarks share.
#![allow(dead_code, reason = "each suite uses a part")]

pub mod cli;
pub mod edits;
pub mod fixtures;
pub mod pki;
pub mod planes;
pub mod process;
pub mod repository;
pub mod server;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

pub fn yaml(text: &str) -> Value {
    documents(text).pop().unwrap_or_default()
}

pub fn documents(text: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no text"))
}

/// A path in the checkout.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path)
        .unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// The folder of other people's classes and recordings. A test that calls this is marked
/// `#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]`.
pub fn shared() -> PathBuf {
    let folder = std::env::var_os("CLASSNET_SHARED");
    folder.expect("CLASSNET_SHARED is not set").into()
}

/// Tries until `attempt` succeeds. The limit only ends a test that has failed.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Ok(value) => return value,
            Err(why) => assert!(
                start.elapsed() < Duration::from_mins(10),
                "it never came about: {why}"
            ),
        }
        std::thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_millis(10), Duration::from_secs(1)),
        );
    }
}

/// For `eventually`.
pub fn ensure(holds: bool, otherwise: impl std::fmt::Display) -> Result<(), String> {
    holds.ok_or_else(|| otherwise.to_string())
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The name of a kind in a path of the API.
pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix("xy") {
        Some(stem) => format!("{stem}xies"),
        None if kind.ends_with('s') => kind + "es",
        None => kind + "s",
    }
}
