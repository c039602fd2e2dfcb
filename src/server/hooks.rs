//! Discovery and the three topology hooks.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Shared;
use super::routes::{Answer, Hook, Outcome};
use crate::capi::{HOOKS_API_VERSION, TopologyRequest, parse_small};
use crate::distro::{self, ForChecks, ForPatches};
use crate::json::to_bytes;
use crate::live::{judge_reconcile, run_with_shared_deadline};
use crate::network::settings::{Settings, Use};
use crate::network::{Defaults, variable_definitions};
use crate::plan::Plan;
use crate::rules::{self, Finding, INVALID_SETTING, Occasion};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a, T> {
    api_version: &'static str,
    kind: String,
    status: &'static str,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    #[serde(flatten)]
    fields: T,
}

pub(super) fn success(
    hook: Hook,
    outcome: Outcome,
    message: &str,
    fields: impl Serialize,
) -> Answer {
    let kind = format!("{}Response", hook.name());
    Answer::new(
        outcome,
        &Response {
            api_version: HOOKS_API_VERSION,
            kind,
            status: "Success",
            message,
            fields,
        },
    )
}

pub(super) fn failure(hook: Hook, outcome: Outcome, message: &str) -> Answer {
    let kind = format!("{}Response", hook.name());
    Answer::new(
        outcome,
        &Response {
            api_version: HOOKS_API_VERSION,
            kind,
            status: "Failure",
            message,
            fields: (),
        },
    )
}

/// The cause may quote the request, so only the caller gets it.
pub(super) fn unreadable(hook: Hook, why: &str) -> Answer {
    failure(hook, Outcome::Failed, why).because("the request cannot be read")
}

/// The names of the errors, for a log line.
pub(super) fn rule_names(findings: &[Finding]) -> String {
    findings
        .iter()
        .filter(|finding| finding.is_error())
        .map(|finding| finding.rule)
        .dedup()
        .join(",")
}

pub(super) fn discovery(is_live: bool) -> Answer {
    let mut handlers = Vec::new();
    for hook in Hook::offered(is_live) {
        let Some(name) = hook.handler() else { continue };
        // Cluster API calls a lifecycle hook for Clusters of every class, so an outage must not fail that call.
        // classnet's own Clusters wait all the same: to go on without patches would replace their machines.
        let failure_policy = if hook.is_lifecycle() {
            "Ignore"
        } else {
            "Fail"
        };
        handlers.push(json!({
            "name": name,
            "requestHook": {"apiVersion": HOOKS_API_VERSION, "hook": hook.name()},
            "timeoutSeconds": 10,
            "failurePolicy": failure_policy,
        }));
    }
    success(
        Hook::Discovery,
        Outcome::Ok,
        "",
        json!({"handlers": handlers}),
    )
}

pub(super) fn discover_variables(body: &[u8]) -> Answer {
    const HOOK: Hook = Hook::DiscoverVariables;
    #[derive(Deserialize)]
    #[serde(expecting = "a request object")]
    struct Request {
        settings: Option<Settings>,
    }
    let defaults = match parse_small::<Request>(body) {
        Ok(request) => Defaults::parse(&request.settings.unwrap_or_default()),
        Err(why) => return unreadable(HOOK, &why),
    };
    // Without its variables a class's Clusters cannot even be paused, so only a wrong name is a reason to fail.
    if let Some(error) = defaults
        .errors
        .iter()
        .find(|error| error.meant_for == Use::VariableNames)
    {
        return failure(HOOK, Outcome::Denied, &error.to_string()).because(INVALID_SETTING.name);
    }
    let variables = variable_definitions(&defaults);
    success(HOOK, Outcome::Ok, "", json!({"variables": variables}))
}

pub(super) fn generate_patches(body: &[u8], is_standalone: bool) -> Answer {
    const HOOK: Hook = Hook::GeneratePatches;
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Item<'a> {
        uid: &'a str,
        patch_type: &'static str,
        patch: String,
    }
    #[derive(Serialize)]
    struct Items<'a> {
        items: Vec<Item<'a>>,
    }
    let TopologyRequest { settings, topology } = match TopologyRequest::parse::<ForPatches>(body) {
        Ok(request) => request,
        Err(why) => return unreadable(HOOK, &why),
    };
    let key = topology.cluster.key();
    let patches =
        match distro::generate(&topology, body, &Defaults::parse(&settings), is_standalone) {
            Ok(patches) => patches,
            // Before v1.14 the log is the only place where anyone sees this. It quotes nothing but classnet's own values.
            Err(why) => return failure(HOOK, Outcome::Denied, &why).because(why).about(key),
        };
    let items = patches.iter().map(|patch| Item {
        uid: &topology.items[patch.item].uid,
        patch_type: "JSONPatch",
        patch: BASE64_STANDARD.encode(to_bytes(&patch.patch)),
    });
    success(
        HOOK,
        Outcome::Ok,
        "",
        Items {
            items: items.collect(),
        },
    )
    .about(key)
}

pub(super) async fn validate_topology(shared: &Shared, body: &[u8]) -> Answer {
    const HOOK: Hook = Hook::ValidateTopology;
    let request = match TopologyRequest::parse::<ForChecks>(body) {
        Ok(request) => request,
        Err(why) => return unreadable(HOOK, &why),
    };
    let key = request.topology.cluster.key();
    let plan = Plan::of_request(request, shared.live.is_none());
    let findings = match &shared.live {
        Some(live) => {
            let findings =
                judge_reconcile(&live.api, &live.dealer, &live.events, &live.turns, plan);
            Box::pin(run_with_shared_deadline(findings)).await
        }
        None => Ok(rules::judge(plan.findings, Occasion::Standalone)),
    };
    let findings = match findings {
        Ok(findings) => findings,
        Err(why) => {
            let message = format!(
                "classnet cannot tell whether this Cluster is new and lacks its network: {why}"
            );
            return failure(HOOK, Outcome::Failed, &message)
                .because(why)
                .about(key);
        }
    };
    shared.metrics.count_findings(&findings);
    if let Some(message) = rules::summary(&findings, " ") {
        return failure(HOOK, Outcome::Denied, &message)
            .because(rule_names(&findings))
            .about(key);
    }
    // A limit that cannot be read was not checked, and a standalone server has no other place to say so.
    let ignored = findings
        .iter()
        .filter(|finding| finding.rule == INVALID_SETTING.name)
        .join(" ");
    if !ignored.is_empty() {
        tracing::warn!(cluster = %key, ignored, "went on without a setting");
    }
    success(HOOK, Outcome::Ok, &ignored, ()).about(key)
}
