//! The built server in live mode, against a fake Kubernetes API and a stand-in for Cluster API.

#[path = "../support/mod.rs"]
mod support;

mod api;
mod site;

mod building;
mod bystanders;
mod cached_admission;
mod claims;
mod class_edits;
mod cluster_edits;
mod collisions;
mod creating;
mod events;
mod holding;
mod model;
mod moves;
mod neighbours;
mod pool_settings;
mod procedures;
mod proxies;
mod reaching;
mod reconciling;
mod references;
mod registration;
mod settings;
mod timeouts;
mod upgrading;
mod watching;
mod workloads;
