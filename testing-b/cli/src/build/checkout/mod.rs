//! Puts a commit into a slot, and works out how cargo is to be run on it.

mod export;
mod git;
pub(super) mod paths;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use self::export::{export, keep_times};
pub(crate) use self::git::Repository;
use self::paths::Export;
use super::cargo::{self, Cargo};
use super::store::{self, Slot};
use super::workspace::Workspace;
use super::{BuildError, Selection};
use crate::system::files;

/// The repository, and where the user stands in it. Paths are relative to its root.
pub(super) struct Checkout {
    pub(super) repository: Repository,
    /// The current directory, if it is in the repository. Cargo finds its configuration from there.
    here: Option<PathBuf>,
    /// The manifest that cargo starts from, which decides the packages that are chosen by default.
    manifest: PathBuf,
    lockfile: PathBuf,
    /// The files of Cargo's configuration that git does not track. They hold for every revision.
    untracked_config: Vec<PathBuf>,
}

impl Checkout {
    pub(super) fn new(selection: &Selection, workspace: &Workspace) -> Result<Self> {
        let repository = Repository::around(&workspace.directory)?;
        let root = repository.root.clone();
        let current = files::real(Path::new("."));
        let inside = |path: &Path| Some(files::real(path).strip_prefix(&root).ok()?.to_owned());
        let package = match &selection.manifest_path {
            Some(path) => std::path::absolute(path)?.parent().and_then(inside),
            None => (current
                .ancestors()
                .find(|path| path.join("Cargo.toml").exists()))
            .and_then(inside),
        };
        let workspace = inside(&workspace.directory).unwrap_or_default();
        let mut checkout = Self {
            here: inside(&current),
            manifest: package
                .context("the package is outside the repository")?
                .join("Cargo.toml"),
            lockfile: workspace.join("Cargo.lock"),
            untracked_config: Vec::new(),
            repository,
        };
        for file in checkout.config_files(&root) {
            for (path, _) in cargo::with_includes(&root.join(file))? {
                if let Ok(path) = path.strip_prefix(&root)
                    && checkout
                        .repository
                        .run(&[Path::new("ls-files"), Path::new("--"), path])?
                        .is_empty()
                {
                    checkout.untracked_config.push(path.to_owned());
                }
            }
        }
        Ok(checkout)
    }

    /// The configuration files that cargo would find in `tree`, outermost first.
    fn config_files(&self, tree: &Path) -> Vec<PathBuf> {
        let folders = self
            .here
            .iter()
            .flat_map(|here| here.ancestors())
            .map(|path| path.join(".cargo"));
        let mut found: Vec<PathBuf> = folders
            .filter(|folder| Some(self.repository.root.join(folder)) != cargo::cargo_home())
            .filter_map(|folder| {
                Some(folder.join(cargo::config_file_in(&tree.join(&folder))?.file_name()?))
            })
            .collect();
        found.reverse();
        found
    }

    /// Makes `slot` hold `commit`, unless it does. A revision without a lockfile gets the one in
    /// `other`, since it could otherwise get other versions of its dependencies.
    pub(super) fn fill(&self, slot: &mut Slot, commit: &str, other: &Workspace) -> Result<()> {
        let lockfile = other.directory.join("Cargo.lock");
        let supplements = |borrows_lockfile: bool| {
            let mut hasher = DefaultHasher::new();
            let config = self
                .untracked_config
                .iter()
                .map(|file| self.repository.root.join(file));
            for file in config.chain(borrows_lockfile.then(|| lockfile.clone())) {
                fs::read(file).ok().hash(&mut hasher);
            }
            (&self.here, &self.lockfile).hash(&mut hasher);
            hasher.finish()
        };
        let tree = slot.tree();
        let stamp = &slot.stamp;
        if stamp.commit == commit
            && stamp.supplements == supplements(stamp.borrows_lockfile)
            && tree.exists()
        {
            return Ok(());
        }

        slot.unstamp()?;
        let staged = tree.with_file_name("next");
        files::remove(&staged)?;
        export(&self.repository, commit, &staged)?;
        for file in self
            .untracked_config
            .iter()
            .filter(|file| !staged.join(file).exists())
        {
            copy_into(
                &staged,
                &self.repository.root.join(file),
                &staged.join(file),
            )?;
        }
        let borrows_lockfile = !staged.join(&self.lockfile).exists();
        if borrows_lockfile && lockfile.exists() {
            copy_into(&staged, &lockfile, &staged.join(&self.lockfile))?;
        }
        let export = Export {
            root: &self.repository.root,
            staged: &staged,
            tree: &tree,
        };
        export.repoint(&self.config_files(&staged))?;
        keep_times(&tree, &staged)?;
        store::forget_build_scripts(&slot.build_dir())?;
        files::remove(&tree)?;
        fs::rename(staged, tree)?;

        slot.stamp.commit = commit.to_owned();
        slot.stamp.supplements = supplements(borrows_lockfile);
        slot.stamp.borrows_lockfile = borrows_lockfile;
        slot.stamp.borrowed = None;
        slot.save()
    }

    /// How cargo runs for the revision in `slot`, given how it does for the working tree.
    pub(super) fn cargo(&self, working: &Cargo, slot: &Slot) -> super::Result<Cargo> {
        let tree = slot.tree();
        let config_files: Vec<_> = self
            .config_files(&tree)
            .iter()
            .map(|file| tree.join(file))
            .collect();
        // Above the repository, cargo finds all the configuration that is not the repository's.
        let directory = match self.here {
            Some(_) => self
                .repository
                .root
                .parent()
                .unwrap_or(&self.repository.root)
                .to_owned(),
            None => files::real(Path::new(".")),
        };
        // The package may not have had a directory of its own yet.
        let mut manifests = self
            .manifest
            .ancestors()
            .skip(1)
            .map(|path| tree.join(path).join("Cargo.toml"));
        let manifest = (manifests.find(|path| path.exists()))
            .ok_or_else(|| BuildError::NoManifest(self.manifest.clone()))?;
        Ok(working.for_revision(manifest, &directory, &config_files)?)
    }

    /// Whether the revision in `slot` has the manifest that the user started from.
    pub(super) fn has_manifest(&self, slot: &Slot) -> bool {
        slot.tree().join(&self.manifest).exists()
    }
}

/// Whether a file written at `path` lands in `tree`, and no link takes it elsewhere.
pub(super) fn stays_in(tree: &Path, path: &Path) -> bool {
    let folder = path.ancestors().skip(1).find(|folder| folder.exists());
    folder.is_some_and(|folder| files::real(folder).starts_with(tree))
}

/// Copies a file, unless it is there already or would not stay in `tree`.
pub(super) fn copy_into(tree: &Path, file: &Path, copy: &Path) -> Result<()> {
    if stays_in(tree, copy) && !files::are_equal(file, copy) {
        // On some systems a copy keeps the old time, which would hide the change from cargo.
        let write = || {
            files::make_room(copy)?;
            fs::copy(file, copy)?;
            files::set_modified(copy, SystemTime::now())
        };
        write().with_context(|| format!("cannot copy {}", file.display()))?;
    }
    Ok(())
}
