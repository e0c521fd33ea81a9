//! Flame graphs, plain and differential, as data for `flames.js` to draw.
//!
//! A page asks [`Flames`] for panels, and puts the list that it gets into a `data-panels` attribute
//! within [`Flames::figure`]. The script then fills that element, or for an `<option>` the element `#view`.

mod merge;

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use self::merge::{MergedFrame, merge};
use crate::model::names::is_harness;
use crate::model::unit::Unit;
use crate::model::{Both, FlameGraph, Row};
use crate::render::document::Block;
use crate::render::number::Prefixes;

pub(crate) const SCRIPT: &str = include_str!("flames.js");
pub(crate) const GUIDE: &str = "Callers stand above what they call, and width is cost. Click a \
    frame to zoom in. On the keyboard, the arrows move, Enter zooms in and Escape zooms out.";

/// pprof's sample types, the most useful first: each with its panel and its label.
const METRICS: [(&str, &str, &str); 6] = [
    ("cpu", "CPU", "time"),
    ("samples", "CPU", "samples"),
    ("alloc_space", "Heap", "bytes allocated"),
    ("alloc_objects", "Heap", "allocations"),
    ("inuse_space", "Heap", "bytes in use"),
    ("inuse_objects", "Heap", "objects in use"),
];

/// The graphs of one page. `flames.js` describes the same fields.
#[derive(Default)]
pub(crate) struct Flames<'a> {
    /// Each with whether it is the user's.
    functions: IndexSet<(&'a str, bool)>,
    panels: Vec<Panel<'a>>,
}

#[derive(Serialize)]
struct Panel<'a> {
    kind: &'static str,
    files: Vec<&'a str>,
    listed: bool,
    graphs: Vec<Graph<'a>>,
}

#[derive(Serialize)]
struct Graph<'a> {
    metric: &'a str,
    unit: String,
    prefixes: Prefixes,
    basis: Basis,
    divisors: Vec<f64>,
    frames: Vec<(usize, usize, Vec<i64>)>,
}

/// What a graph's totals are divided by.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Basis {
    Total,
    Iteration,
    /// Two profiles of unknown length can be compared by nothing else.
    Share,
}

