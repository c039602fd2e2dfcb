//! What a machine boots from.

use data_encoding::HEXLOWER;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, IsCa, KeyPair, KeyUsagePurpose, PublicKeyData,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The content of a bootstrap Secret, without its commands.
#[derive(Clone)]
pub struct Bootstrap {
    /// The documents of its kubeadm file. The Init- or JoinConfiguration is the last.
    pub kubeadm: Vec<Value>,
    /// Each with its path.
    pub files: Vec<(String, String)>,
}

impl Bootstrap {
    pub fn own(&self) -> &Value {
        self.kubeadm.last().unwrap()
    }

    pub fn is_control_plane(&self) -> bool {
        self.own()["kind"] == "InitConfiguration" || self.own()["controlPlane"].is_object()
    }
}

/// Plays Cluster API's part for files that no controller made: the authorities and the service-account key.
pub fn add_authorities(machines: &mut [Bootstrap]) {
    let mut files = Vec::new();
    let mut add =
        |name: &str, content| files.push((format!("/etc/kubernetes/pki/{name}"), content));
    let mut hash = String::new();
    for name in ["ca", "front-proxy-ca", "etcd/ca"] {
        let key = KeyPair::generate().unwrap();
        add(&format!("{name}.crt"), authority(&key));
        add(&format!("{name}.key"), key.serialize_pem());
        if name == "ca" {
            hash = format!(
                "sha256:{}",
                HEXLOWER.encode(&Sha256::digest(key.subject_public_key_info()))
            );
        }
    }
    let accounts = KeyPair::generate().unwrap();
    add("sa.key", accounts.serialize_pem());
    add("sa.pub", accounts.public_key_pem());

    for machine in machines {
        if machine.is_control_plane() {
            machine.files.extend(files.clone());
        }
        let own = machine.kubeadm.last_mut().unwrap();
        if let Some(hashes) = own.pointer_mut("/discovery/bootstrapToken/caCertHashes") {
            *hashes = json!([hash]);
        }
    }
}

fn authority(key: &KeyPair) -> String {
    let mut wanted = CertificateParams::default();
    wanted.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    wanted.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    wanted
        .distinguished_name
        .push(DnType::CommonName, "kubernetes");
    wanted.self_signed(key).unwrap().pem()
}
