//! What `bisect` found. The culprit stands first and last, and between them each step.

use serde::Serialize;

use super::colour::Tone;
use super::diff::json::Object;
use super::diff::{Answer, some_of};
use super::document::{Annotation, Block, Document, Text};
use super::format::{self, Printable, View};
use super::number::{base_unit, counted, percent, shortened};
use super::words;
use crate::model::{Both, Outcome, Report, Verdict};
use crate::search::Commit;
use crate::search::bisect::{Bisection, Step};

/// A list of suspects stops after this many.
const LISTED: usize = 8;
/// How many characters a line has for a list of files, or for a culprit with its change.
const ROOM: usize = 75;

impl Printable for Bisection {
    fn document(&self, view: &View) -> Document {
        let (mut blocks, mut profiles, mut annotations) = (Vec::new(), Vec::new(), Vec::new());
        if self.steps.is_empty() {
            let ends = Answer::new(&self.ends, view).of_step(0);
            blocks = ends.blocks();
        }
        for (index, step) in self.steps.iter().enumerate() {
            let heading = Text::from(heading(step)).toned(Tone::Notable);
            blocks.push(Block::section(
                heading,
                vec![Block::list(details(step, view))],
            ));
            let answer = Answer::new(&step.report, view).of_step(index);
            blocks.extend(answer.blocks());
            profiles.push(answer.profiles());
            annotations.extend(answer.annotations());
        }
        // With no culprit, the range is the title.
        let range = self.worst().map(|_| range(self));
        blocks.push(Block::list(range.into_iter().chain(notes(self))));
        blocks.extend(profiles);
        let tone = match self.outcome() {
            Outcome::Pass => Tone::Good,
            Outcome::Fail => Tone::Bad,
            Outcome::Incomplete => Tone::Notable,
        };
        annotations.push(Annotation {
            tone,
            place: None,
            title: self::range(self),
            message: conclusion(self),
        });
        let found = |step: &Step| format!("Worse with {}: {}", place(step), size(step));
        Document {
            title: self.worst().map_or_else(|| self::range(self), found),
            conclusion: Some(Text::from(conclusion(self)).toned(tone)),
            blocks,
            annotations,
        }
    }

    /// The object of the largest slowdown, or else of the ends, has the other findings as notes.
    fn json(&self) -> String {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            worst: Blamed<'a>,
            steps: Vec<Blamed<'a>>,
            ends: Object,
        }
        let report = self.worst().map_or(&self.ends, |step| &step.report);
        let mut worst = Blamed::new(report, self.worst());
        let object = &mut worst.comparison;
        object.passed &= self.outcome() != Outcome::Incomplete;
        object.outcome = Some(self.outcome());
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
    comparison: Object,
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

fn range(bisection: &Bisection) -> String {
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
        Some(commit) => format!("Commit {}, {}, {}", commit.id, commit.author, commit.date),
        None => format!(
            "One of {} commits, of which only the last can be measured",
            step.suspects.len()
        ),
    }
}

fn details(step: &Step, view: &View) -> Vec<String> {
    let (most, room) = match view.is_verbose {
        true => (usize::MAX, usize::MAX),
        false => (LISTED, ROOM),
    };
    let summary = |commit: &Commit| format!("{} {}", commit.label(), commit.subject);
    let mut lines = match step.culprit() {
        Some(commit) => vec![commit.subject.clone()],
        None => step.suspects.iter().take(most).map(summary).collect(),
    };
    let more = step.suspects.len().saturating_sub(most);
    lines.extend((more > 0).then(|| format!("and {more} more")));
    lines.extend(
        (!step.files.is_empty()).then(|| format!("Changed: {}", some_of(&step.files, room))),
    );
    lines
}

fn place(step: &Step) -> String {
    match &step.suspects[..] {
        [first, .., last] => format!("one of {} to {}", first.name, last.name),
        one => one.iter().map(Commit::label).collect(),
    }
}

fn size(step: &Step) -> String {
    let (change, unit) = (percent(step.change), base_unit(&step.unit));
    format!("{change} in {unit} of {}", step.benchmark)
}

/// A step's change and where it is, with as much of the subject as the line has room for.
fn one_line(step: &Step) -> String {
    const LEAST_SUBJECT: usize = 10;
    let (place, size) = (place(step), size(step));
    let room = (ROOM + LEAST_SUBJECT).saturating_sub(place.len() + size.len());
    match step.culprit().filter(|_| room >= LEAST_SUBJECT) {
        Some(commit) => format!("{place} {} ({size})", shortened(&commit.subject, room)),
        None => format!("{place} ({size})"),
    }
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
            base_unit(&row.unit)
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
            .map(|note| words::note(&note.clone().into())),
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
