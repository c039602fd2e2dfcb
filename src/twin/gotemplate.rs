//! Go templates as Cluster API runs them: with Sprig's functions, and with their output read as
//! YAML.

mod cost;
mod meter;
mod parse;
mod reads;
mod recall;
mod rewrite;
mod syntax;
mod values;

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use gotmpl::{Template, TemplateError, Value as Go};
use serde_json::Value;

pub use self::cost::{MAP, cost_in_a_document, pay_for, pay_for_a_glance, size_of_all};
use self::parse::Unparsed;
pub use self::reads::Reads;
use self::recall::Recall;
pub use self::syntax::syntax_error;
pub use self::values::ValuesTemplate;
use super::budget::{self, MAX_SIZE, STEP};
use crate::capi::yaml;

/// The most values in the output of one template.
const MAX_VALUES: usize = 50_000;
/// What it costs to read one byte of it as YAML.
const YAML_BYTE: usize = 8;
/// What a node takes of memory, as a multiple of what it costs to run.
const NODE_MEMORY: usize = 4;
/// A template can make the cause of its failure as long as it likes.
const MAX_CAUSE: usize = 1000;
/// The most that a template keeps of one run for the next.
const MAX_KEPT: usize = 256 << 10;
const NAME: &str = "patch";

/// Go's nil slice: empty like any other, but `null` in JSON. Only its address tells it apart.
pub static NIL_LIST: LazyLock<Arc<[Go]>> = LazyLock::new(|| Vec::new().into());

/// A template of a class. Parsing it and running it draw on the budget.
pub struct GoTemplate {
    /// Or why it cannot be used.
    parsed: Result<Template, String>,
    /// The first output and its value.
    /// Most Clusters of a class give the same, and reading YAML is the slow part.
    first: OnceLock<(String, Value)>,
    pub reads: Reads,
    recall: Option<Recall>,
}

impl GoTemplate {
    pub fn parse(text: &str) -> Self {
        let parsed = prepare(text);
        let tree = parsed.as_ref().ok().and_then(|it| it.lookup(NAME));
        // What a regular expression costs depends on whether an earlier template compiled it.
        let has_regex = text.contains("regex") || text.contains("Regex");
        Self {
            reads: tree.map(Reads::of).unwrap_or_default(),
            recall: (!has_regex).then(Recall::default),
            parsed,
            first: OnceLock::new(),
        }
    }

    /// Whether equal data always cost the same.
    pub fn is_repeatable(&self) -> bool {
        self.recall.is_some()
    }

    /// Runs it, and reads the output as YAML.
    pub fn render(&self, data: &Go) -> Result<Value, String> {
        let text = match &self.recall {
            Some(recall) => recall.recall_or(&self.reads, data, || self.text(data)),
            None => self.text(data),
        };
        let value = self.read(text?).map_err(shortened)?;
        budget::spend(cost_in_a_document(&value))?;
        Ok(value)
    }

    fn read(&self, text: String) -> Result<Value, String> {
        if text.is_empty() {
            return Ok(Value::Null);
        }
        budget::spend_each(text.len(), YAML_BYTE)?;
        if let Some((first_text, value)) = self.first.get()
            && *first_text == text
        {
            return Ok(value.clone());
        }
        let value = yaml::parse_value(&text, MAX_VALUES, MAX_SIZE)
            .map_err(|error| format!("in its output, {}", yaml::cause(&error)))?;
        if text.len() + cost_in_a_document(&value) <= MAX_KEPT {
            self.first.get_or_init(|| (text, value.clone()));
        }
        Ok(value)
    }

    fn text(&self, data: &Go) -> Result<String, String> {
        let template = self.parsed.as_ref()?;
        let mut output = Capped(String::new());
        if template.lookup(NAME).is_some() {
            template
                .execute_template_fmt(&mut output, NAME, data)
                .map_err(|error| shortened(describe(error)))?;
        }
        Ok(output.0)
    }
}

/// Parses a template, and makes the changes to it that the engine cannot make itself.
fn prepare(text: &str) -> Result<Template, String> {
    let mut template = match parse::parse(text) {
        Ok(template) => template,
        Err(Unparsed::Mistake(why) | Unparsed::PastLimit(why)) => return Err(why),
    };
    let names: Vec<String> = template.templates().into_iter().map(Into::into).collect();
    for name in names {
        if let Some(mut tree) = template.lookup(&name).cloned() {
            rewrite::rewrite(&mut tree)?;
            budget::spend_each(meter::meter(&mut tree), NODE_MEMORY)?;
            template = template.add_parse_tree(&name, tree);
        }
    }
    Ok(template)
}

