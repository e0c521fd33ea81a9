//! What could make a comparison of two sides mislead, checked after they are built.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::workspace::{Package, Suite, Workspace};
use super::{BuildError, Repository, Result};
use crate::model::note::{BuildNote, FileList};
use crate::system::files;

/// Fails if `inputs`, the files that a revision's build read, include a tracked file of the working
/// tree. The revision would then have some of the head's code, and a slowdown there would pass.
pub(super) fn read_only_own_files(
    inputs: &[PathBuf],
    repository: &Repository,
    cache: &Path,
) -> Result<()> {
    let inputs: HashSet<&PathBuf> = inputs.iter().collect();
    let real = inputs.into_iter().map(|path| files::real(path));
    let suspects: HashSet<PathBuf> = (real.filter(|path| !path.starts_with(cache)))
        .filter_map(|path| Some(path.strip_prefix(&repository.root).ok()?.to_owned()))
        .collect();
    if suspects.is_empty() {
        return Ok(());
    }
    // A build script may depend on a whole directory.
    let is_read = |file: &PathBuf| file.ancestors().any(|path| suspects.contains(path));
    let read: BTreeSet<_> = repository.tracked()?.into_iter().filter(is_read).collect();
    match read.is_empty() {
        true => Ok(()),
        false => Err(BuildError::ReadWorkingTree(FileList(read))),
    }
}

/// A note for each bench target whose own files differ between the sides. The change in a result may
/// then be the benchmark's, and not the code's.
pub(super) fn changed_benchmarks(base: &Workspace, head: &Workspace) -> Vec<BuildNote> {
    let note = |(package, suite): (&Package, &Suite)| {
        let own = base.counterpart(package, head)?;
        let sides = [
            (head, package, suite),
            (base, own, own.bench(&suite.target.name)?),
        ];
        let mut changed = BTreeSet::new();
        for [(side, package, suite), (other, counterpart, _)] in [sides, [sides[1], sides[0]]] {
            for file in &suite.sources.files {
                let twin = match file.strip_prefix(&package.directory) {
                    Ok(inner) => Some(counterpart.directory.join(inner)),
                    Err(_) => other.place_of(file, side),
                };
                if twin.is_some_and(|twin| !files::are_equal(file, &twin)) {
                    changed.extend(file.strip_prefix(&side.root).map(Path::to_owned));
                }
            }
        }
        (!changed.is_empty()).then(|| BuildNote::BenchmarksDiffer {
            target: package.id_of(suite),
            files: FileList(changed),
        })
    };
    head.benches().filter_map(note).collect()
}

/// A note for each file that says how to build, and that differs between `base` and `head`, or the
/// working tree.
pub(super) fn changed_settings(
    repository: &Repository,
    base: &str,
    head: Option<&str>,
) -> Result<Vec<BuildNote>> {
    let patterns = [
        ":(glob)**/.cargo/*.toml",
        ":(glob)**/.cargo/config",
        ":(glob)**/rust-toolchain*",
    ];
    // Unlike `git diff`, these never refresh the index. They may list a file that was only touched.
    let command = match head {
        Some(head) => vec!["diff-tree", "-r", "--numstat", base, head, "--"],
        None => vec!["diff-index", "--numstat", base, "--"],
    };
    let listed = repository.run(&[&command[..], &patterns].concat())?;
    let changed = (listed.lines().filter(|line| !line.starts_with("0\t0\t")))
        .filter_map(|line| line.splitn(3, '\t').nth(2));
    let note = |file: &str| match file.contains("rust-toolchain") {
        true => BuildNote::ToolchainDiffers(file.into()),
        false => BuildNote::ConfigDiffers(file.into()),
    };
    Ok(changed.map(note).collect())
}
