//! A line chart in a card, with the same values in a table below it for the keyboard and for touch.

use maud::{Markup, html};

use super::axis::{Axis, extent};
use crate::render::colour::Tone;
use crate::render::document::{Block, Style, Text};
use crate::render::number::{Scale, scaled};
use crate::results::benchfmt::unit::counts_bytes;

const WIDTH: f64 = 360.0;
const HEIGHT: f64 = 210.0;
const LEFT: f64 = 52.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 38.0;
const DOT_RADIUS: f64 = 3.0;

/// What a chart is drawn over, which decides how its axes are cut.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Over {
    /// A size or a count. The vertical axis takes in zero, so that noise does not look like a trend.
    Number,
    /// Evenly spaced revisions. The vertical axis is tight, since a step of a few percent is the news.
    Revisions,
}

pub(crate) struct Chart<'a> {
    pub(crate) id: Option<String>,
    pub(crate) title: &'a str,
    pub(crate) over: Over,
    pub(crate) x_name: &'a str,
    /// A base unit.
    pub(crate) unit: &'a str,
    pub(crate) series: &'a [Series<'a>],
    /// Stretches of the horizontal axis to shade. The point at the right end of each keeps its label.
    pub(crate) marks: &'a [([f64; 2], Tone)],
}

pub(crate) struct Series<'a> {
    pub(crate) label: String,
    pub(crate) color: usize,
    /// From left to right.
    pub(crate) points: Vec<Point<'a>>,
}

pub(crate) struct Point<'a> {
    pub(crate) x: f64,
    /// `x` as the reader knows it.
    pub(crate) label: &'a str,
    pub(crate) remark: String,
    pub(crate) value: f64,
    /// Not finite if there is no interval.
    pub(crate) interval: [f64; 2],
    /// It was too noisy to judge, and is drawn hollow.
    pub(crate) is_undecided: bool,
}

