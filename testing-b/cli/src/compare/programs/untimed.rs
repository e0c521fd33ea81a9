//! The results that no clock is needed for: sizes and instructions. They are taken once the timing is
//! over, so that they cannot disturb it.

use anyhow::Result;

use super::instructions;
use super::size::{self, Image};
use crate::compare::explain;
use crate::compare::job::Ending;
use crate::compare::{Options, Progress, Task, schedule};
use crate::model::program::SIZE;
use crate::model::{Benchmark, Both, Fault, Interval, Note, RunError, Side};
use crate::system::stop;

/// Like [`schedule::run`], which is given only the tasks whose time is wanted.
pub(in crate::compare) fn run(
    tasks: &[&Task],
    options: &Options,
) -> Result<(Vec<Ending>, Vec<Note>)> {
    let is_timed = |task: &&Task| {
        let is_counts_alone =
            options.counts_instructions && !options.settings.gate.judges_time(&task.pair.name);
        !task.pair.is_size() && !is_counts_alone
    };
    let (timed, notes) = schedule::run(
        &Vec::from_iter(tasks.iter().copied().filter(is_timed)),
        options,
    )?;
    let (mut timed, progress) = (timed.into_iter(), Progress::new(&options.step));
    let complete = |(done, task): (usize, &&Task)| {
        let (mut benchmark, mut notes) = match is_timed(task).then(|| timed.next()).flatten() {
            Some(Ending::Judged(benchmark, notes))
                if options.counts_instructions && !benchmark.is_unchanged =>
            {
                (benchmark, notes)
            }
            Some(ending) => return ending,
            None => (without_results(task, options), Vec::new()),
        };
        let name = &task.pair.name;
        progress.show(format_args!("{done} of {} counted, {name}", tasks.len()));
        let is_accepted = options.accepted.iter().any(|pattern| pattern.matches(name));
        let added = match task.pair.is_size() {
            true => add_size(&mut benchmark, task, options, is_accepted),
            false => add_instructions(&mut benchmark, task, options, is_accepted),
        };
        match added {
            Ok(more) => notes.extend(more),
            Err(_) if stop::is_requested() => return Ending::Stopped(benchmark),
            Err(error) => return Ending::Failed(error),
        }
        if options.fails_fast && !is_accepted && benchmark.rows.iter().any(|row| row.fails_gate) {
            stop::request();
        }
        Ending::Judged(benchmark, notes)
    };
    Ok((tasks.iter().enumerate().map(complete).collect(), notes))
}

fn without_results(task: &Task, options: &Options) -> Benchmark {
    Benchmark {
        name: task.pair.name.clone(),
        sources: task.sources,
        reached_by: task.reached.as_ref().map(|reached| reached.route),
        is_unchanged: task.reached.is_none() && !options.is_full,
        iterations: 1,
        ..Benchmark::default()
    }
}

fn add_size(
    benchmark: &mut Benchmark,
    task: &Task,
    options: &Options,
    is_accepted: bool,
) -> Result<Vec<Note>, RunError> {
    let binaries = task.pair.sides.each_ref().map(|it| &it.binary);
    let read = |side: Side| {
        Image::read(&binaries[side].executable).map_err(|error| Fault::from(error).of(side))
    };
    let images = Both::new(read(Side::Base)?, read(Side::Head)?);
    let sizes = images.each_ref().map(|image| image.size() as f64);
    let head = Interval::around(sizes.head, 0.0);
    let mut row = options
        .settings
        .gate
        .judge_count(&benchmark.name, SIZE, sizes.base, head, 0.0);
    let mut crates = Vec::new();
    if options.explain.wants(&row, is_accepted) {
        (row.causes, crates) = size::causes(images.each_ref(), &binaries.head.source_root);
    }
    benchmark.rows.push(row);
    let benchmark = benchmark.name.clone();
    Ok(Vec::from_iter(
        (!crates.is_empty()).then_some(Note::SizeByCrate { benchmark, crates }),
    ))
}

fn add_instructions(
    benchmark: &mut Benchmark,
    task: &Task,
    options: &Options,
    is_accepted: bool,
) -> Result<Vec<Note>, RunError> {
    let (row, iterations) = instructions::row(&task.pair, benchmark.is_unchanged, options)?;
    let (index, is_wanted) = (
        benchmark.rows.len(),
        options.explain.wants(&row, is_accepted),
    );
    if index == 0 {
        benchmark.iterations = iterations;
    }
    benchmark.rows.push(row);
    let notes = is_wanted.then(|| explain::from_counts(benchmark, task, &[index], options));
    Ok(notes.into_iter().flatten().map(Note::from).collect())
}
