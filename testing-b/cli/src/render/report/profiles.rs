//! The report's profiles: a view for each benchmark, and which view a table's row leads to.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use maud::html;

use super::Group;
use crate::model::FlameGraph;
use crate::render::document::{Block, Kind, Link, Row, Table, Text};
use crate::render::figures::flames::{self, Flames};
use crate::render::format::percent_encoded;
use crate::render::number::{Scale, change, percent};
use crate::results::benchfmt::name::{PREFIX, split_procs};

/// A benchmark's package, or nothing if its profile does not say, and its name as the tables have it.
type View<'a> = (&'a str, &'a str);

pub(super) struct Profiles<'a> {
    views: IndexMap<View<'a>, Vec<&'a FlameGraph>>,
    /// The packages, of the tables and of the profiles, that have a benchmark of each name.
    packages: HashMap<&'a str, HashSet<&'a str>>,
}

impl<'a> Profiles<'a> {
    pub(super) fn new(graphs: &'a [FlameGraph], groups: &[Group<'a>]) -> Self {
        let mut views: IndexMap<View, Vec<&FlameGraph>> = IndexMap::new();
        let mut packages: HashMap<&str, HashSet<&str>> = HashMap::new();
        for graph in graphs {
            let known = packages.entry(name(graph)).or_default();
            known.extend(graph.package.as_deref());
        }
        for graph in graphs {
            // A profile that does not say its package is taken for that of its only namesake.
            let known = &packages[name(graph)];
            let only = known.iter().next().filter(|_| known.len() == 1).copied();
            let package = graph.package.as_deref().or(only).unwrap_or_default();
            views.entry((package, name(graph))).or_default().push(graph);
        }
        for group in groups.iter().filter(|group| !group.package.is_empty()) {
            for row in group.tables.iter().flat_map(|table| &table.rows) {
                for name in [row.label.as_str(), split_procs(&row.label).0] {
                    if let Some(known) = packages.get_mut(name) {
                        known.insert(group.package);
                    }
                }
            }
        }
        Self { views, packages }
    }

    /// The id of the view of a row's benchmark. None, if it might be another package's.
    pub(super) fn id_of(&self, package: &str, row: &str) -> Option<String> {
        let of_name = |name: &str| {
            let known = self.packages.get(name)?;
            let mut candidates = Vec::from_iter((!package.is_empty()).then_some(package));
            if known.len() <= 1 {
                candidates.extend(known.iter().copied().chain([""]));
            }
            let is_shown = |package: &&str| self.views.contains_key(&(*package, name));
            Some(id((candidates.into_iter().find(is_shown)?, name)))
        };
        of_name(row).or_else(|| of_name(split_procs(row).0))
    }

    /// How each benchmark's cost differs from one profile to another, the largest rise first.
    pub(super) fn changes(&self) -> Block {
        let mut rows = Vec::new();
        for (&view, graphs) in &self.views {
            // The number of samples only repeats the time.
            let pairs = flames::pairs(graphs).into_iter();
            for pair in pairs.filter(|pair| pair.base.metric != "samples") {
                let name = Text::name(view.1).linked(Some(Link::Anchor(id(view))));
                let name = name.aside(format!("{} → {}", pair.base.file, pair.head.file));
                let Some((unit, costs)) = flames::costs(pair) else {
                    continue;
                };
                let (scale, change) = (Scale::common(costs, &unit), change(costs));
                let figures = [
                    scale.format(costs.base),
                    scale.format(costs.head),
                    percent(change),
                ];
                let figures = figures.map(|figure| Text::from(format!("≈{figure}")));
                rows.push((
                    change,
                    Row::new([name, unit.into()].into_iter().chain(figures)),
                ));
            }
        }
        rows.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let columns = [
            ("benchmark", Kind::Name),
            ("unit", Kind::Words),
            ("before", Kind::Number),
            ("after", Kind::Number),
            ("change", Kind::Change),
        ];
        let caption = Text::from("From one profile to the other");
        Block::Table(Table {
            caption: Some(
                caption.aside("estimated (≈) from samples, and not tested against noise"),
            ),
            ..Table::new(columns, rows.into_iter().map(|(_, row)| row))
        })
    }

    /// A list to choose a benchmark from, and the place of its graphs.
    pub(super) fn figure(&self) -> Option<Block> {
        let (first_package, _) = self.views.first()?.0;
        let names_packages = self.views.keys().any(|view| view.0 != *first_package);
        let mut flames = Flames::default();
        let content = html! {
            #anchors { @for view in self.views.keys() { span id=(id(*view)) tabindex="-1" {} } }
            label.controls {
                "Benchmark "
                select #benchmark autocomplete="off" {
                    @for (&(package, name), graphs) in &self.views {
                        option value=(id((package, name))) data-panels=(flames.panels(graphs)) {
                            (name)
                            @if names_packages && !package.is_empty() { " (" (package) ")" }
                        }
                    }
                }
            }
            #view tabindex="-1" role="group" {}
        };
        Some(flames.figure(content))
    }
}

fn name(graph: &FlameGraph) -> &str {
    match &graph.benchmark {
        Some(name) => name.strip_prefix(PREFIX).unwrap_or(name),
        None => "Samples without a benchmark label",
    }
}

/// Spelt from the names, so that an address still holds for a page that was written again.
fn id((package, name): View) -> String {
    percent_encoded(&format!("profile:{package}:{name}"))
}
