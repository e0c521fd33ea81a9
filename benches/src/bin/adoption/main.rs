//! Runs public crates' suites, unedited, under `cargo testb` and under their own harnesses, and
//! fails if the two disagree. Arguments choose among the parts and the crates; `times=5` sets the
//! number of rounds.

mod cost;
#[path = "../../../../testing-b/cli/tests/adopt/divan_table.rs"]
mod divan_table;
mod lists;
#[path = "../../../../testing-b/cli/stand-ins/shared/names.rs"]
mod names;
mod public;
mod times;

use std::env;
use std::process::ExitCode;

use anyhow::Result;
use benches::parts::{self, Part};

use crate::public::{CRATES, Workshop};

const PARTS: [Part<Workshop>; 3] = [
    ("lists", |workshop, _| Ok(lists::compare(workshop)), 1),
    ("times", times::compare, 5),
    ("cost", cost::compare, 1),
];

fn main() -> Result<ExitCode> {
    let is_crate = |argument: &String| CRATES.iter().any(|public| public.name == argument);
    let (names, chosen): (Vec<_>, Vec<_>) = env::args().skip(1).partition(is_crate);
    let all_met = parts::run(&parts::choose(&PARTS, &chosen)?, &Workshop::new(&names)?)?;
    Ok(ExitCode::from(u8::from(!all_met)))
}
