//! From the field that a finding names to a line of the user's file.

mod lines;
mod outline;
mod trace;

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use serde::Serialize;

pub(super) use self::lines::Lines;
use self::outline::Outline;
pub(super) use self::outline::first_step;
pub use self::trace::{Trace, origins};
use super::source::Place;
use super::{Entry, Inventory, Source};
use crate::capi::{Class, Cluster};
use crate::rules::{Field, Object};

const MAX_OUTLINES: usize = 256;
const SHORT_TEXT: usize = 1024;

/// A place in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: String,
    /// From 1. Nothing where a program made the value from that file, and does not say from which line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// From 1, in characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// The line as it was written.
    #[serde(skip)]
    pub text: String,
    /// The start and the end, in bytes of that line, of the part to mark.
    #[serde(skip)]
    pub mark: (usize, usize),
}

/// Finds places. A document is parsed for them only once a finding points into it.
pub struct Locator<'a> {
    inventory: &'a Inventory,
    /// Those of recent documents and excerpts.
    outlines: BTreeMap<TextKey, Option<Rc<Outline>>>,
}

/// Tells texts apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TextKey {
    /// Clusters that were copied from one another have equal excerpts, and so share an outline.
    Short(String),
    /// Too long to compare for each finding.
    Long { address: usize, length: usize },
}

impl TextKey {
    fn of(text: &str) -> Self {
        if text.len() <= SHORT_TEXT {
            return Self::Short(text.into());
        }
        Self::Long {
            address: text.as_ptr().addr(),
            length: text.len(),
        }
    }
}

impl<'a> Locator<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        Self {
            inventory,
            outlines: BTreeMap::new(),
        }
    }

    /// The field, or its nearest parent that the file has. Nothing for an object that came from
    /// no file.
    pub fn find(
        &mut self,
        field: &Field,
        class: Option<&Entry<Class>>,
        cluster: Option<&Entry<Cluster>>,
    ) -> Option<Location> {
        let inventory = self.inventory;
        let place = match (&field.object, class) {
            (Object::Cluster, _) => &cluster?.place,
            (Object::Class, _) => &class?.place,
            (Object::ExtensionConfig, Some(class)) => &inventory.placed_config(&class.home)?.1,
            (Object::ExtensionConfig, None) => &inventory.placed_config(&cluster?.home)?.1,
            (Object::Template { kind, name }, Some(class)) => {
                let Some((_, place)) = inventory.placed_template(class, kind, name) else {
                    let slot = class.object.slots().into_iter().find(|slot| {
                        let template = &slot.template;
                        template.is_inline()
                            && template.kind == *kind
                            && template.display_name() == name
                    })?;
                    return self.field(class.place.as_ref()?, &format!("{}.template", slot.field));
                };
                place
            }
            (Object::Template { kind, name }, None) | (Object::Neighbour { kind, name }, _) => {
                &inventory.placed_part(cluster?, kind, name)?.1
            }
        };
        self.field(place.as_ref()?, &field.path)
    }

    /// The same for a field of the object at a place.
    pub(super) fn field(&mut self, place: &Place, path: &str) -> Option<Location> {
        let source = self.inventory.sources.get(place.source)?;
        let traced = self.trace_field(source, place, path);
        traced.or_else(|| self.field_in(source, &place.bytes, place.item, path))
    }

    /// The line at an offset of the expanded text, which lies in the document at this place.
    pub(super) fn offset(&mut self, place: &Place, offset: usize) -> Option<Location> {
        let source = self.inventory.sources.get(place.source)?;
        let location = source.locate(offset..offset)?;
        Some(
            self.trace_line(source, place, &location.text)
                .unwrap_or(location),
        )
    }

    fn field_in(
        &mut self,
        source: &Source,
        document: &Range<usize>,
        item: Option<usize>,
        path: &str,
    ) -> Option<Location> {
        let section = path.split(['.', '[']).take(2).join(".");
        let excerpt = excerpt_for(&section, source.text(), document).filter(|excerpt| {
            let outline = self.outline(source, excerpt);
            outline.is_some_and(|it| it.has(item, &section))
        });
        let part = excerpt.as_ref().unwrap_or(document);
        let found = self.outline(source, part)?.find(item, path)?;
        source.locate(part.start + found.start..part.start + found.end)
    }

    fn outline(&mut self, source: &Source, document: &Range<usize>) -> Option<Rc<Outline>> {
        let text = source.text().get(document.clone())?;
        if self.outlines.len() > MAX_OUTLINES {
            self.outlines.clear();
        }
        let entry = self.outlines.entry(TextKey::of(text));
        entry
            .or_insert_with(|| Outline::parse(text).map(Rc::new))
            .clone()
    }
}

/// The part of a document that usually has this section, which is quicker to parse than all of it.
///
/// Most of a Cluster is its topology, and most of an export its status.
fn excerpt_for(section: &str, text: &str, document: &Range<usize>) -> Option<Range<usize>> {
    let text = text.get(document.clone())?;
    let is_list = text.starts_with("- ");
    let indent = if is_list { "  " } else { "" };
    let line_of = |key| Some(text.find(&format!("\n{indent}{key}:"))? + 1);
    let (top, below) = section.split_once('.')?;
    let end = match (top, below) {
        ("metadata", _) => line_of("spec")?,
        ("spec", "topology") => line_of("status")?,
        _ => line_of("  topology").or_else(|| line_of("status"))?,
    };
    let start = match is_list {
        true => 0,
        false => line_of(top).unwrap_or(0),
    };
    Some(document.start + start..document.start + end)
}
