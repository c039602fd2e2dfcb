//! k0s in pods of the management cluster.

use serde_json::Value;

use super::table::{Blocks, CreateOnlyValue, Layout, Override, Table, View, Way, at, read_port};
use super::{TemplateKind, k0s};

const CONFIG: &str = "/k0sConfig";

pub const K0SMOTRON: Table = Table {
    name: "k0smotron",
    kinds: &[TemplateKind::control_plane("K0smotronControlPlaneTemplate")],
    layout,
    limits: |it| k0s::limits(it, CONFIG, flags(&it.view.version)),
    has_machines: false,
    host_fields: &["/ingress/apiHost", "/externalAddress"],
    read_create_only_values: read_endpoint,
    caveats: &[],
    ..k0s::K0S
};

fn flags(version: &str) -> &'static str {
    match version {
        "v1beta1" => "/controllerPlaneFlags",
        _ => "/controlPlaneFlags",
    }
}

fn layout(settings: &Value, version: &str) -> Layout {
    let (way, port, usual_port) = match at(settings, "/ingress").is_null() {
        true => (Way::own("/externalAddress"), "/service/apiPort", 30443),
        false => (
            Way::default().and_reading("/ingress/apiHost"),
            "/ingress/port",
            443,
        ),
    };
    Layout {
        endpoint: Override::Host {
            way,
            method: None,
            has_other_way: false,
            ports: vec![read_port(settings, port).unwrap_or(usual_port)],
        },
        ..k0s::layout(CONFIG, flags(version), Blocks::All)
    }
}

fn read_endpoint(view: &View) -> Vec<CreateOnlyValue> {
    let read =
        |name, pointer, default| CreateOnlyValue::read(view, name, pointer, default).in_endpoint();
    let mut values = vec![read("ingress host", "/ingress/apiHost", Some("none"))];
    if !view.at("/ingress").is_null() {
        values.push(read("ingress port", "/ingress/port", Some("443")));
        return values;
    }
    values.push(read("port", "/service/apiPort", Some("30443")));
    let address = read("address", "/externalAddress", None);
    if address.value.is_none() {
        values.push(read("Service type", "/service/type", Some("ClusterIP")));
    }
    values.push(address);
    values
}
