//! `docs/flags.md` has the flags that `--help` has, command by command.
//!
//! A table of flags starts with the heading "Flag of" and its commands. The first cell of a row has
//! the flags, and the second their default.

use std::collections::BTreeMap;
use std::fs;

use pulldown_cmark::{Event, Tag};

use super::{assert_none, events, root};
use crate::commands::{Cli, flags};

/// What the manual calls the command without a subcommand.
const PLAIN_RUN: &str = "cargo testb";

/// The code in each cell of each row, for each table of flags.
fn tables(page: &str) -> Vec<Vec<Vec<Vec<String>>>> {
    let tables = page.split("\n\n").filter(|it| it.starts_with("| Flag of "));
    let rows = |table| {
        let mut rows = Vec::<Vec<Vec<String>>>::new();
        for event in events(table) {
            match (event, rows.last_mut()) {
                (Event::Start(Tag::TableHead | Tag::TableRow), _) => rows.push(Vec::new()),
                (Event::Start(Tag::TableCell), Some(row)) => row.push(Vec::new()),
                (Event::Code(code), Some(row)) => row.last_mut().unwrap().push(code.into_string()),
                _ => {}
            }
        }
        rows
    };
    tables.map(rows).collect()
}

#[test]
fn the_reference_and_the_help_have_the_same_flags_and_defaults() {
    let cli = flags::commands::<Cli>();
    let subcommands = cli.get_subcommands().map(|it| (it.get_name(), it));
    let commands = BTreeMap::from_iter(subcommands.chain([(PLAIN_RUN, &cli)]));
    let (mut described, mut faults) = (Vec::new(), Vec::new());

    for table in tables(&fs::read_to_string(root().join("docs/flags.md")).unwrap()) {
        let (heading, rows) = table.split_first().unwrap();
        let listed = rows.iter().flat_map(|row| {
            let name = |code: &String| code.split(' ').next().unwrap().to_owned();
            row[0].iter().map(move |code| (name(code), &row[1]))
        });
        for (name, default) in listed {
            for command in &heading[0] {
                let found = flags::find_flag(commands[&**command], name.trim_start_matches('-'));
                let Some((flag, long)) = found else {
                    faults.push(format!("`{command}` has no {name}"));
                    continue;
                };
                described.push((command.clone(), long));
                let real = (flag.get_default_values().first())
                    .filter(|value| flag.get_action().takes_values() && !value.is_empty());
                if real.is_some_and(|real| default.first().is_none_or(|it| **real != **it)) {
                    faults.push(format!("{name} of `{command}` defaults to {real:?}"));
                }
            }
        }
    }

    for (name, command) in commands {
        let longs = command.get_arguments().filter_map(clap::Arg::get_long);
        let missing = longs
            .filter(|long| !["help", "version"].contains(long))
            .filter(|long| !described.contains(&(name.to_owned(), long)));
        faults.extend(missing.map(|long| format!("-{long} of `{name}` is not described")));
    }
    assert_none(faults);
}
