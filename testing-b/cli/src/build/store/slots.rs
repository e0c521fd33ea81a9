//! The directories in which revisions are built and kept.
//!
//! A *slot* holds one revision: its exported files and its target directories. A binary may hold
//! paths into both, so a slot never moves. It is instead given another revision, whose build then
//! starts from what is there. Whether a kept build is still good is always for cargo to say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Layout;
use crate::build::borrow::Borrowed;
use crate::system::files;

const LIMIT_VARIABLE: &str = "TESTING_B_CACHE_MB";
const DEFAULT_LIMIT_MB: u64 = 2000;
/// Every slot has a name of two digits, so that no side has longer paths than another.
const MOST_SLOTS: usize = 100;
const STAMP: &str = "stamp.json";

/// What a slot holds. It is removed while the files change, so a half-made slot has none.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(in crate::build) struct Stamp {
    pub(in crate::build) commit: String,
    /// If it has no lockfile of its own, a hash of the one that it was given.
    pub(in crate::build) lockfile: Option<u64>,
    pub(in crate::build) borrowed: Option<Borrowed>,
    purpose: Purpose,
    bytes: u64,
}

/// What a slot has of another side's in place of its own. A commit may have a slot for each purpose.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
pub(in crate::build) struct Purpose {
    pub(in crate::build) replaces_benches: bool,
    pub(in crate::build) replaces_profiles: bool,
}

impl Stamp {
    /// Notes that the slot now holds `commit` and nothing borrowed.
    pub(in crate::build) fn refill(&mut self, commit: &str) {
        commit.clone_into(&mut self.commit);
        (self.lockfile, self.borrowed) = (None, None);
    }
}

pub(in crate::build) struct Slots {
    directory: PathBuf,
    limit_bytes: u64,
    in_use: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// The slots that this command has filled, and should use again before it makes new ones.
    recyclable: Mutex<Vec<PathBuf>>,
}