impl Chart<'_> {
    fn points(&self) -> impl Iterator<Item = &Point<'_>> {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// Nothing if there is no finite point.
    pub(in crate::render) fn card(&self) -> Option<Block> {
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
        let y_labels = y_labels(&mut y_axis, self.unit);
        let shade = |ends: [f64; 2]| {
            let [left, right] = ends.map(|x| x_axis.position(x));
            format!("M{left:.1} {TOP}H{right:.1}V{BOTTOM}H{left:.1}z")
        };
        let description = format!("{} of {} over {}", self.unit, self.title, self.x_name);
        Some(Block::Figure(html! {
            .card.chart id=[&self.id] tabindex=[self.id.as_ref().map(|_| -1)] {
                h3 { (Text::name(self.title).aside(format!("{}{}", self.unit, log_note(&y_axis)))) }
                svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(description) {
                    @for (ends, tone) in self.marks { path.band.(tone.class()) d=(shade(*ends)) {} }
                    (y_labels)
                    (self.x_labels(&x_axis))
                    (centered(LEFT.midpoint(RIGHT), HEIGHT - 6.0, &x_title))
                    @for series in self.series { (line(series, &x_axis, &y_axis)) }
                    (self.dots(&x_axis, &y_axis))
                }
                .legend {
                    @for series in self.series.iter().filter(|series| series.label != self.title) {
                        span { (series.legend()) }
                    }
                }
                (self.values())
            }
        }))
    }

    /// A dot that would cover one of another series moves aside.
    fn dots(&self, x_axis: &Axis, y_axis: &Axis) -> Markup {
        const APART: f64 = 2.0 * DOT_RADIUS;
        let mut drawn: Vec<(f64, f64, &Series, &Point)> = Vec::new();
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
                drawn.push((x, y, series, point));
            }
        }
        html! {
            @for (x, y, series, point) in drawn {
                circle.{ "s" (series.color) }.undecided[point.is_undecided] cx=(tenths(x)) cy=(tenths(y)) r=(DOT_RADIUS) {
                    title { (series.label) " at " (point.label) ": " (scaled(point.value, self.unit)) " " (self.unit) " " (self.doubt(point)) }
                }
            }
        }
    }

    /// The points' own labels, as many as fit: first those of the marks, and then from the last.
    fn x_labels(&self, axis: &Axis) -> Markup {
        const CHARACTER_WIDTH: f64 = 7.0;
        let is_marked = |point: &Point| self.marks.iter().any(|([_, end], _)| *end == point.x);
        let mut points = Vec::from_iter(self.points());
        points.sort_by(|a, b| (is_marked(b).cmp(&is_marked(a))).then(b.x.total_cmp(&a.x)));
        let mut labels: Vec<(f64, f64, &Point)> = Vec::new();
        for point in points {
            let half = CHARACTER_WIDTH * point.label.chars().count() as f64 / 2.0;
            let x = axis.position(point.x).min(WIDTH - half).max(half);
            if (labels.iter()).all(|it| (it.0 - x).abs() >= it.1 + half + CHARACTER_WIDTH) {
                labels.push((x, half, point));
            }
        }
        html! {
            @for (x, _, point) in labels {
                path.zero d=(format!("M{:.1} {BOTTOM}v4", axis.position(point.x))) {}
                g.marked[is_marked(point)] { (centered(x, BOTTOM + 16.0, point.label)) }
            }
        }
    }

    /// A point's interval, and whether it is undecided.
    fn doubt(&self, point: &Point) -> String {
        let scale = Scale::common([point.value], self.unit);
        let interval = match point.interval {
            [low, high] if low < high && (high - low).is_finite() => {
                Some(format!("{} to {}", scale.format(low), scale.format(high)))
            }
            _ => None,
        };
        let undecided = point.is_undecided.then(|| "undecided".to_owned());
        Vec::from_iter(interval.into_iter().chain(undecided)).join(", ")
    }

    fn values(&self) -> Markup {
        let row = |point: &Point| {
            html! {
                th.name scope="row" { (Text::name(point.label).aside(&point.remark)) }
                td { (Text::from(scaled(point.value, self.unit)).aside(self.doubt(point))) }
            }
        };
        html! {
            details {
                summary { "Values" }
                @for series in self.series {
                    table {
                        caption { (series.legend()) }
                        @for point in &series.points { tr { (row(point)) } }
                    }
                }
            }
        }
    }
}

impl Series<'_> {
    fn legend(&self) -> Text {
        Text::styled(&self.label, Style::Series(self.color))
    }
}

fn tenths(position: f64) -> String {
    format!("{position:.1}")
}

/// Rounds the axis out, and draws a rule at each round value.
fn y_labels(axis: &mut Axis, unit: &str) -> Markup {
    let ticks = axis.round_out(counts_bytes(unit));
    let largest = ticks.iter().fold(0.0, |most, tick| tick.abs().max(most));
    html! {
        @for tick in ticks {
            @let scale = Scale::common([if axis.is_logarithmic() { tick } else { largest }], unit);
            @let y = axis.position(tick);
            path.rule d=(format!("M{LEFT} {y:.1}H{RIGHT}")) {}
            text x=(LEFT - 6.0) y=(tenths(y + 4.0)) text-anchor="end" { (scale.format_briefly(tick)) }
        }
    }
}

fn centered(x: f64, y: f64, words: &str) -> Markup {
    html! { text x=(tenths(x)) y=(y) text-anchor="middle" { (words) } }
}

/// A series' line, on the band of its intervals.
fn line(series: &Series, x_axis: &Axis, y_axis: &Axis) -> Markup {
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
    html! {
        g.{ "s" (series.color) } {
            polygon.band points=(String::from_iter(upper.chain(lower))) {}
            polyline.center points=(String::from_iter(points().map(|it| at(it, it.value)))) {}
        }
    }
}
