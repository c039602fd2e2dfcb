//! What a text holds, as far as that shows without parsing it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The value of a key, in YAML or in JSON.
fn field(key: &str, value: &str) -> Option<Regex> {
    Regex::new(&format!(r#"(?-u){key}["']?[ \t]*:[ \t]*["']?{value}"#)).ok()
}

static API_VERSION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let groups = "infrastructure|controlplane|bootstrap|runtime|addons|ipam";
    field(
        "api[Vv]ersion",
        &format!(r"(({groups})\.)?cluster\.x-k8s\.io/"),
    )
});
static KIND: LazyLock<Option<Regex>> = LazyLock::new(|| field("kind", r"Cluster(Class)?\b"));
static SECRET_KIND: LazyLock<Option<Regex>> = LazyLock::new(|| field("kind", r"Secret\b"));
/// Fields that other projects' kinds of the name Cluster do not have.
const OWN_FIELDS: [&str; 5] = [
    "cidrBlocks",
    "classRef",
    "controlPlaneRef",
    "infrastructureRef",
    "machineDeployments",
];
const HELM_WORDS: [&str; 4] = [".Values", ".Release.", ".Chart.", "include \""];

fn has(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|it| it.is_match(text))
}

/// Text in a wider encoding that was read as a narrower one has a zero beside each letter.
fn without_zeros(text: &str) -> Cow<'_, str> {
    match text.contains('\0') {
        true => text.replace('\0', "").into(),
        false => text.into(),
    }
}

/// Whether it seems to hold an object of Cluster API, of a provider or of an add-on.
pub fn holds_capi(text: &str) -> bool {
    let text = without_zeros(text);
    has(&API_VERSION, &text) || has_cluster(&text)
}

fn has_cluster(text: &str) -> bool {
    OWN_FIELDS.iter().any(|field| text.contains(field)) && has(&KIND, text)
}

/// Whether it seems to hold a Cluster or a class.
pub fn holds_cluster(text: &str) -> bool {
    let has_spec = text.contains("topology") || has_cluster(text);
    has_spec && has(&KIND, text) && has(&API_VERSION, text)
}

/// Whether `text` may contain a Secret.
pub fn may_contain_secret(text: &str) -> bool {
    has(&SECRET_KIND, text)
}

/// False only if it surely has no object that classnet reads, however that is spelt.
pub fn may_matter(text: &str) -> bool {
    let text = without_zeros(text);
    let words = ["luster", "x-k8s", "Template", "ConfigMap", "IPPool"];
    words.iter().any(|word| text.contains(word))
}

/// Whether an action in the text uses what only Helm has.
pub fn mentions_helm(text: &str) -> bool {
    // Most files have no action, which this tells sooner than splitting.
    if !text.contains("{{") {
        return false;
    }
    for rest in text.split("{{").skip(1) {
        let (action, _) = rest.split_once("}}").unwrap_or((rest, ""));
        if HELM_WORDS.iter().any(|word| action.contains(word)) {
            return true;
        }
    }
    false
}

/// The offset of the first line that only a Helm template would have. Deeper down, a manifest may hold one as text.
pub fn first_helm_line(text: &str) -> Option<usize> {
    if !mentions_helm(text) {
        return None;
    }
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if line.starts_with("{{") || (line.starts_with("  name") && mentions_helm(line)) {
            return Some(offset);
        }
        offset += line.len();
    }
    None
}
