//! benchstat's two small languages: filters choose results, and projections group them.

mod filter;
mod key;
mod order;
mod projection;
mod scanner;

pub(crate) use filter::Filter;
pub(crate) use order::magnitude;
pub(crate) use projection::{Grouping, KeyId, Projection};
