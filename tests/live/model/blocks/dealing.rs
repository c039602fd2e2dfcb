//! The steps in which classnet deals. The promise is checked here.

use ipnet::IpNet;

use super::{Model, PLAIN, POOL_SPACE};
use crate::api::Verb;
use crate::model::oracle::in_spec;

fn is_from_a_pool(range: IpNet) -> bool {
    let holds = |space: &&str| space.parse::<IpNet>().unwrap().contains(&range);
    POOL_SPACE.iter().any(holds)
}

impl Model<'_> {
    fn create_minimal(&mut self) -> Option<String> {
        let cluster = self.new_cluster("");
        self.create(&cluster)
    }

    pub(super) fn create_and_deal(&mut self) {
        if let Some(name) = self.create_minimal() {
            self.advance(&name);
        }
    }

    pub(super) fn advance_one(&mut self) {
        if let Some(name) = self.pick_cluster(|cluster| !cluster.is_running) {
            // Only what came before a Cluster's last write is sure to be known when it is dealt a block.
            self.site.force(self.site.cluster(&name));
            self.advance(&name);
        }
    }

    /// Calls `before-create`. If that lets go, the Cluster is mostly provisioned, and sometimes left for later.
    fn advance(&mut self, name: &str) {
        self.history.note(format!(
            "before-create of {name} at replica {}",
            self.site.chosen
        ));
        let before = in_spec(&self.site, name);
        let verdict = self.site.settle(name);
        self.check_deals(name, &before);
        match verdict {
            Ok(()) if self.history.one_in(5) => {}
            Ok(()) => self.provision(name),
            Err(message) => self.history.note(format!("  held: {message}")),
        }
    }

    pub(super) fn deal_at_once(&mut self) {
        let mut names = Vec::new();
        for _ in 0..3 {
            names.extend(self.create_minimal());
        }
        self.history
            .note(format!("before-create of {names:?} at once"));
        std::thread::scope(|scope| {
            for (index, name) in names.iter().enumerate() {
                let site = &self.site;
                scope.spawn(move || site.settle_at(index % 2, name));
            }
        });
        for name in &names {
            self.check_deals(name, &[]);
        }
    }

    /// The replica crashes between its claim and its write of the Cluster.
    pub(super) fn interrupt_a_deal(&mut self) {
        let Some(name) = self.create_minimal() else {
            return;
        };
        self.history
            .note(format!("before-create cannot write {name}"));
        self.site.api.fail(Verb::Patch, "clusters");
        self.site
            .before_create(&self.site.cluster(&name))
            .unwrap_err();
        self.site.api.recover();
        self.crash();
    }

    fn check_deals(&mut self, name: &str, before: &[IpNet]) {
        let after = in_spec(&self.site, name);
        self.oracle
            .cluster(name)
            .dealt
            .retain(|block| after.contains(block));
        let everyone = self.oracle.names(|_| true);
        for block in after {
            if is_from_a_pool(block) && !before.contains(&block) {
                self.history.note(format!("  {name} is dealt {block}"));
                self.history.count("deal");
                self.oracle.assert_free(&self.site, name, block, &everyone);
                self.oracle.cluster(name).dealt.push(block);
            }
        }
    }

    fn provision(&mut self, name: &str) {
        self.history.note(format!("  {name} is provisioned"));
        if self.site.cluster(name)["spec"]["topology"]["classRef"]["name"] == PLAIN {
            self.oracle.cluster(name).dealt.clear();
        } else {
            // A Cluster may have come to run on a block since it was dealt.
            let running = self.oracle.names(|cluster| cluster.is_running);
            for block in &self.oracle.clusters[name].dealt {
                self.oracle.assert_free(&self.site, name, *block, &running);
            }
            self.oracle.cluster(name).built_with = in_spec(&self.site, name);
        }
        self.site.provision(name);
        self.oracle.cluster(name).is_running = true;
    }
}
