//! `stat -threshold`: which changes are too large to pass, and what keeps the rest from being judged.

use super::collector::Collected;
use super::judgement::{Finding, Judgement, RunFault, Subject};
use super::mann_whitney::MannWhitney;
use super::missing::Presence;
use super::{Cell, Row, Runs, Table, configs};
use crate::model::TOLERATED_DOUBT;
use crate::model::threshold::{self, Threshold};
use crate::model::unit::{are_same, is_cost};
use crate::results::benchfmt::name::PREFIX;
use crate::results::benchfmt::unit::{Better, Metadata};
use crate::results::benchfmt::{Ending, Health};

/// Keeps 100 against 110, which comes out a little over 10%, within a threshold of 10.
const ROUNDING: f64 = 1e-9;

/// Judges each column against the first. `files` are those that the results came from.
pub(crate) fn judge(
    collected: &Collected,
    files: &[Health],
    metadata: &Metadata,
    thresholds: &[Threshold],
    alpha: f64,
) -> Judgement {
    let tables = &collected.tables;
    let mut gate = Gate {
        presence: Presence::new(collected, files),
        judgement: Judgement {
            faults: faults(collected, files),
            unmatched: unmatched(tables, thresholds),
            ..Judgement::default()
        },
        test: MannWhitney::default(),
        thresholds,
        metadata,
        alpha,
    };
    let mut group = 0;
    let Ok(()) = configs(tables, |config, tables| {
        let package = config.get("pkg").copied().unwrap_or_default();
        for table in tables {
            for row in &table.rows {
                gate.row(group, package, table, row);
            }
        }
        group += 1;
        Ok::<(), std::convert::Infallible>(())
    });
    gate.judgement
}

/// What is wrong with each file as a whole.
fn faults(collected: &Collected, files: &[Health]) -> Vec<(String, RunFault)> {
    // Excerpts and files made by other tools often lack a last line, but then all of them do.
    let has_ends = files.iter().any(|file| file.ending == Ending::Finished);
    let is_by_file = collected.tables[0]
        .column_keys
        .iter()
        .any(|key| key == ".file");
    let mut faults = Vec::new();
    for file in files {
        let mut add = |fault| faults.push((file.label.clone(), fault));
        match file.ending {
            Ending::Failed => add(RunFault::Failed(file.failed.iter().cloned().collect())),
            Ending::CutShort if has_ends => add(RunFault::CutShort),
            _ => {}
        }
        if file.spoiled > 0 {
            add(RunFault::Unread(file.spoiled));
        }
        if is_by_file && !(collected.sources.iter()).any(|it| it.files.contains(&file.label)) {
            add(RunFault::FilteredOut);
        }
    }
    faults
}

/// The pattern and the unit of each item that applies to no result.
fn unmatched(tables: &[Table], thresholds: &[Threshold]) -> Vec<String> {
    let applies = |item: &Threshold| {
        let has_unit = |table: &&Table| {
            item.unit
                .as_ref()
                .is_none_or(|it| are_same(it, &table.unit))
        };
        let mut rows = tables.iter().filter(has_unit).flat_map(|table| &table.rows);
        let pattern = item.pattern.as_ref();
        rows.any(|row| pattern.is_none_or(|p| p.matches(&format!("{PREFIX}{}", row.label))))
    };
    let spelled = |item: &Threshold| {
        let pattern = item.pattern.as_ref().map(|pattern| pattern.text.as_str());
        Vec::from_iter(pattern.into_iter().chain(item.unit.as_deref())).join(":")
    };
    let unmatched = thresholds.iter().filter(|item| !applies(item));
    unmatched.map(spelled).collect()
}

struct Gate<'a> {
    presence: Presence<'a>,
    judgement: Judgement,
    test: MannWhitney,
    thresholds: &'a [Threshold],
    metadata: &'a Metadata,
    alpha: f64,
}

