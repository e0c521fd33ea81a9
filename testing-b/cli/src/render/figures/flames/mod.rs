//! Flame graphs, plain and differential, as data for `flames.js` to draw.
//!
//! A page asks [`Flames`] for panels, and puts the list that it gets into a `data-panels` attribute
//! within [`Flames::figure`]. The script then fills that element, or for an `<option>` the element `#view`.

mod merge;

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, PreEscaped, html};
use serde::Serialize;

use self::merge::{MergedFrame, merge};
use crate::model::{Both, FlameGraph};
use crate::render::document::Block;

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
    unit: &'a str,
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
        let differences = graphs
            .chunk_by(|a, b| a.metric == b.metric)
            .flat_map(|alike| {
                let pairs = alike[1..].iter().map(|&later| vec![alike[0], later]);
                pairs.filter(|pair| are_of_one_program(pair[0], pair[1]))
            });
        for sides in differences.chain(graphs.iter().map(|&graph| vec![graph])) {
            let files = sides.iter().map(|graph| graph.file.as_str()).collect();
            let source = (describe(sides[0]).1, files);
            by_source.entry(source).or_default().push(sides);
        }
        let indexes = by_source.values().map(|graphs| self.add(graphs, true));
        Vec::from_iter(indexes).join(",")
    }

    /// One differential panel, without the list of functions, for a page that has a better one.
    pub(in crate::render) fn difference(graphs: &'a Both<FlameGraph>) -> Block {
        let mut flames = Self::default();
        let panel = flames.add(&[graphs.iter().collect()], false);
        flames.figure(html! { div data-panels=(panel) {} })
    }

    /// `content` with the data of the panels that it names.
    pub(in crate::render) fn figure(self, content: Markup) -> Block {
        let functions = Vec::from_iter(self.functions);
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
        let iterations = |graph: &FlameGraph| graph.iterations.filter(|count| *count > 0);
        let basis = match sides.iter().all(|graph| iterations(graph).is_some()) {
            // What is in use at one moment does not add up over a run.
            _ if sides[0].metric.starts_with("inuse_") => Basis::Total,
            true => Basis::Iteration,
            false if sides.len() == 1 => Basis::Total,
            false => Basis::Share,
        };
        let divisor = |graph: &&FlameGraph| match basis {
            Basis::Total => 1.0,
            Basis::Iteration => iterations(graph).unwrap_or(1) as f64,
            Basis::Share => graph.frames.first().map_or(1, |root| root.total.max(1)) as f64,
        };
        let listed = |merged: MergedFrame<'a>| {
            let function = (&*merged.frame.function, merged.frame.is_users);
            let function = self.functions.insert_full(function).0;
            (function, merged.frame.depth, merged.totals)
        };
        Graph {
            metric: describe(sides[0]).2,
            unit: &sides[0].unit,
            basis,
            divisors: sides.iter().map(divisor).collect(),
            frames: merge(sides).into_iter().map(listed).collect(),
        }
    }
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
