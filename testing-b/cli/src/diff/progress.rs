//! One line on a terminal that says what is running.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

const ERASE_LINE: &str = "\r\x1b[K";

/// Erases its line when it is dropped.
pub(super) struct Progress {
    is_shown: bool,
}

impl Progress {
    pub(super) fn new() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        Self {
            is_shown: io::stderr().is_terminal() && !is_dumb,
        }
    }

    pub(super) fn show(&self, status: impl Display) {
        // With wrapping off, since only one line can be erased.
        self.write(&format!("{ERASE_LINE}\x1b[?7l{status} \x1b[?7h"));
    }

    fn write(&self, text: &str) {
        if self.is_shown {
            let _ = io::stderr().write_all(text.as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.write(ERASE_LINE);
    }
}
