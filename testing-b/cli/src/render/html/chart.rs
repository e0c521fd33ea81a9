//! A line chart in a card, with the same values in a table below it for the keyboard and for touch.

use super::axis::{Axis, extent};
use super::parts::{class, name, swatch};
use crate::render::escape::html;
use crate::render::number::{Scale, scaled};
use crate::results::benchfmt::unit::counts_bytes;
use crate::results::stats::Trend;

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 210.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 38.0;
const DOT_RADIUS: f64 = 3.0;

/// What a chart is drawn over, which decides how its axes are cut.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Over {
    /// A size or a count. The vertical axis takes in zero, so that noise does not look like a trend.
    Number,
    /// Evenly spaced revisions. The vertical axis is tight, since a step of a few percent is the news.
    Revisions,
}

pub(super) struct Chart<'a> {
    pub(super) id: Option<String>,
    pub(super) title: &'a str,
    pub(super) over: Over,
    pub(super) x_name: &'a str,
    /// A base unit.
    pub(super) unit: &'a str,
    pub(super) series: &'a [Series<'a>],
    /// Stretches of the horizontal axis to shade.
    pub(super) marks: &'a [([f64; 2], Trend)],
}

pub(super) struct Series<'a> {
    pub(super) label: String,
    pub(super) color: usize,
    /// From left to right.
    pub(super) points: Vec<Point<'a>>,
}

pub(super) struct Point<'a> {
    pub(super) x: f64,
    /// `x` as the reader knows it.
    pub(super) label: &'a str,
    pub(super) remark: &'a str,
    pub(super) value: f64,
    /// Not finite if there is no interval.
    pub(super) interval: [f64; 2],
}

