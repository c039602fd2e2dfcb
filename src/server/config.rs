//! The flags of `classnet serve`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;

use crate::live;

/// The flags of `serve`.
#[derive(Clone, Debug, clap::Args)]
pub struct Config {
    /// Where the hooks and the webhooks listen. Without an address, on all
    #[arg(
        long,
        env = "CLASSNET_LISTEN",
        value_name = "ADDR:PORT",
        default_value = ":9443"
    )]
    pub(super) listen: String,
    /// The certificate chain, as PEM. It is reloaded when it changes
    #[arg(long, env = "CLASSNET_TLS_CERT", value_name = "FILE")]
    pub(super) tls_cert: PathBuf,
    /// Its private key, as PEM
    #[arg(long, env = "CLASSNET_TLS_KEY", value_name = "FILE")]
    pub(super) tls_key: PathBuf,
    /// Demand a client certificate from one of these authorities for the hooks and gRPC, but not
    /// for the webhooks
    #[arg(long, env = "CLASSNET_CLIENT_CA", value_name = "FILE")]
    pub(super) client_ca: Option<PathBuf>,
    /// Where gRPC listens, over the same TLS [default: off]
    #[arg(long, env = "CLASSNET_GRPC_LISTEN", value_name = "ADDR:PORT")]
    pub(super) grpc_listen: Option<String>,
    /// Where /healthz, /readyz and /metrics listen, over plain HTTP [default: off]
    #[arg(long, env = "CLASSNET_ADMIN_LISTEN", value_name = "ADDR:PORT")]
    pub(super) admin_listen: Option<String>,
    /// The management cluster's kubeconfig [default: as kubectl finds it, or the pod's service
    /// account]
    #[arg(long, env = "CLASSNET_KUBECONFIG", value_name = "FILE")]
    pub(super) kubeconfig: Option<PathBuf>,
    /// The timeout of each request to the API server
    #[arg(long, env = "CLASSNET_API_TIMEOUT", value_name = "TIME")]
    #[arg(default_value = "10s", value_parser = humantime::parse_duration)]
    pub(super) api_timeout: Duration,
    /// Run without API access: no lifecycle hooks, webhooks, pools or record
    #[arg(long, env = "CLASSNET_STANDALONE", value_parser = BoolishValueParser::new())]
    pub(super) standalone: bool,
    /// The namespace of the ConfigMap that holds pool claims. All replicas must agree on it
    #[arg(long, env = "CLASSNET_CLAIMS_NAMESPACE", value_name = "NAME")]
    #[arg(default_value = live::DEFAULT_NAMESPACE)]
    pub(super) claims_namespace: String,
    /// Make this ClusterRole the ExtensionConfig's owner, so that it is deleted with the role
    #[arg(long, env = "CLASSNET_OWNER_ROLE", value_name = "NAME")]
    pub(super) owner_role: Option<String>,
    /// How long to go on serving after SIGTERM, while the Service drops this replica
    #[arg(long, env = "CLASSNET_SHUTDOWN_DELAY", value_name = "TIME")]
    #[arg(default_value = "5s", value_parser = humantime::parse_duration)]
    pub(super) shutdown_delay: Duration,
    /// The form of the log on standard error
    #[arg(long, env = "CLASSNET_LOG_FORMAT", value_name = "FORMAT")]
    #[arg(default_value = "text", value_parser = ["text", "json"])]
    pub(super) log_format: String,
    /// The least level to log; debug has a line for each request
    #[arg(
        long,
        env = "CLASSNET_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info"
    )]
    pub(super) log_level: tracing::Level,
}
