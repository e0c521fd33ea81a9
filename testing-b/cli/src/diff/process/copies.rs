//! Throwaway copies of a binary.
//!
//! Every process of one file runs from the same physical pages, and where those lie changes its
//! speed. That luck would repeat in each round, and pass for a change.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};
use std::{env, fs};

use anyhow::{Context, Result};

const INTERRUPTED: i32 = 130;

/// The copies to remove if a signal ends this process.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) struct FreshCopy(PathBuf);

impl FreshCopy {
    pub(super) fn new(original: &Path, directory: &Path) -> Result<Self> {
        static HANDLER: Once = Once::new();
        // It fails if the signals are ignored, as under nohup, and then they end nothing.
        HANDLER.call_once(|| _ = ctrlc::try_set_handler(remove_all_and_exit));

        let failure = || {
            format!(
                "cannot copy {} to {}",
                original.display(),
                directory.display()
            )
        };
        let mut live = live();
        let file = (tempfile::Builder::new().prefix("testb-"))
            .suffix(env::consts::EXE_SUFFIX)
            .tempfile_in(directory);
        let path = file.with_context(failure)?.into_temp_path();
        fs::copy(original, &path).with_context(failure)?;
        let path = path.keep().with_context(failure)?;
        live.push(path.clone());
        Ok(Self(path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for FreshCopy {
    fn drop(&mut self) {
        let mut live = live();
        live.retain(|path| *path != self.0);
        let _ = fs::remove_file(&self.0);
    }
}

fn remove_all_and_exit() {
    let live = live();
    for path in live.iter() {
        let _ = fs::remove_file(path);
    }
    std::process::exit(INTERRUPTED);
}

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().expect("nothing panics with the lock")
}
