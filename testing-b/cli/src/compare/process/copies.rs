//! Throwaway copies of the binaries, for workers to run from.
//!
//! Every process of one file runs from the same physical pages, and where those lie changes its
//! speed. That luck would repeat in each round, and pass for a change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};

use super::janitor::{Leftover, Registration};
use crate::model::Both;

/// A huge binary is copied less often than once a round, so that copying takes one part in this.
const TIME_PER_COPY_TIME: u32 = 5;

/// The latest copies of each two binaries.
pub(super) struct Copies {
    latest: HashMap<Both<PathBuf>, Both<(PathBuf, Option<Registration>)>>,
    began: Instant,
    copying: Duration,
}

impl Copies {
    pub(super) fn new() -> Self {
        Self {
            latest: HashMap::new(),
            began: Instant::now(),
            copying: Duration::ZERO,
        }
    }

    /// The files to run in place of `originals`.
    pub(super) fn of(&mut self, originals: Both<PathBuf>) -> Result<Both<PathBuf>> {
        // macOS scans each new executable at its first start, which takes far longer than a round.
        if cfg!(target_os = "macos") {
            return Ok(originals);
        }
        let began = Instant::now();
        let has_time = self.copying * TIME_PER_COPY_TIME <= began - self.began;
        if has_time || !self.latest.contains_key(&originals) {
            // The old copies go last, or the new ones would get their pages.
            let Both { base, head } = originals.each_ref().map(|original| copy(original));
            self.latest
                .insert(originals.clone(), Both::new(base?, head?));
            self.copying += began.elapsed();
        }
        Ok(self.latest[&originals]
            .each_ref()
            .map(|copy| copy.0.clone()))
    }
}

/// A copy stands beside its original, so that `$ORIGIN` and paths from `current_exe` lead where
/// they did. Where nothing can be written, the original has to do.
fn copy(original: &Path) -> Result<(PathBuf, Option<Registration>)> {
    let failure = || format!("cannot copy {}", original.display());
    let real = fs::canonicalize(original).with_context(failure)?;
    let name = format!(
        "testb-{:016x}{}",
        fastrand::u64(..),
        env::consts::EXE_SUFFIX
    );
    let path = real.with_file_name(name);
    let registration = Registration::new(Leftover::File(path.clone().into()))?;
    if fs::File::create_new(&path).is_err() {
        return Ok((real, None));
    }
    fs::copy(&real, &path).with_context(failure)?;
    Ok((path, Some(registration)))
}
