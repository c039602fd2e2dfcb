//! From the output of kustomize or Helm back to the file that a value was written in.
//!
//! Both name the file that an object began in, and no more. So a value is looked for there, and then in the patches.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::outline::Outline;
use super::{Location, Locator};
use crate::files::Source;
use crate::files::placeholder::token;
use crate::files::source::{Place, split};

/// Helm's comment, or kustomize's annotation in either way of writing it.
static ORIGIN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let kustomize = r#"config\.kubernetes\.io/origin"?: *(?:\|[-+]?\s*|["'])path: ([^\n\\"']+)"#;
    Regex::new(&format!("(?m)^# Source: (.+)$|{kustomize}")).ok()
});

/// The files that a build's output was made from.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// By the path that the output has for each. One that could not be read has no text.
    pub origins: BTreeMap<String, Source>,
    /// Kustomizations and their patches, those that apply last first; or a chart's values.
    pub patches: Vec<Source>,
    /// The name of the file that stands for an object whose origin is not among those.
    pub otherwise: Option<String>,
}

impl Trace {
    /// Adds the files of another build that the output may be from. An origin in which they differ is left without a text.
    pub fn merge(&mut self, other: Self) {
        for (path, file) in other.origins {
            let unknown = Source::new(path.clone(), b"");
            let known = self.origins.entry(path).or_insert_with(|| file.clone());
            if known.name != file.name {
                *known = unknown;
            }
        }
        self.patches.extend(other.patches);
    }

    fn elsewhere(&self) -> Option<Location> {
        self.otherwise.as_deref().map(whole)
    }
    pub(in crate::files) fn files_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        self.origins.values_mut().chain(&mut self.patches)
    }

    /// The file that a document of the output began in, and whether that is a template of Helm's.
    fn origin(&self, document: &str) -> Option<(&Source, bool)> {
        let (path, is_template) = marks(document).next()?;
        Some((self.origins.get(path)?, is_template))
    }
}

/// The files that an output names as its origins.
pub fn origins(output: &str) -> BTreeSet<&str> {
    let may_have_any = output.contains("# Source: ") || output.contains("kubernetes.io/origin");
    let all = may_have_any.then(|| marks(output));
    all.into_iter().flatten().map(|(path, _)| path).collect()
}

fn marks(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let found = ORIGIN
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text));
    found.filter_map(|groups| {
        let path = groups.get(1).or(groups.get(2))?;
        Some((path.as_str().trim(), groups.get(1).is_some()))
    })
}

/// A field of a built object.
struct Built<'a> {
    kind: String,
    name: String,
    path: &'a str,
    /// The texts under it. Nothing if the object lacks it.
    leaves: Option<Vec<String>>,
}

