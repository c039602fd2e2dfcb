//! A control plane that a table describes. Reading, patching and comparing are the same for all of these.

mod deliver;
mod editor;
mod fixed;
mod layout;
mod limits;
mod switch;
mod view;

use serde_json::Value;

pub use self::editor::patch_between;
pub use self::fixed::{CreateOnlyValue, find_changed_fields};
pub use self::layout::{Blocks, Dns, DnsForm, DualStack, Flags, Layout, Override, Ports, Way};
pub use self::limits::{About, Breach, Limits};
pub use self::switch::Switch;
pub use self::view::View;
use super::{Boot, Distro, Effect, ItemPatch, TemplateKind};
use crate::capi::support::Tier;
use crate::capi::{Capi, Minor, Topology};
use crate::json::{Difference, differences, is_within};
use crate::net::{Domain, Family, Range};
use crate::network::{Desired, Input, Network, Preset, Problem, Source};

/// All that classnet knows of one control plane.
#[derive(Clone, Copy)]
pub struct Table {
    /// What messages call it.
    pub name: &'static str,
    pub tier: Tier,
    pub kinds: &'static [TemplateKind],
    /// The templates that boot its machines and its workers.
    pub boots: &'static [Boot],
    /// Where its values are, given a template's `spec.template.spec` and its version, such as `v1beta1`.
    pub layout: fn(&Value, &str) -> Layout,
    /// Settings, as JSON, under which other values arrive than under none. The support matrix shows the difference.
    pub other_settings: &'static str,
    /// Set if the template holds patches in place of fields. The layout then describes their result.
    pub expansion: Option<Expansion>,
    /// The ranges that it runs if nothing is set.
    pub own_ranges: &'static [(Input, Range)],
    /// The built-in ranges, where classnet's usual ones never arrived or cannot work.
    pub built_in: Option<&'static [(Input, Range)]>,
    /// The IPv6 node mask that it runs if none is set.
    pub ipv6_mask: fn(Minor) -> u8,
    /// Adds what it refuses, or cannot run.
    pub limits: fn(&mut Limits<'_>),
    /// `false` for a hosted or managed control plane, on which no edit replaces a machine.
    pub has_machines: bool,
    /// For a hosted control plane: the fields that may hold the endpoint's host, by precedence.
    pub host_fields: &'static [&'static str],
    /// The fields, as dotted paths, that change without new machines. Any other is taken to replace them.
    pub in_place: &'static [&'static str],
    /// Returns the dotted paths whose change the provider rejects, given the old and the new settings.
    pub find_rejected_fields: fn(&Value, &Value) -> Vec<&'static str>,
    /// Returns the values whose change the provider accepts and a running cluster cannot follow.
    pub read_create_only_values: fn(&View) -> Vec<CreateOnlyValue>,
    /// Whether the provider rejects every edit of an existing template.
    pub is_template_immutable: bool,
    /// Fields whose change does less or more than it seems to, each with what it does.
    pub caveats: &'static [(&'static str, &'static str)],
}

/// Converts between a template's `spec.template.spec` and the settings that its layout describes.
#[derive(Clone, Copy)]
pub struct Expansion {
    /// Returns the settings, given `spec.template.spec`, its API version and `spec.clusterNetwork`.
    pub expand: fn(&Value, &str, &Network) -> Value,
    /// Adds the difference between the old and the new settings to `spec.template.spec`.
    pub apply_edits: fn(&mut Value, &Value, &Value),
}

impl Table {
    /// A control plane that takes nothing. Each table says how it differs.
    pub const BARE: Self = Self {
        name: "",
        tier: Tier::Source,
        kinds: &[],
        boots: &[],
        layout: |_, _| Layout::default(),
        other_settings: "{}",
        expansion: None,
        own_ranges: &[],
        built_in: None,
        ipv6_mask: |_| 64,
        limits: |_| {},
        has_machines: true,
        host_fields: &[],
        in_place: &[],
        find_rejected_fields: |_, _| Vec::new(),
        read_create_only_values: |_| Vec::new(),
        is_template_immutable: false,
        caveats: &[],
    };

