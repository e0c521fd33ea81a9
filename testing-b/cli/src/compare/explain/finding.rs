//! What the profiles of both sides say of one result: its causes, their edits and its flame graphs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::causes::{self, Changed};
use super::edits::Edits;
use super::fit::{self, Fit};
use super::tally::{Charge, Metric, Tally};
use super::{code, lines};
use crate::model::note::ExplainNote;
use crate::model::{Both, Cause, Code, Row, Side};
use crate::profile::Profile;
use crate::profile::flames;
use crate::profile::source::Source;

/// Where the sides' sources are, and what is known of how they differ.
pub(super) struct Sources<'a> {
    /// The folders that the files of causes are named from.
    pub(super) roots: Both<&'a Path>,
    /// The files that may differ.
    pub(super) differing: &'a [Both<PathBuf>],
    /// The functions whose machine code differs, if that is known.
    pub(super) rebuilt: Option<&'a BTreeSet<String>>,
    /// Gives one side's source file.
    pub(super) read: &'a dyn Fn(Side, &Path) -> Source,
}

pub(super) struct Finding<'a> {
    tally: Tally<'a>,
    metric: Metric,
    /// The result's.
    values: Both<f64>,
    /// From the profiles' costs to the result's.
    scale: f64,
    /// The functions that went the result's way, the largest rise first.
    causes: Vec<Changed<'a>>,
    /// Those that went the other way.
    against: Vec<Changed<'a>>,
}

impl<'a> Finding<'a> {
    /// `values` are the result's.
    pub(super) fn new(rounds: &'a [Both<Profile>], metric: Metric, values: Both<f64>) -> Self {
        let tally = Tally::new(rounds, metric);
        let scale = fit::scale(metric, tally.totals, values);
        let change = values.head - values.base;
        let changed = causes::find(&tally, rounds.len(), change / scale).into_iter();
        let (causes, against) = changed.partition(|it| it.series.change() * change > 0.0);
        Self {
            tally,
            metric,
            values,
            scale,
            causes,
            against,
        }
    }

    fn change(&self) -> f64 {
        self.values.head - self.values.base
    }

    /// The share of the result's change that the causes account for.
    pub(super) fn explained(&self) -> f64 {
        let sum: f64 = self.causes.iter().map(|it| it.series.change()).sum();
        sum * self.scale / self.change()
    }

    /// Gives `row` its causes and its flame graphs.
    pub(super) fn fill(&self, row: &mut Row, sources: &Sources<'_>, edits: &Edits) {
        let cause_of = |charge: &Charge<'_>| {
            (self.causes.iter()).position(|cause| cause.names.contains(&charge.function))
        };
        let charges = Vec::from_iter(self.tally.charges.iter().map(|it| (cause_of(it), it)));
        let fit = Fit::new(&self.causes, &charges, self.values, self.scale);
        let changes = Vec::from_iter(self.causes.iter().map(|it| it.series.change()));
        let edits = edits.blame(&charges, &changes, self.change() / self.scale);
        let causes = self.causes.iter().zip(&fit.costs).zip(edits);
        row.causes = Vec::from_iter(causes.map(|((changed, &Both { base, head }), edit)| Cause {
            base,
            head,
            edit,
            ..self.locate(changed, sources)
        }));
        let graphs = Both::from_fn(|side| {
            let own = charges.iter().filter(|(_, charge)| charge.side == side);
            let stacks = own.map(|&(cause, charge)| (&*charge.stack, fit.cost(cause, charge)));
            flames::of_result(side, self.metric.name(), self.values, stacks)
        });
        row.graphs = (!charges.is_empty()).then(|| Box::new(graphs));
    }

    /// A cause with its function, its line and what became of its code.
    fn locate(&self, changed: &Changed<'_>, sources: &Sources<'_>) -> Cause {
        let (roots, name) = (sources.roots, changed.name());
        let function = &self.tally.functions[name];
        let place = lines::most_changed(function, changed.series.change(), sources.read);
        let file = place.map(|(side, (file, _))| {
            let file = Path::new(file);
            let within_root = file.strip_prefix(roots[side]).unwrap_or(file);
            within_root.to_string_lossy().into_owned()
        });
        let files = roots.map(|root| file.as_ref().map(|file| root.join(file)));
        let files = files.each_ref().map(Option::as_deref);
        let code = code::classify(name, files, &function.hosts, sources.rebuilt);
        let is_unedited = matches!(code, Code::Recompiled | Code::Same);
        Cause {
            code,
            edited_caller: is_unedited
                .then(|| code::edited_caller(function, roots))
                .flatten(),
            function: name.to_owned(),
            file,
            line: place.map(|(_, (_, line))| line.into()),
            ..Cause::default()
        }
    }

    /// The benchmark waits, and its CPU time did not change as its real time did.
    fn is_in_waiting(&self) -> bool {
        let waiting =
            Both::from_fn(|side| self.values[side] - self.tally.totals[side] * self.scale);
        let waits = (Side::BOTH.iter()).any(|&it| waiting[it] > 0.2 * self.values[it]);
        self.metric == Metric::Time && waits && (waiting.head - waiting.base) / self.change() > 0.5
    }

    pub(super) fn notes(&self, name: &str, unit: &str) -> Vec<ExplainNote> {
        let (benchmark, unit, share) = (name.to_owned(), unit.to_owned(), self.explained());
        let size = |it: &&Changed<'_>| it.series.change().abs() * self.scale;
        let against = self
            .against
            .iter()
            .max_by(|a, b| size(a).total_cmp(&size(b)));
        let mut notes = Vec::new();
        if self.causes.is_empty() {
            notes.push(ExplainNote::NoCause { benchmark, unit });
        } else if share < 0.5 {
            notes.push(ExplainNote::PartlyExplained {
                benchmark,
                unit,
                share,
            });
        } else if let Some(other) = against.filter(|it| size(it) > self.change().abs()) {
            notes.push(ExplainNote::Offset {
                benchmark,
                unit,
                function: other.name().to_owned(),
                change: other.series.change() * self.scale,
            });
        }
        let benchmark = name.to_owned();
        notes.extend(
            self.is_in_waiting()
                .then_some(ExplainNote::InWaiting { benchmark }),
        );
        notes.extend((!self.tally.has_lines).then_some(ExplainNote::NoDebugInfo));
        notes
    }
}
