//! No block is ever dealt while a Cluster holds it.

mod dealing;
mod leaving;

use serde_json::Value;

use super::oracle::{self, Oracle};
use super::{History, run_seeds};
use crate::site::{Site, without_class};
use crate::support::fixtures::{Setup, setup};

const STEPS: usize = 100;

/// Every pool lies in one of these, and no default does. No Cluster's range covers a whole pool.
const POOL_SPACE: [&str; 2] = ["10.96.0.0/11", "fd00:128::/32"];
const POOLS: [&str; 9] = [
    "podPool: '10.112.0.0/12:16'",
    "podPool: '10.112.0.0/12:18'",
    "podPool: '10.112.0.0/13:17'",
    "podPool: '10.96.0.0/11:16'",
    "podPool: '10.112.0.0/12:17', poolSelector: mesh",
    "podPool: '10.112.0.0/12:17, fd00:128::/32:56', ipFamily: DualStack",
    "podPool: 'fd00:128::/32:56', ipFamily: DualStack",
    "servicePool: '10.112.0.0/12:20'",
    "",
];
const CLASSES: [&str; 3] = ["first", "second", "third"];
/// This class does not name classnet.
const PLAIN: &str = "plain";

#[test]
fn no_block_is_dealt_while_a_cluster_holds_it() {
    let Some(tally) = run_seeds(|history| Model::new(history).run()) else {
        return;
    };
    tally.assert_at_least("deal", 50);
    for what in [
        "create refused",
        "range edit admitted",
        "range edit refused",
        "rebase admitted",
        "pool edit admitted",
        "restore admitted",
        "move",
        "gap",
        "crash",
    ] {
        tally.assert_at_least(what, 2);
    }
}

struct Model<'a> {
    history: &'a mut History,
    site: Site,
    oracle: Oracle,
    /// Of Clusters that ran and are gone.
    backups: Vec<Backup>,
    created: usize,
}

struct Backup {
    name: String,
    object: Value,
    known: oracle::Cluster,
}

fn class(name: &str, pool: &str) -> Setup {
    let class = setup(&format!(
        "className: {name}, settings: {{services: 172.20.0.0/16}}"
    ));
    class.with(&format!("settings: {{{pool}}}"))
}

impl<'a> Model<'a> {
    fn new(history: &'a mut History) -> Self {
        let mut site = Site::with(&setup(&format!("className: {PLAIN}, settings: null")));
        site.add_replica();
        for name in CLASSES {
            let pool = history.pick(&POOLS[..6]);
            history.note(format!("class {name} has {pool}"));
            site.apply_class(&class(name, pool)).admitted();
        }
        Self {
            history,
            site,
            oracle: Oracle::default(),
            backups: Vec::new(),
            created: 0,
        }
    }

    fn run(&mut self) {
        for _ in 0..STEPS {
            self.site.chosen = self.history.pick(&[0, 1]);
            match self.history.random.u32(..100) {
                0..25 => self.create_and_deal(),
                25..33 => self.advance_one(),
                33..37 => self.deal_at_once(),
                37..39 => self.interrupt_a_deal(),
                39..44 => self.move_away(),
                44..46 => self.release(),
                46..50 => self.crash(),
                50..53 => self.gap(),
                53 => self.deal_while_lagging(),
                _ => self.change(),
            }
        }
    }

    /// What users do, without a hook.
    fn change(&mut self) {
        match self.history.random.u32(..20) {
            0..3 => self.create_by_hand(),
            3..5 => self.create_without_class(),
            5..9 => self.edit_range(),
            9..12 => self.rebase(),
            12..14 => self.edit_pool(),
            14..18 => self.delete(),
            _ => self.restore(),
        }
    }

    fn crash(&mut self) {
        self.history
            .note(format!("replica {} crashes", self.site.chosen));
        self.history.count("crash");
        self.site.crash();
    }

    fn gap(&mut self) {
        self.history.note("the watches miss what follows");
        self.history.count("gap");
        self.site.api.delay_watches();
        self.change();
        self.change();
        self.history.note("the watches expire");
        self.site.api.expire_watches();
    }

    fn deal_while_lagging(&mut self) {
        self.history.note("the watches lag");
        self.site.api.delay_watches();
        self.create_without_class();
        self.create_and_deal();
        self.history.note("the watches catch up");
        self.site.api.resume_watches();
    }

