//! One Cluster of a workspace, with all that it takes to work it out.

use serde::Deserialize;

use crate::alloc::Grant;
use crate::capi::{ApiEndpoint, Class, Cluster, Reference};
use crate::files::surroundings::Surroundings;
use crate::files::{Entry, Inventory};
use crate::net::Endpoint;
use crate::plan::{CompiledClass, Objects, Plan, Shared};
use crate::rules::Stage;

/// A Cluster with all that it takes to work it out.
#[derive(Clone, Copy)]
pub struct ReadyCluster<'a> {
    pub entry: &'a Entry<Cluster>,
    pub class: &'a Entry<Class>,
    pub compiled: &'a CompiledClass,
    pub grant: Option<&'a Grant>,
    pub(super) inventory: &'a Inventory,
    pub(super) surroundings: &'a Surroundings,
}

/// A Cluster without a class, with all that it takes to work it out.
#[derive(Clone, Copy)]
pub struct ClasslessCluster<'a> {
    pub entry: &'a Entry<Cluster>,
    pub(super) inventory: &'a Inventory,
    pub(super) groups: &'a [Reference],
    pub(super) shared: &'a Shared,
    pub(super) surroundings: &'a Surroundings,
}

impl ReadyCluster<'_> {
    /// The Cluster.
    pub fn cluster(&self) -> &Cluster {
        &self.entry.object
    }

    /// Works it out, with its provisional blocks, its collisions and its add-ons.
    pub fn plan(&self) -> Plan {
        let plan = self
            .compiled
            .finish(self.cluster(), self.grant.unwrap_or(&Grant::default()));
        self.among_neighbours(plan)
    }

    /// A plan of this Cluster, with what its neighbours have against it.
    pub fn among_neighbours(&self, mut plan: Plan) -> Plan {
        self.surroundings.add_to(&mut plan, self.entry);
        self.inventory
            .exclude_unknown(&mut plan, self.entry, Some(self.class));
        plan
    }
}

impl<'a> ClasslessCluster<'a> {
    /// What it is made of.
    pub fn objects(self) -> Objects<'a> {
        let find = move |reference: &Reference| self.inventory.part(self.entry, reference);
        Objects {
            groups: self.groups.iter().filter_map(find).collect(),
            find: Box::new(find),
        }
    }

    /// Works it out. It has its references from the start, so only its metadata shows that it runs.
    pub fn plan(self) -> Plan {
        match self.entry.object.was_stored() {
            true => self.plan_at(Stage::Running),
            false => self.plan_at(Stage::New),
        }
    }

    /// The same for a Cluster that is known to have come this far.
    pub fn plan_at(self, stage: Stage) -> Plan {
        let mut plan = self
            .shared
            .plan_objects(&self.entry.object, &self.objects(), stage);
        self.surroundings.add_to(&mut plan, self.entry);
        self.inventory.exclude_unknown(&mut plan, self.entry, None);
        plan
    }

    /// Its own, or else its infrastructure cluster's.
    pub(super) fn endpoint(self) -> Option<Endpoint> {
        let spec = &self.entry.object.spec;
        let of_provider = || {
            let provider = self
                .inventory
                .part(self.entry, spec.infrastructure_ref.as_ref()?)?;
            ApiEndpoint::deserialize(&provider["spec"]["controlPlaneEndpoint"])
                .ok()?
                .parsed()
        };
        let endpoint = spec.control_plane_endpoint.parsed().or_else(of_provider)?;
        Some(endpoint.or_port(spec.cluster_network.port()))
    }
}
