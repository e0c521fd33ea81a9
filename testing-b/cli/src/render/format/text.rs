//! Text for a terminal: painted, in aligned columns, and within [`WIDTH`] where that can be done.

use super::View;
use crate::render::colour::unpainted;
use crate::render::document::{Block, Document, Table, Text, signed_lines};
use crate::render::number::shortened;

const WIDTH: usize = 100;
const INDENT: &str = "  ";
/// Before the later lines of a sentence in a list.
const HANGING_INDENT: &str = "    ";
const GUTTER: &str = "  ";

pub(in crate::render) fn write(document: &Document, view: &View) -> String {
    let writer = Writer { view, room: WIDTH };
    let mut lines = writer.sentence(&document.title.as_str().into(), "");
    // Sentences stay together, and all else stands between blank lines.
    let mut ends_in_sentence = false;
    let mut add = |more: Vec<String>, is_sentence: bool| {
        if !more.is_empty() {
            let is_joined = lines.is_empty() || (is_sentence && ends_in_sentence);
            lines.extend((!is_joined).then(String::new).into_iter().chain(more));
            ends_in_sentence = is_sentence;
        }
    };
    for block in &document.blocks {
        let is_sentence = matches!(
            block,
            Block::List(_) | Block::Fold { .. } | Block::Command { .. }
        );
        add(writer.block(block), is_sentence);
    }
    // It is never broken, since programs read the last line.
    add(document.conclusion.iter().map(painted).collect(), true);
    lines.into_iter().map(|line| line + "\n").collect()
}

struct Writer<'a> {
    view: &'a View,
    /// How many columns the indentation leaves.
    room: usize,
}

impl Writer<'_> {
    fn blocks(&self, blocks: &[Block]) -> Vec<String> {
        // Lines of source stand right above what is said of them.
        let runs = blocks.chunk_by(|first, _| matches!(first, Block::Diff { .. }));
        let shown = runs.map(|run| Vec::from_iter(run.iter().flat_map(|it| self.block(it))));
        Vec::from_iter(shown.filter(|it| !it.is_empty())).join(&String::new())
    }

    fn block(&self, block: &Block) -> Vec<String> {
        match block {
            Block::Section {
                heading, blocks, ..
            } => {
                let room = self.room - INDENT.len();
                let body = Self { room, ..*self }.blocks(blocks).into_iter();
                let body = body.map(|line| format!("{INDENT}{line}").trim_end().to_owned());
                match body.len() {
                    0 => Vec::new(),
                    _ => self
                        .sentence(heading, HANGING_INDENT)
                        .into_iter()
                        .chain(body)
                        .collect(),
                }
            }
            Block::Fold { instead, .. } => self.sentence(instead, HANGING_INDENT),
            Block::Beside(blocks) => self.blocks(blocks),
            Block::Paragraph(text) => self.sentence(text, ""),
            Block::List(items) => (items.iter())
                .flat_map(|item| self.sentence(item, HANGING_INDENT))
                .collect(),
            Block::Settings(settings) => (settings.iter())
                .map(|(key, value)| printable(&format!("{key}: {value}")))
                .collect(),
            Block::Table(table) => self.table(table),
            Block::Command { purpose, words } => self.command(purpose, words),
            Block::Diff { removed, added } => {
                let most = if self.view.is_verbose {
                    usize::MAX
                } else {
                    self.room
                };
                let lines = signed_lines(removed, added).into_iter();
                Vec::from_iter(
                    lines.map(|(tone, line)| tone.paint(&shortened(&printable(&line), most))),
                )
            }
            Block::Errors(_) | Block::Figure(_) | Block::Flames(_) => Vec::new(),
        }
    }

    fn sentence(&self, text: &Text, indent: &str) -> Vec<String> {
        // Each word is painted by itself, so that a line can end after any.
        let spans = text.0.iter().map(|span| {
            let words = |line: &str| {
                Vec::from_iter(printable(line).split(' ').map(|it| span.tone.paint(it))).join(" ")
            };
            Vec::from_iter(span.words.split('\n').map(words)).join("\n")
        });
        (String::from_iter(spans).lines())
            .flat_map(|line| wrapped(line.split(' '), self.room, indent))
            .collect()
    }

    /// Broken so that a shell still takes it as one command.
    fn command(&self, purpose: &str, words: &[String]) -> Vec<String> {
        const CONTINUATION: &str = " \\";
        let words = Vec::from_iter(words.iter().map(|word| printable(word)));
        let words = [purpose]
            .into_iter()
            .chain(words.iter().map(String::as_str));
        let mut lines = wrapped(words, self.room - CONTINUATION.len(), HANGING_INDENT);
        (lines.iter_mut().rev().skip(1)).for_each(|line| *line += CONTINUATION);
        lines
    }

    fn table(&self, table: &Table) -> Vec<String> {
        if table.rows.is_empty() {
            return Vec::new();
        }
        let headings = Vec::from_iter(table.columns.iter().map(|it| it.heading.clone()));
        let rows = [&headings].into_iter();
        let rows = rows.chain(table.all_rows().map(|row| &row.cells));
        let rows = Vec::from_iter(rows.map(|cells| Vec::from_iter(cells.iter().map(painted))));
        let widest = |at: usize| rows.iter().map(|row| width(&row[at])).max().unwrap_or(0);
        let widths = Vec::from_iter((0..headings.len()).map(widest));
        let kept = |rank| (0..widths.len()).filter(move |at| table.columns[*at].spare <= rank);
        let fits = |rank: &u8| {
            let needed: usize = kept(*rank).map(|at| widths[at] + GUTTER.len()).sum();
            // A log has room, and its reader may have no way to ask for more.
            self.view.is_verbose || !self.view.is_terminal || needed <= self.room + GUTTER.len()
        };
        let most = table.columns.iter().map(|it| it.spare).max().unwrap_or(0);
        let rank = (0..=most).rev().find(fits).unwrap_or(most);
        let line = |cells: &Vec<String>| {
            let mut line = String::new();
            for at in kept(rank) {
                let mut parts = [&cells[at], &" ".repeat(widths[at] - width(&cells[at]))];
                if table.columns[at].kind.is_numeric() {
                    parts.reverse();
                }
                line.extend([parts[0], parts[1], GUTTER]);
            }
            line.trim_end().to_owned()
        };
        let caption = table.caption.iter().flat_map(|it| self.sentence(it, ""));
        let footnotes = table.footnotes.iter().map(|line| printable(line));
        (caption.chain(rows.iter().map(line)).chain(footnotes)).collect()
    }
}

/// A word that is longer than a line stays whole, since it may be a name to paste.
fn wrapped<'a>(words: impl Iterator<Item = &'a str>, room: usize, indent: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if width(line) + 1 + width(word) <= room => line.extend([" ", word]),
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// On one line.
fn painted(text: &Text) -> String {
    (text.0.iter().map(|it| it.tone.paint(&printable(&it.words)))).collect()
}

fn width(painted: &str) -> usize {
    unpainted(painted).flat_map(str::chars).count()
}

/// Keeps a name or a line of source from steering the terminal.
fn printable(words: &str) -> String {
    let plain = words.replace('\t', "    ").replace(char::is_control, " ");
    // GitHub's runner obeys this in the middle of a line of a log.
    plain.replace("##[", "## [")
}
