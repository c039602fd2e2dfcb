//! No Cluster is built without its network, and no range or endpoint is allocated twice, while single hooks fail,
//! single API requests get no response, and Clusters are edited between their network record and their build.

use std::collections::BTreeMap;

use ipnet::IpNet;
use serde_json::Value;

use super::{History, run_seeds};
use crate::api::Verb;
use crate::site::{Behind, RECORD, Site, wait_until};
use crate::support::fixtures::setup;
use crate::support::text;

const STEP_COUNT: usize = 30;
const CLASSES: [(&str, &str); 2] = [("first", "10.128.0.0/9:16"), ("second", "10.128.0.0/10:18")];
const REFERENCES: &str = "spec: {infrastructureRef: {kind: LabCluster, name: built}}";
/// Requests of an allocation.
const ALLOCATION_REQUESTS: [(Verb, &str); 4] = [
    (Verb::Get, "clusters"),
    (Verb::Get, "configmaps"),
    (Verb::Replace, "configmaps"),
    (Verb::Patch, "clusters"),
];

#[test]
fn no_fault_builds_a_cluster_without_its_network_or_allocates_twice() {
    let Some(tally) = run_seeds(|history| Model::new(history).run()) else {
        return;
    };
    tally.assert_at_least("build", 30);
    tally.assert_at_least("validation failed", 10);
    for event in [
        "references denied",
        "unanswered allocation request",
        "unanswered list",
        "unanswered sweep",
    ] {
        tally.assert_at_least(event, 2);
    }
}

struct Model<'a> {
    history: &'a mut History,
    site: Site,
    /// Each Cluster as it was built, also if it has moved away since.
    built: BTreeMap<String, Value>,
    created_count: usize,
}

fn get_pod_range(cluster: &Value) -> Option<IpNet> {
    cluster["spec"]["clusterNetwork"]["pods"]["cidrBlocks"][0]
        .as_str()?
        .parse()
        .ok()
}

fn get_endpoint_host(cluster: &Value) -> Option<&str> {
    cluster["spec"]["controlPlaneEndpoint"]["host"].as_str()
}

impl<'a> Model<'a> {
    fn new(history: &'a mut History) -> Self {
        let mut site = Site::without_replicas();
        site.server_flags.push("--api-timeout=1s");
        for (name, pool) in CLASSES {
            site.force_class(&setup(&format!(
                "className: {name}, settings: {{podPool: '{pool}', endpointPool: 192.0.2.10-192.0.2.250}}"
            )));
        }
        site.add_replica();
        site.add_replica();
        Self {
            history,
            site,
            built: BTreeMap::new(),
            created_count: 0,
        }
    }

    fn run(&mut self) {
        self.create_and_build();
        for _ in 0..STEP_COUNT {
            self.site.chosen = self.history.pick(&[0, 1]);
            match self.history.random.u32(..20) {
                0..12 => self.edit_and_skip_before_create(),
                12..16 => self.edit_after_validation(),
                16..18 => self.drop_allocation_response(),
                18 => self.drop_list_responses(),
                _ => self.move_during_unanswered_sweep(),
            }
        }
    }

    fn create_cluster(&mut self) -> String {
        self.created_count += 1;
        let name = format!("c-{}", self.created_count);
        let (class, _) = self.history.pick(&CLASSES);
        self.history.note(format!(
            "create {name} of class {class} at replica {}",
            self.site.chosen
        ));
        self.site
            .force_cluster(&setup(&format!("name: {name}, className: {class}")));
        name
    }

    fn wait_for_record(&self, name: &str) {
        wait_until("before-create succeeds", || {
            self.site.before_create(&self.site.cluster(name)).is_ok()
        });
    }

    fn create_and_build(&mut self) -> String {
        let name = self.create_cluster();
        self.wait_for_record(&name);
        wait_until("the Cluster is built", || {
            self.validate(&name) && self.add_references(&name)
        });
        name
    }

    /// Calls the hooks of a reconcile, as Cluster API does after `before-create` has succeeded or failed.
    fn validate(&mut self, name: &str) -> bool {
        let outcome = self
            .site
            .reconcile(&self.site.cluster(name), Behind::Nobody);
        if let Err(stall) = &outcome {
            self.history
                .note(format!("  {name} waits: {}", stall.message));
            self.history.count("validation failed");
        }
        outcome.is_ok()
    }

