//! Shows results to people and to programs.
//!
//! A result becomes one [`document`] of headings, tables and sentences, which a writer in [`mod@format`]
//! turns into text, Markdown or HTML. So a command only says [`Format::write`]. Only `stat`'s text
//! and CSV take another way, since they are benchstat's byte for byte.

mod bisect;
pub(crate) mod colour;
mod diff;
mod document;
mod figures;
mod format;
mod history;
pub(crate) mod number;
mod report;
pub(crate) mod stat;
#[cfg(test)]
mod tests;
pub(crate) mod top;
pub(crate) mod words;

pub(crate) use self::diff::json::Object as SavedComparison;
pub(crate) use self::format::{Format, Printable, View};
pub(crate) use self::report::Report;
