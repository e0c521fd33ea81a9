//! The small pieces that all pages are made of. Each takes plain text and returns HTML, unless it
//! says otherwise.

use crate::render::escape::html;
use crate::render::number::{Scale, signed_percent};
use crate::results::benchfmt::unit::Unit;
use crate::results::stats::Trend;

/// How many changes a list shows before it folds the rest.
const OPEN_CHANGES: usize = 20;

/// The class that colours an element for a trend, or greys it for none.
pub(super) fn class(trend: Option<Trend>) -> &'static str {
    match trend {
        Some(Trend::Worse) => "worse",
        Some(Trend::Better) => "better",
        Some(Trend::Changed) => "changed",
        None => "same",
    }
}

/// A name or a path that breaks into lines between its parts, and not within them.
pub(super) fn name(text: &str) -> String {
    let part = |part: &str| {
        let words = part.replace("::", "::<wbr>").replace('_', "_<wbr>");
        // A browser would break after the hyphen of `Sort-2`.
        match part.contains('-') && !part.contains(' ') {
            true => format!(r#"<span class="whole">{words}</span>"#),
            false => words,
        }
    };
    Vec::from_iter(html(text).split_inclusive('/').map(part)).join("<wbr>")
}

/// A name that leads to the element `id`, if there is one.
pub(super) fn link(text: &str, id: Option<&str>) -> String {
    match id {
        Some(id) => format!(r##"<a href="#{}">{}</a>"##, html(id), name(text)),
        None => name(text),
    }
}

/// A change in percent. An infinite one started at zero.
pub(super) fn percent(change: f64) -> String {
    match change.is_infinite() {
        true => "from 0".to_owned(),
        false => signed_percent(change),
    }
}

pub(super) fn badge(text: &str, trend: Option<Trend>) -> String {
    format!(
        r#"<span class="badge {}">{}</span>"#,
        class(trend),
        html(text)
    )
}

/// Values in `unit` as a result line writes it, in a shared scale, and the unit that they are then in.
pub(super) fn figures<const N: usize>(values: [f64; N], unit: &str) -> ([String; N], String) {
    let unit = Unit::new(unit);
    let values = values.map(|value| value * unit.factor);
    let scale = Scale::common(values, &unit.base);
    (values.map(|value| scale.format(value)), unit.base)
}

/// A page's conclusion.
pub(super) fn banner(trend: Option<Trend>, headline: &str, detail: &str) -> String {
    format!(
        "<div class=\"banner {}\"><strong>{}</strong> <span>{}</span></div>\n",
        class(trend),
        html(headline),
        html(detail)
    )
}

pub(super) fn notes(notes: &[String]) -> String {
    if notes.is_empty() {
        return String::new();
    }
    let items = String::from_iter(notes.iter().map(|note| format!("<li>{}</li>", html(note))));
    format!("<ul class=\"card notes\">{items}</ul>\n")
}

/// A heading, a sentence on how to read what follows, and then `content`, which is HTML. Nothing if
/// that is empty.
pub(super) fn section(title: &str, guide: &str, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    format!(
        "<section id=\"{}\">\n<h2>{title}</h2>\n<p class=\"muted\">{}</p>\n{content}</section>\n",
        title.to_lowercase(),
        html(guide)
    )
}

/// A series' colour before its label.
pub(super) fn swatch(color: usize, label: &str) -> String {
    format!(r#"<span class="swatch s{color}"></span>{}"#, name(label))
}

/// One line of the lists at the top of a page.
pub(super) struct Finding {
    pub(super) benchmark: String,
    /// The id of its evidence.
    pub(super) target: String,
    pub(super) trend: Trend,
    /// In percent.
    pub(super) change: f64,
    pub(super) detail: String,
}

/// A list for each trend, the worse first and in each the largest change first.
pub(super) fn findings(mut findings: Vec<Finding>) -> String {
    findings
        .sort_by(|a, b| (a.trend.cmp(&b.trend)).then(b.change.abs().total_cmp(&a.change.abs())));
    let items = |findings: &[Finding]| -> String {
        let item = |finding: &Finding| {
            format!(
                "<li><span class=\"name\">{}</span> <small>{}</small> {}</li>\n",
                link(&finding.benchmark, Some(&finding.target)),
                html(&finding.detail),
                badge(&percent(finding.change), Some(finding.trend))
            )
        };
        format!(
            "<ul>\n{}</ul>",
            String::from_iter(findings.iter().map(item))
        )
    };
    let list = |findings: &[Finding]| {
        let title = match findings[0].trend {
            Trend::Worse => "Worse",
            Trend::Better => "Better",
            Trend::Changed => "Changed, in units without a direction",
        };
        let (open, folded) = findings.split_at(findings.len().min(OPEN_CHANGES));
        let more = match folded.len() {
            0 => String::new(),
            count => format!(
                "<details><summary>{count} more</summary>{}</details>",
                items(folded)
            ),
        };
        format!(
            "<div class=\"card\"><h2>{title}</h2>{}{more}</div>\n",
            items(open)
        )
    };
    let lists = String::from_iter(findings.chunk_by(|a, b| a.trend == b.trend).map(list));
    format!("<div class=\"findings\">\n{lists}</div>\n")
}
