//! What could make a comparison of two sides mislead, checked after they are built.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use cargo_metadata::Metadata;

use super::borrow::Donor;
use super::git::Repository;
use super::sources::Sources;
use crate::build::cargo::{TargetId, directory_of};
use crate::system::files;

/// How many files a message names.
const NAMED_FILES: usize = 5;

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
    if !read.is_empty() {
        bail!(
            "its build read the working tree's {} in place of its own; an absolute path, a variable \
             or a file outside the repository leads there",
            list(&read)
        );
    }
    Ok(())
}

/// A note for each of the donor's targets whose own files differ in `tree`. The change in a result
/// may then be the benchmark's, and not the code's.
pub(super) fn changed_benchmarks(
    donor: &Donor,
    built: &[TargetId],
    tree: &Path,
    metadata: &Metadata,
) -> Vec<String> {
    let note = |(id, package, target): (&TargetId, _, _)| {
        let own = donor.counterpart(package, tree, metadata)?;
        built
            .iter()
            .find(|other| own.name == other.package && other.target == id.target)?;
        let own_target = (own.targets.iter()).find(|t| t.is_bench() && t.name == id.target)?;
        let sides = [
            (
                donor.root.as_path(),
                directory_of(package),
                Sources::of(package, target, &donor.root),
            ),
            (tree, directory_of(own), Sources::of(own, own_target, tree)),
        ];
        let mut changed = BTreeSet::new();
        for [(root, directory, sources), (other_root, other_directory, _)] in
            [[&sides[0], &sides[1]], [&sides[1], &sides[0]]]
        {
            for file in &sources.used {
                let Ok(name) = file.strip_prefix(root) else {
                    continue;
                };
                let inner = file.strip_prefix(directory);
                let twin = inner.map_or(other_root.join(name), |inner| other_directory.join(inner));
                if !files::are_equal(file, &twin) {
                    changed.insert(name.to_owned());
                }
            }
        }
        (!changed.is_empty()).then(|| {
            format!(
                "the benchmarks of {id} differ between the sides, in {}, so a change in their results \
                 may not be the code's; -benches=head gives both sides the same sources",
                list(&changed)
            )
        })
    };
    donor.benches().filter_map(note).collect()
}

/// A note for each file that says how to build, and that differs between `base` and `head`, or the
/// working tree.
pub(super) fn changed_settings(
    repository: &Repository,
    base: &str,
    head: Option<&str>,
) -> Result<Vec<String>> {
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
        true => {
            format!("{file} has changed, but both sides are built with the current toolchain")
        }
        false => format!("{file} has changed, and each side is built with its own"),
    };
    Ok(changed.map(note).collect())
}

fn list(files: &BTreeSet<PathBuf>) -> String {
    let named = files
        .iter()
        .take(NAMED_FILES)
        .map(|file| file.display().to_string());
    let named = named.collect::<Vec<_>>().join(", ");
    match files.len().saturating_sub(NAMED_FILES) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
