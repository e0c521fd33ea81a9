//! The words for how a change reaches a benchmark, and for why it could not be followed.

use crate::model::note::Obstacle;

pub(super) fn sentence(obstacle: &Obstacle) -> String {
    let reason = match obstacle {
        Obstacle::Platform => "that is worked out only on Linux, for x86-64 and aarch64",
        Obstacle::Stripped => "a binary has no symbols",
        Obstacle::Linking => "a binary is not linked from plain objects and archives alone",
        Obstacle::OldHarness => "a binary's testing-b is too old to tell",
        Obstacle::Unreadable => "a binary, or a file that it was linked from, could not be read",
        Obstacle::NotBuiltHere => "the binaries differ, and were not built by this command",
        Obstacle::LinkerArgument(argument) => &format!("only one side is linked with `{argument}`"),
        Obstacle::Unaccounted(name) => {
            &format!("`{name}` differs, and it is not known what uses it")
        }
    };
    format!("Benchmarks were measured whether or not the change reaches them: {reason}.")
}
