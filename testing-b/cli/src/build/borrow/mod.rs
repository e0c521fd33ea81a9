//! What a revision takes from another side: bench targets, and testing-b itself.
//!
//! With a target come its sources, the data that they name, its `[[bench]]` table and the package's
//! dev-dependencies. The code that is measured never does: outside the directory of the benchmarks,
//! no file that the revision has is replaced.

mod apply;
pub(super) mod lockfile;
mod manifest;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::Table;

pub(super) use self::apply::Borrowed;
use super::checkout::paths;
use super::sources::is_rust;
use super::workspace::{HARNESS_PACKAGE, Harness, Kind, Package, Suite, Workspace};
use crate::model::note::TargetId;

/// Which of the other side's bench targets a revision takes.
#[derive(Clone, Copy, Hash, PartialEq)]
pub(super) enum Takes {
    Nothing,
    Lacking,
    All,
    /// All, with all their data, even where it replaces files outside the benchmarks' directory. That
    /// may be code that is measured, so this serves only beside a build that replaces nothing.
    Exactly,
}

impl Takes {
    pub(super) fn replaces_own(self) -> bool {
        matches!(self, Self::All | Self::Exactly)
    }
}

#[derive(Clone, Copy, Hash)]
pub(super) struct Terms {
    pub(super) takes: Takes,
    pub(super) takes_harness: bool,
    /// Whether the revision can run its targets for other harnesses.
    pub(super) adopts: bool,
}

/// The changes to a revision's files.
#[derive(Default)]
pub(super) struct Borrowing {
    copies: Vec<FileCopy>,
    /// Data that the other side's benchmarks no longer have.
    removals: Vec<PathBuf>,
    /// The new contents of manifests and of the lockfile.
    rewritten: BTreeMap<PathBuf, Table>,
    result: Borrowed,
}

/// A file or a directory to copy.
struct FileCopy {
    from: PathBuf,
    to: PathBuf,
    /// Whether it takes the place of a file that the revision has.
    replaces: bool,
}

/// Gives the contents of a TOML file, if there is one.
type Read<'a> = &'a dyn Fn(&Path) -> Option<Table>;

impl Borrowing {
    pub(super) fn from_files(from: &Workspace, to: &Workspace, terms: Terms) -> Self {
        Self::new(from, to, terms, &paths::read_table)
    }

    fn new(from: &Workspace, to: &Workspace, terms: Terms, read: Read<'_>) -> Self {
        let mut planner = Planner {
            from,
            to,
            terms,
            read,
            plan: Self::default(),
        };
        let has_other_harness = terms.takes_harness && planner.take_harness().is_some();
        for (package, suite) in from.benches() {
            planner.take_bench(package, suite);
        }
        if !planner.plan.is_empty() {
            planner.extend_lockfile(has_other_harness);
        }
        let mut plan = planner.plan;
        plan.result.has_harness = has_other_harness;
        let manifests = from.packages.iter().map(|p| p.directory.join("Cargo.toml"));
        plan.result.origins = (plan.copies.iter().map(|copy| copy.from.clone()))
            .chain(manifests)
            .chain(["Cargo.toml", "Cargo.lock"].map(|name| from.directory.join(name)))
            .collect();
        plan
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rewritten.is_empty()
    }
}

struct Planner<'a> {
    from: &'a Workspace,
    to: &'a Workspace,
    terms: Terms,
    read: Read<'a>,
    plan: Borrowing,
}

