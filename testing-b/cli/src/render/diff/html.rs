//! One self-contained page. `render::html::comparison` draws it from the words of the other formats.

use super::{Standing, conclusion, notes, rows, title};
use crate::model::{Outcome, Report};
use crate::render::html::comparison::{Cause, Page, Row};
use crate::results::stats::Trend;

pub(crate) fn page(report: &Report) -> String {
    let mut shared = rows(report);
    // The page names the benchmark in every row, so its units need not stay together.
    shared.sort_by_key(|row| row.standing != Standing::Fails);
    let has_doubt = shared.iter().any(|row| row.standing == Standing::Undecided);
    let page = Page {
        title: title(report),
        outcome: match report.outcome() {
            Outcome::Pass if has_doubt => Trend::Changed,
            Outcome::Pass => Trend::Better,
            Outcome::Fail | Outcome::Incomplete => Trend::Worse,
        },
        conclusion: conclusion(report),
        rows: shared.iter().map(row).collect(),
        geomean: report.geomean(),
        notes: notes(report),
        errors: &Vec::from_iter(report.errors.iter().map(ToString::to_string)),
    };
    page.html()
}

fn row<'a>(shared: &'a super::Row) -> Row<'a> {
    let [name, .., interval, iterations, verdict] = &shared.cells;
    let (comparison, change) = (shared.comparison, shared.comparison.change);
    Row {
        name,
        unit: &comparison.unit,
        values: [comparison.values.base, comparison.values.head],
        change: [change.low, change.center, change.high],
        interval: interval.clone(),
        iterations: iterations.clone(),
        verdict: verdict.clone(),
        trend: match shared.standing {
            Standing::Fails | Standing::Worse => Some(Trend::Worse),
            Standing::Undecided => Some(Trend::Changed),
            Standing::Better => Some(Trend::Better),
            Standing::Same => None,
        },
        fails: shared.standing == Standing::Fails,
        causes: comparison.causes.iter().map(cause).collect(),
        graphs: comparison.graphs.as_deref(),
    }
}

fn cause(cause: &crate::model::Cause) -> Cause<'_> {
    Cause {
        function: &cause.function,
        place: match (&cause.file, cause.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (file, _) => file.clone().unwrap_or_default(),
        },
        values: [cause.base, cause.head],
    }
}
