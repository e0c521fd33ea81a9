//! The report: one page with tables, plots and flame graphs.

mod axis;
mod curves;
mod flames;
mod page;
mod strip;
mod tables;

pub(crate) use page::page;

use super::escape::html;
use super::number::brief;
use crate::profile::FlameGraph;
use crate::stats::{Levels, Table};

/// How many series colours `page.css` has.
const COLORS: usize = 8;

pub(crate) fn report(tables: &[Table], levels: Levels, graphs: &[FlameGraph]) -> String {
    let colors = Colors::new(tables);
    let profiled = flames::Benchmarks::new(graphs);
    let percent = brief(levels.confidence * 100.0, 6);
    let sections = [
        (
            "results",
            "Results",
            format!(
                "Medians with {percent}% confidence intervals; ~ may be noise (p > {}). \
                 Dots are samples, the bar is the median and the band its interval.",
                levels.alpha
            ),
            tables::section(tables, &colors, &profiled),
        ),
        (
            "curves",
            "Curves",
            "Medians over each numeric part of a benchmark's name, and over the CPU count."
                .to_owned(),
            curves::section(tables, &colors),
        ),
        (
            "profiles",
            "Profiles",
            "Callers stand above what they call, and width is cost. Click a frame to zoom in."
                .to_owned(),
            flames::section(graphs, &profiled),
        ),
    ];
    let (mut links, mut body) = (String::new(), String::new());
    for (id, title, guide, content) in sections.iter().filter(|section| !section.3.is_empty()) {
        links += &format!(r##"<a href="#{id}">{title}</a>"##);
        body += &format!(
            "<h2 id=\"{id}\">{title}</h2>\n<p class=\"muted\">{}</p>\n{content}\n",
            html(guide)
        );
    }
    page("Benchmark report", &format!("<nav>{links}</nav>\n{body}"))
}

/// Gives a column the same colour all over the page.
struct Colors(indexmap::IndexSet<Vec<String>>);

impl Colors {
    fn new(tables: &[Table]) -> Self {
        let columns = tables.iter().flat_map(|table| &table.columns);
        Self(columns.map(|column| column.values.clone()).collect())
    }

    fn of(&self, table: &Table, column: usize) -> usize {
        // Grey suits a base, but not a column that stands alone.
        let first = usize::from(self.0.len() == 1);
        (first
            + self
                .0
                .get_index_of(&table.columns[column].values)
                .unwrap_or(0))
            % COLORS
    }
}

fn swatch(color: usize, label: &str) -> String {
    format!(
        r#"<span class="swatch s{color}"></span>{}"#,
        wrappable(label)
    )
}

/// A name or a path as HTML that breaks into lines at its slashes.
fn wrappable(text: &str) -> String {
    html(text).replace('/', "/<wbr>")
}
