//! GitHub's Markdown, for a job summary or a comment.

use maud::html;

use super::View;
use crate::render::document::{Block, Document, Link, Style, Table, Text, signed_lines};
use crate::render::number::shortened;

/// Shows as nothing.
const WORD_JOINER: char = '\u{2060}';
/// GitHub refuses a comment of more than 65,536 characters. This leaves room for a few lines around.
const MOST_BYTES: usize = 60_000;
/// A message may have this many characters for each row that a table may have.
const CHARACTERS_A_ROW: usize = 100;

pub(in crate::render) fn write(document: &Document, view: &View) -> String {
    let mut writer = Writer {
        view,
        most: usize::MAX,
        most_folded: usize::MAX,
    };
    loop {
        let text = writer.document(document);
        if view.is_verbose || text.len() <= MOST_BYTES || writer.most == 1 {
            return text;
        }
        // What is folded gives way first.
        let fewer = |most: usize| most.min(1000) * 3 / 4;
        match writer.most_folded {
            0 => writer.most = fewer(writer.most),
            most => writer.most_folded = fewer(most),
        }
    }
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    view: &'a View,
    /// How many rows of a table, items of a list and sections in a row are written.
    most: usize,
    /// The same within a fold.
    most_folded: usize,
}

impl Writer<'_> {
    fn document(self, document: &Document) -> String {
        let title = self.inline(&document.title.as_str().into());
        let top = match &document.conclusion {
            Some(conclusion) => format!("**{}** ({title})", self.inline(conclusion)),
            None => title,
        };
        paragraphs([top, self.blocks(&document.blocks)]) + "\n"
    }

    /// Writes as many of `items` as it may, and counts the others.
    fn limited<T>(self, items: &[T], between: &str, write: impl Fn(&T) -> String) -> String {
        let shown = items.iter().take(self.most).map(write);
        let shown = Vec::from_iter(shown.filter(|it| !it.is_empty())).join(between);
        let rest = items.len().checked_sub(self.most).filter(|rest| *rest > 0);
        let rest = rest.map(|it| format!("{it} more did not fit here. `-v` and `-html` have all."));
        paragraphs([shown].into_iter().chain(rest))
    }

    fn blocks(self, blocks: &[Block]) -> String {
        let is_section = |block: &Block| matches!(block, Block::Section { .. });
        let runs = blocks.chunk_by(|a, b| is_section(a) && is_section(b));
        paragraphs(runs.map(|run| match run {
            [only] => self.block(only),
            _ => self.limited(run, "\n\n", |it| self.block(it)),
        }))
    }

    fn block(self, block: &Block) -> String {
        let around = |before: String, body: String, after: &str| match body.is_empty() {
            true => body,
            false => paragraphs([before, body, after.to_owned()]),
        };
        match block {
            Block::Section {
                heading, blocks, ..
            } => around(
                format!("#### {}", self.inline(heading)),
                self.blocks(blocks),
                "",
            ),
            Block::Fold {
                summary, blocks, ..
            } => {
                // A summary is HTML, in which Markdown is not read.
                let summary = html! { summary { (unmentioned(&summary.to_string())) } };
                let most = self.most_folded;
                let body = Self { most, ..self }.blocks(blocks);
                around(format!("<details>{}", summary.0), body, "</details>")
            }
            Block::Beside(blocks) => self.blocks(blocks),
            Block::Paragraph(text) => line(&self.inline(text)),
            Block::List(items) => self.limited(items, "\n", |it| self.item(it)),
            Block::Settings(settings) => self.limited(settings, "\n", |(key, value)| {
                self.item(&format!("{key}: {value}").into())
            }),
            Block::Table(table) => self.table(table),
            Block::Command { purpose, words } => {
                paragraphs([escape(purpose), fenced("text", &words.join(" "))])
            }
            Block::Diff { removed, added } => {
                let lines = signed_lines(removed, added).into_iter();
                let lines = Vec::from_iter(lines.map(|(_, line)| self.shortened(&line)));
                fenced("diff", &lines.join("\n"))
            }
            Block::Errors(messages) => self.limited(messages, "\n\n", |message| {
                fenced("text", &format!("Error: {}", self.shortened(message)))
            }),
            Block::Figure(_) | Block::Flames(_) => String::new(),
        }
    }

    fn item(self, text: &Text) -> String {
        format!("- {}", line(&self.inline(text)))
    }

    fn table(self, table: &Table) -> String {
        if table.rows.is_empty() {
            return String::new();
        }
        let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let columns = table.columns.iter();
        let rule = |is_numeric| if is_numeric { "--:" } else { ":--" }.to_owned();
        let mut lines = vec![
            row(columns.clone().map(|it| self.inline(&it.heading)).collect()),
            row(columns.map(|it| rule(it.kind.is_numeric())).collect()),
        ];
        if self.most == 0 {
            lines.clear();
        }
        lines.push(self.limited(&Vec::from_iter(table.all_rows()), "\n", |it| {
            row(it.cells.iter().map(|cell| self.inline(cell)).collect())
        }));
        let caption = table.caption.iter().map(|it| line(&self.inline(it)));
        let footnotes = table.footnotes.iter().map(|note| escape(note));
        paragraphs(caption.chain([lines.join("\n")]).chain(footnotes))
    }

    fn inline(self, text: &Text) -> String {
        let spans = text.0.iter().map(|span| {
            let words = escape(&self.shortened(&span.words));
            match (&span.link, span.style) {
                (Some(Link::Source(place)), _) => {
                    format!("[{words}]({})", self.view.address(place))
                }
                (_, Style::Strong) => format!("**{words}**"),
                _ => words,
            }
        });
        String::from_iter(spans).trim().to_owned()
    }

    fn shortened(self, words: &str) -> String {
        shortened(words, self.most.max(5).saturating_mul(CHARACTERS_A_ROW))
    }
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

