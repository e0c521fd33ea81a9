//! Measures how often `cargo testb diff` is right, beside criterion, and fails if it misses a
//! target. Arguments choose among the parts and the conditions; `slower=10` sets a part's runs,
//! and `jobs=2` the `-jobs` of the comparisons.

mod causes;
mod layout;
mod load;
mod peer;
mod project;
mod searches;
mod stateful;
mod steady;
mod tally;
#[path = "subject/work.rs"]
mod work;

use std::env;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::project::Project;

/// Takes the number of runs, and returns whether it met its targets.
type Part = fn(&Project, usize) -> Result<bool>;

/// With the default number of runs.
const PARTS: [(&str, Part, usize); 12] = [
    ("equal", steady::equal, 20),
    ("slower", steady::slower, 100),
    ("criterion", |_, runs| peer::measure(runs), 20),
    ("edits", steady::edits, 5),
    ("stateful", stateful::slower, 20),
    ("stateful-swapped", stateful::swapped, 20),
    ("stateful-equal", stateful::equal, 20),
    ("layout", layout::unrelated, 6),
    ("layout-slower", layout::slower, 2),
    ("causes", causes::measure, 20),
    ("bisect", searches::bisect, 20),
    ("versus", searches::versus, 20),
];
const CONDITIONS: [&str; 2] = ["idle", "load"];

fn main() -> Result<ExitCode> {
    if peer::run_if_asked() {
        return Ok(ExitCode::SUCCESS);
    }
    let (mut conditions, chosen): (Vec<String>, Vec<String>) =
        (env::args().skip(1)).partition(|arg| CONDITIONS.contains(&arg.as_str()));
    if conditions.is_empty() {
        conditions.extend(CONDITIONS.map(str::to_owned));
    }
    let (jobs, chosen): (Vec<_>, Vec<_>) = chosen.iter().partition(|arg| arg.starts_with("jobs="));
    let jobs = jobs
        .last()
        .map_or(Ok(1), |arg| arg["jobs=".len()..].parse());
    let mut parts = chosen
        .iter()
        .map(|arg| part(arg))
        .collect::<Result<Vec<_>>>()?;
    if parts.is_empty() {
        parts.extend(PARTS);
    }

    let project = Project::new(jobs.context("bad number of jobs")?)?;
    let mut all_met = true;
    for condition in conditions {
        for &(name, part, runs) in &parts {
            println!("== {name}, {condition}");
            all_met &= match condition.as_str() {
                "load" => load::during(|| part(&project, runs)),
                _ => part(&project, runs),
            }?;
        }
    }
    Ok(ExitCode::from(u8::from(!all_met)))
}

fn part(arg: &str) -> Result<(&'static str, Part, usize)> {
    let (name, runs) = arg
        .split_once('=')
        .map_or((arg, None), |(name, runs)| (name, Some(runs)));
    let (name, part, default) = *PARTS.iter().find(|part| part.0 == name).with_context(|| {
        let names = PARTS.map(|part| part.0).join(", ");
        format!("no part is named {name:?}; choose among {names}, and idle or load")
    })?;
    let runs = runs.map(str::parse::<NonZeroUsize>).transpose();
    let runs = runs.with_context(|| format!("bad number of runs in {arg:?}"))?;
    Ok((name, part, runs.map_or(default, usize::from)))
}
