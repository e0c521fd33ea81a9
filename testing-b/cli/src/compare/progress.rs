//! A line on standard error that says what is running, with a bar and an estimate.
//!
//! A terminal has it redrawn in place. A log gets a plain line now and then, so that a long
//! comparison does not look hung.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const ERASE_LINE: &str = "\r\x1b[K";
const BAR_WIDTH: usize = 20;
const BETWEEN_REDRAWS: Duration = Duration::from_millis(100);
const BETWEEN_LOG_LINES: Duration = Duration::from_secs(30);

/// Erases its line when it is dropped.
pub(crate) struct Progress {
    step: String,
    is_terminal: bool,
    began: Instant,
    last_shown: Mutex<Option<Instant>>,
}

impl Progress {
    /// Each line starts with `step`, which may be empty.
    pub(crate) fn new(step: &str) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|terminal| terminal == "dumb");
        Self {
            step: if step.is_empty() {
                String::new()
            } else {
                format!("{step}, ")
            },
            is_terminal: io::stderr().is_terminal() && !is_dumb,
            began: Instant::now(),
            last_shown: Mutex::new(None),
        }
    }

    /// `left` is the estimate, if there is one.
    pub(crate) fn show(&self, status: impl Display, left: Option<Duration>) {
        let mut last_shown = self
            .last_shown
            .lock()
            .expect("nothing panics with the lock");
        let is_due = match self.is_terminal {
            true => last_shown.is_none_or(|last| last.elapsed() >= BETWEEN_REDRAWS),
            false => last_shown.unwrap_or(self.began).elapsed() >= BETWEEN_LOG_LINES,
        };
        if !is_due {
            return;
        }
        *last_shown = Some(Instant::now());
        let step = &self.step;
        let estimate = left.map(|left| format!("about {} left, ", rounded(left)));
        let text = format!("{step}{}{status}", estimate.unwrap_or_default());
        if self.is_terminal {
            let bar = left.map(|left| bar(self.began.elapsed(), left));
            // With wrapping off, since only one line can be erased.
            draw(&format!(
                "\x1b[?7l{}{text} \x1b[?7h",
                bar.unwrap_or_default()
            ));
        } else {
            say!("Progress: {text}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_terminal {
            draw("");
        }
    }
}

fn draw(line: &str) {
    let _ = io::stderr().write_all(format!("{ERASE_LINE}{line}").as_bytes());
}

fn bar(spent: Duration, left: Duration) -> String {
    let filled = (spent.div_duration_f64(spent + left) * BAR_WIDTH as f64) as usize;
    format!("[{:BAR_WIDTH$}] ", "#".repeat(filled))
}

/// Rounded up to seconds, or to minutes if there are several.
pub(crate) fn rounded(time: Duration) -> String {
    match time.as_secs_f64().ceil() as u64 {
        seconds @ ..=120 => format!("{}s", seconds.max(1)),
        seconds => format!("{}m", seconds.div_ceil(60)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_is_filled_by_the_share_of_the_time_that_has_passed() {
        let [spent, left] = [50, 150].map(Duration::from_secs);
        assert_eq!(bar(spent, left), "[#####               ] ");
        assert_eq!([rounded(spent), rounded(left)], ["50s", "3m"]);
    }
}
