//! All that a benchmark binary and `cargo testb` must agree on.
//!
//! The command finds binaries by their [`marks`], and starts them with [`Flag`]s and [`variables`].
//! In a comparison a binary is a *worker*, which answers each [`Request`] with [`Reply`]s.
//!
//! The two programs may come from different releases. So the bytes that pass between them are only
//! ever added to, in ways that an older reader passes over. The Rust items may change in any release.

mod flag;
mod line;
mod note;
pub mod outline;
mod reply;
mod request;
mod suggestion;
#[cfg(test)]
mod tests;

pub use crate::flag::{Flag, Scope, Topic};
pub use crate::line::ReadError;
pub use crate::note::{Note, ProfileNeed};
pub use crate::reply::{Form, MetricKind, Metrics, Reply, Slice, Summary};
pub use crate::request::{Request, Target};
pub use crate::suggestion::Suggestion;

/// What a worker says hello with. It changes only if an older reader could not keep up.
pub const VERSION: u64 = 2;

/// Bytes in an executable that tell what it is, without running it.
pub mod marks {
    /// It has the harness in it.
    pub const HARNESS: &str = "testing-b:harness:";
    /// It is a crate's unit tests, with benchmarks among them.
    pub const IN_LIBRARY: &str = "testing-b:in-library:";
    /// Its global allocator is the harness's counting one, or wraps that.
    pub const COUNTS: &str = "testing-b:counts:";
    /// Its harness is the copy that the command carries.
    pub const CARRIED: &str = "testing-b:carried:";
    /// The start of the names of the tests that stand for those benchmarks. The command puts it after
    /// libtest's `--` as the filter, and then the harness's flags, which libtest takes for more filters.
    pub const LIBRARY_TEST_PREFIX: &str = "__testing_b_";
}

/// The environment variables of a benchmark binary. An older binary ignores those it does not know.
pub mod variables {
    use std::ffi::OsString;

    /// The user's flags that come before the command line's.
    pub const FLAGS: &str = "TESTING_B_FLAGS";
    /// Names a file to add a line to if anything matched, in place of a warning that nothing did.
    /// With several binaries, only the caller can tell that.
    pub const MATCH_FILE: &str = "TESTING_B_MATCH_FILE";
    /// Names a file whose first line is the running benchmark, and which is emptied when the run
    /// ends properly.
    pub const STATUS_FILE: &str = "TESTING_B_STATUS_FILE";
    /// Has the binary print [`Suggestion`](crate::Suggestion)s in place of measuring.
    pub const SUGGEST: &str = "TESTING_B_SUGGEST";
    /// A number in hexadecimal, from which the binary's random seeds follow.
    pub const SEED: &str = "TESTING_B_SEED";

    /// The arguments in [`FLAGS`].
    pub fn flags() -> Vec<OsString> {
        let flags = std::env::var_os(FLAGS).unwrap_or_default();
        let flags = flags.to_string_lossy();
        flags.split_whitespace().map(OsString::from).collect()
    }
}
