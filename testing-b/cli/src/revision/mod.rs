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
mod manifest;
mod paths;
mod slots;
mod sources;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Error, Result, bail};
use cargo_metadata::Metadata;

use self::borrow::{Borrower, Donor, Loan};
use self::checkout::Layout;
pub(crate) use self::git::Repository;
use self::slots::{Slot, Slots};
use crate::cargo::{
    self, Apart, BenchBinary, Build, BuildFailed, Cache, Selection, Site, TargetId,
};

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
    repository: Repository,
    layout: Layout,
    working: Site,
    metadata: Metadata,
    cache: Cache,
    slots: Slots,
}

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

/// What a revision is built with, besides its own files.
struct Request<'a> {
    commit: &'a str,
    /// What the notes call it.
    name: &'a str,
    donor: Option<&'a Donor>,
    benches: Benches,
    head: Option<&'a Side>,
}

impl Builder {
    /// Finds the repository, and waits until no other command builds apart in this workspace.
    pub(crate) fn open(selection: &Selection) -> Result<Self> {
        let working = Site::working_tree(selection)?;
        let metadata = working.metadata()?;
        let repository = Repository::around(metadata.workspace_root.as_ref())?;
        let cache = Cache::open(&metadata)?;
        Ok(Self {
            layout: Layout::new(&repository, &working, &metadata)?,
            slots: Slots::new(&cache.directory)?,
            repository,
            working,
            metadata,
            cache,
        })
    }

    pub(crate) fn repository(&self) -> &Repository {
        &self.repository
    }

    /// This workspace's directory under `target/testb`.
    pub(crate) fn cache_dir(&self) -> &Path {
        &self.cache.directory
    }

    /// Builds `commit`, or the working tree, as a head. A revision that has no benchmarks borrows the
    /// working tree's. The error is a [`BuildFailed`] if the sources do not build.
    pub(crate) fn head(&self, commit: Option<&str>) -> Result<Side> {
        let side = match commit {
            Some(commit) => self.revision_as_head(commit)?,
            None => self.working_tree()?,
        };
        if side.binaries.is_empty() {
            let notes: String = side.notes.iter().map(|note| format!("\n{note}")).collect();
            bail!(
                "the selected packages have no testing-b benchmarks; choose others with -p or --workspace{notes}"
            );
        }
        Ok(side)
    }

    /// Builds `commit` to compare with `head`. The error is a [`BuildFailed`] if it does not build.
    pub(crate) fn base(&self, commit: &str, head: &Side, benches: Benches) -> Result<Side> {
        let request = Request {
            commit,
            name: "the base",
            donor: Some(&head.donor),
            benches,
            head: Some(head),
        };
        let mut slot = self.slots.take(commit);
        let (build, metadata) = self.build_in(&mut slot, &request)?;
        let mut side = self.side(build, Arc::clone(&head.donor), slot, &request);
        let built: Vec<_> = side.binaries.iter().map(BenchBinary::id).collect();
        let tree = &side.places.source_root;
        (side.notes).extend(checks::changed_benchmarks(
            &head.donor,
            &built,
            tree,
            &metadata,
        ));
        (side.notes).extend(Layout::changed_settings(
            &self.repository,
            commit,
            head.commit.as_deref(),
        )?);
        Ok(side)
    }

    fn working_tree(&self) -> Result<Side> {
        let mut places = self.cache.working_tree();
        if !places.build_dir.exists() {
            places
                .seeds
                .extend(self.slots.latest_build_dir(&places.build_dir));
        }
        let mut site = self.working.clone();
        site.apart = Some(places.clone());
        let build = cargo::build(&site)?;
        Ok(Side {
            donor: Arc::new(
                self.working_donor(build.binaries.iter().map(BenchBinary::id).collect()),
            ),
            binaries: build.binaries,
            notes: build.notes,
            commit: None,
            places,
            _slot: None,
        })
    }

    fn working_donor(&self, targets: Vec<TargetId>) -> Donor {
        Donor {
            name: "the working tree".to_owned(),
            root: self.repository.root.clone(),
            metadata: self.metadata.clone(),
            targets,
        }
    }

