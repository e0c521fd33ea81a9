//! Puts a commit into a slot, and works out how cargo is to be run on it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::Metadata;

use super::borrow::copy_into;
use super::export::{export, keep_times};
use super::git::Repository;
use super::paths::Export;
use super::slots::Slot;
use crate::build::cargo::{self, BuildFailed, Site};
use crate::system::files;

/// Where the user stands in the repository. Paths are relative to its root.
pub(super) struct Layout {
    root: PathBuf,
    /// The current directory, if it is in the repository. Cargo finds its configuration from there.
    here: Option<PathBuf>,
    /// The manifest that cargo starts from, which decides the packages that are chosen by default.
    manifest: PathBuf,
    lockfile: PathBuf,
    /// The files of Cargo's configuration that git does not track. They hold for every revision.
    untracked_config: Vec<PathBuf>,
}

impl Layout {
    pub(super) fn new(repository: &Repository, site: &Site, metadata: &Metadata) -> Result<Self> {
        let root = repository.root.clone();
        let current = files::real(Path::new("."));
        let inside = |path: &Path| Some(files::real(path).strip_prefix(&root).ok()?.to_owned());
        let package = match &site.selection.manifest_path {
            Some(path) => std::path::absolute(path)?.parent().and_then(inside),
            None => (current
                .ancestors()
                .find(|path| path.join("Cargo.toml").exists()))
            .and_then(inside),
        };
        let workspace = inside(metadata.workspace_root.as_ref()).unwrap_or_default();
        let mut layout = Self {
            here: inside(&current),
            manifest: package
                .context("the package is outside the repository")?
                .join("Cargo.toml"),
            lockfile: workspace.join("Cargo.lock"),
            untracked_config: Vec::new(),
            root: root.clone(),
        };
        for file in layout.config_files(&root) {
            for (path, _) in cargo::with_includes(&root.join(file))? {
                if let Ok(path) = path.strip_prefix(&root)
                    && repository
                        .run(&[Path::new("ls-files"), Path::new("--"), path])?
                        .is_empty()
                {
                    layout.untracked_config.push(path.to_owned());
                }
            }
        }
        Ok(layout)
    }

    /// The configuration files that cargo would find in `tree`, outermost first.
    fn config_files(&self, tree: &Path) -> Vec<PathBuf> {
        let folders = self
            .here
            .iter()
            .flat_map(|here| here.ancestors())
            .map(|path| path.join(".cargo"));
        let mut found: Vec<PathBuf> = folders
            .filter(|folder| Some(self.root.join(folder)) != cargo::cargo_home())
            .filter_map(|folder| {
                Some(folder.join(cargo::config_file_in(&tree.join(&folder))?.file_name()?))
            })
            .collect();
        found.reverse();
        found
    }

    /// Makes `slot` hold `commit`, unless it does. A revision without a lockfile gets the one in
    /// `locked_tree`, since it could otherwise get other versions of its dependencies.
    pub(super) fn check_out(
        &self,
        repository: &Repository,
        commit: &str,
        slot: &mut Slot,
        locked_tree: &Path,
    ) -> Result<()> {
        let lockfile = locked_tree.join(&self.lockfile);
        let supplements = |borrows_lockfile: bool| {
            let mut hasher = DefaultHasher::new();
            let config = self
                .untracked_config
                .iter()
                .map(|file| self.root.join(file));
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
        export(repository, commit, &staged)?;
        for file in self
            .untracked_config
            .iter()
            .filter(|file| !staged.join(file).exists())
        {
            copy_into(&staged, &self.root.join(file), &staged.join(file))?;
        }
        let borrows_lockfile = !staged.join(&self.lockfile).exists();
        if borrows_lockfile && lockfile.exists() {
            copy_into(&staged, &lockfile, &staged.join(&self.lockfile))?;
        }
        let export = Export {
            root: &self.root,
            staged: &staged,
            tree: &tree,
        };
        export.repoint(&self.config_files(&staged))?;
        keep_times(&tree, &staged)?;
        cargo::forget_build_scripts(&slot.build_dir())?;
        files::remove(&tree)?;
        fs::rename(staged, tree)?;

        slot.stamp.commit = commit.to_owned();
        slot.stamp.supplements = supplements(borrows_lockfile);
        slot.stamp.borrows_lockfile = borrows_lockfile;
        slot.stamp.loan = None;
        slot.save()
    }

    /// How cargo runs for the revision in `slot`, given how it does for the working tree.
    pub(super) fn site(&self, working: &Site, slot: &Slot) -> Result<Site> {
        let tree = slot.tree();
        let config_files: Vec<_> = self
            .config_files(&tree)
            .iter()
            .map(|file| tree.join(file))
            .collect();
        // Above the repository, cargo finds all the configuration that is not the repository's.
        let directory = match self.here {
            Some(_) => self.root.parent().unwrap_or(&self.root).to_owned(),
            None => files::real(Path::new(".")),
        };
        let mut site = working.for_revision(&directory, &config_files)?;
        // The package may not have had a directory of its own yet.
        let mut manifests = self
            .manifest
            .ancestors()
            .skip(1)
            .map(|path| tree.join(path).join("Cargo.toml"));
        let manifest = manifests.find(|path| path.exists()).ok_or_else(|| {
            anyhow::Error::new(BuildFailed::default())
                .context(format!("it has no {}", self.manifest.display()))
        })?;
        site.selection.manifest_path = Some(manifest);
        site.selection.locked &= !slot.stamp.borrows_lockfile && slot.stamp.loan.is_none();
        Ok(site)
    }

    /// Whether the revision in `tree` has the manifest that the user started from.
    pub(super) fn has_manifest(&self, tree: &Path) -> bool {
        tree.join(&self.manifest).exists()
    }
}
