//! Pools on the real API server.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use crate::balancer;
use crate::lab::{Lab, TESTED};
use crate::story::{RECORD, Story, create_at_once};
use crate::support::fixtures::Setup;
use crate::support::process::free_port;
use crate::support::{assert_has, ensure, eventually, items, text};

const NO_WORKERS: &str = "replicas: null";

fn block(cluster: &Value) -> String {
    cluster["spec"]["clusterNetwork"]["pods"]["cidrBlocks"][0]
        .as_str()
        .unwrap_or("none")
        .into()
}

fn create_all(clusters: &[(&Story, Setup)]) {
    let clusters = clusters
        .iter()
        .map(|(story, setup)| (*story, setup.cluster()));
    create_at_once(&clusters.collect::<Vec<_>>());
}

/// The blocks of the provisioned Clusters, once there are at least that many.
fn wait_blocks(lab: &Lab, count: usize) -> Vec<String> {
    eventually(|| {
        let clusters = lab.request(Method::GET, &lab.collection("Cluster", ""), &Value::Null)?;
        let blocks: Vec<_> = items(&clusters["items"])
            .iter()
            .filter(|cluster| cluster["spec"]["controlPlaneRef"].is_object())
            .map(block)
            .collect();
        ensure(
            blocks.len() >= count,
            format!("{} of {count} are provisioned", blocks.len()),
        )
        .map(|()| blocks)
    })
}

#[track_caller]
fn assert_distinct(blocks: &[String]) {
    assert_eq!(
        blocks
            .iter()
            .filter(|block| block.ends_with("/20"))
            .collect::<BTreeSet<_>>()
            .len(),
        blocks.len(),
        "{blocks:?}"
    );
}

#[test]
fn two_replicas_deal_200_clusters_a_block_each_although_one_is_killed() {
    let _machine = crate::lab::take_the_machine();
    let (lab, ports) = (Lab::new("fleet", TESTED[1]), [free_port(), free_port()]);
    let [first, second] = ports.map(|port| lab.start_classnet(port, &[]));
    let _service = balancer::balance(&lab.pki, lab.classnet_port, ports);
    lab.register(false);
    let stories = ["a", "b", "c", "d"].map(|namespace| Story::new(&lab, namespace));
    let class = |number: usize| {
        stories[0].setup(NO_WORKERS).with(&format!(
            r#"className: class-{}, settings: {{podPool: "10.128.0.0/9:20"}}"#,
            number % 2
        ))
    };
    stories
        .iter()
        .for_each(|story| (0..2).for_each(|number| story.apply_class(&class(number).class())));
    let cluster = |number: usize| {
        (
            &stories[number / 2 % 4],
            class(number).with(&format!("name: cluster-{number}")),
        )
    };

    let (_second, blocks) = std::thread::scope(|scope| {
        scope.spawn(|| create_all(&(0..200).map(cluster).collect::<Vec<_>>()));
        eventually(|| {
            ensure(
                second.log().matches("has written").count() >= 20,
                "the second replica has dealt too little",
            )
        });
        drop(second);
        let dealt = first.log().matches("has written").count();
        eventually(|| {
            ensure(
                first.log().matches("has written").count() >= dealt + 10,
                "the first replica does not go on alone",
            )
        });
        (lab.start_classnet(ports[1], &[]), wait_blocks(&lab, 200))
    });
    assert_distinct(&blocks);
    eventually(|| {
        let metrics = first.admin("/metrics").unwrap();
        ensure(
            metrics.contains("used{pool=\"10.128.0.0/9:20\"} 200.0")
                && metrics.contains("free{pool=\"10.128.0.0/9:20\"} 1848.0"),
            metrics,
        )
    });

    lab.shell("kubectl delete configmap classnet-claims --namespace classnet-system")
        .ok();
    create_all(&(200..220).map(cluster).collect::<Vec<_>>());
    assert_distinct(&wait_blocks(&lab, 220));
    eventually(|| {
        let claims = Story::new(&lab, "classnet-system").try_get("ConfigMap", "classnet-claims")?;
        ensure(
            claims["data"].as_object().unwrap().len() == 2,
            format!("claims have leaked: {claims}"),
        )
    });

    let audit = lab.shell("classnet audit -o json").ok().json();
    assert_eq!(
        (items(&audit["clusters"]).len(), &audit["pools"][0]["used"]),
        (220, &json!(220))
    );
}

