//! `play FILE.json [FLAG...]` prints the transcript of a scenario as testing-b runs it.

use std::env;
use std::io::{self, Write};
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};
use compat_tests::player;
use compat_tests::scenario::Scenario;
use compat_tests::transcript::{EXIT_BAD_SCENARIO, Recording};
use testing_b::CountingAlloc;

#[global_allocator]
static ALLOCATOR: CountingAlloc = CountingAlloc::new(std::alloc::System);

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    ExitCode::from(run(&args).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        EXIT_BAD_SCENARIO
    }))
}

fn run(args: &[String]) -> Result<u8> {
    match args {
        [raw, file, flags @ ..] if raw == "--raw" => {
            let scenario = Scenario::read(file.as_ref())?;
            player::play(Box::leak(Box::new(scenario)), flags)
        }
        // A child runs the harness, so that the transcript has its real output and exit code.
        [file, ..] if !file.starts_with('-') => {
            let mut child = Command::new(env::current_exe()?);
            child.arg("--raw").args(args).env_remove("TESTING_B_FLAGS");
            let recording = Recording::capture(&mut child, Ok)?;
            eprint!("{}", recording.stderr);
            io::stdout().write_all(recording.transcript().as_bytes())?;
            Ok(0)
        }
        _ => bail!("Usage: play [--raw] FILE.json [FLAG...]"),
    }
}
