//! Builds the sides of a comparison, apart from each other and from the user's own builds.
//!
//! The *head* is the side whose benchmarks count. Any other is a *base*, which borrows the bench
//! targets that it lacks.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::adopt::Mode;
use super::borrow::Takes;
use super::checkout::{Checkout, Tree};
use super::plan::{Plan, Request};
use super::revision::Revision;
use super::store::{Cache, Slots};
use super::working_tree::WorkingTree;
use super::workspace::Workspace;
use super::{Build, CargoArgs, Repository, Result, Selection, checks, programs};
use crate::model::note::{BuildNote, Origin};
use crate::model::{Both, Side};

/// Whose benchmark sources a base gets.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, Hash, PartialEq)]
pub(crate) enum Benches {
    /// Its own, and where they differ also the head's
    #[default]
    Both,
    /// Its own, and the head's for a target that it lacks
    Own,
    /// The head's
    Head,
}

pub(crate) struct Builder {
    pub(super) working: WorkingTree,
    pub(super) selections: Both<Selection>,
    pub(super) checkout: Checkout,
    pub(super) cache: Cache,
    pub(super) slots: Slots,
}

impl Builder {
    /// Finds the repository, and waits until no other command builds in this workspace's store.
    pub(crate) fn open(selection: &Selection) -> Result<Self> {
        let working = WorkingTree::open(selection)?;
        let repository = Repository::around(&working.workspace.directory)?;
        let cache = Cache::open(&working.workspace)?;
        let checkout = Checkout::new(repository, &working)?;
        Ok(Self {
            selections: Both::from_fn(|_| working.selection.clone()),
            slots: Slots::new(&cache.directory)?,
            working,
            checkout,
            cache,
        })
    }

    /// Gives each side arguments of its own for cargo.
    pub(crate) fn with_arguments(mut self, arguments: Both<&CargoArgs>) -> Self {
        self.selections = arguments.map(|arguments| self.working.selection.with(arguments));
        self
    }

    pub(crate) fn repository(&self) -> &Repository {
        &self.checkout.repository
    }

    /// This workspace's directory under `target/testb`.
    pub(crate) fn cache_dir(&self) -> &Path {
        &self.cache.directory
    }

    /// Stands for the files that every side gets besides its own.
    pub(crate) fn digest_of_surroundings(&self) -> u64 {
        self.checkout.digest_of_surroundings()
    }

    /// Fails if a side has changed a file of the user's that was too large to copy.
    pub(crate) fn check_users_files(&self) -> anyhow::Result<()> {
        self.checkout.check_users_files()
    }

    /// Builds `commit`, or the working tree, as a head.
    pub(crate) fn head(&self, commit: Option<&str>) -> Result<Build> {
        let head = match commit {
            Some(commit) => self.revision_as_head(commit),
            None => self.copy_as_head(),
        };
        self.check_users_files()?;
        let mut head = head?;
        self.add_programs_to_head(&mut head)?;
        let notes = self.working.notes.iter().cloned();
        head.notes.splice(..0, notes.chain(self.checkout.notes()));
        Ok(head)
    }

    /// Builds `commit` to compare with `head`. It gets one source of each target, so [`Benches::Both`]
    /// needs [`add_second_builds`](Self::add_second_builds) too.
    pub(crate) fn base(&self, commit: &str, head: &Build, benches: Benches) -> Result<Build> {
        let mut base = self.base_revision(commit, head, benches).build()?;
        let changed = checks::changed_benchmarks(&base.workspace, &head.workspace);
        let differ = |(target, files)| BuildNote::BenchmarksDiffer {
            target,
            files,
            has_both: benches == Benches::Both,
        };
        base.notes.extend(changed.into_iter().map(differ));
        self.add_programs_to_base(&mut base, head, benches)?;
        base.notes
            .extend(checks::changed_settings(self.repository(), &base, head)?);
        Ok(base)
    }

