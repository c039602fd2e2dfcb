//! `check --kubeadm-bin`: a real kubeadm's opinion.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::Context;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::capi::{Item, Version, yaml};
use crate::distro::kubeadm::{File, is_filled_on_node};
use crate::json::put;
use crate::plan::{Aspect, Plan};
use crate::rules::twin::{KUBEADM_REFUSES, NOT_EVALUATED};
use crate::rules::{Field, Finding};

/// Why kubeadm refuses a file, if it does.
type Objection = Option<String>;

pub struct Kubeadm<'a> {
    program: &'a Path,
    version: Version,
    /// By the file's text, since the workers of a fleet mostly have the same.
    known: Mutex<BTreeMap<String, Objection>>,
}

impl<'a> Kubeadm<'a> {
    pub fn new(program: &'a Path) -> anyhow::Result<Self> {
        let output = Command::new(program)
            .args(["version", "-o", "short"])
            .stdin(Stdio::null())
            .output();
        let output = output.with_context(|| format!("cannot run {}", program.display()))?;
        let answer = String::from_utf8_lossy(&output.stdout);
        let Ok(version) = answer.trim().parse::<Version>() else {
            anyhow::bail!("{} does not answer as kubeadm does", program.display());
        };
        Ok(Self {
            program,
            version: version.release(),
            known: Mutex::default(),
        })
    }

    pub fn objections(&self, plan: &Plan) -> Vec<Finding> {
        let mut findings = Vec::new();
        if plan.failure.is_some() {
            return findings;
        }
        let has_unknown_values = plan
            .unchecked()
            .iter()
            .any(|unchecked| unchecked.what == Aspect::Values);
        for (machines, item, file) in plan.kubeadm_files(Some(&self.version)) {
            if let Some(version) = &item.version
                && version.minor() != self.version.minor()
            {
                findings.push(self.other_minor(version));
            }
            let text = without_machine(file);
            // kubeadm would reject the placeholder, which is listed as unchecked.
            if !(has_unknown_values && text.contains("${"))
                && let Some(why) = self.objection(&text)
            {
                let message = format!("kubeadm refuses the file of {machines}: {why}");
                findings.push(KUBEADM_REFUSES.finding(spec_of(item), message));
            }
        }
        findings
    }

    fn other_minor(&self, wanted: &Version) -> Finding {
        let own = &self.version;
        let message =
            format!("kubeadm {own} judged the files as for its own version, not for {wanted}");
        Finding {
            fix: "Use a kubeadm of the Cluster's minor.".into(),
            ..NOT_EVALUATED.finding(Field::cluster("spec.topology.version"), message)
        }
    }

    fn objection(&self, text: &str) -> Objection {
        if let Ok(known) = self.known.lock()
            && let Some(objection) = known.get(text)
        {
            return objection.clone();
        }
        let objection = match self.validate(text) {
            Ok(objection) => objection,
            Err(error) => Some(format!("it could not be run: {error}")),
        };
        if let Ok(mut known) = self.known.lock() {
            known.insert(text.into(), objection.clone());
        }
        objection
    }

    fn validate(&self, text: &str) -> std::io::Result<Objection> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(text.as_bytes())?;
        let output = Command::new(self.program)
            .args(["config", "validate", "--config"])
            .arg(file.path())
            .stdin(Stdio::null())
            .output()?;
        if output.status.success() {
            return Ok(None);
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let why = errors.lines().filter(|line| !is_noise(line)).join(" ");
        Ok(Some(why.trim_start_matches("error: ").into()))
    }
}

fn spec_of(item: &Item) -> Field {
    Field::part(item.kind(), item.name(), "spec")
}

/// A line of kubeadm's log, which starts as in `W0131`, or its advice on flags.
fn is_noise(line: &str) -> bool {
    let has_date = line
        .get(1..5)
        .is_some_and(|date| date.parse::<u16>().is_ok());
    let is_log = line.starts_with(['I', 'W']) && has_date;
    is_log || line.starts_with("To see the stack trace")
}

/// The file as text, with stand-ins for what kubeadm would take from this machine, or cloud-init
/// fill in on the real one.
fn without_machine(File(mut documents): File) -> String {
    let address = if is_ipv6_first(&documents) {
        "2001:db8::1"
    } else {
        "192.0.2.1"
    };
    for document in &mut documents {
        drop_unfilled(document);
        fill(document, "/localAPIEndpoint", "advertiseAddress", address);
        fill(
            document,
            "/controlPlane/localAPIEndpoint",
            "advertiseAddress",
            address,
        );
        fill(document, "/nodeRegistration", "name", "node");
        fill(
            document,
            "/nodeRegistration",
            "criSocket",
            "unix:///run/containerd/containerd.sock",
        );
        if document["discovery"]["file"].is_object() {
            let token = json!({
                "apiServerEndpoint": "192.0.2.1:6443",
                "token": "abcdef.0123456789abcdef",
                "unsafeSkipCAVerification": true,
            });
            put(document, &["discovery"], json!({"bootstrapToken": token}));
        }
    }
    documents
        .iter()
        .filter_map(|document| yaml::print(document).ok())
        .join("---\n")
}

fn is_ipv6_first(documents: &[Value]) -> bool {
    for document in documents {
        if let Some(ranges) = document["networking"]["serviceSubnet"].as_str() {
            let first = ranges.split(',').next().unwrap_or_default();
            return first.contains(':');
        }
    }
    false
}

/// Sets a field that kubeadm would work out itself, if the document has its parent.
fn fill(document: &mut Value, parent: &str, key: &str, stand_in: &str) {
    let Some(Value::Object(fields)) = document.pointer_mut(parent) else {
        return;
    };
    let written = fields.get(key).and_then(Value::as_str);
    if matches!(written, None | Some("" | "0.0.0.0" | "::")) {
        fields.insert(key.into(), stand_in.into());
    }
}

/// Removes the texts that cloud-init fills in.
fn drop_unfilled(value: &mut Value) {
    let keep = |value: &mut Value| {
        drop_unfilled(value);
        !value.as_str().is_some_and(is_filled_on_node)
    };
    match value {
        Value::Object(fields) => fields.retain(|_, field| keep(field)),
        Value::Array(items) => items.retain_mut(keep),
        _ => {}
    }
}
