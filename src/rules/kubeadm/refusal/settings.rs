//! What Cluster API's webhooks refuse in the kubeadm settings of both kinds of template.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Judge, is_set};
use crate::capi::{ApiVersion, Capi};
use crate::distro::kubeadm::{Section, to_v1beta2};

/// The lists whose items have one of two fields at most.
const EITHER: [(&str, &str, &str); 2] = [
    ("files", "content", "contentFrom"),
    ("users", "passwd", "passwdFrom"),
];

type Test = fn(&Value) -> bool;

/// What Ignition cannot do: a list, the field of its items, and the values meant.
const NOT_IN_IGNITION: [(&str, &str, Test); 5] = [
    ("diskSetup.filesystems", "partition", is_set),
    ("diskSetup.filesystems", "replaceFS", is_set),
    ("diskSetup.partitions", "tableType", |it| it == "mbr"),
    ("files", "encoding", |it| {
        it == "gzip" || it == "gzip+base64"
    }),
    ("users", "inactive", |it| it == true),
];

impl<'a> Judge<'a> {
    pub(super) fn check_settings(&mut self) {
        self.check_alternatives();
        self.check_file_paths();
        self.check_partitions();
        self.check_bootstrap_tokens();
        self.check_discovery_user();
        if self.spec.text(&["format"]) == Some("ignition") {
            self.check_ignition();
        } else if self.has_ignition_settings() {
            let cause = "must be ignition, as the template has Ignition settings";
            self.refuse_setting("format", cause, "Set format: ignition, or remove ignition.");
        }
    }

    /// The items of a list in the settings, each with its path.
    fn items(&self, list: &str) -> Vec<(String, &'a Value)> {
        let path: Vec<&str> = list.split('.').collect();
        let items = self.spec.get(&path).as_array().into_iter().flatten();
        let with_path = |(index, item)| (format!("{list}[{index}]"), item);
        items.enumerate().map(with_path).collect()
    }

    fn check_alternatives(&mut self) {
        for (list, one, other) in EITHER {
            for (path, item) in self.items(list) {
                if is_set(&item[one]) && is_set(&item[other]) {
                    let cause = format!("has both {one} and {other}");
                    self.refuse_setting(&path, &cause, "Keep one of them.");
                }
            }
        }
    }

    fn check_file_paths(&mut self) {
        let mut seen = BTreeSet::new();
        for (_, file) in self.items("files") {
            if let Some(path) = file["path"].as_str()
                && !seen.insert(path)
            {
                let fix = "Write each file once, even one that is appended to.";
                self.refuse_setting("files", &format!("repeats the path {path}"), fix);
            }
        }
    }

    fn check_partitions(&mut self) {
        for (path, partition) in self.items("diskSetup.partitions") {
            // v1beta1 does not require the field, and its conversion to v1beta2 does.
            let is_converted = self.spec.api == ApiVersion::V1Beta1 && self.capi > Capi::OLDEST;
            if is_converted && partition["layout"].is_null() {
                self.refuse_setting(&path, "has no layout", "Set layout.");
            }
            let shares = crate::json::items(&partition["diskLayout"]);
            let percentages = shares.iter().filter_map(|it| it["percentage"].as_f64());
            if percentages.sum::<f64>() > 100.0 {
                let cause = "gives out more than 100 percent";
                self.refuse_setting(&path, cause, "Lower the percentages of its diskLayout.");
            }
        }
    }

    fn check_bootstrap_tokens(&mut self) {
        let is_token_part = |part: &str, length| {
            part.len() == length
                && part
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        };
        for (path, entry) in self.items("initConfiguration.bootstrapTokens") {
            let Some(token) = entry["token"].as_str() else {
                continue;
            };
            let (id, secret) = token.split_once('.').unwrap_or_default();
            if !is_token_part(id, 6) || !is_token_part(secret, 16) {
                let cause = "must be a token such as abcdef.0123456789abcdef";
                self.refuse_setting(&format!("{path}.token"), cause, "Correct the value.");
            }
        }
    }

    fn check_discovery_user(&mut self) {
        let path = [Section::JOIN, "discovery", "file", "kubeConfig"];
        let kubeconfig = self.spec.get(&path);
        let user = &kubeconfig["user"];
        let cause = match (is_set(&user["authProvider"]), is_set(&user["exec"])) {
            (true, true) => "has both authProvider and exec",
            (false, false) if is_set(kubeconfig) && self.capi == Capi::OLDEST => {
                "has neither authProvider nor exec"
            }
            _ => return,
        };
        let field = format!("{}.user", path.join("."));
        self.refuse_setting(&field, cause, "Set one of them.");
    }

    fn has_ignition_settings(&self) -> bool {
        // From v1.11 a lone `strict: false` is lost in the conversion.
        self.has_object(&["ignition"])
            && (self.capi == Capi::OLDEST || !to_v1beta2(self.spec)["ignition"].is_null())
    }

    fn check_ignition(&mut self) {
        let mut refused = Vec::new();
        if self.spec.texts(&["bootCommands"]).next().is_some() {
            refused.push("bootCommands".into());
        }
        if self.spec.get(&["useExperimentalRetryJoin"]) == true && self.capi == Capi::OLDEST {
            refused.push("useExperimentalRetryJoin".into());
        }
        for (list, field, is_refused) in NOT_IN_IGNITION {
            for (path, item) in self.items(list) {
                if is_refused(&item[field]) {
                    refused.push(format!("{path}.{field}"));
                }
            }
        }
        for path in refused {
            let fix = "Remove it, or use format: cloud-config.";
            self.refuse_setting(&path, "does not work with Ignition", fix);
        }
    }
}
