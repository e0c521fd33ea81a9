//! A comparison from its tasks to its report.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;

use super::job::Ending;
use super::reach::{self, Reach};
use super::{Options, Pair, Task, programs, renames, suite};
use crate::build::BenchBinary;
use crate::model::{
    Benchmark, Both, Fault, Note, Problem, Report, RunError, Side, Sources, Verdict,
};
use crate::system::journal::{self, Journal};
use crate::system::{files, stop};

/// The journal's entry for what a comparison had found when it was stopped.
const SO_FAR: &str = "so far";

/// What `diff` compares.
#[derive(Default)]
pub(crate) struct Built {
    pub(crate) programs: Both<Vec<BenchBinary>>,
    /// The base's code, built with the head's source of each target that differs.
    pub(crate) with_head_source: Vec<BenchBinary>,
    /// The files that differ.
    pub(crate) files: Vec<Both<PathBuf>>,
}

/// A report, and where its results come from.
#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) report: Report,
    /// The task of each benchmark of the report.
    pub(super) origins: Vec<Task>,
}

/// Measures every benchmark that both sides have. An error here leaves nothing to report. One
/// benchmark's error is part of the report.
pub(crate) fn compare(built: &Built, options: &Options) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    let tasks = suite::tasks(built, options, &mut comparison.report)?;
    let tasks = without_needless_twins(tasks, &built.files, options);
    comparison.measure_change(tasks, &built.files, options)?;
    let Comparison { report, origins } = &mut comparison;
    for (judged, task) in report.benchmarks.iter().zip(origins) {
        if may_owe_gain_to_input(task, judged) {
            let benchmark = judged.name.clone();
            report.errors.push(Problem::OtherInput { benchmark });
        }
    }
    Ok(comparison)
}

/// An edit to a target leaves most of its benchmarks as they were. Those need not be compared twice.
fn without_needless_twins(
    mut tasks: Vec<Task>,
    files: &[Both<PathBuf>],
    options: &Options,
) -> Vec<Task> {
    // A benchmark's task with the head's source follows that with the base's own.
    let places = Vec::from_iter(
        (1..tasks.len())
            .filter(|&at| {
                tasks[at].sources == Sources::Head
                    && tasks[at - 1].sources == Sources::Own
                    && tasks[at - 1].pair.name == tasks[at].pair.name
                    && tasks[at].pair.launches().is_none()
            })
            .map(|at| at - 1),
    );
    let bases = Vec::from_iter(places.iter().map(|&at| Pair {
        name: tasks[at].pair.name.clone(),
        sides: Both::new(at, at + 1).map(|at| tasks[at].pair.sides.base.clone()),
    }));
    let Some(first) = bases.first() else {
        return tasks;
    };
    let roots = first.sides.each_ref().map(|it| &it.binary.source_root);
    let in_both_bases = files.iter().filter_map(|file| {
        let path = file.base.strip_prefix(roots.base).ok()?;
        Some(roots.map(|root| root.join(path))).filter(|it| !files::are_equal(&it.base, &it.head))
    });
    let answers = reach::find(&bases, &Vec::from_iter(in_both_bases), options).answers;
    for (&at, _) in places
        .iter()
        .zip(answers)
        .rev()
        .filter(|(_, it)| it.reached.is_none())
    {
        tasks[at].sources = Sources::Same;
        tasks.remove(at + 1);
    }
    tasks
}

impl Comparison {
    /// Like [`measure`](Self::measure), but a task that the change cannot reach gets only a rough reading.
    pub(crate) fn measure_change(
        &mut self,
        mut tasks: Vec<Task>,
        files: &[Both<PathBuf>],
        options: &Options,
    ) -> Result<()> {
        let pairs = Vec::from_iter(tasks.iter().map(|task| task.pair.clone()));
        let Reach { answers, notes } = reach::find(&pairs, files, options);
        let shared = Arc::from(files);
        (tasks.iter_mut().zip(answers)).for_each(|(task, answer)| task.learn(answer, &shared));
        (notes.into_iter().filter(|_| !options.is_full)).for_each(|note| self.report.note(note));
        self.measure(&tasks, files, options)
    }

