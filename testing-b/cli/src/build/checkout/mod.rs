//! Gives each side its files, under `target/testb`, and works out how cargo is to be run on them.
//!
//! | Module | Job |
//! |---|---|
//! | [`tree`] | the rule for what a side's directory holds |
//! | [`inventory`] | which of the working tree's files are its own, and which every side gets |
//! | [`export`](mod@export) | a commit's files |
//! | [`paths`] | the links and settings that must change with their place |
//! | [`contents`], [`mirror`] | a list of files, and making a directory match it |

mod contents;
mod export;
mod git;
mod inventory;
mod mirror;
pub(super) mod paths;
#[cfg(all(test, unix))]
mod tests;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use self::contents::{Contents, Entry};
use self::export::{export, make_git_dir_for};
pub(crate) use self::git::Repository;
use self::inventory::{Exceptions, Inventory};
pub(super) use self::tree::Tree;
use super::cargo::{self, Cargo, Toolchain};
use super::store::{Layout, Slot};
use super::working_tree::{WorkingTree, manifests_below};
use super::{BuildError, Selection};
use crate::model::note::BuildNote;
use crate::system::files;

/// The repository, and where the user stands in it. Paths are relative to its root.
pub(super) struct Checkout {
    pub(super) repository: Repository,
    /// The current directory, if it is in the repository. Cargo finds its configuration from there.
    here: Option<PathBuf>,
    /// The directory of the manifest that cargo starts from, which decides the default packages.
    start: PathBuf,
    /// The selected packages, by which a workspace that has moved is found.
    packages: Vec<String>,
    /// The files of Cargo's configuration that git does not track. They hold for every revision.
    untracked_config: Vec<PathBuf>,
    /// Where a side has its target directory, if the user's is not the usual one.
    target_dir: PathBuf,
    inventory: Arc<Inventory>,
}

impl Checkout {
    pub(super) fn new(repository: Repository, working: &WorkingTree) -> Result<Self> {
        let root = repository.root.clone();
        let inside = |path: PathBuf| Some(path.strip_prefix(&root).ok()?.to_owned());
        let workspace = &working.workspace;
        let directory = inside(files::real(&workspace.directory));
        let directory = directory.context("the workspace is outside the repository")?;
        let here = inside(files::real(Path::new(".")));
        let mut untracked_config = Vec::new();
        for file in config_files_in(&root, &root, here.iter().flat_map(|it| it.ancestors())) {
            for (path, _) in cargo::with_includes(&root.join(file))? {
                if let Some(path) = inside(path)
                    && !repository.is_tracked(&path)?
                {
                    untracked_config.push(path);
                }
            }
        }
        let exceptions = Exceptions {
            lockfile: Some(directory.join("Cargo.lock")),
            shared: &untracked_config,
            target_dir: files::real(&workspace.target_dir),
        };
        let inventory = Inventory::take(&root, &exceptions, inventory::limit_mb()?);
        Ok(Self {
            start: (working.selection.start_directory().and_then(inside))
                .context("the package is outside the repository")?,
            packages: workspace.selected().map(|p| p.name.clone()).collect(),
            target_dir: inside(exceptions.target_dir).unwrap_or(directory.join("target")),
            inventory: Arc::new(inventory.context("cannot read the working tree")?),
            here,
            untracked_config,
            repository,
        })
    }

    pub(super) fn tree(&self, layout: Layout) -> Tree {
        Tree::new(layout, Arc::clone(&self.inventory))
    }

    /// Makes the originals of `slot` those of `commit`, unless they are.
    pub(super) fn export(&self, slot: &mut Slot, commit: &str) -> Result<()> {
        let (layout, originals) = (slot.layout(), slot.layout().originals());
        if slot.stamp.commit == commit && originals.exists() {
            return Ok(());
        }
        slot.unstamp()?;
        files::remove(&originals)?;
        export(&self.repository, commit, &originals)?;
        super::store::forget_build_scripts(&layout.build_dir())?;
        slot.stamp.refill(commit);
        slot.save()
    }

    /// Makes `tree` a clean checkout of its originals.
    pub(super) fn lay_out_revision(&self, tree: &mut Tree) -> Result<()> {
        let (originals, mut own) = (tree.layout().originals(), Contents::default());
        contents::add_all(&mut own, &originals, Path::new(""))?;
        let config_files = [self.config_files(&originals), self.untracked_config.clone()];
        tree.lay_out(own, &originals, &config_files.concat())
    }

    /// Makes `tree` a clean checkout of the working tree. A program's speed can depend on the length of
    /// its paths, so that is not built where it lies either.
    pub(super) fn lay_out_working_tree(&self, tree: &mut Tree) -> Result<()> {
        let (root, originals) = (&self.repository.root, tree.layout().originals());
        let mut own = Contents::default();
        // Git also lists a tracked file that has been deleted, or whose folder is now a link.
        for path in &self.inventory.own {
            if let Some(entry) = Entry::at(&root.join(path)) {
                contents::add(&mut own, path, entry);
            }
        }
        for path in &self.inventory.repositories {
            make_git_dir_for(&root.join(path), &originals.join(path))?;
            contents::add_all(&mut own, &originals, &path.join(".git"))?;
        }
        tree.lay_out(own, root, &self.config_files(root))
    }

    /// Whether `file`, which would go to `path` in a tree, is there already as one of the surroundings.
    pub(super) fn is_given(&self, file: &Path, path: &Path) -> bool {
        self.inventory.surroundings.contains_key(path)
            && files::are_equal(file, &self.repository.root.join(path))
    }

