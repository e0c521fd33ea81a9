//! The directory under `target/testb` that holds one workspace's builds apart.
//!
//! Each workspace has its own, even where several share a target directory. Cargo tells a package's
//! copies apart by neither path nor content, only by age, and would take one's build for another's.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use cargo_metadata::Metadata;

use super::{Apart, wrapper};
use crate::system::files;

/// The directory, locked until the last clone is dropped. Another command would rebuild the
/// binaries while they run.
#[derive(Clone)]
pub(crate) struct Cache {
    pub(crate) directory: PathBuf,
    source_root: PathBuf,
    _lock: Arc<File>,
}

impl Cache {
    pub(crate) fn open(metadata: &Metadata) -> Result<Self> {
        let workspace = metadata.workspace_root.as_std_path();
        let all = metadata.target_directory.as_std_path().join("testb");
        // Cargo does not notice a change in what the wrapper does.
        let key =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((workspace, wrapper::VERSION));
        let directory = all.join(format!("{:08x}", key >> 32));
        let lock =
            lock(&all, &directory).with_context(|| format!("cannot use {}", all.display()))?;
        let mut above = workspace.ancestors();
        let repository = above.find(|parent| parent.join(".git").exists());
        Ok(Self {
            directory: files::real(&directory),
            source_root: repository.unwrap_or(workspace).to_owned(),
            _lock: Arc::new(lock),
        })
    }

    /// The places for a build of the working tree.
    pub(crate) fn working_tree(&self) -> Apart {
        Apart {
            cache: self.clone(),
            source_root: self.source_root.clone(),
            build_dir: self.directory.join("work"),
            seeds: Vec::new(),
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
