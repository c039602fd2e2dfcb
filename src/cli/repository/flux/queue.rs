//! Following Flux from one Kustomization to the next. An overlay or a parent may change one, so each is
//! taken from the build that has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::variables::{Stores, Variables};
use super::{Declaration, find_substituted, may_declare};
use crate::cli::repository::target::Target;
use crate::cli::repository::{Builder, Gathered};
use crate::files::{Build, ScopedValues, Skipped, Source, Substitution, Values, signs};
use crate::text::list;

/// How long a chain of Kustomizations may be.
const MAX_DEPTH: usize = 10;

/// Builds what Flux applies, each thing once.
pub struct Queue<'a> {
    builder: Builder<'a>,
    stores: Stores<'a>,
    /// As their files have them, for the folders that no build leads to.
    written: Vec<Declaration>,
    environment: &'a ScopedValues,
    flags: &'a Values,
    /// Each folder, with what was done to it.
    done: BTreeSet<(PathBuf, String, ScopedValues)>,
    /// Each build of its own by its id, with the name of the build or the file that declares it.
    declarers: BTreeMap<String, (Arc<Build>, String)>,
}

/// One folder to build.
struct Job {
    target: Target,
    /// The sources of values that are missing.
    missing: Vec<String>,
}

impl<'a> Queue<'a> {
    pub(in crate::cli::repository) fn new(
        builder: Builder<'a>,
        written: Vec<Declaration>,
        environment: &'a ScopedValues,
        flags: &'a Values,
    ) -> Self {
        Self {
            builder,
            stores: Stores::new(builder.tree, &written),
            written,
            environment,
            flags,
            done: BTreeSet::new(),
            declarers: BTreeMap::new(),
        }
    }

    /// Adds what the Kustomizations among the sources apply.
    pub fn run(mut self, all: &mut Gathered) {
        if self.written.is_empty() {
            return;
        }
        let jobs = self.jobs_in(&all.sources);
        self.follow(jobs, all);
        // The one that Flux starts from applies itself, and leads to the others.
        let mut written = std::mem::take(&mut self.written);
        written.sort_by_key(|it| !it.place.starts_with(&it.folder));
        let mut reached = self.folders();
        for declaration in written {
            if reached.contains(&declaration.folder) {
                continue;
            }
            let mut jobs = Vec::from_iter(self.job(&declaration, &[]));
            // A parent that was not built may have given it a postBuild.
            for job in jobs
                .iter_mut()
                .filter(|job| job.target.substitution == Substitution::Disabled)
            {
                job.target.substitution = Substitution::ByContent;
            }
            self.follow(jobs, all);
            reached.extend(
                self.folders()
                    .into_iter()
                    .filter(|it| *it != declaration.folder),
            );
        }
        self.tell_namesakes_apart(&mut all.sources);
    }

    /// Two management clusters may each have a Kustomization of one name for one folder.
    fn tell_namesakes_apart(&self, sources: &mut [Source]) {
        let uses = self.declarers.values().counts_by(|(build, _)| &build.name);
        for source in sources {
            if let Some((build, declarer)) = self.declarers.get(source.home.build_id())
                && uses[&build.name] > 1
            {
                source.home.build = Some(Arc::new(Build {
                    name: format!("{} from {declarer}", build.name),
                    id: build.id.clone(),
                }));
            }
        }
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        self.done
            .iter()
            .map(|(folder, ..)| folder.clone())
            .collect()
    }

    fn follow(&mut self, mut jobs: Vec<Job>, all: &mut Gathered) {
        for _ in 0..MAX_DEPTH {
            let builder = self.builder;
            let outputs: Vec<_> = jobs.par_iter().map(|job| job.run(builder)).collect();
            jobs = outputs
                .iter()
                .flat_map(|it| self.jobs_in(&it.sources))
                .collect();
            all.append(Gathered::join(outputs));
        }
        for job in jobs {
            let name = self
                .builder
                .tree
                .folder_name(&job.target.kustomization.folder);
            let reason = format!(
                "more than {MAX_DEPTH} Flux Kustomizations lead to it, one through the other"
            );
            all.skipped.push(Skipped::new(name, reason));
        }
    }

    fn jobs_in(&mut self, sources: &[Source]) -> Vec<Job> {
        let tree = self.builder.tree;
        let mut jobs = Vec::new();
        for source in sources.iter().filter(|it| may_declare(&it.original)) {
            for mut declaration in find_substituted(source, self.flags, tree) {
                if declaration.closure_if_needed(tree).is_some() {
                    declaration.parent.clone_from(&source.home.build);
                    jobs.extend(self.job(&declaration, sources));
                }
            }
        }
        jobs
    }

    /// Nothing if the same was done before.
    fn job(&mut self, declaration: &Declaration, sources: &[Source]) -> Option<Job> {
        let tree = self.builder.tree;
        let Variables { values, missing } = self.stores.variables(declaration, sources);
        let edits = declaration.edits();
        let treatment = format!("{missing:?} {edits:?}");
        if !self
            .done
            .insert((declaration.folder.clone(), treatment, values.clone()))
        {
            return None;
        }
        let mut target = Target::of(declaration.kustomization(tree), tree);
        if !values.is_empty() || !missing.is_empty() || !edits.is_empty() {
            target.home.build = Some(self.own_build(declaration));
        }
        target.substitution = match declaration.spec["postBuild"].is_null() {
            true => Substitution::Disabled,
            false => Substitution::PostBuild,
        };
        // Flux does not see the environment, which can only stand in for a missing source.
        let mut all = match missing.is_empty() {
            true => ScopedValues::new(),
            false => self.environment.clone(),
        };
        all.extend(values);
        target.scoped_values = Arc::new(all);
        target.edits = edits;
        target.edited_in = Some(declaration.place.clone());
        Some(Job { target, missing })
    }

    /// For a folder that the declaration changes.
    fn own_build(&mut self, declaration: &Declaration) -> Arc<Build> {
        let tree = self.builder.tree;
        let (declarer, declarer_id) = match &declaration.parent {
            Some(parent) => (parent.name.clone(), parent.id.clone()),
            None => (
                tree.folder_name(&declaration.place),
                tree.id(&declaration.place),
            ),
        };
        let (folder, name) = (&declaration.folder, &declaration.name);
        let build = Arc::new(Build {
            name: format!("{} as {name}", tree.folder_name(folder)),
            id: format!("{} {declarer_id} {name}", tree.id(folder)),
        });
        self.declarers
            .insert(build.id.clone(), (build.clone(), declarer));
        build
    }
}

impl Job {
    fn run(&self, builder: Builder<'_>) -> Gathered {
        let mut output = builder.build(&self.target);
        let needs_values = |it: &Source| it.has_placeholders() && signs::holds_capi(&it.original);
        if !self.missing.is_empty() && output.sources.iter().any(needs_values) {
            let name = builder.tree.folder_name(&self.target.kustomization.folder);
            let missing = list(&self.missing);
            let reason =
                format!("Flux also takes values from {missing}, which the files do not show");
            output.skipped.push(Skipped {
                fix: Some("Give those values with --set NAME=VALUE."),
                ..Skipped::new(name, reason)
            });
        }
        output
    }
}
