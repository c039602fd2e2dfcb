//! Other people's classes, and what the real programs made of them.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::cli::{Output, classnet, command, run};
use crate::support::fixtures::network_in_template;
use crate::support::{assert_has, items, read, shared, text};

fn on_source(arguments: &str, folder: &Path) -> Output {
    let values = std::fs::read_to_string(folder.join("values.env")).unwrap_or_default();
    run(
        command(arguments)
            .arg(folder)
            .envs(values.lines().filter_map(|line| line.split_once('='))),
        b"",
    )
}

#[test]
#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]
fn no_working_class_gets_an_error() {
    let shared = shared();
    let mut checked = 0;
    for folder in std::fs::read_dir(shared.join("corpus"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let output = on_source("plan --attach -o json", &folder);
        match folder.file_name().unwrap().to_str().unwrap() {
            "scs-cluster-stacks" => assert_has(&output.refused(), &["unrendered Helm template"]),
            // clusterctl cannot parse it either.
            "scs-k8s-capi-provider" => assert_has(
                &output.refused(),
                &["cluster-template.yaml:291: this is not valid YAML"],
            ),
            _ => {
                assert!(!items(&output.ok().cluster()["network"]["services"]).is_empty());
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 15);
}

#[test]
#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]
fn no_working_class_gets_an_error_without_its_values() {
    let mut cluster_count = 0;
    for entry in std::fs::read_dir(shared().join("corpus"))
        .unwrap()
        .flatten()
    {
        if entry.path().is_dir() && !entry.file_name().to_str().unwrap().starts_with("scs-") {
            let output = run(command("check --attach -o json").arg(entry.path()), b"").ok();
            cluster_count += items(&output.json()["clusters"]).len();
        }
    }
    assert!(cluster_count >= 15);
}

/// Without what the API server and its webhooks add, and with stand-ins for the names that were generated.
fn comparable(spec: &Value, names: &[String]) -> Value {
    match spec {
        Value::Object(fields) => {
            let is_default = |key: &str, value: &Value| {
                let rolling = json!({"rollingUpdate": {"maxSurge": 1}, "type": "RollingUpdate"});
                matches!(
                    (key, value.as_str()),
                    ("format", Some("cloud-config")) | ("imagePullPolicy", Some("IfNotPresent"))
                ) || (key == "rolloutStrategy" && *value == rolling)
            };
            let fields = fields
                .iter()
                .filter(|(key, value)| !is_default(key, value))
                .map(|(key, value)| (key, comparable(value, names)));
            fields
                .filter(|(_, value)| *value != json!({}) && !value.is_null())
                .collect()
        }
        Value::Array(all) => all.iter().map(|item| comparable(item, names)).collect(),
        Value::String(text) => names
            .iter()
            .fold(text.clone(), |text, name| {
                text.replace(name, &format!("{}xxxxx", &name[..name.len() - 5]))
            })
            .into(),
        other => other.clone(),
    }
}

#[test]
#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]
fn each_rendered_template_equals_the_controllers() {
    let shared = shared();
    let recordings: Vec<_> = std::fs::read_dir(shared.join("recorded/rendered"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(recordings.len(), 13);
    for recording in recordings {
        let source = recording.file_stem().unwrap().to_str().unwrap();
        let request: Value = serde_json::from_str(&read(&recording)).unwrap();
        let rendered = on_source(
            "render --show-secrets -o json",
            &shared.join("corpus").join(source),
        )
        .ok()
        .json();
        let real = items(&request["items"]).iter().map(|item| {
            let builtin = items(&item["variables"])
                .iter()
                .find(|variable| variable["name"] == "builtin");
            let machines = builtin
                .and_then(|builtin| builtin["value"].as_object()?.values().next())
                .unwrap_or(&Value::Null);
            let names = [
                "/name",
                "/infrastructureRef/name",
                "/bootstrap/configRef/name",
                "/machineTemplate/infrastructureRef/name",
            ];
            let names: Vec<_> = names
                .iter()
                .filter_map(|pointer| Some(machines.pointer(pointer)?.as_str()?.to_owned()))
                .collect();
            (
                json!([
                    machines["topologyName"],
                    item["object"]["kind"],
                    item["object"]["metadata"]["name"]
                ])
                .to_string(),
                comparable(&item["object"]["spec"]["template"]["spec"], &names),
            )
        });
        let real: Value = real.collect();
        // A source may have two files for one Cluster.
        let ours = items(&rendered["clusters"]).iter().map(|cluster| {
            let templates = items(&cluster["templates"]).iter().map(|it| {
                (
                    json!([
                        it["group"],
                        it["object"]["kind"],
                        it["object"]["metadata"]["name"]
                    ])
                    .to_string(),
                    comparable(&it["object"]["spec"]["template"]["spec"], &[]),
                )
            });
            templates.collect::<Value>()
        });
        let ours = ours.into_iter().find(|ours| {
            ours.as_object()
                .unwrap()
                .keys()
                .eq(real.as_object().unwrap().keys())
        });
        let ours = ours.unwrap_or_else(|| {
            panic!(
                "{source}: other templates than {:?}",
                real.as_object().unwrap().keys().collect::<Vec<_>>()
            )
        });
        for (key, real) in real.as_object().unwrap() {
            assert_eq!(ours[key].to_string(), real.to_string(), "{source} {key}");
        }
    }
}

#[test]
#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]
fn all_that_kubeadm_refused_is_an_error() {
    let shared = shared();
    let cases: Vec<Value> =
        serde_json::from_str(&read(shared.join("reference/kubeadm-verdicts.json"))).unwrap();
    let refused: Vec<_> = cases
        .iter()
        .filter(|case| case["kubeadm_1_34"] == "refuse")
        .collect();
    let objects: Vec<_> = refused
        .iter()
        .enumerate()
        .flat_map(|(index, case)| network_in_template(&format!("case-{index:03}"), case))
        .collect();
    let report = classnet("check --capi 1.10", &objects).json();
    assert!(refused.len() > 50 && items(&report["clusters"]).len() == refused.len());
    for (case, cluster) in refused.iter().zip(items(&report["clusters"])) {
        assert!(
            items(&cluster["findings"])
                .iter()
                .any(|finding| text(&finding["severity"]) == "error"),
            "{case}"
        );
    }
}
