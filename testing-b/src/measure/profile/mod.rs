//! `-cpuprofile` and `-memprofile`: pprof files of what was measured.
//!
//! [`cpu`] and [`heap`] take samples while the allocator's gate says that a timer runs. They wait in
//! [`samples`] until a reset of the timer drops them or a result keeps them. Addresses become names
//! only when the files are written.

mod cpu;
mod fast;
mod files;
mod hash;
pub(crate) mod heap;
mod modules;
mod pprof;
mod samples;
mod thread_timers;
mod unwind;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use testing_b_protocol::{Flag, ProfileNeed};

use self::cpu::Rate;
pub(crate) use self::cpu::update_process_clock;
use self::files::Destination;
use self::pprof::Symbols;
use self::samples::{Label, Losses, Samples};
pub(crate) use self::unwind::as_root;
use crate::lock;
use crate::measure::alloc::{self, Scope};
use crate::measure::background::Ticker;
use crate::measure::profile_flags::{Notify, ProfileError, ProfileFlags};
use crate::platform::profiling::signals::{self, Interruptions};

/// How often the collector empties the signal handler's buffers, and looks for new threads and
/// for Ctrl-C.
const COLLECT_EVERY: Duration = Duration::from_millis(100);

/// Signals and the allocator belong to the process, so it has one run at most. Whoever ends the
/// run holds this lock until the files are whole.
static RUN: Mutex<Option<Run>> = Mutex::new(None);

struct Run {
    destinations: Vec<Destination>,
    cpu: Option<cpu::Sampler>,
    heap: Option<heap::Sampler>,
    interruptions: Interruptions,
    package: String,
    notify: Notify,
}

impl Run {
    fn start(flags: &ProfileFlags, package: &str, notify: Notify) -> Result<Self, String> {
        let destinations = files::open(flags)?;
        let wants_heap = destinations.iter().any(|file| file.kinds.heap);
        modules::refresh();
        let wants_cpu = destinations.iter().any(|file| file.kinds.cpu);
        let cpu = (wants_cpu.then(|| cpu::Sampler::start(flags.cpu_rate))).transpose();
        Ok(Self {
            cpu: cpu.map_err(|error| format!("cannot start -cpuprofile: {error}"))?,
            heap: wants_heap.then(|| heap::Sampler::start(flags.memory_rate)),
            interruptions: Interruptions::catch(),
            package: package.to_owned(),
            notify,
            destinations,
        })
    }

    /// Stops sampling and writes the files. One that cannot be written does not cost the other.
    fn write(self) -> Result<(), String> {
        let _harness = Scope::uncounted();
        drop(self.cpu);
        let heap_rate = self.heap.map_or(0, |sampler| sampler.rate());
        // Nothing matched. With several bench targets, the file may hold another one's profile.
        let Some(profile) = Samples::with(|samples| {
            cpu::collect(samples);
            samples.finish()
        }) else {
            return Ok(());
        };

        modules::refresh();
        let symbols = Symbols::of(&profile);
        let mut lines = Vec::new();
        let mut errors = Vec::new();
        for destination in self.destinations {
            let (kinds, path) = (destination.kinds, destination.path.display().to_string());
            let bytes = pprof::encode(&profile, &symbols, kinds, heap_rate, &self.package);
            match destination.write(&bytes) {
                Ok(()) => lines.push(format!("Note: wrote the {kinds} to {path}")),
                Err(error) => errors.push(format!("cannot write {path}: {error}")),
            }
        }
        // Printing can block, and Ctrl-C must then work.
        drop(self.interruptions);
        lines.extend(symbols.advice().map(str::to_owned));
        lines.extend(describe(profile.losses));
        lines.iter().for_each(|line| (self.notify)(line));
        if errors.is_empty() {
            Ok(())
        } else {
            Err(errors.join("; "))
        }
    }

    fn write_before_exit(self) {
        let notify = Arc::clone(&self.notify);
        if let Err(error) = self.write() {
            notify(&format!("testing: {error}"));
        }
    }
}