fn describe(error: TemplateError) -> String {
    match error {
        // Which function happened to ask last is of no interest.
        _ if budget::is_overdrawn() => budget::too_much_work(),
        TemplateError::UndefinedFunction(name) => {
            format!("classnet does not have the template function {name}")
        }
        TemplateError::Write => {
            let most = MAX_SIZE >> 20;
            format!("its output is over classnet's limit of {most} MiB")
        }
        TemplateError::RecursionLimit => {
            "it is past classnet's limit of 200 nested templates and branches".into()
        }
        TemplateError::Exec(why) => why,
        other => other.to_string(),
    }
}

fn shortened(why: String) -> String {
    if why.len() <= MAX_CAUSE {
        return why;
    }
    format!("{}...", &why[..why.floor_char_boundary(MAX_CAUSE)])
}

struct Capped(String);

impl fmt::Write for Capped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_SIZE {
            Err(fmt::Error)
        } else {
            self.0.write_str(text)
        }
    }
}

/// JSON as Go decodes it, where every number is a float.
pub fn from_json(value: &Value) -> Go {
    match value {
        Value::Null => Go::Nil,
        Value::Bool(flag) => Go::Bool(*flag),
        Value::Number(number) => Go::Float(number.as_f64().unwrap_or_default()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Go::List(items.iter().map(from_json).collect()),
        Value::Object(fields) => map_from_json(fields),
    }
}

pub fn map_from_json<'a>(fields: impl IntoIterator<Item = (&'a String, &'a Value)>) -> Go {
    let entries = fields
        .into_iter()
        .map(|(key, value)| (key.as_str().into(), from_json(value)));
    Go::Map(Arc::new(entries.collect()))
}

/// Draws on the budget, since a patch may convert a large variable to read a small part of it.
pub fn to_json(value: &Go) -> Value {
    budget::charge(STEP + value.len().unwrap_or_default());
    match value {
        Go::Bool(flag) => (*flag).into(),
        Go::Int(number) => (*number).into(),
        Go::Uint(number) => (*number).into(),
        Go::Float(number) => yaml::whole_numbers((*number).into()),
        Go::String(text) => (**text).into(),
        Go::List(items) if Arc::ptr_eq(items, &NIL_LIST) => Value::Null,
        Go::List(items) => items.iter().map(to_json).collect(),
        Go::Map(fields) => {
            budget::charge(MAP + fields.keys().map(|key| key.len()).sum::<usize>());
            let entries = fields.iter().map(|(key, field)| (&**key, to_json(field)));
            entries.collect()
        }
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(text: &str) -> Result<String, String> {
        budget::start(0);
        GoTemplate::parse(text).text(&from_json(&serde_json::json!({"map": {"a": 1}})))
    }

    #[test]
    fn values_print_as_in_go() {
        let text = concat!(
            r#"{{ .none }} {{ .map }} {{ 1e6 }} {{ 999999.0 }} {{ semver "v1.2" }} "#,
            r#"{{ printf "%.0f %v" 1e6 (list 1e-5) }}"#,
        );
        assert_eq!(
            run(text).unwrap(),
            "<no value> map[a:1] 1e+06 999999 1.2.0 1000000 [1e-05]"
        );
    }

    #[test]
    fn a_missing_function_is_named() {
        assert_eq!(
            run("{{ toYaml .map }}").unwrap_err(),
            "classnet does not have the template function toYaml"
        );
    }

    #[test]
    fn a_dict_of_the_templates_own_can_be_changed() {
        let text = concat!(
            r#"{{ $d := dict }}{{ range list "x" "y" }}{{ $_ := set $d . 1 }}{{ end }}"#,
            "{{ toJson $d }}",
        );
        assert_eq!(run(text).unwrap(), r#"{"x":1,"y":1}"#);
    }

    #[test]
    fn a_change_that_another_name_would_see_is_refused() {
        for text in [
            r#"{{ $_ := set .map "b" 2 }}"#,
            r#"{{ $d := dict }}{{ $e := $d }}{{ $_ := set $d "b" 2 }}"#,
        ] {
            assert!(run(text).unwrap_err().contains("set"), "{text}");
        }
    }
}
