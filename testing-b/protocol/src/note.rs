//! What a binary has to tell its user. It prints that itself in a plain run, and leaves it to the
//! command in a comparison, so the wording is here.

use std::fmt;

/// A way in which a suite runs otherwise than its author may expect.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Note {
    /// The suite calls bencher's `bench_n`.
    OwnCountIgnored,
    /// The suite sets criterion's `profile_time`.
    ProfileTimeIgnored,
    /// With the target's name.
    NoBenchFunctions(String),
    /// With the name of a benchmark that started a process.
    ChildLeftOut(String),
    /// One in a report that another release saved, as that worded it.
    Other(String),
}

impl Note {
    /// A word for its kind, and what it is about. This is how it is sent and saved.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::OwnCountIgnored => ("own-count-ignored", ""),
            Self::ProfileTimeIgnored => ("profile-time-ignored", ""),
            Self::NoBenchFunctions(target) => ("no-bench-functions", target),
            Self::ChildLeftOut(benchmark) => ("child-left-out", benchmark),
            Self::Other(text) => ("other", text),
        }
    }

    /// The reverse of [`parts`](Self::parts). `None` for a kind of another release.
    pub fn from_parts(kind: &str, subject: &str) -> Option<Self> {
        let subject = || subject.to_owned();
        let candidates = [
            Self::OwnCountIgnored,
            Self::ProfileTimeIgnored,
            Self::NoBenchFunctions(subject()),
            Self::ChildLeftOut(subject()),
            Self::Other(subject()),
        ];
        candidates.into_iter().find(|note| note.parts().0 == kind)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OwnCountIgnored => {
                f.write_str("`bench_n` runs for -benchtime, not for its own count.")
            }
            Self::ProfileTimeIgnored => {
                f.write_str("`profile_time` has no effect. Use -cpuprofile for a profile.")
            }
            Self::NoBenchFunctions(target) => write!(
                f,
                "`{target}` was built with no #[bench] function in it. If they are behind a \
                 feature, give --features."
            ),
            Self::ChildLeftOut(benchmark) => write!(
                f,
                "{benchmark} starts a child process, which its figures for memory and instructions \
                 leave out. `cargo testb -command` measures a whole program."
            ),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// What a binary lacks, that it would need to write a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProfileNeed {
    Platform,
    Feature,
    Allocator,
}

/// The words that follow "needs".
impl fmt::Display for ProfileNeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Platform => "Linux on x86-64 or aarch64",
            Self::Feature => "the `profile` feature of testing-b, which this build leaves out",
            Self::Allocator => {
                "the counting allocator; wrap the global allocator in testing_b::CountingAlloc, or \
                 let main! do it"
            }
        })
    }
}
