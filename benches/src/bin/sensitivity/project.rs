//! A scratch repository with benchmarks, and `cargo testb` run in it as a user would.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use benches::peers::build_tool;
use scratch::{Outcome, Scratch, cargo, executable, workspace};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::large;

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
/// The bench targets, each with its source.
const TARGETS: [(&str, &str); 6] = [
    ("cache", include_str!("subject/cache.rs")),
    ("steady", include_str!("subject/steady.rs")),
    ("stateful", include_str!("subject/stateful.rs")),
    ("crates", include_str!("subject/crates.rs")),
    ("ten", include_str!("subject/ten.rs")),
    ("rivals", include_str!("subject/rivals.rs")),
];

/// What the head has in `edit.rs`, which is the library and a module of most targets. The default is the base.
#[derive(Default)]
pub(crate) struct Edit<'a> {
    pub(crate) percent_more: u64,
    /// Statements that each iteration of `Compute` runs.
    pub(crate) statements: &'a str,
    /// Text for the top of the file.
    pub(crate) items: &'a str,
}

impl Edit<'_> {
    /// Only adds work.
    pub(crate) fn more(percent_more: u64) -> Self {
        Self {
            percent_more,
            ..Self::default()
        }
    }
}

/// One run of `cargo testb diff` or `versus`.
pub(crate) struct Comparison {
    pub(crate) code: i32,
    pub(crate) took: Duration,
    pub(crate) results: Vec<Reading>,
}

impl Comparison {
    pub(crate) fn times(&self) -> impl Iterator<Item = &Reading> {
        self.results.iter().filter(|result| result.is_time())
    }

    /// The units of each benchmark. The first is its time.
    pub(crate) fn benchmarks(&self) -> impl Iterator<Item = &[Reading]> {
        self.results.chunk_by(|a, b| a.name == b.name)
    }
}

/// One unit of one benchmark.
#[derive(Clone, Deserialize)]
pub(crate) struct Reading {
    pub(crate) name: String,
    pub(crate) unit: String,
    change: Option<f64>,
    pub(crate) verdict: String,
    pub(crate) decided: bool,
    pub(crate) fails: bool,
    pub(crate) causes: Vec<Cause>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Cause {
    pub(crate) function: String,
    pub(crate) code: String,
}

impl Reading {
    pub(crate) fn is_time(&self) -> bool {
        self.unit == "ns/op"
    }

    /// In percent.
    pub(crate) fn change(&self) -> f64 {
        self.change.unwrap_or(f64::INFINITY)
    }
}

pub(crate) struct Project {
    pub(crate) repo: Scratch,
    tool: PathBuf,
    /// The `-jobs` of each comparison, unless they have the default.
    jobs: Option<usize>,
}

impl Project {
    /// Only the builds of an earlier run are kept.
    pub(crate) fn new(jobs: Option<usize>) -> Self {
        let repo = Scratch::lasting("sensitivity").with_registry();
        let target = |(name, source): (&str, &str)| {
            repo.write(&format!("{name}.rs"), source);
            format!("{{ name = '{name}', path = '{name}.rs', harness = false }}")
        };
        let mut targets = Vec::from(TARGETS.map(target));
        targets.extend(large::TARGETS.map(|(name, count)| target((name, &large::source(count)))));
        let manifest = format!(
            "package = {{ name = 'subject', edition = '2024' }}\n\
             lib = {{ path = 'edit.rs', bench = false }}\n\
             bench = [{}]\n\
             profile.one-unit = {{ inherits = 'bench', codegen-units = 1 }}\n\
             [workspace]\n\
             [dev-dependencies]\n\
             testing-b.path = {:?}\n\
             {}",
            targets.join(", "),
            workspace().join("testing-b"),
            CRATES.map(|name| format!("{name} = '*'\n")).concat(),
        );
        repo.write("Cargo.toml", &manifest)
            .write("work.rs", include_str!("subject/work.rs"));
        let tool = build_tool("bench");
        let project = Self { repo, tool, jobs };
        project.edit(&Edit::default());
        project.repo.commit_in(".");
        project
    }

    /// The file that `subject/ten.rs` makes when it is first profiled.
    pub(crate) fn profiling_began(&self) -> PathBuf {
        self.repo.beside("profiling-began")
    }

    pub(crate) fn edit(&self, edit: &Edit<'_>) {
        let text = format!(
            "{}\npub const STEPS: u64 = {};\npub fn extra() {{ {} }}\n",
            edit.items,
            STEPS + STEPS * edit.percent_more / 100,
            edit.statements
        );
        self.repo.write("edit.rs", &text);
    }

    /// Builds `target` with plain `cargo bench`, and returns the path of a copy called `name`.
    pub(crate) fn binary(&self, target: &str, name: &str, edit: &Edit<'_>) -> Result<String> {
        self.edit(edit);
        let mut build = self.repo.command(cargo());
        let built = executable(build.args(["bench", "--no-run", "--bench", target]));
        let kept = self.repo.beside(name);
        fs::copy(built, &kept)?;
        Ok(kept.display().to_string())
    }

    /// Measures in full, since equal code that is not measured could get no false verdict.
    pub(crate) fn diff_binaries(
        &self,
        base: &str,
        head: &str,
        flags: &[&str],
    ) -> Result<Comparison> {
        let binaries = ["-base-bin", base, "-head-bin", head, "-full"];
        self.compare("diff", &[&binaries, flags].concat())
    }

    /// Compares the working tree with the last commit. An edit counts as the measured code's, also
    /// where a target has it as a module.
    pub(crate) fn diff(&self, arguments: &[&str]) -> Result<Comparison> {
        self.compare("diff", &[&["-benches=own"], arguments].concat())
    }

    /// One of the tool's commands, which prints JSON.
    pub(crate) fn command(&self, command: &str, arguments: &[&str]) -> Command {
        let mut tool = self.repo.command(&self.tool);
        (tool.args([command, "-format=json", "-explain=none"]))
            .args(self.jobs.map(|jobs| format!("-jobs={jobs}")))
            .args(arguments)
            .env("PROFILING_BEGAN", self.profiling_began());
        tool
    }

    /// The exit code and the JSON of such a command.
    pub(crate) fn run(&self, command: &str, arguments: &[&str]) -> Result<(i32, Value)> {
        let outcome = Outcome::of(&mut self.command(command, arguments));
        let answer = outcome.code.zip(serde_json::from_str(&outcome.stdout).ok());
        answer.with_context(|| format!("no verdict: {}", outcome.stderr))
    }

    /// Runs `diff` or `versus`. One that is incomplete only for its doubts is a result like any
    /// other, which the parts count as not passed.
    pub(crate) fn compare(&self, command: &str, arguments: &[&str]) -> Result<Comparison> {
        let began = Instant::now();
        let (code, report) = self.run(command, arguments)?;
        let took = began.elapsed();
        let results = Vec::deserialize(&report["results"]).context("the report is malformed")?;
        let is_whole = report["errors"] == json!([]) && !results.is_empty();
        ensure!(is_whole, "no verdict: {}", report["errors"]);
        Ok(Comparison {
            code,
            took,
            results,
        })
    }
}
