//! Reads the user's repository, and writes nothing in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::system::files;

pub(crate) struct Repository {
    /// The top of the working tree.
    pub(crate) root: PathBuf,
}

impl Repository {
    pub(in crate::build) fn around(directory: &Path) -> Result<Self> {
        let root = line(git(directory).args(["rev-parse", "--show-toplevel"]));
        let root = root.with_context(|| {
            format!(
                "{} is not in a git repository; -base-bin and -head-bin need none",
                directory.display()
            )
        })?;
        let root = files::real(Path::new(&root));
        Ok(Self { root })
    }

    /// What git prints for `arguments`, which must only read.
    pub(crate) fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<String> {
        run(git(&self.root).args(arguments))
    }

    /// The full id of the commit that `revision` names.
    pub(crate) fn commit(&self, revision: &str) -> Result<String> {
        let parse = |name: &str| {
            let flags = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
            line(git(&self.root).args(flags).arg(name))
        };
        // Two steps, since a suffix would become part of a search such as `:/text`.
        match parse(revision).and_then(|object| parse(&format!("{object}^{{commit}}"))) {
            Ok(commit) if commit.bytes().all(|byte| byte.is_ascii_hexdigit()) => Ok(commit),
            _ if parse("HEAD").is_err() => {
                bail!("there is no commit to compare with yet; make one")
            }
            _ => bail!("git knows no commit `{revision}`; a shallow clone may lack it"),
        }
    }

    /// The commit at which two revisions parted.
    pub(crate) fn merge_base(&self, one: &str, other: &str) -> Result<String> {
        let commits = [self.commit(one)?, self.commit(other)?];
        let base = line(git(&self.root).arg("merge-base").args(commits)).ok();
        base.with_context(|| {
            format!("`{one}` and `{other}` have no common ancestor; a shallow clone may lack it")
        })
    }

    /// Whether `commit` is the one that is checked out, or an ancestor of it.
    pub(in crate::build) fn is_in_history(&self, commit: &str) -> bool {
        (self.run(&["merge-base", "--is-ancestor", commit, "HEAD"])).is_ok()
    }

    pub(super) fn is_tracked(&self, path: &Path) -> Result<bool> {
        Ok(!self
            .run(&[Path::new("ls-files"), Path::new("--"), path])?
            .is_empty())
    }

    /// What `git ls-files` lists with `flags`, under the usual rules for what is ignored.
    pub(in crate::build) fn files(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let mut git = git(&self.root);
        let listed = output(
            git.args(["ls-files", "-z", "--exclude-standard"])
                .args(flags),
        )?;
        let names = listed.split(|byte| *byte == 0).filter(|it| !it.is_empty());
        let names = names.map(|it| it.strip_suffix(b"/").unwrap_or(it));
        #[cfg(unix)]
        let paths = names.map(|it| <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(it).into());
        #[cfg(not(unix))]
        let paths = names.map(|it| String::from_utf8_lossy(it).into_owned().into());
        Ok(paths.collect())
    }

    /// The files that match `patterns` and differ between two commits, or one and the working tree.
    pub(in crate::build) fn changed<'a>(
        &self,
        commits: impl Iterator<Item = &'a String>,
        patterns: &[&str],
    ) -> Result<Vec<PathBuf>> {
        let commits = Vec::from_iter(commits.map(String::as_str));
        // Unlike `git diff`, these never refresh the index. They may list a file that was only touched.
        let command = if commits.len() == 2 {
            "diff-tree"
        } else {
            "diff-index"
        };
        let listed = self.run(
            &[
                &[command, "-r", "--numstat"],
                &commits[..],
                &["--"],
                patterns,
            ]
            .concat(),
        )?;
        let changed = listed.lines().filter(|line| !line.starts_with("0\t0\t"));
        Ok(changed
            .filter_map(|line| Some(line.splitn(3, '\t').nth(2)?.into()))
            .collect())
    }

    /// The tracked files of the working tree and its submodules, relative to the root.
    pub(in crate::build) fn tracked(&self) -> Result<Vec<PathBuf>> {
        let mut tracked = Vec::new();
        for entry in self.run(&["ls-files", "--stage", "-z"])?.split('\0') {
            let Some((details, path)) = entry.split_once('\t') else {
                continue;
            };
            let root = self.root.join(path);
            if details.starts_with(SUBMODULE_MODE) && root.join(".git").exists() {
                let inner = Self { root }.tracked()?;
                tracked.extend(inner.iter().map(|file| Path::new(path).join(file)));
            } else {
                tracked.push(path.into());
            }
        }
        Ok(tracked)
    }
}

/// What git lists in place of a file's mode.
pub(super) const SUBMODULE_MODE: &str = "160000 ";

pub(super) fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    // A git hook sets these for its own repository and directory.
    for variable in ["DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR"] {
        command.env_remove(format!("GIT_{variable}"));
    }
    command.arg("--no-optional-locks").arg("-C").arg(directory);
    command.args(["-c", "core.fsmonitor=false"]);
    crate::system::child::tie(command.stdin(Stdio::null()));
    command
}

pub(super) fn run(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&output(command)?).into_owned())
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot start git")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

/// The one line that `command` prints.
pub(super) fn line(command: &mut Command) -> Result<String> {
    Ok(run(command)?.trim_end_matches(['\r', '\n']).to_owned())
}