    fn revision_as_head(&self, commit: &str) -> Result<Side> {
        let mut slot = self.slots.take(commit);
        let mut request = Request {
            commit,
            name: "the head",
            donor: None,
            benches: Benches::Own,
            head: None,
        };
        // A slot with a loan had no benchmarks of its own last time, and is spared the attempt.
        let in_working_tree = || cargo::suites(&self.working, &self.metadata).unwrap_or_default();
        let mut donor = self.working_donor(in_working_tree());
        let has_borrowed = slot.stamp.commit == commit
            && (slot.stamp.loan.as_ref())
                .is_some_and(|loan| loan.terms == self.terms(&donor, &request));
        if !has_borrowed {
            let (build, metadata) = self.build_in(&mut slot, &request)?;
            if !build.binaries.is_empty() || donor.targets.is_empty() {
                let own = Donor {
                    name: "the head".to_owned(),
                    root: slot.tree(),
                    metadata,
                    targets: build.binaries.iter().map(BenchBinary::id).collect(),
                };
                return Ok(self.side(build, Arc::new(own), slot, &request));
            }
        }
        request.donor = Some(&donor);
        let (build, _) = self.build_in(&mut slot, &request)?;
        let mut side = self.side(
            build,
            Arc::new(self.working_donor(Vec::new())),
            slot,
            &request,
        );
        let is_built = |id: &TargetId| {
            side.binaries
                .iter()
                .any(|binary| binary.target == id.target)
        };
        donor.targets.retain(is_built);
        side.donor = Arc::new(donor);
        Ok(side)
    }

    fn side(&self, mut build: Build, donor: Arc<Donor>, slot: Slot, request: &Request<'_>) -> Side {
        if let (Some(loan), Some(from)) = (&slot.stamp.loan, request.donor) {
            build.notes.extend(loan.notes(request.name, &from.name));
        }
        Side {
            binaries: build.binaries,
            notes: build.notes,
            commit: Some(request.commit.to_owned()),
            donor,
            places: self.places(&slot, Vec::new()),
            _slot: Some(slot),
        }
    }

    fn places(&self, slot: &Slot, seeds: Vec<PathBuf>) -> Apart {
        Apart {
            cache: self.cache.clone(),
            source_root: slot.tree(),
            build_dir: slot.build_dir(),
            seeds,
        }
    }

    /// A hash of all that decides what a revision borrows, and whether that compiles.
    fn terms(&self, donor: &Donor, request: &Request<'_>) -> u64 {
        let selection = format!("{:?}", self.working.selection);
        let toolchain = ["RUSTUP_TOOLCHAIN", "RUSTFLAGS"].map(std::env::var_os);
        donor.terms((selection, toolchain, request.benches, request.name))
    }

    /// Builds a revision in `slot`, and keeps the cache within its limit.
    fn build_in(&self, slot: &mut Slot, request: &Request<'_>) -> Result<(Build, Metadata)> {
        let is_new = slot.stamp.commit != request.commit;
        let outcome = self
            .build_with_fallback(slot, request)
            .and_then(|(build, metadata)| {
                checks::read_only_own_files(&build.inputs, &self.repository, self.cache_dir())?;
                Ok((build, metadata))
            });
        match &outcome {
            // Starting from another revision saves nothing if the one package has changed anyway.
            Ok((build, _)) if is_new && build.local_packages > 1 => self.slots.recycle(slot),
            Ok(_) => {}
            // The cause may be a submodule that is missing, so the next attempt starts afresh.
            Err(_) => slot.stamp.commit.clear(),
        }
        let settled = self.slots.settle(slot);
        outcome.and_then(|built| settled.map(|()| built))
    }

    /// If what the revision borrows keeps it from building, it is built without.
    fn build_with_fallback(
        &self,
        slot: &mut Slot,
        request: &Request<'_>,
    ) -> Result<(Build, Metadata)> {
        let error = match self.build_borrowing(slot, request) {
            Err(error) => error,
            built => return built,
        };
        let (Some(failure), Some(loan)) =
            (error.downcast_ref::<BuildFailed>(), slot.stamp.loan.take())
        else {
            return Err(error);
        };
        let is_borrowed = |name: &String| loan.packages.contains(name);
        if failure.is_in_library && !failure.package.iter().any(is_borrowed) {
            return Err(error);
        }
        slot.stamp.commit.clear();
        let (mut site, metadata) = self.prepare(slot, request)?;
        if request.benches == Benches::Head {
            site.left_out.clone_from(&loan.targets);
        }
        let mut build = cargo::build(&site)?;
        let reason = failure
            .diagnostics
            .lines()
            .next()
            .map_or(error.to_string(), str::to_owned);
        build.notes.extend(
            loan.targets
                .iter()
                .map(|id| borrow::failure_note(id, request.name, &reason)),
        );
        Ok((build, metadata))
    }

