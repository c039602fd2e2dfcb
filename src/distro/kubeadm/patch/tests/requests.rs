//! Random `GeneratePatches` requests. The uid of each item is its index.

use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::json::put;

pub const ITEMS: usize = 5;
const CONTROL_PLANE: usize = 0;
/// The item of another bootstrap provider.
pub const NOT_KUBEADM: usize = 1;
const MACHINE_POOL: usize = 3;

pub fn any_request() -> impl Strategy<Value = Value> {
    let items = prop_oneof![any_items("v1beta1"), any_items("v1beta2")];
    (any_settings(), any_variables(), items).prop_map(|(settings, variables, items)| {
        json!({"settings": settings, "variables": variables, "items": items})
    })
}

/// An object with some of these fields, whose paths have slashes.
fn some_of(fields: Vec<(&'static str, Value)>) -> BoxedStrategy<Value> {
    let count = 0..=fields.len();
    subsequence(fields, count).prop_map(object_of).boxed()
}

fn object_of(fields: Vec<(&str, Value)>) -> Value {
    let mut object = json!({});
    for (path, value) in fields {
        let keys: Vec<_> = path.split('/').collect();
        put(&mut object, &keys, value);
    }
    object
}

fn any_settings() -> impl Strategy<Value = Value> {
    some_of(vec![
        ("defaults", json!("always")),
        ("pods", json!("10.32.0.0/14")),
        ("nodeMaskSize.ipv4", json!("23")),
        ("controlPlaneEndpoint", json!("{cluster}.example")),
        ("certSANs", json!("a.example b.example a.example")),
        ("skipPhases.init", json!("addon/kube-proxy")),
        ("skipPhases.join", json!("preflight")),
    ])
}

fn any_variables() -> impl Strategy<Value = Value> {
    let networking = some_of(vec![
        ("ipFamily", json!("DualStack")),
        ("dnsDomain", json!("own.example")),
        ("nodeMaskSize", json!({"ipv4": 26, "ipv6": 64})),
        (
            "controlPlaneEndpoint",
            json!({"host": "2001:db8::1", "port": 443}),
        ),
        ("certSANs", json!(["b.example", "c.example"])),
    ]);
    let phases = some_of(vec![
        ("init", json!(["addon", "preflight"])),
        ("join", json!([])),
    ]);
    let record = json!({
        "version": 1,
        "uid": "a",
        "clusterHost": "own.example",
        "controlPlaneEndpoint": {"value": "192.0.2.10", "origin": "class"},
    });
    let annotations = json!({"classnet.dev/record": record.to_string()});
    let cluster = some_of(vec![
        ("network/pods", json!(["10.1.0.0/16"])),
        ("metadata/annotations", annotations),
    ]);
    (networking, phases, cluster).prop_map(|(networking, phases, mut cluster)| {
        cluster["name"] = "blue".into();
        json!([
            {"name": "networking", "value": networking},
            {"name": "skipPhases", "value": phases},
            {"name": "builtin", "value": {"cluster": cluster}},
        ])
    })
}

fn any_items(holder_api: &'static str) -> impl Strategy<Value = Vec<Value>> {
    let items = (0..ITEMS).map(|index| any_item(index, holder_api));
    items.collect::<Vec<_>>()
}

fn any_item(index: usize, holder_api: &'static str) -> impl Strategy<Value = Value> {
    // A newer Cluster API still takes older templates.
    let template = prop_oneof![
        any_template(index, "v1beta1"),
        any_template(index, holder_api)
    ];
    let phases = some_of(vec![("join", json!(["check-etcd", "preflight"]))]);
    let overrides = phases.prop_map(|phases| json!([{"name": "skipPhases", "value": phases}]));
    let holder = match index {
        CONTROL_PLANE => "Cluster",
        MACHINE_POOL => "MachinePool",
        _ => "MachineDeployment",
    };
    let api_version = format!("cluster.x-k8s.io/{holder_api}");
    (template, option::of(overrides)).prop_map(move |(template, overrides)| {
        json!({
            "uid": index.to_string(),
            "holderReference": {"apiVersion": api_version, "kind": holder},
            "object": template,
            "variables": overrides,
        })
    })
}

fn any_template(index: usize, api: &'static str) -> impl Strategy<Value = Value> {
    let (group, kind) = match index {
        CONTROL_PLANE => ("controlplane", "KubeadmControlPlaneTemplate"),
        NOT_KUBEADM => ("bootstrap", "RKE2ConfigTemplate"),
        _ => ("bootstrap", "KubeadmConfigTemplate"),
    };
    let api_version = format!("{group}.cluster.x-k8s.io/{api}");
    option::weighted(0.875, any_kubeadm_spec(api)).prop_map(move |spec| {
        let mut template = json!({"apiVersion": api_version, "kind": kind});
        if let Some(mut spec) = spec {
            if index == CONTROL_PLANE {
                spec = json!({"kubeadmConfigSpec": spec});
            }
            template["spec"] = json!({"template": {"spec": spec}});
        }
        template
    })
}

fn any_kubeadm_spec(api: &'static str) -> impl Strategy<Value = Value> {
    let flags = select(vec!["v", "node-cidr-mask-size-ipv4", "node-cidr-mask-size"]);
    flags.prop_flat_map(move |flag| {
        let fields = kubeadm_fields(api, flag);
        // Few fields leave parents missing, which is the harder case.
        let few = subsequence(fields.clone(), 0..=3).prop_map(object_of);
        prop_oneof![few, some_of(fields)]
    })
}

fn kubeadm_fields(api: &str, flag: &str) -> Vec<(&'static str, Value)> {
    let flags = if api == "v1beta1" {
        json!({flag: "25"})
    } else {
        json!([{"name": flag, "value": "25"}])
    };
    vec![
        ("unknown", json!({"kept": [1]})),
        ("clusterConfiguration/apiServer", json!({})),
        (
            "clusterConfiguration/apiServer/certSANs",
            json!(["b.example", "own.example"]),
        ),
        ("clusterConfiguration/controllerManager/extraArgs", flags),
        (
            "clusterConfiguration/controlPlaneEndpoint",
            json!("192.0.2.99:6443"),
        ),
        ("initConfiguration/skipPhases", json!(["preflight"])),
        ("joinConfiguration/skipPhases", json!(["preflight"])),
        (
            "joinConfiguration/discovery/file/kubeConfigPath",
            json!("/a"),
        ),
        ("joinConfiguration/nodeRegistration", json!({})),
        ("joinConfiguration/timeouts", json!({"discoverySeconds": 9})),
        (
            "joinConfiguration/discovery/bootstrapToken/apiServerEndpoint",
            json!("192.0.2.98:6443"),
        ),
        ("initConfiguration/localAPIEndpoint/bindPort", json!(8443)),
        ("initConfiguration/nodeRegistration/name", json!("a")),
    ]
}
