//! The build of one revision in a slot: check it out, borrow what it lacks, plan, and execute.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use std::{env, fs};

use anyhow::Context;
use toml::Table;

use super::adopt::Mode;
use super::borrow::{Borrowed, Borrowing, Takes, Terms, lockfile};
use super::checkout::{Tree, copy_file, paths::read_table};
use super::execute::{Built, execute};
use super::plan::{Plan, Request};
use super::profiles::Profiles;
use super::store::{BuildDir, Purpose, Slot};
use super::workspace::{Kind, Workspace};
use super::{Build, BuildError, Builder, Cargo, Result, Selection, Unbuilt, checks};
use crate::model::Side;
use crate::model::note::{BuildNote, Origin, TargetId};
use crate::system::files;

/// A commit to build, and what it gets from another side.
#[derive(Clone, Copy)]
pub(super) struct Revision<'a> {
    pub(super) builder: &'a Builder,
    pub(super) commit: &'a str,
    pub(super) side: Side,
    pub(super) adopt: Mode,
    /// The side that it borrows from, and what the notes call that.
    pub(super) from: &'a Workspace,
    pub(super) origin: Origin,
    pub(super) takes: Takes,
    pub(super) takes_harness: bool,
    /// Those that it gets in place of its own.
    pub(super) profiles: Option<&'a Profiles>,
    /// Targets that it need not build.
    pub(super) skips: &'a [TargetId],
    /// For a base its head, whose compiled dependencies it takes over.
    pub(super) follows: Option<&'a Build>,
}

