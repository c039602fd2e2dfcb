//! The `enabledIf` that ends a patch with the upgrade to Cluster API v1.11.

/// Cluster API's limit on a patch's `enabledIf` and on its name, in characters.
pub const MAX_LENGTH: usize = 256;

/// That builtin exists only from v1.11.
const OPENING: &str = "{{ if not .builtin.cluster.topology.classRef }}";
const CLOSING: &str = "{{ end }}";

pub fn is_guarded(condition: &str) -> bool {
    squeeze(condition).starts_with(&squeeze(OPENING))
}

/// A condition that holds only up to v1.10. The error says by how many characters it is too long.
pub fn guard(condition: &str) -> Result<String, usize> {
    let mut guarded = format!("{OPENING}{condition}{CLOSING}");
    if guarded.chars().count() > MAX_LENGTH {
        guarded = squeeze(&guarded);
    }
    match guarded.chars().count().saturating_sub(MAX_LENGTH) {
        0 => Ok(guarded),
        excess => Err(excess),
    }
}

/// The same Go template without comments, and without the blanks that do not count. Its output is
/// read as YAML, so those around the actions do not.
fn squeeze(template: &str) -> String {
    let mut squeezed = String::new();
    let mut rest = template;
    while let Some((text, action)) = rest.split_once("{{") {
        squeezed += text.trim();
        rest = action.trim_prefix("- ").trim_start();
        if rest.starts_with("/*") {
            let (_, after_comment) = rest.split_once("*/").unwrap_or_default();
            (_, rest) = after_comment.split_once("}}").unwrap_or_default();
        } else {
            squeezed += &squeeze_action(&mut rest);
        }
    }
    squeezed + rest.trim()
}

/// Consumes an action up to its closing braces.
fn squeeze_action(rest: &mut &str) -> String {
    let mut action = String::from("{{");
    while let Some(next) = rest.trim_start().chars().next() {
        let follows_blank = !rest.starts_with(next);
        let token = rest.trim_start();
        if let Some(after) = token.strip_prefix("}}").or(token.strip_prefix("-}}")) {
            *rest = after;
            return action + "}}";
        }
        if follows_blank && !action.ends_with(['(', '|']) && !matches!(next, ')' | '|') {
            action.push(' ');
        }
        let (word, after) = token.split_at(length_of_token(token, next));
        action += word;
        *rest = after;
    }
    action
}

/// A quoted text counts as one, and so does any other character.
fn length_of_token(token: &str, first: char) -> usize {
    if !matches!(first, '"' | '\'' | '`') {
        return first.len_utf8();
    }
    let mut is_escaped = false;
    for (offset, character) in token.char_indices().skip(1) {
        if character == first && !is_escaped {
            return offset + 1;
        }
        is_escaped = character == '\\' && first != '`' && !is_escaped;
    }
    token.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squeezing_leaves_quoted_text_alone() {
        let template =
            "{{- /* a }} */ -}}\n{{- if ( eq  .a \"b  \\\" }}\" | not ) -}}\n true\n{{ end }}";
        assert_eq!(
            squeeze(template),
            "{{if (eq .a \"b  \\\" }}\"|not)}}true{{end}}"
        );
    }
}
