//! One reconcile of a Cluster's topology.

use serde_json::{Value, json};

use super::Site;
use crate::support::server::{PATCHES, VALIDATE, apply_patches};
use crate::support::{assert_has, items, text};

const VARIABLES: &str = "discovervariables/variables-v1";

/// Who is still a minor version behind the topology, as during an upgrade.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behind {
    Nobody,
    Workers,
    Everyone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// `variables-v1` fails, or does not define a variable that the Cluster has.
    Variables,
    Patches,
    Validation,
}

/// Where and why a reconcile fails.
#[derive(Debug)]
pub struct Stall {
    pub stage: Stage,
    pub message: String,
}

/// The patched kubeadm settings. A change of them replaces machines.
#[derive(Debug, PartialEq)]
pub struct Templates {
    pub control_plane: Value,
    pub workers: Vec<Value>,
}

impl Site {
    #[track_caller]
    pub fn reconciled(&self, name: &str) -> Templates {
        match self.reconcile(&self.cluster(name), Behind::Nobody) {
            Ok(templates) => templates,
            Err(stall) => panic!("{name} stalls: {stall:?}"),
        }
    }

    #[track_caller]
    pub fn stall(&self, name: &str) -> Stall {
        let outcome = self.reconcile(&self.cluster(name), Behind::Nobody);
        outcome.expect_err("the reconcile succeeds")
    }

    /// The message with which `validate-v1` fails for that rule.
    #[track_caller]
    pub fn stalled(&self, name: &str, rule: &str) -> String {
        let stall = self.stall(name);
        assert_eq!(stall.stage, Stage::Validation, "{stall:?}");
        assert_has(&stall.message, &[&format!("[{rule}]")]);
        stall.message
    }

    pub fn reconcile(&self, cluster: &Value, behind: Behind) -> Result<Templates, Stall> {
        self.check_variables(cluster)?;
        let mut request = self.topology_request(cluster, behind);
        if !request["settings"].is_null() {
            let patches = self.call(Stage::Patches, PATCHES, &request)?;
            request = apply_patches(request, &patches);
            request["kind"] = "ValidateTopologyRequest".into();
            for item in request["items"].as_array_mut().unwrap() {
                item.as_object_mut().unwrap().remove("uid");
            }
            self.call(Stage::Validation, VALIDATE, &request)?;
        }
        let spec = |item: &Value| item["object"]["spec"]["template"]["spec"].clone();
        let [_, control_plane, workers @ ..] = items(&request["items"]) else {
            panic!("the request has no control plane");
        };
        Ok(Templates {
            control_plane: spec(control_plane)["kubeadmConfigSpec"].clone(),
            workers: workers.iter().map(spec).collect(),
        })
    }

    /// Cluster API neither admits nor reconciles a Cluster with a variable that nothing defines.
    pub fn check_variables(&self, cluster: &Value) -> Result<(), Stall> {
        let class = self.class_of(cluster);
        let mut defined = items(&class["spec"]["variables"]).to_vec();
        if let Some(settings) = self.settings_of(&class) {
            let request = json!({"kind": "DiscoverVariablesRequest", "settings": settings});
            let response = self.call(Stage::Variables, VARIABLES, &request)?;
            defined.extend_from_slice(items(&response["variables"]));
        }
        let topology = &cluster["spec"]["topology"];
        let mut used = items(&topology["variables"]).to_vec();
        used.extend_from_slice(items(&topology["controlPlane"]["variables"]["overrides"]));
        for group in items(&topology["workers"]["machineDeployments"]) {
            used.extend_from_slice(items(&group["variables"]["overrides"]));
        }
        for variable in used {
            if !defined.iter().any(|it| it["name"] == variable["name"]) {
                return Err(Stall {
                    stage: Stage::Variables,
                    message: format!("the variable {} is not defined", variable["name"]),
                });
            }
        }
        Ok(())
    }

    fn call(&self, stage: Stage, hook: &str, request: &Value) -> Result<Value, Stall> {
        let response = self.replica().call(hook, request);
        if response["status"] == "Success" {
            return Ok(response);
        }
        let message = text(&response["message"]).into();
        Err(Stall { stage, message })
    }
}
