//! Runs a measured benchmark again under the profiler, for a profile of each side in each round.

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::Context;
use tempfile::TempDir;

use super::code::claim_edited;
use super::tally::Metric;
use crate::compare::method::{Start, Study};
use crate::compare::process::{Lane, Walk};
use crate::compare::{Options, Task};
use crate::model::note::ExplainNote;
use crate::model::{ALLOCS, BYTES, Benchmark, Both, Fault, Row, RunError, Side};
use crate::profile::Profile;

/// No round starts that would end after this, once there are enough.
const TIME_LIMIT: Duration = Duration::from_millis(4500);
/// Samples a second. A twentieth of a benchmark then has 500 a second, and stands out.
const CPU_RATE: u32 = 10_000;
/// Each side's time in a round of a steady benchmark: short, so that there are many.
const ROUND_NS: f64 = 100e6;
/// The allocations that a side records in a round, which take about as long.
const HEAP_SAMPLES: f64 = 100_000.0;
/// The rounds before the first look. Allocations seldom differ from one round to the next.
const CPU_ROUNDS: usize = 6;
const HEAP_ROUNDS: usize = 3;
/// The rounds before the last look, if they are short. A busy machine does not cut these off.
const SHORT_ROUNDS: usize = 10;

type Result<T> = std::result::Result<T, RunError>;

/// What it takes to run a measured benchmark again.
pub(super) struct Replay<'a> {
    pub(super) task: &'a Task,
    pub(super) study: &'a Study,
    pub(super) lane: &'a Lane,
}

impl Replay<'_> {
    /// Runs the first `iterations` on both sides once more, in new processes that take turns. Each side's
    /// worker also gets its `arguments`, such as a profile to write.
    fn run(
        &self,
        options: &Options,
        arguments: Both<&[String]>,
        start: Start,
        iterations: u64,
    ) -> Result<()> {
        let pair = &self.task.pair;
        let mut walk = Walk::new(self.lane, options, &[pair]);
        walk.arguments = arguments;
        (self.study).replay(&mut walk.stop(pair, true), start, iterations)
    }
}

pub(super) struct Rounds<'a> {
    pub(super) profiles: Vec<Both<Profile>>,
    benchmark: &'a Benchmark,
    replay: &'a Replay<'a>,
    options: &'a Options,
    iterations: u64,
    /// The results showed in short rounds.
    is_steady: bool,
    /// `-memprofilerate`, or `None` to profile the CPU.
    heap_rate: Option<u64>,
    folder: TempDir,
    began: Instant,
}

impl<'a> Rounds<'a> {
    /// `rows` are all of time or all of allocations.
    pub(super) fn new(
        benchmark: &'a Benchmark,
        replay: &'a Replay<'a>,
        rows: &[&Row],
        options: &'a Options,
    ) -> Result<Self> {
        let largest = |unit: &str| {
            let row = benchmark.rows.iter().find(|row| row.unit == unit);
            row.map_or(0.0, |row| row.values.base.max(row.values.head))
        };
        let is_heap = [BYTES, ALLOCS].contains(&rows[0].unit.as_str());
        let enough = match is_heap {
            true => HEAP_SAMPLES / largest(ALLOCS),
            false => ROUND_NS / largest(&rows[0].unit),
        };
        // A cost that depends on the benchmark's age needs the iterations that the verdict had.
        let all = benchmark.iterations;
        let is_steady = rows.iter().all(|row| row.is_steady);
        let iterations = match is_steady {
            true => (enough as u64).min(all / 4).max(1),
            false => all,
        };
        let heap_rate = is_heap.then(|| match iterations as f64 <= enough {
            true => 1,
            false => (iterations as f64 * largest(BYTES) / HEAP_SAMPLES).max(1.0) as u64,
        });
        Ok(Self {
            profiles: Vec::new(),
            benchmark,
            replay,
            options,
            iterations,
            is_steady,
            heap_rate,
            folder: TempDir::new().context("cannot create a temporary folder")?,
            began: Instant::now(),
        })
    }

    pub(super) fn metric(&self, row: &Row) -> Metric {
        match self.heap_rate {
            None => Metric::Time,
            Some(rate) if row.unit == BYTES => Metric::Bytes { rate },
            Some(rate) => Metric::Allocations { rate },
        }
    }

    /// There are two looks at most, since each is a chance of a false cause: after the least number
    /// of rounds, and when the time is up.
    pub(super) fn run_to_next_look(&mut self) -> Result<()> {
        let is_first = self.profiles.is_empty();
        let least = self.heap_rate.map_or(CPU_ROUNDS, |_| HEAP_ROUNDS);
        while self.profiles.len() < least || !(is_first || self.are_over()) {
            let profiles = self.run_one()?;
            self.profiles.push(profiles);
        }
        Ok(())
    }

    pub(super) fn are_over(&self) -> bool {
        let (spent, count) = (self.began.elapsed(), self.profiles.len() as u32);
        let is_short = self.iterations < self.benchmark.iterations;
        let least = if is_short { SHORT_ROUNDS } else { CPU_ROUNDS };
        count as usize >= least && spent + spent / count > TIME_LIMIT
    }

    fn run_one(&self) -> Result<Both<Profile>> {
        let index = self.profiles.len();
        let files = Both::from_fn(|side| self.folder.path().join(format!("{side}{index}")));
        let arguments = files.each_ref().map(|file| {
            let (kind, rate) = (self.heap_rate).map_or(("cpu", CPU_RATE.into()), |it| ("mem", it));
            [
                format!("-{kind}profile={}", file.display()),
                format!("-{kind}profilerate={rate}"),
            ]
        });
        let arguments = arguments.each_ref().map(|it| it.as_slice());
        let start = (self.replay.study).replay_start(index as u32, self.is_steady);
        self.replay
            .run(self.options, arguments, start, self.iterations)?;
        let read = |side: Side| {
            let file = File::open(&files[side]).context("wrote no profile");
            let profile = file.and_then(Profile::read);
            let mut profile = profile.map_err(|error| Fault::from(error).of(side))?;
            // The worker has run earlier benchmarks too.
            let own = Some(self.replay.task.pair.sides[side].leaf.name.clone());
            profile.benchmarks.retain(|name, _| *name == own);
            let sides = self.replay.task.pair.sides.each_ref();
            claim_edited(&mut profile, side, sides.map(|it| &*it.binary.source_root));
            Ok::<_, RunError>(profile)
        };
        Ok(Both::new(read(Side::Base)?, read(Side::Head)?))
    }
}

/// The note for a benchmark that could not be profiled.
pub(super) fn failure_note(benchmark: &str, error: RunError) -> ExplainNote {
    match (error.side, &error.fault) {
        (Some(side), &Fault::CannotProfile(need)) => ExplainNote::CannotProfile { side, need },
        _ => ExplainNote::NotProfiled {
            benchmark: benchmark.to_owned(),
            error,
        },
    }
}