fn describe(losses: Losses) -> impl Iterator<Item = String> {
    let Losses {
        dropped,
        cut,
        untracked,
    } = losses;
    [
        (
            dropped,
            "CPU samples were dropped, because they came faster than they could be stored",
        ),
        (
            cut,
            "samples lack their callers, because the profile has too many different stacks",
        ),
        (
            untracked,
            "heap samples are missing from inuse_*, because too many were live at once",
        ),
    ]
    .into_iter()
    .filter(|&(count, _)| count > 0)
    .map(|(count, what)| format!("Warning: {count} {what}"))
}

/// Profiles the benchmarks that run while it lives. Without [`finish`](Self::finish), it leaves the
/// files as they were.
pub(crate) struct Profiler {
    collector: Option<Ticker>,
}

impl Profiler {
    /// `None` if no flag asks for a profile.
    pub(crate) fn start(
        flags: &ProfileFlags,
        package: &str,
        notify: Notify,
    ) -> Result<Option<Self>, ProfileError> {
        let Some((flag, _)) = flags.requested().next() else {
            return Ok(None);
        };
        if flags.requested().any(|(flag, _)| flag == Flag::MemProfile) && !alloc::is_installed() {
            return Err(ProfileError::Needs(
                Flag::MemProfile,
                ProfileNeed::Allocator,
            ));
        }
        let flag = flag.name();
        match &mut *lock(&RUN) {
            Some(_) => Err(format!(
                "-{flag} cannot be used inside a run that is being profiled"
            )),
            run => Run::start(flags, package, notify).map(|started| *run = Some(started)),
        }
        .map_err(ProfileError::Other)?;

        let mut profiler = Self { collector: None };
        let collector = Ticker::start("profiler", COLLECT_EVERY, Box::new(collect))
            .map_err(|error| ProfileError::Other(format!("cannot start -{flag}: {error}")))?;
        profiler.collector = Some(collector);
        Ok(Some(profiler))
    }

    /// Writes the files, and says where they are.
    pub(crate) fn finish(self) -> Result<(), String> {
        let mut run = lock(&RUN);
        let written = run.take().map_or(Ok(()), Run::write);
        drop(run);
        written
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.collector = None;
        lock(&RUN).take();
        signals::exit_if_interrupted();
    }
}

fn collect() {
    let mut run = lock(&RUN);
    if let Some(interrupted) = run.take_if(|_| signals::is_interrupted()) {
        interrupted.write_before_exit();
        signals::exit_if_interrupted();
    }
    if let Some(sampler) = run.as_mut().and_then(|run| run.cpu.as_mut()) {
        sampler.follow_threads();
        Samples::with(cpu::collect);
    }
}

/// Writes the files from another thread, with what the running benchmark has measured so far.
pub(crate) fn write_before_exit() {
    let mut run = lock(&RUN);
    if let Some(run) = run.take() {
        run.write_before_exit();
    }
}

/// The samples of one result. Dropping it drops those that were not kept.
pub(crate) struct Recording(Arc<Label>);

impl Recording {
    pub(crate) fn new(name: &str, cpu: usize) -> Self {
        let benchmark = name.to_owned();
        Self(Arc::new(Label { benchmark, cpu }))
    }

    /// Drops the samples since the last restart, whoever they belong to, and claims the next ones.
    pub(crate) fn restart(&self) {
        let _harness = Scope::uncounted();
        // Setup may have loaded a library.
        modules::refresh();
        Samples::with(|samples| {
            cpu::discard();
            samples.restart(Some(Arc::clone(&self.0)));
        });
        if Rate::current().is_fast()
            && let Some(sampler) = lock(&RUN).as_mut().and_then(|run| run.cpu.as_mut())
        {
            sampler.begin_fast();
        }
    }

    /// Call it when the timer starts or stops.
    pub(crate) fn set_running(&self, running: bool) {
        match Rate::current() {
            rate if !rate.is_fast() => {}
            rate if running => fast::on_start(rate),
            _ => fast::on_stop(),
        }
    }

    /// Puts the samples since the last restart into the profile, unless a sub-benchmark has run.
    /// They cover `iterations`, which is `None` if the run was cut short.
    pub(crate) fn keep(&self, iterations: Option<u64>) {
        Samples::with(|samples| {
            if samples.belong_to(&self.0) {
                cpu::collect(samples);
                samples.keep(iterations);
            }
        });
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        Samples::with(|samples| {
            if samples.belong_to(&self.0) {
                samples.restart(None);
            }
        });
    }
}
