//! What `bisect` found, in each format. Every step is printed as `diff` prints a comparison.

use std::io::{self, Write};

use serde::Serialize;

use super::colour::Tone;
use super::diff::json::Document;
use super::diff::{self, percent};
use super::escape;
use crate::model::{Both, Note, Outcome, Problem, Report, Verdict};
use crate::search::Commit;
use crate::search::bisect::{Bisection, Step};

/// A list of files or commits stops after this many.
const LISTED: usize = 8;

pub(crate) fn text(bisection: &Bisection, out: &mut impl Write) -> io::Result<()> {
    if bisection.steps.is_empty() {
        diff::text::write(&bisection.ends, out)?;
        writeln!(out)?;
    } else {
        writeln!(out, "{}\n", title(bisection))?;
    }
    for step in &bisection.steps {
        writeln!(out, "{}", Tone::Notable.paint(&heading(step)))?;
        for line in details(step) {
            writeln!(out, "    {line}")?;
        }
        writeln!(out)?;
        diff::text::write(&step.report, out)?;
        writeln!(out)?;
    }
    for note in notes(bisection) {
        writeln!(out, "{note}")?;
    }
    let tone = match bisection.outcome() {
        Outcome::Pass => Tone::Good,
        Outcome::Fail => Tone::Bad,
        Outcome::Incomplete => Tone::Notable,
    };
    writeln!(out, "{}", tone.paint(&conclusion(bisection)))
}

pub(crate) fn markdown(bisection: &Bisection, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "**{}**\n", escape::markdown(&conclusion(bisection)))?;
    for note in [title(bisection)].into_iter().chain(notes(bisection)) {
        writeln!(out, "{}", escape::markdown_item(&note))?;
    }
    if bisection.steps.is_empty() {
        writeln!(out)?;
        diff::markdown::write(&bisection.ends, out)?;
    }
    for step in &bisection.steps {
        writeln!(out, "\n### {}\n", escape::markdown(&heading(step)))?;
        for line in details(step) {
            writeln!(out, "{}", escape::markdown_item(&line))?;
        }
        writeln!(out)?;
        diff::markdown::write(&step.report, out)?;
    }
    Ok(())
}

/// The page of `diff` for the largest slowdown.
pub(crate) fn page(bisection: &Bisection) -> String {
    diff::html::page(&headline(bisection))
}

/// A comparison, and the commit that it is laid to.
#[derive(Serialize)]
struct Blamed<'a> {
    #[serde(flatten)]
    comparison: Document<'a>,
    culprit: Option<&'a str>,
    suspects: Vec<&'a str>,
}

impl<'a> Blamed<'a> {
    fn new(report: &'a Report, step: Option<&'a Step>) -> Self {
        let suspects = step.into_iter().flat_map(|step| &step.suspects);
        Self {
            comparison: Document::new(report),
            culprit: step
                .and_then(Step::culprit)
                .map(|commit| commit.id.as_str()),
            suspects: suspects.map(|commit| commit.id.as_str()).collect(),
        }
    }
}

pub(crate) fn json(bisection: &Bisection, out: &mut impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Whole<'a> {
        #[serde(flatten)]
        worst: Blamed<'a>,
        steps: Vec<Blamed<'a>>,
        ends: Document<'a>,
    }
    let headline = headline(bisection);
    let steps = bisection.steps.iter();
    let whole = Whole {
        worst: Blamed::new(&headline, bisection.worst()),
        steps: steps
            .map(|step| Blamed::new(&step.report, Some(step)))
            .collect(),
        ends: Document::new(&bisection.ends),
    };
    serde_json::to_writer_pretty(&mut *out, &whole)?;
    writeln!(out)
}

/// The report of the largest slowdown, or else of the ends, with the rest of the findings as notes.
fn headline(bisection: &Bisection) -> Report {
    let mut report = (bisection
        .worst()
        .map_or(&bisection.ends, |step| &step.report))
    .clone();
    let conclusion = conclusion(bisection);
    match bisection.outcome() {
        Outcome::Incomplete => report.errors.insert(0, Problem::Error(conclusion)),
        Outcome::Pass | Outcome::Fail => report.notes.insert(0, Note::Quoted(conclusion)),
    }
    report
        .notes
        .extend(notes(bisection).into_iter().map(Note::Quoted));
    report
}

