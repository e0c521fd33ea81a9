//! `cargo testb`: runs, summarises and compares testing-b benchmarks.

#[macro_use]
mod system;

mod build;
mod commands;
mod compare;
mod profile;
mod render;
mod results;
mod search;

use std::process::ExitCode;

use testing_b_model as model;

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    let role =
        compare::programs::answer_as_launcher(&args).or_else(|| build::answer_callback(&args));
    match role.unwrap_or_else(|| commands::dispatch(args)) {
        Ok(code) => code,
        Err(_) if system::stdout::is_closed() => ExitCode::SUCCESS,
        Err(error) => {
            say!("Error: {error:#}");
            ExitCode::FAILURE
        }
    }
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