impl Planner<'_> {
    /// Has the revision depend on the other side's testing-b, if it has another: an older one may not
    /// speak the protocol, and a difference in the harness is not one in the code. One that lies in
    /// the revision is part of its code, and stays.
    fn take_harness(&mut self) -> Option<()> {
        let users = |side: &'_ Workspace| -> Vec<(PathBuf, Option<PathBuf>, String)> {
            let packages = side.selected().chain(&side.packages);
            let found = packages.filter_map(|p| Some((p, p.dependency(HARNESS_PACKAGE)?)));
            (found.map(|(p, d)| (p.directory.clone(), d.path.clone(), d.requirement.clone())))
                .collect()
        };
        let (directory, path, requirement) = users(self.from).into_iter().next()?;
        let locked = |side: &Workspace| {
            manifest::locked_harness(&(self.read)(&side.directory.join("Cargo.lock"))?)
        };
        let has_other_lock = path.is_none() && locked(self.from) != locked(self.to);
        let mut own = users(self.to);
        own.retain(|(_, path, _)| !path.iter().any(|path| path.starts_with(&self.to.root)));
        if !(own.iter()).any(|own| has_other_lock || own.1 != path || own.2 != requirement) {
            return None;
        }
        let entry = manifest::harness_entry(self.manifest_for(&directory))?;
        path.inspect(|path| self.take_if_lacking(path));
        let directories = own.into_iter().map(|(directory, ..)| directory);
        for directory in directories.chain([self.to.directory.clone()]) {
            manifest::set_harness(self.edit(directory.join("Cargo.toml")), &entry);
        }
        Some(())
    }

    fn take_bench(&mut self, package: &Package, suite: &Suite) {
        let own = self.to.counterpart(package, self.from);
        let is_wanted = match self.terms.takes {
            Takes::Nothing => false,
            Takes::Lacking => !own.is_some_and(|own| self.has_own(own, suite)),
            Takes::All | Takes::Exactly => true,
        };
        let name = match own {
            Some(own) if is_wanted => {
                self.add_bench(package, suite, own);
                &own.name
            }
            None if is_wanted && self.only_measures_others(package, suite) => {
                let directory = self.package_dir(&package.directory);
                self.take_if_lacking(&package.directory);
                self.copy_sources(package, suite, &directory);
                let workspace = &self.to.directory;
                let member = directory.strip_prefix(workspace).unwrap_or(&directory);
                manifest::add_member(self.edit(workspace.join("Cargo.toml")), member);
                &package.name
            }
            _ => return,
        };
        (self.plan.result.targets).push(TargetId::new(name, &suite.target.name));
    }

    /// Whether `own` has a target that stands for `theirs`, and will run if that does.
    fn has_own(&self, own: &Package, theirs: &Suite) -> bool {
        own.bench(&theirs.target.name).is_some_and(|suite| {
            let mut required = suite.target.required_features.iter();
            (suite.harness == theirs.harness || self.runs(suite))
                && required.all(|name| theirs.target.required_features.contains(name))
        })
    }

    /// Whether a suite of the revision's is known to run.
    fn runs(&self, suite: &Suite) -> bool {
        match suite.harness {
            Harness::Native => true,
            Harness::OtherMain => self.terms.adopts,
            Harness::Libtest => {
                self.terms.adopts && suite.sources.names.attributes.contains("bench")
            }
            Harness::Unknown => false,
        }
    }

    /// Whether a package that the revision lacks is one of benchmarks for packages that it has. A new
    /// library would only be compared with itself. Code of its own is taken for the benchmarks'
    /// helpers if the package is neither published nor used by another.
    fn only_measures_others(&self, package: &Package, suite: &Suite) -> bool {
        let mut libraries = package.targets.iter().filter(|t| t.kind == Kind::Lib);
        let uses_own_code = libraries.any(|lib| suite.sources.names.crates.contains(&lib.name));
        let is_used = (self.from.packages.iter())
            .any(|other| other.dependency(&package.name).is_some_and(|d| !d.is_dev));
        let mut by_path = package.dependencies.iter().filter(|d| d.path.is_some());
        !(uses_own_code && (package.is_published || is_used))
            && by_path.any(|d| self.to.packages.iter().any(|own| own.name == d.package))
    }

    fn add_bench(&mut self, package: &Package, suite: &Suite, own: &Package) {
        let main = self.copy_sources(package, suite, &own.directory);
        if let (Takes::Exactly, Some(old)) = (self.terms.takes, own.bench(&suite.target.name)) {
            let data = old.sources.files.iter().filter(|file| !is_rust(file));
            let is_gone = |file: &&PathBuf| self.plan.copies.iter().all(|copy| copy.to != **file);
            let gone = Vec::from_iter(data.filter(is_gone).cloned());
            self.plan.removals.extend(gone);
        }
        let dev_dependencies = package.dependencies.iter().filter(|d| d.is_dev);
        for path in dev_dependencies.flat_map(|dependency| &dependency.path) {
            self.take_if_lacking(path);
        }
        let keeps_own = own.suites.iter().any(|other| {
            let is_replaced = other.target.kind == Kind::Bench
                && (self.terms.takes.replaces_own() || other.target.name == suite.target.name);
            !is_replaced
                && (self.terms.adopts || self.runs(other) || other.harness == Harness::Unknown)
        });
        let theirs = self.manifest_for(&package.directory);
        let ours = self.edit(own.directory.join("Cargo.toml"));
        manifest::add_bench(ours, own, &theirs, &suite.target, &main);
        manifest::add_dev_dependencies(ours, &theirs, keeps_own);
    }

    /// Copies the files of `suite` for the package in `directory`, and returns its main file there.
    fn copy_sources(&mut self, package: &Package, suite: &Suite, directory: &Path) -> PathBuf {
        let (main, home) = (&suite.target.main, &suite.sources.home);
        let place = |file: &Path| match file.strip_prefix(&package.directory) {
            Ok(inner) => Some(directory.join(inner)),
            Err(_) => self.to.place_of(file, self.from),
        };
        for file in suite.sources.files.iter().chain(home) {
            let is_in_home = |home: &PathBuf| file != home && file.starts_with(home);
            self.plan.copies.extend(place(file).map(|to| FileCopy {
                from: file.clone(),
                to,
                replaces: file == main
                    || (self.terms.takes == Takes::Exactly && Some(file) != home.as_ref())
                    || home.as_ref().is_some_and(is_in_home),
            }));
        }
        place(main).unwrap_or(main.clone())
    }

    /// Copies the local package in `directory` whole, with those that it needs, unless the revision
    /// has it.
    fn take_if_lacking(&mut self, directory: &Path) {
        let to = self.package_dir(directory);
        let manifest = to.join("Cargo.toml");
        if !directory.starts_with(&self.from.root)
            || self.plan.rewritten.contains_key(&manifest)
            || (self.read)(&manifest).is_some()
        {
            return;
        }
        let mut theirs = manifest::standalone(directory, &self.from.directory, self.read);
        let name = manifest::package_name(&theirs);
        if !name.starts_with(HARNESS_PACKAGE) {
            self.plan.result.packages.push(name.to_owned());
        }
        self.plan.copies.push(FileCopy {
            from: directory.to_owned(),
            to,
            replaces: true,
        });
        let rewritten = self.manifest_for(directory);
        self.plan.rewritten.insert(manifest, rewritten);
        paths::for_each_dependency(&mut theirs, &mut |_, entry| {
            if let Some(path) = entry.get("path").and_then(|path| path.as_str()) {
                self.take_if_lacking(path.as_ref());
            }
        });
    }

    /// Where the revision finds the other side's package in `directory`.
    fn package_dir(&self, directory: &Path) -> PathBuf {
        let member = self.from.packages.iter().find(|p| p.directory == directory);
        let own = member.and_then(|package| self.to.counterpart(package, self.from));
        (own.map(|own| own.directory.clone()))
            .or_else(|| self.to.place_of(directory, self.from))
            .unwrap_or(directory.to_owned())
    }

    /// The other side's manifest in `directory`, made to stand in the revision.
    fn manifest_for(&self, directory: &Path) -> Table {
        let mut table = manifest::standalone(directory, &self.from.directory, self.read);
        paths::redirect_dependencies(&mut table, &|path| Some(self.package_dir(path.as_ref())));
        // The revision's own package in that place may have an older version.
        paths::for_each_dependency(&mut table, &mut |_, entry| {
            if let Some(details) = entry.as_table_mut().filter(|d| d.contains_key("path")) {
                details.remove("version");
            }
        });
        table
    }

    fn extend_lockfile(&mut self, replaces_harness: bool) {
        let [from, to] = [self.from, self.to].map(|side| side.directory.join("Cargo.lock"));
        if let (Some(theirs), Some(mut ours)) = ((self.read)(&from), (self.read)(&to)) {
            manifest::extend_lockfile(&mut ours, &theirs, replaces_harness);
            self.plan.rewritten.insert(to, ours);
        }
    }

    /// A file of the revision's, to be changed.
    fn edit(&mut self, path: PathBuf) -> &mut Table {
        let entry = self.plan.rewritten.entry(path);
        entry.or_insert_with_key(|path| (self.read)(path).unwrap_or_default())
    }
}
