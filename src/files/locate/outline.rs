//! A YAML document with the place of each part.

use std::ops::Range;

use itertools::Itertools;
use serde_saphyr::granit_parser::{Event, ScalarStyle, Span};

use crate::capi::yaml;
use crate::files::placeholder::token;

pub struct Outline(Spanned<Node>);

struct Spanned<T> {
    value: T,
    /// Of a map or a list, only its start.
    bytes: Range<usize>,
}

enum Node {
    Text(String),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<Node>, Spanned<Node>)>),
}

/// A field of a map or an item of a list.
#[derive(Clone, Copy)]
struct Child<'a> {
    /// Its key, the value of its `name`, or else itself.
    label: &'a Spanned<Node>,
    node: &'a Spanned<Node>,
}

impl Outline {
    pub fn parse(document: &str) -> Option<Self> {
        let mut events = yaml::events(document).map_while(Result::ok);
        let first = events.find(|(event, _)| {
            !matches!(
                event,
                Event::StreamStart { .. } | Event::DocumentStart { .. }
            )
        })?;
        node(first, &mut events, 0).map(Self)
    }

    /// The bytes to mark for a field, or for its nearest parent that is there.
    pub fn find(&self, item: Option<usize>, path: &str) -> Option<Range<usize>> {
        let mut parent = self.object(item)?;
        // An object as a whole is marked at its kind.
        let mut reached = parent.value.child("kind").unwrap_or(Child::unnamed(parent));
        let mut rest = path;
        while !rest.is_empty() {
            let (step, after) = first_step(rest)?;
            let Some(child) = parent.value.child(step) else {
                return Some(reached.label.bytes.clone());
            };
            reached = child;
            parent = child.node;
            rest = after.trim_start_matches('.');
        }
        Some(reached.part_to_mark().bytes.clone())
    }

    /// Whether the object has a field.
    pub fn has(&self, item: Option<usize>, path: &str) -> bool {
        self.field(item, path).is_some()
    }

    /// The texts under a field, sorted. Nothing if the field is not there.
    pub fn leaves(&self, item: Option<usize>, path: &str) -> Option<Vec<String>> {
        let mut leaves = Vec::new();
        self.field(item, path)?.value.add_leaves(&mut leaves);
        // kustomize sorts the fields of a map.
        leaves.sort();
        Some(leaves)
    }

    /// The text of a field, or an empty one.
    pub fn text(&self, item: Option<usize>, path: &str) -> String {
        self.leaves(item, path).unwrap_or_default().concat()
    }

    fn field(&self, item: Option<usize>, path: &str) -> Option<&Spanned<Node>> {
        let mut node = self.object(item)?;
        let mut rest = path;
        while !rest.is_empty() {
            let (step, after) = first_step(rest)?;
            node = node.value.child(step)?.node;
            rest = after.trim_start_matches('.');
        }
        Some(node)
    }

    /// The document, or one item of it.
    fn object(&self, item: Option<usize>) -> Option<&Spanned<Node>> {
        let Some(index) = item else {
            return Some(&self.0);
        };
        let list = match self.0.value.child("items") {
            Some(items) => items.node,
            None => &self.0,
        };
        Some(list.value.child(&index.to_string())?.node)
    }
}

/// Splits a path such as `a.b[c].d` after its first key or bracket.
pub fn first_step(path: &str) -> Option<(&str, &str)> {
    if let Some(inner) = path.strip_prefix('[') {
        return inner.split_once(']');
    }
    let end = path.find(['.', '[']).unwrap_or(path.len());
    Some(path.split_at(end))
}

impl<'a> Child<'a> {
    fn unnamed(node: &'a Spanned<Node>) -> Self {
        Self { label: node, node }
    }

    /// The value if it is a scalar or a list of one, else the label.
    fn part_to_mark(self) -> &'a Spanned<Node> {
        match &self.node.value {
            Node::Text(_) => self.node,
            Node::List(items) => match items.as_slice() {
                [only] if matches!(only.value, Node::Text(_)) => only,
                _ => self.label,
            },
            Node::Map(_) => self.label,
        }
    }
}

impl Node {
    fn add_leaves(&self, leaves: &mut Vec<String>) {
        match self {
            Self::Text(text) => leaves.push(text.clone()),
            Self::List(items) => items.iter().for_each(|it| it.value.add_leaves(leaves)),
            Self::Map(fields) => fields
                .iter()
                .for_each(|(_, it)| it.value.add_leaves(leaves)),
        }
    }

    fn is(&self, text: &str) -> bool {
        matches!(self, Self::Text(own) if own == text)
    }

    fn child(&self, step: &str) -> Option<Child<'_>> {
        match self {
            Self::Text(_) => None,
            Self::Map(fields) => {
                let (label, node) = fields.iter().rfind(|(key, _)| key.value.is(step))?;
                Some(Child { label, node })
            }
            Self::List(items) => find_item(items, step),
        }
    }
}

/// By index, or else by `name`, or by `class` for a worker class.
fn find_item<'a>(items: &'a [Spanned<Node>], step: &str) -> Option<Child<'a>> {
    if let Ok(index) = step.parse::<usize>()
        && let Some(item) = items.get(index)
    {
        return Some(Child::unnamed(item));
    }
    for item in items {
        if let Some(name) = item
            .value
            .child("name")
            .or_else(|| item.value.child("class"))
            && name.node.value.is(step)
        {
            return Some(Child {
                label: name.node,
                node: item,
            });
        }
    }
    None
}

/// What an alias stands for is marked at the alias.
fn node<'a>(
    (first, span): (Event<'a>, Span),
    rest: &mut impl Iterator<Item = (Event<'a>, Span)>,
    depth: usize,
) -> Option<Spanned<Node>> {
    let mut children = || {
        let mut nodes = Vec::new();
        loop {
            match rest.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => return Some(nodes),
                child => nodes.push(node(child, rest, depth + 1)?),
            }
        }
    };
    let value = match first {
        _ if depth > yaml::MAX_DEPTH => return None,
        Event::Scalar {
            value,
            style: ScalarStyle::Plain { .. },
            ..
        } if matches!(&*value, "" | "~" | "null") => Node::List(Vec::new()),
        Event::Scalar { value, .. } => Node::Text(token::decode_text(&value).into()),
        Event::Alias { .. } => Node::Text(String::new()),
        Event::SequenceStart { .. } => Node::List(children()?),
        Event::MappingStart { .. } => Node::Map(children()?.into_iter().tuples().collect()),
        _ => return None,
    };
    Some(Spanned {
        value,
        bytes: span.byte_range()?,
    })
}
