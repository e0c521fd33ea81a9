//! `top`: a benchmark's costliest functions, or their source with the cost of each line.

use std::collections::BTreeSet;

use super::document::{Block, Document, Kind, Row, Table};
use super::format::{View, text};
use super::number::scaled;
use crate::profile::costs::{self, Cost};
use crate::profile::source::Source;
use crate::profile::{Benchmark, Profile};

/// The lines shown before and after one that has a cost.
const CONTEXT: u32 = 3;

/// One metric of one benchmark.
pub(crate) struct Costs<'a> {
    pub(crate) name: String,
    pub(crate) profile: &'a Profile,
    pub(crate) benchmark: &'a Benchmark,
    pub(crate) metric: usize,
    /// The cost of all of its samples.
    pub(crate) whole: f64,
}

/// A section for each benchmark.
#[derive(Default)]
pub(crate) struct Top(Document);

impl Top {
    /// Adds a table of the first `most` functions.
    pub(crate) fn add_functions(&mut self, costs: &Costs, functions: &[(&str, Cost)], most: usize) {
        let rows = functions.iter().take(most);
        let mut table = costs.table(rows.map(|(name, cost)| costs.row(*cost, name)));
        let rest = functions.len().saturating_sub(most);
        (table.footnotes).extend((rest > 0).then(|| format!("{rest} more; -n=0 shows all")));
        self.add(costs, vec![Block::Table(table)]);
    }

    /// Adds each function's lines.
    pub(crate) fn add_listings(&mut self, costs: &Costs, functions: &[(&str, Cost)]) {
        let listing = |(name, cost): &(&str, Cost)| {
            let rows = [costs.row(*cost, name)].into_iter();
            Block::Table(costs.table(rows.chain(costs.lines_of(name))))
        };
        self.add(costs, functions.iter().map(listing).collect());
    }

    fn add(&mut self, costs: &Costs, blocks: Vec<Block>) {
        self.0.blocks.push(Block::section(costs.heading(), blocks));
    }

    /// Empty if no function was added.
    pub(crate) fn text(&self) -> String {
        text::write(&self.0, &View::WHOLE)
    }
}

impl Costs<'_> {
    fn heading(&self) -> String {
        let metric = &self.profile.metrics[self.metric].name;
        let whole = self.amount(self.whole);
        let mut heading = format!("{}: {metric} {whole}{}", self.name, self.each());
        // The number of samples says how far the shares can be trusted.
        if let ("cpu", Some(samples)) = (&**metric, self.profile.metric_named("samples")) {
            heading += &format!(", {} samples", costs::whole(self.benchmark, samples));
        }
        heading
    }

    fn table(&self, rows: impl Iterator<Item = Row>) -> Table {
        let [own, total] = ["own", "total"].map(|name| format!("{name}{}", self.each()));
        let numbers = [&own, "", &total, ""].map(|heading| (heading, Kind::Number));
        Table::new(numbers.into_iter().chain([("function", Kind::Name)]), rows)
    }

    fn row(&self, cost: Cost, words: &str) -> Row {
        let cells = [cost.own, cost.total].map(|cost| {
            if cost == 0.0 {
                return [".".to_owned(), String::new()];
            }
            let share = 100.0 * cost / self.whole;
            [self.amount(cost), format!("{share:.1}%")]
        });
        Row::new(cells.into_iter().flatten().chain([words.to_owned()]))
    }

    fn lines_of(&self, function: &str) -> Vec<Row> {
        let lines = costs::by_line(self.profile, self.benchmark, self.metric, function);
        let files: BTreeSet<&str> = lines.keys().map(|&(file, _)| file).collect();
        let remark = |words: &str| Row::new(["", "", "", "", words]);
        let mut rows = Vec::new();
        for file in files {
            let source = Source::read(file.as_ref());
            rows.push(match (file, &source) {
                ("", _) => remark("no debug info says where this code is"),
                (_, Ok(_)) => remark(file),
                (_, Err(error)) => remark(&format!("{file} (cannot be read: {error})")),
            });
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
                rows.push(match line {
                    0 => self.row(cost, "    ?  (no line)"),
                    _ => self.row(cost, &format!("{line:5}  {code}")),
                });
                let next = shown.range(line..).nth(1);
                if line > 0 && next.is_some_and(|next| next - line > 1) {
                    rows.push(remark("  ..."));
                }
            }
        }
        rows
    }

    /// What is still in use at the end does not grow with the iterations, unless it leaks.
    fn iterations(&self) -> Option<u64> {
        let is_level = self.profile.metrics[self.metric].name.starts_with("inuse_");
        self.benchmark.iterations.filter(|_| !is_level)
    }

    fn each(&self) -> &'static str {
        self.iterations().map_or("", |_| "/op")
    }

    fn amount(&self, cost: f64) -> String {
        let cost = cost / self.iterations().unwrap_or(1) as f64;
        match &*self.profile.metrics[self.metric].unit {
            "nanoseconds" => scaled(cost / 1e9, "sec") + "s",
            "bytes" => scaled(cost, "B") + "B",
            _ => scaled(cost, ""),
        }
    }
}
