//! Properties of the patches, over random requests.

mod requests;

use std::collections::BTreeMap;

use itertools::Itertools;
use json_patch::Patch;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use self::requests::{ITEMS, NOT_KUBEADM, any_request};
use crate::capi::TopologyRequest;
use crate::distro::{ForChecks, ForPatches, ItemPatch, generate};
use crate::json::differences;
use crate::network::Defaults;

/// The fields that classnet may write.
const OURS: [&str; 9] = [
    "clusterConfiguration.networking.",
    "clusterConfiguration.controlPlaneEndpoint",
    "clusterConfiguration.apiServer.certSANs",
    "clusterConfiguration.controllerManager.extraArgs",
    "initConfiguration.skipPhases",
    "joinConfiguration.skipPhases",
    "joinConfiguration.caCertPath",
    "joinConfiguration.discovery.bootstrapToken.apiServerEndpoint",
    "metadata.annotations.controlplane.cluster.x-k8s.io/skip-",
];

/// By the item's uid.
fn patches_of(request: &TopologyRequest, body: &str) -> BTreeMap<String, Patch> {
    let TopologyRequest { settings, topology } = request;
    let mut patches = BTreeMap::new();
    let generated = generate(topology, body.as_bytes(), &Defaults::parse(settings), true).unwrap();
    for ItemPatch { item, patch, .. } in generated {
        patches.insert(topology.items[item].uid.clone(), patch);
    }
    patches
}

fn patches(request: &Value) -> BTreeMap<String, Patch> {
    let body = request.to_string();
    patches_of(
        &TopologyRequest::parse::<ForPatches>(body.as_bytes()).unwrap(),
        &body,
    )
}

/// The request with its patches applied.
fn patched(request: &Value) -> Value {
    let mut patched = request.clone();
    for (uid, patch) in patches(request) {
        let index: usize = uid.parse().unwrap();
        json_patch::patch(&mut patched["items"][index]["object"], &patch).unwrap();
    }
    patched
}

/// Without this, the properties could hold for lack of patches.
#[test]
fn most_requests_get_a_patch() {
    let mut runner = TestRunner::deterministic();
    let requests = any_request();
    let mut changed = 0;
    for _ in 0..1000 {
        let request = requests.new_tree(&mut runner).unwrap().current();
        if patched(&request) != request {
            changed += 1;
        }
    }
    assert!(changed > 900, "{changed}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn each_patch_applies_and_a_second_pass_yields_none(request in any_request()) {
        prop_assert_eq!(patches(&patched(&request)), BTreeMap::new());
    }

    #[test]
    fn nothing_outside_classnets_fields_changes_and_nothing_is_lost(request in any_request()) {
        let before = &request["items"];
        let after = &patched(&request)["items"];
        prop_assert_eq!(&before[NOT_KUBEADM], &after[NOT_KUBEADM]);
        let empties = [json!({}), json!([]), json!(""), Value::Null];
        for index in 0..ITEMS {
            for change in differences("", &before[index], &after[index]) {
                let is_ours = OURS.iter().any(|field| change.field.contains(field));
                prop_assert!(is_ours, "{change:?}");
                prop_assert!(!empties.contains(&change.new), "{change:?}");
                if let Value::Array(new) = &change.new
                    && !change.field.ends_with("extraArgs")
                {
                    let old = change.old.as_array().cloned().unwrap_or_default();
                    prop_assert!(new.starts_with(&old), "{change:?}");
                    prop_assert!(new.iter().all_unique(), "{change:?}");
                }
            }
        }
    }

    #[test]
    fn the_order_of_items_is_irrelevant(
        request in any_request(),
        order in Just(Vec::from_iter(0..ITEMS)).prop_shuffle(),
    ) {
        let mut shuffled = request.clone();
        for (to, from) in order.into_iter().enumerate() {
            shuffled["items"][to] = request["items"][from].clone();
        }
        prop_assert_eq!(patches(&shuffled), patches(&request));
    }

    #[test]
    fn what_a_request_skips_changes_no_patch(request in any_request()) {
        let body = request.to_string();
        let mut whole = TopologyRequest::parse::<ForChecks>(body.as_bytes()).unwrap();
        for (index, item) in whole.topology.items.iter_mut().enumerate() {
            item.object = request["items"][index]["object"].clone().into();
        }
        prop_assert_eq!(patches(&request), patches_of(&whole, &body));
    }
}
