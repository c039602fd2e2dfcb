//! The ways in and out, through files that a GitOps tool applies.

use std::path::PathBuf;
use std::sync::Arc;

use reqwest::Method;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::story::{RECORD, Story};
use crate::support::cli::{save, stream};
use crate::support::{assert_has, documents, ensure, eventually, items, read, text};
use crate::ways::{WAYS, follow};

on_each_capi!(adopt_pin_and_eject_through_files_change_no_machine);

const MANAGER: &str = "kustomize-controller";
const NAMES: [&str; 2] = ["blue", "green"];

/// Applies the folder `clusters` to a namespace, by the steps of Flux's kustomize-controller.
struct Flux {
    lab: Arc<Lab>,
    namespace: &'static str,
}

impl Flux {
    fn file(&self, name: &str) -> PathBuf {
        self.lab.folder.join(format!("clusters/{name}.yaml"))
    }

    fn files(&self) -> [String; 3] {
        ["class", "blue", "green"]
            .map(|name| std::fs::read_to_string(self.file(name)).unwrap_or_default())
    }

    fn objects(&self) -> Vec<Value> {
        let mut objects = documents(&self.files().concat());
        objects.sort_by_key(|object| object["kind"].to_string());
        for object in &mut objects {
            object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"] = "fleet".into();
        }
        objects
    }

    fn path(&self, object: &Value) -> String {
        let collection = self.lab.collection(text(&object["kind"]), self.namespace);
        format!("{collection}/{}", text(&object["metadata"]["name"]))
    }

    fn get(&self, object: &Value) -> Value {
        let found = self
            .lab
            .request(Method::GET, &self.path(object), &Value::Null);
        found.unwrap_or_default()
    }

    /// No object is applied unless all pass a dry run.
    fn try_sync(&self) -> Result<(), String> {
        let objects = self.objects();
        for object in &objects {
            self.take_over_from_kubectl(object)?;
        }
        for dry_run in ["&dryRun=All", ""] {
            for object in &objects {
                let path = format!(
                    "{}?fieldManager={MANAGER}&force=true{dry_run}",
                    self.path(object)
                );
                self.lab.request(Method::PATCH, &path, object)?;
            }
        }
        Ok(())
    }

    fn take_over_from_kubectl(&self, object: &Value) -> Result<(), String> {
        let metadata = self.get(object)["metadata"].take();
        let is_kubectl = |entry: &Value| text(&entry["manager"]).starts_with("kubectl");
        let entries = items(&metadata["managedFields"]).iter().cloned();
        let (taken, mut kept): (Vec<_>, Vec<_>) = entries.partition(is_kubectl);
        let Some(own) = kept.iter_mut().find(|entry| entry["manager"] == MANAGER) else {
            return Ok(());
        };
        for entry in &taken {
            json_patch::merge(&mut own["fieldsV1"], &entry["fieldsV1"]);
        }
        if !taken.is_empty() {
            let patch = json!({"metadata": {"managedFields": kept}});
            self.lab
                .request(Method::PATCH, &self.path(object), &patch)?;
        }
        Ok(())
    }

    /// Also shows that a second sync changes nothing.
    #[track_caller]
    fn sync(&self) {
        self.try_sync().unwrap();
        let class = self
            .objects()
            .into_iter()
            .find(|it| it["kind"] == "ClusterClass")
            .unwrap();
        eventually(|| {
            let class = self.get(&class);
            let is_seen = class["status"]["observedGeneration"] == class["metadata"]["generation"];
            ensure(is_seen, &class["status"])
        });
        let before = self.state();
        self.try_sync().unwrap();
        assert_eq!(self.state(), before);
    }

    /// What a sync can change, without what Cluster API's controllers fill in by themselves.
    fn state(&self) -> Vec<Value> {
        let mut state = Vec::new();
        for object in self.objects() {
            let live = self.get(&object);
            let spec = &live["spec"];
            state.push(match text(&object["kind"]) {
                "Cluster" => json!([
                    spec["topology"],
                    spec["clusterNetwork"],
                    live["metadata"]["annotations"][RECORD]
                ]),
                _ => json!([spec, live["metadata"]["generation"]]),
            });
        }
        state
    }

    /// Whether the command changed a file. Running it again must not.
    #[track_caller]
    fn write(&self, page: &str, heading: &str) -> bool {
        let before = self.files();
        follow(&self.lab, page, heading, 0);
        let after = self.files();
        follow(&self.lab, page, heading, 0);
        assert_eq!(self.files(), after);
        before != after
    }
}

