//! Runs public crates' suites, unedited, under `cargo testb` and under their own harnesses, and
//! fails if the two disagree. Arguments choose among the parts and the crates; `times=5` sets the
//! number of rounds.

mod cost;
mod lists;
#[path = "../../../../testing-b/cli/stand-ins/shared/names.rs"]
mod names;
mod public;
mod times;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::public::{CRATES, Crate, Workshop};

const PARTS: [&str; 3] = ["lists", "times", "cost"];

fn main() -> Result<ExitCode> {
    let (mut parts, mut crates, mut rounds) = (Vec::new(), Vec::<&Crate>::new(), 5);
    for argument in env::args().skip(1) {
        if let Some(count) = argument.strip_prefix("times=") {
            rounds = count.parse().context("bad number of rounds")?;
            parts.push("times");
        } else if let Some(part) = PARTS.into_iter().find(|part| *part == argument) {
            parts.push(part);
        } else {
            let named = CRATES.iter().find(|public| public.name == argument);
            crates.push(named.with_context(|| format!("no part or crate is named {argument:?}"))?);
        }
    }
    if parts.is_empty() {
        parts.extend(PARTS);
    }
    if crates.is_empty() {
        crates.extend(CRATES);
    }

    let workshop = Workshop::new()?;
    let mut all_met = true;
    for part in parts {
        println!("== {part}");
        all_met &= match part {
            "lists" => lists::compare(&workshop, &crates),
            "times" => times::compare(&workshop, &crates, rounds)?,
            _ => cost::compare(&workshop)?,
        };
    }
    Ok(ExitCode::from(u8::from(!all_met)))
}
