//! Colour, on a terminal and on a page.
//!
//! A renderer always paints, and writes to [`stdout`], which takes the colour out again for a pipe,
//! a file or `NO_COLOR`.

use std::io::Write;

use anstyle::{AnsiColor, Style};

use crate::results::stats::Trend;

/// What a piece of text means to its reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Good,
    Bad,
    /// Worth a look, but neither good nor bad.
    Notable,
}

impl Tone {
    /// `text` between the escape sequences of this tone.
    pub(crate) fn paint(self, text: &str) -> String {
        let style = match self {
            _ if text.is_empty() => Style::new(),
            Self::Plain => Style::new(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Notable => AnsiColor::Yellow.on_default(),
        };
        format!("{style}{text}{style:#}")
    }

    /// The class that colours an element of a page.
    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Plain => "same",
            Self::Good => "better",
            Self::Bad => "worse",
            Self::Notable => "changed",
        }
    }
}

impl From<Trend> for Tone {
    fn from(trend: Trend) -> Self {
        match trend {
            Trend::Worse => Self::Bad,
            Trend::Better => Self::Good,
            Trend::Changed => Self::Notable,
        }
    }
}

/// Standard output for painted text.
pub(crate) fn stdout() -> impl Write {
    anstream::stdout().lock()
}

/// The parts of `text` between its escape sequences.
pub(crate) fn unpainted(text: &str) -> impl Iterator<Item = &str> {
    anstream::adapter::strip_str(text)
}

/// Prints painted text. A reader that has seen enough and closed the pipe changes no exit code.
pub(crate) fn print(text: &str) -> anyhow::Result<()> {
    let mut out = stdout();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => anyhow::Context::context(written, "cannot write to standard output"),
    }
}
