//! Builds the working tree and a revision, both apart from the user's own builds.

mod git;
mod manifests;

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use self::git::Repository;
use super::{Both, Program};
use crate::cargo::{self, BuildOptions, Selection};

/// Starts every function on a cache line, so that an edit to one cannot misalign another.
const ALIGN_FUNCTIONS: &str = "-Cllvm-args=-align-all-functions=6";
/// Cargo looks for a workspace no higher than a `target/package`, and so cannot take the user's
/// for the base's.
const TREE: &str = "base/target/package/tree";
/// Both builds follow the working tree's copies of these.
const SHARED_FILES: [&str; 2] = [":(glob)**/.cargo/config*", ":(glob)**/rust-toolchain*"];

pub(crate) struct Builds {
    pub(crate) programs: Both<Vec<Program>>,
    pub(crate) commit: String,
    /// Another comparison would rebuild the binaries while these run.
    _lock: File,
}

pub(crate) fn build_both(revision: &str, selection: &Selection) -> Result<Builds> {
    let metadata = selection.metadata()?;
    let workspace = metadata.workspace_root.as_std_path();
    let repository = Repository::around(workspace)?;
    let commit = repository.commit(revision)?;
    let cache = metadata.target_directory.as_std_path().join("testb");
    let lock = lock(&cache).with_context(|| format!("cannot use {}", cache.display()))?;
    for file in repository.changed(&commit, &SHARED_FILES)? {
        say!("Warning: {file} has changed, but both sides are built with the current one");
    }

    let options = |side: &str| BuildOptions {
        target_dir: Some(cache.join(side).join("target")),
        rustflags: vec![ALIGN_FUNCTIONS.to_owned()],
        allows_missing: side == "base",
    };
    let head = cargo::build(selection, &options("head")).context("head")?;
    if head.is_empty() {
        bail!(
            "the selected packages have no testing-b benchmarks; choose others with -p or --workspace"
        );
    }

    let tree = cache.join(TREE);
    let stamp = cache.join("base/commit");
    export(&repository, &commit, &tree, &stamp).context("cannot check out the base")?;
    let in_repository = |path: &Path| -> Result<PathBuf> {
        let (path, root) = (path.canonicalize()?, repository.root.canonicalize()?);
        let inside = path.strip_prefix(root);
        Ok(inside
            .with_context(|| format!("{} is outside the repository", path.display()))?
            .into())
    };
    let manifest = in_repository(&nearest_manifest(selection)?)?;
    if !tree.join(&manifest).exists() {
        bail!("`{revision}` has no {}", manifest.display());
    }
    // Without this, the base could get other versions of its dependencies.
    let lockfile = in_repository(workspace)?.join("Cargo.lock");
    let borrows_lockfile = !repository.has_file(&commit, &lockfile)?;
    if borrows_lockfile {
        fs::copy(workspace.join("Cargo.lock"), tree.join(lockfile))
            .context("cannot copy Cargo.lock")?;
    }
    let selection = Selection {
        manifest_path: Some(tree.join(manifest)),
        locked: selection.locked && !borrows_lockfile,
        ..selection.clone()
    };
    // The cause may be a submodule that is missing, so the next run starts afresh.
    let base = cargo::build(&selection, &options("base"));
    let base = base
        .inspect_err(|_| _ = fs::remove_file(&stamp))
        .context("base")?;
    Ok(Builds {
        programs: [base, head].map(|side| side.into_iter().map(Program::built).collect()),
        commit,
        _lock: lock,
    })
}

fn lock(cache: &Path) -> Result<File> {
    fs::create_dir_all(cache)?;
    fs::write(cache.join(".gitignore"), "*\n")?;
    let file = File::create(cache.join("lock"))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            say!("Note: waiting for another comparison in this workspace");
            file.lock()?;
        }
        other => other?,
    }
    Ok(file)
}

/// The stamp is written last, so an export that was interrupted is never taken for whole.
fn export(repository: &Repository, commit: &str, tree: &Path, stamp: &Path) -> Result<()> {
    let wanted = format!("{commit} {}\n", repository.root.display());
    if tree.exists() && fs::read_to_string(stamp).is_ok_and(|found| found == wanted) {
        return Ok(());
    }
    for removal in [fs::remove_file(stamp), fs::remove_dir_all(tree)] {
        removal.or_else(|error| match error.kind() {
            ErrorKind::NotFound => Ok(()),
            _ => Err(error),
        })?;
    }
    repository.export(commit, tree)?;
    manifests::repoint(tree, &repository.root)?;
    Ok(fs::write(stamp, wanted)?)
}

/// The manifest that cargo starts from, which decides the packages that are chosen by default.
fn nearest_manifest(selection: &Selection) -> Result<PathBuf> {
    if let Some(path) = &selection.manifest_path {
        return Ok(path.clone());
    }
    let directory = std::env::current_dir()?;
    let mut manifests = directory
        .ancestors()
        .map(|parent| parent.join("Cargo.toml"));
    (manifests.find(|path| path.exists())).context("cannot find Cargo.toml")
}
