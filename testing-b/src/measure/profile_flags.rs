//! What a run asks of the profiler. It stands apart because every build parses these flags, even one
//! that cannot profile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Prints one line of the profiler's on standard error.
pub(crate) type Notify = Arc<dyn Fn(&str) + Send + Sync>;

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
    pub(crate) fn requested(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        [("cpuprofile", &*self.cpu), ("memprofile", &*self.memory)]
            .into_iter()
            .filter(|(_, file)| !file.as_os_str().is_empty())
    }
}
