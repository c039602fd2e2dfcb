//! Dealing blocks, and the claims that keep replicas from dealing one twice.

use std::collections::BTreeSet;

use serde_json::json;

use crate::api::{CAUSE, Verb};
use crate::site::{Site, pooled, wait_until};
use crate::support::assert_has;
use crate::support::fixtures::setup;

#[test]
fn each_cluster_gets_the_lowest_free_block() {
    let site = Site::with(&pooled().with("settings: {reserved: vpn=10.129.128.0/24}"));
    assert_eq!(site.deal("a"), "10.128.0.0/16");
    assert_eq!(site.deal("b"), "10.130.0.0/16");
    site.run(&setup("name: c, pods: [10.131.0.0/17]"));
    assert_eq!(site.deal("d"), "10.132.0.0/16");
}

#[test]
fn two_replicas_at_once_deal_no_block_twice() {
    let mut site = Site::with(&pooled());
    site.add_replica();
    let names: Vec<_> = (0..10).map(|index| format!("c-{index}")).collect();
    for name in &names {
        site.apply_cluster(&setup(&format!("name: {name}")))
            .admitted();
    }
    std::thread::scope(|scope| {
        for (index, name) in names.iter().enumerate() {
            let site = &site;
            scope.spawn(move || site.settle_at(index % 2, name).unwrap());
        }
    });
    let blocks: BTreeSet<_> = names.iter().map(|name| site.pods(name)).collect();
    assert_eq!(blocks.len(), names.len(), "{blocks:?}");
}

#[test]
fn a_claim_outlasts_a_crash_before_the_cluster_is_written() {
    let mut site = Site::with(&pooled());
    site.apply_cluster(&setup("name: a")).admitted();
    site.api.fail(Verb::Patch, "clusters");
    site.before_create(&site.cluster("a")).unwrap_err();
    site.api.recover();
    site.crash();
    assert_eq!(site.deal("b"), "10.129.0.0/16");
    site.start("a");
    assert_eq!(site.pods("a"), "10.128.0.0/16");
}

#[test]
fn no_block_is_written_that_could_not_be_claimed() {
    let site = Site::with(&pooled());
    site.apply_cluster(&setup("")).admitted();
    site.api.fail(Verb::Create, "configmaps");
    site.api.fail(Verb::Replace, "configmaps");
    assert_has(
        &site.before_create(&site.cluster("blue")).unwrap_err(),
        &[CAUSE],
    );
    assert_eq!(site.pods("blue"), "");
}

#[test]
fn a_cluster_waits_for_a_full_pool_until_a_block_is_free_or_the_pool_grows() {
    let site = Site::with(&setup("settings: {podPool: '10.128.0.0/15:16'}"));
    site.deal("a");
    site.deal("b");
    for name in ["c", "d"] {
        site.apply_cluster(&setup(&format!("name: {name}")))
            .admitted();
        site.held(name, "pool-exhausted");
    }
    site.delete("a");
    wait_until("c is let go", || site.settle("c").is_ok());
    assert_eq!(site.pods("c"), "10.128.0.0/16");
    site.held("d", "pool-exhausted");
    site.apply_class(&pooled()).admitted();
    site.start("d");
    assert_eq!(site.pods("d"), "10.130.0.0/16");
}

#[test]
fn a_cluster_that_an_error_holds_gives_its_block_back() {
    let site = Site::with(&pooled());
    site.apply_cluster(&setup("")).admitted();
    site.settle("blue").unwrap();
    assert_has(
        &site.claim(&site.cluster("blue")).to_string(),
        &["10.128.0.0/16"],
    );
    site.force_cluster(&setup("values: {skipPhases: {join: [prefligt]}}"));
    site.held("blue", "unknown-phase");
    assert_eq!(site.pods("blue"), "");
    assert_eq!(site.deal("next"), "10.128.0.0/16");
}

#[test]
fn a_running_cluster_needs_no_claim_and_no_ledger() {
    let mut site = Site::with(&pooled());
    site.deal("a");
    site.deal("b");
    let cluster = site.cluster("a");
    site.wait_until_unclaimed(&cluster);
    site.api.delete(&Site::ledger_place());
    site.crash();
    assert_eq!(site.deal("c"), "10.130.0.0/16");
}

#[test]
fn a_ledger_of_an_unknown_format_is_neither_used_nor_overwritten() {
    let mut site = Site::without_replicas();
    let ledger = site.api.put(json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "classnet-claims", "namespace": "classnet-system"},
        "data": {"format": "99"},
    }));
    site.force_class(&pooled());
    site.force_cluster(&setup(""));
    site.add_replica();
    let message = site.before_create(&site.cluster("blue")).unwrap_err();
    assert_has(&message, &["classnet-claims", "99"]);
    assert_eq!(site.api.get(&Site::ledger_place()), Some(ledger));
}

#[test]
fn full_config_map_blocks_new_claims_with_a_finding_and_loses_none() {
    let mut site = Site::with(&pooled());
    site.deal("a");
    site.wait_until_unclaimed(&site.cluster("a"));
    let mut ledger = site.api.get(&Site::ledger_place()).unwrap();
    // These claims of another pool leave less than one claim's size of the 1 MiB.
    for index in 0..512 {
        let entry =
            json!({"namespace": "moved", "name": "", "unique": ["172.16.0.0/16"], "moved": true});
        let name = format!("{index:x<width$}", width = 2048 - entry.to_string().len());
        let entry = entry
            .to_string()
            .replace(r#""name":"""#, &format!(r#""name":"{name}""#));
        ledger["data"][format!("uid-{index}")] = entry.into();
    }
    let last = ledger["data"]
        .as_object_mut()
        .unwrap()
        .remove("uid-511")
        .unwrap();
    ledger["data"]["uid-511"] = last
        .as_str()
        .unwrap()
        .replacen(&"x".repeat(32), "", 1)
        .into();
    site.api.put(ledger);

    site.apply_cluster(&setup("name: b")).admitted();
    assert_has(
        &site.held("b", "pool-exhausted"),
        &["classnet-claims is full", "classnet release"],
    );
    site.mark_for_move("a");
    site.delete("a");
    wait_until("the claim of a is stored", || {
        site.moved().contains(&"a".into())
    });
    site.crash();

    let obsolete = site.moved().into_iter().filter(|name| name != "a").take(40);
    let obsolete: Vec<_> = obsolete.map(|name| format!("moved/{name}")).collect();
    site.command(&format!("release {}", obsolete.join(" ")))
        .ok();
    assert_eq!(
        site.api.get(&Site::ledger_place()).unwrap()["data"]["format"],
        "1"
    );
    site.start("b");
    assert_eq!(site.pods("b"), "10.129.0.0/16");
}
