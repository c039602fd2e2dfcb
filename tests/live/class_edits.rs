//! Edits of a class or of the ExtensionConfig that would stall running Clusters or change what they were created with.

use crate::api::{CAUSE, Verb};
use crate::site::Site;
use crate::support::assert_has;
use crate::support::fixtures::{Setup, setup};

const OVERRIDE: &str = "controlPlaneEndpoint: '{cluster}.example', certSANs: 127.0.0.1";
const NEW_PHASE: &str = "skipPhases.join: kubelet-wait-bootstrap";

fn class(settings: &str) -> Setup {
    setup(&format!("settings: {{{settings}}}"))
}

fn waiving(class: &Setup, rules: &str) -> Setup {
    class.with(&format!(
        "class: {{metadata: {{annotations: {{classnet.dev/waive: '{rules}'}}}}}}"
    ))
}

/// `old` is too old for `NEW_PHASE`, and `new` is not.
fn site_with_two_versions() -> Site {
    let site = Site::with(&setup(""));
    site.run(&setup("name: old, version: v1.30.4"));
    site.run(&setup("name: new, version: v1.31.4"));
    site
}

/// The response counts one Cluster and names none. The log names `affected`, and not `spared`, for the same rule.
#[track_caller]
fn assert_counts_and_logs(site: &Site, message: &str, affected: &str, spared: &str) {
    assert_has(message, &["1 Cluster", "classnet diff"]);
    assert!(
        !message.contains(affected) && !message.contains(spared),
        "{message}"
    );
    let log = site.replica().log();
    let logs_rule = |rule: &str| log.contains(&format!("rule=\"{rule}\" clusters=\"{affected}\""));
    assert!(message.split(['[', ']']).any(logs_rule), "{log}");
}

#[test]
fn dropping_the_override_and_the_sans_together_is_refused() {
    let site = Site::with(&class(OVERRIDE));
    site.run(&setup("name: bare"));
    site.run(&setup(
        "name: named, values: {networking: {certSANs: [127.0.0.1]}}",
    ));
    let admission = site.apply_class(&setup(""));
    let message = admission.refused("endpoint-not-in-certificate");
    assert_counts_and_logs(&site, message, "default/bare", "default/named");

    site.apply_class(&class("certSANs: 127.0.0.1"))
        .not_warned("reaches-clusters");
    site.delete("bare");
    site.apply_class(&setup("")).admitted();
    site.reconciled("named");
}

#[test]
fn dropping_them_from_the_extension_config_is_refused_too() {
    let site = Site::with(&setup(""));
    site.apply_config(OVERRIDE).admitted();
    site.run(&setup(""));
    assert_has(
        site.apply_config("").refused("endpoint-not-in-certificate"),
        &["1 Cluster"],
    );
    let cleared = class("certSANs: '', controlPlaneEndpoint: ''");
    site.apply_class(&cleared)
        .refused("endpoint-not-in-certificate");
}

#[test]
fn a_join_phase_that_is_too_new_for_one_cluster_is_refused() {
    let site = site_with_two_versions();
    for admission in [
        site.apply_class(&class(NEW_PHASE)),
        site.apply_config(NEW_PHASE),
    ] {
        assert_counts_and_logs(
            &site,
            admission.refused("unknown-phase"),
            "default/old",
            "default/new",
        );
    }
}

#[test]
fn that_phase_is_admitted_if_it_does_not_reach_the_old_cluster() {
    let site = site_with_two_versions();
    site.apply_class(&class("skipPhases.join: preflight"))
        .admitted();
    site.apply_config(NEW_PHASE).not_warned("reaches-clusters");

    let own_list = setup("name: old, version: v1.30.4, values: {skipPhases: {join: []}}");
    site.apply_cluster(&own_list).admitted();
    site.apply_class(&setup("")).admitted();
    site.reconciled("old");
}

