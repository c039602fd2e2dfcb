//! The files that a bootstrap template writes on its machines.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// The text of one, if the template holds it.
pub fn file_content(file: &Value) -> Option<Cow<'_, str>> {
    let content = file["content"].as_str()?;
    if file["encoding"] != "base64" {
        return Some(content.into());
    }
    let bytes = BASE64_STANDARD
        .decode(content.replace(char::is_whitespace, ""))
        .ok()?;
    String::from_utf8(bytes).ok().map(Into::into)
}
