//! The build of one revision in a slot: check it out, borrow what it lacks, and run cargo.

use std::env;

use anyhow::{Context, Error, Result, bail};
use cargo_metadata::Metadata;

use super::borrow::{self, Benches, Borrower, Donor, Loan};
use super::checkout::Layout;
use super::checks;
use super::git::Repository;
use super::slots::{Slot, Slots};
use crate::build::adopt::Mode;
use crate::build::cargo::{self, Apart, BenchBinary, Build, BuildFailed, Cache, Site, TargetId};

/// What all jobs of one command share.
pub(super) struct Surroundings {
    pub(super) repository: Repository,
    pub(super) layout: Layout,
    /// The working tree, with the user's selection.
    pub(super) working: Site,
    pub(super) metadata: Metadata,
    pub(super) cache: Cache,
    pub(super) slots: Slots,
}

impl Surroundings {
    pub(super) fn working_donor(&self, targets: Vec<TargetId>) -> Donor {
        Donor {
            name: "the working tree",
            root: self.repository.root.clone(),
            metadata: self.metadata.clone(),
            targets,
        }
    }

    /// The working tree as a donor, with the targets that a build of it would try.
    pub(super) fn unbuilt_donor(&self, adopt: Mode) -> Donor {
        let mut site = self.working.clone();
        site.selection.adopt = adopt;
        // What is wrong with the working tree need not keep two revisions from being compared.
        let mut donor =
            self.working_donor(cargo::suites(&site, &self.metadata).unwrap_or_default());
        if adopt == Mode::Never {
            donor.keep_those_that_name_the_harness();
        }
        donor
    }

    pub(super) fn places(&self, slot: &Slot) -> Apart {
        Apart {
            cache: self.cache.clone(),
            source_root: slot.tree(),
            build_dir: slot.build_dir(),
            seeds: Vec::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) surroundings: &'a Surroundings,
    pub(super) commit: &'a str,
    pub(super) adopt: Mode,
    /// Where it borrows from.
    pub(super) donor: Option<&'a Donor>,
    pub(super) benches: Benches,
    /// For a base, the places of its head, whose dependencies it takes over.
    pub(super) head: Option<&'a Apart>,
}

pub(super) struct Built {
    pub(super) binaries: Vec<BenchBinary>,
    pub(super) notes: Vec<String>,
    pub(super) metadata: Metadata,
}

impl Job<'_> {
    /// Builds the revision, and keeps the cache within its limit.
    pub(super) fn run(&self, slot: &mut Slot) -> Result<Built> {
        let Surroundings {
            repository,
            cache,
            slots,
            ..
        } = self.surroundings;
        let is_new = slot.stamp.commit != self.commit;
        let outcome = self
            .build_with_fallback(slot)
            .and_then(|(build, metadata)| {
                checks::read_only_own_files(&build.inputs, repository, &cache.directory)?;
                Ok((build, metadata))
            });
        match &outcome {
            // With one package, which changes anyway, the next revision would gain nothing from this.
            Ok((build, _)) if is_new && build.local_packages > 1 => slots.recycle(slot),
            Ok(_) => {}
            // The cause may be a submodule that is missing, so the next attempt starts afresh.
            Err(_) => slot.stamp.commit.clear(),
        }
        let settled = slots.settle(slot);
        let (mut build, metadata) = outcome?;
        settled.with_context(|| format!("cannot use {}", cache.directory.display()))?;
        if let (Some(loan), Some(donor)) = (&slot.stamp.loan, self.donor) {
            for binary in &mut build.binaries {
                binary.is_borrowed = loan.targets.contains(&binary.id());
            }
            build
                .notes
                .extend(loan.notes(self.name(), donor.name, &build.binaries));
        }
        Ok(Built {
            binaries: build.binaries,
            notes: build.notes,
            metadata,
        })
    }

    /// Whether `slot` holds what an earlier job like this one borrowed.
    pub(super) fn has_borrowed_in(&self, slot: &Slot) -> bool {
        let terms = slot.stamp.loan.as_ref().map(|loan| loan.terms);
        slot.stamp.commit == self.commit && terms.is_some() && terms == self.terms()
    }

