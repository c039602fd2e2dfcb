//! Which files are read as they are, and which folders are built in their place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::chart::Chart;
use super::flux::{self, Declaration};
use super::kustomization::{Closure, Kustomization, is_kustomization};
use super::release::releases;
use super::tree::{ByPath, Tree, folder_of};
use crate::files::{Skipped, Source};

/// Words in the names of folders that are only there to be built on.
const BASE_WORDS: [&str; 6] = [
    "base",
    "common",
    "component",
    "default",
    "shared",
    "template",
];

/// The builds of a repository.
#[derive(Default)]
pub struct Survey {
    /// The kustomizations that no other uses, and that Flux does not apply.
    pub overlays: Vec<Kustomization>,
    /// The charts that no other chart and no kustomization uses.
    pub charts: Vec<Chart>,
    /// The Flux Kustomizations that lead to Cluster API objects, as their files have them.
    pub flux: Vec<Declaration>,
    /// What may be applied, and is not built.
    pub skipped: Vec<Skipped>,
    /// The files that builds use.
    used: BTreeSet<PathBuf>,
    /// The files and folders that are for Helm alone.
    of_charts: BTreeSet<PathBuf>,
    /// The folders that Flux applies.
    of_flux: BTreeSet<PathBuf>,
    /// The folders of the kustomizations and charts that another build uses.
    bases: BTreeSet<PathBuf>,
}

impl Survey {
    /// `files` are those of the tree that may matter.
    pub fn of(tree: &Tree, files: &ByPath<Source>) -> Self {
        let mut survey = Self::default();
        let paths = || tree.files.iter().map(|file| file.path.as_path());
        let folders = paths()
            .filter(|it| it.ends_with("Chart.yaml"))
            .map(folder_of)
            .collect_vec();
        let mut charts: Vec<_> = folders
            .par_iter()
            .filter_map(|it| Chart::read(it, tree))
            .collect();
        for chart in &charts {
            survey.add_chart(chart);
        }

        let kustomizations = paths().filter(|it| is_kustomization(it) && !survey.is_built(it));
        let folders = kustomizations.map(folder_of).unique().collect_vec();
        let mut overlays: Vec<_> = folders
            .par_iter()
            .filter_map(|it| Kustomization::read(it, tree))
            .collect();
        let closures: Vec<_> = overlays.par_iter().map(|it| it.closure(tree)).collect();

        let manifests = files.par_iter().filter(|(path, _)| !survey.is_built(path));
        let releases: Vec<_> = manifests
            .clone()
            .flat_map_iter(|(path, file)| releases(&file.original, path, tree))
            .collect();
        let declared =
            manifests.flat_map_iter(|(path, file)| flux::declarations(&file.original, path, tree));
        let leading = declared.filter_map(|it| Some((it.closure_if_needed(tree)?, it)));
        for (closure, declaration) in leading.collect::<Vec<_>>() {
            survey.add_closure(&closure);
            survey.of_flux.insert(declaration.folder.clone());
            survey.flux.push(declaration);
        }
        for closure in &closures {
            survey.add_closure(closure);
        }
        for release in &releases {
            survey.skipped.extend(release.skipped(tree));
            if !release.changes_folder {
                survey.bases.remove(&release.folder);
            }
        }
        for overlay in overlays.iter().filter(|it| !it.only_lists) {
            survey.doubt_bases_beside(overlay, tree);
        }
        survey.bases.extend(survey.of_flux.iter().cloned());

        // Of kustomizations that use each other in a circle, one has to be built, to say so.
        let is_base = |it: &Kustomization| survey.bases.contains(&it.folder);
        let mut reached = BTreeSet::new();
        for (overlay, closure) in overlays.iter().zip(&closures) {
            if !is_base(overlay) || !closure.is_circular {
                reached.extend(&closure.folders);
            }
        }
        let mut closures = closures.iter();
        overlays.retain(|overlay| {
            let is_circular = closures.next().is_some_and(|it| it.is_circular);
            !is_base(overlay) || (is_circular && !reached.contains(&overlay.folder))
        });
        charts.retain(|it| !survey.bases.contains(&it.folder) && !survey.is_for_helm(&it.folder));
        Self {
            overlays,
            charts,
            ..survey
        }
    }

    /// Whether a build stands in for the file.
    pub fn is_built(&self, path: &Path) -> bool {
        self.used.contains(path) || self.is_for_helm(path)
    }

    fn is_for_helm(&self, path: &Path) -> bool {
        !self.of_charts.is_empty() && path.ancestors().any(|it| self.of_charts.contains(it))
    }

    /// An overlay may build on a folder that is applied too, as staging on prod. The files do not show that.
    fn doubt_bases_beside(&mut self, overlay: &Kustomization, tree: &Tree) {
        for base in &overlay.resources {
            let name = base.file_name().unwrap_or_default().to_string_lossy();
            let is_doubtful = self.bases.contains(base)
                && base.parent() == overlay.folder.parent()
                && !BASE_WORDS.iter().any(|it| name.to_lowercase().contains(it))
                && !self.of_flux.contains(base)
                && Kustomization::read(base, tree)
                    .is_some_and(|it| it.closure(tree).holds_cluster(tree));
            if is_doubtful && tree.is_named(base) {
                self.bases.remove(base);
            } else if is_doubtful {
                let reason = "it is taken for a base, so only the overlays that use it are judged";
                self.skipped.push(Skipped {
                    fix: Some("If it is applied by itself too, also name it on the command line."),
                    ..Skipped::new(tree.folder_name(base), reason)
                });
            }
        }
    }

    fn add_chart(&mut self, chart: &Chart) {
        self.of_charts.extend(chart.own_paths());
        for linked in &chart.linked {
            self.bases.insert(linked.folder.clone());
        }
    }

    fn add_closure(&mut self, closure: &Closure) {
        self.used.extend(closure.files().cloned());
        self.bases.extend(closure.folders.iter().cloned());
        self.bases
            .extend(closure.charts.iter().map(|it| it.folder.clone()));
    }
}
