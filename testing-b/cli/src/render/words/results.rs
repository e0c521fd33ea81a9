//! The sentence for each note on saved results.

use crate::model::note::{Cure, KeyChange, ResultsNote};

/// A note names this many keys at most.
const MOST_KEYS: usize = 5;

pub(crate) fn sentence(note: &ResultsNote) -> String {
    match note {
        ResultsNote::Scattered { keys, cure } => {
            let mut named = Vec::from_iter(keys.iter().take(MOST_KEYS).map(|k| format!("`{k}:`")));
            named.extend((keys.len() > MOST_KEYS).then(|| "…".to_owned()));
            format!(
                "{} changes from one sample to the next, so each sample gets a table of its own. \
                 If a benchmark prints that line, use {}",
                named.join(", "),
                flag(cure)
            )
        }
        ResultsNote::Missed {
            files,
            shares_none,
            causes,
            cure,
        } => format!(
            "{} and {} {}, because {}. To compare them, use {}",
            files.base,
            files.head,
            match shares_none {
                true => "share no benchmark",
                false => "have benchmarks that are not compared",
            },
            Vec::from_iter(causes.iter().take(MOST_KEYS).map(cause)).join(" and "),
            flag(cure),
        ),
        ResultsNote::FalseCpuCount { benchmark, count } => format!(
            "the -{count} of {benchmark} is read as a CPU count, the key /gomaxprocs, so a flag \
             that uses .name, /KEY or /gomaxprocs takes it off the name. If it is part of the name, write it without \
             the hyphen, or give every run the same -cpu above 1, which adds the real count"
        ),
    }
}

fn flag(cure: &Cure) -> String {
    match cure {
        Cure::Ignore(keys) => format!("-ignore {}", keys.join(",")),
        Cure::TablePerPackage => "-table pkg".to_owned(),
    }
}

fn cause(KeyChange { key, values }: &KeyChange) -> String {
    let (base, head) = (&values.base, &values.head);
    let suffix = |procs: &str| match procs {
        "" => "none".to_owned(),
        _ => format!("-{procs}"),
    };
    match key {
        Some(key) => format!("`{key}:` differs ({base:?} and {head:?})"),
        None => format!(
            "the -N suffix differs ({} and {})",
            suffix(base),
            suffix(head)
        ),
    }
}
