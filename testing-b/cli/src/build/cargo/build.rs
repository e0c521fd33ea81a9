//! Builds the selected targets, and keeps those that hold the testing-b harness.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use cargo_metadata::{CompilerMessage, Metadata};

use super::artifacts::{Artifacts, is_same_target};
use super::binary::has_mark;
use super::selection::glob_matches;
use super::targets::{self, Candidate};
use super::{
    BenchBinary, Cache, Site, TargetId, has_harness, in_library, relink, runner, sharing, wrapper,
};

/// The outcome of a build. Binaries that were built apart stay as they are while this lives.
#[derive(Default)]
pub(crate) struct Build {
    /// In order of package and target name. Empty if the packages have no benchmarks.
    pub(crate) binaries: Vec<BenchBinary>,
    /// The optional targets that did not compile, each with its first error.
    pub(crate) failed: Vec<(TargetId, String)>,
    /// What the user should know about targets that do not run.
    pub(crate) notes: Vec<String>,
    /// For a revision, the files that the build is known to have read.
    pub(crate) inputs: Vec<PathBuf>,
    /// How many packages of the user's own it took.
    pub(crate) local_packages: usize,
    _cache: Option<Cache>,
}

/// The error of sources that cargo cannot build. Cargo has said why, on standard error.
#[derive(Debug, Default)]
pub(crate) struct BuildFailed {
    /// The package that the compiler first refused, if it is in the workspace.
    pub(crate) package: Option<String>,
    /// Whether that was in its library, and not in a benchmark.
    pub(crate) is_in_library: bool,
    /// The compiler's errors, without colour.
    pub(crate) diagnostics: String,
}

impl fmt::Display for BuildFailed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the benchmarks did not build")
    }
}

impl std::error::Error for BuildFailed {}

impl BuildFailed {
    fn new(errors: &[CompilerMessage], metadata: &Metadata) -> Self {
        let first = errors.first();
        let package = first.and_then(|e| metadata.packages.iter().find(|p| p.id == e.package_id));
        let rendered = errors.iter().filter_map(|e| e.message.rendered.as_deref());
        Self {
            package: package.map(|package| package.name.to_string()),
            is_in_library: package.is_some() && first.is_some_and(|e| !e.target.is_bench()),
            diagnostics: rendered.flat_map(anstream::adapter::strip_str).collect(),
        }
    }
}

/// One kind of build. Each has a target directory of its own, when it is built apart.
pub(super) struct Flavour<'a> {
    pub(super) name: &'a str,
    /// Variables for cargo and the wrapper. Running benchmarks do not get them.
    pub(super) env: &'a [(OsString, OsString)],
}

const NATIVE: Flavour<'_> = Flavour {
    name: "native",
    env: &[],
};

pub(crate) fn build(site: &Site) -> Result<Build> {
    let metadata = site.metadata()?;
    let mut build = Build::default();
    build.add(site, &metadata, targets::native(site, &metadata)?, &NATIVE)?;
    build.adopt(site, &metadata)?;
    let binaries = &mut build.binaries;
    binaries.sort_by(|a, b| (&a.package, &a.target).cmp(&(&b.package, &b.target)));
    for glob in &site.selection.bench_target {
        if !site.is_revision && !binaries.iter().any(|b| glob_matches(glob, &b.target)) {
            let notes: String = build.notes.iter().map(|note| format!("\n{note}")).collect();
            bail!("the selected packages have no testing-b bench target `{glob}`{notes}");
        }
    }
    Ok(build)
}

