//! Running Clusters of other control planes, above all those that were created before their values were delivered.

use serde_json::{Value, json};

use super::rules;
use crate::support::cli::{classnet, diff};
use crate::support::fixtures::{Setup, setup};
use crate::support::planes::{EVERYTHING, PLANES};
use crate::support::{assert_has, items, text};

const RECORD: &str = "classnet.dev/record";

/// A running Cluster whose record of format 1 holds a domain and ranges.
fn with_old_record(plane: &str) -> Setup {
    let mut setup = setup(&format!(
        "plane: {plane}, running: true, pods: [10.244.0.0/16], services: [10.96.0.0/16], domain: blue.example"
    ));
    let record = json!({
        "version": 1, "uid": "running",
        "pods": {"origin": "builtIn", "value": ["10.244.0.0/16"]},
        "services": {"origin": "class", "value": ["10.96.0.0/16"]},
        "dnsDomain": {"origin": "class", "value": "blue.example"},
        "initPhases": {"origin": "class", "value": ["addon/kube-proxy"]},
    });
    setup.0["cluster"] =
        json!({"metadata": {"resourceVersion": "1", "annotations": {RECORD: record.to_string()}}});
    setup
}

/// The objects after the steps of a procedure.
fn after(procedure: &Value, mut objects: Vec<Value>) -> Vec<Value> {
    for edit in items(&procedure["steps"])
        .iter()
        .flat_map(|step| items(&step["edits"]))
    {
        let object = objects
            .iter_mut()
            .find(|it| it["kind"] == edit["kind"])
            .unwrap();
        json_patch::merge(object, &edit["patch"]);
    }
    objects
}

#[test]
fn no_patch_reaches_a_control_plane_that_the_record_does_not_name() {
    for plane in PLANES.keys() {
        let unrecorded = setup(&format!(
            "plane: {plane}, running: true, settings: {{defaults: always}}"
        ));
        for running in [with_old_record(plane), unrecorded] {
            let running = running
                .with(EVERYTHING)
                .with("values: {networking: {certSANs: [more.example]}}");
            let patches = classnet("plan", &running.all()).cluster()["patches"].take();
            assert!(
                items(&patches)
                    .iter()
                    .all(|it| it["role"] != "controlPlane"),
                "{plane}: {patches}"
            );
        }
    }
}

