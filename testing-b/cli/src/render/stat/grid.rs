//! Lays out text in columns, with cells that may span several.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::ops::Range;

use crate::render::colour::unpainted;

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Center,
    Right,
}

struct Entry {
    columns: Range<usize>,
    /// What parts it from its left neighbour. A column's gutters share one width.
    gutter: &'static str,
    text: String,
    align: Align,
}

pub(super) struct Grid {
    rows: Vec<Vec<Entry>>,
    /// For each column, whether it may widen to make room for a span.
    elastic: Vec<bool>,
}

impl Grid {
    pub(super) fn new(elastic: Vec<bool>) -> Self {
        Self {
            rows: Vec::new(),
            elastic,
        }
    }

    pub(super) fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    /// Adds a cell to the current row, one space from its neighbour.
    pub(super) fn put(&mut self, column: usize, text: String, align: Align) {
        if !text.is_empty() {
            self.span(
                column..column + 1,
                if column == 0 { "" } else { " " },
                text,
                align,
            );
        }
    }

    pub(super) fn span(
        &mut self,
        columns: Range<usize>,
        gutter: &'static str,
        text: String,
        align: Align,
    ) {
        let row = self.rows.last_mut().expect("a row was started");
        row.push(Entry {
            columns,
            gutter,
            text,
            align,
        });
    }

    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut gutters = vec![0; self.elastic.len()];
        for entry in self.rows.iter().flatten() {
            let gutter = &mut gutters[entry.columns.start];
            *gutter = width(entry.gutter).max(*gutter);
        }
        let mut edges = vec![0];
        for width in self.widths(&gutters) {
            edges.push(edges[edges.len() - 1] + width);
        }
        let mut lines = String::new();
        for row in &self.rows {
            let mut end = 0_usize;
            for entry in row {
                let (left, gutter) = (edges[entry.columns.start], gutters[entry.columns.start]);
                let slack =
                    (edges[entry.columns.end] - left - gutter).saturating_sub(width(&entry.text));
                let indent = match entry.align {
                    Align::Left => 0,
                    Align::Center => slack / 2,
                    Align::Right => slack,
                };
                // After a span that overflowed, benchstat pads by the excess.
                lines.extend(spaces(left.abs_diff(end) + gutter - width(entry.gutter)));
                lines += entry.gutter;
                lines.extend(spaces(indent));
                lines += &entry.text;
                end = left + gutter + indent + width(&entry.text);
            }
            lines.push('\n');
        }
        out.write_all(lines.as_bytes())
    }

    /// Fits the narrowest spans first. A wider span levels up its elastic columns.
    fn widths(&self, gutters: &[usize]) -> Vec<usize> {
        let entries = || self.rows.iter().flatten();
        let mut spans: Vec<&Entry> = entries().filter(|entry| entry.columns.len() > 1).collect();
        spans.sort_by_key(|entry| entry.columns.len());
        let mut widths = vec![0; gutters.len()];
        for entry in entries()
            .filter(|entry| entry.columns.len() == 1)
            .chain(spans)
        {
            let columns = entry.columns.clone();
            let mut needed = gutters[columns.start] + width(&entry.text);
            if widths[columns.clone()].iter().sum::<usize>() >= needed {
                continue;
            }
            let (mut growing, rigid): (Vec<usize>, Vec<usize>) =
                columns.partition(|column| self.elastic[*column] || entry.columns.len() == 1);
            needed -= rigid.iter().map(|column| widths[*column]).sum::<usize>();
            growing.sort_by_key(|column| Reverse(widths[*column]));
            for (done, &column) in growing.iter().enumerate() {
                widths[column] = widths[column].max(needed.div_ceil(growing.len() - done));
                needed = needed.saturating_sub(widths[column]);
            }
        }
        widths
    }
}

fn width(text: &str) -> usize {
    unpainted(text).flat_map(str::chars).count()
}

fn spaces(count: usize) -> impl Iterator<Item = char> {
    std::iter::repeat_n(' ', count)
}
