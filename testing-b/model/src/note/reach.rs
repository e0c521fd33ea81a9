//! Why a change could not be followed to the benchmarks that it reaches.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    /// The binary is not for Linux on x86-64 or aarch64.
    Platform,
    /// It has no symbols.
    Stripped,
    /// Not all of its code comes from plain objects: it has a linker script, the linker compiled some,
    /// or its benchmarks lie in a shared library.
    Linking,
    /// Its harness does not tell where the benchmarks' code lies.
    OldHarness,
    Unreadable,
    /// It was given ready, without the files that it was linked from.
    NotBuiltHere,
    /// Only one side's linker was given this.
    LinkerArgument(String),
    /// This function or static differs and is in the binary, but nothing that is known leads to it.
    Unaccounted(String),
}
