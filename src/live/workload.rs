//! Reads workload clusters, for `audit --running`. The server never calls this.

mod kubeconfig;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use hyper_util::rt::TokioIo;
use kube::client::ConfigExt;
use rustls::pki_types::ServerName;
use x509_parser::extensions::GeneralName;

use super::api::{Api, resource, unless};
use super::describe;
use super::transport::open_stream;
use crate::capi::Key;
use crate::json::text;
use crate::neighbours::{Listed, Workload, Workloads};
use crate::net::San;

/// How many clusters are read at once.
const AT_ONCE: usize = 32;
/// The most Services, pods or other objects of one kind that are read of a cluster.
const MAX_OBJECTS: usize = 500_000;

/// Reads each in at most `timeout`, and calls `done` after each.
pub async fn workloads(
    management: &Api,
    clusters: Vec<Key>,
    timeout: Duration,
    done: impl Fn(),
) -> Workloads {
    let read_in_time = async |cluster: Key| {
        let result = match tokio::time::timeout(timeout, read(management, &cluster)).await {
            Ok(result) => result.map_err(|error| describe(&error)),
            Err(_) => Err(format!(
                "it took more than {}; --timeout allows longer",
                humantime::format_duration(timeout)
            )),
        };
        done();
        (cluster, result)
    };
    let reads = stream::iter(clusters).map(read_in_time);
    reads.buffer_unordered(AT_ONCE).collect().await
}

async fn read(management: &Api, cluster: &Key) -> anyhow::Result<Workload> {
    let config = kubeconfig::load(&stored_kubeconfig(management, cluster).await?).await?;
    let certificate = certificate_names(&config).await;
    let mut workload = Workload {
        certificate: certificate.with_context(|| format!("cannot reach {}", config.cluster_url))?,
        ..Workload::default()
    };
    let api = Api::of_workload(config)?;
    type Add = fn(&mut Workload, &Listed);
    let lists: [(&str, &str, &str, Add); 6] = [
        (
            "networking.k8s.io/v1",
            "ServiceCIDR",
            "",
            Workload::add_service_range,
        ),
        ("v1", "Service", "", Workload::add_service),
        ("v1", "Node", "", Workload::add_node),
        ("v1", "Pod", "", Workload::add_pod),
        ("v1", "ConfigMap", "kube-system", Workload::add_config_map),
        (
            "apps/v1",
            "DaemonSet",
            "kube-system",
            Workload::add_daemon_set,
        ),
    ];
    for (api_version, kind, namespace, add) in lists {
        let mut pages = api.pages_in(&resource(api_version, kind), namespace)?;
        // Only that kind is new, in Kubernetes 1.33.
        let may_lack: &[u16] = if kind == "ServiceCIDR" { &[404] } else { &[] };
        let mut count = 0;
        while let Some(page) = unless(may_lack, pages.next::<Listed>().await)?.flatten() {
            count += page.len();
            anyhow::ensure!(
                count <= MAX_OBJECTS,
                "it has more than {MAX_OBJECTS} {kind}s"
            );
            page.iter().for_each(|object| add(&mut workload, object));
        }
    }
    Ok(workload)
}

/// From the Secret that Cluster API itself uses.
async fn stored_kubeconfig(management: &Api, cluster: &Key) -> anyhow::Result<String> {
    let key = Key::new(&cluster.namespace, &format!("{}-kubeconfig", cluster.name));
    let secret = management.get(&resource("v1", "Secret"), &key).await?;
    let secret = secret.with_context(|| format!("there is no Secret {key}"))?;
    let bytes = BASE64_STANDARD.decode(text(&secret["data"]["value"]))?;
    Ok(String::from_utf8(bytes)?)
}

/// Of the certificate that the API server shows.
async fn certificate_names(config: &kube::Config) -> anyhow::Result<Vec<San>> {
    let url = &config.cluster_url;
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    let name = config.tls_server_name.as_deref().unwrap_or(host);
    let connector = tokio_rustls::TlsConnector::from(Arc::new(config.rustls_client_config()?));
    let socket = TokioIo::new(open_stream(config).await?);
    let stream = connector
        .connect(ServerName::try_from(name.to_owned())?, socket)
        .await?;
    let chain = stream.get_ref().1.peer_certificates().unwrap_or_default();
    let leaf = chain.first().context("it shows no certificate")?;
    let (_, leaf) = x509_parser::parse_x509_certificate(leaf).map_err(|why| anyhow!("{why}"))?;
    let names = leaf.subject_alternative_name()?.into_iter();
    let names = names.flat_map(|extension| &extension.value.general_names);
    Ok(names.filter_map(san).collect())
}

fn san(name: &GeneralName<'_>) -> Option<San> {
    let address = match *name {
        GeneralName::DNSName(name) => return name.parse().ok(),
        GeneralName::IPAddress(&[a, b, c, d]) => IpAddr::from([a, b, c, d]),
        GeneralName::IPAddress(bytes) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
        _ => return None,
    };
    address.to_string().parse().ok()
}
