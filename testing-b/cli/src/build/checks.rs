//! What could make a comparison of two sides mislead, checked after they are built.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use memchr::memmem;
use toml::{Table, Value};

use super::checkout::paths;
use super::workspace::{Kind, Package, Suite, Target, Workspace};
use super::{Build, BuildError, Repository, Result};
use crate::model::Both;
use crate::model::note::{BuildNote, FileList, TargetId};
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

/// Each bench target whose own files differ between the sides. The change in a result may
/// then be the benchmark's, and not the code's.
pub(super) fn changed_benchmarks(base: &Workspace, head: &Workspace) -> Vec<(TargetId, FileList)> {
    let note = |(package, suite): (&Package, &Suite)| {
        let own = base.counterpart(package, head)?;
        let sides = [
            (head, package, suite),
            (base, own, own.bench(&suite.target.name)?),
        ];
        let mut changed = BTreeSet::new();
        for [(side, package, suite), (other, counterpart, _)] in [sides, [sides[1], sides[0]]] {
            changed.extend(changed_sources(
                side,
                package,
                suite,
                other,
                Some(counterpart),
            ));
        }
        (!changed.is_empty()).then(|| (package.id_of(suite), FileList(changed)))
    };
    head.benches().filter_map(note).collect()
}

/// The base's targets that the head has not done away with: it has the same sources, or it has the
/// target and does not build it.
pub(super) fn kept_targets(base: &Workspace, head: &Workspace) -> Vec<TargetId> {
    let is_kept = |(package, suite): &(&Package, &Suite)| {
        let other = head.counterpart(package, base);
        let is_it = |it: &Target| it.name == suite.target.name && it.kind == suite.target.kind;
        let is_left_out = other.is_some_and(|other| {
            other.targets.iter().any(is_it)
                && !other.suites.iter().any(|it| is_it(&it.target))
                // A library that is not built may have had its last benchmark deleted.
                && (suite.target.kind == Kind::Bench || !other.is_selected)
        });
        // Most of a library is the code that is measured.
        let declares_benchmarks = |file: &PathBuf| {
            suite.target.kind == Kind::Bench
                || fs::read(base.root.join(file))
                    .is_ok_and(|it| memmem::find(&it, b"bench").is_some())
        };
        let changed = changed_sources(base, package, suite, head, other);
        is_left_out || !changed.iter().any(declares_benchmarks)
    };
    let kept = base.suites().filter(is_kept);
    kept.map(|(package, suite)| package.id_of(suite)).collect()
}

/// The files of a suite of `side` that `other` has otherwise, from the top of the repository.
fn changed_sources(
    side: &Workspace,
    package: &Package,
    suite: &Suite,
    other: &Workspace,
    counterpart: Option<&Package>,
) -> Vec<PathBuf> {
    let is_changed = |file: &&PathBuf| {
        let twin = match (file.strip_prefix(&package.directory), counterpart) {
            (Ok(inner), Some(counterpart)) => Some(counterpart.directory.join(inner)),
            _ => other.place_of(file, side),
        };
        twin.is_some_and(|twin| !files::are_equal(file, &twin))
    };
    let changed = suite.sources.files.iter().filter(is_changed);
    changed
        .filter_map(|it| Some(it.strip_prefix(&side.root).ok()?.to_owned()))
        .collect()
}

/// A note for each setting that differs between the sides, or that differs and had no effect.
pub(super) fn changed_settings(
    repository: &Repository,
    base: &Build,
    head: &Build,
) -> Result<Vec<BuildNote>> {
    let config_files = [":(glob)**/.cargo/*.toml", ":(glob)**/.cargo/config"];
    let [config, toolchain] = [
        &config_files,
        &[":(glob)**/rust-toolchain", ":(glob)**/rust-toolchain.toml"],
    ]
    .map(|patterns| repository.changed(base.commit.iter().chain(&head.commit), patterns));
    let mut notes = Vec::from_iter(config?.into_iter().map(BuildNote::ConfigDiffers));
    if head.commit.is_none() {
        let untracked = repository.files(&[&["--others", "--"], &config_files[..]].concat())?;
        notes.extend(untracked.into_iter().map(BuildNote::ConfigUntracked));
    }
    let compilers = Both::new(base.cargo.compiler()?, head.cargo.compiler()?);
    if compilers.base != compilers.head {
        notes.push(BuildNote::CompilersDiffer(compilers));
    } else {
        notes.extend(toolchain?.into_iter().map(|file| BuildNote::SameCompiler {
            file,
            compiler: compilers.head.clone(),
        }));
    }
    if base.borrows_lockfile {
        let sides = Both::new(&base.workspace, &head.workspace);
        let lockfiles = sides.map(|side| paths::read_table(&side.directory.join("Cargo.lock")));
        notes.extend(same_versions(
            sides,
            &lockfiles.map(Option::unwrap_or_default),
        ));
    }
    Ok(notes)
}

