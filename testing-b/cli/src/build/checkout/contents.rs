//! The files that a directory should hold, as plain data.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, Hash};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;

/// Entries by their relative paths. A folder comes before what it holds.
pub(super) type Contents = IndexMap<Arc<Path>, Entry, foldhash::fast::RandomState>;

#[derive(Clone, Debug, Hash, PartialEq)]
pub(super) enum Entry {
    Folder,
    Copy(Original),
    /// The original itself, under a second name, since it is too large to copy.
    Large(Original),
    /// A symbolic link.
    Link(PathBuf),
    Text(String),
}

/// A file elsewhere, with the same name as its entry.
#[derive(Clone, Debug, Hash, PartialEq)]
pub(super) struct Original {
    pub(super) folder: Arc<Path>,
    pub(super) bytes: u64,
    pub(super) version: u64,
}

impl Original {
    pub(super) fn path(&self, entry: &Path) -> PathBuf {
        self.folder.join(entry.file_name().unwrap_or_default())
    }
}

impl Entry {
    /// What reproduces `name` in `folder`. Sockets, pipes and devices have no entry.
    pub(super) fn of(folder: &Arc<Path>, name: &OsStr, details: &Metadata) -> Option<Self> {
        if details.is_symlink() {
            return fs::read_link(folder.join(name)).ok().map(Self::Link);
        }
        let original = || Original {
            folder: Arc::clone(folder),
            bytes: details.len(),
            version: version(details),
        };
        match details.is_dir() {
            true => Some(Self::Folder),
            false => details.is_file().then(|| Self::Copy(original())),
        }
    }

    /// The same for the file at `path`, if there is one.
    pub(super) fn at(path: &Path) -> Option<Self> {
        let details = path.symlink_metadata().ok()?;
        Self::of(&path.parent()?.into(), path.file_name()?, &details)
    }

    /// The same, but a link stands for the file that it leads to.
    pub(super) fn behind(path: &Path) -> Option<Self> {
        let details = path.metadata().ok()?;
        Self::of(&path.parent()?.into(), path.file_name()?, &details)
    }
}

/// Adds an entry with the folders above it, unless something else is in the way.
pub(super) fn add(contents: &mut Contents, path: &Path, entry: Entry) {
    if let Some(parent) = path.parent().filter(|_| !has_room(contents, path)) {
        add(contents, parent, Entry::Folder);
    }
    if has_room(contents, path) {
        contents.entry(path.into()).or_insert(entry);
    }
}

/// Whether `contents` has the folder that `path` lies in.
pub(super) fn has_room(contents: &Contents, path: &Path) -> bool {
    (path.parent()).is_some_and(|it| it == "" || contents.get(it) == Some(&Entry::Folder))
}

/// Adds all that lies below `start` in `top`.
pub(super) fn add_all(contents: &mut Contents, top: &Path, start: &Path) -> Result<()> {
    walk(top, start, &mut |found| {
        if let Some(entry) = found.entry() {
            add(contents, found.path, entry);
        }
        Ok(true)
    })
}

/// Something that [`walk`] has come to.
pub(super) struct Found<'a> {
    /// From the top of the walk.
    pub(super) path: &'a Path,
    /// The absolute path of the folder that it lies in.
    pub(super) folder: &'a Arc<Path>,
    pub(super) details: &'a Metadata,
}

impl Found<'_> {
    pub(super) fn entry(&self) -> Option<Entry> {
        Entry::of(self.folder, self.path.file_name()?, self.details)
    }
}

/// Visits all below `start` in `top`, and follows no link. `visit` says whether to enter a folder.
///
/// `walkdir` would look each file up by its whole path, which is slow in a large tree.
pub(super) fn walk(
    top: &Path,
    start: &Path,
    visit: &mut dyn FnMut(&Found<'_>) -> io::Result<bool>,
) -> Result<()> {
    let folder: &Arc<Path> = &top.join(start).into();
    let mut folders = Vec::new();
    let listed = fs::read_dir(folder);
    for entry in listed.with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let path = start.join(entry.file_name());
        // It may be gone by now.
        let Ok(details) = &entry.metadata() else {
            continue;
        };
        let enters = visit(&Found {
            path: &path,
            folder,
            details,
        });
        if enters.with_context(|| format!("cannot use {}", entry.path().display()))?
            && details.is_dir()
        {
            folders.push(path);
        }
    }
    (folders.iter()).try_for_each(|folder| walk(top, folder, visit))
}

/// A number that changes whenever the file is written or replaced.
pub(super) fn version(file: &Metadata) -> u64 {
    // A program can set the time of modification back, but not that of the last change. That one
    // is no use for a file with several names, since it also moves when a name is added.
    #[cfg(unix)]
    let more = {
        use std::os::unix::fs::MetadataExt;
        let changed = (file.nlink() == 1).then(|| (file.ctime(), file.ctime_nsec()));
        (file.ino(), file.mode(), changed)
    };
    #[cfg(not(unix))]
    let more = file.permissions().readonly();
    hash_of((file.len(), file.modified().ok(), more))
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
