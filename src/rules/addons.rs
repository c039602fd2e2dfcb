//! Add-ons whose values do not fit the Cluster that they are installed on.

mod fix;
mod kube_proxy;
mod ranges;

pub(super) use self::kube_proxy::lacks_kube_proxy;
use std::fmt;

use itertools::Itertools;

use super::{Check, Facts, Field, Finding, Harm, Object, Report, Rule, Severity};
use crate::neighbours::addons::{Addon, Meaning, Setting};
use crate::net::Family;
use crate::network::Input;
use crate::text::list;

pub(super) const RULES: &[Rule] = &[
    ranges::ADDON_REFUSES_RANGE,
    ranges::ADDON_RANGE,
    ranges::ADDON_OVERLAP,
    ADDON_FAMILY,
    ADDON_DNS,
    kube_proxy::ADDON_KUBE_PROXY,
];

/// A setting with its add-on. It prints as `Flannel's podCidr 10.244.0.0/16 (left at its default by HelmChartProxy cni)`.
#[derive(Clone, Copy)]
struct Said<'a> {
    addon: &'a Addon,
    setting: &'a Setting,
}

impl<'a> Said<'a> {
    /// The settings of one meaning.
    fn all(addons: &'a [Addon], means: Meaning) -> impl Iterator<Item = Self> {
        addons.iter().flat_map(move |addon| {
            addon
                .meaning(means)
                .map(move |setting| Self { addon, setting })
        })
    }

    /// Adds a finding whose fix makes the setting follow the Cluster.
    fn report<'r>(self, facts: &Facts, message: String, report: &'r mut Report) -> &'r mut Finding {
        let place = &self.addon.place;
        let field = Field {
            object: Object::Neighbour {
                kind: place.kind.into(),
                name: place.name.clone(),
            },
            path: place.path.clone(),
        };
        let finding = report
            .add(field, message)
            .about(self.addon.name)
            .about(&self.setting.key.path);
        finding.about(list(&self.setting.texts));
        if let Some(value) = fix::value(facts, self) {
            finding.fix(fix::sentence(self, &[(self.setting, value)]));
        }
        finding
    }
}

impl fmt::Display for Said<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Addon { name, place, .. } = self.addon;
        let how = if self.setting.is_default {
            "left at its default by "
        } else {
            ""
        };
        let value = self
            .setting
            .texts
            .iter()
            .map(|text| format!(" {text}"))
            .join(",");
        write!(
            f,
            "{name}'s {}{value} ({how}{} {})",
            self.setting.key.path, place.kind, place.name
        )
    }
}

const ADDON_FAMILY: Rule = Rule {
    name: "addon-family",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "A network plugin lacks one of the Cluster's address families, or has one turned on that the Cluster lacks.",
    why: "Pods get no address of that family, or the plugin waits for a node block that never comes.",
    example: "ipFamily: DualStack  # and Cilium's ipv6.enabled is false by default",
    fix: "Give the add-on the Cluster's families.",
    checks: &[
        Check::Addons(switch_differs),
        Check::Addons(ranges_lack_a_family),
    ],
};

/// Those of the pods, or else of the Services.
fn families(facts: &Facts) -> &'static [Family] {
    let family = facts
        .runs
        .family(Input::Pods)
        .or(facts.runs.family(Input::Services));
    family.map_or(&[], |family| family.families())
}

fn switch_differs(facts: &Facts, addons: &[Addon], report: &mut Report) {
    for said in Said::all(addons, Meaning::Family).filter(|_| !families(facts).is_empty()) {
        let Some(family) = said.setting.key.family else {
            continue;
        };
        let message = match (families(facts).contains(&family), said.setting.is_on()) {
            (true, false) => format!("{said} leaves out {family}, which the Cluster has"),
            (false, true) if !said.setting.key.may_be_spare => {
                format!("{said} turns on {family}, which the Cluster lacks")
            }
            _ => continue,
        };
        said.report(facts, message, report).about(family);
    }
}

fn ranges_lack_a_family(facts: &Facts, addons: &[Addon], report: &mut Report) {
    for addon in addons {
        let settings = || addon.settings.iter().filter(|it| it.key.has_all_families);
        let has = settings()
            .flat_map(Setting::ranges)
            .map(|range| range.family())
            .collect_vec();
        for pods in facts
            .ranges(Input::Pods)
            .filter(|_| !has.is_empty() && addon.unread.is_empty())
        {
            let family = pods.value.family();
            let for_family = settings().find(|it| it.key.family.is_none_or(|own| own == family));
            if let Some(setting) = for_family.filter(|_| !has.contains(&family)) {
                let said = Said { addon, setting };
                let message = format!("{said} has no {family} range for {pods}");
                said.report(facts, message, report).cites(&pods);
            }
        }
    }
}

const ADDON_DNS: Rule = Rule {
    name: "addon-dns",
    severity: Severity::Warning,
    harm: Harm::Creation,
    what: "An add-on has another DNS domain or DNS address than the Cluster.",
    why: "Pods ask at the tenth address of the service range, for names in the Cluster's domain. No cluster name then resolves.",
    example: "service: {clusterIP: 10.96.0.10}  # CoreDNS; the class gives services 172.25.0.0/16",
    fix: "Give the add-on the Cluster's domain and DNS address.",
    checks: &[
        Check::Addons(domain_differs),
        Check::Addons(address_differs),
    ],
};

fn domain_differs(facts: &Facts, addons: &[Addon], report: &mut Report) {
    let Some(domain) = facts.domain() else {
        return;
    };
    // CoreDNS writes a zone with or without its final dot, and the root as the dot alone.
    let is_served =
        |zone: &String| ["", domain.value.as_str()].contains(&zone.trim_end_matches('.'));
    for said in Said::all(addons, Meaning::Domain) {
        if !said.setting.texts.is_empty() && !said.setting.texts.iter().any(is_served) {
            said.report(facts, format!("{said} is not the {domain}"), report)
                .cites(&domain);
        }
    }
}

fn address_differs(facts: &Facts, addons: &[Addon], report: &mut Report) {
    let Some(address) = facts.dns_address() else {
        return;
    };
    for said in Said::all(addons, Meaning::DnsAddress) {
        let texts = &said.setting.texts;
        if !texts.is_empty() && !texts.iter().any(|text| text.parse() == Ok(address)) {
            let message = format!("{said} is not the Cluster's DNS address, {address}");
            said.report(facts, message, report).about(address);
        }
    }
}
