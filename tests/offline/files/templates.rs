//! Which files are templates, and what a placeholder without a value means.

use serde_json::{Value, json};

use crate::support::cli::{Output, classnet, command, diff, run, stream};
use crate::support::fixtures::setup;
use crate::support::repository::{CLUSTER, Repository};
use crate::support::{assert_has, items, text};

const SCRIPT: &str = "ip link set ${IFACE:-eth0} ${HOME} ${UNSET} ${list[0]} $$";

fn get_unchecked_values(cluster: &Value) -> Vec<&str> {
    let unchecked = items(&cluster["unchecked"]).iter();
    unchecked
        .filter(|entry| entry["what"] == "values")
        .map(|entry| text(&entry["reason"]))
        .collect()
}

#[test]
fn placeholders_in_commands_and_file_contents_are_literal_text() {
    for fields in [
        "controlPlane: {preKubeadmCommands: ['SCRIPT']}",
        "worker: {files: [{path: /a, content: 'SCRIPT'}]}",
        "machine: {userData: 'SCRIPT'}",
        "patches: [{'on': controlPlane, path: /preKubeadmCommands/-, value: 'SCRIPT'}]",
        "patches: [{'on': controlPlane, path: /files, template: \"- path: /a\\n  content: SCRIPT\"}]",
        "variables: {extraCommands: {type: string}}, values: {extraCommands: 'SCRIPT'},
         patches: [{'on': controlPlane, path: /preKubeadmCommands/-, variable: extraCommands}]",
    ] {
        let file = stream(&setup(&fields.replace("SCRIPT", SCRIPT)).all()) + "# ${COMMENT}\n";
        let output = run(
            command("render - -o json").env("HOME", "/root"),
            file.as_bytes(),
        )
        .ok();
        assert_has(&output.out, &[SCRIPT]);
        assert!(output.findings().is_empty(), "{fields}: {output:?}");
    }
}

#[test]
fn set_substitutes_only_the_name_that_it_gives_in_literal_text() {
    let objects = setup(&format!("worker: {{preKubeadmCommands: ['{SCRIPT}']}}")).all();
    let output = classnet("render --set IFACE=ens3", &objects).ok();
    assert_has(&output.out, &[&SCRIPT.replace("${IFACE:-eth0}", "ens3")]);
}

#[test]
fn shell_default_is_a_rollout_unless_the_file_is_a_template() {
    for (version, expected_code) in [("v1.34.3", 1), ("${VERSION:=v1.34.3}", 0)] {
        let [old, new] = ["eth0", "${IFACE:-eth0}"].map(|interface| {
            setup(&format!("version: '{version}', controlPlane: {{preKubeadmCommands: ['ip link set {interface}']}}")).all()
        });
        assert_eq!(diff("--fail-on rollout", &old, &new).code, expected_code);
    }
}

#[test]
fn flux_substitutes_only_with_post_build_and_without_the_opt_out() {
    let opt_out =
        "class: {metadata: {annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}";
    for (post_build, fields, expected) in [
        (", postBuild: {substitute: {A: b}}", "", "up eth0"),
        (
            ", postBuild: {substitute: {A: b}}",
            opt_out,
            "up ${IFACE:-eth0}",
        ),
        (
            "",
            "cluster: {metadata: {annotations: {a: '${A}'}}}",
            "up ${IFACE:-eth0}",
        ),
    ] {
        let patch = "patches: [{'on': controlPlane, path: /preKubeadmCommands/-, value: 'up ${IFACE:-eth0}'}]";
        let flux = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: a}}\nspec: {{path: clusters{post_build}}}"
        );
        let objects = stream(&setup(patch).with(fields).all());
        let repository = Repository::new(&[("flux.yaml", &flux), ("clusters/all.yaml", &objects)]);
        assert_has(&repository.run("render .").ok().out, &[expected]);
    }
}

/// Runs `arguments` on the fixture `fields`, with an unquoted `${X}` for each `UNSET`.
fn run_template(arguments: &str, fields: &str) -> Output {
    let file = stream(&setup(fields).all()).replace("UNSET", "${X}");
    let repository = Repository::new(&[("a.yaml", &file)]);
    repository.run(arguments)
}

