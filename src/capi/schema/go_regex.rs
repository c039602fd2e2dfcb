//! Translates Go's regular expressions to Rust's syntax.

/// A pattern of Go's in Rust's syntax. In Go the short classes are ASCII, classes do not nest, and a
/// brace that starts no count stands for itself.
pub fn go_regex(pattern: &str) -> String {
    let mut translated = String::new();
    let mut characters = pattern.chars();
    let mut in_class = false;
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '\\' => match characters.next() {
                Some(escaped) => push_escape(&mut translated, escaped),
                None => translated.push(character),
            },
            '[' if in_class && rest.starts_with(':') && rest.contains(":]") => {
                translated.push(character);
                translated.extend(characters.by_ref().take_while(|it| *it != ']'));
                translated.push(']');
            }
            '[' | '&' | '~' if in_class => push_escape(&mut translated, character),
            '{' if is_literal_brace(&translated, rest) => translated.push_str(r"\{"),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                translated.push(character);
            }
        }
    }
    translated
}

fn push_escape(translated: &mut String, escaped: char) {
    match escaped {
        'd' => translated.push_str("[0-9]"),
        'w' => translated.push_str("[0-9A-Za-z_]"),
        's' => translated.push_str(r"[\t\n\f\r ]"),
        // Rust would read these as the start and the end of a word.
        '<' | '>' => translated.push(escaped),
        _ => {
            translated.push('\\');
            translated.push(escaped);
        }
    }
}

/// Whether a `{` starts neither a count, as in `a{1,3}`, nor a name, as in `\p{Greek}`.
fn is_literal_brace(before: &str, after: &str) -> bool {
    let past_numbers = after.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let is_count = after.starts_with(|c: char| c.is_ascii_digit()) && past_numbers.starts_with('}');
    let is_name = before.ends_with(r"\p") || before.ends_with(r"\P") || before.ends_with(r"\x");
    !is_count && !is_name
}
