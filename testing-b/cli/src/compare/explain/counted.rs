//! Causes from callgrind's counts: of a change in instructions, and of a command's time.
//!
//! A program has no harness in it that could take samples. So the question is first where its time
//! went: to its own instructions, to the kernel, or to waiting. Callgrind then says in which function.

use super::edits::Edits;
use super::finding::{Finding, Sources};
use super::rounds::failure_note;
use super::tally::Metric;
use crate::compare::programs::instructions::{Reading, SLOWDOWN, read_both};
use crate::compare::programs::kernel_ns;
use crate::compare::{Options, Task};
use crate::model::note::ExplainNote;
use crate::model::program::{CPU_TIME, INSTRUCTIONS};
use crate::model::{Benchmark, Both, Row, RunError, TIME};
use crate::profile::callgrind::Event;
use crate::profile::source::Source;

/// Each side uses this much CPU time to tell the kernel's share, which the system only samples.
const KERNEL_SAMPLING_NS: f64 = 300e6;
/// Waiting for a core is taken to make a run at most this many times longer.
const MOST_CROWDING: f64 = 10.0;
/// Instructions that change by less than this share of the whole explain nothing.
const LEAST_CHANGE: f64 = 0.001;

/// How a change in a command's time divides, in nanoseconds.
#[derive(Clone, Copy, Default)]
struct Division {
    kernel: f64,
    waiting: f64,
    /// The base's time in its own instructions.
    own_ns: f64,
}

/// Fills in the causes of `rows`, which are indexes into those of `benchmark`. Returns notes.
pub(in crate::compare) fn from_counts(
    benchmark: &mut Benchmark,
    task: &Task,
    rows: &[usize],
    options: &Options,
) -> Vec<ExplainNote> {
    let mut notes = Vec::new();
    if let Err(error) = explain(benchmark, task, rows, options, &mut notes) {
        notes.push(failure_note(&benchmark.name, error));
    }
    notes
}

fn explain(
    benchmark: &mut Benchmark,
    task: &Task,
    rows: &[usize],
    options: &Options,
    notes: &mut Vec<ExplainNote>,
) -> Result<(), RunError> {
    let name = benchmark.name.clone();
    let values = |unit| {
        benchmark
            .rows
            .iter()
            .find(|row| row.unit == unit)
            .map(|row| row.values)
    };
    let (first, mut division) = (&benchmark.rows[rows[0]], Division::default());
    if first.unit != INSTRUCTIONS
        && let Some((wall, cpu)) = values(TIME).zip(values(CPU_TIME))
    {
        // A command that mostly waits must not take for ever.
        let run_ns = cpu.base.max(cpu.head).max(wall.base.max(wall.head) / 5.0);
        let runs = (KERNEL_SAMPLING_NS / run_ns).ceil() as u64;
        let kernel = kernel_ns(&task.pair, runs, options)?;
        division = Division {
            kernel: change(kernel),
            // On a busy machine, more work also brings more waiting for a core.
            waiting: change(wall) - change(cpu) * (wall.base / cpu.base).min(MOST_CROWDING),
            own_ns: (cpu.base - kernel.base).max(cpu.base / 10.0),
        };
        let benchmark = name.clone();
        if division.is_waiting(first) {
            notes.push(ExplainNote::InWaiting { benchmark });
        } else if division.is_kernel(first) {
            notes.push(ExplainNote::InKernel { benchmark });
        }
        let seconds = (cpu.base.max(cpu.head) / 1e9 * f64::from(SLOWDOWN)).ceil() as u64;
        if seconds > options.timeout.as_secs() {
            notes.push(ExplainNote::TooLongToCount {
                benchmark: name,
                seconds,
            });
            return Ok(());
        }
    }
    let sources = Sources {
        roots: (task.pair.sides.each_ref()).map(|it| it.binary.source_root.as_path()),
        differing: &task.files,
        rebuilt: None,
        read: &|_, path| Source::read(path).unwrap_or_default(),
    };
    read_both(&task.pair, 0, options, |readings| {
        for &row in rows {
            notes.extend(fill(
                &mut benchmark.rows[row],
                &name,
                readings,
                division,
                &sources,
            ));
        }
    })
}

fn change(values: Both<f64>) -> f64 {
    values.head - values.base
}

