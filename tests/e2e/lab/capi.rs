//! Cluster API in a lab: its kinds, its webhooks and its managers.

use std::net::TcpStream;

use reqwest::Method;
use serde_json::{Value, json};

use super::Lab;
use crate::support::process::free_port;
use crate::support::{documents, eventually, plural, read, text};
use crate::tools;

impl Lab {
    /// Installs the CRDs and webhooks of that version and starts its managers, in place of any that run.
    pub fn install_capi(&self, capi: &'static str) {
        self.install_capi_with(capi, Default::default());
    }

    /// With more flags for the core, the bootstrap and the control-plane manager.
    pub(super) fn install_capi_with(&self, capi: &'static str, more: [String; 3]) {
        let (tools, names) = (tools::capi(capi), ["core", "bootstrap", "controlplane"]);
        self.stop_managers();
        self.state().capi = capi;
        let ports = names.map(|_| free_port());
        for (name, port) in names.into_iter().zip(ports) {
            for mut object in documents(&read(tools.join(format!("{name}.yaml")))) {
                if object["kind"] == "CustomResourceDefinition"
                    || text(&object["kind"]).ends_with("WebhookConfiguration")
                {
                    self.point_at(&mut object, port);
                    // `clusterctl move` takes what has this label.
                    object["metadata"]["labels"]["clusterctl.cluster.x-k8s.io"] = "".into();
                    self.apply_raw(&object);
                }
            }
        }
        self.add_kinds(&[
            "LabCluster",
            "LabMachine",
            "LabMachinePool",
            "DevCluster",
            "DevMachine",
            "DockerCluster",
            "DockerMachine",
        ]);
        for (name, port, more) in itertools::izip!(names, ports, more) {
            let mut flags = format!(
                "--kubeconfig=kubeconfig --webhook-port={port} --webhook-cert-dir=tls --health-addr=0 --diagnostics-address=0 \
                 --kube-api-qps=500 --kube-api-burst=500 --feature-gates=ClusterTopology=true,RuntimeSDK=true,KubeadmBootstrapFormatIgnition=true"
            );
            if capi == tools::PREBUILT_CAPI {
                flags +=
                    ",ClusterClassInlineTemplates=true,ClusterTopologyWorkerVersionPinning=true";
            }
            if name == "core" {
                flags += " --runtime-extension-client-cert-file=tls/tls.crt --runtime-extension-client-key-file=tls/tls.key";
            }
            flags += &format!(" {more}");
            let manager = self.start(
                name,
                tools.join(name),
                &flags.split_whitespace().collect::<Vec<_>>(),
            );
            self.state().managers.push(manager);
        }
        for port in ports {
            eventually(|| {
                TcpStream::connect(("127.0.0.1", port)).map_err(|error| error.to_string())
            });
        }
    }

    pub fn stop_managers(&self) {
        self.state().managers.clear();
    }

    /// There is no Service network, so each reference to a Service becomes a URL.
    pub fn point_at(&self, object: &mut Value, port: u16) {
        match object {
            Value::Object(fields) => match fields
                .get_mut("clientConfig")
                .filter(|config| config["service"]["name"].is_string())
            {
                Some(config) => {
                    let url = format!(
                        "https://127.0.0.1:{port}{}",
                        config["service"]["path"].as_str().unwrap_or_default()
                    );
                    *config = json!({"url": url, "caBundle": self.pki.bundle()});
                }
                None => fields
                    .values_mut()
                    .for_each(|field| self.point_at(field, port)),
            },
            Value::Array(all) => all.iter_mut().for_each(|item| self.point_at(item, port)),
            _ => {}
        }
    }

    /// Those that the classes in `clusterclass/` use.
    pub fn add_cloud_kinds(&self) {
        for provider in ["AWS", "Azure", "VSphere"] {
            self.add_kinds(&[&format!("{provider}Cluster"), &format!("{provider}Machine")]);
        }
    }

    /// The tests play the infrastructure provider, whose kinds have no schema here.
    pub fn add_kinds(&self, kinds: &[&str]) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let versions = ["v1beta1", "v1beta2"]
            .map(|name| json!({"name": name, "served": true, "storage": name == "v1beta1", "schema": schema}));
        let mut labels =
            json!({"clusterctl.cluster.x-k8s.io": "", "cluster.x-k8s.io/v1beta1": "v1beta1"});
        if self.api() == "v1beta2" {
            labels["cluster.x-k8s.io/v1beta2"] = "v1beta2".into();
        }
        for kind in kinds
            .iter()
            .flat_map(|kind| [kind.to_string(), format!("{kind}Template")])
        {
            let (group, plural) = ("infrastructure.cluster.x-k8s.io", plural(&kind));
            self.apply_raw(&json!({
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("{plural}.{group}"), "labels": labels},
                "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions},
            }));
            eventually(|| {
                self.request(
                    Method::GET,
                    &format!("/apis/{group}/v1beta1/{plural}"),
                    &Value::Null,
                )
            });
        }
    }
}
