//! The ways in and out. Each story runs the commands of the manual.

use serde_json::json;

use crate::lab::Lab;
use crate::story::{RECORD, Story, document};
use crate::support::cli::{Output, save};
use crate::support::{assert_has, ensure, eventually, project, read, text, yaml};

pub const WAYS: &str = "in-and-out";

/// Runs a shell block of a page in `docs/`, counted from 0 after the heading that starts with these words.
#[track_caller]
pub fn follow(lab: &Lab, page: &str, heading: &str, block: usize) -> Output {
    let page = read(project(&format!("docs/{page}.md")));
    let (_, section) = page.split_once(&format!("## {heading}")).unwrap();
    let start = section.split("```sh\n").nth(block + 1).unwrap();
    lab.shell(start.split_once("```").unwrap().0).ok()
}

#[track_caller]
fn assert_nothing_left(lab: &Lab, command: &str) {
    assert_eq!(
        lab.shell(&format!("classnet {command} --apply")).ok().out,
        "# Nothing to do.\n"
    );
}

#[test]
fn migrate_carries_the_network_across_the_upgrade_to_v1_13() {
    let lab = Lab::new("migrate", "1.10");
    let story = Story::new(&lab, "default");
    let setup = story.setup(
        r#"settings: null, variables: {podSubnet: {type: string, default: 10.32.0.0/14}},
        controlPlane: {clusterConfiguration: {apiServer: {certSANs: [a.example]}}},
        patches: [{on: controlPlane, path: /clusterConfiguration/networking, template:
          '{podSubnet: {{ .podSubnet }}, serviceSubnet: 10.128.0.0/16, dnsDomain: {{ .builtin.cluster.name }}.old.example}'}]"#,
    );
    story.create(
        &setup.with("name: disagrees, pods: [192.168.0.0/16], values: {podSubnet: 10.48.0.0/14}"),
    );
    story.create(&setup.with("name: silent"));
    let names = ["disagrees", "silent"];
    let built = names.map(|name| document(&story.init_file(name), "ClusterConfiguration"));
    assert_eq!(built[0]["networking"]["podSubnet"], "10.48.0.0/14");
    let before = names.map(|name| story.fingerprint(name));

    assert_has(
        &follow(&lab, WAYS, "Migrate", 0).out,
        &["Step 1", "Step 2", "nothing reads the variable podSubnet"],
    );
    assert!(story.get("Cluster", "silent")["spec"]["clusterNetwork"].is_null());
    assert_has(&follow(&lab, WAYS, "Migrate", 1).err, &["stopped"]);
    names
        .iter()
        .zip(&before)
        .for_each(|(name, before)| story.assert_untouched(name, before));

    lab.install_capi("1.13");
    lab.install_classnet(false);
    for name in names {
        eventually(|| story.try_get("Cluster", name));
        story.touch(name);
        story.wait_reconciled(name);
    }
    let upgraded = names.map(|name| story.fingerprint(name));
    assert_eq!(
        upgraded.clone().map(|[_, workers]| workers),
        before.map(|[_, workers]| workers)
    );
    follow(&lab, WAYS, "Migrate", 2);
    assert_nothing_left(&lab, "migrate");

    for ((name, upgraded), built) in names.iter().zip(&upgraded).zip(built) {
        story.assert_untouched(name, upgraded);
        let machines = story.of(name, "Machine");
        let first = machines
            .iter()
            .find(|machine| {
                machine["metadata"]["labels"]
                    .get("cluster.x-k8s.io/control-plane")
                    .is_some()
            })
            .unwrap();
        story.delete("Machine", text(&first["metadata"]["name"]));
        let next = document(&story.init_file(name), "ClusterConfiguration");
        assert_eq!(next["networking"], built["networking"]);
        assert_eq!(next["apiServer"], built["apiServer"]);
    }
    story
        .try_apply(&[setup.with("api: v1beta2, name: fresh").cluster()])
        .ok();
    story.wait_reconciled("fresh");
    let network = "{pods: {cidrBlocks: [10.32.0.0/14]}, services: {cidrBlocks: [10.128.0.0/16]}, serviceDomain: fresh.old.example}";
    assert_eq!(
        story.get("Cluster", "fresh")["spec"]["clusterNetwork"],
        yaml(network)
    );
}

