//! One self-contained page, with each interval drawn beside its figures.

use super::{HEADINGS, Row, conclusion, notes, rows, title};
use crate::diff::{Comparison, Report, Verdict};
use crate::render::escape::html;

/// Half of a plot's width, in pixels.
const ARM: f64 = 100.0;
/// The plots share one scale, which reaches between these two percentages.
const REACH: (f64, f64) = (3.0, 25.0);

pub(crate) fn page(report: &Report) -> String {
    let mut body = format!(
        "<p class=\"muted\">{}</p>\n<h2>{}</h2>\n",
        html(&title(report)),
        conclusion(report)
    );
    let rows = rows(report);
    if !rows.is_empty() {
        body += &table(&rows);
    }
    for note in notes(report) {
        body += &format!("<p>{}</p>\n", html(&note));
    }
    for error in &report.errors {
        body += &format!("<pre class=\"card\">Error: {}</pre>\n", html(error));
    }
    crate::render::html::page("Benchmark comparison", &body)
}

fn table(rows: &[Row<'_>]) -> String {
    let ends =
        (rows.iter()).flat_map(|row| [row.comparison.change.low, row.comparison.change.high]);
    let reach = (ends.filter(|end| end.is_finite()).map(f64::abs))
        .fold(REACH.0, f64::max)
        .min(REACH.1)
        .ceil();
    let [first, others @ ..] = HEADINGS;
    let mut table = format!(
        "<div class=\"card\"><table>\n<thead><tr><th class=\"name\">{first}</th><th>{}</th>\
         <th class=\"plot\">-{reach}% to +{reach}%</th></tr></thead>\n<tbody>\n",
        others.join("</th><th>")
    );
    for row in rows {
        let [name, cells @ .., verdict] = row.cells.each_ref().map(|cell| html(cell));
        table += &format!(
            "<tr><th class=\"name\">{name}</th><td>{}</td><td><span class=\"{}\">{verdict}</span></td>\
             <td class=\"plot\">{}</td></tr>\n",
            cells.join("</td><td>"),
            row.comparison.verdict.word(),
            plot(row.comparison, reach)
        );
    }
    table + "</tbody></table></div>\n"
}

fn plot(comparison: &Comparison, reach: f64) -> String {
    let change = comparison.change;
    let [low, center, high] = [change.low, change.center, change.high]
        .map(|percent| (percent / reach).clamp(-1.0, 1.0) * (ARM - 4.0) + ARM);
    let color = match comparison.verdict {
        Verdict::Same => "s0",
        changed => changed.word(),
    };
    format!(
        "<svg width=\"{}\" height=\"18\" style=\"--series: var(--{color})\" aria-hidden=\"true\">\
         <path class=\"rule\" d=\"M{ARM} 0v18\"/><path class=\"center\" d=\"M{low:.1} 9H{high:.1}\"/>\
         <circle cx=\"{center:.1}\" cy=\"9\" r=\"3\"/></svg>",
        2.0 * ARM
    )
}
