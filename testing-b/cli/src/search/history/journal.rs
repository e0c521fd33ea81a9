//! The comparisons that `history` has finished, kept so that an interrupted run can resume.
//!
//! Each is a file, named by a hash of all that it depends on. A run makes the same choices from the
//! same readings, so resuming is starting again and finding the answers here.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::scan::Row;
use crate::search::Comparer;
use crate::system::files;

/// One finished comparison.
#[derive(Deserialize, Serialize)]
pub(crate) struct Record {
    /// As `diff -format=json` prints it.
    pub(crate) document: serde_json::Value,
    pub(super) rows: Vec<Row>,
    pub(super) notes: Vec<String>,
    pub(super) errors: Vec<String>,
}

pub(crate) struct Journal {
    directory: PathBuf,
}

impl Journal {
    /// `flags` are those that bear on a result.
    pub(super) fn open(cache: &Path, flags: &str, comparer: &Comparer<'_>) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        comparer.hash_surroundings(&mut hasher)?;
        let name = hash((env!("CARGO_PKG_VERSION"), flags, hasher.finish()));
        Ok(Self {
            directory: cache.join("history").join(name),
        })
    }

    pub(super) fn clear(&self) -> Result<()> {
        files::remove(&self.directory)
            .with_context(|| format!("cannot remove {}", self.directory.display()))
    }

    /// A file that was cut short is not valid JSON, and so is measured again.
    pub(super) fn read(&self, key: impl Hash) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()
    }

    pub(super) fn write(&self, key: impl Hash, record: &Record) -> Result<()> {
        let (path, text) = (self.path(key), serde_json::to_vec(record)?);
        (files::make_room(&path).and_then(|()| fs::write(&path, text)))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn path(&self, key: impl Hash) -> PathBuf {
        self.directory.join(hash(key) + ".json")
    }
}

fn hash(value: impl Hash) -> String {
    format!(
        "{:016x}",
        BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
    )
}
