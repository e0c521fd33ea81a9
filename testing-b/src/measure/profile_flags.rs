//! What a run asks of the profiler. It stands apart because every build parses these flags, even one
//! that cannot profile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use testing_b_protocol::{Flag, ProfileNeed};

/// Prints one line of the profiler's on standard error.
pub(crate) type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// Why the profiler cannot start.
pub(crate) enum ProfileError {
    /// This binary can never meet the flag.
    Needs(Flag, ProfileNeed),
    #[cfg_attr(not(can_profile), expect(dead_code))]
    Other(String),
}

#[derive(Debug, Default)]
pub(crate) struct ProfileFlags {
    pub(crate) cpu: PathBuf,
    /// Samples a second. Never 0.
    pub(crate) cpu_rate: Option<u64>,
    pub(crate) memory: PathBuf,
    pub(crate) memory_rate: Option<i64>,
    pub(crate) directory: PathBuf,
}

impl ProfileFlags {
    /// Each flag that names a file, with that file.
    pub(crate) fn requested(&self) -> impl Iterator<Item = (Flag, &Path)> {
        [
            (Flag::CpuProfile, &*self.cpu),
            (Flag::MemProfile, &*self.memory),
        ]
        .into_iter()
        .filter(|(_, file)| !file.as_os_str().is_empty())
    }
}
