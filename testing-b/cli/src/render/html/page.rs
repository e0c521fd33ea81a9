//! The frame of a self-contained page. `page.css` lists the classes that a body can use.

use crate::render::escape::html;

/// Whatever a page holds, the browser will fetch nothing for it.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A whole document. `title` is plain text, and `body` is HTML that goes under it.
pub(crate) fn page(title: &str, body: &str) -> String {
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