/// Within a fence that is longer than any run of backticks in it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// A whole line, whose start must not open a list or a rule.
fn line(escaped: &str) -> String {
    let rest = escaped.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &escaped[..escaped.len() - rest.len()];
    let marks = match digits {
        "" => ['-', '+'],
        _ => ['.', ')'],
    };
    let backslash = if rest.starts_with(marks) { "\\" } else { "" };
    format!("{digits}{backslash}{rest}")
}

/// For a table cell or the middle of a line.
fn escape(words: &str) -> String {
    let mut escaped = String::new();
    for c in unmentioned(words).chars() {
        escaped.extend("\\`*_[]|~$".contains(c).then_some('\\'));
        escaped.push(c);
    }
    html! { (escaped) }.into_string()
}

/// On one line, and so that it mentions nobody and links no issue, which a backslash does not prevent.
fn unmentioned(words: &str) -> String {
    let (mut result, mut previous) = (String::new(), ' ');
    for c in words.chars() {
        result.push(if c.is_control() { ' ' } else { c });
        result.extend(("@#".contains(c) && !previous.is_alphanumeric()).then_some(WORD_JOINER));
        previous = c;
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        assert_eq!(
            escape("Vec<u8>|*a_b*\n[x](y)"),
            r"Vec&lt;u8&gt;\|\*a\_b\* \[x\](y)"
        );
        assert_eq!(fenced("text", "a\n```\nb"), "````text\na\n```\nb\n````");
    }

    #[test]
    fn a_commits_subject_opens_no_block_and_mentions_nobody() {
        for (subject, expected) in [
            ("1. First", r"1\. First"),
            ("  --- x", r"\--- x"),
            ("# It's #12", "#\u{2060} It's #\u{2060}12"),
            ("@team a@b Sort#01", "@\u{2060}team a@b Sort#01"),
        ] {
            assert_eq!(line(escape(subject).trim()), expected);
        }
    }
}
