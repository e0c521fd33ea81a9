//! The harness's flags, as flags of this command. The protocol crate declares them.
//!
//! Values pass through as text. The binaries check them, so that each grammar has one home.

use std::collections::BTreeMap;

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use testing_b_protocol::{Flag, Scope};

use crate::compare::programs::check_valgrind;
use crate::model::program::CountFault;

/// The one item of `-metrics` that this command measures, and not the harness.
const INSTRUCTIONS: &str = "instructions";

/// Those of a comparison, or with `IS_RUN` those of a plain run.
#[derive(Clone, Debug, Default)]
pub(super) struct HarnessFlags<const IS_RUN: bool = false> {
    /// The flags that were given. A switch has the value `true`.
    values: BTreeMap<Flag, String>,
}

impl<const IS_RUN: bool> HarnessFlags<IS_RUN> {
    fn declared() -> impl Iterator<Item = Flag> {
        let scope = if IS_RUN {
            Scope::Run
        } else {
            Scope::Comparison
        };
        (Flag::ALL.iter().copied()).filter(move |flag| flag.scope() >= scope)
    }

    pub(super) fn value(&self, flag: Flag) -> Option<&str> {
        self.values.get(&flag).map(String::as_str)
    }

    pub(super) fn has(&self, flag: Flag) -> bool {
        self.values.contains_key(&flag)
    }

    pub(super) fn set(&mut self, flag: Flag, value: String) {
        self.values.insert(flag, value);
    }

    /// The given flags that are `wanted`, as a binary reads them.
    pub(super) fn arguments(&self, wanted: impl Fn(Flag) -> bool) -> Vec<String> {
        let given = self.values.iter().filter(|(flag, _)| wanted(**flag));
        let argument = |(flag, value): (&Flag, &String)| match flag {
            Flag::Metrics => {
                let own = value.split(',').filter(|it| it.trim() != INSTRUCTIONS);
                flag.with(Vec::from_iter(own).join(","))
            }
            _ => flag.with(value),
        };
        given.map(argument).collect()
    }

    /// Whether `-metrics` asks for instructions. Fails if it does, and they cannot be counted here.
    pub(super) fn counts_instructions(&self) -> Result<bool, CountFault> {
        let mut metrics = self.value(Flag::Metrics).unwrap_or_default().split(',');
        match metrics.any(|it| it.trim() == INSTRUCTIONS) {
            true => check_valgrind().map(|()| true),
            false => Ok(false),
        }
    }

    /// The arguments for a worker. A comparison sets the iterations itself, and always counts.
    pub(super) fn worker_arguments(&self) -> Vec<String> {
        let mut arguments = self.arguments(|flag| {
            flag.scope() == Scope::Comparison
                && ![Flag::Bench, Flag::Benchtime, Flag::Benchmem].contains(&flag)
        });
        // An empty pattern matches everything, but would tell the harness not to measure.
        let bench = self
            .value(Flag::Bench)
            .filter(|pattern| !pattern.is_empty());
        arguments.push(Flag::Bench.with(bench.unwrap_or(".")));
        arguments
    }
}

fn as_arg(flag: Flag) -> Arg {
    let arg = Arg::new(flag.name()).help(flag.help());
    let arg = match flag {
        Flag::Verbose => arg.short('v').long("verbose"),
        _ => arg.long(flag.name()),
    };
    match flag.value_name() {
        Some(name) => arg.value_name(name),
        None => arg.action(ArgAction::SetTrue),
    }
}

impl<const IS_RUN: bool> clap::Args for HarnessFlags<IS_RUN> {
    fn augment_args(command: Command) -> Command {
        (command.next_help_heading("Benchmark flags")).args(Self::declared().map(as_arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const IS_RUN: bool> FromArgMatches for HarnessFlags<IS_RUN> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for flag in Self::declared() {
            let value = match flag.value_name() {
                Some(_) => matches.get_one::<String>(flag.name()).cloned(),
                None => matches.get_flag(flag.name()).then(|| true.to_string()),
            };
            self.values.extend(value.map(|value| (flag, value)));
        }
        Ok(())
    }
}
