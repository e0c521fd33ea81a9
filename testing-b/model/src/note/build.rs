//! Notes on how a side was built.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Both, Side};

/// How many files a [`FileList`] names.
const NAMED_FILES: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BuildNote {
    /// A target that is selected and does not run.
    LeftOut {
        target: TargetId,
        reason: LeftOut,
    },
    /// Bench targets and whole packages that a revision got from elsewhere.
    Borrowed {
        side: Side,
        origin: Origin,
        targets: Vec<TargetId>,
        packages: Vec<String>,
    },
    /// With the compiler's first error, or cargo's. A build script that fails leaves none.
    BorrowedFails {
        side: Side,
        target: TargetId,
        error: Option<String>,
    },
    /// A revision was built with another testing-b than its own.
    HarnessBorrowed {
        side: Side,
        origin: Origin,
    },
    /// That was tried, and it did not build.
    HarnessFails {
        side: Side,
        origin: Origin,
        error: Option<String>,
    },
    /// A revision lacks a feature that the user named.
    MissingFeature {
        side: Side,
        feature: String,
    },
    /// The sides have different sources or data for a bench target.
    BenchmarksDiffer {
        target: TargetId,
        files: FileList,
        /// Whether the base is run with both.
        has_both: bool,
    },
    /// The base has a target of its own, and cannot build the head's version of it.
    HeadSourceFails {
        target: TargetId,
        error: Option<String>,
    },
    /// A file of Cargo's configuration.
    ConfigDiffers(PathBuf),
    /// One that git neither tracks nor ignores.
    ConfigUntracked(PathBuf),
    CompilersDiffer(Both<String>),
    /// A toolchain file differs, and the compiler does not.
    SameCompiler {
        file: PathBuf,
        compiler: String,
    },
    /// The sides ask for different versions, and the lockfile that they share gave them one.
    SameVersion {
        dependency: String,
        version: String,
    },
    /// Targets that do not run, since cargo does not select their packages by default.
    NotDefaultMembers(Vec<TargetId>),
    /// The manifest of a package of benchmarks that is not a member of the workspace.
    OutsideWorkspace(PathBuf),
    /// The default packages have no benchmarks, so these are taken.
    OtherMembersChosen(Vec<String>),
    /// The workspace has no benchmarks, so those of this manifest are taken.
    OtherWorkspaceChosen(PathBuf),
    /// The settings of Cargo's profile that differ, with each side's value as TOML writes it.
    ProfileDiffers {
        profile: String,
        changes: Vec<(String, Both<Option<String>>)>,
    },
    /// Why the base does not build with the head's profile.
    HeadProfileFails(String),
    /// What a revision borrowed needs later versions than it had locked.
    VersionsRaised {
        side: Side,
        versions: Vec<String>,
    },
    /// The base does not build, and the change accepts every benchmark. With the error.
    BaseExcused(String),
    /// Ignored files that the sides share with the working tree, being past the limit for copies.
    NotCopied {
        files: FileList,
        megabytes: u64,
        limit: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LeftOut {
    /// Those of its `required-features` that are off.
    RequiresFeatures(Vec<String>),
    /// Its package uses this harness, which has no stand-in.
    UnsupportedHarness(String),
    /// Its `main` reaches neither testing-b nor a stand-in.
    NoKnownHarness,
    /// It does not compile against a stand-in that was not written for its harness's version.
    UnknownVersion {
        harness: String,
        version: String,
        /// The first and last version that it was written for.
        known: [String; 2],
        error: String,
    },
}

/// What a revision borrows from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    Head,
    WorkingTree,
}

/// A target by its names, which hold from one revision to another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TargetId {
    pub package: String,
    pub target: String,
}

impl TargetId {
    pub fn new(package: &str, target: &str) -> Self {
        Self {
            package: package.to_owned(),
            target: target.to_owned(),
        }
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.package, self.target)
    }
}

/// Paths from the top of the repository. It is shown as the first few and a count of the rest.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileList(pub BTreeSet<PathBuf>);

impl fmt::Display for FileList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = (self.0.iter().take(NAMED_FILES)).map(|file| file.to_string_lossy());
        f.write_str(&Vec::from_iter(named).join(", "))?;
        match self.0.len().saturating_sub(NAMED_FILES) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
