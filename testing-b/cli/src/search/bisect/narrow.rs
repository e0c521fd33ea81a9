//! Narrows a change down to the commits that made it. Nothing here touches the system.
//!
//! The line of commits is cut into *spans*, each with a reading of its own change. The span that
//! changed most is halved, and both halves are measured: neither is inferred from the other. Such
//! readings are quick, and only steer. A *step* is reported once a commit has been confirmed against
//! its parent.
//!
//! The steps must add up to the whole change. While they do not, the search goes on: in other spans
//! that changed, and then by measuring again, in full, the spans that a quick reading dismissed.
//! So a wrong turn costs time, and is not taken for an answer.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use crate::model::Interval;
use crate::model::note::Shortfall;
use crate::search::{halvings, untried_between};

/// A change that comes in more steps than this is better seen with `history`.
const MAX_STEPS: usize = 8;
/// How often a span is measured in full before it is left in doubt.
const MAX_ATTEMPTS: usize = 3;
/// How many commits are tried at each end of a branch, for one that builds.
const BRANCH_END_TRIES: usize = 3;

/// The repository and its benchmark, as the search sees them.
pub(super) trait Measurer {
    fn builds(&mut self, commit: &str) -> bool;
    /// A line of commits for each branch that `commit` merges into `parent`.
    fn branches(&mut self, parent: &str, commit: &str) -> Result<Vec<Vec<String>>>;
    /// How many of the lines that `earlier` changed `later` changes back.
    fn lines_taken_back(&mut self, earlier: &Step, later: &Step) -> Result<usize>;
    /// The change from `base` to `head`, or `None` if the benchmark fails in either. Changes add up
    /// along a line, are above zero when worse, and are near 0.01 for one percent. `left` estimates
    /// the readings after this one.
    fn measure(
        &mut self,
        base: &str,
        head: &str,
        effort: Effort,
        left: usize,
    ) -> Result<Option<Interval>>;
}

/// How much is spent on a reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Effort {
    /// May take the luck of the link order for a change.
    Quick,
    /// As good as a verdict of `diff`, and over several link orders even if nothing seems changed.
    Full,
    /// Full, and of two commits that may be reported as a step.
    Final,
}

/// A change that was confirmed between two commits, with none between them that can be measured.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) base: String,
    /// The commits after `base`, of which only the last can be measured. One of them made the change.
    pub(super) suspects: Vec<String>,
    /// For a merge, this leaves out the steps that were found on its branch.
    pub(super) change: f64,
    /// The merge that brought it from a branch.
    pub(super) merged_by: Option<String>,
    /// It is a merge, and a commit of its branch may be what made the change.
    pub(super) has_uncleared_branch: bool,
    /// A later step took back as much.
    pub(super) is_undone: bool,
}

impl Step {
    pub(super) fn head(&self) -> &str {
        &self.suspects[self.suspects.len() - 1]
    }
}

#[derive(Debug, Default)]
pub(super) struct Findings {
    /// Oldest first.
    pub(super) steps: Vec<Step>,
    /// Why the steps do not add up to the change, if they do not.
    pub(super) shortfall: Option<Shortfall>,
}

impl Findings {
    /// The largest slowdown that was not undone.
    pub(super) fn worst(&self) -> Option<&Step> {
        let standing = self
            .steps
            .iter()
            .filter(|step| step.change > 0.0 && !step.is_undone);
        standing.max_by(|a, b| a.change.total_cmp(&b.change))
    }
}

/// Finds the steps of `whole`, which is the change from the first commit of `line` to the last.
pub(super) fn narrow(
    measurer: &mut impl Measurer,
    line: &[String],
    whole: Interval,
) -> Result<Findings> {
    // A tenth of the change, but within one and two percent unless the change itself is that small.
    let least = (whole.center / 10.0).clamp((whole.center / 3.0).min(0.01), 0.02);
    let mut findings = Search::new(measurer, line, whole, least).run()?;
    mark_undone(measurer, &mut findings.steps, least)?;
    Ok(findings)
}

/// Pairs each improvement with the slowdown before it whose edits it takes back. Failing that, with
/// the latest of its size. Size alone is a poor guide, since other steps change what it is a part of.
fn mark_undone(measurer: &mut impl Measurer, steps: &mut [Step], least: f64) -> Result<()> {
    for later in 0..steps.len() {
        let gain = -steps[later].change;
        let mut matches = Vec::new();
        for (place, step) in steps[..later].iter().enumerate() {
            if step.is_undone || step.change <= 0.0 || gain < step.change / 2.0 {
                continue;
            }
            let lines = measurer.lines_taken_back(step, &steps[later])?;
            if lines > 0 || (step.change - gain).abs() < least.max(gain / 5.0) {
                matches.push((lines, place));
            }
        }
        if let Some((_, place)) = matches.into_iter().max() {
            steps[place].is_undone = true;
        }
    }
    Ok(())
}

/// The commits after `from`, up to `to`. Both are places in the line.
#[derive(Clone, Copy)]
struct Span {
    from: usize,
    to: usize,
    change: Interval,
    /// How many full readings it has had.
    attempts: usize,
    /// Its reading was a full one, or repeats that of the span that it was cut from.
    is_credible: bool,
}