#[test]
fn adopt_lets_an_endpoint_and_sans_move_from_templates_into_settings() {
    let lab = Lab::with_classnet("adopt", "1.14");
    let story = Story::new(&lab, "default");
    let join = r#"joinConfiguration: {nodeRegistration: {name: node}, discovery: {bootstrapToken: {apiServerEndpoint: "192.0.2.10:6443"}}}"#;
    let setup = story.setup(&format!(
        r#"settings: null, pods: [10.32.0.0/14], infrastructure: {{controlPlaneEndpoint: {{host: 127.0.0.1, port: 6443}}}}, worker: {{{join}}},
        controlPlane: {{{join}, clusterConfiguration: {{imageRepository: images.example,
          controlPlaneEndpoint: "192.0.2.10:6443", apiServer: {{certSANs: [192.0.2.10, 127.0.0.1]}}}}}}"#
    ));
    story.create(&setup);
    let before = story.fingerprint("blue");
    save(&lab.folder.join("class.yaml"), &setup.class());
    save(&lab.folder.join("cluster.yaml"), &[setup.cluster()]);
    follow(&lab, WAYS, "Adopt", 0);
    let setup = setup.with("settings: {}");
    story.apply_class(&setup.class());
    save(&lab.folder.join("class.yaml"), &setup.class());

    follow(&lab, WAYS, "Adopt", 1);
    assert_has(
        text(&story.get("Cluster", "blue")["metadata"]["annotations"][RECORD]),
        &["192.0.2.10:6443"],
    );
    story.assert_untouched("blue", &before);
    assert_nothing_left(&lab, "adopt");

    let moved = setup.with(
        r#"settings: {controlPlaneEndpoint: "192.0.2.10:6443", certSANs: "192.0.2.10, 127.0.0.1"}, worker: {joinConfiguration: {discovery: null}},
        controlPlane: {joinConfiguration: {discovery: null}, clusterConfiguration: {controlPlaneEndpoint: null, apiServer: null}}"#,
    );
    save(&lab.folder.join("new-class.yaml"), &moved.class());
    assert_has(&follow(&lab, WAYS, "Adopt", 2).out, &["1 unchanged"]);
    story.apply_class(&moved.class());
    story.assert_untouched("blue", &before);

    // A Cluster that a record would change needs the flag.
    let bare = story.setup("settings: null, name: bare, className: bare");
    story.create(&bare);
    story.apply_class(&bare.with("settings: {certSANs: a.example}").class());
    let refused = lab.shell("classnet adopt --apply");
    assert_eq!(refused.code, 1);
    assert_has(
        &refused.out,
        &[
            "Cluster default/bare",
            "replace the control plane (clusterConfiguration.apiServer.certSANs)",
        ],
    );
    lab.shell("classnet adopt --apply --allow-rollout").ok();
    story.touch("bare");
    story.wait_reconciled("bare");
    assert_eq!(
        story.control_plane("bare")["clusterConfiguration"]["apiServer"]["certSANs"],
        json!(["kubernetes", "a.example"])
    );
    assert!(
        story.get("Cluster", "bare")["metadata"]["annotations"]["classnet.dev/waive"].is_null()
    );
}

#[test]
fn adopt_leads_from_standalone_to_live_mode() {
    let lab = Lab::new("to-live", "1.14");
    lab.install_classnet(true);
    let story = Story::new(&lab, "default");
    let setup = story.setup(
        r#"pods: [10.32.0.0/14], settings: {defaults: always, controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1,
        nodeMaskSize.ipv4: "23", skipPhases.init: addon/kube-proxy, skipPhases.join: preflight}"#,
    );
    story.create(&setup);
    story.init_file("blue");
    let before = story.fingerprint("blue");

    lab.install_classnet(false);
    story.assert_untouched("blue", &before);
    follow(&lab, WAYS, "Adopt", 3);
    story.assert_untouched("blue", &before);
    story.apply_class(
        &setup.with(r#"settings: {defaults: null, controlPlaneEndpoint: 192.0.2.11, nodeMaskSize.ipv4: "22"}"#).class(),
    );
    story.assert_untouched("blue", &before);
}

