//! The wording of a table's parts, the same in every format.

use indexmap::IndexSet;

use crate::render::number::{Scale, fixed, shortest, signed_percent};
use crate::results::stats::{
    Change, Column, Comparison, Row, SampleSize, Spread, Summary, Table, Warning,
};

pub(super) const GEOMEAN: &str = "geomean";

pub(in crate::render) fn row_scale(row: &Row, unit: &str) -> Scale {
    Scale::common(row.cells.iter().map(|cell| cell.summary.center), unit)
}

pub(super) fn spread(summary: &Summary) -> String {
    match summary.spread() {
        Spread::Percent(percent) => fixed(percent, 0) + "%",
        Spread::Unbounded => "∞".to_owned(),
        Spread::Undefined => "?".to_owned(),
    }
}

pub(super) fn change(comparison: &Comparison) -> String {
    match comparison.change {
        Change::Noise => "~".to_owned(),
        Change::Equal => "0.00%".to_owned(),
        Change::FromZero => "?".to_owned(),
        Change::Percent(percent) => signed_percent(percent),
    }
}

pub(super) fn geomean_change(column: &Column) -> String {
    column
        .geomean_change
        .map_or_else(|| "?".to_owned(), signed_percent)
}

/// `p=0.002 n=6+7`
pub(super) fn evidence(comparison: &Comparison) -> String {
    let &Comparison {
        p,
        base_samples,
        samples,
        ..
    } = comparison;
    let p = if p == 0.0 {
        String::new()
    } else {
        format!("p={p:.3} ")
    };
    if base_samples == samples {
        format!("{p}n={samples}")
    } else {
        format!("{p}n={base_samples}+{samples}")
    }
}

pub(super) fn warning(warning: &Warning) -> String {
    let need = |size: &SampleSize| match size {
        SampleSize::AtLeast(n) => format!("need >= {n} samples"),
        SampleSize::MoreThan(n) => format!("need > {n} samples"),
    };
    match warning {
        Warning::TooFewForInterval { needed, confidence } => {
            format!(
                "{} for confidence interval at level {}",
                need(needed),
                shortest(*confidence)
            )
        }
        Warning::TooFewToCompare { needed, alpha } => {
            format!(
                "{} to detect a difference at alpha level {}",
                need(needed),
                shortest(*alpha)
            )
        }
        Warning::NotExact { low, high } => format!(
            "exact distribution expected, but values range from {} to {}",
            shortest(*low),
            shortest(*high)
        ),
        Warning::Mixed(keys) => format!("benchmarks vary in {}", keys.join(", ")),
        Warning::TooFewRuns { needed } => {
            let (SampleSize::AtLeast(runs) | SampleSize::MoreThan(runs)) = needed;
            format!("need >= {runs} runs to trust p; runs differ by more than their samples show")
        }
        Warning::AllEqual => "all samples are equal".to_owned(),
        Warning::DifferentBenchmarks => {
            "benchmark set differs from baseline; geomeans may not be comparable".to_owned()
        }
        Warning::NonPositiveSummaries => "summaries must be >0 to compute geomean".to_owned(),
        Warning::NonPositiveRatios => "ratios must be >0 to compute geomean".to_owned(),
    }
}

/// A `key: value` line for each setting in which `table` differs from the one before.
pub(super) fn changed_config(table: &Table) -> Vec<String> {
    let line = |(key, value): &(String, String)| format!("{key}: {value}");
    table.changed_config.iter().map(line).collect()
}

/// Numbers a table's warnings as they come up.
#[derive(Default)]
pub(super) struct Footnotes(IndexSet<String>);

impl Footnotes {
    /// The marks that refer to `warnings`: `¹ ³`.
    pub(super) fn marks<'a>(&mut self, warnings: impl IntoIterator<Item = &'a Warning>) -> String {
        let marks = warnings
            .into_iter()
            .map(|w| superscript(self.0.insert_full(warning(w)).0 + 1));
        marks.collect::<Vec<_>>().join(" ")
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .zip(1..)
            .map(|(text, number)| format!("{} {text}", superscript(number)))
    }
}

fn superscript(number: usize) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    number
        .to_string()
        .bytes()
        .map(|digit| DIGITS[usize::from(digit - b'0')])
        .collect()
}
