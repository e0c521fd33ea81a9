//! Text for a terminal, painted and in aligned columns.

use crate::render::document::{Block, Document, Table, Text};

const INDENT: &str = "  ";
const GUTTER: &str = "  ";

pub(in crate::render) fn write(document: &Document) -> String {
    let mut lines = Vec::new();
    let mut paragraph = |more: Vec<String>, is_joined: bool| {
        if !lines.is_empty() && !more.is_empty() && !is_joined {
            lines.push(String::new());
        }
        lines.extend(more);
    };
    paragraph(sentence(&document.title.as_str().into()), false);
    // Sentences stay together, and all else stands between blank lines.
    let mut ends_in_list = false;
    for block in &document.blocks {
        let (more, is_list) = (self::block(block), matches!(block, Block::List(_)));
        if !more.is_empty() {
            paragraph(more, is_list && ends_in_list);
            ends_in_list = is_list;
        }
    }
    let conclusion = document.conclusion.iter().flat_map(sentence);
    paragraph(conclusion.collect(), ends_in_list);
    lines.into_iter().map(|line| line + "\n").collect()
}

fn block(block: &Block) -> Vec<String> {
    let all = |blocks: &[Block]| {
        let shown = blocks.iter().map(self::block).filter(|it| !it.is_empty());
        Vec::from_iter(shown).join(&String::new())
    };
    match block {
        Block::Section {
            heading, blocks, ..
        }
        | Block::Fold {
            summary: heading,
            blocks,
        } => match all(blocks) {
            body if body.is_empty() => body,
            body => {
                let body = body
                    .iter()
                    .map(|line| format!("{INDENT}{line}").trim_end().to_owned());
                sentence(heading).into_iter().chain(body).collect()
            }
        },
        Block::Beside(blocks) => all(blocks),
        Block::Paragraph(text) => sentence(text),
        Block::List(items) => items.iter().flat_map(sentence).collect(),
        Block::Settings(settings) => (settings.iter())
            .map(|(key, value)| printable(&format!("{key}: {value}")))
            .collect(),
        Block::Table(rows) => table(rows),
        Block::Error(_) | Block::Figure(_) | Block::Flames(_) => Vec::new(),
    }
}

fn sentence(text: &Text) -> Vec<String> {
    let paint = |words: &str| Vec::from_iter(words.split('\n').map(printable)).join("\n");
    let spans = text.0.iter().map(|it| it.tone.paint(&paint(&it.words)));
    String::from_iter(spans).lines().map(String::from).collect()
}

fn table(table: &Table) -> Vec<String> {
    if table.rows.is_empty() {
        return Vec::new();
    }
    let headings = Vec::from_iter(table.columns.iter().map(|it| it.heading.clone()));
    let rows = [&headings].into_iter();
    let rows = rows.chain(table.all_rows().map(|row| &row.cells));
    let width = |cell: &Text| printable(&cell.to_string()).chars().count();
    let widths = (0..headings.len()).map(|at| rows.clone().map(|row| width(&row[at])).max());
    let widths = Vec::from_iter(widths.flatten());
    let line = |cells: &Vec<Text>| {
        let mut line = String::new();
        for ((cell, column), room) in cells.iter().zip(&table.columns).zip(&widths) {
            let spans = cell.0.iter().map(|it| it.tone.paint(&printable(&it.words)));
            let mut parts = [spans.collect(), " ".repeat(room - width(cell))];
            if column.kind.is_numeric() {
                parts.reverse();
            }
            line += &(parts.concat() + GUTTER);
        }
        line.trim_end().to_owned()
    };
    let caption = table.caption.iter().flat_map(sentence);
    let footnotes = table.footnotes.iter().map(|line| printable(line));
    caption.chain(rows.map(line)).chain(footnotes).collect()
}

/// Keeps a name or a line of source from steering the terminal.
fn printable(words: &str) -> String {
    words.replace('\t', "    ").replace(char::is_control, " ")
}
