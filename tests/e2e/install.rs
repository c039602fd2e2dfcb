//! The ways to install classnet and to remove it.

mod clusterctl;
mod helm;
mod image;
mod rendering;
mod tutorial;

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::story::Story;
use crate::support::cli::{CLASSNET, stream};
use crate::support::{assert_has, ensure, eventually, items};

on_each_capi!(plain_helm_template_output_gives_a_working_extension);

fn plain_helm_template_output_gives_a_working_extension(capi: &'static str) {
    let lab = Lab::new("template", capi);
    let objects = rendering::render("--set settings.pods=10.32.0.0/14");
    apply_rendered(&lab, objects.clone());
    lab.run_pod(CLASSNET);
    lab.wait_handlers(|handlers| handlers.len() == 5);

    let story = Story::new(&lab, "default");
    let setup = story.setup("");
    story.create(&setup);
    let network = story.get("Cluster", "blue")["spec"]["clusterNetwork"].take();
    assert_eq!(network["pods"]["cidrBlocks"], json!(["10.32.0.0/14"]));
    let overlapping = setup.with("name: green, services: [10.32.0.0/16]");
    assert_has(
        &story.try_apply(&[overlapping.cluster()]).refused(),
        &["[pod-service-overlap]"],
    );
    eventually(|| {
        let described = lab.shell("kubectl describe cluster blue").ok().out;
        ensure(
            described.contains("NetworkWritten") && described.contains("pods 10.32.0.0/14"),
            described,
        )
    });

    // The next sync finds the classes there.
    apply_rendered(&lab, objects);
    story.scale("blue", 2);
    assert_has(
        &lab.shell("kubectl delete extensionconfig classnet")
            .refused(),
        &["default/small"],
    );
    lab.shell("kubectl annotate extensionconfig classnet classnet.dev/force=true; kubectl delete extensionconfig classnet").ok();
}

/// Applies every object, and plays the parts that the lab lacks: cert-manager and the Service network.
fn apply_rendered(lab: &Lab, mut objects: Vec<Value>) {
    if lab
        .shell("kubectl get secret classnet-tls --namespace classnet-system")
        .code
        != 0
    {
        lab.add_certificate("classnet-tls");
        add_cert_manager_kinds(lab);
    }
    for object in &mut objects {
        lab.point_at(object, lab.classnet_port);
        if object["kind"] == "ExtensionConfig" {
            // Cluster API copies that from the Secret.
            object["spec"]["clientConfig"]
                .as_object_mut()
                .unwrap()
                .remove("caBundle");
        }
    }
    lab.kubectl(&["apply", "-f", "-"], &stream(&objects)).ok();
}

fn add_cert_manager_kinds(lab: &Lab) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    for (kind, plural) in [("Issuer", "issuers"), ("Certificate", "certificates")] {
        lab.apply_raw(&json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.cert-manager.io")},
            "spec": {
                "group": "cert-manager.io",
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        }));
    }
    eventually(|| {
        let kinds = lab.request(
            reqwest::Method::GET,
            "/apis/cert-manager.io/v1",
            &Value::Null,
        )?;
        ensure(items(&kinds["resources"]).len() == 2, &kinds)
    });
}
