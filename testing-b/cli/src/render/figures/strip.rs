//! A row's samples as dots on a shared line, one lane for each column.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::axis::{Axis, extent};
use crate::render::stat::phrases::row_scale;
use crate::results::stats::{Cell, Row, Table};

const WIDTH: f64 = 360.0;
/// Room for the label at each end.
const MARGIN: f64 = 66.0;
const LANE: f64 = 13.0;

/// `colors` has one for each of the table's columns. Nothing if no sample is finite.
pub(in crate::render) fn plot(table: &Table, row: &Row, colors: &[usize]) -> Option<Markup> {
    let (low, high) = extent(row.cells.iter().flat_map(|cell| &cell.samples).copied())?;
    let axis = Axis::linear((low, high), MARGIN..WIDTH - MARGIN);
    let scale = row_scale(row, &table.unit);
    let height = LANE * row.cells.len() as f64;
    let label_y = height / 2.0 + 4.0;
    let title = |cell: &Cell| {
        let (label, count) = (table.columns[cell.column].label(), cell.samples.len());
        let values = [
            cell.summary.center,
            cell.samples[0],
            cell.samples[count - 1],
        ];
        let [center, least, most] = values.map(|value| scale.format(value));
        format!("{label}: {center}, from {least} to {most}, n={count}")
    };
    Some(html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label={ "Samples of " (row.label) } {
            @if low < high {
                text x=(MARGIN - 8.0) y=(label_y) text-anchor="end" { (scale.format(low)) }
                text x=(WIDTH - MARGIN + 8.0) y=(label_y) { (scale.format(high)) }
            }
            @for (index, cell) in row.cells.iter().enumerate() {
                g.{ "s" (colors[cell.column]) } {
                    title { (title(cell)) }
                    (lane(cell, &axis, LANE * (index as f64 + 0.5)))
                }
            }
        }
    })
}

fn lane(cell: &Cell, axis: &Axis, y: f64) -> Markup {
    let summary = &cell.summary;
    let [left, center, right] =
        [summary.low, summary.center, summary.high].map(|it| axis.position(it));
    // One dot a pixel, so that a million samples make no bigger a page than a few hundred.
    let finite = cell.samples.iter().filter(|sample| sample.is_finite());
    let pixels = BTreeSet::from_iter(finite.map(|sample| axis.position(*sample).round() as u32));
    html! {
        path.rule d=(format!("M{MARGIN} {y}H{}", WIDTH - MARGIN)) {}
        @if summary.low.is_finite() && summary.high.is_finite() {
            path.band d=(format!("M{left:.1} {}H{right:.1}v10H{left:.1}z", y - 5.0)) {}
        }
        path.dots d=(String::from_iter(pixels.iter().map(|x| format!("M{x} {y}h0")))) {}
        @if summary.center.is_finite() {
            path.center d=(format!("M{center:.1} {}v12", y - 6.0)) {}
        }
    }
}