    fn build_borrowing(&self, slot: &mut Slot, request: &Request<'_>) -> Result<(Build, Metadata)> {
        let terms = request.donor.map(|donor| self.terms(donor, request));
        if (slot.stamp.loan.as_ref()).is_some_and(|loan| Some(loan.terms) != terms) {
            slot.stamp.commit.clear();
        }
        let (mut site, mut metadata) = self.prepare(slot, request)?;
        let mut own = cargo::suites(&site, &metadata)?;
        if request.benches == Benches::Head {
            own.clear();
        }
        // Only a built target shows that it is for another harness, so a second round may borrow more.
        let mut build = None;
        loop {
            if let (Some(donor), Some(terms)) = (request.donor, terms)
                && self.borrow(slot, donor, terms, &metadata, &own)?
            {
                (site, metadata) = self.prepare(slot, request)?;
            } else if let Some(build) = build {
                return Ok((build, metadata));
            }
            let mut built = cargo::build(&site)?;
            if let Some(loan) = &mut slot.stamp.loan {
                let failed = built
                    .failed
                    .iter()
                    .filter(|(id, _)| loan.targets.contains(id));
                loan.failed.extend(failed.cloned());
            }
            built
                .notes
                .extend(self.missing_features(&site, request.name));
            own = built.binaries.iter().map(BenchBinary::id).collect();
            build = Some(built);
        }
    }

    /// Gives the revision the donor's targets that are not among its `own`. Returns whether any were.
    fn borrow(
        &self,
        slot: &mut Slot,
        donor: &Donor,
        terms: u64,
        metadata: &Metadata,
        own: &[TargetId],
    ) -> Result<bool> {
        let tree = slot.tree();
        let mut loan = slot.stamp.loan.clone().unwrap_or(Loan {
            terms,
            ..Loan::default()
        });
        let lacking = donor.benches().filter(|(id, package, _)| {
            let name = donor
                .counterpart(package, &tree, metadata)
                .map(|package| package.name.as_str());
            let is_it =
                |other: &TargetId| Some(&*other.package) == name && other.target == id.target;
            !loan.asked.contains(id) && !own.iter().any(is_it)
        });
        let lacking: Vec<_> = lacking.map(|(id, ..)| id.clone()).collect();
        if lacking.is_empty() {
            return Ok(false);
        }
        slot.unstamp()?;
        let borrower = Borrower {
            tree: &tree,
            metadata,
            own,
        };
        (donor.give(&lacking, &borrower, &mut loan)).context("cannot borrow the benchmarks")?;
        slot.stamp.loan = Some(loan);
        slot.save()?;
        Ok(true)
    }

    /// Checks the revision out, and says how to build what `slot` now holds.
    fn prepare(&self, slot: &mut Slot, request: &Request<'_>) -> Result<(Site, Metadata)> {
        let locked_tree = request
            .head
            .map_or(&self.repository.root, |head| &head.places.source_root);
        (self
            .layout
            .check_out(&self.repository, request.commit, slot, locked_tree))
        .context("cannot check it out")?;

        let mut seeds = Vec::new();
        if !slot.build_dir().exists() {
            seeds.extend(self.slots.latest_build_dir(&slot.build_dir()));
            seeds.extend(
                request
                    .head
                    .is_none()
                    .then(|| self.cache.working_tree().build_dir),
            );
        }
        seeds.extend(request.head.map(|head| head.places.build_dir.clone()));
        let mut site = self.layout.site(&self.working, slot)?;
        site.apart = Some(self.places(slot, seeds));
        let unreadable =
            |error: Error| Error::new(BuildFailed::default()).context(format!("{error:#}"));
        let metadata = site.metadata().map_err(unreadable)?;

        // The packages are named one by one, since the revision may have had them elsewhere.
        let tree = slot.tree();
        let mut packages = Vec::new();
        if self.layout.has_manifest(&tree) {
            packages = site.selection.packages(&metadata, true)?;
        }
        let working = self.working_donor(Vec::new());
        let (from, wanted) = match request.donor {
            Some(donor) => (
                donor,
                donor.benches().map(|(_, package, _)| package).collect(),
            ),
            None => (
                &working,
                self.working.selection.packages(&self.metadata, true)?,
            ),
        };
        packages.extend(
            wanted
                .iter()
                .filter_map(|package| from.counterpart(package, &tree, &metadata)),
        );
        site.selection.narrow_to(&packages);
        if let Some(loan) = &slot.stamp.loan {
            site.optional.clone_from(&loan.targets);
            site.left_out = loan.failed.iter().map(|(id, _)| id.clone()).collect();
        }
        Ok((site, metadata))
    }

    /// A note for each feature that the user named and that `site` has dropped.
    fn missing_features(&self, site: &Site, name: &str) -> Vec<String> {
        let kept: Vec<_> = site.selection.feature_names().collect();
        (self.working.selection.feature_names())
            .filter(|feature| !kept.contains(feature))
            .map(|feature| format!("{name} has no feature `{feature}`, and is built without"))
            .collect()
    }
}
