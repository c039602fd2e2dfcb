//! kube-vip as a static pod of the control plane.

use serde_json::Value;

use super::addons::container_values;
use crate::capi::{file_content, yaml};
use crate::json::{items, text};
use crate::net::Endpoint;

/// The most values in a manifest that is read.
const MAX_VALUES: usize = 10_000;

/// What its manifest says of the control plane's virtual IP.
pub struct KubeVip {
    /// The index of the manifest among the template's files.
    pub file: usize,
    pub address: String,
    /// The port on which it expects the API server.
    pub port: String,
    /// Another port of the address, which it forwards to that one.
    pub forwarded_port: Option<String>,
}

impl KubeVip {
    /// The first among a template's files that announces an address.
    pub fn among(files: &[Value]) -> Option<Self> {
        let mut files = files.iter().enumerate();
        files.find_map(|(index, file)| Self::read(index, file))
    }

    fn read(index: usize, file: &Value) -> Option<Self> {
        let content =
            file_content(file).filter(|it| it.contains("kube-vip") && it.contains("Pod"))?;
        let pod: Value = yaml::parse_within(&content, MAX_VALUES, 2 * content.len()).ok()?;
        let mut containers = items(&pod["spec"]["containers"]).iter();
        let is_it =
            |it: &&Value| it["name"] == "kube-vip" || text(&it["image"]).contains("kube-vip");
        let values = container_values(containers.find(is_it)?);
        let env = |name: &str| values["env"][name].as_str().map(String::from);
        if env("cp_enable").is_some_and(|it| it == "false") {
            return None;
        }
        let usual_port = || Endpoint::USUAL_PORT.to_string();
        // Its other ways to forward keep the port.
        let forwards = env("lb_enable").is_some_and(|it| it == "true")
            && env("lb_fwdmethod").is_some_and(|it| it == "masquerade");
        Some(Self {
            file: index,
            address: env("address").or(env("vip_address"))?,
            port: env("port").unwrap_or_else(usual_port),
            forwarded_port: forwards.then(|| env("lb_port").unwrap_or_else(usual_port)),
        })
    }
}
