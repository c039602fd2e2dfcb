//! Connections: how many, for how long, and how they end.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, Request, Version, header};
use axum::response::Response;
use futures_util::TryFutureExt;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::ServiceExt;

use super::tls::Tls;

const MAX_CONNECTIONS: usize = 512;
const MAX_STREAMS: u32 = 128;
const MAX_HEAD: u32 = 32 << 10;
const HANDSHAKE: Duration = Duration::from_secs(5);
/// Seconds after which a connection that has sent no request closes.
const IDLE_WHEN_NEW: u32 = 10;
/// Seconds without a request after which any other closes.
const IDLE: u32 = 100;
/// The same when connections run short. Cluster API before v1.10.9 leaves one open after each call.
const IDLE_WHEN_CROWDED: u32 = 2;
/// How long the requests of a closing connection have to finish.
const FINISH: Duration = Duration::from_secs(20);

/// One type for both, so that the binary holds the HTTP server once.
type Stream = Either<TcpStream, TlsStream<TcpStream>>;

/// Whether the caller may use the hooks and gRPC.
#[derive(Clone, Copy)]
pub struct Trusted(pub bool);

#[derive(Clone)]
pub struct Listener {
    /// Nothing for plain HTTP.
    pub tls: Option<Arc<Tls>>,
    pub draining: CancellationToken,
    pub closing: CancellationToken,
    pub tasks: TaskTracker,
}

impl Listener {
    pub async fn run(self, socket: TcpListener, router: Router) {
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        while let Some(accepted) = self.closing.run_until_cancelled(socket.accept()).await {
            let stream = match accepted {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let Ok(slot) = slots.clone().try_acquire_owned() else {
                tracing::warn!(limit = MAX_CONNECTIONS, "refused a connection");
                continue;
            };
            let listener = self.clone();
            let router = router.clone();
            self.tasks
                .spawn(async move { listener.connection(stream, router, slot.semaphore()).await });
        }
    }

    async fn connection(self, stream: TcpStream, router: Router, slots: &Semaphore) {
        // Small answers would otherwise wait 40 ms for an acknowledgement.
        stream.set_nodelay(true).ok();
        match self.handshake(stream).await {
            Ok((stream, trusted)) => self.requests(stream, router, trusted, slots).await,
            Err(error) => tracing::debug!(%error, "the handshake failed"),
        }
    }

    async fn handshake(&self, stream: TcpStream) -> std::io::Result<(Stream, Trusted)> {
        let Some(tls) = &self.tls else {
            return Ok((Either::Left(stream), Trusted(true)));
        };
        let stream = timeout(HANDSHAKE, tls.acceptor().accept(stream)).await??;
        let (_, session) = stream.get_ref();
        let trusted = Trusted(!tls.checks_clients() || session.peer_certificates().is_some());
        Ok((Either::Right(stream), trusted))
    }

    async fn requests(&self, stream: Stream, router: Router, trusted: Trusted, slots: &Semaphore) {
        let requests = AtomicU32::new(0);
        let service = hyper::service::service_fn(|mut request: Request<hyper::body::Incoming>| {
            requests.fetch_add(1, Relaxed);
            request.extensions_mut().insert(trusted);
            // HTTP/1.1 has no other safe way to tell a client that the connection is about to
            // close.
            let is_last = request.version() < Version::HTTP_2 && self.draining.is_cancelled();
            let answer = router.clone().oneshot(request);
            answer.map_ok(move |response| {
                if is_last {
                    with_close(response)
                } else {
                    response
                }
            })
        });
        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(MAX_HEAD as usize);
        builder
            .http2()
            .max_concurrent_streams(MAX_STREAMS)
            .max_header_list_size(MAX_HEAD);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = &mut connection => return,
            () = self.until_spent(&requests, slots) => connection.as_mut().graceful_shutdown(),
        }
        let patience = if requests.load(Relaxed) == 0 {
            Duration::from_secs(1)
        } else {
            FINISH
        };
        timeout(patience, connection).await.ok();
    }

    /// Waits until a connection has been idle for too long, or the server closes.
    async fn until_spent(&self, requests: &AtomicU32, slots: &Semaphore) {
        let mut seen = 0;
        let mut idle_seconds = 0;
        loop {
            // The nap comes first, so that a connection that was just accepted can send its
            // request.
            sleep(Duration::from_secs(1)).await;
            let count = requests.load(Relaxed);
            if count == seen {
                idle_seconds += 1;
            } else {
                idle_seconds = 0;
            }
            seen = count;
            if self.closing.is_cancelled() || idle_seconds >= idle_limit(seen, slots) {
                return;
            }
        }
    }
}

fn idle_limit(requests: u32, slots: &Semaphore) -> u32 {
    if slots.available_permits() < MAX_CONNECTIONS / 4 {
        IDLE_WHEN_CROWDED
    } else if requests == 0 {
        IDLE_WHEN_NEW
    } else {
        IDLE
    }
}

fn with_close(mut response: Response) -> Response {
    let close = HeaderValue::from_static("close");
    response.headers_mut().insert(header::CONNECTION, close);
    response
}
