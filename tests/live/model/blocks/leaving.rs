//! The steps in which Clusters go, and come back.

use super::{Backup, Model};

impl Model<'_> {
    fn back_up(&mut self, name: &str) {
        self.backups.push(Backup {
            name: name.into(),
            object: self.site.cluster(name),
            known: self.oracle.clusters[name].clone(),
        });
    }

    pub(super) fn delete(&mut self) {
        let Some(name) = self.pick_cluster(|_| true) else {
            return;
        };
        self.history.note(format!("{name} is deleted"));
        if self.oracle.clusters[&name].is_running {
            self.back_up(&name);
        }
        self.site.delete(&name);
        self.oracle.clusters.remove(&name);
    }

    pub(super) fn move_away(&mut self) {
        let Some(name) = self.pick_cluster(|it| it.is_running && !it.dealt.is_empty()) else {
            return;
        };
        self.history.note(format!("{name} is paused"));
        self.history.count("move");
        self.back_up(&name);
        self.site.pause(&name);
        let is_in_gap = self.history.one_in(3);
        if is_in_gap {
            self.history.note("the watches miss what follows");
            self.site.api.delay_watches();
        }
        if self.history.one_in(2) {
            self.history.note(format!("{name} gets clusterctl's mark"));
            self.site.mark_for_move(&name);
        }
        self.history.note(format!("{name} moves away"));
        self.site.delete(&name);
        let known = self.oracle.clusters.remove(&name).unwrap();
        self.oracle.moved.insert(name, known.dealt);
        if self.history.one_in(3) {
            self.crash();
        }
        if is_in_gap {
            self.history.note("the watches expire");
            self.site.api.expire_watches();
        }
    }

    /// The operator releases the claim of a moved Cluster, whose backup is then of one that is gone.
    pub(super) fn release(&mut self) {
        let Some((name, _)) = self.oracle.moved.pop_first() else {
            return;
        };
        self.history.note(format!("{name} is released"));
        let backup = self.backups.iter().find(|it| it.name == name).unwrap();
        self.site.wait_until_moved(&backup.object);
        self.site.command(&format!("release default/{name}")).ok();
    }

    pub(super) fn restore(&mut self) {
        if self.backups.is_empty() {
            return;
        }
        let index = self.history.random.usize(..self.backups.len());
        let backup = self.backups.remove(index);
        self.history.note(format!("{} is restored", backup.name));
        self.site.restore(&backup.object).admitted();
        self.history.count_answer("restore", true);
        self.oracle.moved.remove(&backup.name);
        self.oracle.clusters.insert(backup.name, backup.known);
    }
}
