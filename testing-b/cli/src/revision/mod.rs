//! Builds the working tree and any revisions, apart from each other and from the user's own builds.
//!
//! A [`Builder`] makes [`Side`]s. The *head* is the side whose benchmarks count. Any other is a
//! *base*, which borrows the bench targets that it lacks. A revision is exported to a slot under
//! `target/testb`, and is built from its own files alone. `docs/revisions.md` has the rules.

mod borrow;
mod checkout;
mod checks;
mod export;
mod git;
mod job;
mod manifest;
mod paths;
mod slots;
mod sources;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use cargo_metadata::Metadata;

pub(crate) use self::borrow::Benches;
use self::borrow::Donor;
use self::checkout::Layout;
pub(crate) use self::git::Repository;
use self::job::{Built, Job, Surroundings};
use self::slots::{Slot, Slots};
use crate::cargo::{self, Apart, BenchBinary, Cache, Selection, Site, TargetId};

pub(crate) struct Builder(Surroundings);

/// The built benchmarks of the working tree or of a revision. They can run while this lives.
pub(crate) struct Side {
    /// A base has none if it has no benchmarks of its own and cannot build the head's.
    pub(crate) binaries: Vec<BenchBinary>,
    /// What a reader of the results should know about this build.
    pub(crate) notes: Vec<String>,
    /// `None` for the working tree.
    pub(crate) commit: Option<String>,
    /// Where a base of this side borrows from.
    donor: Arc<Donor>,
    places: Apart,
    _slot: Option<Slot>,
}

impl Builder {
    /// Finds the repository, and waits until no other command builds apart in this workspace.
    pub(crate) fn open(selection: &Selection) -> Result<Self> {
        let working = Site::working_tree(selection)?;
        let metadata = working.metadata()?;
        let repository = Repository::around(metadata.workspace_root.as_ref())?;
        let cache = Cache::open(&metadata)?;
        Ok(Self(Surroundings {
            layout: Layout::new(&repository, &working, &metadata)?,
            slots: Slots::new(&cache.directory)?,
            repository,
            working,
            metadata,
            cache,
        }))
    }

    pub(crate) fn repository(&self) -> &Repository {
        &self.0.repository
    }

    /// This workspace's directory under `target/testb`.
    pub(crate) fn cache_dir(&self) -> &Path {
        &self.0.cache.directory
    }

    /// Builds `commit`, or the working tree, as a head. A revision that has no benchmarks borrows the
    /// working tree's. The error is a [`cargo::BuildFailed`] if the sources do not build.
    pub(crate) fn head(&self, commit: Option<&str>) -> Result<Side> {
        let side = match commit {
            Some(commit) => self.revision_as_head(commit)?,
            None => self.working_tree()?,
        };
        if side.binaries.is_empty() {
            let notes: String = side
                .notes
                .iter()
                .map(|note| format!("\nNote: {note}"))
                .collect();
            bail!(
                "the selected packages have no testing-b benchmarks; choose others with -p or --workspace{notes}"
            );
        }
        Ok(side)
    }

    /// Builds `commit` to compare with `head`. The error is a [`cargo::BuildFailed`] if it does not
    /// build.
    pub(crate) fn base(&self, commit: &str, head: &Side, benches: Benches) -> Result<Side> {
        let job = Job {
            surroundings: &self.0,
            commit,
            donor: Some(&head.donor),
            benches,
            head: Some(&head.places),
        };
        let mut slot = self.0.slots.take(commit);
        let mut built = job.run(&mut slot)?;
        let targets = ids(&built.binaries);
        let tree = slot.tree();
        built.notes.extend(checks::changed_benchmarks(
            &head.donor,
            &targets,
            &tree,
            &built.metadata,
        ));
        built.notes.extend(checks::changed_settings(
            self.repository(),
            commit,
            head.commit.as_deref(),
        )?);
        Ok(self.side(built, Arc::clone(&head.donor), slot))
    }

    fn working_tree(&self) -> Result<Side> {
        let mut places = self.0.cache.working_tree();
        if !places.build_dir.exists() {
            places.seeds.extend(self.0.slots.latest_build_dir());
        }
        let mut site = self.0.working.clone();
        site.apart = Some(places.clone());
        let build = cargo::build(&site)?;
        Ok(Side {
            donor: Arc::new(self.0.working_donor(ids(&build.binaries))),
            binaries: build.binaries,
            notes: build.notes,
            commit: None,
            places,
            _slot: None,
        })
    }

    fn revision_as_head(&self, commit: &str) -> Result<Side> {
        let Surroundings {
            working,
            metadata,
            slots,
            ..
        } = &self.0;
        // What is wrong with the working tree need not keep two revisions from being compared.
        let mut donor = self
            .0
            .working_donor(cargo::suites(working, metadata).unwrap_or_default());
        let alone = Job {
            surroundings: &self.0,
            commit,
            donor: None,
            benches: Benches::Own,
            head: None,
        };
        let borrowing = Job {
            donor: Some(&donor),
            ..alone
        };
        let mut slot = slots.take(commit);
        if !borrowing.has_borrowed_in(&slot) {
            let built = alone.run(&mut slot)?;
            if !built.binaries.is_empty() || donor.targets.is_empty() {
                let own = donor_of(&built.binaries, &built.metadata, &slot);
                return Ok(self.side(built, Arc::new(own), slot));
            }
        }
        let built = borrowing.run(&mut slot)?;
        // A base has no use for what the head could not build.
        donor.targets.retain(|id| {
            built
                .binaries
                .iter()
                .any(|binary| binary.target == id.target)
        });
        Ok(self.side(built, Arc::new(donor), slot))
    }

    fn side(&self, built: Built, donor: Arc<Donor>, slot: Slot) -> Side {
        Side {
            binaries: built.binaries,
            notes: built.notes,
            commit: Some(slot.stamp.commit.clone()),
            donor,
            places: self.0.places(&slot),
            _slot: Some(slot),
        }
    }
}

fn donor_of(binaries: &[BenchBinary], metadata: &Metadata, slot: &Slot) -> Donor {
    Donor {
        name: "the head",
        root: slot.tree(),
        metadata: metadata.clone(),
        targets: ids(binaries),
    }
}

fn ids(binaries: &[BenchBinary]) -> Vec<TargetId> {
    binaries.iter().map(BenchBinary::id).collect()
}
