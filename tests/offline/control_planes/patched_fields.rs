//! Properties of the patches of every control plane, on random templates and settings.

mod generator;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::Value;

use self::generator::{PatchedTemplate, generate_templates, list_control_planes};
use crate::support::{items, project, read, text};

static TEMPLATES: LazyLock<Vec<PatchedTemplate>> = LazyLock::new(|| {
    let seed = std::env::var("CLASSNET_SEED").map_or(1, |seed| seed.parse().unwrap());
    let control_planes = list_control_planes().into_par_iter();
    control_planes
        .flat_map(|name| generate_templates(name, seed))
        .collect()
});

/// Reads the table "Patched fields": the dotted paths from a template's root, by its kind.
fn read_declared_fields() -> BTreeMap<String, Vec<String>> {
    let page = read(project("docs/control-planes.md"));
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("Patched fields"))
        .unwrap();
    let list_code_spans =
        |cell: &str| Vec::from_iter(cell.split('`').skip(1).step_by(2).map(String::from));
    let mut declared: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let (kinds, cell) = row.split_once(" | ").unwrap();
        let mut fields = list_code_spans(cell);
        let prefix = match cell.starts_with("In ") {
            true => format!("spec.template.spec.{}", fields.remove(0)),
            false => "spec.template.spec".into(),
        };
        for kind in list_code_spans(kinds) {
            let paths = fields.iter().map(|field| format!("{prefix}.{field}"));
            declared
                .entry(format!("{kind}Template"))
                .or_default()
                .extend(paths);
        }
    }
    let annotations = ["kube-proxy", "coredns"].map(|addon| {
        format!("spec.template.metadata.annotations.controlplane.cluster.x-k8s.io/skip-{addon}")
    });
    declared
        .get_mut("KubeadmControlPlaneTemplate")
        .unwrap()
        .extend(annotations);
    declared
}

/// Collects the changed leaves. Lists of equal length are compared by item, under the key `*`.
fn collect_changes<'a>(
    path: &str,
    old: &'a Value,
    new: &'a Value,
    changes: &mut Vec<(String, &'a Value, &'a Value)>,
) {
    let mut descend = |key: &str, old, new| {
        collect_changes(
            format!("{path}.{key}").trim_start_matches('.'),
            old,
            new,
            changes,
        )
    };
    match (old, new) {
        _ if old == new => {}
        (Value::Object(_) | Value::Null, Value::Object(_)) => {
            let keys: BTreeSet<_> = [old, new]
                .iter()
                .filter_map(|side| side.as_object())
                .flat_map(|fields| fields.keys())
                .collect();
            keys.into_iter()
                .for_each(|key| descend(key, &old[key], &new[key]));
        }
        (Value::Array(old), Value::Array(new))
            if old.len() == new.len() && path.ends_with("resources") =>
        {
            old.iter()
                .zip(new)
                .for_each(|(old, new)| descend("*", old, new));
        }
        _ => changes.push((path.into(), old, new)),
    }
}

#[test]
fn patches_change_only_declared_fields_and_remove_nothing() {
    let declared = read_declared_fields();
    let mut patched_kinds = BTreeSet::new();
    for PatchedTemplate { case, old, new } in TEMPLATES.iter() {
        let kind = text(&old["kind"]);
        let mut changes = Vec::new();
        collect_changes("", old, new, &mut changes);
        for (path, old, new) in changes {
            let is_parent = |field: &String| format!("{path}.").starts_with(&format!("{field}."));
            let is_declared = declared
                .get(kind)
                .is_some_and(|fields| fields.iter().any(is_parent));
            assert!(
                is_declared,
                "{kind} {path} is not declared: {old} became {new} in {case}"
            );
            let is_addon =
                kind.starts_with("Kamaji") && path.starts_with("spec.template.spec.addons.");
            assert!(
                !new.is_null() || is_addon,
                "{kind} {path} is removed in {case}"
            );
            for (index, item) in items(old).iter().enumerate() {
                let is_mask = item.to_string().contains("node-cidr-mask-size");
                assert!(
                    new[index] == *item || is_mask,
                    "{kind} {path} loses {item} in {case}"
                );
            }
            patched_kinds.insert(kind);
        }
    }
    assert_eq!(patched_kinds, declared.keys().map(String::as_str).collect());
}

#[test]
#[cfg_attr(not(has_shared), ignore = "CLASSNET_SHARED is not set")]
fn patches_add_no_violation_of_the_providers_crd() {
    let schemas = schema::read_schemas();
    let mut validated_kinds = BTreeSet::new();
    for PatchedTemplate { case, old, new } in TEMPLATES.iter() {
        let kind = text(&old["kind"]);
        let Some(schema) = schemas.get(&format!("{}/{kind}", text(&old["apiVersion"]))) else {
            continue;
        };
        let [before, after] = [old, new].map(|template| {
            schema::list_violations(&schema["properties"]["spec"], &template["spec"], "spec")
        });
        let added: Vec<_> = after
            .iter()
            .filter(|violation| !before.contains(violation))
            .collect();
        assert!(added.is_empty(), "{kind}: {added:?} in {case}");
        if old != new && after.is_empty() {
            validated_kinds.insert(kind);
        }
    }
    for name in ["RKE2", "KThrees", "K0s", "K0smotron", "Kamaji"] {
        let kind = format!("{name}ControlPlaneTemplate");
        assert!(
            validated_kinds.contains(kind.as_str()),
            "no patched {kind} is valid"
        );
    }
}
