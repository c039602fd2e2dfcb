//! clusterctl's placeholders, such as `${NAME:=default}`.

mod expanded;
pub mod field;
mod operator;
pub mod token;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::expanded::Filling;
pub use self::expanded::{Expanded, Gap, GapCause};
use self::operator::{Arguments, OPERATORS, apply, separator_of};
pub use self::value::{ScopedValue, ScopedValues, Sensitive, Values};

const MAX_NESTING: usize = 16;
/// In bytes, with its default.
const MAX_LENGTH: usize = 16 << 10;
/// The most bytes that a Secret can hold.
const MAX_VALUE_SIZE: usize = 1 << 20;
const TOO_LARGE: &str = "the values make the text too large";

/// Fills placeholders, and notes those that have no value.
pub struct Placeholders<'a> {
    /// These take precedence over `scoped_values`.
    values: &'a Values,
    scoped_values: &'a ScopedValues,
    /// The most bytes that the result may have.
    room: usize,
    /// Names that had a default when they were first used, which makes them optional from then on.
    optional: BTreeSet<String>,
    /// Names that had neither a value nor a default when they were first used.
    required: BTreeSet<String>,
    /// Those that the placeholder at hand lacks.
    missing: Vec<String>,
    /// Whether the placeholder at hand reads a sensitive value.
    is_sensitive: bool,
}

/// Replaces every placeholder of `original` with a token, so that it can be parsed without values.
pub fn encode_placeholders(original: &str) -> String {
    let (values, scoped_values) = Default::default();
    let mut placeholders = Placeholders::new(&values, &scoped_values, MAX_LENGTH);
    let mut encoded = String::new();
    let mut rest = original;
    while let Some(start) = rest.find("${") {
        let (before, placeholder) = rest.split_at(start);
        rest = placeholder;
        if let Err(GapCause::Malformed(_)) = placeholders.value(&mut rest) {
            rest = &placeholder[2..];
        }
        encoded.extend([
            before,
            &token::encode(&placeholder[..placeholder.len() - rest.len()]),
        ]);
    }
    encoded + rest
}

impl ScopedValue {
    /// Substitutes `values` into `text`. The result is sensitive if it depends on a sensitive one.
    pub fn from_template(text: String, values: &ScopedValues) -> Self {
        let whole_text = Range {
            start: 0,
            end: text.len(),
        };
        let expanded = Placeholders::new(&Values::new(), values, MAX_VALUE_SIZE).expand(
            &text,
            &[whole_text],
            |name| values.contains_key(name),
            &BTreeMap::new(),
        );
        match expanded {
            Ok(expanded) if !expanded.sensitive_values.is_empty() => {
                Self::new_sensitive(expanded.text)
            }
            _ => Self::Public(text),
        }
    }
}

/// Returns the variable name of each `${` in `text`.
pub fn find_names(text: &str) -> impl Iterator<Item = &str> {
    let placeholders = text.split("${").skip(1);
    placeholders
        .filter_map(|rest| Some(eat_name_and_operator(&mut rest.trim_start_matches('#'))?.0))
}

impl<'a> Placeholders<'a> {
    /// Fills from these values alone.
    pub fn new(values: &'a Values, scoped_values: &'a ScopedValues, room: usize) -> Self {
        Self {
            values,
            scoped_values,
            room,
            optional: BTreeSet::new(),
            required: BTreeSet::new(),
            missing: Vec::new(),
            is_sensitive: false,
        }
    }