/// A note for each dependency that the sides ask for differently, and yet got in one version.
fn same_versions(sides: Both<&Workspace>, lockfiles: &Both<Table>) -> Vec<BuildNote> {
    let versions_of = |name: &str, lockfile: &Table| -> Vec<String> {
        let packages = lockfile
            .get("package")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let namesakes = packages.filter(|it| it.get("name").and_then(Value::as_str) == Some(name));
        namesakes
            .filter_map(|it| Some(it.get("version")?.as_str()?.to_owned()))
            .collect()
    };
    let mut notes = IndexSet::new();
    for package in &sides.head.packages {
        let own = sides.base.counterpart(package, sides.head);
        for new in package
            .dependencies
            .iter()
            .filter(|d| !d.is_dev && d.path.is_none())
        {
            let mut old = own.iter().flat_map(|own| &own.dependencies);
            let old = old.find(|old| !old.is_dev && old.key == new.key);
            let versions = lockfiles.each_ref().map(|it| versions_of(&new.package, it));
            if old.is_some_and(|old| old.requirement != new.requirement)
                && versions.base == versions.head
            {
                notes.insert(BuildNote::SameVersion {
                    dependency: new.package.clone(),
                    version: versions.head.join(", "),
                });
            }
        }
    }
    notes.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::workspace::Harness;

    #[test]
    fn benchmarks_in_a_library_are_kept_unless_a_file_that_has_some_changes() {
        let scratch = tempfile::tempdir().unwrap();
        let side = |name: &str, texts: [&str; 2]| {
            let files = ["lib.rs", "timed.rs"].map(PathBuf::from);
            let app = Package::example("app").with_suite("app", Harness::Libtest, |suite| {
                suite.target.kind = Kind::Lib;
                suite.sources.files = files.clone().into();
            });
            let root = scratch.path().join(name);
            fs::create_dir_all(root.join("app")).unwrap();
            for (file, text) in files.iter().zip(texts) {
                fs::write(root.join("app").join(file), text).unwrap();
            }
            Workspace::example(root.to_str().unwrap(), [app])
        };
        let base = side("base", ["fn fast() {}", "#[bench] fn one() {}"]);
        let slower = side("slower", ["fn slow() {}", "#[bench] fn one() {}"]);
        assert_eq!(kept_targets(&base, &slower), [TargetId::new("app", "app")]);
        assert_eq!(
            kept_targets(&base, &side("deleted", ["fn fast() {}", ""])),
            []
        );
    }

    #[test]
    fn a_changed_requirement_that_gave_one_version_is_noted() {
        let side = |requirements: [&str; 3]| {
            let mut app = Package::example("app")
                .using("same")
                .using("moved")
                .using("steady");
            for (dependency, requirement) in app.dependencies.iter_mut().zip(requirements) {
                (dependency.requirement, dependency.is_dev) = (requirement.into(), false);
            }
            Workspace::example("/w", [app])
        };
        let sides = Both::new(side(["1.0", "1", "1"]), side(["1.2", "2", "1"]));
        let lockfiles = Both::new("1.0.0", "2.0.0").map(|moved| {
            let entries = [("same", "1.2.3"), ("moved", moved), ("steady", "1.0.0")].map(
                |(name, version)| format!("[[package]]\nname = '{name}'\nversion = '{version}'\n"),
            );
            entries.concat().parse().unwrap()
        });
        let note = BuildNote::SameVersion {
            dependency: "same".into(),
            version: "1.2.3".into(),
        };
        assert_eq!(same_versions(sides.each_ref(), &lockfiles), [note]);
    }
}
