//! The page of `cargo testb report`: what changed, and then tables, curves and flame graphs.

mod curves;
mod profiles;
mod strip;
mod summary;
mod tables;

use std::collections::HashSet;
use std::convert::Infallible;

use indexmap::IndexSet;

use self::profiles::Profiles;
use super::parts;
use crate::profile::FlameGraph;
use crate::render::escape::html;
use crate::render::number::brief;
use crate::results::stats::{Levels, Table, configs};

/// How many series colours `page.css` has.
const COLORS: usize = 8;
/// With more keys than this that vary, a group's heading has only those that have just changed.
const MOST_VARYING_KEYS: usize = 8;
const TIME: &str = "sec/op";
/// The time over again, for a benchmark that says how many bytes it handles.
const THROUGHPUT: &str = "B/s";

pub(crate) struct Report<'a> {
    pub(crate) tables: &'a [Table],
    pub(crate) levels: Levels,
    pub(crate) notes: &'a [String],
    pub(crate) graphs: &'a [FlameGraph],
}

/// The tables of one configuration, one for each unit.
struct Group<'a> {
    /// The place of its first table among all.
    first: usize,
    tables: &'a [Table],
    package: &'a str,
    /// The keys and values that set it apart from the other groups.
    settings: Vec<(&'a str, &'a str)>,
}

impl Report<'_> {
    pub(crate) fn page(&self) -> String {
        let (common, groups) = groups(self.tables);
        let colors = Colors::new(self.tables);
        let profiles = Profiles::new(self.graphs, &groups);
        let reading = format!(
            "Medians with {}% confidence intervals; ~ may be noise (p > {}). \
             Dots are samples, the bar is the median and the band its interval.",
            brief(self.levels.confidence * 100.0, 6),
            self.levels.alpha
        );
        let sections = [
            (
                "Results",
                reading.as_str(),
                tables::all(&groups, &colors, &profiles),
            ),
            (
                "Curves",
                "Medians over each numeric part of a benchmark's name, and over the CPU count.",
                curves::all(&groups, &colors),
            ),
            ("Profiles", super::flames::GUIDE, profiles.html()),
        ];
        let (mut links, mut body) = (String::new(), String::new());
        for (title, guide, content) in sections.iter().filter(|section| !section.2.is_empty()) {
            links += &parts::link(title, Some(&title.to_lowercase()));
            body += &parts::section(title, guide, content);
        }
        let top = [
            format!("<nav>{links}</nav>\n"),
            chips(&common),
            summary::of(&groups),
            parts::notes(self.notes),
        ];
        super::page("Benchmark report", &(top.concat() + &body))
    }
}

/// The settings that all tables share, and the groups.
fn groups(tables: &[Table]) -> (Vec<(&str, &str)>, Vec<Group<'_>>) {
    fn changed(table: &Table) -> impl Iterator<Item = (&str, &str)> {
        (table.changed_config.iter()).map(|(key, value)| (key.as_str(), value.as_str()))
    }
    let later_changes = tables.iter().skip(1).flat_map(changed);
    let varying: HashSet<&str> = later_changes.map(|(key, _)| key).collect();
    let all = Vec::from_iter(tables.iter().take(1).flat_map(changed));
    let (own, common): (Vec<_>, Vec<_>) = all.iter().partition(|(key, _)| varying.contains(key));
    let (mut groups, mut first) = (Vec::new(), 0);
    let Ok(()) = configs(tables, |config, tables| {
        let settings = match own.len() {
            0..=MOST_VARYING_KEYS => own.iter().map(|&(key, _)| (key, config[key])).collect(),
            _ => changed(&tables[0])
                .filter(|(key, _)| varying.contains(key))
                .collect(),
        };
        groups.push(Group {
            first,
            tables,
            package: config.get("pkg").copied().unwrap_or_default(),
            settings,
        });
        first += tables.len();
        Ok::<(), Infallible>(())
    });
    (common, groups)
}

impl Group<'_> {
    /// The id of a row of one of its tables.
    fn row_id(&self, table: usize, row: usize) -> String {
        format!("row-{}-{row}", self.first + table)
    }
}

fn chips(settings: &[(&str, &str)]) -> String {
    let set = settings.iter().filter(|(_, value)| !value.is_empty());
    let chips = String::from_iter(set.map(|(key, value)| {
        format!(
            r#"<span><span class="muted">{}</span> {}</span>"#,
            html(key),
            html(value)
        )
    }));
    match chips.is_empty() {
        true => chips,
        false => format!("<div class=\"chips\">{chips}</div>\n"),
    }
}

/// Gives a column the same colour all over the page.
struct Colors<'a>(IndexSet<&'a [String]>);

impl<'a> Colors<'a> {
    fn new(tables: &'a [Table]) -> Self {
        let columns = tables.iter().flat_map(|table| &table.columns);
        Self(columns.map(|column| column.values.as_slice()).collect())
    }

    fn of(&self, table: &Table, column: usize) -> usize {
        // Grey suits a base, but not a column that stands alone.
        let first = usize::from(self.0.len() == 1);
        let index = self.0.get_index_of(table.columns[column].values.as_slice());
        (first + index.unwrap_or(0)) % COLORS
    }
}