impl Chart<'_> {
    fn points(&self) -> impl Iterator<Item = &Point<'_>> {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// Nothing if there is no finite point.
    pub(super) fn card(&self) -> Option<String> {
        /// A tight axis still spans this share of its values to either side.
        const LEAST_ARM: f64 = 0.02;
        let xs = extent(self.points().map(|point| point.x))?;
        let heights = (self.points()).flat_map(|p| [p.value, p.interval[0], p.interval[1]]);
        let (low, high) = extent(heights)?;
        let mut y_axis = Axis::fitting((low, high), 30.0, BOTTOM..TOP);
        let x_axis = match self.over {
            Over::Number => {
                y_axis.take_in(0.0);
                Axis::fitting(xs, 7.0, LEFT + 8.0..RIGHT)
            }
            Over::Revisions => {
                y_axis.take_in(low.midpoint(high) * (1.0 - LEAST_ARM));
                y_axis.take_in(low.midpoint(high) * (1.0 + LEAST_ARM));
                Axis::linear(xs, LEFT + 8.0..RIGHT)
            }
        };
        let log_note = |axis: &Axis| if axis.is_logarithmic() { " (log)" } else { "" };
        let x_title = format!("{}{}", self.x_name, log_note(&x_axis));
        let svg = [
            self.shading(&x_axis),
            y_labels(&mut y_axis, self.unit),
            x_labels(self.points().collect(), &x_axis),
            centered(LEFT.midpoint(RIGHT), HEIGHT - 6.0, &x_title),
            String::from_iter(self.series.iter().map(|s| line(s, &x_axis, &y_axis))),
            self.dots(&x_axis, &y_axis),
        ];
        let legend: String = (self.series.iter())
            .filter(|series| series.label != self.title)
            .map(|series| format!("<span>{}</span>", swatch(series.color, &series.label)))
            .collect();
        let id = (self.id.as_ref()).map(|id| format!(r#" id="{id}" tabindex="-1""#));
        let [title, unit, x_name] = [self.title, self.unit, self.x_name].map(html);
        Some(format!(
            "<div class=\"card\"{}><h3>{} <small>{unit}{}</small></h3>\
             <svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{unit} of {title} over {x_name}\">{}</svg>\
             <div class=\"legend\">{legend}</div>{}</div>\n",
            id.unwrap_or_default(),
            name(self.title),
            log_note(&y_axis),
            svg.concat(),
            self.values()
        ))
    }

    fn shading(&self, x_axis: &Axis) -> String {
        let shade = |(ends, trend): &([f64; 2], Trend)| {
            let [left, right] = ends.map(|x| x_axis.position(x));
            format!(
                r#"<path class="band {}" d="M{left:.1} {TOP}H{right:.1}V{BOTTOM}H{left:.1}z"/>"#,
                class(Some(*trend))
            )
        };
        self.marks.iter().map(shade).collect()
    }

    /// A dot that would cover one of another series moves aside.
    fn dots(&self, x_axis: &Axis, y_axis: &Axis) -> String {
        const APART: f64 = 2.0 * DOT_RADIUS;
        let mut drawn: Vec<(f64, f64)> = Vec::new();
        let mut svg = String::new();
        for series in self.series {
            let of_others = drawn.len();
            for point in &series.points {
                let (own_x, y) = (x_axis.position(point.x), y_axis.position(point.value));
                let is_free = |x: &f64| {
                    (drawn[..of_others].iter()).all(|at| (at.0 - x).hypot(at.1 - y) >= APART)
                };
                let places = [0.0, -1.0, 1.0, -2.0, 2.0, -3.0, -4.0, -5.0];
                let mut places = places.iter().map(|step| own_x + step * (APART + 0.5));
                let x = places.find(is_free).unwrap_or(own_x);
                drawn.push((x, y));
                svg += &format!(
                    r#"<circle class="s{}" cx="{x:.1}" cy="{y:.1}" r="{DOT_RADIUS}"><title>{} at {}: {} {}</title></circle>"#,
                    series.color,
                    html(&series.label),
                    html(point.label),
                    scaled(point.value, self.unit),
                    html(self.unit)
                );
            }
        }
        svg
    }

    fn values(&self) -> String {
        let row = |point: &Point| {
            let scale = Scale::common([point.value], self.unit);
            let interval = match point.interval {
                [low, high] if low < high && (high - low).is_finite() => {
                    format!("{} to {}", scale.format(low), scale.format(high))
                }
                _ => String::new(),
            };
            format!(
                "<tr><th class=\"name\" scope=\"row\">{} <small>{}</small></th>\
                 <td>{} <small>{interval}</small></td></tr>",
                name(point.label),
                html(point.remark),
                scale.format(point.value)
            )
        };
        let table = |series: &Series| {
            format!(
                "<table><caption>{}</caption>{}</table>",
                swatch(series.color, &series.label),
                String::from_iter(series.points.iter().map(row))
            )
        };
        let tables = String::from_iter(self.series.iter().map(table));
        format!("<details><summary>Values</summary>{tables}</details>")
    }
}

/// Rounds the axis out, and draws a rule at each round value.
fn y_labels(axis: &mut Axis, unit: &str) -> String {
    let ticks = axis.round_out(counts_bytes(unit));
    let largest = ticks.iter().fold(0.0, |most, tick| tick.abs().max(most));
    let rule = |&tick: &f64| {
        let scale = Scale::common([if axis.is_logarithmic() { tick } else { largest }], unit);
        let y = axis.position(tick);
        format!(
            r#"<path class="rule" d="M{LEFT} {y:.1}H{RIGHT}"/><text x="{}" y="{:.1}" text-anchor="end">{}</text>"#,
            LEFT - 6.0,
            y + 4.0,
            scale.format_briefly(tick)
        )
    };
    ticks.iter().map(rule).collect()
}

/// The points' own labels, as many as fit, and always the last.
fn x_labels(mut points: Vec<&Point>, axis: &Axis) -> String {
    const CHARACTER_WIDTH: f64 = 7.0;
    points.sort_by(|a, b| b.x.total_cmp(&a.x));
    let mut free_to = f64::INFINITY;
    let mut svg = String::new();
    for point in points {
        let half = CHARACTER_WIDTH * point.label.chars().count() as f64 / 2.0;
        let x = axis.position(point.x).min(WIDTH - half).max(half);
        if x + half <= free_to {
            svg += &centered(x, BOTTOM + 16.0, point.label);
            free_to = x - half - CHARACTER_WIDTH;
        }
    }
    svg
}

fn centered(x: f64, y: f64, text: &str) -> String {
    let text = html(text);
    format!(r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{text}</text>"#)
}

/// A series' line, on the band of its intervals.
fn line(series: &Series, x_axis: &Axis, y_axis: &Axis) -> String {
    let at = |point: &Point, value: f64| {
        let value = if value.is_finite() {
            value
        } else {
            point.value
        };
        format!(
            "{:.1},{:.1} ",
            x_axis.position(point.x),
            y_axis.position(value)
        )
    };
    let points = || series.points.iter();
    let upper = points().map(|point| at(point, point.interval[1]));
    let lower = points().rev().map(|point| at(point, point.interval[0]));
    format!(
        r#"<g class="s{}"><polygon class="band" points="{}"/><polyline class="center" points="{}"/></g>"#,
        series.color,
        String::from_iter(upper.chain(lower)),
        String::from_iter(points().map(|point| at(point, point.value)))
    )
}
