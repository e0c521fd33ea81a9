//! Makes a directory hold given [`Contents`] and nothing else.
//!
//! Only what differs is written, so cargo compiles only what has changed. A record of the files that
//! were right last time saves reading them again.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::contents::{self, Contents, Entry, Found, hash_of};
use crate::build::sources::{files_in, is_rust};
use crate::system::files;

/// Together, the two seconds of the coarsest file system's tick.
const WAIT: Duration = Duration::from_millis(2);
const MOST_WAITS: usize = 1000;

pub(super) struct Mirror {
    top: PathBuf,
    record: PathBuf,
    /// The [`proof`] of each file that was right at the last update.
    known: HashSet<u64, foldhash::fast::RandomState>,
}

impl Mirror {
    pub(super) fn open(top: PathBuf, record: PathBuf) -> Self {
        let bytes = fs::read(&record).unwrap_or_default();
        let (words, _) = bytes.as_chunks();
        Self {
            known: words.iter().copied().map(u64::from_le_bytes).collect(),
            top,
            record,
        }
    }

    /// The files that are not `own` must never look newer than the sources among those that are. To
    /// `make` they would be up to date, although they were made from another side's.
    pub(super) fn update(&mut self, contents: &Contents, own: &HashSet<Arc<Path>>) -> Result<()> {
        fs::create_dir_all(&self.top)?;
        let mut proofs = self.compare(contents, &mut |found| {
            remove(&self.top.join(found.path), found.details).map(|()| false)
        })?;
        let (mut has_new_link, mut has_new_other) = (false, false);
        for ((path, entry), slot) in contents.iter().zip(&mut proofs) {
            if slot.is_none() {
                self.add(path, entry)?;
                let details = self.top.join(path).symlink_metadata();
                *slot = details.ok().map(|it| proof(path, entry, &it));
                has_new_link |= matches!(entry, Entry::Link(_)) && !self.known.is_empty();
                has_new_other |= matches!(entry, Entry::Copy(_)) && !own.contains(path);
            }
        }
        // Cargo looks at the time of a link's destination, and would miss that it is another file. It
        // needs no help with Rust files, and would only compile them again.
        let is_source = |path: &Path| own.contains(path) && !is_rust(path);
        let now = SystemTime::now();
        for ((path, entry), slot) in contents.iter().zip(&mut proofs) {
            let is_stale = has_new_link || (has_new_other && is_source(path));
            if is_stale && matches!(entry, Entry::Copy(_)) && slot.is_some() {
                let place = self.top.join(path);
                let lead = Duration::from_millis(own.contains(path).into());
                files::set_modified(&place, now + lead)?;
                *slot = Some(proof(path, entry, &place.symlink_metadata()?));
            }
        }
        let known = proofs.into_iter().flatten().collect();
        if known != self.known {
            self.known = known;
            self.save()?;
        }
        Ok(())
    }

    /// Writes one more entry, where there is nothing.
    pub(super) fn add(&self, path: &Path, entry: &Entry) -> Result<()> {
        let place = self.top.join(path);
        write(entry, &place).with_context(|| format!("cannot write {}", place.display()))
    }

