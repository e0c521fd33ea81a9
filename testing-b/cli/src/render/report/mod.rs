//! The page of `cargo testb report`: what changed, and then tables, curves and flame graphs.

mod curves;
mod profiles;
mod summary;
mod tables;

use std::collections::HashSet;
use std::convert::Infallible;

use indexmap::IndexSet;

use self::profiles::Profiles;
use super::document::{Block, Document, Link, Text};
use super::figures::{COLORS, flames, guide};
use super::format::{View, html};
use super::number::brief;
use crate::model::FlameGraph;
use crate::results::stats::{Levels, Table, configs};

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
        html::write(&self.document(), &View::default())
    }

    fn document(&self) -> Document {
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
            ("Profiles", flames::GUIDE, Vec::from_iter(profiles.figure())),
        ];
        let (mut links, mut body) = (Text::default(), Vec::new());
        for (title, reading, mut blocks) in sections.into_iter().filter(|it| !it.2.is_empty()) {
            let id = title.to_lowercase();
            let between = if body.is_empty() { "" } else { " · " };
            links = links + between + Text::from(title).linked(Some(Link::Anchor(id.clone())));
            blocks.insert(0, guide(reading));
            body.push(Block::Section {
                id: Some(id),
                heading: title.into(),
                blocks,
            });
        }
        let top = [
            Block::Paragraph(links),
            settings(&common),
            summary::changes(&groups),
            profiles.changes(),
            Block::list(self.notes.iter().cloned()),
        ];
        Document {
            title: summary::title(&groups, self.graphs),
            conclusion: summary::counts(&groups),
            blocks: top.into_iter().chain(body).collect(),
            annotations: Vec::new(),
        }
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

fn settings(settings: &[(&str, &str)]) -> Block {
    let owned = |&(key, value): &(&str, &str)| (key.to_owned(), value.to_owned());
    Block::Settings(settings.iter().map(owned).collect())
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
