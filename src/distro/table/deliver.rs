//! The patch of a control plane that a table describes.
//!
//! A changed patch replaces machines, so what this module returns for a given request must never change.

use std::net::IpAddr;

use itertools::Itertools;
use serde_json::json;

use super::editor::Editor;
use super::view::flag_value;
use super::{Blocks, DnsForm, Flags, Override, Table, View, Way, texts};
use crate::capi::{Role, Topology};
use crate::distro::ItemPatch;
use crate::distro::kubeadm::{Spec, mask_flag};
use crate::net::{Domain, Endpoint, Family, Range};
use crate::network::{Command, Desired, Input, Network, Phase, Reader, Source, Sourced};

/// Only a Cluster whose record names this kind gets a patch. Any other runs without these values, and on some
/// control planes a server that had them could not join.
pub fn deliver(
    table: &Table,
    topology: &Topology,
    desired: &Desired,
) -> Result<Vec<ItemPatch>, String> {
    let mut items = topology.items.iter().enumerate();
    let Some((index, item)) = items.find(|(_, item)| item.role == Role::ControlPlane) else {
        return Ok(Vec::new());
    };
    if !desired.record.is_for(item.kind()) {
        return Ok(Vec::new());
    }
    let sans: Vec<_> = desired
        .cert_sans
        .iter()
        .map(|san| san.value.as_str())
        .collect();
    let view = View::new(table, &item.object, &desired.network);
    let editor = edit(view, &desired.network, &sans);
    if editor.delivers.is_empty() && editor.is_sound() {
        return Ok(Vec::new());
    }
    let delivers = editor.delivers.clone();
    let patch = editor.finish(&item.object);
    let patch = patch.map_err(|why| format!("{} {}: {why}", item.kind(), item.name()))?;
    Ok(vec![ItemPatch {
        item: index,
        patch,
        delivers,
    }])
}

/// A value that the Cluster's author wrote replaces the template's. Any other only fills a gap.
pub fn edit(view: View, network: &Network, sans: &[&str]) -> Editor {
    let mut editor = Editor::new(view);
    editor.deliver(Input::Phases(Command::Init), |editor| {
        addons(editor, network)
    });
    for input in Network::RANGES {
        editor.deliver(input, |editor| {
            ranges(editor, input, network.sourced_ranges(input))
        });
    }
    if let Some(wanted) = &network.dns_domain {
        editor.deliver(Input::DnsDomain, |editor| domain(editor, wanted));
    }
    let mut runs = editor.view.runs(network, &mut Vec::new());
    if editor.view.layout.patches_first_range_only {
        runs.pods.truncate(1);
        runs.services.truncate(1);
    }
    if !network.services.is_empty() {
        editor.deliver(Input::Services, |editor| dns_addresses(editor, &runs));
    }
    for (family, wanted) in network.node_mask_size.iter() {
        editor.deliver(Input::NodeMask(family), |editor| {
            mask(editor, family, *wanted, &runs)
        });
    }
    editor.deliver(Input::CertSans, |editor| cert_sans(editor, sans));
    if let Some(wanted) = &network.endpoint {
        editor.deliver(Input::Endpoint, |editor| endpoint(editor, wanted));
    }
    companions(&mut editor);
    editor
}

fn addons(editor: &mut Editor, network: &Network) {
    let phases = network.init_phases.iter().flat_map(|phases| &phases.value);
    for (addon, switch) in editor.view.switches() {
        if addon.is_skipped_by(phases.clone().map(Phase::as_str))
            && !switch.is_off(&editor.view.settings)
        {
            switch.turn_off(editor);
        }
    }
}

/// Sets a text, unless the template has it or may keep its own.
fn offer(editor: &mut Editor, way: &Way, text: Sourced<String>, is_same: impl Fn(&str) -> bool) {
    let Some(place) = &way.write else { return };
    let present = way
        .read
        .as_ref()
        .and_then(|place| editor.view.at(place).as_str());
    let is_due = match present {
        None | Some("") => true,
        Some(present) => text.origin.is_user() && !is_same(present),
    };
    if is_due {
        editor.set(place, text.value.into());
    }
}

fn offer_ranges(editor: &mut Editor, way: &Way, wanted: &[Sourced<Range>]) {
    let Some(first) = wanted.first() else { return };
    let ranges: Vec<Range> = wanted.iter().map(|range| range.value).collect();
    let is_same = |text: &str| text.split(',').map(str::parse).try_collect() == Ok(ranges.clone());
    offer(
        editor,
        way,
        first.origin.gives(ranges.iter().join(",")),
        is_same,
    );
}

