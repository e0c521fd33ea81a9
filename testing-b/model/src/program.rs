//! The names and units of what is measured in a whole program, and why instructions may not be counted.

use serde::{Deserialize, Serialize};
use thiserror::Error;

use super::Fault;

/// The first level of the benchmarks' names.
pub const COMMANDS: &str = "BenchmarkCommand";
pub const SIZES: &str = "BenchmarkSize";

pub const CPU_TIME: &str = "cpu-ns/op";
pub const PEAK_RSS: &str = "peak-rss-B";
/// The bytes by which a reading of resident memory may be off. The system counts pages in batches, and
/// maps a file's in larger pieces than are used.
pub const RESIDENT_WITHIN: f64 = 256.0 * 1024.0;
pub const SIZE: &str = "size-B";
pub const INSTRUCTIONS: &str = testing_b_protocol::instructions::UNIT;

/// Why a benchmark has no count of instructions.
#[derive(Clone, Debug, Error, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CountFault {
    #[error(
        "counting instructions needs Linux and valgrind, which is not on PATH; install it from the \
         system's packages, as with `sudo apt-get install valgrind`"
    )]
    NoValgrind,
    #[error(
        "did not run under valgrind. If that does not know one of its instructions, build without \
         `target-cpu=native` and AVX-512, or install a newer valgrind. It {0}"
    )]
    DoesNotRun(Box<Fault>),
    #[error(
        "was built with a testing-b that cannot count instructions; run `cargo update -p testing-b`"
    )]
    OldHarness,
}
