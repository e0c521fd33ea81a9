//! A profile's stacks merged into a tree of calls, for a page to draw.

use std::sync::Arc;

/// One metric of one benchmark.
#[derive(Clone, Debug, PartialEq)]
pub struct FlameGraph {
    pub file: String,
    pub benchmark: Option<String>,
    /// As in the run's `pkg:` line, if the profile says.
    pub package: Option<String>,
    /// How many the totals cover, if the profile says.
    pub iterations: Option<u64>,
    /// pprof's sample type, such as `cpu` or `alloc_space`.
    pub metric: String,
    pub unit: String,
    /// Depth first, starting with a nameless root.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The same in every build.
    pub function: Arc<str>,
    pub depth: usize,
    /// Its own cost and its callees'.
    pub total: i64,
    /// It is not part of a library, a dependency or the harness.
    pub is_users: bool,
}