/// A confirmed span, and the steps that it stands for.
struct Settled {
    span: Span,
    steps: Vec<Step>,
}

struct Search<'a, M> {
    measurer: &'a mut M,
    line: &'a [String],
    whole: Interval,
    /// The least change that is followed.
    least: f64,
    spans: Vec<Span>,
    settled: Vec<Settled>,
    unusable: HashSet<usize>,
}

impl<'a, M: Measurer> Search<'a, M> {
    fn new(measurer: &'a mut M, line: &'a [String], whole: Interval, least: f64) -> Self {
        let all = Span {
            from: 0,
            to: line.len() - 1,
            change: whole,
            attempts: 1,
            is_credible: true,
        };
        Self {
            measurer,
            line,
            whole,
            least,
            spans: vec![all],
            settled: Vec::new(),
            unusable: HashSet::new(),
        }
    }

    fn run(mut self) -> Result<Findings> {
        while self.has_more_to_find() && self.settled.len() < MAX_STEPS {
            if let Some(span) = self.take_most_changed() {
                match self.middle(span) {
                    Some(middle) if span.is_credible => self.halve(span, middle)?,
                    _ => self.measure_in_full(span)?,
                }
            } else if self.falls_short()
                && let Some(span) = self.take_least_known()
            {
                self.measure_in_full(span)?;
            } else {
                break;
            }
        }
        let shortfall = self.falls_short().then(|| self.shortfall());
        self.settled.sort_by_key(|settled| settled.span.from);
        let steps = self.settled.into_iter().flat_map(|settled| settled.steps);
        Ok(Findings {
            steps: steps.collect(),
            shortfall,
        })
    }

    /// Steps that add up are not the whole story while a large rise and a fall cancel elsewhere:
    /// the fall may have undone one of them.
    fn has_more_to_find(&self) -> bool {
        let is_large = |span: &Span| {
            self.is_change(span.change) && span.change.center.abs() >= self.whole.center / 3.0
        };
        let ways = |is_rise| {
            (self.spans.iter()).any(|it| is_large(it) && (it.change.center > 0.0) == is_rise)
        };
        self.unexplained().abs() >= self.least || (ways(true) && ways(false))
    }

    fn unexplained(&self) -> f64 {
        let changes = self
            .settled
            .iter()
            .map(|settled| settled.span.change.center);
        self.whole.center - changes.sum::<f64>()
    }

    /// Whether more is unexplained than the noise of the readings can excuse. No noise excuses
    /// steps that lack a third of the change.
    fn falls_short(&self) -> bool {
        let arms = self.settled.iter().map(|settled| arm(settled.span.change));
        let noise = arms.fold(arm(self.whole), f64::hypot);
        let lacking = noise.min(self.whole.center.abs() / 3.0).max(self.least);
        self.unexplained() >= lacking || -self.unexplained() >= noise.max(self.least)
    }

    fn shortfall(&self) -> Shortfall {
        let in_doubt = self.spans.iter().filter(|span| self.is_in_doubt(span));
        let ends = Vec::from_iter(
            in_doubt.map(|span| [span.from, span.to].map(|at| self.line[at].clone())),
        );
        match self.settled.len() {
            MAX_STEPS.. => Shortfall::TooManySteps,
            _ if ends.is_empty() => Shortfall::Spread,
            _ => Shortfall::Noise(ends),
        }
    }

    fn is_change(&self, change: Interval) -> bool {
        change.center.abs() >= self.least && (change.low > 0.0 || change.high < 0.0)
    }

    /// A quick reading is followed however wide it is, since what it leads to gets confirmed.
    fn has_changed(&self, span: &Span) -> bool {
        match span.attempts {
            0 => span.change.center.abs() >= self.least,
            _ => self.is_change(span.change),
        }
    }

    /// Whether the span's interval has room both for no change and for much of what is unexplained.
    fn is_in_doubt(&self, span: &Span) -> bool {
        let wanted = self.unexplained();
        let reach = if wanted > 0.0 {
            span.change.high
        } else {
            -span.change.low
        };
        !self.is_change(span.change) && reach >= self.least.max(wanted.abs() / 2.0)
    }

    fn take_most_changed(&mut self) -> Option<Span> {
        let changed = self
            .spans
            .iter()
            .enumerate()
            .filter(|(_, span)| self.has_changed(span));
        let size = |span: &Span| span.change.center.abs();
        let (place, _) = changed.max_by(|(_, a), (_, b)| size(a).total_cmp(&size(b)))?;
        Some(self.spans.swap_remove(place))
    }

    /// Of the spans that have had the fewest full readings, the likeliest to hide a step.
    fn take_least_known(&mut self) -> Option<Span> {
        let is_open = |span: &Span| {
            span.attempts == 0 || (span.attempts < MAX_ATTEMPTS && self.is_in_doubt(span))
        };
        let open = self
            .spans
            .iter()
            .enumerate()
            .filter(|(_, span)| is_open(span));
        let (place, _) = open.min_by_key(|(_, span)| {
            (
                span.attempts,
                !self.is_in_doubt(span),
                Reverse(span.to - span.from),
            )
        })?;
        Some(self.spans.swap_remove(place))
    }

