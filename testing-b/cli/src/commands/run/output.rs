//! The lines that frame a package's output, as text or as `-json` events.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};
use std::process::ExitStatus;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::build::CompileFailure;
use crate::system::stdout;

pub(super) struct PackageOutput<'a> {
    package: &'a str,
    json: bool,
}

/// An event of `go test -json`, or of the build before it.
#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    import_path: Option<&'a str>,
    action: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elapsed: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_build: Option<&'a str>,
}

impl<'a> Event<'a> {
    fn new(action: &'a str) -> Self {
        Self {
            action,
            ..Self::default()
        }
    }

    fn print(&self) -> io::Result<()> {
        print(&(serde_json::to_string(self)? + "\n"))
    }
}

/// As much of a binary's event as tells whether it starts or ends the binary.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Heading {
    action: String,
    test: Option<String>,
}

impl<'a> PackageOutput<'a> {
    pub(super) fn start(package: &'a str, json: bool) -> io::Result<Self> {
        let output = Self { package, json };
        output.event(Event::new("start"))?;
        Ok(output)
    }

    pub(super) fn is_json(&self) -> bool {
        self.json
    }

    /// Copies what a binary prints. Its events lose their start and end: the package has one of each.
    pub(super) fn relay(&self, mut printed: impl BufRead) -> io::Result<()> {
        if !self.json {
            return stdout::watched(io::copy(&mut printed, &mut io::stdout())).map(drop);
        }
        for line in printed.split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
            match serde_json::from_str::<Heading>(&line) {
                Ok(event) if event.test.is_none() && event.action != "output" => {}
                Ok(_) => print(&line)?,
                Err(_) => self.text(&line)?,
            }
        }
        Ok(())
    }

    /// Fails the benchmark in which a binary died, or the package if `benchmark` is empty.
    pub(super) fn cut_short(&self, benchmark: &str) -> io::Result<()> {
        let test = Some(benchmark).filter(|name| !name.is_empty());
        self.failure(test, "    the process ended before the run was over")
    }

    /// Says that a benchmark starts, under `-v` or `-json`.
    pub(super) fn begin(&self, name: &str, is_verbose: bool) -> io::Result<()> {
        let test = Some(name);
        self.event(Event {
            test,
            ..Event::new("run")
        })?;
        match is_verbose || self.json {
            true => self.text_of(test, &format!("{name}\n")),
            false => Ok(()),
        }
    }

    /// Prints `line`, which shows `n` iterations and their `values`.
    pub(super) fn result(
        &self,
        name: &str,
        line: &str,
        n: u64,
        values: &BTreeMap<String, f64>,
    ) -> io::Result<()> {
        if !self.json {
            return print(line);
        }
        self.event(Event {
            test: Some(name),
            output: Some(line),
            result: Some(
                serde_json::json!({ "Name": name, "Procs": 1, "N": n, "Metrics": values }),
            ),
            ..Event::new("output")
        })
    }

    pub(super) fn failure(&self, test: Option<&str>, log: &str) -> io::Result<()> {
        self.text_of(
            test,
            &format!("--- FAIL: {}\n", test.unwrap_or(self.package)),
        )?;
        (log.lines()).try_for_each(|line| self.text_of(test, &format!("{line}\n")))?;
        match test {
            Some(_) => self.event(Event {
                test,
                ..Event::new("fail")
            }),
            None => Ok(()),
        }
    }

    pub(super) fn exit_status(&self, status: ExitStatus) -> io::Result<()> {
        // With its colon, `signal: 11` would read as a configuration line.
        self.text(&format!("{status}\n").replace(':', ""))
    }

    pub(super) fn end(&self, passed: bool, elapsed: Duration) -> io::Result<()> {
        let (word, action) = if passed {
            ("ok  ", "pass")
        } else {
            ("FAIL", "fail")
        };
        let seconds = elapsed.as_millis() as f64 / 1e3;
        self.text(&format!("{word}\t{}\t{seconds:.3}s\n", self.package))?;
        self.event(Event {
            elapsed: Some(seconds),
            ..Event::new(action)
        })
    }

    pub(super) fn text(&self, text: &str) -> io::Result<()> {
        self.text_of(None, text)
    }

    fn text_of(&self, test: Option<&str>, text: &str) -> io::Result<()> {
        if !self.json {
            return print(text);
        }
        self.event(Event {
            test,
            output: Some(text),
            ..Event::new("output")
        })
    }

    /// Prints `event` under `-json`, with the time and the package.
    fn event(&self, event: Event<'_>) -> io::Result<()> {
        if !self.json {
            return Ok(());
        }
        let event = Event {
            time: Some(humantime::format_rfc3339_nanos(SystemTime::now()).to_string()),
            package: Some(self.package),
            ..event
        };
        event.print()
    }
}

/// Prints the events that Go has for a package that does not compile. If cargo failed before the
/// compiler could, or in a dependency, the package has no name.
pub(super) fn failed_build(failure: &CompileFailure) -> io::Result<()> {
    let package = failure.package.as_deref().unwrap_or_default();
    let of_build = |action, output| Event {
        import_path: Some(package),
        output,
        ..Event::new(action)
    };
    for line in failure.diagnostics.split_inclusive('\n') {
        of_build("build-output", Some(line)).print()?;
    }
    of_build("build-fail", None).print()?;
    let output = PackageOutput::start(package, true)?;
    output.text(&format!("FAIL\t{package} [build failed]\n"))?;
    output.event(Event {
        elapsed: Some(0.0),
        failed_build: Some(package),
        ..Event::new("fail")
    })
}

pub(super) fn print(text: &str) -> io::Result<()> {
    stdout::watched(io::stdout().write_all(text.as_bytes()))
}