#[test]
fn only_the_running_clusters_of_that_class_count() {
    let site = Site::with(&setup(""));
    site.apply_cluster(&setup("name: waiting, version: v1.30.4"))
        .admitted();
    let sibling = setup("name: sibling, className: other, version: v1.30.4");
    site.apply_class(&sibling).admitted();
    site.run(&sibling);
    site.force_cluster(&setup(
        "name: namesake, version: v1.30.4, running: true, cluster: {metadata: {namespace: team}}",
    ));
    site.apply_class(&class(NEW_PHASE))
        .not_warned("reaches-clusters");
}

#[test]
fn a_cluster_in_another_namespace_or_on_a_later_page_counts() {
    let site = Site::with(&setup(""));
    for index in 0..5 {
        site.run(&setup(&format!("name: new-{index}")));
    }
    site.run(&setup(
        "version: v1.30.4, cluster: {metadata: {namespace: team}, spec: {topology: {classRef: {namespace: default}}}}",
    ));
    assert_has(
        site.apply_class(&class(NEW_PHASE)).refused("unknown-phase"),
        &["1 Cluster"],
    );
}

#[test]
fn a_cluster_that_is_stalled_already_blocks_neither_another_edit_nor_the_cure() {
    let site = site_with_two_versions();
    site.force_class(&class(NEW_PHASE));
    site.apply_class(&class(NEW_PHASE).with("settings: {os: ubuntu}"))
        .admitted();
    site.apply_class(&setup("")).admitted();
    site.reconciled("old");
}

#[test]
fn taking_away_what_excuses_a_running_cluster_is_refused() {
    let phase = "values: {skipPhases: {join: [kubelet-start]}}";
    let lenient = class("rules.essential-phase: warning");
    let site = Site::with(&lenient);
    site.run(&setup(phase));
    site.apply_class(&setup("")).refused("essential-phase");
}

#[test]
fn defaults_always_is_refused_where_it_gives_a_running_cluster_an_override() {
    let site = Site::with(&setup("settings: null"));
    site.run(&setup("name: early"));
    site.apply_class(&class(OVERRIDE))
        .not_warned("reaches-clusters");
    site.run(&setup("name: late"));
    let always = class(OVERRIDE).with("settings: {defaults: always}");
    for admission in [
        site.apply_class(&always),
        site.apply_config("defaults: always"),
    ] {
        assert_counts_and_logs(
            &site,
            admission.refused("update-refused"),
            "default/early",
            "default/late",
        );
    }
    site.delete("early");
    site.apply_class(&always).not_warned("reaches-clusters");
}

#[test]
fn a_variable_prefix_is_refused_while_a_cluster_uses_the_old_names() {
    for variables in [
        "values: {networking: {certSANs: [api.example]}}",
        "overrides: {skipPhases: {join: [preflight]}}",
    ] {
        let site = Site::with(&setup(""));
        site.run(&setup("name: user").with(variables));
        site.run(&setup("name: plain"));
        let prefix = "variablePrefix: net";
        for admission in [site.apply_class(&class(prefix)), site.apply_config(prefix)] {
            let message = admission.refused("variable-invalid");
            assert_counts_and_logs(&site, message, "default/user", "default/plain");
        }
        site.delete("user");
        site.apply_class(&class(prefix))
            .not_warned("reaches-clusters");
    }
}

#[test]
fn losing_classnets_entry_is_refused_while_clusters_depend_on_it() {
    let without = setup("settings: null");
    let site = Site::with(&class(OVERRIDE));
    site.run(&setup(""));
    assert_has(
        site.apply_class(&without).refused("update-refused"),
        &["1 Cluster"],
    );

    let site = Site::with(&setup(""));
    site.run(&setup("values: {networking: {pods: [10.64.0.0/16]}}"));
    assert_has(
        site.apply_class(&without).refused("variable-invalid"),
        &["1 Cluster"],
    );
}

#[test]
fn losing_the_entry_is_harmless_to_a_cluster_that_took_nothing_from_it() {
    let without = setup("settings: null");
    let site = Site::with(&without);
    site.run(&setup(""));
    site.apply_class(&class(OVERRIDE)).admitted();
    site.apply_class(&without).not_warned("reaches-clusters");
}

