//! The lines that frame a package's output, as text or as `-json` events.

use std::io::{self, BufRead, Write};
use std::process::ExitStatus;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

pub(super) struct PackageOutput<'a> {
    package: &'a str,
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Event<'a> {
    time: String,
    action: &'a str,
    package: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elapsed: Option<f64>,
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
        output.event("start", None, None)?;
        Ok(output)
    }

    /// Copies a binary's events, less its own start and end: the package has one of each.
    pub(super) fn relay(&self, events: impl BufRead) -> io::Result<()> {
        for line in events.split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
            match serde_json::from_str::<Heading>(&line) {
                Ok(event) if event.test.is_none() && event.action != "output" => {}
                Ok(_) => print(&line)?,
                Err(_) => self.text(&line)?,
            }
        }
        Ok(())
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
        self.event(action, None, Some(seconds))
    }

    fn text(&self, text: &str) -> io::Result<()> {
        if self.json {
            self.event("output", Some(text), None)
        } else {
            print(text)
        }
    }

    fn event(&self, action: &str, output: Option<&str>, elapsed: Option<f64>) -> io::Result<()> {
        if !self.json {
            return Ok(());
        }
        let time = humantime::format_rfc3339_nanos(SystemTime::now()).to_string();
        let event = Event {
            time,
            action,
            package: self.package,
            output,
            elapsed,
        };
        print(&(serde_json::to_string(&event)? + "\n"))
    }
}

pub(super) fn print(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}
