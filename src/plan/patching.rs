//! A class's patches on one Cluster: the twin runs the inline ones, and calls back for classnet's.

use std::sync::Arc;

use super::CompiledClass;
use crate::capi::{Cluster, ClusterBuiltin, Topology};
use crate::distro::{self, ItemPatch};
use crate::network::Record;
use crate::rules::twin::PATCH_FAILED;
use crate::rules::{self, Field, Finding};
use crate::twin;

/// The templates before the patches, and what is wrong with the Cluster's variables and groups.
pub struct Unpatched<'a> {
    pub request: twin::Request<'a>,
    troubles: Vec<twin::Trouble>,
}

/// The templates after the patches, and what turned up on the way.
pub struct Patched {
    pub topology: Topology,
    pub patches: Vec<ItemPatch>,
    pub findings: Vec<Finding>,
    pub failure: Option<Finding>,
}

impl CompiledClass {
    /// All patches, or only classnet's if an inline one fails.
    pub(super) fn patch(&self, cluster: &Cluster, record: &Record) -> Patched {
        self.patch_from(self.unpatched(cluster), cluster, record)
    }

    pub(super) fn unpatched<'a>(&'a self, cluster: &'a Cluster) -> Unpatched<'a> {
        let mut troubles = Vec::new();
        let request = self.twin.request(cluster, &mut troubles);
        Unpatched { request, troubles }
    }

    /// The same for templates that were made before classnet wrote into the Cluster.
    pub(super) fn patch_from(
        &self,
        unpatched: Unpatched<'_>,
        cluster: &Cluster,
        record: &Record,
    ) -> Patched {
        let Unpatched {
            mut request,
            mut troubles,
        } = unpatched;
        request.topology.cluster = ClusterBuiltin::of(cluster);
        self.twin.check(cluster, &mut troubles);
        let mut ours = Ok(Vec::new());
        let outcome = self
            .twin
            .patch(cluster, &mut request, |external, topology| {
                if external.is_classnet() {
                    ours = self.run_classnet(topology, record, ours.clone().unwrap_or_default());
                }
            });
        let mut topology = request.topology;
        let mut failure = None;
        match outcome {
            Ok(mut lesser) => troubles.append(&mut lesser),
            Err(trouble) => {
                failure = Some(rules::twin::finding(&trouble));
                topology = self.twin.request(cluster, &mut Vec::new()).topology;
                if self.is_attached() {
                    ours = self.run_classnet(&mut topology, record, Vec::new());
                }
            }
        }
        if let Err(why) = &ours {
            let field = Field::class(self.policy.entry_field());
            failure
                .get_or_insert(PATCH_FAILED.finding(field, format!("classnet cannot patch {why}")));
        }
        Patched {
            topology,
            patches: ours.unwrap_or_default(),
            findings: troubles.iter().map(rules::twin::finding).collect(),
            failure,
        }
    }

    /// Adds its patches to `so_far`. What cannot be read is left out, since the rules report that better.
    fn run_classnet(
        &self,
        topology: &mut Topology,
        record: &Record,
        mut so_far: Vec<ItemPatch>,
    ) -> Result<Vec<ItemPatch>, String> {
        let desired = distro::desired(topology, &self.defaults, record.clone());
        for patch in distro::deliver(topology, &desired)? {
            let template = Arc::make_mut(&mut topology.items[patch.item].object);
            twin::apply_external(template, &patch.patch, topology.capi)
                .map_err(|error| error.to_string())?;
            so_far.push(patch);
        }
        Ok(so_far)
    }
}
