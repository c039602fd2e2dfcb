//! What Cluster API refuses of the kubeadm templates, and which of their edits replace machines.

use data_encoding::HEXLOWER;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::cli::{Output, classnet, diff};
use crate::support::fixtures::setup;
use crate::support::{assert_has, items, text, yaml};

/// The objects of a class that does not name classnet. `spec` goes beside the control plane's kubeadm settings.
fn objects(capi: &str, changes: &str) -> Vec<Value> {
    let api = if capi == "1.10" { "v1beta1" } else { "v1beta2" };
    // A control plane's template cannot change under its name.
    let name = format!("t{}", HEXLOWER.encode(&Sha256::digest(changes)));
    let (changes, spec) = changes.split_once("spec=").unwrap_or((changes, "{}"));
    let base = setup(&format!("api: {api}, settings: null, templateName: {name}"));
    let mut objects = base.with(&expand(changes)).all();
    for object in &mut objects {
        if object["kind"] == "KubeadmControlPlaneTemplate" {
            json_patch::merge(&mut object["spec"]["template"]["spec"], &yaml(spec));
        }
    }
    objects
}

/// The tables abbreviate the longest names.
fn expand(changes: &str) -> String {
    let mut changes = changes.to_owned();
    for (short, long) in [
        ("CP:", "controlPlane:"),
        ("CLUSTER", "clusterConfiguration"),
        ("INIT", "initConfiguration"),
        ("JOIN", "joinConfiguration"),
        ("HEALTH", "controlPlaneComponentHealthCheckSeconds"),
        ("BETA1", "templateApi: v1beta1"),
        (
            "EXTERNAL",
            "external: {endpoints: [a], caFile: a, certFile: a, keyFile: a}",
        ),
    ] {
        changes = changes.replace(short, long);
    }
    for size in 0..5 {
        let long =
            format!("cluster: {{spec: {{topology: {{controlPlane: {{replicas: {size}}}}}}}}}");
        changes = changes.replace(&format!("SIZE{size}"), &long);
    }
    changes
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = table.trim().lines();
    lines.map(|line| line.split('|').map(str::trim).collect())
}

fn errors(output: &Output) -> Vec<Value> {
    let mut findings = output.findings();
    findings.retain(|finding| finding["severity"] == "error");
    findings
}

