//! Stands in for a Service. It spreads single requests, so that both replicas race even over one connection.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::pki::Pki;

/// Serves until the result is dropped.
pub fn balance(pki: &Pki, port: u16, replicas: [u16; 2]) -> tokio::runtime::Runtime {
    let chain = vec![CertificateDer::from_pem_slice(pki.certificate.as_bytes()).unwrap()];
    let key = PrivateKeyDer::from_pem_slice(pki.key.as_bytes()).unwrap();
    #[allow(deprecated, reason = "Pki::new has installed a provider")]
    let mut config = rustls::ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only(pki.trusted())
        .identity(pki.identity())
        .build()
        .unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let socket = runtime
        .block_on(tokio::net::TcpListener::bind(("127.0.0.1", port)))
        .unwrap();
    runtime.spawn(async move {
        while let Ok((stream, _)) = socket.accept().await {
            let (acceptor, client) = (acceptor.clone(), client.clone());
            tokio::spawn(async move {
                stream.set_nodelay(true)?;
                let service = hyper::service::service_fn(|request| {
                    forward(client.clone(), replicas, request)
                });
                let server = hyper_util::server::conn::auto::Builder::new(TokioExecutor::new());
                server
                    .serve_connection(TokioIo::new(acceptor.accept(stream).await?), service)
                    .await
            });
        }
    });
    runtime
}

/// A replica that is down gets nothing new, but a request that it had taken is lost with it.
async fn forward(
    client: reqwest::Client,
    replicas: [u16; 2],
    request: Request<Incoming>,
) -> anyhow::Result<Response<Full<Bytes>>> {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    let (path, turn) = (
        request.uri().path().to_owned(),
        TURN.fetch_add(1, Ordering::Relaxed),
    );
    let body = request.into_body().collect().await?.to_bytes();
    let send = |turn: usize| {
        client
            .post(format!("https://127.0.0.1:{}{path}", replicas[turn % 2]))
            .body(body.clone())
            .send()
    };
    let response = match send(turn).await {
        Err(error) if error.is_connect() => send(turn + 1).await,
        result => result,
    }?;
    Ok(Response::builder()
        .status(response.status())
        .header("content-type", "application/json")
        .body(Full::new(response.bytes().await?))?)
}
