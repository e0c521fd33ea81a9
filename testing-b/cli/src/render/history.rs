//! What `history` found: a curve for each benchmark, and the steps in them.

use std::collections::HashSet;

use serde::Serialize;

use super::colour::Tone;
use super::diff::{self, json::Object};
use super::document::{Annotation, Block, Document, Kind, Link, Row, Table, Text};
use super::figures::chart::{Chart, Over, Point, Series};
use super::figures::guide;
use super::format::{self, Printable, View};
use super::number::{Scale, change, counted, percent};
use crate::model::{Both, Interval, Problem, Verdict};
use crate::results::benchfmt::unit::Unit;
use crate::search::Commit;
use crate::search::history::{Curve, History, Key, Revision, Step};

const CURVE_COLUMNS: [(&str, Kind); 8] = [
    ("benchmark", Kind::Name),
    ("unit", Kind::Words),
    ("first", Kind::Number),
    ("last", Kind::Number),
    ("change", Kind::Change),
    ("99% interval", Kind::Number),
    ("points", Kind::Number),
    ("steps", Kind::Number),
];
const STEP_COLUMNS: [(&str, Kind); 5] = [
    ("benchmark", Kind::Name),
    ("unit", Kind::Words),
    ("change", Kind::Change),
    ("99% interval", Kind::Number),
    ("verdict", Kind::Words),
];
const GUIDE: &str = "Each revision was measured in turns with the range's end. The band is the \
    interval. A step is shaded, and labelled with the revision that has it; one that is undecided is \
    shaded yellow, and a point that is undecided is hollow. The vertical axis need not start at zero.";

impl Printable for History {
    fn document(&self, _: &View) -> Document {
        let curves = || self.scan.curves.iter();
        let mut blocks = Vec::new();
        for steps in (self.scan.steps).chunk_by(|a, b| (a.from, a.to) == (b.from, b.to)) {
            let heading = Text::from(place(self, &steps[0])).toned(Tone::Notable);
            let table = Table::new(STEP_COLUMNS, steps.iter().map(|step| step_row(self, step)));
            blocks.push(Block::section(heading, vec![Block::Table(table)]));
        }
        let rows = curves().filter_map(|(key, curve)| curve_row(self, key, curve));
        let table = Block::Table(Table::new(CURVE_COLUMNS, rows));
        blocks.push(Block::section("Over the whole range", vec![table]));
        blocks.push(Block::list(problems(self).chain(notes(self))));
        let charts = Vec::from_iter(curves().filter_map(|(key, curve)| chart(self, key, curve)));
        if !charts.is_empty() {
            blocks.push(Block::section(
                "Curves",
                vec![guide(GUIDE), Block::Beside(charts)],
            ));
        }
        let tones = self.scan.steps.iter().map(tone);
        let tone = tones.min_by_key(|tone| *tone != Tone::Bad);
        Document {
            title: title(self),
            conclusion: Some(Text::from(conclusion(self)).toned(tone.unwrap_or(Tone::Plain))),
            blocks,
            annotations: self
                .scan
                .steps
                .iter()
                .map(|step| annotation(self, step))
                .collect(),
        }
    }

    fn json(&self) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            revisions: Vec<Object>,
            steps: Vec<Entry<'a>>,
            notes: Vec<String>,
        }
        #[derive(Serialize)]
        struct Entry<'a> {
            name: &'a str,
            unit: &'a str,
            from: &'a str,
            to: &'a str,
            change: f64,
            low: f64,
            high: f64,
            verdict: Verdict,
        }
        let steps = self.scan.steps.iter().map(|step| {
            let ([from, to], change) = (ends(self, step), step.row.change);
            Entry {
                name: &step.key.benchmark,
                unit: &step.key.unit,
                from: &from.id,
                to: &to.id,
                change: change.center,
                low: change.low,
                high: change.high,
                verdict: step.row.verdict,
            }
        });
        format::json(&Whole {
            revisions: Vec::from_iter(self.revisions.values().map(|it| Object::new(&it.report))),
            steps: steps.collect(),
            notes: notes(self),
        })
    }
}

fn title(history: &History) -> String {
    let [start, end] =
        [0, history.length - 1].map(|place| history.revisions[&place].commit.label());
    format!(
        "History of {start}..{end}, measured at {} of {}",
        history.measured(),
        counted(history.length, "revision")
    )
}

fn steps_of<'a>(history: &'a History, key: &'a Key) -> impl Iterator<Item = &'a Step> {
    history
        .scan
        .steps
        .iter()
        .filter(move |step| step.key == *key)
}

fn chart_id(history: &History, key: &Key) -> Option<String> {
    Some(format!("curve-{}", history.scan.curves.get_index_of(key)?))
}

/// A benchmark's name, which leads to its chart.
fn name(history: &History, key: &Key) -> Text {
    Text::name(&key.benchmark).linked(chart_id(history, key).map(Link::Anchor))
}

