//! The command line: one module a command.

mod accept;
mod analysis;
mod bisect;
mod built;
mod comparison;
mod diff;
mod flags;
mod harness_flags;
mod history;
#[cfg(test)]
mod manual;
mod merge;
mod output;
mod points_file;
mod report;
mod revisions;
mod run;
mod settings;
mod stat;
mod times;
mod top;
mod versus;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::settings::Settings;
use crate::build::Selection;

/// Runs, summarises and compares Rust benchmarks and programs. Flags take one dash or two.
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
    /// Measure a range of commits or tags, and find where results changed
    History(Box<history::Args>),
    /// Summarise and compare result files, as benchstat does
    Stat(stat::Args),
    /// Write one HTML page from result files and profiles, or merge saved comparisons
    Report(report::Args),
    /// List the costliest functions in a profile, or the lines of one
    Top(top::Args),
    /// Started by a comparison, to clear away what it leaves if it is killed
    #[command(hide = true)]
    Janitor,
}

/// The commands that build, besides a plain run. They take the repository's settings.
const COMPARISONS: [&str; 4] = ["diff", "versus", "bisect", "history"];
/// A command that repeats one result has no use for these flags.
const NOT_REPEATED: [&str; 7] = [
    "bench", "skip", "shard", "format", "html", "max-time", "verbose",
];

/// What a command knows of how it was started, besides its flags.
#[derive(Default)]
struct Invocation {
    settings: Settings,
    /// The arguments that start it again.
    repeat: Vec<String>,
}

/// Puts before `args` the flags of `TESTING_B_FLAGS`, and before those the repository's settings.
fn with_defaults(
    root: &clap::Command,
    mut args: Vec<OsString>,
) -> Result<(Vec<OsString>, Invocation)> {
    let subcommand = args.first().and_then(|name| root.find_subcommand(name));
    if subcommand.is_some_and(|it| !COMPARISONS.contains(&it.get_name())) {
        return Ok((args, Invocation::default()));
    }
    let spelled = |args| flags::to_long_flags(root, args).unwrap_or_else(|error| error.exit());
    let repeat = spelled(args.clone())
        .into_iter()
        .map(|word| word.to_string_lossy().into_owned());
    let command = subcommand.unwrap_or(root);
    let repeat = repeat.filter_map(|word| {
        let name = (word.strip_prefix("--")).and_then(|flag| flag.split('=').next());
        match name.and_then(|name| flags::find_flag(command, name)) {
            Some((_, name)) if NOT_REPEATED.contains(&name) => None,
            // As in the manual, only cargo's flags have two dashes.
            Some((flag, _)) if flag.get_help_heading() != Some(Selection::HEADING) => {
                Some(word[1..].to_owned())
            }
            _ => Some(word),
        }
    });
    let mut invocation = Invocation {
        repeat: repeat.collect(),
        ..Invocation::default()
    };

    // The variable is read here, and not left to the binaries, since it may change what this does.
    let start = usize::from(subcommand.is_some());
    let environment = Vec::from_iter(testing_b_protocol::variables::flags());
    args.splice(
        start..start,
        match subcommand {
            Some(command) => flags::known_to(command, environment),
            None => environment,
        },
    );
    let given = flags::mentioned(command, &args);
    if !["help", "version", "base-bin"]
        .iter()
        .any(|flag| given.contains(flag))
    {
        let words = spelled(args.clone());
        let manifest = words
            .iter()
            .rev()
            .find_map(|it| it.to_str()?.strip_prefix("--manifest-path="));
        invocation.settings = Settings::find(manifest.map(AsRef::as_ref))?;
        let others = COMPARISONS
            .iter()
            .filter_map(|name| root.find_subcommand(name));
        let others = Vec::from_iter(others.chain([root]));
        args.splice(
            start..start,
            invocation.settings.flags(command, &others, &given)?,
        );
    }
    Ok((args, invocation))
}

/// Runs the command that the process's arguments name. A bad flag or setting ends in 2.
pub(crate) fn dispatch(mut args: Vec<OsString>) -> Result<ExitCode> {
    // Cargo passes its subcommand's name; a direct call does not.
    let own = 1 + usize::from(args.get(1).is_some_and(|arg| arg == "testb"));
    args.drain(..own.min(args.len()));
    let root = flags::commands::<Cli>();
    let (args, invocation) = match with_defaults(&root, args) {
        Ok(completed) => completed,
        Err(error) => return Ok(output::exit_code(Err(error))),
    };
    let cli: Cli = flags::parse(&root, args).unwrap_or_else(|error| error.exit());
    match cli.command {
        None => run::run(cli.run),
        Some(Command::Diff(args)) => Ok(diff::run(&args, &invocation)),
        Some(Command::Versus(args)) => Ok(versus::run(&args, &invocation)),
        Some(Command::Bisect(args)) => Ok(bisect::run(*args)),
        Some(Command::History(args)) => Ok(history::run(*args)),
        Some(Command::Stat(args)) => stat::run(args),
        Some(Command::Report(args)) => Ok(output::exit_code(report::run(args))),
        Some(Command::Top(args)) => top::run(args),
        Some(Command::Janitor) => {
            crate::compare::clean_up_after_parent();
            Ok(ExitCode::SUCCESS)
        }
    }
}