    /// Substitutes the placeholders of `original`. One that has no value or is in `masked` becomes a token.
    /// In `literal_ranges`, only those whose name satisfies `is_named` are substituted.
    ///
    /// It fails only if the text outgrows its room, with the offset of the placeholder and the cause.
    pub fn expand(
        &mut self,
        original: &str,
        literal_ranges: &[Range<usize>],
        is_named: impl Fn(&str) -> bool,
        masked: &BTreeMap<String, Sensitive>,
    ) -> Result<Expanded, (usize, &'static str)> {
        let mut expanded = Expanded {
            literal_ranges: literal_ranges.into(),
            ..Expanded::default()
        };
        let mut rest = original;
        let mut in_comment = false;
        while let Some(dollar) = rest.find('$') {
            let (before, placeholder) = rest.split_at(dollar);
            // The first placeholder of a line tells for all of that line.
            if let Some((_, line)) = before.rsplit_once('\n') {
                in_comment = is_comment(line);
            } else if rest.len() == original.len() {
                in_comment = is_comment(before);
            }
            expanded.text.push_str(before);
            let start = original.len() - placeholder.len();
            let name = placeholder
                .strip_prefix("${")
                .and_then(|mut rest| eat_name_and_operator(&mut rest));
            if expanded.is_literal_at(start) && !name.is_some_and(|(name, _)| is_named(name)) {
                let literal;
                (literal, rest) =
                    placeholder.split_at(1 + usize::from(placeholder.starts_with("$$")));
                expanded.text.push_str(literal);
                continue;
            }
            rest = placeholder;
            let mut result = self.value(&mut rest);
            let written = &placeholder[..placeholder.len() - rest.len()];
            if self.is_sensitive
                && let Ok(value) = &result
            {
                expanded
                    .sensitive_values
                    .insert(written.into(), Sensitive::new(value.clone()));
                if masked.contains_key(written) {
                    result = Err(GapCause::Masked(written.into()));
                }
            }
            let value = match result {
                Ok(value) => value,
                Err(GapCause::Malformed(TOO_LARGE)) => return Err((start, TOO_LARGE)),
                Err(cause) => {
                    let value = if let GapCause::Malformed(_) = cause {
                        rest = &placeholder[1..];
                        "$".into()
                    } else {
                        token::encode(written)
                    };
                    let at = expanded.text.len();
                    // A comment that only mentions a placeholder must not demand a value.
                    expanded
                        .gaps
                        .extend((!in_comment).then_some(Gap { at, cause }));
                    value
                }
            };
            let end = original.len() - rest.len();
            if value != original[start..end] {
                expanded.fillings.push(Filling {
                    placeholder: start..end,
                    value: expanded.text.len()..expanded.text.len() + value.len(),
                });
            }
            expanded.text.push_str(&value);
            if expanded.text.len() > self.room {
                return Err((start, TOO_LARGE));
            }
            if value.contains('\n') || original[start..end].contains('\n') {
                expanded.shifts.push((expanded.text.len(), end));
            }
        }
        expanded.text.push_str(rest);
        Ok(expanded)
    }

    fn look_up(&mut self, name: &str) -> Option<&'a str> {
        match (self.values.get(name), self.scoped_values.get(name)) {
            (Some(value), _) | (None, Some(ScopedValue::Public(value))) => Some(value),
            (None, Some(ScopedValue::Sensitive(value))) => {
                self.is_sensitive |= !value.expose().is_empty();
                Some(value.expose())
            }
            (None, None) => None,
        }
    }

    /// Consumes a placeholder, if it can be read and has all its values.
    fn value(&mut self, rest: &mut &str) -> Result<String, GapCause> {
        self.missing.clear();
        self.is_sensitive = false;
        // One without an end would be read to the end of the file, and so would each after it.
        let mut window = &rest[..rest.floor_char_boundary(MAX_LENGTH)];
        let length = window.len();
        let value = self.dollar(&mut window, 0).map_err(GapCause::Malformed)?;
        *rest = &rest[length - window.len()..];
        match self.missing[..] {
            [] => Ok(value),
            _ => Err(GapCause::Missing(self.missing.clone())),
        }
    }

    /// Consumes what starts at a `$`.
    fn dollar(&mut self, rest: &mut &str, depth: usize) -> Result<String, &'static str> {
        eat(rest, "$");
        if !eat(rest, "{") {
            // `$$` stands for `$` too.
            eat(rest, "$");
            return Ok("$".into());
        }
        if depth > MAX_NESTING {
            return Err("placeholders are nested too deeply");
        }
        let wants_length = eat(rest, "#");
        let (name, operator) = eat_name_and_operator(rest)
            .ok_or("this is not a placeholder; write $${ for a literal ${")?;
        let arguments = if operator == "}" {
            Arguments::default()
        } else {
            self.arguments(rest, separator_of(operator), depth)?
        };
        if !arguments.first.is_empty() && !self.required.contains(name) {
            self.optional.insert(name.into());
        }
        let value = self.look_up(name);
        if value.is_none() && !self.optional.contains(name) {
            self.required.insert(name.into());
            self.missing.push(name.into());
        }
        let value = value.unwrap_or_default();
        if wants_length {
            Ok(value.len().to_string())
        } else {
            apply(value, operator, &arguments, self.room)
        }
    }

    /// Consumes up to the closing brace.
    fn arguments(
        &mut self,
        rest: &mut &str,
        separator: Option<char>,
        depth: usize,
    ) -> Result<Arguments, &'static str> {
        let first = self.argument(rest, separator, depth)?;
        if eat(rest, "}") {
            return Ok(Arguments {
                first,
                second: String::new(),
            });
        }
        eat_character(rest);
        let second = self.argument(rest, None, depth)?;
        eat(rest, "}");
        Ok(Arguments { first, second })
    }

    /// Consumes what comes before the separator or the closing brace.
    fn argument(
        &mut self,
        rest: &mut &str,
        separator: Option<char>,
        depth: usize,
    ) -> Result<String, &'static str> {
        let mut text = String::new();
        while text.len() <= self.room {
            if rest.starts_with(|c| c == '}' || Some(c) == separator) {
                return Ok(text);
            }
            if rest.starts_with("${") {
                text.push_str(&self.dollar(rest, depth + 1)?);
            } else if separator == Some('/') && eat(rest, r"\/") {
                text.push('/');
            } else {
                text.push(eat_character(rest).ok_or("the placeholder has no closing brace")?);
            }
        }
        Err(TOO_LARGE)
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// Consumes the prefix, if it is there.
fn eat(rest: &mut &str, prefix: &str) -> bool {
    let Some(after) = rest.strip_prefix(prefix) else {
        return false;
    };
    *rest = after;
    true
}

