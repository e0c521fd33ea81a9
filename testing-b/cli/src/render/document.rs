//! A result as headings, tables and sentences, in no format yet.
//!
//! All of its text is plain: each writer in `format/` escapes it in its own way.

use std::fmt;
use std::ops::Add;

use maud::Markup;

use super::colour::Tone;

#[derive(Default)]
pub(crate) struct Document {
    /// What it is about. It may be empty.
    pub(super) title: String,
    /// The answer in one line. It stands where it is seen first: last in a terminal, else on top.
    pub(super) conclusion: Option<Text>,
    pub(super) blocks: Vec<Block>,
    /// The findings again, for a format that shows them beside the source.
    pub(super) annotations: Vec<Annotation>,
}

pub(super) struct Annotation {
    pub(super) tone: Tone,
    pub(super) place: Option<Place>,
    pub(super) title: String,
    pub(super) message: String,
}

/// A line of the repository's source.
#[derive(Clone)]
pub(super) struct Place {
    /// None for the working tree.
    pub(super) commit: Option<String>,
    /// From the top of the repository.
    pub(super) file: String,
    pub(super) line: Option<u64>,
}

pub(super) enum Block {
    /// It is left out of a format that shows none of its blocks.
    Section {
        /// What a [`Link::Anchor`] calls it.
        id: Option<String>,
        heading: Text,
        blocks: Vec<Block>,
    },
    /// Blocks that are hidden until the reader asks.
    Fold {
        summary: Text,
        /// What a format that cannot hide them shows in their place. It may be empty.
        instead: Text,
        blocks: Vec<Block>,
    },
    /// Blocks that stand side by side where there is room.
    Beside(Vec<Block>),
    Paragraph(Text),
    List(Vec<Text>),
    /// Keys and their values, such as `goos: linux`.
    Settings(Vec<(String, String)>),
    Table(Table),
    /// A command to paste, with its words quoted for a shell.
    Command {
        purpose: &'static str,
        words: Vec<String>,
    },
    /// Lines of source, each as it stands in its file.
    Diff {
        removed: Vec<String>,
        added: Vec<String>,
    },
    /// Messages with their line breaks. Text leaves them out, since standard error has them.
    Errors(Vec<String>),
    /// A picture, or the words on how to read one. Only a page shows it.
    Figure(Markup),
    /// A figure that `flames.js` draws.
    Flames(Markup),
}

impl Block {
    pub(super) fn section(heading: impl Into<Text>, blocks: Vec<Self>) -> Self {
        Self::Section {
            id: None,
            heading: heading.into(),
            blocks,
        }
    }

    pub(super) fn fold(summary: impl Into<Text>, blocks: Vec<Self>) -> Self {
        Self::Fold {
            summary: summary.into(),
            instead: Text::default(),
            blocks,
        }
    }

    pub(super) fn list<T: Into<Text>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(T::into).collect())
    }
}

/// The lines of a [`Block::Diff`] after their signs, without the indentation that they share.
pub(super) fn signed_lines(removed: &[String], added: &[String]) -> Vec<(Tone, String)> {
    let indent = |line: &String| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = removed.iter().chain(added).map(indent).min().unwrap_or(0);
    let signed = |sign, line: &String| format!("{sign} {}", line[shared..].trim_end());
    let removed = removed.iter().map(|line| (Tone::Bad, signed('-', line)));
    let added = added.iter().map(|line| (Tone::Good, signed('+', line)));
    let printable = |line: String| line.replace('\t', "    ").replace(char::is_control, " ");
    Vec::from_iter(
        removed
            .chain(added)
            .map(|(tone, line)| (tone, printable(line))),
    )
}

/// A table without rows is left out.
#[derive(Default)]
pub(super) struct Table {
    pub(super) caption: Option<Text>,
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Row>,
    /// A last row that sums up the others.
    pub(super) total: Option<Row>,
    pub(super) footnotes: Vec<String>,
}

impl Table {
    pub(super) fn new<'a>(
        columns: impl IntoIterator<Item = (&'a str, Kind)>,
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let column = |(heading, kind)| Column::new(heading, kind);
        Self {
            columns: columns.into_iter().map(column).collect(),
            rows: rows.into_iter().collect(),
            ..Self::default()
        }
    }

    pub(super) fn all_rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().chain(&self.total)
    }
}

pub(super) struct Column {
    pub(super) heading: Text,
    pub(super) kind: Kind,
    /// In a terminal, a line that is too long does without the columns that have the highest, down to those with 0.
    pub(super) spare: u8,
}

impl Column {
    pub(super) fn new(heading: impl Into<Text>, kind: Kind) -> Self {
        let heading = heading.into();
        Self {
            heading,
            kind,
            spare: 0,
        }
    }
}

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// What each row is about.
    Name,
    Words,
    Number,
    /// The number that a reader looks for first.
    Change,
}

impl Kind {
    pub(super) fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Change)
    }
}

#[derive(Default)]
pub(super) struct Row {
    /// One for each column.
    pub(super) cells: Vec<Text>,
    /// What a [`Link::Anchor`] calls it.
    pub(super) id: Option<String>,
    /// It fails the gate.
    pub(super) fails: bool,
    /// A small picture at its end. Only a page shows it.
    pub(super) plot: Option<Markup>,
}

impl Row {
    pub(super) fn new<T: Into<Text>>(cells: impl IntoIterator<Item = T>) -> Self {
        Self {
            cells: cells.into_iter().map(T::into).collect(),
            ..Self::default()
        }
    }
}

/// A sentence or a cell. `+` joins two, and `Display` gives the words alone.
#[derive(Clone, Default)]
pub(super) struct Text(pub(super) Vec<Span>);

#[derive(Clone)]
pub(super) struct Span {
    pub(super) words: String,
    pub(super) style: Style,
    pub(super) tone: Tone,
    pub(super) link: Option<Link>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Plain,
    Strong,
    /// A benchmark, a function or a path, which breaks into lines only between its parts.
    Name,
    /// Small print.
    Aside,
    /// The name of the series that has this colour in the plots.
    Series(usize),
}

#[derive(Clone)]
pub(super) enum Link {
    /// A place on the same page.
    Anchor(String),
    Source(Place),
}

impl Text {
    pub(super) fn styled(words: impl Into<String>, style: Style) -> Self {
        Self(vec![Span {
            words: words.into(),
            style,
            tone: Tone::Plain,
            link: None,
        }])
    }

    pub(super) fn name(words: impl Into<String>) -> Self {
        Self::styled(words, Style::Name)
    }

    pub(super) fn strong(words: impl Into<String>) -> Self {
        Self::styled(words, Style::Strong)
    }

    /// Adds small print after a space.
    pub(super) fn aside(self, words: impl AsRef<str>) -> Self {
        self + Self::styled(
            format!(" {}", words.as_ref().trim()).trim_end(),
            Style::Aside,
        )
    }

    pub(super) fn toned(mut self, tone: Tone) -> Self {
        self.0.iter_mut().for_each(|span| span.tone = tone);
        self
    }

    pub(super) fn linked(mut self, link: Option<Link>) -> Self {
        self.0.iter_mut().for_each(|span| span.link = link.clone());
        self
    }

    /// The tone that it starts in.
    pub(super) fn tone(&self) -> Tone {
        self.0.first().map_or(Tone::Plain, |span| span.tone)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(|span| span.words.is_empty())
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Self::styled(words, Style::Plain)
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        Self::styled(words, Style::Plain)
    }
}

impl<T: Into<Self>> Add<T> for Text {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.iter()).try_for_each(|span| out.write_str(&span.words))
    }
}
