//! Colour for text on a terminal.
//!
//! A renderer always paints, and writes to [`stdout`], which takes the colour out again for a pipe,
//! a file or `NO_COLOR`. A `Grid` gives the paint no width.

use std::io::Write;

use anstyle::{AnsiColor, Style};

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
}

/// Standard output for painted text.
pub(crate) fn stdout() -> impl Write {
    anstream::stdout().lock()
}

/// The parts of `text` between its escape sequences.
pub(crate) fn unpainted(text: &str) -> impl Iterator<Item = &str> {
    anstream::adapter::strip_str(text)
}
