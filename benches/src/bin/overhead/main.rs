//! Measures what the harness itself costs, beside Go, criterion and divan, and fails if it misses
//! a target. Arguments choose among the parts; `loops=9` also sets a part's rounds.

mod build;
mod checks;
mod commands;
mod counting;
mod latency;
mod profiles;
mod runner;
mod subjects;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use benches::parts::{self, Part};
use testing_b::CountingAlloc;

use crate::runner::Runner;

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);

/// Subjects that alternate within their own process need fewer rounds.
const PARTS: [Part<Runner>; 11] = [
    ("pause", checks::pause, 9),
    ("loops", checks::loops, 41),
    ("counting", checks::counting, 9),
    ("batches", checks::batches, 41),
    ("inputs", checks::large_inputs, 41),
    ("latency", checks::latency, 9),
    ("scaling", checks::scaling, 9),
    ("profiles", profiles::added_by_profiles, 61),
    ("run", checks::default_run, 5),
    ("commands", |_, rounds| commands::measure(rounds), 15),
    ("build", build::clean_build, 2),
];

fn main() -> Result<ExitCode> {
    let args: Vec<String> = env::args().skip(1).collect();
    if let Some(code) = subjects::run_if_asked(&args) {
        return Ok(code);
    }
    let all_met = parts::run(&parts::choose(&PARTS, &args)?, &Runner::new())?;
    Ok(ExitCode::from(u8::from(!all_met)))
}
