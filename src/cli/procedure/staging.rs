//! Replacing several files, either all or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::PathBuf;

use anyhow::{Context, bail};
use tempfile::{NamedTempFile, TempPath};
use tokio::signal::unix::{SignalKind, signal};

/// The new content of a file.
pub struct Replacement {
    /// The file's name as the user gave it.
    pub name: String,
    pub path: PathBuf,
    pub content: Vec<u8>,
}

/// Writes each content to a temporary file, and then renames them all.
///
/// A signal during the first phase removes the temporary files. One during the second is ignored.
pub fn replace_files(replacements: &[Replacement]) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let temporary_paths = runtime.block_on(async {
        // These handlers stay installed until the process exits.
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        tokio::select! {
            biased;
            _ = interrupt.recv() => bail!("interrupted by SIGINT"),
            _ = terminate.recv() => bail!("interrupted by SIGTERM"),
            _ = hangup.recv() => bail!("interrupted by SIGHUP"),
            paths = write_temporary_files(replacements) => paths,
        }
    });
    let temporary_paths = temporary_paths.context("nothing was written")?;
    for (temporary_path, Replacement { name, path, .. }) in
        temporary_paths.into_iter().zip(replacements)
    {
        let renamed = temporary_path.persist(path);
        renamed.with_context(|| format!("cannot replace {name}; run this command again"))?;
    }
    Ok(())
}

async fn write_temporary_files(replacements: &[Replacement]) -> anyhow::Result<Vec<TempPath>> {
    let mut paths = Vec::new();
    for replacement in replacements {
        let path = write_temporary_file(replacement);
        paths.push(path.with_context(|| format!("cannot write {}", replacement.name))?);
        tokio::task::yield_now().await;
    }
    Ok(paths)
}

/// The file is in the directory of `path`, so that renaming it is atomic. It is closed on return.
fn write_temporary_file(Replacement { path, content, .. }: &Replacement) -> io::Result<TempPath> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(content)?;
    copy_access(&path.metadata()?, file.as_file())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}

fn copy_access(from: &fs::Metadata, to: &File) -> io::Result<()> {
    // Only root may change the owner, and a container over a checkout often runs as root.
    fchown(to, Some(from.uid()), Some(from.gid())).ok();
    to.set_permissions(from.permissions())
}