    /// Cluster API's write that completes a build. The invariants are asserted here.
    fn add_references(&mut self, name: &str) -> bool {
        if !self.site.edit(name, REFERENCES).is_allowed {
            self.history.count("references denied");
            return false;
        }
        self.history.note(format!("  {name} is built"));
        self.history.count("build");
        let cluster = self.site.cluster(name);
        let (Some(pods), Some(host)) = (get_pod_range(&cluster), get_endpoint_host(&cluster))
        else {
            panic!("{name} is built without its network: {cluster}");
        };
        let record: Value = text(&cluster["metadata"]["annotations"][RECORD])
            .parse()
            .unwrap();
        assert_eq!(
            record["pods"]["value"][0],
            pods.to_string(),
            "the record of {name} differs from its spec"
        );
        for (other_name, other) in &self.built {
            let other_pods = get_pod_range(other).unwrap();
            let overlaps = other_pods.contains(&pods) || pods.contains(&other_pods);
            assert!(
                !overlaps,
                "{name} is built with {pods}, and {other_name} has {other_pods}"
            );
            assert_ne!(
                get_endpoint_host(other),
                Some(host),
                "{name} and {other_name} have the same endpoint"
            );
        }
        self.built.insert(name.into(), cluster);
        true
    }

    fn pick_built_cluster(&mut self) -> Value {
        self.history
            .pick(&Vec::from_iter(self.built.values()))
            .clone()
    }

    /// Edits the spec past the webhook, which an `objectSelector` or `failurePolicy: Ignore` allows.
    fn edit_spec(&mut self, name: &str) {
        let other = self.pick_built_cluster();
        let patch = self.history.pick(&[
            "clusterNetwork: null".to_owned(),
            "clusterNetwork: {pods: null}".into(),
            "controlPlaneEndpoint: null".into(),
            format!("clusterNetwork: {}", other["spec"]["clusterNetwork"]),
            format!(
                "controlPlaneEndpoint: {}",
                other["spec"]["controlPlaneEndpoint"]
            ),
        ]);
        self.history.note(format!("  {name} gets {patch}"));
        self.site.force_edit(name, &format!("spec: {{{patch}}}"));
    }

    /// Copies another Cluster's spec and annotations, so that the spec and the record agree and only the claim differs.
    fn forge_record(&mut self, name: &str) {
        self.history.note(format!(
            "  {name} gets another Cluster's network and record"
        ));
        let (other, mut cluster) = (self.pick_built_cluster(), self.site.cluster(name));
        let annotations = other["metadata"]["annotations"].to_string();
        let annotations = annotations.replace(
            text(&other["metadata"]["uid"]),
            text(&cluster["metadata"]["uid"]),
        );
        cluster["metadata"]["annotations"] = annotations.parse().unwrap();
        for field in ["clusterNetwork", "controlPlaneEndpoint"] {
            cluster["spec"][field] = other["spec"][field].clone();
        }
        self.site.force(cluster);
    }

    fn edit_and_skip_before_create(&mut self) {
        let name = self.create_cluster();
        self.wait_for_record(&name);
        match self.history.one_in(4) {
            true => self.forge_record(&name),
            false => self.edit_spec(&name),
        }
        if self.history.one_in(4) {
            let (verb, plural) = self.history.pick(&ALLOCATION_REQUESTS);
            self.history.note(format!("  {verb:?} {plural} fails"));
            self.site.api.fail(verb, plural);
        }
        self.history
            .note("  before-create fails, and the other hooks respond");
        let is_valid = (0..2).any(|_| self.validate(&name));
        self.site.api.recover();
        if is_valid {
            // The webhook fails open for Cluster API, so it must not be what keeps the invariants here.
            self.site.force_edit(&name, REFERENCES);
            assert!(self.add_references(&name));
        }
    }

    fn edit_after_validation(&mut self) {
        let name = self.create_cluster();
        self.wait_for_record(&name);
        if self.validate(&name) {
            self.edit_spec(&name);
            self.add_references(&name);
        }
    }

    fn drop_allocation_response(&mut self) {
        let (verb, plural) = self.history.pick(&ALLOCATION_REQUESTS);
        self.history
            .note(format!("{verb:?} {plural} gets no response"));
        self.history.count("unanswered allocation request");
        self.site.api.drop_next_response(verb, plural);
        self.create_and_build();
    }

    /// One request of each replica gets no response.
    fn drop_background_responses(&mut self, verb: Verb, plural: &str) {
        self.history.note(format!(
            "{verb:?} {plural} gets no response at either replica"
        ));
        for _ in 0..2 {
            self.site.api.drop_next_response(verb, plural);
        }
    }

    fn drop_list_responses(&mut self) {
        self.history.count("unanswered list");
        self.drop_background_responses(Verb::List, "clusters");
        self.site.api.expire_watches();
        wait_until("the lists are requested", || {
            self.site.api.has_dropped_responses()
        });
        self.create_and_build();
    }

    fn move_during_unanswered_sweep(&mut self) {
        self.history.count("unanswered sweep");
        let name = self.create_and_build();
        self.drop_background_responses(Verb::Get, "extensionconfigs");
        self.history
            .note(format!("{name} moves away, and the replica restarts"));
        self.site.force_edit(&name, "spec: {paused: true}");
        wait_until("the sweeps have started", || {
            self.site.api.has_dropped_responses()
        });
        self.site.delete(&name);
        self.site.wait_until_moved(&self.built[&name]);
        self.site.crash();
        self.create_and_build();
    }
}
