//! Helm itself against an API server.

use reqwest::Method;
use serde_json::{Value, json};

use crate::lab::{Lab, TESTED};
use crate::story::Story;
use crate::support::cli::CLASSNET;
use crate::support::process::{Process, free_port};
use crate::support::{assert_has, ensure, eventually, items, project, read, text};

const WEBHOOKS: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/classnet";

fn lab_with_chart(name: &str) -> std::sync::Arc<Lab> {
    let lab = Lab::new(name, TESTED[1]);
    lab.add_chart(&project("deploy/chart"), "chart");
    lab.add_certificate("own");
    lab
}

fn get(lab: &Lab, path: &str) -> Result<Value, String> {
    lab.request(Method::GET, path, &Value::Null)
}

#[test]
fn the_chart_installs_a_pod_that_runs_and_unregisters_before_it_goes() {
    let lab = lab_with_chart("chart");
    let options = "tls.existingSecret=own,tls.clientCASecret=own,grpc.enabled=true,networkPolicy.enabled=true,networkPolicy.from[0].ipBlock.cidr=127.0.0.0/8,dashboard.enabled=true";
    let installed = lab
        .helm(&format!("install classnet ./chart --set {options}"))
        .ok();
    assert_has(&installed.out, &["NOTES", "patches-v1.classnet"]);
    let webhooks = get(&lab, WEBHOOKS).unwrap();
    assert_eq!(
        webhooks["webhooks"][0]["clientConfig"]["caBundle"],
        lab.pki.bundle()
    );
    assert_pod_runs(&lab);

    // No server answers.
    lab.helm("upgrade classnet ./chart --reuse-values --set replicas=3,settings.pods=10.48.0.0/14")
        .ok();
    let config = get(&lab, Lab::CONFIG).unwrap();
    assert_eq!(config["spec"]["settings"], json!({"pods": "10.48.0.0/14"}));

    let since = get(&lab, Lab::DEPLOYMENT).unwrap()["metadata"]["resourceVersion"].take();
    lab.helm("uninstall classnet").ok();
    let deleted_at = |path| deletion_version(&lab, path, text(&since));
    let deployment = deleted_at(Lab::DEPLOYMENT);
    assert!(deleted_at(Lab::CONFIG) < deployment && deleted_at(WEBHOOKS) < deployment);

    lab.helm("install classnet ./chart --set tls.existingSecret=own,standalone=true")
        .ok();
    assert!(get(&lab, WEBHOOKS).is_err());
    assert!(
        get(
            &lab,
            "/apis/rbac.authorization.k8s.io/v1/clusterroles/classnet"
        )
        .is_err()
    );
    assert_has(
        &get(&lab, Lab::DEPLOYMENT).unwrap().to_string(),
        &["--standalone"],
    );
}

/// The resource version at which an object went for good.
fn deletion_version(lab: &Lab, path: &str, since: &str) -> u64 {
    let collection = path.trim_end_matches("/classnet");
    let watch = format!("{collection}?watch=1&timeoutSeconds=2&resourceVersion={since}");
    let events = lab.kubectl(&["get", "--raw", &watch], "").ok().out;
    let last: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
    assert_eq!(last["type"], "DELETED");
    text(&last["object"]["metadata"]["resourceVersion"])
        .parse()
        .unwrap()
}

