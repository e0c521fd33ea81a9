//! All that a benchmark binary and `cargo testb` must agree on.
//!
//! The command does not link the harness. It finds binaries by their [`marks`], and starts them with
//! [`Flag`]s and [`variables`]. The Rust items here may change in any release.
//!
//! # The worker protocol
//!
//! In a comparison, a binary is started with `-worker=VERSION` and becomes a *worker*. It reads a
//! [`Request`] from each line of its standard input. Each [`Reply`] is a line on its standard output
//! that starts with `@testing-b `. Words are separated by one space, and `%`, space, CR and LF are
//! percent-encoded within a word.
//!
//! The worker first says `hello VERSION`. The command refuses any version but [its own](VERSION), so
//! nothing else in the protocol has to allow for another release.
//!
//! | Request | Replies |
//! |---|---|
//! | `list` | `leaf NAME CPU` for each benchmark that the flags select. Then `listed OUTLINE`, or `end` if the worker does not know [where its code lies](outline). |
//! | `bench NAME CPU SHIFT` | `ready`, or `end` if no such benchmark lies ahead. `SHIFT`, from 0 to 255, moves the stack and the heap. |
//! | `run N` | `slice FORM NS ALLOCS BYTES OWN_CPU_NS OTHER_CPU_NS WALL_NS ONLY_PREEMPTED PLAIN_RUN_NS [UNIT VALUE]...`: see [`Slice`]. `FORM` is `loop`, `call`, `parallel`, or `reset` for a loop that reset its timer. |
//! | `next` | `done SET_BYTES COUNTS_ALLOCATIONS [UNIT KIND VALUE]...`: see [`Summary`]. The worker then waits for `stop`, or for `bench` with the same benchmark or a later one. |
//! | `stop`, or the end of the input | `done` if a benchmark is running, then `end`. |
//!
//! `enter NAME` comes before each benchmark function, and `note KIND SUBJECT` at any time.
//! `skipped NAME`, `failed NAME LOG` or `cannot-profile NEED` may come in place of a reply.

mod flag;
pub mod instructions;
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

/// What a worker says hello with. Any change to the requests or the replies raises it.
pub const VERSION: u64 = 3;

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
