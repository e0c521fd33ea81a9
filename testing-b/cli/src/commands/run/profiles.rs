//! Where each binary writes its profiles.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use testing_b_protocol::Flag;

use super::flags::{PROFILES, RunFlags};
use crate::build::BenchBinary;

pub(super) struct Profiles {
    /// Each flag with its path. The paths are absolute, since binaries run in their packages.
    requested: Vec<(Flag, PathBuf)>,
    several_binaries: bool,
}

impl Profiles {
    pub(super) fn new(flags: &RunFlags, binaries: usize) -> Result<Self> {
        let directory = Path::new(flags.value(Flag::OutputDir).unwrap_or_default());
        let mut requested = Vec::new();
        for flag in PROFILES {
            if let Some(file) = flags.value(flag) {
                requested.push((flag, path::absolute(directory.join(file))?));
            }
        }
        Ok(Self {
            requested,
            several_binaries: binaries > 1,
        })
    }

    pub(super) fn arguments(&self, binary: &BenchBinary) -> Vec<OsString> {
        let argument = |(flag, path): &(Flag, PathBuf)| {
            let mut argument = OsString::from(flag.with(""));
            argument.push(if self.several_binaries {
                own_path(path, binary)
            } else {
                path.clone()
            });
            argument
        };
        self.requested.iter().map(argument).collect()
    }

    /// Removes the empty profiles of a binary that ran nothing.
    pub(super) fn discard(&self, binary: &BenchBinary) -> Result<()> {
        for (own, _) in self.written_apart(binary) {
            fs::remove_file(&own).with_context(|| format!("cannot remove {}", own.display()))?;
        }
        Ok(())
    }

    /// Gives the profiles the names that the user asked for, if only one binary ran anything.
    pub(super) fn settle(&self, matched: &[&BenchBinary]) -> Result<()> {
        let [binary] = matched else {
            return Ok(());
        };
        for (own, asked) in self.written_apart(binary) {
            let name = asked.display();
            fs::rename(&own, asked).with_context(|| format!("cannot write {name}"))?;
            say!("Note: renamed {} to {name}", own.display());
        }
        Ok(())
    }

    /// The profiles that `binary` wrote under names of its own, each with the name asked for.
    fn written_apart(&self, binary: &BenchBinary) -> impl Iterator<Item = (PathBuf, &PathBuf)> {
        // Both profiles may share a file.
        let paths: BTreeSet<&PathBuf> = self.requested.iter().map(|(_, path)| path).collect();
        (paths.into_iter())
            .map(|asked| (own_path(asked, binary), asked))
            .filter(|(own, _)| self.several_binaries && own.exists())
    }
}

/// `cpu.pprof` becomes `cpu.PACKAGE.TARGET.pprof`.
fn own_path(path: &Path, binary: &BenchBinary) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".{}.{}", binary.package, binary.target));
    if let Some(extension) = path.extension() {
        name.push(".");
        name.push(extension);
    }
    path.with_file_name(name)
}