fn title(bisection: &Bisection) -> String {
    let Both {
        base: start,
        head: end,
    } = &bisection.ends.sides;
    format!(
        "From {} to {}: {}, {}",
        start.label,
        end.label,
        counted(bisection.length, "commit"),
        counted(bisection.comparisons, "comparison")
    )
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn heading(step: &Step) -> String {
    match step.culprit() {
        Some(commit) => format!("Commit {}", commit.id),
        None => format!(
            "One of {} commits, of which only the last can be measured",
            step.suspects.len()
        ),
    }
}

fn details(step: &Step) -> Vec<String> {
    let mut lines = match step.culprit() {
        Some(commit) => vec![
            commit.subject.clone(),
            format!("{}, {}", commit.author, commit.date),
        ],
        None => shortened(step.suspects.iter().map(summary).collect()),
    };
    if !step.files.is_empty() {
        lines.push(format!(
            "Changed: {}",
            shortened(step.files.clone()).join(", ")
        ));
    }
    lines
}

fn shortened(mut items: Vec<String>) -> Vec<String> {
    if items.len() > LISTED + 1 {
        let more = items.drain(LISTED..).count();
        items.push(format!("and {more} more"));
    }
    items
}

fn summary(commit: &Commit) -> String {
    format!("{} {}", commit.label(), commit.subject)
}

/// A step's change and where it is, on one line.
fn one_line(step: &Step) -> String {
    let place = match &step.suspects[..] {
        [first, .., last] => format!("one of {} to {}", first.name, last.name),
        one => one.iter().map(summary).collect(),
    };
    format!(
        "{place} ({} in {} of {})",
        percent(step.change),
        step.unit,
        step.benchmark
    )
}

fn notes(bisection: &Bisection) -> Vec<String> {
    let mut notes = Vec::new();
    let followed = |name: &str, unit: &str| {
        (bisection.steps.iter()).any(|step| step.benchmark == name && step.unit == unit)
    };
    for (name, row) in bisection
        .ends
        .rows()
        .filter(|(name, row)| followed(name, &row.unit))
    {
        notes.push(format!(
            "Over the whole range: {} in {} of {name}",
            percent(row.change.center),
            row.unit
        ));
    }
    if bisection.steps.len() > 1 {
        let count = bisection.steps.len();
        for (number, step) in (1..).zip(&bisection.steps) {
            let remark = match (step.is_worse, step.is_undone) {
                (false, _) => ", an improvement",
                (true, true) => ", undone later",
                (true, false) => "",
            };
            notes.push(format!(
                "Step {number} of {count}{remark}: {}",
                one_line(step)
            ));
        }
    }
    let has_improved = (bisection.ends.rows()).any(|(_, row)| row.verdict == Verdict::Better);
    if has_improved && !bisection.has_searched {
        notes.push("`cargo testb history` finds the commit of an improvement.".to_owned());
    }
    // Without steps, the comparison of the ends is shown whole.
    if !bisection.steps.is_empty() {
        let ends = &bisection.ends;
        for (label, items) in [
            (
                "Error at the ends",
                &Vec::from_iter(ends.errors.iter().map(ToString::to_string)),
            ),
            ("Only at the end", &ends.added),
            ("Only at the start", &ends.removed),
        ] {
            notes.extend(items.iter().map(|item| format!("{label}: {item}")));
        }
    }
    notes.extend(
        bisection
            .notes
            .iter()
            .map(|note| super::words::note(&note.clone().into())),
    );
    notes
}

fn conclusion(bisection: &Bisection) -> String {
    let slowdowns = bisection
        .steps
        .iter()
        .filter(|step| step.is_worse && !step.is_undone);
    match (bisection.worst(), slowdowns.count()) {
        (Some(step), count @ 2..) => format!(
            "Culprit, one of {count} steps for the worse: {}",
            one_line(step)
        ),
        (Some(step), _) => format!("Culprit: {}", one_line(step)),
        (None, _) if bisection.has_searched => {
            "No culprit: the end is worse, but no commit could be confirmed as the cause".to_owned()
        }
        (None, _) if bisection.outcome() == Outcome::Incomplete => {
            "No culprit: the ends could not be judged".to_owned()
        }
        (None, _) => "No culprit: nothing got worse between the ends".to_owned(),
    }
}
