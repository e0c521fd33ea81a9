//! Go's flag grammar on top of clap.
//!
//! Commands declare ordinary long flags. [`parse`] also takes them as Go writes them: with one dash,
//! with `test.` in front, with a value that starts with a dash, or as `-switch=false`.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, Command, Parser};

/// The commands of `P`, ready to look flags up in.
pub(crate) fn commands<P: Parser>() -> Command {
    let mut command = with_last_flag_winning(P::command()).no_binary_name(true);
    command.build();
    command
}

/// `args` exclude the program's name.
pub(crate) fn parse<P: Parser>(root: &Command, args: Vec<OsString>) -> Result<P, clap::Error> {
    P::from_arg_matches(
        &root
            .clone()
            .try_get_matches_from(to_long_flags(root, args)?)?,
    )
}

/// The long names of the flags that `args` mention.
pub(crate) fn mentioned<'a>(command: &'a Command, args: &[OsString]) -> Vec<&'a str> {
    let names = args.iter().filter_map(|arg| split_flag(arg.to_str()?));
    names
        .filter_map(|(name, _)| Some(find_flag(command, name)?.1))
        .collect()
}

/// Those of `args` that are flags of `command`, with their values.
pub(crate) fn known_to(command: &Command, args: Vec<OsString>) -> Vec<OsString> {
    let (mut known, mut args) = (Vec::new(), args.into_iter());
    while let Some(arg) = args.next() {
        if let Some((name, value)) = arg.to_str().and_then(split_flag)
            && let Some((flag, _)) = find_flag(command, name)
        {
            let has_next = value.is_none() && flag.get_action().takes_values();
            known.push(arg);
            known.extend(has_next.then(|| args.next()).flatten());
        }
    }
    known
}

fn with_last_flag_winning(command: Command) -> Command {
    command
        .args_override_self(true)
        .mut_subcommands(with_last_flag_winning)
}

/// `args` with each flag as one word: `--name` or `--name=value`.
pub(crate) fn to_long_flags(
    root: &Command,
    args: Vec<OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    let subcommand = args.first().and_then(|name| root.find_subcommand(name));
    let command = subcommand.unwrap_or(root);
    let mut rewritten = Vec::new();
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        if arg == "--" {
            // A run has no use for the separator, but `cargo bench` makes it a habit.
            if subcommand.is_some() {
                rewritten.push(arg);
                rewritten.extend(args.by_ref());
            }
            continue;
        }
        let Some((name, value)) = arg.to_str().and_then(split_flag) else {
            rewritten.push(arg);
            continue;
        };
        let Some((flag, long)) = find_flag(command, name) else {
            // With two dashes clap names the whole word and suggests a near one.
            rewritten.push(format!("--{name}").into());
            continue;
        };
        let mut spelled = OsString::from(format!("--{long}"));
        if flag.get_action().takes_values() {
            if let Some(value) = value.map(OsString::from).or_else(|| args.next()) {
                spelled.push("=");
                spelled.push(value);
            }
            rewritten.push(spelled);
            continue;
        }
        match value {
            None | Some("1" | "t" | "T" | "true" | "TRUE" | "True") => rewritten.push(spelled),
            Some("0" | "f" | "F" | "false" | "FALSE" | "False") => {
                rewritten.retain(|earlier| *earlier != spelled);
            }
            Some(other) => {
                let message = format!("invalid value '{other}' for -{name}: use true or false");
                return Err(command.clone().error(ErrorKind::InvalidValue, message));
            }
        }
    }
    Ok(rewritten)
}

/// The name and the attached value of `-name=value`, or `None` for an operand.
fn split_flag(arg: &str) -> Option<(&str, Option<&str>)> {
    let flag = arg.strip_prefix("--").or_else(|| arg.strip_prefix('-'))?;
    let flag = flag.strip_prefix("test.").unwrap_or(flag);
    let (name, value) = match flag.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (flag, None),
    };
    (!name.is_empty()).then_some((name, value))
}

pub(crate) fn find_flag<'a>(command: &'a Command, name: &str) -> Option<(&'a Arg, &'a str)> {
    command.get_arguments().find_map(|flag| {
        let long = flag.get_long()?;
        let is_short = flag.get_short().is_some_and(|c| name.chars().eq([c]));
        (long == name || is_short).then_some((flag, long))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[derive(Parser, Debug, Default, PartialEq)]
    struct Sample {
        #[arg(long)]
        bench: Option<String>,
        #[arg(long)]
        benchmem: bool,
        #[arg(long, short)]
        package: Vec<String>,
        files: Vec<String>,
    }

    fn parsed(line: &str) -> Result<Sample, clap::Error> {
        parse(
            &commands::<Sample>(),
            line.split(' ').map(OsString::from).collect(),
        )
    }

    #[test]
    fn every_spelling_sets_the_flag() {
        for line in [
            "-bench=-a=b",
            "-bench -a=b",
            "--bench -a=b",
            "-test.bench=-a=b",
            "-bench=x -bench=-a=b",
            "-- -bench=-a=b",
        ] {
            assert_eq!(parsed(line).unwrap().bench.unwrap(), "-a=b", "{line}");
        }
    }

    #[test]
    fn a_switch_takes_only_an_attached_value() {
        assert!(parsed("-benchmem=true").unwrap().benchmem);
        assert!(!parsed("-benchmem -benchmem=false").unwrap().benchmem);
        assert_eq!(parsed("-benchmem false").unwrap().files, ["false"]);
        assert!(parsed("-benchmem=maybe").is_err());
    }

    #[test]
    fn short_flags_repeat_and_a_lone_dash_is_an_operand() {
        let sample = parsed("-p a - -p=b").unwrap();
        assert_eq!(sample.package, ["a", "b"]);
        assert_eq!(sample.files, ["-"]);
    }

    #[test]
    fn an_unknown_flag_is_named_whole() {
        let message = parsed("-benchmen").unwrap_err().to_string();
        assert!(message.contains("'--benchmen'"), "{message}");
        assert!(message.contains("'--benchmem'"), "{message}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn no_arguments_panic(line in "(-|=| |p|bench|mem|test\\.|é|true){0,12}") {
            let _ = parsed(&line);
        }
    }
}
