//! Times the demo functions under testing-b and under criterion, and fails if the two disagree.
//!
//! The speed of a shared machine drifts by more than the tolerance within seconds. So this takes
//! many short pairs of measurements on one core, and the median of each pair's ratio.

mod round;
mod row;

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use benches::check::report;
use benches::peers::GoBinary;
use testing_b::CountingAlloc;
use tikv_jemallocator::Jemalloc;

use crate::row::Row;

#[global_allocator]
static ALLOCATOR: CountingAlloc<Jemalloc> = CountingAlloc::new(Jemalloc);

const ROUNDS: usize = 72;

/// Go's times are not judged, so fewer rounds serve.
const ROUNDS_PER_GO_ROUND: usize = 6;

fn main() -> Result<ExitCode> {
    let args: Vec<String> = env::args().skip(1).collect();
    let must_agree = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => true,
        ["--report"] => false,
        [round::FLAG, number] => return round::measure(number.parse()?),
        _ => bail!("Usage: crosscheck [--report]"),
    };
    let rows = measure()?;
    let agree = report(&Vec::from_iter(rows.iter().map(Row::check)));
    Ok(ExitCode::from(u8::from(must_agree && !agree)))
}

fn measure() -> Result<Vec<Row>> {
    let go = GoBinary::build("../demo-funcs/go")
        .inspect_err(|error| eprintln!("Note: Go's times are left out: {error:#}"))
        .ok();

    // On Linux, threads and child processes inherit the core.
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    if !core.is_some_and(core_affinity::set_for_current) {
        eprintln!("Note: this system does not let a program keep to one core.");
    }

    let mut rows = Vec::from(benches::workloads().map(|workload| Row::new(workload.name)));
    for number in 0..ROUNDS {
        round::in_new_process(number, &mut rows).with_context(|| format!("round {number}"))?;
        if let Some(go) = &go
            && number % ROUNDS_PER_GO_ROUND == 0
        {
            round::measure_go(go, &mut rows)?;
        }
    }
    Ok(rows)
}
