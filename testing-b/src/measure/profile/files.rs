//! The files that profiles go to: opened before anything runs, and changed only at the end.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use super::pprof::Kinds;
use testing_b_protocol::Flag;

use crate::measure::profile_flags::ProfileFlags;

pub(super) struct Destination {
    pub(super) path: PathBuf,
    pub(super) kinds: Kinds,
    file: File,
    /// We made the file, and have put nothing in it.
    is_placeholder: bool,
}

/// One destination for each file, however the two flags spell its name.
pub(super) fn open(flags: &ProfileFlags) -> Result<Vec<Destination>, String> {
    let mut destinations: Vec<Destination> = Vec::new();
    for (flag, file) in flags.requested() {
        let path = flags.directory.join(file);
        let path = path::absolute(&path).unwrap_or(path);
        let kinds = Kinds {
            cpu: flag == Flag::CpuProfile,
            heap: flag == Flag::MemProfile,
        };
        let opened = Destination::open(&path, kinds).map_err(|error| {
            format!(
                "cannot write {} (-{}): {error}",
                path.display(),
                flag.name()
            )
        })?;
        match destinations.first_mut() {
            Some(first) if first.identity() == opened.identity() => first.kinds = Kinds::BOTH,
            _ => destinations.push(opened),
        }
    }
    Ok(destinations)
}

impl Destination {
    fn open(path: &Path, kinds: Kinds) -> io::Result<Self> {
        let is_placeholder = path.symlink_metadata().is_err();
        let mut options = OpenOptions::new();
        let file = options
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        Ok(Self {
            path: path.to_owned(),
            kinds,
            file,
            is_placeholder,
        })
    }

    fn identity(&self) -> Result<(u64, u64), &Path> {
        let metadata = self.file.metadata().map_err(|_| &*self.path)?;
        Ok((metadata.dev(), metadata.ino()))
    }

    pub(super) fn write(mut self, profile: &[u8]) -> io::Result<()> {
        self.file.write_all(profile)?;
        // A pipe or a device has no old end to cut off.
        if self.file.metadata()?.is_file() {
            self.file.set_len(profile.len() as u64)?;
        }
        self.is_placeholder = false;
        Ok(())
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}
