//! The page of a paired comparison: its verdict, a row for each result, and the causes of a change.
//!
//! `render::diff::html` fills these types with the words that all of `diff`'s formats share.

use super::axis::{Axis, extent};
use super::flames::{self, Flames};
use super::parts::{self, badge, class, name};
use crate::profile::FlameGraph;
use crate::render::escape::html;
use crate::render::number::brief;
use crate::results::stats::Trend;

/// The plots' scale reaches at least this many percent to either side.
const LEAST_REACH: f64 = 3.0;

pub(crate) struct Page<'a> {
    /// Which two are compared.
    pub(crate) title: String,
    /// Worse for a failure, better for a pass, and changed for a pass with a doubt.
    pub(crate) outcome: Trend,
    pub(crate) conclusion: String,
    pub(crate) rows: Vec<Row<'a>>,
    /// Of the changes in time, in percent.
    pub(crate) geomean: Option<f64>,
    pub(crate) notes: Vec<String>,
    pub(crate) errors: &'a [String],
}

pub(crate) struct Row<'a> {
    pub(crate) name: &'a str,
    /// As a result line writes it.
    pub(crate) unit: &'a str,
    /// The base's and the head's.
    pub(crate) values: [f64; 2],
    /// In percent: the interval's low end, the estimate and the high end.
    pub(crate) change: [f64; 3],
    pub(crate) interval: String,
    pub(crate) iterations: String,
    pub(crate) verdict: String,
    pub(crate) trend: Option<Trend>,
    pub(crate) fails: bool,
    pub(crate) causes: Vec<Cause<'a>>,
    /// The base's and the head's profile, if causes were looked for.
    pub(crate) graphs: Option<&'a [FlameGraph; 2]>,
}

pub(crate) struct Cause<'a> {
    pub(crate) function: &'a str,
    /// `src/scan.rs:41`, if it is known.
    pub(crate) place: String,
    /// Its cost in an iteration of the base and of the head, in the row's unit.
    pub(crate) values: [f64; 2],
}

impl Row<'_> {
    fn is_explained(&self) -> bool {
        self.graphs.is_some() || !self.causes.is_empty()
    }
}

impl Page<'_> {
    pub(crate) fn html(&self) -> String {
        let errors = self.errors.iter();
        let errors =
            errors.map(|error| format!("<pre class=\"card fails\">Error: {}</pre>\n", html(error)));
        let body = [
            parts::banner(Some(self.outcome), &self.conclusion, &self.title),
            errors.collect(),
            table(&self.rows, self.geomean),
            parts::notes(&self.notes),
            parts::section("Causes", flames::GUIDE, &explanations(&self.rows)),
        ];
        super::page("Benchmark comparison", &body.concat())
    }
}

fn causes_id(row: usize) -> String {
    format!("causes-{row}")
}

fn table(rows: &[Row], geomean: Option<f64>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let scale = Scale::new(rows);
    let line = |(index, row): (usize, &Row)| {
        let ([base, head], unit) = parts::figures(row.values, row.unit);
        format!(
            "<tr class=\"{}\"><th class=\"name\" scope=\"row\">{} <small>{}</small></th>\
             <td data-label=\"base\">{base}</td><td data-label=\"head\">{head}</td>\
             <td class=\"change\">{}</td><td data-label=\"interval\"><small>{}</small></td>\
             <td data-label=\"N\"><small>{}</small></td><td class=\"verdict {}\">{}</td>\
             <td class=\"plot\">{}</td></tr>\n",
            if row.fails { "fails" } else { "" },
            parts::link(
                row.name,
                row.is_explained().then(|| causes_id(index)).as_deref()
            ),
            html(&unit),
            badge(&parts::percent(row.change[1]), row.trend),
            html(&row.interval),
            html(&row.iterations),
            class(row.trend),
            html(&row.verdict),
            scale.plot(row)
        )
    };
    let foot = geomean.map(|change| {
        format!(
            "<tfoot><tr><th class=\"name\" scope=\"row\" colspan=\"3\">geomean <small>sec/op</small></th>\
             <td class=\"change\">{}</td><td colspan=\"4\"></td></tr></tfoot>",
            badge(&parts::percent(change), None)
        )
    });
    format!(
        "<div class=\"card\"><table class=\"results\">\n<thead><tr><th class=\"name\">benchmark</th>\
         <th>base</th><th>head</th><th>change</th><th>99% interval</th><th>N</th>\
         <th class=\"verdict\">verdict</th><th class=\"plot\">plot</th></tr></thead>\n\
         <tbody>\n{}</tbody>{}</table><p class=\"footnote\">{}</p></div>\n",
        String::from_iter(rows.iter().enumerate().map(line)),
        foot.unwrap_or_default(),
        scale.guide()
    )
}

