//! What `history` found, in each format. `html::history` draws the page.

use std::io::{self, Write};

use serde::Serialize;

use super::bisect::counted;
use super::colour::Tone;
use super::diff::json::Document;
use super::diff::percent;
use super::escape;
use super::grid::{Align, Grid};
use super::html::history as drawn;
use super::number::Scale;
use crate::model::{Problem, Verdict};
use crate::results::benchfmt::unit::Unit;
use crate::search::Commit;
use crate::search::history::{History, Revision, Step};

const CURVE_HEADINGS: [&str; 7] = [
    "benchmark",
    "unit",
    "first",
    "last",
    "change",
    "points",
    "steps",
];
const STEP_HEADINGS: [&str; 5] = ["benchmark", "unit", "change", "99% interval", "verdict"];

pub(crate) fn text(history: &History, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}\n", title(history))?;
    let curves = curve_cells(history);
    if !curves.is_empty() {
        let rows = [CURVE_HEADINGS.map(str::to_owned)]
            .into_iter()
            .chain(curves);
        write_grid(rows, "", out)?;
    }
    for steps in by_place(history) {
        writeln!(out, "{}", Tone::Notable.paint(&place(history, &steps[0])))?;
        let rows = steps.iter().map(|step| {
            let [name, unit, change, interval, verdict] = step_cells(step);
            let tone = if is_worse(step) {
                Tone::Bad
            } else {
                Tone::Good
            };
            [
                name,
                unit,
                tone.paint(&change),
                interval,
                tone.paint(&verdict),
            ]
        });
        write_grid(rows, "  ", out)?;
    }
    for note in problems(history).chain(notes(history)) {
        writeln!(out, "{note}")?;
    }
    writeln!(out, "{}", conclusion(history))
}

/// The first two columns are names, and the others figures.
fn write_grid<const N: usize>(
    rows: impl Iterator<Item = [String; N]>,
    indent: &'static str,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut grid = Grid::new(vec![false; N]);
    for cells in rows {
        grid.start_row();
        for (column, cell) in cells.into_iter().enumerate() {
            let align = if column < 2 {
                Align::Left
            } else {
                Align::Right
            };
            grid.span(
                column..column + 1,
                if column == 0 { indent } else { "  " },
                cell,
                align,
            );
        }
    }
    grid.write(out)?;
    writeln!(out)
}

pub(crate) fn markdown(history: &History, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "**{}** ({})\n",
        conclusion(history),
        escape::markdown(&title(history))
    )?;
    write_table(CURVE_HEADINGS, curve_cells(history), out)?;
    for steps in by_place(history) {
        writeln!(
            out,
            "### {}\n",
            escape::markdown(&place(history, &steps[0]))
        )?;
        write_table(STEP_HEADINGS, steps.iter().map(step_cells), out)?;
    }
    for note in problems(history).chain(notes(history)) {
        writeln!(out, "{}", escape::markdown_item(&note))?;
    }
    Ok(())
}

fn write_table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(
        out,
        "| {} |\n|:--|:--|{}",
        headings.join(" | "),
        "--:|".repeat(N - 2)
    )?;
    for cells in rows {
        writeln!(
            out,
            "| {} |",
            cells.map(|cell| escape::markdown(&cell)).join(" | ")
        )?;
    }
    writeln!(out)
}

pub(crate) fn json(history: &History, out: &mut impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Whole<'a> {
        revisions: Vec<Document<'a>>,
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
        verdict: &'static str,
    }
    let steps = history.scan.steps.iter().map(|step| {
        let ([from, to], change) = (ends(history, step), step.row.change);
        Entry {
            name: &step.key.benchmark,
            unit: &step.key.unit,
            from: &from.id,
            to: &to.id,
            change: change.center,
            low: change.low,
            high: change.high,
            verdict: verdict(step),
        }
    });
    let whole = Whole {
        revisions: history
            .revisions
            .values()
            .map(|it| Document::new(&it.report))
            .collect(),
        steps: steps.collect(),
        notes: notes(history),
    };
    serde_json::to_writer_pretty(&mut *out, &whole)?;
    writeln!(out)
}

