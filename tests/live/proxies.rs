//! Commands reach the API server through the proxy that kubectl would use. The proxy is a mock on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::site::Site;
use crate::support::assert_has;
use crate::support::cli::{self, Output};
use crate::support::fixtures::setup;

/// An HTTP CONNECT and SOCKS5 proxy that forwards every connection to the fake API, whatever its destination.
struct MockProxy {
    address: String,
    /// The requests, as text.
    requests: Arc<Mutex<String>>,
}

impl MockProxy {
    fn start(site: &Site) -> Self {
        let server = site.api.kubeconfig()["clusters"][0]["cluster"]["server"].take();
        let api_address = server.as_str().unwrap().replace("http://", "");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::<Mutex<String>>::default();
        let recorded = requests.clone();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let request = accept_tunnel(&mut client);
                *recorded.lock().unwrap() += &request;
                let api = TcpStream::connect(&api_address).unwrap();
                for (mut from, mut to) in [
                    (client.try_clone().unwrap(), api.try_clone().unwrap()),
                    (api, client),
                ] {
                    std::thread::spawn(move || {
                        std::io::copy(&mut from, &mut to).ok();
                        to.shutdown(std::net::Shutdown::Write).ok();
                    });
                }
            }
        });
        Self { address, requests }
    }

    fn take_requests(&self) -> String {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

/// Performs the proxy's side of the handshake, and returns the client's request.
fn accept_tunnel(client: &mut TcpStream) -> String {
    const SOCKS_VERSION: u8 = 5;
    let mut reader = BufReader::new(client.try_clone().unwrap());
    if reader.fill_buf().unwrap()[0] != SOCKS_VERSION {
        let head: Vec<_> = reader
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        return head.join("\n");
    }
    client.write_all(&[SOCKS_VERSION, 0]).unwrap();
    let mut request = [0; 262];
    let length = client.read(&mut request).unwrap();
    client
        .write_all(&[SOCKS_VERSION, 0, 0, 1, 0, 0, 0, 0, 0, 0])
        .unwrap();
    format!("SOCKS {}", String::from_utf8_lossy(&request[..length]))
}

/// Runs `audit` with `cluster_patch` merged into the kubeconfig's cluster.
fn run_audit(
    site: &Site,
    flags: &str,
    cluster_patch: Value,
    environment: &[(&str, &str)],
) -> Output {
    let mut kubeconfig = site.api.kubeconfig();
    json_patch::merge(&mut kubeconfig["clusters"][0]["cluster"], &cluster_patch);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    let mut command = cli::command(&format!("audit {flags} --kubeconfig"));
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    cli::run(
        command.arg(file.path()).envs(environment.iter().copied()),
        b"",
    )
}

#[test]
fn loopback_server_is_reached_directly_whatever_the_environment() {
    let site = Site::without_replicas();
    let proxy = MockProxy::start(&site);
    for value in [proxy.address.as_str(), "not a URL"] {
        let environment = [
            ("HTTPS_PROXY", value),
            ("HTTP_PROXY", value),
            ("NO_PROXY", "a.example,"),
        ];
        run_audit(&site, "-o json", json!({}), &environment).ok();
    }
    assert_eq!(proxy.take_requests(), "");
}

#[test]
fn proxy_url_is_used_despite_no_proxy() {
    let site = Site::without_replicas();
    let proxy = MockProxy::start(&site);
    let authorization = format!("Basic {}", BASE64_STANDARD.encode("user:p@ss"));
    for (prefix, expected) in [
        ("http://user:p%40ss@", authorization.as_str()),
        ("socks5://", "SOCKS"),
    ] {
        let cluster = json!({"proxy-url": format!("{prefix}{}", proxy.address)});
        run_audit(&site, "-o json", cluster, &[("NO_PROXY", "*")]).ok();
        assert_has(&proxy.take_requests(), &[expected]);
    }
}

#[test]
fn environment_proxy_is_used_for_the_management_and_the_workload_cluster() {
    let site = Site::without_replicas();
    site.force_class(&setup(""));
    site.force_cluster(&setup("running: true"));
    // Only the proxy sees these names, and it resolves none.
    let mut workload = site.api.kubeconfig();
    workload["clusters"][0]["cluster"] =
        json!({"server": "https://workload.invalid:6443", "insecure-skip-tls-verify": true});
    site.api.put(json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"namespace": "default", "name": "blue-kubeconfig"},
        "data": {"value": BASE64_STANDARD.encode(workload.to_string())},
    }));
    let proxy = MockProxy::start(&site);
    let environment = [
        ("http_proxy", proxy.address.as_str()),
        ("HTTPS_PROXY", &proxy.address),
    ];
    let cluster = json!({"server": "http://management.invalid:8080"});
    run_audit(&site, "--running -o json", cluster, &environment).ok();
    assert_has(
        &proxy.take_requests(),
        &[
            "CONNECT management.invalid:8080",
            "CONNECT workload.invalid:6443",
        ],
    );
}
