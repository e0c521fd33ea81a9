//! Transcripts: a harness's standard output, normalised, and then a line `exit: CODE`.

use std::io::{Read, Seek};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex_lite::Regex;
use similar::TextDiff;
use wait_timeout::ChildExt;

/// The exit code of both interpreters for a file that they cannot play.
pub const EXIT_BAD_SCENARIO: u8 = 64;

/// Ends a scenario that never would, such as a `loop` that keeps resetting its timer.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// What one run of a scenario produced.
pub struct Recording {
    pub stdout: String,
    pub stderr: String,
    pub code: i32,
}

impl Recording {
    /// Runs an interpreter to its end. `decode` turns what it wrote into plain bytes.
    pub fn capture(command: &mut Command, decode: fn(Vec<u8>) -> Result<Vec<u8>>) -> Result<Self> {
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut child = command
            .stdout(stdout.try_clone()?)
            .stderr(stderr.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot start {command:?}"))?;
        let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
            child.kill()?;
            child.wait()?;
            bail!("the scenario did not end within {TIME_LIMIT:?}");
        };
        let [stdout, stderr] = [stdout, stderr].map(|mut file| -> Result<String> {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            Ok(String::from_utf8(decode(bytes)?)?)
        });
        let (stdout, stderr) = (stdout?, stderr?);
        match status.code() {
            Some(code) if code == i32::from(EXIT_BAD_SCENARIO) => bail!("{}", stderr.trim_end()),
            Some(code) => Ok(Self {
                stdout,
                stderr,
                code,
            }),
            None => bail!("the interpreter ended with {status}\n{stderr}"),
        }
    }

    /// Replaces the three things that no other implementation can reproduce, and adds the code.
    pub fn transcript(&self) -> String {
        static POSITION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^    [\w./\\-]+\.(?:go|s|rs):\d+:").unwrap());
        let mut transcript = String::new();
        for line in self.stdout.split_inclusive('\n') {
            transcript += &match line.get(..5) {
                Some("cpu: ") => "cpu: CPU\n".into(),
                Some("pkg: ") => "pkg: PKG\n".into(),
                _ => POSITION.replace(line, "    FILE:LINE:"),
            };
        }
        transcript + &format!("exit: {}\n", self.code)
    }
}

/// A unified diff, or `None` if the two are the same.
pub fn diff(expected: &str, actual: &str) -> Option<String> {
    (expected != actual).then(|| {
        TextDiff::from_lines(expected, actual)
            .unified_diff()
            .header("expected", "actual")
            .to_string()
    })
}

/// Like [`diff`], for a transcript that was recorded on linux/amd64. On another platform the header
/// lines that describe the machine are left out.
pub fn diff_recorded(recorded: &str, actual: &str) -> Option<String> {
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        return diff(recorded, actual);
    }
    let machine = Regex::new(r"(?m)^(goos|goarch|cpu): .*\n").unwrap();
    diff(
        &machine.replace_all(recorded, ""),
        &machine.replace_all(actual, ""),
    )
}
