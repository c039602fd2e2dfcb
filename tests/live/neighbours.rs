//! Endpoints from a pool, the published values, and add-ons.

use serde_json::{Value, json};

use crate::api::{Place, Verb};
use crate::site::{Site, wait_until, without_class};
use crate::support::fixtures::{Setup, setup};
use crate::support::{assert_has, text};

fn pooled() -> Setup {
    setup("settings: {endpointPool: 192.0.2.10-192.0.2.11}")
}

fn host(site: &Site, name: &str) -> Value {
    site.cluster(name)["spec"]["controlPlaneEndpoint"]["host"].take()
}

#[track_caller]
fn deal(site: &Site, name: &str) -> Value {
    site.deal(name);
    host(site, name)
}

fn at(host: &str) -> String {
    format!("cluster: {{spec: {{controlPlaneEndpoint: {{host: {host}, port: 6443}}}}}}")
}

#[test]
fn a_full_pool_holds_a_cluster_until_another_is_deleted() {
    let site = Site::with(&pooled());
    assert_eq!(
        [deal(&site, "a"), deal(&site, "b")],
        ["192.0.2.10", "192.0.2.11"]
    );
    site.apply_cluster(&setup("name: c")).admitted();
    assert_has(
        &site.held("c", "pool-exhausted"),
        &["192.0.2.10-192.0.2.11"],
    );
    assert_eq!(host(&site, "c"), Value::Null);
    site.delete("a");
    wait_until("the address is free", || site.settle("c").is_ok());
    assert_eq!(host(&site, "c"), "192.0.2.10");
}

#[test]
fn an_address_that_any_cluster_has_is_not_dealt() {
    let site = Site::with(&pooled());
    site.force_cluster(&without_class(
        &setup("name: outsider").with(&at("192.0.2.10")),
    ));
    assert_eq!(deal(&site, "a"), "192.0.2.11");
}

#[test]
fn a_cluster_that_moved_away_keeps_its_address_until_it_is_released() {
    let mut site = Site::with(&pooled());
    deal(&site, "a");
    let moved = site.cluster("a");
    site.pause("a");
    site.mark_for_move("a");
    site.delete("a");
    site.wait_until_moved(&moved);
    site.crash();
    assert_eq!(deal(&site, "b"), "192.0.2.11");
    assert_has(&site.command("release default/a").ok().out, &["192.0.2.10"]);
    assert_eq!(deal(&site, "c"), "192.0.2.10");
}

#[test]
fn an_address_is_taken_back_from_a_cluster_that_comes_to_be_held() {
    let site = Site::with(&pooled());
    site.apply_cluster(&setup("name: a")).admitted();
    site.settle("a").unwrap();
    site.force_edit(
        "a",
        "spec: {clusterNetwork: {services: {cidrBlocks: [127.0.0.0/16]}}}",
    );
    site.held("a", "special-range");
    assert_eq!(host(&site, "a"), Value::Null);
    assert!(!site.cluster("a").to_string().contains("endpoint-host\":\""));
    assert_eq!(deal(&site, "b"), "192.0.2.10");
}

#[test]
fn the_endpoint_and_the_published_values_are_fixed() {
    let site = Site::with(&pooled());
    deal(&site, "a");
    site.edit("a", "spec: {controlPlaneEndpoint: {host: 192.0.2.11}}")
        .refused("create-only-changed");
    for name in ["endpoint-host", "endpoint-port", "dns-address", "no-proxy"] {
        for value in ["null", "other"] {
            let edit = format!("metadata: {{annotations: {{classnet.dev/{name}: {value}}}}}");
            site.edit("a", &edit).refused("record-changed");
        }
    }
}

