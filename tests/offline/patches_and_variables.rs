//! What Cluster API makes of a class's patches and variables.

use serde_json::{Value, json};

use crate::support::cli::{Output, classnet, diff};
use crate::support::fixtures::{Setup, setup};
use crate::support::{assert_has, items, text, yaml};

/// Each error as `rule: message`.
fn errors(output: &Output) -> String {
    let mut lines = String::new();
    for finding in output.findings() {
        if finding["severity"] == "error" {
            lines += &format!(
                "{}: {}\n",
                text(&finding["rule"]),
                text(&finding["message"])
            );
        }
    }
    lines
}

fn check(arguments: &str, setup: &Setup) -> String {
    errors(&classnet(&format!("check {arguments}"), &setup.all()))
}

/// An empty `expected` means no error.
#[track_caller]
fn assert_errors(found: &str, expected: &str, case: &str) {
    assert!(
        found.contains(expected) && found.is_empty() == expected.is_empty(),
        "{case}: expected {expected:?}, found {found:?}"
    );
}

#[test]
fn schemas_and_values_are_judged_as_cluster_api_judges_them() {
    for case in items(&yaml(include_str!("variables.yaml"))) {
        let mut setup = setup("");
        setup.0["variables"] = json!({"v": case["schema"]});
        if let Some(cause) = case["refused"].as_str() {
            assert_has(&check("", &setup), &["class-invalid", cause]);
        }
        for (key, expected) in [("accepts", ""), ("refuses", "variable-invalid")] {
            for value in case[key].as_array().into_iter().flatten() {
                setup.0["values"] = json!({"v": value});
                assert_errors(
                    &check("--capi 1.14", &setup),
                    expected,
                    &format!("{value} in {case}"),
                );
            }
        }
    }
}

#[test]
fn a_newer_format_is_ignored_by_an_older_cluster_api() {
    let setup = setup("variables: {v: {type: string, format: k8s-short-name}}, values: {v: A}");
    assert_eq!(check("--capi 1.12", &setup), "");
    assert_has(&check("--capi 1.13", &setup), &["k8s-short-name"]);
}

#[test]
fn operations_are_judged_as_the_webhook_judges_them() {
    for (operation, expected) in [
        ("path: /preKubeadmCommands/0, value: a", ""),
        (
            "path: /preKubeadmCommands/1, value: a",
            "add cannot use the index 1",
        ),
        (
            "op: replace, path: /preKubeadmCommands/0, value: a",
            "replace cannot use the index 0",
        ),
        (
            "op: remove, path: /preKubeadmCommands/0",
            "remove cannot use the index 0",
        ),
        ("op: copy, path: /a", "no operation \"copy\""),
        ("path: /files", "neither value nor valueFrom"),
        (
            "path: /a, value: a, template: a",
            "both value and valueFrom",
        ),
        (
            "path: /a, variable: builtin, template: a",
            "both variable and template",
        ),
        (
            "path: /a, variable: 'builtin.cluster.network.pods[0]'",
            "not a builtin variable",
        ),
        (
            "path: /a, variable: builtin.cluster.network.ipFamily",
            "not a builtin variable",
        ),
        (
            "path: /a, variable: networking.dnsDomain",
            "does not define \"networking\"",
        ),
        ("path: /a, template: ''", "template: it is empty"),
        (
            "path: /a, template: '{{ if false }}{{ now }}{{ end }}'",
            "no template function now",
        ),
        (
            "path: /a, template: '{{ if false }}{{ $a }}{{ end }}'",
            "$a is not defined",
        ),
        (
            "path: /a, value: a, if: '{{ if true }}true'",
            "do not pair up",
        ),
        ("path: /a, value: a, if: 'true{{ end }}'", "do not pair up"),
        ("path: /a, value: a, if: '{{ break }}'", "outside a range"),
        (
            "path: /a, template: '{{ camelcase \"a\" }}', if: 'false'",
            "",
        ),
        ("path: /files/-, value: {path: /a}", "patch-target-missing"),
        ("op: remove, path: /format", "patch-target-missing"),
    ] {
        let setup = setup(&format!("patches: [{{on: worker, {operation}}}]"));
        assert_errors(&check("", &setup), expected, operation);
    }
}

#[test]
fn what_older_versions_offer_and_default_is_accepted() {
    let setup = setup(
        "api: v1beta1, worker: {joinConfiguration: {}}, patches: [
        {on: worker, path: /joinConfiguration/nodeRegistration/name, variable: builtin.cluster.network.ipFamily}]",
    );
    assert_eq!(check("--capi 1.10", &setup), "");
}

#[test]
fn entries_of_a_class_are_judged_as_the_api_server_judges_them() {
    let external = "external: {generatePatchesExtension: a.b}";
    let long = "a".repeat(257);
    for (changes, expected) in [
        (format!("patches: [{{name: a, {external}}}]"), ""),
        (
            format!("patches: [{{name: classnet, {external}}}]"),
            "two patches",
        ),
        (
            format!("patches: [{{name: inline, {external}}}]"),
            "Cluster API's own",
        ),
        (
            format!("patches: [{{name: a, enabledIf: {long}, {external}}}]"),
            "may have 256",
        ),
        (
            format!("patches: [{{name: a, definitions: [], {external}}}]"),
            "both definitions",
        ),
        ("patches: [{name: a}]".into(), "neither definitions"),
        (
            "patches: [{name: a, external: {discoverVariablesExtension: a.b}}]".into(),
            "no handler",
        ),
        (
            "variables: {builtin: {type: string}}".into(),
            "Cluster API's own",
        ),
        ("variables: {a.b: {type: string}}".into(), "dot"),
        (
            "class: {spec: {variables: []}}".into(),
            "spec.variables is empty",
        ),
        (
            "class: {spec: {variables: [{name: a}]}}".into(),
            "required: it is required",
        ),
    ] {
        assert_errors(&check("", &setup(&changes)), expected, &changes);
    }
}

