//! Carries a [`Plan`] out: runs cargo, and keeps the binaries that hold the testing-b harness.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Context;

use super::adopt::Adoption;
use super::cargo::{self, Cargo, Messages, relink};
use super::plan::{Plan, Planned, Step};
use super::store::{self, BuildDir, Cache};
use super::workspace::{Harness, Kind};
use super::{BenchBinary, BuildError, Result, Unbuilt};
use crate::model::note::{BuildNote, TargetId};

/// The target directory, in a [`BuildDir`], of a step that adopts nothing.
const NATIVE: &str = "native";

/// What came of a plan.
#[derive(Default)]
pub(super) struct Built {
    /// In order of package and target name.
    pub(super) binaries: Vec<BenchBinary>,
    pub(super) notes: Vec<BuildNote>,
    /// The optional targets that did not compile.
    pub(super) unbuilt: Vec<Unbuilt>,
    pub(super) is_one_run: bool,
    /// For a revision, the files that the build is known to have read.
    pub(super) inputs: Vec<PathBuf>,
    /// The manifests of the local packages that it took.
    pub(super) local_packages: BTreeSet<PathBuf>,
    /// The programs and shared libraries that were built under `target/testb`: where `cargo bench`
    /// would have put each, and where it is.
    pub(super) programs: Vec<(PathBuf, PathBuf)>,
    /// Holds the binaries that are not in the user's own target directory.
    pub(super) cache: Option<Cache>,
}

/// Without a `directory`, testing-b's own targets are built in the user's target directory. Adopted
/// ones never are, so that the user's builds keep the real crates.
pub(super) fn execute(
    plan: &Plan<'_>,
    cargo: &Cargo,
    directory: Option<&BuildDir>,
) -> Result<Built> {
    let mut executor = Executor {
        plan,
        cargo,
        built: Built {
            notes: plan.notes.clone(),
            is_one_run: plan.is_one_run,
            ..Built::default()
        },
    };
    for step in &plan.steps {
        if !step.adopts {
            executor.build(step.targets.clone(), directory, None)?;
        } else if !step.is_fallback || executor.built.binaries.is_empty() {
            executor.adopt(step, directory)?;
        }
    }
    let mut built = executor.built;
    built.binaries.sort_by_key(BenchBinary::id);
    Ok(built)
}

struct Executor<'a> {
    plan: &'a Plan<'a>,
    cargo: &'a Cargo,
    built: Built,
}

