//! The sentence for each reason that a change could not be followed.

use crate::model::note::Obstacle;

pub(super) fn sentence(obstacle: Obstacle) -> String {
    let reason = match obstacle {
        Obstacle::Platform => "that is worked out only on x86-64 Linux",
        Obstacle::Stripped => "a binary has no symbols",
        Obstacle::Linking => "a binary is not linked in cargo's default way",
        Obstacle::OldHarness => "a binary's testing-b is too old to tell",
        Obstacle::Unreadable => "a binary could not be read",
    };
    format!("Benchmarks were measured whether or not the change reaches them: {reason}.")
}
