//! Counts the instructions of a benchmark's timed region, or of a whole command.
//!
//! A worker runs under callgrind, which writes a file whenever the timer starts, stops or is reset. A
//! command's launcher instead puts callgrind around each run. Either way, the files that turn up during
//! a slice hold its counts.

use std::ffi::CStr;
use std::fs;

use anyhow::Context;
use tempfile::TempDir;
use testing_b_protocol::instructions::{COUNTED, RESET, TIMED, UNIT};
use testing_b_protocol::variables::SEED;

use super::{launcher, valgrind};
use crate::compare::process::{Subject, Worker};
use crate::compare::{Options, Pair};
use crate::model::program::CountFault;
use crate::model::{Both, Fault, Interval, Row, RunError, Side};
use crate::profile::callgrind::{self, Counts, Event};

/// A slice with this many instructions makes the timer's own few hundred negligible.
const ENOUGH: f64 = 2e6;
/// Writing a file takes callgrind as long as running this many instructions.
const FILE_COST: f64 = 20e3;
/// The slice that shows what a further iteration costs.
const TRIAL_N: u64 = 8;
/// Counts that differ by less than this many percent are the same.
const RESOLUTION: f64 = 0.1;
/// A program with threads or random seeds may not repeat its count. It is counted this often.
const MOST_READINGS: usize = 5;
/// Callgrind makes a program up to this many times slower.
pub(in crate::compare) const SLOWDOWN: u32 = 50;

/// What callgrind wrote of some iterations.
#[derive(Default)]
pub(in crate::compare) struct Reading {
    pub(in crate::compare) iterations: u64,
    timed: Vec<String>,
    /// What the whole slice cost callgrind, in instructions.
    effort: f64,
}

impl Reading {
    pub(in crate::compare) fn counts(&self, event: Event) -> Counts {
        let mut counts = Counts::new(event);
        self.timed.iter().for_each(|text| counts.add(text));
        counts
    }

    pub(in crate::compare) fn per_iteration(&self) -> f64 {
        self.counts(Event::Instructions).total() / self.iterations as f64
    }
}

/// A worker at its benchmark, and the directory that callgrind writes to.
struct Counter {
    worker: Worker,
    files: TempDir,
    is_command: bool,
}

impl Counter {
    fn start(subject: &Subject, seed: usize, options: &Options) -> Result<Self, Fault> {
        let files = TempDir::new().context("cannot create a temporary directory")?;
        let (mut subject, mut options) = (subject.clone(), options.clone());
        let binary = &mut subject.binary;
        match binary.launch {
            Some(_) => (options.arguments).push(format!(
                "{}{}",
                launcher::COUNT_FLAG,
                files.path().display()
            )),
            None => binary.runner = valgrind::around_worker(files.path()),
        }
        let seed = format!("{:016x}", seed + 1);
        let variables = [
            (COUNTED, &*subject.leaf.name),
            (SEED, &seed),
            (valgrind::SERVERS_VARIABLE, ""),
        ];
        options.timeout *= SLOWDOWN;
        let worker = subject.open(&options, &variables).map_err(|fault| {
            match subject.binary.launch {
                // The run that warms the caches is not under valgrind.
                Some(_) => fault,
                None => under_valgrind(fault),
            }
        })?;
        Ok(Self {
            worker,
            files,
            is_command: subject.binary.launch.is_some(),
        })
    }

    fn run(&mut self, iterations: u64) -> Result<Reading, Fault> {
        self.worker.run(iterations).map_err(under_valgrind)?;
        let mut reading = Reading {
            iterations,
            ..Reading::default()
        };
        for text in self
            .take_files()
            .context("cannot read callgrind's counts")?
        {
            let mut counts = Counts::new(Event::Instructions);
            counts.add(&text);
            reading.effort += counts.total() + FILE_COST;
            let has = |label: &CStr| callgrind::label(&text) == label.to_str().ok();
            if has(RESET) {
                reading.timed.clear();
            } else if has(TIMED) || self.is_command {
                reading.timed.push(text);
            }
        }
        match reading.effort > 0.0 {
            true => Ok(reading),
            false => Err(Fault::Count(CountFault::OldHarness)),
        }
    }

    /// Reads a command's one run, or a benchmark's last slice. That has `known_n` iterations, if given.
    fn read(&mut self, known_n: Option<u64>) -> Result<Reading, Fault> {
        let first = self.run(1)?;
        if self.is_command {
            return Ok(first);
        }
        // The first iteration has also paid for whatever is set up lazily.
        let single = self.run(1)?;
        if known_n.map_or(single.per_iteration() >= ENOUGH, |n| n == 1) {
            return Ok(single);
        }
        let trial = self.run(TRIAL_N)?;
        let further = (trial.effort - single.effort) / (TRIAL_N - 1) as f64;
        // A power of two, so that a small change in the cost of an iteration seldom changes it.
        let enough = ((ENOUGH / further.max(1.0)) as u64).next_power_of_two();
        match known_n.unwrap_or(enough) {
            ..=TRIAL_N => Ok(trial),
            n => self.run(n),
        }
    }