fn ranges(editor: &mut Editor, input: Input, wanted: &[Sourced<Range>]) {
    let layout = editor.view.layout.clone();
    let way = layout.way(input);
    let (ipv4, ipv6): (Vec<_>, Vec<_>) = wanted
        .iter()
        .partition(|it| it.value.family() == Family::V4);
    match &layout.dual_stack {
        _ if layout.is_ipv4_only => offer_ranges(editor, way, &Blocks::FirstIpv4.of(wanted)),
        Some(dual) if !ipv4.is_empty() && !ipv6.is_empty() => {
            offer_ranges(editor, way, &ipv4);
            offer_ranges(editor, &Way::own(dual.ipv6(input)), &ipv6);
            editor.set(&dual.enabled, true.into());
            // Older releases lack the field, and have IPv4 first.
            let first = wanted[0].value.family();
            if input == Input::Services
                && (first == Family::V6 || !editor.view.at(&dual.primary).is_null())
            {
                editor.set(&dual.primary, first.to_string().into());
            }
        }
        _ => offer_ranges(editor, way, wanted),
    }
}

fn domain(editor: &mut Editor, wanted: &Sourced<Domain>) {
    let way = editor.view.layout.domain.clone();
    let is_unset = editor.view.texts(way.read.as_deref()).is_empty();
    if !(is_unset && wanted.value == Domain::cluster_local()) {
        let text = wanted.value.as_str();
        offer(editor, &way, wanted.origin.gives(text.into()), |it| {
            it == text
        });
    }
}

/// The tenth address of each service range, as with kubeadm.
fn dns_addresses(editor: &mut Editor, runs: &Network) {
    let Some(dns) = editor.view.layout.dns.clone() else {
        return;
    };
    let services = runs.ranges(Input::Services);
    let addresses: Vec<IpAddr> = services
        .iter()
        .filter_map(|range| range.dns_address())
        .collect();
    if addresses.is_empty() || !texts(editor.view.at(&dns.place)).is_empty() {
        return;
    }
    match dns.form {
        DnsForm::Text => editor.set(&dns.place, addresses.iter().join(",").into()),
        DnsForm::List => editor.set(&dns.place, json!(addresses)),
        DnsForm::Derived => {}
    }
}

/// The controller manager exits on a mask for a family that the pods lack, and on two spellings of one mask.
fn mask(editor: &mut Editor, family: Family, wanted: Sourced<u8>, runs: &Network) {
    let Some(flags) = editor.view.layout.manager_flags.clone() else {
        return;
    };
    let families = runs.family(Input::Pods).map_or(&[][..], |it| it.families());
    let present = runs.node_mask_size[family].map(|mask| mask.value);
    let has_plain = editor.view.manager_flag(Spec::PLAIN_MASK_FLAG).is_some();
    let is_taken = has_plain || editor.view.manager_flag(mask_flag(family)).is_some();
    if !families.contains(&family)
        || present == Some(wanted.value)
        || (is_taken && !wanted.origin.is_user())
    {
        return;
    }
    let is_plain = families.len() == 1 && (has_plain || matches!(flags, Flags::OverMasks(_)));
    let name = if is_plain {
        Spec::PLAIN_MASK_FLAG
    } else {
        mask_flag(family)
    };
    match flags {
        Flags::OverMasks(place) | Flags::Map(place) => {
            editor.set(&format!("{place}/{name}"), wanted.value.to_string().into());
        }
        Flags::List(place, prefix) => {
            let item = format!("{prefix}{name}={}", wanted.value).into();
            let items = texts(editor.view.at(&place));
            match items.iter().rposition(|it| flag_value(it, name).is_some()) {
                Some(index) => editor.set(&format!("{place}/{index}"), item),
                None => editor.append(&place, item),
            }
        }
    }
}

fn cert_sans(editor: &mut Editor, sans: &[&str]) {
    let Some(place) = editor.view.layout.cert_sans.clone() else {
        return;
    };
    for san in sans {
        if !texts(editor.view.at(&place)).contains(san) {
            editor.append(&place, json!(san));
        }
    }
}

/// No provider puts the override into the certificate. Each puts the Cluster's endpoint there.
fn endpoint(editor: &mut Editor, wanted: &Sourced<Endpoint>) {
    let host = wanted.value.host.to_string();
    match editor.view.layout.endpoint.clone() {
        Override::None => return,
        Override::Host {
            way,
            method,
            has_other_way,
            ..
        } => {
            let present = editor
                .view
                .endpoint(&mut Reader::new(Source::Template, &mut Vec::new()));
            if present
                .as_ref()
                .is_none_or(|it| it.value.host != wanted.value.host)
            {
                let may_write = (present.is_none() && !has_other_way) || wanted.origin.is_user();
                let Some(place) = way.write.filter(|_| may_write) else {
                    return;
                };
                editor.set(&place, host.as_str().into());
                if let Some((place, text)) = method {
                    editor.set(&place, text.into());
                }
            }
        }
        Override::Workers(Some(place)) if wanted.value.host.ip().is_some() => {
            offer(
                editor,
                &Way::own(place),
                wanted.origin.gives(host.clone()),
                |it| it == host,
            );
        }
        Override::Workers(_) => {}
    }
    cert_sans(editor, &[&host]);
}

fn companions(editor: &mut Editor) {
    for (place, value) in editor.view.layout.companions.clone() {
        let parent = place.rsplit_once('/').map_or("", |(parent, _)| parent);
        if editor.has_changed(parent) && editor.view.at(&place).is_null() {
            editor.set(&place, value);
        }
    }
}
