//! The built binary, serving on loopback.

use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::Client;
use serde_json::Value;

use super::cli::CLASSNET;
use super::pki::Pki;
use super::process::{Process, free_port};
use super::{ensure, eventually, items, read, text};

pub const HOOKS: &str = "/hooks.runtime.cluster.x-k8s.io/v1alpha1";
pub const PATCHES: &str = "generatepatches/patches-v1";
pub const VALIDATE: &str = "validatetopology/validate-v1";
pub const BEFORE_CREATE: &str = "beforeclustercreate/before-create";

pub struct Server {
    pub process: Process,
    pub port: u16,
    pub admin_port: u16,
    /// It has a client certificate.
    pub client: Client,
    pub pki: Pki,
    log: PathBuf,
    folder: Option<tempfile::TempDir>,
}

impl Server {
    /// Without API access, with certificates of its own in `tls()`.
    pub fn standalone(more: &[&str]) -> Self {
        let (folder, pki) = (tempfile::tempdir().unwrap(), Pki::new());
        pki.write(&folder.path().join("tls"));
        let server = Self::start(
            Command::new(CLASSNET),
            folder.path(),
            &pki,
            free_port(),
            &[&["--standalone"], more].concat(),
        );
        Self {
            folder: Some(folder),
            ..server
        }
    }

    /// Runs in `folder`, which has the certificates in `tls`.
    pub fn start(mut command: Command, folder: &Path, pki: &Pki, port: u16, more: &[&str]) -> Self {
        let (admin_port, log) = (free_port(), folder.join(format!("classnet-{port}.log")));
        command
            .current_dir(folder)
            .args(["serve", "--tls-cert=tls/tls.crt", "--tls-key=tls/tls.key"])
            .args(more);
        command.args([
            format!("--listen=127.0.0.1:{port}"),
            format!("--admin-listen=127.0.0.1:{admin_port}"),
        ]);
        let (process, client) = (
            Process::start(&mut command, &log),
            pki.client().identity(pki.identity()).build().unwrap(),
        );
        let mut server = Self {
            process,
            port,
            admin_port,
            client,
            pki: pki.clone(),
            log,
            folder: None,
        };
        eventually(|| {
            assert!(
                server.process.child.try_wait().unwrap().is_none(),
                "{}",
                server.log()
            );
            ensure(server.is_ready(), "classnet is not ready")
        });
        server
    }

    pub fn tls(&self) -> PathBuf {
        self.log.with_file_name("tls")
    }

    pub fn log(&self) -> String {
        read(&self.log)
    }

    pub fn url(&self, hook: &str) -> String {
        format!("https://127.0.0.1:{}{HOOKS}/{hook}?timeout=10s", self.port)
    }

    /// As Cluster API calls: without a content type.
    pub fn call(&self, hook: &str, request: &Value) -> Value {
        self.post(&self.url(hook), request)
    }

    pub fn review_cluster(&self, review: &Value) -> Value {
        self.post(
            &format!("https://127.0.0.1:{}/validate-cluster", self.port),
            review,
        )
    }

    fn post(&self, url: &str, request: &Value) -> Value {
        self.client
            .post(url)
            .body(request.to_string())
            .send()
            .unwrap()
            .error_for_status()
            .unwrap()
            .json()
            .unwrap()
    }

    pub fn admin(&self, path: &str) -> reqwest::Result<String> {
        self.client
            .get(format!("http://127.0.0.1:{}{path}", self.admin_port))
            .send()?
            .error_for_status()?
            .text()
    }

    pub fn is_ready(&self) -> bool {
        self.admin("/readyz").is_ok()
    }
}

/// The request with the patches of a response applied.
pub fn apply_patches(mut request: Value, response: &Value) -> Value {
    assert_eq!(response["status"], "Success", "{response}");
    for patch in items(&response["items"]) {
        let item = request["items"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .find(|item| item["uid"] == patch["uid"])
            .unwrap();
        let patch: json_patch::Patch =
            serde_json::from_slice(&BASE64_STANDARD.decode(text(&patch["patch"])).unwrap())
                .unwrap();
        json_patch::patch(&mut item["object"], &patch).unwrap();
    }
    request
}