#[test]
fn after_eject_the_clusters_do_without_classnet() {
    for capi in crate::lab::TESTED {
        let lab = Lab::with_classnet("eject", capi);
        let story = Story::new(&lab, "default");
        let setup = story.setup(
            r#"settings: {controlPlaneEndpoint: "{cluster}.internal.example", certSANs: "127.0.0.1, a.example", skipPhases.join: preflight},
            controlPlane: {clusterConfiguration: {apiServer: {certSANs: [own.example]},
              controllerManager: {extraArgs: EXTRA}}}"#
                .replace("EXTRA", if capi == "1.10" { r#"{node-cidr-mask-size-ipv4: "24"}"# } else { r#"[{name: node-cidr-mask-size-ipv4, value: "24"}]"# })
                .as_str(),
        );
        story.create(&setup);
        story.create(&setup.with(
            "name: green, overrides: {skipPhases: {join: []}},
            values: {networking: {nodeMaskSize: {ipv4: 23}}, skipPhases: {init: [addon/kube-proxy], join: [check-etcd]}}",
        ));
        let names = ["blue", "green"];
        let before = names.map(|name| story.fingerprint(name));
        let generations = || {
            names.map(|name| {
                story.of(name, "MachineDeployment")[0]["metadata"]["generation"].clone()
            })
        };
        let unrotated = generations();

        follow(&lab, WAYS, "Eject", 0);
        assert_nothing_left(&lab, "eject");
        follow(&lab, WAYS, "Eject", 1);
        lab.state().classnet = None;

        names
            .iter()
            .zip(&before)
            .for_each(|(name, before)| story.assert_untouched(name, before));
        assert_eq!(generations(), unrotated);
        story.scale("green", 2);
        for paused in [true, false] {
            story.patch("Cluster", "green", json!({"spec": {"paused": paused}}));
        }
        story.assert_untouched("green", &before[1]);
        story.delete("Cluster", "green");
        eventually(|| {
            ensure(
                story.of("green", "KubeadmControlPlane").is_empty(),
                "the control plane is still there",
            )
        });
    }
}

#[test]
fn a_pinned_cluster_is_created_again_with_the_same_network() {
    let lab = Lab::with_classnet("pin", "1.14");
    let story = Story::new(&lab, "default");
    let setup = story.setup(
        r#"settings: {podPool: "10.128.0.0/9:16", dnsDomain: "{cluster}.corp.example", nodeMaskSize.ipv4: "23",
        controlPlaneEndpoint: "192.0.2.10:6443", certSANs: 127.0.0.1, skipPhases.init: addon/kube-proxy}"#,
    );
    story.create(&setup);
    let (before, network) = (
        story.fingerprint("blue"),
        story.get("Cluster", "blue")["spec"]["clusterNetwork"].take(),
    );
    save(&lab.folder.join("cluster.yaml"), &[setup.cluster()]);

    follow(&lab, WAYS, "Pin", 1);
    story.assert_untouched("blue", &before);
    assert!(!read(lab.folder.join("pinned.yaml")).contains(RECORD));

    story.delete("Cluster", "blue");
    let changed = r#"settings: {podPool: "10.0.0.0/10:16", services: 10.64.0.0/16, dnsDomain: new.example, nodeMaskSize.ipv4: "22",
        controlPlaneEndpoint: 192.0.2.11, skipPhases.init: addon/coredns}"#;
    story.apply_class(&setup.with(changed).class());
    lab.shell("kubectl apply -f pinned.yaml").ok();
    story.wait_reconciled("blue");
    assert_eq!(
        story.get("Cluster", "blue")["spec"]["clusterNetwork"],
        network
    );
    assert_eq!(story.control_plane("blue"), before[0][0]);
}
