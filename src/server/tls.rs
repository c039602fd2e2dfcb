//! The server's certificate and its clients' authorities, reloaded while it runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use prometheus_client::metrics::gauge::Gauge;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

/// The files are read by name each time, which also follows Kubernetes' swap of symlinks.
const RELOAD_EVERY: Duration = Duration::from_secs(1);

pub struct Tls {
    paths: Paths,
    current: watch::Sender<Loaded>,
}

struct Paths {
    certificate: PathBuf,
    key: PathBuf,
    client_ca: Option<PathBuf>,
}

struct Loaded {
    files: Files,
    acceptor: TlsAcceptor,
    expiry: i64,
}

/// The files as they were when they were read.
#[derive(PartialEq)]
struct Files {
    certificate: PemFile,
    key: PemFile,
    client_ca: Option<PemFile>,
}

#[derive(PartialEq)]
struct PemFile {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Tls {
    pub fn load(certificate: &Path, key: &Path, client_ca: Option<&Path>) -> anyhow::Result<Self> {
        let paths = Paths {
            certificate: certificate.into(),
            key: key.into(),
            client_ca: client_ca.map(PathBuf::from),
        };
        let loaded = Loaded::new(paths.read()?)?;
        Ok(Self {
            paths,
            current: watch::Sender::new(loaded),
        })
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.current.borrow().acceptor.clone()
    }

    /// Whether the hooks and gRPC need a client certificate.
    pub fn checks_clients(&self) -> bool {
        self.paths.client_ca.is_some()
    }

    /// Takes up changed files for ever. Files that do not load leave the old ones in use.
    pub async fn reload(self: Arc<Self>, expiry: Gauge) {
        let mut last_error = None;
        loop {
            expiry.set(self.current.borrow().expiry);
            tokio::time::sleep(RELOAD_EVERY).await;
            let Err(error) = self.reload_once() else {
                last_error = None;
                continue;
            };
            // The same trouble is logged once, not each second.
            let error = format!("{error:#}");
            if last_error.as_ref() != Some(&error) {
                tracing::error!(error, "keeping the old certificate");
            }
            last_error = Some(error);
        }
    }

    fn reload_once(&self) -> anyhow::Result<()> {
        let files = self.paths.read()?;
        if files != self.current.borrow().files {
            self.current.send_replace(Loaded::new(files)?);
            tracing::info!("reloaded the certificates");
        }
        Ok(())
    }
}

impl Paths {
    fn read(&self) -> anyhow::Result<Files> {
        Ok(Files {
            certificate: PemFile::read(&self.certificate)?,
            key: PemFile::read(&self.key)?,
            client_ca: self.client_ca.as_deref().map(PemFile::read).transpose()?,
        })
    }
}

impl PemFile {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            path: path.into(),
            bytes,
        })
    }

    /// At least one.
    fn certificates(&self) -> anyhow::Result<Vec<CertificateDer<'static>>> {
        match CertificateDer::pem_slice_iter(&self.bytes).collect::<Result<Vec<_>, _>>() {
            Ok(certificates) if !certificates.is_empty() => Ok(certificates),
            _ => Err(anyhow!(self.lacks("certificate"))),
        }
    }

    fn private_key(&self) -> anyhow::Result<PrivateKeyDer<'static>> {
        PrivateKeyDer::from_pem_slice(&self.bytes).map_err(|_| anyhow!(self.lacks("private key")))
    }

    fn lacks(&self, what: &str) -> String {
        format!("{} holds no {what} in PEM", self.path.display())
    }
}

impl Loaded {
    fn new(files: Files) -> anyhow::Result<Self> {
        let chain = files.certificate.certificates()?;
        let key = files.key.private_key()?;
        let (_, leaf) = x509_parser::parse_x509_certificate(&chain[0])
            .with_context(|| files.certificate.lacks("certificate"))?;
        let expiry = leaf.validity().not_after.timestamp();
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, \
                but builds with a plain C compiler in seconds"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let verifier = match &files.client_ca {
            Some(authorities) => client_verifier(authorities, provider.clone())?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mismatch = || {
            let key = files.key.path.display();
            let certificate = files.certificate.path.display();
            format!("{key} is not the key of {certificate}")
        };
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .with_context(mismatch)?;
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(Self {
            files,
            acceptor: Arc::new(config).into(),
            expiry,
        })
    }
}

fn client_verifier(
    authorities: &PemFile,
    provider: Arc<CryptoProvider>,
) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
    let mut roots = RootCertStore::empty();
    for authority in authorities.certificates()? {
        roots.add(authority)?;
    }
    // The API server calls the webhooks without a certificate, so each route decides for itself.
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider)
        .allow_unauthenticated()
        .build()?;
    Ok(verifier)
}
