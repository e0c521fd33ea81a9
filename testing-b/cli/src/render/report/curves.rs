//! Medians drawn over a number in the benchmarks' names.

use indexmap::IndexMap;

use super::{COLORS, Colors, Group, settings};
use crate::render::document::Block;
use crate::render::figures::chart::{Chart, Over, Point, Series};
use crate::results::benchfmt::name::{base, false_cpu_counts, split_procs};
use crate::results::query::magnitude;
use crate::results::stats::Table;

const CPUS: &str = "CPUs";

/// A number in a name.
#[derive(Debug, PartialEq)]
struct Parameter<'a> {
    key: &'a str,
    text: &'a str,
    value: f64,
    /// The name with `…` for this number. The points of a curve share it.
    family: String,
}

pub(super) fn all(groups: &[Group], colors: &Colors) -> Vec<Block> {
    let mut blocks = Vec::new();
    for group in groups {
        let cards = Vec::from_iter(group.tables.iter().flat_map(|table| cards(table, colors)));
        if !cards.is_empty() {
            blocks.extend([settings(&group.settings), Block::Beside(cards)]);
        }
    }
    blocks
}

/// Every `/key=8` or `/8` level of a name, and its CPU count.
fn parameters(name: &str) -> Vec<Parameter<'_>> {
    let (stem, procs) = split_procs(name);
    let mut found = Vec::new();
    let mut end = 0;
    for level in stem.split('/') {
        end += level.len();
        let (key, text) = level.split_once('=').unwrap_or(("", level));
        let is_number = text
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_digit());
        if let Some(value) = magnitude(text).filter(|value| is_number && value.is_finite()) {
            let family = format!("{}…{}", &name[..end - text.len()], &name[end..]);
            found.push(Parameter {
                key,
                text,
                value,
                family,
            });
        }
        end += '/'.len_utf8();
    }
    // A run on one CPU has no suffix.
    let text = procs.unwrap_or("1");
    if let Some(value) = magnitude(text).filter(|value| value.is_finite()) {
        found.push(Parameter {
            key: CPUS,
            text,
            value,
            family: stem.to_owned(),
        });
    }
    found
}

fn cards(table: &Table, colors: &Colors) -> Vec<Block> {
    let mut curves: IndexMap<(&str, String, usize), Vec<Point>> = IndexMap::new();
    let false_counts = false_cpu_counts(table.rows.iter().map(|row| row.label.as_str()));
    for row in &table.rows {
        let mut parameters = parameters(&row.label);
        parameters.retain(|p| p.key != CPUS || !false_counts.contains(row.label.as_str()));
        for Parameter {
            key,
            text,
            value,
            family,
        } in parameters
        {
            for cell in row
                .cells
                .iter()
                .filter(|cell| cell.summary.center.is_finite())
            {
                let point = Point {
                    x: value,
                    label: text,
                    remark: String::new(),
                    value: cell.summary.center,
                    interval: [cell.summary.low, cell.summary.high],
                    is_undecided: false,
                };
                curves
                    .entry((key, family.clone(), cell.column))
                    .or_default()
                    .push(point);
            }
        }
    }
    // A chart compares the columns. With only one, it compares a benchmark's variants.
    let mut charts: IndexMap<(&str, String), Vec<Series>> = IndexMap::new();
    for ((key, family, column), mut points) in curves {
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        if points[0].x == points[points.len() - 1].x {
            continue;
        }
        if table.columns.len() > 1 {
            let series = Series {
                label: table.columns[column].label(),
                color: colors.of(table, column),
                points,
            };
            charts.entry((key, family)).or_default().push(series);
        } else {
            let siblings = charts.entry((key, base(&family).to_owned())).or_default();
            siblings.push(Series {
                label: family,
                color: (siblings.len() + 1) % COLORS,
                points,
            });
        }
    }
    let mut out = Vec::new();
    for ((key, title), series) in &charts {
        out.extend(
            series
                .chunks(COLORS)
                .filter_map(|series| card(title, key, &table.unit, series)),
        );
    }
    out
}

/// Nothing if every curve is flat, as those of allocations often are.
fn card(title: &str, key: &str, unit: &str, series: &[Series]) -> Option<Block> {
    let mut steps = series.iter().flat_map(|series| series.points.windows(2));
    steps.find(|step| step[0].value != step[1].value)?;
    let chart = Chart {
        id: None,
        title,
        over: Over::Number,
        x_name: key,
        unit,
        series,
        marks: &[],
    };
    chart.card()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_numbers_in_a_name() {
        let found = parameters("Utf8/size=4KiB/hash=sha256/16-2");
        let found: Vec<_> = found
            .iter()
            .map(|p| (p.key, p.value, p.family.as_str()))
            .collect();
        assert_eq!(
            found,
            [
                ("size", 4096.0, "Utf8/size=…/hash=sha256/16-2"),
                ("", 16.0, "Utf8/size=4KiB/hash=sha256/…-2"),
                (CPUS, 2.0, "Utf8/size=4KiB/hash=sha256/16"),
            ]
        );
        assert_eq!(parameters("Sort")[0].value, 1.0);
    }
}
