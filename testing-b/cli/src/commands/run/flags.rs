//! What the harness's flags mean to a plain run.

use testing_b_protocol::{Flag, Scope};

use crate::commands::harness_flags::HarnessFlags;

pub(super) type RunFlags = HarnessFlags<true>;

/// Those that name a profile's file.
pub(super) const PROFILES: [Flag; 2] = [Flag::CpuProfile, Flag::MemProfile];

impl RunFlags {
    pub(super) fn profiles(&self) -> bool {
        PROFILES.iter().any(|&flag| self.has(flag))
    }

    pub(super) fn lists(&self) -> bool {
        self.has(Flag::List) || self.has(Flag::ListAll)
    }

    /// The arguments that every binary gets. Profiles have a path for each.
    pub(super) fn common_arguments(&self) -> Vec<String> {
        self.arguments(|flag| !PROFILES.contains(&flag) && flag != Flag::OutputDir)
    }

    /// Those for a search for the pattern that was meant, which must print and write nothing else.
    pub(super) fn search_arguments(&self) -> Vec<String> {
        self.arguments(|flag| flag.scope() == Scope::Comparison)
    }
}