#[test]
fn a_full_pool_holds_a_cluster_until_there_is_room() {
    for capi in TESTED {
        let story = Story::shared(capi);
        let setup = story
            .setup(NO_WORKERS)
            .with(r#"settings: {podPool: "198.51.100.0/24:26", nodeMaskSize.ipv4: "28"}"#);
        let named = |name: &str| setup.with(&format!("name: {name}"));
        // Held for another reason, and first in line.
        story
            .try_apply(&[named("broken").with("services: [127.0.0.0/16]").cluster()])
            .ok();
        story.apply_class(&setup.class());
        story.wait_message("broken", "[special-range]");

        story.create(&named("a"));
        story.create(&named("b"));
        create_all(&[(&story, named("c")), (&story, named("d"))]);
        let names = ["a", "b", "c", "d"];
        names.iter().for_each(|name| story.wait_reconciled(name));
        let blocks =
            || names.map(|name| block(&story.try_get("Cluster", name).unwrap_or_default()));
        let dealt = blocks();
        assert_eq!(
            BTreeSet::from(dealt.clone()),
            [0, 64, 128, 192]
                .map(|start| format!("198.51.100.{start}/26"))
                .into()
        );

        story.try_apply(&[named("e").cluster()]).ok();
        assert_has(
            &story.wait_message("e", "[pool-exhausted]"),
            &["4 of 4 blocks", "Fix: Enlarge the pool"],
        );
        assert_eq!(blocks(), dealt);
        story.delete("Cluster", "b");
        story.wait_reconciled("e");
        assert_eq!(block(&story.get("Cluster", "e")), dealt[1]);

        story.try_apply(&[named("f").cluster()]).ok();
        story.wait_message("f", "[pool-exhausted]");
        story.apply_class(
            &setup
                .with(r#"settings: {podPool: "198.51.100.0/23:26"}"#)
                .class(),
        );
        story.wait_reconciled("f");
        assert_eq!(block(&story.get("Cluster", "f")), "198.51.101.0/26");

        let by_hand = named("g").with("pods: [198.51.100.0/27]");
        assert_has(
            &story.try_apply(&[by_hand.cluster()]).refused(),
            &["[pool-collision]", "classnet audit"],
        );
        let neighbour = Story::shared(capi);
        neighbour.try_apply(&[by_hand.cluster()]).ok();
        neighbour.apply_class(&setup.class());
        let message = neighbour.wait_message("g", "[pool-collision]");
        assert!(
            message.contains("classnet audit")
                && !message.contains(&format!("{}/", story.namespace)),
            "{message}"
        );
        let audit = story.lab.shell(&format!(
            "classnet audit -o json --namespace {}",
            neighbour.namespace
        ));
        assert_has(&audit.out, &[&format!("of Cluster {}/a", story.namespace)]);
    }
}

#[test]
fn clusterctl_move_keeps_the_network_and_both_sides_keep_the_block() {
    let [source, target] = ["move-source", "move-target"]
        .map(|name| Story::new(&Lab::with_classnet(name, TESTED[1]), "moving"));
    let setup = source
        .setup(r#"settings: {podPool: "10.128.0.0/9:16", controlPlaneEndpoint: 192.0.2.10, certSANs: 127.0.0.1}"#);
    for (name, own) in [("blue", "null"), ("by-hand", "[10.200.0.0/16]")] {
        source.create(&setup.with(&format!("name: {name}, pods: {own}")));
        source.boot(name);
        source.collect_garbage(name);
    }
    let machines = |story: &Story| {
        story
            .of("blue", "Machine")
            .iter()
            .map(|machine| text(&machine["metadata"]["name"]).to_owned())
            .collect::<Vec<_>>()
    };
    let (before, cluster, names) = (
        source.fingerprint("blue"),
        source.get("Cluster", "blue"),
        machines(&source),
    );
    // The target would give a new Cluster something else.
    source.apply_class(
        &setup
            .with("settings: {controlPlaneEndpoint: 192.0.2.11, dnsDomain: new.example}")
            .class(),
    );

    source.move_to(&target);

    target.assert_untouched("blue", &before);
    let moved = target.get("Cluster", "blue");
    assert_ne!(moved["metadata"]["uid"], cluster["metadata"]["uid"]);
    assert_eq!(
        moved["spec"]["clusterNetwork"],
        cluster["spec"]["clusterNetwork"]
    );
    assert_eq!(
        moved["metadata"]["annotations"][RECORD],
        cluster["metadata"]["annotations"][RECORD]
    );
    assert_eq!(
        (machines(&target), block(&moved)),
        (names, "10.128.0.0/16".into())
    );

    // Not even a restart and the loss of the claims' ConfigMap, one after the other, frees it.
    eventually(|| {
        let claims = source.lab.shell("classnet release").ok().out;
        ensure(
            claims.contains("moving/blue") && claims.contains("10.200.0.0/16"),
            "the move is not noted",
        )
    });
    source.lab.install_classnet(false);
    for story in [&source, &target] {
        story.create(&setup.with("name: next"));
        assert_eq!(block(&story.get("Cluster", "next")), "10.129.0.0/16");
    }
    source
        .lab
        .shell("kubectl delete configmap classnet-claims --namespace classnet-system")
        .ok();
    source.create(&setup.with("name: third"));
    assert_eq!(block(&source.get("Cluster", "third")), "10.130.0.0/16");

    assert_has(
        &source.lab.shell("classnet release moving/blue").ok().out,
        &["10.128.0.0/16", "released"],
    );
    source.create(&setup.with("name: heir"));
    assert_eq!(block(&source.get("Cluster", "heir")), "10.128.0.0/16");
}
