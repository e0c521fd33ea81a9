//! The causes of the results that were explained, as the cells that text and Markdown share.

use super::rows;
use crate::model::{Cause, Report};
use crate::render::number::Scale;
use crate::results::benchfmt::unit::Unit;

pub(super) const HEADINGS: [&str; 5] = ["change", "base", "head", "function", "line"];

/// One result's causes.
pub(super) struct List {
    pub(super) title: String,
    /// Under [`HEADINGS`].
    pub(super) lines: Vec<[String; 5]>,
}

/// In the order of the table.
pub(super) fn lists(report: &Report) -> Vec<List> {
    let explained = rows(report).into_iter();
    let explained = explained.filter(|row| !row.comparison.causes.is_empty());
    let lists = explained.map(|row| {
        let (unit, causes) = (Unit::new(&row.comparison.unit), &row.comparison.causes);
        // The changes decide the scale, since a cost that is nearly zero needs no digits.
        let changes = causes.iter().map(|it| (it.head - it.base) * unit.factor);
        let scale = Scale::common(changes, &unit.base);
        let amount = |cost: f64| scale.format(cost * unit.factor);
        let line = |cause: &Cause| {
            let sign = if cause.head > cause.base { "+" } else { "" };
            let line = cause.line.map(|line| format!(":{line}"));
            [
                sign.to_owned() + &amount(cause.head - cause.base),
                amount(cause.base),
                amount(cause.head),
                cause.function.clone(),
                cause.file.clone().unwrap_or_default() + &line.unwrap_or_default(),
            ]
        };
        List {
            title: format!("Causes in {}, {}", row.cells[0], unit.base),
            lines: causes.iter().map(line).collect(),
        }
    });
    lists.collect()
}
