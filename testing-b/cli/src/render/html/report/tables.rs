//! The report's tables, with a plot of the samples in each row.

use super::{Colors, Group, Profiles, THROUGHPUT, TIME, chips, strip};
use crate::render::escape::html;
use crate::render::html::parts::{self, badge, swatch};
use crate::render::number::scaled;
use crate::render::phrases::{self, Footnotes};
use crate::results::benchfmt::unit::Better;
use crate::results::stats::{Cell, Row, Spread, Table};

pub(super) fn all(groups: &[Group], colors: &Colors, profiles: &Profiles) -> String {
    let mut out = String::new();
    for group in groups {
        out += &chips(&group.settings);
        let has_times = group.tables.iter().any(|table| table.unit == TIME);
        for (index, table) in group.tables.iter().enumerate() {
            let content = content(group, index, colors, profiles);
            let direction = match table.direction() {
                Some(Better::Lower) => "lower is better",
                Some(Better::Higher) => "higher is better",
                None => "",
            };
            let unit = html(&table.unit);
            out += &if has_times && table.unit == THROUGHPUT {
                format!(
                    "<details class=\"card\"><summary><strong>{unit}</strong> \
                     <small>the times as throughput; {direction}</small></summary>{content}</details>\n"
                )
            } else {
                format!(
                    "<div class=\"card\"><h3>{unit} <small>{direction}</small></h3>{content}</div>\n"
                )
            };
        }
    }
    out
}

/// Table `index` of the group, and its footnotes.
fn content(group: &Group, index: usize, colors: &Colors, profiles: &Profiles) -> String {
    let table = &group.tables[index];
    let mut footnotes = Footnotes::default();
    let class = if table.columns.len() > 2 {
        "results many"
    } else {
        "results"
    };
    let mut out = format!(
        "<table class=\"{class}\">\n{}<tbody>\n",
        heading(table, colors)
    );
    for (row_index, row) in table.rows.iter().enumerate() {
        out += &format!(
            "<tr id=\"{}\" tabindex=\"-1\"><th class=\"name\" scope=\"row\">{}</th>{}<td class=\"plot\">{}</td></tr>\n",
            group.row_id(index, row_index),
            parts::link(
                &row.label,
                profiles.id_of(group.package, &row.label).as_deref()
            ),
            cells(table, row, &mut footnotes),
            strip::plot(table, row, colors)
        );
    }
    out += "</tbody>";
    if table.rows.len() > 1 {
        out += &geomeans(table, &mut footnotes);
    }
    out += "</table>";
    let footnote = |line: String| format!("<p class=\"footnote\">{}</p>", html(&line));
    out + &String::from_iter(footnotes.lines().map(footnote))
}

fn heading(table: &Table, colors: &Colors) -> String {
    let mut out = String::from(r#"<thead><tr><th class="name">benchmark</th>"#);
    for (index, column) in table.columns.iter().enumerate() {
        let label = swatch(colors.of(table, index), &column.label());
        out += &format!(r#"<th class="series">{label}</th>"#);
        if index > 0 {
            out += r#"<th class="change">vs base</th>"#;
        }
    }
    out + "<th class=\"plot\">samples</th></tr></thead>\n"
}

/// A value of column `index`, which names its column where the heading is out of sight.
fn value(table: &Table, index: usize, figure: &str, small_print: &str) -> String {
    format!(
        r#"<td class="value" data-label="{}">{figure} <small>{}</small></td>"#,
        html(&table.columns[index].label()),
        small_print.trim()
    )
}

fn change(badge: &str, small_print: &str) -> String {
    format!(
        r#"<td class="change">{badge} <small>{}</small></td>"#,
        small_print.trim()
    )
}

fn cells(table: &Table, row: &Row, footnotes: &mut Footnotes) -> String {
    let scale = phrases::row_scale(row, &table.unit);
    let mut out = String::new();
    for column in 0..table.columns.len() {
        let cell = row.cell(column);
        let (figure, small_print) = cell.map_or(("–".to_owned(), String::new()), |cell| {
            let summary = &cell.summary;
            let spread = match summary.spread() {
                Spread::Undefined => {
                    format!(
                        "{} to {}",
                        scale.format(summary.low),
                        scale.format(summary.high)
                    )
                }
                _ => format!("± {}", phrases::spread(summary)),
            };
            let marks = footnotes.marks(&summary.warnings);
            (scale.format(summary.center), format!("{spread} {marks}"))
        });
        out += &value(table, column, &figure, &small_print);
        if column > 0 {
            let compared = cell.and_then(|cell| comparison(table, row, cell, footnotes));
            out += &compared.unwrap_or_else(|| change("", ""));
        }
    }
    out
}

fn comparison(table: &Table, row: &Row, cell: &Cell, footnotes: &mut Footnotes) -> Option<String> {
    let comparison = cell.comparison.as_ref()?;
    let badge = match table.shift(row, cell) {
        Some(shift) => badge(&parts::percent(shift.percent), Some(shift.trend)),
        None => badge(&phrases::change(comparison), None),
    };
    let marks = footnotes.marks(&comparison.warning);
    Some(change(
        &badge,
        &format!("{} {marks}", phrases::evidence(comparison)),
    ))
}

fn geomeans(table: &Table, footnotes: &mut Footnotes) -> String {
    let mut out = format!(
        r#"<tfoot><tr><th class="name" scope="row">{}</th>"#,
        phrases::GEOMEAN
    );
    for (index, column) in table.columns.iter().enumerate() {
        let geomean = (column.geomean).map_or("–".to_owned(), |mean| scaled(mean, &table.unit));
        out += &value(table, index, &geomean, &footnotes.marks(&column.warnings));
        if index > 0 {
            out += &match column.geomean_change {
                Some(percent) => change(&badge(&parts::percent(percent), None), ""),
                None => change(&badge("–", None), "a row has no ratio"),
            };
        }
    }
    out + "<td class=\"plot\"></td></tr></tfoot>"
}
