//! The way in for the stand-ins of other harnesses, which `cargo testb` builds a suite against.
//!
//! Such a suite has its own `main`, and names its benchmarks only as it reaches them. So the run
//! belongs to the process: [`begin`] it, [`offer`] each benchmark, and [`finish`].

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use testing_b_protocol::{Note, Reply, variables};

use super::job::{self, Job, Origin, Setup};
use crate::b::B;
use crate::b::host::Pace;
use crate::b::terms::Terms;
use crate::drive::slices::Link;
use crate::drive::walk::Body;
use crate::go::names::Names;
use crate::measure::alloc::{Scope, peak};
use crate::run::outline::{self, Code};
use crate::run::output::Output;
use crate::{lock, platform};

static OUTPUT: OnceLock<Arc<Output>> = OnceLock::new();
/// Set in a worker, whose standard error nobody reads unless it fails.
static LINK: OnceLock<Option<Arc<Link>>> = OnceLock::new();
/// Locked while a benchmark runs.
static STAGE: Mutex<Stage> = Mutex::new(Stage::NotBegun);

enum Stage {
    NotBegun,
    Running(Box<dyn Job>, Names),
    /// With this exit code.
    Finished(u8),
}

impl Stage {
    fn finish(&mut self) -> u8 {
        let code = match (std::mem::replace(self, Self::NotBegun), OUTPUT.get()) {
            (Self::Running(job, _), Some(output)) => job::exit_code(job.finish(), output),
            (Self::Finished(code), _) => code,
            _ => return 0,
        };
        *self = Self::Finished(code);
        code
    }
}

/// Begins the run that the process's arguments ask for. Later calls do nothing. If no benchmark is to
/// be looked at, as with `-h` or a bad flag, it ends the process.
#[inline(never)]
#[cfg_attr(target_os = "linux", unsafe(link_section = testing_b_protocol::boundary!()))]
pub fn begin(package: &str) {
    OUTPUT.get_or_init(|| {
        let output = Arc::new(Output::new(package, None, None));
        let mut arguments = variables::flags();
        arguments.extend(std::env::args_os().skip(1));
        match job::start(arguments, &Setup::new(Origin::Adopted), &output) {
            Ok(Some(job)) => {
                LINK.get_or_init(|| job.link());
                *lock(&STAGE) = Stage::Running(job, Names::default());
            }
            ended => std::process::exit(job::exit_code(ended.map(|_| true), &output).into()),
        }
        platform::at_exit(finish_at_exit);
        output
    });
}

/// Runs `function` on the calling thread as the benchmark `name`, if the flags select it. The name
/// has all its levels, as in `BenchmarkParse/json/1024`. `code` is the suite's own part of `function`.
pub fn offer(name: &str, terms: &'static Terms, code: Code, function: &mut dyn FnMut(&mut B)) {
    let mut in_its_terms = |b: &mut B| {
        b.terms = terms;
        function(b);
    };
    if let Stage::Running(job, names) = &mut *lock(&STAGE) {
        let name = names.unique_whole(name);
        let _within = outline::enter(&name, code);
        job.take(&name, Pace::default(), Body::Leaf(&mut in_its_terms));
    }
}

/// Whether this process is one side of a comparison.
pub fn is_compared() -> bool {
    matches!(LINK.get(), Some(Some(_)))
}

/// False once no later benchmark would be run, so that the rest of the suite's setup can be skipped.
pub fn wants_more() -> bool {
    matches!(&*lock(&STAGE), Stage::Running(job, _) if job.wants_more())
}

/// Ends the run, if that is still to do, and returns its exit code.
pub fn finish() -> u8 {
    lock(&STAGE).finish()
}

/// Says that the suite's own code has failed, so that the run must not be finished as a success.
pub fn abandon() {
    let mut stage = lock(&STAGE);
    // Its watchdog stays, to report the exit.
    std::mem::forget(std::mem::replace(&mut *stage, Stage::Finished(1)));
}

/// A hand-written `main` may just return. An exit from inside a benchmark, or with an error, is left
/// for the watchdog to report.
fn finish_at_exit(status: Option<i32>) {
    if let (None | Some(0), Ok(mut stage)) = (status, STAGE.try_lock()) {
        if let code @ 1.. = stage.finish() {
            platform::exit_now(code);
        }
    }
}

/// Tells the user, once: on standard error, or among the notes of a comparison.
pub fn note(note: Note) {
    static TOLD: Mutex<Vec<Note>> = Mutex::new(Vec::new());
    let _harness = Scope::uncounted();
    let mut told = lock(&TOLD);
    if let Some(output) = OUTPUT.get().filter(|_| !told.contains(&note)) {
        told.push(note.clone());
        match LINK.get() {
            Some(Some(link)) => link.send(Reply::Note(note)),
            _ => output.print_stderr(format_args!("Note: {note}")),
        }
    }
}

/// Loops by having `f` run each number of iterations and say how long they took.
#[track_caller]
pub fn iter_custom(b: &mut B, mut f: impl FnMut(u64) -> Duration) {
    b.iter_custom(&mut f);
}

/// How many iterations to run now, with the timer running. `None` ends the loop.
pub fn take_iterations(b: &mut B) -> Option<u64> {
    b.take_iterations()
}

/// Says what the routine of the loop that follows returns.
pub fn note_return_type<R>(b: &mut B) {
    b.note_return_type::<R>();
}

/// Adds time that the loop has measured itself. Only such time then counts.
pub fn supply_time(b: &mut B, time: Duration) {
    b.supply_time(time);
}

/// The bytes that are live, from some starting point, while the peak is followed.
pub fn live_bytes() -> i64 {
    peak::live()
}

/// Lets the next loop be measured in place of any so far. Not after one that [was compared](is_compared).
/// What has been kept since `live_before` counts for the peak: a cache is filled only once.
pub fn start_over(b: &mut B, live_before: i64) {
    if let Some(meters) = b.timer.meters_mut() {
        meters.set_kept((peak::live() - live_before).try_into().unwrap_or(0));
    }
    b.start_over();
}
