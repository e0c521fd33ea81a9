//! What lies where in the directory of one side.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::sharing::RECORD;
use crate::system::files;

/// The directory of a revision's slot, or that of the working tree's copy.
#[derive(Clone)]
pub(in crate::build) struct Layout(pub(in crate::build) PathBuf);

impl Layout {
    /// Where the side is built and run. Cargo looks for a workspace no higher than a `target/package`,
    /// and so cannot take the user's for the side's. The names are short because Windows limits the
    /// length of a path.
    pub(in crate::build) fn tree(&self) -> PathBuf {
        self.0.join("target/package/t")
    }

    /// That of a further copy of the side's files.
    pub(in crate::build) fn of_copy(&self, number: usize) -> Self {
        Self(self.0.join(format!("c{number}")))
    }

    /// The originals from which the tree is made: a revision's files, or only the working tree's `.git`.
    pub(in crate::build) fn originals(&self) -> PathBuf {
        self.0.join("own")
    }

    /// The original of the file at `place` in the tree, unless a link would take it elsewhere.
    pub(in crate::build) fn original_of(&self, place: &Path) -> Option<PathBuf> {
        let original = self.originals().join(place.strip_prefix(self.tree()).ok()?);
        files::stays_in(&self.originals(), &original).then_some(original)
    }

    /// Copies of what the build wrote in the tree.
    pub(in crate::build) fn made_by_build(&self) -> PathBuf {
        self.0.join("made")
    }

    /// A file that exists if the last build may have written in the tree.
    pub(in crate::build) fn build_mark(&self) -> PathBuf {
        self.0.join("written")
    }

    /// The file that says which of the tree's files are up to date.
    pub(in crate::build) fn record(&self) -> PathBuf {
        self.0.join("record")
    }

    /// Holds the target directories that the benchmarks are compiled in.
    pub(in crate::build) fn build_dir(&self) -> PathBuf {
        self.0.join("b")
    }

    /// Removes what benchmarks have left around the tree: in `..`, in `CARGO_TARGET_TMPDIR`, and in a
    /// target directory that they found from the path of their executable.
    pub(in crate::build) fn remove_leftovers(&self) -> io::Result<()> {
        let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let tree = self.tree();
        for kept in tree.ancestors().take(2) {
            let beside = entries(&kept.with_file_name("")).map(|it| it.path());
            (beside.filter(|it| it != kept)).try_for_each(|it| files::remove(&it))?;
        }
        for target_dir in entries(&self.build_dir()).map(|it| it.path()) {
            for entry in entries(&target_dir) {
                let (name, path) = (entry.file_name(), entry.path());
                let is_platform = || entries(&path).any(|it| is_profile(&it.path()));
                if name == "tmp" {
                    entries(&path).try_for_each(|it| files::remove(&it.path()))?;
                } else if ![RECORD, "CACHEDIR.TAG"].iter().any(|it| name == *it)
                    && !is_cargos(&target_dir, &name, &entry.metadata()?)
                    && !is_platform()
                {
                    files::remove(&path)?;
                }
            }
        }
        Ok(())
    }
}

/// Whether cargo or this command made `name` in `folder`. A target directory may hold other things too,
/// such as a fixture that a benchmark keeps there.
pub(in crate::build) fn is_cargos(folder: &Path, name: &OsStr, details: &Metadata) -> bool {
    const FACTS: &str = ".rustc_info.json";
    if !details.is_dir() {
        return name == FACTS;
    }
    let path = folder.join(name);
    is_profile(&path)
        || (name == "testb" && path.join(".gitignore").exists())
        || ((name == "doc" || name == "package") && folder.join(FACTS).exists())
}

/// Whether it is a folder such as `target/release`.
fn is_profile(folder: &Path) -> bool {
    let marks = [".cargo-lock", ".cargo-build-lock", ".fingerprint"];
    marks.iter().any(|mark| folder.join(mark).exists())
}
