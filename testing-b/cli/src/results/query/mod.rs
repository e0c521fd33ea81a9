//! benchstat's two small languages: filters choose results, and projections group them.

mod filter;
mod grouping;
mod key;
mod order;
mod projection;
mod scanner;
mod snapshots;

pub(crate) use filter::Filter;
pub(crate) use grouping::Grouping;
pub(crate) use order::magnitude;
pub(crate) use projection::{Difference, KeyId, Projection};
