//! Connections to an API server, direct or through the proxy that kubectl would use.
//!
//! kube's own proxy support differs from kubectl's: it applies `NO_PROXY` to `proxy-url`, matches no subdomain,
//! proxies loopback addresses, and fails on a trailing comma.

mod proxy_selection;

use std::time::Duration;

use anyhow::{Context, bail};
use axum::http::{HeaderValue, Uri};
use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::Limited;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::client::retry::RetryPolicy;
use kube::config::{KubeConfigOptions, Kubeconfig};
use percent_encoding::percent_decode_str;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceBuilder, ServiceExt};

use self::proxy_selection::select_proxy;

/// Replaces an absent `proxy-url`, so that kube does not read the environment.
const UNSET_PROXY_URL: &str = "unset://proxy/";
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);
const SOCKS_PORT: u16 = 1080;

/// A byte stream to an API server, before its TLS handshake.
pub trait ByteStream: hyper::rt::Read + hyper::rt::Write + Connection + Unpin + Send {}

impl<T: hyper::rt::Read + hyper::rt::Write + Connection + Unpin + Send> ByteStream for T {}

impl Connection for Box<dyn ByteStream> {
    fn connected(&self) -> Connected {
        self.as_ref().connected()
    }
}

type Connector = BoxCloneSyncService<Uri, Box<dyn ByteStream>, BoxError>;

/// Loads a context of `kubeconfig`. Its proxy is the cluster's `proxy-url`, or else the environment's.
pub async fn load_config(
    mut kubeconfig: Kubeconfig,
    options: &KubeConfigOptions,
) -> anyhow::Result<kube::Config> {
    for cluster in kubeconfig
        .clusters
        .iter_mut()
        .flat_map(|entry| &mut entry.cluster)
    {
        cluster.proxy_url.take_if(|url| url.is_empty());
        cluster.proxy_url.get_or_insert(UNSET_PROXY_URL.into());
    }
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, options).await?;
    if config
        .proxy_url
        .as_ref()
        .is_some_and(|url| url == UNSET_PROXY_URL)
    {
        config.proxy_url = select_proxy(&config.cluster_url, |name| std::env::var(name).ok())?;
    }
    Ok(config)
}

/// Builds a client that fails on a response body of more than `max_response_bytes`.
pub fn build_client(
    config: kube::Config,
    max_response_bytes: usize,
) -> anyhow::Result<kube::Client> {
    let connector = config.rustls_https_connector_with_connector(build_connector(&config)?)?;
    let client = hyper_util::client::legacy::Builder::new(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(connector);
    let service = ServiceBuilder::new()
        .map_response(move |response: axum::http::Response<_>| {
            response.map(|body| Limited::new(body, max_response_bytes))
        })
        .layer(config.base_uri_layer())
        .retry(RetryPolicy::server_retry())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(client);
    Ok(kube::Client::new(service, config.default_namespace))
}

/// Opens one connection to the API server of `config`.
pub async fn open_stream(config: &kube::Config) -> anyhow::Result<Box<dyn ByteStream>> {
    let stream = build_connector(config)?.oneshot(config.cluster_url.clone());
    stream.await.map_err(anyhow::Error::from_boxed)
}

fn build_connector(config: &kube::Config) -> anyhow::Result<Connector> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_keepalive(Some(TCP_KEEPALIVE));
    tcp.set_connect_timeout(config.connect_timeout);
    let Some(proxy_url) = config.proxy_url.clone() else {
        return Ok(box_connector(tcp));
    };
    let credentials = parse_credentials(&proxy_url);
    match proxy_url.scheme_str() {
        Some("http" | "https") => {
            // As in kubectl, the kubeconfig's CA also verifies an HTTPS proxy.
            let mut proxy_config = config.clone();
            proxy_config.tls_server_name = None;
            let mut tunnel = Tunnel::new(
                proxy_url,
                proxy_config.rustls_https_connector_with_connector(tcp)?,
            );
            if let Some((user, password)) = credentials {
                let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
                tunnel = tunnel.with_auth(HeaderValue::try_from(format!("Basic {encoded}"))?);
            }
            Ok(box_connector(tunnel))
        }
        Some("socks5" | "socks5h") => {
            let host = proxy_url.host().context("the proxy URL has no host")?;
            let port = proxy_url.port_u16().unwrap_or(SOCKS_PORT);
            let mut socks = SocksV5::new(format!("socks5://{host}:{port}").parse()?, tcp);
            if let Some((user, password)) = credentials {
                socks = socks.with_auth(user, password);
            }
            Ok(box_connector(socks))
        }
        _ => bail!("the proxy URL's scheme must be http, https or socks5"),
    }
}

fn box_connector<S>(connector: S) -> Connector
where
    S: Service<Uri, Response: ByteStream + 'static, Error: Into<BoxError>, Future: Send + 'static>,
    S: Clone + Send + Sync + 'static,
{
    let boxed = connector.map_response(|stream| Box::new(stream) as Box<dyn ByteStream>);
    BoxCloneSyncService::new(boxed.map_err(Into::into))
}

/// The decoded user name and password of `proxy_url`.
fn parse_credentials(proxy_url: &Uri) -> Option<(String, String)> {
    let (user_info, _) = proxy_url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = user_info.split_once(':').unwrap_or((user_info, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(user), decode(password)))
}
