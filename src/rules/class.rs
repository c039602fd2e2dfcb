//! Mistakes in a ClusterClass, each of which reaches all of its Clusters.

use super::{Check, Facts, Field, Finding, Harm, Policy, Report, Rule, Severity};
use crate::capi::{ApiVersion, Class, EXTENSION_NAME, External, handler};
use crate::net::Family;
use crate::network::settings::{RULE_PREFIX, Settings};
use crate::network::{Defaults, Network, variable_definitions};

pub(super) const RULES: &[Rule] = &[
    INVALID_SETTING,
    SETTING_UNUSED,
    HANDLER_MISSING,
    VARIABLE_CLASH,
    NOT_LAST,
    REACHES_CLUSTERS,
];

/// A class that names classnet.
pub struct ClassFacts<'a> {
    pub class: &'a Class,
    /// classnet's entry in it.
    pub entry: &'a External,
    pub defaults: &'a Defaults,
    pub policy: &'a Policy,
}

pub const INVALID_SETTING: Rule = Rule {
    name: "invalid-setting",
    severity: Severity::Error,
    harm: Harm::Patches,
    what: "A setting has an unknown key or a value that cannot be read. Nothing softens this rule.",
    why: "New Clusters wait, since they would miss a default or a limit. A running Cluster stalls only if its patches read that setting, because patching without it could replace machines.",
    example: "settings: {pod: 10.32.0.0/14}",
    fix: "Correct it in the class's entry, or in the ExtensionConfig if it comes from there.",
    checks: &[Check::Cluster(settings_cannot_be_read)],
};

fn settings_cannot_be_read(facts: &Facts, report: &mut Report) {
    // Such facts lack the defaults, so `check_shared_settings` looks at the settings themselves.
    if facts.policy().is_shared {
        return;
    }
    for error in facts.defaults().errors.iter().chain(&facts.policy().errors) {
        let finding = report.add(facts.policy().setting_field(&error.key), error.to_string());
        finding.about(&error.key).about(&error.why);
        explain_proxy(finding, &error.key);
        if !facts.desired.needs_setting(error, facts.context.standalone) {
            finding.only(Harm::Apply);
        }
    }
}

/// The ExtensionConfig's settings that cannot be read.
pub fn check_shared_settings(settings: &Settings) -> Vec<Finding> {
    let mut errors = Defaults::parse(settings).errors;
    errors.append(&mut Policy::parse(settings).errors);
    let mut findings = Vec::new();
    for error in errors {
        let field = Field::shared_setting(&error.key);
        let finding = findings.push_mut(INVALID_SETTING.finding(field, error.to_string()));
        finding
            .about(&error.key)
            .about(&error.why)
            .only(Harm::Apply);
        finding.fix("Correct it. Every class that names classnet takes these settings.");
        explain_proxy(finding, &error.key);
    }
    findings
}

fn explain_proxy(finding: &mut Finding, key: &str) {
    if matches!(key, "proxy.http" | "proxy.https") {
        finding.fix(super::syntax::MALFORMED_PROXY.fix);
    }
}

const SETTING_UNUSED: Rule = Rule {
    name: "setting-unused",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A setting has no effect: `pods` or `services` lacks the class's family or stands beside a pool, `poolSelector` has no pool, `endpointPool` is set for a control plane without machines, or `rules.*` lowers a rule that nothing softens.",
    why: "A minimal Cluster would get another range than the class seems to say. Only `ipFamily` picks the family, and a pool beats a range, even a pool in the ExtensionConfig.",
    example: "settings: {pods: \"fd00:32::/56\"}  # ipFamily is IPv4 unless set",
    fix: "Remove the setting, or what keeps it from counting.",
    checks: &[
        Check::Class(ranges_lack_the_family),
        Check::Class(pool_shadows_ranges),
        Check::Class(selector_lacks_pool),
        Check::Class(endpoint_pool_lacks_machines),
        Check::Class(fixed_rule_is_lowered),
    ],
};

