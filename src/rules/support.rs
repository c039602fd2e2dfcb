//! Kubernetes versions that the class or classnet does not cover.

use super::kubeadm::image;
use super::{Basis, Check, Facts, Field, Harm, Report, Rule, Severity};
use crate::capi::{Item, Minor, Version};

pub(super) const RULES: &[Rule] = &[
    KUBERNETES_VERSION,
    KUBERNETES_NEWER,
    WORKER_VERSION_IGNORED,
    image::BOOTSTRAP_FORMAT,
    image::DOCKERSHIM,
];

/// Where a version is set. Without a class, each group of machines has its own.
pub(super) fn version_field(facts: &Facts, minor: Minor) -> Field {
    if facts.context.basis != Basis::Objects {
        return Field::cluster("spec.topology.version");
    }
    let has_it = |item: &&Item| item.version.as_ref().is_some_and(|it| it.minor() == minor);
    let Some(item) = facts.topology.items.iter().find(has_it) else {
        return Field::cluster("spec");
    };
    match &item.group {
        Some(group) => Field::part(
            &group.kind.to_string(),
            &group.name,
            "spec.template.spec.version",
        ),
        None => Field::template(item, "spec.template.spec.version"),
    }
}

/// Each version that a group of machines has or declares, once.
fn versions(facts: &Facts) -> Vec<(&Version, VersionSource<'_>)> {
    let mut versions: Vec<&Version> = Vec::new();
    for item in &facts.topology.items {
        versions.extend(&item.version);
    }
    versions.sort_by_key(|version| &version.0);
    versions.dedup_by_key(|version| &version.0);
    let running = versions.into_iter().map(|version| (version, None));
    let declared = list_own_versions(facts).map(|(version, item)| (version, Some(item)));
    running.chain(declared).collect()
}

/// The worker group that declares a version as its own. `None` for a version that machines have.
type VersionSource<'a> = Option<&'a Item>;

fn locate_version(facts: &Facts, version: &Version, source: VersionSource<'_>) -> Field {
    match source {
        Some(item) => Field::cluster(format!("{}.version", item.machines_field())),
        None => version_field(facts, version.minor()),
    }
}

/// Each worker group's own version that differs from that of its machines.
fn list_own_versions(facts: &Facts) -> impl Iterator<Item = (&Version, &Item)> {
    let groups = facts
        .topology
        .items
        .iter()
        .filter(|item| item.role.configures_machines() && item.own_version != item.version);
    groups.filter_map(|item| Some((item.own_version.as_ref()?, item)))
}

const KUBERNETES_VERSION: Rule = Rule {
    name: "kubernetes-version",
    severity: Severity::Error,
    harm: Harm::Upgrade,
    what: "The Kubernetes version is outside `kubernetesVersions`, or a Cluster with a class is older than 1.22. With `--capi 1.15` or later, kubeadm needs 1.31.",
    why: "The platform team supports only those. Before 1.22 kubeadm has no `skipPhases` field, and Cluster API 1.15 writes no kubeadm configuration for versions before 1.31.",
    example: "kubernetesVersions: \">=1.31 <1.35\"  # class\nversion: v1.35.0",
    fix: "Choose a version that the class supports, or widen its kubernetesVersions setting.",
    checks: &[Check::Cluster(unsupported_version)],
};

fn unsupported_version(facts: &Facts, report: &mut Report) {
    // The floor is that of classnet's patches, and a Cluster without a class gets none.
    let is_patched = facts.has_kubeadm() && facts.context.basis != Basis::Objects;
    let capi = facts.topology.capi;
    let oldest = Minor::OLDEST;
    for (version, source) in versions(facts) {
        let field = || locate_version(facts, version, source);
        if let Some(range) = &facts.policy().kubernetes_versions
            && !range.allows(&version.release())
        {
            let setting = facts.policy().setting_name("kubernetesVersions");
            let message = format!("Kubernetes {version} is outside {range} ({setting})");
            report.add(field(), message).about(version);
        } else if is_patched && version.0 < Version::from(oldest).0 {
            let message = format!("Kubernetes {version} is older than {oldest}");
            report.add(field(), message).about(version);
        } else if facts.has_kubeadm()
            && (oldest..capi.oldest_kubernetes()).contains(&version.minor())
        {
            let minimum = capi.oldest_kubernetes();
            let message = format!(
                "Cluster API {} cannot bootstrap Kubernetes {version}",
                capi.0
            );
            report
                .add(field(), message)
                .about(version)
                .fix(format!("Use Kubernetes {minimum} or later."));
        }
    }
}

const KUBERNETES_NEWER: Rule = Rule {
    name: "kubernetes-newer",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "The Kubernetes minor is newer than this classnet's data.",
    why: "It is checked as the newest known one, so that an old classnet never stops an upgrade. A phase that kubeadm has dropped since would go unnoticed.",
    example: "version: v1.99.0",
    fix: "Upgrade classnet.",
    checks: &[Check::Cluster(newer_than_classnet)],
};

fn newer_than_classnet(facts: &Facts, report: &mut Report) {
    let newest = Minor::NEWEST;
    for (version, source) in versions(facts) {
        let minor = version.minor();
        if minor > newest {
            let message = format!(
                "Kubernetes {minor} is newer than this classnet, so it was checked as {newest}"
            );
            report
                .add(locate_version(facts, version, source), message)
                .about(minor);
        }
    }
}

const WORKER_VERSION_IGNORED: Rule = Rule {
    name: "worker-version-ignored",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A worker group has its own `version`, which differs from `spec.topology.version`.",
    why: "Cluster API 1.15 validates the field, but its topology controller does not read it. The group gets the Cluster's version. From then on the webhook takes the group to be upgrading, and rejects every change of a version.",
    example: "machineDeployments: [{class: worker, name: md-0, version: v1.33.4}]  # the Cluster has v1.34.3",
    fix: "Remove the field; on a running Cluster, that edit needs the annotation unsafe.topology.cluster.x-k8s.io/disable-update-version-check. To delay a group's upgrade, annotate it with topology.cluster.x-k8s.io/defer-upgrade.",
    checks: &[Check::Cluster(check_worker_versions)],
};

fn check_worker_versions(facts: &Facts, report: &mut Report) {
    for (own_version, item) in list_own_versions(facts) {
        let (Some(group), Some(version)) = (&item.group, &item.version) else {
            continue;
        };
        let message = format!(
            "{} has the version {own_version}, but Cluster API 1.15 gives its machines the Cluster's, {version}",
            group.name
        );
        report
            .add(locate_version(facts, own_version, Some(item)), message)
            .about(&group.name);
    }
}
