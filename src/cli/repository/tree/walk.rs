//! Which files of a folder are looked at.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{DirEntry, WalkBuilder};

use super::{Found, Tree, folder_of, real};
use crate::files::Skipped;

const MANIFESTS: [&str; 3] = ["yaml", "yml", "json"];

/// The endings of files that other tools make manifests from. So is any after that of a manifest.
const TEMPLATES: [&str; 14] = [
    "cue",
    "envsubst",
    "gotmpl",
    "j2",
    "jinja",
    "jinja2",
    "jsonnet",
    "libsonnet",
    "sh",
    "template",
    "tf",
    "tftpl",
    "tmpl",
    "tpl",
];

/// The patterns of `--exclude`.
#[derive(Clone)]
pub struct Excluded(Gitignore);

impl Excluded {
    pub fn new(patterns: &[String]) -> anyhow::Result<Self> {
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            let line = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
            let added = builder.add_line(None, line.as_ref().unwrap_or(pattern));
            added.context("--exclude")?;
        }
        Ok(Self(builder.build()?))
    }

    /// Whether a pattern matches a file that was named, or one of its folders.
    pub fn has(&self, name: &Path, is_folder: bool) -> bool {
        let mut folders = name
            .ancestors()
            .skip(1)
            .filter(|it| it.file_name().is_some());
        self.matches(name, is_folder)
            || (name.is_relative() && folders.any(|it| self.matches(it, true)))
    }

    fn matches(&self, name: &Path, is_folder: bool) -> bool {
        self.0.matched(name, is_folder).is_ignore()
    }
}

impl Tree {
    pub(super) fn add_folder(&mut self, name: &Path, excluded: &Excluded) {
        self.folders.push((real(name), name.into()));
        let (top, excluded) = (name.to_owned(), excluded.clone());
        let mut walk = WalkBuilder::new(name);
        walk.standard_filters(false)
            .hidden(true)
            .parents(true)
            .add_custom_ignore_filename(".classnetignore")
            .follow_links(true)
            // Only a folder's own entries are compared, so this is the order of their names.
            .sort_by_file_path(|a, b| a.as_os_str().cmp(b.as_os_str()));
        // A pattern may start at the folder that was given, or where the command runs.
        walk.filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let names = [entry.path().strip_prefix(&top).ok(), Some(entry.path())];
            !names
                .iter()
                .flatten()
                .any(|it| excluded.matches(it, is_folder))
        });
        let mut real_folders = BTreeMap::new();
        for entry in walk.build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    let path = real_file(&entry, &mut real_folders);
                    self.add_file(entry.path(), path, false);
                }
                Ok(entry) => _ = self.seen.insert(real(entry.path())),
                Err(error) => self.unread.extend(unread(&error)),
            }
        }
    }

    /// A file that two names lead to is read once.
    pub(super) fn add_file(&mut self, name: &Path, path: PathBuf, is_named: bool) {
        let is_new = self.seen.insert(path.clone());
        let is_wanted =
            is_manifest(name) || is_template(name) || (!is_named && is_bare_script(name));
        if (is_new && is_wanted) || (is_named && (is_new || !is_manifest(name))) {
            self.files.retain(|it| is_new || it.path != path);
            let name = name.into();
            self.files.push(Found {
                path,
                name,
                is_named,
            });
        }
    }
}

/// Asks the system once for each folder, and for each link.
fn real_file(entry: &DirEntry, real_folders: &mut BTreeMap<PathBuf, PathBuf>) -> PathBuf {
    if entry.path_is_symlink() {
        return real(entry.path());
    }
    let folder = real_folders.entry(folder_of(entry.path()).into());
    folder
        .or_insert_with_key(|it| real(it))
        .join(entry.file_name())
}

/// Nothing for a link that leads in a circle, or to nothing that would be read.
fn unread(error: &ignore::Error) -> Option<(PathBuf, Skipped)> {
    let (name, cause) = match error {
        ignore::Error::WithDepth { err, .. } => return unread(err),
        ignore::Error::WithPath { path, err } => (path, err.io_error()?.kind()),
        _ => return None,
    };
    let reason = match name.is_symlink() && cause != ErrorKind::PermissionDenied {
        true => is_manifest(name).then(|| "it is a link to nothing".into())?,
        false => format!("it cannot be read: {cause}"),
    };
    Some((real(name), Skipped::new(name.display().to_string(), reason)))
}

pub fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

pub fn is_manifest(path: &Path) -> bool {
    ends_in(path, &MANIFESTS) || path.ends_with("Kustomization")
}

fn is_template(path: &Path) -> bool {
    ends_in(path, &TEMPLATES) || ends_in(&path.with_extension(""), &MANIFESTS)
}

/// Whether it is a script without an ending. Other such files may be large programs, and are not read.
fn is_bare_script(path: &Path) -> bool {
    let mut start = [0; 2];
    let mut read = || File::open(path)?.read_exact(&mut start);
    path.extension().is_none() && read().is_ok() && start == *b"#!"
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    let ending = path.extension().unwrap_or_default();
    endings.iter().any(|it| ending.eq_ignore_ascii_case(it))
}