#[test]
fn unset_placeholder_is_unchecked_and_hides_no_other_error() {
    let overlap = "pods: [10.8.0.0/16], settings: {reserved: vpn=10.8.0.0/16}";
    for fields in [
        "name: UNSET, settings: {dnsDomain: '{cluster}.example', certSANs: '{cluster}.example'}",
        "className: UNSET, templateName: UNSET",
        "version: UNSET",
        "replicas: UNSET",
        "domain: UNSET",
        "services: [UNSET]",
        "services: UNSET",
        "cluster: {metadata: {namespace: UNSET, labels: UNSET}}",
        "cluster: {spec: {paused: UNSET, controlPlaneEndpoint: {host: UNSET, port: UNSET}}}",
        "settings: {services: UNSET, nodes: UNSET}",
        "values: {networking: {certSANs: [UNSET]}, skipPhases: {join: [UNSET]}}",
        "variables: {size: {type: integer}}, values: {size: UNSET}",
        "controlPlane: {clusterConfiguration: {controllerManager: {extraArgs: [{name: node-cidr-mask-size, value: UNSET}]}}}",
        "controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: UNSET}}}",
        "worker: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: cluster-dns, value: UNSET}]}}}",
    ] {
        let output = run_template("check a.yaml -o json", fields);
        assert!(
            output.code == 0 && output.findings().is_empty(),
            "{fields}: {output:?}"
        );
        assert_has(
            get_unchecked_values(&output.cluster())[0],
            &["have no value: X"],
        );

        let output = run_template(
            "diff --old a.yaml --new a.yaml --fail-on rollout -o json",
            fields,
        );
        assert!(
            output.code == 0 && output.findings().is_empty(),
            "{fields}: {output:?}"
        );
        assert_eq!(get_unchecked_values(&output.cluster()).len(), 1, "{fields}");

        let file = stream(&setup(fields).with(overlap).all()).replace("UNSET", "${X}");
        let output = run(&mut command("check - -o json"), file.as_bytes());
        assert_eq!(output.rules("error"), ["reserved-overlap"], "{fields}");
    }
}

#[test]
fn default_does_not_replace_an_unknown_range() {
    for fields in [
        "services: [UNSET]",
        "services: UNSET",
        "values: {networking: {services: [UNSET]}}",
        "settings: {services: UNSET}",
    ] {
        let output = run_template(
            "check a.yaml -o json",
            &format!("pods: [10.96.0.0/16], {fields}"),
        );
        assert!(
            output.code == 0 && output.findings().is_empty(),
            "{fields}: {output:?}"
        );
        assert_eq!(
            output.cluster()["network"]["services"],
            json!([]),
            "{fields}"
        );
    }
}

#[test]
fn template_that_nothing_deploys_stops_no_gate() {
    let without_class = stream(&[setup("name: '${NAME}', className: '${CLASS}'").cluster()]);
    let unused_class = stream(&setup("machine: {image: '${IMAGE}'}").class());
    let classless = CLUSTER.replace("blue", "${NAME}");
    for template in [without_class, unused_class, classless] {
        let repository = Repository::new(&[("blue.yaml", CLUSTER), ("template.yaml", &template)]);
        let output = repository.run("check .").ok();
        assert_has(&output.out, &["have no value: "]);
        repository
            .run("diff --old . --new . --fail-on rollout,removal")
            .ok();
    }
}

#[test]
fn syntax_error_is_not_attributed_to_an_unset_placeholder() {
    let file = CLUSTER.replace("blue", "${NAME}").replace("\n  ", "\n\t");
    let error = run(&mut command("check -"), file.as_bytes()).refused();
    assert_has(&error, &["<stdin>:4: this is not valid YAML"]);
}

#[test]
fn commands_that_print_edits_reject_unknown_values() {
    for name in ["adopt", "eject", "migrate", "plan --pin"] {
        let output = run_template(&format!("{name} a.yaml"), "pods: [UNSET]");
        assert_eq!((output.code, output.out.as_str()), (2, ""));
        assert_has(&output.err, &["have no value: X"]);
    }
}