    /// Adds each task's result to the report. If the command is stopped, those so far are kept, and
    /// the same comparison starts from them. `files` are those that differ.
    pub(super) fn measure(
        &mut self,
        tasks: &[Task],
        files: &[Both<PathBuf>],
        options: &Options,
    ) -> Result<()> {
        let open = |directory: &Path| Journal::open(directory, fingerprint(tasks, files, options));
        let directory = options.journal.as_deref();
        let earlier = directory
            .filter(|it| it.exists())
            .and_then(|it| open(it).read(SO_FAR));
        let (mut earlier, notes): (Vec<Benchmark>, Vec<Note>) = earlier.unwrap_or_default();
        notes.into_iter().for_each(|note| self.report.note(note));
        // A failure is measured again, for `-failfast` to stop at.
        earlier.retain(|it| !(options.fails_fast && it.rows.iter().any(|row| row.fails_gate)));
        let benchmarks = earlier.len();

        let mut endings = Vec::from_iter(tasks.iter().map(|task| {
            let known = earlier.iter().position(|benchmark| task.has(benchmark))?;
            Some(Ending::Judged(earlier.swap_remove(known), Vec::new()))
        }));
        let places = Vec::from_iter((0..tasks.len()).filter(|&place| endings[place].is_none()));
        let (new, notes) = programs::untimed::run(
            &Vec::from_iter(places.iter().map(|&it| &tasks[it])),
            options,
        )?;
        (places.into_iter().zip(new)).for_each(|(place, ending)| endings[place] = Some(ending));
        notes.into_iter().for_each(|note| self.report.note(note));
        let endings = Vec::from_iter(endings.into_iter().flatten());
        let judged = endings.iter().filter_map(|ending| match ending {
            Ending::Judged(benchmark, _) if stop::is_requested() => Some(benchmark.clone()),
            _ => None,
        });
        let judged = Vec::from_iter(judged);
        let is_all_skipped = endings.iter().all(is_skipped_on_both_sides);
        (tasks.iter().zip(endings)).for_each(|(task, ending)| self.record(task, ending, options));

        let report = &mut self.report;
        report.is_empty_shard |= options.shard.of > 1 && !tasks.is_empty() && is_all_skipped;
        match directory {
            Some(it) if !judged.is_empty() && judged.len() < tasks.len() => {
                open(it).write(SO_FAR, &(&judged, &report.notes))?
            }
            // A comparison that ran to its end is measured afresh next time.
            Some(it) if benchmarks > 0 => open(it).clear()?,
            _ => {}
        }
        if benchmarks > 0 {
            report.note(Note::Resumed { benchmarks });
        }
        Ok(())
    }

    fn record(&mut self, task: &Task, ending: Ending, options: &Options) {
        let (report, benchmark) = (&mut self.report, task.pair.name.clone());
        match ending {
            _ if is_skipped_on_both_sides(&ending) => {}
            Ending::Judged(judged, notes) => {
                notes.into_iter().for_each(|note| report.note(note));
                report.benchmarks.push(judged);
                self.origins.push(task.clone());
            }
            Ending::Stopped(so_far) if so_far.rows.iter().any(|row| row.fails_gate) => {
                self.record(task, Ending::Judged(so_far, Vec::new()), options);
            }
            Ending::Stopped(so_far) => {
                report.unmeasured.push(benchmark);
                (report.rough).extend(Some(so_far).filter(|it| !it.rows.is_empty()));
            }
            // The head's benchmark may check something that only the head's code does.
            Ending::Failed(error)
                if task.sources == Sources::Head && error.side == Some(Side::Base) =>
            {
                // A new command has no other task that would run it on the head.
                let head = &task.pair.sides.head;
                let is_command = head.binary.launch.is_some();
                match is_command.then(|| head.open(options, &[])) {
                    Some(Err(fault)) => {
                        let side = Some(Side::Head);
                        let error = RunError { side, fault };
                        (report.errors).push(Problem::NotMeasured { benchmark, error })
                    }
                    _ => report.note(Note::HeadSourceDoesNotRun { benchmark }),
                }
            }
            Ending::Failed(error) if error.fault == Fault::Skipped => {
                report.skipped.push(benchmark.clone());
                report.lost.push(benchmark);
            }
            Ending::Failed(error) => {
                (report.errors).push(Problem::NotMeasured { benchmark, error })
            }
        }
    }
}

/// A listing does not run an adopted benchmark, so only its probes show that it is ignored.
fn is_skipped_on_both_sides(ending: &Ending) -> bool {
    matches!(
        ending,
        Ending::Failed(RunError {
            side: None,
            fault: Fault::Skipped
        })
    )
}

/// A smaller input can make slower code read as better.
fn may_owe_gain_to_input(task: &Task, judged: &Benchmark) -> bool {
    task.pair.renamed().is_some_and(renames::differ_in_numbers)
        && judged.rows.iter().any(|row| row.verdict == Verdict::Better)
        && !judged.rows.iter().any(|row| row.fails_gate)
}

/// A hash of all that the results depend on.
fn fingerprint(tasks: &[Task], files: &[Both<PathBuf>], options: &Options) -> u64 {
    let mut hasher = DefaultHasher::new();
    (
        &options.arguments,
        &options.settings,
        (options.is_full, options.counts_instructions),
        journal::environment(),
    )
        .hash(&mut hasher);
    let subjects = tasks.iter().flat_map(|task| task.pair.sides.iter());
    let binaries = IndexSet::<_>::from_iter(subjects.map(|it| &it.binary.executable));
    for task in tasks {
        task.pair
            .sides
            .each_ref()
            .map(|it| (it.leaf.to_string(), &it.binary.launch))
            .hash(&mut hasher);
    }
    let inputs = files.iter().filter(|it| !journal::is_output(&it.head));
    for path in binaries.into_iter().chain(inputs.flat_map(Both::iter)) {
        fs::read(path).ok().hash(&mut hasher);
    }
    hasher.finish()
}
