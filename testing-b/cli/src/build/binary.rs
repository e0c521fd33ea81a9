//! A built benchmark binary, and how to start it.

use std::ffi::OsString;
use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use testing_b_protocol::variables::{FLAGS, SUGGEST};
use testing_b_protocol::{Suggestion, marks};

use super::Launch;
use super::cargo::relink;
use crate::model::note::TargetId;
use crate::system::child;

/// What comes before the harness's arguments, for benchmarks inside a library. Libtest takes all
/// after `--` for filters, of which only the first can match a test's name.
const LIBTEST_ARGUMENTS: [&str; 6] = [
    "--ignored",
    "--nocapture",
    "--test-threads=1",
    "--format=terse",
    "--",
    marks::LIBRARY_TEST_PREFIX,
];

#[derive(Clone, Debug, Default)]
pub(crate) struct BenchBinary {
    pub(crate) package: String,
    pub(crate) target: String,
    /// Such as `lib`, unless it is a bench target. Targets of different kinds may share a name.
    pub(crate) kind: Option<&'static str>,
    pub(crate) executable: PathBuf,
    pub(crate) package_dir: PathBuf,
    /// What cargo adds to the environment of a running benchmark.
    pub(crate) env: Vec<(OsString, OsString)>,
    /// The `OUT_DIR` of each build script of its build, with the package's name.
    pub(crate) out_dirs: Vec<(String, PathBuf)>,
    /// The program and arguments of the `runner` in Cargo's configuration. Empty if there is none.
    pub(crate) runner: Vec<OsString>,
    /// Where the repository's files lay when they were compiled. Without this prefix, a path in the
    /// debug information is relative to the repository.
    pub(crate) source_root: PathBuf,
    /// Whether it was written for another harness. One process then has one `-cpu` value.
    pub(crate) is_adopted: bool,
    /// Whether it is the unit tests of a crate with benchmarks inside. There, `#[benchmark]` also
    /// defines an ignored test, and the first of those takes over the process as `main!` would.
    pub(crate) is_in_library: bool,
    /// Whether it is a revision's build of another side's target.
    pub(crate) is_borrowed: bool,
    /// For the base of a `diff`, whether the head still has this source, or has the target and does not
    /// build it. A benchmark of it that the head lacks was then not deleted.
    pub(crate) is_kept_by_head: bool,
    /// Whether it is the base's second build, in which only the profile is the head's.
    pub(crate) has_head_profile: bool,
    /// Set for a command or a size. The executable then has no harness, and the runner serves it.
    pub(crate) launch: Option<Arc<Launch>>,
}

impl BenchBinary {
    /// One that the user built. It runs in the current directory.
    pub(crate) fn given(path: &Path) -> Result<Self> {
        if !has_harness(path)? {
            bail!("{} is not a testing-b benchmark binary", path.display());
        }
        Ok(Self {
            executable: std::path::absolute(path)?,
            package_dir: ".".into(),
            ..Self::default()
        })
    }

    pub(crate) fn id(&self) -> TargetId {
        TargetId::new(&self.package, &self.target)
    }

    pub(crate) fn is_size(&self) -> bool {
        self.launch.as_ref().is_some_and(|it| it.recipe.is_none())
    }

    pub(super) fn has_benchmarks(&self) -> Result<bool> {
        match self.is_in_library {
            true => has_mark(&self.executable, marks::IN_LIBRARY.as_bytes()),
            false => has_harness(&self.executable),
        }
    }

    /// What goes before a benchmark's name, if other targets have that name too.
    pub(crate) fn prefix(&self) -> String {
        let kind = self.kind.map(|kind| format!("({kind})"));
        format!("{}{}:", self.id(), kind.unwrap_or_default())
    }

    /// The harness's arguments as this binary is to get them, in case they hold a pasted name.
    pub(crate) fn arguments(&self, given: &[String]) -> Vec<String> {
        let prefix = (!self.package.is_empty()).then(|| self.prefix());
        crate::model::pasted::arguments_for(prefix.as_deref(), given)
    }

    /// Has the binary search for the pattern that was meant, since that in `arguments` matches nothing.
    pub(crate) fn suggestion(&self, arguments: &[String]) -> Option<Suggestion> {
        let mut command = self.command();
        command.args(arguments).arg("--bench").env_remove(FLAGS);
        command.env(SUGGEST, "1").stderr(Stdio::null());
        Suggestion::best_in(&child::tie(&mut command).output().ok()?.stdout)
    }

    /// A command that starts the binary as `cargo bench` would: by way of the configured runner, in
    /// its directory and environment.
    pub(crate) fn command(&self) -> Command {
        self.command_from(&self.executable)
    }

    /// The same for `executable`, which is a copy of the binary or another link of it.
    pub(crate) fn command_from(&self, executable: &Path) -> Command {
        let mut words = (self.runner.iter().map(Path::new)).chain([executable]);
        let mut command = Command::new(words.next().unwrap_or(executable));
        command.args(words);
        if self.is_in_library {
            command.args(LIBTEST_ARGUMENTS);
        }
        command
            .current_dir(&self.package_dir)
            .envs(self.env.clone());
        command
    }

    /// How it was linked. `None` if it was built in place.
    pub(crate) fn link_command(&self) -> Option<relink::Link> {
        relink::Link::of(&self.executable)
    }

    /// The same compiled code, linked in the order that `seed` picks. The file stands beside the
    /// binary for as long as its build lives. `None` if the binary was built in place, or not linked by lld.
    pub(crate) fn relinked(&self, partner: &Self, seed: u32) -> Result<Option<PathBuf>> {
        relink::shuffled(&self.executable, &partner.executable, seed)
            .with_context(|| format!("cannot link {} again", self.executable.display()))
    }
}

/// Whether the file is a testing-b binary. Any other would choke on the harness's flags.
fn has_harness(executable: &Path) -> Result<bool> {
    has_mark(executable, marks::HARNESS.as_bytes())
}

fn has_mark(executable: &Path, mark: &[u8]) -> Result<bool> {
    let bytes = fs::read(executable);
    let bytes = bytes.with_context(|| format!("cannot read {}", executable.display()))?;
    Ok(memchr::memmem::find(&bytes, mark).is_some())
}

/// Reads past what libtest prints before the harness takes over: an empty line and `running N tests`.
pub(crate) fn skip_libtest_header(printed: &mut impl BufRead) -> io::Result<()> {
    for start in [b'\n', b'r'] {
        if printed.fill_buf()?.first() == Some(&start) {
            printed.skip_until(b'\n')?;
        }
    }
    Ok(())
}
