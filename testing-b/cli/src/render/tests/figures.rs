//! That the figures of a cause add up, from the profiles to each format.

use proptest::collection::vec;
use proptest::prelude::*;

use super::samples::{benchmark, comparison};
use super::written_in;
use crate::compare::explained_row;
use crate::model::{Both, FlameGraph, Side};
use crate::render::View;

/// The cost of one iteration in a graph's frames that are called `function`.
fn drawn(graph: &FlameGraph, function: &str) -> f64 {
    let frames = graph.frames.iter().filter(|it| &*it.function == function);
    frames.map(|it| it.total as f64).sum::<f64>() / graph.iterations.unwrap() as f64
}

/// Each amount of time in a report that `pattern` captures, as its least and its most nanoseconds.
fn printed(report: &str, pattern: &str) -> Vec<[f64; 2]> {
    let pattern = regex::Regex::new(&format!(r"{pattern}([\d.]+) (ns|µs)")).unwrap();
    let bounds = |found: regex::Captures<'_>| {
        let (value, factor) = (
            found[1].parse::<f64>().unwrap(),
            if &found[2] == "ns" { 1.0 } else { 1e3 },
        );
        let half = if value < 10.0 { 0.0501 } else { 0.501 };
        [value - half, value + half].map(|it| it * factor)
    };
    pattern.captures_iter(report).map(bounds).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..crate::seeded() })]

    /// The verdict need not agree with the profiles, in which any function may rise or fall.
    #[test]
    fn no_cause_exceeds_its_row_and_every_view_gives_one_figure(
        costs in vec((1..9000_i64, 1..9000_i64), 1..7),
        values in (100.0..40_000.0, 100.0..40_000.0),
    ) {
        let names = Vec::from_iter((0..costs.len()).map(|it| format!("app::f{it}:1 memcpy:0")));
        let stacks = |cost: fn(&(i64, i64)) -> i64| {
            Vec::from_iter(names.iter().map(String::as_str).zip(costs.iter().map(cost)))
        };
        let row = explained_row(values.into(), [&stacks(|it| it.0), &stacks(|it| it.1)]);
        let (values, causes, graphs) = (row.values, &row.causes, row.graphs.as_ref().unwrap());
        let shares = causes.iter().map(|it| (it.head - it.base) / (values.head - values.base));
        prop_assert!(shares.clone().all(|it| it > 0.0) && shares.sum::<f64>() < 1.0 + 1e-9);
        for side in Side::BOTH {
            prop_assert!((drawn(&graphs[side], "") - values[side]).abs() < 1e-4);
            let parts = graphs[side].frames.iter().filter(|it| it.depth == 1).map(|it| it.total);
            prop_assert!(parts.sum::<i64>() <= graphs[side].frames[0].total + 1);
            for cause in causes {
                let cost = Both::new(cause.base, cause.head)[side];
                prop_assert!((drawn(&graphs[side], &cause.function) - cost).abs() < 1e-4);
            }
        }

        let mut changes = Vec::from_iter(causes.iter().map(|it| (it.head - it.base).abs()));
        changes.sort_by(|a, b| b.total_cmp(a));
        let report = comparison([benchmark("A", [row])]);
        for (format, before) in [("text", "(?:adds|saves) "), ("html", "(?:adds|saves) "), ("html", "badge \\w+\">[+-]")] {
            let written = written_in(format, &report, &View::WHOLE);
            let printed = printed(&written, before);
            prop_assert_eq!(printed.len(), changes.len());
            for ([least, most], change) in printed.into_iter().zip(&changes) {
                prop_assert!((least..=most).contains(change), "{written}");
            }
        }
    }
}
