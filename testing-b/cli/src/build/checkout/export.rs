//! Writes the files of a commit to a directory, as a repository of its own.
//!
//! The export has its own `.git`, which borrows the user's objects and has a copy of the tags. A
//! build script that asks git for the commit or the top level is told of the export, and one that
//! runs `git submodule update` changes nothing but the export.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::git::{Repository, SUBMODULE_MODE, git, line, run};

/// A git directory of the user's: the repository's, or a submodule's.
struct Source {
    git_dir: PathBuf,
    /// Where its files would be in the working tree. They need not be.
    checkout: PathBuf,
}

/// Writes `commit` and its submodules to `tree`.
pub(super) fn export(repository: &Repository, commit: &str, tree: &Path) -> Result<()> {
    let source = Source::checked_out_at(&repository.root)?;
    source.export(commit, tree)
}

/// Makes `tree` a repository at the commit that `checkout` is at, and leaves its files alone.
pub(super) fn make_git_dir_for(checkout: &Path, tree: &Path) -> Result<()> {
    fs::create_dir_all(tree)?;
    let source = Source::checked_out_at(checkout)?;
    let head = line(git(checkout).args(["rev-parse", "--verify", "--quiet", "HEAD"])).ok();
    let earlier = fs::read_to_string(tree.join(".git/HEAD")).unwrap_or_default();
    source.make_git_dir(head.as_deref().unwrap_or("ref: refs/heads/main"), tree)?;
    if head.is_some_and(|head| head != earlier.trim()) {
        run(git(tree).args(["read-tree", "HEAD"]))?;
    }
    Ok(())
}

impl Source {
    fn checked_out_at(checkout: &Path) -> Result<Self> {
        let git_dir = line(git(checkout).args(["rev-parse", "--absolute-git-dir"]))?;
        Ok(Self {
            git_dir: git_dir.into(),
            checkout: checkout.to_owned(),
        })
    }

    /// Git on this source, with `tree` for its working tree.
    fn git(&self, tree: &Path) -> Command {
        let mut command = git(tree);
        command.arg("--git-dir").arg(&self.git_dir);
        command.arg("--work-tree").arg(tree);
        command
    }

    fn export(&self, commit: &str, tree: &Path) -> Result<()> {
        fs::create_dir_all(tree).with_context(|| format!("cannot create {}", tree.display()))?;
        self.make_git_dir(commit, tree)?;
        // The user's repository writes the files, since it knows the filters and can fetch what a
        // partial clone lacks. `git archive` would leave out what is marked `export-ignore`.
        let mut command = self.git(tree);
        for setting in [
            "sparseCheckout=false",
            "splitIndex=false",
            "hooksPath=/dev/null",
        ] {
            command.arg("-c").arg(format!("core.{setting}"));
        }
        command.env("GIT_INDEX_FILE", tree.join(".git/index"));
        run(command.args([
            "read-tree",
            "--reset",
            "-u",
            "--no-recurse-submodules",
            commit,
        ]))?;

        let entries = run(self.git(tree).args(["ls-tree", "-r", "-z", commit]))?;
        let submodules = entries.split('\0').filter_map(|entry| {
            (entry
                .strip_prefix(SUBMODULE_MODE)?
                .strip_prefix("commit ")?)
            .split_once('\t')
        });
        for (commit, path) in submodules {
            let sources = self.sources_of_submodule(path, tree)?;
            let has_commit =
                |source: &&Self| run(source.git(tree).args(["cat-file", "-e", commit])).is_ok();
            // The head builds without a submodule that was never fetched, so a revision may too.
            if let Some(source) = sources.iter().find(has_commit).or(sources.first()) {
                (source.export(commit, &tree.join(path)))
                    .with_context(|| format!("cannot read submodule {path} at {commit}"))?;
            }
        }
        Ok(())
    }

    fn make_git_dir(&self, commit: &str, tree: &Path) -> Result<()> {
        let format = line(self.git(tree).args(["rev-parse", "--show-object-format"]))?;
        let mut init = git(tree);
        init.env("GIT_DEFAULT_REF_FORMAT", "files");
        run(init.args(["init", "--template=", "--object-format", &format]))?;

        let own = tree.join(".git");
        let objects = self.path_of("objects", tree)?;
        fs::write(
            own.join("objects/info/alternates"),
            format!("{}\n", objects.display()),
        )?;
        write_if_changed(&own.join("HEAD"), &format!("{commit}\n"))?;
        let list = [
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/tags",
        ];
        write_if_changed(&own.join("packed-refs"), &run(self.git(tree).args(list))?)?;
        let shallow = self.path_of("shallow", tree)?;
        if shallow.exists() {
            fs::copy(shallow, own.join("shallow"))?;
        }
        Ok(())
    }

    /// Where git keeps `name`, which a linked worktree may share with the main one.
    fn path_of(&self, name: &str, tree: &Path) -> Result<PathBuf> {
        Ok(tree.join(line(self.git(tree).args([
            "rev-parse",
            "--git-path",
            name,
        ]))?))
    }

    /// The git directories that may hold the submodule at `path` of `tree`. A submodule keeps its
    /// name when it is moved, and its git directory when it is removed.
    fn sources_of_submodule(&self, path: &str, tree: &Path) -> Result<Vec<Self>> {
        let mut checkouts = vec![self.checkout.join(path)];
        let mut sources = Vec::new();
        if let Some((name, _)) = submodules_in(tree).iter().find(|(_, at)| at == path) {
            let now = submodules_in(&self.checkout)
                .into_iter()
                .find(|(other, _)| other == name);
            checkouts.extend(now.map(|(_, path)| self.checkout.join(path)));
            let common = tree.join(line(
                self.git(tree).args(["rev-parse", "--git-common-dir"]),
            )?);
            let kept = [&self.git_dir, &common].map(|git_dir| git_dir.join("modules").join(name));
            sources.extend(
                kept.into_iter()
                    .filter(|path| path.exists())
                    .map(|git_dir| Self {
                        git_dir,
                        checkout: checkouts[checkouts.len() - 1].clone(),
                    }),
            );
        }
        for checkout in checkouts.iter().filter(|path| path.join(".git").exists()) {
            sources.push(Self::checked_out_at(checkout)?);
        }
        Ok(sources)
    }
}

/// A build script may watch the file.
fn write_if_changed(path: &Path, text: &str) -> std::io::Result<()> {
    match fs::read_to_string(path) {
        Ok(earlier) if earlier == text => Ok(()),
        _ => fs::write(path, text),
    }
}

/// The name and the path of each submodule that the `.gitmodules` of `directory` lists.
fn submodules_in(directory: &Path) -> Vec<(String, String)> {
    let query = [
        "config",
        "--file=.gitmodules",
        "-z",
        "--get-regexp",
        r"\.path$",
    ];
    let listed = run(git(directory).args(query)).unwrap_or_default();
    let entry = |entry: &str| {
        let (name, path) = entry.strip_prefix("submodule.")?.split_once(".path\n")?;
        Some((name.to_owned(), path.to_owned()))
    };
    listed.split('\0').filter_map(entry).collect()
}
