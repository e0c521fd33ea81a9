//! Sorts the files of the working tree into two kinds.
//!
//! Its *own* files are those that git tracks or would add. They are the head, if the head is the working
//! tree. The rest are the *surroundings*, which every side gets: what git ignores, such as a downloaded
//! corpus. What cargo has built is neither.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use super::contents::{self, Contents, Entry, hash_of};
use super::git::Repository;
use crate::build::store::is_cargos;
use crate::model::note::{BuildNote, FileList};
use crate::system::{files, journal};

const LIMIT_VARIABLE: &str = "TESTING_B_COPY_MB";
const DEFAULT_LIMIT_MB: u64 = 500;

/// Paths are relative to the top of the repository.
pub(super) struct Inventory {
    pub(super) root: PathBuf,
    pub(super) own: BTreeSet<PathBuf>,
    /// The top, and the submodules and other repositories among the own files.
    pub(super) repositories: Vec<PathBuf>,
    pub(super) surroundings: Contents,
    /// The surroundings that are not copied, as they were at the start.
    large: Vec<(Arc<Path>, Option<State>)>,
    limit_mb: u64,
}

type State = (u64, SystemTime, fs::Permissions);

/// The files that are not sorted by what git says of them.
pub(super) struct Exceptions<'a> {
    /// An own file even if it is ignored, since each revision needs another.
    pub(super) lockfile: Option<PathBuf>,
    /// Surroundings even if they are not ignored.
    pub(super) shared: &'a [PathBuf],
    /// The absolute path of the user's target directory, whose untracked files are too.
    pub(super) target_dir: PathBuf,
}

/// How many megabytes of the surroundings a side gets copies of.
pub(super) fn limit_mb() -> Result<u64> {
    match env::var(LIMIT_VARIABLE) {
        Ok(text) => (text.trim().parse())
            .with_context(|| format!("{LIMIT_VARIABLE} is `{text}`; write a number of megabytes")),
        Err(_) => Ok(DEFAULT_LIMIT_MB),
    }
}

impl Inventory {
    pub(super) fn take(root: &Path, exceptions: &Exceptions<'_>, limit_mb: u64) -> Result<Self> {
        let mut inventory = Self {
            root: root.to_owned(),
            own: exceptions.lockfile.iter().cloned().collect(),
            repositories: Vec::new(),
            surroundings: Contents::default(),
            large: Vec::new(),
            limit_mb,
        };
        inventory.add_repository(Path::new(""), exceptions)?;
        inventory.add_surroundings(&exceptions.target_dir)?;
        inventory.choose_large();
        Ok(inventory)
    }

    fn add_repository(&mut self, top: &Path, exceptions: &Exceptions<'_>) -> Result<()> {
        self.repositories.push(top.to_owned());
        let root = self.root.join(top);
        let repository = Repository { root };
        let mut untracked = repository.files(&["--others"])?;
        untracked.retain(|path| {
            let place = repository.root.join(path);
            !place.starts_with(&exceptions.target_dir)
                && !exceptions.shared.contains(&top.join(path))
                && !leads_to(&place, &exceptions.target_dir)
        });
        for path in repository.files(&["--cached"])?.iter().chain(&untracked) {
            let place = repository.root.join(path);
            if place.join(".git").exists() && !place.is_symlink() {
                self.add_repository(&top.join(path), exceptions)?;
            }
            self.own.insert(top.join(path));
        }
        Ok(())
    }

    fn add_surroundings(&mut self, target_dir: &Path) -> Result<()> {
        let own_folders: HashSet<&Path> = self.own.iter().flat_map(|it| it.ancestors()).collect();
        contents::walk(&self.root, Path::new(""), &mut |found| {
            let (path, details) = (found.path, found.details);
            let place = || self.root.join(path);
            // A `.git` that is no folder points to a repository of the user's.
            let is_gits = path.ends_with(".git")
                && (!details.is_dir()
                    || self.repositories.iter().any(|it| it.join(".git") == path));
            if is_gits
                || is_cargos(found.folder, path.file_name().unwrap_or_default(), details)
                || (details.is_symlink() && leads_to(&place(), target_dir))
                || (details.is_dir() && fs::read_dir(place()).is_err())
            {
                return Ok(false);
            }
            if let Some(entry) = found.entry().filter(|_| !own_folders.contains(path)) {
                contents::add(&mut self.surroundings, path, entry);
            }
            Ok(true)
        })
    }

    /// Copies go to the smallest files.
    fn choose_large(&mut self) {
        let copies = self
            .surroundings
            .iter_mut()
            .filter_map(|(path, entry)| match entry {
                Entry::Copy(original) => Some((original.bytes, path, entry)),
                _ => None,
            });
        let mut copies = Vec::from_iter(copies);
        copies.sort_by_key(|(bytes, ..)| *bytes);
        let mut total = 0_u64;
        for (bytes, path, entry) in copies {
            total = total.saturating_add(bytes);
            if let Entry::Copy(original) = entry
                && total > self.limit_mb.saturating_mul(1_000_000)
            {
                *entry = Entry::Large(original.clone());
                (self.large).push((Arc::clone(path), state(&self.root.join(path))));
            }
        }
    }

    /// Whether the working tree has a package of its own in `folder`.
    pub(super) fn has_package(&self, folder: &Path) -> bool {
        self.own.contains(&folder.join("Cargo.toml"))
    }

    /// Fails if a file that the sides share with the user has changed.
    pub(super) fn check_large(&self) -> Result<()> {
        let changed =
            (self.large.iter()).filter(|(path, was)| state(&self.root.join(path)) != *was);
        let changed = FileList(changed.map(|(path, _)| path.to_path_buf()).collect());
        if !changed.0.is_empty() {
            bail!(
                "{changed} changed in your working tree during the comparison. Each side gets copies \
                 of only {} MB of ignored files, and writes to the larger ones reach yours. Raise \
                 {LIMIT_VARIABLE} to have them copied",
                self.limit_mb
            );
        }
        Ok(())
    }

    pub(super) fn note_on_large(&self) -> Option<BuildNote> {
        let sizes = self.large.iter().flat_map(|(_, it)| it).map(|it| it.0);
        (!self.large.is_empty()).then(|| BuildNote::NotCopied {
            files: FileList(self.large.iter().map(|it| it.0.to_path_buf()).collect()),
            megabytes: sizes.sum::<u64>().div_ceil(1_000_000),
            limit: self.limit_mb,
        })
    }

    /// Changes with the surroundings, but for the files that this command writes.
    pub(super) fn digest(&self) -> u64 {
        let is_output = journal::outputs();
        let inputs = self
            .surroundings
            .iter()
            .filter(|(path, _)| !is_output(path));
        let hashes = inputs.map(|(path, entry)| match entry {
            Entry::Large(_) => hash_of((path, state(&self.root.join(path)).map(|it| (it.0, it.1)))),
            _ => hash_of((path, entry)),
        });
        hashes.fold(0, u64::wrapping_add)
    }
}

fn state(file: &Path) -> Option<State> {
    let details = file.metadata().ok()?;
    Some((
        details.len(),
        details.modified().ok()?,
        details.permissions(),
    ))
}

fn leads_to(link: &Path, destination: &Path) -> bool {
    link.is_symlink() && files::real(link) == files::real(destination)
}