impl Division {
    fn is_waiting(self, row: &Row) -> bool {
        row.unit == TIME && self.waiting / change(row.values) > 0.5
    }

    fn is_kernel(self, row: &Row) -> bool {
        row.unit != INSTRUCTIONS && self.kernel / change(row.values) > 0.5
    }

    /// What to count for `row`, and how much of its unit one count is. `None` if no count follows it.
    fn event(self, row: &Row, total: impl Fn(Event) -> Both<f64>) -> Option<(Event, f64)> {
        let wanted = change(row.values);
        let share = |event| change(total(event)) / wanted;
        let instructions = total(Event::Instructions);
        let (event, each) = match () {
            () if row.unit == INSTRUCTIONS => return Some((Event::Instructions, 1.0)),
            // Under callgrind, a wait for another thread or process is far too long.
            () if self.is_waiting(row) => (
                Some(Event::CallTime).filter(|&it| (0.5..2.0).contains(&share(it)))?,
                1.0,
            ),
            // The kernel's time may also go to page faults, which are in no call.
            () if self.is_kernel(row) && share(Event::KernelTime) > 0.5 => (Event::KernelTime, 1.0),
            () if change(instructions) * wanted.signum() < LEAST_CHANGE * instructions.base => {
                return None;
            }
            () => (Event::Instructions, self.own_ns / instructions.base),
        };
        Some((event, f64::min(each, 1.0 / share(event))))
    }
}

fn fill(
    row: &mut Row,
    name: &str,
    readings: Both<&Reading>,
    division: Division,
    sources: &Sources<'_>,
) -> Vec<ExplainNote> {
    let total = |event| readings.map(|it| it.counts(event).total() / it.iterations as f64);
    let (benchmark, unit) = (name.to_owned(), row.unit.clone());
    let Some((event, each)) = division.event(row, total) else {
        return vec![ExplainNote::NoCause { benchmark, unit }];
    };
    // The test for noise wants two rounds.
    let rounds = [(); 2].map(|()| readings.map(|it| it.counts(event).profile(each, it.iterations)));
    // A copy of a large buffer has few instructions for its time, and must still be named.
    let counted = change(total(event)) * each;
    let values = Both::new(row.values.base, row.values.base + counted);
    let finding = Finding::new(&rounds, Metric::Counted, values);
    let share = finding.explained() * counted / change(row.values);
    finding.fill(row, sources, &Edits::new(sources, &rounds));
    // A flame graph is of the whole result, and in time.
    row.graphs
        .take_if(|_| event != Event::Instructions || unit == INSTRUCTIONS || share < 0.8);
    match !row.causes.is_empty() && share < 0.5 {
        true => vec![ExplainNote::PartlyExplained {
            benchmark,
            unit,
            share,
        }],
        false => finding.notes(name, &unit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_counted_follows_where_the_time_went() {
        let row = Row {
            unit: TIME.to_owned(),
            values: Both::new(1000.0, 1400.0),
            ..Row::default()
        };
        let (own, in_call, in_kernel) = (Event::Instructions, Event::CallTime, Event::KernelTime);
        // The changes in the kernel's time and in waiting, and then in each event's count.
        for (kernel, waiting, changes, expected) in [
            (0.0, 0.0, [1000.0, 0.0, 0.0], Some((own, 0.25))),
            (0.0, 0.0, [4000.0, 0.0, 0.0], Some((own, 0.1))),
            (0.0, 0.0, [1.0, 0.0, 0.0], None),
            (0.0, 0.0, [-1000.0, 0.0, 0.0], None),
            (0.0, 390.0, [0.0, 400.0, 0.0], Some((in_call, 1.0))),
            (0.0, 390.0, [0.0, 9000.0, 0.0], None),
            (390.0, 0.0, [100.0, 800.0, 800.0], Some((in_kernel, 0.5))),
            (390.0, 0.0, [100.0, 10.0, 10.0], Some((own, 0.25))),
        ] {
            let division = Division {
                kernel,
                waiting,
                own_ns: 1000.0,
            };
            let total = |event| Both::new(4000.0, 4000.0 + changes[event as usize]);
            assert_eq!(division.event(&row, total), expected, "{changes:?}");
        }
    }
}
