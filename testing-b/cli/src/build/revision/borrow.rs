//! Gives a revision the bench targets of another side, its *donor*.
//!
//! The revision gets a target's sources, the data that they name, its `[[bench]]` table and the
//! package's dev-dependencies. It never gets the code that is measured: outside the directory of the
//! benchmarks, no file that the revision has is replaced.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, Metadata, Package, Target};
use serde::{Deserialize, Serialize};
use toml::Table;

use super::sources::{Sources, files_in};
use super::{manifest, paths};
use crate::build::cargo::{BenchBinary, HARNESS_PACKAGE, TargetId, directory_of};
use crate::system::files::{self, normalize};

/// Whose benchmark sources a base gets.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, Hash, PartialEq)]
pub(crate) enum Benches {
    /// Its own, and the head's for a target that it lacks
    #[default]
    Own,
    /// The head's
    Head,
}

/// A side whose benchmarks others can borrow.
pub(super) struct Donor {
    /// What the notes call it.
    pub(super) name: &'static str,
    pub(super) root: PathBuf,
    pub(super) metadata: Metadata,
    pub(super) targets: Vec<TargetId>,
}

/// What a revision has borrowed.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(super) struct Loan {
    /// Changes when there is anything else to borrow, or another way to build it.
    pub(super) terms: u64,
    /// The targets that it asked for, by the donor's names.
    pub(super) asked: Vec<TargetId>,
    /// Those that it got, by its own names.
    pub(super) targets: Vec<TargetId>,
    /// Those of them that do not compile, each with its first error.
    pub(super) failed: Vec<(TargetId, String)>,
    /// The packages that it got whole.
    pub(super) packages: Vec<String>,
}

impl Loan {
    /// What a reader should know of it. `borrower` and `donor` are the names of the two sides.
    pub(super) fn notes(&self, borrower: &str, donor: &str, built: &[BenchBinary]) -> Vec<String> {
        let borrowed = built.iter().filter(|binary| binary.is_borrowed);
        let mut got: Vec<_> = borrowed.map(|binary| binary.id().to_string()).collect();
        let mut notes = Vec::new();
        if !got.is_empty() {
            got.extend(
                self.packages
                    .iter()
                    .map(|name| format!("the package {name}")),
            );
            notes.push(format!(
                "{borrower} borrows from {donor}: {}",
                got.join(", ")
            ));
        }
        notes.extend(
            self.failed
                .iter()
                .map(|(id, error)| failure_note(id, borrower, error)),
        );
        notes
    }
}

pub(super) fn failure_note(id: &TargetId, borrower: &str, error: &str) -> String {
    format!("{borrower} cannot build the borrowed {id}, so it is not compared: {error}")
}

/// An exported revision that borrows.
pub(super) struct Borrower<'a> {
    pub(super) tree: &'a Path,
    pub(super) metadata: &'a Metadata,
    /// The targets of its own that will be built.
    pub(super) own: &'a [TargetId],
}

impl Donor {
    /// The bench targets. Benchmarks inside a library cannot be parted from it.
    pub(super) fn benches(&self) -> impl Iterator<Item = (&TargetId, &Package, &Target)> {
        self.targets.iter().filter_map(|id| {
            let package = self
                .metadata
                .packages
                .iter()
                .find(|p| p.name == id.package)?;
            let target = (package.targets.iter()).find(|t| t.is_bench() && t.name == id.target)?;
            Some((id, package, target))
        })
    }

    /// Spares a revision the build of another harness's targets, which stand beside testing-b's.
    pub(super) fn keep_those_that_name_the_harness(&mut self) {
        let name = HARNESS_PACKAGE.replace('-', "_");
        let names_it =
            |file: &PathBuf| fs::read_to_string(file).is_ok_and(|text| text.contains(&name));
        let ours: Vec<_> = (self.benches())
            .filter(|(_, package, target)| {
                Sources::of(package, target, &self.root)
                    .used
                    .iter()
                    .any(names_it)
            })
            .map(|(id, ..)| id.clone())
            .collect();
        // The harness may also go by another name.
        if !ours.is_empty() {
            self.targets = ours;
        }
    }

    /// A hash of `settings`, and of the names, sizes and times of all that could be borrowed.
    pub(super) fn terms(&self, settings: impl Hash) -> u64 {
        let workspace = self.metadata.workspace_root.as_std_path();
        let mut paths =
            BTreeSet::from(["Cargo.toml", "Cargo.lock"].map(|name| workspace.join(name)));
        for (_, package, target) in self.benches() {
            let sources = Sources::of(package, target, &self.root);
            paths.extend(sources.used);
            paths.extend(sources.home.iter().flat_map(|home| files_in(home)));
            paths.insert(package.manifest_path.clone().into());
        }
        let mut hasher = DefaultHasher::new();
        (settings, &self.targets).hash(&mut hasher);
        paths.iter().for_each(|path| hash_file(path, &mut hasher));
        hasher.finish()
    }

