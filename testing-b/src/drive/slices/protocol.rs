//! The lines that `cargo testb` and a worker exchange. `docs/worker-protocol.md` lists them.

use std::collections::BTreeMap;
use std::fmt;

use crate::measure::alloc::Counts;

/// The newest version that this harness speaks. It also speaks all older ones.
pub(super) const VERSION: u64 = 2;
/// Sets a reply apart from whatever else the program prints.
const PREFIX: &str = "@testing-b";

/// A line from the command.
#[derive(Debug, PartialEq)]
pub(crate) enum Request {
    List,
    Bench(Target),
    Run(u64),
    /// Like `Stop`, but another `Bench` may follow. Since version 2.
    Next,
    Stop,
}

/// The benchmark that a worker is to measure.
#[derive(Debug, PartialEq)]
pub(crate) struct Target {
    pub(super) name: String,
    pub(crate) cpu: usize,
    /// How far to move the stack and the heap.
    pub(super) shift: u8,
}

impl Request {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let words: Vec<&str> = line.trim_end_matches(['\r', '\n']).split(' ').collect();
        Some(match words[..] {
            ["list"] => Self::List,
            ["bench", name, cpu, shift] => Self::Bench(Target {
                name: unescape(name),
                cpu: (cpu.parse().ok())
                    .filter(|n| (1..=crate::run::pools::MAX_THREADS).contains(n))?,
                shift: shift.parse().ok()?,
            }),
            ["run", n] => Self::Run(
                n.parse()
                    .ok()
                    .filter(|n| (1..=crate::go::ramp::MAX_N).contains(n))?,
            ),
            ["next"] => Self::Next,
            ["stop"] => Self::Stop,
            _ => return None,
        })
    }
}

pub(crate) type Metrics = BTreeMap<String, f64>;

/// A line to the command.
pub(crate) enum Reply<'a> {
    Hello(u64),
    Enter(&'a str),
    Leaf(&'a str, usize),
    Ready,
    Slice {
        /// `loop`, `call` or `parallel`.
        form: &'static str,
        timed_ns: u64,
        allocated: Counts,
        own_cpu_ns: u64,
        other_cpu_ns: u64,
        /// Since version 2: the wall time over the same stretch as the CPU times, and whether all of
        /// it that the thread did not run was taken from it.
        wall: Option<(u64, bool)>,
        metrics: &'a Metrics,
    },
    Done {
        bytes: i64,
        counts_allocations: bool,
        metrics: &'a Metrics,
    },
    /// Since version 2.
    Note(&'a str),
    Skipped(&'a str),
    Failed(&'a str, &'a str),
    End,
}

impl fmt::Display for Reply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{PREFIX} ")?;
        match self {
            Self::Hello(version) => write!(f, "hello {version}"),
            Self::Enter(name) => write!(f, "enter {}", escape(name)),
            Self::Leaf(name, cpu) => write!(f, "leaf {} {cpu}", escape(name)),
            Self::Ready => write!(f, "ready"),
            Self::Slice {
                form,
                timed_ns,
                allocated: Counts { allocs, bytes },
                own_cpu_ns,
                other_cpu_ns,
                wall,
                ..
            } => {
                write!(
                    f,
                    "slice {form} {timed_ns} {allocs} {bytes} {own_cpu_ns} {other_cpu_ns}"
                )?;
                wall.map_or(Ok(()), |(ns, only_preempted)| {
                    write!(f, " {ns} {only_preempted}")
                })
            }
            Self::Done {
                bytes,
                counts_allocations,
                ..
            } => write!(f, "done {bytes} {counts_allocations}"),
            Self::Note(text) => write!(f, "note {}", escape(text)),
            Self::Skipped(name) => write!(f, "skipped {}", escape(name)),
            Self::Failed(name, log) => write!(f, "failed {} {}", escape(name), escape(log)),
            Self::End => write!(f, "end"),
        }?;
        if let Self::Slice { metrics, .. } | Self::Done { metrics, .. } = self {
            for (unit, value) in *metrics {
                write!(f, " {} {value:e}", escape(unit))?;
            }
        }
        writeln!(f)
    }
}

/// Percent-encodes what would end a word or a line.
fn escape(text: &str) -> String {
    (text.replace('%', "%25").replace(' ', "%20"))
        .replace('\n', "%0A")
        .replace('\r', "%0D")
}

fn unescape(word: &str) -> String {
    (word.replace("%0D", "\r").replace("%0A", "\n"))
        .replace("%20", " ")
        .replace("%25", "%")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn counts_out_of_range_are_refused() {
        assert_eq!(Request::parse("run 7\r\n"), Some(Request::Run(7)));
        for line in ["run 0", "run 1000000001", "bench A 0 0", "bench A 1 256"] {
            assert_eq!(Request::parse(line), None, "{line}");
        }
    }

    #[test]
    fn a_reply_is_one_line_after_whatever_was_printed() {
        assert_eq!(
            Reply::Failed("A/5%", " a\nb").to_string(),
            "\n@testing-b failed A/5%25 %20a%0Ab\n"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_line_is_a_request_or_not(line in r"(list|bench|run|next|stop| |%|-|[0-9]{1,22}|\PC){0,8}") {
            let _ = Request::parse(&line);
        }

        #[test]
        fn any_name_survives(name in r"(%|25|20|0A|0D| |\n|\r|\PC){0,12}") {
            let request = Request::parse(&format!("bench {} 2 3\n", escape(&name)));
            prop_assert_eq!(request, Some(Request::Bench(Target { name, cpu: 2, shift: 3 })));
        }
    }
}