#[test]
fn a_selector_must_match_in_each_place_that_it_names() {
    for (places, expected) in [
        (
            "controlPlane: true, machineDeploymentClass: {names: ['*']}",
            "",
        ),
        (
            "controlPlane: true, infrastructureCluster: true",
            "for the infrastructure cluster",
        ),
        (
            "machineDeploymentClass: {names: [worker, gpu]}",
            "class gpu",
        ),
        (
            "machinePoolClass: {names: [worker]}",
            "MachinePool class worker",
        ),
        ("machineDeploymentClass: {names: ['*or*']}", "one *"),
        ("controlPlane: false", "names no place"),
    ] {
        let setup = setup(&format!(
            "patches: [{{name: a, definitions: [{{jsonPatches: [{{op: add, path: /spec/template/spec/a, value: 1}}],
            selector: {{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: LabMachineTemplate, matchResources: {{{places}}}}}}}]}}]"
        ));
        assert_errors(&check("", &setup), expected, places);
    }
}

#[test]
fn diff_judges_the_variables_of_a_running_cluster() {
    let old = setup(
        "variables: {zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: it is fixed}]},
        size: {type: integer, default: 5}}, values: {zone: a}, overrides: {zone: b}",
    );
    for (changes, expected) in [
        ("values: {size: 6}", ""),
        ("values: {zone: b}", "variable zone: it is fixed"),
        ("overrides: {zone: a}", "variable zone: it is fixed"),
        ("controlPlaneOverrides: {zone: c}", ""),
        ("values: null", ""),
        (
            "variables: {size: null}",
            "does not define the variable size",
        ),
        (
            "variables: {size: {default: 1, maximum: 4}}",
            "5 is greater than the maximum",
        ),
    ] {
        let found = errors(&diff("-o json", &old.all(), &old.with(changes).all()));
        assert_errors(&found, expected, changes);
    }
}

/// The template's text on the workers, or the errors.
fn rendered(changes: &str, template: &str) -> String {
    let mut setup = setup("variables: {port: {type: integer, default: 6443}}").with(changes);
    let template = format!("{{{{ {template} | toString | toJson }}}}");
    setup.0["patches"] =
        json!([{"on": "worker", "path": "/preKubeadmCommands/0", "template": template}]);
    let output = classnet("render", &setup.all());
    for template in items(&output.cluster()["templates"]) {
        if template["role"] == "bootstrap" {
            return text(&template["object"]["spec"]["template"]["spec"]["preKubeadmCommands"][0])
                .into();
        }
    }
    errors(&output)
}

#[test]
fn printf_converts_no_number() {
    for (template, expected) in [
        (r#"printf "%d" .port"#, "%!d(float64=6443)"),
        (r#"printf "%05d %.0f" (int .port) .port"#, "06443 6443"),
        (
            r#"printf "%f %q" 1 (list "a" .port)"#,
            r#"%!f(int=1) ["a" %!q(float64=6443)]"#,
        ),
    ] {
        assert_eq!(rendered("", template), expected);
    }
}

#[test]
fn a_group_without_annotations_has_no_map_of_them() {
    let template = r#"index .builtin.machineDeployment.metadata.annotations "a""#;
    let with = |annotations| {
        let group =
            format!("{{class: worker, name: md-0, metadata: {{annotations: {annotations}}}}}");
        let changes = format!(
            "cluster: {{spec: {{topology: {{workers: {{machineDeployments: [{group}]}}}}}}}}"
        );
        rendered(&changes, template)
    };
    assert_eq!(with("{a: b}"), "b");
    assert_has(&with("{}"), &["patch-failed"]);
    assert_has(
        &with("{topology.cluster.x-k8s.io/defer-upgrade: ''}"),
        &["patch-failed"],
    );
}

#[test]
fn only_the_fields_that_cluster_api_copies_are_patched() {
    let setup = setup(
        "patches: [{name: a, definitions: [{
        selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: LabClusterTemplate, matchResources: {infrastructureCluster: true}},
        jsonPatches: [{op: add, path: /spec/lost, value: 1}, {op: add, path: /spec/template/metadata, value: {labels: {a: b}}}]}]}]",
    );
    let spec = |capi: &str| -> Value {
        let output = classnet(&format!("render --capi {capi}"), &setup.all()).ok();
        output.cluster()["templates"][0]["object"]["spec"].take()
    };
    assert_eq!(spec("1.13"), yaml("template: {spec: {region: lab}}"));
    let with_labels = "template: {metadata: {labels: {a: b}}, spec: {region: lab}}";
    assert_eq!(spec("1.14"), yaml(with_labels));
}