pub(crate) fn page(history: &History) -> String {
    // The page has only the revisions that were tried.
    let index = |place: usize| history.revisions.range(..place).count();
    let revisions = history.revisions.values().map(|revision| drawn::Revision {
        name: revision.commit.name.clone(),
        subject: revision.commit.subject.clone(),
        date: revision.commit.date.clone(),
        problem: problem(revision),
    });
    let curves = history.scan.curves.iter().map(|(key, curve)| {
        let points = curve.points.iter().map(|(&place, point)| drawn::Point {
            revision: index(place),
            value: point.center,
            low: point.low,
            high: point.high,
        });
        let steps = history.scan.steps.iter().filter(|step| step.key == *key);
        let steps = steps.map(|step| drawn::Step {
            from: index(step.from),
            to: index(step.to),
            change: step.row.change.center,
            is_worse: is_worse(step),
        });
        drawn::Curve {
            benchmark: key.benchmark.clone(),
            unit: key.unit.clone(),
            points: points.collect(),
            steps: steps.collect(),
        }
    });
    drawn::page(&drawn::Timeline {
        title: range(history),
        revisions: revisions.collect(),
        curves: curves.collect(),
        notes: notes(history),
    })
}

fn range(history: &History) -> String {
    let names = [0, history.length - 1].map(|place| history.revisions[&place].commit.name.as_str());
    names.join("..")
}

fn title(history: &History) -> String {
    format!(
        "History of {}, measured at {} of {}",
        range(history),
        history.measured(),
        counted(history.length, "revision")
    )
}

/// Under [`CURVE_HEADINGS`].
fn curve_cells(history: &History) -> Vec<[String; 7]> {
    let rows = history.scan.curves.iter().filter_map(|(key, curve)| {
        let unit = Unit::new(&key.unit);
        let ends = [
            curve.points.first_key_value()?,
            curve.points.last_key_value()?,
        ];
        let [first, last] = ends.map(|(_, point)| point.center * unit.factor);
        let scale = Scale::common([first, last], &unit.base);
        let change = if first == last {
            0.0
        } else {
            100.0 * (last - first) / first.abs()
        };
        let steps = history.scan.steps.iter().filter(|step| step.key == *key);
        Some([
            key.benchmark.clone(),
            unit.base,
            scale.format(first),
            scale.format(last),
            percent(change),
            curve.points.len().to_string(),
            steps.count().to_string(),
        ])
    });
    rows.collect()
}

/// The steps that lie between the same two revisions, together.
fn by_place(history: &History) -> impl Iterator<Item = &[Step]> {
    (history.scan.steps).chunk_by(|a, b| (a.from, a.to) == (b.from, b.to))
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
            from.name, to.name, from.date, to.date
        ),
    }
}

/// Under [`STEP_HEADINGS`].
fn step_cells(step: &Step) -> [String; 5] {
    let change = step.row.change;
    [
        step.key.benchmark.clone(),
        Unit::new(&step.key.unit).base,
        percent(change.center),
        match change.is_exact() {
            true => "exact".to_owned(),
            false => format!("{} to {}", percent(change.low), percent(change.high)),
        },
        verdict(step).to_owned(),
    ]
}

fn is_worse(step: &Step) -> bool {
    step.row.verdict == Verdict::Worse
}

fn verdict(step: &Step) -> &'static str {
    if is_worse(step) { "worse" } else { "better" }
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

fn conclusion(history: &History) -> String {
    let worse = history
        .scan
        .steps
        .iter()
        .filter(|step| is_worse(step))
        .count();
    let found = match history.scan.steps.len() {
        _ if history.measured() < 2 => {
            "Not judged: fewer than two revisions could be measured".to_owned()
        }
        0 => "No step found".to_owned(),
        all => format!("Steps: {worse} worse, {} better", all - worse),
    };
    match history.scan.doubts.len() {
        0 => found,
        doubts => format!("{found}, {doubts} undecided"),
    }
}
