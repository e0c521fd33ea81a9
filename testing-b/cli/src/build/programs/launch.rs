//! A command or a size as a benchmark binary, which the rest of a comparison then treats as any other.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::recipe::Recipe;
use crate::build::BenchBinary;

/// The first argument of this program as the worker of a command.
pub(crate) const LAUNCHER_ROLE: &str = "--as-launcher";

/// All that the launcher is told of one benchmark on one side.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(crate) benchmark: String,
    /// `None` for a size, which is only listed.
    pub(crate) recipe: Option<Recipe>,
    /// The side's own programs, by their names.
    pub(crate) programs: BTreeMap<String, PathBuf>,
    /// Its other binaries. One that is installed must not run in their place.
    pub(crate) unbuilt: BTreeSet<String>,
    /// The one of `programs` that gets copies and link orders.
    pub(crate) main_program: Option<String>,
    /// The words of the `runner` in Cargo's configuration.
    pub(crate) runner: Vec<OsString>,
    /// The top of the files among which it runs.
    pub(crate) root: PathBuf,
    /// A directory that this benchmark has to itself.
    pub(crate) scratch: PathBuf,
}

/// Only what the results depend on, and not the directories, which are new each time.
impl Hash for Launch {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.recipe.hash(hasher);
        (self.programs.values()).for_each(|file| fs::read(file).ok().hash(hasher));
    }
}

impl Launch {
    /// A directory for what the launcher notes of the runs so far. It goes when their files are restored.
    pub(crate) fn marks(&self) -> PathBuf {
        self.scratch.join("marks")
    }

    /// Completes `binary`. If that has no executable, an empty file stands in, so that no program
    /// outside the workspace is ever copied.
    pub(super) fn into_binary(self, mut binary: BenchBinary) -> Result<BenchBinary> {
        for directory in [&self.scratch, &binary.package_dir] {
            fs::create_dir_all(directory)
                .with_context(|| format!("cannot create {}", directory.display()))?;
        }
        if binary.executable.as_os_str().is_empty() {
            binary.executable = self.scratch.join("none");
            fs::write(&binary.executable, "")?;
        }
        let launcher = env::current_exe().context("cannot find cargo-testb")?;
        binary
            .env
            .push(("PWD".into(), binary.package_dir.clone().into()));
        let launch = serde_json::to_string(&self)?;
        Ok(BenchBinary {
            runner: vec![launcher.into(), LAUNCHER_ROLE.into(), launch.into()],
            launch: Some(Arc::new(self)),
            ..binary
        })
    }
}
