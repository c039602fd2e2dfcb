//! `poolSelector`, and pools that shadow a class's own ranges.

use crate::site::{Site, pooled};
use crate::support::assert_has;
use crate::support::fixtures::{Setup, setup};

fn selecting(selector: &str) -> Setup {
    pooled().with(&format!("settings: {{poolSelector: '{selector}'}}"))
}

fn labelled(name: &str, labels: &str) -> Setup {
    setup(&format!(
        "name: {name}, cluster: {{metadata: {{labels: {{{labels}}}}}}}"
    ))
}

#[test]
fn the_selector_has_kubectls_syntax() {
    let selectors = [
        ("mesh", "mesh: east", "tier: gold"),
        ("!solo", "", "solo: any"),
        ("mesh=east", "mesh: east", "mesh: west"),
        ("mesh==east", "mesh: east", ""),
        ("mesh!=east", "", "mesh: east"),
        ("mesh in (east, west)", "mesh: west", "mesh: north"),
        ("mesh notin (east,west)", "", "mesh: west"),
        (
            "example.com/mesh, tier=gold",
            "example.com/mesh: a, tier: gold",
            "tier: gold",
        ),
    ];
    let site = Site::new();
    for (index, (selector, selected, unselected)) in selectors.into_iter().enumerate() {
        site.apply_class(&selecting(selector)).admitted();
        site.run(&labelled(&format!("in-{index}"), selected));
        site.run(&labelled(&format!("out-{index}"), unselected));
        let block = format!("10.{}.0.0/16", 128 + index);
        assert_eq!(site.pods(&format!("in-{index}")), block, "{selector}");
        assert_eq!(
            site.pods(&format!("out-{index}")),
            "10.244.0.0/16",
            "{selector}"
        );
    }
}

#[test]
fn a_selector_that_cannot_be_read_is_refused() {
    let site = Site::with(&selecting("mesh"));
    for selector in ["mesh in (east", "=east", "mesh east"] {
        site.apply_class(&selecting(selector))
            .refused("invalid-setting");
    }
}

#[test]
fn unselected_clusters_share_the_classs_ranges_and_claim_nothing() {
    let site = Site::new();
    site.apply_class(&selecting("mesh").with("settings: {pods: 10.32.0.0/14}"))
        .not_warned("setting-unused");
    assert_eq!(site.deal("a"), "10.32.0.0/14");
    site.apply_cluster(&setup("name: b")).admitted();
    site.settle("b").unwrap();
    assert_eq!(site.pods("b"), "10.32.0.0/14");
    assert!(site.claim(&site.cluster("b")).is_null());
}

#[test]
fn an_unselected_cluster_collides_with_nobody_but_its_range_is_not_dealt() {
    let site = Site::with(&selecting("mesh"));
    site.run(&labelled("a", "mesh: east"));
    site.run(&setup("name: solo, pods: [10.128.0.0/15]"));
    site.run(&labelled("b", "mesh: east"));
    assert_eq!(site.pods("b"), "10.130.0.0/16");
    let taker = labelled("c", "mesh: east").with("pods: [10.130.0.0/16]");
    site.apply_cluster(&taker).refused("pool-collision");
}

#[test]
fn a_block_stays_held_when_its_cluster_loses_the_label() {
    let site = Site::with(&selecting("mesh"));
    site.run(&labelled("a", "mesh: east"));
    site.edit("a", "metadata: {labels: null}").admitted();
    site.run(&labelled("b", "mesh: east"));
    assert_eq!(site.pods("a"), "10.128.0.0/16");
    assert_eq!(site.pods("b"), "10.129.0.0/16");
}

#[test]
fn a_pool_that_shadows_the_classs_own_ranges_is_warned_of() {
    let site = Site::new();
    site.apply_config("podPool: '10.128.0.0/9:16', servicePool: '172.20.0.0/14:20'")
        .admitted();
    for own in [
        "pods: 10.32.0.0/14",
        "pods: none",
        "services: 10.96.0.0/16",
        "services: none",
    ] {
        let class = setup(&format!("settings: {{{own}}}"));
        let key = own.split(':').next().unwrap();
        assert_has(&site.apply_class(&class).warned("setting-unused"), &[key]);
    }
    let cleared = setup("settings: {pods: 10.32.0.0/14, podPool: ''}");
    site.apply_class(&cleared).not_warned("setting-unused");
}

#[test]
fn so_is_a_pool_that_the_extension_config_gains() {
    let site = Site::with(&setup("settings: {pods: 10.32.0.0/14}"));
    site.apply_config("podPool: '10.128.0.0/9:16'")
        .warned("setting-unused");
}

#[test]
fn a_selector_without_a_pool_is_warned_of() {
    let class = setup("settings: {poolSelector: mesh}");
    assert_has(
        &Site::new().apply_class(&class).warned("setting-unused"),
        &["poolSelector"],
    );
}

#[test]
fn a_block_is_claimed_only_if_it_is_written() {
    for class in ["settings: {pods: none}", "settings: {pods: 10.32.0.0/14}"] {
        let site = Site::with(&setup(class));
        site.force_config("podPool: '10.128.0.0/9:16'");
        site.apply_cluster(&setup("")).admitted();
        site.settle("blue").unwrap();
        let claim = site.claim(&site.cluster("blue")).to_string();
        let is_written = site.pods("blue") == "10.128.0.0/16";
        assert_eq!(
            claim.contains("10.128.0.0/16"),
            is_written,
            "{class}: {claim}"
        );
    }
}
