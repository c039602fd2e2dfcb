//! Azure AKS, through a ManagedCluster of the Azure Service Operator among the template's resources.

use serde_json::Value;

use super::table::{Blocks, CreateOnlyValue, Dns, DnsForm, Layout, Table, View, Way, at};
use super::{TemplateKind, aks};
use crate::json::items;

pub const ASO: Table = Table {
    name: "AKS with ASO",
    kinds: &[TemplateKind::managed("AzureASOManagedControlPlaneTemplate")],
    layout,
    other_settings: r#"{"resources": [{"kind": "ManagedCluster", "spec": {"networkProfile": {"networkPlugin": "azure"}}}]}"#,
    limits: aks::azure_limits,
    find_rejected_fields: |_, _| Vec::new(),
    read_create_only_values,
    caveats: &[(
        "resources",
        "goes to Azure as it is, and Azure may reject it or reimage nodes for it",
    )],
    ..aks::AKS
};

/// Returns the JSON pointer of the ManagedCluster's `spec`.
fn find_managed_cluster(settings: &Value) -> Option<String> {
    let mut resources = items(&settings["resources"]).iter();
    let index = resources.position(|resource| resource["kind"] == "ManagedCluster")?;
    Some(format!("/resources/{index}/spec"))
}

fn read_create_only_values(view: &View) -> Vec<CreateOnlyValue> {
    let Some(spec) = find_managed_cluster(&view.settings) else {
        return Vec::new();
    };
    let read = |name, field, default| {
        CreateOnlyValue::read(view, name, &format!("{spec}/{field}"), default)
    };
    vec![
        read("DNS prefix", "dnsPrefix", Some("none")).in_endpoint(),
        read("subdomain", "fqdnSubdomain", Some("none")).in_endpoint(),
        read("region", "location", None).in_endpoint(),
        read(
            "private access",
            "apiServerAccessProfile/enablePrivateCluster",
            None,
        )
        .in_endpoint(),
    ]
}

fn layout(settings: &Value, _: &str) -> Layout {
    let mut layout = Layout {
        pods: Way::spec(Blocks::First),
        services: Way::spec(Blocks::First),
        is_ipv4_only: true,
        patches_first_range_only: true,
        ..Layout::default()
    };
    // An inline patch may add the resources.
    let Some(spec) = find_managed_cluster(settings) else {
        return layout;
    };
    let profile = format!("{spec}/networkProfile");
    let build_way = |field| Way {
        additional_ranges: Some(format!("{profile}/{field}s")),
        ..Way::spec(Blocks::First).and_reading(format!("{profile}/{field}"))
    };
    layout.pods = match aks::pod_blocks(at(settings, &profile), "kubenet") {
        Blocks::None => Way::default(),
        _ => build_way("podCidr"),
    };
    layout.services = build_way("serviceCidr");
    layout.dns = Some(Dns {
        place: format!("{profile}/dnsServiceIP"),
        form: DnsForm::Text,
        may_be_elsewhere: false,
    });
    layout
}
