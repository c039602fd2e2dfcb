//! What keeps a running Cluster from being upgraded.

use super::CompiledClass;
use crate::capi::{Cluster, Minor, Version};
use crate::rules::{self, Finding, Occasion};

impl CompiledClass {
    /// The errors that keep a Cluster which runs the version `from` from reaching any of these versions.
    pub fn upgrade_obstacles(
        &self,
        cluster: &Cluster,
        from: &str,
        steps: &[String],
    ) -> Vec<Finding> {
        let mut cluster = cluster.clone();
        let mut findings_at = |version: &str| {
            cluster.spec.topology.version = version.into();
            self.plan_alone(&cluster).findings
        };
        let before = findings_at(from);
        let mut obstacles = Vec::new();
        for step in steps {
            let mut findings = findings_at(step);
            rules::mark_known(&mut findings, &before);
            obstacles.append(&mut rules::judge(findings, Occasion::Upgrade));
        }
        obstacles.retain(Finding::is_error);
        obstacles.sort();
        obstacles.dedup();
        obstacles
    }

    /// The versions that an upgrade passes through: the class's last one of each minor between, then the target.
    pub fn upgrade_steps(&self, from: &str, to: &str) -> Vec<String> {
        let minor = |text: &str| Some(text.parse::<Version>().ok()?.minor());
        let mut steps = Vec::new();
        if let (Some(from), Some(to)) = (minor(from), minor(to)) {
            let listed = &self.class().spec.kubernetes_versions;
            for step in Minor::known().filter(|step| from < *step && *step < to) {
                let last = listed.iter().rfind(|version| minor(version) == Some(step));
                steps.push(last.cloned().unwrap_or(format!("v{step}.0")));
            }
        }
        steps.push(to.into());
        steps
    }
}