impl<'a> Flames<'a> {
    /// Panels for the graphs of one benchmark: how each later file differs from the first of its
    /// kind, and then each file by itself.
    pub(crate) fn panels(&mut self, graphs: &[&'a FlameGraph]) -> String {
        let mut graphs = graphs.to_vec();
        graphs.sort_by_key(|graph| describe(graph).0);
        let mut by_source: IndexMap<(&str, Vec<&str>), Vec<Vec<&FlameGraph>>> = IndexMap::new();
        let differences = pairs(&graphs).into_iter().map(Vec::from_iter);
        for sides in differences.chain(graphs.iter().map(|&graph| vec![graph])) {
            let files = sides.iter().map(|graph| graph.file.as_str()).collect();
            let source = (describe(sides[0]).1, files);
            by_source.entry(source).or_default().push(sides);
        }
        let indexes = by_source.values().map(|graphs| self.add(graphs, true));
        Vec::from_iter(indexes).join(",")
    }

    /// `content` with the data of the panels that it names.
    pub(in crate::render) fn figure(self, content: Markup) -> Block {
        let described =
            |&(name, is_users): &(&'a str, bool)| (name, is_users, !is_users && is_harness(name));
        let functions = Vec::from_iter(self.functions.iter().map(described));
        let data = serde_json::to_string(&(functions, self.panels)).expect("no map is in it");
        // Only `<` can end a script element early, and in JSON it stands only inside strings.
        let data = PreEscaped(data.replace('<', "\\u003c"));
        Block::Flames(html! {
            .flame-graphs {
                (content)
                noscript { p { "The flame graphs need JavaScript." } }
                script type="application/json" { (data) }
            }
        })
    }

    /// Adds a panel with a graph for each metric, made from one side or from two.
    fn add(&mut self, metrics: &[Vec<&'a FlameGraph>], listed: bool) -> String {
        let panel = Panel {
            kind: describe(metrics[0][0]).1,
            files: metrics[0].iter().map(|graph| graph.file.as_str()).collect(),
            listed,
            graphs: metrics.iter().map(|sides| self.graph(sides)).collect(),
        };
        self.panels.push(panel);
        (self.panels.len() - 1).to_string()
    }

    fn graph(&mut self, sides: &[&'a FlameGraph]) -> Graph<'a> {
        let Measure {
            basis,
            unit,
            divisors,
        } = Measure::of(sides);
        let listed = |merged: MergedFrame<'a>| {
            let function = (&*merged.frame.function, merged.frame.is_users);
            let function = self.functions.insert_full(function).0;
            (function, merged.frame.depth, merged.totals)
        };
        Graph {
            metric: describe(sides[0]).2,
            prefixes: Prefixes::of(&unit),
            unit,
            basis,
            divisors,
            frames: merge(sides).into_iter().map(listed).collect(),
        }
    }
}

/// How the totals of graphs that are drawn together become costs.
struct Measure {
    basis: Basis,
    /// As the tables spell it.
    unit: String,
    divisors: Vec<f64>,
}

impl Measure {
    fn of(sides: &[&FlameGraph]) -> Self {
        let iterations = |graph: &FlameGraph| graph.iterations.filter(|count| *count > 0);
        let basis = match sides.iter().all(|graph| iterations(graph).is_some()) {
            // What is in use at one moment does not add up over a run.
            _ if sides[0].metric.starts_with("inuse_") => Basis::Total,
            true => Basis::Iteration,
            false if sides.len() == 1 => Basis::Total,
            false => Basis::Share,
        };
        let unit = Unit::new(match (&*sides[0].unit, &*sides[0].metric) {
            ("nanoseconds", _) => "ns",
            ("bytes", _) => "B",
            (_, "alloc_objects" | "inuse_objects") => "allocs",
            ("count", metric) => metric,
            (other, _) => other,
        });
        let divisor = |graph: &&FlameGraph| match basis {
            Basis::Total => 1.0 / unit.factor,
            Basis::Iteration => iterations(graph).unwrap_or(1) as f64 / unit.factor,
            Basis::Share => whole(graph).max(1) as f64,
        };
        let each = if basis == Basis::Iteration { "/op" } else { "" };
        Self {
            basis,
            divisors: sides.iter().map(divisor).collect(),
            unit: unit.base + each,
        }
    }
}

fn whole(graph: &FlameGraph) -> i64 {
    graph.frames.first().map_or(0, |root| root.total)
}

/// Each later graph with the first of its metric.
pub(in crate::render) fn pairs<'a>(graphs: &[&'a FlameGraph]) -> Vec<Both<&'a FlameGraph>> {
    let with_first = |(index, &later): (usize, &&'a FlameGraph)| {
        let first = graphs[..index]
            .iter()
            .find(|it| it.metric == later.metric)?;
        are_of_one_program(first, later).then_some(Both::new(*first, later))
    };
    graphs.iter().enumerate().filter_map(with_first).collect()
}

/// The unit of a pair, and each side's cost in it, if both say how many iterations they cover.
pub(in crate::render) fn costs(pair: Both<&FlameGraph>) -> Option<(String, Both<f64>)> {
    let measure = Measure::of(&[pair.base, pair.head]);
    let cost = |graph, side: usize| whole(graph) as f64 / measure.divisors[side];
    let costs = Both::new(cost(pair.base, 0), cost(pair.head, 1));
    (measure.basis == Basis::Iteration).then_some((measure.unit, costs))
}

/// The differential graph of a row that was explained. Its totals are the row's values.
pub(in crate::render) fn of_row(row: &Row) -> Option<Block> {
    let graphs = row.graphs.as_deref()?;
    graphs.iter().find(|graph| whole(graph) > 0)?;
    let mut flames = Flames::default();
    let panel = flames.add(&[graphs.iter().collect()], false);
    // Its costs are in the row's unit, whatever the profiles counted.
    let (graph, unit) = (&mut flames.panels[0].graphs[0], Unit::new(&row.unit));
    let divisor = |it: &FlameGraph| it.iterations.unwrap_or(1) as f64 / unit.factor;
    graph.divisors = graphs.iter().map(divisor).collect();
    graph.prefixes = Prefixes::of(&unit.base);
    graph.unit = unit.base;
    Some(flames.figure(html! { div data-panels=(panel) {} }))
}

/// The rank, the panel and the label of a graph's metric.
fn describe(graph: &FlameGraph) -> (usize, &'static str, &str) {
    match METRICS.iter().position(|known| known.0 == graph.metric) {
        Some(rank) => (rank, METRICS[rank].1, METRICS[rank].2),
        None => (METRICS.len(), "Profile", &graph.metric),
    }
}

/// Profiles that do not say their package may be of two benchmarks that only share a name.
fn are_of_one_program(a: &FlameGraph, b: &FlameGraph) -> bool {
    fn own(graph: &FlameGraph) -> IndexSet<&str> {
        let frames = graph.frames.iter().filter(|frame| frame.is_users);
        frames.map(|frame| &*frame.function).collect()
    }
    (a.package.is_some() && a.package == b.package) || !own(a).is_disjoint(&own(b))
}