    /// The package of `metadata` that stands for one of the donor's: by its name, or else its place.
    pub(super) fn counterpart<'a>(
        &self,
        package: &Package,
        tree: &Path,
        metadata: &'a Metadata,
    ) -> Option<&'a Package> {
        let place = self.place_in(tree, package.manifest_path.as_ref());
        let packages = || metadata.packages.iter();
        (packages().find(|other| other.name == package.name)).or_else(|| {
            packages().find(|other| Some(other.manifest_path.as_ref()) == place.as_deref())
        })
    }

    /// Where a file of the donor's would be in `tree`.
    fn place_in(&self, tree: &Path, path: &Path) -> Option<PathBuf> {
        Some(tree.join(path.strip_prefix(&self.root).ok()?))
    }

    /// Gives `borrower` the targets `wanted`, and adds what it got to `loan`.
    pub(super) fn give(
        &self,
        wanted: &[TargetId],
        borrower: &Borrower<'_>,
        loan: &mut Loan,
    ) -> Result<()> {
        for (id, package, target) in self.benches().filter(|(id, ..)| wanted.contains(id)) {
            loan.asked.push(id.clone());
            let name = match self.counterpart(package, borrower.tree, borrower.metadata) {
                Some(own) => {
                    self.give_target(package, target, own, borrower, loan)?;
                    own.name.to_string()
                }
                None if self.measures_something_of(package, borrower) => {
                    let directory = self.give_package(&directory_of(package), borrower, loan)?;
                    self.copy_sources(package, target, &directory, borrower)?;
                    manifest::add_member(borrower.metadata.workspace_root.as_ref(), &directory)?;
                    id.package.clone()
                }
                None => continue,
            };
            loan.targets.push(TargetId {
                package: name,
                target: id.target.clone(),
            });
        }
        let lockfile = |metadata: &Metadata| metadata.workspace_root.join("Cargo.lock");
        manifest::extend_lockfile(
            lockfile(borrower.metadata).as_ref(),
            lockfile(&self.metadata).as_ref(),
        )
    }

    /// Whether a package that `borrower` lacks is one of benchmarks for packages that it has. A new
    /// library would only be compared with itself.
    fn measures_something_of(&self, package: &Package, borrower: &Borrower<'_>) -> bool {
        let mut dependencies = package.dependencies.iter().filter(|d| d.path.is_some());
        let own_code = package
            .targets
            .iter()
            .filter(|t| !t.is_bench() && !t.is_custom_build());
        let uses_own_code = (package.targets.iter().filter(|t| t.is_bench()))
            .filter_map(|bench| fs::read_to_string(&bench.src_path).ok())
            .any(|text| {
                own_code
                    .clone()
                    .any(|lib| text.contains(&format!("{}::", lib.name)))
            });
        (!uses_own_code || package.name.contains("bench"))
            && dependencies.any(|d| borrower.metadata.packages.iter().any(|p| p.name == d.name))
    }

    fn give_target(
        &self,
        package: &Package,
        target: &Target,
        own: &Package,
        borrower: &Borrower<'_>,
        loan: &mut Loan,
    ) -> Result<()> {
        let main = self.copy_sources(package, target, &directory_of(own), borrower)?;
        let theirs = self.manifest_for(&directory_of(package), borrower)?;
        for dependency in &package.dependencies {
            if let (Some(path), DependencyKind::Development) = (&dependency.path, dependency.kind) {
                self.give_if_lacking(path.as_ref(), borrower, loan)?;
            }
        }
        let has_own_benches = borrower.own.iter().any(|id| own.name == id.package);
        paths::edit(own.manifest_path.as_ref(), |ours| {
            manifest::add_bench(ours, own, &theirs, target, &main);
            manifest::add_dev_dependencies(ours, &theirs, has_own_benches);
        })
    }

    /// Copies the files of `target` for the package in `directory`, and returns its main file there.
    fn copy_sources(
        &self,
        package: &Package,
        target: &Target,
        directory: &Path,
        borrower: &Borrower<'_>,
    ) -> Result<PathBuf> {
        let sources = Sources::of(package, target, &self.root);
        let main = normalize(target.src_path.as_ref());
        let place = |file: &Path| match file.strip_prefix(directory_of(package)) {
            Ok(inner) => Some(directory.join(inner)),
            Err(_) => self.place_in(borrower.tree, file),
        };
        let is_at_home = |file: &Path| {
            sources
                .home
                .as_ref()
                .is_some_and(|home| file.starts_with(home))
        };
        let at_home = sources.home.iter().flat_map(|home| files_in(home));
        for file in sources.used.iter().cloned().chain(at_home) {
            let replaces = file == main || (is_at_home(&file) && sources.used.contains(&file));
            if let Some(copy) = place(&file).filter(|copy| replaces || !copy.exists()) {
                copy_into(borrower.tree, &file, &copy)?;
            }
        }
        Ok(place(&main).unwrap_or(main))
    }

    /// Where `borrower` finds the donor's package in `directory`.
    fn package_in(&self, borrower: &Borrower<'_>, directory: &Path) -> PathBuf {
        let member =
            (self.metadata.packages.iter()).find(|package| directory_of(package) == directory);
        let own =
            member.and_then(|package| self.counterpart(package, borrower.tree, borrower.metadata));
        (own.map(directory_of))
            .or_else(|| self.place_in(borrower.tree, directory))
            .unwrap_or(directory.to_owned())
    }

    fn give_if_lacking(
        &self,
        directory: &Path,
        borrower: &Borrower<'_>,
        loan: &mut Loan,
    ) -> Result<()> {
        if directory.starts_with(&self.root)
            && !self
                .package_in(borrower, directory)
                .join("Cargo.toml")
                .exists()
        {
            self.give_package(directory, borrower, loan)?;
        }
        Ok(())
    }

    /// Copies a whole package, with those that it needs, and returns its directory in the tree.
    fn give_package(
        &self,
        directory: &Path,
        borrower: &Borrower<'_>,
        loan: &mut Loan,
    ) -> Result<PathBuf> {
        let copy = self.package_in(borrower, directory);
        for file in files_in(directory) {
            copy_into(
                borrower.tree,
                &file,
                &copy.join(file.strip_prefix(directory)?),
            )?;
        }
        let mut theirs = manifest::standalone(directory, self.metadata.workspace_root.as_ref())?;
        let name = manifest::package_name(&theirs).to_owned();
        let mut needed = Vec::new();
        paths::for_each_dependency(&mut theirs, &mut |_, entry| {
            needed.extend(
                entry
                    .get("path")
                    .and_then(|path| path.as_str())
                    .map(PathBuf::from),
            );
        });
        let rewritten = self.manifest_for(directory, borrower)?;
        paths::edit(&copy.join("Cargo.toml"), |table| *table = rewritten)?;
        for path in needed {
            self.give_if_lacking(&path, borrower, loan)?;
        }
        if !name.starts_with(HARNESS_PACKAGE) && !loan.packages.contains(&name) {
            loan.packages.push(name);
        }
        Ok(copy)
    }

    /// The manifest in `directory`, made to stand in `borrower`.
    fn manifest_for(&self, directory: &Path, borrower: &Borrower<'_>) -> Result<Table> {
        let mut table = manifest::standalone(directory, self.metadata.workspace_root.as_ref())?;
        paths::redirect_dependencies(&mut table, &|path| {
            Some(self.package_in(borrower, path.as_ref()))
        });
        // The revision's own package in that place may have an older version.
        paths::for_each_dependency(&mut table, &mut |_, entry| {
            if let Some(details) = entry.as_table_mut().filter(|d| d.contains_key("path")) {
                details.remove("version");
            }
        });
        Ok(table)
    }
}

fn hash_file(path: &Path, hasher: &mut impl Hasher) {
    let details = fs::metadata(path)
        .ok()
        .map(|file| (file.len(), file.modified().ok()));
    (path, details).hash(hasher);
}

/// Copies a file, unless it is there already or a link would take it out of `tree`.
pub(super) fn copy_into(tree: &Path, file: &Path, copy: &Path) -> Result<()> {
    let mut folders = copy.ancestors().skip(1);
    let stays =
        (folders.find(|folder| folder.exists())).is_some_and(|f| files::real(f).starts_with(tree));
    if stays && !files::are_equal(file, copy) {
        // On some systems a copy keeps the old time, which would hide the change from cargo.
        let write = || {
            files::make_room(copy)?;
            fs::copy(file, copy)?;
            files::set_modified(copy, std::time::SystemTime::now())
        };
        write().with_context(|| format!("cannot copy {}", file.display()))?;
    }
    Ok(())
}
