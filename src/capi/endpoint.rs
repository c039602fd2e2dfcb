//! The field `controlPlaneEndpoint`.

use std::num::NonZeroU16;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::net::{Endpoint, Host};

/// `spec.controlPlaneEndpoint` of a Cluster or an infrastructure cluster. v1beta1 has `""` and `0` for unset.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct ApiEndpoint {
    pub host: String,
    pub port: i64,
}

impl ApiEndpoint {
    /// The endpoint in a template for an infrastructure cluster.
    pub fn of_template(template: &Value) -> Self {
        let field = template["spec"]["template"]["spec"].get("controlPlaneEndpoint");
        field
            .and_then(|it| Self::deserialize(it).ok())
            .unwrap_or_default()
    }

    /// The field as an object has it, with `null` for a part that is unset, as a merge patch needs it.
    pub fn to_merge_patch(&self) -> Value {
        if *self == Self::default() {
            return Value::Null;
        }
        let host = Some(&self.host).filter(|host| !host.is_empty());
        json!({"host": host, "port": (self.port != 0).then_some(self.port)})
    }

    /// Whether it has both parts. Until then Cluster API fills it in from the provider's.
    pub fn is_complete(&self) -> bool {
        !self.host.is_empty() && self.port != 0
    }

    /// The endpoint, if it has a valid host. Providers may give a name in upper case, which DNS ignores.
    pub fn parsed(&self) -> Option<Endpoint> {
        let host: Host = self.host.to_ascii_lowercase().parse().ok()?;
        Some(Endpoint {
            host,
            port: self.port.try_into().ok().and_then(NonZeroU16::new),
        })
    }
}

impl From<&Endpoint> for ApiEndpoint {
    fn from(endpoint: &Endpoint) -> Self {
        Self {
            host: endpoint.host.to_string(),
            port: endpoint.port.map_or(0, |port| port.get().into()),
        }
    }
}
