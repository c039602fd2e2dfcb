//! OpenAPI schemas and their one validator, for both Cluster API's CRDs and a class's variables.

mod formats;
mod go_regex;
mod node;
mod table;
mod tables;
mod unknown_field;
mod validator;
mod violation;

pub use go_regex::go_regex;
pub use node::{Pattern, Rule, Schema};
pub use table::{Crd, CrdKind};
pub(super) use tables::TABLES;
pub use unknown_field::UnknownField;
pub use validator::validate_variable;
pub use violation::{Segment, Violation, ViolationKind, format_path};
