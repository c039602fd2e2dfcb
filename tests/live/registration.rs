//! The ExtensionConfig must stay, and must select the namespace of all that names classnet.

use serde_json::{Value, json};

use crate::api::{CAUSE, Verb};
use crate::site::Site;
use crate::support::assert_has;
use crate::support::fixtures::{Setup, setup};

/// `default` has the class, and `team` a Cluster of it.
fn site() -> Site {
    let site = Site::with(&setup(""));
    for name in ["default", "team"] {
        let metadata = json!({"name": name, "labels": {"name": name}});
        site.api
            .put(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    }
    site.force_cluster(&in_team(""));
    site
}

fn in_team(changes: &str) -> Setup {
    setup("cluster: {metadata: {namespace: team}, spec: {topology: {classRef: {namespace: default}}}}").with(changes)
}

fn selecting(namespaces: &[&str]) -> Value {
    let mut config = Site::config("");
    let expression = json!({"key": "name", "operator": "In", "values": namespaces});
    config["spec"]["namespaceSelector"] = json!({"matchExpressions": [expression]});
    config
}

fn forced(mut config: Value) -> Value {
    config["metadata"]["annotations"] = json!({"classnet.dev/force": "true"});
    config
}

#[test]
fn a_selector_cannot_drop_the_namespace_of_a_class_or_of_its_clusters() {
    let site = site();
    assert_has(
        &site.write(selecting(&["team"])).message,
        &["leaves out", "1 namespace"],
    );
    assert_has(
        &site.write(selecting(&["default"])).message,
        &["leaves out", "1 namespace"],
    );
    assert_has(
        &site.replica().log(),
        &[r#"namespaces="default""#, r#"namespaces="team""#],
    );
    site.write(selecting(&["default", "team"])).admitted();
    site.write(forced(selecting(&["team"]))).admitted();
    // What was left out before does not keep a selector from growing.
    site.write(selecting(&["team", "more"])).admitted();
}

#[test]
fn nothing_comes_to_name_classnet_in_a_namespace_that_is_left_out() {
    let site = site();
    let class = setup("").class().pop().unwrap();
    let plain = in_team("className: plain, settings: null");
    site.force_class(&plain);
    for (selected, left_out) in [("team", "default"), ("default", "team")] {
        site.force(selecting(&[selected]));
        let refusal = site.review_namespace(&in_team("").cluster()).message;
        assert_has(
            &refusal,
            &["default/small", &format!("the namespace {left_out}")],
        );
        assert_eq!(
            site.review_namespace(&class).is_allowed,
            selected == "default"
        );
        site.review_namespace(&plain.cluster()).admitted();
        site.review_namespace(&plain.class().pop().unwrap())
            .admitted();
    }
    site.api.fail_everything();
    site.review_namespace(&plain.cluster()).admitted();
}

#[test]
fn the_extension_config_stays_while_a_class_names_classnet() {
    let site = Site::with(&setup(""));
    let config = Site::config("");
    assert_has(
        &site.review_deletion(&config).message,
        &["default/small", "classnet eject"],
    );
    site.review_deletion(&forced(config.clone())).admitted();
    let mut other = config.clone();
    other["metadata"]["name"] = "other".into();
    site.review_deletion(&other).admitted();

    site.force_class(&setup("settings: null"));
    site.review_deletion(&config).admitted();
    site.api.fail(Verb::List, "clusterclasses");
    assert_has(&site.review_deletion(&config).message, &[CAUSE]);
}

#[test]
fn a_newer_chart_may_bring_settings_that_the_old_pods_do_not_know() {
    let site = Site::with(&setup(""));
    let of_chart = |version: &str, settings| {
        let mut config = Site::config(settings);
        config["metadata"]["labels"] = json!({"app.kubernetes.io/version": version});
        site.write(config)
    };
    let future = "future: 'yes', rules.future: error";
    of_chart(env!("CARGO_PKG_VERSION"), future).refused("invalid-setting");
    of_chart("999.0.0", "pods: nonsense").refused("invalid-setting");
    let warnings = of_chart("999.0.0", future).warned("not-evaluated");
    assert_has(&warnings, &["setting future", "setting rules.future"]);
}
