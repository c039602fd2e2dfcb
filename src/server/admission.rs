//! The validating webhooks: from an AdmissionReview to findings, and back.

use kube::core::admission::AdmissionResponse;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Live;
use super::hooks::rule_names;
use super::metrics::Metrics;
use super::routes::{Answer, Hook, Outcome};
use crate::capi::{self, EXTENSION_NAME, Key, parse_small};
use crate::live::admit::{self, UserInfo, registration};
use crate::live::in_time;
use crate::rules::{Finding, summary};
use crate::text::count;

/// Each has two parsed and two compiled classes in memory. The others wait as unparsed bodies.
pub const MAX_CONCURRENT_CLASS_EDITS: usize = 4;

/// kube's own type insists on fields that classnet does not read, and a caller that leaves them out gets an answer.
#[derive(Deserialize)]
#[serde(expecting = "an AdmissionReview")]
struct Review {
    request: Request,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    uid: String,
    name: String,
    namespace: String,
    sub_resource: String,
    user_info: UserInfo,
    object: Value,
    old_object: Value,
}

pub(super) async fn answer(live: &Live, metrics: &Metrics, hook: Hook, body: &[u8]) -> Answer {
    let _permit = match hook {
        // Without a permit the deadline has passed, so the edit fails at its first API request.
        Hook::ValidateClusterClass | Hook::ValidateExtensionConfig => {
            in_time(async { Ok(live.class_edit_permits.acquire().await?) })
                .await
                .ok()
        }
        _ => None,
    };
    let request = match parse_small::<Review>(body) {
        Ok(review) => review.request,
        Err(why) => {
            let response = refusal("", 400, why);
            return Answer::new(Outcome::Failed, &response.into_review())
                .because("the request cannot be read");
        }
    };
    let uid = request.uid.clone();
    let key = Key::new(&request.namespace, &request.name);
    let outcome = match check_registration(live, hook, &request).await {
        Ok(Some(why)) => {
            let response = refusal(&uid, 403, why).into_review();
            return Answer::new(Outcome::Denied, &response)
                .because("Cluster API could not call classnet for what names it")
                .about(key);
        }
        Ok(None) => judge(live, hook, request).await,
        Err(why) => Err(why),
    };
    let answer = match outcome {
        Ok(findings) => {
            metrics.count_findings(&findings);
            verdict(&uid, hook, &findings).because(rule_names(&findings))
        }
        Err(why) => {
            let response = refusal(&uid, 503, format!("classnet cannot check this: {why}"));
            Answer::new(Outcome::Failed, &response.into_review()).because(why)
        }
    };
    answer.about(key)
}

/// The reason for a refusal, if there is one.
async fn check_registration(
    live: &Live,
    hook: Hook,
    request: &Request,
) -> Result<Option<String>, String> {
    let (api, new, old) = (&live.api, &request.object, &request.old_object);
    match hook {
        Hook::ValidateNamespace => {
            let refusal = if new["kind"] == "Cluster" {
                in_time(registration::cluster_namespace(api, &read(new.clone())?)).await
            } else {
                in_time(registration::class_namespace(api, &read(new.clone())?)).await
            };
            // This webhook sees objects that have not opted in, and they never wait for classnet.
            Ok(refusal.unwrap_or_else(|why| {
                tracing::warn!(error = why, "cannot tell whether a namespace is selected");
                None
            }))
        }
        Hook::ValidateExtensionConfig if request.name == EXTENSION_NAME => {
            if new.is_null() {
                in_time(registration::removal(api, old)).await
            } else {
                in_time(registration::selector(api, &live.dealer, new, old)).await
            }
        }
        _ => Ok(None),
    }
}

async fn judge(live: &Live, hook: Hook, request: Request) -> Result<Vec<Finding>, String> {
    let Request {
        object,
        old_object,
        sub_resource,
        user_info,
        ..
    } = request;
    let is_going = object.is_null() || !object["metadata"]["deletionTimestamp"].is_null();
    if is_going || !sub_resource.is_empty() {
        return Ok(Vec::new());
    }
    match hook {
        Hook::ValidateCluster => {
            admit::cluster(
                &live.api,
                &live.dealer,
                &user_info,
                read(object)?,
                read(old_object)?,
            )
            .await
        }
        Hook::ValidateExtensionConfig => {
            admit::extension_config(&live.api, &live.dealer, read(object)?, read(old_object)?).await
        }
        Hook::ValidateNamespace => Ok(Vec::new()),
        _ if old_object["spec"] == object["spec"] => Ok(Vec::new()),
        _ => admit::class(&live.api, &live.dealer, read(object)?, read(old_object)?).await,
    }
}

fn read<T: DeserializeOwned>(object: Value) -> Result<T, String> {
    capi::read(object).map_err(|error| error.to_string())
}

fn verdict(uid: &str, hook: Hook, findings: &[Finding]) -> Answer {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.is_error());
    let mut message = summary(findings, "\n").unwrap_or_default();
    if hook != Hook::ValidateCluster {
        let annotation = capi::WAIVE_ANNOTATION;
        message += &format!(
            "\nTo go ahead anyway, annotate this object with {annotation}: {}",
            rule_names(findings)
        );
    }
    let mut response = refusal(
        uid,
        403,
        format!(
            "classnet found {}:\n{message}",
            count(errors.len(), "error")
        ),
    );
    let mut outcome = Outcome::Denied;
    if errors.is_empty() {
        response.allowed = true;
        response.result = Default::default();
        outcome = Outcome::Ok;
    }
    // The API server drops a warning that has a control character.
    let one_line = |finding: &&Finding| finding.to_string().replace(char::is_control, " ");
    response.warnings = Some(warnings.iter().map(one_line).collect());
    Answer::new(outcome, &response.into_review())
}

fn refusal(uid: &str, code: u16, message: String) -> AdmissionResponse {
    let mut response = AdmissionResponse::invalid("");
    response.uid = uid.into();
    response.result = Default::default();
    response.result.code = code;
    response.deny(message)
}
