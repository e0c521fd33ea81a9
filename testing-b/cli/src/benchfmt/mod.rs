//! Go's benchmark data format: <https://go.dev/design/14313-benchmark-format>.

mod chatter;
mod input;
pub(crate) mod name;
mod reader;
pub(crate) mod unit;

pub(crate) use input::Input;
pub(crate) use reader::{BenchResult, Measurement, Reader, Record};
