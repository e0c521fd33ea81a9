//! The command line: one module a command.

mod analysis;
mod bisect;
mod built;
mod comparison;
mod diff;
mod flags;
mod harness_flags;
mod history;
mod report;
mod revisions;
mod run;
mod stat;
mod top;
mod versus;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Runs, summarises and compares testing-b benchmarks. Flags take one dash or two.
#[derive(Parser)]
#[command(name = "cargo-testb", bin_name = "cargo testb", version)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Compare the working tree with a git revision, and fail if it is slower
    Diff(Box<diff::Args>),
    /// Compare implementations: benchmarks whose names differ in one level or one value
    Versus(Box<versus::Args>),
    /// Find the commit that made a benchmark worse
    Bisect(Box<bisect::Args>),
    /// Measure a range of commits or tags, and find the steps in it
    History(Box<history::Args>),
    /// Summarise and compare result files, as benchstat does
    Stat(stat::Args),
    /// Write one HTML page from result files and profiles
    Report(report::Args),
    /// List the costliest functions in a profile, or the lines of one
    Top(top::Args),
    /// Started by a comparison, to clear away what it leaves if it is killed
    #[command(hide = true)]
    Janitor,
}

/// Runs the command that the process's arguments name.
pub(crate) fn dispatch(mut args: Vec<OsString>) -> Result<ExitCode> {
    // Cargo passes its subcommand's name; a direct call does not.
    let own = 1 + usize::from(args.get(1).is_some_and(|arg| arg == "testb"));
    args.drain(..own.min(args.len()));
    if !args
        .first()
        .and_then(|word| word.to_str())
        .is_some_and(|word| word == "help" || Command::has_subcommand(word))
    {
        // Read here, and not left to the binaries, since some change what this command does.
        args.splice(..0, testing_b_protocol::variables::flags());
    }
    let cli: Cli = flags::parse(args);
    match cli.command {
        None => run::run(cli.run),
        Some(Command::Diff(args)) => Ok(diff::run(*args)),
        Some(Command::Versus(args)) => Ok(versus::run(*args)),
        Some(Command::Bisect(args)) => Ok(bisect::run(*args)),
        Some(Command::History(args)) => Ok(history::run(*args)),
        Some(Command::Stat(args)) => stat::run(args),
        Some(Command::Report(args)) => report::run(args),
        Some(Command::Top(args)) => top::run(args),
        Some(Command::Janitor) => {
            crate::compare::clean_up_after_parent();
            Ok(ExitCode::SUCCESS)
        }
    }
}
