//! What the command asks of a worker, in lines on its standard input.

use std::fmt;

use crate::line::{escape, split};

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Name each benchmark that the flags select.
    List,
    /// Go to a benchmark, and wait there.
    Bench(Target),
    /// Run this many iterations of it.
    Run(u64),
    /// End the benchmark, and wait for a later one.
    Next,
    /// End the benchmark and the process.
    Stop,
}

/// The benchmark that a worker is to measure.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    /// Its value of `-cpu`.
    pub cpu: usize,
    /// How far to move the stack and the heap.
    pub shift: u8,
}

impl Request {
    pub fn parse(line: &str) -> Option<Self> {
        let words = split(line);
        Some(match (words[0].as_str(), &words[1..]) {
            ("list", []) => Self::List,
            ("bench", [name, cpu, shift]) => Self::Bench(Target {
                name: name.clone(),
                cpu: cpu.parse().ok()?,
                shift: shift.parse().ok()?,
            }),
            ("run", [n]) => Self::Run(n.parse().ok()?),
            ("next", []) => Self::Next,
            ("stop", []) => Self::Stop,
            _ => return None,
        })
    }
}

/// The whole line, with its end.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::List => writeln!(f, "list"),
            Self::Bench(Target { name, cpu, shift }) => {
                writeln!(f, "bench {} {cpu} {shift}", escape(name))
            }
            Self::Run(n) => writeln!(f, "run {n}"),
            Self::Next => writeln!(f, "next"),
            Self::Stop => writeln!(f, "stop"),
        }
    }
}
