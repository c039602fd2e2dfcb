//! Label selectors, written as for `kubectl --selector` or as a field of an object.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::net::Malformed;

/// Requirements that must all hold, such as `mesh=east,tier notin (dev,test),!legacy`.
#[derive(Clone, Debug)]
pub struct LabelSelector(Vec<(String, Requirement)>);

#[derive(Clone, Debug)]
enum Requirement {
    Exists,
    Absent,
    In(Vec<String>),
    /// An object without the label meets this too.
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

/// One requirement at the start of a text, and the comma or the end after it.
static REQUIREMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = "[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?";
    let key = format!("(?:[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?/)?{name}");
    let one = format!(" *(?<sign>==|!=|=|<|>) *(?<value>{name})?");
    let many = format!(r" +(?<word>in|notin) *\((?<values> *(?:{name})? *(?:, *(?:{name})? *)*)\)");
    let pattern = format!("^ *(?:! *(?<absent>{key})|(?<key>{key})(?:{one}|{many})?) *(?<end>,|$)");
    Regex::new(&pattern).ok()
});

impl LabelSelector {
    /// Reads `matchLabels` and `matchExpressions`. Nothing if Kubernetes would refuse them.
    pub fn of_object(selector: &Value) -> Option<Self> {
        let text = |value: &Value| value.as_str().map(String::from);
        let mut requirements = Vec::new();
        for (key, value) in selector["matchLabels"].as_object().into_iter().flatten() {
            requirements.push((key.clone(), Requirement::In(vec![text(value)?])));
        }
        for expression in crate::json::items(&selector["matchExpressions"]) {
            let values = crate::json::items(&expression["values"]).iter().map(text);
            let values = values.collect::<Option<_>>()?;
            let requirement = match expression["operator"].as_str()? {
                "In" => Requirement::In(values),
                "NotIn" => Requirement::NotIn(values),
                "Exists" => Requirement::Exists,
                "DoesNotExist" => Requirement::Absent,
                _ => return None,
            };
            requirements.push((text(&expression["key"])?, requirement));
        }
        Some(Self(requirements))
    }

    /// Whether it requires nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A label that all it selects must have, with its value.
    pub fn needed_label(&self) -> Option<(&str, &str)> {
        self.0
            .iter()
            .find_map(|(key, requirement)| match requirement {
                Requirement::In(values) if values.len() == 1 => Some((&**key, &*values[0])),
                _ => None,
            })
    }

    /// Whether it selects an object with these labels.
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.0.iter().all(|(key, requirement)| {
            let label = labels.get(key);
            let number = || label?.parse::<i64>().ok();
            match requirement {
                Requirement::Exists => label.is_some(),
                Requirement::Absent => label.is_none(),
                Requirement::In(values) => label.is_some_and(|label| values.contains(label)),
                Requirement::NotIn(values) => label.is_none_or(|label| !values.contains(label)),
                Requirement::Above(bound) => number().is_some_and(|number| number > *bound),
                Requirement::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }

    fn parse(mut text: &str) -> Option<Self> {
        let mut requirements = Vec::new();
        loop {
            let found = REQUIREMENT.as_ref()?.captures(text)?;
            let part = |name| found.name(name).map_or_default(|part| part.as_str());
            let values = || {
                part("values")
                    .split(',')
                    .map(|value| value.trim().into())
                    .collect()
            };
            let requirement = match (part("sign"), part("word")) {
                ("=" | "==", _) => Requirement::In(vec![part("value").into()]),
                ("!=", _) => Requirement::NotIn(vec![part("value").into()]),
                (">", _) => Requirement::Above(part("value").parse().ok()?),
                ("<", _) => Requirement::Below(part("value").parse().ok()?),
                (_, "in") => Requirement::In(values()),
                (_, "notin") => Requirement::NotIn(values()),
                _ if part("absent").is_empty() => Requirement::Exists,
                _ => Requirement::Absent,
            };
            let key = found.name("key").or(found.name("absent"))?;
            requirements.push((key.as_str().into(), requirement));
            if part("end").is_empty() {
                return Some(Self(requirements));
            }
            text = &text[found.get(0)?.end()..];
        }
    }
}

impl FromStr for LabelSelector {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let spaced = text.replace(char::is_whitespace, " ");
        Self::parse(&spaced).ok_or_else(|| {
            Malformed(format!(
                "{text:?} is not a label selector such as \"mesh=east,tier in (a,b)\""
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_as_kubectl_does() {
        let labels = [("a", "x"), ("b.example/c", "7"), ("empty", "")];
        let labels = labels.map(|(key, value)| (key.into(), value.into())).into();
        let selects = |text: &str| text.parse::<LabelSelector>().unwrap().matches(&labels);
        for text in [
            "a",
            "!z",
            "a = x",
            "a==x,z!=x",
            "a in (y, x),z notin (x)",
            "b.example/c>6",
            "empty=",
        ] {
            assert!(selects(text), "{text}");
        }
        for text in [
            "z",
            "!a",
            "a=y",
            "a!=x",
            "a,z",
            "z in (x)",
            "a notin (x,y)",
            "b.example/c<7",
            "z=",
        ] {
            assert!(!selects(text), "{text}");
        }
    }

    #[test]
    fn refuses_what_kubectl_refuses() {
        for text in [
            "a b", "a: x", "a=x,", ",a", "!a=x", "a in x", "a in (x", "a>x", "=x", "a=x y", "{a=x}",
        ] {
            assert!(text.parse::<LabelSelector>().is_err(), "{text}");
        }
    }
}
