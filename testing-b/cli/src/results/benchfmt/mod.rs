//! Reads saved benchmark results.
//!
//! The model is Go's [benchmark format](https://go.dev/design/14313-benchmark-format): a result is
//! a name with measurements, under the `key: value` lines that came before it. `lines` undoes what
//! saving did to the text, `foreign` turns libtest's and criterion's lines into such results, and
//! `reader` puts the two together.

mod chatter;
mod config;
mod foreign;
mod input;
mod lines;
pub(crate) mod name;
#[path = "../../../stand-ins/shared/names.rs"]
mod names;
mod reader;
pub(crate) mod unit;

pub(crate) use config::{Config, HEADER_KEYS};
pub(crate) use input::Input;
pub(crate) use reader::{BenchResult, Measurement, Reader, Record};
