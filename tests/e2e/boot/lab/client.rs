//! A client of a booted API server.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::blocking::RequestBuilder;
use reqwest::{Certificate, Identity, Method, Url};
use serde_json::Value;

use super::sandbox::Network;
use crate::support::{items, text};

pub struct Client {
    http: reqwest::blocking::Client,
    server: Url,
    token: Option<String>,
}

pub fn decode(value: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text(value)).unwrap()
}

impl Client {
    /// That of a kubeconfig, which dials from `network`. Every name leads to the load balancer.
    pub fn new(kubeconfig: &Value, network: &Network, balancer: IpAddr) -> Self {
        let cluster = &kubeconfig["clusters"][0]["cluster"];
        let user = &kubeconfig["users"][0]["user"];
        let server = Url::parse(text(&cluster["server"])).unwrap();
        let authority = decode(&cluster["certificate-authority-data"]);
        let mut builder = reqwest::blocking::Client::builder()
            .no_proxy()
            .timeout(Duration::from_secs(20))
            .tls_certs_only([Certificate::from_pem(&authority).unwrap()]);
        if let Some(name) = server.domain() {
            builder = builder.resolve(name, SocketAddr::new(balancer, 0));
        }
        if user["client-key-data"].is_string() {
            let parts = [&user["client-certificate-data"], &user["client-key-data"]];
            builder = builder.identity(Identity::from_pem(&parts.map(decode).concat()).unwrap());
        }
        Self {
            http: network.within(|| builder.build()).unwrap(),
            server,
            token: user["token"].as_str().map(Into::into),
        }
    }

    pub fn get(&self, path: &str) -> Result<Value, String> {
        send(self.request(Method::GET, path))
    }

    pub fn list(&self, path: &str) -> Result<Vec<Value>, String> {
        Ok(items(&self.get(path)?["items"]).to_vec())
    }

    pub fn create(&self, path: &str, object: &Value) -> Result<Value, String> {
        send(self.request(Method::POST, path).json(object))
    }

    pub fn delete(&self, path: &str) -> Result<Value, String> {
        send(self.request(Method::DELETE, path))
    }

    /// Sends a merge patch.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value, String> {
        let request = self.request(Method::PATCH, path);
        let request = request.header("content-type", "application/merge-patch+json");
        send(request.body(patch.to_string()))
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, self.server.join(path).unwrap());
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }
}

fn send(request: RequestBuilder) -> Result<Value, String> {
    let response = request.send().map_err(|error| format!("{error:?}"))?;
    let is_success = response.status().is_success();
    let body: Value = response.json().map_err(|error| error.to_string())?;
    if is_success {
        Ok(body)
    } else {
        Err(body["message"].to_string())
    }
}