    /// The files that are new, in the order in which each process wrote them: `PID.1`, `PID.2`…
    fn take_files(&self) -> std::io::Result<Vec<String>> {
        let mut paths = Vec::from_iter(fs::read_dir(&self.files)?.flatten().map(|it| it.path()));
        paths.sort_by_key(|path| {
            path.extension()
                .and_then(|it| it.to_str()?.parse::<u64>().ok())
        });
        let mut texts = Vec::new();
        for path in paths {
            let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
            fs::remove_file(path)?;
            texts.extend(Some(text).filter(|it| !it.is_empty()));
        }
        Ok(texts)
    }
}

fn under_valgrind(fault: Fault) -> Fault {
    match fault {
        Fault::Crashed { .. } | Fault::Failed { .. } => {
            Fault::Count(CountFault::DoesNotRun(Box::new(fault)))
        }
        other => other,
    }
}

/// The instructions of one iteration.
pub(super) fn of_one(subject: &Subject, options: &Options) -> Result<f64, Fault> {
    let mut counter = Counter::start(subject, 0, options)?;
    let reading = counter.read(None)?;
    counter.worker.dismiss();
    Ok(reading.per_iteration())
}

/// Counts the same iterations on both sides, and calls `use_readings` while their binaries still exist.
pub(in crate::compare) fn read_both<T>(
    pair: &Pair,
    seed: usize,
    options: &Options,
    use_readings: impl FnOnce(Both<&Reading>) -> T,
) -> Result<T, RunError> {
    valgrind::check_installed().map_err(|fault| RunError {
        side: None,
        fault: Fault::Count(fault),
    })?;
    let mut launchers = Vec::new();
    let mut read = |side: Side, known_n| {
        let mut counter = Counter::start(&pair.sides[side], seed, options)?;
        let reading = counter.read(known_n)?;
        // A benchmark may hold a port or a lock that the other side needs.
        match counter.is_command {
            true => launchers.push(counter.worker),
            false => counter.worker.dismiss(),
        }
        Ok(reading)
    };
    let base = read(Side::Base, None);
    let head = read(Side::Head, base.as_ref().ok().map(|it| it.iterations));
    let (base, head) = match (base, head) {
        (Err(Fault::Skipped), Err(fault @ Fault::Skipped)) => {
            return Err(RunError { side: None, fault });
        }
        (base, head) => (
            base.map_err(|it| it.of(Side::Base))?,
            head.map_err(|it| it.of(Side::Head))?,
        ),
    };
    let answer = use_readings(Both::new(&base, &head));
    launchers.into_iter().for_each(Worker::dismiss);
    Ok(answer)
}

/// The result in `instr/op`, and the iterations that it is for. One side stands for both if no change
/// reaches the pair.
pub(super) fn row(
    pair: &Pair,
    is_unchanged: bool,
    options: &Options,
) -> Result<(Row, u64), RunError> {
    let (mut counts, mut iterations) = (Vec::new(), 1);
    if let Some(Ok(count)) = is_unchanged.then(|| of_one(&pair.sides.head, options)) {
        counts.push(Both::new(count, count));
    }
    while wants_more(&counts) {
        counts.push(read_both(pair, counts.len(), options, |readings| {
            iterations = readings.head.iterations;
            readings.map(Reading::per_iteration)
        })?);
    }
    let (base, head) = summarise(&counts);
    Ok((
        options
            .settings
            .gate
            .judge_count(&pair.name, UNIT, base, head, RESOLUTION),
        iterations,
    ))
}

/// Sides that agree need one reading. A change needs a second, and more if that does not repeat it.
fn wants_more(counts: &[Both<f64>]) -> bool {
    let differ = |a: f64, b: f64| (a - b).abs() > a * RESOLUTION / 100.0;
    match counts {
        [] => true,
        [only] => differ(only.base, only.head),
        [first, second] => differ(first.base, second.base) || differ(first.head, second.head),
        more => more.len() < MOST_READINGS,
    }
}

/// The base's median count, and the head's with the whole range of changes that the readings allow.
fn summarise(counts: &[Both<f64>]) -> (f64, Interval) {
    let Both { base, head } = Both::from_fn(|side| {
        let mut all = Vec::from_iter(counts.iter().map(|it| it[side]));
        all.sort_by(f64::total_cmp);
        let (low, center, high) = (all[0], all[all.len() / 2], all[all.len() - 1]);
        Interval { low, center, high }
    });
    let head = Interval {
        low: head.low - (base.high - base.center),
        high: head.high + (base.center - base.low),
        ..head
    };
    (base.center, head)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn readings(pairs: &[(f64, f64)]) -> Vec<Both<f64>> {
        pairs
            .iter()
            .map(|&(base, head)| Both::new(base, head))
            .collect()
    }

    #[test]
    fn a_change_is_counted_again_and_one_that_varies_gets_an_interval() {
        let varying = [(1000.0, 1050.0), (1040.0, 1010.0), (1020.0, 990.0)];
        for (pairs, expected) in [
            (&[(1000.0, 1000.5)][..], false),
            (&[(1000.0, 1050.0)], true),
            (&[(1000.0, 1050.0); 2], false),
            (&varying[..2], true),
            (&varying, true),
        ] {
            assert_eq!(wants_more(&readings(pairs)), expected, "{pairs:?}");
        }
        let (base, head) = summarise(&readings(&varying));
        assert_eq!(
            [base, head.low, head.center, head.high],
            [1020.0, 970.0, 1010.0, 1070.0]
        );
    }
}
