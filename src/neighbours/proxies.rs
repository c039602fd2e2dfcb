//! The proxies that a template sets in its files, its commands and its components' environment.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::capi::file_content;
use crate::json::{below, items, text};
use crate::net::{Addresses, Span};

static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let value = r#""([^"\n]*)"|'([^'\n]*)'|((?:\{\{.*?\}\}|[^\s"';\\])*)"#;
    Regex::new(&format!(r"\b(?i-u:(https?|no)_proxy)=(?:{value})")).ok()
});

/// One environment with a proxy.
pub struct OwnProxy {
    /// The field that sets it.
    pub path: String,
    /// The entries of its `NO_PROXY`.
    pub no_proxy: Vec<String>,
}

/// Something that has to be reached directly.
pub enum Target {
    Addresses(Span),
    Name(String),
}

/// What one file, one list of commands or one component's `extraEnvs` assigns.
#[derive(Default)]
struct Environment {
    path: String,
    has_proxy: bool,
    no_proxy: Option<Vec<String>>,
}

impl OwnProxy {
    /// Those of a template. One without a `NO_PROXY` may share another's, as two drop-ins of a service do.
    pub fn all_in(template: &Value) -> Vec<Self> {
        let mut environments = Vec::new();
        let settings = &template["spec"]["template"]["spec"];
        collect(settings, &mut vec!["spec.template.spec"], &mut environments);
        let shared = || {
            environments
                .iter()
                .flat_map(|it| it.no_proxy.clone())
                .flatten()
                .collect()
        };
        let with_proxy = environments.iter().filter(|it| it.has_proxy);
        with_proxy
            .map(|it| Self {
                path: it.path.clone(),
                no_proxy: it.no_proxy.clone().unwrap_or_else(shared),
            })
            .collect()
    }

    /// Whether a shell or cloud-init adds to the list on the machine.
    pub fn is_open(&self) -> bool {
        self.no_proxy
            .iter()
            .any(|entry| entry.contains(['$', '{', '`']))
    }

    /// Whether a Go program goes to all of the target directly.
    pub fn spares(&self, target: &Target) -> bool {
        self.no_proxy.iter().any(|entry| match target {
            _ if entry == "*" => true,
            Target::Addresses(span) => match entry.parse::<Addresses>() {
                Ok(Addresses::Run(first, last)) if first != last => false,
                listed => listed.is_ok_and(|it| it.span().contains(*span)),
            },
            Target::Name(name) => match entry.trim_start_matches('*') {
                domain if domain.starts_with('.') => name.ends_with(domain),
                host => name == host || name.ends_with(&format!(".{host}")),
            },
        })
    }
}

fn collect<'a>(value: &'a Value, keys: &mut Vec<&'a str>, found: &mut Vec<Environment>) {
    for (key, field) in value.as_object().into_iter().flatten() {
        let path = || below(&keys.join("."), key);
        match key.as_str() {
            "files" => {
                for (index, file) in items(field).iter().enumerate() {
                    let is_script = text(&file["content"]).starts_with("#!");
                    let read = Environment::of(file_content(file).as_slice(), is_script);
                    found.extend(read.map(|it| it.at(format!("{}[{index}]", path()))));
                }
            }
            "extraEnvs" => {
                let assign = |it: &Value| format!("{}='{}'", text(&it["name"]), text(&it["value"]));
                let lines: Vec<_> = items(field).iter().map(assign).collect();
                found.extend(Environment::of(&lines, false).map(|it| it.at(path())));
            }
            "additionalConfig" => {
                found.extend(Environment::of(&[text(field)], false).map(|it| it.at(path())))
            }
            _ if key.ends_with("Commands") => {
                let commands: Vec<_> = items(field).iter().map(text).collect();
                found.extend(Environment::of(&commands, true).map(|it| it.at(path())));
            }
            _ => {
                keys.push(key);
                collect(field, keys, found);
                keys.pop();
            }
        }
    }
}

impl Environment {
    /// Nothing if the texts assign none of the variables. A script may give a proxy to one command, which counts for nothing.
    fn of(texts: &[impl AsRef<str>], is_script: bool) -> Option<Self> {
        let mut environment = None;
        let mentions_it = |text: &&str| text.contains("_proxy") || text.contains("_PROXY");
        let texts = texts.iter().map(AsRef::as_ref).filter(mentions_it);
        for line in texts
            .flat_map(str::lines)
            .filter(|it| !it.trim_start().starts_with('#'))
        {
            let lasts = !is_script
                || ["export", "Environment", "/etc/"]
                    .iter()
                    .any(|it| line.contains(it));
            for found in ASSIGNMENT.as_ref()?.captures_iter(line) {
                let value = (2..=4)
                    .find_map(|group| found.get(group))
                    .map_or_default(|it| it.as_str());
                let environment: &mut Self = environment.get_or_insert_default();
                if found[1].eq_ignore_ascii_case("no") {
                    let entries = value
                        .split(',')
                        .map(|entry| entry.trim().to_ascii_lowercase());
                    let entries = entries.filter(|entry| !entry.is_empty());
                    environment.no_proxy.get_or_insert_default().extend(entries);
                } else {
                    environment.has_proxy |= lasts && !value.is_empty();
                }
            }
        }
        environment
    }

    fn at(self, path: String) -> Self {
        Self { path, ..self }
    }
}
