//! Which top-level modules use which.
//!
//! It reads tokens and not a syntax tree, in which the paths inside macro calls do not show.

use std::collections::BTreeMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Stands for an import of the whole crate root.
const EVERYTHING: &str = "*";

#[derive(Default)]
pub struct Imports {
    /// For each top-level module, the others that it uses, with the first file that does.
    pub by_module: BTreeMap<String, BTreeMap<String, String>>,
}

impl Imports {
    /// `file` is a path from `src/`.
    pub fn add_file(&mut self, file: &str, source: &str) {
        let path = file.trim_end_matches(".rs").trim_end_matches("/mod");
        let mut module = Vec::new();
        if path != "lib" {
            module.extend(path.split('/').map(String::from));
        }
        self.scan(file, &module, source.parse().unwrap());
    }

    fn scan(&mut self, file: &str, module: &[String], code: TokenStream) {
        if let Some(top) = module.first() {
            self.by_module.entry(top.clone()).or_default();
        }
        let tokens: Vec<_> = code.into_iter().collect();
        let mut rest = tokens.as_slice();
        loop {
            rest = match rest {
                [] => return,
                [
                    TokenTree::Ident(word),
                    TokenTree::Ident(name),
                    body,
                    after @ ..,
                ] if word == "mod" => {
                    let inner = [module, &[name.to_string()]].concat();
                    self.scan(file, &inner, braced(body).unwrap_or_default());
                    after
                }
                [TokenTree::Group(group), after @ ..] => {
                    self.scan(file, module, group.stream());
                    after
                }
                // A keyword alone is a visibility or a receiver.
                [TokenTree::Ident(word), next, ..]
                    if (word == "crate" || word == "super" || word == "self")
                        && (is_mark(next, ':') || next.to_string() == "as") =>
                {
                    self.follow(file, module, module.to_vec(), rest)
                }
                [_, after @ ..] => after,
            };
        }
    }

    /// Follows the path at the start of `tokens` from the module `at`. Returns what comes after it.
    fn follow<'a>(
        &mut self,
        file: &str,
        module: &[String],
        mut at: Vec<String>,
        mut tokens: &'a [TokenTree],
    ) -> &'a [TokenTree] {
        while let [segment, after @ ..] = tokens {
            if let Some(list) = braced(segment) {
                let list: Vec<_> = list.into_iter().collect();
                for path in list.split(|token| is_mark(token, ',')) {
                    self.follow(file, module, at.clone(), path);
                }
                return after;
            }
            match segment.to_string().as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                name => at.push(name.into()),
            }
            match after {
                [a, b, more @ ..] if is_mark(a, ':') && is_mark(b, ':') => tokens = more,
                _ => {
                    self.note(file, module, at.first().map_or(EVERYTHING, String::as_str));
                    return after;
                }
            }
        }
        tokens
    }

    fn note(&mut self, file: &str, module: &[String], used: &str) {
        if let Some(top) = module.first()
            && top != used
        {
            let known = self.by_module.entry(top.clone()).or_default();
            known.entry(used.into()).or_insert_with(|| file.into());
        }
    }
}

fn braced(token: &TokenTree) -> Option<TokenStream> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group.stream()),
        _ => None,
    }
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}
