//! How a command ended, and checks of that.

use std::io::{Seek, Write};
use std::process::Command;

use serde_json::Value;

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Outcome {
    /// Runs `command` to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output();
        let output = output.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Runs `command` with `input` on its standard input.
    #[track_caller]
    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        Self::of(command.stdin(file))
    }

    /// Checks the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stderr, self.stdout);
        self
    }

    /// Standard output, as JSON.
    #[track_caller]
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}", self.stderr))
    }

    /// Checks the exit code, and each benchmark's name with its time in the base and the head.
    #[track_caller]
    pub fn is(&self, code: i32, expected: &str) -> &Self {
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
    pub fn notes(&self, text: &str) -> &Self {
        assert_has(&self.report()["notes"].to_string(), text);
        self
    }

    /// Checks that the exit code is 2, and that standard error holds `text`.
    #[track_caller]
    pub fn is_refused(&self, text: &str) {
        assert_eq!(self.code, Some(2), "{}", self.stderr);
        assert_has(&self.stderr, text);
    }

    /// Checks that a plain run passed, and that `Work` took `ns`.
    #[track_caller]
    pub fn ran(&self, ns: u64) {
        let has_result = self.stdout.contains(&format!("BenchmarkWork 1 {ns} ns/op"));
        assert!(
            self.code == Some(0) && has_result,
            "{}{}",
            self.stderr,
            self.stdout
        );
    }

    /// The names of the packages that cargo compiled, sorted.
    pub fn compiled(&self) -> Vec<&str> {
        let names = (self.stderr.lines())
            .filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next());
        let mut names: Vec<_> = names.collect();
        names.sort_unstable();
        names
    }
}

/// Checks that `text` holds `part`, which may lie across a break that a report's width forced: where
/// those fall depends on the length of the paths in it.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    let is_found = text.contains(part) || unwrapped(text).contains(part);
    assert!(is_found, "no {part:?} in:\n{text}");
}

/// Joins each line to the one before, if its first word had no room there.
fn unwrapped(text: &str) -> String {
    const REPORT_WIDTH: usize = 100;
    let lines = Vec::from_iter(text.lines());
    let is_wrapped = |line: &&str, next: &&str| {
        let word = next.split_whitespace().next();
        word.is_some_and(|word| format!("{line} {word}").chars().count() > REPORT_WIDTH)
    };
    let join = |run: &[&str]| Vec::from_iter(run.iter().map(|line| line.trim_start())).join(" ");
    Vec::from_iter(lines.chunk_by(is_wrapped).map(join)).join("\n")
}

#[cfg(test)]
mod tests {
    use super::unwrapped;

    #[test]
    fn only_a_break_that_the_width_forced_is_undone() {
        let path = "p".repeat(97);
        assert_eq!(
            unwrapped(&format!("{path}\n    was")),
            format!("{path} was")
        );
        assert_eq!(unwrapped(&format!("{path}\nis")), format!("{path}\nis"));
        assert_eq!(unwrapped("Old same\nNew worse"), "Old same\nNew worse");
    }
}