    fn pick_cluster(&mut self, is_wanted: impl Fn(&oracle::Cluster) -> bool) -> Option<String> {
        let names = self.oracle.names(is_wanted);
        (!names.is_empty()).then(|| self.history.pick(&names))
    }

    /// Another Cluster's pods, or a range among the low blocks, which are dealt first.
    fn pick_range(&mut self) -> String {
        if self.history.one_in(2)
            && let Some(other) = self.pick_cluster(|_| true)
            && let Some(range) = self.site.ranges(&other, "pods").first()
        {
            return range.clone();
        }
        let second = self
            .history
            .pick(&[96, 97, 112, 113, 114, 115, 116, 117, 118]);
        let prefix = self.history.pick(&[16, 17, 20]);
        format!("10.{second}.0.0/{prefix}")
    }

    fn new_cluster(&mut self, changes: &str) -> Setup {
        self.created += 1;
        let class = self.history.pick(&CLASSES);
        let mut cluster = setup(&format!("name: c-{}, className: {class}", self.created));
        if !self.history.one_in(4) {
            cluster = cluster.with("cluster: {metadata: {labels: {mesh: east}}}");
        }
        cluster.with(changes)
    }

    /// Its name, if it is admitted.
    fn create(&mut self, cluster: &Setup) -> Option<String> {
        let object = cluster.cluster();
        let name = object["metadata"]["name"].as_str().unwrap().to_owned();
        let class = &object["spec"]["topology"]["classRef"]["name"];
        let network = &object["spec"]["clusterNetwork"];
        self.history
            .note(format!("create {name} of class {class} with {network}"));
        let is_allowed = self.site.write(object).is_allowed;
        self.history.count_answer("create", is_allowed);
        if !is_allowed {
            return None;
        }
        self.oracle
            .clusters
            .insert(name.clone(), oracle::Cluster::default());
        Some(name)
    }

    fn create_by_hand(&mut self) {
        let mut changes = format!("pods: ['{}']", self.pick_range());
        if self.history.one_in(4) {
            changes += &format!(", className: {PLAIN}");
        }
        let cluster = self.new_cluster(&changes);
        self.create(&cluster);
    }

    fn create_without_class(&mut self) {
        let range = self.pick_range();
        let changes = match self.history.random.u32(..5) {
            0 => String::new(),
            1 => format!("services: ['{range}']"),
            _ => format!("pods: ['{range}'], services: [172.21.0.0/16]"),
        };
        let cluster = without_class(&self.new_cluster(&changes));
        if let Some(name) = self.create(&cluster) {
            self.site.provision(&name);
            self.oracle.cluster(&name).is_running = true;
        }
    }

    fn edit_range(&mut self) {
        let Some(name) = self.pick_cluster(|_| true) else {
            return;
        };
        let range = self.pick_range();
        let waiver = self.history.pick(&[
            "null",
            "create-only-changed",
            "'create-only-changed,pool-collision'",
        ]);
        self.history
            .note(format!("{name} takes the pods {range}, waiving {waiver}"));
        let patch = format!(
            "metadata: {{annotations: {{classnet.dev/waive: {waiver}}}}}, \
             spec: {{clusterNetwork: {{pods: {{cidrBlocks: ['{range}']}}}}}}"
        );
        let is_allowed = self.site.edit(&name, &patch).is_allowed;
        self.history.count_answer("range edit", is_allowed);
        let known = self.oracle.cluster(&name);
        if is_allowed && !known.is_running {
            known.dealt.clear();
        }
    }

    fn rebase(&mut self) {
        let Some(name) = self.pick_cluster(|_| true) else {
            return;
        };
        if self.site.cluster(&name)["spec"]["topology"].is_null() {
            return;
        }
        let class = self.history.pick(&[&CLASSES[..], &[PLAIN]].concat());
        self.history.note(format!("{name} is rebased to {class}"));
        let patch = format!("spec: {{topology: {{classRef: {{name: {class}}}}}}}");
        let is_allowed = self.site.edit(&name, &patch).is_allowed;
        self.history.count_answer("rebase", is_allowed);
    }

    fn edit_pool(&mut self) {
        let pool = self.history.pick(&POOLS);
        let admission = if self.history.one_in(4) {
            self.history
                .note(format!("the ExtensionConfig gets {pool}"));
            self.site.apply_config(pool)
        } else {
            let name = self.history.pick(&CLASSES);
            self.history.note(format!("class {name} gets {pool}"));
            self.site.apply_class(&class(name, pool))
        };
        self.history.count_answer("pool edit", admission.is_allowed);
    }
}
