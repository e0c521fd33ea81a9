//! Finished measurements, kept so that an interrupted command can resume.
//!
//! Each is a file, named by a hash of all that it depends on. A run makes the same choices from the
//! same readings, so resuming is starting again and finding the answers here.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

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

/// Where to keep journals for a binary that has no cache.
pub(crate) fn beside(executable: &Path) -> PathBuf {
    executable.with_file_name("testb")
}

/// The variables that a result may depend on. A shell changes the others by itself.
pub(crate) fn environment() -> BTreeMap<OsString, OsString> {
    let is_shells = |name: &OsString| ["_", "OLDPWD", "SHLVL"].iter().any(|it| name == it);
    env::vars_os()
        .filter(|(name, _)| !is_shells(name))
        .collect()
}

/// The files that this command was told to write.
static OUTPUTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) fn declare_output(path: &Path) {
    let mut outputs = OUTPUTS.lock().expect("nothing panics with the lock");
    outputs.push(files::real(path));
}

/// Whether this command writes the file, which is then no input of a benchmark. `path` may be that
/// of a copy, so the name decides.
pub(crate) fn is_output(path: &Path) -> bool {
    outputs()(path)
}

/// [`is_output`], for many files.
pub(crate) fn outputs() -> impl Fn(&Path) -> bool {
    let mut outputs = OUTPUTS
        .lock()
        .expect("nothing panics with the lock")
        .clone();
    outputs.extend(["/dev/stdout", "/dev/stderr"].map(|stream| files::real(stream.as_ref())));
    move |path| (outputs.iter()).any(|output| output.file_name() == path.file_name())
}

fn hash(value: impl Hash) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(value);
    format!("{hash:016x}")
}
