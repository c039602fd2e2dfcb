//! The work of the validating webhooks. They read, and never write.

mod class;
mod cluster;
mod impact;
mod origin;
pub mod registration;

pub use class::{class, extension_config};
pub use cluster::cluster;
pub use origin::UserInfo;
