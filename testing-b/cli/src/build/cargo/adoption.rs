//! The second half of a build: the targets that were written for other harnesses.
//!
//! [`adopt`] knows those harnesses and how to replace them. This module picks the
//! targets and runs cargo for them, always apart, so the user's own builds keep the real crates.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cargo_metadata::{Metadata, Package};

use super::build::Flavour;
use super::site::output_of;
use super::targets::{self, Candidate, Declared};
use super::{Apart, BenchBinary, Build, BuildFailed, Cache, Site, TargetId};
use crate::build::adopt::{self, Kit, Mode, Plan, Toolchain};
use crate::system::files;

/// The names of directories that depend on the carried sources start like this.
const KIT: &str = "kit-";
const FLAVOUR: &str = "adopted-";

/// The selected targets of other harnesses.
#[derive(Default)]
pub(super) struct Foreign<'a> {
    pub(super) adoptable: Vec<Candidate<'a>>,
    /// Those with a `main` of their own that is known not to use a stand-in.
    refused: Vec<Candidate<'a>>,
    with_own_main: Vec<TargetId>,
}

impl<'a> Foreign<'a> {
    /// Finds them, if `-adopt` asks for them beside testing-b's own `native` targets.
    pub(super) fn beside(native: &[TargetId], site: &Site, metadata: &'a Metadata) -> Result<Self> {
        let mut found = Self::default();
        match site.selection.adopt {
            Mode::Always => {}
            Mode::Auto if native.is_empty() => {}
            Mode::Auto | Mode::Never => return Ok(found),
        }
        let mut candidates = Vec::new();
        for package in site.selection.packages(metadata, site.is_revision)? {
            let declared = Declared::in_manifest_of(package)?;
            for target in (package.targets.iter()).filter(|t| declared.is_benchmarked(t)) {
                let candidate = Candidate {
                    package,
                    target,
                    is_optional: false,
                };
                if !declared.has_own_main(target) {
                    candidates.extend(adopt::may_use_attribute(target).then_some(candidate));
                } else if target.is_bench() && !native.contains(&candidate.id()) {
                    found.with_own_main.push(candidate.id());
                    candidates.push(candidate);
                }
            }
        }
        found.adoptable = targets::selected(site, metadata, candidates)?;
        found.refuse_own_mains(adopt::has_only_unsupported_harness);
        Ok(found)
    }

    /// Gives up on the targets with their own `main` in the packages that `is_hopeless` picks.
    fn refuse_own_mains(&mut self, is_hopeless: impl Fn(&Package) -> bool) {
        let refused = self.adoptable.extract_if(.., |candidate| {
            candidate.target.is_bench()
                && self.with_own_main.contains(&candidate.id())
                && is_hopeless(candidate.package)
        });
        self.refused.extend(refused);
    }
}

impl Build {
    /// Builds the other harnesses' targets against the stand-ins, and notes each that cannot run.
    pub(super) fn adopt(&mut self, site: &Site, metadata: &Metadata) -> Result<()> {
        let native: Vec<_> = self.binaries.iter().map(BenchBinary::id).collect();
        let mut foreign = Foreign::beside(&native, site, metadata)?;
        let mut excuse = None;
        if !foreign.adoptable.is_empty() {
            let plan = plan(site, metadata, &foreign.adoptable)?;
            foreign.refuse_own_mains(|_| !plan.replaces_a_harness());
            // A compile error is the suite's own, unless it may come from an API that we lack.
            excuse = plan.unknown_harness();
            for candidate in &mut foreign.adoptable {
                let has_own_main = foreign.with_own_main.contains(&candidate.id());
                candidate.is_optional |= has_own_main && excuse.is_some();
            }
            self.add_adopted(site, metadata, &foreign.adoptable, plan)?;
        }

        for candidate in foreign.refused.iter().chain(&foreign.adoptable) {
            let id = candidate.id();
            let failure = self.failed.iter().find(|(failed, _)| *failed == id);
            let reason = match (failure, &excuse) {
                _ if self.binaries.iter().any(|binary| binary.id() == id) => continue,
                (Some((_, error)), Some(excuse)) => format!("{excuse}, and it fails with: {error}"),
                // It was borrowed, and its loan reports it.
                (Some(_), None) => continue,
                (None, _) => adopt::reason_for_no_harness(candidate.package),
            };
            self.notes.push(format!("{id} is left out: {reason}"));
        }
        Ok(())
    }

    fn add_adopted(
        &mut self,
        site: &Site,
        metadata: &Metadata,
        candidates: &[Candidate<'_>],
        plan: Plan,
    ) -> Result<()> {
        if candidates.is_empty() {
            return Ok(());
        }
        let apart = match &site.apart {
            Some(apart) => apart.clone(),
            None => Cache::open(metadata)?.working_tree(),
        };
        let variables = plan.variables(kit(site, &apart)?)?;
        let flavour = Flavour {
            name: &only_version_in(&apart.build_dir, FLAVOUR)?,
            env: &variables.map(|(name, value)| (name.into(), value.into())),
        };
        let mut site = site.clone();
        site.apart = Some(apart);

        let native = self.binaries.len();
        let outcome = self.add(&site, metadata, candidates.to_vec(), &flavour);
        for binary in &mut self.binaries[native..] {
            binary.is_adopted = true;
        }
        outcome.inspect_err(|error| explain_failure(error, &site))
    }
}

/// Works out what to replace in a build of `candidates`.
fn plan(site: &Site, metadata: &Metadata, candidates: &[Candidate<'_>]) -> Result<Plan> {
    let mut tree = site.cargo("tree");
    targets::select_packages(&mut tree, site, metadata, candidates)?;
    // Where this fails, so would the build: the dependencies do not resolve.
    let tree = output_of(tree.args(adopt::TREE_FLAGS))
        .map_err(|error| anyhow::Error::new(BuildFailed::default()).context(error))?;
    Plan::new(&tree)
}

/// Builds the kit with the compiler of `site`.
fn kit(site: &Site, apart: &Apart) -> Result<Kit> {
    let sysroot = site.ask_rustc(&["--print=sysroot"])?;
    let toolchain = Toolchain {
        rustc: Path::new(&sysroot).join(format!("bin/rustc{EXE_SUFFIX}")),
        triple: site.triple()?,
        is_optimised: !matches!(site.selection.profile.as_deref(), Some("dev" | "test")),
        is_offline: site.selection.offline,
    };
    // One kit serves all the workspaces that share a target directory.
    let shared = apart.cache.directory.with_file_name("");
    Kit::build(&shared.join(only_version_in(&shared, KIT)?), &toolchain)
}

/// The name that starts with `prefix` and ends with the carried sources' version. What another
/// version of this program left under that prefix in `directory` is removed.
fn only_version_in(directory: &Path, prefix: &str) -> Result<String> {
    let current = format!("{prefix}{}", adopt::version());
    for entry in fs::read_dir(directory).into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(prefix) && name != current {
            let path = entry.path();
            files::remove(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(current)
}

/// The compiler's errors name criterion, and the user must know that it was not the real one.
fn explain_failure(error: &anyhow::Error, site: &Site) {
    let failure = error.downcast_ref::<BuildFailed>();
    if !site.is_revision && failure.is_some_and(|failure| !failure.diagnostics.is_empty()) {
        say!(
            "Note: the suite was built against testing-b's stand-in for its harness. If \
             `cargo bench --no-run` builds it, the stand-in lacks something; --bench-target runs \
             the other targets."
        );
    }
}
