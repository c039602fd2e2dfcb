//! The variables that an inline patch sees.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value as Go;
use gotmpl::parse::SmolStr;
use serde_json::Value;

use super::gotemplate::{GoTemplate, from_json, to_json};
use super::variables::Variables;

type Map = BTreeMap<Arc<str>, Go>;

/// What the scope of one item is made of.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub cluster_wide: &'a Variables,
    pub overrides: &'a Variables,
    /// `builtin.cluster`.
    pub cluster: &'a Value,
    /// The item's own key in `builtin`, with its value.
    pub machines: Option<(&'a str, &'a Value)>,
}

impl<'a> Given<'a> {
    /// The variable, or the field of a builtin, that a path leads into.
    pub fn around(self, path: &[SmolStr]) -> Option<&'a Value> {
        let (name, rest) = path.split_first()?;
        if name != "builtin" {
            let name = name.as_str();
            return self.overrides.get(name).or(self.cluster_wide.get(name));
        }
        let builtin = match rest.first()?.as_str() {
            "cluster" => self.cluster,
            key => self.machines.filter(|(own, _)| *own == key)?.1,
        };
        match rest.get(1) {
            Some(field) => builtin.get(field.as_str()),
            None => Some(builtin),
        }
    }
}

/// Variables by name, `builtin` included. They are kept in the template engine's form, in which items share them.
#[derive(Clone)]
pub struct Scope(Arc<Map>);

impl Scope {
    /// `cluster` is `builtin.cluster`.
    pub fn cluster_wide<'a>(
        variables: impl Iterator<Item = (&'a String, &'a Value)>,
        cluster: &Value,
    ) -> Self {
        Self(Arc::default()).for_item(variables, Some(("cluster", cluster)))
    }

    /// The same with each override in place of its variable, and one more key in `builtin`.
    pub fn for_item<'a>(
        &self,
        overrides: impl Iterator<Item = (&'a String, &'a Value)>,
        builtin: Option<(&str, &Value)>,
    ) -> Self {
        let mut variables = Map::clone(&self.0);
        for (name, value) in overrides {
            variables.insert(name.as_str().into(), from_json(value));
        }
        let mut builtins = match self.0.get("builtin") {
            Some(Go::Map(shared)) => Map::clone(shared),
            _ => Map::new(),
        };
        if let Some((key, value)) = builtin {
            builtins.insert(key.into(), from_json(value));
        }
        variables.insert("builtin".into(), builtins.into());
        Self(Arc::new(variables))
    }

    pub fn render(&self, template: &GoTemplate) -> Result<Value, String> {
        template.render(&Go::Map(self.0.clone()))
    }

    /// The value at a path such as `name.list[0].key`. Only the part that the path leads into is converted, and paid for.
    pub fn variable(&self, mut path: &str) -> Option<Value> {
        let mut fields = &*self.0;
        while let Some((name, rest)) = path.split_once('.')
            && let Some(Go::Map(inner)) = fields.get(name).filter(|_| !name.contains('['))
        {
            (fields, path) = (inner, rest);
        }
        let name = path.split(['.', '[']).next()?;
        let root = to_json(fields.get(name)?);
        crate::json::follow(path, |_| Some(&root)).cloned()
    }
}
