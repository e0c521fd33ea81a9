//! A scratch repository, and the command's results in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const PACKAGE: &str = "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n";
/// Ends in the table of dev-dependencies.
pub(crate) const BENCH: &str = "[[bench]]\nname = 'work'\nharness = false\n[dev-dependencies]\ntesting-b.path = '../harness'\n";

/// A repository with the package `app`, and the stub harness beside it.
pub(crate) struct Scratch {
    pub(crate) root: PathBuf,
    _directory: TempDir,
}

impl Scratch {
    /// The library's `NS` is 100. There is no benchmark, and no commit.
    pub(crate) fn without_benchmarks() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let scratch = Self {
            root: directory.path().canonicalize().unwrap().join("my repo"),
            _directory: directory,
        };
        scratch.write(".gitignore", "target\nCargo.lock\n");
        scratch.write("Cargo.toml", PACKAGE);
        scratch.cost(100);
        scratch.library(
            "../harness",
            "testing-b",
            include_str!("../data/stub-harness.rs"),
        );
        scratch.git("init -q -b main");
        scratch
    }

    /// With the target `work`, whose benchmark `Work` takes the library's `NS`.
    pub(crate) fn new() -> Self {
        let scratch = Self::without_benchmarks();
        scratch.manifest("");
        scratch.bench("work", "Work", "app::NS");
        scratch
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub(crate) fn script(&self, path: &str, body: &str) {
        self.write(path, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The manifest with the target `work`, and `more` after its dev-dependencies.
    pub(crate) fn manifest(&self, more: &str) {
        self.write("Cargo.toml", &format!("{PACKAGE}{BENCH}{more}"));
    }

    /// Sets the library's `NS`.
    pub(crate) fn cost(&self, ns: impl std::fmt::Display) {
        self.write("src/lib.rs", &constant(ns));
    }

    pub(crate) fn bench(&self, target: &str, name: &str, ns: &str) {
        self.write(&format!("benches/{target}.rs"), &bench(name, ns));
    }

    pub(crate) fn library(&self, directory: &str, name: &str, source: &str) {
        self.write(
            &format!("{directory}/Cargo.toml"),
            &PACKAGE.replace("app", name),
        );
        self.write(&format!("{directory}/src/lib.rs"), source);
    }

    /// Runs git with the words of `line`, and returns what it printed.
    pub(crate) fn git(&self, line: &str) -> String {
        let mut git = self.command("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        let output = git.args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Commits everything, and tags the commit.
    pub(crate) fn commit(&self, tag: &str) {
        self.commit_in(".");
        self.git(&format!("tag {tag}"));
    }

    pub(crate) fn commit_in(&self, directory: &str) {
        for line in ["init -q", "add -A", "commit -q --allow-empty -m Change"] {
            self.git(&format!("-C {directory} {line}"));
        }
    }

    /// A program in the repository, free of the settings of whoever runs the tests.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            let starts = [
                "CARGO_",
                "GIT_",
                "TESTING_B_",
                "RUSTFLAGS",
                "RUSTC_WRAPPER",
                "LD_LIBRARY_PATH",
            ];
            if starts.iter().any(|start| text.starts_with(start)) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .env("CARGO_HOME", self.root.with_file_name("cargo-home"))
            .env("CARGO_INCREMENTAL", "0")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_ALLOW_PROTOCOL", "file");
        command
    }

    /// `cargo testb` with the words of `line`.
    pub(crate) fn testb(&self, line: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cargo-testb"));
        command
            .args(line.split_whitespace())
            .args(["--offline", "--profile=dev"]);
        command
    }

    pub(crate) fn diff_command(&self, line: &str) -> Command {
        self.testb(&format!(
            "diff -format=json -budget=100ms -explain=none {line}"
        ))
    }

    pub(crate) fn diff(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.diff_command(line))
    }
}

pub(crate) fn constant(ns: impl std::fmt::Display) -> String {
    format!("pub const NS: u64 = {ns};\n")
}

/// The source of a target with one benchmark.
pub(crate) fn bench(name: &str, ns: &str) -> String {
    format!("fn main() {{ testing_b::main(&[(\"{name}\", {ns})]) }}\n")
}

/// How the command ended.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn of(command: &mut Command) -> Self {
        let Output {
            status,
            stdout,
            stderr,
        } = command.output().unwrap();
        Self {
            code: status.code(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }

    pub(crate) fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}", self.stderr))
    }

    /// Checks the exit code, and each benchmark's name with its time in the base and the head.
    #[track_caller]
    pub(crate) fn is(&self, code: i32, expected: &str) -> &Self {
        let report = self.report();
        let times = (report["results"].as_array().unwrap().iter())
            .filter(|result| result["unit"] == "ns/op")
            .map(|result| {
                let name = result["name"].as_str().unwrap().replace("Benchmark", "");
                let [base, head] = ["base", "head"].map(|side| result[side].as_f64().unwrap());
                format!("{name} {base:.0} {head:.0}")
            });
        let times = times.collect::<Vec<_>>().join(", ");
        assert_eq!(
            (self.code, &*times),
            (Some(code), expected),
            "{}{}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// Checks that the report's notes hold `text`.
    #[track_caller]
    pub(crate) fn notes(&self, text: &str) -> &Self {
        let notes = self.report()["notes"].to_string();
        assert!(notes.contains(text), "no {text:?} in {notes}");
        self
    }

    #[track_caller]
    pub(crate) fn is_refused(&self, text: &str) {
        assert_eq!(self.code, Some(2), "{}", self.stderr);
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
    }

    /// Checks that a plain run passed, and that `Work` took `ns`.
    #[track_caller]
    pub(crate) fn ran(&self, ns: u64) {
        let has_result = self.stdout.contains(&format!("BenchmarkWork 1 {ns} ns/op"));
        assert!(
            self.code == Some(0) && has_result,
            "{}{}",
            self.stderr,
            self.stdout
        );
    }

    /// The names of the packages that cargo compiled, sorted.
    pub(crate) fn compiled(&self) -> Vec<&str> {
        let names = (self.stderr.lines())
            .filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next());
        let mut names: Vec<_> = names.collect();
        names.sort_unstable();
        names
    }
}

/// Waits for something that another process does.
pub(crate) fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut attempts = (0..12_000).map(|_| {
        std::thread::sleep(Duration::from_millis(10));
        attempt()
    });
    attempts.find_map(|found| found).expect("it never happened")
}
