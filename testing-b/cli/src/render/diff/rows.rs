//! A comparison's table.

use std::cmp::Reverse;

use super::{Answer, MOST_ROWS};
use crate::model::{Benchmark, Both, Interval, Report, Row, Sources, TIME, Verdict};
use crate::render::colour::Tone;
use crate::render::document::{self, Block, Column, Kind, Link, Table, Text};
use crate::render::figures::guide;
use crate::render::figures::intervals::Intervals;
use crate::render::number::{Scale, percent, scaled};
use crate::results::benchfmt::unit::Unit;

/// What a reader needs to know of a result, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Fails,
    InDoubt,
    Accepted,
    Undecided,
    Worse,
    Better,
    Same,
    Unchanged,
    /// A first reading, from a comparison that was stopped.
    Rough,
}

impl Standing {
    fn of(benchmark: &Benchmark, row: &Row) -> Self {
        match row.verdict {
            _ if row.fails_gate => Self::Fails,
            _ if row.is_in_doubt() => Self::InDoubt,
            _ if row.is_accepted => Self::Accepted,
            _ if !row.is_decided => Self::Undecided,
            Verdict::Worse => Self::Worse,
            Verdict::Better => Self::Better,
            Verdict::Same if benchmark.is_unchanged => Self::Unchanged,
            Verdict::Same => Self::Same,
        }
    }

    /// That of the benchmark's most urgent unit.
    pub(super) fn of_benchmark(benchmark: &Benchmark) -> Self {
        let all = benchmark.rows.iter().map(|row| Self::of(benchmark, row));
        all.min().unwrap_or(Self::Same)
    }

    pub(super) fn tone(self) -> Tone {
        match self {
            Self::Fails => Tone::Bad,
            Self::InDoubt | Self::Accepted | Self::Undecided | Self::Worse => Tone::Notable,
            Self::Better => Tone::Good,
            Self::Same | Self::Unchanged | Self::Rough => Tone::Plain,
        }
    }
}

/// One unit of one benchmark.
pub(super) struct Line<'a> {
    /// Its place among all lines.
    pub(super) index: usize,
    pub(super) benchmark: &'a Benchmark,
    pub(super) row: &'a Row,
    pub(super) standing: Standing,
}

impl<'a> Line<'a> {
    pub(super) fn name(&self) -> &'a str {
        &self.benchmark.name
    }

    /// As every table spells it.
    pub(super) fn unit(&self) -> String {
        Unit::new(&self.row.unit).base
    }

    /// Each side's value, in a shared scale.
    fn values(&self) -> Both<String> {
        let unit = Unit::new(&self.row.unit);
        let values = self.row.values.map(|value| value * unit.factor);
        let scale = Scale::common(values, &unit.base);
        values.map(|value| match value == 0.0 {
            true => scaled(value, &unit.base),
            false => scale.format(value),
        })
    }

    /// The whole row as a sentence.
    pub(super) fn summary(&self) -> String {
        let (Both { base, head }, change) = (self.values(), percent(self.row.change.center));
        let (name, unit, interval) = (self.name(), self.unit(), interval(self.row));
        format!("{name}: {base} to {head} {unit}, {change} ({interval})")
    }
}

/// A benchmark's units stay together. The most urgent benchmarks come first, and of those that changed
/// the largest change.
pub(super) fn lines(report: &Report) -> Vec<Line<'_>> {
    let lines_of = |benchmark| {
        let line = |row| Line {
            index: 0,
            benchmark,
            row,
            standing: Standing::of(benchmark, row),
        };
        let mut lines = Vec::from_iter(shown_units(benchmark).map(line));
        lines.sort_by_key(|line| line.standing);
        lines
    };
    let mut benchmarks = Vec::from_iter(report.benchmarks.iter().map(lines_of));
    benchmarks.sort_by_key(|lines| {
        let size = |line: &Line| match line.standing < Standing::Same {
            // The bits of numbers that are not negative have the numbers' order.
            true => line.row.change.center.abs().to_bits(),
            false => 0,
        };
        lines.first().map(|it| (it.standing, Reverse(size(it))))
    });
    let lines = benchmarks.into_iter().flatten().enumerate();
    lines.map(|(index, line)| Line { index, ..line }).collect()
}

/// Leaves out units that are zero on both sides, and those that only repeat the time.
fn shown_units(benchmark: &Benchmark) -> impl Iterator<Item = &Row> {
    let time = benchmark.rows.iter().find(|row| row.unit == TIME);
    benchmark.rows.iter().filter(move |row| {
        let repeats = |time: &Row| row.mirrors_time && (time.fails_gate || !row.fails_gate);
        row.values != Both::default() && !time.is_some_and(repeats)
    })
}

