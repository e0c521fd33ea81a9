//! A scratch repository with benchmarks, and `cargo testb` run in it as a user would.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use benches::peers::lasting_directory;
use serde_json::Value;

/// The amount of work in the base.
pub(crate) const STEPS: u64 = 100;
/// What `subject/crates.rs` uses. This workspace's lockfile gives their versions.
const CRATES: [&str; 7] = [
    "glob",
    "humantime",
    "indexmap",
    "itoa",
    "regex-lite",
    "semver",
    "serde_json",
];

/// What the head has in `edit.rs`. The default is the base.
#[derive(Default)]
pub(crate) struct Edit<'a> {
    pub(crate) percent_more: u64,
    /// Statements that each iteration of `Compute` runs.
    pub(crate) statements: &'a str,
    /// Text for the top of the file.
    pub(crate) items: &'a str,
}

/// One run of `cargo testb diff` or `versus`.
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) took: Duration,
    pub(crate) results: Vec<Reading>,
}

/// One unit of one benchmark.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) name: String,
    pub(crate) unit: String,
    pub(crate) change: f64,
    pub(crate) verdict: String,
    pub(crate) is_decided: bool,
    pub(crate) fails: bool,
    /// Names of functions.
    pub(crate) causes: Vec<String>,
}

impl Reading {
    pub(crate) fn is_time(&self) -> bool {
        self.unit == "ns/op"
    }
}

pub(crate) struct Project {
    directory: PathBuf,
    tool: PathBuf,
    /// The `-jobs` of each comparison.
    jobs: usize,
    _lock: File,
}

