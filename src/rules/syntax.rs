//! Values that cannot be read.

use super::kubeadm;
use super::{Check, Facts, Field, Harm, Report, Rule, Severity, find, names, waivers};
use crate::capi::{Item, RECORD_ANNOTATION, Role, WAIVE_ANNOTATION};
use crate::network::{Input, Problem, Record, Source, Unreadable};
use crate::text::did_you_mean;

pub(super) const RULES: &[Rule] = &[
    MALFORMED_RANGE,
    MALFORMED_DOMAIN,
    MALFORMED_ENDPOINT,
    MALFORMED_SAN,
    MALFORMED_PROXY,
    MALFORMED_VARIABLE,
    MISPLACED_OVERRIDE,
    RECORD_UNREADABLE,
    WAIVER_IGNORED,
];

fn report_problem(facts: &Facts, problem: &Problem, report: &mut Report) {
    let origin = facts
        .origin(problem.input, problem.source)
        .for_item(problem.item);
    let why = &problem.why;
    let finding = if let Some(name) = &problem.unknown_field {
        let field = Field::cluster(format!("{}.{name}", origin.field().path));
        let message = format!("{origin} has no field {name}; {why}");
        report
            .add(field, message)
            .cites(&origin)
            .about(problem.input.key())
            .about(name)
    } else {
        let value = origin.cite(&problem.text);
        let message = format!("{value} is not valid: {why}");
        report.add(value.field(), message).cites(&value)
    };
    if facts.stops_patches(problem) {
        return;
    }
    if problem.source == Source::Variable {
        finding.only(Harm::Apply);
    } else {
        finding.only(Harm::Creation);
    }
}

const MALFORMED_RANGE: Rule = Rule {
    name: "malformed-range",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "A pod, service or node range is not a CIDR.",
    why: "kubeadm refuses white space, dotted masks, brackets and a missing prefix, and Cluster API refuses leading zeros.",
    example: "pods: [10.244.0.0]",
    fix: "Write an address and a prefix length, such as 10.244.0.0/16 or fd00:10:244::/56.",
    checks: &[Check::Cluster(malformed_range)],
};

fn malformed_range(facts: &Facts, report: &mut Report) {
    for problem in &facts.problems {
        if matches!(problem.input, Input::Pods | Input::Services | Input::Nodes) {
            report_problem(facts, problem, report);
        }
    }
}

const MALFORMED_DOMAIN: Rule = Rule {
    name: "malformed-domain",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "The DNS domain is not a lower-case RFC 1123 name.",
    why: "Cluster API does not check it, and kubeadm refuses it on the first machine.",
    example: "dnsDomain: My_Cluster.local",
    fix: "Use lower-case letters, digits, hyphens and dots, as in cluster.local.",
    checks: &[Check::Cluster(malformed_domain)],
};

fn malformed_domain(facts: &Facts, report: &mut Report) {
    for problem in &facts.problems {
        if problem.input == Input::DnsDomain {
            report_problem(facts, problem, report);
        }
    }
}

const MALFORMED_ENDPOINT: Rule = Rule {
    name: "malformed-endpoint",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "An endpoint is not `host[:port]`, or the address that nodes join at has no port.",
    why: "kubeadm refuses schemes, paths, upper case and ports outside 1 to 65535.",
    example: "controlPlaneEndpoint: https://api.example.com",
    fix: "Write a lower-case name or an IP address and a port, as in api.example.com:6443 or [2001:db8::1]:6443.",
    checks: &[
        Check::Cluster(malformed_endpoint),
        Check::KubeadmControlPlane(kubeadm::syntax::malformed_own_endpoint),
        Check::KubeadmTemplate(kubeadm::syntax::malformed_join_endpoint),
    ],
};

fn malformed_endpoint(facts: &Facts, report: &mut Report) {
    for problem in &facts.problems {
        if problem.input == Input::Endpoint {
            report_problem(facts, problem, report);
        }
    }
}

const MALFORMED_SAN: Rule = Rule {
    name: "malformed-san",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "A certificate name is neither a DNS name nor an IP address.",
    why: "kubeadm refuses ports, brackets, CIDRs, underscores and a final dot, on every new control-plane machine.",
    example: "certSANs: [api.example.com:6443]",
    fix: "Write a bare IP address or a DNS name, which may start with `*.`.",
    checks: &[
        Check::Cluster(malformed_san),
        Check::KubeadmControlPlane(kubeadm::syntax::malformed_san),
    ],
};

fn malformed_san(facts: &Facts, report: &mut Report) {
    for problem in &facts.problems {
        if problem.input == Input::CertSans {
            report_problem(facts, problem, report);
        }
    }
}

pub(super) const MALFORMED_PROXY: Rule = Rule {
    name: "malformed-proxy",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "A proxy is not a URL or holds credentials, or an entry of `noProxy` is not one name, address or range.",
    why: "Programs pass over such a value in silence. Credentials would be shown to everyone who may read Clusters.",
    example: "proxy: {https: \"http://user:secret@proxy.example.com:3128\"}",
    fix: "Write URLs such as http://proxy.example.com:3128, and one entry for each list item. Keep credentials in a Secret: give the templates a file with contentFrom.secret and permissions 0600 that sets HTTP_PROXY and HTTPS_PROXY again in both letter cases, and a drop-in for containerd that loads it with EnvironmentFile.",
    checks: &[Check::Cluster(malformed_proxy)],
};

