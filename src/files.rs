//! From text to documents, and from documents to a workspace of classes and Clusters.

mod dealing;
mod home;
mod inventory;
mod locate;
mod object;
mod parallel;
mod placeholder;
mod reading;
mod redaction;
pub mod report;
mod resource_set;
mod rewrite;
pub mod signs;
mod skipped;
mod source;
mod surroundings;
mod unknown;
mod unreadable;
mod unset;
mod workspace;

pub use dealing::Earlier;
pub use home::{Build, Home, Label};
pub use inventory::{Inventory, RunningNames};
pub use locate::{Location, Locator, Trace, origins};
pub use object::{Entry, Object};
pub use parallel::{judge_each, piece_size};
pub use placeholder::{ScopedValue, ScopedValues, Values};
pub use reading::{documents, read, readable_documents};
pub use redaction::{REDACTED, SensitiveValues, mask_url_passwords, redact_value, visit_strings};
pub use rewrite::{Revision, rewrite};
pub use skipped::Skipped;
pub use source::{Limits, Source, Substitution};
pub use workspace::{ClasslessCluster, ReadyCluster, Workspace, free_in_background};