impl Build {
    /// Builds `candidates`, and adds those that have the harness.
    pub(super) fn add(
        &mut self,
        site: &Site,
        metadata: &Metadata,
        mut candidates: Vec<Candidate<'_>>,
        flavour: &Flavour<'_>,
    ) -> Result<()> {
        // Cargo stops at the first target that fails, so it runs again without that one.
        while !candidates.is_empty() {
            let Err(errors) = self.attempt(site, metadata, &candidates, flavour)? else {
                break;
            };
            let count = candidates.len();
            candidates.retain(|candidate| {
                let error = errors.iter().find(|error| {
                    candidate.is_optional
                        && error.package_id == candidate.package.id
                        && is_same_target(&error.target, candidate.target)
                });
                (self.failed).extend(error.map(|e| (candidate.id(), e.message.message.clone())));
                error.is_none()
            });
            if candidates.len() == count {
                return Err(BuildFailed::new(&errors, metadata).into());
            }
        }
        Ok(())
    }

    /// Runs cargo once. The inner error holds what the compiler refused.
    fn attempt(
        &mut self,
        site: &Site,
        metadata: &Metadata,
        candidates: &[Candidate<'_>],
        flavour: &Flavour<'_>,
    ) -> Result<Result<(), Vec<CompilerMessage>>> {
        let mut cargo = site.cargo("bench");
        targets::select_packages(&mut cargo, site, metadata, candidates)?;
        let flags: BTreeSet<_> = candidates.iter().map(Candidate::flag).collect();
        cargo.args(flags).envs(flavour.env.iter().cloned());
        cargo.args((site.selection.profile.iter()).map(|name| format!("--profile={name}")));
        let triple = site.triple()?;
        runner::install(&mut cargo, &site.config, &triple)?;

        let workspace = metadata.workspace_root.as_std_path();
        let source_root = site.apart.as_ref().map_or(workspace, |a| &a.source_root);
        let built = if let Some(apart) = &site.apart {
            self._cache = Some(apart.cache.clone());
            let target_dir = apart.build_dir.join(flavour.name);
            let failure = || format!("cannot use {}", target_dir.display());
            for seed in &apart.seeds {
                sharing::take_over(&target_dir, &seed.join(flavour.name)).with_context(failure)?;
            }
            cargo.arg("--target-dir").arg(&target_dir);
            // A configured build directory would still be shared with other builds.
            cargo.env("CARGO_BUILD_BUILD_DIR", &target_dir);
            wrapper::install(&mut cargo, &site.config, source_root)?;
            let built = Artifacts::of(&mut cargo, !site.is_revision)?;
            sharing::record(&target_dir, &built, source_root).with_context(failure)?;
            built
        } else {
            Artifacts::of(&mut cargo, true)?
        };
        if !built.has_succeeded {
            return Ok(Err(built.errors));
        }

        let runner = site.runner(&triple)?;
        for Candidate {
            package, target, ..
        } in candidates
        {
            let launch = (built.launch(package, target))
                .with_context(|| format!("cargo did not say how to run `{}`", target.name))?;
            if site.apart.is_some() {
                relink::tidy_beside(&launch.executable)?;
            }
            let is_in_library = !target.is_bench() && flavour.name == NATIVE.name;
            let has_benchmarks = match is_in_library {
                true => has_mark(&launch.executable, in_library::MARK)?,
                false => has_harness(&launch.executable)?,
            };
            if has_benchmarks {
                self.binaries.push(BenchBinary {
                    package: package.name.to_string(),
                    target: target.name.clone(),
                    kind: Some(super::targets::kind(target)).filter(|_| !target.is_bench()),
                    executable: launch.executable.clone(),
                    package_dir: launch.directory.clone(),
                    env: launch.added_by(&cargo),
                    runner: runner.clone(),
                    source_root: source_root.to_owned(),
                    is_in_library,
                    ..BenchBinary::default()
                });
            }
        }
        if site.is_revision {
            self.inputs.extend(built.inputs(workspace));
        }
        let manifests = built
            .compiled
            .iter()
            .map(|artifact| &artifact.manifest_path);
        let local = manifests.filter(|manifest| manifest.starts_with(source_root));
        self.local_packages = local.collect::<BTreeSet<_>>().len();
        Ok(Ok(()))
    }
}
