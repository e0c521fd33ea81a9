//! Builds the benchmarks of the working tree and of revisions.
//!
//! What to build is worked out as plain data, and then carried out:
//!
//! | Module | Job |
//! |---|---|
//! | [`workspace`] | describes one side: its packages, and each target's [`sources`] and harness |
//! | [`borrow`] | plans the files that a revision takes from another side |
//! | [`plan`] | plans the runs of cargo: their targets and flags |
//! | [`execute`] | carries a plan out, with [`cargo`] and, for other harnesses, [`adopt`] |
//!
//! For a comparison, a [`Builder`] takes each side through those steps. It has [`checkout`] export
//! the sources into the [`store`] under `target/testb`, and ends with the [`checks`].
//! `docs/revisions.md` has the rules.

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
mod revision;
mod selection;
mod sources;
mod store;
mod workspace;

pub(crate) use self::binary::{BenchBinary, has_harness, skip_libtest_header};
pub(crate) use self::builder::{Benches, Builder};
use self::cargo::Cargo;
pub(crate) use self::cargo::answer_callback;
pub(crate) use self::checkout::Repository;
pub(crate) use self::error::{BuildError, CompileFailure};
use self::plan::{Plan, Request};
pub(crate) use self::selection::Selection;
use self::store::{BuildDir, Cache, Slot};
use self::workspace::Workspace;
use crate::model::note::BuildNote;

type Result<T> = std::result::Result<T, BuildError>;

/// The built benchmarks of the working tree or of a revision. They can run while this lives.
pub(crate) struct Build {
    /// In order of package and target name. Only a base may have none.
    pub(crate) binaries: Vec<BenchBinary>,
    /// What a reader of the results should know.
    pub(crate) notes: Vec<BuildNote>,
    /// `None` for the working tree.
    pub(crate) commit: Option<String>,
    /// With only the suites that were built.
    workspace: Workspace,
    /// `None` for a build in the user's own target directory.
    directory: Option<BuildDir>,
    _cache: Option<Cache>,
    _slots: Vec<Slot>,
}

/// Builds the working tree as `cargo bench` does, and shares its compiled files.
pub(crate) fn in_place(selection: &Selection) -> Result<Build> {
    let cargo = Cargo::here(selection)?;
    let workspace = Workspace::read(&cargo)?.with_selected(selection)?;
    working_tree(selection, &cargo, workspace, None)
}

/// Builds the working tree under `target/testb`, with what a comparison or a profile needs added.
pub(crate) fn instrumented(selection: &Selection) -> Result<Build> {
    let cargo = Cargo::here(selection)?;
    let workspace = Workspace::read(&cargo)?.with_selected(selection)?;
    let directory = Cache::open(&workspace)?.working_tree();
    working_tree(selection, &cargo, workspace, Some(directory))
}

fn working_tree(
    selection: &Selection,
    cargo: &Cargo,
    mut workspace: Workspace,
    directory: Option<BuildDir>,
) -> Result<Build> {
    selection.check_packages(&workspace)?;
    let plan = Plan::with_cargo(cargo, &workspace, Request::working_tree(selection))?;
    let built = execute::execute(&plan, cargo, directory.as_ref())?;
    let (binaries, notes) = (built.binaries, built.notes);
    if let Some(glob) = selection.unmatched_target(&binaries) {
        return Err(BuildError::NoSuchTarget(glob.to_owned(), notes));
    }
    if binaries.is_empty() {
        return Err(BuildError::NoBenchmarks(notes));
    }
    workspace.keep_built(&binaries);
    Ok(Build {
        binaries,
        notes,
        commit: None,
        workspace,
        directory,
        _cache: built.cache,
        _slots: Vec::new(),
    })
}
