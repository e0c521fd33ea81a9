//! The cost of each of the user's functions, in each round and on each side.
//!
//! A sample belongs to the innermost of the user's functions on its stack, inlined or not. So a
//! cost in a library goes to the line that called it, and a closure's to the function around it.

use std::collections::{BTreeMap, BTreeSet};

use super::noise::Series;
use crate::model::{Both, Side};
use crate::profile::{Place, Profile, Sample};

/// Which of a profile's metrics is explained.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Metric {
    Time,
    /// From callgrind, already in the result's unit.
    Counted,
    /// One in `rate` allocated bytes was sampled.
    Bytes {
        rate: u64,
    },
    Allocations {
        rate: u64,
    },
}

impl Metric {
    /// pprof's name for it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Time | Self::Counted => "cpu",
            Self::Bytes { .. } => "alloc_space",
            Self::Allocations { .. } => "alloc_objects",
        }
    }

    /// A stack's value, and the variance that sampling gives it.
    fn read(self, profile: &Profile, sample: &Sample) -> (f64, f64) {
        let column = |name| (profile.metric_named(name)).map_or(0.0, |at| sample.values[at] as f64);
        let value = column(self.name());
        let relative_variance = match self {
            Self::Time => column("samples").max(1.0).recip(),
            Self::Counted => 0.0,
            // Nothing is left to chance once every block has been sampled.
            Self::Bytes { rate } | Self::Allocations { rate } => {
                let samples = (column("alloc_space") / rate as f64).max(1.0);
                (samples.recip() - column("alloc_objects").max(1.0).recip()).max(0.0)
            }
        };
        (value, value * value * relative_variance)
    }
}

/// A file and a line in it.
pub(super) type Line<'a> = (&'a str, u32);

#[derive(Debug)]
pub(super) struct Function<'a> {
    pub(super) series: Series,
    /// The mean cost of each line, for one iteration.
    pub(super) lines: Both<BTreeMap<Line<'a>, f64>>,
    /// It is on some stack of that side.
    pub(super) is_seen: Both<bool>,
    /// The callers that it is ever inlined into, directly or not.
    pub(super) hosts: BTreeSet<&'a str>,
    /// Its callers, and theirs.
    pub(super) ancestors: BTreeSet<&'a str>,
    /// The head's calls that lead to it. Each has the cost that comes by it, over its distance.
    pub(super) calls: BTreeMap<(&'a str, Line<'a>), f64>,
}

/// A sample, as a part of its side's mean cost for one iteration.
#[derive(Debug)]
pub(super) struct Charge<'a> {
    pub(super) side: Side,
    /// The one that it belongs to.
    pub(super) function: &'a str,
    /// Innermost first.
    pub(super) stack: Vec<&'a Place>,
    pub(super) cost: f64,
}

/// Costs are for one iteration, in the metric's unit.
#[derive(Debug)]
pub(super) struct Tally<'a> {
    pub(super) functions: BTreeMap<&'a str, Function<'a>>,
    pub(super) charges: Vec<Charge<'a>>,
    /// The mean cost of all functions together.
    pub(super) totals: Both<f64>,
    /// Both sides have debug info.
    pub(super) has_lines: bool,
}

impl<'a> Tally<'a> {
    /// Each round has a profile of the same benchmark from each side.
    pub(super) fn new(rounds: &'a [Both<Profile>], metric: Metric) -> Self {
        let lacks_lines = |side: Side| {
            let places = rounds.iter().flat_map(|round| &round[side].places);
            let mut users = places.filter(|place| place.is_users).peekable();
            users.peek().is_some() && users.all(|place| place.line == 0)
        };
        let mut tally = Self {
            functions: BTreeMap::new(),
            charges: Vec::new(),
            totals: Both::default(),
            has_lines: !lacks_lines(Side::Base) && !lacks_lines(Side::Head),
        };
        for (round, profiles) in rounds.iter().enumerate() {
            for side in Side::BOTH {
                tally.add(&profiles[side], metric, side, round, rounds.len());
            }
        }
        // The total time is measured and not sampled, so only its division is left to chance.
        let whole = tally.totals.base + tally.totals.head;
        if metric == Metric::Time && whole > 0.0 {
            for Function { series, .. } in tally.functions.values_mut() {
                series.sampling_variance *=
                    1.0 - (series.mean(Side::Base) + series.mean(Side::Head)) / whole;
            }
        }
        tally
    }

    fn add(&mut self, profile: &'a Profile, metric: Metric, side: Side, round: usize, of: usize) {
        let iterations = profile.iterations().max(1) as f64;
        for sample in profile.benchmarks.values().flat_map(|it| &it.samples) {
            let (value, variance) = metric.read(profile, sample);
            let stack = self.users_frames(profile, sample);
            for (depth, place) in stack.iter().enumerate() {
                let name = without_closures(&place.function);
                let function = self.functions.entry(name).or_insert_with(|| Function {
                    series: Series::new(of),
                    lines: Default::default(),
                    is_seen: Both::default(),
                    hosts: BTreeSet::new(),
                    ancestors: BTreeSet::new(),
                    calls: BTreeMap::new(),
                });
                function.is_seen[side] = true;
                let calls = stack[depth..].windows(2);
                let inlined = calls.take_while(|call| call[0].is_inlined);
                (function.hosts).extend(inlined.map(|call| without_closures(&call[1].function)));
                if depth > 0 {
                    continue;
                }
                let cost = value / iterations;
                function.series.costs[side][round] += cost;
                function.series.sampling_variance += variance / iterations.powi(2) / of as f64;
                let line = function.lines[side].entry((&place.file, place.line));
                *line.or_default() += cost / of as f64;
                let callers = stack[1..].iter().map(|it| without_closures(&it.function));
                function.ancestors.extend(callers);
                for (call, distance) in stack[1..].iter().zip(1..).filter(|_| side == Side::Head) {
                    let key = (without_closures(&call.function), (&*call.file, call.line));
                    *function.calls.entry(key).or_default() += cost / f64::from(distance);
                }
                self.totals[side] += cost / of as f64;
                self.charges.extend((cost > 0.0).then(|| Charge {
                    side,
                    function: name,
                    stack: profile.stack_of(sample).collect(),
                    cost: cost / of as f64,
                }));
            }
        }
    }

    /// Innermost first. A stack without any, such as an idle thread's, has its innermost call.
    fn users_frames(&self, profile: &'a Profile, sample: &'a Sample) -> Vec<&'a Place> {
        // A side without debug info does not show inlined functions, so then neither may.
        let is_shown = |place: &&Place| place.is_users && (self.has_lines || !place.is_inlined);
        let mut frames = Vec::from_iter(profile.stack_of(sample).filter(is_shown));
        if frames.is_empty() {
            frames.extend(profile.stack_of(sample).find(|place| !place.is_inlined));
        }
        frames
    }
}

pub(super) fn without_closures(mut name: &str) -> &str {
    while let Some(outer) = name.strip_suffix("::{{closure}}") {
        name = outer;
    }
    name
}
