//! What Cluster API refuses in a Cluster, alone or under its class.

use serde_json::Value;

use super::Checked;
use super::machines::{defines_health_check, enables_health_check, health_check_field};
use super::schema::get_group_path;
use crate::capi::names::{is_label_value, is_object_name};
use crate::capi::schema::Segment;
use crate::capi::{
    AUTOSCALER_ANNOTATIONS, ApiVersion, Capi, Class, Cluster, GroupKind, MachineGroup, Metadata,
    Variable, Version, WorkerClass,
};
use crate::text::list;
use crate::twin::Trouble;

const VERSION: &str = "spec.topology.version";
const CONTROL_PLANE: &str = "spec.topology.controlPlane";
const CONCURRENCY: &str = "topology.cluster.x-k8s.io/upgrade-concurrency";
const SKIPPED_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";
const PREFLIGHT_CHECKS: [&str; 5] = [
    "All",
    "KubeadmVersionSkew",
    "KubernetesVersionSkew",
    "ControlPlaneIsStable",
    "ControlPlaneVersionSkew",
];

/// Adds what is wrong with a Cluster.
pub fn check_cluster(cluster: &Cluster, class: &Class, capi: Capi, troubles: &mut Vec<Trouble>) {
    let mut checked = Checked::cluster(cluster, capi, troubles);
    checked.check_top(cluster);
    checked.check_machines(CONTROL_PLANE, None, &cluster.spec.topology.control_plane);
    for (kind, machines) in cluster.workers() {
        let path = machines.field(kind);
        checked.check_machines(&path, Some(kind), machines);
        checked.check_worker(&path, kind, machines, class.worker(kind, &machines.class));
        checked.check_worker_version(&path, machines, cluster);
    }
    checked.check_fit(cluster, class);
}

/// Why a class's webhook would refuse this class while the Cluster uses it.
pub fn misfits(cluster: &Cluster, class: &Class, capi: Capi) -> Vec<Trouble> {
    let mut troubles = Vec::new();
    let mut checked = Checked::cluster(cluster, capi, &mut troubles);
    checked.check_fit(cluster, class);
    for (kind, machines) in cluster.workers() {
        if class.worker(kind, &machines.class).is_none() {
            let path = format!("{}.class", machines.field(kind));
            let message = format!("the class has no {kind} class {:?}", machines.class);
            checked.refuse(&path, message, "Keep that worker class.");
        }
    }
    troubles
}

impl<'a> Checked<'a> {
    fn cluster(cluster: &'a Cluster, capi: Capi, troubles: &'a mut Vec<Trouble>) -> Self {
        Self {
            is_class: false,
            is_stored: !cluster.metadata.resource_version.is_empty(),
            namespace: &cluster.metadata.namespace,
            api: ApiVersion::of(&cluster.api_version),
            capi,
            troubles,
        }
    }

    fn check_top(&mut self, cluster: &Cluster) {
        let Metadata {
            name,
            labels,
            annotations,
            ..
        } = &cluster.metadata;
        self.check_name("metadata.name", name);
        self.check_metadata("metadata", labels, annotations);
        self.validate_cluster_fields(&[Segment::Field("spec")], "spec", &cluster.spec.others);
        self.check_variables("spec.topology.variables", &cluster.spec.topology.variables);
        // The items report a text that is no version at all.
        let text = &cluster.spec.topology.version;
        if let Ok(version) = text.parse::<Version>()
            && version.0.to_string() != text.trim_start_matches('v')
        {
            let message = format!("{text:?} is not a full version");
            self.refuse(
                VERSION,
                message,
                format!("Give all three numbers, as in {version}."),
            );
        }
        if let Some(text) = annotations.get(CONCURRENCY)
            && !text.parse::<u64>().is_ok_and(|number| number > 0)
        {
            let message = format!("{CONCURRENCY} cannot be {text:?}");
            self.refuse(
                "metadata.annotations",
                message,
                "It must be a whole number from 1.",
            );
        }
    }

    /// From v1.11 the conversion from v1beta1 drops the field, and v1beta2 does not have it.
    fn check_variables(&mut self, path: &str, variables: &[Variable]) {
        let is_refused = self.api == ApiVersion::V1Beta1 && !self.capi.is_from(11);
        for Variable {
            name,
            definition_from,
            ..
        } in variables
        {
            if !definition_from.is_empty() && is_refused {
                let message = format!(
                    "the variable {name} has definitionFrom, which Cluster API has given up"
                );
                self.refuse(
                    &format!("{path}[{name}].definitionFrom"),
                    message,
                    "Remove the field.",
                );
            }
        }
    }

