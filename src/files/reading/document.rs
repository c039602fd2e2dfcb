//! The objects of one document.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use super::gaps::{find_malformed, find_masked_name, find_missing, get_masked_placeholder};
use super::{Budget, Cause, Problem, Spot};
use crate::capi::yaml::{self, RepeatedKey};
use crate::files::object::PlaceholderMeaning;
use crate::files::placeholder::{Gap, token};
use crate::files::source::Place;
use crate::files::unreadable::Unreadable;
use crate::files::{Limits, Object, Source, Substitution, signs};
use crate::json;

/// The most bytes of text that aliases may add to one document.
const MAX_ALIASED_BYTES: usize = 8 << 20;

/// One YAML or JSON document, not yet parsed.
pub struct Document<'a> {
    pub source: &'a Source,
    /// That of the source.
    pub index: usize,
    /// In the source's expanded text.
    pub bytes: Range<usize>,
    /// Worked out once, and only for a file with a problem.
    pub file_holds_capi: &'a OnceLock<bool>,
}

/// What a document yields.
#[derive(Default)]
pub struct Outcome {
    pub objects: Vec<(Object, Place)>,
    pub problems: Vec<Problem>,
}

impl Document<'_> {
    /// Its objects of the kinds that matter.
    pub fn read(&self, budget: &Budget) -> Outcome {
        let mut outcome = Outcome::default();
        let (root, repeated) = match parse(self.text(), budget.limits) {
            Ok(parsed) => parsed,
            Err(error) => {
                outcome.problems.push(self.unparsed(&error));
                return outcome;
            }
        };
        // Many files end with a separator.
        if root.is_null() {
            return outcome;
        }
        let size = json::size(&root);
        budget.values.fetch_add(size, Relaxed);
        let host = self.host_of_cluster(&root);
        for (item, value) in items(root) {
            self.add(item, value, &mut outcome);
        }
        if !outcome.objects.is_empty() {
            // Without aliases, each value takes up some of the text.
            budget
                .growth
                .fetch_add(size.saturating_sub(self.bytes.len()), Relaxed);
        }
        if outcome
            .objects
            .iter()
            .any(|(it, _)| self.can_stop_gates(it))
        {
            outcome
                .problems
                .extend(repeated.map(|it| self.repeated(&it)));
        } else if let (Some(kind), []) = (host, &outcome.problems[..]) {
            let why =
                format!("this {kind} has a Cluster inside it, which classnet does not take out");
            let problem = self.problem(None, Spot::Field("kind".into()), Cause::Unjudged(why));
            outcome.problems.push(problem);
        }
        outcome
    }

    /// For a whole file that is a Helm template from this offset on.
    pub fn unrendered(&self, offset: usize) -> Outcome {
        let cause = match self.file_holds_capi() {
            true => Cause::Unrendered,
            false => Cause::Unrelated(super::UNRENDERED.into()),
        };
        Outcome {
            objects: Vec::new(),
            problems: vec![self.problem(None, Spot::Offset(offset), cause)],
        }
    }

    fn add(&self, item: Option<usize>, value: Value, outcome: &mut Outcome) {
        let gaps = self.get_gaps();
        // In a List, the gaps may be in other items.
        let json = if gaps.is_empty() {
            String::new()
        } else {
            value.to_string()
        };
        let gaps = if json.contains("${") { gaps } else { &[] };
        let masked_name = find_masked_name(&value, gaps);
        if let Some(kind) = lone_machines(&value) {
            let why = format!(
                "classnet judges no {kind} that is written by hand, nor its bootstrap settings"
            );
            let problem = self.problem(item, Spot::Field("kind".into()), Cause::Unjudged(why));
            return outcome.problems.push(problem);
        }
        let malformed = find_malformed(gaps);
        let meaning = match self.source.substitution {
            _ if !gaps.is_empty() && malformed.is_none() => PlaceholderMeaning::Unknown,
            Substitution::Disabled => PlaceholderMeaning::Literal,
            _ => PlaceholderMeaning::Unexpected,
        };
        let object = match Object::read_with(value, meaning) {
            Ok(None) => return,
            Ok(Some(object)) if !self.can_stop_gates(&object) => {
                if let Object::Neighbour(_) = object {
                    outcome.problems.extend(self.find_unknown(item, gaps));
                }
                return outcome.objects.push((object, self.place(item)));
            }
            Ok(Some(object)) => Ok(object),
            Err(why) if why.is_guess && !self.file_holds_capi() => return,
            Err(why) => Err(why),
        };
        if let Some((offset, cause)) = malformed {
            outcome
                .problems
                .push(self.problem(item, Spot::Offset(offset), cause));
            if object.is_err() {
                return;
            }
        }
        if let (
            Some((path, placeholder)),
            Ok(Object::Cluster(_) | Object::Classless(_) | Object::Class(_)),
        ) = (masked_name, &object)
        {
            let cause = Cause::Unreadable(format!(
                "{path}: the value of {placeholder} is not a valid name"
            ));
            return outcome
                .problems
                .push(self.problem(item, Spot::Field(path), cause));
        }
        outcome.problems.extend(self.find_unknown(item, gaps));
        let is_cluster = matches!(
            object,
            Ok(Object::Cluster(_) | Object::Classless(_)) | Err(_)
        );
        if is_cluster
            && item.is_none()
            && self.source.substitution != Substitution::Disabled
            && signs::mentions_helm(self.text())
        {
            let spot = Spot::Field("apiVersion".into());
            outcome
                .problems
                .push(self.problem(item, spot, Cause::Unrendered));
            return;
        }
        match object {
            Ok(object) => outcome.objects.push((object, self.place(item))),
            Err(Unreadable { path, message, .. }) => {
                let problem = self.problem(item, Spot::Field(path), Cause::Unreadable(message));
                outcome.problems.push(problem);
            }
        }
    }

    /// Returns the placeholders of this document that were not substituted.
    fn get_gaps(&self) -> &[Gap] {
        let gaps = self
            .source
            .expanded
            .as_ref()
            .map_or(&[][..], |expanded| &expanded.gaps);
        let first_from = |offset| gaps.partition_point(|gap| gap.at < offset);
        &gaps[first_from(self.bytes.start)..first_from(self.bytes.end)]
    }

    fn find_unknown(&self, item: Option<usize>, gaps: &[Gap]) -> Option<Problem> {
        let (offset, names) = find_missing(gaps)?;
        Some(self.problem(item, Spot::Offset(offset), Cause::Unknown(names)))
    }

    fn can_stop_gates(&self, object: &Object) -> bool {
        match object {
            // What cannot be read of it is unchecked for its Clusters.
            Object::Neighbour(_) => false,
            // Other projects have kinds that end in Template too.
            Object::Part(part) => {
                json::text(&part["apiVersion"]).contains("cluster.x-k8s.io/")
                    || self.file_holds_capi()
            }
            _ => true,
        }
    }

    /// The kind of an object that has a Cluster in it, as text or as a field.
    fn host_of_cluster(&self, root: &Value) -> Option<String> {
        let kind = root["kind"].as_str()?;
        let is_capi = root["apiVersion"].as_str()?.contains("cluster.x-k8s.io/");
        if is_capi
            || matches!(kind, "Cluster" | "CustomResourceDefinition")
            || !signs::holds_cluster(self.text())
        {
            return None;
        }
        // Its owners are among its metadata.
        let fields = root
            .as_object()?
            .iter()
            .filter(|(key, _)| *key != "metadata");
        let body = Value::from_iter(fields.map(|(_, field)| field.clone()));
        signs::holds_cluster(&body.to_string().replace("\\\"", "\"")).then(|| kind.into())
    }

    fn unparsed(&self, error: &serde_saphyr::Error) -> Problem {
        let text = self.text();
        let line = error
            .location()
            .map_or(1, |location| location.line() as usize);
        let mut offset = self.offset_of_line(line);
        let mut why = yaml::cause(error);
        if text.contains('\0') {
            why = "it has zero bytes, as UTF-16 without a byte-order mark has; save it as UTF-8"
                .into();
        }
        let gaps = self.get_gaps();
        // A token is valid wherever a scalar is, so only one that starts a line can break the syntax.
        let starts_line = |gap: &&Gap| {
            let before = self.source.text()[..gap.at].trim_end_matches(' ');
            before.is_empty() || before.ends_with('\n')
        };
        let leading_gaps: Vec<_> = gaps.iter().filter(starts_line).cloned().collect();
        let unfilled = find_malformed(gaps).or_else(|| {
            find_missing(&leading_gaps).map(|(offset, names)| (offset, Cause::Unfilled(names)))
        });
        if let Some(placeholder) = leading_gaps.iter().find_map(get_masked_placeholder) {
            why += &format!(
                ". If {placeholder} stands for more than one field, pass its value with --set"
            );
        }
        let is_templated = signs::mentions_helm(text) || text.contains("\n{{");
        // What is broken by itself keeps kubectl from applying the rest of its file.
        let matters = signs::holds_capi(text)
            || (unfilled.is_none() && !is_templated && self.file_holds_capi());
        let cause = match unfilled {
            _ if !matters => Cause::Unrelated(why),
            _ if is_templated => Cause::Unrendered,
            Some((at, cause)) => {
                offset = at;
                cause
            }
            None if text.contains(": {{") => {
                Cause::Unreadable("this is a template that has not been rendered".into())
            }
            None => Cause::Unreadable(why),
        };
        self.problem(None, Spot::Offset(offset), cause)
    }

    fn repeated(&self, RepeatedKey { key, line }: &RepeatedKey) -> Problem {
        let key = token::decode_text(key);
        let why = format!("the key {key} is given twice, so what stands under the first is lost");
        let spot = Spot::Offset(self.offset_of_line(*line));
        self.problem(None, spot, Cause::Unreadable(why))
    }

    fn file_holds_capi(&self) -> bool {
        *self
            .file_holds_capi
            .get_or_init(|| signs::holds_capi(self.source.text()))
    }

    fn text(&self) -> &str {
        &self.source.text()[self.bytes.clone()]
    }

    /// `line` counts from 1 at the document's start.
    fn offset_of_line(&self, line: usize) -> usize {
        let before = self
            .text()
            .split_inclusive('\n')
            .take(line.saturating_sub(1));
        self.bytes.start + before.map(str::len).sum::<usize>()
    }

    fn place(&self, item: Option<usize>) -> Place {
        Place {
            source: self.index,
            bytes: self.bytes.clone(),
            item,
        }
    }

    fn problem(&self, item: Option<usize>, spot: Spot, cause: Cause) -> Problem {
        let place = self.place(item);
        Problem { place, spot, cause }
    }
}

