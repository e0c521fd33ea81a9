//! Keeps a copy of the working tree up to date.
//!
//! A program's speed can depend on the length of its paths, so the working tree is not built where it
//! lies, but in a directory like a revision's. Only what has changed is written, so that cargo sees the
//! same changes as in the original, and what a build script has put there stays.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::export::make_git_dir_for;
use super::git::Repository;
use super::{copy_into, stays_in};
use crate::build::sources::is_cache;
use crate::system::files;

/// What stands in the copy for one entry of the working tree.
#[derive(Deserialize, PartialEq, Serialize)]
enum Entry {
    /// A file with this length and time.
    File(u64, SystemTime),
    Link(PathBuf),
}

/// Makes `tree` hold the working tree's files. What git ignores may be large, and is only linked to,
/// unless it is among `copied`.
pub(super) fn update(repository: &Repository, tree: &Path, copied: &[PathBuf]) -> Result<()> {
    let record = tree.with_extension("json");
    let before = fs::read(&record)
        .ok()
        .and_then(|text| serde_json::from_slice(&text).ok());
    // Without its record, it was left half made.
    if before.is_none() || !tree.exists() {
        files::remove(tree)?;
    }
    let before: Vec<(PathBuf, Entry)> = before.filter(|_| tree.exists()).unwrap_or_default();
    let before = BTreeMap::from_iter(before);
    files::remove(&record)?;

    let mut listing = Listing {
        root: &repository.root,
        tree,
        copied,
        entries: BTreeMap::new(),
        repositories: Vec::new(),
    };
    listing.add_repository(Path::new(""))?;
    for (path, entry) in &before {
        let now = listing.entries.get(path);
        let stays =
            now == Some(entry) || matches!((entry, now), (Entry::File(..), Some(Entry::File(..))));
        if !stays && stays_in(tree, &tree.join(path)) {
            files::remove(&tree.join(path))?;
        }
    }
    for path in &listing.repositories {
        make_git_dir_for(&repository.root.join(path), &tree.join(path))?;
    }
    for (path, entry) in &listing.entries {
        let copy = tree.join(path);
        match entry {
            _ if before.get(path) == Some(entry) && copy.symlink_metadata().is_ok() => {}
            Entry::File(..) => copy_into(tree, &repository.root.join(path), &copy)?,
            Entry::Link(_) if !stays_in(tree, &copy) => {}
            Entry::Link(destination) => (files::make_room(&copy))
                .and_then(|()| link(destination, &copy, tree))
                .with_context(|| format!("cannot link to {}", destination.display()))?,
        }
    }
    Ok(fs::write(
        record,
        serde_json::to_vec(&Vec::from_iter(listing.entries))?,
    )?)
}

/// Windows lets few users make symbolic links, and there the files are copied.
fn link(destination: &Path, copy: &Path, tree: &Path) -> std::io::Result<()> {
    files::symlink(destination, copy).or_else(|error| {
        if !cfg!(windows) {
            return Err(error);
        }
        crate::build::sources::files_in(destination).try_for_each(|file| {
            let inner = file.strip_prefix(destination).unwrap_or(&file);
            copy_into(tree, &file, &files::normalize(&copy.join(inner)))
                .map_err(std::io::Error::other)
        })
    })
}

/// The entries of the working tree, by their paths from its top.
struct Listing<'a> {
    root: &'a Path,
    tree: &'a Path,
    copied: &'a [PathBuf],
    entries: BTreeMap<PathBuf, Entry>,
    /// The top, and the submodules and other repositories in it.
    repositories: Vec<PathBuf>,
}

impl Listing<'_> {
    fn add_repository(&mut self, top: &Path) -> Result<()> {
        self.repositories.push(top.to_owned());
        let root = self.root.join(top);
        let repository = Repository { root };
        for path in repository.files(&["--cached", "--others"])? {
            self.add(top.join(path))?;
        }
        for path in repository.files(&["--others", "--ignored", "--directory"])? {
            self.add_ignored(top.join(path))?;
        }
        Ok(())
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        let original = self.root.join(&path);
        // Git also lists a tracked file that has been deleted.
        let Ok(details) = original.symlink_metadata() else {
            return Ok(());
        };
        if details.is_symlink() {
            self.entries
                .insert(path, Entry::Link(fs::read_link(original)?));
        } else if details.is_file() {
            self.entries
                .insert(path, Entry::File(details.len(), details.modified()?));
        } else if original.join(".git").exists() && !self.tree.starts_with(&original) {
            self.add_repository(&path)?;
        }
        Ok(())
    }

    fn add_ignored(&mut self, path: PathBuf) -> Result<()> {
        let original = self.root.join(&path);
        let is_inside_link = path.ancestors().any(|it| self.entries.contains_key(it));
        if is_inside_link || is_cache(&original) || self.tree.starts_with(files::real(&original)) {
            return Ok(());
        }
        // Cargo writes the lockfile, and paths are rewritten in the configuration.
        if path.ends_with("Cargo.lock") || self.copied.contains(&path) {
            self.add(path)?;
        } else if self.copied.iter().any(|file| file.starts_with(&path)) {
            for entry in fs::read_dir(original)? {
                self.add_ignored(path.join(entry?.file_name()))?;
            }
        } else {
            self.entries.insert(path, Entry::Link(original));
        }
        Ok(())
    }
}
