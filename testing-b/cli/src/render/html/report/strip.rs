//! A row's samples as dots on a shared line, one lane for each column.

use std::collections::BTreeSet;

use super::Colors;
use crate::render::escape::html;
use crate::render::html::axis::{Axis, extent};
use crate::render::phrases::row_scale;
use crate::results::stats::{Cell, Row, Table};

const WIDTH: f64 = 360.0;
/// Room for the label at each end.
const MARGIN: f64 = 66.0;
const LANE: f64 = 13.0;

pub(super) fn plot(table: &Table, row: &Row, colors: &Colors) -> String {
    let Some((low, high)) = extent(row.cells.iter().flat_map(|cell| &cell.samples).copied()) else {
        return String::new();
    };
    let axis = Axis::linear((low, high), MARGIN..WIDTH - MARGIN);
    let scale = row_scale(row, &table.unit);
    let height = LANE * row.cells.len() as f64;
    let mut svg = format!(
        r#"<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="Samples of {}">"#,
        html(&row.label)
    );
    if low < high {
        for (value, x, anchor) in [
            (low, MARGIN - 8.0, "end"),
            (high, WIDTH - MARGIN + 8.0, "start"),
        ] {
            let (y, label) = (height / 2.0 + 4.0, scale.format(value));
            svg += &format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{label}</text>"#);
        }
    }
    for (index, cell) in row.cells.iter().enumerate() {
        let [least, center, most] = [
            cell.samples[0],
            cell.summary.center,
            cell.samples[cell.samples.len() - 1],
        ]
        .map(|v| scale.format(v));
        svg += &format!(
            r#"<g class="s{}"><title>{}: {center}, from {least} to {most}, n={}</title>{}</g>"#,
            colors.of(table, cell.column),
            html(&table.columns[cell.column].label()),
            cell.samples.len(),
            lane(cell, &axis, LANE * (index as f64 + 0.5))
        );
    }
    svg + "</svg>"
}

fn lane(cell: &Cell, axis: &Axis, y: f64) -> String {
    let summary = &cell.summary;
    let mut svg = format!(
        r#"<path class="rule" d="M{MARGIN} {y}H{}"/>"#,
        WIDTH - MARGIN
    );
    if summary.low.is_finite() && summary.high.is_finite() {
        let (left, right) = (axis.position(summary.low), axis.position(summary.high));
        svg += &format!(
            r#"<path class="band" d="M{left:.1} {}H{right:.1}v10H{left:.1}z"/>"#,
            y - 5.0
        );
    }
    // One dot a pixel, so that a million samples make no bigger a page than a few hundred.
    let finite = cell.samples.iter().filter(|sample| sample.is_finite());
    let pixels: BTreeSet<u32> = finite
        .map(|sample| axis.position(*sample).round() as u32)
        .collect();
    let dots: String = pixels.iter().map(|x| format!("M{x} {y}h0")).collect();
    svg += &format!(r#"<path class="dots" d="{dots}"/>"#);
    if summary.center.is_finite() {
        svg += &format!(
            r#"<path class="center" d="M{:.1} {}v12"/>"#,
            axis.position(summary.center),
            y - 6.0
        );
    }
    svg
}
