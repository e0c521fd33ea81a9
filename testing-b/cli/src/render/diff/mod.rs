//! The document of a comparison: each cause once, the rows that changed, a count of the rest, the
//! notes, and the outcome.

mod causes;
pub(super) mod json;
mod notes;
mod outcome;
mod rows;
mod versus;

use indexmap::IndexSet;

use self::notes::remarks;
use self::rows::{Line, Standing};
pub(super) use self::rows::{interval, range};
use super::colour::Tone;
use super::document::{Annotation, Block, Document, Text};
use super::figures::{flames, guide};
use super::format::{self, Printable, View};
use super::number::counted;
use crate::model::{Both, Report, TIME};

/// A table has at most this many rows, besides the most urgent of each benchmark that changed.
const MOST_ROWS: usize = 9;

/// A row's claim to be shown at once, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Always,
    /// Such as fewer allocations.
    ExactGain,
    /// It changed or is undecided.
    News,
    /// The time of a benchmark that was measured in full.
    Same,
    None,
}

impl Printable for Report {
    fn document(&self, view: &View) -> Document {
        let answer = Answer::new(self, view);
        let mut blocks = answer.blocks();
        blocks.extend(
            notes::supported_thresholds(self).map(|line| Block::Command {
                purpose: notes::TO_SETTLE_DOUBT,
                words: vec![line],
            }),
        );
        blocks.extend(answer.repeat());
        blocks.push(answer.profiles());
        Document {
            title: title(self),
            conclusion: Some(outcome::conclusion(self)),
            blocks,
            annotations: answer.annotations(),
        }
    }

    fn json(&self) -> String {
        format::json(&json::Object::new(self))
    }
}

fn title(report: &Report) -> String {
    let Both { base, head } = &report.sides;
    let shard = (report.shard).map_or(String::new(), |it| format!(", shard {it}"));
    match base.label.is_empty() {
        true => format!("Comparing benchmarks{shard}"),
        false => format!("Comparing {} against {}{shard}", head.label, base.label),
    }
}

/// A report as it is to be shown.
pub(super) struct Answer<'a> {
    report: &'a Report,
    /// The most urgent first.
    lines: Vec<Line<'a>>,
    is_verbose: bool,
    /// Which step of a `bisect` it is. A step has little room, and no gate.
    step: Option<usize>,
}

impl<'a> Answer<'a> {
    pub(super) fn new(report: &'a Report, view: &View) -> Self {
        Self {
            report,
            lines: rows::lines(report),
            is_verbose: view.is_verbose,
            step: None,
        }
    }

    pub(super) fn of_step(self, index: usize) -> Self {
        let step = Some(index);
        Self { step, ..self }
    }

    /// All but the pictures of the profiles.
    pub(super) fn blocks(&self) -> Vec<Block> {
        let errors = self.report.errors.iter().map(ToString::to_string);
        let (shown, hidden) = self.split_lines();
        let (causes, minor_causes) = self.cause_sections();
        let mut blocks = vec![Block::Errors(errors.collect())];
        if self.report.is_versus {
            blocks.push(Block::list(self.lines.iter().filter_map(versus::sentence)));
        }
        blocks.extend(causes);
        blocks.extend(self.table(&shown, hidden.is_empty() && self.is_verbose));
        let rest = rest(&shown, &hidden, minor_causes.len());
        if !rest.is_empty() {
            let mut folded = self.table(&hidden, true);
            folded.extend(minor_causes);
            blocks.push(Block::Fold {
                summary: format!("The rest: {rest}").into(),
                instead: format!("Not shown without -v: {rest}.").into(),
                blocks: folded,
            });
        }
        blocks.extend(self.rough_readings());
        blocks.push(Block::list(self.notes()));
        blocks
    }

    /// The lines that are shown at once, and the others.
    fn split_lines(&self) -> (Vec<&Line<'a>>, Vec<&Line<'a>>) {
        const MOST_ROWS_OF_A_STEP: usize = 3;
        let most = self.step.map_or(MOST_ROWS, |_| MOST_ROWS_OF_A_STEP);
        let mut named = IndexSet::new();
        let claims = self.lines.iter().map(|line| {
            let is_first = named.insert((line.name(), line.benchmark.sources));
            let is_news = line.standing < Standing::Same;
            match line.standing {
                _ if self.is_verbose => Claim::Always,
                // That two rivals are alike is an answer too.
                _ if is_first && self.report.is_versus => Claim::Always,
                _ if is_first && is_news && (self.step.is_none() || named.len() <= most) => {
                    Claim::Always
                }
                Standing::Better if line.row.is_exact => Claim::ExactGain,
                _ if is_news => Claim::News,
                Standing::Same if self.step.is_none() && (is_first || line.row.unit == TIME) => {
                    Claim::Same
                }
                _ => Claim::None,
            }
        });
        let claims = Vec::from_iter(claims);
        let count = |claim| claims.iter().filter(|it| **it <= claim).count();
        // A kind of row is shown whole or not at all, so that the reader knows what is left out.
        let kinds = [Claim::Same, Claim::News, Claim::ExactGain];
        let least = kinds.into_iter().find(|it| count(*it) <= most);
        (self.lines.iter()).partition(|line| claims[line.index] <= least.unwrap_or(Claim::Always))
    }

