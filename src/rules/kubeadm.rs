//! The rules that read kubeadm's settings or know its limits.

pub(super) mod advertise;
pub(super) mod certificate;
pub(super) mod flags;
pub(super) mod image;
pub(super) mod kubelet;
pub(super) mod node_ports;
pub(super) mod phase;
pub(super) mod port;
pub(super) mod range;
pub(super) mod refusal;
pub(super) mod skip_annotation;
pub(super) mod syntax;
pub(super) mod template;
pub(super) mod update;

use std::fmt;

use super::{Evidence, Facts, Field};
use crate::capi::{Item, Minor};
use crate::distro::kubeadm::{Kubelet, Section, Spec, SpecKind, mask_flag};
use crate::network::{Input, Source};

/// A kubeadm template in its place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Template<'a> {
    pub index: usize,
    pub item: &'a Item,
    pub spec: Spec<'a>,
}

impl Facts {
    pub(super) fn templates(&self) -> impl Iterator<Item = Template<'_>> {
        let items = self.topology.items.iter().enumerate();
        items.filter_map(|(index, item)| Template::of(index, item))
    }

    /// kubelet for each command of each kubeadm template.
    pub fn kubelets(&self) -> impl Iterator<Item = Kubelet<'_>> {
        self.templates().flat_map(Template::kubelets)
    }

    pub(super) fn control_plane(&self) -> Option<Template<'_>> {
        self.templates()
            .find(|template| template.spec.kind == SpecKind::ControlPlane)
    }
}

impl<'a> Template<'a> {
    /// Nothing for another kind of template.
    pub fn of(index: usize, item: &'a Item) -> Option<Self> {
        if !item.role.configures_machines() {
            return None;
        }
        let spec = Spec::of(&item.object)?;
        Some(Self { index, item, spec })
    }

    /// The minor whose kubeadm its machines run.
    pub fn minor(self) -> Minor {
        let version = self.item.version.as_ref();
        version.map_or(Minor::NEWEST, |version| version.minor())
    }

    /// kubelet for each command that its machines run.
    pub fn kubelets(self) -> impl Iterator<Item = Kubelet<'a>> {
        self.spec.commands().iter().map(move |&command| Kubelet {
            spec: self.spec,
            command,
            minor: self.minor(),
        })
    }

    /// A field of its kubeadm settings.
    pub fn field(self, path: &[&str]) -> Field {
        Field::template(self.item, [self.spec.kind.path(), path].concat().join("."))
    }

    /// A flag in a map or list of its kubeadm settings.
    pub fn flag_field(self, args: &[&str], flag: &str) -> Field {
        let mut field = self.field(args);
        field.path = format!("{}[{flag}]", field.path);
        field
    }

    /// Where it sets a value.
    pub fn field_of(self, input: Input) -> Field {
        match input {
            Input::NodeMask(family) => {
                let has = |flag| self.spec.arg(Spec::MANAGER_ARGS, flag).is_some();
                let is_plain = has(Spec::PLAIN_MASK_FLAG) && !has(mask_flag(family));
                let flag = if is_plain {
                    Spec::PLAIN_MASK_FLAG
                } else {
                    mask_flag(family)
                };
                self.flag_field(Spec::MANAGER_ARGS, flag)
            }
            Input::Endpoint => self.field(Spec::ENDPOINT),
            Input::CertSans => self.field(Spec::CERT_SANS),
            Input::Phases(command) => self.field(&[Section::of(command), "skipPhases"]),
            _ => self.field(&Spec::networking_path(input).unwrap_or_default()),
        }
    }
}

impl fmt::Display for Template<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.item.title())
    }
}

impl Evidence for Template<'_> {
    fn key(&self) -> Option<String> {
        None
    }

    fn source(&self) -> Source {
        Source::Template
    }
}
