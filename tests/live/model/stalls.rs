//! Whatever the webhooks admit, every running Cluster goes on reconciling.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{History, edits, run_seeds};
use crate::site::{Behind, Site, fields};
use crate::support::fixtures::{Setup, setup};

const STEPS: usize = 120;
const CLASSES: [&str; 2] = ["first", "second"];
const MOST_CLUSTERS: usize = 4;

#[test]
fn no_admitted_edit_stalls_a_running_cluster() {
    let Some(tally) = run_seeds(|history| Model::new(history).run()) else {
        return;
    };
    for what in ["Cluster", "class", "ExtensionConfig"] {
        tally.assert_at_least(&format!("{what} admitted"), 20);
        tally.assert_at_least(&format!("{what} refused"), 5);
    }
    tally.assert_at_least("upgrade admitted", 10);
    tally.assert_at_least("reconcile", 1000);
}

/// The files of what has been admitted.
struct Model<'a> {
    history: &'a mut History,
    site: Site,
    shared_settings: Value,
    classes: BTreeMap<&'static str, Setup>,
    /// The running ones.
    clusters: BTreeMap<String, Setup>,
    created: usize,
}

impl<'a> Model<'a> {
    fn new(history: &'a mut History) -> Self {
        let mut model = Self {
            history,
            site: Site::new(),
            shared_settings: json!({}),
            classes: BTreeMap::new(),
            clusters: BTreeMap::new(),
            created: 0,
        };
        // Each class has a Cluster from before it named classnet.
        for name in CLASSES {
            let class = setup(&format!("className: {name}"));
            model
                .site
                .apply_class(&class.with("settings: null"))
                .admitted();
            model.create(class.with("version: v1.30.4"));
            model.site.apply_class(&class).admitted();
            model.classes.insert(name, class);
        }
        model
    }

    fn run(&mut self) {
        for _ in 0..STEPS {
            let is_changed = match self.history.random.u32(..20) {
                0..3 => self.create_any(),
                3..7 => self.edit_topology(),
                7..9 => self.edit_cluster(),
                9..11 => self.upgrade(),
                11..17 => self.edit_class(),
                _ => self.edit_config(),
            };
            if is_changed {
                self.reconcile_all();
            }
        }
    }

    fn reconcile_all(&mut self) {
        for name in self.clusters.keys() {
            let cluster = self.site.cluster(name);
            for behind in [Behind::Nobody, Behind::Workers] {
                if let Err(stall) = self.site.reconcile(&cluster, behind) {
                    let file = &self.clusters[name].0;
                    let class = &self.classes[file["className"].as_str().unwrap()].0;
                    panic!(
                        "{name} stalls with {behind:?} behind: {stall:?}\n\
                         Cluster: {cluster}\nclass: {class}\nExtensionConfig: {}",
                        self.shared_settings
                    );
                }
                self.history.count("reconcile");
            }
        }
    }

    fn create_any(&mut self) -> bool {
        let class = self.history.pick(&CLASSES);
        let version = self
            .history
            .pick(&["v1.29.4", "v1.30.4", "v1.30.4", "v1.34.3"]);
        let cluster = setup(&format!("className: {class}, version: {version}"));
        let cluster = cluster.with(self.history.pick(edits::TOPOLOGY));
        self.create(cluster)
    }

    fn create(&mut self, cluster: Setup) -> bool {
        self.created += 1;
        let name = format!("c-{}", self.created);
        let cluster = cluster.with(&format!("name: {name}"));
        self.history
            .note(format!("create {name}: {}", cluster.cluster()["spec"]));
        if !self.apply_cluster("create", &cluster) {
            return false;
        }
        if let Err(message) = self.site.settle(&name) {
            self.history.note(format!("  held, and deleted: {message}"));
            self.site.delete(&name);
            return false;
        }
        self.site.provision(&name);
        if self.clusters.len() == MOST_CLUSTERS {
            let gone = self.pick_cluster();
            self.history.note(format!("{gone} is deleted"));
            self.site.delete(&gone);
            self.clusters.remove(&gone);
        }
        self.clusters.insert(name, cluster);
        true
    }

    fn pick_cluster(&mut self) -> String {
        let names: Vec<_> = self.clusters.keys().cloned().collect();
        self.history.pick(&names)
    }

    fn apply_cluster(&mut self, what: &str, cluster: &Setup) -> bool {
        let object = self.site.applied(cluster);
        if self.site.check_variables(&object).is_err() {
            self.history.note("  refused by Cluster API");
            return false;
        }
        let is_allowed = self.site.write(object).is_allowed;
        self.history.count_answer(what, is_allowed);
        is_allowed
    }

    fn change_topology(&mut self, what: &str, name: String, edit: &str) -> bool {
        self.history.note(format!("{name}: {edit}"));
        let cluster = self.clusters[&name].with(edit);
        let is_allowed = self.apply_cluster(what, &cluster);
        if is_allowed {
            self.clusters.insert(name, cluster);
        }
        is_allowed
    }

    fn edit_topology(&mut self) -> bool {
        let name = self.pick_cluster();
        let edit = self.history.pick(edits::TOPOLOGY);
        self.change_topology("Cluster", name, edit)
    }

    /// To the next minor, half of the time with another change in the same edit.
    fn upgrade(&mut self) -> bool {
        let name = self.pick_cluster();
        let from = self.clusters[&name].0["version"]
            .as_str()
            .unwrap()
            .to_owned();
        let mut to = semver::Version::parse(&from[1..]).unwrap();
        to.minor += 1;
        let mut edit = format!("version: v{to}");
        if self.history.one_in(2) {
            edit = format!("{edit}, {}", self.history.pick(edits::TOPOLOGY));
        }
        let is_allowed = self.change_topology("upgrade", name.clone(), &edit);
        if is_allowed {
            let outcome = self
                .site
                .reconcile(&self.site.cluster(&name), Behind::Everyone);
            assert!(
                outcome.is_ok(),
                "{name} stalls before it upgrades: {outcome:?}"
            );
        }
        is_allowed
    }

    fn edit_cluster(&mut self) -> bool {
        let name = self.pick_cluster();
        let patch = self.history.pick(edits::CLUSTER);
        self.history.note(format!("{name}: {patch}"));
        let is_allowed = self.site.edit(&name, patch).is_allowed;
        self.history.count_answer("Cluster", is_allowed);
        is_allowed
    }

    fn edit_class(&mut self) -> bool {
        let name = self.history.pick(&CLASSES);
        let edit = if self.history.one_in(4) {
            self.history.pick(edits::CLASS).to_owned()
        } else {
            format!("settings: {{{}}}", self.history.pick(edits::SETTINGS))
        };
        self.history.note(format!("class {name}: {edit}"));
        let class = self.classes[name].with(&edit);
        let is_allowed = self.site.apply_class(&class).is_allowed;
        self.history.count_answer("class", is_allowed);
        if is_allowed {
            self.classes.insert(name, class);
        }
        is_allowed
    }

    fn edit_config(&mut self) -> bool {
        let edit = self.history.pick(edits::SETTINGS);
        self.history.note(format!("ExtensionConfig: {edit}"));
        let mut settings = self.shared_settings.clone();
        json_patch::merge(&mut settings, &fields(edit));
        let mut config = Site::config("");
        config["spec"]["settings"] = settings.clone();
        let is_allowed = self.site.write(config).is_allowed;
        self.history.count_answer("ExtensionConfig", is_allowed);
        if is_allowed {
            self.shared_settings = settings;
        }
        is_allowed
    }
}
