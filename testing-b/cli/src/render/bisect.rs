//! What `bisect` found. Every step is shown as `diff` shows a comparison.

use serde::Serialize;

use super::colour::Tone;
use super::diff::{self, json::Object};
use super::document::{Block, Document, Text};
use super::format::{self, Printable};
use super::number::{counted, percent};
use crate::model::{Both, Outcome, Report, Verdict};
use crate::search::Commit;
use crate::search::bisect::{Bisection, Step};

/// A list of files or commits stops after this many.
const LISTED: usize = 8;

impl Printable for Bisection {
    fn document(&self) -> Document {
        let comparison = |report: &Report, prefix: &str| {
            let mut blocks = vec![Block::Paragraph(diff::title(report).into())];
            blocks.extend(diff::blocks(report, prefix));
            blocks.push(Block::Paragraph(diff::conclusion(report)));
            blocks
        };
        let mut blocks = Vec::new();
        if self.steps.is_empty() {
            blocks = comparison(&self.ends, "causes");
        }
        for (index, step) in self.steps.iter().enumerate() {
            let heading = Text::from(heading(step)).toned(Tone::Notable);
            blocks.push(Block::section(heading, vec![Block::list(details(step))]));
            blocks.extend(comparison(&step.report, &format!("causes-{index}")));
        }
        blocks.push(Block::list(notes(self)));
        let tone = match self.outcome() {
            Outcome::Pass => Tone::Good,
            Outcome::Fail => Tone::Bad,
            Outcome::Incomplete => Tone::Notable,
        };
        Document {
            title: title(self),
            conclusion: Some(Text::from(conclusion(self)).toned(tone)),
            blocks,
        }
    }

    /// The object of the largest slowdown, or else of the ends, has the other findings as notes.
    fn json(&self) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            worst: Blamed<'a>,
            steps: Vec<Blamed<'a>>,
            ends: Object<'a>,
        }
        let report = self.worst().map_or(&self.ends, |step| &step.report);
        let mut worst = Blamed::new(report, self.worst());
        let object = &mut worst.comparison;
        object.passed &= self.outcome() != Outcome::Incomplete;
        match self.outcome() {
            Outcome::Incomplete => object.errors.insert(0, conclusion(self)),
            Outcome::Pass | Outcome::Fail => object.notes.insert(0, conclusion(self)),
        }
        object.notes.extend(notes(self));
        format::json(&Whole {
            worst,
            steps: Vec::from_iter(
                self.steps
                    .iter()
                    .map(|it| Blamed::new(&it.report, Some(it))),
            ),
            ends: Object::new(&self.ends),
        })
    }
}

/// A comparison, and the commit that it is laid to.
#[derive(Serialize)]
struct Blamed<'a> {
    #[serde(flatten)]
    comparison: Object<'a>,
    culprit: Option<&'a str>,
    suspects: Vec<&'a str>,
}

impl<'a> Blamed<'a> {
    fn new(report: &'a Report, step: Option<&'a Step>) -> Self {
        let suspects = step.into_iter().flat_map(|step| &step.suspects);
        Self {
            comparison: Object::new(report),
            culprit: step
                .and_then(Step::culprit)
                .map(|commit| commit.id.as_str()),
            suspects: suspects.map(|commit| commit.id.as_str()).collect(),
        }
    }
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