/// The Cluster API, a new Cluster, and the words of its one error, if it has any.
const NEW: &str = "
    1.14 | SIZE4 | stacked etcd needs an odd number
    1.14 | SIZE4, CP: {CLUSTER: {etcd: {EXTERNAL}}} |
    1.14 | SIZE0 | it needs a machine
    1.14 | SIZE1 spec={rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}}} | needs at least 3
    1.14 | SIZE3 spec={rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0}}}} |
    1.10 | spec={rolloutStrategy: {rollingUpdate: {maxSurge: 2}}} | rolloutStrategy.rollingUpdate.maxSurge must be 0 or 1
    1.10 | spec={rolloutBefore: {certificatesExpiryDays: 6}} | must be 7 or more
    1.14 | spec={rollout: {before: {certificatesExpiryDays: 6}}} | from 7 to
    1.14 | CP: {CLUSTER: {certificateValidityPeriodDays: 30}} spec={rollout: {before: {certificatesExpiryDays: 30}}} | less than the 30 days
    1.14 | CP: {CLUSTER: {certificateValidityPeriodDays: 30, caCertificateValidityPeriodDays: 29}} | more than the 29 days
    1.14 | spec={machineNaming: {template: '{{ .cluster.name }}'}} | lacks {{ .random }}
    1.14 | spec={machineNaming: {template: '{{ .name }}-{{ .random }}'}} | valid name
    1.14 | spec={machineNaming: {template: '{{ .cluster.name }}-{{ .random }}'}} |
    1.14 | spec={machineTemplate: {metadata: {labels: {'a b': c}}}} | invalid key
    1.14 | spec={machineTemplate: {spec: {taints: [{key: node.kubernetes.io/a, effect: NoSchedule, propagation: Always}]}}} | reserved key
    1.14 | spec={machineTemplate: {spec: {taints: [{key: a, effect: NoSchedule, propagation: Always}]}}} |
    1.14 | spec={replicas: 3} | is not a field
    1.14 | CP: {CLUSTER: {dns: {imageTag: latest}}} | is not a version
    1.14 | CP: {CLUSTER: {dns: {imageTag: v1.12}}} |
    1.10 | CP: {CLUSTER: {dns: {imageTag: v1.12}}} | is not a version
    1.14 | CP: {CLUSTER: {etcd: {local: {imageTag: 3.5+a}}}} | is not an image tag
    1.10 | CP: {CLUSTER: {etcd: {local: {}, EXTERNAL}}} | both local and external
    1.14 | CP: {INIT: {timeouts: {HEALTH: 60}}} | differs from that of initConfiguration
    1.14 | worker: {JOIN: {timeouts: {HEALTH: 60}}} |
    1.11 | CP: {CLUSTER: {encryptionAlgorithm: RSA-4096}} | It needs Cluster API 1.12
    1.12 | CP: {CLUSTER: {encryptionAlgorithm: RSA-4096}} |
    1.14 | CP: {preKubeadmCommand: [a]} | Did you mean preKubeadmCommands?
    1.14 | CP: {somethingNew: a} | is not a field of v1beta2
    1.15 | CP: {somethingNew: a} |
    1.14 | worker: {files: []} | files is empty
    1.14 | BETA1, worker: {files: []} |
    1.14 | worker: {ntp: {}} | ntp is empty
    1.14 | worker: {JOIN: {nodeRegistration: {taints: []}}} |
    1.14 | worker: {files: [{path: /a, owner: ''}]} | files[0].owner is empty
    1.10 | worker: {files: [{path: /a, owner: ''}]} |
    1.10 | worker: {users: [{name: a, shell: ''}]} | users[0].shell is empty
    1.14 | worker: {files: [{content: a}]} | files[0].path is missing
    1.14 | worker: {files: [{path: /a, permissions: 644}]} | Put it in quotes
    1.14 | worker: {files: [{path: /a}, {path: /a, append: true}]} | repeats the path /a
    1.14 | worker: {files: [{path: /a, content: a, contentFrom: {secret: {name: a, key: a}}}]} | both content and contentFrom
    1.14 | worker: {format: shell} | must be cloud-config or ignition
    1.14 | worker: {ignition: {containerLinuxConfig: {strict: true}}} | format must be ignition
    1.14 | worker: {format: ignition, files: [{path: /a, encoding: gzip}]} | does not work with Ignition
    1.14 | worker: {format: ignition, files: [{path: /a, encoding: base64}]} |
    1.14 | worker: {diskSetup: {partitions: [{device: a}]}} | has no layout
    1.14 | worker: {diskSetup: {partitions: [{device: a, diskLayout: [{percentage: 60}, {percentage: 60}]}]}} | more than 100 percent
    1.14 | CP: {INIT: {bootstrapTokens: [{token: a}]}} | must be a token
    1.10 | worker: {JOIN: {discovery: {timeout: 5 minutes}}} | must be a duration
    1.14 | worker: {JOIN: {nodeRegistration: {kubeletExtraArgs: [{name: v, value: '2'}]}}}, patches: [{on: worker, path: /JOIN/nodeRegistration/kubeletExtraArgs/-, value: {name: v, value: '4'}}] | after its patches: joinConfiguration.nodeRegistration.kubeletExtraArgs repeats the flag v
    1.14 | CP: {files: []}, patches: [{on: controlPlane, path: /files/-, value: {path: /a}}] | files is empty
    1.14 | patches: [{on: worker, path: /files, value: []}, {name: a, external: {generatePatchesExtension: a.b}}] |";

#[test]
fn a_template_that_cluster_api_refuses_is_one_error() {
    for row in rows(NEW) {
        let [capi, changes, words] = row[..] else {
            panic!("{row:?}")
        };
        let output = classnet(&format!("check --capi {capi}"), &objects(capi, changes));
        let errors = errors(&output);
        let expected = usize::from(!words.is_empty());
        assert_eq!(errors.len(), expected, "{row:?}: {errors:?}");
        for error in errors {
            assert_eq!(error["rule"], "template-refused", "{row:?}");
            let said = format!("{} {}", text(&error["message"]), text(&error["fix"]));
            assert_has(&said, &[words]);
        }
    }
}

