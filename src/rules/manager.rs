//! The controller manager, whose limits hold under every control plane that runs one of the user's.

pub(super) mod capacity;
pub(super) mod mask;
mod mask_flags;

use std::fmt;

use super::kubeadm::Template;
use super::table::field_at;
use super::{Evidence, Facts, Field};
use crate::capi::{Item, Minor, Role};
use crate::distro::kubeadm::Spec;
use crate::distro::table::View;
use crate::net::Family;
use crate::network::{Input, Source};

/// The template that holds its flags.
#[derive(Clone, Copy)]
pub(super) enum Manager<'a> {
    Kubeadm(Template<'a>),
    Table(&'a Item, &'a View),
}

impl Facts {
    pub(super) fn manager(&self) -> Option<Manager<'_>> {
        let Some(view) = &self.view else {
            return self.control_plane().map(Manager::Kubeadm);
        };
        view.layout.manager_flags.as_ref()?;
        Some(Manager::Table(
            self.topology.item(Role::ControlPlane)?,
            view,
        ))
    }
}

impl<'a> Manager<'a> {
    pub fn is_kubeadms(self) -> bool {
        matches!(self, Self::Kubeadm(_))
    }

    pub fn flag(self, name: &str) -> Option<&'a str> {
        match self {
            Self::Kubeadm(template) => template.spec.arg(Spec::MANAGER_ARGS, name),
            Self::Table(_, view) => view.manager_flag(name),
        }
    }

    pub fn flag_field(self, name: &str) -> Field {
        match self {
            Self::Kubeadm(template) => template.flag_field(Spec::MANAGER_ARGS, name),
            Self::Table(item, view) => {
                field_at(item, view.layout.place(Input::NodeMask(Family::V4)))
            }
        }
    }

    pub fn minor(self) -> Minor {
        match self {
            Self::Kubeadm(template) => template.minor(),
            Self::Table(item, _) => item.version.as_ref().map_or(Minor::NEWEST, |it| it.minor()),
        }
    }

    /// The mask where no flag sets one.
    pub fn default_mask(self, family: Family) -> u8 {
        match (family, self) {
            (Family::V4, _) => 24,
            (Family::V6, Self::Kubeadm(_)) => 64,
            (Family::V6, Self::Table(_, view)) => (view.table.ipv6_mask)(self.minor()),
        }
    }
}

impl fmt::Display for Manager<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kubeadm(template) => template.fmt(f),
            Self::Table(item, _) => f.write_str(&item.title()),
        }
    }
}

impl Evidence for Manager<'_> {
    fn key(&self) -> Option<String> {
        None
    }

    fn source(&self) -> Source {
        Source::Template
    }
}