    /// The flame graph of each row that was explained.
    pub(super) fn profiles(&self) -> Block {
        let section = |line: &Line| {
            Some(Block::Section {
                id: self.profile_id(line),
                heading: Text::name(line.name()).aside(line.unit()),
                blocks: vec![flames::of_row(line.row)?],
            })
        };
        let mut blocks = Vec::from_iter(self.lines.iter().filter_map(section));
        if !blocks.is_empty() {
            blocks.insert(0, guide(flames::GUIDE));
        }
        Block::section("Profiles", blocks)
    }

    fn profile_id(&self, line: &Line) -> Option<String> {
        let id = format!("graph-{}-{}", self.step.unwrap_or(0), line.index);
        line.row.graphs.as_ref().map(|_| id)
    }

    /// The command that measures the worst result, alone if it is the same then.
    fn repeat(&self) -> Option<Block> {
        let worst = (self.lines.first()).filter(|it| it.standing <= Standing::InDoubt)?;
        // A rival cannot be measured alone.
        if self.report.repeat.is_empty() || self.report.is_versus {
            return None;
        }
        let bench = (!worst.benchmark.needs_others).then(|| format!("-bench={}", worst.name()));
        let arguments = self.report.repeat.iter().chain(&bench);
        let words = ["cargo", "testb"].map(String::from).into_iter();
        Some(Block::Command {
            purpose: match bench {
                Some(_) => "To repeat the worst:",
                None => "To repeat the worst, which needs other benchmarks:",
            },
            words: words.chain(arguments.map(|it| quoted(it))).collect(),
        })
    }

    /// One for each cause, and one for each result that needs a look and has no cause.
    pub(super) fn annotations(&self) -> Vec<Annotation> {
        let mut annotations = self.cause_annotations();
        let mut named = IndexSet::new();
        for line in self
            .lines
            .iter()
            .filter(|it| it.standing <= Standing::Accepted)
        {
            if named.insert(line.name()) && line.row.causes.is_empty() {
                annotations.push(Annotation {
                    tone: line.standing.tone(),
                    place: None,
                    title: format!("{}: {}", line.name(), self.verdict(line)),
                    message: line.summary(),
                });
            }
        }
        let errors = self.report.errors.iter().map(ToString::to_string);
        annotations.extend(
            errors
                .chain(notes::gaps(self.report))
                .map(|message| Annotation {
                    tone: Tone::Bad,
                    place: None,
                    title: "Not judged".to_owned(),
                    message,
                }),
        );
        annotations
    }
}

/// Counts what is not shown at once.
fn rest(shown: &[&Line], hidden: &[&Line], causes: usize) -> String {
    let named = IndexSet::<_>::from_iter(shown.iter().map(|line| line.name()));
    let (of_named, others): (Vec<&Line>, _) =
        hidden.iter().partition(|it| named.contains(it.name()));
    let mut parts = outcome::counts(others.iter().map(|it| (it.name(), it.standing)));
    let changed = of_named.iter().filter(|it| it.standing < Standing::Same);
    let units = Vec::from_iter(IndexSet::<_>::from_iter(changed.map(|it| it.unit())));
    if !units.is_empty() {
        parts.push(format!("changes in {} of those above", units.join(", ")));
    } else if !of_named.is_empty() && parts.is_empty() {
        parts.push(counted(of_named.len(), "other result") + " with no change");
    }
    parts.extend((causes > 0).then(|| counted(causes, "smaller cause")));
    parts.join("; ")
}

/// As a shell needs it. Of a flag, only the value is quoted.
fn quoted(word: &str) -> String {
    let is_flag =
        |name: &str| name.starts_with('-') && shlex::try_quote(name).is_ok_and(|it| it == name);
    match word.split_once('=') {
        Some((name, value)) if is_flag(name) => format!("{name}={}", quoted(value)),
        _ => shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into),
    }
}

/// As many of `names` as fit in `room` characters but at least one, and a count of the others.
pub(super) fn some_of<T: AsRef<str>>(names: &[T], room: usize) -> String {
    let mut used = 0;
    let fits = |(index, name): &(usize, &str)| {
        used += name.chars().count() + ", ".len();
        *index == 0 || used <= room
    };
    let named = names.iter().map(T::as_ref).enumerate().take_while(fits);
    let named = Vec::from_iter(named.map(|(_, name)| name));
    match names.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