fn ranges_lack_the_family(facts: &ClassFacts<'_>, report: &mut Report) {
    let family = facts.defaults.ip_family.unwrap_or_default();
    for input in Network::RANGES {
        let default = facts.defaults.of_ranges(input);
        let has =
            |family: &Family| default.ranges[*family].is_some() || default.pools[*family].is_some();
        if Family::ALL.iter().any(has) && !family.families().iter().any(has) {
            let key = input.key();
            let message =
                format!("the class's {key} have no {family} range, and that is its ipFamily");
            let finding = report.add(facts.policy.setting_field(key), message);
            finding.fix("Set ipFamily, or add a range of the default family.");
        }
    }
}

fn pool_shadows_ranges(facts: &ClassFacts<'_>, report: &mut Report) {
    // The Clusters that the selector leaves out do take the range.
    if facts.defaults.pool_selector.is_some() {
        return;
    }
    let own = &facts.entry.settings;
    for (input, pool) in facts.defaults.pools() {
        let key = input.key();
        let pool_key = input.pool_key();
        // A class may well overrule the ExtensionConfig's range.
        if own.contains_key(pool_key) && !own.contains_key(key) {
            continue;
        }
        let default = facts.defaults.of_ranges(input);
        let owner = if own.contains_key(pool_key) {
            "the class's"
        } else {
            "the ExtensionConfig's"
        };
        let message = match default.ranges[pool.family()] {
            Some(range) => format!(
                "{key} {range} has no effect, because {owner} {pool_key} {pool} comes first"
            ),
            None if default.leave_unset => {
                format!("{key} is none, but {owner} {pool_key} is {pool}")
            }
            None => continue,
        };
        let finding = report
            .add(facts.policy.setting_field(key), message)
            .about(pool);
        finding.fix(format!(
            "Remove {key}, or set {pool_key}: \"\" in the class to do without the pool."
        ));
    }
}

fn selector_lacks_pool(facts: &ClassFacts<'_>, report: &mut Report) {
    let is_own = facts.entry.settings.contains_key("poolSelector");
    if is_own && facts.defaults.pool_selector.is_some() && !facts.defaults.has_pools() {
        let message = "poolSelector has no effect, because the class has no pool";
        let finding = report.add(facts.policy.setting_field("poolSelector"), message.into());
        finding.fix("Set podPool, servicePool or endpointPool, or remove poolSelector.");
    }
}

fn endpoint_pool_lacks_machines(facts: &ClassFacts<'_>, report: &mut Report) {
    let has_machines = facts
        .class
        .spec
        .control_plane
        .machine_infrastructure
        .is_some();
    if facts.defaults.endpoint_pool.is_some() && !has_machines {
        let message = "endpointPool has no effect, because a control plane without machines brings its own endpoint";
        let finding = report.add(facts.policy.setting_field("endpointPool"), message.into());
        finding.fix("Remove it, or set it to empty text if it comes from the ExtensionConfig.");
    }
}

fn fixed_rule_is_lowered(facts: &ClassFacts<'_>, report: &mut Report) {
    for rule in facts.policy.lowered_in_vain() {
        let key = format!("{RULE_PREFIX}{rule}");
        let message =
            format!("{key} has no effect, because classnet cannot go on after that finding");
        report
            .add(facts.policy.setting_field(&key), message)
            .fix("Remove it.");
    }
}

const HANDLER_MISSING: Rule = Rule {
    name: "handler-missing",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "classnet's entry lacks one of its three handlers, misnames it, or is there twice.",
    why: "Cluster API admits the class. Its Clusters then fail every reconcile, lose their variables, or go unchecked.",
    example: "external: {generatePatchesExtension: patches-v1.classnet}  # and nothing else",
    fix: "Keep one entry, with all three handlers.",
    checks: &[
        Check::Class(handler_is_wrong),
        Check::Class(entry_is_repeated),
    ],
};