impl Locator<'_> {
    /// Nothing unless the source was built and says from what.
    pub(super) fn trace_field(
        &mut self,
        source: &Source,
        place: &Place,
        path: &str,
    ) -> Option<Location> {
        let trace = source.trace.as_ref()?;
        let Some((origin, is_template)) = trace.origin(source.text().get(place.bytes.clone())?)
        else {
            return trace.elsewhere();
        };
        let Some(outline) = self.outline(source, &place.bytes) else {
            return Some(whole(&origin.name));
        };
        let built = Built {
            kind: outline.text(place.item, "kind"),
            name: outline.text(place.item, "metadata.name"),
            path,
            leaves: outline.leaves(place.item, path),
        };
        let found = match is_template {
            true => self.in_template(origin, trace, &built),
            false => self.in_kustomization(origin, trace, &built),
        };
        Some(found.unwrap_or_else(|| whole(&origin.name)))
    }

    /// The same for a line of the output.
    pub(super) fn trace_line(
        &mut self,
        source: &Source,
        place: &Place,
        line: &str,
    ) -> Option<Location> {
        let trace = source.trace.as_ref()?;
        let Some((origin, _)) = trace.origin(source.text().get(place.bytes.clone())?) else {
            return trace.elsewhere();
        };
        // The layout of a line changes on the way, and the name of a placeholder does not.
        let placeholder = line
            .find("${")
            .and_then(|start| line[start..].split_inclusive('}').next());
        let word = placeholder.unwrap_or(line.trim());
        let token = token::encode(word);
        let mut files = std::iter::once(origin).chain(&trace.patches);
        let found = files.find_map(|file| {
            file.locate(
                occurrences(file.text(), &token)
                    .chain(occurrences(file.text(), word))
                    .next()?,
            )
        });
        Some(found.unwrap_or_else(|| whole(&origin.name)))
    }

    fn in_kustomization(
        &mut self,
        origin: &Source,
        trace: &Trace,
        built: &Built<'_>,
    ) -> Option<Location> {
        let (document, written) = self.same_field(origin, built)?;
        if written == built.leaves {
            return self.field_in(origin, &document, None, built.path);
        }
        let written = written.unwrap_or_default();
        let leaves = built.leaves.as_ref()?;
        let new = leaves
            .iter()
            .find(|leaf| !written.contains(leaf))
            .or(leaves.first())?;
        for patch in trace
            .patches
            .iter()
            .filter(|it| it.text().contains(new.as_str()))
        {
            if let Some((document, Some(written))) = self.same_field(patch, built)
                && written.contains(new)
            {
                return self.field_in(patch, &document, None, built.path);
            }
        }
        // A JSON patch, or one inside a kustomization, has the value as a word.
        let mut words = trace
            .patches
            .iter()
            .flat_map(|patch| occurrences(patch.text(), new).map(move |bytes| (patch, bytes)))
            .filter(|(patch, bytes)| !is_in_secret(patch, bytes.start));
        let (patch, bytes) = words.next()?;
        let is_telling = new.contains(['.', ':']) || words.next().is_none();
        patch.locate(bytes).filter(|_| is_telling)
    }

    /// The document of a file that is most likely the built object's, with what it has at the field.
    fn same_field(
        &mut self,
        file: &Source,
        built: &Built<'_>,
    ) -> Option<(Range<usize>, Option<Vec<String>>)> {
        let mut candidates = Vec::new();
        for document in split(file.text()) {
            if file.text()[document.clone()].contains(&built.kind)
                && let Some(outline) = self.outline(file, &document)
                && outline.text(None, "kind") == built.kind
            {
                // An overlay may add a prefix or a suffix to the name.
                let name = outline.text(None, "metadata.name");
                let likeness = built.name.contains(&name).then_some(name.len());
                candidates.push((likeness, document, outline));
            }
        }
        let (_, document, outline) = candidates
            .into_iter()
            .max_by_key(|(likeness, ..)| *likeness)?;
        Some((document, outline.leaves(None, built.path)))
    }

    /// A template cannot be parsed. Its line is known if the value, or else its key, is there only once.
    /// An address that the chart's values have only once comes from there.
    fn in_template(
        &mut self,
        template: &Source,
        trace: &Trace,
        built: &Built<'_>,
    ) -> Option<Location> {
        let value = built.leaves.iter().flatten().next().map(String::as_str);
        if let Some(address) =
            value.filter(|it| it.contains(['.', ':']) && !template.text().contains(it))
        {
            for values in &trace.patches {
                if let Ok(only) = occurrences(values.text(), address).exactly_one() {
                    return values.locate(only);
                }
            }
        }
        let keys = built
            .path
            .rsplit(['.', '[', ']'])
            .filter(|key| !key.is_empty());
        let keys = keys.take(2).map(|key| format!("{key}:"));
        for word in value.map(Into::into).into_iter().chain(keys) {
            if let Ok(only) = occurrences(template.text(), &word).exactly_one() {
                return template.locate(only);
            }
        }
        None
    }
}

/// Whether `offset` of `file` is in a Secret, whose lines a finding must not quote.
fn is_in_secret(file: &Source, offset: usize) -> bool {
    let document = split(file.text())
        .into_iter()
        .find(|bytes| bytes.contains(&offset));
    let outline = document.and_then(|bytes| Outline::parse(&file.text()[bytes]));
    outline.is_some_and(|outline| outline.text(None, "kind") == "Secret")
}

fn whole(file: &str) -> Location {
    Location {
        file: file.into(),
        ..Location::default()
    }
}

/// Where the text has this as a whole word.
fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Range<usize>> {
    let is_inside = |c: char| c.is_alphanumeric() || "./-_".contains(c);
    let all = text
        .match_indices(word)
        .map(|(start, found)| start..start + found.len());
    all.filter(move |bytes| {
        !bytes.is_empty()
            && !text[..bytes.start].ends_with(is_inside)
            && !text[bytes.end..].starts_with(is_inside)
    })
}
