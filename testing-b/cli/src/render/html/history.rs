//! The page of `cargo testb history`: the steps that it found, and a curve for each benchmark.

use super::chart::{self, Chart, Over, Series};
use super::parts::{self, Finding};
use crate::results::benchfmt::unit::Unit;
use crate::results::stats::Trend;

pub(crate) struct Timeline {
    /// The range, such as `v1.0.0..HEAD`.
    pub(crate) title: String,
    /// Oldest first. The last is the range's end.
    pub(crate) revisions: Vec<Revision>,
    pub(crate) curves: Vec<Curve>,
    pub(crate) notes: Vec<String>,
}

pub(crate) struct Revision {
    /// A tag or a short id.
    pub(crate) name: String,
    pub(crate) subject: String,
    pub(crate) date: String,
    /// Why it has no points, such as `does not build`.
    pub(crate) problem: Option<String>,
}

/// One unit of one benchmark.
pub(crate) struct Curve {
    pub(crate) benchmark: String,
    /// As a result line writes it.
    pub(crate) unit: String,
    /// Oldest first.
    pub(crate) points: Vec<Point>,
    pub(crate) steps: Vec<Step>,
}

/// A value with its interval, in the curve's unit.
pub(crate) struct Point {
    /// An index into [`Timeline::revisions`].
    pub(crate) revision: usize,
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// A change between two revisions, given by their indexes.
pub(crate) struct Step {
    pub(crate) from: usize,
    pub(crate) to: usize,
    /// In percent. Infinite from zero.
    pub(crate) change: f64,
    pub(crate) is_worse: bool,
}

impl Step {
    fn trend(&self) -> Trend {
        if self.is_worse {
            Trend::Worse
        } else {
            Trend::Better
        }
    }
}

pub(crate) fn page(timeline: &Timeline) -> String {
    let problems = timeline
        .revisions
        .iter()
        .filter_map(|revision| Some(format!("{}: {}", revision.name, revision.problem.as_ref()?)));
    let notes = Vec::from_iter(problems.chain(timeline.notes.iter().cloned()));
    let remarks = (timeline.revisions.iter()).map(|r| format!("{} {}", r.date, r.subject));
    let remarks = Vec::from_iter(remarks);
    let cards: String = (timeline.curves.iter().enumerate())
        .filter_map(|(index, curve)| card(timeline, &remarks, index, curve))
        .collect();
    let body = [
        summary(timeline),
        parts::notes(&notes),
        parts::section(
            "Curves",
            "Each revision was measured in turns with the range's end. The band is the interval, \
             and a step is shaded. The vertical axis need not start at zero.",
            &format!("<div class=\"charts\">\n{cards}</div>\n"),
        ),
    ];
    super::page("Benchmark history", &body.concat())
}

fn curve_id(index: usize) -> String {
    format!("curve-{index}")
}

fn summary(timeline: &Timeline) -> String {
    let mut findings = Vec::new();
    for (index, curve) in timeline.curves.iter().enumerate() {
        findings.extend(curve.steps.iter().map(|step| {
            let [from, to] = [step.from, step.to].map(|index| &timeline.revisions[index]);
            let unit = Unit::new(&curve.unit).base;
            Finding {
                benchmark: curve.benchmark.clone(),
                target: curve_id(index),
                trend: step.trend(),
                change: step.change,
                detail: format!("{unit} · {} → {} {}", from.name, to.name, to.subject),
            }
        }));
    }
    let worse = findings.iter().filter(|f| f.trend == Trend::Worse).count();
    let headline = match findings.len() {
        0 => "No step found".to_owned(),
        all => format!("Steps: {worse} worse, {} better", all - worse),
    };
    let trend = findings.iter().map(|finding| finding.trend).min();
    parts::banner(trend, &headline, &timeline.title) + &parts::findings(findings)
}

fn card(timeline: &Timeline, remarks: &[String], index: usize, curve: &Curve) -> Option<String> {
    let unit = Unit::new(&curve.unit);
    let points = curve.points.iter().filter(|point| point.value.is_finite());
    let points = points.map(|point| chart::Point {
        x: point.revision as f64,
        label: &timeline.revisions[point.revision].name,
        remark: &remarks[point.revision],
        value: point.value * unit.factor,
        interval: [point.low, point.high].map(|end| end * unit.factor),
    });
    let mark = |step: &Step| ([step.from as f64, step.to as f64], step.trend());
    let chart = Chart {
        id: Some(curve_id(index)),
        title: &curve.benchmark,
        over: Over::Revisions,
        x_name: "revisions",
        unit: &unit.base,
        series: &[Series {
            label: curve.benchmark.clone(),
            color: 1,
            points: points.collect(),
        }],
        marks: &Vec::from_iter(curve.steps.iter().map(mark)),
    };
    chart.card()
}
