//! The directory under `target/testb` that holds one workspace's builds.
//!
//! Each workspace has its own, even where several share a target directory. Cargo tells a package's
//! copies apart by neither path nor content, only by age, and would take one's build for another's.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{BuildDir, Layout};
use crate::build::cargo::WRAPPER_VERSION;
use crate::build::workspace::Workspace;
use crate::system::files;

const IN_PLACE: &str = "work";
/// As long as the name of a slot.
const COPY: &str = "wt";

/// The directory, locked until the last clone is dropped. Another command would rebuild the
/// binaries while they run.
#[derive(Clone)]
pub(in crate::build) struct Cache {
    pub(in crate::build) directory: PathBuf,
    _lock: Arc<File>,
}

impl Cache {
    pub(in crate::build) fn open(workspace: &Workspace) -> Result<Self> {
        let all = workspace.target_dir.join("testb");
        // Cargo does not notice a change in what the wrapper does.
        let key = BuildHasherDefault::<DefaultHasher>::new()
            .hash_one((&workspace.directory, WRAPPER_VERSION));
        let directory = all.join(format!("{:08x}", key >> 32));
        let lock =
            lock(&all, &directory).with_context(|| format!("cannot use {}", all.display()))?;
        Ok(Self {
            directory: files::real(&directory),
            _lock: Arc::new(lock),
        })
    }

    /// Where the working tree is built, if it is read where it lies.
    pub(in crate::build) fn working_tree(&self) -> BuildDir {
        self.build_dir(
            self.directory.join(IN_PLACE),
            Layout(self.directory.join(COPY)).build_dir(),
        )
    }

    /// Where a comparison puts the working tree's files, and where it builds them.
    pub(in crate::build) fn copy_of_working_tree(&self) -> (Layout, BuildDir) {
        let copy = Layout(self.directory.join(COPY));
        let build_dir = self.build_dir(copy.build_dir(), self.directory.join(IN_PLACE));
        (copy, build_dir)
    }

    /// A new one starts with the dependencies that `other` has compiled.
    fn build_dir(&self, path: PathBuf, other: PathBuf) -> BuildDir {
        BuildDir {
            cache: self.clone(),
            seeds: Vec::from_iter((!path.exists()).then_some(other)),
            path,
        }
    }
}

fn lock(all: &Path, directory: &Path) -> Result<File> {
    fs::create_dir_all(directory)?;
    fs::write(all.join(".gitignore"), "*\n")?;
    let file = File::create(directory.join("lock"))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            say!("Note: waiting for another cargo testb in this workspace");
            file.lock()?;
        }
        other => other?,
    }
    Ok(file)
}