    /// Such a name becomes the value of a label, and part of other objects' names.
    fn check_name(&mut self, path: &str, name: &str) {
        if !is_object_name(name) || !is_label_value(name) {
            let fix = "Use at most 63 lower-case letters, digits, `-` and `.`, \
                with a letter or digit at each end.";
            self.refuse(path, format!("{name:?} is not a valid name"), fix);
        }
    }

    fn check_machines(&mut self, path: &str, kind: Option<GroupKind>, machines: &MachineGroup) {
        self.validate_cluster_fields(get_group_path(kind), path, &machines.passed_on);
        self.check_fields(path, kind, &machines.passed_on);
        self.check_variables(
            &format!("{path}.variables.overrides"),
            &machines.variables.overrides,
        );
        let Metadata {
            labels,
            annotations,
            ..
        } = &machines.metadata;
        self.check_metadata(&format!("{path}.metadata"), labels, annotations);
    }

    /// The group's name, and the annotations that the webhook of the group's own object reads.
    fn check_worker(
        &mut self,
        path: &str,
        kind: GroupKind,
        machines: &MachineGroup,
        class: Option<&WorkerClass>,
    ) {
        self.check_name(&format!("{path}.name"), &machines.name);
        let path = format!("{path}.metadata.annotations");
        if let [Some(least), Some(greatest)] =
            AUTOSCALER_ANNOTATIONS.map(|key| machines.annotation(class, key))
            && machines.replicas.is_none()
            && (least.parse::<i32>().is_err() || greatest.parse::<i32>().is_err())
        {
            let message =
                format!("the autoscaler's sizes {least:?} and {greatest:?} are not both numbers");
            self.refuse(&path, message, "Write each as a whole number in quotes.");
        }
        let skipped = machines
            .annotation(class, SKIPPED_CHECKS)
            .unwrap_or_default();
        if kind == GroupKind::MachineDeployment && !skipped.is_empty() {
            for name in skipped.split(',').map(str::trim) {
                if !PREFLIGHT_CHECKS.contains(&name) {
                    let message = format!("there is no preflight check {name:?} to skip");
                    self.refuse(
                        &path,
                        message,
                        format!("The checks are: {}.", list(PREFLIGHT_CHECKS)),
                    );
                }
            }
        }
    }

    /// What both webhooks check: the Cluster's against its class, and the class's against its Clusters.
    fn check_fit(&mut self, cluster: &Cluster, class: &Class) {
        let topology = &cluster.spec.topology;
        let listed = &class.spec.kubernetes_versions;
        let version = format!("v{}", topology.version.trim_start_matches('v'));
        let mut check_listed = |path: &str, version: &str| {
            if !listed.is_empty() && !listed.iter().any(|allowed| allowed == version) {
                let message = format!("{version} is not among the class's kubernetesVersions");
                self.refuse(path, message, format!("Use one of: {}.", list(listed)));
            }
        };
        check_listed(VERSION, &version);
        for (kind, machines) in cluster.workers() {
            if let Some(version) = machines.own_version_text() {
                check_listed(&format!("{}.version", machines.field(kind)), version);
            }
        }

        let own = &topology.control_plane.passed_on;
        let control_plane = &class.spec.control_plane;
        self.check_health_check(CONTROL_PLANE, own, &control_plane.passed_on);
        if control_plane.machine_infrastructure.is_none() && defines_health_check(own) {
            let path = format!("{CONTROL_PLANE}.{}", health_check_field(self.api));
            let message = "the class's control plane has no machines whose health could be checked";
            self.refuse(&path, message.into(), "Remove the health check.");
        }

        let kind = GroupKind::MachineDeployment;
        for machines in &topology.workers.machine_deployments {
            let Some(worker) = class.worker(kind, &machines.class) else {
                continue;
            };
            let path = machines.field(kind);
            self.check_health_check(&path, &machines.passed_on, &worker.passed_on);
            let has = |key: &&str| machines.annotation(Some(worker), key).is_some();
            if machines.replicas.is_some() && AUTOSCALER_ANNOTATIONS.iter().any(has) {
                let message = format!(
                    "{} has both replicas and the autoscaler's annotations",
                    machines.name
                );
                let fix =
                    "Remove replicas, or the annotations from the group and its worker class.";
                self.refuse(&format!("{path}.replicas"), message, fix);
            }
        }
    }

    fn check_health_check(&mut self, path: &str, own: &Value, inherited: &Value) {
        if enables_health_check(own)
            && !defines_health_check(own)
            && !defines_health_check(inherited)
        {
            let path = format!("{path}.{}", health_check_field(self.api));
            let message =
                "a health check is enabled, but neither the Cluster nor its class defines it";
            self.refuse(&path, message.into(), "Define it, or stop enabling it.");
        }
    }
}
