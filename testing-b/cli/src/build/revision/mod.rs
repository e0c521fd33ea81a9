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

use anyhow::{Error, Result, anyhow};
use cargo_metadata::Metadata;

pub(crate) use self::borrow::Benches;
use self::borrow::Donor;
use self::checkout::Layout;
pub(crate) use self::git::Repository;
use self::job::{Built, Job, Surroundings};
use self::slots::{Slot, Slots};
use crate::build::adopt::Mode;
use crate::build::cargo::{self, Apart, BenchBinary, Cache, Selection, Site, TargetId};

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
        match commit {
            Some(commit) => self.revision_as_head(commit),
            None => self.working_tree(),
        }
    }

    /// Builds `commit` to compare with `head`. The error is a [`cargo::BuildFailed`] if it does not
    /// build.
    pub(crate) fn base(&self, commit: &str, head: &Side, benches: Benches) -> Result<Side> {
        // Both sides run the same kind of suite.
        let adopt = match self.0.working.selection.adopt {
            Mode::Auto if head.binaries.iter().any(|binary| binary.is_adopted) => Mode::Always,
            Mode::Auto => Mode::Never,
            mode => mode,
        };
        let job = Job {
            surroundings: &self.0,
            commit,
            adopt,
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
        if build.binaries.is_empty() {
            return Err(no_benchmarks(&build.notes));
        }
        Ok(Side {
            donor: Arc::new(self.0.working_donor(ids(&build.binaries))),
            binaries: build.binaries,
            notes: build.notes,
            commit: None,
            places,
            _slot: None,
        })
    }

    /// Takes the first that gives any benchmarks: the revision's own, or the working tree's. With
    /// `-adopt=auto`, those written for testing-b come before all others.
    fn revision_as_head(&self, commit: &str) -> Result<Side> {
        let modes = match self.0.working.selection.adopt {
            Mode::Auto => vec![Mode::Never, Mode::Auto],
            mode => vec![mode],
        };
        let mut slot = self.0.slots.take(commit);
        let mut notes = Vec::new();
        for adopt in modes {
            let mut donor = self.0.unbuilt_donor(adopt);
            let alone = Job {
                surroundings: &self.0,
                commit,
                adopt,
                donor: None,
                benches: Benches::Own,
                head: None,
            };
            let borrowing = Job {
                donor: Some(&donor),
                ..alone
            };
            // A loan shows that an earlier command found nothing before this.
            if !borrowing.has_borrowed_in(&slot) {
                if adopt == Mode::Never && self.has_adopted_loan(alone, &slot) {
                    continue;
                }
                let mut built = alone.run(&mut slot)?;
                notes.append(&mut built.notes);
                if !built.binaries.is_empty() {
                    let own = donor_of(&built.binaries, &built.metadata, &slot);
                    return Ok(self.side(Built { notes, ..built }, Arc::new(own), slot));
                }
            }
            if donor.benches().next().is_some() {
                let mut built = borrowing.run(&mut slot)?;
                notes.append(&mut built.notes);
                if !built.binaries.is_empty() {
                    // A base has no use for what the head could not build.
                    (donor.targets)
                        .retain(|id| built.binaries.iter().any(|b| b.target == id.target));
                    return Ok(self.side(Built { notes, ..built }, Arc::new(donor), slot));
                }
            }
        }
        Err(no_benchmarks(&notes))
    }

    /// Whether `slot` holds another harness's suite that was borrowed for a head like `job`'s.
    fn has_adopted_loan(&self, job: Job<'_>, slot: &Slot) -> bool {
        let donor = self.0.unbuilt_donor(Mode::Auto);
        let adopting = Job {
            adopt: Mode::Auto,
            donor: Some(&donor),
            ..job
        };
        adopting.has_borrowed_in(slot)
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

fn no_benchmarks(notes: &[String]) -> Error {
    let notes: String = notes.iter().map(|note| format!("\nNote: {note}")).collect();
    anyhow!(
        "the selected packages have no testing-b benchmarks; choose others with -p or --workspace{notes}"
    )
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
