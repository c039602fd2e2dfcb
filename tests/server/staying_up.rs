//! Certificates, restarts and abuse.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use rustix::process::Signal;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;

use crate::recorded;
use crate::support::cli::CLASSNET;
use crate::support::pki::Pki;
use crate::support::process::free_port;
use crate::support::server::{HOOKS, PATCHES, Server};
use crate::support::{assert_has, ensure, eventually};

#[test]
fn certificates_follow_a_swap_of_symlinks_and_outlive_a_bad_pair() {
    let (folder, [old, new]) = (tempfile::tempdir().unwrap(), [Pki::new(), Pki::new()]);
    // As kubelet does it: a new folder, then one rename.
    let mount = |name: &str, pki: &Pki| {
        pki.write(&folder.path().join(name));
        std::os::unix::fs::symlink(name, folder.path().join("next")).unwrap();
        std::fs::rename(folder.path().join("next"), folder.path().join("tls")).unwrap();
    };
    mount("first", &old);
    let server = Server::start(
        Command::new(CLASSNET),
        folder.path(),
        &old,
        free_port(),
        &["--standalone", "--client-ca=tls/ca.crt"],
    );
    let works = |trusting: &Pki, being: &Pki| {
        let response = trusting
            .client()
            .identity(being.identity())
            .build()
            .unwrap()
            .post(server.url("discovery"))
            .send();
        response.is_ok_and(|response| response.status() == 200)
    };
    assert!(works(&old, &old) && !works(&old, &new));

    mount(
        "mismatched",
        &Pki {
            key: old.key.clone(),
            ..new.clone()
        },
    );
    eventually(|| ensure(server.log().contains("is not the key of"), server.log()));
    assert!(works(&old, &old));

    mount("second", &new);
    eventually(|| ensure(works(&new, &new), "the new pair is not in use"));
    assert!(!works(&new, &old));
    // The year 4096.
    assert_has(
        &server.admin("/metrics").unwrap(),
        &["classnet_certificate_expiry_timestamp_seconds 67090118400"],
    );
}

#[test]
fn a_rolling_restart_under_load_loses_no_request() {
    let (folder, pki, ports) = (
        tempfile::tempdir().unwrap(),
        Pki::new(),
        [free_port(), free_port()],
    );
    pki.write(&folder.path().join("tls"));
    let start = |port| {
        Server::start(
            Command::new(CLASSNET),
            folder.path(),
            &pki,
            port,
            &["--standalone", "--shutdown-delay=3s"],
        )
    };
    let mut replicas = ports.map(start);
    let (in_service, is_done, answered) = (
        [AtomicBool::new(true), AtomicBool::new(true)],
        AtomicBool::new(false),
        AtomicUsize::new(0),
    );
    let load = |client: reqwest::blocking::ClientBuilder| {
        let (client, body) = (client.build().unwrap(), recorded().to_string());
        for replica in (0..2)
            .cycle()
            .take_while(|_| !is_done.load(SeqCst))
            .filter(|replica| in_service[*replica].load(SeqCst))
        {
            let response = client
                .post(format!(
                    "https://127.0.0.1:{}{HOOKS}/{PATCHES}",
                    ports[replica]
                ))
                .body(body.clone())
                .send();
            assert_eq!(
                response.unwrap().json::<Value>().unwrap()["status"],
                "Success"
            );
            answered.fetch_add(1, SeqCst);
        }
    };
    std::thread::scope(|scope| {
        for client in [pki.client(), pki.client().http1_only()] {
            scope.spawn(|| load(client));
        }
        let _stop = Stop(&is_done);
        for (index, replica) in replicas.iter_mut().enumerate() {
            let seen = answered.load(SeqCst);
            eventually(|| ensure(answered.load(SeqCst) > seen + 50, "there is no load"));
            let mut unfinished = begin(&pki, ports[index], "Content-Length: 2").unwrap();
            replica.process.signal(Signal::TERM);
            // As a Service does, the load leaves only once readiness has failed.
            eventually(|| ensure(!replica.is_ready(), "it is still ready"));
            in_service[index].store(false, SeqCst);
            eventually(|| {
                ensure(
                    TcpStream::connect(("127.0.0.1", ports[index])).is_err(),
                    "it still listens",
                )
            });
            unfinished.write_all(b"{}").unwrap();
            assert_has(&status_line(&mut unfinished), &["200"]);
            assert!(replica.process.child.wait().unwrap().success());
            *replica = start(ports[index]);
            in_service[index].store(true, SeqCst);
        }
    });
}

