//! The patches that are the same under every control plane: the proxy, and an endpoint from a pool.

use serde_json::Value;

use super::table::patch_between;
use super::{ItemPatch, Machines};
use crate::capi::{ApiEndpoint, Item, Role, Topology};
use crate::json::put;
use crate::network::{Desired, Input};

/// Whether there are any. They read parts of templates that the other patches never do.
pub fn are_due(desired: &Desired) -> bool {
    desired.proxy.is_some() || desired.pool_endpoint().is_some()
}

/// Adds them to those that the control plane gets.
pub fn add(
    topology: &Topology,
    desired: &Desired,
    patches: &mut Vec<ItemPatch>,
) -> Result<(), String> {
    for (index, item) in topology.items.iter().enumerate() {
        if !is_target(item) {
            continue;
        }
        let earlier = patches.iter().position(|patch| patch.item == index);
        let mut template = Value::clone(&item.object);
        if let Some(earlier) = earlier {
            json_patch::patch(&mut template, &patches[earlier].patch)
                .map_err(|why| why.to_string())?;
        }
        let Some((input, edited)) = edit(item.role, &template, desired) else {
            continue;
        };
        let mut patch = patch_between(&template, &edited);
        match earlier {
            _ if patch.is_empty() => {}
            Some(earlier) => {
                patches[earlier].patch.0.append(&mut patch.0);
                patches[earlier].delivers.push(input);
            }
            None => patches.push(ItemPatch {
                item: index,
                patch,
                delivers: vec![input],
            }),
        }
    }
    patches.sort_by_key(|patch| patch.item);
    Ok(())
}

/// A template that was not read has no `spec` here, and its stand-in none that counts.
fn is_target(item: &Item) -> bool {
    let has_role = item.role == Role::Infrastructure || item.role.configures_machines();
    has_role && item.object["spec"].is_object() && !item.is_stand_in()
}

fn edit(role: Role, template: &Value, desired: &Desired) -> Option<(Input, Value)> {
    if role != Role::Infrastructure {
        let proxy = &desired.proxy.as_ref()?.value;
        return Some((Input::Proxy, Machines::of(template)?.with_proxy(proxy)));
    }
    let endpoint = ApiEndpoint::from(&desired.pool_endpoint()?.value);
    let mut edited = template.clone();
    for (key, value) in [
        ("host", endpoint.host.into()),
        ("port", endpoint.port.into()),
    ] {
        put(
            &mut edited,
            &["spec", "template", "spec", "controlPlaneEndpoint", key],
            value,
        );
    }
    Some((Input::OwnEndpoint, edited))
}
