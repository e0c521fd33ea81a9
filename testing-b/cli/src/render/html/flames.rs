//! Embeds flame graphs as data for `flames.js` to draw.

use indexmap::IndexSet;
use serde_json::json;

use crate::benchfmt::name::split_procs;
use crate::profile::FlameGraph;

/// The benchmarks that have a profile, named as the tables name them.
pub(super) struct Benchmarks<'a>(IndexSet<&'a str>);

impl<'a> Benchmarks<'a> {
    pub(super) fn new(graphs: &'a [FlameGraph]) -> Self {
        Self(graphs.iter().map(display_name).collect())
    }

    /// The fragment that makes the page show the profiles of a row.
    pub(super) fn anchor(&self, row: &str) -> Option<String> {
        let index = self
            .0
            .get_index_of(row)
            .or_else(|| self.0.get_index_of(split_procs(row).0))?;
        Some(format!("profile-{index}"))
    }
}

fn display_name(graph: &FlameGraph) -> &str {
    match &graph.benchmark {
        Some(name) => name.strip_prefix("Benchmark").unwrap_or(name),
        None => "Samples without a benchmark label",
    }
}

pub(super) fn section(graphs: &[FlameGraph], benchmarks: &Benchmarks) -> String {
    if graphs.is_empty() {
        return String::new();
    }
    let mut functions: IndexSet<&str> = IndexSet::new();
    let mut listed = Vec::new();
    for graph in graphs {
        let frames = graph.frames.iter().map(|frame| {
            (
                functions.insert_full(&frame.function).0,
                frame.depth,
                frame.total,
            )
        });
        listed.push(json!({
            "benchmark": benchmarks.0.get_index_of(display_name(graph)),
            "file": graph.file,
            "metric": graph.metric,
            "unit": graph.unit,
            "frames": frames.collect::<Vec<_>>(),
        }));
    }
    let data = json!({
        "benchmarks": Vec::from_iter(&benchmarks.0),
        "functions": Vec::from_iter(functions),
        "graphs": listed,
    });
    // Only `<` can end a script element early, and in JSON it stands only inside strings.
    let data = data.to_string().replace('<', "\\u003c");
    format!(
        r#"<noscript><p>The flame graphs need JavaScript.</p></noscript>
<div class="controls">
<select id="benchmark" aria-label="Benchmark"></select>
<input id="search" type="search" placeholder="Find a function" aria-label="Find a function">
</div>
<div id="panels"></div>
<script id="profile-data" type="application/json">{data}</script>
<script type="module">
{}</script>"#,
        include_str!("flames.js")
    )
}
