//! [`Divan`]: the settings of a whole suite, and the run of its benchmarks.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::thread;
use std::time::Duration;

use regex_lite::Regex;
use testing_b::__private::adopt::Terms;
use testing_b::__private::outline::{self, Code};
use testing_b::B;

use crate::__private::BenchOptions;
use crate::bencher::{Bencher, Call};
use crate::cases::{self, Case};
use crate::counter::{BytesCount, BytesFormat, CharsCount, CyclesCount, IntoCounter, ItemsCount};
use crate::names;
use crate::run::{self, Running};

const TERMS: Terms = Terms {
    plain_loop: "one thread",
    one_at_a_time: "sample_size = 1",
    by_reference: "bench_refs",
    awaiting: "bencher.bench(|| runtime.block_on(work()))",
};

/// The settings of a whole suite. They win over those of its attributes.
#[derive(Default)]
pub struct Divan {
    options: BenchOptions,
    ignored: Ignored,
    skipped: Vec<Regex>,
}

/// What becomes of the benchmarks with `ignore`.
#[derive(Clone, Copy, Default)]
enum Ignored {
    #[default]
    Skipped,
    Included,
    Only,
}

impl fmt::Debug for Divan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Divan").finish_non_exhaustive()
    }
}

impl Divan {
    /// Offers each benchmark to the harness. The run ends with the process, since more may follow.
    pub fn main(&self) {
        let _running = Running::begin();
        let runs = self.runs();
        let runs = Vec::from_iter((runs.iter()).flat_map(|(case, counts)| {
            counts.iter().map(move |&threads| {
                let label = (counts.len() > 1).then(|| format!("t={threads}"));
                (case, threads, label)
            })
        }));
        let levels = runs.iter().map(|(case, _, label)| {
            (case.levels[1..].iter().chain(label).map(String::as_str)).collect()
        });
        let names = names::from_levels(&Vec::from_iter(levels));
        for (name, &(case, threads, _)) in names.iter().zip(&runs) {
            // A comparison does not read the attribute's options, so they name a scope around it.
            let options = (threads, case.options.sample_size, self.is_wanted(case));
            let nothing: fn() = || {};
            let code = Code::of_function(nothing as *const ());
            let _within = outline::enter(&format!("{name} {options:?}"), code);
            run::offer(name, &TERMS, case.code, |b| {
                if !self.is_wanted(case) {
                    b.skip_now();
                }
                let call = call(case, threads, Some(b));
                let (has_looped, counts) = (call.has_looped, call.counts);
                if !has_looped {
                    b.skip("the function called none of the `bench` methods");
                }
                counts.report(b);
            });
        }
    }

    pub fn run_benches(&self) {
        self.main();
    }

    /// Runs each benchmark once, and measures nothing.
    pub fn test_benches(&self) {
        for (case, counts) in self.runs().iter().filter(|(case, _)| self.is_wanted(case)) {
            counts
                .iter()
                .for_each(|&threads| _ = call(case, threads, None));
        }
    }

    /// Does nothing, since `-list` takes its place.
    pub fn list_benches(&self) {}

    /// The cases that no filter skips, each with its numbers of threads.
    fn runs(&self) -> Vec<(Case, BTreeSet<usize>)> {
        let mut cases = cases::all();
        cases.retain(|case| !(self.skipped.iter()).any(|it| it.is_match(&case.levels.join("::"))));
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let with_threads = |mut case: Case| {
            case.options.apply(&self.options);
            let asked = (case.options.threads.as_deref()).filter(|list| !list.is_empty());
            let counts = asked.unwrap_or(&[1]).iter();
            let counts = counts
                .map(|&it| if it == 0 { cores() } else { it })
                .collect();
            (case, counts)
        };
        cases.into_iter().map(with_threads).collect()
    }

    fn is_wanted(&self, case: &Case) -> bool {
        let is_ignored = case.options.ignore == Some(true);
        !case.options.is_switched_off()
            && match self.ignored {
                Ignored::Skipped => !is_ignored,
                Ignored::Included => true,
                Ignored::Only => is_ignored,
            }
    }
}

fn call<'b>(case: &Case, threads: usize, b: Option<&'b mut B>) -> Call<'b> {
    let mut call = Call {
        b,
        threads,
        limit: case.options.sample_size.map_or(u64::MAX, u64::from),
        counts: case.options.counters,
        has_looped: false,
    };
    (case.function)(Bencher {
        call: &mut call,
        inputs: (),
    });
    call
}

/// Defines builder methods, each with the change that it makes.
macro_rules! settings {
    ($($name:ident($($parameter:ident: $type:ty)?) $(|$this:ident| $change:expr)?;)+) => {$(
        #[must_use]
        pub fn $name(self, $($parameter: $type)?) -> Self {
            let changed = self;
            $(
                let mut $this = changed;
                $change;
                let changed = $this;
            )?
            changed
        }
    )+};
}

impl Divan {
    /// The arguments are testing-b's flags, which the harness reads.
    pub fn from_args() -> Self {
        Self::default()
    }

    settings! {
        run_ignored() |it| it.ignored = Ignored::Included;
        run_only_ignored() |it| it.ignored = Ignored::Only;
        threads(counts: impl IntoIterator<Item = usize>)
            |it| it.options.threads = Some(counts.into_iter().collect());
        sample_count(count: u32) |it| it.options.sample_count = Some(count);
        sample_size(size: u32) |it| it.options.sample_size = Some(size);
        max_time(time: Duration) |it| it.options.max_time = Some(time);
        counter(counter: impl IntoCounter)
            |it| it.options.counters = it.options.counters.with(counter);
        bytes_count(count: impl Into<BytesCount>) |it| it = it.counter(count.into());
        chars_count(count: impl Into<CharsCount>) |it| it = it.counter(count.into());
        cycles_count(count: impl Into<CyclesCount>) |it| it = it.counter(count.into());
        items_count(count: impl Into<ItemsCount>) |it| it = it.counter(count.into());
        skip_regex(pattern: impl Display) |it| it.skipped.push(run::filter(pattern));
        skip_exact(path: impl Into<String>)
            |it| it = it.skip_regex(format!("^{}$", regex_lite::escape(&path.into())));
        // These have no effect.
        config_with_args();
        color(_is_on: impl Into<Option<bool>>);
        bytes_format(_format: BytesFormat);
        min_time(_time: Duration);
        skip_ext_time(_skips: bool);
    }
}
