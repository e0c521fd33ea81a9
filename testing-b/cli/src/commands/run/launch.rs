//! Running one benchmark binary, and learning how it ended.
//!
//! Its exit status does not tell enough, so it is given two files to write to. A binary with an older
//! harness leaves alone what it does not know.

use std::ffi::OsString;
use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};
use testing_b_protocol::instructions::COUNTS_FILE;
use testing_b_protocol::variables::{FLAGS, MATCH_FILE, STATUS_FILE};

use super::output::PackageOutput;
use crate::build::{BenchBinary, skip_libtest_header};
use crate::system::child::Foreground;

pub(super) struct Ending {
    pub(super) status: ExitStatus,
    pub(super) has_match: bool,
    /// The benchmark in which the process ended before its run did. It is empty between benchmarks.
    pub(super) cut_short_in: Option<String>,
}

/// `counts` is a file of the instructions that have been counted.
pub(super) fn run(
    binary: &BenchBinary,
    arguments: &[OsString],
    counts: Option<&Path>,
    output: &PackageOutput,
) -> Result<Ending> {
    let scratch = tempfile::tempdir().context("cannot create a temporary directory")?;
    let [match_file, status_file] = ["match", "status"].map(|name| scratch.path().join(name));
    let mut command = binary.command();
    command.args(arguments).arg("--bench").env_remove(FLAGS);
    command
        .env(MATCH_FILE, &match_file)
        .env(STATUS_FILE, &status_file)
        .envs(counts.map(|file| (COUNTS_FILE, file)));
    // Plain text is not piped, so that the binary sees the terminal and this process stays asleep.
    if output.is_json() || binary.is_in_library {
        command.stdout(Stdio::piped());
    }
    let mut child = Foreground::spawn(&mut command)
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let relayed = child
        .0
        .stdout
        .take()
        .map(BufReader::new)
        .map(|mut printed| {
            if binary.is_in_library {
                skip_libtest_header(&mut printed)?;
            }
            output.relay(printed)
        });
    let status = child.wait()?;
    relayed.transpose()?;
    let running = fs::read(&status_file).unwrap_or_default();
    Ok(Ending {
        status,
        has_match: match_file.exists(),
        cut_short_in: String::from_utf8_lossy(&running)
            .lines()
            .next()
            .map(str::to_owned),
    })
}