    pub(super) fn base_revision<'a>(
        &'a self,
        commit: &'a str,
        head: &'a Build,
        benches: Benches,
    ) -> Revision<'a> {
        Revision {
            builder: self,
            commit,
            side: Side::Base,
            // Both sides run the same kind of suite.
            adopt: match self.working.selection.adopt {
                Mode::Auto if head.binaries.iter().any(|binary| binary.is_adopted) => Mode::Always,
                Mode::Auto => Mode::Never,
                mode => mode,
            },
            from: &head.workspace,
            origin: (head.commit.as_ref()).map_or(Origin::WorkingTree, |_| Origin::Head),
            takes: match benches {
                Benches::Both | Benches::Own => Takes::Lacking,
                Benches::Head => Takes::All,
            },
            takes_harness: true,
            profiles: None,
            skips: &[],
            follows: Some(head),
        }
    }

    /// Each file that differs between the sides, by its absolute path on each. One side may lack it.
    pub(crate) fn changed_files(&self, base: &Build, head: &Build) -> Result<Vec<Both<PathBuf>>> {
        Ok(Tree::differences(
            Both::new(base, head).map(|side| &side.trees[0]),
        ))
    }

    fn copy_as_head(&self) -> Result<Build> {
        let WorkingTree {
            cargo, workspace, ..
        } = &self.working;
        let selection = &self.selections.head;
        // A lockfile that only the copy had would be no use to the user's own builds.
        if !workspace.directory.join("Cargo.lock").exists() {
            cargo.tree(&selection.lockfile_flags(), &["--depth=0"])?;
        }
        let (layout, mut directory) = self.cache.copy_of_working_tree();
        let mut tree = self.checkout.tree(layout);
        (self.checkout.lay_out_working_tree(&mut tree)).context("cannot copy the working tree")?;
        directory.seeds.extend(
            self.slots
                .latest_build_dir()
                .filter(|_| !directory.path.exists()),
        );
        let cargo = self.checkout.cargo(cargo, &tree.top(), selection)?;
        let workspace = Workspace::read(&cargo)?.with_selected(selection)?;
        tree.add_folder(&workspace.target_dir)?;
        let copy = WorkingTree {
            workspace: workspace.without_surroundings(&tree),
            selection: selection.clone(),
            cargo,
            notes: Vec::new(),
        };
        let mut head = super::build_working_tree(copy, Some(directory))?;
        head.settle_in(tree, self, Side::Head)?;
        Ok(head)
    }

    /// Takes the first that gives any benchmarks: the revision's own, or the working tree's. With
    /// `-adopt=auto`, those written for testing-b come before all others.
    fn revision_as_head(&self, commit: &str) -> Result<Build> {
        let modes = match self.working.selection.adopt {
            Mode::Auto => vec![Mode::Never, Mode::Auto],
            mode => vec![mode],
        };
        let (mut notes, last_mode) = (Vec::new(), modes[modes.len() - 1]);
        for adopt in modes {
            let from = self.offer_of_working_tree(adopt);
            let borrowing = from.benches().next().map(|_| Takes::All);
            for takes in [Takes::Nothing].into_iter().chain(borrowing) {
                let revision = Revision {
                    builder: self,
                    commit,
                    side: Side::Head,
                    adopt,
                    from: &from,
                    origin: Origin::WorkingTree,
                    takes,
                    // The working tree's testing-b is the newer one only if the commit is in its past.
                    takes_harness: self.repository().is_in_history(commit),
                    profiles: None,
                    skips: &[],
                    follows: None,
                };
                let mut build = revision.build()?;
                notes.append(&mut build.notes);
                let is_last = adopt == last_mode && borrowing.is_none_or(|last| last == takes);
                let are_wanted = |it| programs::are_wanted(&self.selections.head, it);
                let has_programs =
                    || are_wanted(&build.workspace) || are_wanted(&self.working.workspace);
                if !build.binaries.is_empty() || (is_last && has_programs()) {
                    return Ok(Build { notes, ..build });
                }
            }
        }
        Err(programs::no_benchmarks(&self.working.workspace, notes))
    }

    /// The working tree, with the suites that a build of it would try.
    fn offer_of_working_tree(&self, adopt: Mode) -> Workspace {
        let WorkingTree {
            cargo, workspace, ..
        } = &self.working;
        let selection = Selection {
            adopt,
            ..self.selections.head.clone()
        };
        let plan = Plan::with_cargo(cargo, workspace, Request::working_tree(&selection));
        // What is wrong with the working tree need not keep two revisions from being compared.
        let planned = Vec::from_iter(plan.iter().flat_map(Plan::targets).map(|it| it.id()));
        let mut offer = workspace.clone();
        offer.retain_suites(|id, _| planned.contains(id));
        offer
    }
}