fn eat_character(rest: &mut &str) -> Option<char> {
    let character = rest.chars().next()?;
    *rest = &rest[character.len_utf8()..];
    Some(character)
}

fn eat_name_and_operator<'a>(rest: &mut &'a str) -> Option<(&'a str, &'static str)> {
    let text = rest.trim_start_matches(' ');
    let length = text.find(|c: char| !c.is_alphanumeric() && c != '_')?;
    let (name, after) = text.split_at(length);
    if name.is_empty() {
        return None;
    }
    *rest = after.trim_start_matches(' ');
    for operator in OPERATORS {
        if eat(rest, operator) {
            return Some((name, operator));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(text: &str) -> (String, Vec<Gap>) {
        let values = BTreeMap::from([
            ("V".into(), "v1.34.3".into()),
            ("EMPTY".into(), String::new()),
        ]);
        let scoped_values = ScopedValues::new();
        let mut placeholders = Placeholders::new(&values, &scoped_values, 1000);
        let expanded = placeholders
            .expand(text, &[], |_| false, &BTreeMap::new())
            .unwrap();
        (token::decode_text(&expanded.text).into(), expanded.gaps)
    }

    #[test]
    fn every_form_expands_as_in_clusterctl() {
        for (text, expected) in [
            ("${V} ${ V } $V $${V} $$", "v1.34.3 v1.34.3 $V ${V} $"),
            (
                "${A:=x} ${B=x} ${C:-x} ${EMPTY:=x} ${V:=x}",
                "x x x x v1.34.3",
            ),
            ("${A:=${V}-a:b/c} ${A}", "v1.34.3-a:b/c "),
            (
                "${V#v} ${V#*.} ${V##*.} ${V%.*} ${V%%.*}",
                "1.34.3 34.3 3 v1.34 v1",
            ),
            (
                "${V/./-} ${V//./-} ${V/#v/} ${V/%3/x}",
                "v1-34.3 v1-34-3 1.34.3 v1.34.x",
            ),
            ("${V:1} ${V:1:4} ${V^^} ${#V}", "1.34.3 1.34 V1.34.3 7"),
            (
                "# uses ${NOT_SET} and ${ too\na: ${V}",
                "# uses ${NOT_SET} and ${ too\na: v1.34.3",
            ),
        ] {
            assert_eq!(expand(text), (expected.into(), vec![]));
        }
    }

    #[test]
    fn one_without_a_value_stays_and_is_noted() {
        let (text, gaps) = expand("${B} ${V} ${B:=late}${EMPTY}");
        assert_eq!(text, "${B} v1.34.3 ${B:=late}");
        let cause = GapCause::Missing(vec!["B".into()]);
        let gap = |at| Gap {
            at,
            cause: cause.clone(),
        };
        assert_eq!(gaps, [gap(0), gap(token::encode("${B}").len() + 9)]);
    }

    #[test]
    fn a_broken_placeholder_has_a_place() {
        let cause = GapCause::Malformed("the placeholder has no closing brace");
        assert_eq!(expand("a: ${V:=x").1, [Gap { at: 3, cause }]);
    }
}
