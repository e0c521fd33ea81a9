//! Throwaway copies of a binary.
//!
//! Every process of one file runs from the same physical pages, and where those lie changes its
//! speed. That luck would repeat in each round, and pass for a change.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::{env, fs};

use anyhow::{Context, Result};

/// The copies to remove if a signal ends this process.
static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(super) struct FreshCopy(PathBuf);

impl FreshCopy {
    pub(super) fn new(original: &Path, directory: &Path) -> Result<Self> {
        #[cfg(unix)]
        remove_all_on_signal();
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

/// Windows cannot remove a file that is running.
#[cfg(unix)]
fn remove_all_on_signal() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use signal_hook::{iterator::Signals, low_level::emulate_default_handler};

    static HANDLER: std::sync::Once = std::sync::Once::new();
    HANDLER.call_once(|| {
        let mut signals = Signals::new([SIGINT, SIGTERM]).expect("these signals can be caught");
        std::thread::spawn(move || {
            for signal in &mut signals {
                let live = live();
                live.iter().for_each(|path| _ = fs::remove_file(path));
                let _ = emulate_default_handler(signal);
            }
        });
    });
}

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().expect("nothing panics with the lock")
}
