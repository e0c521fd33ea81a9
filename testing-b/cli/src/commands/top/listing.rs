//! `top -list`: a function's source, with the cost of each line.

use std::collections::BTreeSet;

use regex::Regex;

use super::table::{Table, printable};
use crate::profile::costs;
use crate::profile::source::Source;

/// The lines shown before and after one that has a cost.
const CONTEXT: u32 = 3;

/// Empty if none matches. A Rust name can be pasted as it is, though it reads as another pattern.
pub(super) fn of_functions_matching(table: &Table<'_>, pattern: &str) -> String {
    let regex = Regex::new(pattern).ok();
    let matches =
        |name: &str| name.contains(pattern) || regex.as_ref().is_some_and(|it| it.is_match(name));
    let functions = table.functions().into_iter();
    (functions.filter(|(name, _)| matches(name)))
        .map(|(name, cost)| {
            let summary = table.column_names("function") + &table.row(cost, name);
            format!("\n{summary}{}", lines_of(table, name))
        })
        .collect()
}

fn lines_of(table: &Table<'_>, function: &str) -> String {
    let lines = costs::by_line(table.profile, table.benchmark, table.metric, function);
    let files: BTreeSet<&str> = lines.keys().map(|&(file, _)| file).collect();
    let mut text = String::new();
    for file in files {
        let source = Source::read(file.as_ref());
        let heading = match (file, &source) {
            ("", _) => "no debug info says where this code is".to_owned(),
            (_, Ok(_)) => file.to_owned(),
            (_, Err(error)) => format!("{file} (cannot be read: {error})"),
        };
        text += &format!("{:37}{}\n", "", printable(&heading));
        let source = source.unwrap_or_default();

        let mut shown = BTreeSet::new();
        for &(_, line) in lines.keys().filter(|(at, _)| *at == file) {
            let around = line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT);
            shown.insert(line);
            shown.extend(around.filter(|&near| line > 0 && source.line(near).is_some()));
        }
        for &line in &shown {
            let cost = lines.get(&(file, line)).copied().unwrap_or_default();
            let code = source.line(line).unwrap_or_default();
            text += &match line {
                0 => table.row(cost, "    ?  (no line)"),
                _ => table.row(cost, &format!("{line:5}  {code}")),
            };
            let next = shown.range(line..).nth(1);
            if line > 0 && next.is_some_and(|next| next - line > 1) {
                text += &format!("{:37}  ...\n", "");
            }
        }
    }
    text
}