#[test]
fn audit_shows_what_never_arrived_and_adopt_records_what_runs() {
    let running = with_old_record("k3s").all();
    let audit = classnet("audit", &running).ok();
    assert_eq!(audit.cluster()["network"]["pods"], json!(["10.42.0.0/16"]));
    assert_eq!(
        audit.rules("warning"),
        ["value-not-delivered"; 4],
        "{}",
        audit.out
    );
    assert_has(
        &audit.out,
        &["10.244.0.0/16 (built-in default) does not reach k3s, which runs pod range 10.42.0.0/16"],
    );

    let adopted = after(&classnet("adopt", &running).ok().json(), running.clone());
    let cluster = adopted.last().unwrap();
    assert_eq!(
        cluster["spec"]["clusterNetwork"]["pods"]["cidrBlocks"],
        json!(["10.42.0.0/16"])
    );
    assert_has(
        text(&cluster["metadata"]["annotations"][RECORD]),
        &[r#""version":1"#],
    );
    assert_eq!(rules(&classnet("audit", &adopted)), "");
    assert_eq!(classnet("adopt", &adopted).ok().json()["steps"], json!([]));
    diff("--fail-on rollout", &running, &adopted).ok();
}

#[test]
fn adopt_leaves_no_error_and_no_change_on_any_of_them() {
    for plane in PLANES.keys() {
        let running = with_old_record(plane).all();
        let adopted = after(&classnet("adopt", &running).ok().json(), running.clone());
        assert_eq!(
            classnet("audit", &adopted).rules("error"),
            [""; 0],
            "{plane}"
        );
        let changes = diff("-o json", &running, &adopted).ok().cluster()["changes"].take();
        assert!(
            items(&changes).iter().all(|it| it["role"].is_null()),
            "{plane}: {changes}"
        );
    }
}

#[test]
fn only_a_rollout_that_is_allowed_gives_an_old_cluster_its_names_and_never_another_domain() {
    let running = with_old_record("rke2")
        .with("settings: {certSANs: api.example}")
        .all();
    let patches = |flags: &str| {
        let adopted = after(
            &classnet(&format!("adopt {flags}"), &running).ok().json(),
            running.clone(),
        );
        classnet("plan", &adopted).ok().cluster()["patches"].to_string()
    };
    assert_eq!(patches(""), "[]");
    let allowed = patches("--allow-rollout");
    assert!(
        allowed.contains("api.example") && !allowed.contains("clusterDomain"),
        "{allowed}"
    );
}

#[test]
fn a_record_cannot_be_edited_into_one_that_delivers() {
    let old = with_old_record("rke2");
    let mut new = old.clone();
    let record = &mut new.0["cluster"]["metadata"]["annotations"][RECORD];
    *record = text(record)
        .replace(
            r#""version":1"#,
            r#""version":2,"controlPlane":"RKE2ControlPlane""#,
        )
        .into();
    assert_eq!(
        rules(&diff("-o json", &old.all(), &new.all())),
        "create-only-changed record-changed"
    );
}

#[test]
fn adopt_and_eject_never_guess_a_record() {
    let refusal =
        |command, setup: &Setup| classnet(command, &setup.all()).json()["leftAlone"].to_string();
    assert_has(
        &refusal("eject", &setup("plane: rke2")),
        &["does not show what its machines were given"],
    );
    assert_has(
        &refusal("adopt", &setup("plane: rke2")),
        &["does not show whether it has a record"],
    );
    let damaged = setup(&format!(
        "plane: rke2, running: true, cluster: {{metadata: {{annotations: {{{RECORD}: '{{'}}}}}}"
    ));
    assert_has(&refusal("adopt", &damaged), &["Restore the annotation"]);
}

#[test]
fn diff_says_what_an_edit_does_on_each() {
    let names = "settings: {certSANs: api.example}";
    for (plane, edit, effect, expected) in [
        ("rke2", names, "replaces", ""),
        ("k3s", names, "replaces", ""),
        ("k0s", names, "inPlace", "change-caveat?"),
        ("k0smotron", names, "inPlace", ""),
        ("kamaji", names, "inPlace", ""),
        (
            "kamaji",
            "planeSpec: {addons: {kubeProxy: null}}",
            "inPlace",
            "change-caveat?",
        ),
        (
            "rke2",
            "planeSpec: {serverConfig: {clusterDomain: other.example}}",
            "replaces",
            "create-only-changed value-not-delivered?",
        ),
        (
            "aks",
            "planeSpec: {networkPlugin: none}",
            "refused",
            "create-only-changed update-refused",
        ),
        ("eks", "planeSpec: {logging: {audit: true}}", "inPlace", ""),
    ] {
        let old = setup(&format!("plane: {plane}"));
        let mut new = old.with(edit);
        if edit.contains("null") {
            new.0["planeSpec"] = json!({"addons": {"kubeProxy": null}});
        }
        let output = diff("-o json", &old.all(), &new.all());
        assert_eq!(
            output.cluster()["changes"][0]["effect"],
            effect,
            "{plane}: {}",
            output.out
        );
        assert_eq!(rules(&output), expected, "{plane}: {}", output.out);
    }
}

#[test]
fn rke2_refuses_another_way_to_register_and_a_range_that_it_did_not_run() {
    let old = setup("plane: rke2, running: true, planeSpec: {registrationMethod: internal-first}");
    let rules_of = |edit| rules(&diff("-o json", &old.all(), &old.with(edit).all()));
    assert_eq!(
        rules_of("planeSpec: {registrationMethod: control-plane-endpoint}"),
        "update-refused"
    );
    assert_eq!(rules_of("pods: [10.64.0.0/16]"), "create-only-changed");
    assert_eq!(rules_of("pods: [10.42.0.0/16]"), "");
}

#[test]
fn migrate_is_for_kubeadm_alone() {
    let own = "planeSpec: {kthreesConfigSpec: {serverConfig: {clusterCidr: 10.64.0.0/16}}}";
    let running = setup(&format!("api: v1beta1, plane: k3s, running: true, {own}"));
    assert_eq!(
        classnet("migrate", &running.all()).ok().json()["steps"],
        json!([])
    );
}
