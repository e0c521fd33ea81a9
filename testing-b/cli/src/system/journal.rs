//! Finished measurements, kept so that an interrupted command can resume.
//!
//! Each is a file, named by a hash of all that it depends on. A run makes the same choices from the
//! same readings, so resuming is starting again and finding the answers here.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files;

pub(crate) struct Journal {
    directory: PathBuf,
}

impl Journal {
    /// `surroundings` are what all its entries depend on.
    pub(crate) fn open(parent: &Path, surroundings: impl Hash) -> Self {
        let directory = parent.join(hash((env!("CARGO_PKG_VERSION"), surroundings)));
        Self { directory }
    }

    pub(crate) fn clear(&self) -> Result<()> {
        files::remove(&self.directory)
            .with_context(|| format!("cannot remove {}", self.directory.display()))
    }

    /// An entry that was cut short, or has another shape, is not found.
    pub(crate) fn read<T: DeserializeOwned>(&self, key: impl Hash) -> Option<T> {
        rmp_serde::from_slice(&fs::read(self.directory.join(hash(key))).ok()?).ok()
    }

    /// Writes MessagePack, since JSON has no infinity.
    pub(crate) fn write(&self, key: impl Hash, entry: &impl Serialize) -> Result<()> {
        let (path, bytes) = (
            self.directory.join(hash(key)),
            rmp_serde::to_vec_named(entry)?,
        );
        (files::make_room(&path).and_then(|()| fs::write(&path, bytes)))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn hash(value: impl Hash) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(value);
    format!("{hash:016x}")
}
