//! `cargo testb`: runs, summarises and compares testing-b benchmarks.

#[macro_use]
mod messages;

mod adopt;
mod benchfmt;
mod cargo;
mod commands;
mod diff;
mod flags;
mod profile;
mod query;
mod render;
mod stats;

use std::io;
use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::dispatch(std::env::args_os().collect()) {
        Ok(code) => code,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            say!("Error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Settings that make a property test quick and repeatable.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
