//! Builds the sides of a comparison, apart from each other and from the user's own builds.
//!
//! The *head* is the side whose benchmarks count. Any other is a *base*, which borrows the bench
//! targets that it lacks.

use std::path::Path;

use super::adopt::Mode;
use super::borrow::Takes;
use super::checkout::Checkout;
use super::plan::{Plan, Request};
use super::revision::Revision;
use super::store::{Cache, Slots};
use super::workspace::Workspace;
use super::{Build, BuildError, Cargo, Repository, Result, Selection, checks};
use crate::model::Side;
use crate::model::note::Origin;

/// Whose benchmark sources a base gets.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, Hash, PartialEq)]
pub(crate) enum Benches {
    /// Its own, and the head's for a target that it lacks
    #[default]
    Own,
    /// The head's
    Head,
}

pub(crate) struct Builder {
    pub(super) selection: Selection,
    pub(super) cargo: Cargo,
    pub(super) working: Workspace,
    pub(super) checkout: Checkout,
    pub(super) cache: Cache,
    pub(super) slots: Slots,
}

impl Builder {
    /// Finds the repository, and waits until no other command builds in this workspace's store.
    pub(crate) fn open(selection: &Selection) -> Result<Self> {
        let cargo = Cargo::here(selection)?;
        let working = Workspace::read(&cargo)?.with_selected(selection)?;
        let checkout = Checkout::new(selection, &working)?;
        let cache = Cache::open(&working)?;
        Ok(Self {
            selection: selection.clone(),
            slots: Slots::new(&cache.directory)?,
            cargo,
            working,
            checkout,
            cache,
        })
    }

    pub(crate) fn repository(&self) -> &Repository {
        &self.checkout.repository
    }

    /// This workspace's directory under `target/testb`.
    pub(crate) fn cache_dir(&self) -> &Path {
        &self.cache.directory
    }

    /// Builds `commit`, or the working tree, as a head.
    pub(crate) fn head(&self, commit: Option<&str>) -> Result<Build> {
        if let Some(commit) = commit {
            return self.revision_as_head(commit);
        }
        let mut directory = self.cache.working_tree();
        if !directory.path.exists() {
            directory.seeds.extend(self.slots.latest_build_dir());
        }
        let workspace = self.working.clone();
        super::working_tree(&self.selection, &self.cargo, workspace, Some(directory))
    }

    /// Builds `commit` to compare with `head`.
    pub(crate) fn base(&self, commit: &str, head: &Build, benches: Benches) -> Result<Build> {
        let revision = Revision {
            builder: self,
            commit,
            side: Side::Base,
            // Both sides run the same kind of suite.
            adopt: match self.selection.adopt {
                Mode::Auto if head.binaries.iter().any(|binary| binary.is_adopted) => Mode::Always,
                Mode::Auto => Mode::Never,
                mode => mode,
            },
            from: &head.workspace,
            origin: (head.commit.as_ref()).map_or(Origin::WorkingTree, |_| Origin::Head),
            takes: match benches {
                Benches::Own => Takes::Lacking,
                Benches::Head => Takes::All,
            },
            takes_harness: true,
            follows: head.directory.as_ref(),
        };
        let mut base = revision.build()?;
        let changed = checks::changed_benchmarks(&base.workspace, &head.workspace);
        let settings = checks::changed_settings(self.repository(), commit, head.commit.as_deref())?;
        base.notes.extend(changed.into_iter().chain(settings));
        Ok(base)
    }

    /// Takes the first that gives any benchmarks: the revision's own, or the working tree's. With
    /// `-adopt=auto`, those written for testing-b come before all others.
    fn revision_as_head(&self, commit: &str) -> Result<Build> {
        let modes = match self.selection.adopt {
            Mode::Auto => vec![Mode::Never, Mode::Auto],
            mode => vec![mode],
        };
        let mut notes = Vec::new();
        for adopt in modes {
            let from = self.offer_of_working_tree(adopt);
            let has_offer = from.benches().next().is_some();
            for takes in [Some(Takes::Nothing), has_offer.then_some(Takes::All)]
                .into_iter()
                .flatten()
            {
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
                    follows: None,
                };
                let mut build = revision.build()?;
                notes.append(&mut build.notes);
                if !build.binaries.is_empty() {
                    return Ok(Build { notes, ..build });
                }
            }
        }
        Err(BuildError::NoBenchmarks(notes))
    }

    /// The working tree, with the suites that a build of it would try.
    fn offer_of_working_tree(&self, adopt: Mode) -> Workspace {
        let selection = Selection {
            adopt,
            ..self.selection.clone()
        };
        let plan = Plan::with_cargo(
            &self.cargo,
            &self.working,
            Request::working_tree(&selection),
        );
        // What is wrong with the working tree need not keep two revisions from being compared.
        let planned = Vec::from_iter(plan.iter().flat_map(Plan::targets).map(|it| it.id()));
        let mut offer = self.working.clone();
        offer.retain_suites(|id, _| planned.contains(id));
        offer
    }
}
