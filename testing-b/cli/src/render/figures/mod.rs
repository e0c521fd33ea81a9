//! The pictures of a page: SVG, and the data of the flame graphs. `format/page.css` has their styles.

mod axis;
pub(super) mod chart;
pub(super) mod flames;
pub(super) mod intervals;
pub(super) mod strip;

use maud::html;

use super::document::Block;

/// How many series colours `page.css` has.
pub(super) const COLORS: usize = 8;

/// The words on how to read a figure.
pub(super) fn guide(words: &str) -> Block {
    Block::Figure(html! { p.muted { (words) } })
}
