//! From arguments to [`Flags`], with the syntax and the messages of Go's `flag` package.

use std::collections::VecDeque;
use std::ffi::OsString;

use testing_b_protocol::Flag;

use super::values::{self, Parsed};
use super::{Flags, RunError, Skip};

type Arguments = VecDeque<String>;

impl Flags {
    pub(crate) fn parse(arguments: Vec<OsString>) -> Result<Self, RunError> {
        let mut flags = Self::default();
        flags.read(arguments).map_err(RunError::usage)?;
        flags.verbose |= flags.json;
        Ok(flags)
    }

    fn read(&mut self, arguments: Vec<OsString>) -> Result<(), String> {
        let arguments = arguments.into_iter().map(OsString::into_string);
        let mut rest = arguments
            .collect::<Result<Arguments, _>>()
            .map_err(|argument| format!("argument {argument:?} is not valid UTF-8"))?;
        // Cargo's own comes last. Left there, it would become the value of a flag that lacks one.
        if rest.back().is_some_and(|last| last == "--bench") {
            rest.pop_back();
            self.libtest.bench = true;
        }
        while let Some(argument) = rest.pop_front().filter(|_| !self.help) {
            if argument == "--" {
                self.libtest.words.extend(rest.drain(..));
            } else if argument == "-" || !argument.starts_with('-') {
                self.libtest.words.push(argument);
            } else if !self.read_libtest_flag(&argument, &mut rest) {
                self.read_go_flag(&argument, &mut rest)?;
            }
        }
        Ok(())
    }

    /// Reads a flag that cargo or nextest passes. Returns false if `argument` is none of libtest's.
    fn read_libtest_flag(&mut self, argument: &str, rest: &mut Arguments) -> bool {
        // Go has a `bench` and a `list` too, but those take a value.
        let stands_alone = rest.front().is_none_or(|next| next.starts_with('-'));
        let takes_value = |flag| {
            matches!(
                flag,
                "--color" | "--format" | "--logfile" | "--test-threads" | "-Z"
            )
        };
        match argument {
            "--bench" if stands_alone => self.libtest.bench = true,
            "--list" if stands_alone => self.libtest.list = true,
            "--test" => self.libtest.test = true,
            "--exact" => self.libtest.exact = true,
            "--ignored" => self.libtest.ignored = true,
            "--nocapture"
            | "--no-capture"
            | "--show-output"
            | "--include-ignored"
            | "-q"
            | "--quiet"
            | "--exclude-should-panic"
            | "--report-time"
            | "-Zunstable-options" => {}
            _ if takes_value(argument) => _ = rest.pop_front(),
            _ => {
                return argument
                    .split_once('=')
                    .is_some_and(|(flag, _)| takes_value(flag));
            }
        }
        true
    }

    fn read_go_flag(&mut self, argument: &str, rest: &mut Arguments) -> Result<(), String> {
        let undashed = argument.strip_prefix("--").unwrap_or(&argument[1..]);
        if undashed.starts_with(['-', '=']) {
            return Err(format!("bad flag syntax: {argument}"));
        }
        let (typed, value) = match undashed.split_once('=') {
            Some((typed, value)) => (typed, Some(value)),
            None => (undashed, None),
        };
        let name = typed.strip_prefix("test.").unwrap_or(typed);
        let flag = Flag::named(name).or((name == "h").then_some(Flag::Help));
        let flag = flag.ok_or_else(|| format!("flag provided but not defined: -{typed}"))?;
        if flag.value_name().is_none() {
            let value = value.unwrap_or("true");
            return self.set(flag, value).map_err(|reason| {
                format!("invalid boolean value {value:?} for -test.{name}: {reason}")
            });
        }
        let value = value.map(str::to_owned).or_else(|| rest.pop_front());
        let value = value.ok_or_else(|| format!("flag needs an argument: -test.{name}"))?;
        (self.set(flag, &value))
            .map_err(|reason| format!("invalid value {value:?} for flag -test.{name}: {reason}"))?;
        if let Some(skip) = self.skips.last_mut().filter(|_| typed == "skip") {
            skip.has_two_dashes = argument.starts_with("--");
        }
        Ok(())
    }

    fn set(&mut self, flag: Flag, text: &str) -> Parsed<()> {
        let profiles = &mut self.profiles;
        match flag {
            Flag::Bench => self.bench = text.into(),
            Flag::Benchmem => self.benchmem = values::boolean(text)?,
            Flag::Benchtime => self.pace.benchtime = Some(values::benchtime(text)?),
            Flag::Count => self.count = values::unsigned(text)?,
            Flag::Cpu => self.cpu = text.into(),
            Flag::CpuProfile => profiles.cpu = text.into(),
            Flag::CpuProfileRate => profiles.cpu_rate = Some(values::cpu_profile_rate(text)?),
            Flag::FailFast => self.failfast = values::boolean(text)?,
            Flag::Help => self.help = values::boolean(text)?,
            Flag::Json => self.json = values::boolean(text)?,
            Flag::List => self.list = text.into(),
            Flag::ListAll => self.lists_all = values::boolean(text)?,
            Flag::MaxWall => self.maxwall_ns = Some(values::duration_or_zero(text)?),
            Flag::MemProfile => profiles.memory = text.into(),
            Flag::MemProfileRate => profiles.memory_rate = Some(values::signed(text)?),
            Flag::Metrics => self.metrics = values::metrics(text)?,
            Flag::OutputDir => profiles.directory = text.into(),
            Flag::Run => {}
            Flag::Short => self.short = values::boolean(text)?,
            Flag::Shuffle => self.shuffle = text.into(),
            Flag::Skip => self.skips.push(Skip {
                text: text.into(),
                has_two_dashes: false,
            }),
            Flag::Timeout => self.timeout_ns = values::timeout(text)?,
            Flag::Verbose => self.verbose = verbosity(text)?,
            Flag::Warmup => self.pace.warmup_ns = Some(values::duration_or_zero(text)?),
            Flag::Worker => self.is_worker = true,
        }
        Ok(())
    }
}

/// The value of `-v`, which in Go takes fewer spellings than the other switches.
fn verbosity(value: &str) -> Parsed<bool> {
    value.parse().map_err(|_| "-v is true or false")
}
