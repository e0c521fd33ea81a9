//! The columns of `top`: own and total cost, for each iteration where the profile has their number.

use crate::profile::costs::{self, Cost};
use crate::profile::{Benchmark, Profile};
use crate::render::number::scaled;

/// One metric of one benchmark.
pub(super) struct Table<'a> {
    pub(super) profile: &'a Profile,
    pub(super) benchmark: &'a Benchmark,
    pub(super) metric: usize,
    whole: f64,
}

impl<'a> Table<'a> {
    pub(super) fn new(profile: &'a Profile, benchmark: &'a Benchmark, metric: usize) -> Self {
        Self {
            profile,
            benchmark,
            metric,
            whole: costs::whole(benchmark, metric),
        }
    }

    /// The costliest first.
    pub(super) fn functions(&self) -> Vec<(&'a str, Cost)> {
        let functions = costs::by_function(self.profile, self.benchmark, self.metric);
        let mut functions = Vec::from_iter(functions);
        functions
            .sort_by(|(_, a), (_, b)| b.own.total_cmp(&a.own).then(b.total.total_cmp(&a.total)));
        functions
    }

    pub(super) fn heading(&self, name: &str) -> String {
        let metric = &self.profile.metrics[self.metric].name;
        let mut heading = format!("{name}: {metric} {}", self.amount(self.whole));
        if self.iterations().is_some() {
            heading += "/op";
        }
        // The number of samples says how far the shares can be trusted.
        if let ("cpu", Some(samples)) = (&**metric, self.profile.metric_named("samples")) {
            heading += &format!(", {} samples", costs::whole(self.benchmark, samples));
        }
        printable(&heading)
    }

    pub(super) fn column_names(&self, last: &str) -> String {
        let each = self.iterations().map_or("", |_| "/op");
        let [own, total] = ["own", "total"].map(|name| format!("{name}{each}"));
        format!("{own:>10} {:6} {total:>10} {:6}  {last}\n", "", "")
    }

    pub(super) fn row(&self, cost: Cost, text: &str) -> String {
        let [own, total] = [cost.own, cost.total].map(|cost| {
            if cost == 0.0 {
                return format!("{:>10} {:6}", ".", "");
            }
            let share = 100.0 * cost / self.whole;
            format!("{:>10} {share:5.1}%", self.amount(cost))
        });
        format!("{own} {total}  {}", printable(text).trim_end()) + "\n"
    }

    /// What is still in use at the end does not grow with the iterations, unless it leaks.
    fn iterations(&self) -> Option<u64> {
        let is_level = self.profile.metrics[self.metric].name.starts_with("inuse_");
        self.benchmark.iterations.filter(|_| !is_level)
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

/// Keeps a name or a line of source from steering the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, " ")
}
