//! The commands, run on files, and the layout of the source.

#[path = "../support/mod.rs"]
mod support;

mod address_conflicts;
mod cases;
mod classless;
mod control_planes;
mod corpus;
mod coverage;
mod docs;
mod files;
mod fixtures;
mod flux;
mod git;
mod inventory;
mod kubeadm_edits;
mod layout;
mod limits;
mod neighbours;
mod output;
mod patches_and_variables;
mod pools;
mod procedures;
mod pull_requests;
mod repair;
mod repositories;
mod rules;
mod running_clusters;
mod slips;
mod stalls;
mod topology_edits;
mod twin;
mod wording;
