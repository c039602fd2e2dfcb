//! `endpointPool`, from a range and from IPAM. Controllers dial these addresses, so they are all on loopback.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::ipam::POOL;
use crate::balancer;
use crate::lab::{Lab, TESTED, take_the_machine};
use crate::story::{Story, create_at_once, example};
use crate::support::process::free_port;
use crate::support::{assert_has, ensure, eventually, items, project, text, yaml};

const COUNT: usize = 50;

fn host(cluster: &Value) -> &str {
    cluster["spec"]["controlPlaneEndpoint"]["host"]
        .as_str()
        .unwrap_or("none")
}

/// Waits until this many Clusters are provisioned, and serves their claims meanwhile.
fn wait_provisioned(story: &Story, count: usize) -> Vec<Value> {
    eventually(|| {
        story.serve_claims(COUNT);
        let mut clusters = story.all("Cluster");
        clusters.retain(|it| it["spec"]["controlPlaneRef"].is_object());
        ensure(
            clusters.len() >= count,
            format!("{} of {count} are provisioned", clusters.len()),
        )?;
        Ok(clusters)
    })
}

#[track_caller]
fn assert_endpoint_arrives(story: &Story, cluster: &Value) {
    let (name, host) = (text(&cluster["metadata"]["name"]), host(cluster));
    let infrastructure = story.of(name, "VSphereCluster").remove(0);
    assert_eq!(
        infrastructure["spec"]["controlPlaneEndpoint"],
        json!({"host": host, "port": 6443})
    );
    let settings = story.control_plane(name);
    let manifest = yaml(text(&settings["files"][0]["content"]));
    assert_eq!(
        manifest["spec"]["containers"][0]["env"][0],
        json!({"name": "address", "value": host})
    );
    assert!(
        items(&settings["clusterConfiguration"]["apiServer"]["certSANs"]).contains(&host.into())
    );
}

/// The vSphere recipe, with this pool if not its own range.
fn deal_fifty(name: &str, pool: Option<&str>, reason: &str) {
    let _machine = take_the_machine();
    let (lab, ports) = (Lab::new(name, TESTED[1]), [free_port(), free_port()]);
    lab.add_kinds(&["VSphereCluster", "VSphereMachine"]);
    let [_first, second] = ports.map(|port| lab.start_classnet(port, &[]));
    let _service = balancer::balance(&lab.pki, lab.classnet_port, ports);
    lab.register(false);
    let story = Story::new(&lab, "default");
    let (mut class, mut cluster) = example(&project("clusterclass/vsphere"));
    if let Some(pool) = pool {
        class[0]["spec"]["patches"][1]["external"]["settings"]["endpointPool"] = pool.into();
    }
    story.apply_class(&class);
    json_patch::merge(
        &mut cluster,
        &json!({"spec": {"topology": {"workers": null}}}),
    );
    let named = |number: usize| {
        let mut cluster = cluster.clone();
        cluster["metadata"]["name"] = format!("cluster-{number}").into();
        (&story, cluster)
    };

    let clusters = std::thread::scope(|scope| {
        scope.spawn(|| create_at_once(&(0..COUNT).map(named).collect::<Vec<_>>()));
        eventually(|| {
            story.serve_claims(COUNT);
            ensure(
                second.log().matches("has written").count() >= 5,
                "the second replica has dealt too little",
            )
        });
        drop(second);
        wait_provisioned(&story, COUNT)
    });
    let subnet = pool.map_or("127.0.1", |_| "127.0.4");
    let hosts: BTreeSet<_> = clusters.iter().map(|it| host(it).to_owned()).collect();
    assert_eq!(
        hosts,
        (1..=COUNT)
            .map(|number| format!("{subnet}.{number}"))
            .collect()
    );
    for cluster in &clusters {
        assert_endpoint_arrives(&story, cluster);
    }
    assert_eq!(story.all("IPAddressClaim").len(), pool.map_or(0, |_| COUNT));

    create_at_once(&[named(COUNT)]);
    let last = format!("cluster-{COUNT}");
    story.wait_topology(&last, |condition| {
        story.serve_claims(COUNT);
        condition["message"].to_string().contains(reason)
    });
    let _collector = lab.start_garbage_collector();
    story.delete("Cluster", text(&clusters[7]["metadata"]["name"]));
    wait_provisioned(&story, COUNT);
    assert_eq!(host(&story.get("Cluster", &last)), host(&clusters[7]));
}

#[test]
fn two_replicas_deal_50_clusters_an_address_each_although_one_is_killed() {
    deal_fifty("endpoints", None, "[pool-exhausted]");
}

#[test]
fn the_same_through_ipam() {
    deal_fifty("ipam", Some(POOL), "PoolExhausted no address is left");
}

#[test]
fn a_cluster_that_gets_an_endpoint_while_it_waits_gives_up_its_claim() {
    for capi in TESTED {
        let story = Story::shared(capi);
        let setup = story.setup(&format!(
            "replicas: null, settings: {{endpointPool: '{POOL}'}}"
        ));
        story.apply_class(&setup.class());
        story
            .try_apply(&[setup.cluster(), setup.with("name: served").cluster()])
            .ok();
        for name in ["blue", "served"] {
            assert_has(
                &story.wait_message(name, "[endpoint-pending]"),
                &["InClusterIPPool vips"],
            );
        }
        let own = json!({"spec": {"controlPlaneEndpoint": {"host": "127.0.0.1", "port": 6443}}});
        story.patch("Cluster", "blue", own);
        story.wait_reconciled("blue");
        assert_eq!(story.of("blue", "IPAddressClaim"), [Value::Null; 0]);
        wait_provisioned(&story, 2);
        assert_eq!(host(&story.get("Cluster", "served")), "127.0.4.1");
    }
}

#[test]
fn clusterctl_move_keeps_both_kinds_of_endpoint() {
    let [source, target] = ["endpoints-source", "endpoints-target"]
        .map(|name| Story::new(&Lab::with_classnet(name, TESTED[1]), "moving"));
    let from_range = source
        .setup("className: range, name: range, settings: {endpointPool: 127.0.2.1-127.0.2.9}");
    let from_ipam = source.setup(&format!(
        "className: ipam, name: ipam, settings: {{endpointPool: '{POOL}'}}"
    ));
    for setup in [&from_range, &from_ipam] {
        source.apply_class(&setup.class());
        source.try_apply(&[setup.cluster()]).ok();
    }
    wait_provisioned(&source, 2);
    let moving = [("range", "127.0.2.1"), ("ipam", "127.0.4.1")].map(|(name, host)| {
        source.boot(name);
        source.collect_garbage(name);
        (name, host, source.fingerprint(name))
    });

    source.move_to(&target);

    for (name, address, before) in &moving {
        target.assert_untouched(name, before);
        assert_eq!(host(&target.get("Cluster", name)), *address);
        assert_eq!(host(&target.of(name, "LabCluster")[0]), *address);
    }
    let [claim] = &target.all("IPAddressClaim")[..] else {
        panic!("the one claim has not moved");
    };
    assert_eq!(
        claim["metadata"]["ownerReferences"][0]["uid"],
        target.get("Cluster", "ipam")["metadata"]["uid"]
    );
    assert_eq!(target.all("IPAddress")[0]["spec"]["address"], "127.0.4.1");
    eventually(|| {
        ensure(
            source
                .lab
                .shell("classnet release")
                .ok()
                .out
                .contains("127.0.2.1"),
            "the move is not noted",
        )
    });
    for story in [&source, &target] {
        story.create(&from_range.with("name: next"));
        assert_eq!(host(&story.get("Cluster", "next")), "127.0.2.2");
    }
}
