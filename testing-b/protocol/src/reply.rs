//! What a worker answers, in lines on its standard output.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::BufRead;

use crate::line::{self, ReadError};
use crate::note::{Note, ProfileNeed};
use crate::outline::Outline;

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The first reply, with the worker's [`VERSION`](crate::VERSION).
    Hello(u64),
    /// The function of this benchmark is about to be called.
    Enter(String),
    /// A listing has found a benchmark without sub-benchmarks. It comes once for each `-cpu`.
    Leaf {
        name: String,
        cpu: usize,
    },
    /// The worker has reached its target.
    Ready,
    Slice(Slice),
    Done(Summary),
    /// It may come at any time, and answers no request.
    Note(Note),
    Skipped(String),
    Failed {
        name: String,
        log: String,
    },
    /// The flags ask for a profile that this binary cannot write.
    CannotProfile(ProfileNeed),
    /// The last reply of a listing, in place of `End`, if the worker knows where its code lies.
    Listed(Outline),
    /// The last reply.
    End,
}

/// Values by their units, besides the time and the allocations that every benchmark has.
pub type Metrics = BTreeMap<String, f64>;

/// Where a metric comes from, which says how it may be compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MetricKind {
    /// The benchmark gave it to `report_metric`. It may come from a clock of the benchmark's own.
    #[default]
    Reported,
    /// A time that the harness measures while the timer runs.
    Time,
    /// A number of events for each iteration, which the harness counts.
    Count,
    /// The highest that something has been, in the whole of a call.
    Peak,
}

/// How a benchmark runs its iterations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// The function is called once, and loops through all slices.
    #[default]
    Loop,
    /// Each slice is a call of the function, setup included.
    Call,
    /// A call that used `run_parallel` on several threads.
    Parallel,
}

/// What a worker says of the iterations of one [`Request::Run`](crate::Request::Run).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slice {
    pub form: Form,
    /// A loop reset its timer in this slice, which erases the earlier ones.
    pub has_reset: bool,
    pub timed_ns: u64,
    pub allocs: u64,
    pub allocated_bytes: u64,
    /// The CPU time of the benchmark's thread, timed or not.
    pub own_cpu_ns: u64,
    /// The CPU time of other threads and of child processes.
    pub other_cpu_ns: u64,
    /// The real time, timed or not.
    pub wall_ns: u64,
    /// The timer ran on the real clock, and the thread never waited of its own accord. So whatever
    /// `wall_ns` has over `own_cpu_ns` went to other processes.
    pub only_preempted: bool,
    /// How long the benchmark's own harness would run it. A comparison follows a benchmark that far
    /// if its memory keeps growing.
    pub plain_run_ns: u64,
    /// Empty for a loop, which reports them when it ends.
    pub metrics: Metrics,
}

/// What is known once a benchmark's function has returned for the last time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// From `set_bytes`.
    pub bytes: i64,
    pub counts_allocations: bool,
    pub metrics: Metrics,
    /// By unit. A metric that is not here is [`MetricKind::Reported`].
    pub kinds: BTreeMap<String, MetricKind>,
}

const FORMS: [(&str, (Form, bool)); 4] = [
    ("loop", (Form::Loop, false)),
    ("reset", (Form::Loop, true)),
    ("call", (Form::Call, false)),
    ("parallel", (Form::Parallel, false)),
];
const KINDS: [(&str, MetricKind); 4] = [
    ("reported", MetricKind::Reported),
    ("time", MetricKind::Time),
    ("count", MetricKind::Count),
    ("peak", MetricKind::Peak),
];
const NEEDS: [(&str, ProfileNeed); 3] = [
    ("platform", ProfileNeed::Platform),
    ("feature", ProfileNeed::Feature),
    ("allocator", ProfileNeed::Allocator),
];

fn word_for<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    let row = table.iter().find(|row| row.1 == value);
    row.expect("the table has every value").0
}

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|row| row.0 == word).map(|row| row.1)
}

impl Reply {
    /// The next reply, after whatever else the program has printed. `None` at the end of the input.
    pub fn read(input: &mut dyn BufRead) -> Result<Option<Self>, ReadError> {
        let words = line::read(input).map_err(ReadError::Io)?;
        let parse = |words: Vec<String>| {
            Self::from_words(&words).ok_or_else(|| ReadError::Malformed(words.join(" ")))
        };
        words.map(parse).transpose()
    }

