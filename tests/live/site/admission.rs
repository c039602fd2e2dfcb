//! The API server's part: a write passes classnet's webhook before it is stored. What is forced does not.

use serde_json::{Value, json};

use super::{Site, fields};
use crate::api::{Place, owners};
use crate::support::fixtures::Setup;
use crate::support::{assert_has, items, text};

/// A webhook's answer.
#[derive(Debug)]
#[must_use]
pub struct Admission {
    pub is_allowed: bool,
    pub message: String,
    pub warnings: Vec<String>,
}

impl Admission {
    #[track_caller]
    pub fn admitted(&self) -> &Self {
        assert!(self.is_allowed, "refused: {}", self.message);
        self
    }

    /// The message of a refusal under that rule.
    #[track_caller]
    pub fn refused(&self, rule: &str) -> &str {
        assert!(!self.is_allowed, "admitted despite {rule}: {self:#?}");
        assert_has(&self.message, &[&format!("[{rule}]")]);
        &self.message
    }

    /// The warnings of that rule, on a write that was admitted.
    #[track_caller]
    pub fn warned(&self, rule: &str) -> String {
        let warnings = self.admitted().warnings_of(rule);
        assert!(!warnings.is_empty(), "no warning of {rule}: {self:#?}");
        warnings.join("\n")
    }

    #[track_caller]
    pub fn not_warned(&self, rule: &str) {
        let warnings = self.admitted().warnings_of(rule);
        assert!(warnings.is_empty(), "{warnings:#?}");
    }

    fn warnings_of(&self, rule: &str) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        warnings.retain(|warning| warning.contains(&format!("[{rule}]")));
        warnings
    }
}

impl Site {
    /// Creates the object, or replaces the one of its name, if the webhook agrees.
    pub fn write(&self, mut object: Value) -> Admission {
        let old = self.prepare(&mut object);
        let admission = self.review(&route_of(&object), old.as_ref(), Some(&object));
        if admission.is_allowed {
            self.api.put(object);
        }
        admission
    }

    /// What the webhook that sees every namespace says to a create.
    pub fn review_namespace(&self, object: &Value) -> Admission {
        self.review("validate-namespace", None, Some(object))
    }

    pub fn review_deletion(&self, object: &Value) -> Admission {
        self.review(&route_of(object), Some(object), None)
    }

    pub fn force(&self, mut object: Value) {
        self.prepare(&mut object);
        self.api.put(object);
    }

    /// The templates, then the class.
    pub fn apply_class(&self, setup: &Setup) -> Admission {
        let mut objects = setup.class();
        let class = objects.pop().unwrap();
        for template in objects {
            self.force(template);
        }
        self.write(class)
    }

    pub fn force_class(&self, setup: &Setup) {
        for object in setup.class() {
            self.force(object);
        }
    }

    /// Gives the ExtensionConfig exactly these settings.
    pub fn apply_config(&self, settings: &str) -> Admission {
        self.write(Self::config(settings))
    }

    pub fn force_config(&self, settings: &str) {
        self.force(Self::config(settings));
    }

    pub fn config(settings: &str) -> Value {
        let service = json!({"name": "classnet", "namespace": "classnet-system"});
        json!({
            "apiVersion": "runtime.cluster.x-k8s.io/v1beta2",
            "kind": "ExtensionConfig",
            "metadata": {"name": "classnet"},
            "spec": {"clientConfig": {"service": service}, "settings": fields(settings)},
        })
    }

    pub fn apply_cluster(&self, setup: &Setup) -> Admission {
        self.write(self.applied(setup))
    }

    pub fn force_cluster(&self, setup: &Setup) {
        self.force(self.applied(setup));
    }

    /// As with `kubectl apply`, the topology is the file's, and what others wrote stays.
    pub fn applied(&self, setup: &Setup) -> Value {
        let mut file = setup.cluster();
        default_namespace(&mut file);
        let Some(mut cluster) = self.api.get(&Place::of(&file)) else {
            return file;
        };
        cluster["spec"].as_object_mut().unwrap().remove("topology");
        json_patch::merge(&mut cluster, &file);
        cluster
    }

    /// A merge patch of a Cluster.
    pub fn edit(&self, name: &str, patch: &str) -> Admission {
        self.write(self.edited(name, patch))
    }

    pub fn force_edit(&self, name: &str, patch: &str) {
        self.force(self.edited(name, patch));
    }

    fn edited(&self, name: &str, patch: &str) -> Value {
        let mut cluster = self.cluster(name);
        json_patch::merge(&mut cluster, &fields(patch));
        cluster
    }

    /// Creates a Cluster from a copy of one that ran, as `clusterctl move` or a backup tool does.
    pub fn restore(&self, copy: &Value) -> Admission {
        assert!(self.api.get(&Place::of(copy)).is_none());
        let mut cluster = copy.clone();
        let gone = fields("metadata: {resourceVersion: null, managedFields: null}");
        json_patch::merge(&mut cluster, &gone);
        self.write(cluster)
    }

    /// Fills in what the API server does before it calls a webhook, and returns the stored object.
    fn prepare(&self, object: &mut Value) -> Option<Value> {
        default_namespace(object);
        let old = self.api.get(&Place::of(object));
        if let Some(old) = &old {
            for key in ["uid", "resourceVersion"] {
                object["metadata"][key] = old["metadata"][key].clone();
            }
        } else {
            object["metadata"]["uid"] = self.api.new_uid().into();
        }
        owners::note_update(old.as_ref().unwrap_or(&Value::Null), object, "kubectl");
        old
    }

    fn review(&self, path: &str, old: Option<&Value>, new: Option<&Value>) -> Admission {
        let object = new.or(old).unwrap();
        let place = Place::of(object);
        let kind = text(&object["kind"]);
        let (group, version) = text(&object["apiVersion"]).split_once('/').unwrap();
        let operation = match (old, new) {
            (None, _) => "CREATE",
            (_, None) => "DELETE",
            _ => "UPDATE",
        };
        let uid = self.api.new_uid();
        let mut request = json!({
            "uid": uid,
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": place.plural},
            "name": place.name,
            "operation": operation,
            "userInfo": {"username": self.user},
            "object": new,
            "oldObject": old,
            "dryRun": false,
        });
        if !place.namespace.is_empty() {
            request["namespace"] = place.namespace.into();
        }
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});

        let replica = self.replica();
        let url = format!("https://127.0.0.1:{}/{path}", replica.port);
        let answer = replica.client.post(url).json(&review).send().unwrap();
        let answer: Value = answer.error_for_status().unwrap().json().unwrap();
        let response = &answer["response"];
        assert_eq!(response["uid"], uid, "{answer}");
        let message = response["status"]["message"].as_str().unwrap_or_default();
        let warnings = items(&response["warnings"]).iter();
        Admission {
            is_allowed: response["allowed"] == true,
            message: message.into(),
            warnings: warnings.map(|warning| text(warning).into()).collect(),
        }
    }
}

fn route_of(object: &Value) -> String {
    format!("validate-{}", text(&object["kind"]).to_lowercase())
}

fn default_namespace(object: &mut Value) {
    if object["kind"] != "ExtensionConfig" && object["metadata"]["namespace"].is_null() {
        object["metadata"]["namespace"] = "default".into();
    }
}
