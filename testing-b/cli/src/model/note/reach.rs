//! Why a change could not be followed to the benchmarks that it reaches.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Obstacle {
    /// The binary is not for x86-64 Linux.
    Platform,
    /// It has no symbols.
    Stripped,
    /// It is not position-independent, its relocations are packed, or its benchmarks lie in a
    /// shared library.
    Linking,
    /// Its harness does not tell where the benchmarks' code lies.
    OldHarness,
    Unreadable,
}
