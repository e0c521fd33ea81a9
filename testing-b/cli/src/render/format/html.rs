//! One self-contained page. All but the flame graphs is plain HTML and SVG, and needs no script.

use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use super::View;
use crate::render::document::{
    Block, Column, Document, Kind, Link, Row, Span, Style, Table, Text, signed_lines,
};
use crate::render::figures::flames;

/// Whatever a page holds, the browser will fetch nothing for it.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(in crate::render) fn write(document: &Document, view: &View) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                // A tab shows only the start.
                title { @if let Some(it) = &document.conclusion { (it.to_string()) " · " } (document.title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                main {
                    h1 { (document.title) }
                    @if let Some(conclusion) = &document.conclusion {
                        p.banner.(conclusion.tone().class()) { (conclusion.to_string()) }
                    }
                    (blocks(&document.blocks, 0, view))
                }
                script type="module" { (PreEscaped(include_str!("page.js"))) }
                @if document.blocks.iter().any(has_flames) {
                    script type="module" { (PreEscaped(flames::SCRIPT)) }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn has_flames(block: &Block) -> bool {
    match block {
        Block::Section { blocks, .. } | Block::Fold { blocks, .. } | Block::Beside(blocks) => {
            blocks.iter().any(has_flames)
        }
        other => matches!(other, Block::Flames(_)),
    }
}

/// `depth` counts the sections around them.
fn blocks(blocks: &[Block], depth: usize, view: &View) -> Markup {
    html! { @for it in blocks { (block(it, depth, view)) } }
}

fn block(block: &Block, depth: usize, view: &View) -> Markup {
    let unless_empty = |body: Markup, wrap: &dyn Fn(Markup) -> Markup| match body.0.is_empty() {
        true => body,
        false => wrap(body),
    };
    match block {
        Block::Section {
            id,
            heading,
            blocks: inner,
        } => unless_empty(blocks(inner, depth + 1, view), &|body| {
            html! {
                section id=[id] tabindex=[id.as_ref().map(|_| -1)] {
                    @let heading = with_source_links(heading, view);
                    @if depth == 0 { h2 { (heading) } } @else { h3 { (heading) } }
                    (body)
                }
            }
        }),
        Block::Fold {
            summary,
            blocks: inner,
            ..
        } => unless_empty(blocks(inner, depth, view), &|body| {
            html! { details.card { summary { (summary) } (body) } }
        }),
        Block::Beside(inner) => unless_empty(blocks(inner, depth, view), &|body| {
            html! { .beside { (body) } }
        }),
        Block::Paragraph(text) => html! { p { (text) } },
        Block::List(items) => html! {
            @if !items.is_empty() { ul.card.notes { @for item in items { li { (item) } } } }
        },
        Block::Settings(settings) => {
            let chips = html! {
                @for (key, value) in settings.iter().filter(|(_, value)| !value.is_empty()) {
                    span { span.muted { (key) } " " (value) }
                }
            };
            unless_empty(chips, &|chips| html! { .chips { (chips) } })
        }
        Block::Table(rows) => html! { @if !rows.rows.is_empty() { (table(rows)) } },
        Block::Command { purpose, words } => {
            html! { p { (purpose) " " code { @for word in words { span.whole { (word) } " " } } } }
        }
        Block::Diff { removed, added } => html! {
            pre.card.diff { @for (tone, line) in signed_lines(removed, added) { span.(tone.class()) { (line) "\n" } } }
        },
        Block::Errors(messages) => {
            html! { @for it in messages { pre.card.fails { "Error: " (it) } } }
        }
        Block::Figure(markup) | Block::Flames(markup) => markup.clone(),
    }
}

fn table(table: &Table) -> Markup {
    let has_plots = table.rows.iter().any(|row| row.plot.is_some());
    let changes = table.columns.iter().filter(|it| it.kind == Kind::Change);
    // A heading stands above the numbers, and not above the small print beside them.
    let has_asides = |column: usize| {
        let mut spans = table.rows.iter().flat_map(|row| &row.cells[column].0);
        spans.any(|span| span.style == Style::Aside)
    };
    let row = |row: &Row| {
        html! {
            tr id=[&row.id] tabindex=[row.id.as_ref().map(|_| -1)] class=[row.fails.then_some("fails")] {
                @for (text, column) in row.cells.iter().zip(&table.columns) { (cell(text, column)) }
                @if has_plots { td.plot { @if let Some(plot) = &row.plot { (plot) } } }
            }
            "\n"
        }
    };
    html! {
        .card {
            table.results.many[changes.count() > 1] {
                @if let Some(caption) = &table.caption { caption { (caption) } }
                thead { tr {
                    @for (index, column) in table.columns.iter().enumerate() {
                        th.(class(column.kind)).padded[has_asides(index)] { (column.heading) }
                    }
                    @if has_plots { th.plot { "plot" } }
                } }
                tbody { @for it in &table.rows { (row(it)) } }
                @if let Some(total) = &table.total { tfoot { (row(total)) } }
            }
            @for footnote in &table.footnotes { p.footnote { (footnote) } }
        }
    }
}

fn class(kind: Kind) -> &'static str {
    match kind {
        Kind::Name => "name",
        Kind::Words => "words",
        Kind::Number => "value",
        Kind::Change => "change",
    }
}

fn cell(text: &Text, column: &Column) -> Markup {
    let class = class(column.kind);
    match (column.kind, &text.0[..]) {
        _ if text.is_empty() => html! { td.(class) {} },
        (Kind::Name, _) => html! { th.(class) scope="row" { (text) } },
        // The label stands in for the heading, which a narrow screen does not show.
        (Kind::Number, _) => {
            html! { td.(class) data-label=(column.heading.to_string()) { (text) } }
        }
        (Kind::Change, [change, rest @ ..]) => html! {
            td.(class) { span.badge.(change.tone.class()) { (change.words) } @for it in rest { (it) } }
        },
        _ => html! { td.(class) { (text) } },
    }
}

/// A page may be opened anywhere, so it links to the source only by a whole address.
fn with_source_links(text: &Text, view: &View) -> Markup {
    html! {
        @for span in &text.0 {
            @match (&span.link, &view.repository) {
                (Some(Link::Source(place)), Some(_)) => a href=(view.address(place)) { (span) },
                _ => (span),
            }
        }
    }
}

impl Render for Text {
    fn render(&self) -> Markup {
        html! { @for span in &self.0 { (span) } }
    }
}

impl Render for Span {
    fn render(&self) -> Markup {
        let words = &self.words;
        let styled = match self.style {
            Style::Plain => html! { (words) },
            Style::Strong => html! { strong.toned.(self.tone.class()) { (words) } },
            Style::Name => name(words),
            Style::Aside => html! { " " small { (words.trim_start()) } },
            Style::Series(colour) => html! { span.swatch.{ "s" (colour) } {} (name(words)) },
        };
        match &self.link {
            Some(Link::Anchor(id)) => html! { a href={ "#" (id) } { (styled) } },
            Some(Link::Source(_)) | None => styled,
        }
    }
}

fn name(name: &str) -> Markup {
    let words = |level: &str| {
        let words = level
            .split_inclusive("::")
            .flat_map(|it| it.split_inclusive('_'));
        html! { @for (index, word) in words.enumerate() { @if index > 0 { wbr; } (word) } }
    };
    html! {
        @for (index, level) in name.split_inclusive('/').enumerate() {
            @if index > 0 { wbr; }
            // A browser would break after the hyphen of `Sort-2`.
            @if level.contains('-') && !level.contains(' ') {
                span.whole { (words(level)) }
            } @else {
                (words(level))
            }
        }
    }
}
