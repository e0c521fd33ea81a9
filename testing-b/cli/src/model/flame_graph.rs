//! A profile's stacks merged into a tree of calls, for a page to draw.

use std::sync::Arc;

/// One metric of one benchmark.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FlameGraph {
    pub(crate) file: String,
    pub(crate) benchmark: Option<String>,
    /// As in the run's `pkg:` line, if the profile says.
    pub(crate) package: Option<String>,
    /// How many the totals cover, if the profile says.
    pub(crate) iterations: Option<u64>,
    /// pprof's sample type, such as `cpu` or `alloc_space`.
    pub(crate) metric: String,
    pub(crate) unit: String,
    /// Depth first, starting with a nameless root.
    pub(crate) frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Frame {
    /// The same in every build.
    pub(crate) function: Arc<str>,
    pub(crate) depth: usize,
    /// Its own cost and its callees'.
    pub(crate) total: i64,
    /// It is not part of a library, a dependency or the harness.
    pub(crate) is_users: bool,
}