impl Answer<'_> {
    /// The times of the benchmarks that had only a first reading, the largest rise first.
    pub(super) fn rough_readings(&self) -> Option<Block> {
        let times = self.report.rough.iter().filter_map(|benchmark| {
            Some(Line {
                index: 0,
                benchmark,
                row: benchmark.rows.first()?,
                standing: Standing::Rough,
            })
        });
        let mut times = Vec::from_iter(times);
        times.sort_by(|a, b| b.row.worst_case.total_cmp(&a.row.worst_case));
        let most = if self.is_verbose {
            usize::MAX
        } else {
            MOST_ROWS
        };
        let table = self.table(&Vec::from_iter(times.iter().take(most)), false);
        let heading = match times.len() > most {
            true => format!(
                "Rough first readings, {most} of {} (-v has all)",
                times.len()
            ),
            false => "Rough first readings".to_owned(),
        };
        (!times.is_empty()).then(|| Block::section(heading, table))
    }

    /// The table of `lines`, and how to read its plots.
    pub(super) fn table(&self, lines: &[&Line], has_geomean: bool) -> Vec<Block> {
        if lines.is_empty() {
            return Vec::new();
        }
        let sides = match self.report.is_versus {
            true => self.report.sides.each_ref().map(|side| side.label.as_str()),
            false => Both::new("base", "head"),
        };
        let has_sources = lines.iter().any(|it| it.benchmark.sources != Sources::Same);
        // Each with how soon it gives way to a long name, and whether this table has it.
        let columns = [
            ("benchmark", Kind::Name, 0, true),
            ("base's source", Kind::Words, 0, has_sources),
            ("unit", Kind::Words, 0, true),
            (sides.base, Kind::Number, 1, true),
            (sides.head, Kind::Number, 1, true),
            ("change", Kind::Change, 0, true),
            ("99% interval", Kind::Number, 2, true),
            ("N", Kind::Number, 3, self.is_verbose),
            ("verdict", Kind::Words, 0, true),
        ];
        let row = |cells: [Text; 9]| {
            let present = cells.into_iter().zip(columns).filter(|(_, it)| it.3);
            document::Row::new(present.map(|(cell, _)| cell))
        };
        let intervals = Intervals::new(lines.iter().map(|line| line.row.change));
        let rows = lines.iter().map(|line| document::Row {
            fails: line.standing == Standing::Fails,
            plot: Some(intervals.plot(line.row.change, line.standing.tone())),
            ..row(self.cells(line))
        });
        let geomean = self.report.geomean().filter(|_| has_geomean).map(|change| {
            let change = percent(change);
            let is_whole = self.report.shard.is_none()
                && self.report.errors.is_empty()
                && self.report.unmeasured.is_empty();
            let name = if is_whole {
                "geomean of all"
            } else {
                "geomean of those measured"
            };
            row([name, "", "sec/op", "", "", &change, "", "", ""].map(Text::from))
        });
        let column = |(heading, kind, spare, _)| Column {
            spare,
            ..Column::new(heading, kind)
        };
        let table = Table {
            columns: Vec::from_iter(columns.into_iter().filter(|it| it.3).map(column)),
            rows: rows.collect(),
            total: geomean,
            ..Table::default()
        };
        vec![Block::Table(table), guide(&intervals.guide())]
    }

    fn cells(&self, line: &Line) -> [Text; 9] {
        let (Both { base, head }, tone) = (line.values(), line.standing.tone());
        let source = match line.benchmark.sources {
            Sources::Same => "",
            Sources::Own => "its own",
            Sources::Head => "the head's",
            Sources::Profile => "head's profile",
        };
        let verdict = match line.standing < Standing::Same {
            true => Text::strong(self.verdict(line)),
            false => self.verdict(line).into(),
        };
        [
            Text::name(line.name()).linked(self.profile_id(line).map(Link::Anchor)),
            source.into(),
            line.unit().into(),
            base.into(),
            head.into(),
            Text::from(percent(line.row.change.center)).toned(tone),
            match line.standing {
                Standing::Rough => String::new(),
                _ => interval(line.row),
            }
            .into(),
            line.benchmark.iterations.to_string().into(),
            verdict.toned(tone),
        ]
    }

    pub(super) fn verdict(&self, line: &Line) -> String {
        let verdict = line.row.verdict;
        let words = match line.standing {
            // The threshold of a step is the search's own.
            _ if self.step.is_some() && verdict != Verdict::Same => verdict.word(),
            Standing::Fails => return format!("worse, fails at {}%", line.row.threshold),
            Standing::InDoubt => "in doubt",
            Standing::Accepted => "accepted",
            Standing::Undecided if verdict == Verdict::Worse => "worse, undecided",
            Standing::Undecided => "undecided",
            Standing::Unchanged => "unchanged",
            Standing::Rough => "rough",
            Standing::Worse | Standing::Better | Standing::Same => verdict.word(),
        };
        words.to_owned()
    }
}

pub(in crate::render) fn interval(row: &Row) -> String {
    match row.is_exact {
        true => "exact".to_owned(),
        false => range(row.change),
    }
}

pub(in crate::render) fn range(change: Interval) -> String {
    match change.low.is_infinite() && change.low == change.high {
        true => "from zero".to_owned(),
        false => format!("{} to {}", percent(change.low), percent(change.high)),
    }
}
