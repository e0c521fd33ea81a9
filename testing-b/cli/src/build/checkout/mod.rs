//! Puts a commit or a copy of the working tree under `target/testb`, and works out how cargo is to
//! be run on it.

mod copy;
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
use super::cargo::{self, Cargo, Toolchain};
use super::store::{self, Slot};
use super::working_tree::{WorkingTree, manifests_below};
use super::{BuildError, Selection};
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
}

impl Checkout {
    pub(super) fn new(working: &WorkingTree) -> Result<Self> {
        let repository = Repository::around(&working.workspace.directory)?;
        let root = repository.root.clone();
        let inside = |path: PathBuf| Some(path.strip_prefix(&root).ok()?.to_owned());
        let mut checkout = Self {
            here: inside(files::real(Path::new("."))),
            start: (working.selection.start_directory().and_then(inside))
                .context("the package is outside the repository")?,
            packages: working
                .workspace
                .selected()
                .map(|p| p.name.clone())
                .collect(),
            untracked_config: Vec::new(),
            repository,
        };
        for file in checkout.config_files(&root) {
            for (path, _) in cargo::with_includes(&root.join(file))? {
                if let Some(path) = inside(path)
                    && !checkout.repository.is_tracked(&path)?
                {
                    checkout.untracked_config.push(path);
                }
            }
        }
        Ok(checkout)
    }

    /// Makes `slot` hold `commit`, unless it does.
    pub(super) fn fill(&self, slot: &mut Slot, commit: &str) -> Result<()> {
        let root = &self.repository.root;
        let mut hasher = DefaultHasher::new();
        for file in &self.untracked_config {
            fs::read(root.join(file))?.hash(&mut hasher);
        }
        self.here.hash(&mut hasher);
        let (supplements, tree) = (hasher.finish(), slot.tree());
        if slot.stamp.commit == commit && slot.stamp.supplements == supplements && tree.exists() {
            return Ok(());
        }

        slot.unstamp()?;
        let staged = tree.with_file_name("next");
        files::remove(&staged)?;
        export(&self.repository, commit, &staged)?;
        for file in &self.untracked_config {
            if !staged.join(file).exists() {
                copy_into(&staged, &root.join(file), &staged.join(file))?;
            }
        }
        self.repoint(&staged, &tree)?;
        keep_times(&tree, &staged)?;
        store::forget_build_scripts(&slot.build_dir())?;
        files::remove(&tree)?;
        fs::rename(staged, tree)?;
        slot.stamp.refill(commit, supplements);
        slot.save()
    }

    /// Makes `tree` a copy of the working tree.
    pub(super) fn copy_working_tree(&self, tree: &Path) -> Result<()> {
        copy::update(&self.repository, tree, &self.untracked_config)?;
        self.repoint(tree, tree)
    }

    fn repoint(&self, staged: &Path, tree: &Path) -> Result<()> {
        let root = &self.repository.root;
        Export { root, staged, tree }.repoint(&self.config_files(staged))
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
        Ok(working.for_side(selection, manifest, &outside, &config_files, &toolchain)?)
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
        let folders = self
            .folders(tree)
            .into_iter()
            .rev()
            .map(|it| it.join(".cargo"));
        folders
            .filter(|folder| Some(self.repository.root.join(folder)) != cargo::cargo_home())
            .filter_map(|it| Some(it.join(cargo::config_file_in(&tree.join(&it))?.file_name()?)))
            .collect()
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
