//! Builds and runs the Go programs in `oracle/`. All of it needs `go` on PATH.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::transcript::Recording;

const EXIT_SET_ASIDE: i32 = 65;

fn go(subcommand: &str) -> Command {
    let mut command = Command::new("go");
    command
        .args([subcommand, "-trimpath", "-buildvcs=false"])
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("oracle"))
        .env("CGO_ENABLED", "0");
    command
}

fn stdout_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .output()
        .context("cannot run `go`; Go 1.26 must be on PATH")?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{stderr}");
    Ok(output.stdout)
}

/// Puts questions of one `kind` to `oracle/probe` and returns an answer for each.
pub fn ask<A: DeserializeOwned>(kind: &str, questions: &[impl Serialize]) -> Result<Vec<A>> {
    let dir = TempDir::new()?;
    let input = dir.path().join("questions.json");
    fs::write(&input, serde_json::to_vec(questions)?)?;
    let output = stdout_of(go("run").args(["./probe", kind]).stdin(File::open(input)?))?;
    let answers: Vec<A> = serde_json::from_slice(&output)?;
    ensure!(answers.len() == questions.len(), "answers are missing");
    Ok(answers)
}

/// The Go interpreter, built on Go's fake clock.
pub struct Oracle {
    binary: PathBuf,
    _dir: TempDir,
}

/// What became of a random scenario.
pub enum Screened {
    /// testing-b must print the same.
    Kept(Recording),
    /// It ran too long or reached the deliberate difference that is named.
    SetAside(String),
}

impl Oracle {
    pub fn build() -> Result<Self> {
        let dir = TempDir::new()?;
        let binary = dir.path().join("oracle");
        stdout_of(go("build").args(["-tags=faketime", "-o"]).arg(&binary))?;
        Ok(Self { binary, _dir: dir })
    }

    /// Plays a scenario, with `extra_args` after its own.
    pub fn record(&self, scenario: &Path, extra_args: &[String]) -> Result<Recording> {
        Recording::capture(self.command(scenario).args(extra_args), unframe)
    }

    /// Plays a scenario under the rules of `oracle/screen.go`.
    pub fn screen(&self, scenario: &Path) -> Result<Screened> {
        let recording = Recording::capture(self.command(scenario).env("SCREEN", "1"), unframe)?;
        Ok(if recording.code == EXIT_SET_ASIDE {
            Screened::SetAside(recording.stderr)
        } else if recording.stderr.starts_with("panic: ") {
            Screened::SetAside("panic".to_owned())
        } else {
            Screened::Kept(recording)
        })
    }

    fn command(&self, scenario: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        command
            .env_clear()
            .env("SCENARIO", scenario)
            // Keeps the number of cores out of scenarios that have no -cpu flag.
            .env("GOMAXPROCS", "1")
            // On a frozen clock, concurrent collection can spin for ever when -cpu is above 1.
            .env("GODEBUG", "gcstoptheworld=2");
        command
    }
}

/// Drops the header that a `faketime` binary puts before each write: a mark, the time, a length.
fn unframe(stream: Vec<u8>) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    let mut rest = stream.as_slice();
    while !rest.is_empty() {
        let frame = || {
            let after_time = rest.strip_prefix(b"\0\0PB")?.get(8..)?;
            let (length, after_header) = after_time.split_first_chunk()?;
            after_header.split_at_checked(u32::from_be_bytes(*length) as usize)
        };
        let (payload, after) = frame().context("the oracle's output is not in faketime frames")?;
        plain.extend_from_slice(payload);
        rest = after;
    }
    Ok(plain)
}
