//! Medians drawn over a number in the benchmarks' names.

use indexmap::IndexMap;

use super::axis::{Axis, extent};
use super::tables::chips;
use super::{COLORS, Colors, swatch};
use crate::benchfmt::name::{base, split_procs};
use crate::benchfmt::unit::counts_bytes;
use crate::query::magnitude;
use crate::render::escape::html;
use crate::render::number::{Scale, scaled};
use crate::stats::{Summary, Table};

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 210.0;
const LEFT: f64 = 48.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 38.0;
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

struct Point<'a> {
    text: &'a str,
    x: f64,
    summary: &'a Summary,
}

struct Series<'a> {
    label: String,
    color: usize,
    points: Vec<Point<'a>>,
}

pub(super) fn section(tables: &[Table], colors: &Colors) -> String {
    let groups: Vec<&[Table]> = tables
        .chunk_by(|_, b| b.changed_config.is_empty())
        .collect();
    let mut out = String::new();
    for group in &groups {
        let cards: String = group.iter().map(|table| cards(table, colors)).collect();
        if !cards.is_empty() {
            let chips = if groups.len() > 1 {
                chips(&group[0])
            } else {
                String::new()
            };
            out += &format!("{chips}<div class=\"curves\">\n{cards}</div>\n");
        }
    }
    out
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

fn cards(table: &Table, colors: &Colors) -> String {
    let mut curves: IndexMap<(&str, String, usize), Vec<Point>> = IndexMap::new();
    for row in &table.rows {
        for Parameter {
            key,
            text,
            value,
            family,
        } in parameters(&row.label)
        {
            for cell in row
                .cells
                .iter()
                .filter(|cell| cell.summary.center.is_finite())
            {
                let point = Point {
                    text,
                    x: value,
                    summary: &cell.summary,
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
    let mut out = String::new();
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
fn card(title: &str, key: &str, unit: &str, series: &[Series]) -> Option<String> {
    let points = || series.iter().flat_map(|series| &series.points);
    let mut steps = series.iter().flat_map(|series| series.points.windows(2));
    steps.find(|step| step[0].summary.center != step[1].summary.center)?;
    let x_axis = Axis::fitting(
        extent(points().map(|point| point.x))?,
        7.0,
        LEFT + 8.0..RIGHT,
    );
    let heights = points().flat_map(|p| [p.summary.low, p.summary.center, p.summary.high]);
    let mut y_axis = Axis::fitting(extent(heights)?, 30.0, BOTTOM..TOP);

    let mut svg = String::new();
    let ticks = y_axis.round_out(counts_bytes(unit));
    let largest = ticks
        .iter()
        .fold(0.0, |largest, tick| tick.abs().max(largest));
    for tick in ticks {
        let scale = Scale::common(
            [if y_axis.is_logarithmic() {
                tick
            } else {
                largest
            }],
            unit,
        );
        let (y, label) = (y_axis.position(tick), scale.format_briefly(tick));
        svg += &format!(r#"<path class="rule" d="M{LEFT} {y:.1}H{RIGHT}"/>"#);
        svg += &format!(
            r#"<text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#,
            LEFT - 6.0,
            y + 4.0
        );
    }
    svg += &x_labels(points().collect(), &x_axis);
    let log_note = |axis: &Axis| if axis.is_logarithmic() { " (log)" } else { "" };
    svg += &centered(
        (LEFT + RIGHT) / 2.0,
        HEIGHT - 6.0,
        &format!("{key}{}", log_note(&x_axis)),
    );
    svg.extend(
        series
            .iter()
            .map(|series| curve(series, unit, &x_axis, &y_axis)),
    );

    let legend: String = series
        .iter()
        .filter(|series| series.label != title)
        .map(|s| format!("<span>{}</span>", swatch(s.color, &s.label)))
        .collect();
    let (title, unit, key) = (html(title), html(unit), html(key));
    Some(format!(
        "<div class=\"card\"><h3>{title} <small>{unit}{}</small></h3>\
         <svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{unit} of {title} over {key}\">{svg}</svg>\
         <div class=\"legend\">{legend}</div></div>\n",
        log_note(&y_axis)
    ))
}

/// The measured values as the names spell them, as many as fit.
fn x_labels(mut points: Vec<&Point>, axis: &Axis) -> String {
    const CHARACTER_WIDTH: f64 = 7.0;
    points.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mut free_from = f64::NEG_INFINITY;
    let mut svg = String::new();
    for point in points {
        let (x, half) = (
            axis.position(point.x),
            CHARACTER_WIDTH * point.text.len() as f64 / 2.0,
        );
        if x - half >= free_from {
            svg += &centered(x.min(WIDTH - half), BOTTOM + 16.0, point.text);
            free_from = x + half + 2.0 * CHARACTER_WIDTH;
        }
    }
    svg
}

fn centered(x: f64, y: f64, text: &str) -> String {
    format!(
        r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{}</text>"#,
        html(text)
    )
}

fn curve(series: &Series, unit: &str, x_axis: &Axis, y_axis: &Axis) -> String {
    let at = |point: &Point, value: f64| {
        let value = if value.is_finite() {
            value
        } else {
            point.summary.center
        };
        format!(
            "{:.1},{:.1} ",
            x_axis.position(point.x),
            y_axis.position(value)
        )
    };
    let points = || series.points.iter();
    let upper = points().map(|point| at(point, point.summary.high));
    let band: String = upper
        .chain(points().rev().map(|point| at(point, point.summary.low)))
        .collect();
    let line: String = points()
        .map(|point| at(point, point.summary.center))
        .collect();
    let dot = |point: &Point| {
        format!(
            r#"<circle cx="{:.1}" cy="{:.1}" r="3"><title>{} at {}: {} {}</title></circle>"#,
            x_axis.position(point.x),
            y_axis.position(point.summary.center),
            html(&series.label),
            html(point.text),
            scaled(point.summary.center, unit),
            html(unit)
        )
    };
    format!(
        r#"<g class="s{}"><polygon class="band" points="{band}"/><polyline class="center" points="{line}"/>{}</g>"#,
        series.color,
        points().map(dot).collect::<String>()
    )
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
