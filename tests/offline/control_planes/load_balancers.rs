//! Ports and addresses that a provider's load balancer cannot reach.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::rules;
use crate::support::cli::classnet;
use crate::support::fixtures::setup;
use crate::support::yaml;

/// Stands for kubeadm's settings of an API server on port 443.
const ON_443: &str = "controlPlane: {initConfiguration: {localAPIEndpoint: {bindPort: 443}}, \
    joinConfiguration: {controlPlane: {localAPIEndpoint: {bindPort: 443}}}}";
/// Stands for `spec.clusterNetwork.apiServerPort: 443`.
const API_443: &str = "cluster: {spec: {clusterNetwork: {apiServerPort: 443}}}";

#[test]
fn each_case_has_exactly_its_findings() {
    let table: BTreeMap<String, BTreeMap<String, String>> =
        serde_json::from_value(yaml(include_str!("load_balancers.yaml"))).unwrap();
    table.par_iter().for_each(|(provider, cases)| {
        for (case, expected) in cases {
            let changes = case.replace("ON_443", ON_443).replace("API_443", API_443);
            let output = classnet(
                "check",
                &setup(&format!("provider: {provider}")).with(&changes).all(),
            );
            assert_eq!(
                rules(&output),
                *expected,
                "{provider}, {case}: {}",
                output.out
            );
        }
    });
}
