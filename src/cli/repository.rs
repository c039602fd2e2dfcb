//! From the paths on the command line to texts: plain files, and what kustomize, Helm and Flux make of the others.

mod chart;
mod flux;
mod helm;
mod kustomization;
mod kustomize;
mod piped;
mod program;
mod release;
mod survey;
mod target;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use self::flux::Queue;
use self::survey::Survey;
use self::target::Target;
pub use self::tree::STDIN;
use self::tree::Tree;
use crate::files::{
    Limits, ScopedValues, Skipped, Source, Substitution, Values, readable_documents,
};

/// The flags that say which files are read, and how.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Scope {
    /// Leave out the files and folders that match, as a line of .classnetignore or .gitignore does
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Read the folders of kustomizations and charts as plain files, and run no program
    #[arg(long)]
    pub no_build: bool,
    /// Let kustomize and Helm fetch remote bases, charts and schemas
    #[arg(long, conflicts_with = "no_build")]
    remote: bool,
}

/// What was read, and what could not be.
#[derive(Default)]
pub struct Gathered {
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
}

/// What every build needs.
#[derive(Clone, Copy)]
struct Builder<'a> {
    tree: &'a Tree,
    may_fetch: bool,
}

impl Gathered {
    fn skipping(skipped: Skipped) -> Self {
        Self {
            sources: Vec::new(),
            skipped: vec![skipped],
        }
    }

    fn append(&mut self, mut other: Self) {
        self.sources.append(&mut other.sources);
        self.skipped.append(&mut other.skipped);
    }

    fn join(parts: Vec<Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.append(part);
        }
        all
    }
}

/// Reads files, folders, and standard input for `-`.
///
/// The values of `flags` count over Flux's, and those of the `environment` only where Flux's are missing.
pub fn gather(
    paths: &[PathBuf],
    scope: &Scope,
    environment: &Arc<ScopedValues>,
    flags: &Values,
) -> anyhow::Result<Gathered> {
    let tree = Tree::walk(paths, &scope.exclude)?;
    let (mut files, mut skipped) = tree.read_all()?;
    let mut all = Gathered::default();
    if scope.no_build {
        all.sources = files.into_iter().map(|(_, source)| source).collect();
    } else {
        let builder = Builder {
            tree: &tree,
            may_fetch: scope.remote,
        };
        let survey = Survey::of(&tree, &files);
        files.retain(|(path, _)| !survey.is_built(path));
        skipped.retain(|(path, _)| !survey.is_built(path));
        all.sources = files.into_iter().map(|(_, source)| source).collect();
        all.append(builder.build_all(&survey));
        all.skipped.extend(survey.skipped);
        Queue::new(builder, survey.flux, environment, flags).run(&mut all);
    }
    all.skipped.extend(skipped.into_iter().map(|(_, it)| it));
    all.skipped.sort();
    all.skipped.dedup();
    for source in &mut all.sources {
        if source.name == STDIN {
            source.trace = piped::trace(&source.original).map(Box::new);
        }
        if source.substitution == Substitution::ByContent {
            let inherited = std::mem::replace(&mut source.scoped_values, environment.clone());
            if !inherited.is_empty() {
                Arc::make_mut(&mut source.scoped_values).extend(Arc::unwrap_or_clone(inherited));
            }
        }
    }
    let bytes: usize = all.sources.iter().map(|it| it.original.len()).sum();
    anyhow::ensure!(bytes <= Limits::FILES.bytes, tree::too_large());
    Ok(all)
}

/// The objects of a text that have this sign. Their CRDs have it too, and are too large to parse in vain.
fn objects_with(text: &str, has_sign: fn(&str) -> bool) -> impl Iterator<Item = Value> {
    let is_candidate = move |it: &&str| has_sign(it) && !it.contains("openAPIV3Schema");
    let candidates = text.split("\n---").filter(is_candidate);
    candidates.flat_map(readable_documents)
}

impl Builder<'_> {
    fn build_all(self, survey: &Survey) -> Gathered {
        let overlays = survey.overlays.par_iter();
        let overlays = overlays.map(|it| self.build(&Target::of(it.clone(), self.tree)));
        let charts = survey.charts.par_iter().map(|it| self.render(it));
        Gathered::join(overlays.chain(charts).collect())
    }

    /// A folder that was not built.
    fn unbuilt(self, folder: &Path, failure: program::Failure, stops_gates: bool) -> Gathered {
        Gathered::skipping(Skipped {
            fix: failure.fix,
            stops_gates,
            ..Skipped::new(self.tree.folder_name(folder), failure.reason)
        })
    }
}
