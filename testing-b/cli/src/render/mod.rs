//! Output formats: one module a format, and what they share.

pub(crate) mod bisect;
pub(crate) mod colour;
pub(crate) mod csv;
pub(crate) mod diff;
pub(crate) mod escape;
mod grid;
pub(crate) mod history;
pub(crate) mod html;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod number;
mod phrases;
pub(crate) mod text;
pub(crate) mod words;
