//! One self-contained page. `render::html::comparison` draws it from the words of the other formats.

use super::{conclusion, notes, rows, title};
use crate::diff::{Outcome, Report, Verdict};
use crate::render::html::comparison::{Page, Row};
use crate::stats::Trend;

pub(crate) fn page(report: &Report) -> String {
    let shared = rows(report);
    let page = Page {
        title: title(report),
        passed: report.outcome() == Outcome::Passed,
        conclusion: conclusion(report),
        rows: shared.iter().map(row).collect(),
        notes: notes(report),
        errors: &report.errors,
    };
    page.html()
}

fn row<'a>(shared: &'a super::Row) -> Row<'a> {
    let [name, .., interval, rounds, verdict] = &shared.cells;
    let (comparison, change) = (shared.comparison, shared.comparison.change);
    Row {
        name,
        unit: &comparison.unit,
        values: comparison.values,
        change: [change.low, change.center, change.high],
        interval: interval.clone(),
        rounds: rounds.clone(),
        verdict: verdict.clone(),
        trend: match comparison.verdict {
            Verdict::Worse => Some(Trend::Worse),
            Verdict::Better => Some(Trend::Better),
            Verdict::Same => None,
        },
        fails: comparison.fails_gate,
        causes: Vec::new(),
        graphs: None,
    }
}
