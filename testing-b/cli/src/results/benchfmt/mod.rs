//! Reads saved benchmark results.
//!
//! The model is Go's [benchmark format](https://go.dev/design/14313-benchmark-format): a result is
//! a name with measurements, under the `key: value` lines that came before it. `lines` undoes what
//! saving did to the text, `foreign` turns other harnesses' output into such results, and
//! `reader` puts the two together. `health` follows whether each run came to its end.

mod chatter;
mod config;
mod flaw;
mod foreign;
mod health;
mod input;
mod json;
mod lines;
pub(crate) mod name;
#[path = "../../../stand-ins/shared/names.rs"]
mod names;
mod reader;
pub(crate) mod unit;

pub(crate) use config::{Config, HEADER_KEYS};
pub(crate) use health::{Ending, Health};
pub(crate) use input::Input;
pub(crate) use reader::{BenchResult, Measurement, Origin, Reader, Record};