fn handler_is_wrong(facts: &ClassFacts<'_>, report: &mut Report) {
    let entry = facts.entry;
    let api_version = &facts.class.api_version;
    let mut expect = |key: &str, actual: &str, handler: &str| {
        let expected = format!("{handler}.{EXTENSION_NAME}");
        if actual == expected {
            return;
        }
        let message = match actual {
            "" => format!("classnet's entry has no {key}, the name of that field in {api_version}"),
            _ => format!("classnet's entry has {key} {actual}"),
        };
        let field = Field::class(format!("{}.external.{key}", facts.policy.entry_field()));
        let finding = report.add(field, message).about(handler).about(actual);
        finding.fix(format!("Set {key}: {expected}"));
    };
    expect(
        "discoverVariablesExtension",
        &entry.discover_variables_extension,
        handler::VARIABLES,
    );
    if ApiVersion::of(api_version) == ApiVersion::V1Beta1 {
        expect(
            "generateExtension",
            &entry.generate_extension,
            handler::PATCHES,
        );
        expect(
            "validateExtension",
            &entry.validate_extension,
            handler::VALIDATE,
        );
    } else {
        expect(
            "generatePatchesExtension",
            &entry.generate_patches_extension,
            handler::PATCHES,
        );
        expect(
            "validateTopologyExtension",
            &entry.validate_topology_extension,
            handler::VALIDATE,
        );
    }
}

fn entry_is_repeated(facts: &ClassFacts<'_>, report: &mut Report) {
    let patches = facts.class.spec.patches.iter();
    for patch in patches.filter(|patch| patch.classnet().is_some()).skip(1) {
        let field = Field::class(format!("spec.patches[{}]", patch.name));
        report.add(field, format!("patch {} names classnet again", patch.name));
    }
}

const VARIABLE_CLASH: Rule = Rule {
    name: "variable-clash",
    severity: Severity::Error,
    harm: Harm::Apply,
    what: "The class defines a variable with the name of one of classnet's.",
    why: "Cluster API admits the class and then stops reconciling all of its Clusters.",
    example: "variables: [{name: networking, schema: {...}}]",
    fix: "Set variablePrefix in classnet's settings, or rename the class's variable.",
    checks: &[Check::Class(variable_is_defined_twice)],
};

fn variable_is_defined_twice(facts: &ClassFacts<'_>, report: &mut Report) {
    for ours in variable_definitions(facts.defaults) {
        for theirs in &facts.class.spec.variables {
            // Cluster API lets a class share a variable with an extension by repeating its definition exactly.
            let is_repetition = !theirs.required && ours["schema"] == theirs.schema;
            if ours["name"] == *theirs.name && !is_repetition {
                let name = &theirs.name;
                let message = format!("the class and classnet both define the variable {name}");
                report.add(Field::class(format!("spec.variables[{name}]")), message);
            }
        }
    }
}

const NOT_LAST: Rule = Rule {
    name: "not-last",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "classnet is not the last entry of `spec.patches`.",
    why: "A later patch can erase its work, and `ValidateTopology` gets only the last patch's variables.",
    example: "patches: [{name: classnet, ...}, {name: images, ...}]",
    fix: "Move classnet's entry to the end. `classnet diff` shows whether that replaces machines.",
    checks: &[Check::Class(another_patch_is_last)],
};

fn another_patch_is_last(facts: &ClassFacts<'_>, report: &mut Report) {
    if let Some(last) = facts.class.spec.patches.last()
        && last.classnet().is_none()
    {
        let message = format!("patch {} runs after classnet", last.name);
        report.add(Field::class(facts.policy.entry_field()), message);
    }
}

pub const REACHES_CLUSTERS: Rule = Rule {
    name: "reaches-clusters",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "In the webhooks: an edit of a class or of the ExtensionConfig changes the templates of running Clusters.",
    why: "`certSANs` and join phases are not frozen at creation, and nor are templates and patches. Cluster API starts on all those Clusters at once.",
    example: "certSANs: api.example.com  # new in a class that has running Clusters",
    fix: "Nothing, if that is meant. `classnet diff` shows each change beforehand.",
    checks: &[],
};