/// The scale that all rows' plots share. It is one of ratios, so that twice and half look alike.
struct Scale {
    /// In percent.
    ends: [f64; 2],
    axis: Axis,
}

impl Scale {
    /// Takes in every interval. An exact change has no width to lose, and may lie outside.
    fn new(rows: &[Row]) -> Self {
        let intervals = rows
            .iter()
            .filter(|row| row.change[2] - row.change[0] > 1e-9);
        let ends = intervals
            .flat_map(|row| row.change)
            .filter(|end| *end > -100.0);
        let (low, high) = extent(ends.chain([-LEAST_REACH, LEAST_REACH])).unwrap_or_default();
        let ends = [low.floor().max(low.midpoint(-100.0)), high.ceil()];
        let [low, high] = ends.map(ratio);
        Self {
            ends,
            axis: Axis::fitting((low, high), 1.0, 3.0..97.0),
        }
    }

    fn guide(&self) -> String {
        let [low, high] = self.ends.map(|end| brief(end, 2));
        format!(
            "The plots run from {low}% to +{high}% on a scale of ratios, with a line at no change. \
             An arrow points to what lies beyond."
        )
    }

    fn plot(&self, row: &Row) -> String {
        let x = |percent: f64| self.axis.position(ratio(percent));
        let ([low, center, high], [least, most]) = (row.change, self.ends);
        let mut svg = format!(
            r#"<line class="zero" x1="{0:.1}%" x2="{0:.1}%" y2="18"/><line class="center" x1="{1:.1}%" x2="{2:.1}%" y1="9" y2="9"/>"#,
            x(0.0),
            x(low),
            x(high)
        );
        if (least..=most).contains(&center) {
            svg += &format!(r#"<circle cx="{:.1}%" cy="9" r="3"/>"#, x(center));
        }
        for (is_beyond, end, tip) in [(low < least, least, -7), (high > most, most, 7)] {
            if is_beyond {
                let x = x(end);
                svg += &format!(
                    r#"<svg x="{x:.1}%"><path class="arrow" d="M0 4l{tip} 5L0 14z"/></svg>"#
                );
            }
        }
        format!(
            r#"<svg class="{}" height="18" aria-hidden="true">{svg}</svg>"#,
            class(row.trend)
        )
    }
}

fn ratio(percent: f64) -> f64 {
    1.0 + percent / 100.0
}

fn explanations(rows: &[Row]) -> String {
    let mut flames = Flames::default();
    let mut out = String::new();
    for (index, row) in rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.is_explained())
    {
        out += &format!(
            "<div class=\"card\" id=\"{}\" tabindex=\"-1\"><h3>{} <small>{}</small> {}</h3>{}</div>\n",
            causes_id(index),
            name(row.name),
            html(&parts::figures(row.values, row.unit).1),
            badge(&parts::percent(row.change[1]), row.trend),
            causes(row)
        );
        let has_cost = |graphs: &&[FlameGraph; 2]| graphs.iter().any(|g| !g.frames.is_empty());
        if let Some(graphs) = row.graphs.filter(has_cost) {
            out += &format!(
                "<div data-panels=\"{}\"></div>\n",
                flames.difference(graphs)
            );
        }
    }
    out + &flames.script()
}

fn causes(row: &Row) -> String {
    if row.causes.is_empty() {
        return "<p>No function's cost changed by more than its noise.</p>".to_owned();
    }
    let line = |cause: &Cause| {
        let [base, head] = cause.values;
        let ([base_text, head_text, change], _) =
            parts::figures([base, head, head - base], row.unit);
        let (sign, trend) = if head > base {
            ("+", Trend::Worse)
        } else {
            ("", Trend::Better)
        };
        format!(
            "<tr><th class=\"name\" scope=\"row\">{} <small>{}</small></th>\
             <td data-label=\"base\">{base_text}</td><td data-label=\"head\">{head_text}</td>\
             <td class=\"change\">{}</td></tr>\n",
            name(cause.function),
            name(&cause.place),
            badge(&format!("{sign}{change}"), Some(trend))
        )
    };
    format!(
        "<table class=\"results causes\"><thead><tr><th class=\"name\">function</th><th>base</th>\
         <th>head</th><th>change</th></tr></thead>\n<tbody>\n{}</tbody></table>",
        String::from_iter(row.causes.iter().map(line))
    )
}
