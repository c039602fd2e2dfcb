//! Running `helm template`, with a chart's own values.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use super::chart::Chart;
use super::program::{Failure, Workshop, shortened};
use super::tree::{is_hidden, real};
use super::{Builder, Gathered};
use crate::capi::names::is_object_name;
use crate::files::{Skipped, Source, Substitution, Trace, origins, signs};

const MAX_RELEASE_NAME: usize = 53;

const GIVE_VALUES: &str = "Pipe it in with your values, and leave its folder out with --exclude: \
helm template NAME CHART -f VALUES | classnet check - FILES";

impl Builder<'_> {
    /// Nothing for a chart that shows no sign of Cluster API.
    pub(super) fn render(self, chart: &Chart) -> Gathered {
        if chart.is_library || !(chart.holds_capi || chart.may_hide_clusters) {
            return Gathered::default();
        }
        let source = match self.helm(chart) {
            Ok(source) => source,
            Err(failure) => return self.unbuilt(&chart.folder, failure, chart.holds_capi),
        };
        let mut all = Gathered::default();
        if chart.holds_cluster && !signs::holds_cluster(&source.original) {
            let failure = Failure {
                reason: "with its own values, this chart renders no Cluster and no class".into(),
                fix: Some(GIVE_VALUES),
            };
            all = self.unbuilt(&chart.folder, failure, false);
        }
        if signs::holds_capi(&source.original) {
            for file in chart.other_values(self.tree) {
                let name = self.tree.name(&file).display().to_string();
                all.skipped.push(Skipped {
                    fix: Some(GIVE_VALUES),
                    ..Skipped::new(name, "its chart was rendered without these values")
                });
            }
        }
        all.sources.push(source);
        all
    }

    fn helm(self, chart: &Chart) -> Result<Source, Failure> {
        if let Some(address) = chart.remote.as_ref().filter(|_| !self.may_fetch) {
            return Err(Failure::remote(address));
        }
        let workshop = Workshop::new(self.may_fetch)?;
        let mut folder = chart.folder.clone();
        // Helm wants dependencies inside the chart, and the user's files are not to change.
        if chart.lacks_dependency || !chart.linked.is_empty() {
            folder = workshop.path().join("chart");
            copy(chart, &folder)?;
        }
        let mut command = Command::new("helm");
        command.args(["template", release_name(chart)]).arg(folder);
        if chart.lacks_dependency {
            command.arg("--dependency-update");
        }
        let result = workshop.run(command)?.ok_or(Failure::without("helm"))?;
        let output = result.map_err(|why| Failure {
            reason: format!(
                "helm fails with the chart's own values: {}",
                shortened(&why)
            ),
            fix: Some(GIVE_VALUES),
        })?;
        // What Helm says of its downloads comes before the first document.
        let start = memchr::memmem::find(&output, b"---\n").unwrap_or(0);
        let mut source = Source::new(self.tree.folder_name(&chart.folder), &output[start..]);
        let mut trace = Trace {
            otherwise: Some(
                self.tree
                    .name(&chart.folder.join("Chart.yaml"))
                    .display()
                    .to_string(),
            ),
            patches: Vec::from_iter(self.tree.read(&chart.folder.join("values.yaml"))),
            ..Trace::default()
        };
        for origin in origins(&source.original) {
            let file = template_path(chart, origin).and_then(|it| self.tree.read(&it));
            trace.origins.extend(file.map(|file| (origin.into(), file)));
        }
        source.home = self.tree.home(&chart.folder);
        source.substitution = Substitution::Disabled;
        source.trace = Some(trace.into());
        Ok(source)
    }
}

fn release_name(chart: &Chart) -> &str {
    match is_object_name(&chart.name) && chart.name.len() <= MAX_RELEASE_NAME {
        true => &chart.name,
        false => "release-name",
    }
}

/// Helm's name for a template starts with that of its chart.
fn template_path(chart: &Chart, origin: &str) -> Option<PathBuf> {
    let (_, rest) = origin.split_once('/').filter(|_| !origin.contains(".."))?;
    for linked in &chart.linked {
        if let Some(inner) = rest.strip_prefix("charts/")
            && inner.split('/').next() == Some(&linked.name)
        {
            return template_path(linked, inner);
        }
    }
    Some(real(&chart.folder.join(rest)))
}

/// With its linked dependencies inside it.
fn copy(chart: &Chart, to: &Path) -> io::Result<()> {
    let walk = WalkDir::new(&chart.folder).into_iter();
    let is_wanted = |path: &Path| !is_hidden(path) || path.ends_with(".helmignore");
    for entry in walk.filter_entry(|it| it.depth() == 0 || is_wanted(it.path())) {
        let entry = entry?;
        let copy = to.join(
            entry
                .path()
                .strip_prefix(&chart.folder)
                .map_err(io::Error::other)?,
        );
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(copy)?;
        } else if entry.path().is_file() {
            std::fs::copy(entry.path(), copy)?;
        }
    }
    for (index, linked) in chart.linked.iter().enumerate() {
        copy(linked, &to.join(format!("charts/linked-{index}")))?;
    }
    Ok(())
}
