//! Measures what the harness itself costs, beside Go, criterion and divan, and fails if it misses
//! a target. Arguments choose among the parts.

mod build;
mod checks;
mod counting;
mod latency;
mod rounds;
mod subjects;

use std::env;
use std::process::ExitCode;

use anyhow::{Result, bail};
use testing_b::CountingAlloc;

use crate::rounds::{Check, Runner};

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);

type Part = fn(&Runner) -> Result<Vec<Check>>;

const PARTS: [(&str, Part); 9] = [
    ("pause", checks::pause),
    ("loops", checks::loops),
    ("counting", checks::counting),
    ("batches", checks::batches),
    ("inputs", checks::large_inputs),
    ("latency", checks::latency),
    ("scaling", checks::scaling),
    ("run", checks::default_run),
    ("build", build::clean_build),
];

fn main() -> Result<ExitCode> {
    let args: Vec<String> = env::args().skip(1).collect();
    if let Some(code) = subjects::run_if_asked(&args) {
        return Ok(code);
    }
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = args.iter().find(|arg| !names.contains(&arg.as_str())) {
        bail!(
            "no part is named {unknown:?}; the parts are {}",
            names.join(", ")
        );
    }

    let runner = Runner::new();
    let mut all_met = true;
    for (name, part) in PARTS {
        if args.is_empty() || args.iter().any(|arg| arg == name) {
            for check in part(&runner)? {
                println!("{check}");
                all_met &= check.is_met();
            }
        }
    }
    Ok(ExitCode::from(u8::from(!all_met)))
}
