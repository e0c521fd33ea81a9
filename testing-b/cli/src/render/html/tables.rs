//! The comparison tables, with a plot of the samples in each row.

use super::flames::Benchmarks;
use super::{Colors, strip, swatch, wrappable};
use crate::benchfmt::unit::Better;
use crate::render::escape::html;
use crate::render::number::scaled;
use crate::render::phrases::{self, Footnotes};
use crate::stats::{Change, Comparison, Row, Table};

pub(super) fn section(tables: &[Table], colors: &Colors, profiled: &Benchmarks) -> String {
    let mut out = String::new();
    for group in tables.chunk_by(|_, b| b.changed_config.is_empty()) {
        out += &chips(&group[0]);
        out.extend(group.iter().map(|table| card(table, colors, profiled)));
    }
    out
}

pub(super) fn chips(table: &Table) -> String {
    let chip = |(key, value): &(String, String)| {
        format!(
            r#"<span><span class="muted">{}</span> {}</span>"#,
            html(key),
            html(value)
        )
    };
    let chips: String = table
        .changed_config
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(chip)
        .collect();
    format!("<div class=\"chips\">{chips}</div>\n")
}

fn card(table: &Table, colors: &Colors, profiled: &Benchmarks) -> String {
    let mut footnotes = Footnotes::default();
    let mut out = format!(
        "<div class=\"card\"><table>\n{}<tbody>\n",
        heading(table, colors)
    );
    for row in &table.rows {
        let name = match profiled.anchor(&row.label) {
            Some(anchor) => format!(
                r##"<a href="#{anchor}" title="Show its profiles">{}</a>"##,
                wrappable(&row.label)
            ),
            None => wrappable(&row.label),
        };
        out += &format!(
            "<tr><th class=\"name\" scope=\"row\">{name}</th>{}<td class=\"plot\">{}</td></tr>\n",
            figures(table, row, &mut footnotes),
            strip::plot(table, row, colors)
        );
    }
    out += "</tbody>";
    if table.rows.len() > 1 {
        out += &geomeans(table, &mut footnotes);
    }
    out += "</table>";
    out.extend(
        footnotes
            .lines()
            .map(|line| format!("<p class=\"notes\">{}</p>", html(&line))),
    );
    out + "</div>\n"
}

fn heading(table: &Table, colors: &Colors) -> String {
    let direction = match table.better {
        Some(Better::Lower) => " lower is better",
        Some(Better::Higher) => " higher is better",
        None => "",
    };
    let mut out = format!(
        r#"<thead><tr><td class="name"><h3>{}<small>{direction}</small></h3></td>"#,
        html(&table.unit)
    );
    for (index, column) in table.columns.iter().enumerate() {
        out += &format!(
            r#"<th colspan="2">{}</th>"#,
            swatch(colors.of(table, index), &column.label())
        );
        if index > 0 {
            out += "<th>vs base</th><td></td>";
        }
    }
    out + "<th class=\"plot\">samples</th></tr></thead>\n"
}

/// A figure and, in a cell of its own so that figures line up, its small print.
fn figure(value: &str, small_print: &str) -> String {
    format!(
        r#"<td class="figure">{value}</td><td class="aside">{}</td>"#,
        small_print.trim()
    )
}

fn figures(table: &Table, row: &Row, footnotes: &mut Footnotes) -> String {
    let scale = phrases::row_scale(row, &table.unit);
    let mut out = String::new();
    for column in 0..table.columns.len() {
        let cell = row.cell(column);
        out += &cell.map_or(figure("", ""), |cell| {
            let marks = footnotes.marks(&cell.summary.warnings);
            figure(
                &scale.format(cell.summary.center),
                &format!("± {} {marks}", phrases::spread(&cell.summary)),
            )
        });
        if column > 0 {
            let comparison = cell.and_then(|cell| cell.comparison.as_ref());
            out += &comparison.map_or(figure("", ""), |comparison| {
                let marks = footnotes.marks(&comparison.warning);
                figure(
                    &verdict(table, row, column, comparison),
                    &format!("{} {marks}", phrases::evidence(comparison)),
                )
            });
        }
    }
    out
}

fn verdict(table: &Table, row: &Row, column: usize, comparison: &Comparison) -> String {
    let text = phrases::change(comparison);
    if matches!(comparison.change, Change::Noise | Change::Equal) {
        return format!(r#"<span class="muted">{text}</span>"#);
    }
    let center = |column| row.cell(column).map(|cell| cell.summary.center);
    let class = match (table.better, center(column) > center(0)) {
        (None, _) => "changed",
        (Some(Better::Higher), true) | (Some(Better::Lower), false) => "better",
        _ => "worse",
    };
    format!(r#"<span class="{class}" title="{class}">{text}</span>"#)
}

fn geomeans(table: &Table, footnotes: &mut Footnotes) -> String {
    let mut out = format!(
        r#"<tfoot><tr><th class="name" scope="row">{}</th>"#,
        phrases::GEOMEAN
    );
    for (index, column) in table.columns.iter().enumerate() {
        let geomean = column.geomean.map(|mean| scaled(mean, &table.unit));
        out += &figure(
            &geomean.unwrap_or_default(),
            &footnotes.marks(&column.warnings),
        );
        if index > 0 {
            out += &figure(&phrases::geomean_change(column), "");
        }
    }
    out + "<td></td></tr></tfoot>"
}