impl Project {
    /// Only the builds of an earlier run are kept.
    pub(crate) fn new(jobs: usize) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        let tool = executable(&root, &["build", "--profile=bench", "-p", "cargo-testb"])?;
        let directory = lasting_directory("sensitivity")?;
        let lock = File::open(&directory)?;
        (lock.try_lock()).with_context(|| format!("another run uses {}", directory.display()))?;
        if directory.join(".git").exists() {
            fs::remove_dir_all(directory.join(".git"))?;
        }
        let project = Self {
            directory,
            tool,
            jobs,
            _lock: lock,
        };
        let target = |name| format!("{{ name = '{name}', path = '{name}.rs', harness = false }}");
        let manifest = format!(
            "package = {{ name = 'subject', edition = '2024' }}\n\
             bench = [{}]\n\
             [dev-dependencies]\n\
             testing-b.path = {:?}\n\
             {}",
            ["steady", "stateful", "crates", "ten", "rivals"]
                .map(target)
                .join(", "),
            root.join("testing-b"),
            CRATES.map(|name| format!("{name} = '*'\n")).concat(),
        );
        for (name, text) in [
            ("Cargo.toml", manifest.as_str()),
            (".gitignore", "target\nCargo.lock\n"),
            ("steady.rs", include_str!("subject/steady.rs")),
            ("stateful.rs", include_str!("subject/stateful.rs")),
            ("crates.rs", include_str!("subject/crates.rs")),
            ("ten.rs", include_str!("subject/ten.rs")),
            ("rivals.rs", include_str!("subject/rivals.rs")),
            ("work.rs", include_str!("subject/work.rs")),
        ] {
            fs::write(project.path().join(name), text)?;
        }
        project.edit(&Edit::default())?;
        for line in [
            "init -q",
            "add .",
            "commit -q --no-gpg-sign --no-verify -m Base",
        ] {
            project.git(line)?;
        }
        fs::copy(root.join("Cargo.lock"), project.path().join("Cargo.lock"))?;
        Ok(project)
    }

    fn path(&self) -> &Path {
        &self.directory
    }

    /// Runs git with the words of `line`, and returns what it printed.
    pub(crate) fn git(&self, line: &str) -> Result<String> {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        git.args(line.split(' ')).current_dir(self.path());
        let output = git
            .stderr(Stdio::inherit())
            .output()
            .context("cannot start git")?;
        ensure!(output.status.success(), "git {line} failed");
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }

    /// The file that `subject/ten.rs` makes when it is first profiled.
    pub(crate) fn profiling_began(&self) -> PathBuf {
        self.path().join("target/profiling-began")
    }

    pub(crate) fn edit(&self, edit: &Edit<'_>) -> Result<()> {
        let text = format!(
            "{}\npub const STEPS: u64 = {};\npub fn extra() {{ {} }}\n",
            edit.items,
            STEPS + STEPS * edit.percent_more / 100,
            edit.statements
        );
        Ok(fs::write(self.path().join("edit.rs"), text)?)
    }

    /// Builds `target` with plain `cargo bench`, and returns the path of a copy called `name`.
    pub(crate) fn binary(&self, target: &str, name: &str, edit: &Edit<'_>) -> Result<String> {
        self.edit(edit)?;
        let arguments = [
            "bench",
            "--no-run",
            "--target-dir=target",
            "--bench",
            target,
        ];
        let kept = self.path().join("target").join(name);
        fs::copy(executable(self.path(), &arguments)?, &kept)?;
        Ok(kept.display().to_string())
    }

    pub(crate) fn diff_binaries(&self, base: &str, head: &str, pattern: &str) -> Result<Outcome> {
        self.diff(&["-base-bin", base, "-head-bin", head, "-bench", pattern])
    }

    pub(crate) fn diff(&self, arguments: &[&str]) -> Result<Outcome> {
        self.compare("diff", arguments)
    }

    /// The exit code and the JSON of one of the tool's commands.
    pub(crate) fn run(&self, command: &str, arguments: &[&str]) -> Result<(i32, Value)> {
        let output = (Command::new(&self.tool).args([command, "-format=json", "-explain=none"]))
            .arg(format!("-jobs={}", self.jobs))
            .args(arguments)
            .current_dir(self.path())
            .env("CARGO_TARGET_DIR", self.path().join("target"))
            .env("PROFILING_BEGAN", self.profiling_began())
            .output()?;
        let answer = output
            .status
            .code()
            .zip(serde_json::from_slice(&output.stdout).ok());
        answer.with_context(|| format!("no verdict: {}", String::from_utf8_lossy(&output.stderr)))
    }

    /// Runs `diff` or `versus`.
    pub(crate) fn compare(&self, command: &str, arguments: &[&str]) -> Result<Outcome> {
        let began = Instant::now();
        let (code, report) = self.run(command, arguments)?;
        let took = began.elapsed();
        ensure!(code < 2, "no verdict: {}", report["errors"]);
        let reading = |result: &Value| {
            Some(Reading {
                name: result["name"].as_str()?.to_owned(),
                unit: result["unit"].as_str()?.to_owned(),
                change: result["change"].as_f64().unwrap_or(f64::INFINITY),
                verdict: result["verdict"].as_str()?.to_owned(),
                is_decided: result["decided"].as_bool()?,
                fails: result["fails"].as_bool()?,
                causes: (result["causes"].as_array()?.iter())
                    .map(|cause| cause["function"].as_str().map(str::to_owned))
                    .collect::<Option<_>>()?,
            })
        };
        let results = report["results"].as_array();
        let results = results.and_then(|results| results.iter().map(reading).collect());
        Ok(Outcome {
            code,
            took,
            results: results.context("the report is malformed")?,
        })
    }
}

/// Runs cargo, and returns the last executable that it built.
fn executable(directory: &Path, arguments: &[&str]) -> Result<PathBuf> {
    let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(arguments)
        .args(["--quiet", "--message-format=json-render-diagnostics"])
        .current_dir(directory)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "cargo {} failed", arguments[0]);
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let built = messages.filter_map(|message| Some(message.ok()?["executable"].as_str()?.into()));
    built.last().context("cargo built no executable")
}
