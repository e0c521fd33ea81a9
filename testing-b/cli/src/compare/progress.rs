//! A line on standard error that says what is running, and how much is done.
//!
//! A terminal has it redrawn in place. A log gets a plain line now and then, so that a long
//! comparison does not look hung. It has counts and no estimate, since one doubtful benchmark can
//! take as long as fifty others.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const ERASE_LINE: &str = "\r\x1b[K";
const BETWEEN_REDRAWS: Duration = Duration::from_millis(100);
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(30);

/// Erases its line when it is dropped.
pub(crate) struct Progress {
    step: String,
    is_terminal: bool,
    last_shown: Mutex<Instant>,
}

impl Progress {
    /// Each line starts with `step`, which may be empty.
    pub(crate) fn new(step: &str) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        Self {
            step: match step {
                "" => String::new(),
                step => format!("{step}, "),
            },
            is_terminal: io::stderr().is_terminal() && !is_dumb,
            last_shown: Mutex::new(Instant::now()),
        }
    }

    pub(crate) fn show(&self, status: impl Display) {
        let mut last_shown = (self.last_shown.lock()).expect("nothing panics with the lock");
        let between = match self.is_terminal {
            true => BETWEEN_REDRAWS,
            false => BETWEEN_LOG_LINES,
        };
        if last_shown.elapsed() < between {
            return;
        }
        *last_shown = Instant::now();
        match self.is_terminal {
            // With wrapping off, since only one line can be erased.
            true => self.draw(&format!("\x1b[?7l{}{status} \x1b[?7h", self.step)),
            false => say!("Progress: {}{status}", self.step),
        }
    }

    /// Says a line that stays.
    pub(crate) fn say(&self, line: &str) {
        self.draw("");
        say!("{line}");
    }

    fn draw(&self, line: &str) {
        if self.is_terminal {
            let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.draw("");
    }
}

/// Rounded up to seconds, or to minutes if there are several.
pub(crate) fn rounded(time: Duration) -> String {
    match time.as_secs_f64().ceil() as u64 {
        seconds @ ..=120 => format!("{}s", seconds.max(1)),
        seconds => format!("{}m", seconds.div_ceil(60)),
    }
}