    /// What the change of a field, as `changes` names it, does beyond its effect.
    pub fn caveat(&self, field: &str) -> Option<&'static str> {
        let field = field.strip_prefix("spec.")?;
        let (_, caveat) = self.caveats.iter().find(|(at, _)| is_within(field, at))?;
        Some(caveat)
    }

    /// Whether a new Cluster with these values gets patches, now or later, which its record has to allow.
    pub fn patches(&self, template: &Value, network: &Network) -> bool {
        let view = View::new(self, template, network);
        view.layout.cert_sans.is_some() || !deliver::edit(view, network, &[]).delivers.is_empty()
    }

    fn own_range(&self, input: Input, family: Family) -> Option<Range> {
        let mut own = self.own_ranges.iter();
        own.find(|(of, range)| *of == input && range.family() == family)
            .map(|(_, range)| *range)
    }

    fn effect(&self, change: &Difference, rejected_fields: &[&str]) -> Effect {
        let field = change.field.strip_prefix("spec.").unwrap_or_default();
        // A removed object is one difference, which contains all its fields.
        let is_changed = |path: &&str| is_within(field, path) || is_within(path, field);
        if rejected_fields.iter().any(is_changed) {
            Effect::Refused
        } else if !self.has_machines || self.in_place.iter().any(|at| is_within(field, at)) {
            Effect::InPlace
        } else {
            Effect::Replaces
        }
    }
}

impl Distro for Table {
    fn name(&self) -> &'static str {
        self.name
    }

    fn templates(&self) -> &'static [TemplateKind] {
        self.kinds
    }

    fn boots(&self) -> &'static [Boot] {
        self.boots
    }

    fn table(&self) -> Option<&Table> {
        Some(self)
    }

    fn preset(&self, template: &Value, _: Capi, problems: &mut Vec<Problem>) -> Preset {
        View::new(self, template, &Network::default()).preset(problems)
    }

    fn fallback(&self) -> Network {
        let own = |input| Vec::from_iter(self.own_range(input, Family::V4));
        Network {
            pods: Source::Fallback.gives(own(Input::Pods)).each(),
            services: Source::Fallback.gives(own(Input::Services)).each(),
            dns_domain: Some(Source::Fallback.gives(Domain::cluster_local())),
            ..Network::default()
        }
    }

    fn runs(
        &self,
        template: &Value,
        spec: &Network,
        _: Capi,
        problems: &mut Vec<Problem>,
    ) -> Network {
        View::new(self, template, spec).runs(spec, problems)
    }

    fn deliver(&self, topology: &Topology, desired: &Desired) -> Result<Vec<ItemPatch>, String> {
        deliver::deliver(self, topology, desired)
    }

    fn changes(&self, old: &Value, new: &Value, _: Capi) -> Vec<(Difference, Effect)> {
        let [old, new] = [old, new].map(|template| &template["spec"]["template"]["spec"]);
        let rejected_fields = (self.find_rejected_fields)(old, new);
        let with_effect = |change| {
            let effect = self.effect(&change, &rejected_fields);
            (change, effect)
        };
        differences("spec", old, new)
            .into_iter()
            .map(with_effect)
            .collect()
    }
}

/// The value at a JSON pointer; `null` if there is none.
pub fn at<'a>(settings: &'a Value, pointer: &str) -> &'a Value {
    settings.pointer(pointer).unwrap_or(&Value::Null)
}

/// The texts of a list, or the parts of a text with commas.
pub fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        Value::String(text) if !text.is_empty() => text.split(',').collect(),
        _ => Vec::new(),
    }
}

/// The port at a JSON pointer, written as a number or as a string. `None` if it is unset or 0.
pub fn read_port(settings: &Value, pointer: &str) -> Option<u16> {
    let port = match at(settings, pointer) {
        Value::String(text) => text.parse().ok()?,
        number => number.as_u64()?.try_into().ok()?,
    };
    (port != 0).then_some(port)
}
