//! A git repository to write files to and run commands in.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{Outcome, command, lasting_directory, tool, workspace};

/// The repository's directory. The space is there to be quoted.
const ROOT: &str = "my repo";

/// A repository. Paths are relative to it, and those that start with `../` are its own too.
pub struct Scratch {
    /// The top of the repository.
    pub root: PathBuf,
    has_registry: bool,
    variables: Vec<(String, OsString)>,
    _temporary: Option<TempDir>,
    _lock: Option<File>,
}

impl Scratch {
    /// Has no package and no commit, and is removed when it is dropped.
    pub fn empty() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let scratch = Self::inside(directory.path());
        Self {
            _temporary: Some(directory),
            ..scratch
        }
    }

    /// Is as empty, but has the same path in every run, and keeps its builds in `../target`. It is
    /// for a project that is slow to build or lives in a static. It lies inside this workspace, so
    /// its manifest needs a `[workspace]`. Whoever else asks for `name` waits.
    pub fn lasting(name: &str) -> Self {
        let directory = lasting_directory(&format!("scratch/{name}"));
        let lock = File::create(directory.with_added_extension("lock")).unwrap();
        lock.lock().unwrap();
        for entry in fs::read_dir(&directory).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                fs::remove_file(path).unwrap();
            } else if !path.ends_with("target") {
                fs::remove_dir_all(path).unwrap();
            }
        }
        let scratch = Self {
            _lock: Some(lock),
            ..Self::inside(&directory)
        };
        let target = scratch.beside("target");
        scratch.with_variable("CARGO_TARGET_DIR", target)
    }

    fn inside(directory: &Path) -> Self {
        // On Windows, the canonical form is one that git and cargo do not take.
        let directory = match cfg!(windows) {
            true => directory.to_owned(),
            false => directory.canonicalize().unwrap(),
        };
        let scratch = Self {
            root: directory.join(ROOT),
            has_registry: false,
            variables: Vec::new(),
            _temporary: None,
            _lock: None,
        };
        scratch.write(".gitignore", "target\nCargo.lock\n");
        scratch.git("init -q -b main");
        scratch
    }

    /// Lets cargo download crates, to the cargo home of whoever runs this. The project gets this
    /// workspace's lockfile, and so the versions that are there already.
    pub fn with_registry(mut self) -> Self {
        self.has_registry = true;
        fs::copy(workspace().join("Cargo.lock"), self.root.join("Cargo.lock")).unwrap();
        self
    }

    /// Sets an environment variable for every command.
    pub fn with_variable(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    /// The path of `../name`.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    /// Writes a file, and the directories above it.
    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// The text of a file.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Writes a shell script. Another process makes the file, since one that a fork by another
    /// thread holds open for writing cannot run.
    pub fn script(&self, path: &str, body: &str) {
        let write =
            r#"mkdir -p "$(dirname "$0")"; printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
        Outcome::of(self.command("sh").args(["-ec", write, path, body])).exits(0);
    }

    /// Runs git with the words of `line`, and returns what it printed.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let mut git = self.command("git");
        git.args("-c user.name=test -c user.email=test@example.invalid".split(' '));
        let outcome = Outcome::of(git.args(line.split(' '))).exits(0);
        outcome.stdout.trim().to_owned()
    }

    /// Commits everything, and tags the commit.
    pub fn commit(&self, tag: &str) {
        self.commit_in(".");
        self.git(&format!("tag {tag}"));
    }

    /// Commits everything in `directory`, which becomes a repository if it is none.
    pub fn commit_in(&self, directory: &str) {
        for line in ["init -q", "add -A", "commit -q --allow-empty -m Change"] {
            self.git(&format!("-C {directory} {line}"));
        }
    }

    /// A program in the repository, free of the settings of whoever runs this one.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = command(program);
        if !self.has_registry {
            command.env("CARGO_HOME", self.beside("cargo-home"));
        }
        (command.current_dir(&self.root)).envs(self.variables.iter().cloned());
        command
    }

    /// `cargo testb` with the words of `line`, and no flag for cargo.
    pub fn tool(&self, line: &str) -> Command {
        let mut command = self.command(tool());
        command.args(line.split_whitespace());
        command
    }

    /// `cargo testb` with the words of `line`, for an unoptimised build.
    pub fn testb(&self, line: &str) -> Command {
        let mut command = self.tool(line);
        (command.args((!self.has_registry).then_some("--offline"))).arg("--profile=dev");
        command
    }

    /// A brief `cargo testb diff` that prints JSON. It has one core, since a spare one would link ahead.
    pub fn diff_command(&self, line: &str) -> Command {
        self.testb(&format!(
            "diff -format=json -budget=100ms -explain=none -jobs=1 {line}"
        ))
    }

    /// Runs [`diff_command`](Self::diff_command).
    pub fn diff(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.diff_command(line))
    }
}
