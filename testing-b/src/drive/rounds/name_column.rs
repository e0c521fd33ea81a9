//! The width of the table's first column, which grows as Go's does so that rows match to the byte.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::go::names;

pub(super) struct NameColumn {
    width: AtomicUsize,
    /// The length of the longest `-N` that `-cpu` adds to a name.
    suffix: usize,
}

impl NameColumn {
    pub(super) fn new(cpus: &[usize]) -> Self {
        let suffixes = cpus.iter().map(|&cpu| names::with_cpu("", cpu).len());
        Self {
            width: AtomicUsize::new(0),
            suffix: suffixes.max().unwrap_or(0),
        }
    }

    pub(super) fn width(&self) -> usize {
        self.width.load(Relaxed)
    }

    /// Makes room for a top-level name before the run. Go counts the suffix twice here.
    pub(super) fn reserve(&self, name: &str) {
        self.width
            .fetch_max(name.len() + 2 * self.suffix + 1, Relaxed);
    }

    /// Widens the column for `name`, with slack so that it seldom jumps.
    pub(super) fn fit(&self, name: &str) {
        let needed = name.len() + self.suffix + 1;
        if needed > self.width() {
            self.width.store(needed + 8, Relaxed);
        }
    }
}
