//! One kustomization that is applied by itself. What only lists files is read, and the rest goes to kustomize.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::kustomization::Kustomization;
use super::program::Failure;
use super::tree::Tree;
use super::{Builder, Gathered, flux};
use crate::files::{Home, ScopedValues, Source, Substitution};

/// A kustomization with all that is done to its output.
pub struct Target {
    pub kustomization: Kustomization,
    pub home: Home,
    /// What Flux adds to it, under kustomize's keys.
    pub edits: Map<String, Value>,
    /// The file that says so.
    pub edited_in: Option<PathBuf>,
    pub scoped_values: Arc<ScopedValues>,
    pub substitution: Substitution,
}

/// What a kustomization that only lists comes down to.
enum Piece {
    File(PathBuf),
    Build(Box<Kustomization>),
    /// That kustomization lists this name, which leads to nothing that kustomize could read.
    Missing(Box<Kustomization>, String),
}

impl Target {
    pub fn of(kustomization: Kustomization, tree: &Tree) -> Self {
        Self {
            home: tree.home(&kustomization.folder),
            kustomization,
            edits: Map::new(),
            edited_in: None,
            scoped_values: Arc::default(),
            substitution: Substitution::ByContent,
        }
    }

    fn take(&self, source: &mut Source) {
        source.home.build.clone_from(&self.home.build);
        source.scoped_values.clone_from(&self.scoped_values);
        source.substitution = self.substitution;
    }
}

impl Builder<'_> {
    pub(super) fn build(self, target: &Target) -> Gathered {
        let pieces = match target.edits.is_empty() {
            true => self.pieces(&target.kustomization),
            false => vec![Piece::Build(target.kustomization.clone().into())],
        };
        let parts = pieces
            .par_iter()
            .map(|piece| self.build_piece(piece, target));
        let mut all = Gathered::join(parts.collect());
        for source in &mut all.sources {
            target.take(source);
        }
        all
    }

    fn pieces(self, top: &Kustomization) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut seen = BTreeSet::from([top.folder.clone()]);
        let mut open = vec![top.clone()];
        while let Some(next) = open.pop() {
            if !next.only_lists || next.is_component {
                pieces.push(Piece::Build(next.into()));
                continue;
            }
            let mut missing = next.missing.clone();
            for path in &next.resources {
                if self.tree.is_left_out(path) || !seen.insert(path.clone()) {
                    continue;
                }
                if !path.is_dir() {
                    pieces.push(Piece::File(path.clone()));
                } else if let Some(inner) = Kustomization::read(path, self.tree) {
                    open.push(inner);
                } else {
                    missing.push(self.tree.folder_name(path));
                }
            }
            if !missing.is_empty() {
                pieces.push(Piece::Missing(next.into(), missing.join(", ")));
            }
        }
        pieces
    }

    fn build_piece(self, piece: &Piece, target: &Target) -> Gathered {
        match piece {
            Piece::File(path) => match self.tree.read_listed(path) {
                Some(Ok(source)) => Gathered {
                    sources: vec![source],
                    skipped: Vec::new(),
                },
                Some(Err(why)) => Gathered::skipping(why),
                None => Gathered::default(),
            },
            Piece::Build(kustomization) => self.build_if_needed(kustomization, target),
            Piece::Missing(kustomization, names) => {
                if !kustomization.closure(self.tree).holds_capi(self.tree) {
                    return Gathered::default();
                }
                let reason =
                    format!("it lists {names}, where there is no file and no kustomization");
                self.unbuilt(&kustomization.folder, Failure::broken(reason), false)
            }
        }
    }

    /// One that shows no sign of Cluster API is built only if it may fetch some, or leads Flux to some.
    fn build_if_needed(self, kustomization: &Kustomization, target: &Target) -> Gathered {
        let closure = kustomization.closure(self.tree);
        let holds_capi = closure.holds_capi(self.tree);
        let may_hide_some = !closure.remote.is_empty() || kustomization.is_unreadable;
        if !holds_capi && !may_hide_some && !flux::leads_to_capi(&closure, self.tree) {
            return Gathered::default();
        }
        if kustomization.is_component {
            let reason = "no kustomization uses this component".into();
            return self.unbuilt(&kustomization.folder, Failure { reason, fix: None }, false);
        }
        match self.kustomize(kustomization, &closure, target) {
            Ok(source) => Gathered {
                sources: vec![source],
                skipped: Vec::new(),
            },
            Err(failure) => self.unbuilt(&kustomization.folder, failure, holds_capi),
        }
    }
}