fn malformed_proxy(facts: &Facts, report: &mut Report) {
    for problem in &facts.problems {
        if problem.input == Input::Proxy {
            report_problem(facts, problem, report);
        }
    }
}

const MALFORMED_VARIABLE: Rule = Rule {
    name: "malformed-variable",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "`networking` or `skipPhases` has an unknown field, or a field of the wrong type.",
    why: "Cluster API refuses the Cluster, and classnet never guesses what was meant.",
    example: "networking: {pod: [10.244.0.0/16]}",
    fix: "Correct the field; `kubectl get clusterclass NAME -o yaml` describes each under status.variables.",
    checks: &[Check::Cluster(malformed_variable)],
};

fn malformed_variable(facts: &Facts, report: &mut Report) {
    for problem in &facts.problems {
        if matches!(
            problem.input,
            Input::IpFamily
                | Input::NodeMask(_)
                | Input::Phases(_)
                | Input::Networking
                | Input::SkipPhases
        ) {
            report_problem(facts, problem, report);
        }
    }
}

const MISPLACED_OVERRIDE: Rule = Rule {
    name: "misplaced-override",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "`networking` is overridden for a group of machines, or `skipPhases.init` for workers.",
    why: "A cluster has one network, and workers never run `kubeadm init`, so the value would be ignored.",
    example: "machineDeployments: [{variables: {overrides: [{name: networking, value: {...}}]}}]",
    fix: "Move the value to spec.topology.variables.",
    checks: &[
        Check::Cluster(group_overrides_networking),
        Check::Cluster(workers_override_init_phases),
    ],
};

fn group_overrides_networking(facts: &Facts, report: &mut Report) {
    let variable = facts.defaults().variable_name("networking");
    for item in &facts.topology.items {
        let has_machines = item.role.configures_machines();
        if has_machines && item.overrides.contains_key(&variable) {
            let group = group_name(item);
            let field = Field::cluster(override_path(item, &variable));
            let message = format!("{group} overrides {variable}, which is cluster-wide");
            report.add(field, message).about(group).about(&variable);
        }
    }
}

fn workers_override_init_phases(facts: &Facts, report: &mut Report) {
    let variable = facts.defaults().variable_name("skipPhases");
    for (index, item) in facts.topology.items.iter().enumerate() {
        let Some(lists) = facts.desired.stated.overrides.get(&index) else {
            continue;
        };
        if item.role == Role::Bootstrap && lists.init.is_some() {
            let group = group_name(item);
            let field = Field::cluster(override_path(item, &variable) + ".value.init");
            let message = format!("{group} overrides {variable}.init, but workers only join");
            report.add(field, message).about(group).about(&variable);
        }
    }
}

fn group_name(item: &Item) -> &str {
    match &item.group {
        Some(group) => &group.name,
        None => "the control plane",
    }
}

fn override_path(item: &Item, variable: &str) -> String {
    format!("{}.variables.overrides[{variable}]", item.machines_field())
}

const RECORD_UNREADABLE: Rule = Rule {
    name: "record-unreadable",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "The annotation `classnet.dev/record` is damaged, or comes from a newer classnet.",
    why: "Patching without it could replace machines or wedge the control plane, so the Cluster is not patched at all.",
    example: "classnet.dev/record: '{\"version\": 99}'",
    fix: "Upgrade classnet, restore the annotation from a backup, or make a new record with `classnet adopt`.",
    checks: &[Check::Cluster(unreadable_record)],
};

fn unreadable_record(facts: &Facts, report: &mut Report) {
    if let Record::Unreadable(why) = &facts.desired.record {
        let message = format!("the record cannot be read: {why}");
        let fix = match why {
            Unreadable::Damaged(_) => {
                "Restore the annotation from a backup, or repair it with `classnet adopt`."
            }
            Unreadable::UnknownFormat(_) => "Upgrade classnet to the version that wrote it.",
        };
        report
            .add(Field::annotation(RECORD_ANNOTATION), message)
            .about(why)
            .fix(fix);
    }
}

const WAIVER_IGNORED: Rule = Rule {
    name: "waiver-ignored",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "`classnet.dev/waive` names a rule that does not exist or cannot be waived.",
    why: "Rules that guard `reserved` or a pool, and those that the class sets to `error`, belong to the platform team. Nor can classnet go on without its settings or the record.",
    example: "classnet.dev/waive: reserved-overlap",
    fix: "Correct or remove the name.",
    checks: &[Check::Cluster(ignored_waiver)],
};

fn ignored_waiver(facts: &Facts, report: &mut Report) {
    for name in waivers(&facts.topology.cluster.waived) {
        let why = if find(name).is_none() {
            format!("there is no such rule; {}", did_you_mean(name, names()))
        } else if !facts.policy().can_waive(name) {
            "a Cluster of this class cannot waive that rule".into()
        } else {
            continue;
        };
        let message = format!("the waiver of {name} has no effect: {why}");
        report
            .add(Field::annotation(WAIVE_ANNOTATION), message)
            .about(name);
    }
}