    fn middle(&self, span: Span) -> Option<usize> {
        untried_between(span.from, span.to, |at| self.unusable.contains(&at))
    }

    fn halve(&mut self, span: Span, middle: usize) -> Result<()> {
        let mut halves = Vec::new();
        // Two readings for each halving that is left, and the confirmation.
        let left = 2 * halvings(span.to - span.from);
        for (from, to) in [(span.from, middle), (middle, span.to)] {
            let change = match self.measurer.builds(&self.line[middle]) {
                true => self.measure(from, to, Effort::Quick, left - halves.len())?,
                false => None,
            };
            let Some(change) = change else {
                self.unusable.insert(middle);
                self.spans.push(span);
                return Ok(());
            };
            halves.push(Span {
                from,
                to,
                change,
                attempts: 0,
                is_credible: (0.6..1.6).contains(&(change.center / span.change.center)),
            });
        }
        self.spans.extend(halves);
        Ok(())
    }

    fn measure_in_full(&mut self, mut span: Span) -> Result<()> {
        let (effort, left) = match self.middle(span) {
            Some(_) => (Effort::Full, 2 * halvings(span.to - span.from) + 1),
            None => (Effort::Final, 0),
        };
        let unknown = Interval {
            low: f64::NEG_INFINITY,
            center: 0.0,
            high: f64::INFINITY,
        };
        span.change = self
            .measure(span.from, span.to, effort, left)?
            .unwrap_or(unknown);
        span.attempts += 1;
        span.is_credible = true;
        if effort == Effort::Final && self.is_change(span.change) {
            let steps = self.steps_in(span)?;
            self.settled.push(Settled { span, steps });
        } else {
            self.spans.push(span);
        }
        Ok(())
    }

    /// `left` counts the readings that this span still needs.
    fn measure(
        &mut self,
        from: usize,
        to: usize,
        effort: Effort,
        left: usize,
    ) -> Result<Option<Interval>> {
        let others = self
            .spans
            .iter()
            .filter(|span| span.attempts > 0 && self.has_changed(span));
        let left = left
            + others
                .map(|span| 2 * halvings(span.to - span.from) + 1)
                .sum::<usize>();
        self.measurer
            .measure(&self.line[from], &self.line[to], effort, left)
    }

    /// The steps on the branches that a confirmed span merges, and the span itself for what they leave.
    fn steps_in(&mut self, span: Span) -> Result<Vec<Step>> {
        let mut own = Step {
            base: self.line[span.from].clone(),
            suspects: self.line[span.from + 1..=span.to].to_vec(),
            change: span.change.center,
            merged_by: None,
            has_uncleared_branch: false,
            is_undone: false,
        };
        let mut steps = Vec::new();
        for edge in self.line[span.from..=span.to].windows(2) {
            for branch in self.measurer.branches(&edge[0], &edge[1])? {
                let (found, is_cleared) = self.search_branch(&branch, span.change.center)?;
                own.has_uncleared_branch |= !is_cleared;
                for mut step in found {
                    own.change -= step.change;
                    step.merged_by = Some(edge[1].clone());
                    steps.push(step);
                }
            }
        }
        // A change has much the same size on its branch as after the merge, but not quite.
        let share = own.change / span.change.center;
        if steps.is_empty() || (share > 1.0 / 3.0 && own.change.abs() >= self.least) {
            steps.push(own);
        }
        Ok(steps)
    }

    /// The steps of a branch whose merge changed by `merged`, and whether the rest of it is cleared.
    fn search_branch(&mut self, branch: &[String], merged: f64) -> Result<(Vec<Step>, bool)> {
        let mut builds = |at: &usize| self.measurer.builds(&branch[*at]);
        let first = (0..branch.len()).take(BRANCH_END_TRIES).find(&mut builds);
        let last = (0..branch.len())
            .rev()
            .take(BRANCH_END_TRIES)
            .find(&mut builds);
        let Some((first, last)) = first.zip(last).filter(|(first, last)| first < last) else {
            return Ok((Vec::new(), false));
        };
        let line = &branch[first..=last];
        let is_whole = line.len() == branch.len();
        for _ in 0..MAX_ATTEMPTS {
            let left = 2 * halvings(last - first) + 1;
            let Some(change) =
                self.measurer
                    .measure(&branch[first], &branch[last], Effort::Full, left)?
            else {
                break;
            };
            let share = change.map(|part| part / merged);
            if self.is_change(change) && share.center > 0.0 {
                let findings = Search::new(self.measurer, line, change, self.least).run()?;
                return Ok((findings.steps, is_whole && findings.shortfall.is_none()));
            } else if share.high < 0.5 {
                return Ok((Vec::new(), is_whole));
            }
        }
        Ok((Vec::new(), false))
    }
}

fn arm(interval: Interval) -> f64 {
    (interval.high - interval.low) / 2.0
}