    /// What the notes call the revision.
    fn name(&self) -> &'static str {
        self.head.map_or("the head", |_| "the base")
    }

    /// A hash of all that decides what the revision borrows, and whether that compiles.
    fn terms(&self) -> Option<u64> {
        let selection = format!("{:?}", self.surroundings.working.selection);
        let compiler = ["RUSTUP_TOOLCHAIN", "RUSTFLAGS"].map(env::var_os);
        Some(
            self.donor?
                .terms((selection, compiler, self.benches, self.adopt)),
        )
    }

    /// If what the revision borrows keeps it from building at all, it is built without.
    fn build_with_fallback(&self, slot: &mut Slot) -> Result<(Build, Metadata)> {
        let error = match self.build_borrowing(slot) {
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
        let (mut site, metadata) = self.prepare(slot)?;
        if self.benches == Benches::Head {
            site.left_out.extend(bench_targets(&metadata));
        }
        let mut build = cargo::build(&site)?;
        let reason = failure.diagnostics.lines().next();
        let reason = reason.unwrap_or("cargo refuses its dependencies");
        let notes = loan
            .targets
            .iter()
            .map(|id| borrow::failure_note(id, self.name(), reason));
        build.notes.extend(notes);
        Ok((build, metadata))
    }

    fn build_borrowing(&self, slot: &mut Slot) -> Result<(Build, Metadata)> {
        if slot.stamp.loan.is_some() && !self.has_borrowed_in(slot) {
            slot.stamp.commit.clear();
        }
        let (mut site, mut metadata) = self.prepare(slot)?;
        let mut own = cargo::suites(&site, &metadata)?;
        if self.benches == Benches::Head {
            own.retain(|id| bench_targets(&metadata).all(|bench| bench != *id));
        }
        // Only a built target shows that it is for another harness, so a second round may borrow more.
        let mut finished = None;
        loop {
            if self.borrow(slot, &metadata, &own)? {
                (site, metadata) = self.prepare(slot)?;
            } else if let Some(build) = finished {
                return Ok((build, metadata));
            }
            let notes = self.missing_features(&site)?;
            let mut build = cargo::build(&site)?;
            build.notes.extend(notes);
            if let Some(loan) = &mut slot.stamp.loan {
                let failed = build
                    .failed
                    .iter()
                    .filter(|(id, _)| loan.targets.contains(id));
                loan.failed.extend(failed.cloned());
            }
            own = build.binaries.iter().map(BenchBinary::id).collect();
            finished = Some(build);
        }
    }

    /// Gives the revision the donor's targets that are not among its `own`. Returns whether any were.
    fn borrow(&self, slot: &mut Slot, metadata: &Metadata, own: &[TargetId]) -> Result<bool> {
        let Some(donor) = self.donor else {
            return Ok(false);
        };
        let tree = slot.tree();
        let mut loan: Loan = slot.stamp.loan.clone().unwrap_or_default();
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
        loan.terms = self.terms().unwrap_or_default();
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

    /// Checks the revision out, and says how to build what `slot` then holds.
    fn prepare(&self, slot: &mut Slot) -> Result<(Site, Metadata)> {
        let Surroundings {
            repository,
            layout,
            working,
            ..
        } = self.surroundings;
        let locked_tree = self.head.map_or(&repository.root, |head| &head.source_root);
        (layout.check_out(repository, self.commit, slot, locked_tree))
            .context("cannot check it out")?;

        let mut site = layout.site(working, slot)?;
        site.selection.adopt = self.adopt;
        site.apart = Some(self.places_with_seeds(slot));
        let unreadable =
            |error: Error| Error::new(BuildFailed::default()).context(format!("{error:#}"));
        let metadata = site.metadata().map_err(unreadable)?;
        self.select_packages(&mut site, &metadata, slot)?;
        if let Some(loan) = &slot.stamp.loan {
            site.optional.clone_from(&loan.targets);
            site.left_out = loan.failed.iter().map(|(id, _)| id.clone()).collect();
            if self.benches == Benches::Head {
                let own = bench_targets(&metadata).filter(|id| !loan.targets.contains(id));
                site.left_out.extend(own);
            }
        }
        Ok((site, metadata))
    }

    /// A base follows its head. A new slot also starts from the revision before, which may have
    /// the same old dependencies.
    fn places_with_seeds(&self, slot: &Slot) -> Apart {
        let Surroundings { cache, slots, .. } = self.surroundings;
        let mut places = self.surroundings.places(slot);
        let is_new = !places.build_dir.exists();
        places
            .seeds
            .extend(slots.latest_build_dir().filter(|_| is_new));
        match self.head {
            Some(head) => places.seeds.push(head.build_dir.clone()),
            None if is_new => places.seeds.push(cache.working_tree().build_dir),
            None => {}
        }
        places
    }

    /// Names the packages one by one, since the revision may have had them elsewhere.
    fn select_packages(&self, site: &mut Site, metadata: &Metadata, slot: &Slot) -> Result<()> {
        let Surroundings {
            layout, working, ..
        } = self.surroundings;
        let tree = slot.tree();
        let mut packages = Vec::new();
        if layout.has_manifest(&tree) {
            packages = site.selection.packages(metadata, true)?;
        }
        let today = self.surroundings.working_donor(Vec::new());
        let selected = working.selection.packages(&today.metadata, true)?;
        packages.extend(
            selected
                .iter()
                .filter_map(|package| today.counterpart(package, &tree, metadata)),
        );
        if let Some(donor) = self.donor {
            let benches = donor.benches();
            packages.extend(
                benches.filter_map(|(_, package, _)| donor.counterpart(package, &tree, metadata)),
            );
        }
        site.selection.narrow_to(&packages);
        Ok(())
    }

    /// A note for each feature that the user named and that `site` has dropped.
    fn missing_features(&self, site: &Site) -> Result<Vec<String>> {
        let Surroundings {
            working, metadata, ..
        } = self.surroundings;
        let mut today = working.selection.clone();
        today.narrow_to(&metadata.workspace_packages());
        let mut notes = Vec::new();
        for feature in working.selection.feature_names() {
            if site.selection.feature_names().any(|kept| kept == feature) {
                continue;
            }
            if self.head.is_none() && today.feature_names().all(|known| known != feature) {
                bail!("the selected packages have no feature `{feature}`");
            }
            notes.push(format!(
                "{} has no feature `{feature}`, and is built without it",
                self.name()
            ));
        }
        Ok(notes)
    }
}

/// The `[[bench]]` targets of a workspace, whatever their harness.
fn bench_targets(metadata: &Metadata) -> impl Iterator<Item = TargetId> {
    metadata.packages.iter().flat_map(|package| {
        let benches = package.targets.iter().filter(|target| target.is_bench());
        benches.map(|target| TargetId {
            package: package.name.to_string(),
            target: target.name.clone(),
        })
    })
}
