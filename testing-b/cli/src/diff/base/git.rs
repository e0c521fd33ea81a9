//! Reads a repository, and writes nothing in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

const SUBMODULE_MODE: &str = "160000 commit ";

pub(super) struct Repository {
    pub(super) root: PathBuf,
}

impl Repository {
    pub(super) fn around(directory: &Path) -> Result<Self> {
        let root =
            run(git(directory).args(["rev-parse", "--show-toplevel"])).with_context(|| {
                format!(
                    "{} is not in a git repository; -base-bin and -head-bin need none",
                    directory.display()
                )
            })?;
        let root = root.trim_end_matches(['\r', '\n']);
        Ok(Self { root: root.into() })
    }

    pub(super) fn commit(&self, revision: &str) -> Result<String> {
        let mut command = git(&self.root);
        command.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        // Two steps, since a suffix would become part of a search such as `:/text`.
        let object = run(command.arg(revision)).and_then(|object| {
            let commit = format!("{}^{{commit}}", object.trim());
            run(git(&self.root).args(["rev-parse", "--verify", "--quiet", &commit]))
        });
        match object {
            Ok(commit) => Ok(commit.trim().to_owned()),
            Err(_) => bail!("git knows no commit `{revision}`; a shallow clone may lack it"),
        }
    }

    /// The files among `patterns` that differ between `commit` and the working tree.
    pub(super) fn changed(&self, commit: &str, patterns: &[&str]) -> Result<Vec<String>> {
        // Unlike `git diff`, this never refreshes the index. It may list a file that was only touched.
        let mut command = git(&self.root);
        command
            .args(["diff-index", "--numstat", commit, "--"])
            .args(patterns);
        let names = run(&mut command)?;
        let names = names.lines().filter(|line| !line.starts_with("0\t0\t"));
        Ok(names
            .filter_map(|line| Some(line.splitn(3, '\t').nth(2)?.to_owned()))
            .collect())
    }

    pub(super) fn has_file(&self, commit: &str, path: &Path) -> Result<bool> {
        let listed = run(git(&self.root).args(["ls-tree", commit, "--"]).arg(path))?;
        Ok(!listed.is_empty())
    }

    /// Writes the files of `commit` and its submodules to `tree`, by way of an index of our own.
    /// `git archive` would leave out what is marked `export-ignore`.
    pub(super) fn export(&self, commit: &str, tree: &Path) -> Result<()> {
        fs::create_dir_all(tree).with_context(|| format!("cannot create {}", tree.display()))?;
        let scratch = tempfile::tempdir_in(tree.parent().unwrap_or(tree))?;
        let mut command = git(&self.root);
        for setting in [
            "sparseCheckout=false",
            "splitIndex=false",
            "fsmonitor=false",
            "hooksPath=/dev/null",
        ] {
            command.arg("-c").arg(format!("core.{setting}"));
        }
        run(command
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
            .arg("--work-tree")
            .arg(tree)
            .args([
                "read-tree",
                "--reset",
                "-u",
                "--no-recurse-submodules",
                commit,
            ]))?;

        let entries = run(git(&self.root).args(["ls-tree", "-r", "-z", commit]))?;
        let submodules = (entries.split('\0'))
            .filter_map(|entry| entry.strip_prefix(SUBMODULE_MODE)?.split_once('\t'));
        for (commit, path) in submodules {
            let root = self.root.join(path);
            // The head builds without a submodule that is not checked out, so the base may too.
            if root.join(".git").exists() {
                (Self { root }.export(commit, &tree.join(path)))
                    .with_context(|| format!("cannot read submodule {path} at {commit}"))?;
            }
        }
        Ok(())
    }
}

fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    // A git hook sets these for its own repository and directory.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    command.arg("-C").arg(directory).stdin(Stdio::null());
    command
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot start git")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
