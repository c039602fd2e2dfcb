//! A workload cluster's kubeconfig. Whoever may write its Secret has written it, so it gets no say on the reader's machine.

use anyhow::{Context, bail, ensure};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Map, Value, json};

use crate::capi::yaml;
use crate::json::{items, text};
use crate::live::transport::load_config;

const MAX_VALUES: usize = 10_000;

/// The only fields that are passed on.
const CLUSTER_FIELDS: [&str; 4] = [
    "server",
    "certificate-authority-data",
    "tls-server-name",
    "insecure-skip-tls-verify",
];
const USER_FIELDS: [&str; 3] = ["client-certificate-data", "client-key-data", "token"];

/// Fields that would be missed, and what each asks for.
const REFUSED: [(&str, &str); 7] = [
    ("exec", "a credential plugin"),
    ("auth-provider", "a credential plugin"),
    ("tokenFile", "a local file"),
    ("client-certificate", "a local file"),
    ("client-key", "a local file"),
    ("certificate-authority", "a local file"),
    ("proxy-url", "a proxy"),
];

/// Its current context. No error quotes it, since it holds credentials.
pub async fn load(kubeconfig: &str) -> anyhow::Result<kube::Config> {
    const MALFORMED: &str = "its Secret holds no usable kubeconfig under the key value";
    let whole: Option<Value> =
        yaml::parse_within(kubeconfig, MAX_VALUES, 2 * kubeconfig.len()).ok();
    let whole = whole.context(MALFORMED)?;
    let context = named(&whole, "context", &whole["current-context"]).context(MALFORMED)?;
    let cluster = named(&whole, "cluster", &context["cluster"]).context(MALFORMED)?;
    let user = named(&whole, "user", &context["user"]).context(MALFORMED)?;
    for (field, what) in REFUSED {
        let is_set = |part: &Value| !part[field].is_null() && part[field] != "";
        if is_set(cluster) || is_set(user) {
            bail!("its kubeconfig names {what} in {field}, which classnet does not use");
        }
    }
    ensure!(
        text(&cluster["server"]).starts_with("https://"),
        "its kubeconfig's server is not an https address"
    );

    let plain = json!({
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": only(cluster, &CLUSTER_FIELDS)}],
        "users": [{"name": "only", "user": only(user, &USER_FIELDS)}],
    });
    let plain: Kubeconfig = serde_json::from_value(plain).ok().context(MALFORMED)?;
    let config = load_config(plain, &KubeConfigOptions::default()).await;
    config.ok().context(MALFORMED)
}

fn named<'a>(whole: &'a Value, kind: &str, name: &Value) -> Option<&'a Value> {
    let mut entries = items(&whole[format!("{kind}s")]).iter();
    entries.find(|entry| entry["name"] == *name)?.get(kind)
}

fn only(part: &Value, fields: &[&str]) -> Map<String, Value> {
    let present = fields.iter().filter_map(|it| Some((it, part.get(it)?)));
    present
        .map(|(field, value)| (field.to_string(), value.clone()))
        .collect()
}
