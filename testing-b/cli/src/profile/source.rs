//! The source files that a profile names, read by line.

use std::fs;
use std::io::{Error, Result};
use std::path::Path;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub(crate) struct Source(Vec<String>);

impl From<&str> for Source {
    fn from(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines();
        Self(lines.map(str::to_owned).collect())
    }
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        // A profile may name anything, even a device that never ends.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() || metadata.len() > MAX_BYTES {
            return Err(Error::other("not a file of at most 16 MiB"));
        }
        Ok(Self::from(&*String::from_utf8_lossy(&fs::read(path)?)))
    }

    pub(crate) fn text(&self) -> String {
        self.0.join("\n")
    }

    /// Lines count from 1.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        let index = number.checked_sub(1)?;
        self.0.get(index as usize).map(String::as_str)
    }
}
