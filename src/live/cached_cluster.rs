//! A running Cluster as the watch cache keeps it for class edits: JSON text, which is far smaller than the parsed type.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::capi::{Cluster, LAST_APPLIED_ANNOTATION};
use crate::json::take;
use crate::network::Record;

/// Each is as large as the whole spec, and Cluster API hides them from patches.
const OMITTED_ANNOTATIONS: [&str; 2] =
    [LAST_APPLIED_ANNOTATION, "cluster.x-k8s.io/conversion-data"];

/// Everything that the evaluation of a running Cluster reads.
#[derive(PartialEq)]
pub struct CachedCluster {
    json: Box<str>,
    /// Equal for Clusters that differ only in their identity: name, namespace, UID, labels, the annotations that are
    /// not classnet's, and the names of the objects that they refer to.
    pub fingerprint: [u8; 32],
}

impl CachedCluster {
    /// `cluster` supplies the API version and the metadata.
    pub fn new(cluster: &Cluster, spec: Value) -> Self {
        let metadata = &cluster.metadata;
        let mut annotations = metadata.annotations.clone();
        annotations.retain(|key, _| !OMITTED_ANNOTATIONS.contains(&key.as_str()));
        let mut object = json!({
            "apiVersion": cluster.api_version,
            "metadata": {
                "name": metadata.name,
                "namespace": metadata.namespace,
                "uid": metadata.uid,
                "labels": metadata.labels,
                "annotations": annotations,
            },
        });
        object["spec"] = spec;
        let json = object.to_string().as_str().into();

        for reference in ["infrastructureRef", "controlPlaneRef"] {
            for field in ["name", "namespace"] {
                take(&mut object, &["spec", reference, field]);
            }
        }
        let record = match Record::read(cluster.record()) {
            Record::Known(mut recorded) => {
                recorded.uid.clear();
                Some(recorded.to_annotation())
            }
            _ => cluster.record().map(Into::into),
        };
        let published = cluster.published();
        object["metadata"] = json!([
            record,
            metadata.waived(),
            Vec::from_iter(published.entries())
        ]);
        Self {
            json,
            fingerprint: Sha256::digest(object.to_string()).into(),
        }
    }

    pub fn parse(&self) -> serde_json::Result<Cluster> {
        serde_json::from_str(&self.json)
    }
}
