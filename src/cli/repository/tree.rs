//! The files under the paths on the command line, with the names that the user knows them by.

mod walk;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Context;
use itertools::Itertools;
use rayon::prelude::*;

use self::walk::Excluded;
pub use self::walk::{is_hidden, is_manifest};
use super::{flux, release};
use crate::files::{Build, Home, Limits, Skipped, Source, piece_size, signs};

/// The name of standard input as a source.
pub const STDIN: &str = "<stdin>";

/// Things by the real path of their file.
pub type ByPath<T> = Vec<(PathBuf, T)>;

/// Paths are absolute and without links, unless they are called names.
#[derive(Default)]
pub struct Tree {
    /// In the order of reading.
    pub files: Vec<Found>,
    /// Each folder that was asked for, by its name.
    folders: ByPath<PathBuf>,
    /// Every file and folder that the walk came to.
    seen: HashSet<PathBuf>,
    /// What the walk could not read.
    unread: ByPath<Skipped>,
    /// The folder that holds all inputs.
    root: PathBuf,
    working_folder: PathBuf,
    /// The user gave no relative path.
    is_absolute: bool,
}

/// One file.
pub struct Found {
    pub path: PathBuf,
    name: PathBuf,
    /// It is on the command line, and not only in a folder that is.
    is_named: bool,
}

/// The path without links. One that does not exist stays as it is.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// What a folder has, in order, without hidden files. Links are not followed.
pub fn entries(folder: &Path) -> impl DoubleEndedIterator<Item = PathBuf> + use<> {
    let all = folder.read_dir().into_iter().flatten().flatten();
    let paths = all.map(|entry| entry.path()).sorted();
    paths.filter(|it| !is_hidden(it))
}

/// The folder that a file is in.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

pub fn too_large() -> String {
    let limit = Limits::FILES.bytes >> 20;
    format!("the input is larger than classnet's limit of {limit} MiB")
}

impl Tree {
    pub fn walk(names: &[PathBuf], exclude: &[String]) -> anyhow::Result<Self> {
        let excluded = Excluded::new(exclude)?;
        let mut tree = Self {
            working_folder: real(Path::new(".")),
            is_absolute: names.iter().all(|name| name.is_absolute()),
            ..Self::default()
        };
        let mut places = Vec::new();
        for name in names {
            let path = real(name);
            if name.is_dir() {
                tree.add_folder(name, &excluded);
                places.push(path);
            } else if !excluded.has(name, false) {
                places.extend(path.is_file().then(|| folder_of(&path).into()));
                tree.add_file(name, path, true);
            }
        }
        let holds_all = |folder: &&Path| places.iter().all(|it| it.starts_with(folder));
        let root = places.first().and_then(|it| it.ancestors().find(holds_all));
        tree.root = root.unwrap_or(&tree.working_folder).into();
        Ok(tree)
    }

    /// The text of each file that may matter, and why others were not read. It fails for a file that was named.
    pub fn read_all(&self) -> anyhow::Result<(ByPath<Source>, ByPath<Skipped>)> {
        let total = AtomicUsize::new(0);
        let read = |file: &Found| {
            anyhow::ensure!(total.load(Relaxed) <= Limits::FILES.bytes, too_large());
            let outcome = self.read_found(file)?;
            if let Some(Ok(source)) = &outcome {
                total.fetch_add(source.original.len(), Relaxed);
            }
            Ok(outcome)
        };
        let pieces = self
            .files
            .par_iter()
            .with_max_len(piece_size(self.files.len()));
        let outcomes: Vec<_> = pieces.map(read).collect();
        let (mut sources, mut skipped) = (Vec::new(), self.unread.clone());
        for (file, outcome) in self.files.iter().zip(outcomes) {
            match outcome? {
                Some(Ok(source)) => sources.push((file.path.clone(), source)),
                Some(Err(why)) => skipped.push((file.path.clone(), why)),
                None => {}
            }
        }
        Ok((sources, skipped))
    }

    fn read_found(&self, file: &Found) -> anyhow::Result<Option<Result<Source, Skipped>>> {
        if file.name.as_os_str() == "-" {
            let bytes =
                read_within_limit(std::io::stdin(), 0).context("cannot read standard input")?;
            return Ok(Some(Ok(Source::new(STDIN.into(), &bytes))));
        }
        let source = self.read_as(&file.name, &file.path);
        if file.is_named {
            let name = file.name.display();
            return Ok(Some(Ok(
                source.with_context(|| format!("cannot read {name}"))?
            )));
        }
        if is_manifest(&file.name) {
            return Ok(sift(&file.name, source));
        }
        let template = source.ok().filter(|it| signs::holds_cluster(&it.original));
        Ok(template.map(|template| {
            let reason = "it has a Cluster or a class, and is no .yaml, .yml or .json file";
            Err(Skipped {
                fix: Some("Render it and pipe it in, or name the file on the command line."),
                ..Skipped::new(template.name, reason)
            })
        }))
    }

