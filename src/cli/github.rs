//! Workflow commands, which GitHub Actions shows on a pull request's lines.

use super::output::Page;
use crate::files::Location;
use crate::files::report::Located;

/// One message on one line of a file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Annotation<'a> {
    /// `error`, `warning` or `notice`.
    pub level: &'static str,
    pub location: Option<&'a Location>,
    pub title: &'static str,
    pub message: String,
}

impl<'a> Annotation<'a> {
    pub fn of_finding(Located { finding, location }: &'a Located) -> Self {
        Self {
            level: finding.severity.into(),
            location: location.as_ref(),
            title: finding.rule,
            message: format!("{}.\nFix: {}", finding.message, finding.fix),
        }
    }

    /// `owners` says whom it is about.
    pub fn write(&self, page: &mut Page, owners: &str) {
        let mut properties = String::new();
        if let Some(at) = self.location {
            properties = format!("file={},", property(path_of(at)));
            for (name, number) in [("line", at.line), ("col", at.column)] {
                properties.extend(number.map(|number| format!("{name}={number},")));
            }
        }
        properties += &format!("title={}", self.title);
        let message = data(&format!("{owners}: {}", self.message));
        page.line(format!("::{} {properties}::{message}", self.level));
    }
}

/// CI systems match a path as text, so it must not start with `./`.
pub fn path_of(location: &Location) -> &str {
    location.file.trim_prefix("./")
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