    /// Fails if a side has changed one of the user's files, which only those too large to copy allow.
    pub(super) fn check_users_files(&self) -> Result<()> {
        self.inventory.check_large()
    }

    pub(super) fn notes(&self) -> Option<BuildNote> {
        self.inventory.note_on_large()
    }

    pub(super) fn digest_of_surroundings(&self) -> u64 {
        self.inventory.digest()
    }

    /// How cargo runs for the sources in `tree`, given how it does for the working tree.
    pub(super) fn cargo(
        &self,
        working: &Cargo,
        tree: &Path,
        selection: &Selection,
    ) -> super::Result<Cargo> {
        let start = (self.start_in(tree))
            .ok_or_else(|| BuildError::NoManifest(self.start.join("Cargo.toml")))?;
        let config_files = Vec::from_iter(self.config_files(tree).iter().map(|f| tree.join(f)));
        // Above the repository, cargo finds all the configuration that is not the repository's.
        let root = &self.repository.root;
        let outside = match self.here {
            Some(_) => root.parent().unwrap_or(root).to_owned(),
            None => files::real(Path::new(".")),
        };
        let [own, usual] = [tree, root].map(|tree| self.toolchain_file(tree));
        let toolchain = match (&selection.extra.toolchain, own) {
            (Some(name), _) => Toolchain::Named(name.clone()),
            (None, own) if own.as_ref().map(|it| &it.1) == usual.as_ref().map(|it| &it.1) => {
                Toolchain::Current
            }
            (None, own) => Toolchain::AsIn(own.map_or(outside.clone(), |(folder, _)| folder)),
        };
        let manifest = tree.join(start).join("Cargo.toml");
        let cargo = working.for_side(selection, manifest, &outside, &config_files, &toolchain)?;
        Ok(cargo.with_own_target_dir(&tree.join(&self.target_dir)))
    }

    /// Whether `tree` has the manifest that the user started from.
    pub(super) fn has_manifest(&self, tree: &Path) -> bool {
        tree.join(&self.start).join("Cargo.toml").exists()
    }

    /// The directory of `tree` that cargo starts from: the user's, that of a selected package which
    /// lay elsewhere, or else the nearest above, if the package had no directory of its own yet.
    fn start_in(&self, tree: &Path) -> Option<PathBuf> {
        if self.has_manifest(tree) {
            return Some(self.start.clone());
        }
        let is_selected = |manifest: &PathBuf| {
            let name =
                |table: toml::Table| Some(table.get("package")?.get("name")?.as_str()?.to_owned());
            (paths::read_table(manifest).and_then(name))
                .is_some_and(|it| self.packages.contains(&it))
        };
        let moved = manifests_below(tree, usize::MAX)
            .into_iter()
            .filter(is_selected);
        let moved = moved.min_by_key(|manifest| manifest.components().count());
        let moved = moved.and_then(|it| Some(it.parent()?.strip_prefix(tree).ok()?.to_owned()));
        let mut above = self.start.ancestors().map(Path::to_owned);
        moved.or_else(|| above.find(|it| tree.join(it).join("Cargo.toml").exists()))
    }

    /// The directories of `tree` in which cargo and rustup would look for settings, innermost first.
    fn folders(&self, tree: &Path) -> Vec<PathBuf> {
        let here = match &self.here {
            // Whoever stands in a workspace would have moved with it.
            Some(here) if here.starts_with(&self.start) && !self.has_manifest(tree) => {
                self.start_in(tree)
            }
            here => here.clone(),
        };
        here.iter()
            .flat_map(|it| it.ancestors())
            .map(Path::to_owned)
            .collect()
    }

    /// The configuration files that cargo would find in `tree`, outermost first.
    fn config_files(&self, tree: &Path) -> Vec<PathBuf> {
        let folders = self.folders(tree);
        let folders = folders.iter().map(PathBuf::as_path);
        config_files_in(tree, &self.repository.root, folders)
    }

    /// The directory and the contents of the file that rustup would find in `tree`. One that git does
    /// not track holds for every revision.
    fn toolchain_file(&self, tree: &Path) -> Option<(PathBuf, Vec<u8>)> {
        let names = ["rust-toolchain", "rust-toolchain.toml"];
        let folders = self.folders(tree);
        let mut paths = folders
            .iter()
            .flat_map(|it| names.map(|name| it.join(name)));
        paths.find_map(|path| {
            let original = self.repository.root.join(&path);
            let is_shared =
                original.exists() && self.repository.is_tracked(&path).is_ok_and(|it| !it);
            let file = [Some(tree.join(&path)), is_shared.then_some(original)];
            (file.iter().flatten()).find_map(|it| Some((it.parent()?.into(), fs::read(it).ok()?)))
        })
    }
}

/// The configuration files in `folders` of `tree`, in the reverse of their order.
fn config_files_in<'a>(
    tree: &Path,
    root: &Path,
    folders: impl Iterator<Item = &'a Path>,
) -> Vec<PathBuf> {
    let files = (folders.map(|it| it.join(".cargo")))
        .filter(|folder| Some(root.join(folder)) != cargo::cargo_home())
        .filter_map(|it| Some(it.join(cargo::config_file_in(&tree.join(&it))?.file_name()?)));
    Vec::from_iter(files).into_iter().rev().collect()
}

/// Copies a file, unless it is there already.
pub(super) fn copy_file(file: &Path, copy: &Path) -> Result<()> {
    if !files::are_equal(file, copy) {
        (files::make_room(copy).and_then(|()| fs::copy(file, copy)))
            .with_context(|| format!("cannot copy {}", file.display()))?;
    }
    Ok(())
}
