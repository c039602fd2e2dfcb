//! Running `kustomize` or `kubectl kustomize`.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::Builder;
use super::kustomization::{Closure, Kustomization};
use super::program::{Failure, Workshop, shortened};
use super::target::Target;
use super::tree::real;
use crate::files::{Source, Trace, documents, origins, signs};

/// Each program with its command.
const PROGRAMS: [(&str, &str); 2] = [("kustomize", "build"), ("kubectl", "kustomize")];

impl Builder<'_> {
    /// The output, which knows the files that it was made from.
    pub(super) fn kustomize(
        self,
        kustomization: &Kustomization,
        closure: &Closure,
        target: &Target,
    ) -> Result<Source, Failure> {
        if let Some(address) = closure.remote.first().filter(|_| !self.may_fetch) {
            return Err(Failure::remote(address));
        }
        if closure.has_helm_flag {
            let reason = "it was not built, since an option in its helmCharts starts with a dash";
            return Err(Failure::broken(reason.into()));
        }
        let folder = &kustomization.folder;
        let workshop = Workshop::new(self.may_fetch)?;
        let wrapper = wrapper(kustomization, target, &workshop.path());
        std::fs::write(
            workshop.path().join("kustomization.yaml"),
            wrapper.to_string(),
        )?;
        let mut flags = Vec::new();
        // Flux lets a kustomization read any file of its repository.
        if closure.stays_in(self.tree.checkout(folder)) {
            flags.push("--load-restrictor=LoadRestrictionsNone");
        }
        if closure.runs_helm {
            flags.push("--enable-helm");
        }
        for (program, verb) in PROGRAMS {
            let mut command = Command::new(program);
            command.args([verb, "."]).args(&flags);
            let Some(result) = workshop.run(command)? else {
                continue;
            };
            let fails = |why| match self.find_malformed_secret(closure) {
                Some(file) => format!(
                    "{program} fails, and {file} is not valid YAML. The message is omitted, since it may quote a Secret"
                ),
                None => format!("{program} fails: {}", self.cause(why, folder)),
            };
            let output = result.map_err(|why| Failure::broken(fails(why)))?;
            let mut source = Source::new(self.tree.folder_name(folder), &output);
            source.home.path = self.tree.id(folder).into();
            let mut trace = self.trace(&source.original, &workshop.path(), closure);
            let edits = target.edited_in.iter().filter_map(|it| self.tree.read(it));
            trace.patches.splice(0..0, edits);
            trace.otherwise = Some(
                self.tree
                    .name(kustomization.file.as_ref().unwrap_or(folder))
                    .display()
                    .to_string(),
            );
            source.trace = Some(trace.into());
            return Ok(source);
        }
        Err(Failure::without("kustomize or kubectl"))
    }

    /// `folder` is the one that the output's origins start from.
    pub(super) fn trace(self, output: &str, folder: &Path, closure: &Closure) -> Trace {
        let mut trace = Trace::default();
        for origin in origins(output) {
            let path = real(&folder.join(origin));
            let file = closure
                .resources
                .get(&path)
                .and_then(|it| self.tree.read(it));
            trace.origins.extend(file.map(|file| (origin.into(), file)));
        }
        let patches = closure.patches.iter();
        trace.patches = patches.filter_map(|it| self.tree.read(it)).collect();
        trace
    }

    /// Returns the name of a file of `closure` that may have a Secret and cannot be parsed.
    fn find_malformed_secret(self, closure: &Closure) -> Option<String> {
        let paths = closure.resources.iter().chain(&closure.patches);
        let mut files = paths.filter_map(|path| self.tree.read(path));
        let file = files.find(|file| {
            signs::may_contain_secret(&file.original)
                && documents(&file.original).any(|document| document.is_err())
        })?;
        Some(file.name)
    }

    /// kustomize names every folder on its way to an error, by its whole path.
    fn cause(self, message: String, folder: &Path) -> String {
        let last = message.rsplit("recursed accumulation of path '").next();
        let cause = last
            .and_then(|it| it.split_once("': "))
            .filter(|_| last != Some(&message));
        let cause = cause.map_or(message.as_str(), |(_, cause)| cause);
        let checkout = self.tree.checkout(folder);
        let name = format!("{}/", self.tree.folder_name(checkout));
        shortened(&cause.replace(
            &format!("{}/", checkout.display()),
            name.trim_start_matches("./"),
        ))
    }
}

/// A kustomization around the user's, which asks for origins and has Flux's edits.
fn wrapper(kustomization: &Kustomization, target: &Target, place: &Path) -> Value {
    let relative = |path: &Path| {
        json!(
            pathdiff::diff_paths(path, place)
                .unwrap_or_default()
                .to_string_lossy()
        )
    };
    let mut wrapper = Value::Object(target.edits.clone());
    for component in wrapper
        .get_mut("components")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let name = component.as_str().unwrap_or_default();
        if let Ok(path) = kustomization.folder.join(name).canonicalize() {
            *component = relative(&path);
        }
    }
    wrapper["buildMetadata"] = json!(["originAnnotations"]);
    wrapper["resources"] = match kustomization.file {
        Some(_) => json!([relative(&kustomization.folder)]),
        None => kustomization
            .resources
            .iter()
            .map(|it| relative(it))
            .collect(),
    };
    wrapper
}
