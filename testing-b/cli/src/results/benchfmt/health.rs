//! What a file says of the runs in it, besides their results: whether they ended, and how.

use indexmap::IndexSet;

use super::name::{PREFIX, split_procs};

/// A sign of how a run is going. Names are without `Benchmark`.
#[derive(Debug, PartialEq)]
pub(super) enum Mark {
    Began,
    /// Every benchmark has had its turn.
    Ended,
    /// A benchmark failed, or else the run as a whole.
    Failed(Option<String>),
    Skipped(String),
}

impl Mark {
    /// The mark in a line of Go's format or of cargo, which is given without its indentation.
    pub(super) fn of_line(line: &str) -> Option<Self> {
        // A verdict may follow the first column of a result on its line.
        let named = |verdict: &str| {
            let name = line.split_once(verdict)?.1.split_whitespace().next()?;
            Some(name.strip_prefix(PREFIX).unwrap_or(name).to_owned())
        };
        let is_of_cargo = line.strip_prefix("error: ").is_some_and(|error| {
            let starts = ["bench failed", "test failed", "could not compile"];
            starts.iter().any(|start| error.starts_with(start))
        });
        let mut words = line.split_whitespace();
        match (words.next()?, words.next()) {
            ("goos:", _) => Some(Self::Began),
            ("PASS", None) => Some(Self::Ended),
            ("FAIL", _) => Some(Self::Failed(None)),
            _ if is_of_cargo => Some(Self::Failed(None)),
            _ => (named("--- FAIL: ").map(|name| Self::Failed(Some(name))))
                .or_else(|| named("--- SKIP: ").map(Self::Skipped)),
        }
    }
}

/// How the runs in a file ended. The worst one stands for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ending {
    #[default]
    Finished,
    /// The harness marks no end, or the file is an excerpt.
    Unknown,
    /// A run has its first line and not its last.
    CutShort,
    Failed,
}

/// How far the results of one file can be trusted to be all there is.
#[derive(Debug, Default)]
pub(crate) struct Health {
    pub(crate) label: String,
    pub(crate) ending: Ending,
    /// The benchmarks that failed, as far as the file names them.
    pub(crate) failed: IndexSet<String>,
    /// How many flaws cost a result.
    pub(crate) spoiled: usize,
    skipped: IndexSet<String>,
    is_running: bool,
    /// There are results since the last mark of a beginning or an end.
    has_open_results: bool,
}

impl Health {
    pub(super) fn new(label: &str) -> Self {
        Self {
            label: label.to_owned(),
            ..Self::default()
        }
    }

    pub(super) fn see_result(&mut self) {
        self.has_open_results = true;
    }

    pub(super) fn see(&mut self, mark: Mark) {
        match mark {
            Mark::Began => {
                self.close();
                self.is_running = true;
            }
            Mark::Ended => (self.is_running, self.has_open_results) = (false, false),
            Mark::Failed(name) => {
                self.ending = Ending::Failed;
                self.failed.extend(name);
            }
            Mark::Skipped(name) => {
                self.skipped.insert(split_procs(&name).0.to_owned());
                self.skipped.insert(name);
            }
        }
    }

    /// Takes the current run to be over, though nothing marked its end.
    pub(super) fn close(&mut self) {
        if std::mem::take(&mut self.has_open_results) {
            self.ending = self.ending.max(match self.is_running {
                true => Ending::CutShort,
                false => Ending::Unknown,
            });
        }
    }

    /// Whether the benchmark, or one above it, is marked as skipped.
    pub(crate) fn skips(&self, name: &str) -> bool {
        let parents = name.match_indices('/').map(|(end, _)| &name[..end]);
        (parents.chain([name, split_procs(name).0])).any(|name| self.skipped.contains(name))
    }
}
