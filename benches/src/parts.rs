//! A measuring program is a list of parts, among which its arguments choose.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};

use crate::check::{Check, report};

/// Takes what the program's parts share, and a number of runs.
pub type Measure<Shared> = fn(&Shared, usize) -> Result<Vec<Check>>;

/// A name, the function, and its number of runs.
pub type Part<Shared> = (&'static str, Measure<Shared>, usize);

/// The parts that `arguments` name, or all. `NAME=N` also sets a part's runs.
pub fn choose<S>(all: &[Part<S>], arguments: &[String]) -> Result<Vec<Part<S>>> {
    let named = |argument: &String| {
        let (name, runs) = match argument.split_once('=') {
            Some((name, runs)) => (name, Some(runs.parse::<NonZeroUsize>())),
            None => (argument.as_str(), None),
        };
        let &(name, measure, default) = all.iter().find(|it| it.0 == name).with_context(|| {
            let names = Vec::from_iter(all.iter().map(|it| it.0)).join(", ");
            format!("no part is named {name:?}; the parts are {names}")
        })?;
        let runs = (runs.transpose()).with_context(|| format!("bad number in {argument:?}"))?;
        Ok((name, measure, runs.map_or(default, usize::from)))
    };
    match arguments {
        [] => Ok(all.to_vec()),
        _ => arguments.iter().map(named).collect(),
    }
}

/// Runs the parts and prints their checks. Returns whether all met their targets.
pub fn run<S>(parts: &[Part<S>], shared: &S) -> Result<bool> {
    let mut all_met = true;
    for &(name, measure, runs) in parts {
        println!("== {name}");
        all_met &= report(&measure(shared, runs)?);
    }
    Ok(all_met)
}