impl Executor<'_> {
    /// Builds other harnesses' targets against the stand-ins, and notes each that cannot run.
    fn adopt(&mut self, step: &Step<'_>, directory: Option<&BuildDir>) -> Result<()> {
        let mut targets = step.targets.clone();
        targets.retain(|it| it.suite.harness != Harness::Unknown || !self.has_built(&it.id()));
        self.built.notes.extend(step.notes.iter().cloned());
        if targets.is_empty() {
            return Ok(());
        }
        let directory = match directory {
            Some(directory) => directory.clone(),
            None => Cache::open(self.plan.workspace)?.working_tree(),
        };
        let adoption = Adoption::new(self.plan, &targets, self.cargo, &directory)?;
        let native =
            Vec::from_iter(targets.extract_if(.., |it| it.suite.harness == Harness::Native));
        let all = [native, adoption.admit(&targets)].concat();
        let outcome = self.build(all, Some(&directory), Some(&adoption));
        if let Err(BuildError::Compile(failure)) = &outcome
            && failure.first.is_some()
            && !targets.is_empty()
            && self.plan.request.revision.is_none()
        {
            adoption.explain_failure();
        }
        outcome?;

        for planned in targets {
            let target = planned.id();
            let failure = self.built.unbuilt.iter().find(|it| it.target == target);
            let reason = adoption.reason(planned.package, failure.and_then(|it| it.error.as_ref()));
            if let Some(reason) = reason.filter(|_| !self.has_built(&target)) {
                self.built.notes.push(BuildNote::LeftOut { target, reason });
            }
        }
        Ok(())
    }

    fn has_built(&self, id: &TargetId) -> bool {
        self.built.binaries.iter().any(|binary| binary.id() == *id)
    }

    /// Cargo stops at the first target that fails, so it runs again without an optional one.
    fn build(
        &mut self,
        mut targets: Vec<Planned<'_>>,
        directory: Option<&BuildDir>,
        adoption: Option<&Adoption>,
    ) -> Result<()> {
        let mut left_out = Vec::new();
        while !targets.is_empty() {
            let messages = self.run_cargo(&targets, &left_out, directory, adoption)?;
            if messages.has_succeeded {
                return self.collect(&targets, &messages, directory, adoption.is_some());
            }
            let error_of = |it: &Planned<'_>| messages.error_in(it).filter(|_| it.is_optional);
            let failed = Vec::from_iter(targets.iter().filter_map(|it| {
                Some(Unbuilt {
                    error: Some(error_of(it)?),
                    target: it.id(),
                    is_borrowed: self.plan.request.borrowed.contains(&it.id()),
                })
            }));
            if failed.is_empty() && !self.leave_out_bystander(&messages, &targets, &mut left_out)? {
                return Err(BuildError::Compile(messages.failure(self.plan.workspace)));
            }
            targets.retain(|it| error_of(it).is_none());
            self.built.unbuilt.extend(failed);
        }
        Ok(())
    }

    /// Cargo's flags for a target also select its namesakes in the packages that are there only for
    /// their features. If one of those failed, its package is left out, unless the features would change.
    /// An error is cargo's reason for refusing the dependencies.
    fn leave_out_bystander(
        &self,
        messages: &Messages,
        targets: &[Planned<'_>],
        left_out: &mut Vec<String>,
    ) -> Result<bool> {
        let features = |left_out: &[String]| {
            self.cargo
                .all_features(&self.plan.resolution_flags(left_out))
        };
        let all = features(&[])?;
        let is_bystander = |id: &&String| {
            self.plan.workspace.selected().any(|it| it.id == **id)
                && !left_out.contains(id)
                && targets.iter().all(|it| it.package.id != **id)
        };
        let Some(bystander) = messages.failed_package().filter(is_bystander) else {
            return Ok(false);
        };
        left_out.push(bystander.clone());
        Ok(features(left_out)?.is_subset(&all))
    }

    fn run_cargo(
        &mut self,
        targets: &[Planned<'_>],
        left_out: &[String],
        directory: Option<&BuildDir>,
        adoption: Option<&Adoption>,
    ) -> anyhow::Result<Messages> {
        let mut command = self
            .cargo
            .bench(&self.plan.build_flags(targets, left_out))?;
        let shows_warnings = self.plan.request.revision.is_none();
        let Some(directory) = directory else {
            return Messages::of(command, shows_warnings);
        };
        self.built.cache = Some(directory.cache.clone());
        let root = &self.plan.workspace.root;
        let target_dir = directory.target_dir(adoption.map_or(NATIVE, Adoption::directory_name))?;
        let native = targets
            .iter()
            .filter(|it| it.suite.harness == Harness::Native);
        let native = Vec::from_iter(native.map(|it| it.suite.target.main.as_path()));
        self.cargo
            .instrument(&mut command, root, &target_dir, &native)?;
        command.envs(adoption.into_iter().flat_map(Adoption::variables));
        let messages = Messages::of(command, shows_warnings)?;
        store::record_shared(&target_dir, &messages, root)
            .with_context(|| format!("cannot use {}", target_dir.display()))?;
        for file in messages.programs() {
            if let Ok(inner) = file.strip_prefix(&target_dir) {
                let place = self.plan.workspace.target_dir.join(inner);
                self.built.programs.push((place, file.to_owned()));
            }
        }
        if messages.has_succeeded && self.plan.request.revision.is_some() {
            let workspace = &self.plan.workspace.directory;
            (self.built.inputs).extend(cargo::inputs(&messages, workspace, &target_dir)?);
        }
        Ok(messages)
    }

    /// Adds those of `targets` that have the harness.
    fn collect(
        &mut self,
        targets: &[Planned<'_>],
        messages: &Messages,
        directory: Option<&BuildDir>,
        adopts: bool,
    ) -> Result<()> {
        let workspace = self.plan.workspace;
        let runner = self.cargo.runner()?;
        for planned in targets {
            let target = &planned.suite.target;
            let launch = (messages.launch(planned))
                .with_context(|| format!("cargo did not say how to run `{}`", target.name))?;
            if directory.is_some() {
                relink::tidy_beside(&launch.executable)?;
            }
            let is_adopted = adopts && planned.suite.harness != Harness::Native;
            let binary = BenchBinary {
                package: planned.package.name.clone(),
                target: target.name.clone(),
                kind: (target.kind != Kind::Bench).then(|| target.kind.name()),
                executable: launch.executable.clone(),
                package_dir: launch.directory.clone(),
                env: self.cargo.variables().chain(launch.env.clone()).collect(),
                out_dirs: messages.out_dirs(),
                runner: runner.clone(),
                source_root: workspace.root.clone(),
                is_adopted,
                is_in_library: target.kind != Kind::Bench && !is_adopted,
                is_borrowed: self.plan.request.borrowed.contains(&planned.id()),
                is_kept_by_head: false,
                has_head_profile: false,
                launch: None,
            };
            if binary.has_benchmarks()? {
                self.built.binaries.push(binary);
            }
        }
        let manifests = messages.compiled.iter().map(|it| it.manifest_path.clone());
        let local = manifests.filter(|manifest| manifest.starts_with(&workspace.root));
        self.built.local_packages.extend(local.map(Into::into));
        Ok(())
    }
}
