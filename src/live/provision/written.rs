//! All that classnet writes into a new Cluster.

use anyhow::Context;
use serde_json::json;

use crate::alloc::{Need, Want};
use crate::capi::{ApiEndpoint, Cluster, ClusterNetwork, Published, RECORD_ANNOTATION};
use crate::live::Lookup;
use crate::live::api::capi_resource;
use crate::network::{
    Delivered, Input, Network, Record, Source, endpoint_by_author, written_by_author,
};
use crate::plan::Plan;

/// Whether `spec` has the ranges and the domain of the network record. A value from a template need not be there.
pub fn matches_record(spec: &ClusterNetwork, recorded: &Delivered) -> bool {
    let (spec, recorded) = (Network::of_spec(spec, &mut Vec::new()), &recorded.network);
    Network::IN_SPEC.into_iter().all(|input| {
        recorded.origin(input) == Some(Source::Template)
            || spec.value(input) == recorded.value(input)
    })
}

/// One state of those fields.
#[derive(PartialEq)]
pub struct Written {
    pub network: ClusterNetwork,
    endpoint: ApiEndpoint,
    record: Option<String>,
    published: Published,
}

impl Written {
    /// As a Cluster has them.
    pub fn of(cluster: &Cluster) -> Self {
        Self {
            network: cluster.spec.cluster_network.clone(),
            endpoint: cluster.spec.control_plane_endpoint.clone(),
            record: cluster.record().map(Into::into),
            published: cluster.published(),
        }
    }

    /// As its plan wants them.
    pub fn wanted(plan: &Plan) -> Self {
        let cluster = &plan.facts.topology.cluster;
        Self {
            network: cluster.network.clone(),
            endpoint: plan.facts.context.own_endpoint.clone(),
            record: cluster.record.clone(),
            published: cluster.published.clone(),
        }
    }

    /// As its author left them.
    pub fn by_author(cluster: &Cluster, record: &Record) -> Self {
        Self {
            network: written_by_author(cluster, record),
            endpoint: endpoint_by_author(cluster, record),
            record: None,
            published: Published::default(),
        }
    }

    /// Whether it lacks the pod range of `expected`, or a block or an endpoint that `want` takes from a pool.
    pub fn lacks_allocation_of(&self, expected: &Self, want: &Want) -> bool {
        let uses_service_pool = want
            .pools
            .iter()
            .any(|(input, _)| *input == Input::Services);
        (self.network.pods.cidr_blocks.is_empty() && !expected.network.pods.cidr_blocks.is_empty())
            || (self.network.services.cidr_blocks.is_empty() && uses_service_pool)
            || (self.endpoint.host.is_empty() && want.endpoint != Need::Nothing)
    }

    /// Whether another copy of the Cluster has all that the patches read.
    pub fn is_seen_by(&self, copy: &Cluster) -> bool {
        copy.spec.cluster_network.to_merge_patch() == self.network.to_merge_patch()
            && copy.record() == self.record.as_deref()
            && copy.published() == self.published
    }

    /// One update for all. False if the Cluster has changed since it was read.
    pub async fn write(&self, lookup: Lookup<'_>, cluster: &Cluster) -> anyhow::Result<bool> {
        let is_empty = self.network == ClusterNetwork::default();
        let mut patch = json!({
            "metadata": {"annotations": {RECORD_ANNOTATION: self.record}},
            "spec": {"clusterNetwork": (!is_empty).then(|| self.network.to_merge_patch())},
        });
        for (name, value) in self.published.entries() {
            patch["metadata"]["annotations"][name] = value.into();
        }
        if self.endpoint != cluster.spec.control_plane_endpoint {
            patch["spec"]["controlPlaneEndpoint"] = self.endpoint.to_merge_patch();
        }
        let clusters = capi_resource(lookup.capi, "Cluster");
        let metadata = &cluster.metadata;
        let key = metadata.key();
        let written = lookup
            .api
            .patch(&clusters, &key, &metadata.resource_version, patch)
            .await;
        written.context("cannot write the Cluster")
    }
}
