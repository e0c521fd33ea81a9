//! Runs suites that were written for criterion, divan, bencher or `#[bench]` on testing-b, with no edit.
//!
//! Cargo builds such a suite from the user's own manifests and lockfile, in a target directory of
//! ours, with this program as the compiler's wrapper. Where cargo asks for the other harness, the
//! wrapper compiles a *stand-in*: a crate with the same API that hands each benchmark to testing-b.
//! The result is a testing-b binary like any other.
//!
//! | Module | Job |
//! |---|---|
//! | [`harnesses`] | which crates have a stand-in |
//! | [`carried`] | the sources of testing-b and the stand-ins, carried inside this program |
//! | [`prebuilt`] | their build, once for each user and toolchain |
//! | [`substitution`] | what to replace in one build, worked out from the dependency graph |
//! | [`compile`](mod@compile) | the replacing, in each call of the compiler |

mod carried;
mod compile;
mod harnesses;
mod prebuilt;
mod seal;
mod substitution;

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub(super) use self::compile::{Unit, compile, harness_arguments};
pub(super) use self::harnesses::{has_stand_in, is_harness, refusal};
use self::prebuilt::{Store, Toolchain};
use self::substitution::{Substitution, TREE_FLAGS};
use super::plan::{Plan, Planned};
use super::store::BuildDir;
use super::workspace::{Harness, Package};
use super::{Cargo, Selection};
use crate::model::note::LeftOut;
use crate::system::files;

/// When other harnesses' targets are run.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, Hash, PartialEq)]
pub(crate) enum Mode {
    /// Only if the selection has no testing-b target
    Auto,
    /// Beside testing-b's targets
    #[default]
    Always,
    /// Not at all
    Never,
}

/// What one run of cargo needs, to build other harnesses' targets against the stand-ins.
pub(super) struct Adoption {
    substitution: Substitution,
    variables: Vec<(&'static str, String)>,
    directory_name: String,
}

impl Adoption {
    /// Works out what to replace for `targets`, and builds the carried harness if any can use it.
    pub(super) fn new(
        plan: &Plan<'_>,
        targets: &[Planned<'_>],
        cargo: &Cargo,
        directory: &BuildDir,
    ) -> super::Result<Self> {
        let tree = cargo.tree(&plan.resolution_flags(&[]), &TREE_FLAGS)?;
        let store = Store::open(&directory.cache.directory.with_file_name(""));
        let mut adoption = Self {
            substitution: Substitution::new(&tree)?,
            variables: Vec::new(),
            directory_name: only_version_in(&directory.path, &store.version())?,
        };
        if !adoption.admit(targets).is_empty() {
            let selection = plan.request.selection;
            let carried = store.get(&toolchain(cargo, selection)?, selection.offline)?;
            adoption.variables = adoption.substitution.variables(carried)?.into();
        }
        Ok(adoption)
    }

    /// Those of `targets` that may reach a stand-in.
    pub(super) fn admit<'a>(&self, targets: &[Planned<'a>]) -> Vec<Planned<'a>> {
        let mut targets = targets.to_vec();
        targets.retain_mut(|it| {
            let has_own_main = it.suite.harness != Harness::Libtest;
            // A compile error is the suite's own, unless it may come from an API that we lack.
            it.is_optional |= has_own_main && self.substitution.unknown_harness().is_some();
            !has_own_main || self.substitution.replaces_a_harness()
        });
        targets
    }

    /// The name of the target directory.
    pub(super) fn directory_name(&self) -> &str {
        &self.directory_name
    }

    /// For cargo and the wrapper. Running benchmarks do not get them.
    pub(super) fn variables(&self) -> Vec<(&'static str, String)> {
        self.variables.clone()
    }

    /// Why a target of `package` gave no benchmarks. `None` if its `error` is none of the stand-in's.
    pub(super) fn reason(&self, package: &Package, error: Option<&String>) -> Option<LeftOut> {
        let Some(error) = error else {
            return harnesses::unsupported(package).or(Some(LeftOut::NoKnownHarness));
        };
        let ((harness, version), known) = self.substitution.unknown_harness()?;
        Some(LeftOut::UnknownVersion {
            harness: harness.clone(),
            version: version.to_string(),
            known,
            error: error.clone(),
        })
    }

    /// The compiler's errors name criterion, and the user must know that it was not the real one.
    pub(super) fn explain_failure(&self) {
        say!(
            "Note: the suite was built against testing-b's stand-in for its harness. If \
             `cargo bench --no-run` builds it, the stand-in lacks something; --bench-target runs \
             the other targets."
        );
    }
}

/// The compiler that `cargo` uses, and how.
fn toolchain(cargo: &Cargo, selection: &Selection) -> Result<Toolchain> {
    let sysroot = cargo.ask_rustc(&["--print=sysroot"])?;
    Ok(Toolchain {
        rustc: Path::new(&sysroot).join(format!("bin/rustc{EXE_SUFFIX}")),
        description: cargo.ask_rustc(&["-vV"])?,
        triple: cargo.triple()?,
        is_optimised: !matches!(selection.profile.as_deref(), Some("dev" | "test")),
    })
}

/// The name of the target directory for this `version` of the carried harness. Those for others are
/// removed from `directory`.
fn only_version_in(directory: &Path, version: &str) -> Result<String> {
    let prefix = "adopted-";
    let current = format!("{prefix}{version}");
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
