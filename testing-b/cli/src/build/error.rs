//! Why a build gave nothing to run.

use std::fmt;
use std::path::PathBuf;

use crate::model::note::{BuildNote, FileList, LeftOut};

#[derive(Debug)]
pub(crate) enum BuildError {
    /// Cargo failed, and has said why on standard error.
    Compile(CompileFailure),
    /// Cargo cannot read the manifests or resolve the dependencies. With its message.
    Rejected(String),
    /// A revision lacks this manifest, and any above it.
    NoManifest(PathBuf),
    NoSuchPackage(String),
    NoSuchFeature(String),
    /// A `--bench-target` that names nothing that was built.
    NoSuchTarget(String, Vec<BuildNote>),
    NoBenchmarks(Vec<BuildNote>),
    /// That, with the name of a program that a command could run.
    OnlyPrograms(Box<Self>, String),
    /// A revision's build read these tracked files of the working tree.
    ReadWorkingTree(FileList),
    /// Git, a tool or the file system failed.
    System(anyhow::Error),
}

/// What the compiler refused.
#[derive(Debug, Default)]
pub(crate) struct CompileFailure {
    /// The package of the first error, if it is in the workspace.
    pub(crate) package: Option<String>,
    /// Whether that was in its library or a program, and not in a bench target.
    pub(super) is_in_library: bool,
    /// The first error, in one line.
    pub(super) first: Option<String>,
    /// All errors, without colour.
    pub(crate) diagnostics: String,
}

impl BuildError {
    /// Whether the sources do not build, as opposed to a fault of the flags or the machine.
    pub(crate) fn is_in_sources(&self) -> bool {
        matches!(
            self,
            Self::Compile(_) | Self::Rejected(_) | Self::NoManifest(_)
        )
    }

    /// What may explain the error, such as the targets that were left out.
    pub(crate) fn notes(&self) -> &[BuildNote] {
        match self {
            Self::NoSuchTarget(_, notes) | Self::NoBenchmarks(notes) => notes,
            Self::OnlyPrograms(error, _) => error.notes(),
            _ => &[],
        }
    }
}

fn needs_features(note: &BuildNote) -> bool {
    matches!(
        note,
        BuildNote::LeftOut {
            reason: LeftOut::RequiresFeatures(_),
            ..
        }
    )
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compile(_) => write!(f, "the benchmarks did not build"),
            Self::Rejected(message) => write!(f, "the benchmarks did not build: {message}"),
            Self::NoManifest(path) => write!(f, "it has no {}", path.display()),
            Self::NoSuchPackage(name) => write!(f, "the workspace has no package `{name}`"),
            Self::NoSuchFeature(name) => {
                write!(f, "the selected packages have no feature `{name}`")
            }
            Self::NoSuchTarget(glob, _) => write!(
                f,
                "the selected packages have no testing-b bench target `{glob}`"
            ),
            Self::NoBenchmarks(notes) if notes.iter().any(needs_features) => {
                write!(f, "no benchmarks are built with these features")
            }
            Self::NoBenchmarks(_) => write!(
                f,
                "the selected packages have no testing-b benchmarks\n\
                 A bench target needs `harness = false` in Cargo.toml and `testing_b::main!();` in \
                 its source. Other packages are chosen with -p or --workspace."
            ),
            Self::OnlyPrograms(error, program) => write!(
                f,
                "{error}\nTo measure the whole program instead, try -command='{program} ARGUMENTS'."
            ),
            Self::ReadWorkingTree(files) => write!(
                f,
                "its build read the working tree's {files} in place of its own; an absolute path, \
                 a variable or a file outside the repository leads there"
            ),
            Self::System(error) => write!(f, "{error:#}"),
        }
    }
}

impl std::error::Error for BuildError {}

impl From<anyhow::Error> for BuildError {
    fn from(error: anyhow::Error) -> Self {
        Self::System(error)
    }
}
