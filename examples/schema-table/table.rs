//! Converts CRDs to the table notation that `src/capi/schema/table.rs` parses.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use regex::Regex;
use serde_json::{Map, Value, json};
use walkdir::WalkDir;

const KINDS: [&str; 5] = [
    "Cluster",
    "ClusterClass",
    "KubeadmConfigTemplate",
    "KubeadmControlPlane",
    "KubeadmControlPlaneTemplate",
];
const API_VERSIONS: [&str; 2] = ["v1beta1", "v1beta2"];

const COPIED_KEYWORDS: &str = "type format enum pattern required minimum maximum minLength maxLength \
    minItems maxItems minProperties x-kubernetes-int-or-string x-kubernetes-preserve-unknown-fields";
/// Keywords that constrain nothing, or that become lines of their own. `anyOf` only repeats `int-or-string`.
const OMITTED_KEYWORDS: &str = "description default anyOf x-kubernetes-list-type x-kubernetes-map-type \
    properties items additionalProperties";

/// The table for the CRDs in the YAML files below `directories`.
pub fn generate_table(directories: &[PathBuf]) -> anyhow::Result<String> {
    let crds = read_crds(directories)?;
    let mut writer = TableWriter::default();
    for kind in KINDS {
        let versions = crds
            .get(kind)
            .with_context(|| format!("no CRD of kind {kind}"))?;
        for version in versions.as_array().into_iter().flatten() {
            let name = version["name"].as_str().unwrap_or_default();
            if version["served"] != true {
                continue;
            }
            ensure!(
                API_VERSIONS.contains(&name),
                "{kind} has the new API version {name}"
            );
            let mut root = version["schema"]["openAPIV3Schema"].clone();
            for field in ["metadata", "status"] {
                root["properties"][field] = json!({"x-kubernetes-preserve-unknown-fields": true});
            }
            let name = format!("{kind}/{name}");
            writer.write_node(&name, &name, &convert_schema(&root)?, 0);
        }
    }
    Ok(writer.text)
}

/// `spec.versions` of each CRD in `KINDS`.
fn read_crds(directories: &[PathBuf]) -> anyhow::Result<BTreeMap<String, Value>> {
    let declares_kind = Regex::new(&format!(r"(?m)^    kind: ({})$", KINDS.join("|")))?;
    let mut crds = BTreeMap::new();
    for entry in directories.iter().flat_map(WalkDir::new) {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "yaml") {
            continue;
        }
        for document in std::fs::read_to_string(&path)?.split("\n---\n") {
            if !document.contains("\nkind: CustomResourceDefinition\n")
                || !declares_kind.is_match(document)
            {
                continue;
            }
            let mut crd: Value = serde_saphyr::from_str(document)
                .with_context(|| format!("cannot parse {}", path.display()))?;
            let versions = crd["spec"]["versions"].take();
            let kind = crd["spec"]["names"]["kind"].as_str().unwrap_or_default();
            let previous = crds.insert(kind.to_owned(), versions);
            ensure!(
                previous.is_none(),
                "{} has a second CRD of kind {kind}",
                path.display()
            );
        }
    }
    Ok(crds)
}

/// A schema without descriptions.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    /// A JSON object.
    keywords: String,
    children: Vec<(String, Node)>,
}

fn convert_schema(schema: &Value) -> anyhow::Result<Node> {
    let mut keywords = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let is_in = |list: &str| list.split(' ').any(|known| known == keyword);
        if is_in(COPIED_KEYWORDS) {
            keywords.insert(keyword.clone(), value.clone());
        } else if keyword == "x-kubernetes-list-map-keys" {
            keywords.entry("uniqueKeys").or_insert(value.clone());
        } else if keyword == "x-kubernetes-validations" {
            for rule in value.as_array().into_iter().flatten() {
                keywords.extend(convert_cel_rule(rule["rule"].as_str().unwrap_or_default())?);
            }
        } else if !is_in(OMITTED_KEYWORDS) {
            bail!("unsupported keyword {keyword}");
        }
    }
    let mut children = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        children.push((name.clone(), convert_schema(property)?));
    }
    for (keyword, name) in [("items", "[]"), ("additionalProperties", "*")] {
        if let Some(child) = schema.get(keyword) {
            children.push((name.into(), convert_schema(child)?));
        }
    }
    let keywords = Value::Object(keywords).to_string();
    Ok(Node { keywords, children })
}

/// The keyword that is equivalent to a CEL rule, so that validation needs no CEL interpreter.
///
/// `None` for a rule that `src/twin/admission/machines.rs` implements. Any other rule is an error.
fn convert_cel_rule(rule: &str) -> anyhow::Result<Option<(String, Value)>> {
    let capture = |pattern: &str| -> Option<Vec<String>> {
        let regex = Regex::new(&format!("^{pattern}$")).expect("the pattern is a constant");
        let groups = regex.captures(rule)?;
        Some(
            groups
                .iter()
                .skip(1)
                .flatten()
                .map(|group| group.as_str().into())
                .collect(),
        )
    };
    let exactly_one_patterns = [
        r"has\(self\.(\w+)\) != has\(self\.(\w+)\)",
        r"\(has\(self\.(\w+)\)\?1:0\)\+\(has\(self\.(\w+)\)\?1:0\) == 1",
        r"\[has\(self\.(\w+)\),has\(self\.(\w+)\)\]\.filter\(x,x==true\)\.size\(\) == 1",
    ];
    let (keyword, value) = if let Some(fields) = exactly_one_patterns.into_iter().find_map(capture)
    {
        ("exactlyOneOf", json!(fields))
    } else if let Some(keys) = capture(r"self\.all\(x, self\.exists_one\(y, x\.(\w+) == y\.\w+\)\)")
    {
        ("uniqueKeys", json!(keys))
    } else if let Some(groups) = capture(r"self\.matches\('([^'\\]*)'\)") {
        ("pattern", json!(groups[0]))
    } else if let Some(groups) = capture(r"!\(self in \['(.*)'\]\)") {
        (
            "not",
            json!({"enum": groups[0].split("','").collect::<Vec<_>>()}),
        )
    } else if rule.ends_with("|| !has(self.rollingUpdate) || self.type == 'RollingUpdate'") {
        return Ok(None);
    } else {
        bail!("unsupported CEL rule: {rule}");
    };
    Ok(Some((keyword.into(), value)))
}

#[derive(Default)]
struct TableWriter {
    text: String,
    /// The path of the first occurrence of each schema that has children.
    first_paths: BTreeMap<Node, String>,
}

impl TableWriter {
    fn write_node(&mut self, name: &str, path: &str, node: &Node, depth: usize) {
        let indentation = " ".repeat(depth);
        if let Some(first_path) = self.first_paths.get(node) {
            self.text += &format!("{indentation}{name} = {first_path}\n");
            return;
        }
        self.text += &format!("{indentation}{name} {}\n", node.keywords);
        for (name, child) in &node.children {
            self.write_node(name, &format!("{path}.{name}"), child, depth + 1);
        }
        if !node.children.is_empty() {
            self.first_paths.insert(node.clone(), path.into());
        }
    }
}