/// Ends the load even if the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

type Connection = rustls::StreamOwned<rustls::ClientConnection, TcpStream>;

/// Sends the head of a request, and no body yet.
fn begin(pki: &Pki, port: u16, header: &str) -> std::io::Result<Connection> {
    let mut roots = rustls::RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(pki.ca.as_bytes()).unwrap())
        .unwrap();
    #[allow(deprecated, reason = "Pki::new has installed a provider")]
    let config = rustls::ClientConfig::builder()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let client =
        rustls::ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
    let mut connection = rustls::StreamOwned::new(client, TcpStream::connect(("127.0.0.1", port))?);
    write!(
        connection,
        "POST {HOOKS}/{PATCHES} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n"
    )?;
    Ok(connection)
}

fn status_line(connection: &mut Connection) -> String {
    let mut line = [0; 12];
    connection.read_exact(&mut line).map_or_else(
        |error| error.to_string(),
        |()| String::from_utf8_lossy(&line).into(),
    )
}

#[test]
fn under_a_cap_of_128_mib_it_survives_slow_clients_and_oversize_bodies() {
    let (folder, pki) = (tempfile::tempdir().unwrap(), Pki::new());
    pki.write(&folder.path().join("tls"));
    // This limit counts all writable memory, used or not, so it is stricter than a container's.
    let mut capped = Command::new("sh");
    capped.args(["-c", r#"ulimit -d 131072 && exec "$0" "$@""#, CLASSNET]);
    let server = Server::start(capped, folder.path(), &pki, free_port(), &["--standalone"]);
    assert_has(
        &status_line(&mut begin(&pki, server.port, "Content-Length: 20971521").unwrap()),
        &["413"],
    );

    let mut silent = TcpStream::connect(("127.0.0.1", server.port)).unwrap();
    let slow = (0..200).map(|number| {
        let mut connection = begin(
            &pki,
            server.port,
            &format!("Content-Length: {}", [1000, 200_000, 20 << 20][number % 3]),
        )
        .unwrap();
        connection
            .write_all(&vec![b' '; [10, 150_000, 150_000][number % 3]])
            .ok();
        connection
    });
    let (mut slow, all_connected) = (slow.collect::<Vec<_>>(), Barrier::new(50));
    let oversize = || {
        let connection = begin(&pki, server.port, "Transfer-Encoding: chunked");
        all_connected.wait();
        let (mut connection, chunk) = (
            connection.unwrap(),
            format!("10000\r\n{}\r\n", " ".repeat(0x10000)),
        );
        assert!(
            (0..16 * 64)
                .try_for_each(|_| connection.write_all(chunk.as_bytes()))
                .is_err(),
            "64 MiB were taken"
        );
    };
    std::thread::scope(|scope| {
        let senders: Vec<_> = (0..50).map(|_| scope.spawn(oversize)).collect();
        let mut is_over = false;
        while !is_over {
            is_over = senders.iter().all(|sender| sender.is_finished());
            assert_eq!(server.call(PATCHES, &recorded())["status"], "Success");
        }
    });
    assert_has(&status_line(&mut slow[0]), &["408"]);
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    assert_has(&server.log(), &["too many bytes in flight"]);
}

#[test]
fn connections_past_the_limit_are_closed_and_the_server_recovers() {
    let server = Server::standalone(&[]);
    let mut idle = Vec::new();
    while !server.log().contains("refused a connection") {
        assert!(idle.len() < 900, "there is no limit");
        idle.push(TcpStream::connect(("127.0.0.1", server.port)).unwrap());
    }
    eventually(|| {
        server
            .client
            .post(server.url("discovery"))
            .send()
            .map_err(|error| error.to_string())
    });
}