    /// For each entry of `contents`, its proof if the directory has it right. `visit_wrong` is given all
    /// else that is there, and says whether to enter a folder.
    pub(super) fn compare(
        &self,
        contents: &Contents,
        visit_wrong: &mut dyn FnMut(&Found<'_>) -> io::Result<bool>,
    ) -> Result<Vec<Option<u64>>> {
        let mut proofs = vec![None; contents.len()];
        contents::walk(&self.top, Path::new(""), &mut |found| {
            if found.details.is_dir() {
                unlock(&self.top.join(found.path), found.details)?;
            }
            if let Some((index, _, entry)) = contents.get_full(found.path) {
                let proof = proof(found.path, entry, found.details);
                if self.known.contains(&proof) || is_right(entry, &self.top, found) {
                    proofs[index] = Some(proof);
                    return Ok(true);
                }
            }
            visit_wrong(found)
        })?;
        Ok(proofs)
    }

    /// Returns once the file system's clock has moved on. A write in the same tick as ours would leave
    /// a file's version as it is.
    fn save(&self) -> io::Result<()> {
        let bytes = Vec::from_iter(self.known.iter().flat_map(|it| it.to_le_bytes()));
        let write = || {
            fs::write(&self.record, &bytes)?;
            self.record.metadata()?.modified()
        };
        let first = write()?;
        for _ in 0..MOST_WAITS {
            if write()? != first {
                break;
            }
            thread::sleep(WAIT);
        }
        Ok(())
    }
}

/// Stands for the fact that this version of a file is what `entry` asks for.
fn proof(path: &Path, entry: &Entry, details: &Metadata) -> u64 {
    match details.is_dir() {
        true => hash_of((path.as_os_str(), entry)),
        false => hash_of((path.as_os_str(), entry, contents::version(details))),
    }
}

fn is_right(entry: &Entry, top: &Path, found: &Found<'_>) -> bool {
    let (place, details) = (top.join(found.path), found.details);
    // A file with a second name may be the user's own.
    #[cfg(unix)]
    let is_file = details.is_file() && std::os::unix::fs::MetadataExt::nlink(details) == 1;
    #[cfg(not(unix))]
    let is_file = details.is_file();
    match entry {
        Entry::Folder => details.is_dir(),
        Entry::Copy(original) => {
            let original = original.path(found.path);
            is_file
                && (original.metadata()).is_ok_and(|it| it.permissions() == details.permissions())
                && files::are_equal(&original, &place)
        }
        Entry::Large(_) => false,
        Entry::Link(destination) => fs::read_link(place).is_ok_and(|it| it == *destination),
        Entry::Text(text) => is_file && fs::read(place).is_ok_and(|it| it == text.as_bytes()),
    }
}

fn write(entry: &Entry, place: &Path) -> io::Result<()> {
    match entry {
        Entry::Folder => fs::create_dir(place),
        Entry::Copy(original) => copy(&original.path(place), place),
        // Unlike a symbolic link, a hard one looks like a file, and does not lead to the user's folder.
        Entry::Large(original) => match original.path(place) {
            original if cfg!(unix) && fs::hard_link(&original, place).is_ok() => Ok(()),
            original => link(&original, place),
        },
        Entry::Link(destination) => link(destination, place),
        Entry::Text(text) => fs::write(place, text),
    }
}

fn copy(original: &Path, place: &Path) -> io::Result<()> {
    match fs::copy(original, place) {
        // On some systems a copy keeps the old time, which would hide the change from cargo.
        Ok(_) => files::set_modified(place, SystemTime::now()),
        // `cargo bench` could not have read it either.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::PermissionDenied
            ) && fs::File::open(original).is_err() =>
        {
            Ok(())
        }
        Err(error) => Err(error),
    }
}

/// Windows lets few users make symbolic links, and there the files are copied.
fn link(destination: &Path, place: &Path) -> io::Result<()> {
    files::symlink(destination, place).or_else(|error| {
        if !cfg!(windows) {
            return Err(error);
        }
        let destination = place.with_file_name("").join(destination);
        files_in(&destination).try_for_each(|file| {
            let inner = file.strip_prefix(&destination).unwrap_or(&file);
            let place = files::normalize(&place.join(inner));
            files::make_room(&place).and_then(|()| copy(&file, &place))
        })
    })
}

/// Removes a file, or a folder whatever permissions a side has given those inside it.
fn remove(path: &Path, details: &Metadata) -> io::Result<()> {
    if details.is_dir() {
        unlock(path, details)?;
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            remove(&entry.path(), &entry.metadata()?)?;
        }
    }
    files::remove(path)
}

/// Gives a folder's owner every permission.
#[cfg(unix)]
fn unlock(folder: &Path, details: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    match details.permissions().mode() {
        mode if mode & 0o700 == 0o700 => Ok(()),
        mode => fs::set_permissions(folder, fs::Permissions::from_mode(mode | 0o700)),
    }
}

#[cfg(not(unix))]
fn unlock(_: &Path, _: &Metadata) -> io::Result<()> {
    Ok(())
}