fn adopt_pin_and_eject_through_files_change_no_machine(capi: &'static str) {
    let lab = Lab::with_classnet("gitops", capi);
    let story = Story::new(&lab, "team");
    let flux = Flux {
        lab: lab.clone(),
        namespace: "team",
    };
    std::fs::create_dir(lab.folder.join("clusters")).unwrap();
    let commit_cluster = |name: &str, cluster: Value| {
        let text = format!("# The Cluster {name}\n{}", stream(&[cluster]));
        std::fs::write(flux.file(name), text).unwrap();
        flux.try_sync().unwrap();
        story.wait_reconciled(name);
    };

    // Blue predates classnet. Green takes a pool block, a mask and an override from its class.
    let setup = story.setup(
        "settings: null, variables: {zone: {type: string, default: a}},
        controlPlane: {clusterConfiguration: {imageRepository: images.example}, joinConfiguration: {caCertPath: /a.crt}}",
    );
    save(&flux.file("class"), &setup.class());
    flux.sync();
    commit_cluster("blue", setup.with("pods: [10.128.0.0/16]").cluster());
    let setup = setup.with(
        r#"settings: {podPool: "10.128.0.0/9:16", nodeMaskSize.ipv4: "23", controlPlaneEndpoint: "{cluster}.internal.example"}"#,
    );
    save(&flux.file("class"), &setup.class());
    flux.sync();
    let green = setup.with(
        "name: green, cluster: {spec: {controlPlaneEndpoint: {host: 127.0.0.1, port: 6443}}},
        overrides: {skipPhases: {join: []}}, controlPlaneOverrides: {skipPhases: {join: [check-etcd]}},
        values: {networking: {certSANs: [a.example]}, skipPhases: {init: [addon/kube-proxy], join: [preflight]}}",
    );
    commit_cluster("green", green.cluster());
    let before = NAMES.map(|name| story.fingerprint(name));
    let sync_without_effect = || {
        flux.sync();
        for (name, before) in NAMES.iter().zip(&before) {
            story.wait_reconciled(name);
            assert_eq!(story.fingerprint(name), *before);
        }
    };

    let printed = lab.shell("classnet adopt").ok();
    assert_has(&printed.err, &["Flux manages Cluster team/blue", "--write"]);
    assert!(flux.write("gitops", "Adopt"));
    sync_without_effect();
    let blue = story.get("Cluster", "blue");
    assert_has(
        text(&blue["metadata"]["annotations"][RECORD]),
        &[text(&blue["metadata"]["uid"])],
    );
    assert!(!read(flux.file("green")).contains(RECORD));
    assert!(!flux.write("gitops", "Adopt"));

    assert!(flux.write(WAYS, "Pin"));
    assert_has(
        &read(flux.file("green")),
        &["10.129.0.0/16", "green.internal.example"],
    );
    assert!(!read(flux.file("green")).contains("zone"));
    sync_without_effect();

    let mut commits = 0;
    while flux.write("gitops", "Eject") {
        sync_without_effect();
        commits += 1;
    }
    assert_eq!(commits, 4);
    assert!(!read(flux.file("class")).contains("classnet"));
    follow(&lab, WAYS, "Eject", 1);
    lab.state().classnet = None;
    sync_without_effect();
    for (name, before) in NAMES.iter().zip(&before) {
        story.assert_untouched(name, before);
        assert!(read(flux.file(name)).starts_with("# The Cluster"));
    }
}

#[test]
fn a_record_that_was_patched_in_survives_the_next_sync() {
    let lab = Lab::with_classnet("gitops-patched", "1.14");
    let story = Story::new(&lab, "team");
    let flux = Flux {
        lab: lab.clone(),
        namespace: "team",
    };
    std::fs::create_dir(lab.folder.join("clusters")).unwrap();
    let setup = story.setup(
        "settings: null, pods: [10.32.0.0/16],
        controlPlane: {clusterConfiguration: {imageRepository: images.example}, joinConfiguration: {caCertPath: /a.crt}}",
    );
    save(&flux.file("class"), &setup.class());
    flux.sync();
    for name in NAMES {
        save(
            &flux.file(name),
            &[setup.with(&format!("name: {name}")).cluster()],
        );
        flux.try_sync().unwrap();
        story.wait_reconciled(name);
    }
    save(&flux.file("class"), &setup.with("settings: {}").class());
    flux.sync();

    lab.shell("classnet adopt --cluster team/blue | sh").ok();
    flux.sync();
    assert!(story.get("Cluster", "blue")["metadata"]["annotations"][RECORD].is_string());

    // Under kubectl's own name the record becomes Flux's, and only the file can keep it.
    lab.shell("classnet adopt | sed 's/--field-manager classnet//' | sh")
        .ok();
    assert_has(&flux.try_sync().unwrap_err(), &["record"]);
    assert!(flux.write("gitops", "Adopt"));
    assert!(!read(flux.file("blue")).contains(RECORD));
    flux.sync();
    assert!(story.get("Cluster", "green")["metadata"]["annotations"][RECORD].is_string());
}
