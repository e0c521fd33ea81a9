//! The temporary directories of a program's workers.
//!
//! Workers that are alive at once each have their own, or one side would read the files that the other
//! wrote. A directory lasts from round to round, so that data which is slow to make is made once.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::janitor::{Leftover, Registration};

pub(super) struct Temporary {
    root: PathBuf,
    _removes_root: Registration,
}

impl Temporary {
    pub(super) fn new() -> Result<Self> {
        // Short, since the path of a Unix socket has room for only about 100 bytes.
        let root = tempfile::Builder::new().prefix("tb").tempdir();
        let root = root.context("cannot create a temporary directory")?.keep();
        Ok(Self {
            _removes_root: Registration::new(Leftover::Directory(root.clone().into()))?,
            root,
        })
    }

    /// Gives `command` the directory with this number. All have paths of one length, which so
    /// favours neither side.
    pub(super) fn give(&self, number: usize, command: &mut Command) -> Result<()> {
        let path = self.root.join(format!("{number:03x}"));
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let variables: &[&str] = match cfg!(windows) {
            true => &["TMP", "TEMP"],
            false => &["TMPDIR"],
        };
        command.envs(variables.iter().map(|name| (name, &path)));
        Ok(())
    }
}
