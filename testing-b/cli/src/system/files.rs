//! Small operations on files, paths and directory trees.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

/// Resolves `.` and `..` by the text alone, as cargo does.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// The absolute path without symbolic links, as far as it exists. On Windows the links stay, since
/// many tools cannot read a canonical path there.
pub(crate) fn real(path: &Path) -> PathBuf {
    let canonical = path.canonicalize().ok().filter(|_| !cfg!(windows));
    canonical.unwrap_or_else(|| normalize(&std::path::absolute(path).unwrap_or_default()))
}

/// Removes a file or a directory, if there is one.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// Clears the way for a new file. Writing to the old one could go through a link, to a file of the
/// user's.
pub(crate) fn make_room(path: &Path) -> io::Result<()> {
    remove(path)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Whether a file written at `path` lands in `tree`, and no link takes it elsewhere.
pub(crate) fn stays_in(tree: &Path, path: &Path) -> bool {
    let folder = path.ancestors().skip(1).find(|folder| folder.exists());
    folder.is_some_and(|folder| real(folder).starts_with(tree))
}

pub(crate) fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    let mut options = File::options();
    options.read(true).write(cfg!(windows));
    options.open(path)?.set_modified(time)
}

/// Whether both files exist and hold the same bytes.
pub(crate) fn are_equal(one: &Path, other: &Path) -> bool {
    let compare = || -> io::Result<bool> {
        let details = [fs::metadata(one)?, fs::metadata(other)?];
        if details[0].len() != details[1].len() || details.iter().any(|it| !it.is_file()) {
            return Ok(false);
        }
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let [one, other] = details.map(|it| (it.dev(), it.ino()));
            if one == other {
                return Ok(true);
            }
        }
        let mut files = [File::open(one)?, File::open(other)?];
        let mut pieces = [Vec::new(), Vec::new()];
        loop {
            for (file, piece) in files.iter_mut().zip(&mut pieces) {
                piece.clear();
                file.take(1 << 20).read_to_end(piece)?;
            }
            if pieces[0] != pieces[1] || pieces[0].is_empty() {
                return Ok(pieces[0] == pieces[1]);
            }
        }
    };
    compare().unwrap_or(false)
}

/// The end of what a process has printed to `file`: enough to show why it failed.
pub(crate) fn tail(mut file: &File) -> io::Result<String> {
    const BYTES: u64 = 2000;
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(BYTES),
    ))?;
    file.take(BYTES).read_to_end(&mut tail)?;
    Ok(String::from_utf8_lossy(&tail).into_owned())
}

/// The file that a shell would run for `name`, with `path` as its `PATH`.
pub(crate) fn find_program(name: &str, path: &OsStr) -> Option<PathBuf> {
    let is_program = |file: &PathBuf| {
        #[cfg(unix)]
        return file.is_file() && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok();
        #[cfg(not(unix))]
        file.is_file()
    };
    let directories = match name.contains(std::path::is_separator) {
        true => vec![PathBuf::new()],
        false => env::split_paths(path).collect(),
    };
    let names = [[name, env::consts::EXE_SUFFIX].concat(), name.to_owned()];
    let mut files = directories
        .iter()
        .flat_map(|it| names.iter().map(|name| it.join(name)));
    files.find(is_program)
}

pub(crate) fn symlink(destination: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(destination, link);
    #[cfg(windows)]
    if destination.is_dir() {
        std::os::windows::fs::symlink_dir(destination, link)
    } else {
        std::os::windows::fs::symlink_file(destination, link)
    }
}
