//! GitHub's Markdown, for a job summary or a comment.

use maud::html;

use crate::render::document::{Block, Document, Style, Table, Text};

/// Shows as nothing.
const WORD_JOINER: char = '\u{2060}';

pub(in crate::render) fn write(document: &Document) -> String {
    let top = match (&document.conclusion, escape(&document.title)) {
        (Some(conclusion), title) => format!("**{}** ({title})", escape(&conclusion.to_string())),
        (None, title) => title,
    };
    paragraphs([top, blocks(&document.blocks)]) + "\n"
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

fn blocks(blocks: &[Block]) -> String {
    paragraphs(blocks.iter().map(block))
}

fn block(block: &Block) -> String {
    let around = |inner: &[Block], before: String, after: &str| match blocks(inner) {
        body if body.is_empty() => body,
        body => paragraphs([before, body, after.to_owned()]),
    };
    match block {
        Block::Section {
            heading, blocks, ..
        } => around(blocks, format!("### {}", inline(heading)), ""),
        Block::Fold { summary, blocks } => {
            // A summary is HTML, in which Markdown is not read.
            let summary = html! { summary { (unmentioned(&summary.to_string())) } };
            around(blocks, format!("<details>{}", summary.0), "</details>")
        }
        Block::Beside(inner) => blocks(inner),
        Block::Paragraph(text) => line(text),
        Block::List(items) => list(items.iter().cloned()),
        Block::Settings(settings) => {
            list((settings.iter()).map(|(key, value)| format!("{key}: {value}").into()))
        }
        Block::Table(rows) => table(rows),
        Block::Error(message) => fenced(&format!("Error: {message}")),
        Block::Figure(_) | Block::Flames(_) => String::new(),
    }
}

fn list(items: impl Iterator<Item = Text>) -> String {
    Vec::from_iter(items.map(|item| format!("- {}", line(&item)))).join("\n")
}

fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let columns = table.columns.iter();
    let rule = |is_numeric| if is_numeric { "--:" } else { ":--" }.to_owned();
    let mut lines = vec![
        row(columns.clone().map(|it| inline(&it.heading)).collect()),
        row(columns.map(|it| rule(it.kind.is_numeric())).collect()),
    ];
    lines.extend((table.all_rows()).map(|it| row(it.cells.iter().map(inline).collect())));
    let caption = table.caption.iter().map(line);
    let footnotes = table.footnotes.iter().map(|note| escape(note));
    paragraphs(caption.chain([lines.join("\n")]).chain(footnotes))
}

/// Within a fence that is longer than any run of backticks in it.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}

/// A whole line, whose start must not open a list or a rule.
fn line(text: &Text) -> String {
    let escaped = inline(text);
    let rest = escaped.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &escaped[..escaped.len() - rest.len()];
    let marks = match digits {
        "" => ['-', '+'],
        _ => ['.', ')'],
    };
    let backslash = if rest.starts_with(marks) { "\\" } else { "" };
    format!("{digits}{backslash}{rest}")
}

fn inline(text: &Text) -> String {
    let spans = text.0.iter().map(|span| match span.style {
        Style::Strong => format!("**{}**", escape(&span.words)),
        _ => escape(&span.words),
    });
    String::from_iter(spans).trim().to_owned()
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
        assert_eq!(fenced("a\n```\nb"), "````text\na\n```\nb\n````");
    }

    #[test]
    fn a_commits_subject_opens_no_block_and_mentions_nobody() {
        for (subject, expected) in [
            ("1. First", r"1\. First"),
            ("  --- x", r"\--- x"),
            ("# It's #12", "#\u{2060} It's #\u{2060}12"),
            ("@team a@b Sort#01", "@\u{2060}team a@b Sort#01"),
        ] {
            assert_eq!(line(&subject.into()), expected);
        }
    }
}
