//! The image of a release, without a container engine.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::{apply_rendered, rendering};
use crate::lab::{Lab, TESTED};
use crate::story::{Story, document, example};
use crate::support::cli::run;
use crate::support::{assert_has, items, project, read, text, yaml};

fn untar(archive: &Path, folder: &Path) {
    std::fs::create_dir_all(folder).unwrap();
    let mut tar = Command::new("tar");
    run(tar.arg("-xf").arg(archive).arg("-C").arg(folder), b"").ok();
}

/// Unpacks the layers for this machine into `root`, and gives the image's configuration.
fn unpack(archive: &Path, layout: &Path, root: &Path) -> Value {
    untar(archive, layout);
    let blob = |descriptor: &Value| -> PathBuf {
        let name = text(&descriptor["digest"]).replace(':', "/");
        layout.join("blobs").join(name)
    };
    let parse = |path: PathBuf| -> Value { serde_json::from_str(&read(path)).unwrap() };
    let index = parse(blob(&parse(layout.join("index.json"))["manifests"][0]));
    let architecture = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        _ => "arm64",
    };
    let platform = json!({"os": "linux", "architecture": architecture});
    let mut manifests = items(&index["manifests"]).iter();
    let manifest = manifests.find(|it| it["platform"] == platform).unwrap();
    let manifest = parse(blob(manifest));
    for layer in items(&manifest["layers"]) {
        untar(&blob(layer), root);
    }
    parse(blob(&manifest["config"]))["config"].take()
}

/// A program that stands in for the container runtime. The lab's certificate and kubeconfig are its volumes.
fn runtime(lab: &Lab, config: &Value) -> PathBuf {
    let (user, entrypoint) = (text(&config["User"]), text(&config["Entrypoint"][0]));
    let script = format!(
        "#!/bin/sh -e
         cp -r tls classnet.kubeconfig root
         chmod -R a+rX root/tls root/classnet.kubeconfig
         exec chroot --userspec={user} root {entrypoint} \"$@\""
    );
    let program = lab.folder.join("runtime");
    std::fs::write(&program, script).unwrap();
    std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
    program
}

#[test]
#[ignore = "it needs root and the output of deploy/release; .ci/release runs it"]
fn the_images_own_program_serves_the_main_job_as_its_user() {
    let lab = Lab::new("image", TESTED[1]);
    let root = lab.folder.join("root");
    let archive = project("target/dist/classnet-image.tar");
    let config = unpack(&archive, &lab.folder.join("layout"), &root);
    assert_eq!(config["Cmd"], json!(["serve"]));

    apply_rendered(&lab, rendering::render("--set replicas=1"));
    lab.run_pod(runtime(&lab, &config));
    lab.wait_handlers(|handlers| handlers.len() == 5);
    let id = lab.state().classnet.as_ref().unwrap().process.child.id();
    assert_has(&read(format!("/proc/{id}/status")), &["Uid:\t65532\t65532"]);
    let program = std::fs::read_link(format!("/proc/{id}/exe")).unwrap();
    assert_eq!(program, root.join("classnet"));

    let story = Story::new(&lab, "default");
    let (class, mut cluster) = example(&project("clusterclass/docker"));
    story.apply_class(&class);
    story.try_apply(&[cluster.clone()]).ok();
    story.wait_reconciled("blue");
    assert_eq!(
        document(&story.init_file("blue"), "ClusterConfiguration")["networking"],
        yaml(
            "{podSubnet: 10.32.0.0/14, serviceSubnet: 10.96.0.0/16, dnsDomain: blue.corp.example}"
        )
    );
    cluster["metadata"]["name"] = "red".into();
    cluster["spec"]["clusterNetwork"] = yaml("{pods: {cidrBlocks: [10.8.0.0/16]}}");
    assert_has(
        &story.try_apply(&[cluster]).refused(),
        &["[reserved-overlap]"],
    );
}