#[test]
fn adopt_publishes_on_a_cluster_that_has_only_a_record() {
    let site = Site::with(&setup(""));
    site.run(&setup(&at("192.0.2.10")));
    let published = site.cluster("blue")["metadata"]["annotations"].take();
    assert_eq!(published["classnet.dev/dns-address"], "10.96.0.10");
    site.force_edit(
        "blue",
        "metadata: {annotations: {classnet.dev/endpoint-host: null, classnet.dev/endpoint-port: null, classnet.dev/dns-address: null, classnet.dev/no-proxy: null}}",
    );
    let patch = site.command("adopt").ok().json()["steps"][0]["edits"][0]["patch"].take();
    site.edit("blue", &format!("metadata: {}", patch["metadata"]))
        .admitted();
    assert_eq!(site.cluster("blue")["metadata"]["annotations"], published);
}

#[test]
fn a_second_cluster_on_an_endpoint_is_warned_without_a_name_from_another_namespace() {
    let site = Site::with(&setup(""));
    site.force_cluster(&setup(&at("192.0.2.10")).with("cluster: {metadata: {namespace: other}}"));
    let second = setup("name: second").with(&at("192.0.2.10"));
    wait_until("the watch has seen it", || {
        let warnings = site.apply_cluster(&second).admitted().warnings.concat();
        site.delete("second");
        warnings.contains("is also that of") && !warnings.contains("blue")
    });
}

#[test]
fn a_claim_that_is_not_served_holds_its_cluster_with_the_reason() {
    let site = Site::with(&setup(
        "settings: {endpointPool: 'ipam:InClusterIPPool/vips'}",
    ));
    site.apply_cluster(&setup("")).admitted();
    assert_has(
        &site.held("blue", "endpoint-pending"),
        &["no provider has answered"],
    );
    let mut claim = site.api.all("IPAddressClaim").remove(0);
    claim["status"] =
        json!({"conditions": [{"type": "Ready", "status": "False", "reason": "PoolExhausted"}]});
    let mut claim = site.api.put(claim);
    insta::assert_snapshot!(
        site.held("blue", "endpoint-pending")
            .replace(text(&claim["metadata"]["name"]), "CLAIM")
    );
    assert_eq!(host(&site, "blue"), Value::Null);

    site.api.put(json!({"kind": "IPAddress", "metadata": {"name": "vip", "namespace": "default"}, "spec": {"address": "192.0.2.7"}}));
    claim["status"] = json!({"addressRef": {"name": "vip"}});
    site.api.put(claim);
    site.start("blue");
    assert_eq!(host(&site, "blue"), "192.0.2.7");
    assert_eq!(site.api.all("IPAddressClaim").len(), 1);
}

#[test]
fn a_chart_that_does_not_fit_holds_only_a_new_cluster() {
    let class = setup("settings: {podPool: '10.128.0.0/9:16'}, charts: {flannel: ''}");
    let site = Site::with(&class);
    site.deal("running");
    site.force(class.neighbours().remove(0));
    site.apply_cluster(&setup("name: new"))
        .refused("addon-refuses-range");
    site.force_cluster(&setup("name: new"));
    site.held("new", "addon-refuses-range");

    site.apply_cluster(&setup("name: running, replicas: 2"))
        .admitted();
    let lists = site.api.count(Verb::List, "helmchartproxies");
    site.reconciled("running");
    assert_eq!(site.api.count(Verb::List, "helmchartproxies"), lists);

    site.api
        .delete(&Place::new("HelmChartProxy", "default", "flannel"));
    site.start("new");
}

#[test]
fn charts_that_cannot_be_listed_are_a_warning() {
    let site = Site::with(&setup(""));
    site.api.fail(Verb::List, "helmchartproxies");
    let warning = site.apply_cluster(&setup("")).warned("not-evaluated");
    assert_has(&warning, &["add-ons were not checked"]);
    site.start("blue");
}

#[test]
fn a_block_avoids_a_nameserver_in_any_machine_template() {
    let class =
        setup("settings: {podPool: '10.128.0.0/9:16'}, machine: {nameservers: [10.128.0.53]}");
    let site = Site::with(&class);
    site.run(&class);
    assert_eq!(site.pods("blue"), "10.129.0.0/16");
}