/// A slot that nothing else is given until this is dropped.
pub(in crate::build) struct Slot {
    directory: PathBuf,
    pub(in crate::build) stamp: Stamp,
    in_use: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Slots {
    pub(in crate::build) fn new(cache: &Path) -> Result<Self> {
        let limit = match env::var(LIMIT_VARIABLE) {
            Ok(text) => (text.trim().parse().ok()).with_context(|| {
                format!("{LIMIT_VARIABLE} is `{text}`; write a number of megabytes")
            })?,
            Err(_) => DEFAULT_LIMIT_MB,
        };
        Ok(Self {
            directory: cache.to_owned(),
            limit_bytes: limit.saturating_mul(1_000_000),
            in_use: Arc::default(),
            recyclable: Mutex::default(),
        })
    }

    /// The slot that holds `commit`, or else one to put it in.
    pub(in crate::build) fn take(&self, commit: &str, purpose: Purpose) -> Slot {
        let all = self.all();
        let mut in_use = lock(&self.in_use);
        let free = || all.iter().filter(|(path, _)| !in_use.contains(path));
        let recyclable = lock(&self.recyclable);
        let sizes = || all.iter().map(|(_, stamp)| stamp.bytes);
        let is_full = sizes().sum::<u64>() + sizes().max().unwrap_or(0) > self.limit_bytes
            || all.len() >= MOST_SLOTS;
        let chosen = (free().find(|(_, stamp)| stamp.commit == commit && stamp.purpose == purpose))
            .or_else(|| {
                free().find(|(path, stamp)| stamp.commit.is_empty() || recyclable.contains(path))
            })
            .or_else(|| free().next_back().filter(|_| is_full));
        let (directory, stamp) = chosen.cloned().unwrap_or_else(|| {
            let mut paths = (0..).map(|number| self.directory.join(format!("{number:02}")));
            let unused = paths.find(|path| !path.exists() && !in_use.contains(path));
            (unused.expect("numbers do not run out"), Stamp::default())
        });
        in_use.insert(directory.clone());
        Slot {
            directory,
            stamp: Stamp {
                // What was made for another purpose is no use.
                commit: if stamp.purpose == purpose {
                    stamp.commit
                } else {
                    String::new()
                },
                purpose,
                ..stamp
            },
            in_use: Arc::clone(&self.in_use),
        }
    }

    /// Offers `slot` to the next revision of this command, once it is dropped.
    pub(in crate::build) fn recycle(&self, slot: &Slot) {
        lock(&self.recyclable).push(slot.directory.clone());
    }

    /// The build directory of the revision that was used last.
    pub(in crate::build) fn latest_build_dir(&self) -> Option<PathBuf> {
        let mut all = self
            .all()
            .into_iter()
            .map(|(path, _)| Layout(path).build_dir());
        all.find(|path| path.exists())
    }

    /// Notes the size of `slot`, whose tree has `tree_bytes`, and removes the slots that were used longest
    /// ago until the rest fit the limit. Those in use stay.
    pub(in crate::build) fn settle(&self, slot: &mut Slot, tree_bytes: u64) -> Result<()> {
        let layout = slot.layout();
        let others = [
            layout.build_dir(),
            layout.originals(),
            layout.made_by_build(),
        ];
        slot.stamp.bytes = tree_bytes + others.iter().map(|it| size_of(it)).sum::<u64>();
        slot.save()?;
        let (used, free): (Vec<_>, Vec<_>) =
            (self.all().into_iter()).partition(|(path, _)| lock(&self.in_use).contains(path));
        let mut total: u64 = used.iter().map(|(_, stamp)| stamp.bytes).sum();
        for (path, stamp) in free {
            total += stamp.bytes;
            if total > self.limit_bytes {
                files::remove(&path.join(STAMP))?;
                files::remove(&path)?;
            }
        }
        Ok(())
    }

    /// Every slot, the one that was used last first.
    fn all(&self) -> Vec<(PathBuf, Stamp)> {
        let entries = fs::read_dir(&self.directory)
            .into_iter()
            .flatten()
            .flatten();
        let mut paths: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| is_numbered(path))
            .collect();
        paths.sort_by_cached_key(|path| {
            let used = fs::metadata(path.join(STAMP)).and_then(|file| file.modified());
            std::cmp::Reverse(used.unwrap_or(SystemTime::UNIX_EPOCH))
        });
        let with_stamp = |path: PathBuf| {
            let text = fs::read(path.join(STAMP)).unwrap_or_default();
            (path, serde_json::from_slice(&text).unwrap_or_default())
        };
        paths.into_iter().map(with_stamp).collect()
    }
}

impl Slot {
    pub(in crate::build) fn layout(&self) -> Layout {
        Layout(self.directory.clone())
    }

    /// Marks the slot as half-made, until the next [`save`](Self::save).
    pub(in crate::build) fn unstamp(&self) -> Result<()> {
        Ok(files::remove(&self.directory.join(STAMP))?)
    }

    pub(in crate::build) fn save(&self) -> Result<()> {
        Ok(fs::write(
            self.directory.join(STAMP),
            serde_json::to_vec(&self.stamp)?,
        )?)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.in_use).remove(&self.directory);
    }
}

fn is_numbered(path: &Path) -> bool {
    (path.file_name().and_then(|name| name.to_str())).is_some_and(|it| it.parse::<u8>().is_ok())
}

/// A file that several slots share by hard links counts in equal parts.
fn size_of(directory: &Path) -> u64 {
    let entries = WalkDir::new(directory).into_iter().flatten();
    let share = |file: fs::Metadata| {
        #[cfg(unix)]
        return file.len() / std::os::unix::fs::MetadataExt::nlink(&file).max(1);
        #[cfg(not(unix))]
        file.len()
    };
    entries
        .filter_map(|entry| entry.metadata().ok())
        .map(share)
        .sum()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics with the lock")
}