    fn from_words(words: &[String]) -> Option<Self> {
        Some(match (words[0].as_str(), &words[1..]) {
            ("hello", [version]) => Self::Hello(version.parse().ok()?),
            ("enter", [name]) => Self::Enter(name.clone()),
            ("leaf", [name, cpu]) => Self::Leaf {
                name: name.clone(),
                cpu: cpu.parse().ok()?,
            },
            ("ready", []) => Self::Ready,
            ("slice", words) => Self::Slice(Slice::from_words(words)?),
            ("done", words) => Self::Done(Summary::from_words(words)?),
            ("note", [kind, subject]) => Self::Note(Note::from_parts(kind, subject)?),
            ("skipped", [name]) => Self::Skipped(name.clone()),
            ("failed", [name, log]) => Self::Failed {
                name: name.clone(),
                log: log.clone(),
            },
            ("cannot-profile", [need]) => Self::CannotProfile(meaning(&NEEDS, need)?),
            ("listed", [outline]) => Self::Listed(Outline::from_words(outline)?),
            ("end", []) => Self::End,
            _ => return None,
        })
    }
}

/// Its whole line, to be sent in one write.
impl Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut write = |words: &[&dyn Display]| line::write(f, words.iter().copied());
        match self {
            Self::Hello(version) => write(&[&"hello", version]),
            Self::Enter(name) => write(&[&"enter", name]),
            Self::Leaf { name, cpu } => write(&[&"leaf", name, cpu]),
            Self::Ready => write(&[&"ready"]),
            Self::Slice(slice) => slice.write_line(f),
            Self::Done(summary) => summary.write_line(f),
            Self::Note(note) => write(&[&"note", &note.parts().0, &note.parts().1]),
            Self::Skipped(name) => write(&[&"skipped", name]),
            Self::Failed { name, log } => write(&[&"failed", name, log]),
            Self::CannotProfile(need) => write(&[&"cannot-profile", &word_for(&NEEDS, *need)]),
            Self::Listed(outline) => write(&[&"listed", &outline.to_words()]),
            Self::End => write(&[&"end"]),
        }
    }
}

impl Slice {
    fn from_words(words: &[String]) -> Option<Self> {
        let (
            [
                form,
                timed,
                allocs,
                bytes,
                own,
                other,
                wall,
                only_preempted,
                plain_run,
            ],
            rest,
        ) = words.split_first_chunk()?;
        let (form, has_reset) = meaning(&FORMS, form)?;
        let metric = |pair: &[String]| Some((pair[0].clone(), pair.get(1)?.parse().ok()?));
        Some(Self {
            form,
            has_reset,
            timed_ns: timed.parse().ok()?,
            allocs: allocs.parse().ok()?,
            allocated_bytes: bytes.parse().ok()?,
            own_cpu_ns: own.parse().ok()?,
            other_cpu_ns: other.parse().ok()?,
            wall_ns: wall.parse().ok()?,
            only_preempted: only_preempted.parse().ok()?,
            plain_run_ns: plain_run.parse().ok()?,
            metrics: rest.chunks(2).map(metric).collect::<Option<_>>()?,
        })
    }

    fn write_line(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_reset = self.has_reset && self.form == Form::Loop;
        let form = word_for(&FORMS, (self.form, has_reset));
        let words: [&dyn Display; 10] = [
            &"slice",
            &form,
            &self.timed_ns,
            &self.allocs,
            &self.allocated_bytes,
            &self.own_cpu_ns,
            &self.other_cpu_ns,
            &self.wall_ns,
            &self.only_preempted,
            &self.plain_run_ns,
        ];
        let metrics = (self.metrics.iter()).flat_map(|(unit, value)| [unit as &dyn Display, value]);
        line::write(f, words.into_iter().chain(metrics))
    }
}

impl Summary {
    /// What the metric with this unit is.
    pub fn kind(&self, unit: &str) -> MetricKind {
        self.kinds.get(unit).copied().unwrap_or_default()
    }

    fn from_words(words: &[String]) -> Option<Self> {
        let ([bytes, counts_allocations], rest) = words.split_first_chunk()?;
        let mut summary = Self {
            bytes: bytes.parse().ok()?,
            counts_allocations: counts_allocations.parse().ok()?,
            ..Self::default()
        };
        for metric in rest.chunks(3) {
            let [unit, kind, value] = metric else {
                return None;
            };
            summary.metrics.insert(unit.clone(), value.parse().ok()?);
            match meaning(&KINDS, kind)? {
                MetricKind::Reported => {}
                kind => _ = summary.kinds.insert(unit.clone(), kind),
            }
        }
        Some(summary)
    }

    fn write_line(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = (self.metrics.keys()).map(|unit| word_for(&KINDS, self.kind(unit)));
        let kinds = Vec::from_iter(kinds);
        let mut words: Vec<&dyn Display> = vec![&"done", &self.bytes, &self.counts_allocations];
        for ((unit, value), kind) in self.metrics.iter().zip(&kinds) {
            words.extend([unit as &dyn Display, kind, value]);
        }
        line::write(f, words)
    }
}