    /// A file that a build names. Nothing if it surely has no object that matters.
    pub fn read_listed(&self, path: &Path) -> Option<Result<Source, Skipped>> {
        let name = self.name(path);
        sift(&name, self.read_as(&name, path))
    }

    /// Nothing unless it is a file that can be read.
    pub fn read(&self, path: &Path) -> Option<Source> {
        let source = path.is_file().then(|| self.read_as(&self.name(path), path));
        source?.ok()
    }

    fn read_as(&self, name: &Path, path: &Path) -> std::io::Result<Source> {
        let file = File::open(name)?;
        let size = file.metadata()?.len();
        if size > Limits::FILES.bytes as u64 {
            return Err(past_limit());
        }
        let bytes = read_within_limit(file, size as usize)?;
        let mut source = Source::new(name.display().to_string(), &bytes);
        source.home.path = self.id(path).into();
        Ok(source)
    }

    /// A path as the user would write it.
    pub fn name(&self, path: &Path) -> PathBuf {
        for (folder, name) in &self.folders {
            if let Ok(rest) = path.strip_prefix(folder) {
                return name.iter().chain(rest).collect();
            }
        }
        let relative = pathdiff::diff_paths(path, &self.working_folder);
        relative
            .filter(|_| !self.is_absolute)
            .unwrap_or(path.into())
    }

    /// The same for a folder, without a leading `./`.
    pub fn folder_name(&self, folder: &Path) -> String {
        let name = self.name(folder).display().to_string();
        match name.trim_start_matches("./") {
            "" => ".".into(),
            name => name.into(),
        }
    }

    /// A path from the folder that holds all inputs, so that it is equal in two checkouts.
    pub fn id(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, &self.root).unwrap_or(path.into());
        format!("./{}", relative.display())
    }

    /// The file or folder that a source came from.
    pub fn path_of(&self, home: &Home) -> PathBuf {
        real(&self.root.join(&*home.path))
    }

    /// The home of what a folder builds.
    pub fn home(&self, folder: &Path) -> Home {
        let (name, id) = (self.folder_name(folder), self.id(folder));
        Home {
            path: id.as_str().into(),
            build: Some(Arc::new(Build { name, id })),
        }
    }

    /// The Git checkout that a path is in, or else the folder that holds all inputs.
    pub fn checkout<'a>(&'a self, path: &'a Path) -> &'a Path {
        let checkout = path.ancestors().find(|it| it.join(".git").exists());
        checkout.unwrap_or(&self.root)
    }

    /// The folder that a file at `place` names by its path from the top of the repository.
    /// Nothing if there is none, or it is left out.
    pub fn folder_from_top(&self, path: &str, place: &Path) -> Option<PathBuf> {
        let checkout = self.checkout(place);
        // Without Git, the top is any folder that has the path.
        let has_git = checkout.join(".git").exists();
        let others = folder_of(place).ancestors().filter(|_| !has_git);
        let tops = [checkout].into_iter().chain(others);
        let mut folders = tops.map(|top| real(&top.join(path)));
        let folder = folders.find(|it| it.is_dir() && it.starts_with(checkout))?;
        (!self.is_left_out(&folder)).then_some(folder)
    }

    /// Whether a folder is on the command line, and not only inside one that is.
    pub fn is_named(&self, folder: &Path) -> bool {
        self.folders.iter().any(|(it, _)| it == folder)
    }

    /// Whether `--exclude` or a `.classnetignore` leaves it out.
    pub fn is_left_out(&self, path: &Path) -> bool {
        let mut rests = self
            .folders
            .iter()
            .flat_map(|(it, _)| path.strip_prefix(it));
        let is_walked = rests.any(|rest| !rest.ancestors().any(is_hidden));
        is_walked && !self.seen.contains(path)
    }
}

/// What to make of a file that nobody named.
fn sift(name: &Path, source: std::io::Result<Source>) -> Option<Result<Source, Skipped>> {
    match source {
        Ok(source) => {
            let text = &source.original;
            let signs = [
                signs::may_matter,
                flux::may_declare,
                flux::may_store,
                release::may_declare,
            ];
            let matters = signs.iter().any(|has_sign| has_sign(text));
            matters.then_some(Ok(source))
        }
        Err(error) => Some(Err(Skipped {
            stops_gates: true,
            fix: Some("If it has no Cluster API object, leave it out with --exclude."),
            ..Skipped::new(
                name.display().to_string(),
                format!("it cannot be read: {error}"),
            )
        })),
    }
}

fn read_within_limit(reader: impl Read, expected_size: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_size);
    reader
        .take(Limits::FILES.bytes as u64 + 1)
        .read_to_end(&mut bytes)?;
    match bytes.len() > Limits::FILES.bytes {
        true => Err(past_limit()),
        false => Ok(bytes),
    }
}

fn past_limit() -> std::io::Error {
    std::io::Error::other(too_large())
}
