//! From arguments to [`Flags`], with the syntax and the messages of Go's `flag` package.

use std::collections::VecDeque;
use std::ffi::OsString;

use super::values::{self, Parsed};
use super::{Flags, RunError, Skip};

type Arguments = VecDeque<String>;
type Setter = fn(&mut Flags, &str) -> Parsed<()>;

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
        while !self.help
            && let Some(argument) = rest.pop_front()
        {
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
        if let Some(switch) = self.switch(name) {
            let value = value.unwrap_or("true");
            let parsed = if name == "v" {
                verbosity(value)
            } else {
                values::boolean(value)
            };
            *switch = parsed.map_err(|reason| {
                format!("invalid boolean value {value:?} for -test.{name}: {reason}")
            })?;
            return Ok(());
        }
        let set = setter(name).ok_or_else(|| format!("flag provided but not defined: -{typed}"))?;
        let value = value.map(str::to_owned).or_else(|| rest.pop_front());
        let value = value.ok_or_else(|| format!("flag needs an argument: -test.{name}"))?;
        set(self, &value)
            .map_err(|reason| format!("invalid value {value:?} for flag -test.{name}: {reason}"))?;
        if let Some(skip) = self.skips.last_mut().filter(|_| typed == "skip") {
            skip.has_two_dashes = argument.starts_with("--");
        }
        Ok(())
    }

    /// The field of the flag `name`, if that takes no value.
    fn switch(&mut self, name: &str) -> Option<&mut bool> {
        Some(match name {
            "benchmem" => &mut self.benchmem,
            "failfast" => &mut self.failfast,
            "h" | "help" => &mut self.help,
            "json" => &mut self.json,
            "listall" => &mut self.lists_all,
            "short" => &mut self.short,
            "v" => &mut self.verbose,
            _ => return None,
        })
    }
}

/// The value of `-v`, which in Go takes fewer spellings than the other switches.
fn verbosity(value: &str) -> Parsed<bool> {
    value.parse().map_err(|_| "-v is true or false")
}

/// What stores the value of the flag `name`, if that takes one.
fn setter(name: &str) -> Option<Setter> {
    fn store<T>(field: &mut T, value: impl Into<T>) -> Parsed<()> {
        *field = value.into();
        Ok(())
    }
    Some(match name {
        "bench" => |flags, text| store(&mut flags.bench, text),
        "benchtime" => |flags, text| store(&mut flags.pace.benchtime, values::benchtime(text)?),
        "count" => |flags, text| store(&mut flags.count, values::unsigned(text)?),
        "cpu" => |flags, text| store(&mut flags.cpu, text),
        "cpuprofile" => |flags, text| store(&mut flags.profiles.cpu, text),
        "cpuprofilerate" => |flags, text| {
            store(
                &mut flags.profiles.cpu_rate,
                values::cpu_profile_rate(text)?,
            )
        },
        "list" => |flags, text| store(&mut flags.list, text),
        "maxwall" => |flags, text| store(&mut flags.maxwall_ns, values::duration_or_zero(text)?),
        "memprofile" => |flags, text| store(&mut flags.profiles.memory, text),
        "memprofilerate" => {
            |flags, text| store(&mut flags.profiles.memory_rate, values::signed(text)?)
        }
        "metrics" => |flags, text| store(&mut flags.metrics, values::metrics(text)?),
        "outputdir" => |flags, text| store(&mut flags.profiles.directory, text),
        "run" => |_, _| Ok(()),
        "shuffle" => |flags, text| store(&mut flags.shuffle, text),
        "skip" => |flags, text| {
            flags.skips.push(Skip {
                text: text.to_owned(),
                has_two_dashes: false,
            });
            Ok(())
        },
        "timeout" => |flags, text| store(&mut flags.timeout_ns, values::timeout(text)?),
        "warmup" => |flags, text| store(&mut flags.pace.warmup_ns, values::duration_or_zero(text)?),
        "worker" => |flags, text| store(&mut flags.worker, values::unsigned(text)?),
        _ => return None,
    })
}
