//! How a finding names a value's origin, and which field it points at.

use std::fmt;

use super::range_flag::RangeFlag;
use super::table::field_at;
use super::{Basis, Evidence, Facts, Field, Template};
use crate::capi::{Item, RECORD_ANNOTATION, Role};
use crate::neighbours::NodesFrom;
use crate::network::{Command, Input, Network, Problem, Source};

/// Where a value was set. It prints as the words that a message quotes.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    facts: &'a Facts,
    pub input: Input,
    pub source: Source,
    /// The index of the item that the value is for.
    item: Option<usize>,
    /// The entry of `nodesFrom` that found it.
    found_by: Option<&'a NodesFrom>,
    /// The flag that sets it for one component.
    flag: Option<RangeFlag>,
    /// Only the network record still has the value.
    is_recorded: bool,
}

impl<'a> Origin<'a> {
    pub(super) fn new(facts: &'a Facts, input: Input, source: Source) -> Self {
        Self {
            facts,
            input,
            source,
            item: None,
            found_by: None,
            flag: None,
            is_recorded: false,
        }
    }

    pub(super) fn set_by(self, flag: RangeFlag) -> Self {
        Self {
            flag: Some(flag),
            ..self
        }
    }

    pub(super) fn recorded(self) -> Self {
        Self {
            is_recorded: true,
            ..self
        }
    }

    pub(super) fn found_by(self, from: &'a NodesFrom) -> Self {
        Self {
            found_by: Some(from),
            ..self
        }
    }

    /// The same for one item, whose override or template may hold the value.
    pub(super) fn for_item(self, item: Option<usize>) -> Self {
        Self { item, ..self }
    }

