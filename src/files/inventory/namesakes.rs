//! The objects of one kind and name, and which of them another object means.

use std::collections::BTreeMap;

use crate::files::Home;

/// By namespace, each list in the order of reading.
#[derive(Clone, Debug)]
pub struct Namesakes<T>(BTreeMap<String, Vec<(Home, T)>>);

/// Which of several in one build counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// As with kubectl.
    Latest,
    /// That of the same file, or of the nearest folder.
    Nearest,
}

impl<T> Default for Namesakes<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Namesakes<T> {
    pub fn add(&mut self, namespace: &str, home: &Home, value: T) {
        let list = self.0.entry(namespace.into()).or_default();
        list.push((home.clone(), value));
    }

    /// All, with their namespaces.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Home, &T)> {
        self.0.iter().flat_map(|(namespace, list)| {
            list.iter()
                .map(move |(home, value)| (namespace.as_str(), home, value))
        })
    }

    /// Those of exactly this namespace and build, the latest first.
    pub fn of_build(&self, namespace: &str, home: &Home) -> impl Iterator<Item = &T> {
        let list = self.0.get(namespace).into_iter().flatten().rev();
        list.filter(move |(other, _)| other.shares_build(home))
            .map(|(_, value)| value)
    }

    /// The one that an object in this namespace and from this home refers to: one of its own build,
    /// else the nearest. A file may leave the namespace to kubectl or clusterctl.
    pub fn find(&self, namespace: &str, from: &Home, choice: Choice) -> Option<&T> {
        let stated = self.meant_namespace(namespace, from);
        let mut candidates = Vec::new();
        for (is_exact, namespace) in [(false, ""), (true, stated)] {
            let list = self.0.get(namespace).into_iter().flatten();
            candidates.extend(list.map(|(home, value)| (home, is_exact, value)));
        }
        let best = candidates.into_iter().max_by_key(|(home, is_exact, _)| {
            let is_own = home.shares_build(from);
            let counts_steps = !is_own || choice == Choice::Nearest;
            (
                is_own,
                counts_steps.then(|| home.shared_steps(from)),
                *is_exact,
            )
        });
        best.map(|(_, _, value)| value)
    }

    /// An object without a namespace means the only one that there is, or that its build has.
    fn meant_namespace<'a>(&'a self, namespace: &'a str, from: &Home) -> &'a str {
        if !namespace.is_empty() {
            return namespace;
        }
        let in_build = |namespace: &&String| self.of_build(namespace, from).next().is_some();
        let mut own = self.0.keys().filter(in_build);
        match (own.next(), own.next(), self.0.keys().next()) {
            (Some(only), None, _) => only,
            (_, _, Some(only)) if self.0.len() == 1 => only,
            _ => "default",
        }
    }

    /// Whether none stands for the object in `namespace`. One without a namespace stands for that of any.
    pub fn lacks(&self, namespace: &str) -> bool {
        !namespace.is_empty() && !self.0.contains_key(namespace) && !self.0.contains_key("")
    }
}