fn assert_pod_runs(lab: &std::sync::Arc<Lab>) {
    let story = Story::new(lab, "classnet-system");
    lab.shell(
        "kubectl label namespace classnet-system pod-security.kubernetes.io/enforce=restricted",
    )
    .ok();
    let deployment = get(lab, Lab::DEPLOYMENT).unwrap();
    // No kubelet runs here. The API server judges the pod, and the binary runs with its arguments.
    let pod = &deployment["spec"]["template"]["spec"];
    story.try_apply(&[json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "classnet"}, "spec": pod})]).ok();
    let ports = [9443, 8080, 9444].map(|port| (format!("=:{port}"), free_port()));
    let arguments = items(&pod["containers"][0]["args"]).iter().map(|argument| {
        let argument = text(argument)
            .replace("/etc/classnet/tls", "tls")
            .replace("/etc/classnet/client-ca", "tls");
        ports.iter().fold(argument, |argument, (fixed, free)| {
            argument.replace(fixed, &format!("=127.0.0.1:{free}"))
        })
    });
    let _server = Process::start(
        lab.command(CLASSNET).args(arguments),
        &lab.folder.join("pod.log"),
    );
    let client = lab
        .pki
        .client()
        .identity(lab.pki.identity())
        .build()
        .unwrap();
    for probe in ["readinessProbe", "livenessProbe"] {
        let url = format!(
            "http://127.0.0.1:{}{}",
            ports[1].1,
            text(&pod["containers"][0][probe]["httpGet"]["path"])
        );
        eventually(|| {
            ensure(
                client
                    .get(&url)
                    .send()
                    .is_ok_and(|response| response.status() == 200),
                read(lab.folder.join("pod.log")),
            )
        });
    }
    let discovery = client
        .post(format!(
            "https://127.0.0.1:{}/hooks.runtime.cluster.x-k8s.io/v1alpha1/discovery",
            ports[0].1
        ))
        .send();
    assert_eq!(
        items(&discovery.unwrap().json::<Value>().unwrap()["handlers"]).len(),
        5
    );
}

#[test]
fn uninstalling_stops_while_a_class_names_classnet() {
    let lab = lab_with_chart("uninstall");
    let story = Story::new(&lab, "default");
    let setup = story.setup("");
    // Its Secret has no ca.crt.
    lab.shell("kubectl create secret tls bare --namespace classnet-system --cert tls/tls.crt --key tls/tls.key").ok();
    let install = "install classnet ./chart --set tls.existingSecret=bare";
    assert_has(
        &lab.helm(&format!("{install},standalone=true")).refused(),
        &["no ca.crt", "tls.caBundle"],
    );
    let install = || {
        lab.helm(&format!("{install} --set-file tls.caBundle=tls/ca.crt"))
            .ok();
        lab.run_pod(CLASSNET);
        lab.wait_handlers(|handlers| handlers.len() == 5);
    };
    install();
    story.create(&setup);

    assert_has(
        &lab.helm("uninstall classnet").refused(),
        &["default/small", "classnet eject", "--no-hooks"],
    );
    story.scale("blue", 2);
    lab.helm("upgrade classnet ./chart --reuse-values --set replicas=3")
        .ok();

    lab.helm("uninstall classnet --no-hooks").ok();
    assert!(get(&lab, Lab::CONFIG).is_err());

    install();
    story.delete("Cluster", "blue");
    story.apply_class(&setup.with("settings: null").class());
    lab.helm("uninstall classnet").ok();
    assert!(get(&lab, Lab::CONFIG).is_err());
}

#[test]
fn a_namespace_selector_must_select_a_shared_classs_namespace() {
    let lab = lab_with_chart("selector");
    let [classes, team] = ["classes", "team"].map(|name| Story::new(&lab, name));
    lab.shell("kubectl label namespace team served=yes narrow=yes")
        .ok();
    lab.helm("install classnet ./chart --set tls.existingSecret=own,namespaceSelector.matchLabels.served=yes").ok();
    lab.run_pod(CLASSNET);
    lab.wait_handlers(|handlers| handlers.len() == 5);

    let setup = classes.setup("cluster: {spec: {topology: {classRef: {namespace: classes}}}}");
    assert_has(
        &classes.try_apply(&setup.class()).refused(),
        &["leaves out the namespace classes"],
    );
    lab.shell("kubectl label namespace classes served=yes").ok();
    classes.apply_class(&setup.class());
    team.try_apply(&[setup.cluster()]).ok();
    team.wait_reconciled("blue");

    let outside = Story::new(&lab, "outside").try_apply(&[setup.cluster()]);
    assert_has(&outside.refused(), &["leaves out the namespace outside"]);
    let narrowed = lab.helm(
        "upgrade classnet ./chart --reuse-values --set namespaceSelector.matchLabels.narrow=yes",
    );
    assert_has(
        &narrowed.refused(),
        &["namespaceSelector leaves out 1 namespace"],
    );
    team.scale("blue", 2);
}