impl Gate<'_> {
    /// `group` numbers the runs of tables that differ only in their unit.
    fn row(&mut self, group: usize, package: &str, table: &Table, row: &Row) {
        let unit = &table.written_unit;
        let is_named =
            (self.thresholds.iter().flat_map(|item| &item.unit)).any(|it| are_same(it, unit));
        let threshold = match self.metadata.is_detail(unit) && !is_named {
            true => f64::INFINITY,
            false => threshold::percent(self.thresholds, &format!("{PREFIX}{}", row.label), unit),
        };
        let compared = || row.cells.iter().filter(|cell| cell.comparison.is_some());
        self.judgement.compared += compared().count();
        if threshold.is_infinite() {
            return;
        }
        let mut findings = self.presence.gaps(group, package, table, row);
        for cell in compared() {
            let finding = self.finding(table, row, cell, threshold);
            findings.extend(finding.map(|it| (table.columns[cell.column].label(), it)));
        }
        for (column, finding) in findings {
            let subject = Subject {
                package: package.to_owned(),
                benchmark: row.label.clone(),
                unit: table.unit.clone(),
                column,
                threshold,
            };
            self.judgement.findings.push((subject, finding));
        }
    }

    /// Nothing, if the cell is known to be within its threshold.
    fn finding(
        &mut self,
        table: &Table,
        row: &Row,
        cell: &Cell,
        threshold: f64,
    ) -> Option<Finding> {
        let base = &row.cells[0];
        let all_samples = || base.samples.iter().chain(&cell.samples);
        if !(base.summary.center.is_finite() && cell.summary.center.is_finite()) {
            return Some(Finding::NotFinite);
        }
        let varies = all_samples().any(|sample| *sample != base.samples[0]);
        if base.runs != Runs::Separate && base.samples == cell.samples && varies {
            return Some(Finding::SameRun);
        }
        // As in `diff`, a unit without a direction fails when it rises.
        let sign = match table.direction() {
            Some(Better::Higher) => -1.0,
            _ => 1.0,
        };
        let harm = |shift: f64| match shift {
            0.0 => 0.0,
            _ => 100.0 * sign * shift / base.summary.center.abs(),
        };
        let is_past = |harm: f64, limit: f64| harm > limit * (1.0 + ROUNDING);
        let shifts = if self.metadata.is_exact(&table.unit) {
            Some([cell.summary.low, cell.summary.high].map(|end| end - base.summary.center))
        } else {
            let [base, new] = [base, cell].map(|cell| cell.runs.tested(&cell.samples));
            self.test.shift(base, new, self.alpha)
        };
        let ends = shifts.map(|shifts| shifts.map(harm));
        // One run cannot show how much the next would differ, so it must leave room for that.
        let has_few_runs = [&base.runs, &cell.runs].contains(&&Runs::Few);
        let room = if has_few_runs { TOLERATED_DOUBT } else { 0.0 };
        if let Some((shift, [a, b])) = table.shift(row, cell).zip(ends)
            && is_past(a.min(b) - room, threshold)
        {
            let change = shift.percent;
            return Some(Finding::Regression { change });
        }
        let Some([a, b]) = ends else {
            return Some(Finding::TooFewSamples);
        };
        if all_samples().any(|sample| !sample.is_finite()) {
            return Some(Finding::NotFinite);
        }
        // Its fall would be as bad as that rise, if it is better when higher.
        let has_direction = table.direction().is_some() || is_cost(&table.unit);
        if !has_direction && is_past(-a.max(b), threshold) {
            return Some(Finding::NoDirection);
        }
        let bound = match has_direction {
            true => a.max(b),
            false => a.abs().max(b.abs()),
        } + room;
        match is_past(bound, threshold + TOLERATED_DOUBT) {
            true if has_few_runs => Some(Finding::TooFewRuns),
            true => Some(Finding::Doubt { bound }),
            false => is_past(bound, threshold).then_some(Finding::SmallDoubt { bound }),
        }
    }
}
