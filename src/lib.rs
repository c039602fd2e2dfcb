//! A Cluster API runtime extension that defaults and checks cluster networks.
//!
//! The supported interface is the command line, the hooks and the gRPC API. `docs/architecture.md` maps the layers.

mod alloc;
mod capi;
mod change;
mod cli;
mod distro;
mod files;
#[cfg(fuzzing)]
pub mod fuzz;
mod json;
mod live;
mod neighbours;
mod net;
mod network;
mod plan;
mod rules;
mod server;
mod text;
mod twin;

pub use cli::run;