/// The Cluster API, the running Cluster, what it becomes, and the worst that this does.
const EDITS: &str = "
    1.14 | SIZE3 | SIZE4 | template-refused
    1.10 | version: v1.23.15 | version: v1.24.8 | update-refused
    1.10 | version: v1.23.15 | version: v1.24.9 | replaces
    1.14 | SIZE1 | SIZE3 | inPlace
    1.14 | CP: {CLUSTER: {dns: {imageTag: v1.12.1}}} | CP: {CLUSTER: {dns: {imageTag: v1.11.3}}} | update-refused
    1.14 | CP: {CLUSTER: {dns: {imageTag: v1.11.1}}} | CP: {CLUSTER: {dns: {imageTag: v1.11.2}}} | update-refused
    1.14 | CP: {CLUSTER: {dns: {imageTag: v1.11.1}}} | CP: {CLUSTER: {dns: {imageTag: v1.14.1}}} | inPlace
    1.10 | CP: {CLUSTER: {dns: {imageTag: v1.11.1}}} | CP: {CLUSTER: {dns: {imageTag: v1.14.1}}} | update-refused
    1.14 | CP: {CLUSTER: {dns: {imageTag: v1.11.2}}} | CP: {CLUSTER: {dns: {imageTag: v1.11.2-a.1}}} | inPlace
    1.14 | CP: {CLUSTER: {dns: {imageTag: v1.12.1}}} | CP: {CLUSTER: {dns: {imageTag: v1.11.3}}}, class: {spec: {controlPlane: {metadata: {annotations: {controlplane.cluster.x-k8s.io/skip-coredns: ''}}}}} | inPlace
    1.10 | CP: {CLUSTER: {etcd: {local: {dataDir: /a}}}} | CP: {CLUSTER: {}} | update-refused
    1.10 | CP: {CLUSTER: {etcd: {local: {dataDir: /a}}}} | CP: {CLUSTER: {etcd: {local: {}}}} | replaces
    1.10 | CP: {CLUSTER: {}} | CP: {CLUSTER: {etcd: {local: {}}}} | replaces
    1.10 | CP: {CLUSTER: {}} | CP: {CLUSTER: {etcd: {local: {extraEnvs: [{name: a}]}}}} | update-refused
    1.14 | CP: {CLUSTER: {imageRepository: a, etcd: {local: {dataDir: /a}}}} | CP: {CLUSTER: {imageRepository: a}} | replaces
    1.14 | | CP: {CLUSTER: {etcd: {EXTERNAL}}} | update-refused
    1.14 | CP: {CLUSTER: {imageRepository: a, etcd: {EXTERNAL}}} | CP: {CLUSTER: {imageRepository: a}} | update-refused
    1.14 | | CP: {CLUSTER: {caCertificateValidityPeriodDays: 400}} | update-refused
    1.10 | CP: {INIT: {}} | CP: {INIT: {kind: InitConfiguration}} | update-refused
    1.14 | | CP: null, spec={remediation: {maxRetry: 1}, kubeadmConfigSpec: null} | update-refused
    1.14 | | CP: {format: cloud-config, JOIN: {nodeRegistration: {imagePullPolicy: IfNotPresent}}} | nothing
    1.14 | CP: {JOIN: {nodeRegistration: {imagePullPolicy: IfNotPresent}}} | | update-refused
    1.14 | | CP: {JOIN: {controlPlane: {}}} | inPlace
    1.14 | | CP: {JOIN: {discovery: {tlsBootstrapToken: a}}} | inPlace
    1.14 | | CP: {INIT: {timeouts: {HEALTH: 60}}, JOIN: {timeouts: {HEALTH: 60}}} | inPlace
    1.10 | | CP: {CLUSTER: {apiServer: {timeoutForControlPlane: 1m}}} | replaces
    1.12 | | CP: {INIT: {skipPhases: [preflight]}} | inPlace
    1.11 | | CP: {INIT: {skipPhases: [preflight]}} | replaces
    1.12 | CP: {INIT: {skipPhases: [addon]}} | CP: {INIT: {skipPhases: [preflight]}} | replaces
    1.14 | CP: {CLUSTER: {featureGates: {A: true}}} | CP: {CLUSTER: {imageRepository: a, featureGates: {}}} | update-refused
    1.14 | BETA1, CP: {CLUSTER: {imageRepository: a, apiServer: {certSANs: [a]}}} | BETA1, CP: {CLUSTER: {imageRepository: a}} | update-refused
    1.10 | CP: {CLUSTER: {imageRepository: a, apiServer: {certSANs: [a]}}} | CP: {CLUSTER: {imageRepository: a}} | replaces
    1.14 | BETA1, CP: {CLUSTER: {apiServer: {certSANs: [a], extraArgs: {v: '2'}}}} | BETA1, CP: {CLUSTER: {apiServer: {certSANs: [a], extraArgs: {}}}} | replaces
    1.14 | worker: {CLUSTER: {featureGates: {A: true}}} | worker: {CLUSTER: {featureGates: {}}} | update-refused
    1.14 | | spec={rollout: {after: '2030-01-01T00:00:00Z'}} | replaces
    1.10 | | spec={rolloutAfter: '2030-01-01T00:00:00Z'} | replaces
    1.14 | spec={rollout: {after: '2030-01-01T00:00:00Z'}} | | inPlace
    1.14 | BETA1 spec={rolloutAfter: '2030-01-01T00:00:00Z', machineTemplate: {nodeDrainTimeout: 1m}} | spec={rollout: {after: '2030-01-01T00:00:00Z'}, machineTemplate: {spec: {deletion: {nodeDrainTimeoutSeconds: 60}}}} | nothing
    1.14 | spec={rollout: {before: {certificatesExpiryDays: 30}}} | spec={rollout: {before: {certificatesExpiryDays: 300}}} | replaces
    1.14 | spec={rollout: {before: {certificatesExpiryDays: 30}}} | spec={rollout: {before: {certificatesExpiryDays: 7}}} | inPlace
    1.14 | | spec={remediation: {maxRetry: 1}, machineTemplate: {metadata: {labels: {a: b}}}} | inPlace
    1.15 | | spec={somethingNew: a} | replaces
    1.14 | CP: {files: [{path: /a}]} | CP: {files: [{path: /a, append: false}]} | replaces
    1.10 | CP: {files: [{path: /a}]} | CP: {files: [{path: /a, append: false}]} | nothing
    1.14 | CP: {users: [{name: a}]} | CP: {users: [{name: a, sshAuthorizedKeys: []}]} | nothing
    1.14 | worker: {users: [{name: a}]} | worker: {users: [{name: a, sshAuthorizedKeys: []}]} | replaces
    1.10 | | worker: {ntp: {}} | replaces
    1.14 | | worker: {JOIN: {discovery: {tlsBootstrapToken: a}}} | replaces
    1.14 | | worker: {format: cloud-config, JOIN: {nodeRegistration: {imagePullPolicy: IfNotPresent}}} | nothing";

/// The rule of the first error, or else the strongest effect.
fn verdict(output: &Output) -> String {
    if let Some(rule) = output.rules("error").first() {
        return rule.clone();
    }
    let cluster = output.cluster();
    for effect in ["refused", "replaces", "inPlace"] {
        let mut changes = items(&cluster["changes"]).iter();
        if changes.any(|change| change["effect"] == effect) {
            return effect.into();
        }
    }
    "nothing".into()
}

#[test]
fn diff_foretells_what_each_edit_does() {
    for row in rows(EDITS) {
        let [capi, old, new, expected] = row[..] else {
            panic!("{row:?}")
        };
        let flags = format!("-o json --capi {capi}");
        let output = diff(&flags, &objects(capi, old), &objects(capi, new));
        assert_eq!(verdict(&output), expected, "{row:?}: {}", output.out);
    }
}