#[test]
fn a_create_only_value_cannot_change_through_a_template_or_a_patch() {
    let flag = |name: &str, size: u8| format!("{{extraArgs: [{{name: {name}, value: '{size}'}}]}}");
    let in_template = |flags: String| {
        format!("controlPlane: {{clusterConfiguration: {{controllerManager: {flags}}}}}")
    };
    let in_patch = |flags: String| {
        format!(
            "patches: [{{'on': controlPlane, path: /clusterConfiguration, value: {{controllerManager: {flags}}}}}]"
        )
    };
    let init = |phase| format!("controlPlane: {{initConfiguration: {{skipPhases: [{phase}]}}}}");
    let (plain, ipv4) = ("node-cidr-mask-size", "node-cidr-mask-size-ipv4");
    for (old, new) in [
        (in_template(flag(plain, 24)), in_template(flag(plain, 25))),
        (in_template(flag(ipv4, 24)), in_template(flag(ipv4, 25))),
        (in_patch(flag(ipv4, 24)), in_patch(flag(ipv4, 25))),
        (init("preflight"), init("addon/kube-proxy")),
    ] {
        let site = Site::with(&setup(&old));
        site.run(&setup(""));
        let admission = site.apply_class(&setup(&new));
        assert_has(admission.refused("create-only-changed"), &["1 Cluster"]);
    }
}

#[test]
fn a_waiver_on_the_class_turns_its_rules_refusal_into_a_warning() {
    let site = site_with_two_versions();
    let edit = class(NEW_PHASE);
    site.apply_class(&waiving(&edit, "update-refused"))
        .refused("unknown-phase");
    let admission = site.apply_class(&waiving(&edit, "update-refused,unknown-phase"));
    assert_has(&admission.warned("unknown-phase"), &["1 Cluster"]);
}

#[test]
fn an_edit_of_the_extension_config_needs_its_own_waiver() {
    let site = site_with_two_versions();
    let mut config = Site::config(NEW_PHASE);
    site.write(config.clone()).refused("unknown-phase");
    config["metadata"]["annotations"]["classnet.dev/waive"] = "unknown-phase".into();
    assert_has(&site.write(config).warned("unknown-phase"), &["1 Cluster"]);
}

#[test]
fn an_edit_that_cannot_be_judged_is_refused_unless_not_evaluated_is_waived() {
    let site = site_with_two_versions();
    site.api.fail(Verb::Watch, "clusters");
    let edit = class("certSANs: api.example");
    let mut config = Site::config("skipPhases.join: preflight");
    for admission in [site.apply_class(&edit), site.write(config.clone())] {
        assert!(!admission.is_allowed, "{admission:?}");
        assert_has(&admission.message, &[CAUSE]);
    }
    site.api.fail_everything();
    site.apply_class(&waiving(&edit, "not-evaluated"))
        .admitted();
    config["metadata"]["annotations"]["classnet.dev/waive"] = "not-evaluated".into();
    site.write(config).admitted();
}

#[test]
fn a_class_alone_is_refused_only_for_what_holds_for_every_cluster() {
    let site = Site::new();
    let mut required = setup(
        r#"variables: {address: {type: string}},
           patches: [{'on': infrastructure, path: /controlPlaneEndpoint, template: "{host: '{{ .address }}', port: 6443}"}]"#,
    )
    .class();
    let mut class_object = required.pop().unwrap();
    class_object["spec"]["variables"][0]["required"] = true.into();
    for template in required {
        site.force(template);
    }
    site.write(class_object).not_warned("malformed-endpoint");

    site.apply_class(&class(NEW_PHASE)).admitted();
    site.apply_class(&class("pods: 10.96.0.0/14")).admitted();
    site.apply_class(&class("skipPhases.join: prefligt"))
        .refused("unknown-phase");
}