/// Under [`CURVE_COLUMNS`].
fn curve_row(history: &History, key: &Key, curve: &Curve) -> Option<Row> {
    let unit = Unit::new(&key.unit);
    let ends = Both::new(curve.points.values().next()?, curve.points.values().last()?);
    let ends = ends.map(|point| point.map(|value| value * unit.factor));
    let Both {
        base: first,
        head: last,
    } = ends.map(|point| point.center);
    let scale = Scale::common([first, last], &unit.base);
    let change = Interval {
        low: change(Both::new(ends.base.high, ends.head.low)),
        center: change(Both::new(first, last)),
        high: change(Both::new(ends.base.low, ends.head.high)),
    };
    Some(Row::new([
        name(history, key),
        unit.base.into(),
        scale.format(first).into(),
        scale.format(last).into(),
        percent(change.center).into(),
        diff::range(change).into(),
        curve.points.len().to_string().into(),
        steps_of(history, key).count().to_string().into(),
    ]))
}

/// Under [`STEP_COLUMNS`].
fn step_row(history: &History, step: &Step) -> Row {
    Row::new([
        name(history, &step.key),
        Unit::new(&step.key.unit).base.into(),
        Text::from(percent(step.row.change.center)).toned(tone(step)),
        diff::interval(&step.row).into(),
        Text::strong(step.row.verdict.word()).toned(tone(step)),
    ])
}

fn annotation(history: &History, step: &Step) -> Annotation {
    let (change, unit) = (
        percent(step.row.change.center),
        Unit::new(&step.key.unit).base,
    );
    Annotation {
        // A step does not fail the command.
        tone: if is_worse(step) {
            Tone::Notable
        } else {
            Tone::Good
        },
        place: None,
        title: format!("{change} in {unit} of {}", step.key.benchmark),
        message: place(history, step),
    }
}

fn chart(history: &History, key: &Key, curve: &Curve) -> Option<Block> {
    let unit = Unit::new(&key.unit);
    // The axis has only the revisions that were tried.
    let x = |place: usize| history.revisions.range(..place).count() as f64;
    let points = curve.points.iter().filter(|(_, it)| it.center.is_finite());
    let points = points.map(|(place, point)| {
        let Revision { commit, report } = &history.revisions[place];
        let mut own = report
            .rows()
            .filter(|(name, row)| *name == key.benchmark && row.unit == key.unit);
        Point {
            x: x(*place),
            label: &commit.name,
            remark: format!("{:.10} {} {}", commit.id, commit.date, commit.subject),
            is_undecided: own.any(|(_, row)| !row.is_decided),
            value: point.center * unit.factor,
            interval: [point.low, point.high].map(|end| end * unit.factor),
        }
    });
    let marks = steps_of(history, key).map(|step| ([step.from, step.to].map(x), tone(step)));
    let doubts = history.scan.doubts.iter().filter(|(.., of)| of == key);
    let marks = marks.chain(doubts.map(|&(from, to, _)| ([from, to].map(x), Tone::Notable)));
    let chart = Chart {
        id: chart_id(history, key),
        title: &key.benchmark,
        over: Over::Revisions,
        x_name: "revisions",
        unit: &unit.base,
        series: &[Series {
            label: key.benchmark.clone(),
            color: 1,
            points: points.collect(),
        }],
        marks: &Vec::from_iter(marks),
    };
    chart.card()
}

fn ends<'a>(history: &'a History, step: &Step) -> [&'a Commit; 2] {
    [step.from, step.to].map(|place| &history.revisions[&place].commit)
}

fn place(history: &History, step: &Step) -> String {
    let [from, to] = ends(history, step);
    match to.parents.contains(&from.id) {
        true => format!("At {}, {}: {}", to.label(), to.date, to.subject),
        false => format!(
            "Between {} and {}, {} to {}",
            from.label(),
            to.label(),
            from.date,
            to.date
        ),
    }
}

fn is_worse(step: &Step) -> bool {
    step.row.verdict == Verdict::Worse
}

fn tone(step: &Step) -> Tone {
    if is_worse(step) {
        Tone::Bad
    } else {
        Tone::Good
    }
}

fn notes(history: &History) -> Vec<String> {
    history.notes.iter().map(super::words::note).collect()
}

/// Why a revision has no points.
fn problem(revision: &Revision) -> Option<String> {
    let reasons = revision.report.errors.iter().map(|problem| match problem {
        Problem::Unusable { commit, reason } if *commit == revision.commit.name => {
            reason.to_string()
        }
        other => other.to_string(),
    });
    (!revision.is_measured()).then(|| Vec::from_iter(reasons).join("; "))
}

fn problems(history: &History) -> impl Iterator<Item = String> {
    (history.revisions.values()).filter_map(|it| {
        Some(format!(
            "Not measured: {}: {}",
            it.commit.name,
            problem(it)?
        ))
    })
}

/// It counts places in the history, however many results changed at each. One where any got worse is worse.
fn conclusion(history: &History) -> String {
    let places = |is_counted: fn(&Step) -> bool| {
        let steps = history.scan.steps.iter().filter(|step| is_counted(step));
        HashSet::<_>::from_iter(steps.map(|step| (step.from, step.to))).len()
    };
    let worse = places(is_worse);
    let found = match places(|_| true) {
        _ if history.measured() < 2 => {
            "Not judged: fewer than two revisions could be measured".to_owned()
        }
        0 => "No step found".to_owned(),
        all => format!("Steps: {worse} worse, {} better", all - worse),
    };
    let doubts = history.scan.doubts.iter().map(|(from, to, _)| (from, to));
    match HashSet::<_>::from_iter(doubts).len() {
        0 => found,
        doubts => format!("{found}, {doubts} undecided"),
    }
}