/// The kind of a Machine or a MachineSet that somebody wrote, and no controller made.
fn lone_machines(object: &Value) -> Option<&str> {
    let kind = json::text(&object["kind"]);
    let is_made = || {
        let owners = json::items(&object["metadata"]["ownerReferences"]);
        owners.iter().any(|owner| owner["kind"] != "Cluster")
    };
    let is_lone = matches!(kind, "Machine" | "MachineSet")
        && json::text(&object["apiVersion"]).starts_with("cluster.x-k8s.io/")
        && !is_made();
    is_lone.then_some(kind)
}

/// All of a document, or `null` if it has only comments.
pub fn value(text: &str) -> Result<Value, String> {
    match parse(text, Limits::FILES) {
        Ok((value, _)) => Ok(value),
        Err(error) => Err(yaml::cause(&error)),
    }
}

fn parse(text: &str, limits: Limits) -> Result<(Value, Option<RepeatedKey>), serde_saphyr::Error> {
    if !text.lines().any(is_content) {
        return Ok((Value::Null, None));
    }
    let bytes = limits.bytes.min(text.len() + MAX_ALIASED_BYTES);
    let (value, repeated) = match parse_json(text, limits) {
        Some(value) => (yaml::whole_numbers(value), None),
        None => yaml::parse_noting_repeats(text, limits.values_per_document, bytes)?,
    };
    match token::is_in(text) {
        true => Ok((token::decode_value(value), repeated)),
        false => Ok((value, repeated)),
    }
}

/// JSON is YAML too, but its own parser is ten times as fast. Nothing if that may have dropped a repeated key.
fn parse_json(text: &str, limits: Limits) -> Option<Value> {
    let is_json = text.trim_start().starts_with(['{', '[']);
    if !is_json || json::weight(text.as_bytes()) > 300 * limits.values_per_document {
        return None;
    }
    let value: Value = serde_json::from_str(text).ok()?;
    let quotes = |text: &str| memchr::memchr_iter(b'"', text.as_bytes()).count();
    (quotes(text) == quotes(&value.to_string())).then_some(value)
}

fn is_content(line: &str) -> bool {
    let trimmed = line.trim_start();
    !trimmed.is_empty() && !trimmed.starts_with(['#', '%']) && !matches!(line, "---" | "...")
}

/// The items of a list, each with its index, or else the one value.
fn items(mut root: Value) -> Vec<(Option<usize>, Value)> {
    if Object::is_list(&root) {
        root = root["items"].take();
    }
    let Value::Array(values) = root else {
        return vec![(None, root)];
    };
    let values = values.into_iter().enumerate();
    values.map(|(index, value)| (Some(index), value)).collect()
}
