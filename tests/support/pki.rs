//! A certificate authority, and one certificate for all servers and clients on loopback.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use reqwest::blocking::{Client, ClientBuilder};

#[derive(Clone)]
pub struct Pki {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

impl Pki {
    pub fn new() -> Self {
        #[allow(deprecated, reason = "the same provider as the server's")]
        rustls::crypto::ring::default_provider()
            .install_default()
            .ok();
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(
            DnType::CommonName,
            format!("test authority {}", fastrand::u64(..)),
        );
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])
            .unwrap()
            .signed_by(&key, &authority)
            .unwrap();
        Self {
            ca: authority.pem(),
            certificate: leaf.pem(),
            key: key.serialize_pem(),
        }
    }

    pub fn write(&self, folder: &Path) {
        std::fs::create_dir_all(folder).unwrap();
        for (name, text) in [
            ("ca.crt", &self.ca),
            ("tls.crt", &self.certificate),
            ("tls.key", &self.key),
        ] {
            std::fs::write(folder.join(name), text).unwrap();
        }
    }

    pub fn bundle(&self) -> String {
        BASE64_STANDARD.encode(&self.ca)
    }

    pub fn identity(&self) -> reqwest::Identity {
        reqwest::Identity::from_pem(format!("{}{}", self.certificate, self.key).as_bytes()).unwrap()
    }

    pub fn trusted(&self) -> [reqwest::Certificate; 1] {
        [reqwest::Certificate::from_pem(self.ca.as_bytes()).unwrap()]
    }

    /// A client that trusts this authority and has no certificate yet.
    pub fn client(&self) -> ClientBuilder {
        Client::builder().no_proxy().tls_certs_only(self.trusted())
    }
}
