//! Editing files in place.

mod checkout;
mod many_files;
mod secrets;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use self::checkout::{CLASS, CLUSTER, Checkout, PROVISIONED};
use crate::support::cli::{classnet, command, run, save, stream};
use crate::support::fixtures::setup;
use crate::support::{assert_has, documents, items, read};

const RECORD: &str = "classnet.dev/record";

fn templates(objects: &[Value]) -> Vec<Value> {
    let cluster = classnet("render", objects).ok().cluster();
    let spec = |template: &Value| template["object"]["spec"]["template"]["spec"].clone();
    items(&cluster["templates"]).iter().map(spec).collect()
}

#[test]
fn pin_writes_what_runs_and_touches_no_other_line() {
    let checkout = Checkout::new("", PROVISIONED);
    let file = checkout.path("git/blue.yaml");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    assert!(checkout.write_twice("plan --pin"));

    let variables = "variables:
            - name: networking
              value:
                  nodeMaskSize:
                      ipv4: 23";
    let network = "    clusterNetwork:
        pods:
            cidrBlocks:
                - 10.135.0.0/16
        services:
            cidrBlocks:
                - 10.96.0.0/12
        serviceDomain: cluster.local
---";
    let expected = CLUSTER
        .replace("variables:", variables)
        .replace("[preflight]", "[preflight], init: []");
    assert_eq!(checkout.cluster_file(), expected.replace("---", network));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_list_in_json_is_edited_through_a_link() {
    let checkout = Checkout::new("", PROVISIONED);
    let list = json!({"kind": "List", "items": [{"kind": "Secret"}, checkout.cluster()]});
    checkout.put("list.json", &format!("{list:#}"));
    fs::remove_file(checkout.path("git/blue.yaml")).unwrap();
    std::os::unix::fs::symlink("../list.json", checkout.path("git/blue.yaml")).unwrap();
    checkout
        .run("plan --pin --write git list.json export.yaml")
        .ok();

    assert!(checkout.path("git/blue.yaml").is_symlink());
    let list: Value = read(checkout.path("list.json")).parse().unwrap();
    let network = &list["items"][1]["spec"]["clusterNetwork"];
    assert_eq!(*network, checkout.extra["spec"]["clusterNetwork"]);
}

#[test]
fn adopt_writes_the_record_of_the_running_cluster() {
    let checkout = Checkout::new(
        "",
        "spec: {clusterNetwork: {pods: {cidrBlocks: [10.1.0.0/16]}}}",
    );
    assert!(checkout.write_twice("adopt"));
    let record = checkout.cluster()["metadata"]["annotations"][RECORD].to_string();
    assert_has(&record, &["u1", "10.1.0.0/16"]);
    assert_eq!(
        checkout.cluster_file().lines().count(),
        CLUSTER.lines().count() + 4
    );
    checkout.sync();
    assert_has(&checkout.write("adopt").ok().out, &["Nothing to do"]);
}

#[test]
fn the_waiver_for_a_rollout_leaves_with_the_next_commit() {
    let checkout = Checkout::new("settings: {certSANs: a.example}", "{}");
    checkout.assert_refused("adopt", 1, &["--allow-rollout"]);
    assert!(checkout.write_twice("adopt --allow-rollout"));
    assert_has(
        &checkout.cluster_file(),
        &["classnet.dev/waive: record-changed"],
    );
    checkout.sync();
    assert!(checkout.write_twice("adopt"));
    let annotations = checkout.cluster()["metadata"]["annotations"].take();
    assert_eq!(
        Vec::from_iter(annotations.as_object().unwrap().keys()),
        ["classnet.dev/dns-address", "classnet.dev/no-proxy", RECORD]
    );
}

#[test]
fn a_record_goes_into_the_file_only_if_a_sync_would_drop_it() {
    for (manager, is_written) in [("classnet", false), ("kubectl-patch", true)] {
        let mut checkout = Checkout::new("", PROVISIONED);
        let fields = json!({"f:metadata": {"f:annotations": {format!("f:{RECORD}"): {}}}});
        checkout.extra["metadata"]["managedFields"] =
            json!([{"manager": manager, "fieldsV1": fields}]);
        checkout.sync();
        checkout.write_twice("adopt");
        assert_eq!(
            checkout.cluster_file().contains(RECORD),
            is_written,
            "{manager}"
        );
    }
}

#[test]
fn published_values_of_an_earlier_cluster_give_way_to_the_running_ones() {
    let mut checkout = Checkout::new("", PROVISIONED);
    assert!(checkout.write_twice("adopt"));
    checkout.extra["metadata"]["annotations"]["classnet.dev/dns-address"] = "10.48.0.10".into();
    checkout.sync();
    assert!(checkout.write_twice("adopt"));
    assert_eq!(
        checkout.cluster()["metadata"]["annotations"]["classnet.dev/dns-address"],
        "10.48.0.10"
    );
}

#[test]
fn eject_takes_one_step_for_each_commit() {
    let checkout = Checkout::new(
        "settings: {skipPhases.join: check-etcd, certSANs: a}",
        PROVISIONED,
    );
    let before = templates(&checkout.sync());
    let mut commits = 0;
    while checkout.write_twice("eject") {
        assert_eq!(templates(&checkout.sync()), before);
        commits += 1;
    }
    assert_eq!(commits, 5);
    assert!(!checkout.files().concat().contains("classnet"));
    let kept = [
        "# Team blue",
        "# since May",
        "# For the mesh",
        "${VERSION",
        "10.135.0.0/16",
    ];
    assert_has(&checkout.cluster_file(), &kept);
}

#[test]
fn files_catch_up_with_the_steps_that_were_taken_without_them() {
    for steps in 1..=5 {
        let checkout = Checkout::new("settings: {skipPhases.join: check-etcd}", PROVISIONED);
        let before = templates(&checkout.sync());
        let [class, cluster] = checkout.files();
        for _ in 0..steps {
            checkout.write("eject").ok();
            checkout.sync();
        }
        checkout.write("eject").ok();
        let expected = checkout.files().map(|text| documents(&text));

        checkout.put("git/class.yaml", &class);
        checkout.put("git/blue.yaml", &cluster);
        assert!(checkout.write_twice("eject"));
        assert_eq!(
            checkout.files().map(|text| documents(&text)),
            expected,
            "{steps}"
        );
        assert_eq!(templates(&checkout.sync()), before);
    }
}

#[test]
fn nothing_is_written_from_a_guess() {
    let checkout = Checkout::new("", PROVISIONED);
    for command in ["adopt", "eject", "plan --pin"] {
        let alone = checkout.run(&format!("{command} --write git")).refused();
        assert_has(&alone, &["files do not show what runs"]);
        let only_export = checkout.run(&format!("{command} --write export.yaml"));
        assert_has(&only_export.refused(), &["never written"]);
    }
    checkout.put("git/green.yaml", &CLUSTER.replace("blue", "green"));
    checkout.assert_refused("eject", 1, &["green", "no such Cluster runs"]);
    assert_eq!(checkout.write("plan --pin").code, 1);
    assert!(!read(checkout.path("git/green.yaml")).contains("clusterNetwork"));

    let waiting = Checkout::new("", "spec: {infrastructureRef: null}");
    for command in ["adopt", "eject", "plan --pin"] {
        waiting.assert_refused(command, 1, &["not provisioned yet"]);
    }
}

#[test]
fn an_export_of_clusters_alone_does_for_all_but_eject() {
    let checkout = Checkout::new("", PROVISIONED);
    let cluster = checkout.sync().pop().unwrap();
    save(&checkout.path("export.yaml"), &[cluster]);
    checkout.assert_refused("eject", 1, &["Export the ClusterClasses too"]);
    assert!(checkout.write_twice("plan --pin"));
}

#[test]
fn one_unsafe_edit_keeps_all_from_being_written() {
    let shared = CLUSTER
        .replace("value: {", "value: &phases {")
        .replace("---", "status: *phases\n---");
    let filled = CLUSTER.replace("{join: [preflight]}", "${PHASES}");
    let other_pods = CLUSTER.replace(
        "spec:",
        "spec:\n    clusterNetwork: {pods: {cidrBlocks: [10.9.0.0/16]}}",
    );
    let part = CLUSTER.replace("        classRef: {name: small}\n", "");
    for (text, cause) in [
        (shared, "git/zinc.yaml:13: what has to change is shared"),
        (
            filled,
            "git/zinc.yaml:13: what has to change comes from a placeholder",
        ),
        (other_pods, "[\"10.9.0.0/16\"] in the file"),
        (part, "only a part"),
        ([CLUSTER, CLUSTER].join("---\n"), "more than once"),
    ] {
        let checkout = Checkout::new("settings: {podPool: null}", PROVISIONED);
        let mut export = checkout.sync();
        let mut zinc = export.last().unwrap().clone();
        zinc["metadata"]["name"] = "zinc".into();
        export.push(zinc);
        save(&checkout.path("export.yaml"), &export);
        checkout.put("git/zinc.yaml", &text.replace("blue", "zinc"));
        checkout.assert_refused(
            r#"plan --pin --set PHASES={"join":["preflight"]}"#,
            2,
            &[cause, "nothing was written"],
        );
        assert_eq!(fs::read_dir(checkout.path("git")).unwrap().count(), 3);
    }
}

#[test]
fn standard_input_is_not_edited() {
    let checkout = Checkout::new("", PROVISIONED);
    let mut command = command("plan --pin --write - export.yaml");
    let output = run(command.current_dir(checkout.path("")), CLUSTER.as_bytes());
    assert_has(&output.refused(), &["<stdin> is not a file"]);
}

#[test]
fn a_patch_for_an_object_from_git_comes_with_a_warning() {
    for (metadata, tool) in [
        ("managedFields: [{manager: kustomize-controller}]", "Flux"),
        ("labels: {kustomize.toolkit.fluxcd.io/name: fleet}", "Flux"),
        (
            "labels: {helm.toolkit.fluxcd.io/name: blue}",
            "a HelmRelease of Flux",
        ),
        ("managedFields: [{manager: argocd-controller}]", "Argo CD"),
        (
            "annotations: {argocd.argoproj.io/tracking-id: a}",
            "Argo CD",
        ),
        (
            "labels: {app.kubernetes.io/instance: a}",
            "Argo CD (by the label app.kubernetes.io/instance)",
        ),
        (
            "labels: {app.kubernetes.io/instance: a}, managedFields: [{manager: kubectl}]",
            "",
        ),
    ] {
        let changes = format!(
            "running: true, cluster: {{metadata: {{{metadata}}}, spec: {{controlPlaneRef: {{name: cp}}}}}}"
        );
        let objects = setup(CLASS).with(&changes).all();
        for command in ["adopt", "eject", "plan --pin"] {
            let warning = classnet(command, &objects).ok().err;
            if tool.is_empty() {
                assert_eq!(warning, "");
            } else {
                let manages = format!("warning: {tool} manages Cluster default/blue");
                assert_has(&warning, &[&manages, &format!("{command} --write")]);
            }
        }
    }
}

#[test]
fn flux_cannot_take_over_what_the_printed_patch_writes() {
    let objects = setup(CLASS).with("running: true").all();
    let script = run(&mut command("adopt -"), stream(&objects).as_bytes());
    assert_has(&script.ok().out, &["--field-manager classnet"]);
}

#[test]
fn diff_takes_a_record_in_a_file_for_what_runs() {
    let checkout = Checkout::new(
        "",
        "spec: {clusterNetwork: {pods: {cidrBlocks: [10.1.0.0/16]}}}",
    );
    checkout.put(
        "git/blue.yaml",
        &CLUSTER.replace(
            "spec:",
            "spec:\n    clusterNetwork: {pods: {cidrBlocks: [10.1.0.0/16]}}",
        ),
    );
    checkout.put("before.yaml", &checkout.cluster_file());
    checkout.write("adopt").ok();
    for old in ["before.yaml", "git/blue.yaml"] {
        let diff = format!("diff --fail-on rollout --old git/class.yaml {old} --new git");
        assert_has(&checkout.run(&diff).ok().out, &["1 unchanged"]);
    }
}
