//! A benchmark's name, log and verdict, which any thread may add to.

use std::fmt::Display;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::lock;
use crate::run::output::Output;

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub(crate) name: String,
    log: Mutex<String>,
    failed: AtomicBool,
    skipped: AtomicBool,
}

impl Record {
    pub(crate) fn new(name: String) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub(crate) fn fail(&self) {
        self.failed.store(true, SeqCst);
    }

    pub(crate) fn failed(&self) -> bool {
        self.failed.load(SeqCst)
    }

    pub(crate) fn skip(&self) {
        self.skipped.store(true, SeqCst);
    }

    pub(crate) fn skipped(&self) -> bool {
        self.skipped.load(SeqCst)
    }

    /// Whether it has failed or been skipped, and so must not be called again.
    pub(crate) fn has_verdict(&self) -> bool {
        self.failed() || self.skipped()
    }

    /// Keeps `entry` for the end, unless `-v` has it printed at once.
    pub(crate) fn log(&self, output: &Output, entry: &str) {
        if !output.stream_log(&self.name, entry) {
            lock(&self.log).push_str(entry);
        }
    }

    pub(crate) fn take_log(&self) -> String {
        std::mem::take(&mut lock(&self.log))
    }
}

/// A message as it stands in the log: indented, after its place, and with later lines further in.
pub(crate) fn entry(file: &str, line: u32, message: impl Display) -> String {
    let file = Path::new(file)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    format!(
        "    {file}:{line}: {}\n",
        message.to_string().replace('\n', "\n        ")
    )
}
