//! Builds the benchmarks of the working tree and of revisions.
//!
//! What to build is worked out as plain data, and then carried out:
//!
//! | Module | Job |
//! |---|---|
//! | [`working_tree`] | settles which packages the user's flags mean |
//! | [`workspace`] | describes one side: its packages, and each target's [`sources`] and harness |
//! | [`borrow`] | plans the files that a revision takes from another side |
//! | [`plan`] | plans the runs of cargo: their targets and flags |
//! | [`programs`] | adds the commands and sizes, which need no harness |
//! | [`execute`] | carries a plan out, with [`cargo`] and, for other harnesses, [`adopt`] |
//!
//! For a comparison, a [`Builder`] takes each side through those steps. It has [`checkout`] export
//! the sources into the [`store`] under `target/testb`, and ends with the [`checks`].
//! `docs/builds.md` has the rules.

mod adopt;
mod binary;
mod borrow;
mod builder;
mod cargo;
mod checkout;
mod checks;
mod error;
#[cfg(test)]
mod examples;
mod execute;
mod plan;
mod profiles;
mod programs;
mod revision;
mod second_base;
mod selection;
mod siblings;
mod sources;
mod store;
mod working_tree;
mod workspace;

use std::path::PathBuf;

use anyhow::Context;

pub(crate) use self::binary::{BenchBinary, skip_libtest_header};
pub(crate) use self::builder::{Benches, Builder};
use self::cargo::Cargo;
pub(crate) use self::cargo::answer_callback;
use self::cargo::relink::Orders;
pub(crate) use self::checkout::Repository;
use self::checkout::Tree;
pub(crate) use self::error::{BuildError, CompileFailure};
use self::execute::Built;
use self::plan::{Plan, Request};
pub(crate) use self::programs::{CommandLine, LAUNCHER_ROLE, Launch, Recipe, differences};
pub(crate) use self::selection::{CargoArgs, Selection};
use self::store::{BuildDir, Cache, Slot};
use self::working_tree::WorkingTree;
use self::workspace::Workspace;
use crate::model::Side;
use crate::model::note::{BuildNote, TargetId};

type Result<T> = std::result::Result<T, BuildError>;

/// The built benchmarks of the working tree or of a revision. They can run while this lives.
pub(crate) struct Build {
    /// In order of package and target name. Only a base may have none.
    pub(crate) binaries: Vec<BenchBinary>,
    /// For a base, its code built with the head's source of each target that differs, and with the
    /// head's profile if that does.
    pub(crate) with_head_source: Vec<BenchBinary>,
    /// The targets that did not compile, while the others did. Nothing in them is judged.
    pub(crate) unbuilt: Vec<Unbuilt>,
    /// What a reader of the results should know.
    pub(crate) notes: Vec<BuildNote>,
    /// `None` for the working tree.
    pub(crate) commit: Option<String>,
    /// With only the suites that were built.
    workspace: Workspace,
    cargo: Cargo,
    /// `None` for a build in the user's own target directory.
    directory: Option<BuildDir>,
    is_one_run: bool,
    /// Whether it has no lockfile of its own, and was given another side's.
    borrows_lockfile: bool,
    orders: Vec<Orders>,
    /// What [`Built::programs`] lists, until a tree has them.
    programs: Vec<(PathBuf, PathBuf)>,
    /// For a side of a comparison, its files, and then those of its commands and its
    /// [second builds](second_base).
    trees: Vec<Tree>,
    wanted: programs::Wanted,
    _cache: Option<Cache>,
    slots: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub(crate) struct Unbuilt {
    pub(crate) target: TargetId,
    /// The compiler's first error, or cargo's. A build script that fails leaves none.
    pub(crate) error: Option<String>,
    /// Whether the side lacks the target, and it was another side's that failed.
    pub(crate) is_borrowed: bool,
}

impl Build {
    fn new(
        built: Built,
        mut workspace: Workspace,
        cargo: Cargo,
        directory: Option<BuildDir>,
    ) -> Self {
        workspace.keep_built(&built.binaries);
        let executables = built.binaries.iter().map(|it| it.executable.clone());
        Self {
            orders: vec![Orders(executables.collect())],
            binaries: built.binaries,
            with_head_source: Vec::new(),
            unbuilt: built.unbuilt,
            notes: built.notes,
            commit: None,
            workspace,
            cargo,
            directory,
            is_one_run: built.is_one_run,
            borrows_lockfile: false,
            programs: built.programs,
            trees: Vec::new(),
            wanted: programs::Wanted::default(),
            _cache: built.cache,
            slots: Vec::new(),
        }
    }

    /// Makes it the build of the side in `tree`.
    fn settle_in(&mut self, mut tree: Tree, builder: &Builder, side: Side) -> Result<()> {
        self.add_siblings(
            &builder.working.workspace.target_dir,
            &builder.selections[side],
        )?;
        let finished = tree.finish_build(&std::mem::take(&mut self.programs));
        finished.with_context(|| format!("cannot use {}", tree.top().display()))?;
        self.trees.push(tree);
        Ok(())
    }

    /// Undoes what its benchmarks have done to its files, so that the next comparison starts as the
    /// first did.
    pub(crate) fn restore(&self) -> anyhow::Result<()> {
        let binaries = self.binaries.iter().chain(&self.with_head_source);
        for launch in binaries.filter_map(|it| it.launch.as_ref()) {
            crate::system::files::remove(&launch.marks())?;
        }
        self.trees.iter().try_for_each(Tree::restore)
    }

    /// Takes over `other`, a second build of the same revision.
    fn add_second(&mut self, other: Self) {
        self.with_head_source.extend(other.binaries);
        self.orders.extend(other.orders);
        self.trees.extend(other.trees);
        self.slots.extend(other.slots);
    }
}

/// Builds the working tree as `cargo bench` does, and shares its compiled files.
pub(crate) fn in_place(selection: &Selection) -> Result<Build> {
    with_programs(selection, |tree| build_working_tree(tree, None))
}

/// Builds the working tree under `target/testb`, with what a comparison or a profile needs added.
pub(crate) fn instrumented(selection: &Selection) -> Result<Build> {
    with_programs(selection, |tree| {
        let directory = Cache::open(&tree.workspace)?.working_tree();
        build_working_tree(tree, Some(directory))
    })
}

fn with_programs(selection: &Selection, build: fn(WorkingTree) -> Result<Build>) -> Result<Build> {
    programs::without_workspace(selection).unwrap_or_else(|| {
        let tree = WorkingTree::open(selection)?;
        let selection = tree.selection.clone();
        programs::add_in_place(build(tree)?, &selection)
    })
}

fn build_working_tree(tree: WorkingTree, directory: Option<BuildDir>) -> Result<Build> {
    let WorkingTree {
        selection,
        cargo,
        workspace,
        notes,
    } = tree;
    selection.check_packages(&workspace)?;
    let plan = Plan::with_cargo(&cargo, &workspace, Request::working_tree(&selection))?;
    let mut built = execute::execute(&plan, &cargo, directory.as_ref())?;
    built.notes.splice(..0, notes);
    if let Some(glob) = selection.unmatched_target(&built.binaries) {
        return Err(BuildError::NoSuchTarget(glob.to_owned(), built.notes));
    }
    if built.binaries.is_empty() && !programs::are_wanted(&selection, &workspace) {
        return Err(programs::no_benchmarks(&workspace, built.notes));
    }
    Ok(Build::new(built, workspace, cargo, directory))
}
