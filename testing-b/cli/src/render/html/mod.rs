//! Self-contained HTML pages: the [`report`], a paired [`comparison`] and the [`history`].
//!
//! Every page answers first and shows its evidence after: a banner with the conclusion, lists of
//! what changed, and then tables and charts. They share `page.css`, the [`parts`] and the charts.
//! All but the flame graphs is plain HTML and SVG, and needs no script.

mod axis;
mod chart;
pub(super) mod comparison;
mod flames;
pub(crate) mod history;
mod parts;
mod report;
#[cfg(test)]
mod samples;

pub(crate) use report::Report;

use super::escape::html;

/// Whatever a page holds, the browser will fetch nothing for it.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A whole document. `title` is plain text, and `body` is HTML that goes under it.
fn page(title: &str, body: &str) -> String {
    let (title, style) = (html(title), include_str!("page.css"));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
{body}
</main>
</body>
</html>
"#
    )
}
