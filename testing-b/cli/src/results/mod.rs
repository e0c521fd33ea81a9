//! Saved results: reading them (`benchfmt`), choosing and grouping them (`query`), and their
//! statistics (`stats`).

pub(crate) mod benchfmt;
pub(crate) mod query;
pub(crate) mod stats;
