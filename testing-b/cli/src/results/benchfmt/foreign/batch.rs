//! The results that have been read and not yet named.
//!
//! They wait because a function's name depends on its neighbours', and because a result's figures
//! may come on several lines.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::results::benchfmt::flaw::Flaw;
use crate::results::benchfmt::health::Mark;
use crate::results::benchfmt::names;
use crate::results::benchfmt::unit::Kind;

/// What a harness calls a benchmark.
pub(super) enum Id {
    /// criterion's.
    Whole(String),
    /// A function's path, with any arguments.
    Levels(Vec<String>),
}

impl Id {
    pub(super) fn of_path(path: &str) -> Self {
        Self::Levels(path.split("::").map(str::to_owned).collect())
    }
}

/// For each unit, its kind and the samples of one run.
type Figures = IndexMap<String, (Kind, Vec<f64>)>;

struct Waiting {
    id: Id,
    /// The executable or the suite that it is of, if the file says.
    target: Option<String>,
    line: usize,
    figures: Figures,
}

/// One run of one benchmark.
pub(in crate::results::benchfmt) struct Named {
    /// With `Benchmark`.
    pub(in crate::results::benchfmt) name: String,
    pub(in crate::results::benchfmt) line: usize,
    pub(in crate::results::benchfmt) figures: Figures,
    /// Set if another target gave the name too. With no `pkg:` line, nothing keeps them apart.
    pub(in crate::results::benchfmt) clash: Option<Flaw>,
}

/// What a line says besides figures.
pub(in crate::results::benchfmt) enum Event {
    Mark(Mark),
    Flaw(Flaw),
}

#[derive(Default)]
pub(in crate::results::benchfmt) struct Batch {
    /// The number of the line that is being read.
    pub(super) line: usize,
    /// The one that is running, if cargo's lines were saved too.
    pub(super) executable: Option<String>,
    pub(in crate::results::benchfmt) events: Vec<Event>,
    waiting: Vec<Waiting>,
    /// The target that last gave each name.
    targets: HashMap<String, String>,
}

impl Batch {
    /// Starts a result.
    pub(super) fn begin(&mut self, id: Id) {
        self.begin_in(None, id);
    }

    /// Starts a result of a harness that names its target.
    pub(super) fn begin_in(&mut self, suite: Option<&str>, id: Id) {
        self.waiting.push(Waiting {
            id,
            target: self.executable.as_deref().or(suite).map(str::to_owned),
            line: self.line,
            figures: Figures::new(),
        });
    }

    /// Gives the last result its samples of a unit.
    pub(super) fn set(&mut self, unit: &str, kind: Kind, samples: Vec<f64>) {
        if let Some(last) = self.waiting.last_mut() {
            last.figures.insert(unit.to_owned(), (kind, samples));
        }
    }

    /// Adds to the one sample that the last result has of a unit, which starts at 0.
    pub(super) fn add(&mut self, unit: &str, value: f64) {
        let last = self.waiting.last();
        let so_far = last.and_then(|last| last.figures.get(unit)?.1.first().copied());
        self.set(unit, Kind::Measured, vec![so_far.unwrap_or(0.0) + value]);
    }

    /// Gives a 0 to each result from `line` on that lacks the unit.
    pub(super) fn fill(&mut self, line: usize, unit: &str) {
        for result in (self.waiting.iter_mut().rev()).take_while(|result| result.line >= line) {
            let figures = result.figures.entry(unit.to_owned());
            figures.or_insert((Kind::Measured, vec![0.0]));
        }
    }

    pub(super) fn mark(&mut self, mark: Mark) {
        self.events.push(Event::Mark(mark));
    }

    pub(super) fn report(&mut self, flaw: Flaw) {
        self.events.push(Event::Flaw(flaw));
    }

    pub(in crate::results::benchfmt) fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Names the first `count` results and gives them up.
    pub(in crate::results::benchfmt) fn take(&mut self, count: usize) -> Vec<Named> {
        let waiting = Vec::from_iter(self.waiting.drain(..count));
        let by_target = waiting.chunk_by(|a, b| a.target == b.target);
        let names: Vec<String> = by_target.flat_map(names_in_target).collect();
        let is_sampled = |result: &Waiting| result.figures.values().any(|(_, all)| all.len() > 1);
        let sampled: HashSet<&String> = (names.iter().zip(&waiting))
            .filter_map(|(name, result)| is_sampled(result).then_some(name))
            .collect();
        let mut named = Vec::new();
        for (name, result) in names.iter().zip(waiting) {
            // cargo-criterion prints an estimate beside the samples that it came from.
            let is_repeat = sampled.contains(name) && !is_sampled(&result);
            if !is_repeat && !result.figures.is_empty() {
                named.push(Named {
                    clash: result.target.and_then(|target| self.clash(name, target)),
                    name: name.clone(),
                    line: result.line,
                    figures: result.figures,
                });
            }
        }
        named
    }

    fn clash(&mut self, name: &str, target: String) -> Option<Flaw> {
        let other = self.targets.insert(name.to_owned(), target.clone())?;
        (other != target).then(|| Flaw::Pooled {
            name: name.to_owned(),
            target,
            other,
        })
    }
}

fn names_in_target(results: &[Waiting]) -> Vec<String> {
    let paths = Vec::from_iter(results.iter().filter_map(|result| match &result.id {
        Id::Whole(_) => None,
        Id::Levels(levels) => Some(Vec::from_iter(levels.iter().map(String::as_str))),
    }));
    let mut of_paths = names::from_levels(&paths).into_iter();
    Vec::from_iter(results.iter().filter_map(|result| match &result.id {
        Id::Whole(id) => Some(names::from_id(id)),
        Id::Levels(_) => of_paths.next(),
    }))
}