impl Revision<'_> {
    /// Builds the revision, and keeps the store within its limit.
    pub(super) fn build(&self) -> Result<Build> {
        let Builder {
            cache,
            slots,
            checkout,
            ..
        } = self.builder;
        let purpose = Purpose {
            replaces_benches: self.takes.replaces_own(),
            replaces_profiles: self.profiles.is_some(),
        };
        let mut slot = slots.take(self.commit, purpose);
        let is_new = slot.stamp.commit != self.commit;
        let directory = self.build_dir(&slot);
        let mut tree = checkout.tree(slot.layout());
        let outcome = (self.build_in(&mut slot, &mut tree, &directory, true))
            .or_else(|error| self.build_without_borrowing(error, &mut slot, &mut tree, &directory));
        match &outcome {
            // With one package, which changes anyway, the next revision would gain nothing from this.
            Ok((built, ..)) if is_new && built.local_packages.len() > 1 => slots.recycle(&slot),
            Ok(_) => {}
            // The cause may be a submodule that is missing, so the next attempt starts afresh.
            Err(_) => slot.stamp.commit.clear(),
        }
        let settled = slots.settle(&mut slot, tree.bytes());
        checkout.check_users_files()?;
        let (built, workspace, cargo) = outcome?;
        settled.with_context(|| format!("cannot use {}", cache.directory.display()))?;
        let mut build = Build {
            commit: Some(self.commit.to_owned()),
            borrows_lockfile: slot.stamp.lockfile.is_some(),
            slots: vec![slot],
            ..Build::new(built, workspace, cargo, Some(directory))
        };
        build.settle_in(tree, self.builder, self.side)?;
        Ok(build)
    }

    /// A base follows its head. A new slot also starts from the revision before, which may have the
    /// same old dependencies.
    fn build_dir(&self, slot: &Slot) -> BuildDir {
        let Builder { cache, slots, .. } = self.builder;
        let is_new = !slot.layout().build_dir().exists();
        let earlier = slots.latest_build_dir().filter(|_| is_new);
        let followed = match self.follows.and_then(|head| head.directory.as_ref()) {
            Some(head) => Some(head.path.clone()),
            None => is_new.then(|| cache.copy_of_working_tree().1.path),
        };
        BuildDir {
            cache: cache.clone(),
            path: slot.layout().build_dir(),
            seeds: earlier.into_iter().chain(followed).collect(),
        }
    }

    fn build_in(
        &self,
        slot: &mut Slot,
        tree: &mut Tree,
        directory: &BuildDir,
        borrows: bool,
    ) -> Result<(Built, Workspace, Cargo)> {
        let builder = self.builder;
        let (cargo, mut workspace) = self.prepare(slot, tree, borrows)?;
        tree.add_folder(&workspace.target_dir)?;
        let mut borrowed = slot.stamp.borrowed.clone().unwrap_or_default();
        workspace.retain_suites(|id, suite| {
            let is_replaced = self.takes == Takes::Exactly
                || (self.takes == Takes::All && suite.target.kind == Kind::Bench);
            (!is_replaced || (suite.target.kind == Kind::Bench && borrowed.targets.contains(id)))
                && !self.skips.contains(id)
                && borrowed.failed.iter().all(|(failed, _)| failed != id)
        });
        let keeps_lockfile = slot.stamp.lockfile.is_none() && slot.stamp.borrowed.is_none();
        let selection = Selection {
            adopt: self.adopt,
            locked: self.selection().locked && keeps_lockfile,
            ..self.selection().clone()
        };
        let is_known = |feature: &&str| {
            let others = builder
                .working
                .workspace
                .packages
                .iter()
                .chain(&self.from.packages);
            (workspace.selected().chain(others)).any(|package| package.has_feature(feature))
        };
        if let Some(feature) = selection.feature_names().find(|name| !is_known(name)) {
            return Err(BuildError::NoSuchFeature(feature.to_owned()));
        }
        let request = Request {
            selection: &selection,
            revision: Some(self.side),
            borrowed: &borrowed.targets,
            is_one_run: self.follows.map(|head| head.is_one_run),
        };
        let plan = Plan::with_cargo(&cargo, &workspace, request)?;
        let mut built = execute(&plan, &cargo, Some(directory))?;
        checks::read_only_own_files(&built.inputs, builder.repository(), builder.cache_dir())?;
        // Otherwise cargo would complete the lockfile again for each comparison.
        if !keeps_lockfile {
            let lockfile = workspace.directory.join("Cargo.lock");
            keep_as_original(slot, &lockfile, &lockfile)?;
        }

        let earlier = Vec::from_iter(borrowed.failed.iter().map(|(target, error)| Unbuilt {
            target: target.clone(),
            error: Some(error.clone()),
            is_borrowed: true,
        }));
        let failed = built.unbuilt.iter().filter(|it| it.is_borrowed).cloned();
        (borrowed.failed).extend(failed.map(|it| (it.target, it.error.unwrap_or_default())));
        built.unbuilt.extend(earlier);
        (built.notes).extend(borrowed.notes(self.side, self.origin, &built.binaries));
        if let Some(kept) = &mut slot.stamp.borrowed {
            *kept = borrowed;
        }
        Ok((built, workspace, cargo))
    }

    /// If what the revision borrows may be what keeps it from building at all, it is built without.
    fn build_without_borrowing(
        &self,
        error: BuildError,
        slot: &mut Slot,
        tree: &mut Tree,
        directory: &BuildDir,
    ) -> Result<(Built, Workspace, Cargo)> {
        let Some(borrowed) = slot.stamp.borrowed.clone() else {
            return Err(error);
        };
        let is_borrowed = |name: &String| borrowed.packages.contains(name);
        let cause = match &error {
            BuildError::Compile(it) if !it.is_in_library || it.package.iter().any(is_borrowed) => {
                it.first.clone()
            }
            // The head's data may be what the library cannot take.
            BuildError::Compile(it) if self.takes == Takes::Exactly => it.first.clone(),
            BuildError::Rejected(message) => Some(message.clone()),
            _ => return Err(error),
        };
        let (mut built, workspace, cargo) = self.build_in(slot, tree, directory, false)?;
        let side = self.side;
        for target in borrowed.targets {
            let error = cause.clone();
            built.unbuilt.push(Unbuilt {
                target: target.clone(),
                error: error.clone(),
                is_borrowed: true,
            });
            built.notes.push(BuildNote::BorrowedFails {
                side,
                target,
                error,
            });
        }
        if borrowed.has_harness {
            let (origin, error) = (self.origin, cause);
            built.notes.push(BuildNote::HarnessFails {
                side,
                origin,
                error,
            });
        }
        Ok((built, workspace, cargo))
    }

    /// Makes `slot` hold the revision, with what it borrows.
    fn prepare(
        &self,
        slot: &mut Slot,
        tree: &mut Tree,
        borrows: bool,
    ) -> Result<(Cargo, Workspace)> {
        let terms = Terms {
            takes: self.takes,
            takes_harness: self.takes_harness,
            adopts: self.adopt != Mode::Never,
        };
        // All that decides what is borrowed, and whether that compiles.
        let compiler = ["RUSTUP_TOOLCHAIN", "RUSTFLAGS"].map(env::var_os);
        let key = (self.from, terms, self.selection(), compiler);
        let key = hash_of(key);
        let is_stale = |borrowed: &Borrowed| !borrows || !borrowed.is_current(key);
        if slot.stamp.borrowed.as_ref().is_some_and(is_stale) {
            slot.stamp.commit.clear();
        }
        let checkout = &self.builder.checkout;
        (checkout.export(slot, self.commit)).context("cannot check it out")?;
        let mut lay_out = || {
            (checkout.lay_out_revision(tree)).context("cannot check it out")?;
            self.read(tree)
        };
        let mut side = lay_out()?;
        if self.supply_lockfile(slot, &side.1)? {
            side = lay_out()?;
        }
        let borrowing = (borrows && slot.stamp.borrowed.is_none())
            .then(|| Borrowing::from_files(self.from, &side.1, terms));
        if let Some(borrowing) = borrowing.filter(|it| !it.is_empty()) {
            let own_lockfile = read_table(&side.1.directory.join("Cargo.lock"));
            slot.unstamp()?;
            let borrowed = borrowing.apply(checkout, &slot.layout(), key);
            slot.stamp.borrowed = Some(borrowed.context("cannot borrow the benchmarks")?);
            side = lay_out()?;
            if let Some(own) = own_lockfile {
                self.resolve_borrowed(slot, &side, &own)?;
            }
            slot.save()?;
        }
        if let Some(profiles) = self.profiles
            && profiles.impose(&side.1, &side.0, &slot.layout())?
        {
            side = lay_out()?;
        }
        Ok(side)
    }

    /// Lets cargo raise versions of the revision's `own` lockfile, if what it borrows needs that.
    fn resolve_borrowed(
        &self,
        slot: &mut Slot,
        (cargo, workspace): &(Cargo, Workspace),
        own: &Table,
    ) -> Result<()> {
        let offline = self.selection().offline.then(|| "--offline".to_owned());
        let resolve = || cargo.tree(offline.as_slice(), &["--depth=0"]);
        let path = workspace.directory.join("Cargo.lock");
        let read = || read_table(&path).unwrap_or_default();
        if resolve().is_err() {
            let loose = lockfile::loosened(own, read(), workspace).to_string();
            (files::make_room(&path).and_then(|()| fs::write(&path, loose)))
                .context("cannot write its lockfile")?;
            resolve()?;
            if let Some(borrowed) = &mut slot.stamp.borrowed {
                borrowed.raised = lockfile::raised(own, &read());
            }
        }
        Ok(keep_as_original(slot, &path, &path)?)
    }

    /// A revision without a lockfile gets the other side's, since it could otherwise get other versions
    /// of its dependencies. Returns whether it got a new one.
    fn supply_lockfile(&self, slot: &mut Slot, workspace: &Workspace) -> anyhow::Result<bool> {
        let [own, other] = [workspace, self.from].map(|side| side.directory.join("Cargo.lock"));
        let hash = Some(hash_of(fs::read(&other).ok()));
        let is_due =
            slot.stamp.lockfile != hash && (slot.stamp.lockfile.is_some() || !own.exists());
        if is_due {
            keep_as_original(slot, &other, &own)?;
            slot.stamp.lockfile = hash;
            slot.save()?;
        }
        Ok(is_due)
    }

    fn selection(&self) -> &Selection {
        &self.builder.selections[self.side]
    }

    /// Describes what `tree` holds. The revision may have had the selected packages elsewhere.
    fn read(&self, tree: &Tree) -> Result<(Cargo, Workspace)> {
        let Builder {
            checkout, working, ..
        } = self.builder;
        let selection = self.selection();
        let cargo = checkout.cargo(&working.cargo, &tree.top(), selection)?;
        let workspace = Workspace::read(&cargo)?;
        let has_manifest = checkout.has_manifest(&tree.top());
        let mut names = Vec::new();
        for other in [&working.workspace, self.from] {
            let own = other
                .selected()
                // The revision's own defaults say which of the others add their features.
                .filter(|p| !has_manifest || !p.suites.is_empty())
                .flat_map(|p| workspace.counterpart(p, other));
            names.extend(own.map(|package| package.name.clone()));
        }
        let workspace = workspace
            .with_chosen(|p| names.contains(&p.name) || (has_manifest && selection.has(p)))?;
        Ok((cargo, workspace.without_surroundings(tree)))
    }
}

/// Makes `file`, if there is one, the original of `place` in the slot's tree.
fn keep_as_original(slot: &Slot, file: &Path, place: &Path) -> anyhow::Result<()> {
    match slot.layout().original_of(place) {
        Some(original) if file.exists() => copy_file(file, &original),
        _ => Ok(()),
    }
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