    pub(super) fn cite<T>(self, value: T) -> Cited<'a, T> {
        Cited {
            value,
            origin: self,
        }
    }

    /// The item whose template or override holds the value.
    fn item(self) -> Option<(usize, &'a Item)> {
        let items = &self.facts.topology.items;
        let role = match self.input {
            Input::Nodes | Input::OwnEndpoint => Role::Infrastructure,
            _ => Role::ControlPlane,
        };
        let index = self
            .item
            .or_else(|| items.iter().position(|item| item.role == role))?;
        Some((index, items.get(index)?))
    }

    fn overriding_item(self) -> Option<&'a Item> {
        let (index, item) = self.item()?;
        let lists = self.facts.desired.stated.overrides.get(&index)?;
        let is_malformed_here =
            |problem: &Problem| problem.item == Some(index) && problem.input == self.input;
        let overrides = match self.input {
            Input::Phases(Command::Init) => lists.init.is_some(),
            Input::Phases(Command::Join) => lists.join.is_some(),
            _ => false,
        };
        (overrides || self.facts.problems.iter().any(is_malformed_here)).then_some(item)
    }

    /// The field to edit. For a built-in default, that is the variable that would replace it.
    pub fn field(self) -> Field {
        if self.is_recorded {
            return Field::annotation(RECORD_ANNOTATION);
        }
        let has_variables = self.facts.context.basis != Basis::Objects;
        match self.source {
            Source::Cluster => self.spec_field(),
            Source::Variable | Source::BuiltIn | Source::Fallback if !has_variables => {
                match Network::IN_SPEC.contains(&self.input) {
                    true => self.spec_field(),
                    false => self.template_field(),
                }
            }
            Source::Template => self.template_field(),
            Source::Class | Source::Pool => self.facts.policy().setting_field(self.setting()),
            Source::Variable | Source::BuiltIn | Source::Fallback => self.variable_field(),
        }
    }

    fn spec_field(self) -> Field {
        match self.input {
            Input::OwnEndpoint => Field::cluster("spec.controlPlaneEndpoint"),
            Input::DnsDomain => Field::cluster("spec.clusterNetwork.serviceDomain"),
            input => Field::cluster(format!("spec.clusterNetwork.{}.cidrBlocks", input.key())),
        }
    }

    fn variable_field(self) -> Field {
        if let Some(NodesFrom::Variable(path)) = self.found_by {
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            return Field::cluster(format!("spec.topology.variables[{name}].value{rest}"));
        }
        let list = match self.overriding_item() {
            Some(item) => format!("{}.variables.overrides", item.machines_field()),
            None => "spec.topology.variables".into(),
        };
        let rest = match self.input {
            Input::Networking | Input::SkipPhases => String::new(),
            Input::Phases(command) => format!(".{command}"),
            input => format!(".{}", input.key()),
        };
        Field::cluster(format!("{list}[{}].value{rest}", self.variable()))
    }

    fn template_field(self) -> Field {
        if let Some(field) = self.flag.and_then(|flag| flag.field(self.facts)) {
            return field;
        }
        let Some((index, item)) = self.item() else {
            return Field::class("spec");
        };
        if let Some(template) = Template::of(index, item) {
            return template.field_of(self.input);
        }
        if let (Role::ControlPlane, Some(view)) = (item.role, &self.facts.view) {
            return field_at(item, view.layout.place(self.input));
        }
        match self.found_by {
            Some(NodesFrom::Template(pointer)) => {
                Field::template(item, pointer[1..].replace('/', "."))
            }
            _ => Field::template(item, "spec.template.spec.controlPlaneEndpoint"),
        }
    }

    fn variable(self) -> String {
        let name = match self.input {
            Input::Phases(_) | Input::SkipPhases => "skipPhases",
            _ => "networking",
        };
        self.facts.defaults().variable_name(name)
    }

    fn setting(self) -> &'static str {
        match (self.source, self.input) {
            (Source::Pool, input) => input.pool_key(),
            (_, Input::Nodes) if self.facts.policy().nodes.is_empty() => "nodesFrom",
            (_, input) => input.key(),
        }
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_recorded {
            return f.write_str("network record");
        }
        if let Some(from) = self.found_by {
            return write!(f, "nodesFrom {from}");
        }
        if let Some(flag) = self.flag {
            write!(f, "{flag} in ")?;
        }
        match self.source {
            Source::Cluster if self.input == Input::OwnEndpoint => {
                f.write_str("spec.controlPlaneEndpoint")
            }
            Source::Cluster => f.write_str("spec.clusterNetwork"),
            Source::Variable => match self.overriding_item() {
                Some(item) => {
                    let group = item.group.as_ref();
                    let machines = group.map_or("the control plane", |group| &group.name);
                    write!(f, "override of variable {} for {machines}", self.variable())
                }
                None => write!(f, "variable {}", self.variable()),
            },
            Source::Template => match self.item() {
                Some((_, item)) => f.write_str(&item.title()),
                None => f.write_str("a template"),
            },
            Source::Class | Source::Pool => {
                f.write_str(&self.facts.policy().setting_name(self.setting()))
            }
            Source::BuiltIn => f.write_str("built-in default"),
            Source::Fallback => write!(f, "{}'s default", self.facts.distro().name()),
        }
    }
}

impl Evidence for Origin<'_> {
    fn key(&self) -> Option<String> {
        None
    }

    fn source(&self) -> Source {
        self.source
    }
}

/// A value with its origin. It prints as `pod range 10.32.0.0/14 (class setting pods)`.
#[derive(Clone, Copy)]
pub struct Cited<'a, T> {
    pub value: T,
    pub origin: Origin<'a>,
}

impl<T> Cited<'_, T> {
    /// The field to edit.
    pub fn field(&self) -> Field {
        self.origin.field()
    }

    /// Of two values that clash, the field that is nearer to the Cluster's author.
    pub fn nearer_field<U>(&self, other: &Cited<'_, U>) -> Field {
        if other.origin.source < self.origin.source {
            other.field()
        } else {
            self.field()
        }
    }
}

impl<T: fmt::Display> fmt::Display for Cited<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {} ({})",
            self.origin.input.noun(),
            self.value,
            self.origin
        )
    }
}

impl<T: fmt::Display> Evidence for Cited<'_, T> {
    fn key(&self) -> Option<String> {
        Some(format!("{} {}", self.origin.input.noun(), self.value))
    }

    fn source(&self) -> Source {
        self.origin.source
    }
}
