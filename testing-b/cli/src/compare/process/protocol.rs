//! The lines exchanged with a worker. `docs/worker-protocol.md` lists them.

use std::fmt;

use anyhow::{Result, anyhow};

use crate::compare::method::{Counts, Form, Metrics, Slice, Summary};

/// The newest version that this program speaks. It also speaks all older ones.
pub(super) const VERSION: u64 = 2;
const PREFIX: &str = "@testing-b ";

pub(super) enum Request<'a> {
    List,
    Bench {
        leaf: &'a Leaf,
        shift: u8,
    },
    Run(u64),
    Stop,
    /// Like `Stop`, but the worker then waits for another `Bench`. Since version 2.
    Next,
}

/// A benchmark without sub-benchmarks, at one value of `-cpu`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Leaf {
    pub(crate) name: String,
    pub(crate) cpu: usize,
    /// Its place in the listing.
    pub(super) index: usize,
}

/// The name as a result line has it.
impl fmt::Display for Leaf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cpu {
            1 => f.write_str(&self.name),
            cpu => write!(f, "{}-{cpu}", self.name),
        }
    }
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List => writeln!(f, "list"),
            Self::Bench { leaf, shift } => {
                writeln!(f, "bench {} {} {shift}", escape(&leaf.name), leaf.cpu)
            }
            Self::Run(n) => writeln!(f, "run {n}"),
            Self::Stop => writeln!(f, "stop"),
            Self::Next => writeln!(f, "next"),
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Reply {
    Hello(u64),
    Enter(String),
    Leaf { name: String, cpu: usize },
    Note(String),
    Ready,
    Slice(Slice),
    Done(Summary),
    Skipped(String),
    Failed { name: String, log: String },
    End,
}

impl Reply {
    /// `None` for a line that the program printed for reasons of its own.
    pub(super) fn parse(line: &str, version: u64) -> Result<Option<Self>> {
        let Some(reply) = line.trim_end_matches(['\r', '\n']).strip_prefix(PREFIX) else {
            return Ok(None);
        };
        let words: Vec<&str> = reply.split(' ').collect();
        (Self::from_words(&words, version).map(Some))
            .ok_or_else(|| anyhow!("sent a reply that makes no sense: {reply:?}"))
    }

    fn from_words(words: &[&str], version: u64) -> Option<Self> {
        Some(match *words {
            ["hello", version] => Self::Hello(version.parse().ok()?),
            ["enter", name] => Self::Enter(unescape(name)),
            ["leaf", name, cpu] => Self::Leaf {
                name: unescape(name),
                cpu: cpu.parse().ok()?,
            },
            ["note", text] => Self::Note(unescape(text)),
            ["ready"] => Self::Ready,
            ["slice", ref rest @ ..] => Self::Slice(slice(rest, version)?),
            ["done", bytes, counts_allocations, ref rest @ ..] => Self::Done(Summary {
                bytes: bytes.parse().ok()?,
                counts_allocations: counts_allocations.parse().ok()?,
                metrics: metrics(rest)?,
            }),
            ["skipped", name] => Self::Skipped(unescape(name)),
            ["failed", name, log] => Self::Failed {
                name: unescape(name),
                log: unescape(log),
            },
            ["end"] => Self::End,
            _ => return None,
        })
    }
}

/// Version 1 does not tell the real time, which is left at zero.
fn slice(words: &[&str], version: u64) -> Option<Slice> {
    let (&[form, timed, allocs, bytes, own, other], rest) = words.split_first_chunk()?;
    let (&[wall, only_preempted], rest) = match version {
        1 => (&["0", "false"], rest),
        _ => rest.split_first_chunk()?,
    };
    Some(Slice {
        form: match form {
            "loop" | "reset" => Form::Loop,
            "call" => Form::Call,
            "parallel" => Form::Parallel,
            _ => return None,
        },
        timed_ns: count(timed)?,
        allocated: Counts {
            allocs: count(allocs)?,
            bytes: count(bytes)?,
        },
        own_cpu_ns: count(own)?,
        other_cpu_ns: count(other)?,
        wall_ns: count(wall)?,
        only_preempted: only_preempted.parse().ok()?,
        has_reset: form == "reset",
        metrics: metrics(rest)?,
    })
}

fn count(word: &str) -> Option<f64> {
    Some(word.parse::<u64>().ok()? as f64)
}

fn metrics(words: &[&str]) -> Option<Metrics> {
    let metric = |pair: &[&str]| Some((unescape(pair[0]), pair.get(1)?.parse().ok()?));
    words.chunks(2).map(metric).collect()
}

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
    fn other_output_is_passed_over_and_a_broken_reply_is_not() {
        assert_eq!(Reply::parse("slice loop 1 2 3 4 5\n", 1).unwrap(), None);
        for line in [
            "slice loop 1 2 3 4",
            "slice loop -1 2 3 4 5",
            "done 0 true x",
        ] {
            assert!(
                Reply::parse(&format!("{PREFIX}{line}"), 1).is_err(),
                "{line}"
            );
        }
    }

    #[test]
    fn a_slice_is_read_in_each_version() {
        for (words, version, wall_ns, only_preempted) in
            [("x 7", 1, 0.0, false), ("6 true x 7", 2, 6.0, true)]
        {
            let reply = Reply::parse(&format!("{PREFIX}slice call 1 2 3 4 5 {words}"), version);
            let Some(Reply::Slice(slice)) = reply.unwrap() else {
                panic!("no slice in {words}");
            };
            assert_eq!(
                (slice.wall_ns, slice.only_preempted, slice.metrics["x"]),
                (wall_ns, only_preempted, 7.0)
            );
        }
    }

    #[test]
    fn a_summary_has_its_metrics() {
        let summary = Summary {
            bytes: 8,
            counts_allocations: true,
            metrics: [("%hit".to_owned(), 0.5)].into(),
        };
        let reply = Reply::parse("@testing-b done 8 true %25hit 5e-1\r\n", 1);
        assert_eq!(reply.unwrap(), Some(Reply::Done(summary)));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_line_gives_a_reply_or_an_error(
            line in r"(hello|leaf|slice loop|done|failed)?( (true|NaN|%|-?[0-9]{1,22}|\PC)?){0,9}"
        ) {
            let _ = [1, 2].map(|version| Reply::parse(&format!("{PREFIX}{line}"), version));
        }

        #[test]
        fn any_name_survives(name in r"(%|25|20|0A|0D| |\n|\r|\PC){0,12}") {
            let reply = Reply::parse(&format!("{PREFIX}enter {}\n", escape(&name)), 1);
            prop_assert_eq!(reply.unwrap(), Some(Reply::Enter(name)));
        }
    }
}
