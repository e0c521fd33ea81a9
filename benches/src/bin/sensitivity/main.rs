//! Measures how often `cargo testb diff` is right, beside criterion, and fails if it misses a
//! target. Arguments choose among the parts and the conditions; `slower=10` sets a part's runs,
//! and `jobs=2` the `-jobs` of the comparisons.

mod cache;
mod causes;
mod large;
mod layout;
mod load;
mod peer;
mod programs;
mod project;
mod searches;
mod stateful;
mod steady;
mod verdicts;
#[path = "subject/work.rs"]
mod work;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};
use benches::parts::{self, Part};

use crate::project::Project;

const PARTS: [Part<Project>; 19] = [
    ("equal", steady::equal, 20),
    ("slower", steady::slower, 100),
    ("criterion", |_, runs| peer::measure(runs), 20),
    ("edits", steady::edits, 5),
    ("stateful", stateful::slower, 20),
    ("stateful-swapped", stateful::swapped, 20),
    ("stateful-equal", stateful::equal, 20),
    ("cache", cache::outgrown, 10),
    ("layout", layout::unrelated, 6),
    ("layout-default", layout::unrelated_in_default_units, 6),
    ("layout-slower", layout::slower, 2),
    ("unchanged", large::unchanged, 3),
    ("one-slower", large::one_slower, 3),
    ("doubled", large::doubled, 3),
    ("causes", causes::measure, 20),
    ("bisect", searches::bisect, 20),
    ("versus", searches::versus, 20),
    ("commands", programs::commands, 20),
    ("instructions", programs::instructions, 10),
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
    let (jobs, chosen): (Vec<_>, Vec<_>) =
        chosen.into_iter().partition(|arg| arg.starts_with("jobs="));
    let jobs = jobs
        .last()
        .map(|arg| arg["jobs=".len()..].parse())
        .transpose();
    let chosen = parts::choose(&PARTS, &chosen)?;

    let project = Project::new(jobs.context("bad number of jobs")?);
    let mut all_met = true;
    for condition in conditions {
        println!("==== {condition}");
        let run = || parts::run(&chosen, &project);
        all_met &= match condition.as_str() {
            "load" => load::during(run),
            _ => run(),
        }?;
    }
    Ok(ExitCode::from(u8::from(!all_met)))
}
