//! `generate SEED` prints the random scenario that belongs to a seed.

use std::{env, io};

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let seed = env::args()
        .nth(1)
        .and_then(|seed| seed.parse().ok())
        .context("Usage: generate SEED, where SEED is a whole number")?;
    let scenario = compat_tests::generate::scenario(seed);
    Ok(serde_json::to_writer_pretty(io::stdout(), &scenario)?)
}
